//! From a LLaMA-architecture model in safetensors to a quantized GGUF.

mod vocabulary;

use std::f32::consts::TAU;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

pub use candle_core::quantized::GgmlDType;
use candle_core::quantized::QTensor;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use edda_core::{OrFixable, Progress, Result, fixable};
use rayon::prelude::*;
use serde::Deserialize;

/// Below this width a model is small enough to keep in eight bits, and too fragile for four.
const NARROWEST_FOR_FOUR_BITS: u32 = 1536;

const LAYER_TENSORS: [(&str, &str); 9] = [
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("post_attention_layernorm", "ffn_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: u32,
    vocab_size: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    rope_scaling: Option<RopeScaling>,
    #[serde(default)]
    tie_word_embeddings: bool,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
}

#[derive(Deserialize)]
#[serde(tag = "rope_type", rename_all = "lowercase")]
enum RopeScaling {
    Llama3 { factor: f32, low_freq_factor: f32, high_freq_factor: f32, original_max_position_embeddings: f32 },
}

/// Writes `folder`'s model to `output`. Without a `format`, large models get Q4_0, for which
/// llama.cpp has its fastest kernels, and small ones Q8_0.
pub fn llama(folder: &Path, output: &Path, format: Option<GgmlDType>, progress: &Progress) -> Result<()> {
    let config: Config = read_json(folder, "config.json")?;
    if config.attention_bias || config.mlp_bias || config.num_attention_heads == 0 {
        return Err(fixable!("{} is not a plain LLaMA. Add this model as a GGUF file.", folder.display()));
    }
    let format =
        format.unwrap_or(if config.hidden_size < NARROWEST_FOR_FOUR_BITS { GgmlDType::Q8_0 } else { GgmlDType::Q4_0 });
    let mut metadata = config.metadata();
    metadata.extend(vocabulary::metadata(folder, config.vocab_size)?);

    let damaged = |cause: &dyn std::fmt::Display| {
        format!("The weights in {} are unusable ({cause}). Get the model again.", folder.display())
    };
    let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let shards: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "safetensors")).collect();
    #[allow(unsafe_code)]
    // SAFETY: the mapping is only read, and lasts only as long as this conversion.
    let weights = unsafe { MmapedSafetensors::multi(&shards) }.or_fixable(damaged)?;

    let names = config.tensor_names();
    progress.begin("Converting the model", names.len());
    let mut tensors = Vec::new();
    for group in names.chunks(LAYER_TENSORS.len()) {
        let converted = group.par_iter().map(|(from, to)| {
            let tensor = weights.load(from, &Device::Cpu)?.to_dtype(DType::F32)?;
            Ok((to.as_str(), config.quantize(to, tensor, format)?))
        });
        tensors.extend(converted.collect::<candle_core::Result<Vec<_>>>().or_fixable(damaged)?);
        progress.advance(group.len())?;
    }
    if let Some(factors) = config.rope_factors() {
        tensors.push(("rope_freqs.weight", QTensor::quantize(&Tensor::new(factors, &Device::Cpu)?, GgmlDType::F32)?));
    }

    let write = || -> Result<()> {
        let mut file = BufWriter::new(File::create(output)?);
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (*key, value)).collect();
        gguf_file::write(
            &mut file,
            &metadata,
            &tensors.iter().map(|(name, tensor)| (*name, tensor)).collect::<Vec<_>>(),
        )?;
        Ok(file.into_inner()?.sync_all()?)
    };
    write().or_fixable(|cause| format!("Cannot write {}: {cause}. Check the free disk space.", output.display()))
}

impl Config {
    fn head_size(&self) -> u32 {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    fn metadata(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("general.architecture", Value::String("llama".into())),
            ("llama.context_length", Value::U32(self.max_position_embeddings)),
            ("llama.embedding_length", Value::U32(self.hidden_size)),
            ("llama.block_count", Value::U32(self.num_hidden_layers)),
            ("llama.feed_forward_length", Value::U32(self.intermediate_size)),
            ("llama.vocab_size", Value::U32(self.vocab_size)),
            ("llama.attention.head_count", Value::U32(self.num_attention_heads)),
            ("llama.attention.head_count_kv", Value::U32(self.num_key_value_heads.unwrap_or(self.num_attention_heads))),
            ("llama.attention.key_length", Value::U32(self.head_size())),
            ("llama.attention.value_length", Value::U32(self.head_size())),
            ("llama.attention.layer_norm_rms_epsilon", Value::F32(self.rms_norm_eps)),
            ("llama.rope.dimension_count", Value::U32(self.head_size())),
            ("llama.rope.freq_base", Value::F32(self.rope_theta)),
        ]
    }

    /// Each tensor's published name and its GGUF name.
    fn tensor_names(&self) -> Vec<(String, String)> {
        let mut names = vec![
            ("model.embed_tokens".to_string(), "token_embd".to_string()),
            ("model.norm".into(), "output_norm".into()),
        ];
        if !self.tie_word_embeddings {
            names.push(("lm_head".into(), "output".into()));
        }
        for layer in 0..self.num_hidden_layers {
            names.extend(
                LAYER_TENSORS.map(|(from, to)| (format!("model.layers.{layer}.{from}"), format!("blk.{layer}.{to}"))),
            );
        }
        names.into_iter().map(|(from, to)| (from + ".weight", to + ".weight")).collect()
    }

    fn quantize(&self, name: &str, mut tensor: Tensor, format: GgmlDType) -> candle_core::Result<QTensor> {
        // llama.cpp rotates neighbouring pairs of a head's values, where the original pairs its two halves.
        if name.contains("attn_q") || name.contains("attn_k") {
            let halves = tensor.reshape(((), 2, self.head_size() as usize / 2, tensor.dim(1)?))?;
            tensor = halves.transpose(1, 2)?.reshape(tensor.shape())?;
        }
        let format = match format {
            _ if tensor.rank() == 1 => GgmlDType::F32,
            // Every word's probability comes straight from this table, so four bits would show.
            GgmlDType::Q4_0 if !name.starts_with("blk.") => GgmlDType::Q8_0,
            format => format,
        };
        QTensor::quantize(&tensor, format)
    }

    /// Llama 3.1 and later slow the low frequencies down, each by its own factor.
    fn rope_factors(&self) -> Option<Vec<f32>> {
        let RopeScaling::Llama3 {
            factor,
            low_freq_factor: low,
            high_freq_factor: high,
            original_max_position_embeddings,
        } = self.rope_scaling.as_ref()?;
        let factors = (0..self.head_size()).step_by(2).map(|index| {
            let wavelength = TAU * self.rope_theta.powf(index as f32 / self.head_size() as f32);
            let kept = ((original_max_position_embeddings / wavelength - low) / (high - low)).clamp(0.0, 1.0);
            ((1.0 - kept) / factor + kept).recip()
        });
        Some(factors.collect())
    }
}

pub(crate) fn read_json<T: serde::de::DeserializeOwned>(folder: &Path, file: &str) -> Result<T> {
    let path = folder.join(file);
    let unusable = |cause: &dyn std::fmt::Display| {
        format!("Cannot use {}: {cause}. Give a whole model folder, or a GGUF file.", path.display())
    };
    serde_json::from_slice(&fs::read(&path).or_fixable(unusable)?).or_fixable(unusable)
}
