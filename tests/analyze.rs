use edda_app::store::Filter;
use serde_json::Value;

use crate::support::{Desk, LLM, assert_explained, records};

const COMMENTS: &str = "zip,note,comment\n01060,=cmd(),We love the parking.\n01061,,I hate the parking.\n01062,,N/A\n";

#[test]
fn each_row_and_target_gets_a_line_with_the_inputs_columns_unchanged() {
    let desk = Desk::new();
    desk.write("in.csv", COMMENTS);
    let output = desk.ok("analyze in.csv --target parking --target library --model tiny.safetensors");
    assert!(
        output.starts_with(
            "zip,input_note,comment,target,predicted_stance,p_favor,p_against,p_neutral,p_addressed,note\n"
        )
    );
    let rows = records(&output);
    let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
    assert_eq!(column("zip"), ["01060", "01060", "01061", "01061", "01062", "01062"]);
    assert_eq!(column("target"), ["parking", "library"].repeat(3));
    assert_eq!([0, 2, 4].map(|row| column("predicted_stance")[row]), ["favor", "against", ""]);
    assert_eq!(rows[0]["input_note"], "'=cmd()");
    assert!(rows[4]["note"].contains("placeholder") && rows[4]["p_favor"].is_empty());
    let total: f32 =
        ["p_favor", "p_against", "p_neutral"].iter().map(|name| rows[0][*name].parse::<f32>().unwrap()).sum();
    assert!((total - 1.0).abs() < 1e-3);
}

#[test]
fn without_a_project_only_the_output_is_written() {
    let desk = Desk::new();
    desk.write("in.csv", COMMENTS);
    std::fs::create_dir(desk.path("tmp")).unwrap();
    let listing = || ["", "home", "tmp"].map(|folder| desk.path(folder).read_dir().unwrap().count());
    let before = listing();
    for output in ["out.jsonl", "out.xlsx"] {
        let arguments = format!("analyze in.csv -t parking --model tiny.safetensors --explain --llm {LLM} -o {output}");
        assert!(desk.command(&arguments).env("TMPDIR", desk.path("tmp")).output().unwrap().status.success());
    }
    assert_eq!(listing(), [before[0] + 2, before[1], 0]);
    let first: Value =
        serde_json::from_slice(desk.read("out.jsonl").split(|byte| *byte == b'\n').next().unwrap()).unwrap();
    assert!(first["input_note"] == "=cmd()" && first["zip"] == "01060" && first["p_favor"].as_f64().unwrap() > 0.5);
}

#[test]
fn explanations_are_rules_for_the_verdict_and_a_project_remembers_them() {
    let desk = Desk::new();
    let command = format!("analyze labelled.csv --model tiny.safetensors --explain --llm {LLM} --project p.edda");
    let output = desk.ok(&command);
    let rows = records(&output);
    assert_eq!(rows.len(), 60);
    rows.iter().for_each(|row| assert_explained(row, &row["text"]));

    let before = desk.project("p.edda").contents().unwrap();
    assert_eq!(desk.ok(&command), output);
    let project = desk.project("p.edda");
    assert_eq!((before.judged, project.contents().unwrap().records), (60, 60));
    let pairs: Vec<_> = project
        .rows(&project.all_row_ids(&Filter::default()).unwrap())
        .unwrap()
        .into_iter()
        .map(|row| row.pair)
        .collect();
    let stored: Vec<_> =
        project.explanations(&pairs).unwrap().into_iter().map(|found| found.unwrap().rationale.to_string()).collect();
    assert_eq!(stored, rows.iter().map(|row| row["rationale"].clone()).collect::<Vec<_>>());
}

#[test]
fn the_llm_engine_needs_no_classifier_and_says_when_it_cut_a_text() {
    let desk = Desk::new();
    desk.write("in.csv", format!("text\nI love the parking here.\n{}\n", "We hate the parking. ".repeat(120)));
    let rows = records(desk.ok(&format!("analyze in.csv -t parking --engine llm --llm {LLM}")));
    assert!(rows.iter().all(|row| !row["predicted_stance"].is_empty() && row["p_addressed"].is_empty()));
    assert!(rows[0]["note"].is_empty() && rows[1]["note"].contains("first 400 words"));
}

#[test]
fn evaluation_counts_every_row_where_it_belongs() {
    let desk = Desk::new();
    let rows = "I love the parking.,pro\nWe love the parking.,CON\nI hate the parking.,against\nWe hate the parking.,\nN/A,none\n";
    desk.write("gold.csv", format!("text,label\n{rows}"));
    let command = "evaluate gold.csv --target parking --model tiny.safetensors";
    let scores: Value = serde_json::from_str(&desk.ok(&format!("{command} --json"))).unwrap();
    assert_eq!(scores["confusion"], serde_json::json!([[1, 0, 0], [1, 1, 0], [0, 0, 0]]));
    assert!(scores["unlabelled"] == 1 && scores["without_stance"] == 1 && scores["against"]["recall"] == 0.5);
    assert!(desk.ok(command).lines().any(|line| line.contains("SemEval") && line.ends_with("66.7")));
}

#[test]
fn standard_input_is_answered_line_by_line_as_a_file_would_be() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let desk = Desk::new();
    let lines = ["We love the parking.", "N/A", "I hate the parking."]
        .map(|text| format!("{{\"id\":12345678901234567890123,\"post\":{{\"body\":\"{text}\"}}}}\n"));
    desk.write("in.jsonl", lines.concat());
    desk.ok("analyze in.jsonl -t parking --model tiny.safetensors -o out.jsonl");
    let mut command = desk.command("analyze - -t parking --model tiny.safetensors");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (line, expected) in lines.iter().zip(desk.read("out.jsonl").lines()) {
        child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), expected.unwrap());
    }
    child.stdin.take().unwrap().write_all(b"{\"text\": \n").unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.code() == Some(2) && String::from_utf8_lossy(&ended.stderr).contains("line 4"));
}
