//! Whole commands, start-up included. The peers' times leave their model loading out.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use edda_models::{Kind, Shelf};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::{Options, report};

struct Timing {
    seconds: f64,
    first_result: f64,
    /// Of the program, without the LLM's process. Known on Linux only.
    peak_mib: u64,
}

fn csv(rows: &[[String; 3]]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".csv").unwrap();
    let mut writer = csv::Writer::from_path(file.path()).unwrap();
    writer.write_record(["text", "target", "stance"]).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    file
}

fn edda(command: &str, rows: &[[String; 3]], more: &[&str]) -> Timing {
    let (file, began) = (csv(rows), Instant::now());
    let mut edda = Command::new(env!("CARGO_BIN_EXE_edda"));
    let mut child =
        edda.arg(command).arg(file.path()).args(more).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let reader = std::thread::spawn(move || {
        let first_result = lines.nth(1).map_or(0.0, |_| began.elapsed().as_secs_f64());
        lines.for_each(drop);
        (first_result, began.elapsed().as_secs_f64())
    });
    let mut peak_mib = 0;
    while !reader.is_finished() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
        peak_mib = peak.map_or(peak_mib, |kib| kib / 1024);
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(child.wait().unwrap().success(), "edda {command} failed: are its models installed?");
    let (first_result, seconds) = reader.join().unwrap();
    Timing { seconds, first_result, peak_mib }
}

/// Without the instructions, PyTorch's bf16 is many times slower than its f32, and no peer.
fn has_bf16() -> bool {
    std::fs::read_to_string("/proc/cpuinfo").is_ok_and(|processor| processor.contains("bf16"))
}

/// The name and the rows a second of the fastest peer that keeps its labels.
fn peer(options: &Options, script: &str, rows: &[[String; 3]], runs: &[&[&str]]) -> Option<(String, f64)> {
    let (script, file) = (options.peers.as_ref()?.join(script), csv(rows));
    let model =
        Shelf::new(&edda_models::default_home().unwrap()).find("deberta-v3-base", Kind::Encoder).unwrap().folder;
    let run = |more: &&[&str]| {
        let mut python = Command::new(&options.python);
        python
            .arg("-B")
            .args([&script, Path::new(file.path())])
            .arg("--model")
            .arg(&model)
            .args(["--rows", &rows.len().to_string()]);
        let output = python.args(*more).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect::<Vec<Value>>()
    };
    let results = runs.iter().flat_map(run).inspect(|result| eprintln!("{result}"));
    let faithful = results.filter(|result| result["same_as_f32"].as_f64().unwrap_or(1.0) >= 0.99);
    faithful
        .map(|result| (result["peer"].as_str().unwrap().into(), result["rows_per_s"].as_f64().unwrap()))
        .max_by(|a, b| a.1.total_cmp(&b.1))
}

fn report_rate(work: &str, rows: usize, timing: &Timing, peer: &Option<(String, f64)>) {
    let rate = rows as f64 / timing.seconds;
    let peer = peer.as_ref().map(|(name, theirs)| (format!("{theirs:.2} rows/s, {name}"), rate / theirs));
    report(&format!("{work}, {rows} rows"), &format!("{rate:.1} rows/s, {} MiB", timing.peak_mib), peer);
}

pub fn analyze(options: &Options, long: &[[String; 3]], short: &[[String; 3]]) {
    let engines: &[&str] = &["--engines", "onnx-f32", if has_bf16() { "torch-bf16" } else { "onnx-int8" }];
    let (long, short) = (&long[..128], &short[..384]);
    let (timing, long_peer) = (edda("analyze", long, &[]), peer(options, "classify.py", long, &[engines]));
    report_rate("`analyze`, long texts", long.len(), &timing, &long_peer);
    report_rate(
        "`analyze`, short texts",
        short.len(),
        &edda("analyze", short, &[]),
        &peer(options, "classify.py", short, &[engines]),
    );

    let in_peer_rows = |seconds: f64| {
        long_peer.as_ref().map_or(String::new(), |(_, rate)| format!(", or {:.1} of the peer's rows", seconds * rate))
    };
    report(
        "`analyze`, to the first result",
        &format!("{:.2} s{}", timing.first_result, in_peer_rows(timing.first_result)),
        None,
    );
    let each = edda("analyze", &long[..48], &["--explain"]).seconds / 48.0;
    report("`analyze --explain`, 48 long texts", &format!("{each:.2} s a row{}", in_peer_rows(each)), None);
}

pub fn train(options: &Options, long: &[[String; 3]]) {
    let (folder, rows) = (TempDir::new().unwrap(), &long[..64]);
    let timing = edda("train", rows, &["--name", "timed", "--project", folder.path().join("p.edda").to_str().unwrap()]);
    let recipes: [&[&str]; 2] =
        if has_bf16() { [&[], &["--lora", "16"]] } else { [&["--f32"], &["--f32", "--lora", "16"]] };
    report_rate("`train`, two epochs", 2 * rows.len(), &timing, &peer(options, "train.py", &rows[..32], &recipes));
}

pub fn growth(short: &[[String; 3]]) {
    for count in [1_000, 10_000] {
        let rows: Vec<_> = (0..count).map(|row| short[row * short.len() / count].clone()).collect();
        report_rate("`analyze`, short texts", count, &edda("analyze", &rows, &[]), &None);
    }
}
