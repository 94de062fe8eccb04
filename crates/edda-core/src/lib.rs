//! The words that every other crate shares. Nothing here touches a file or a model.

pub mod clusters;
pub mod copies;
mod error;
pub mod generated;
pub mod gpu;
mod hash;
pub mod metrics;
mod pair;
pub mod passages;
mod progress;
mod rule;
pub mod screen;
mod stance;
pub mod statistics;
pub mod words;

pub use error::{Error, OrFixable, Result};
pub use hash::{digest, fingerprint, seed_from};
pub use pair::{Example, Explanation, Pair, Verdict};
pub use progress::{CurvePoint, Progress, Status};
pub use rule::{Blind, Rule};
pub use stance::{Label, Probabilities, Stance};
