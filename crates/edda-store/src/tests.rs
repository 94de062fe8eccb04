use edda_core::{Label, Pair, Probabilities, Stance, Verdict, digest, fixable};
use serde_json::json;
use tempfile::TempDir;

use crate::{Breakdown, Filter, NewAnswer, NewColumn, NewRecord, Only, Project, Share};

const TEXTS: [(&str, &str); 3] =
    [("Keep the café open", "North"), ("Close it \"now\" OR else", "South"), ("Keep the café open", "South")];

fn columns() -> [NewColumn; 2] {
    [("text", true), ("ward", false)].map(|(name, holds_text)| NewColumn {
        name: name.into(),
        holds_text,
        is_group: !holds_text,
        question: String::new(),
    })
}

fn record((text, ward): (&str, &str)) -> edda_core::Result<NewRecord> {
    let answers = vec![NewAnswer { column: 0, text: text.into(), context: String::new() }];
    let (cells, date) = (vec![(1, ward.into())], Some("2026-05-03".into()));
    Ok(NewRecord {
        known: None,
        key: digest([text, ward]),
        cells,
        answers,
        target: None,
        label: None,
        date,
        weight: None,
    })
}

/// Three texts on the target "café", all judged to be in favor.
fn judged() -> (TempDir, Project) {
    let folder = TempDir::new().unwrap();
    let project = Project::open_or_create(&folder.path().join("p.edda")).unwrap();
    project.import("a.csv", &columns(), TEXTS.into_iter().map(record)).unwrap();
    project.ask(1, &["café".into()]).unwrap();
    project.show(&json!("first")).unwrap();
    judge(&project, "first", [0.8, 0.1, 0.1]);
    (folder, project)
}

fn judge(project: &Project, origin: &str, scores: [f32; 3]) {
    let verdicts = vec![Verdict::of(Probabilities::normalised(scores, None)); 2];
    project.save_findings(&json!(origin), &[0, 1].map(|at| Pair::new(TEXTS[at].0, "café")), &verdicts).unwrap();
}

fn stances(project: &Project) -> Vec<Option<Stance>> {
    project.rows(&project.all_row_ids(&Filter::default()).unwrap()).unwrap().iter().map(|row| row.stance).collect()
}

#[test]
fn a_correction_outlives_other_models_and_the_removal_of_its_target() {
    let (_folder, project) = judged();
    project.correct(2, Some(Label::Against)).unwrap();
    judge(&project, "second", [0.1, 0.1, 0.8]);
    assert_eq!(stances(&project), [Stance::Favor, Stance::Against, Stance::Favor].map(Some));

    project.show(&json!("second")).unwrap();
    project.ask(1, &[]).unwrap();
    assert_eq!(stances(&project), []);
    project.ask(1, &["café".into()]).unwrap();
    assert_eq!(stances(&project), [Stance::Neutral, Stance::Against, Stance::Neutral].map(Some));
    assert_eq!(project.row(2).unwrap().verdict.unwrap().stance(), Some(Stance::Neutral));
    assert_eq!(project.all_row_ids(&Filter::only(Only::Disputed)).unwrap(), [2]);
}

#[test]
fn findings_are_found_only_under_their_own_origin() {
    let (_folder, project) = judged();
    let pairs = [Pair::new("unseen", "café"), Pair::new(TEXTS[1].0, "café")];
    let known = |origin| {
        project.findings::<Verdict>(&json!(origin), &pairs).unwrap().iter().map(Option::is_some).collect::<Vec<_>>()
    };
    assert_eq!((known("first"), known("other")), (vec![false, true], vec![false, false]));
}

#[test]
fn search_takes_any_typing_as_words_and_shares_follow_the_filter() {
    let (_folder, project) = judged();
    let found = |search: &str| project.all_row_ids(&Filter { search: search.into(), ..Filter::default() }).unwrap();
    assert_eq!(
        (found("CAFE op"), found("\"now\" OR"), found("\""), found("keep NOT open*")),
        (vec![1, 3], vec![2], vec![2], vec![])
    );
    let south = Filter { group: Some((Breakdown::Column(2), "South".into())), ..Filter::default() };
    let expected = Share { target: 1, group: "2026-05".into(), favor: 2, against: 0, neutral: 0 };
    assert_eq!(project.shares(&south, Some(Breakdown::Month)).unwrap(), [expected]);
}

#[test]
fn an_import_that_fails_adds_nothing() {
    let (_folder, project) = judged();
    let many = (0..2500).map(|_| record(("More", "East"))).chain([Err(fixable!("bad row"))]);
    assert_eq!(project.import("b.csv", &columns(), many), Err(fixable!("bad row")));
    let contents = project.contents().unwrap();
    assert_eq!((contents.files.len(), contents.records, contents.judged), (1, 3, 3));
}

#[test]
fn other_files_and_newer_projects_are_refused_untouched() {
    let (folder, project) = judged();
    let future = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (9999, '', TRUE, x'00', 0)";
    project.write(async |db| Ok(sqlx::query(future).execute(db).await?)).unwrap();
    drop(project);
    std::fs::write(folder.path().join("texts.csv"), "text\n".repeat(200)).unwrap();
    for (name, cause) in [("p.edda", "newer Edda"), ("texts.csv", "not an Edda project")] {
        let (path, before) = (folder.path().join(name), std::fs::read(folder.path().join(name)).unwrap());
        assert!(Project::open_or_create(&path).err().unwrap().to_string().contains(cause));
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}
