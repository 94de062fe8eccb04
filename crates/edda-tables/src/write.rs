//! Writing rows as CSV, TSV, XLSX or JSONL. A file appears whole or not at all.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use edda_core::{Error, OrFixable, Result, fixable};
use itertools::Itertools;
use rust_xlsxwriter::{Format, Workbook, Worksheet};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::formula::guard;
use crate::table::Column;

pub const ROWS_SHEET: &str = "Rows";
pub const SUMMARY_SHEET: &str = "Summary";
const EXCEL_ROWS: u64 = 1_048_575;
const EXCEL_CELL: u32 = 32_767;

pub struct Writer {
    columns: Vec<Column>,
    sink: Sink,
    /// The draft, and where it goes when it is whole. `None` for standard output.
    file: Option<(File, PathBuf)>,
    rows: u32,
}

enum Sink {
    Delimited(Box<csv::Writer<Box<dyn Write>>>),
    Jsonl(BufWriter<Box<dyn Write>>),
    Xlsx(Box<Workbook>),
}

impl Writer {
    /// The extension picks the format. Without a path, CSV goes to standard output. A `byte_order_mark`
    /// makes Excel read a CSV as UTF-8, and trips many programs up.
    pub fn create(path: Option<&Path>, columns: Vec<Column>, byte_order_mark: bool) -> Result<Self> {
        let extension =
            path.map_or("csv".into(), |path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase());
        let file = path.map(|path| Ok::<_, Error>((draft(path)?, path.to_path_buf()))).transpose()?;
        let mut output: Box<dyn Write> = match &file {
            Some((draft, _)) => Box::new(draft.try_clone()?),
            None => Box::new(std::io::stdout()),
        };
        let sink = match extension.as_str() {
            "csv" | "tsv" => {
                output.write_all(if byte_order_mark { "\u{feff}" } else { "" }.as_bytes())?;
                let mut writer = csv::WriterBuilder::new()
                    .delimiter(if extension == "tsv" { b'\t' } else { b',' })
                    .from_writer(output);
                writer.write_record(columns.iter().map(|column| guard(&column.name).into_owned()))?;
                Sink::Delimited(Box::new(writer))
            }
            "jsonl" | "ndjson" => Sink::Jsonl(BufWriter::new(output)),
            "xlsx" => {
                let mut book = Workbook::new();
                // Rows wait in a nameless file, which then lies where the output will and not in a shared folder.
                book.set_tempdir(path.map_or(Path::new("."), folder_of))?;
                add_sheet(&mut book, ROWS_SHEET, &columns)?;
                Sink::Xlsx(Box::new(book))
            }
            _ => {
                return Err(fixable!(
                    "Edda cannot write a file ending in \".{extension}\". Use .csv, .tsv, .xlsx or .jsonl."
                ));
            }
        };
        Ok(Self { columns, sink, file, rows: 0 })
    }

    /// Refuses, before any work is done, what will not fit the format.
    pub fn expect(&self, rows: u64, longest_cell: u32) -> Result<()> {
        if self.is_workbook() && (rows > EXCEL_ROWS || longest_cell > EXCEL_CELL) {
            return Err(fixable!(
                "Excel holds {EXCEL_ROWS} rows and {EXCEL_CELL} characters a cell, which is too little here. Use .csv or .jsonl."
            ));
        }
        Ok(())
    }

    pub fn write(&mut self, cells: &[String]) -> Result<()> {
        self.rows += 1;
        self.put(cells).or_fixable(|cause| self.failure(cause))
    }

    fn put(&mut self, cells: &[String]) -> Result<()> {
        match &mut self.sink {
            Sink::Delimited(writer) => writer.write_record(cells.iter().map(|cell| guard(cell).into_owned()))?,
            Sink::Jsonl(output) => writeln!(output, "{}", json_line(&self.columns, cells))?,
            Sink::Xlsx(book) => put_in_sheet(book.worksheet_from_index(0)?, self.rows, &self.columns, cells)?,
        }
        Ok(())
    }

    pub fn is_workbook(&self) -> bool {
        matches!(self.sink, Sink::Xlsx(_))
    }

    /// Adds a second sheet, if this is a workbook.
    pub fn summarise(&mut self, columns: &[Column], rows: &[Vec<String>]) -> Result<()> {
        let Sink::Xlsx(book) = &mut self.sink else { return Ok(()) };
        let sheet = add_sheet(book, SUMMARY_SHEET, columns)?;
        rows.iter().zip(1..).try_for_each(|(cells, row)| put_in_sheet(sheet, row, columns, cells))
    }

    /// Hands on what has been written, for a reader of standard output.
    pub fn flush(&mut self) -> Result<()> {
        let flushed = match &mut self.sink {
            Sink::Delimited(writer) => writer.flush(),
            Sink::Jsonl(output) => output.flush(),
            Sink::Xlsx(_) => Ok(()),
        };
        match flushed {
            // The reader has seen enough, as `head` does.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Err(Error::Cancelled),
            flushed => flushed.or_fixable(|cause| self.failure(cause)),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let Some((draft, path)) = self.file else { return Ok(()) };
        if let Sink::Xlsx(mut book) = self.sink {
            book.save_to_writer(&draft).or_fixable(|cause| unwritable(&path, cause))?;
        }
        publish(draft, &path)
    }

    fn failure(&self, cause: &dyn Display) -> String {
        unwritable(self.file.as_ref().map_or(Path::new("the output"), |(_, path)| path), cause)
    }
}

pub fn json_line(columns: &[Column], cells: &[String]) -> String {
    let fields = columns.iter().zip(cells).map(|(column, cell)| {
        let value = match serde_json::from_str::<&RawValue>(cell) {
            Ok(literal) if column.literal => literal.to_string(),
            Err(_) if column.literal && cell.is_empty() => "null".into(),
            _ => Value::from(cell.as_str()).to_string(),
        };
        format!("{}:{value}", Value::from(column.name.as_str()))
    });
    format!("{{{}}}", fields.format(","))
}

fn put_in_sheet(sheet: &mut Worksheet, row: u32, columns: &[Column], cells: &[String]) -> Result<()> {
    for ((cell, column), place) in cells.iter().zip(columns).zip(0..).filter(|((cell, _), _)| !cell.is_empty()) {
        // A number is one only if Excel would show it unchanged: not 01060, nor a long id.
        let unchanged =
            |number: &f64| number.is_finite() && cell.len() <= 11 && (column.literal || number.to_string() == *cell);
        match cell.parse().ok().filter(unchanged) {
            Some(number) => sheet.write_number(row, place, number)?,
            None => sheet.write_string(row, place, cell)?,
        };
    }
    Ok(())
}

fn add_sheet<'a>(book: &'a mut Workbook, name: &str, columns: &[Column]) -> Result<&'a mut Worksheet> {
    let sheet = book.add_worksheet_with_constant_memory()?.set_name(name)?.set_freeze_panes(1, 0)?;
    for (column, place) in columns.iter().zip(0..) {
        let holds_prose = crate::names::is(&column.name, crate::names::TEXT)
            || ["evidence", "rationale", "basis"].contains(&column.name.as_str());
        sheet.set_column_width(place, if holds_prose { 70 } else { 18 })?;
        sheet.write_string_with_format(0, place, &column.name, &Format::new().set_bold())?;
    }
    Ok(sheet)
}

/// Writes a file that appears whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut draft = draft(path)?;
    draft.write_all(bytes).or_fixable(|cause| unwritable(path, cause))?;
    publish(draft, path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file beside `path` that has no name, so that even a killed job leaves no text behind.
fn draft(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(fixable!("{} is a folder. Give the name of a file.", path.display()));
    }
    tempfile::tempfile_in(folder_of(path)).map_err(|error| error.kind()).or_fixable(|cause| unwritable(path, cause))
}

fn publish(mut draft: File, path: &Path) -> Result<()> {
    let mut copy = || -> std::io::Result<()> {
        let mut whole = tempfile::NamedTempFile::new_in(folder_of(path))?;
        draft.rewind()?;
        std::io::copy(&mut draft, whole.as_file_mut())?;
        whole.as_file().sync_all()?;
        Ok(whole.persist(path).map(drop)?)
    };
    copy().or_fixable(|cause| unwritable(path, cause))
}

fn unwritable(path: &Path, cause: &dyn Display) -> String {
    format!(
        "Cannot write {}: {cause}. Check that the folder exists and has room, and that no other program has the file open.",
        path.display()
    )
}
