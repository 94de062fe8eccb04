//! Equations 1 to 3 of the paper.
//!
//! The output has four classes, those of [`Label`](edda_core::Label). The last two add up to the
//! paper's neutral, and telling them apart gives `p_addressed`.

use std::collections::BTreeMap;
use std::sync::Arc;

use candle_core::{D, Device, Tensor};
use edda_core::Result;

use crate::backbone::Backbone;
use crate::checkpoint::{Checkpoint, SECOND_ENCODER, Weights};
use crate::config::Family;
use crate::encoder::{Encoder, spans};
use crate::ops::{Dropout, Keep, Precision};
use crate::tokens::Tokens;

pub const CLASSES: usize = 4;
/// The weight of the rationale in equation 2, as in the authors' code.
const LAMBDA: f64 = 0.2;

/// A text with its target, and the blind rationale if there is one.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a Tokens,
    pub rationale: Option<&'a Tokens>,
}

impl Input<'_> {
    pub fn tokens(&self) -> usize {
        self.text.ids.len() + self.rationale.map_or(0, |rationale| rationale.ids.len())
    }
}

pub struct Ren {
    backbone: Arc<Backbone>,
    encoder: Encoder,
    /// Without one, the first reads the rationale too.
    second_encoder: Option<Encoder>,
    pooler: [Tensor; 2],
    /// `Wq`, `Wk` and `Wv`.
    attention: Option<[Tensor; 3]>,
    /// `Wo` and its bias.
    output: [Tensor; 2],
}

impl Ren {
    pub fn load(backbone: Arc<Backbone>, checkpoint: &Checkpoint, precision: Precision) -> Result<Self> {
        let weights = Weights { backbone: &backbone, learned: &checkpoint.tensors };
        let width = backbone.config.hidden_size;
        let square = |name: &str| weights.get(name, &[width, width]);
        let second = checkpoint
            .tensors
            .iter()
            .filter_map(|(name, tensor)| Some((name.strip_prefix(SECOND_ENCODER)?.into(), tensor.clone())));
        let second: BTreeMap<String, Tensor> = second.collect();
        Ok(Self {
            encoder: Encoder::load(weights, precision)?,
            second_encoder: (!second.is_empty())
                .then(|| Encoder::load(Weights { learned: &second, ..weights }, precision))
                .transpose()?,
            pooler: [square("pooler.weight")?, weights.get("pooler.bias", &[width])?],
            attention: match checkpoint.reads_rationales() {
                true => Some([square("ren.query")?, square("ren.key")?, square("ren.value")?]),
                false => None,
            },
            output: [weights.get("ren.output", &[CLASSES, width])?, weights.get("ren.bias", &[CLASSES])?],
            backbone,
        })
    }

    pub fn device(&self) -> &Device {
        &self.backbone.device
    }

    /// The logarithm of equation 2, a row an input: `softmax(Wo (λ Att + hx))`.
    pub fn log_probabilities(&self, inputs: &[Input], dropout: &mut Dropout) -> Result<Tensor> {
        let texts: Vec<_> = inputs.iter().map(|input| input.text).collect();
        let first = self.encoder.forward(&self.backbone, &texts, Keep::First, dropout)?;
        let rationales: Vec<_> = inputs.iter().filter_map(|input| input.rationale).collect();
        let second = self.second_encoder.as_ref().unwrap_or(&self.encoder);
        let states = match self.attention.is_some() && !rationales.is_empty() {
            true => Some(second.forward(&self.backbone, &rationales, Keep::All, dropout)?),
            false => None,
        };
        // Row by row, because an f32 product rounds differently at different heights, and a row's
        // result must not depend on its batch.
        let mut spans = spans(&rationales).into_iter();
        let logits = inputs.iter().enumerate().map(|(row, input)| {
            let mut hx = self.pool(&first.narrow(0, row, 1)?)?;
            let span = input.rationale.and_then(|_| spans.next());
            if let (Some(span), Some(states), Some(attention)) = (span, &states, &self.attention) {
                let att = attend(attention, &hx, &states.narrow(0, span.start, span.len())?)?;
                hx = ((att * LAMBDA)? + hx)?;
            }
            affine(&self.output, &dropout.apply(hx)?)
        });
        Ok(candle_nn::ops::log_softmax(&Tensor::cat(&logits.collect::<Result<Vec<_>>>()?, 0)?, D::Minus1)?)
    }

    /// Equation 3: the cross-entropy against `truths`, summed over the inputs.
    pub fn loss(&self, inputs: &[Input], truths: &[[f32; CLASSES]], dropout: &mut Dropout) -> Result<Tensor> {
        let truths = Tensor::from_slice(truths.as_flattened(), (inputs.len(), CLASSES), &self.backbone.device)?;
        Ok((self.log_probabilities(inputs, dropout)? * truths)?.sum_all()?.neg()?)
    }

    fn pool(&self, first_token: &Tensor) -> Result<Tensor> {
        let pooled = affine(&self.pooler, first_token)?;
        Ok(if self.backbone.config.model_type == Family::Deberta { pooled.gelu_erf()? } else { pooled.tanh()? })
    }
}

/// Equation 1: `softmax([Wq hx] [Wk hr]ᵀ / √d) [Wv hr]`, multiplied in the order that keeps every product one row high.
fn attend([query, key, value]: &[Tensor; 3], hx: &Tensor, hr: &Tensor) -> Result<Tensor> {
    let scores = (hx.matmul(&query.t()?)?.matmul(key)?.matmul(&hr.t()?)? / (hx.dim(1)? as f64).sqrt())?;
    Ok(candle_nn::ops::softmax(&scores, D::Minus1)?.matmul(hr)?.matmul(&value.t()?)?)
}

fn affine([weight, bias]: &[Tensor; 2], x: &Tensor) -> Result<Tensor> {
    Ok(x.matmul(&weight.t()?)?.broadcast_add(bias)?)
}
