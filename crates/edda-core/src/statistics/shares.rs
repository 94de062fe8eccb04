//! Shares corrected by a random sample: prediction-powered inference (PPI++, Angelopoulos, Duchi and Zrnic 2023).

use std::array::from_fn;

use serde::{Deserialize, Serialize};
use specta::Type;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{ByStance, Estimate};
use crate::{Label, Probabilities, Stance};

/// Favor, against, neutral, and whatever is outside the denominator.
type Classes = [f64; 4];
const OUTSIDE: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Denominator {
    /// Every row with a stance. Those about something else count as neutral.
    #[default]
    All,
    /// The rows that address the target.
    Addressed,
}

/// How a row stands to the sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    /// `chance` is that of being both drawn and labelled.
    Labelled { label: Label, chance: f64 },
    /// The labelled rows speak for it.
    Covered,
    /// No labelled row was drawn from rows like it, so it could have any stance.
    Uncovered,
}

/// Weighted sums over rows.
#[derive(Debug, Clone, Default)]
struct Sums {
    rows: u32,
    weight: f64,
    squared_weight: f64,
    predicted: Classes,
    squared: Classes,
    /// By the class that the model chose.
    chosen: Classes,
}

#[derive(Debug, Clone)]
struct Checked {
    predicted: Classes,
    truth: Classes,
    /// The weight of all the rows that it speaks for.
    weight: f64,
    chance: f64,
}

/// Takes in rows one at a time, and keeps only the labelled ones.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    denominator: Denominator,
    covered: Sums,
    uncovered: Sums,
    sample: Vec<Checked>,
}

impl Tally {
    pub fn new(denominator: Denominator) -> Self {
        Self { denominator, ..Self::default() }
    }

    pub fn add(&mut self, p: Probabilities, weight: f64, standing: Standing) {
        let apart = self.denominator == Denominator::Addressed;
        let outside = p.addressed.filter(|_| apart).map_or(0.0, |addressed| (1.0 - addressed).clamp(0.0, p.neutral));
        let predicted = [p.favor, p.against, p.neutral - outside, outside].map(f64::from);
        let is_outside = p.stance() == Stance::Neutral && 2.0 * outside > p.neutral;

        let sums = if standing == Standing::Uncovered { &mut self.uncovered } else { &mut self.covered };
        sums.rows += 1;
        sums.weight += weight;
        sums.squared_weight += weight * weight;
        sums.predicted = from_fn(|class| sums.predicted[class] + weight * predicted[class]);
        sums.squared = from_fn(|class| sums.squared[class] + weight * predicted[class].powi(2));
        sums.chosen[if is_outside { OUTSIDE } else { p.stance() as usize }] += weight;
        if let Standing::Labelled { label, chance } = standing
            && weight > 0.0
        {
            let class = if apart { label as usize } else { label.stance() as usize };
            self.sample.push(Checked {
                predicted,
                truth: from_fn(|at| f64::from(at == class)),
                weight: weight / chance,
                chance,
            });
        }
    }

    pub fn rows(&self) -> u32 {
        self.covered.rows + self.uncovered.rows
    }

    pub fn labelled(&self) -> u32 {
        self.sample.len() as u32
    }

    /// The model's own count.
    pub fn uncorrected(&self) -> ByStance<f64> {
        let chosen: [f64; 3] = from_fn(|class| self.covered.chosen[class] + self.uncovered.chosen[class]);
        ByStance::from_fn(|class| chosen[class] / chosen.iter().sum::<f64>().max(f64::MIN_POSITIVE))
    }

    /// Without a label these are the model's own count, and could be anything from 0 to 1.
    pub fn shares(&self) -> ByStance<Estimate> {
        let unknown = self.uncorrected().to_array().map(|estimate| Estimate { estimate, low: 0.0, high: 1.0 });
        let Some((totals, residuals)) = self.corrected() else { return ByStance::from_fn(|class| unknown[class]) };
        let inside = 1.0 - totals[OUTSIDE];
        ByStance::from_fn(|class| {
            if inside < 1e-9 {
                return unknown[class];
            }
            let share = (totals[class] / inside).min(1.0);
            // A ratio errs through its numerator and its denominator.
            let errors = residuals.iter().map(|residual| (residual[class] + share * residual[OUTSIDE]) / inside);
            let [down, up] = self.reach(&errors.collect::<Vec<_>>(), inside);
            let (known, unseen) = (inside * self.covered.weight, self.uncovered.weight);
            let guessed_inside = unseen - self.uncovered.chosen[OUTSIDE];
            Estimate {
                estimate: (share * known + self.uncovered.chosen[class]) / (known + guessed_inside),
                low: (share - down).max(0.0) * known / (known + unseen),
                high: ((share + up).min(1.0) * known + unseen) / (known + unseen),
            }
        })
    }

    /// The share of each class, made to sum to one, and each labelled row's part in its error.
    fn corrected(&self) -> Option<(Classes, Vec<Classes>)> {
        let classes: [_; 4] = (!self.sample.is_empty()).then(|| from_fn(|class| self.powered(class)))?;
        // The least certain shares give way most.
        let variances: Classes = from_fn(|class| classes[class].1.iter().map(|error| error * error).sum());
        let excess = classes.iter().map(|(share, _)| share).sum::<f64>() - 1.0;
        let give = excess / variances.iter().sum::<f64>().max(1e-12);
        let shares: Classes = from_fn(|class| (classes[class].0 - give * variances[class]).max(0.0));
        let residuals = (0..self.sample.len()).map(|row| from_fn(|class| classes[class].1[row]));
        Some((shares.map(|share| share / shares.iter().sum::<f64>()), residuals.collect()))
    }

    /// PPI++ for one class: the sample's share, moved by as much of the gap between the model's
    /// mean on all rows and on the sample as the model has earned.
    pub(super) fn powered(&self, class: usize) -> (f64, Vec<f64>) {
        let total: f64 = self.sample.iter().map(|row| row.weight).sum();
        let mean =
            |of: &dyn Fn(&Checked) -> f64| self.sample.iter().map(|row| row.weight * of(row)).sum::<f64>() / total;
        let (truth, predicted) = (mean(&|row| row.truth[class]), mean(&|row| row.predicted[class]));
        let (rows, everywhere) = (f64::from(self.covered.rows), self.covered.predicted[class] / self.covered.weight);
        let variance = (self.covered.squared[class] / self.covered.weight - everywhere.powi(2)) * rows / (rows - 1.0);
        let covariance = mean(&|row| (row.truth[class] - truth) * (row.predicted[class] - predicted));
        let most = rows / (rows - self.sample.len() as f64);
        let lambda = if variance > 1e-9 { (covariance / variance).clamp(0.0, most) } else { 0.0 };
        let residual = |row: &Checked| (row.truth[class] - truth) - lambda * (row.predicted[class] - predicted);
        let errors = self.sample.iter().map(|row| row.weight / total * residual(row));
        (truth + lambda * (everywhere - predicted), errors.collect())
    }

    /// How far the truth may lie below and above an estimate with these errors.
    ///
    /// The textbook interval fails when the sample happens to hold few of the model's mistakes. So,
    /// as in Wilson's, the variance is allowed to grow with the distance, at the rate that the skew of
    /// the errors gives; and one mistake each way is counted that the sample did not show.
    fn reach(&self, errors: &[f64], inside: f64) -> [f64; 2] {
        let sum = |of: &dyn Fn(&Checked) -> f64| self.sample.iter().map(of).sum::<f64>();
        let squares = sum(&|row| row.weight.powi(2));
        let unseen = sum(&|row| row.weight.powi(2) * (1.0 - row.chance).max(0.0)) / squares;
        if unseen == 0.0 || self.labelled() == self.covered.rows {
            return [0.0; 2];
        }
        // Unequal weights make a sample worth fewer labels, even if it missed the heavy rows.
        let evenness = self.covered.weight.powi(2) / self.covered.squared_weight / f64::from(self.covered.rows);
        let worth = inside * (sum(&|row| row.weight).powi(2) / squares).min(evenness * self.sample.len() as f64);
        let Some(student) = StudentsT::new(0.0, 1.0, worth - 1.0).ok().filter(|_| worth >= 1.5) else {
            return [1.0; 2];
        };
        let (z, ghost) = (student.inverse_cdf(0.975), 1.0 / worth);
        let [second, third] = [2, 3].map(|power| errors.iter().map(|error| error.powi(power)).sum::<f64>());
        let variance = (second * worth / (worth - 1.0) + 0.75 * ghost.powi(2)) * unseen;
        [-third, third].map(|third| {
            let growth = ((third + ghost.powi(3)) / (second + ghost.powi(2))).max(0.0) * unseen * z * z / 2.0;
            growth + (z * z * variance + growth * growth).sqrt()
        })
    }
}
