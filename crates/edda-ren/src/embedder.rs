//! Sentence embeddings, for telling which texts mean the same.

use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use edda_core::{OrFixable, Progress, Result, words};
use rayon::prelude::*;
use tokenizers::Tokenizer;

use crate::tokens::{internal, load_tokenizer};

/// Half of MiniLM's window, which bounds the time that a long text takes.
const MOST_TOKENS: usize = 256;

pub struct Embedder {
    model: BertModel,
    tokenizer: Tokenizer,
}

impl Embedder {
    /// Loads a sentence-transformers BERT, such as MiniLM.
    pub fn load(folder: &Path) -> Result<Self> {
        let model = || -> Result<BertModel> {
            let config: Config = serde_json::from_slice(&std::fs::read(folder.join("config.json"))?)?;
            let tensors = candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu)?;
            Ok(BertModel::load(VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu), &config)?)
        };
        let model =
            model().or_fixable(|cause| format!("Cannot load {} ({cause}). Fetch it again.", folder.display()))?;
        Ok(Self { model, tokenizer: load_tokenizer(folder)? })
    }

    /// A unit vector for each text, from its beginning if it is long.
    pub fn embed_all(&self, texts: &[&str], progress: &Progress) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        for batch in texts.chunks(32) {
            vectors.extend(batch.par_iter().map(|text| self.embed(text)).collect::<Result<Vec<_>>>()?);
            progress.advance(batch.len())?;
        }
        Ok(vectors)
    }

    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let encoding = self.tokenizer.encode_fast(words::first(text, MOST_TOKENS), true).map_err(internal)?;
        let ids = Tensor::new(&encoding.get_ids()[..encoding.len().min(MOST_TOKENS)], &Device::Cpu)?.unsqueeze(0)?;
        let mean = self.model.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?.mean(0)?;
        Ok(mean.broadcast_div(&mean.sqr()?.sum_all()?.sqrt()?)?.to_vec1()?)
    }
}
