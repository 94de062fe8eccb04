//! How well predictions match true stances.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Probabilities, Stance};

const CALIBRATION_BINS: usize = 10;
const RESAMPLES: usize = 1999;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct StanceScore {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub support: u32,
}

/// Every score runs from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Scores {
    pub rows: u32,
    pub accuracy: f64,
    /// The mean F1 of the three stances: the paper's score for VAST.
    pub macro_f1: f64,
    /// The mean F1 of favor and against, neutral rows left in: the paper's score for SemEval.
    pub f1_favor_against: f64,
    /// The mean gap between confidence and accuracy, over ten bins of confidence.
    pub calibration_error: f64,
    /// The mean squared distance from the true stance, halved. Lower is better.
    pub brier: f64,
    pub favor: StanceScore,
    pub against: StanceScore,
    pub neutral: StanceScore,
    /// Rows are true stances and columns predicted ones, both as favor, against, neutral.
    pub confusion: [[u32; 3]; 3],
}

impl Scores {
    pub fn new(outcomes: impl IntoIterator<Item = (Stance, Probabilities)>) -> Self {
        let mut confusion = [[0_u32; 3]; 3];
        let mut gaps = [0.0_f64; CALIBRATION_BINS];
        let mut squared_error = 0.0;
        for (truth, predicted) in outcomes {
            confusion[truth as usize][predicted.stance() as usize] += 1;
            let confidence = f64::from(predicted.confidence());
            let bin = ((confidence * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
            gaps[bin] += confidence - f64::from(predicted.stance() == truth);
            for stance in Stance::ALL {
                squared_error += (f64::from(predicted.of(stance)) - f64::from(stance == truth)).powi(2);
            }
        }
        let rows = confusion.as_flattened().iter().sum();
        let [favor, against, neutral] = by_stance(&confusion);
        Self {
            rows,
            accuracy: ratio((0..3).map(|stance| f64::from(confusion[stance][stance])).sum(), rows),
            macro_f1: Metric::MacroF1.of(&confusion),
            f1_favor_against: Metric::F1FavorAgainst.of(&confusion),
            calibration_error: ratio(gaps.iter().map(|gap| gap.abs()).sum(), rows),
            brier: ratio(squared_error / 2.0, rows),
            favor,
            against,
            neutral,
            confusion,
        }
    }
}

/// The paper's two scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    #[default]
    MacroF1,
    F1FavorAgainst,
}

impl Metric {
    fn of(self, confusion: &[[u32; 3]; 3]) -> f64 {
        let stances = if self == Self::MacroF1 { 3 } else { 2 };
        by_stance(confusion)[..stances].iter().map(|score| score.f1).sum::<f64>() / stances as f64
    }

    /// From each row's true stance and predicted one.
    pub fn score(self, outcomes: impl Iterator<Item = (Stance, Stance)>) -> f64 {
        let mut confusion = [[0; 3]; 3];
        outcomes.for_each(|(truth, predicted)| confusion[truth as usize][predicted as usize] += 1);
        self.of(&confusion)
    }

    /// The two-sided p-value for two systems scoring alike, each given as its predictions under
    /// every seed. A paired bootstrap: both get the same resampled rows, and each resamples its seeds.
    pub fn paired_test(self, truths: &[Stance], systems: [&[&[Stance]]; 2]) -> f64 {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let gaps = (0..RESAMPLES).map(|_| {
            let rows: Vec<_> = truths.iter().map(|_| random.random_range(0..truths.len())).collect();
            let [first, second] = systems.map(|runs| {
                let drawn = runs.iter().map(|_| runs[random.random_range(0..runs.len())]);
                drawn.map(|run| self.score(rows.iter().map(|row| (truths[*row], run[*row])))).sum::<f64>()
                    / runs.len() as f64
            });
            first - second
        });
        let gaps: Vec<_> = gaps.collect();
        let tail = |sign: f64| gaps.iter().filter(|gap| sign * **gap < 1e-12).count() + 1;
        (2.0 * tail(1.0).min(tail(-1.0)) as f64 / (RESAMPLES + 1) as f64).min(1.0)
    }
}

fn by_stance(confusion: &[[u32; 3]; 3]) -> [StanceScore; 3] {
    [0, 1, 2].map(|stance| {
        let hits = f64::from(confusion[stance][stance]);
        let support = confusion[stance].iter().sum();
        let predicted = confusion.iter().map(|row| row[stance]).sum();
        StanceScore {
            precision: ratio(hits, predicted),
            recall: ratio(hits, support),
            f1: ratio(2.0 * hits, support + predicted),
            support,
        }
    })
}

/// The chance that fair coins would split at least as unevenly as `wins` to `losses`.
pub fn sign_test(wins: u32, losses: u32) -> f64 {
    let tosses = f64::from(wins + losses);
    let (mut log_term, mut tail) = (-tosses * 2_f64.ln(), 0.0);
    for heads in (0..=wins.min(losses)).map(f64::from) {
        tail += log_term.exp();
        log_term += ((tosses - heads) / (heads + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}

fn ratio(amount: f64, count: u32) -> f64 {
    amount / f64::from(count.max(1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Stance::{Against, Favor, Neutral};

    #[test]
    fn the_sign_test_sums_both_binomial_tails() {
        assert!((sign_test(9, 1) - 22.0 / 1024.0).abs() < 1e-12);
        assert_eq!((sign_test(0, 0), sign_test(4, 4)), (1.0, 1.0));
    }

    #[test]
    fn the_paired_test_finds_a_steady_gain_and_not_one_that_hangs_on_a_seed() {
        let truths = Stance::ALL.repeat(100);
        let wrong_on = |rows: usize| {
            [
                Stance::ALL.map(|stance| if stance == Favor { Against } else { Favor }).repeat(rows / 3),
                truths[rows..].into(),
            ]
            .concat()
        };
        let (good, fair, poor) = (wrong_on(60), wrong_on(75), wrong_on(84));
        let test = |first: &[&[Stance]]| Metric::MacroF1.paired_test(&truths, [first, &[&fair]]);
        assert!(test(&[&good, &good]) < 0.01 && test(&[&good, &poor]) > 0.3);
        assert_eq!(test(&[&fair]), 1.0);
    }

    #[test]
    fn scores_match_a_case_worked_by_hand() {
        let outcomes = [(Favor, Favor), (Favor, Favor), (Favor, Against), (Against, Against), (Neutral, Favor)];
        let scores = Scores::new(outcomes.map(|(truth, predicted)| {
            let scores = Stance::ALL.map(|stance| if stance == predicted { 0.8 } else { 0.1 });
            (truth, Probabilities::normalised(scores, None))
        }));
        let close = |a: f64, b: f64| (a - b).abs() < 1e-6;
        assert_eq!(scores.confusion, [[2, 1, 0], [0, 1, 0], [1, 0, 0]]);
        assert!(close(scores.against.precision, 0.5) && close(scores.against.recall, 1.0));
        assert!(close(scores.f1_favor_against, 2.0 / 3.0));
        assert!(close(scores.macro_f1, 4.0 / 9.0));
        assert!(close(scores.calibration_error, 0.2));
        assert!(close(scores.brier, (3.0 * 0.03 + 2.0 * 0.73) / 5.0));
    }
}
