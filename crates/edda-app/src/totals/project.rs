//! A project's rows as a ledger.

use edda_core::copies::Copies;
use edda_core::statistics::Denominator;
use edda_core::{Progress, Result, seed_from};
use edda_store::{Breakdown, Filter, Project};
use itertools::Itertools;
use serde::Deserialize;
use specta::Type;

use super::{Ledger, Line};

/// What counts once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Count {
    #[default]
    Submission,
    /// A form letter with all its copies.
    Text,
    /// The rows that have the same value in this column.
    Author(u32),
}

#[derive(Debug, Clone, Copy, Default, Deserialize, Type)]
pub struct Question {
    pub denominator: Denominator,
    pub count: Count,
}

impl Ledger {
    pub(crate) fn of_project(
        project: &Project,
        target: Option<u32>,
        by: &[Breakdown],
        count: Count,
        progress: &Progress,
    ) -> Result<Self> {
        let (mut ledger, mut copies) = (Self::default(), Copies::default());
        let author = if let Count::Author(column) = count { Some(Breakdown::Column(column)) } else { None };
        let wanted = [by, author.as_slice()].concat();
        project.observe(&Filter { target, ..Filter::default() }, &wanted, count == Count::Text, |mut row| {
            let Some(probabilities) = row.probabilities() else {
                ledger.leave_out(row.verdict.as_ref().map_or("Not analysed yet.", |verdict| &verdict.note));
                return Ok(());
            };
            let author = row.groups.drain(by.len()..).find(|name| !name.is_empty()).map(|name| seed_from(0, &name));
            ledger.weighted |= row.weight.is_some();
            let line = Line {
                target: ledger.target(&row.target),
                groups: row.groups,
                person: author.unwrap_or(row.record.into()),
                unit: author.or_else(|| copies.add(&row.text).map(u64::from)),
                probabilities,
                weight: row.weight.unwrap_or(f64::NAN),
                batch: row.file,
                drawn: row.drawn.map(|drawn| (drawn.chance, drawn.label)),
            };
            ledger.lines.push(line);
            progress.advance(0)
        })?;
        if !ledger.weighted {
            ledger.lines.iter_mut().for_each(|line| line.weight = 1.0);
        }
        for _ in 0..ledger.lines.extract_if(.., |line| line.weight.is_nan()).count() {
            ledger.leave_out("It has no survey weight, and other rows do.");
        }
        Ok(ledger)
    }

    /// In a ledger that counts by text: how many form letters a target has, and how many rows are copies of them.
    pub(crate) fn form_letters(&self, target: &str) -> (usize, usize) {
        let lines = self.lines.iter().filter(|line| self.targets[line.target] == target);
        let sizes = lines.filter_map(|line| line.unit).counts();
        sizes.into_values().filter(|size| *size > 1).fold((0, 0), |(letters, rows), size| (letters + 1, rows + size))
    }
}
