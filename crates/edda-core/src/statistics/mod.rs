//! Figures with 95% intervals. `docs/totals.md` gives the formulas.

mod agreement;
mod shares;
#[cfg(test)]
mod tests;

pub use agreement::Agreement;
use serde::{Deserialize, Serialize};
pub use shares::{Denominator, Standing, Tally};
use specta::Type;

use crate::Stance;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct Estimate {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// How far the interval reaches on its longer side.
    pub fn margin(self) -> f64 {
        (self.estimate - self.low).max(self.high - self.estimate)
    }

    /// The difference from an independent estimate, by Newcombe's method, which keeps lopsided intervals so.
    pub fn minus(self, other: Self) -> Self {
        let estimate = self.estimate - other.estimate;
        Self {
            estimate,
            low: estimate - (self.estimate - self.low).hypot(other.high - other.estimate),
            high: estimate + (self.high - self.estimate).hypot(other.estimate - other.low),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct ByStance<T> {
    pub favor: T,
    pub against: T,
    pub neutral: T,
}

impl<T> ByStance<T> {
    pub fn from_fn(of: impl FnMut(usize) -> T) -> Self {
        let [favor, against, neutral] = std::array::from_fn(of);
        Self { favor, against, neutral }
    }

    /// In the order of [`Stance::ALL`].
    pub fn to_array(self) -> [T; Stance::ALL.len()] {
        [self.favor, self.against, self.neutral]
    }
}

/// About how many labels bring a margin down to `wanted`, given the one that `labelled` of `rows` gave.
pub fn labels_for(wanted: f64, margin: f64, labelled: u32, rows: u32) -> u32 {
    /// Below this, a margin says more about the lack of labels than about the classifier.
    const TELLING: u32 = 20;
    let (n, all) = (f64::from(labelled), f64::from(rows));
    if margin <= wanted || labelled >= rows {
        return labelled;
    }
    // The squared margin that one label would give. At worst it is that of a coin.
    let spread = if labelled < TELLING { 1.0 } else { margin.powi(2) * n / (1.0 - n / all) };
    ((1.0 / (wanted.powi(2) / spread + 1.0 / all)).ceil() as u32).clamp(labelled + 1, rows)
}
