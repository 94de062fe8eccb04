//! The columns that Edda adds to a table, from the command line and the window alike.

use std::path::Path;

use edda_core::{Explanation, Result, Verdict, fixable};
use edda_tables::Column;

pub(crate) fn verdict_columns() -> Vec<Column> {
    let probabilities = ["p_favor", "p_against", "p_neutral", "p_addressed"].map(Column::number);
    [&[Column::text("predicted_stance")], &probabilities[..], &[Column::text("note")]].concat()
}

pub(crate) fn verdict_cells(verdict: &Verdict) -> Vec<String> {
    let p = verdict.probabilities;
    let numbers = [p.map(|p| p.favor), p.map(|p| p.against), p.map(|p| p.neutral), p.and_then(|p| p.addressed)];
    let numbers = numbers.map(|number| number.map_or(String::new(), |number| format!("{number:.4}")));
    [&[or_empty(verdict.stance())], &numbers[..], std::slice::from_ref(&verdict.note)].concat()
}

pub(crate) fn explanation_columns() -> Vec<Column> {
    ["evidence", "rationale"].map(Column::text).into()
}

pub(crate) fn explanation_cells(explanation: Option<&Explanation>) -> Vec<String> {
    vec![
        or_empty(explanation.and_then(|found| found.evidence.as_ref())),
        or_empty(explanation.map(|found| &found.rationale)),
    ]
}

/// What `analyze` puts after the input's columns.
pub(crate) fn added_columns(target: bool, explanation: bool) -> Vec<Column> {
    let explanation = explanation_columns().into_iter().filter(|_| explanation);
    target.then(|| Column::text("target")).into_iter().chain(verdict_columns()).chain(explanation).collect()
}

/// `explanation` is `None` if none was asked for.
pub(crate) fn added_cells(
    target: Option<String>,
    verdict: &Verdict,
    explanation: Option<Option<Explanation>>,
) -> Vec<String> {
    let explanation = explanation.into_iter().flat_map(|found| explanation_cells(found.as_ref()));
    target.into_iter().chain(verdict_cells(verdict)).chain(explanation).collect()
}

pub(crate) fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The input's columns, then Edda's. Programs rely on the names of Edda's, so an input column
/// that has one of them gets `input_` in front.
pub(crate) fn beside(mut theirs: Vec<Column>, ours: Vec<Column>) -> Vec<Column> {
    for place in 0..theirs.len() {
        let mut name = theirs[place].name.clone();
        if ours.iter().any(|column| column.name == name) {
            while ours.iter().chain(&theirs).any(|column| column.name == name) {
                name = format!("input_{name}");
            }
            theirs[place].name = name;
        }
    }
    [theirs, ours].concat()
}

pub(crate) fn must_differ(output: &Path, inputs: &[&Path]) -> Result<()> {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    if inputs.iter().any(|input| real(input) == real(output)) {
        return Err(fixable!(
            "Writing {} would replace a file that is being read. Choose another name.",
            output.display()
        ));
    }
    Ok(())
}
