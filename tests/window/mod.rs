//! The analyst's whole job in the real window, with the real core and the test models.
#![cfg(target_os = "linux")]

mod driver;

use std::collections::HashSet;

use driver::Window;

use crate::support::watch::MARKER;
use crate::support::{Desk, records, tiny_encoder};

const FIRST_ROW: &str = "[role=row][aria-rowindex='2']";
const PASSPHRASE: &str = "correct horse battery";
/// End, then Backspace three times.
const ERASE: &str = "\u{e010}\u{e003}\u{e003}\u{e003}";

fn export(count: usize) -> String {
    let rows = tiny_encoder::rows().into_iter().take(count).zip(1..).map(|([text, ..], id)| {
        format!(
            "{id},person{id}@example.org,{},0{}/0{}/2026,\"{text} So says the {MARKER} {id}.\nSent from the portal\"\n",
            ["North", "South"][id % 2],
            1 + id % 5,
            1 + id % 3
        )
    });
    format!(
        "Parking survey\nid,email,ward,date,comment\n0,x@example.org,North,01/02/2026,<b>I love the parking.</b>\n{}",
        rows.collect::<String>()
    )
}

#[test]
fn an_analyst_imports_analyses_corrects_improves_samples_reports_and_reopens() {
    let desk = Desk::new();
    desk.write("week 1.csv", export(40) + "99,y@example.org,North,01/02/2026,N/A\n");
    desk.write("week 2.csv", export(50));
    let window = Window::open(&desk);
    import(&window, &desk);
    analyse(&window, &desk);
    correct(&window);
    begin_to_improve(&window);
    drop(window);

    let window = Window::open(&desk);
    unlock(&window);
    finish_improving(&window);
    add_a_file_and_export(&window, &desk);
    sample_and_report(&window, &desk);
    drop(window);

    let window = Window::open(&desk);
    unlock(&window);
    window.see("52 responses");
    window.see_in(FIRST_ROW, "Against");
    window.click("Models");
    window.see_in("li[aria-label='Improved 1']", "In use");
    window.click("Results");
    window.choose("Kind of row", "Labelled");
    window.see_in(".count", "3 of 52");
    assert_eq!(desk.files_with(MARKER), ["out.csv", "week 1.csv", "week 2.csv"]);
    decrypt_and_delete(&window, &desk);
    let trace = String::from_utf8(desk.read("trace")).unwrap();
    use_a_server(&window);
    drop(window);
    assert!(desk.files_with("battery").is_empty() && !desk.files_with("example.org").contains(&"survey.edda".into()));
    // Under WebDriver, WebKit listens on one loopback port in each of the three runs, and connects to it.
    let addresses = trace.lines().filter_map(|line| line.split_once("{sa_family=AF_INET")?.1.split('}').next());
    let addresses: HashSet<_> = addresses.collect();
    assert!(addresses.len() <= 3 && addresses.iter().all(|address| address.contains("127.0.0.1")), "{addresses:?}");
    assert!(trace.contains("--llm-worker") && trace.contains("WebKitNetworkProcess"));
}

fn use_a_server(window: &Window) {
    let (address, _) = crate::servers::stand_in(|_| 200);
    window.click("Models");
    window.click("Run the writer on");
    window.fill("Addresses, with spaces between them", &address);
    window.click("Send texts there");
    window.see_in("aside", &format!("Texts are sent to {address}"));
    window.assert_accessible();
}

fn unlock(window: &Window) {
    window.click("survey");
    window.fill("Passphrase", &PASSPHRASE[..7]);
    window.click("Unlock");
    window.see("That is not the project's passphrase");
    window.fill("Passphrase", &format!("{}\u{e007}", &PASSPHRASE[7..]));
    window.see("Encrypted");
}

fn sample_and_report(window: &Window, desk: &Desk) {
    window.click("Totals");
    window.see("uncorrected counts");
    window.click("Sample");
    window.fill("Rows to draw", &format!("{ERASE}8"));
    window.click("Draw the sample");
    window.see("Where does this text stand on");
    assert!(!window.text("main").contains("classifier says"));
    window.assert_accessible();
    for (key, count) in [("1", 1), ("2", 2), ("3", 3), ("z", 2), ("2", 3), ("1", 4), ("2", 5), ("4", 6), ("1", 7)] {
        window.press(key);
        window.see(&format!("{count} of 8 labelled"));
    }
    window.click("See the totals");
    window.choose("Break down", "By ward");
    window.see_in(".totals", "South");
    window.see("Cohen's kappa");
    window.see("Label the 1 waiting row");
    window.assert_accessible();

    window.click("Reasons");
    window.click("Find the main reasons");
    window.see("distinct texts");
    window.click_on(".sides summary");
    window.click_on(".quote");
    window.see_in(".pane", MARKER);
    window.assert_accessible();

    window.click("Totals");
    window.click("Report…");
    window.assert_accessible();
    window.click("Save…");
    window.answer_dialog("Save the report", &desk.path("report.html"));
    window.see("Saved the report");
    assert!(String::from_utf8(desk.read("report.html")).unwrap().contains("random sample of 7 rows"));
    std::fs::remove_file(desk.path("report.html")).unwrap();
}

fn decrypt_and_delete(window: &Window, desk: &Desk) {
    window.click("Encrypted");
    window.fill("Current passphrase", PASSPHRASE);
    window.assert_accessible();
    window.click("Remove the encryption");
    window.see("no longer encrypted");
    assert_eq!(desk.files_with("<b>I love"), ["out.csv", "survey.edda", "week 1.csv", "week 2.csv"]);
    window.see_in(".pane", "<b>");
    window.click("Delete this response");
    window.click("Erase for good");
    window.see("Deleted 1 response. Train these again, since they learned from it: Improved 1.");
    assert_eq!(desk.files_with("<b>I love"), ["out.csv", "week 1.csv", "week 2.csv"]);
}

fn import(window: &Window, desk: &Desk) {
    window.see("First, the models");
    window.assert_accessible();
    window.click("Choose a file");
    window.answer_dialog("Choose a file of texts", &desk.path("week 1.csv"));
    window.see("may identify people");
    window.see_in(".columns", "01/02/2026");
    window.see_in(".problems", "Row 44 The text is only a placeholder");
    window.choose("Order of dates", "Day first");
    window.see_in(".tick", "Sent from the portal");
    window.fill("Passphrase, to encrypt the project", PASSPHRASE);
    window.fill("Again. It cannot be recovered", PASSPHRASE);
    window.assert_accessible();
    window.click("Create the project");
    window.answer_dialog("Save the new project", &desk.path("survey"));
    window.see("42 responses");
}

fn analyse(window: &Window, desk: &Desk) {
    window.click("Models");
    window.click("Import a classifier");
    window.answer_dialog("Import a classifier", &desk.path("tiny.safetensors"));
    window.click("Use");
    window.see_in("li[aria-label=tiny]", "In use");
    window.assert_accessible();

    window.click("Targets");
    window.click("Suggest targets");
    window.see("What a sample of");
    window.fill("New target", "parking\u{e007}");
    window.fill("Sentence", "We hate the parking.");
    window.see_in(".answer", "About this target");
    window.assert_accessible();

    window.click("Analyse");
    window.see_in(FIRST_ROW, "In favor");
    window.see_in(".pane", "<b>I love the parking.</b>");
    window.click("Write the reason");
    window.see_in(".reason", "In favor, because the author");
    window.see_in(".pane mark", "I love the parking");
    window.assert_accessible();

    window.choose("Break down", "By ward");
    window.click("parking, South: Against");
    window.see_in(".filters .chip", "South");
    window.see_in(FIRST_ROW, "Against");
    window.click("Save PNG");
    window.answer_dialog("Save the chart", &desk.path("chart.png"));
    window.see("Saved chart.png");
    assert!(desk.read("chart.png").starts_with(b"\x89PNG"));
    window.click("Clear");
    window.fill("Search the texts", "oppose cycl");
    window.see_in(".count", "1 of 42");
    window.click("Clear");
}

fn correct(window: &Window) {
    window.see_in(".pane", "<b>");
    window.press("2");
    window.see_in(FIRST_ROW, "Against");
    window.see_in(&format!("{FIRST_ROW} s"), "In favor");

    window.shortcut("ctrl+3", "Where does this text stand on");
    for (key, count) in [("1", 2), ("4", 3), ("3", 4), ("z", 3)] {
        window.press(key);
        window.see(&format!("{count} rows labelled"));
    }
    window.see_in(".last", "Unrelated");
    window.assert_accessible();
}

fn begin_to_improve(window: &Window) {
    window.click("Improve");
    window.click("Advanced");
    window.fill("Examples to write", &format!("{ERASE}16"));
    window.see("Writes 16 examples");
    window.click("Improve the classifier");
    window.see_in(".job", "Generating examples");
    window.click("Pause");
    window.see_in(".job", "paused");
    window.click("Stop");
    window.see("An Improve was stopped");
}

fn finish_improving(window: &Window) {
    window.click("Improve");
    window.click("Go on");
    window.see("Improved 1 against tiny");
    window.see("There is no label yet to test it on");
    window.click("Reject");
    window.see("Train again without the 1 rejected");
    window.click("Measure the variety");
    window.see_in(".variety", "Words in common");
    window.click_on(".variety figcaption");
    assert!(!window.text(".variety table").contains("Too few"));
    window.assert_accessible();
    window.click("Use Improved 1");
    window.see("Switch back to tiny");
}

fn add_a_file_and_export(window: &Window, desk: &Desk) {
    window.click("Add a file");
    window.answer_dialog("Choose a file of texts", &desk.path("week 2.csv"));
    window.choose("Order of dates", "Day first");
    window.click("Add to the project");
    window.see("Added 10 responses. 41 were in the project already.");
    window.see_in(".figure", "n = 51");

    window.shortcut("ctrl+e", "Each row has your columns");
    window.choose("Format", "CSV");
    window.assert_accessible();
    window.click("Save…");
    window.answer_dialog("Export rows", &desk.path("out.csv"));
    window.see("Exported 52 rows");
    let rows = records(desk.read("out.csv"));
    assert_eq!(
        ["stance", "label", "predicted_stance", "ward"].map(|name| &rows[0][name]),
        ["against", "against", "favor", "North"]
    );
    assert!(rows.len() == 52 && !rows[0].contains_key("email"));
}
