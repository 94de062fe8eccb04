//! What the user has said about the GPU, for the LLM and the classifier alike.

use std::env;

use crate::{OrFixable, Result};

/// `off` keeps everything on the processor. `all` also puts the classifier on Metal.
pub const SWITCH: &str = "EDDA_GPU";

pub fn is_off() -> bool {
    env::var(SWITCH).is_ok_and(|wish| wish.eq_ignore_ascii_case("off"))
}

pub fn is_for_all() -> bool {
    env::var(SWITCH).is_ok_and(|wish| wish.eq_ignore_ascii_case("all"))
}

/// How much of the GPU's memory the LLM may take.
pub fn most_megabytes() -> Result<u64> {
    let limit = env::var("EDDA_GPU_MB").map_or(Ok(u64::MAX), |limit| limit.trim().parse());
    limit.or_fixable(|_| "EDDA_GPU_MB must be a whole number of megabytes.".into())
}
