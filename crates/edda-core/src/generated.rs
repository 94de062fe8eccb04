//! A generated row, with the whole chain that led to it.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::Display;

use crate::{Pair, Probabilities, Rule, Stance};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Generated {
    /// Counted from 1 among the analyst's rows. Zero, with an empty `source` text, if no row took
    /// this stance and the reason was invented.
    pub source_row: u32,
    pub source: Pair,
    /// The fingerprints of the other texts that the decoder was shown, for their style.
    pub styled_on: Vec<String>,
    /// The encoder's rule for the source, before any word was swapped.
    pub rule: Rule,
    pub swaps: Vec<Swap>,
    pub pair: Pair,
    /// Empty when the filter dropped the text before the vote.
    pub votes: Vec<Vote>,
    pub stance: Stance,
    pub dropped: Option<Dropped>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Swap {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct Vote {
    pub voter: Voter,
    pub weight: f32,
    pub probabilities: Probabilities,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Voter {
    /// The stance that the decoder was asked to write.
    Intended,
    Classifier,
    Llm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Type, Display)]
#[serde(rename_all = "camelCase")]
pub enum Dropped {
    #[strum(to_string = "too short")]
    TooShort,
    #[strum(to_string = "refusal")]
    Refusal,
    #[strum(to_string = "echo of the prompt")]
    Echo,
    #[strum(to_string = "near-copy")]
    NearCopy,
    #[strum(to_string = "split vote")]
    SplitVote,
}
