use std::collections::HashSet;
use std::path::{Path, PathBuf};

use edda_core::{Result, fixable};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::read::{Grid, documents};
use crate::{header, limits, names};

/// The header and the columns are found from this many rows.
const SAMPLE: usize = 500;

/// Where in a file the table is. What is left out is found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Layout {
    pub sheet: Option<String>,
    /// Counted from 1. Zero says that there is no header.
    pub header_row: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Column {
    pub name: String,
    /// The survey question that the column answers, if the file says.
    pub question: String,
    /// Whether its cells are JSON values, such as numbers, and not strings.
    pub literal: bool,
}

impl Column {
    pub fn text(name: &str) -> Self {
        Self { name: name.into(), question: String::new(), literal: false }
    }

    pub fn number(name: &str) -> Self {
        Self { literal: true, ..Self::text(name) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Row {
    /// As a spreadsheet would number it.
    pub number: u32,
    pub cells: Vec<String>,
}

impl Row {
    /// The cell in a column, trimmed, if there is such a column and the cell has anything in it.
    pub fn filled(&self, column: Option<u32>) -> Option<&str> {
        self.cells.get(column? as usize).map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }
}

pub struct Table {
    pub path: PathBuf,
    /// As it was found.
    pub layout: Layout,
    pub sheets: Vec<String>,
    pub columns: Vec<Column>,
    /// The first rows under the header.
    pub sample: Vec<Row>,
    grid: Grid,
    rows_above: usize,
}

impl Table {
    pub fn open(path: &Path, layout: &Layout) -> Result<Self> {
        let grid = Grid::open(path, layout.sheet.as_deref())?;
        let top = grid.rows()?.take(SAMPLE).collect::<Result<Vec<_>>>()?;
        let header = match (&grid, layout.header_row) {
            (Grid::Json(_) | Grid::Documents(_), _) | (_, Some(0)) => None,
            (_, Some(number)) => Some(top.iter().position(|row| row.number >= number).ok_or_else(|| {
                fixable!("{} has no row {number} to be its header. Choose another with --header-row.", path.display())
            })?),
            (Grid::Delimited(file), None) if file.is_plain => {
                top.first().filter(|row| names::is(&row.cells[0], names::TEXT)).map(|_| 0)
            }
            (_, None) => header::find(&top),
        };
        let (mut columns, height) = match (&grid, header) {
            (Grid::Json(file), _) => (file.columns.clone(), 0),
            (Grid::Documents(_), _) => (documents::COLUMNS.map(Column::text).into(), 0),
            (_, Some(index)) => header::columns(&top, index),
            (_, None) => (vec![Column::text(""); top.iter().map(|row| row.cells.len()).max().unwrap_or(0)], 0),
        };
        name_each_once(&mut columns);
        let (sheets, sheet) = if let Grid::Workbook(book) = &grid {
            (book.sheets.clone(), Some(book.sheet.clone()))
        } else {
            (Vec::new(), None)
        };
        let layout = Layout { sheet, header_row: Some(header.map_or(0, |index| top[index].number)) };
        let rows_above = header.unwrap_or(0) + height;
        let mut table = Self { path: path.into(), layout, sheets, columns, sample: Vec::new(), grid, rows_above };
        table.sample = top.into_iter().skip(rows_above).map(|row| table.fit(row)).collect::<Result<_>>()?;
        if table.sample.is_empty() {
            return Err(fixable!("{} has no rows of text. Check that it is the right file.", path.display()));
        }
        Ok(table)
    }

    /// Every row under the header, each with a cell for every column.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<Row>>> {
        Ok(self.grid.rows()?.skip(self.rows_above).map(|row| self.fit(row?)))
    }

    /// What the user should know of a folder.
    pub fn remark(&self) -> Option<String> {
        let Grid::Documents(documents) = &self.grid else { return None };
        let (first, count) = (documents.passed_over.first()?.display(), documents.passed_over.len());
        Some(format!("Only TXT, DOCX and PDF files were read. Files passed over: {count}, such as {first}."))
    }

    fn fit(&self, mut row: Row) -> Result<Row> {
        let (path, width) = (self.path.display(), self.columns.len());
        if row.cells.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            return Err(fixable!(
                "{path}, row {}: there are more cells than the header's {width}. Put quotation marks around a text that contains \
                 the separator, or choose the header with --header-row.",
                row.number
            ));
        }
        if row.cells.iter().any(|cell| cell.len() > limits::CELL) {
            return Err(limits::exceeded(format_args!("{path}, row {},", row.number), "a cell of more than 1 MB"));
        }
        row.cells.resize(width, String::new());
        Ok(row)
    }
}

fn name_each_once(columns: &mut [Column]) {
    let (mut taken, alone) = (HashSet::new(), columns.len() == 1);
    for (column, number) in columns.iter_mut().zip(1..) {
        if column.name.is_empty() {
            column.name = if alone { "text".into() } else { format!("Column {number}") };
        }
        while !taken.insert(column.name.clone()) {
            column.name = format!("{} ({number})", column.name);
        }
    }
}
