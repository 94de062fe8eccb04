//! A table's rows, read through a mapping.

use edda_core::{Label, Progress, Result, fixable, screen, words};
use itertools::Itertools;
use serde::Serialize;
use specta::Type;

use crate::mapping::{Mapping, TextColumn};
use crate::table::{Row, Table};
use crate::{dates, footer, limits};

const SHORT_ANSWER_WORDS: usize = 8;
const PROBLEMS_LISTED: usize = 200;
const SPELLINGS_LISTED: usize = 12;

pub struct Record {
    pub row: Row,
    /// One for each text column.
    pub answers: Vec<Answer>,
    pub target: Option<String>,
    pub label: Option<Label>,
    /// As `YYYY-MM-DD`.
    pub date: Option<String>,
    pub weight: Option<f64>,
}

pub struct Answer {
    /// Without its footer.
    pub text: String,
    pub context: String,
}

/// What a pass over the whole file found.
#[derive(Debug, Default, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    pub rows: u32,
    /// In characters.
    pub longest_cell: u32,
    /// `None` if the user has to say.
    pub day_first: Option<bool>,
    /// The labels that Edda has to be told the meaning of.
    pub unknown_labels: Vec<String>,
    pub problem_count: u32,
    /// The first of them.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize, Type)]
pub struct Problem {
    pub row: u32,
    pub message: String,
}

impl Table {
    pub fn records<'a>(&'a self, mapping: &'a Mapping) -> Result<impl Iterator<Item = Result<Record>>> {
        let parts = [mapping.id, mapping.context, mapping.target, mapping.label, mapping.weight, mapping.date];
        let mut used = parts.into_iter().flatten().chain(mapping.texts.iter().map(|text| text.column));
        if mapping.texts.is_empty() || used.any(|column| column as usize >= self.columns.len()) {
            return Err(fixable!("Choose the column of {} that holds the text.", self.path.display()));
        }
        Ok(self.rows()?.map(|row| self.record(row?, mapping)))
    }

    fn record(&self, row: Row, mapping: &Mapping) -> Result<Record> {
        let cell = |column: Option<u32>| row.filled(column);
        let label = self.label(&row, mapping.label, &mapping.spellings)?;
        let answers = mapping.texts.iter().map(|TextColumn { column, question, always, footer }| {
            let text = footer::strip(&row.cells[*column as usize], footer).to_string();
            let needs_question = *always || text.split_whitespace().nth(SHORT_ANSWER_WORDS).is_none();
            let context = cell(mapping.context).unwrap_or(if needs_question { question.trim() } else { "" });
            Answer { context: context.into(), text }
        });
        Ok(Record {
            answers: answers.collect(),
            target: cell(mapping.target).map(String::from),
            label,
            date: cell(mapping.date).zip(mapping.day_first).and_then(|(date, day_first)| dates::parse(date, day_first)),
            weight: cell(mapping.weight).and_then(parse_weight),
            row,
        })
    }

    /// The label in a column. `spellings` say what the file's own words or numbers mean.
    pub fn label(&self, row: &Row, column: Option<u32>, spellings: &[(String, Label)]) -> Result<Option<Label>> {
        let Some(spelling) = row.filled(column) else { return Ok(None) };
        let is_it = |own: &str| {
            own.to_lowercase() == spelling.to_lowercase()
                || own.parse::<f64>().is_ok_and(|own| Ok(own) == spelling.parse())
        };
        let own = spellings.iter().find(|(own, _)| is_it(own)).map(|(_, label)| *label);
        own.or_else(|| Label::parse(spelling)).map(Some).ok_or_else(|| {
            let hint = if spelling.parse::<f64>().is_ok() { " Data sets disagree on what numbers mean, so Edda does not guess." } else { "" };
            let (path, spelling) = (self.path.display(), words::first(spelling, 6));
            fixable!(
                "{path}, row {}: the label \"{spelling}\" is unknown.{hint} Use favor, against, neutral or unrelated, or say what \
                 it means, as in --labels \"0=against,1=favor,2=neutral\".",
                row.number
            )
        })
    }

    /// As [`Self::survey`] with problems, for someone who has yet to say what the labels mean.
    pub fn preview(&self, mapping: &Mapping) -> Result<Survey> {
        let unknown =
            |row: Row| row.filled(mapping.label).filter(|cell| Label::parse(cell).is_none()).map(String::from);
        let unlabelled = Mapping { label: None, ..mapping.clone() };
        let rows = self.records(&unlabelled)?.take(if mapping.label.is_some() { usize::MAX } else { 0 });
        let unknown: Vec<_> = rows
            .filter_map_ok(|record| unknown(record.row))
            .process_results(|it| it.unique().take(SPELLINGS_LISTED + 1).sorted().collect())?;
        let label = mapping.label.filter(|_| unknown.len() > SPELLINGS_LISTED);
        Ok(Survey {
            unknown_labels: unknown,
            ..self.survey(&Mapping { label, ..mapping.clone() }, true, &Progress::default())?
        })
    }

    /// Reads the whole file, so that whatever is wrong with it is known before any work is done.
    /// With `list_problems`, also notes the rows that will get no stance, date or weight.
    pub fn survey(&self, mapping: &Mapping, list_problems: bool, progress: &Progress) -> Result<Survey> {
        let (mut survey, mut order, path) = (Survey::default(), dates::Order::default(), self.path.display());
        for record in self.records(&Mapping { day_first: None, ..mapping.clone() })? {
            let Record { row, answers, target, .. } = record?;
            survey.rows += 1;
            if survey.rows > limits::ROWS {
                return Err(limits::exceeded(path, "more than 5 million rows"));
            }
            survey.longest_cell =
                row.cells.iter().map(|cell| cell.chars().count() as u32).fold(survey.longest_cell, u32::max);
            let cell = |column: Option<u32>| row.filled(column);
            cell(mapping.date).inspect(|date| order.observe(date));
            if list_problems {
                let faults = [
                    (mapping.target.is_some() && target.is_none()).then_some("There is no target."),
                    cell(mapping.date).filter(|date| !dates::is_date(date)).map(|_| "The date cannot be read."),
                    cell(mapping.weight)
                        .filter(|weight| parse_weight(weight).is_none())
                        .map(|_| "The weight is not a number of 0 or more."),
                ];
                let objections = answers.iter().filter_map(|answer| screen::objection(&answer.text));
                for message in objections.chain(faults.into_iter().flatten().map(String::from)) {
                    survey.problem_count += 1;
                    if survey.problems.len() < PROBLEMS_LISTED {
                        survey.problems.push(Problem { row: row.number, message });
                    }
                }
            }
            progress.advance(0)?;
        }
        survey.day_first = mapping.day_first.or(order.day_first());
        Ok(survey)
    }
}

pub fn parse_weight(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0)
}
