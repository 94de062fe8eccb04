//! CSV, TSV and plain lines. These stream.

use std::io::{BufRead, Read};

use edda_core::{OrFixable, Result, fixable};
use itertools::Itertools;

use super::{Rows, TextFile, unreadable};
use crate::formula::unguard;
use crate::limits;
use crate::table::Row;

/// The separator of a file with one column: UTF-8 never contains it.
const NO_SEPARATOR: u8 = 0xFF;

pub struct Delimited {
    file: TextFile,
    separator: u8,
    quoted: bool,
    /// Whether the first line is Excel's `sep=`.
    declares_separator: bool,
    /// Whether this is plain text, one text a line.
    pub is_plain: bool,
}

impl Delimited {
    /// A `.txt` is a table only if it is separated by tabs, like Excel's "Unicode text".
    pub fn open(file: TextFile, is_txt: bool) -> Result<Self> {
        let start = file.start()?;
        if 100 * start.iter().filter(|byte| **byte == 0).count() > start.len() {
            return Err(fixable!(
                "{} is not a text file. Save it as CSV (UTF-8) or as an Excel workbook.",
                file.path.display()
            ));
        }
        let declared =
            start.strip_prefix(b"sep=").or(start.strip_prefix(b"\"sep=")).and_then(|rest| rest.first().copied());
        let candidates: &[u8] = if is_txt { b"\t" } else { b"|,;\t" };
        let fits = candidates.iter().filter_map(|separator| Some((fit(&start, *separator)?, *separator)));
        let separator =
            declared.or(fits.max_by_key(|(fit, _)| *fit).map(|(_, separator)| separator)).unwrap_or(NO_SEPARATOR);
        let is_plain = is_txt && separator == NO_SEPARATOR;

        // Tab-separated files often have no quoting at all. With commas, a stray quote would silently merge rows.
        let scan =
            |quoted| first_flaw(file.reader()?, separator, quoted).or_fixable(|cause| unreadable(&file.path, cause));
        let stray = match scan(!is_plain)? {
            Some(Flaw::StrayQuote(line)) if [b'\t', NO_SEPARATOR].contains(&separator) => {
                scan(false)?.or(Some(Flaw::StrayQuote(line)))
            }
            flaw => flaw,
        };
        if let Some(Flaw::TooLarge(line, what)) = stray {
            return Err(limits::exceeded(format_args!("{}, line {line},", file.path.display()), what));
        } else if let Some(Flaw::StrayQuote(line)) = stray.filter(|_| ![b'\t', NO_SEPARATOR].contains(&separator)) {
            let path = file.path.display();
            return Err(fixable!(
                "{path}, line {line}: a cell opens with a quotation mark that does not close at its end. Correct that line, or save the file again from a spreadsheet."
            ));
        }
        Ok(Self {
            file,
            separator,
            quoted: stray.is_none() && !is_plain,
            declares_separator: declared.is_some(),
            is_plain,
        })
    }

    pub fn rows(&self) -> Result<Rows<'_>> {
        let records = parser(self.file.reader()?, self.separator, self.quoted).into_records();
        Ok(Box::new(records.zip(1..).skip(usize::from(self.declares_separator)).map(|(record, number)| {
            let record = record.or_fixable(|cause| unreadable(&self.file.path, cause))?;
            // A spreadsheet may pad every line with thousands of empty cells.
            if record.iter().skip(limits::COLUMNS).any(|cell| !cell.is_empty()) {
                return Err(limits::exceeded(self.file.path.display(), "more than 5,000 columns"));
            }
            Ok(Row { number, cells: record.iter().take(limits::COLUMNS).map(|cell| unguard(cell).into()).collect() })
        })))
    }
}

fn parser<R: Read>(input: R, separator: u8, quoted: bool) -> csv::Reader<R> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).quoting(quoted).from_reader(input)
}

/// How well a separator explains the start of a file, higher being better. `None` if it does not.
fn fit(start: &[u8], separator: u8) -> Option<(usize, usize, usize)> {
    let quoted = separator != b'\t' || first_flaw(start, separator, true).ok()?.is_none();
    let records = parser(start, separator, quoted).into_byte_records().flatten().take(200).collect_vec();
    // In prose a comma has a space after it. As a separator it seldom does.
    let is_split = |record: &&csv::ByteRecord| {
        record.len() > 1 && (separator == b'\t' || record.iter().skip(1).any(|cell| !cell.starts_with(b" ")))
    };
    let (width, alike) = records
        .iter()
        .filter(|record| record.len() > 1)
        .counts_by(|record| record.len())
        .into_iter()
        .max_by_key(|(width, alike)| (*alike, *width))?;
    let split = records.iter().filter(is_split).count();
    let has_header = records[0].len() > 1 && records[0].iter().all(|cell| cell.len() < 40) && 2 * alike > records.len();
    (2 * split > records.len() || has_header).then_some((alike, split, width))
}

/// Each with its line.
#[derive(Clone, Copy)]
enum Flaw {
    /// A cell opens with a quote and does not end with its partner.
    StrayQuote(u64),
    TooLarge(u64, &'static str),
}

/// One pass in constant memory, after which the parser can be trusted with the file.
fn first_flaw(mut input: impl BufRead, separator: u8, quoted: bool) -> std::io::Result<Option<Flaw>> {
    #[derive(PartialEq)]
    enum At {
        Start,
        Plain,
        Quoted,
        QuoteInQuoted,
    }
    let (mut at, mut line, mut opened, mut previous) = (At::Start, 1, 1, 0);
    let (mut bytes, mut cells, mut rows) = (0, 0, 0);
    while let chunk @ [_, ..] = input.fill_buf()? {
        for &byte in chunk {
            let ends_cell = byte == separator || byte == b'\n' || byte == b'\r';
            line += u64::from(byte == b'\r' || byte == b'\n' && previous != b'\r');
            previous = byte;
            at = match (at, byte) {
                (At::Start, b'"') if quoted => {
                    opened = line;
                    At::Quoted
                }
                (At::Quoted, b'"') => At::QuoteInQuoted,
                (At::Quoted, _) | (At::QuoteInQuoted, b'"') => At::Quoted,
                _ if ends_cell => At::Start,
                (At::QuoteInQuoted, _) => return Ok(Some(Flaw::StrayQuote(opened))),
                _ => At::Plain,
            };
            bytes += 1;
            if at == At::Start && byte == separator {
                cells += 1;
            } else if at == At::Start {
                (rows, bytes, cells) = (rows + u32::from(bytes > cells + 1), 0, 0);
            }
        }
        if bytes > limits::ROW {
            return Ok(Some(if at == At::Quoted {
                Flaw::StrayQuote(opened)
            } else {
                Flaw::TooLarge(line, "more than 32 MB in one row, with at most 1 MB a cell")
            }));
        } else if rows > limits::ROWS + crate::header::DEPTH as u32 {
            return Ok(Some(Flaw::TooLarge(line, "more than 5 million rows above it")));
        }
        let length = chunk.len();
        input.consume(length);
    }
    Ok((at == At::Quoted).then_some(Flaw::StrayQuote(opened)))
}
