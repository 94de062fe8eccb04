//! Which rows are most worth a person's look.

use edda_core::{Result, words};
use edda_store::{Filter, Only, Row, Sort, SortBy};
use itertools::Itertools;

use super::Workbench;
use crate::sample::Reserved;

/// The queue is drawn from this many of the least sure rows.
const CANDIDATES: u32 = 200;
const QUEUE: usize = 25;
/// How much less sure a row must be to make up for repeating one that is already in the queue.
const REPETITION_COST: f32 = 0.6;

impl Workbench {
    /// Unlabelled rows: the least sure first, but not many that say the same. `seen` are left
    /// out, and so is the random sample.
    pub fn review_queue(&self, target: Option<u32>, seen: &[u32]) -> Result<Vec<Row>> {
        let (project, filter) = (self.project()?, Filter { target, ..Filter::only(Only::Unchecked) });
        let least_sure = Sort { by: SortBy::Confidence, descending: false };
        let (reserved, mut rows) = (Reserved::of(&project)?, Vec::new());
        for offset in (0..).step_by(CANDIDATES as usize) {
            let ids = project.row_ids(&filter, least_sure, offset, CANDIDATES)?;
            rows.extend(
                project
                    .rows(&ids)?
                    .into_iter()
                    .filter(|row| !seen.contains(&row.id) && !reserved.holds(&row.pair.text)),
            );
            if rows.len() >= CANDIDATES as usize || ids.len() < CANDIDATES as usize {
                break;
            }
        }
        let sureness =
            |row: &Row| row.verdict.as_ref().and_then(|verdict| verdict.probabilities).map_or(1.0, |p| p.confidence());
        let order = varied(&rows.iter().map(|row| (row.pair.text.as_str(), sureness(row))).collect_vec());
        Ok(order.into_iter().map(|place| rows[place].clone()).collect())
    }
}

/// Picks greedily by sureness, with a cost for sharing words with an earlier pick.
fn varied(rows: &[(&str, f32)]) -> Vec<usize> {
    let stems = rows.iter().map(|(text, _)| words::stems(words::first(text, 200))).collect_vec();
    let (mut overlap, mut picked) = (vec![0.0_f32; rows.len()], Vec::new());
    while picked.len() < QUEUE {
        let cost = |place: &usize| rows[*place].1 + REPETITION_COST * overlap[*place];
        let Some(next) =
            (0..rows.len()).filter(|place| !picked.contains(place)).min_by(|a, b| cost(a).total_cmp(&cost(b)))
        else {
            break;
        };
        overlap
            .iter_mut()
            .zip(&stems)
            .for_each(|(overlap, own)| *overlap = overlap.max(words::contained(own, &stems[next])));
        picked.push(next);
    }
    picked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_waits_behind_a_surer_row_that_says_something_new() {
        let rows = [
            ("Sure of this one", 0.9),
            ("The toll hurts traders", 0.4),
            ("The toll hurts traders badly", 0.41),
            ("Plant more trees", 0.6),
        ];
        assert_eq!(varied(&rows), [1, 3, 2, 0]);
    }
}
