use std::path::Path;

use edda_core::{OrFixable, Result, fixable};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub enum Family {
    #[serde(rename = "bert")]
    Bert,
    #[serde(rename = "roberta", alias = "xlm-roberta")]
    Roberta,
    /// DeBERTa-v3 has the architecture of v2.
    #[serde(rename = "deberta-v2")]
    Deberta,
}

/// What the encoder needs from a Hugging Face `config.json`.
#[derive(Debug, Clone, Deserialize)]
pub struct Config {
    pub model_type: Family,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: f32,
    #[serde(default)]
    pub type_vocab_size: usize,
    #[serde(default)]
    pub label2id: std::collections::HashMap<String, usize>,
    hidden_act: String,
    #[serde(default)]
    pad_token_id: usize,
    #[serde(default)]
    position_buckets: isize,
    #[serde(default)]
    share_att_key: bool,
    #[serde(default)]
    conv_kernel_size: usize,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let unusable = |cause: &dyn std::fmt::Display| {
            format!("{} is not a usable encoder: {cause}. Choose a DeBERTa-v3, BERT or RoBERTa model.", path.display())
        };
        let config: Self = serde_json::from_slice(&std::fs::read(&path).or_fixable(unusable)?).or_fixable(unusable)?;
        let like_v3 = config.position_buckets > 2 && config.share_att_key && config.conv_kernel_size == 0;
        let supported = config.hidden_act == "gelu"
            && config.num_hidden_layers > 0
            && config.hidden_size > 0
            && config.hidden_size.is_multiple_of(config.num_attention_heads)
            && config.max_position_embeddings >= config.first_position() + 32
            && (config.model_type != Family::Deberta || like_v3);
        if supported { Ok(config) } else { Err(fixable!("{}", unusable(&"its architecture is not supported"))) }
    }

    /// RoBERTa counts positions from just after its padding token.
    pub fn first_position(&self) -> usize {
        if self.model_type == Family::Roberta { self.pad_token_id + 1 } else { 0 }
    }

    /// The most tokens that the encoder reads at once.
    pub fn window(&self) -> usize {
        (self.max_position_embeddings - self.first_position()).min(512)
    }

    pub fn buckets(&self) -> usize {
        2 * self.position_buckets as usize
    }

    /// DeBERTa's embedding row for a distance: exact nearby, logarithmic further off.
    pub fn bucket(&self, distance: isize) -> usize {
        let (span, near) = (self.position_buckets, self.position_buckets / 2);
        let bucket = if distance.abs() <= near {
            distance
        } else {
            let stretch = |length: isize| (length as f32 / near as f32).ln();
            let far = stretch(distance.abs()) / stretch(self.max_position_embeddings as isize - 1);
            ((far * (near - 1) as f32).ceil() as isize + near) * distance.signum()
        };
        (bucket + span).clamp(0, 2 * span - 1) as usize
    }
}
