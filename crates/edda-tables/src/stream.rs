//! JSONL that can be read only once. Each line is read on its own, so that a row gives the same
//! result however the rows were divided among processes.

use std::io::{BufRead, Read};
use std::path::Path;

use edda_core::{OrFixable, Result, fixable};
use itertools::Itertools;
use serde_json::value::RawValue;

use crate::read::json::{cell, leaves};
use crate::{Column, NamedColumns, limits, names};

const SOURCE: &str = "Standard input";

pub struct StreamedRow {
    pub columns: Vec<Column>,
    pub cells: Vec<String>,
    /// Each is `None` if the line has no such field, as when a writer leaves nulls out.
    pub text: Option<String>,
    pub target: Option<String>,
    pub context: Option<String>,
}

impl StreamedRow {
    pub fn read_all(mut input: impl BufRead, named: NamedColumns) -> impl Iterator<Item = Result<Self>> {
        let lines = std::iter::from_fn(move || {
            let mut line = String::new();
            let read = (&mut input).take(limits::ROW).read_line(&mut line);
            read.map(|count| (count > 0).then_some(line)).transpose()
        });
        lines.zip(1..).filter_map(move |(line, number)| match line {
            Ok(line) if line.trim().is_empty() => None,
            Ok(line) => Some(Self::read(line.trim_start_matches('\u{feff}'), number, &named)),
            Err(cause) => Some(Err(fixable!("{SOURCE}, line {number}: {cause}. Give JSONL in UTF-8."))),
        })
    }

    fn read(line: &str, number: u32, named: &NamedColumns) -> Result<Self> {
        let record: &RawValue = serde_json::from_str(line).or_fixable(|cause| {
            format!("{SOURCE}, line {number}, is not JSON of up to 32 MB: {cause}. Give one object a line.")
        })?;
        let (mut columns, mut cells) = (Vec::new(), Vec::new());
        for (name, value) in leaves(Path::new(SOURCE), record, number)? {
            columns.push(Column { literal: !value.get().starts_with('"'), ..Column::text(&name) });
            cells.push(cell(Path::new(SOURCE), value, number)?);
        }
        if cells.iter().any(|cell| cell.len() > limits::CELL) {
            return Err(limits::exceeded(format_args!("{SOURCE}, line {number},"), "a value of more than 1 MB"));
        }
        let field = |named: &Option<String>, usual: &[&str]| {
            let exact = columns
                .iter()
                .position(|column| column.name.eq_ignore_ascii_case(named.as_deref().unwrap_or(usual[0])));
            let alike =
                columns.iter().positions(|column| named.is_none() && exact.is_none() && names::is(&column.name, usual));
            let alike = alike.at_most_one().map_err(|mut places| {
                let fields = places.by_ref().map(|place| &columns[place].name).join(", ");
                fixable!("{SOURCE}, line {number}: several fields could hold the {0}: {fields}. Choose one with --{0}-column.", usual[0])
            })?;
            Ok::<_, edda_core::Error>(exact.or(alike).map(|place| cells[place].clone()))
        };
        let (text, target) = (field(&named.text, names::TEXT)?, field(&named.target, names::TARGET)?);
        let context = field(&named.context, &["context"])?;
        Ok(Self { columns, cells, text, target, context })
    }
}
