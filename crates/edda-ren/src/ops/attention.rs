//! Self-attention over texts that lie end to end, without padding.

use std::ops::Range;
use std::sync::Arc;

use candle_core::{D, Tensor};
use edda_core::Result;
use edda_kernels::attention as kernel;

use super::{Floats, attach, can_fuse};
use crate::config::{Config, Family};

/// Which tokens' results are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    First,
}

impl Keep {
    fn count(self, tokens: usize) -> usize {
        if self == Self::All { tokens } else { 1 }
    }
}

pub enum Attention {
    /// The relative positions are projected anew in each pass, because their weights may be learning.
    Composed {
        config: Config,
        projection: [Tensor; 2],
    },
    Fused(Arc<kernel::Attention>),
}

impl Attention {
    /// `projection` is the query, key and value weight and bias. Adapters act on content alone, so
    /// with frozen weights the `relative` embeddings are projected once and for all.
    pub fn new(config: &Config, projection: [Tensor; 2], relative: Option<&Tensor>) -> Result<Self> {
        if !can_fuse(&projection[0]) {
            return Ok(Self::Composed { config: config.clone(), projection });
        }
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        let positions = relative.map(|relative| project(&projection, relative)).transpose()?.map(|[queries, keys]| {
            let bucket = |distance| config.bucket(distance);
            kernel::Positions::new(&Floats::of(&keys), &Floats::of(&queries), width, config.window() - 1, bucket)
        });
        Ok(Self::Fused(Arc::new(kernel::Attention { width, heads, scale: scale(config), positions })))
    }

    /// `qkv` has a row for each token, and `texts` says which rows belong together.
    pub fn forward(
        &self,
        qkv: &Tensor,
        texts: &[Range<usize>],
        relative: Option<&Tensor>,
        keep: Keep,
    ) -> Result<Tensor> {
        match self {
            Self::Fused(attention) => fused(attention.clone(), qkv, texts, keep),
            Self::Composed { config, projection } => {
                let positions = relative.map(|relative| project(projection, relative)).transpose()?;
                let contexts = texts.iter().map(|text| {
                    let context = composed(config, &qkv.narrow(0, text.start, text.len())?, positions.as_ref())?;
                    Ok(context.narrow(0, 0, keep.count(text.len()))?)
                });
                Ok(Tensor::cat(&contexts.collect::<Result<Vec<_>>>()?, 0)?)
            }
        }
    }
}

fn scale(config: &Config) -> f32 {
    let terms = if config.model_type == Family::Deberta { 3 } else { 1 };
    ((terms * config.hidden_size / config.num_attention_heads) as f32).sqrt().recip()
}

/// The position queries and position keys, with a column for each bucket.
fn project([weight, bias]: &[Tensor; 2], relative: &Tensor) -> Result<[Tensor; 2]> {
    let width = relative.dim(1)?;
    let part = |start| {
        let product = weight.narrow(0, start, width)?.matmul(&relative.t()?)?;
        product.broadcast_add(&bias.narrow(0, start, width)?.unsqueeze(1)?)
    };
    Ok([part(0)?, part(width)?])
}

fn composed(config: &Config, qkv: &Tensor, positions: Option<&[Tensor; 2]>) -> Result<Tensor> {
    let (tokens, width, heads) = (qkv.dim(0)?, config.hidden_size, config.num_attention_heads);
    let part = |index: usize| {
        qkv.narrow(1, index * width, width)?.reshape((tokens, heads, width / heads))?.transpose(0, 1)?.contiguous()
    };
    let (query, key, value) = (part(0)?, part(1)?, part(2)?);
    let mut scores = query.matmul(&key.t()?)?;
    if let Some([position_queries, position_keys]) = positions {
        let term = |content: &Tensor, table: &Tensor, sign: isize| {
            let distances = (0..tokens * tokens).map(|at| (at / tokens) as isize - (at % tokens) as isize);
            let buckets = Tensor::from_iter(distances.map(|d| config.bucket(sign * d) as u32), qkv.device())?;
            let buckets = buckets.reshape((1, tokens, tokens))?.repeat((heads, 1, 1))?;
            content.matmul(&table.reshape((heads, width / heads, ()))?)?.gather(&buckets, D::Minus1)
        };
        scores = ((scores + term(&query, position_keys, 1)?)? + term(&key, position_queries, -1)?.t()?)?;
    }
    let weights = candle_nn::ops::softmax(&(scores * f64::from(scale(config)))?, D::Minus1)?;
    Ok(weights.matmul(&value)?.transpose(0, 1)?.reshape((tokens, width))?)
}

fn fused(attention: Arc<kernel::Attention>, qkv: &Tensor, texts: &[Range<usize>], keep: Keep) -> Result<Tensor> {
    let (width, values) = (attention.width, Floats::of(qkv));
    let (mut context, mut passes) = (Vec::with_capacity(values.len() / 3), Vec::new());
    for text in texts {
        let input = text.start * 3 * width..text.end * 3 * width;
        let output = context.len()..context.len() + keep.count(text.len()) * width;
        context.resize(output.end, 0.0);
        let weights = attention.forward(&values[input.clone()], &mut context[output.clone()], qkv.track_op());
        passes.push((input, output, weights));
    }
    drop(values);
    let shape = (context.len() / width, width);
    attach(&[qkv], context, shape, move |[qkv, ..], upstream| {
        let mut gradient = vec![0.0; qkv.len()];
        for (input, output, weights) in &passes {
            attention.backward(&qkv[input.clone()], weights, &upstream[output.clone()], &mut gradient[input.clone()]);
        }
        vec![gradient]
    })
}
