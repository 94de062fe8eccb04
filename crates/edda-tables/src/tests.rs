//! Files as people save them, through one helper. All texts here are model-written.

use std::io::{Cursor, Write};

use edda_core::{Error, Label, Progress, Result};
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

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A sheet of notes, and then one whose table stands under a title and starts in column C.
fn xlsx() -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "About this export").unwrap();
    let sheet = book.add_worksheet().write(0, 2, "Kiosk survey").unwrap().write_row(2, 2, ["id", "Views"]).unwrap();
    sheet.write_column(3, 2, [1, 2, 3]).unwrap().write_column(3, 3, TEXTS).unwrap();
    book.save_to_buffer().unwrap()
}

fn ods(repeats: u32) -> Vec<u8> {
    let row = |text: &&str| {
        format!(
            "<table:table-row table:number-rows-repeated=\"{repeats}\"><table:table-cell table:number-columns-repeated=\"{repeats}\" office:value-type=\"string\"><text:p>{text}</text:p></table:table-cell></table:table-row>"
        )
    };
    let rows: String = ["comment"].iter().chain(&TEXTS).map(row).collect();
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet><table:table table:name=\"One\">{rows}</table:table></office:spreadsheet></office:body></office:document-content>"
    );
    zipped(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ])
}

fn docx() -> Vec<u8> {
    let body = "<w:document><w:body><w:p><w:r><w:t>Fish &amp; </w:t></w:r><w:del><w:r><w:delText>no </w:delText></w:r></w:del>\
        <w:r><w:t>chips</w:t></w:r></w:p><w:p><w:r><w:t>Keep it.</w:t></w:r></w:p></w:body></w:document>";
    zipped(&[("word/document.xml", body)])
}

fn pdf() -> Vec<u8> {
    let page = "BT /F1 12 Tf 72 700 Td (Too loud; I want) Tj 0 -14 Td (it gone.) Tj ET";
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_string(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".into(),
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>".into(),
        format!("<< /Length {} >>\nstream\n{page}\nendstream", page.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".into(),
    ];
    let (mut file, mut index) = ("%PDF-1.4\n".to_string(), "xref\n0 6\n0000000000 65535 f \n".to_string());
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{index}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len()).into()
}

#[test]
fn a_folder_gives_one_text_a_document_and_says_what_it_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("late")).unwrap();
    let txt = encoding_rs::WINDOWS_1252.encode("The café is lovely.\r\nKeep it.\r\n").0.into();
    for (name, bytes) in
        [("a.TXT", txt), ("b.docx", docx()), ("~$b.docx", vec![0]), ("late/c.pdf", pdf()), ("d.jpg", vec![0])]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let table = Table::open(folder.path(), &Layout::default()).unwrap();
    assert_eq!(
        table.rows().unwrap().map(|row| row.unwrap().cells).collect::<Vec<_>>(),
        [
            ["a.TXT", "The café is lovely.\nKeep it."],
            ["b.docx", "Fish & chips\nKeep it."],
            ["late/c.pdf", "Too loud; I want it gone."]
        ]
    );
    assert!(table.remark().unwrap().contains("1, such as d.jpg") && table.guess_mapping().texts[0].column == 1);
}

#[test]
fn a_small_workbook_that_unpacks_past_the_limit_is_refused() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "text").unwrap().write(1_048_575, 16_383, "far corner").unwrap();
    assert!(read("corners.xlsx", &book.save_to_buffer().unwrap()).unwrap_err().to_string().contains("5,000 columns"));
    assert!(read("repeats.ods", &ods(4000)).unwrap_err().to_string().contains("when unpacked"));
    let mut unpacking = crate::limits::Unpacking::of(std::path::Path::new("bomb.xlsx"));
    assert!(unpacking.count(std::io::repeat(0)).unwrap_err().to_string().contains("when unpacked"));
}

#[test]
fn coded_labels_are_listed_and_then_read_as_they_are_explained() {
    let (_folder, table) = open("coded.csv", b"text,label\nKeep it,1.0\nScrap it,0\nWho knows,none\n").unwrap();
    let spellings = vec![("0".into(), Label::Against), ("1".into(), Label::Favor)];
    let mapping = table.mapping(&NamedColumns { spellings, ..NamedColumns::default() }, true, true).unwrap();
    assert_eq!(table.preview(&mapping).unwrap().unknown_labels, ["0", "1.0"]);
    let labels: Vec<_> = table.records(&mapping).unwrap().map(|record| record.unwrap().label).collect();
    assert_eq!(labels, [Label::Favor, Label::Against, Label::Neutral].map(Some));
}

#[test]
fn json_numbers_come_out_digit_for_digit() {
    let line = "{\"id\":123456789012345678901234567,\"score\":1.10,\"tags\":[\"a\"],\"text\":\"Keep it\"}\n";
    let (folder, table) = open("in.jsonl", line.as_bytes()).unwrap();
    let mut writer = Writer::create(Some(&folder.path().join("out.jsonl")), table.columns.clone(), false).unwrap();
    writer.write(&table.sample[0].cells).and_then(|()| writer.finish()).unwrap();
    assert_eq!(std::fs::read_to_string(folder.path().join("out.jsonl")).unwrap(), line);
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
        (
            "footer.csv",
            "text",
            TEXTS
                .iter()
                .fold("id,text\n".to_string(), |file, text| {
                    file + &format!("1,\"{}\n--\nSent from the portal\"\n", text.replace('"', "\"\""))
                })
                .into(),
        ),
        ("notes and titles.xlsx", "Views", xlsx()),
        ("book.ods", "comment", ods(1)),
        ("old.xls", "comment", include_bytes!("../samples/kiosk.xls").into()),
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
        ("long line.csv", format!("id,text\n1,{}", "a".repeat(33_000_000)), "32 MB"),
        ("long line.jsonl", format!("{{\"text\": \"{}", "a".repeat(33_000_000)), "32 MB"),
        ("wide.csv", format!("text{}\nfine\n", ",x".repeat(5000)).replace("fine", &"a,".repeat(5001)), "5,000 columns"),
        ("deep.json", format!("{}1{}", "{\"a\":".repeat(5000), "}".repeat(5000)), "nesting"),
        ("fake.docx", "text".into(), "Cannot read"),
        ("fake.pdf", "%PDF-1.4 and no more".into(), "Cannot read"),
        ("huge.csv", format!("text\n{}\n", "a".repeat(1_000_001)), "1 MB"),
    ];
    for (name, contents, cause) in cases {
        let error = read(name, contents.as_bytes()).unwrap_err();
        assert!(
            matches!(&error, Error::Fixable(message) if message.contains(cause) && message.contains(name)),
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
    fn a_damaged_file_is_read_or_refused_and_never_panics(
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\n\r,;\t{}[]<>/ 0\xc3\xff\0"[..])), 1..12),
        kept in any::<prop::sample::Index>(),
    ) {
        let json = "{\"items\": [{\"id\": 1, \"a\": {\"text\": \"Keep it\"}}, {\"id\": 2, \"a\": {\"text\": \"caf\\u00e9\"}}]}";
        let survey = file("Title\nRespondent ID,Date,,Why?\n,,Car,Open-Ended Response\n", "11,5/1/2026,,@\n");
        let files = [("a.csv", survey.clone().into()), ("a.txt", survey.replace(',', "\t").into()), ("a.json", json.into()), ("a.docx", docx()), ("a.pdf", pdf()), ("a.xlsx", xlsx())];
        for (name, mut bytes) in files {
            damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            for bytes in [&bytes[..], &bytes[..kept.index(bytes.len())]] {
                prop_assert!(matches!(read(name, bytes), Ok(_) | Err(Error::Fixable(_))), "{}", name);
            }
        }
    }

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
