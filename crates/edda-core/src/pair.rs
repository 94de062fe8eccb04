use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Blind, Label, Probabilities, Rule, Stance};

/// The question that Edda answers: where does this text stand on this target?
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
pub struct Pair {
    pub text: String,
    pub target: String,
    /// The survey question that the text answers, or the post that it replies to. May be empty.
    pub context: String,
}

impl Pair {
    pub fn new(text: impl Into<String>, target: impl Into<String>) -> Self {
        Self { text: text.into(), target: target.into(), context: String::new() }
    }

    /// The same question about another text, such as a passage of this one.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), target: self.target.clone(), context: self.context.clone() }
    }
}

/// A pair to learn from.
#[derive(Debug, Clone, PartialEq)]
pub struct Example {
    pub pair: Pair,
    pub label: Label,
    pub rationale: Option<Blind>,
}

/// A model's answer. A pair that cannot be judged has no probabilities, and a note that says why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Verdict {
    pub probabilities: Option<Probabilities>,
    pub note: String,
}

impl Verdict {
    pub fn of(probabilities: Probabilities) -> Self {
        Self { probabilities: Some(probabilities), note: String::new() }
    }

    pub fn refused(note: impl Into<String>) -> Self {
        Self { probabilities: None, note: note.into() }
    }

    pub fn stance(&self) -> Option<Stance> {
        self.probabilities.map(Probabilities::stance)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Explanation {
    /// The verbatim passage on which the verdict most depends.
    pub evidence: Option<String>,
    /// Written by the LLM after the verdict, and for it.
    pub rationale: Rule,
}
