//! What Edda asks of an LLM, and what answers: a llama.cpp process, or the organisation's own servers.

mod local;
mod protocol;
mod server;
pub mod worker;

use edda_core::{Progress, Result};
pub use local::LocalLlm;
use serde::{Deserialize, Serialize};
pub use server::ServerLlm;

pub trait Llm: Send + Sync {
    /// An outcome for each request, in order. Requests that begin alike share the work for what
    /// they have in common. Each one finished advances `progress` by one.
    fn complete(&self, requests: &[Request], progress: &Progress) -> Result<Vec<Outcome>>;
}

/// Where a local LLM runs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Placement {
    pub gpu: Option<String>,
    /// Why not all of it is on a GPU.
    pub remark: Option<String>,
    /// Whether there is a GPU, and it failed or is too small.
    pub is_setback: bool,
}

impl Placement {
    fn processor(because: &str) -> Self {
        Self { remark: Some(because.into()), ..Self::default() }
    }

    fn after_failure(when: &str) -> Self {
        let because = format!("The GPU or its driver failed {when}, so the LLM runs on the processor.");
        Self { is_setback: true, ..Self::processor(&because) }
    }
}

/// A reply, or why this one request could not be answered.
pub type Outcome = Result<Reply, String>;

/// A chat to continue: by writing, by choosing among options, or by one and then the other.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub messages: Vec<Message>,
    /// The first words of the answer, which the model is given and need not write.
    pub opening: String,
    pub write: Option<Write>,
    pub choose: Option<Choose>,
}

/// A message's content is always plain text, whatever control tokens it spells.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Write {
    /// In GBNF.
    pub grammar: Option<String>,
    /// Writing ends before the first of these characters.
    pub stop: String,
    pub max_tokens: usize,
    /// Zero always takes the likeliest token.
    pub temperature: f32,
    pub seed: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Choose {
    /// Fixed words between what was written and the choice.
    pub lead: String,
    /// Told apart by their first tokens, in one step.
    pub options: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Whether writing ran into `max_tokens`.
    pub cut_short: bool,
    /// For the options, summing to one.
    pub probabilities: Vec<f32>,
}
