//! How well two sets of labels agree: a person's and the model's, or two people's.

use std::array::from_fn;

use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand_distr::Gamma;
use serde::Serialize;
use specta::Type;

use super::{ByStance, Estimate};
use crate::Stance;

const DRAWS: usize = 2000;
/// Added to each cell when drawing, so that a mistake which the sample lacks is not taken for impossible.
const PRIOR: f64 = 0.2;

type Matrix = [[f64; 3]; 3];

/// A figure is `None` where it is undefined, as kappa is if both always give the same one stance.
#[derive(Debug, Clone, PartialEq, Serialize, Type)]
pub struct Agreement {
    pub rows: u32,
    pub accuracy: Option<Estimate>,
    pub f1: ByStance<Option<Estimate>>,
    /// Cohen's.
    pub kappa: Option<Estimate>,
    /// Krippendorff's, for nominal data.
    pub alpha: Option<Estimate>,
    /// Rows are the first labels and columns the second, both as favor, against, neutral.
    pub confusion: [[u32; 3]; 3],
}

impl Agreement {
    /// The intervals are those of a seeded Bayesian bootstrap.
    pub fn new(pairs: impl IntoIterator<Item = (Stance, Stance)>) -> Self {
        let mut confusion = [[0_u32; 3]; 3];
        pairs.into_iter().for_each(|(first, second)| confusion[first as usize][second as usize] += 1);
        let (counts, mut random) = (confusion.map(|row| row.map(f64::from)), ChaCha8Rng::seed_from_u64(0));
        let mut redraw = |count: f64| Gamma::new(count + PRIOR, 1.0).map_or(count, |gamma| gamma.sample(&mut random));
        let draws = (0..DRAWS).map(|_| counts.map(|row| row.map(&mut redraw))).collect_vec();
        let figure = |of: &dyn Fn(&Matrix) -> f64| {
            let estimate = Some(of(&counts)).filter(|estimate| estimate.is_finite())?;
            let drawn = draws.iter().map(of).sorted_by(f64::total_cmp).collect_vec();
            Some(Estimate {
                estimate,
                low: drawn[DRAWS / 40].min(estimate),
                high: drawn[DRAWS - 1 - DRAWS / 40].max(estimate),
            })
        };
        Self {
            rows: confusion.as_flattened().iter().sum(),
            accuracy: figure(&accuracy),
            f1: ByStance::from_fn(|at| {
                figure(&|matrix| 2.0 * matrix[at][at] / margins(matrix)[at].iter().sum::<f64>())
            }),
            kappa: figure(&kappa),
            alpha: figure(&alpha),
            confusion,
        }
    }
}

fn total(matrix: &Matrix) -> f64 {
    matrix.as_flattened().iter().sum()
}

/// For each stance, how often the first and the second gave it.
fn margins(matrix: &Matrix) -> [[f64; 2]; 3] {
    from_fn(|at| [matrix[at].iter().sum(), matrix.iter().map(|row| row[at]).sum()])
}

fn accuracy(matrix: &Matrix) -> f64 {
    (0..3).map(|at| matrix[at][at]).sum::<f64>() / total(matrix)
}

fn kappa(matrix: &Matrix) -> f64 {
    let by_chance = margins(matrix).iter().map(|[first, second]| first * second).sum::<f64>() / total(matrix).powi(2);
    (accuracy(matrix) - by_chance) / (1.0 - by_chance)
}

fn alpha(matrix: &Matrix) -> f64 {
    let values = 2.0 * total(matrix);
    let alike = margins(matrix).iter().map(|[first, second]| (first + second).powi(2)).sum::<f64>();
    1.0 - (1.0 - accuracy(matrix)) * values * (values - 1.0) / (values * values - alike)
}
