//! The transformer encoder: one definition for DeBERTa-v3, BERT and RoBERTa, training and predicting.

use std::ops::Range;

use candle_core::Tensor;
use edda_core::Result;
use rayon::prelude::*;

use crate::backbone::Backbone;
use crate::checkpoint::Weights;
use crate::config::Family;
use crate::ops::{Attention, Dropout, Keep, Linear, Norm, Precision, gelu};
use crate::tokens::Tokens;

pub struct Encoder {
    positions: Positions,
    norm: Norm,
    layers: Vec<Layer>,
}

enum Positions {
    /// Added to the word embeddings, as in BERT and RoBERTa.
    Absolute { positions: Tensor, types: Tensor },
    /// Read by each layer's attention, as in DeBERTa.
    Relative { embeddings: Tensor, norm: Norm },
}

struct Layer {
    qkv: Linear,
    attention: Attention,
    mix: Linear,
    mix_norm: Norm,
    widen: Linear,
    narrow: Linear,
    narrow_norm: Norm,
}

impl Encoder {
    pub fn load(weights: Weights, precision: Precision) -> Result<Self> {
        let config = &weights.backbone.config;
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let positions = match config.model_type {
            Family::Deberta => Positions::Relative {
                embeddings: weights.get("relative.weight", &[config.buckets(), width])?,
                norm: Norm::load(weights, "relative.norm")?,
            },
            Family::Bert | Family::Roberta => Positions::Absolute {
                positions: weights.get("positions.weight", &[config.max_position_embeddings, width])?,
                types: weights.get("types.weight", &[config.type_vocab_size, width])?,
            },
        };
        let relative = positions.relative()?;
        let layers = (0..config.num_hidden_layers).into_par_iter().map(|layer| {
            let linear = |part: &str, shape| Linear::load(weights, &format!("layer.{layer}.{part}"), shape, precision);
            let norm = |part: &str| Norm::load(weights, &format!("layer.{layer}.{part}"));
            let (qkv, projection) = linear("qkv", [3 * width, width])?;
            Ok(Layer {
                qkv,
                attention: Attention::new(config, projection, relative.as_ref())?,
                mix: linear("mix", [width, width])?.0,
                mix_norm: norm("mix_norm")?,
                widen: linear("widen", [wide, width])?.0,
                narrow: linear("narrow", [width, wide])?.0,
                narrow_norm: norm("narrow_norm")?,
            })
        });
        Ok(Self { layers: layers.collect::<Result<_>>()?, norm: Norm::load(weights, "embeddings.norm")?, positions })
    }

    /// The final states, a row a kept token, with the inputs laid end to end.
    pub fn forward(
        &self,
        backbone: &Backbone,
        inputs: &[&Tokens],
        keep: Keep,
        dropout: &mut Dropout,
    ) -> Result<Tensor> {
        let texts = spans(inputs);
        let relative = self.positions.relative()?;
        let mut x = dropout.apply(self.embed(backbone, inputs)?)?;
        for (depth, layer) in self.layers.iter().enumerate() {
            // Every token is needed until the last layer, where the rest need not be computed.
            let keep = if depth + 1 == self.layers.len() { keep } else { Keep::All };
            let context = layer.attention.forward(&layer.qkv.forward(&x)?, &texts, relative.as_ref(), keep)?;
            if keep == Keep::First {
                x = x.index_select(&Tensor::from_iter(texts.iter().map(|text| text.start as u32), x.device())?, 0)?;
            }
            x = layer.mix_norm.forward(&dropout.apply(layer.mix.forward(&context)?)?, &x)?;
            let inner = gelu(&layer.widen.forward(&x)?)?;
            x = layer.narrow_norm.forward(&dropout.apply(layer.narrow.forward(&inner)?)?, &x)?;
        }
        Ok(x)
    }

    fn embed(&self, backbone: &Backbone, inputs: &[&Tokens]) -> Result<Tensor> {
        let words = backbone.words(&inputs.iter().flat_map(|input| input.ids.iter().copied()).collect::<Vec<_>>())?;
        let Positions::Absolute { positions, types } = &self.positions else {
            return self.norm.forward(&words, &words.zeros_like()?);
        };
        let (first, last_type) = (backbone.config.first_position() as u32, types.dim(0)? as u32 - 1);
        let places = inputs.iter().flat_map(|input| first..first + input.ids.len() as u32);
        let segments = inputs.iter().flat_map(|input| input.types.iter().map(|segment| last_type.min(*segment)));
        let places = positions.index_select(&Tensor::from_iter(places, words.device())?, 0)?;
        let segments = types.index_select(&Tensor::from_iter(segments, words.device())?, 0)?;
        self.norm.forward(&words, &(places + segments)?)
    }
}

impl Positions {
    fn relative(&self) -> Result<Option<Tensor>> {
        let Self::Relative { embeddings, norm } = self else { return Ok(None) };
        norm.forward(embeddings, &embeddings.zeros_like()?).map(Some)
    }
}

/// Where each input lies when all are laid end to end.
pub fn spans(inputs: &[&Tokens]) -> Vec<Range<usize>> {
    let mut end = 0;
    let spans = inputs.iter().map(|input| {
        end += input.ids.len();
        end - input.ids.len()..end
    });
    spans.collect()
}
