//! What `docs/privacy.md` promises, from the terminal. The window's journey checks the same of the window.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::watch::{MARKER, strace_options};
use crate::support::{Desk, EDDA, LLM, tiny_encoder};

const PASSPHRASE: &str = "correct 'horse' battery";

#[test]
fn no_use_case_leaves_a_word_outside_its_output_or_opens_an_internet_socket() {
    let desk = Desk::new();
    let rows = tiny_encoder::rows().into_iter().zip(1..).step_by(3);
    let rows = rows.map(|([text, _, stance], id)| format!("{id},{text} A {MARKER} lives near it.,{stance}\n"));
    desk.write("in.csv", format!("id,text,stance\n{}", rows.collect::<String>()));
    desk.write("bad.csv", format!("id,text\n1,Fine\n2,Fine\n3,\"The {MARKER}\n"));
    std::fs::create_dir(desk.path("out")).unwrap();
    let (models, project) = (format!("--model tiny.safetensors --llm {LLM}"), "--project p.edda");
    let (mut said, trace) = (String::new(), desk.path("trace"));
    for (arguments, status) in [
        (format!("analyze in.csv -t parking {models} --explain -o out/a.xlsx"), 0),
        (format!("analyze bad.csv -t parking {models}"), 2),
        (format!("import in.csv -t parking {project}"), 0),
        (format!("analyze in.csv -t parking {models} {project} -o out/a.csv"), 0),
        (format!("evaluate in.csv -t parking {models} {project}"), 0),
        (format!("augment in.csv -t parking --count 4 {models} {project} -o out/g.jsonl"), 0),
        (
            format!(
                "train in.csv -t parking --base tiny.safetensors --llm {LLM} --augment 4 --rationales --name own {project}"
            ),
            0,
        ),
        (format!("classifiers export own {project} -o own.safetensors"), 0),
        ("sample p.edda --size 5 -o out/s.csv".into(), 0),
        ("shares p.edda --distinct".into(), 0),
        ("shares out/a.csv --truth-column stance".into(), 0),
        (format!("report {project} {models} --quotes -o out/r.html"), 0),
        (format!("delete {project} --column id 1"), 0),
        (format!("passphrase {project}"), 0),
        ("agreement out/a.csv --columns stance predicted_stance".into(), 0),
        (format!("augment in.csv -t parking --count 2 --method tdda {models} -o out/g.jsonl --project t.edda"), 0),
        ("models verify tiny".into(), 0),
        ("models bundle tiny -o bundle".into(), 0),
    ] {
        let mut command = Command::new("strace");
        command.args(strace_options(&trace)).arg(EDDA).args(arguments.split(' ')).current_dir(desk.path(""));
        desk.confine(
            command
                .env("EDDA_HOME", &desk.home)
                .env("EDDA_PASSPHRASE", PASSPHRASE)
                .env("EDDA_NEW_PASSPHRASE", "battery two"),
        );
        let output = command.output().expect("strace is installed by ./dev test");
        said += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
    }
    let trace = std::fs::read_to_string(trace).unwrap();
    assert!(trace.contains("--llm-worker") && !trace.contains("AF_INET"), "{trace}");
    assert!(!said.contains(MARKER) && !said.contains("battery") && desk.files_with("battery").is_empty());
    let mut holders = desk.files_with(MARKER);
    holders.retain(|file| !["out/g.jsonl", "out/r.html"].contains(&file.as_str()));
    assert_eq!(holders, ["bad.csv", "in.csv", "out/a.csv", "out/s.csv"]);
    for file in ["p.edda", "out/a.xlsx", "out/r.html"] {
        assert_eq!(desk.path(file).metadata().unwrap().permissions().mode() & 0o077, 0, "{file}");
    }
    desk.refuses("shares p.edda", &["encrypted", "EDDA_PASSPHRASE"]);
}

#[test]
fn a_passphrase_is_not_silently_ignored_on_a_plain_project() {
    let desk = Desk::new();
    desk.ok("import labelled.csv --project p.edda");
    for command in
        ["import labelled.csv", "evaluate labelled.csv --model tiny.safetensors", "classifiers import tiny.safetensors"]
    {
        let output =
            desk.command(&format!("{command} --project p.edda")).env("EDDA_PASSPHRASE", PASSPHRASE).output().unwrap();
        assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("not encrypted"));
    }
}

#[test]
fn a_deleted_row_takes_what_was_generated_from_it_and_does_not_come_back() {
    let desk = Desk::new();
    desk.write(
        "in.csv",
        format!("id,text,stance\n1,I love the {MARKER} parking.,favor\n2,We hate the parking.,against\n"),
    );
    desk.ok("import in.csv -t parking --project p.edda");
    desk.ok(&format!("train in.csv -t parking --base tiny.safetensors --llm {LLM} --augment 6 --rationales --name own --project p.edda"));
    assert_eq!(desk.files_with(MARKER), ["in.csv", "p.edda"]);
    desk.ok("delete --project p.edda --column id 1");
    desk.write("twin.csv", format!("text,target,stance\nI love the {MARKER} parking.,parking,favor\n"));
    desk.ok("analyze in.csv -t parking --model tiny.safetensors --project p.edda");
    desk.ok("train in.csv -t parking --base tiny.safetensors --name again --dev in.csv --generated twin.csv --project p.edda");
    assert_eq!(desk.files_with(MARKER), ["in.csv", "twin.csv"]);
    assert!(desk.ok("classifiers list --project p.edda").matches("needs retraining").count() == 1);
    desk.refuses("delete --project p.edda --column id 1", &["nothing was deleted"]);
}

#[test]
fn the_llm_worker_never_sees_the_passphrase_and_ends_with_a_killed_parent() {
    let desk = Desk::new();
    let mut command = desk.command(&format!("analyze labelled.csv --engine llm --llm {LLM}"));
    let mut parent =
        command.env("EDDA_PASSPHRASE", PASSPHRASE).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let find =
        || Command::new("pgrep").args(["-P", &parent.id().to_string(), "-f", "llm-worker"]).output().unwrap().stdout;
    let worker = std::iter::repeat_with(find).take(2000).find(|found| !found.is_empty()).unwrap();
    let about = |file: &str| {
        std::fs::read(format!("/proc/{}/{file}", String::from_utf8_lossy(&worker).trim())).unwrap_or_default()
    };
    let environment = String::from_utf8_lossy(&about("environ")).into_owned();
    assert!(environment.contains("EDDA_HOME") && !environment.contains("battery"));
    parent.kill().and_then(|()| parent.wait()).unwrap();
    let killed = Instant::now();
    while !about("cmdline").is_empty() {
        assert!(killed.elapsed() < Duration::from_secs(60), "the worker outlived its parent");
        std::thread::sleep(Duration::from_millis(50));
    }
}
