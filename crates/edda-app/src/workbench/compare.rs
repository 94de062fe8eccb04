//! One classifier against another, on labels that neither has seen.

use edda_core::metrics::Scores;
use edda_core::{Label, Pair, Result, Stance, Verdict};
use edda_store::{Filter, Only};
use itertools::{Itertools, izip};
use serde::Serialize;
use specta::Type;

use super::Workbench;
use crate::{Choice, scattered};

const MOST_LABELS: usize = 1000;
/// Rows without a label that both classifiers also judge, to show what changes.
const UNLABELLED: usize = 60;

#[derive(Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// On the held-out labels, of which there may be none.
    pub old: Scores,
    pub new: Scores,
    /// Of those, how many only the new one gets right, and how many only the old one.
    pub mended: u32,
    pub broken: u32,
    /// Whether the difference is more than chance: a two-sided sign test at 5%.
    pub beyond_chance: bool,
    pub rows_compared: u32,
    pub changed: Vec<Change>,
}

#[derive(Debug, Serialize, Type)]
pub struct Change {
    pub row: u32,
    pub pair: Pair,
    pub label: Option<Label>,
    pub old: Stance,
    pub new: Stance,
}

impl Workbench {
    /// Labels given after training count too, so a comparison grows as the analyst reviews.
    pub fn compare(&self, old: &str, new: &str) -> Result<Comparison> {
        let project = self.project()?;
        let learned = project.rows_learned_by(&[old, new])?;
        let draw = |only, count| -> Result<Vec<u32>> {
            let unseen = project.all_row_ids(&Filter::only(only))?.into_iter().filter(|id| !learned.contains(id));
            Ok(scattered(unseen, count))
        };
        let rows = project.rows(&[draw(Only::Labelled, MOST_LABELS)?, draw(Only::Unchecked, UNLABELLED)?].concat())?;
        let pairs = rows.iter().map(|row| row.pair.clone()).collect_vec();
        let judge = |name: &str| -> Result<Vec<Verdict>> {
            let choice = Choice { classifier: name.into(), ..Choice::default() };
            self.at_once(|progress| {
                self.edda.analyst(&choice, false, Some(&project))?.judge(Some(&project), &pairs, progress)
            })
        };
        let judged = izip!(rows, judge(old)?, judge(new)?)
            .filter_map(|(row, old, new)| Some((row, old.probabilities?, new.probabilities?)));
        let judged = judged.collect_vec();

        let tested =
            judged.iter().filter_map(|(row, old, new)| Some((row.label()?.stance(), *old, *new))).collect_vec();
        let mended =
            tested.iter().filter(|(truth, old, new)| old.stance() != *truth && new.stance() == *truth).count() as u32;
        let broken =
            tested.iter().filter(|(truth, old, new)| old.stance() == *truth && new.stance() != *truth).count() as u32;
        let changed = judged.iter().filter(|(_, old, new)| old.stance() != new.stance());
        let changed = changed.map(|(row, old, new)| Change {
            row: row.id,
            pair: row.pair.clone(),
            label: row.label(),
            old: old.stance(),
            new: new.stance(),
        });
        Ok(Comparison {
            old: Scores::new(tested.iter().map(|(truth, old, _)| (*truth, *old))),
            new: Scores::new(tested.iter().map(|(truth, _, new)| (*truth, *new))),
            mended,
            broken,
            beyond_chance: edda_core::metrics::sign_test(mended, broken) < 0.05,
            rows_compared: judged.len() as u32,
            changed: changed.collect(),
        })
    }
}
