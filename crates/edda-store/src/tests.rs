use std::fs;

use edda_core::generated::Generated;
use edda_core::{Error, Label, Pair, Probabilities, Rule, Stance, Verdict, digest, fingerprint, fixable};
use serde_json::json;
use tempfile::TempDir;

use crate::{Breakdown, Filter, NewAnswer, NewColumn, NewRecord, Only, Passphrase, Project, Share};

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
    let project = Project::open_or_create(&folder.path().join("p.edda"), &Passphrase::default()).unwrap();
    project.import(0, "a.csv", &columns(), TEXTS.into_iter().map(record)).unwrap();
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
    assert_eq!(project.import(3, "b.csv", &columns(), many), Err(fixable!("bad row")));
    let contents = project.contents().unwrap();
    assert_eq!((contents.files.len(), contents.records, contents.judged), (1, 3, 3));
}

#[test]
fn other_files_and_newer_projects_are_refused_untouched() {
    let (folder, project) = judged();
    let future = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (9999, '', TRUE, x'00', 0)";
    project.write(async |db| Ok(sqlx::query(future).execute(db).await?)).unwrap();
    drop(project);
    fs::write(folder.path().join("texts.csv"), "text\n".repeat(200)).unwrap();
    for (name, cause) in [("p.edda", "newer Edda"), ("texts.csv", "not an Edda project")] {
        let (path, before) = (folder.path().join(name), fs::read(folder.path().join(name)).unwrap());
        assert!(Project::open_or_create(&path, &Passphrase::default()).err().unwrap().to_string().contains(cause));
        assert_eq!(fs::read(path).unwrap(), before);
    }
}

fn holds(folder: &TempDir, words: &str) -> bool {
    let files = folder.path().read_dir().unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    files.into_iter().any(|bytes| bytes.windows(words.len()).any(|run| run == words.as_bytes()))
}

#[test]
fn a_project_of_each_format_opens_whole_and_an_old_one_is_backed_up_first() {
    let formats: [&[u8]; 2] = [include_bytes!("../formats/1.edda"), include_bytes!("../formats/2.edda")];
    assert_eq!(formats.len(), sqlx::migrate!().iter().count(), "keep a project of the new format");
    for (bytes, format) in formats.into_iter().zip(1..) {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("p.edda"), bytes).unwrap();
        let project = Project::open(&folder.path().join("p.edda"), &Passphrase::default()).unwrap();
        let (contents, first) = (project.contents().unwrap(), project.row(1).unwrap());
        assert!(project.is_sound().unwrap() && contents.dated && (contents.records, contents.judged) == (6, 6));
        assert_eq!((first.pair.text.as_str(), first.corrected), ("I love the parking.", Some(Label::Against)));
        assert!(project.explanations(&[first.pair]).unwrap()[0].is_some());
        let training = project.classifier("kept").unwrap().unwrap().training.unwrap();
        assert!(!project.generated(training.generation.unwrap()).unwrap().is_empty());
        assert_eq!(
            project.sample(None).unwrap().iter().filter_map(|drawn| drawn.label).count(),
            if format == 1 { 0 } else { 3 }
        );
        let backup = fs::read(folder.path().join(format!("p.edda.format-{format}.bak"))).ok();
        assert_eq!(backup.as_deref(), (format < formats.len()).then_some(bytes));
    }
}

#[test]
fn a_passphrase_can_be_set_changed_and_removed_and_hides_every_word() {
    let (folder, project) = judged();
    let path = project.path().to_path_buf();
    project.correct(2, Some(Label::Against)).unwrap();
    let [none, first, second] = ["", "it's \"sécret\"; --", "another"].map(|words| Passphrase::from(words.to_string()));
    project.change_passphrase(&first).unwrap();
    assert!(!holds(&folder, "Keep the") && !holds(&folder, "SQLite"));
    Project::open(&path, &first).unwrap().change_passphrase(&second).unwrap();
    for wrong in [&none, &first] {
        assert!(matches!(Project::open(&path, wrong), Err(Error::Locked(_))));
    }
    Project::open(&path, &second).unwrap().change_passphrase(&none).unwrap();
    let project = Project::open(&path, &first).unwrap();
    assert!(!project.is_encrypted() && project.is_sound().unwrap() && folder.path().read_dir().unwrap().count() == 1);
    assert_eq!(project.all_row_ids(&Filter { search: "close".into(), ..Filter::only(Only::Disputed) }).unwrap(), [2]);
}

#[test]
fn a_deleted_record_leaves_no_word_behind_and_marks_what_learned_from_it() {
    let (folder, project) = judged();
    project
        .import(3, "b.csv", &columns(), [("The zebrafish tank must go", "Quayside")].into_iter().map(record))
        .unwrap();
    let source = project.row(4).unwrap().pair;
    let generated = |source: &Pair, styled_on: &str, text| Generated {
        source_row: 1,
        source: source.clone(),
        styled_on: vec![fingerprint([styled_on])],
        rule: Rule { reason: "reasons".into(), stance: Stance::Against },
        swaps: Vec::new(),
        pair: Pair::new(text, "café"),
        votes: Vec::new(),
        stance: Stance::Against,
        dropped: None,
    };
    let (generation, other) = (project.generation(&json!("generation")).unwrap(), project.row(1).unwrap().pair);
    let rows = [
        generated(&source, "", "No zebrafish"),
        generated(&other, &source.text, "A zebrafish café"),
        generated(&other, "", "Cake"),
    ];
    project.save_generated(generation, 0, &rows).unwrap();
    project
        .save_findings(
            &json!("first"),
            &[source.clone(), rows[0].pair.clone()],
            &vec![Verdict::refused("zebrafish"); 2],
        )
        .unwrap();
    project.add_classifier("taught", b"a", None, &[&source]).unwrap();
    project.add_classifier("untaught", b"b", None, &[&other]).unwrap();
    project.draw_sample(1, 9).unwrap();
    fs::copy(project.path(), folder.path().join("p.edda.format-1.bak")).unwrap();

    let deleted = project.delete_records(&project.records_where(Some(2), &["Quayside".into()]).unwrap()).unwrap();
    assert_eq!((deleted.records, deleted.generated, deleted.classifiers), (1, 2, vec!["taught".to_string()]));
    assert!(!holds(&folder, "ebrafis") && !holds(&folder, "Quayside") && holds(&folder, "Cake"));
    assert!(project.is_sound().unwrap() && project.contents().unwrap().records == 3);
    project.delete_records(&project.records_where(None, &["1".into()]).unwrap()).unwrap();
    assert_eq!(project.all_row_ids(&Filter { search: "keep".into(), ..Filter::default() }).unwrap(), [3]);
}

#[test]
fn a_sample_grows_around_its_labels_and_takes_in_new_rows_at_the_same_rate() {
    let (_folder, project) = judged();
    let more =
        |earlier, count| project.import(earlier, "more.csv", &columns(), (0..count).map(|_| record(TEXTS[0]))).unwrap();
    more(3, 997);
    project.draw_sample(1, 100).unwrap();
    let first = project.sample(Some(1)).unwrap();
    project.label_sample(&[(first[0].row, Some(Label::Unrelated))]).unwrap();
    project.draw_sample(1, 200).unwrap();
    let second = project.sample(Some(1)).unwrap();
    assert!((first.len(), second.len()) == (100, 200) && first.iter().zip(&second).all(|(a, b)| a.row == b.row));
    assert_eq!(second.iter().filter_map(|drawn| drawn.label).collect::<Vec<_>>(), [Label::Unrelated]);
    assert_eq!(project.row(first[0].row).unwrap().label(), None);

    more(1000, 1000);
    let added = project.sample(Some(1)).unwrap().iter().filter(|drawn| drawn.row > 1000).count();
    assert!((100..320).contains(&added), "{added}");
    let outside = (1..).find(|row| second.iter().all(|drawn| drawn.row != *row)).unwrap();
    assert!(project.label_sample(&[(outside, Some(Label::Favor))]).is_err());
}

#[test]
fn work_that_another_edda_got_to_first_is_refused_and_not_doubled() {
    let (_folder, project) = judged();
    let again = project.import(0, "a.csv", &columns(), TEXTS.into_iter().map(record));
    assert!(again.unwrap_err().to_string().contains("Another Edda") && project.contents().unwrap().records == 3);
    assert!(project.save_generated(project.generation(&json!("generation")).unwrap(), 5, &[]).is_err());
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let (_folder, project) = judged();
    let fill = "PRAGMA max_page_count = 1; UPDATE rows SET corrected = 1; INSERT INTO settings VALUES ('big', hex(zeroblob(900000)))";
    let error = project.write(async |db| Ok(sqlx::raw_sql(fill).execute(db).await?)).unwrap_err();
    assert!(error.to_string().contains("the disk is full"), "{error}");
    assert!(project.is_sound().unwrap() && project.contents().unwrap().labelled == 0);
}
