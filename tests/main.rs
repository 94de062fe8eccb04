//! Journeys through the real `edda` binary, the real LLM worker and the real window.
//! Tests marked `#[ignore]` need the full-size models, and run in `./dev test slow`.

mod analyze;
mod bad_input;
mod conversion;
mod experiments;
mod full_size;
mod gpu;
mod improve;
mod kills;
mod limits;
mod llm;
mod models;
mod privacy;
mod servers;
mod support;
mod totals;
mod window;
