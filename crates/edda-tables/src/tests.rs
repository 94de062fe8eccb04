//! Files as people save them, through one helper. All texts here are model-written.

use edda_core::{Progress, Result};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Column, Layout, NamedColumns, Table, Writer};

const TEXTS: [&str; 3] =
    ["The new café kiosk is lovely, so keep it.", "Too loud; I want it gone by May.", "No view yet, \"good\" or bad."];

fn open(name: &str, bytes: &[u8]) -> Result<(tempfile::TempDir, Table)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let table = Table::open(&folder.path().join(name), &Layout::default())?;
    Ok((folder, table))
}

/// The name of the text column, and its texts.
fn read(name: &str, bytes: &[u8]) -> Result<(String, Vec<String>)> {
    let (_folder, table) = open(name, bytes)?;
    let mapping = table.mapping(&NamedColumns::default(), true, true)?;
    table.survey(&mapping, false, &Progress::default())?;
    let texts = table.records(&mapping)?.map(|record| record.unwrap().answers.remove(0).text).collect();
    Ok((table.columns[mapping.texts[0].column as usize].name.clone(), texts))
}

/// `head`, then `row` for each text, with `@` standing for it in quotes and `#` for it bare.
fn file(head: &str, row: &str) -> String {
    let line = |text: &&str| row.replace('@', &format!("\"{}\"", text.replace('"', "\"\""))).replace('#', text);
    head.to_string() + &TEXTS.iter().map(line).collect::<String>()
}

#[test]
fn messy_files_read_like_the_clean_one() {
    let utf16 =
        |text: String| [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let json = |text| serde_json::json!({"id": 7, "data": {"fullText": text}}).to_string();
    let qualtrics = "ResponseId,Q2\nResponse ID,What of the kiosk?\n\"{\"\"ImportId\"\":\"\"a\"\"}\",\"{\"\"ImportId\"\":\"\"b\"\"}\"\n";
    let cases: Vec<(&str, &str, Vec<u8>)> = vec![
        ("clean.csv", "text", file("id,text\n", "1,@\n").into()),
        ("bom and crlf.CSV", "TEXT", file("\u{feff}TEXT,id\r\n", "@,1\r\n,\r\n").into()),
        ("bare cr.csv", "Tweet", file("Tweet,n\r", "@,1\r").into()),
        (
            "windows.csv",
            "Meinung",
            encoding_rs::WINDOWS_1252.encode(&file("PLZ;Note;Meinung\n", "01060;1,5;@\n")).0.into(),
        ),
        ("declared.csv", "text", file("sep=|\nid|text\n", "1|#\n").into()),
        ("unicode text.txt", "text", utf16(file("id\ttext\r\n", "1\t@\r\n"))),
        ("unquoted.tsv", "text", file("id\ttext\tremark\n", "1\t#\t\"So\" true\n").into()),
        ("title.csv", "Views", file("Kiosk survey\n\nid,Views\n", "1,@\n").into()),
        ("preamble.csv", "Comment", file("Docket,Agency\nD-1,Parks\n,\nDocument ID,Comment\n", "D-1-2,@\n").into()),
        ("qualtrics.csv", "Q2", file(qualtrics, "R_1,@\n").into()),
        ("monkey.csv", "Why?", file("Respondent ID,Mode?,,Why?\n,Bus,Car,Open-Ended Response\n", "11,Bus,,@\n").into()),
        ("one column.csv", "comment", file("comment\n", "#\n").into()),
        ("no header.csv", "Column 2", file("", "17,@\n").into()),
        ("lines.txt", "text", file("", "#\n").into()),
        ("nested.jsonl", "data.fullText", TEXTS.map(json).join("\n").into()),
        (
            "wrapped.json",
            "data.fullText",
            format!("{{\"count\": 3, \"items\": [{}]}}", TEXTS.map(json).join(",")).into(),
        ),
    ];
    for (name, column, bytes) in cases {
        assert_eq!(read(name, &bytes), Ok((column.into(), TEXTS.map(String::from).into())), "{name}");
    }
}

#[test]
fn a_file_that_cannot_be_read_rightly_says_where_and_why() {
    let cases = [
        ("empty.csv", String::new(), "no rows"),
        ("numbers.csv", "a,b\n1,2\n".into(), "--text-column"),
        ("two.csv", file("Likes,Dislikes\n", "@,@\n"), "\"Likes\", \"Dislikes\". Choose one with --text-column"),
        ("label.csv", "text,stance\nKeep it,favor\nScrap it,maybe\n".into(), "row 3: the label \"maybe\""),
        ("coded.csv", "text,label\nKeep it,1\n".into(), "does not guess"),
        ("quote.csv", "id,text\n1,fine\n2,\"never closed\n3,swallowed\n".into(), "line 3"),
        ("ragged.csv", "id,text\n1,fine\n2,fine\n3,one, two\n".into(), "row 4"),
        ("binary.csv", "PK\0\0".into(), "not a text file"),
        ("cut.jsonl", "{\"text\": \"a\"}\n{\"text\": ".into(), "line 2"),
        ("fake.xlsx", "text\n".into(), "Cannot read"),
        ("huge.csv", format!("text\n{}\n", "a".repeat(1_000_001)), "1 MB"),
    ];
    for (name, contents, cause) in cases {
        let error = read(name, contents.as_bytes()).unwrap_err();
        assert!(
            matches!(&error, edda_core::Error::Fixable(message) if message.contains(cause) && message.contains(name)),
            "{error}"
        );
    }
}

#[test]
fn columns_get_their_parts_and_personal_ones_are_left_out() {
    let head = "Response ID,Full name,Contact,Ward,Submitted,Weight,What do you think?\n";
    let contents =
        file(head, "r1,Made Up,a~example.org,North,3 May 2026,1.5,@\n").replacen("North", "South", 1).replace('~', "@");
    let mapping = open("survey.csv", contents.as_bytes()).unwrap().1.guess_mapping();
    assert_eq!((mapping.id, mapping.date, mapping.weight), (Some(0), Some(4), Some(5)));
    assert_eq!((mapping.left_out, mapping.groups), (vec![1, 2], vec![3]));
    assert_eq!((mapping.texts[0].column, mapping.texts[0].question.as_str()), (6, "What do you think?"));
}

#[test]
fn a_question_in_the_header_is_the_context_of_short_answers_only() {
    let (_folder, table) = open("survey.csv", format!("Keep the kiosk?\nYes\n{}\n", TEXTS[0]).as_bytes()).unwrap();
    let mapping = table.guess_mapping();
    let contexts: Vec<_> =
        table.records(&mapping).unwrap().map(|record| record.unwrap().answers.remove(0).context).collect();
    assert_eq!(contexts, ["Keep the kiosk?", ""]);
}

fn write(path: &std::path::Path, rows: &[Vec<String>]) {
    let mut writer = Writer::create(Some(path), ["id", "text", "code"].map(Column::text).into(), false).unwrap();
    rows.iter().for_each(|row| writer.write(row).unwrap());
    writer.finish().unwrap();
}

#[test]
fn no_csv_cell_runs_as_a_formula_and_an_unfinished_file_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let _unfinished = Writer::create(Some(&folder.path().join("draft.csv")), Vec::new(), false).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    write(&folder.path().join("out.csv"), &[["-1.5", "=1+1", "@all"].map(String::from).into()]);
    assert_eq!(std::fs::read_to_string(folder.path().join("out.csv")).unwrap(), "id,text,code\n-1.5,'=1+1,'@all\n");
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_exported_imports_unchanged(cells in prop::collection::vec(("[-=+@'\",;|\t\n a-cé😀]{0,12}", "-?[0-9]{1,20}(\\.[0-9]{1,2})?"), 1..8)) {
        let rows: Vec<_> = cells.into_iter().map(|(text, code)| vec!["r".into(), text, code]).collect();
        let folder = tempfile::tempdir().unwrap();
        for name in ["out.csv", "out.tsv", "out.xlsx", "out.jsonl"] {
            write(&folder.path().join(name), &rows);
            let table = Table::open(&folder.path().join(name), &Layout::default()).unwrap();
            prop_assert_eq!(&table.rows().unwrap().map(|row| row.unwrap().cells).collect::<Vec<_>>(), &rows, "{}", name);
        }
    }
}
