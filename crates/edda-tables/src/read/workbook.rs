//! Excel and OpenDocument workbooks.

use std::io::{Read, Seek};
use std::path::Path;

use calamine::{Data, Reader, SheetVisible, Sheets, open_workbook_auto};
use edda_core::{OrFixable, Result, fixable};

use super::repeats::spelled_out_size;
use super::{extension, unreadable};
use crate::limits::{self, Unpacking};
use crate::table::Row;
use crate::write::{ROWS_SHEET, SUMMARY_SHEET};

pub struct Workbook {
    pub sheets: Vec<String>,
    pub sheet: String,
    pub rows: Vec<Row>,
}

impl Workbook {
    /// Without a `wanted` sheet, takes the visible one with the most text.
    pub fn open(path: &Path, wanted: Option<&str>) -> Result<Self> {
        Unpacking::of(path).count_archive()?;
        if extension(path) == "ods"
            && spelled_out_size(path).or_fixable(|cause| unreadable(path, cause))? > limits::UNPACKED as f64
        {
            return Err(limits::exceeded(path.display(), "more than 1 GB when unpacked"));
        }
        let mut book = open_workbook_auto(path).or_fixable(|cause| unreadable(path, cause))?;
        let (sheets, mut best) = (book.sheet_names(), None::<Sheet>);
        let wanted = wanted.or((sheets == [ROWS_SHEET, SUMMARY_SHEET]).then_some(ROWS_SHEET));
        for about in book.sheets_metadata().to_vec() {
            let is_shown = about.visible == SheetVisible::Visible && about.typ == calamine::SheetType::WorkSheet;
            if wanted.map_or(is_shown, |wanted| wanted.to_lowercase() == about.name.to_lowercase()) {
                let mut sheet = Sheet { path, name: about.name, rows: Vec::new(), text: 0, memory: 0 };
                sheet.read(&mut book)?;
                best = best.filter(|best| best.text >= sheet.text).or(Some(sheet));
            }
        }
        let missing =
            || fixable!("{} has no such sheet. Choose one with --sheet: {}.", path.display(), sheets.join(", "));
        let Sheet { name, rows, .. } = best.ok_or_else(missing)?;
        Ok(Self { sheets, sheet: name, rows })
    }
}

struct Sheet<'a> {
    path: &'a Path,
    name: String,
    rows: Vec<Row>,
    /// Both in bytes.
    text: usize,
    memory: usize,
}

impl Sheet<'_> {
    fn read(&mut self, book: &mut Sheets<impl Read + Seek>) -> Result<()> {
        let (path, name) = (self.path, self.name.clone());
        if let Sheets::Xlsx(book) = book {
            // Cell by cell, since a small file can name two far corners, or one long text a million times.
            let mut cells = book.worksheet_cells_reader(&name).or_fixable(|cause| unreadable(path, cause))?;
            while let Some(cell) = cells.next_cell().or_fixable(|cause| unreadable(path, cause))? {
                self.put(cell.get_position(), &cell.get_value().clone().into())?;
            }
        } else {
            let cells = book.worksheet_range(&name).or_fixable(|cause| unreadable(path, cause))?;
            let (top, left) = cells.start().unwrap_or_default();
            cells
                .used_cells()
                .try_for_each(|(row, column, cell)| self.put((top + row as u32, left + column as u32), cell))?;
        }
        // A table need not start in column A.
        let margin =
            self.rows.iter().filter_map(|row| row.cells.iter().position(|cell| !cell.is_empty())).min().unwrap_or(0);
        self.rows.iter_mut().for_each(|row| drop(row.cells.drain(..margin.min(row.cells.len()))));
        Ok(())
    }

    fn put(&mut self, (row, column): (u32, u32), cell: &Data) -> Result<()> {
        let (column, value) = (column as usize, text(cell));
        if value.is_empty() {
            return Ok(());
        } else if column >= limits::COLUMNS {
            return Err(limits::exceeded(self.path.display(), "more than 5,000 columns"));
        } else if self.rows.last().is_none_or(|last| last.number != row + 1) {
            self.rows.push(Row { number: row + 1, cells: Vec::new() });
        }
        let last = self.rows.len() - 1;
        let cells = &mut self.rows[last].cells;
        self.text += if matches!(cell, Data::String(_)) { value.len() } else { 0 };
        self.memory += value.len() + size_of::<String>() * (column + 1).saturating_sub(cells.len());
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = value;
        if self.memory as u64 > limits::UNPACKED {
            Err(limits::exceeded(self.path.display(), "more than 1 GB when unpacked"))
        } else {
            Ok(())
        }
    }
}

fn text(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) => {
            moment.as_datetime().map_or(cell.to_string(), |moment| moment.to_string().replace(" 00:00:00", ""))
        }
        _ => cell.to_string(),
    }
}
