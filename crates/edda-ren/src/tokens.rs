//! From a pair to the encoder's input: `[CLS] context text [SEP] hypothesis [SEP]`.

use std::path::Path;

use edda_core::{Blind, Error, OrFixable, Pair, Result};
use tokenizers::{Encoding, Tokenizer, TruncationDirection};

use crate::backbone::Backbone;

/// Room for the special tokens of any of the three families.
const SPECIAL_TOKENS: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub types: Vec<u32>,
}

/// A pair as the encoder reads it.
pub struct Reading {
    /// One for most texts, overlapping parts for a long one, and none if the target is too long.
    pub parts: Vec<Tokens>,
    pub context_was_cut: bool,
}

pub struct Reader {
    tokenizer: Tokenizer,
    hypothesis: String,
    window: usize,
}

/// A folder's tokenizer, set so that it cuts and pads nothing, and a "[SEP]" in a text is only text.
pub fn load_tokenizer(folder: &Path) -> Result<Tokenizer> {
    let path = folder.join("tokenizer.json");
    let mut tokenizer = Tokenizer::from_file(&path)
        .or_fixable(|cause| format!("Cannot read {} ({cause}). Fetch or add the model again.", path.display()))?;
    tokenizer.with_padding(None).with_truncation(None).map_err(internal)?;
    tokenizer.set_encode_special_tokens(true);
    Ok(tokenizer)
}

pub fn internal(error: tokenizers::Error) -> Error {
    Error::Internal(error.to_string())
}

impl Reader {
    pub fn load(backbone: &Backbone, hypothesis: &str) -> Result<Self> {
        Ok(Self {
            tokenizer: load_tokenizer(&backbone.folder)?,
            hypothesis: hypothesis.into(),
            window: backbone.config.window(),
        })
    }

    pub fn pair(&self, pair: &Pair) -> Result<Reading> {
        let target = pair.target.trim().trim_end_matches('.');
        let hypothesis = self.encode(&self.hypothesis.replace("{target}", target))?;
        if hypothesis.len() > self.window / 2 {
            return Ok(Reading { parts: Vec::new(), context_was_cut: false });
        }
        let mut context = match pair.context.trim() {
            "" => Encoding::default(),
            context => self.encode(&format!("Question: {context} Answer:"))?,
        };
        context.truncate(self.window / 4, 0, TruncationDirection::Left);
        let context_was_cut = !context.take_overflowing().is_empty();

        let mut text = self.encode(&pair.text)?;
        let room = self.window - hypothesis.len() - context.len() - SPECIAL_TOKENS;
        if text.len() > room {
            // Parts of half a window are nearer to the length of the training texts, and faster.
            let length = room.min(self.window / 2);
            text.truncate(length, length / 5, TruncationDirection::Right);
        }
        let later = text.take_overflowing();
        let parts = std::iter::once(text).chain(later);
        let parts =
            parts.map(|part| self.finish(Encoding::merge([context.clone(), part], false), Some(hypothesis.clone())));
        Ok(Reading { parts: parts.collect::<Result<_>>()?, context_was_cut })
    }

    pub fn rationale(&self, Blind(rule): &Blind) -> Result<Tokens> {
        let mut rule = self.encode(&rule.to_string())?;
        rule.truncate(self.window - SPECIAL_TOKENS, 0, TruncationDirection::Left);
        rule.take_overflowing();
        self.finish(rule, None)
    }

    fn encode(&self, text: &str) -> Result<Encoding> {
        self.tokenizer.encode_fast(text, false).map_err(internal)
    }

    fn finish(&self, first: Encoding, second: Option<Encoding>) -> Result<Tokens> {
        let whole = self.tokenizer.post_process(first, second, true).map_err(internal)?;
        Ok(Tokens { ids: whole.get_ids().into(), types: whole.get_type_ids().into() })
    }
}
