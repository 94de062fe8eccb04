//! JSON and JSONL. A nested field becomes a column named by its path, such as `data.post.text`.
//! Values are kept as they were written, so that a long id loses no digit.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::rc::Rc;

use edda_core::{OrFixable, Result};
use itertools::Itertools;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::{Rows, TextFile, extension};
use crate::table::{Column, Row};
use crate::{limits, names};

pub struct Json {
    file: TextFile,
    pub columns: Vec<Column>,
    places: HashMap<String, usize>,
}

impl Json {
    /// Reads the file once, because any object may bring a new field.
    pub fn open(file: TextFile) -> Result<Self> {
        let (mut columns, mut places) = (Vec::new(), HashMap::new());
        for (record, number) in records(&file)?.zip(1..) {
            for (name, value) in leaves(&file.path, &record?, number)? {
                let place = *places.entry(name).or_insert_with_key(|name| {
                    columns.push(Column::number(name));
                    columns.len() - 1
                });
                columns[place].literal &= !value.get().starts_with('"');
            }
            if columns.len() > limits::COLUMNS {
                return Err(limits::exceeded(file.path.display(), "more than 5,000 fields"));
            } else if number > limits::ROWS {
                return Err(limits::exceeded(file.path.display(), "more than 5 million rows"));
            }
        }
        Ok(Self { file, columns, places })
    }

    pub fn rows(&self) -> Result<Rows<'_>> {
        Ok(Box::new(records(&self.file)?.zip(1..).map(|(record, number)| {
            let mut cells = vec![String::new(); self.columns.len()];
            for (name, value) in leaves(&self.file.path, &record?, number)? {
                let Some(place) = self.places.get(&name) else { continue };
                cells[*place] = cell(&self.file.path, value, number)?;
            }
            Ok(Row { number, cells })
        })))
    }
}

/// The records of a file: its values one after another, or the members of the list that it wraps.
fn records(file: &TextFile) -> Result<impl Iterator<Item = Result<Box<RawValue>>>> {
    let largest = if extension(&file.path) == "json" { limits::FILE } else { limits::ROW };
    let left = Rc::new(Cell::new(largest));
    let reader = BufReader::new(Rationed(file.reader()?, left.clone()));
    let values =
        Deserializer::from_reader(reader).into_iter::<Box<RawValue>>().map(move |value| match left.replace(largest) {
            0 => Err(limits::exceeded(file.path.display(), "more than 32 MB in one row, with at most 1 MB a cell")),
            _ => value.or_fixable(|cause| {
                format!("{} is not valid JSON: {cause}. Correct it, or export it again.", file.path.display())
            }),
        });
    let mut values = values.peekable();
    let first = values.next();
    let alone = values.peek().is_none();
    let members = move |value: Box<RawValue>| match list(&value).or_else(|| wrapped_list(&value).filter(|_| alone)) {
        Some(members) => members.into_iter().map(RawValue::to_owned).collect(),
        None => vec![value],
    };
    Ok(first.into_iter().chain(values).map_ok(members).flatten_ok())
}

fn list(value: &RawValue) -> Option<Vec<&RawValue>> {
    value.get().starts_with('[').then(|| serde_json::from_str(value.get()).ok())?
}

/// In the order in which they were written.
fn fields(value: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    let fields: HashMap<String, &RawValue> =
        value.get().starts_with('{').then(|| serde_json::from_str(value.get()).ok())??;
    Some(fields.into_iter().sorted_by_key(|(_, value)| value.get().as_ptr()).collect())
}

/// The longest list of objects in an object that has no text of its own.
fn wrapped_list(value: &RawValue) -> Option<Vec<&RawValue>> {
    let fields = fields(value)?;
    let has_text = fields.iter().any(|(name, value)| names::is(name, names::TEXT) && value.get().starts_with('"'));
    let lists = fields.into_iter().filter_map(|(_, value)| list(value));
    lists
        .filter(|list| !has_text && list.first().is_some_and(|first| first.get().starts_with('{')))
        .max_by_key(Vec::len)
}

/// Every value of a record that is not an object, with its path.
pub fn leaves<'a>(file: &Path, record: &'a RawValue, number: u32) -> Result<Vec<(String, &'a RawValue)>> {
    let (mut leaves, mut open) = (Vec::new(), vec![(String::new(), record, 0)]);
    while let Some((path, value, depth)) = open.pop() {
        let lists = value.get().bytes().take_while(|byte| *byte == b'[').count();
        if depth + lists > limits::NESTING {
            return Err(limits::exceeded(
                format_args!("{}, record {number},", file.display()),
                "more than 64 levels of nesting",
            ));
        }
        match fields(value) {
            Some(fields) => open.extend(fields.into_iter().rev().map(|(name, value)| {
                (if path.is_empty() { name } else { format!("{path}.{name}") }, value, depth + 1)
            })),
            None => leaves.push((if path.is_empty() { "text".into() } else { path }, value)),
        }
    }
    Ok(leaves)
}

pub fn cell(file: &Path, value: &RawValue, record: u32) -> Result<String> {
    match value.get() {
        "null" => Ok(String::new()),
        text if text.starts_with('"') => serde_json::from_str(text).or_fixable(|cause| {
            format!(
                "{}, record {record}: a text is not valid JSON ({cause}). Correct it, or export it again.",
                file.display()
            )
        }),
        // JSON allows a line break only between values.
        literal => Ok(literal.lines().map(str::trim).collect()),
    }
}

/// Seems to end once it has given out its ration of bytes.
struct Rationed<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1.get()).read(buffer).inspect(|count| self.1.set(self.1.get() - *count as u64))
    }
}
