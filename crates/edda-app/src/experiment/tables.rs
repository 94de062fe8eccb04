//! A grid's results as Markdown for people, and as CSV for programs.

use std::path::Path;

use edda_core::metrics::Metric;
use edda_core::{Probabilities, Result, Stance, metrics::Scores};
use edda_tables::{Column, Writer, write_whole};
use itertools::{Itertools, iproduct};

use super::Grid;
use crate::output::or_empty;

/// An arm on a split, over the seeds that have run. Scores are from 0 to 100.
pub struct Cell {
    pub split: usize,
    pub arm: usize,
    pub seeds: usize,
    pub mean: f64,
    /// The standard deviation, if there are two seeds.
    pub spread: Option<f64>,
    /// Against the first arm.
    pub p: Option<f64>,
}

pub(super) fn cells(grid: &Grid) -> Vec<Cell> {
    let predictions = |split: usize, arm: usize| -> Vec<&[Stance]> {
        let runs = grid.runs.iter().filter(|run| (run.split, run.arm) == (split, arm));
        runs.filter_map(|run| Some(run.outcome.as_ref()?.stances.as_slice())).collect()
    };
    let cell = |(split, arm)| {
        let (own, baseline) = (predictions(split, arm), predictions(split, 0));
        let (truths, metric) = (grid.splits[split].truths(), grid.splits[split].score);
        let scores =
            own.iter().map(|run| 100.0 * metric.score(truths.iter().copied().zip(run.iter().copied()))).collect_vec();
        let (seeds, mean) = (scores.len(), scores.iter().sum::<f64>() / scores.len() as f64);
        let squares = scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>();
        (seeds > 0).then(|| Cell {
            split,
            arm,
            seeds,
            mean,
            spread: (seeds > 1).then(|| (squares / (seeds - 1) as f64).sqrt()),
            p: (arm > 0 && !baseline.is_empty()).then(|| metric.paired_test(&truths, [&own, &baseline])),
        })
    };
    iproduct!(0..grid.splits.len(), 0..grid.recipe.arms.len()).filter_map(cell).collect()
}

pub(super) fn write(grid: &Grid, cells: &[Cell], folder: &Path) -> Result<String> {
    let mut page = format!("# {}\n", grid.recipe.title);
    if !cells.is_empty() {
        page += &scores(grid, cells);
        let rows = cells.iter().map(|cell| {
            let figures = [Some(cell.mean), cell.spread, cell.p]
                .map(|figure| or_empty(figure.map(|figure| format!("{figure:.4}"))));
            [&names(grid, cell.split, cell.arm)[..], &[cell.seeds.to_string()], &figures].concat()
        });
        csv(&folder.join("results.csv"), &["seeds", "mean", "spread", "p"], rows)?;
        csv(
            &folder.join("runs.csv"),
            &["seed", "generated", "epoch", "f1_favor", "f1_against", "f1_neutral", "f1_favor_against", "macro_f1"],
            runs(grid),
        )?;
    }
    if !grid.varieties.is_empty() {
        let rows = diversity(grid);
        page += if cells.is_empty() { "\n" } else { "\n## Diversity\n\n" };
        page += &markdown(
            ["Split", "Texts", "Similarity ↓", "Similarity to test ↑", "ROUGE-L ↓", "Levenshtein ↑"]
                .map(String::from)
                .into(),
            &rows,
        );
        csv(
            &folder.join("diversity.csv"),
            &["similarity", "similarity_to_test", "rouge_l", "levenshtein"],
            rows.into_iter(),
        )?;
    }
    write_whole(&folder.join("results.md"), page.as_bytes()).map(|()| page)
}

fn scores(grid: &Grid, cells: &[Cell]) -> String {
    let several = grid.splits.len() > 1;
    let rows = grid.recipe.arms.iter().enumerate().map(|(at, arm)| {
        let own = cells.iter().filter(|cell| cell.arm == at).collect_vec();
        let entries = (0..grid.splits.len()).map(|split| {
            or_empty(own.iter().find(|cell| cell.split == split).map(|cell| {
                let spread = or_empty(cell.spread.map(|spread| format!(" ± {spread:.1}")));
                format!("{:.1}{spread}{}", cell.mean, or_empty(cell.p.map(|p| format!(" (p = {p:.3})"))))
            }))
        });
        let mean = (own.len() == grid.splits.len())
            .then(|| format!("{:.1}", own.iter().map(|cell| cell.mean).sum::<f64>() / own.len() as f64));
        [arm.name.clone()].into_iter().chain(entries).chain(several.then(|| or_empty(mean))).collect()
    });
    let heads = ["Arm".into()]
        .into_iter()
        .chain(grid.splits.iter().map(|split| split.name.clone()))
        .chain(several.then(|| "Mean".into()));
    let about = grid.splits.iter().map(|split| {
        let score = if split.score == Metric::MacroF1 { "the three stances" } else { "favor and against" };
        let [train, dev, test] = [&split.train, &split.dev, &split.test].map(Vec::len);
        format!("- {}: mean F1 of {score}, with {train} training, {dev} dev and {test} test rows.\n", split.name)
    });
    format!(
        "\n{}\nMean and standard deviation over seeds, with {} of {} runs done. p is from a paired bootstrap over test rows and seeds, \
         against the first arm, and is not corrected for the number of arms.\n\n{}",
        markdown(heads.collect(), &rows.collect_vec()),
        grid.runs.iter().filter(|run| run.outcome.is_some()).count(),
        grid.runs.len(),
        about.collect::<String>()
    )
}

fn runs(grid: &Grid) -> impl Iterator<Item = Vec<String>> {
    grid.runs.iter().filter_map(|run| {
        let outcome = run.outcome.as_ref()?;
        let s = Scores::new(
            grid.splits[run.split]
                .truths()
                .into_iter()
                .zip(outcome.stances.iter().copied().map(Probabilities::certain)),
        );
        let figures = [s.favor.f1, s.against.f1, s.neutral.f1, s.f1_favor_against, s.macro_f1]
            .map(|f1| format!("{:.4}", 100.0 * f1));
        let facts = [run.seed.to_string(), outcome.generated.to_string(), or_empty(outcome.epoch)];
        Some([&names(grid, run.split, run.arm)[..], &facts, &figures].concat())
    })
}

/// Each split's training texts, to compare with, and then each arm's generated ones.
fn diversity(grid: &Grid) -> Vec<Vec<String>> {
    let rows = grid.varieties.iter().flat_map(|(split, arm, variety)| {
        let [split, arm] = names(grid, *split, *arm);
        [([split.clone(), "Training texts".into()], variety.real), ([split, arm], variety.generated)]
    });
    let rows = rows.filter_map(|(names, found)| {
        let found = found?;
        let shares = [found.similarity, found.similarity_to_real, found.rouge].map(|figure| format!("{figure:.3}"));
        Some([&names[..], &shares, &[format!("{:.1}", found.levenshtein)]].concat())
    });
    rows.unique().collect()
}

fn names(grid: &Grid, split: usize, arm: usize) -> [String; 2] {
    [grid.splits[split].name.clone(), grid.recipe.arms[arm].name.clone()]
}

fn markdown(heads: Vec<String>, rows: &[Vec<String>]) -> String {
    let width = |at: usize| rows.iter().chain([&heads]).map(|row| row[at].chars().count()).max().unwrap_or(0).max(3);
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(at, cell)| format!("{:1$}", cell.replace('|', "\\|"), width(at)));
        format!("| {} |\n", cells.format(" | "))
    };
    let rule = (0..heads.len()).map(|at| "-".repeat(width(at))).collect();
    [&heads, &rule].into_iter().chain(rows).map(line).collect()
}

/// Rows begin with the names of a split and an arm.
fn csv(path: &Path, figures: &[&str], mut rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    let columns = ["split", "arm"].map(Column::text).into_iter().chain(figures.iter().map(|name| Column::number(name)));
    let mut file = Writer::create(Some(path), columns.collect(), false)?;
    rows.try_for_each(|row| file.write(&row))?;
    file.finish()
}
