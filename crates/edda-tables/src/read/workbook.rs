//! Excel and OpenDocument workbooks.

use std::path::Path;

use calamine::{Data, Range, Reader, SheetVisible, open_workbook_auto};
use edda_core::{OrFixable, Result, fixable};

use super::{Rows, unreadable};
use crate::table::Row;

pub struct Workbook {
    pub sheets: Vec<String>,
    pub sheet: String,
    cells: Range<Data>,
}

impl Workbook {
    /// Without a `wanted` sheet, takes the visible one with the most text.
    pub fn open(path: &Path, wanted: Option<&str>) -> Result<Self> {
        let mut book = open_workbook_auto(path).or_fixable(|cause| unreadable(path, cause))?;
        let (sheets, mut best) = (book.sheet_names(), None);
        for sheet in book.sheets_metadata().to_vec() {
            if wanted.map_or(sheet.visible == SheetVisible::Visible, |wanted| {
                wanted.to_lowercase() == sheet.name.to_lowercase()
            }) {
                let cells = book.worksheet_range(&sheet.name).or_fixable(|cause| unreadable(path, cause))?;
                let size: usize = cells
                    .used_cells()
                    .map(|(_, _, cell)| if let Data::String(text) = cell { text.len() } else { 0 })
                    .sum();
                if best.as_ref().is_none_or(|(most, _, _)| size > *most) {
                    best = Some((size, sheet.name, cells));
                }
            }
        }
        let missing =
            || fixable!("{} has no such sheet. Choose one with --sheet: {}.", path.display(), sheets.join(", "));
        let (_, sheet, cells) = best.ok_or_else(missing)?;
        Ok(Self { sheets, sheet, cells })
    }

    pub fn rows(&self) -> Rows<'_> {
        let first = self.cells.start().map_or(1, |(row, _)| row + 1);
        Box::new(
            self.cells
                .rows()
                .zip(first..)
                .map(|(cells, number)| Ok(Row { number, cells: cells.iter().map(text).collect() })),
        )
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
