//! Large files, under a cap on memory and on the size of what is written.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::{Command, Output};

use crate::support::{Desk, EDDA};

/// Runs `edda` in a shell, after `before`. Returns its output and its peak memory in MiB.
fn measured(desk: &Desk, before: &str, arguments: &str) -> (Output, u64) {
    let script = format!("{before}; exec /usr/bin/time -q -f %M '{EDDA}' {arguments}");
    let output = Command::new("bash")
        .args(["-c", &script])
        .current_dir(desk.path(""))
        .env("EDDA_HOME", &desk.home)
        .output()
        .unwrap();
    let kibibytes: u64 = String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse().unwrap();
    (output, kibibytes / 1024)
}

fn write_many(desk: &Desk, name: &str, head: &str, count: usize, line: impl Fn(usize) -> String) {
    let mut file = BufWriter::new(File::create(desk.path(name)).unwrap());
    std::iter::once(head.into())
        .chain((0..count).map(line))
        .for_each(|line: String| file.write_all(line.as_bytes()).unwrap());
}

#[test]
fn input_past_a_limit_is_refused_within_a_cap_on_memory_and_processor_time() {
    let desk = Desk::bare();
    File::create(desk.path("vast.csv")).unwrap().set_len(2_000_000_001).unwrap();
    write_many(&desk, "rows.csv", "text\n", 5_100_000, |_| "No\n".into());
    write_many(&desk, "line.csv", "id,text\n1,", 100, |_| "word ".repeat(100_000));
    write_many(&desk, "deep.jsonl", "", 100_000, |_| "{\"a\":".into());
    for (file, cause) in
        [("vast.csv", "2000 MB"), ("rows.csv", "5 million rows"), ("line.csv", "32 MB"), ("deep.jsonl", "JSON")]
    {
        let (output, peak) = measured(&desk, "ulimit -t 20", &format!("import {file} -t parking --project p.edda"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(cause) && peak < 300, "{file}: {said}");
        assert!(!desk.path("p.edda").exists());
    }
}

#[test]
fn a_disk_that_fills_up_is_named_and_leaves_the_project_and_the_old_output_whole() {
    let desk = Desk::new();
    desk.ok("analyze labelled.csv --model tiny.safetensors --project p.edda -o out.csv");
    write_many(&desk, "more.csv", "text\n", 8000, |row| format!("I love the parking. {row}\n"));
    let before = desk.read("out.csv");
    for (arguments, cause) in [
        ("import more.csv --project p.edda", "disk is full"),
        ("analyze more.csv --model tiny.safetensors -o out.csv", "has room"),
    ] {
        // Past this size a write fails, as it does on a full disk.
        let (output, _) = measured(&desk, "trap '' XFSZ; ulimit -f 300", &format!("{arguments} -t parking"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(cause), "{arguments}: {said}");
    }
    let project = desk.project("p.edda");
    assert!(project.is_sound().unwrap() && project.contents().unwrap().records == 60 && desk.read("out.csv") == before);
}

#[test]
#[ignore = "takes minutes"]
fn a_million_rows_import_in_300_mib() {
    let desk = Desk::bare();
    let text = |row| format!("Comment {row} says that the parking by the library costs too much for a short visit.");
    write_many(&desk, "rows.csv", "id,ward,text\n", 1_000_000, |row| format!("{row},{},{}\n", row % 20, text(row)));
    write_many(&desk, "rows.jsonl", "", 1_000_000, |row| {
        format!("{{\"id\":{row},\"post\":{{\"text\":\"{}\"}}}}\n", text(row))
    });
    for (file, project) in [("rows.csv", "a.edda"), ("rows.csv", "a.edda"), ("rows.jsonl", "b.edda")] {
        let began = std::time::Instant::now();
        let (output, peak) = measured(&desk, "true", &format!("import {file} -t parking --project {project}"));
        println!("{file}: {peak} MiB, {:.0?}", began.elapsed());
        assert!(output.status.success() && peak <= 300 && desk.project(project).contents().unwrap().rows == 1_000_000);
    }
}
