//! From stances to a sample, corrected shares and a report.

use edda_app::workbench::Workbench;
use serde_json::Value;

use crate::support::{Desk, LLM, Record, records, tiny_encoder};

const LETTER: &str = "We hate the parking and we ask the council to take it away before the summer comes round again";

/// The true stance of a row of [`analysed`]: 30% in favor in the North, and 70% in the South.
fn truth(id: usize) -> &'static str {
    if id / 2 % 10 < [3, 7][id % 2] { "favor" } else { "against" }
}

/// `analyze`'s output from a model that takes one in three who are against to be in favor.
fn analysed(rows: usize, is_labelled: impl Fn(usize) -> bool) -> String {
    let line = |id: usize| {
        let said = if truth(id) == "favor" || id.is_multiple_of(3) { "favor,0.9,0.1,0" } else { "against,0.1,0.9,0" };
        let (ward, label) = (["North", "South"][id % 2], if is_labelled(id) { truth(id) } else { "" });
        format!(
            "{id},Comment number {id} on it,{ward},0{}/02/2026,{},{label},toll,{said},1,\n",
            1 + id % 2,
            1 + 2 * (id % 2)
        )
    };
    let head =
        "id,text,ward,date,weight,checked,target,predicted_stance,p_favor,p_against,p_neutral,p_addressed,note\n";
    head.to_string() + &(0..rows).map(line).collect::<String>()
}

fn json(desk: &Desk, arguments: &str) -> Value {
    serde_json::from_str(&desk.ok(&format!("{arguments} --json"))).unwrap()
}

fn holds(share: &Value, truth: f64) -> bool {
    let [low, high] = ["low", "high"].map(|end| share[end].as_f64().unwrap());
    (low..=high).contains(&truth) && high - low < 0.35
}

fn notices(desk: &Desk, arguments: &str) -> String {
    String::from_utf8(desk.run(arguments).stderr).unwrap()
}

/// Fills in the first `count` rows of a sample file.
fn label(desk: &Desk, name: &str, count: usize, truth: impl Fn(&Record) -> &str) {
    let (bytes, mut writer) = (desk.read(name), csv::Writer::from_writer(Vec::new()));
    let head = csv::Reader::from_reader(&bytes[..]).headers().unwrap().clone();
    writer.write_record(&head).unwrap();
    for (place, row) in records(&bytes).iter().enumerate() {
        writer
            .write_record(
                head.iter().map(|name| if name == "true_stance" && place < count { truth(row) } else { &row[name] }),
            )
            .unwrap();
    }
    desk.write(name, writer.into_inner().unwrap());
}

#[test]
fn a_labelled_column_corrects_a_biased_count_by_group_over_time_and_with_weights() {
    let desk = Desk::bare();
    desk.write("out.csv", analysed(3000, |id| id % 13 == 0));
    let command = "shares out.csv --truth-column checked";
    let all = &json(&desk, command)[0];
    assert!(all["target"] == "toll" && all["group"].is_null() && all["rows"] == 3000 && all["labelled"] == 231);
    assert!(
        holds(&all["shares"]["favor"], 0.5)
            && !holds(&all["shares"]["favor"], all["uncorrected"]["favor"].as_f64().unwrap())
    );
    assert!(
        ["has to assume", "--weight-column", "more labels"].iter().all(|notice| notices(
            &desk,
            &format!("{command} --margin 0.02")
        )
        .contains(notice))
    );
    assert!(holds(&json(&desk, &format!("{command} --weight-column weight"))[0]["shares"]["favor"], 0.6));

    let wards = json(&desk, &format!("{command} --by ward"));
    assert!(
        wards[1]["group"] == "South"
            && holds(&wards[0]["shares"]["favor"], 0.3)
            && holds(&wards[1]["shares"]["favor"], 0.7)
    );
    assert!(holds(
        &json(&desk, &format!("{command} --by ward --difference South North"))[0]["difference"]["favor"],
        0.4
    ));
    desk.refuses(&format!("{command} --period month"), &["--dates day-first"]);
    assert_eq!(json(&desk, &format!("{command} --period month --dates month-first"))[1]["group"], "2026-02");
    assert!(desk.ok("shares out.csv").contains("(uncorrected)"));
    let agreement = json(&desk, "agreement out.csv --columns checked predicted_stance");
    assert!(agreement["rows"] == 231 && holds(&agreement["accuracy"], 5.0 / 6.0));
}

#[test]
fn a_sample_file_is_blind_keeps_its_labels_as_it_grows_and_belongs_to_its_source() {
    let desk = Desk::bare();
    desk.write("out.csv", analysed(1000, |_| false));
    desk.ok("sample out.csv --size 150 -o s.csv");
    let first = records(desk.read("s.csv"));
    assert!(
        first.len() == 150
            && first[0]["sample_chance"].starts_with("0.15")
            && first[0].keys().all(|name| !name.starts_with('p'))
    );
    label(&desk, "s.csv", 150, |row| truth(row["id"].parse().unwrap()));
    assert!(holds(&json(&desk, "shares out.csv --sample s.csv")[0]["shares"]["favor"], 0.5));
    assert!(!notices(&desk, "shares out.csv --sample s.csv").contains("assume"));
    desk.refuses("train s.csv --project p.edda --name x", &["random sample"]);

    desk.write("out.csv", analysed(2000, |_| false));
    desk.ok("sample out.csv --size 150 -o s.csv");
    let grown = records(desk.read("s.csv"));
    assert!(
        (250..350).contains(&grown.len()) && grown.iter().filter(|row| !row["true_stance"].is_empty()).count() == 150
    );
    desk.write("other.csv", analysed(2000, |_| false).replace("Comment", "Remark"));
    desk.refuses("shares other.csv --sample s.csv", &["another file"]);
    desk.refuses("sample out.csv --size 5 -o other.csv", &["not a sample"]);
}

#[test]
fn a_project_reports_corrected_shares_with_no_small_group_no_markup_and_no_quote_unasked() {
    let desk = Desk::new();
    let ward = |id: usize| if id < 2 { "Lighthouse" } else { ["North", "<script>alert(1)</script>", "South"][id % 3] };
    let plain = tiny_encoder::rows().into_iter().map(|[text, ..]| format!("<i>{text}</i> as we all do"));
    let texts = plain.chain((0..12).map(|copy| format!("{LETTER} number {copy}"))).chain(["N/A".into()]);
    let rows = texts.enumerate().map(|(id, text)| format!("{id},{},{text}\n", ward(id)));
    desk.write("in.csv", format!("id,ward,text\n{}", rows.collect::<String>()));
    desk.ok("analyze in.csv -t parking --model tiny.safetensors --project p.edda -o out.xlsx");
    let report = format!("report --project p.edda --model tiny.safetensors --llm {LLM} -o r.html");
    let page =
        |options: &str| desk.ok(&format!("{report} {options}")) + &String::from_utf8(desk.read("r.html")).unwrap();
    assert!(page("--no-reasons").contains("uncorrected counts"));

    desk.ok("sample p.edda --size 30 -o s.csv");
    label(&desk, "s.csv", 25, |_| "against");
    desk.ok("sample p.edda --from s.csv");
    let shares = json(&desk, "shares p.edda");
    assert!(shares[0]["labelled"] == 25 && shares[0]["shares"]["against"]["estimate"] == 1.0);
    desk.project("p.edda").correct(1, Some(edda_core::Label::Neutral)).unwrap();
    assert_eq!(json(&desk, "shares p.edda"), shares, "a correction from review moved the estimate");
    assert_ne!(json(&desk, "shares p.edda --distinct")[0]["uncorrected"], shares[0]["uncorrected"]);

    let (bare, quoted) = (page(""), page("--quotes"));
    for expected in [
        "random sample of 25 rows",
        "Smaller groups together",
        "12 rows are exact or near copies",
        "only a placeholder",
        "Main reasons",
        "kappa",
    ] {
        assert!(bare.contains(expected), "{expected}");
    }
    assert!(!bare.contains("as we all do") && quoted.contains("as we all do") && quoted.contains("&lt;i&gt;"));
    assert!(["Lighthouse", "<script", "<i>", "://"].iter().all(|absent| !quoted.contains(absent)));
    let summary = edda_app::Layout { sheet: Some("Summary".into()), header_row: None };
    let summary = Workbench::new().unwrap().preview(&desk.path("out.xlsx"), &summary).unwrap();
    assert!(summary.examples[1] == ["favor", "against", "neutral"] && summary.examples[8][0].contains("uncorrected"));
}

#[test]
fn a_sample_and_its_copies_are_kept_from_training() {
    let desk = Desk::new();
    desk.write("in.csv", format!("text\n{LETTER} says one\nI love the parking.\n"));
    desk.ok("analyze in.csv -t parking --model tiny.safetensors --project p.edda");
    desk.ok("sample p.edda --size 2");
    desk.write(
        "more.csv",
        format!(
            "text,stance\n{LETTER} says another,against\ni LOVE the parking,favor\nWe support the parking.,favor\n"
        ),
    );
    assert!(
        notices(&desk, "train more.csv -t parking --base tiny.safetensors --name own --project p.edda")
            .contains("on 1 labelled")
    );
}
