//! An OpenDocument sheet can say "this cell, a million times" in a few bytes, and calamine would build them all.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use edda_core::Result;
use quick_xml::events::{BytesStart, Event};

/// About how many bytes of memory the file's sheets take once they are spelled out.
pub fn spelled_out_size(path: &Path) -> Result<f64> {
    let mut archive = zip::ZipArchive::new(File::open(path)?)?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml")?));
    let attribute =
        |tag: &BytesStart, name: &str| tag.try_get_attribute(name).ok().flatten().map(|found| found.value.to_string());
    let times = |tag: &BytesStart, name: &str| {
        attribute(tag, name).and_then(|count| count.parse().ok()).unwrap_or(1.0_f64).abs()
    };
    // Each of these is in rows and columns.
    let (mut at, mut repeats, mut filled) = ([0.0; 2], [1.0; 2], [0.0_f64; 2]);
    let (mut size, mut buffer) = (0.0, Vec::new());
    loop {
        match xml.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(size),
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "table-row" => {
                    repeats[0] = times(&tag, "table:number-rows-repeated");
                    at = [at[0] + repeats[0], 0.0];
                }
                "table-cell" | "covered-table-cell" => {
                    repeats[1] = times(&tag, "table:number-columns-repeated");
                    at[1] += repeats[1];
                    if attribute(&tag, "office:value-type").is_some() {
                        filled = [at[0], filled[1].max(at[1])];
                    }
                }
                "s" => size += times(&tag, "text:c") * repeats[0] * repeats[1],
                _ => {}
            },
            Event::Text(text) => size += text.trim().len() as f64 * repeats[0] * repeats[1],
            Event::End(tag) if tag.local_name().as_ref() == "table" => {
                size += filled[0] * filled[1] * size_of::<calamine::Data>() as f64;
                (at, repeats, filled) = ([0.0; 2], [1.0; 2], [0.0; 2]);
            }
            _ => {}
        }
        buffer.clear();
    }
}
