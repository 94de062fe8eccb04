//! The rows of a split, with nothing of the test rows among the rest.

use std::collections::HashSet;
use std::path::Path;

use edda_core::metrics::Metric;
use edda_core::{Progress, Result, Stance, fixable, seed_from};
use itertools::Itertools;

use super::Experiment;
use super::recipe::{Parts, Rows};
use crate::input::{Case, Input, Labels, usable};

const TOY_ROWS: usize = 12;

pub struct Split {
    pub name: String,
    pub score: Metric,
    pub train: Vec<Case>,
    pub dev: Vec<Case>,
    /// All of them, those that Edda would refuse to judge too, so that scores compare with published ones.
    pub test: Vec<Case>,
}

impl Split {
    pub fn read(parts: &Parts, request: &Experiment, progress: &Progress) -> Result<Self> {
        let read = |part: &str, rows: &Rows| {
            let files = if rows.files.is_empty() { &parts.files } else { &rows.files };
            let all = files.iter().map(|file| labelled(&request.data().join(file), false, progress)).flatten_ok();
            choose(all.collect::<Result<_>>()?, rows, request.toy).map_err(|lacking| {
                fixable!(
                    "The {part} part of the split \"{}\" has no labelled row{lacking}. Check its files and targets.",
                    parts.name
                )
            })
        };
        let mut split = Self {
            name: parts.name.clone(),
            score: parts.score,
            train: Vec::new(),
            dev: Vec::new(),
            test: read("test", &parts.test)?,
        };
        split.train = split.unseen(read("train", &parts.train)?, progress);
        split.dev = match &parts.dev {
            Some(rows) => split.unseen(read("dev", rows)?, progress),
            None => {
                let is_dev =
                    |case: &mut Case| ((seed_from(1, &case.pair.text) % 1000) as f64) < 1000.0 * parts.dev_share;
                split.train.extract_if(.., is_dev).collect()
            }
        };
        if split.train.is_empty() {
            return Err(fixable!("The split \"{}\" has no row to train on that is not a test row.", parts.name));
        }
        Ok(split)
    }

    /// The cases that can be learned from, less any that is also a test row.
    pub fn unseen(&self, cases: Vec<Case>, progress: &Progress) -> Vec<Case> {
        let (tests, mut cases) = (self.test.iter().map(|case| &case.pair).collect::<HashSet<_>>(), usable(cases));
        let count = cases.extract_if(.., |case| tests.contains(&case.pair)).count();
        if count > 0 {
            progress.tell(format!("{}: rows left out because they are test rows too: {count}.", self.name));
        }
        cases
    }

    pub fn truths(&self) -> Vec<Stance> {
        self.test.iter().filter_map(|case| Some(case.label?.stance())).collect()
    }
}

pub fn labelled(path: &Path, keep_footer: bool, progress: &Progress) -> Result<Vec<Case>> {
    let mut cases = Input { keep_footer, ..Input::as_written(path) }.open(Labels::Required, progress)?.cases()?;
    cases.retain(|case| case.label.is_some());
    Ok(cases)
}

/// A case's place in a random order that is the same every time.
pub fn lot(case: &Case) -> u64 {
    seed_from(0, &format!("{} {}", case.pair.text, case.pair.target))
}

/// Fails with the end of a sentence that says what is lacking.
fn choose(mut cases: Vec<Case>, rows: &Rows, toy: bool) -> Result<Vec<Case>, String> {
    if let Some(target) =
        rows.targets.iter().chain(&rows.except).find(|target| cases.iter().all(|case| case.pair.target != **target))
    {
        return Err(format!(" for \"{target}\""));
    }
    cases.retain(|case| {
        (rows.targets.is_empty() || rows.targets.contains(&case.pair.target))
            && !rows.except.contains(&case.pair.target)
    });
    if let Some(limit) = rows.rows.into_iter().chain(toy.then_some(TOY_ROWS)).min() {
        cases.sort_by_cached_key(lot);
        cases.truncate(limit);
    }
    // Numbered afresh, since they may come from several files.
    let cases = cases.into_iter().zip(1..).map(|(case, row)| Case { row, ..case }).collect_vec();
    if cases.is_empty() { Err(String::new()) } else { Ok(cases) }
}
