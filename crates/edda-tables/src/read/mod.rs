//! Each kind of file as a plain grid of cells, before anything is known of its header.

mod delimited;
pub mod documents;
pub mod json;
mod repeats;
mod workbook;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use edda_core::{OrFixable, Result, fixable};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits;
use crate::table::Row;

pub type Rows<'a> = Box<dyn Iterator<Item = Result<Row>> + 'a>;

pub enum Grid {
    Delimited(delimited::Delimited),
    Workbook(workbook::Workbook),
    Json(json::Json),
    Documents(documents::Documents),
}

impl Grid {
    pub fn open(path: &Path, sheet: Option<&str>) -> Result<Self> {
        let found = path.metadata().or_fixable(|cause| unreadable(path, cause))?;
        let extension = extension(path);
        let is_workbook = ["xlsx", "xlsm", "xls", "ods"].contains(&extension.as_str());
        let limit = if is_workbook || extension == "json" { limits::UNSTREAMED_FILE } else { limits::FILE };
        if found.is_dir() || ["docx", "pdf"].contains(&extension.as_str()) {
            documents::Documents::open(path).map(Self::Documents)
        } else if !found.is_file() {
            Err(fixable!(
                "{} is not a file. Give a spreadsheet, a JSON or text file, or a folder of documents.",
                path.display()
            ))
        } else if found.len() > limit {
            Err(limits::exceeded(path.display(), format_args!("more than {} MB", limit / 1_000_000)))
        } else if is_workbook {
            workbook::Workbook::open(path, sheet).map(Self::Workbook)
        } else if ["json", "jsonl", "ndjson"].contains(&extension.as_str()) {
            json::Json::open(TextFile::open(path)?).map(Self::Json)
        } else {
            delimited::Delimited::open(TextFile::open(path)?, extension == "txt").map(Self::Delimited)
        }
    }

    /// Every row that has anything in it.
    pub fn rows(&self) -> Result<Rows<'_>> {
        let rows = match self {
            Self::Delimited(file) => file.rows()?,
            Self::Workbook(workbook::Workbook { rows, .. }) | Self::Documents(documents::Documents { rows, .. }) => {
                Box::new(rows.iter().cloned().map(Ok))
            }
            Self::Json(file) => file.rows()?,
        };
        Ok(Box::new(
            rows.filter(|row| !row.as_ref().is_ok_and(|row| row.cells.iter().all(|cell| cell.trim().is_empty()))),
        ))
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn unreadable(path: &Path, cause: &dyn std::fmt::Display) -> String {
    format!("Cannot read {}: {cause}. Check the path, and that the file is whole.", path.display())
}

pub struct TextFile {
    path: PathBuf,
    encoding: &'static Encoding,
}

impl TextFile {
    fn open(path: &Path) -> Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path).or_fixable(|cause| unreadable(path, cause))?);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        // The detector is slow, and learns nothing from ASCII, so it gets a megabyte of the other lines.
        let (mut line, mut fed) = (Vec::new(), 0);
        while fed < 1 << 20
            && (&mut file).take(1 << 16).read_until(b'\n', &mut line).or_fixable(|cause| unreadable(path, cause))? > 0
        {
            if !line.is_ascii() {
                detector.feed(&line, false);
                fed += line.len();
            }
            line.clear();
        }
        Ok(Self { path: path.into(), encoding: detector.guess(None, Utf8Detection::Allow) })
    }

    /// The file as UTF-8.
    fn reader(&self) -> Result<impl BufRead + use<>> {
        let file = File::open(&self.path).or_fixable(|cause| unreadable(&self.path, cause))?;
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(file);
        Ok(BufReader::with_capacity(1 << 16, decoded))
    }

    fn start(&self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader()?.take(1 << 18).read_to_end(&mut start).or_fixable(|cause| unreadable(&self.path, cause))?;
        Ok(start)
    }
}
