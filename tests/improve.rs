use std::process::Stdio;

use edda_core::generated::Voter;

use crate::support::{Desk, LLM, records};

#[test]
fn training_with_augmentation_runs_every_step_and_serves_both_engines() {
    let desk = Desk::new();
    let train = format!(
        "train labelled.csv --base tiny.safetensors --project p.edda --name better --augment 12 --rationales --llm {LLM}"
    );
    desk.ok(&train);
    let project = desk.project("p.edda");
    let training = project.classifier("better").unwrap().unwrap().training.unwrap();
    let generated = project.generated(training.generation.unwrap()).unwrap();
    let kept: Vec<_> = generated.iter().map(|stored| &stored.row).filter(|row| row.dropped.is_none()).collect();
    assert!(training.labelled == 60 && (1..=kept.len()).contains(&(training.generated as usize)) && kept.len() <= 12);
    let sources = records(desk.read("labelled.csv"));
    for row in kept {
        let source = &sources[row.source_row as usize - 1];
        assert!(row.source.text == source["text"] && row.rule.stance.to_string() == source["stance"]);
        assert_eq!([row.votes[0].voter, row.votes[1].voter], [Voter::Intended, Voter::Classifier]);
        assert_eq!(row.pair.target, source["target"]);
        assert!(row.swaps.iter().all(|swap| row.rule.reason.contains(&swap.from)));
    }

    let [fast, ren] = ["fast", "ren"].map(|engine| {
        records(desk.ok(&format!("analyze labelled.csv --project p.edda --model better --engine {engine} --llm {LLM}")))
    });
    for rows in [&fast, &ren] {
        assert!(rows.iter().filter(|row| row["predicted_stance"] == row["stance"]).count() >= 54);
    }
    assert_ne!(fast, ren, "the rationales were not read");

    desk.ok(&train);
    desk.refuses(&format!("{train} --seed 1"), &["already has another classifier"]);
    assert_eq!(desk.ok("classifiers list --project p.edda").lines().count(), 1);
}

#[test]
fn a_killed_generation_goes_on_from_its_last_round() {
    let desk = Desk::new();
    desk.write("plain.csv", "text\nI love the parking.\nWe support the parking.\nWhen does the parking open?\n");
    let command =
        format!("augment plain.csv -t parking --count 60 --model tiny.safetensors --llm {LLM} --project p.edda");
    let mut child = desk.command(&command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let saved = || {
        desk.path("p.edda")
            .metadata()
            .ok()
            .filter(|file| file.len() > 0)
            .map_or(Vec::new(), |_| desk.project("p.edda").generated(1).unwrap())
    };
    while saved().is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let first = saved();

    let output = desk.ok(&command);
    assert!(output.starts_with("text,target,stance,rationale,swapped_words,source_row\n"));
    let (rows, all) = (records(&output), saved());
    assert!(all.len() > first.len() && first.iter().zip(&all).all(|(before, after)| before.row == after.row));
    assert!(rows.len() == 60 || all.len() >= 180, "stopped early with {} rows", rows.len());
    assert!(rows.iter().all(|row| row["target"] == "parking" && row["rationale"].starts_with("If (")));
    assert!(
        rows.iter().any(|row| row["stance"] == "against" && row["source_row"].is_empty()),
        "no reason was invented"
    );
}

#[test]
fn unaimed_generation_asks_the_classifier_where_a_source_stands_on_a_new_target() {
    let desk = Desk::new();
    desk.ok(&format!("augment labelled.csv --count 12 --model tiny.safetensors --llm {LLM} --project p.edda"));
    let generated = desk.project("p.edda").generated(1).unwrap();
    let novel = generated
        .iter()
        .map(|stored| &stored.row)
        .find(|row| row.pair.target != row.source.target && !row.votes.is_empty())
        .unwrap();
    desk.write("novel.txt", &novel.source.text);
    let judged = records(
        desk.command("analyze novel.txt --model tiny.safetensors")
            .arg(format!("--target={}", novel.pair.target))
            .output()
            .unwrap()
            .stdout,
    );
    assert_eq!(novel.votes[0].probabilities.stance().to_string(), judged[0]["predicted_stance"]);
}

#[test]
fn earlier_generated_rows_are_reused_and_their_neutrals_only_while_people_gave_few() {
    let desk = Desk::new();
    desk.write("plain.csv", "text,target\nWe hate the parking.,parking\n");
    desk.write("earlier.csv", "text,target,stance\nI love the parking.,parking,favor\nIs it open?,parking,neutral\n");
    for (file, learned) in [("plain", (0, 2)), ("labelled", (60, 1))] {
        desk.ok(&format!(
            "train {file}.csv --generated earlier.csv --base tiny.safetensors --name {file} --project p.edda"
        ));
        let training = desk.project("p.edda").classifier(file).unwrap().unwrap().training.unwrap();
        assert_eq!((training.labelled, training.generated), learned);
    }
}

#[test]
fn a_classifier_that_learns_from_generated_rows_keeps_some_of_its_base_and_its_card_says_so() {
    let desk = Desk::new();
    desk.write("plain.csv", "text,target\nWe hate the parking.,parking\n");
    for (file, share) in [("plain", 0.5), ("labelled", 0.25)] {
        let trained = [("usual", String::new()), ("asked", format!("--keep {share}")), ("none", "--keep 0".into())];
        let [usual, asked, none] = trained.map(|(name, keep)| {
            let project = format!("--project {file}.edda");
            desk.ok(&format!(
                "train {file}.csv --generated labelled.csv --base tiny.safetensors --name {name} {project} {keep}"
            ));
            desk.ok(&format!("analyze labelled.csv --model {name} {project}"))
        });
        assert!(usual == asked && usual != none);
        let weights = desk.project(&format!("{file}.edda")).classifier_weights("usual").unwrap();
        assert!(String::from_utf8_lossy(&weights).contains(&format!(r#"\"keep\":{share}"#)));
    }
}
