//! The rationales that REN reads.

use std::collections::HashMap;
use std::sync::OnceLock;

use edda_augment::prompts::Step;
use edda_augment::vote::Bias;
use edda_core::{Blind, Pair, Progress, Result};
use edda_store::Project;
use itertools::Itertools;
use serde_json::json;

use crate::llm::{LLM_BATCH, Writer, once};
use crate::memo::Memo;

/// Writes blind rationales, and only ever from a pair, which holds no label.
pub(crate) struct Rationales {
    memo: Memo<Blind>,
    bias: OnceLock<Bias>,
}

impl Rationales {
    pub fn new(writer: &Writer) -> Self {
        Self {
            memo: Memo::new(json!({"kind": "blind rationale", "by": writer.origin(&[Step::EncodeBlind])})),
            bias: OnceLock::new(),
        }
    }

    pub fn of(
        &self,
        writer: &Writer,
        project: Option<&Project>,
        pairs: &[Pair],
        progress: &Progress,
    ) -> Result<Vec<Blind>> {
        self.memo.get(project, pairs, progress, |pairs| {
            let bias = once(&self.bias, || writer.prompted().rule_bias(progress))?;
            writer.prompted().encode_blind(pairs, bias, progress)
        })
    }

    /// A stage of its own, for any number of pairs, saved as it goes.
    pub fn of_all(writer: &Writer, project: &Project, pairs: &[&Pair], progress: &Progress) -> Result<Vec<Blind>> {
        progress.begin("Writing rationales", pairs.len());
        // In order of text, so that the targets of one text share its part of the prompt.
        let (rationales, sorted) = (
            Self::new(writer),
            pairs.iter().map(|pair| (*pair).clone()).sorted_by(|a, b| a.text.cmp(&b.text)).collect_vec(),
        );
        let mut rules = HashMap::new();
        for batch in sorted.chunks(2 * LLM_BATCH) {
            rules.extend(batch.iter().zip(rationales.of(writer, Some(project), batch, progress)?));
        }
        Ok(pairs.iter().map(|pair| rules[pair].clone()).collect())
    }
}
