//! The page's commands for the sample, the totals and the main reasons.

use edda_app::Side;
use edda_app::store::{Breakdown, Drawn};
use edda_app::totals::Question;
use edda_app::workbench::Totals;
use edda_core::statistics::{Agreement, ByStance, Estimate};
use edda_core::{Label, Pair, Result};
use specta::specta;
use tauri::command;
use tokio::task::block_in_place;

use crate::commands::Bench;

#[command(async)]
#[specta]
pub fn draw_sample(bench: Bench<'_>, target: u32, size: u32) -> Result<()> {
    block_in_place(|| bench.project()?.draw_sample(target, size))
}

#[command(async)]
#[specta]
pub fn sample(bench: Bench<'_>, target: u32) -> Result<Vec<Drawn>> {
    block_in_place(|| bench.project()?.sample(Some(target)))
}

/// A row without the model's answer.
#[command(async)]
#[specta]
pub fn pair(bench: Bench<'_>, row: u32) -> Result<Pair> {
    block_in_place(|| Ok(bench.project()?.row(row)?.pair))
}

#[command(async)]
#[specta]
pub fn label_sample(bench: Bench<'_>, row: u32, label: Option<Label>) -> Result<()> {
    block_in_place(|| bench.project()?.label_sample(&[(row, label)]))
}

#[command(async)]
#[specta]
pub fn totals(bench: Bench<'_>, target: u32, by: Option<Breakdown>, question: Question) -> Result<Totals> {
    block_in_place(|| bench.totals(target, by, question))
}

#[command]
#[specta]
pub fn difference(first: ByStance<Estimate>, second: ByStance<Estimate>) -> ByStance<Estimate> {
    edda_app::totals::difference(first, second)
}

#[command(async)]
#[specta]
pub fn column_agreement(bench: Bench<'_>, first: u32, second: u32) -> Result<Agreement> {
    block_in_place(|| bench.column_agreement([first, second]))
}

#[command(async)]
#[specta]
pub fn reasons(bench: Bench<'_>, target: u32) -> Result<Option<Vec<Side>>> {
    block_in_place(|| bench.reasons(target))
}

#[command(async)]
#[specta]
pub fn find_reasons(bench: Bench<'_>, target: u32) -> Result<()> {
    block_in_place(|| bench.find_reasons(target))
}
