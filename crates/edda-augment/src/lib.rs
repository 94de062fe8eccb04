//! EDDA, a file a step: [`encoder`], [`replacement`], [`decoder`], [`vote`] and [`filter`].
//! [`Augmenter`] runs them in turn. Models are known only through [`edda_llm::Llm`] and [`Judge`].
//! The paper's baselines, `tdda` and [`eda`], and its measures of [`diversity`] are here too.

mod augmenter;
pub mod decoder;
pub mod diversity;
pub mod eda;
pub mod encoder;
pub mod filter;
mod naming;
mod plan;
pub mod prompts;
pub mod replacement;
mod tdda;
pub mod vote;

pub use augmenter::{Augmenter, Method, Settings};
use edda_core::{Pair, Progress, Result, Verdict};
use edda_llm::Llm;
pub use plan::Seed;
use prompts::Prompts;

/// A classifier, as far as augmentation needs one.
pub type Judge<'a> = &'a dyn Fn(&[Pair], &Progress) -> Result<Vec<Verdict>>;

/// An LLM with the prompts to put to it. Each LLM step is one of its methods.
#[derive(Clone, Copy)]
pub struct Prompted<'a> {
    pub llm: &'a dyn Llm,
    pub prompts: &'a Prompts,
}
