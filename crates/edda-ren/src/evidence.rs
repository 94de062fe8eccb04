//! The passage on which a verdict most depends.

use edda_core::passages::passages;
use edda_core::{Pair, Progress, Result, Stance, Verdict};
use itertools::Itertools;

use crate::classifier::Classifier;

/// Leaving a passage out means judging the whole text again, so only the likeliest are tried.
const SHORTLIST: usize = 3;

impl Classifier {
    /// For each pair, the passage that best gives its stance alone and is most missed when left
    /// out. A neutral text has none: its verdict rests on what it does not say.
    pub fn evidence(&self, rows: &[(&Pair, Stance)], progress: &Progress) -> Result<Vec<Option<String>>> {
        let progress = &progress.quiet();
        let text = |row: usize| rows[row].0.text.as_str();
        let support = |row: usize, verdict: &Verdict| verdict.probabilities.map_or(0.0, |p| p.log_odds(rows[row].1));

        let mut found = vec![None; rows.len()];
        let mut candidates = Vec::new();
        for row in (0..rows.len()).filter(|row| rows[*row].1 != Stance::Neutral) {
            match passages(text(row)).as_slice() {
                [only] => found[row] = Some(text(row)[only.clone()].to_string()),
                several => candidates.extend(several.iter().map(|range| (row, range.clone()))),
            }
        }

        let alone = candidates.iter().map(|(row, range)| rows[*row].0.with_text(&text(*row)[range.clone()]));
        let alone = self.judge(&alone.collect_vec(), progress)?;
        let scored =
            candidates.into_iter().zip(&alone).map(|((row, range), verdict)| (row, range, support(row, verdict)));
        let scored = scored.collect_vec();
        let by_row = scored.chunk_by(|a, b| a.0 == b.0);
        let shortlist =
            by_row.flat_map(|row| row.iter().k_largest_by(SHORTLIST, |a, b| a.2.total_cmp(&b.2))).collect_vec();

        let without = shortlist.iter().map(|(row, range, _)| {
            rows[*row].0.with_text([&text(*row)[..range.start], &text(*row)[range.end..]].concat())
        });
        let without = self.judge(&without.collect_vec(), progress)?;
        let gains = shortlist
            .iter()
            .zip(&without)
            .map(|((row, range, alone), rest)| (*row, range, alone - support(*row, rest)));
        for (row, range, _) in gains.sorted_by(|a, b| a.2.total_cmp(&b.2)) {
            found[row] = Some(text(row)[range.clone()].to_string());
        }
        Ok(found)
    }
}
