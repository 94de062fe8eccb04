//! Self-training: the analyst's unlabelled texts, with the stances that a classifier is surest of.
//! They bring the real words of the topic, which generated texts only imitate.

use edda_core::{Example, Label, Pair, Probabilities, Stance, Verdict, seed_from};
use itertools::Itertools;

use crate::input::Case;

const MOST_JUDGED: usize = 600;

/// The pairs to guess at. With more labels than these, guesses would add nothing.
pub(crate) fn candidates(cases: &[Case]) -> Vec<Pair> {
    let (labelled, unlabelled): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.label.is_some());
    let pairs = unlabelled.into_iter().map(|case| &case.pair).unique();
    let drawn = pairs.sorted_by_cached_key(|pair| seed_from(0, &pair.text)).take(MOST_JUDGED).cloned().collect_vec();
    if drawn.len() > labelled.len() { drawn } else { Vec::new() }
}

/// The surer half of each target's rows of each stance. One threshold for all would starve the
/// stance that the classifier finds hardest.
pub(crate) fn surest(pairs: Vec<Pair>, verdicts: Vec<Verdict>, tells_unrelated: bool) -> Vec<Example> {
    let judged = pairs.into_iter().zip(verdicts).filter_map(|(pair, verdict)| Some((pair, verdict.probabilities?)));
    let cell = |(pair, p): &(Pair, Probabilities)| (pair.target.clone(), p.stance() as u8);
    let ranked = judged
        .sorted_by(|a, b| cell(a).cmp(&cell(b)).then(b.1.confidence().total_cmp(&a.1.confidence())))
        .collect_vec();
    let halves = ranked.chunk_by(|a, b| cell(a) == cell(b)).flat_map(|rows| &rows[..rows.len() / 2]);
    let example = |(pair, p): &(Pair, Probabilities)| {
        let is_unrelated = tells_unrelated && p.stance() == Stance::Neutral && p.addressed < Some(0.5);
        Example {
            pair: pair.clone(),
            label: if is_unrelated { Label::Unrelated } else { p.stance().into() },
            rationale: None,
        }
    };
    halves.map(example).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stance_that_is_never_sure_still_gives_its_better_half() {
        let scores = [[0.9, 0.1, 0.0], [0.3, 0.4, 0.3], [0.99, 0.01, 0.0], [0.3, 0.5, 0.2], [0.0, 0.0, 1.0]];
        let pairs = (0..5).map(|row| Pair::new(row.to_string(), "toll")).collect();
        let found =
            surest(pairs, scores.map(|scores| Verdict::of(Probabilities::normalised(scores, None))).into(), false);
        let found = found.iter().map(|example| (example.pair.text.as_str(), example.label)).collect_vec();
        assert_eq!(found, [("2", Label::Favor), ("3", Label::Against)]);
    }
}
