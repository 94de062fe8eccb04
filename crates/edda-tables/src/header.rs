//! Finding the header of an export, under titles and above survey tools' extra rows.

use itertools::Itertools;

use crate::table::{Column, Row};
use crate::{dates, names};

/// A header is looked for among this many rows.
pub const DEPTH: usize = 20;

fn filled(row: &Row) -> impl Iterator<Item = &str> {
    row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
}

fn extent(row: &Row) -> usize {
    row.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
}

fn is_value(cell: &str) -> bool {
    cell.replace(',', ".").parse::<f64>().is_ok() || dates::is_date(cell)
}

/// Whether a cell reads like something that a respondent wrote, and not like a question to them.
fn is_prose(cell: &str) -> bool {
    const ASKING: [&str; 10] =
        ["please", "tell", "describe", "explain", "comment", "comments", "any", "your", "select", "rate"];
    let words = edda_core::words::split(cell);
    let asks =
        cell.contains('?') || cell.ends_with(':') || words.iter().take(3).any(|word| ASKING.contains(&word.as_str()));
    !asks && (words.len() > 7 || words.len() > 2 && cell.ends_with(['.', '!']))
}

/// The index in `sample` of the header, or `None` if the rows start at once.
pub fn find(sample: &[Row]) -> Option<usize> {
    let width = sample.iter().skip(sample.len() / 2).map(extent).sorted().nth(sample.len() / 4)?;
    let wide = |row: &Row| extent(row) >= width && (2 * filled(row).count() > width || filled(row).count() > 3);
    let names_a_text = |index: usize| {
        // A column of kinds can hold "Comment" too, but then it holds it again and again.
        let is_repeated = |place: usize, cell| {
            sample[index + 1..].iter().filter(|row| row.cells.get(place) == Some(cell)).count() > 1
        };
        sample[index]
            .cells
            .iter()
            .enumerate()
            .any(|(place, cell)| names::is(cell, names::TEXT) && !is_repeated(place, cell))
    };
    let is_names = |row: &Row| !filled(row).any(|cell| is_value(cell) || is_prose(cell));

    let first = sample.iter().take(DEPTH).position(wide).unwrap_or(0);
    let named = (0..sample.len().min(DEPTH)).find(|index| {
        let row = &sample[*index];
        (*index == 0 && filled(row).count() > 1 || wide(row) && is_names(row))
            && names_a_text(*index)
            && !is_second_header(sample, *index)
    });
    named.or_else(|| {
        let cells = filled(&sample[first]).collect_vec();
        let unlike_names = cells.iter().filter(|cell| is_value(cell) || is_prose(cell)).count();
        let recurs =
            |place: usize| sample[first + 1..].iter().any(|row| row.cells.get(place) == sample[first].cells.get(place));
        let is_data = unlike_names > 0 && (2 * unlike_names >= cells.len() || (0..cells.len()).any(recurs));
        (!is_data).then_some(first)
    })
}

/// SurveyMonkey's second row says what kind of answer each column holds.
fn is_second_header(sample: &[Row], index: usize) -> bool {
    let row = &sample[index];
    index > 0
        && row.cells[0].trim().is_empty()
        && filled(row).any(|cell| ["Open-Ended Response", "Response"].contains(&cell))
}

/// The columns that the header at `index` names, and how many rows it takes up.
pub fn columns(sample: &[Row], index: usize) -> (Vec<Column>, usize) {
    let header = &sample[index];
    let cell = |row: &Row, place: usize| row.cells.get(place).map_or(String::new(), |cell| cell.trim().into());
    let (next, third) = (sample.get(index + 1), sample.get(index + 2));
    let width = extent(header).max(sample[index..].iter().map(extent).max().unwrap_or(0).min(header.cells.len()));
    let mut columns = (0..width).map(|place| Column::text(&cell(header, place))).collect_vec();

    // Qualtrics puts the wording of each question under its code, and in a CSV a row of JSON under that.
    let has_import_ids = third.is_some_and(|row| row.cells[0].starts_with("{\"ImportId\""));
    let respells =
        |row: &&Row| (0..width).any(|place| cell(header, place) == "ResponseId" && cell(row, place) == "Response ID");
    if let Some(wording) = next.filter(|row| has_import_ids || respells(row)) {
        columns.iter_mut().enumerate().for_each(|(place, column)| column.question = cell(wording, place));
        return (columns, 2 + usize::from(has_import_ids));
    }
    let kinds = next.filter(|_| is_second_header(sample, index + 1));
    let mut question = String::new();
    for (place, column) in columns.iter_mut().enumerate() {
        if !column.name.is_empty() {
            question.clone_from(&column.name);
        } else if let Some(kinds) = kinds {
            column.name = format!("{question} {}", cell(kinds, place));
        }
        if column.name.contains('?') {
            column.question.clone_from(&column.name);
        }
    }
    (columns, 1 + usize::from(kinds.is_some()))
}
