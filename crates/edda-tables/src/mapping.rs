//! Which column holds what, by its name and its contents.

use edda_core::{Label, Result, fixable};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::table::Table;
use crate::{dates, footer, names};

/// Columns are given by their place, from 0.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Mapping {
    pub texts: Vec<TextColumn>,
    pub id: Option<u32>,
    pub context: Option<u32>,
    pub target: Option<u32>,
    pub label: Option<u32>,
    /// What the labels that Edda does not know mean.
    pub spellings: Vec<(String, Label)>,
    pub weight: Option<u32>,
    pub date: Option<u32>,
    /// Needed only where the dates themselves do not show it.
    pub day_first: Option<bool>,
    /// Columns to compare shares by.
    pub groups: Vec<u32>,
    /// Columns that a project does not store.
    pub left_out: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct TextColumn {
    pub column: u32,
    /// The context of the column's short answers, such as "Yes", which mean nothing without it.
    pub question: String,
    /// Makes the question the context of longer texts too. They speak for themselves, and the
    /// classifier tends to take a question about the target for a stance on it.
    pub always: bool,
    /// What the export repeats under its texts. It is taken off them.
    pub footer: String,
}

/// The columns that the user named on the command line.
#[derive(Debug, Clone, Default)]
pub struct NamedColumns {
    pub text: Option<String>,
    pub target: Option<String>,
    pub context: Option<String>,
    pub label: Option<String>,
    pub spellings: Vec<(String, Label)>,
}

impl Table {
    /// A best guess, for the user to look over. It takes every column that could be the text.
    pub fn guess_mapping(&self) -> Mapping {
        let first = |usual| self.named(usual).first().copied();
        let spells_labels = |column: &u32| self.mostly(*column, |cell| Label::parse(cell).is_some());
        let mut mapping = Mapping {
            id: first(names::ID),
            context: first(names::CONTEXT),
            target: first(names::TARGET),
            label: self.named(names::LABEL).into_iter().find(spells_labels),
            weight: first(names::WEIGHT),
            date: self.places().find(|column| self.mostly(*column, dates::is_date) && !self.is_personal(*column)),
            ..Mapping::default()
        };
        mapping.texts = self.text_candidates(&mapping).into_iter().map(|column| self.text_column(column)).collect();
        self.sort_the_rest(&mut mapping);
        mapping
    }

    /// The mapping for a command: what the user named, and otherwise what is beyond doubt.
    /// `needs_target` and `needs_label` say whether those columns will be used if there are any.
    pub fn mapping(&self, named: &NamedColumns, needs_target: bool, needs_label: bool) -> Result<Mapping> {
        let guess = self.guess_mapping();
        let given = |name: &Option<String>| name.as_deref().map(|name| self.find(name)).transpose();
        let choose = |name, needed: bool, candidates: Vec<u32>, what: &str| match (given(name)?, candidates.as_slice())
        {
            (None, [_, _, ..]) if needed => Err(fixable!(
                "{} has several columns that could hold the {what}: {}. Choose one with --{what}-column.",
                self.path.display(),
                self.list(candidates.iter().copied())
            )),
            (given, candidates) => Ok(given.or(candidates.first().copied().filter(|_| needed))),
        };
        let mut mapping = Mapping {
            target: choose(&named.target, needs_target, self.named(names::TARGET), "target")?,
            label: choose(&named.label, needs_label, self.named(names::LABEL), "label")?,
            context: given(&named.context)?.or(self.named(&["context"]).first().copied()),
            spellings: named.spellings.clone(),
            texts: Vec::new(),
            ..guess
        };
        let text = choose(&named.text, true, self.text_candidates(&mapping), "text")?.ok_or_else(|| {
            fixable!(
                "{} has no column of text. Name one with --text-column: it has {}.",
                self.path.display(),
                self.list(self.places())
            )
        })?;
        mapping.texts.push(self.text_column(text));
        self.sort_the_rest(&mut mapping);
        Ok(mapping)
    }

    pub fn text_column(&self, column: u32) -> TextColumn {
        let question = self.columns[column as usize].question.clone();
        TextColumn { column, question, always: false, footer: footer::find(self.values(column)) }
    }

    /// Columns named as texts are. Failing those, the ones that hold varied sentences.
    fn text_candidates(&self, mapping: &Mapping) -> Vec<u32> {
        let taken = [mapping.context, mapping.target, mapping.label, mapping.date];
        let is_analysed = self.find("predicted_stance").is_ok();
        let not_text = |column: &u32| {
            let name = &self.columns[*column as usize].name;
            let is_our_own = is_analysed && ["note", "evidence", "rationale"].contains(&name.as_str());
            is_our_own || taken.contains(&Some(*column)) || self.is_personal(*column) || names::is(name, names::TARGET)
        };
        let words = |column: u32| {
            let counts = self
                .values(column)
                .map(|cell| cell.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count());
            counts.sum::<usize>() as f32 / self.values(column).count().max(1) as f32
        };
        let wordy = |column: &u32| {
            words(*column) >= 3.5 && 2 * self.values(*column).unique().count() >= self.values(*column).count().min(20)
        };
        let free = self.places().filter(|column| !not_text(column)).collect_vec();
        let (named, prose): (Vec<_>, Vec<_>) = (self.named(names::TEXT), free.iter().copied().filter(wordy).collect());
        let named = named.into_iter().filter(|column| free.contains(column)).collect_vec();
        let exact = named
            .iter()
            .copied()
            .filter(|column| self.columns[*column as usize].name.eq_ignore_ascii_case("text") && words(*column) > 0.0);
        let choices = [
            exact.collect(),
            named.iter().copied().filter(|column| prose.contains(column)).collect(),
            // A named column of one-word answers is the text only if nothing else holds sentences.
            named.iter().copied().filter(|column| words(*column) > 0.0).chain(prose.iter().copied()).collect(),
            free.iter().copied().filter(|column| self.columns.len() == 1 && words(*column) > 0.0).collect(),
        ];
        choices.into_iter().find(|columns: &Vec<u32>| !columns.is_empty()).unwrap_or_default()
    }

    /// Of the columns without a part, leaves out the personal ones and groups by those with few values.
    fn sort_the_rest(&self, mapping: &mut Mapping) {
        let parts = [mapping.id, mapping.context, mapping.target, mapping.label, mapping.weight, mapping.date];
        let rest = self.places().filter(|column| {
            !parts.contains(&Some(*column)) && mapping.texts.iter().all(|text| text.column != *column)
        });
        let (personal, other): (Vec<_>, Vec<_>) = rest.partition(|column| self.is_personal(*column));
        let has_few_values = |column: &u32| {
            let values = self.values(*column).unique().collect_vec();
            (2..=30).contains(&values.len())
                && values.len() < self.sample.len()
                && values.iter().all(|value| value.len() <= 60)
        };
        (mapping.left_out, mapping.groups) = (personal, other.into_iter().filter(has_few_values).collect());
    }

    fn is_personal(&self, column: u32) -> bool {
        let is_email = |cell: &str| {
            !cell.contains(' ')
                && cell.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
        };
        let crate::Column { name, question, .. } = &self.columns[column as usize];
        names::is_personal(name)
            || names::is_personal(question)
            || self.mostly(column, |cell| is_email(cell) || cell.parse::<std::net::IpAddr>().is_ok())
    }

    /// The column of this name, in any letter case.
    pub fn find(&self, wanted: &str) -> Result<u32> {
        let by = |same: &dyn Fn(&str) -> bool| self.places().find(|column| same(&self.columns[*column as usize].name));
        by(&|name| name == wanted)
            .or_else(|| by(&|name| name.to_lowercase() == wanted.trim().to_lowercase()))
            .ok_or_else(|| {
                fixable!(
                    "{} has no column named \"{wanted}\". Its columns are {}.",
                    self.path.display(),
                    self.list(self.places())
                )
            })
    }

    fn places(&self) -> std::ops::Range<u32> {
        0..self.columns.len() as u32
    }

    /// The columns with one of the `usual` names. The first of those names beats all the others.
    fn named(&self, usual: &[&str]) -> Vec<u32> {
        let with =
            |usual| self.places().filter(|column| names::is(&self.columns[*column as usize].name, usual)).collect_vec();
        Some(with(&usual[..1])).filter(|best| !best.is_empty() && usual != names::TEXT).unwrap_or_else(|| with(usual))
    }

    fn values(&self, column: u32) -> impl Iterator<Item = &str> {
        self.sample.iter().map(move |row| row.cells[column as usize].trim()).filter(|cell| !cell.is_empty())
    }

    fn mostly(&self, column: u32, test: impl Fn(&str) -> bool) -> bool {
        let values = self.values(column).take(50).collect_vec();
        4 * values.iter().filter(|cell| test(cell)).count() > 3 * values.len()
    }

    fn list(&self, columns: impl Iterator<Item = u32>) -> String {
        columns
            .take(30)
            .map(|column| format!("\"{}\"", edda_core::words::first(&self.columns[column as usize].name, 12)))
            .join(", ")
    }
}
