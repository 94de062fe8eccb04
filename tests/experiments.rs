//! Recipes, on model-written rows that a tiny encoder can learn.

use std::fs;

use crate::servers::stand_in_for;
use crate::support::{Desk, LLM, records, repository, tiny_encoder};

const SPLIT: &str = r#"
[[split]]
name = "Library"
files = ["labelled.csv"]
train = { except = ["library"] }
test = { targets = ["library"] }
[defaults]
backbone = "tiny"
llm = "smollm2-135m"
training = { learning_rate = 0.005 }
"#;

fn write_recipe(desk: &Desk, top: &str, arms: &[&str]) {
    let arms: String = arms.iter().map(|arm| format!("[[arm]]\n{}\n", arm.replace("; ", "\n"))).collect();
    desk.write("r.toml", format!("title = 'Trial'\n{top}\n{SPLIT}{arms}"));
}

#[test]
fn a_grid_is_planned_run_tested_and_resumed() {
    let desk = Desk::new();
    let mut arms = vec![
        "name = 'Brief'; training = { epochs = 1, head_learning_rate = 0.0 }",
        "name = '<Long>'; training = { epochs = 40 }",
    ];
    write_recipe(&desk, "seeds = [0, 1]", &arms);
    assert_eq!(desk.ok("experiment r.toml --dry-run").matches("Library: ").count(), 4);
    assert!(!desk.path("results").exists());

    let table = desk.ok("experiment r.toml");
    let [cells, runs] = ["results", "runs"].map(|name| records(desk.read(&format!("results/r/{name}.csv"))));
    let number = |cell: &String| cell.parse::<f64>().unwrap();
    let scores: Vec<_> = runs.iter().filter(|run| run["arm"] == "Brief").map(|run| number(&run["macro_f1"])).collect();
    assert!((number(&cells[0]["mean"]) - (scores[0] + scores[1]) / 2.0).abs() < 1e-3);
    assert!((number(&cells[0]["spread"]) - (scores[0] - scores[1]).abs() / 2_f64.sqrt()).abs() < 1e-3);
    assert!(number(&cells[1]["mean"]) > 80.0 && number(&cells[1]["p"]) < 0.05, "{table}");
    assert!(table.contains("48 training, 0 dev and 12 test rows"));
    assert!(String::from_utf8(desk.read("results/r/scores-1-library.svg")).unwrap().contains("&lt;Long&gt;"));

    // Only what has changed is left to do, and the test rows among the brought ones are not learned.
    arms[0] = "name = 'Brought'; generate = { method = 'file', file = 'labelled.csv', count = 99 }";
    write_recipe(&desk, "seeds = [0, 1, 2]", &arms);
    assert_eq!(desk.ok("experiment r.toml --dry-run").matches("done\n").count(), 2);
    desk.ok("experiment r.toml");
    assert_eq!(records(desk.read("results/r/runs.csv"))[0]["generated"], "48");
}

#[test]
fn generated_rows_are_shared_compared_and_exported_and_no_classifier_votes() {
    let desk = Desk::new();
    let arms = [
        "name = 'EDDA'; amounts = [6, 3]",
        "name = 'TDDA'; generate = { method = 'tdda', count = 6 }",
        "name = 'EDA'; generate = { method = 'eda', count = 5 }",
    ];
    write_recipe(&desk, "seeds = [0]\ndiversity = true\nexport = true", &arms);
    desk.ok("experiment r.toml -o out");
    let [more, fewer] =
        ["1-edda-6", "2-edda-3"].map(|arm| records(desk.read(&format!("out/data-1-library-{arm}/train.csv"))));
    assert!(
        (50..=54).contains(&more.len())
            && fewer.len() == more.len().min(51)
            && fewer.iter().zip(&more).all(|(a, b)| a["post"] == b["post"])
    );
    let first = ["post", "topic", "label", "generated"].map(|column| more[0][column].as_str());
    assert_eq!(first, ["I love the bus lanes.", r#"["bus","lanes"]"#, "1", "0"]);
    let project = desk.project("out/experiment.edda");
    let rows: Vec<_> = (1..9).flat_map(|id| project.generated(id).unwrap()).map(|stored| stored.row).collect();
    assert!(rows.iter().flat_map(|row| &row.votes).all(|vote| vote.voter != edda_core::generated::Voter::Classifier));
    // The test's LLM mostly copies what TDDA shows it, so few of those rows are kept.
    let (tdda, edda): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.rule.reason.is_empty());
    assert!(tdda.len() >= 6 && tdda.iter().all(|row| row.styled_on.len() == 6));
    assert_eq!(edda.iter().filter(|row| row.dropped.is_none()).count(), more.len() - 48);
    let diversity = records(desk.read("out/diversity.csv"));
    assert!(["Training texts", "EDDA, 6", "EDA"].iter().all(|arm| diversity.iter().any(|row| row["arm"] == *arm)));
    assert!(
        ["amounts-1-library", "map-1-library-3-tdda"].iter().all(|plot| desk.path(&format!("out/{plot}.svg")).exists())
    );
}

#[test]
fn another_model_on_the_server_makes_another_run() {
    let desk = Desk::new();
    write_recipe(&desk, "seeds = [0]", &["name = 'Alone'; judges = ['theirs']"]);
    let [first, same, other] = ["small", "small", "large"].map(|model| stand_in_for(model, |_| 200).0);
    desk.ok(&format!("experiment r.toml --llm-server {first}"));
    let is_done = |server| desk.ok(&format!("experiment r.toml --dry-run --llm-server {server}")).contains("done\n");
    assert_eq!([same, other].map(is_done), [true, false]);
}

#[test]
fn a_server_that_cannot_name_its_model_stops_a_run_but_not_a_plan() {
    let desk = Desk::new();
    write_recipe(&desk, "seeds = [0]", &["name = 'Alone'; judges = ['theirs']"]);
    let [planned, run] = [(); 2].map(|()| stand_in_for("small", |number| if number == 0 { 404 } else { 200 }).0);
    assert!(desk.ok(&format!("experiment r.toml --dry-run --llm-server {planned}")).contains("Alone"));
    desk.refuses(&format!("experiment r.toml --llm-server {run}"), &["Check the address"]);
    assert!(!desk.path("results").exists());
}

#[test]
fn a_faulty_recipe_is_refused_before_anything_is_made() {
    let desk = Desk::new();
    for (arm, cause) in [
        ("name = 'A'; backbone = 'starter'", "has seen VAST"),
        ("name = 'A'; backbone = 'tiny.safetensors'", "tiny.safetensors"),
        ("name = 'A'; backbone = 'bert-base'", "models get bert-base"),
        ("name = 'A'; training = { epoch = 3 }", "epoch"),
        ("name = 'A'; training = { batch = 0 }", "at least 1"),
        ("name = 'A'; generate = { method = 'file', file = 'lost.csv', count = 1 }", "lost.csv"),
        ("name = 'A'; if_then = true", "for judges"),
        ("rationales = 'attention'", "a name of its own"),
    ] {
        write_recipe(&desk, "seeds = [0]", &[arm]);
        desk.refuses("experiment r.toml", &[cause]);
    }
    assert!(!desk.path("results").exists());
}

#[test]
#[ignore = "takes minutes"]
fn every_recipe_runs_at_toy_size() {
    let (desk, rows) = (Desk::new(), tiny_encoder::rows());
    let write = |path: &str, heads: &str, targets: &[&str]| {
        let lines = targets.iter().flat_map(|target| {
            rows[..12]
                .iter()
                .step_by(3)
                .map(move |[text, own, stance]| format!("{},{target},{stance}\n", text.replace(own, target)))
        });
        fs::create_dir_all(desk.path(path).parent().unwrap()).unwrap();
        desk.write(path, format!("{heads}\n{}", lines.collect::<String>()));
    };
    for (file, target) in
        [("train", "tolls"), ("train_10pct", "tolls"), ("dev_zero_shot", "trams"), ("test_zero_shot", "parks")]
    {
        write(&format!("vast/{file}.csv"), "text,target,stance", &[target]);
    }
    write("semeval2016/StanceDataset-train.csv", "Tweet,Target,Stance", &["Feminist Movement", "Hillary Clinton"]);
    write("semeval2016/StanceDataset-test.csv", "Tweet,Target,Stance", &["Legalization of Abortion", "Donald Trump"]);
    fs::copy(repository().join("experiments/sample.csv"), desk.path("sample.csv")).unwrap();

    let files = repository().join("experiments").read_dir().unwrap().map(|file| file.unwrap().path());
    let recipes: Vec<_> = files.filter(|path| path.extension().unwrap() == "toml").collect();
    assert!(recipes.len() > 10);
    for recipe in recipes {
        let command =
            format!("experiment '{}' --data . --toy --base tiny --llm {LLM} --project all.edda", recipe.display());
        assert!(desk.ok(&command).lines().filter(|line| line.starts_with('|')).count() >= 4, "{command}");
        assert!(
            !desk
                .ok(&format!("{command} --dry-run"))
                .lines()
                .any(|line| line.contains("seed") && !line.ends_with("done"))
        );
    }
}
