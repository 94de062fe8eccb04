//! Killing Edda at random moments loses nothing, and changes no outcome.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use edda_app::store::{Filter, Passphrase, Project};
use edda_core::Label;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;

use crate::support::{Desk, LLM, tiny_encoder};

/// Set in the copy of the test program that plays the window.
const REVIEWING: &str = "EDDA_TEST_REVIEWING";

#[test]
fn a_few_kills_lose_nothing() {
    std::env::var_os(REVIEWING).map_or_else(|| kill_each_job(1), |path| review(path.as_ref()));
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_kills_lose_nothing() {
    kill_each_job(20);
}

/// Everything that the analyst would see of a project.
fn state(project: &Project) -> String {
    let rows = project.rows(&project.all_row_ids(&Filter::default()).unwrap()).unwrap();
    let rows: Vec<_> = rows.iter().map(|row| (&row.pair, row.label(), row.stance)).collect();
    let classifiers: Vec<_> = project.classifiers().unwrap().into_iter().map(|classifier| classifier.hash).collect();
    edda_core::fingerprint([format!("{rows:?} {classifiers:?}")])
}

fn kill_each_job(times: usize) {
    let (desk, mut random) = (Desk::new(), ChaCha8Rng::seed_from_u64(times as u64));
    let rows = tiny_encoder::rows()
        .into_iter()
        .cycle()
        .take(3000)
        .zip(1..)
        .map(|([text, _, stance], id)| format!("{id},{text} {id},{stance}\n"));
    desk.write("many.csv", format!("id,text,stance\n{}", rows.collect::<String>()));
    desk.ok("import labelled.csv --project start.edda");
    for row in 1..=5 {
        desk.project("start.edda").correct(row, Some(Label::Unrelated)).unwrap();
    }
    let begin = || {
        desk.write("p.edda", desk.read("start.edda"));
        std::fs::remove_file(desk.path("out.csv")).ok();
    };
    let output = || std::fs::read(desk.path("out.csv")).ok();
    for job in [
        "import many.csv -t parking".into(),
        "analyze many.csv -t parking --model tiny.safetensors -o out.csv".into(),
        format!("augment labelled.csv -t parking --count 6 --model tiny.safetensors --llm {LLM} -o out.csv"),
        "train labelled.csv --base tiny.safetensors --name own --epochs 8".into(),
    ] {
        let (job, began) = (format!("{job} --project p.edda"), Instant::now());
        begin();
        desk.ok(&job);
        let (lasts, unbroken) = (began.elapsed(), (state(&desk.project("p.edda")), output()));
        for _ in 0..times {
            begin();
            let mut child = desk.command(&job).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(lasts.mul_f64(random.random()));
            child.kill().and_then(|()| child.wait()).unwrap();
            let project = desk.project("p.edda");
            assert!(project.is_sound().unwrap() && [60, 3060].contains(&project.contents().unwrap().records), "{job}");
            assert!((1..=5).all(|row| project.row(row).unwrap().corrected == Some(Label::Unrelated)), "{job}");
            assert!(output().is_none() || output() == unbroken.1, "{job} left part of its output");
            desk.ok(&job);
            assert!((state(&project), output()) == unbroken, "{job} ended otherwise");
        }
    }
    for _ in 0..times {
        begin();
        let mut window = Command::new(std::env::current_exe().unwrap());
        window.args(["--exact", "kills::a_few_kills_lose_nothing", "--nocapture"]).env(REVIEWING, desk.path("p.edda"));
        let mut window = window.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said =
            BufReader::new(window.stderr.take().unwrap()).lines().map_while(|line| line.ok()?.parse::<u32>().ok());
        let mut acknowledged: Vec<_> = said.by_ref().take(random.random_range(1..30)).collect();
        std::thread::sleep(std::time::Duration::from_micros(random.random_range(0..3000)));
        window.kill().and_then(|()| window.wait()).unwrap();
        acknowledged.extend(said);
        let project = desk.project("p.edda");
        assert!(project.is_sound().unwrap() && !acknowledged.is_empty());
        assert!(acknowledged.iter().all(|row| project.row(*row).unwrap().corrected == Some(Label::Against)));
    }
}

/// Labels as the window does, and says each row once it is saved.
fn review(path: &std::path::Path) {
    let project = Project::open(path, &Passphrase::default()).unwrap();
    for row in 1..=60 {
        project.correct(row, Some(Label::Against)).unwrap();
        std::io::Write::write_all(&mut std::io::stderr(), format!("{row}\n").as_bytes()).unwrap();
    }
}

#[test]
fn two_eddas_on_one_project_never_double_its_rows() {
    let desk = Desk::new();
    let job = "analyze labelled.csv --model tiny.safetensors --project p.edda";
    let both = [(); 2].map(|()| desk.command(job).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    for output in both.map(|child| child.wait_with_output().unwrap()) {
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() || output.status.code() == Some(2) && said.contains("Another Edda"), "{said}");
    }
    let contents = desk.project("p.edda").contents().unwrap();
    assert_eq!((contents.records, contents.judged), (60, 60));
}
