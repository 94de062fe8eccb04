//! TXT, DOCX and PDF documents, one text a file.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufReader, Read};
use std::panic::{self, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;

use edda_core::{OrFixable, Result, fixable};
use itertools::Itertools;
use quick_xml::events::Event;
use walkdir::WalkDir;

use super::{TextFile, extension, unreadable};
use crate::limits::{self, Unpacking};
use crate::table::Row;

pub const COLUMNS: [&str; 2] = ["file", "text"];

pub struct Documents {
    pub rows: Vec<Row>,
    /// The files of other kinds.
    pub passed_over: Vec<PathBuf>,
}

impl Documents {
    /// One document, or all those in a folder and below it, in order of name.
    pub fn open(root: &Path) -> Result<Self> {
        // Word keeps a lock file beside an open document.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '~'])
        };
        let (mut documents, mut size) = (Self { rows: Vec::new(), passed_over: Vec::new() }, 0);
        for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let path = entry.or_fixable(|cause| unreadable(root, cause))?.into_path();
            let name =
                path.strip_prefix(if path == root { root.parent().unwrap_or(root) } else { root }).unwrap_or(&path);
            let read: fn(&Path) -> Result<String> = match extension(&path).as_str() {
                _ if !path.is_file() => continue,
                "txt" => txt,
                "docx" => docx,
                "pdf" => pdf,
                _ => {
                    documents.passed_over.push(name.into());
                    continue;
                }
            };
            if path.metadata().is_ok_and(|file| file.len() > limits::UNSTREAMED_FILE) {
                return Err(limits::exceeded(path.display(), "more than 200 MB"));
            }
            let text = read(&path)?.replace("\r\n", "\n").trim().to_string();
            size += text.len() as u64;
            if text.len() > limits::CELL {
                return Err(limits::exceeded(path.display(), "more than 1 MB of text"));
            } else if size > limits::UNSTREAMED_FILE {
                return Err(limits::exceeded(root.display(), "more than 200 MB of text"));
            }
            let name = name.iter().map(|part| part.to_string_lossy()).join("/");
            documents.rows.push(Row { number: documents.rows.len() as u32 + 1, cells: vec![name, text] });
        }
        if documents.rows.is_empty() {
            return Err(fixable!(
                "{} holds no TXT, DOCX or PDF file. Give a folder of those, or one spreadsheet.",
                root.display()
            ));
        }
        Ok(documents)
    }
}

fn txt(path: &Path) -> Result<String> {
    let mut text = Vec::new();
    TextFile::open(path)?
        .reader()?
        .take(2 * limits::CELL as u64)
        .read_to_end(&mut text)
        .or_fixable(|cause| unreadable(path, cause))?;
    Ok(String::from_utf8_lossy(&text).into())
}

/// The body, with tracked changes accepted. Page headers, footnotes and comments are other parts.
fn docx(path: &Path) -> Result<String> {
    Unpacking::of(path).count_archive()?;
    let body = || -> Result<String> {
        let mut archive = zip::ZipArchive::new(File::open(path)?)?;
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(
            archive.by_name("word/document.xml")?.take(limits::UNSTREAMED_FILE),
        ));
        let (mut text, mut buffer, mut in_text, mut hidden) = (String::new(), Vec::new(), false, 0_u32);
        // A text box is stored twice, and moved text also stands where it was.
        let is_double = |name: &str| ["Fallback", "moveFrom", "tabs"].contains(&name);
        while text.len() <= 2 * limits::CELL {
            match xml.read_event_into(&mut buffer)? {
                Event::Eof => break,
                Event::Start(tag) if is_double(tag.local_name().as_ref()) => hidden += 1,
                Event::End(tag) if is_double(tag.local_name().as_ref()) => hidden = hidden.saturating_sub(1),
                _ if hidden > 0 => {}
                Event::Start(tag) => in_text = tag.local_name().as_ref() == "t",
                Event::End(tag) => {
                    in_text = false;
                    text.extend((tag.local_name().as_ref() == "p").then_some('\n'));
                }
                Event::Empty(tag) => text.extend(match tag.local_name().as_ref() {
                    "br" | "cr" | "p" => Some('\n'),
                    "tab" => Some('\t'),
                    "noBreakHyphen" => Some('-'),
                    _ => None,
                }),
                Event::Text(run) if in_text => text += &run,
                Event::GeneralRef(name) if in_text => text += &quick_xml::escape::unescape(&format!("&{};", &*name))?,
                _ => {}
            }
            buffer.clear();
        }
        Ok(text)
    };
    body().or_fixable(|cause| unreadable(path, cause))
}

/// A scan has no text, and so gets no stance.
fn pdf(path: &Path) -> Result<String> {
    let (bytes, mut unpacking) =
        (std::fs::read(path).or_fixable(|cause| unreadable(path, cause))?, Unpacking::of(path));
    for (at, _) in bytes.windows(6).enumerate().filter(|(_, word)| word == b"stream") {
        unpacking.count(flate2::bufread::ZlibDecoder::new(bytes[at + 6..].trim_ascii_start()))?;
    }
    let text = quietly(|| pdf_extract::extract_text_from_mem(&bytes).map_err(|error| error.to_string()));
    let text = text
        .unwrap_or(Err("it is damaged, or of a kind that Edda cannot read".into()))
        .or_fixable(|cause| unreadable(path, cause))?;
    // Lines end where the page does. A blank line ends a paragraph.
    Ok(text
        .split("\n\n")
        .map(|paragraph| paragraph.split_whitespace().join(" "))
        .filter(|it| !it.is_empty())
        .join("\n"))
}

/// The PDF library panics on some fonts and on some damage, with messages that can quote the file.
fn quietly<T>(work: impl FnOnce() -> T + UnwindSafe) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |details| {
            if !IS_QUIET.get() {
                usual(details);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(work);
    IS_QUIET.set(false);
    outcome.ok()
}
