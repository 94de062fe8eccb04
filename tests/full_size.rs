//! The shipped starter and the compact LLM, from the user's own models. All texts here are model-written.

use crate::support::{Desk, Record, assert_explained, records, repository};

fn desk() -> Desk {
    let mut desk = Desk::bare();
    desk.home = edda_models::default_home().unwrap();
    std::fs::copy(repository().join("docs/sample.csv"), desk.path("sample.csv")).unwrap();
    desk
}

fn stances(rows: &[Record]) -> Vec<&str> {
    rows.iter().map(|row| row["predicted_stance"].as_str()).collect()
}

#[test]
#[ignore = "needs the full-size models"]
fn the_starter_gets_plain_cases_right_even_at_the_end_of_ten_pages() {
    let desk = desk();
    let pages =
        "The minutes of the last meeting were read and approved, and the clerk listed those present. ".repeat(300);
    let texts = [
        "Please bring in the congestion charge, it will clean our air.",
        "The congestion charge is an unfair tax. Scrap it.",
        "Our cat has learned to open the fridge.",
    ];
    desk.write("in.txt", format!("{}\n{pages}I strongly oppose the congestion charge.", texts.join("\n")));
    let rows = records(desk.ok("analyze in.txt -t 'congestion charge' --yes"));
    assert_eq!(stances(&rows), ["favor", "against", "neutral", "against"]);
    assert!(rows[2]["p_addressed"].parse::<f32>().unwrap() < 0.5);
}

#[test]
#[ignore = "needs the full-size models"]
fn the_starter_reads_questions_reversed_targets_and_rationales() {
    let desk = desk();
    let rows = [
        "Yes,Should we keep the night bus?,night bus",
        "Yes,Should we scrap the night bus?,night bus",
        "The night bus gets me home safely.,,scrapping the night bus",
        "What time does the night bus leave?,,night bus",
    ];
    desk.write("in.csv", format!("text,context,target\n{}\n", rows.join("\n")));
    for engine in ["fast", "ren"] {
        let rows = records(desk.ok(&format!("analyze in.csv --engine {engine} --yes")));
        assert_eq!(stances(&rows), ["favor", "against", "against", "neutral"], "{engine}");
        assert!(rows[3]["p_addressed"].parse::<f32>().unwrap() > 0.5);
    }
}

#[test]
#[ignore = "needs the full-size models"]
fn int8_gives_the_labels_of_f32() {
    let desk = desk();
    let [fast, exact] =
        ["int8", "f32"].map(|precision| {
            records(desk.ok(&format!(
                "analyze sample.csv -t 'congestion charge' -t 'cycle lanes' --precision {precision} --yes"
            )))
        });
    assert!(stances(&fast).iter().zip(stances(&exact)).filter(|(a, b)| *a != b).count() <= 2);
}

#[test]
#[ignore = "needs the full-size models"]
fn reasons_speak_of_their_text() {
    let desk = desk();
    desk.write(
        "few.csv",
        String::from_utf8(desk.read("sample.csv")).unwrap().lines().take(21).collect::<Vec<_>>().join("\n"),
    );
    let rows = records(desk.ok("analyze few.csv -t 'congestion charge' --explain --yes"));
    rows.iter().for_each(|row| assert_explained(row, &row["comment"]));
    let stems = |text: &str| &edda_core::words::stems(text) - &edda_core::words::stems("congestion charge");
    assert!(rows.iter().filter(|row| !stems(&row["rationale"]).is_disjoint(&stems(&row["comment"]))).count() >= 17);
}
