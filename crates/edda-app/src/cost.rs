//! How long work takes with the compact LLM and a base-size encoder, at the rates in `docs/performance.md`.

use crate::input::Case;

/// Tokens a second, on two cores.
const LLM_RATE: f64 = 45.0;
const TRAINING_RATE: f64 = 600.0;
const JUDGING_RATE: f64 = 1500.0;

pub(crate) fn tokens<'a>(cases: impl IntoIterator<Item = &'a Case>) -> f64 {
    cases.into_iter().map(|case| 12.0 + case.pair.text.len().min(2000) as f64 / 4.5).sum()
}

/// The tokens of a row that is generated from these.
pub(crate) fn generated_tokens(cases: &[Case]) -> f64 {
    (tokens(cases) / cases.len().max(1) as f64).min(80.0)
}

pub(crate) fn generating(count: u32, from: &[Case]) -> f64 {
    llm(f64::from(count) * (100.0 + 2.5 * generated_tokens(from)) + if count > 0 { 1500.0 } else { 0.0 })
}

pub(crate) fn llm(tokens: f64) -> f64 {
    here(tokens / LLM_RATE)
}

pub(crate) fn training(tokens: f64) -> f64 {
    here(tokens / TRAINING_RATE)
}

pub(crate) fn judging(tokens: f64) -> f64 {
    here(tokens / JUDGING_RATE)
}

fn here(seconds_on_two_cores: f64) -> f64 {
    let cores = std::thread::available_parallelism().map_or(2, usize::from) as f64;
    seconds_on_two_cores / (cores / 2.0).powf(0.7)
}
