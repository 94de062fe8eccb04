//! Self-attention over texts that lie end to end, without padding.

use std::ops::Range;
use std::sync::Arc;

use candle_core::{D, Tensor};
use edda_core::Result;
use edda_kernels::attention as kernel;

use super::pick::pick;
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
                composed(config, qkv, texts, positions.as_ref(), keep)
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

/// All texts at once, each padded to the longest, because a GPU's time goes on starting operations.
fn composed(
    config: &Config,
    qkv: &Tensor,
    texts: &[Range<usize>],
    positions: Option<&[Tensor; 2]>,
    keep: Keep,
) -> Result<Tensor> {
    let (width, heads, device) = (config.hidden_size, config.num_attention_heads, qkv.device());
    let (count, longest, size) = (texts.len(), texts.iter().map(Range::len).max().unwrap_or(0), width / heads);
    let places = || texts.iter().flat_map(|text| (0..longest).map(move |at| (text, at)));
    let padded = pick(qkv, places().map(|(text, at)| (at < text.len()).then_some(text.start + at)))?;
    let part = |index: usize| {
        padded
            .narrow(1, index * width, width)?
            .reshape((count, longest, heads, size))?
            .permute((2, 0, 1, 3))?
            .contiguous()
    };
    let (query, key, value) = (part(0)?, part(1)?, part(2)?);
    let mut scores = query.matmul(&key.t()?)?;
    if let Some([position_queries, position_keys]) = positions {
        let term = |content: &Tensor, table: &Tensor, sign: isize| {
            let distances = (1 - longest as isize..longest as isize).rev();
            let by_distance: Vec<_> = distances.map(|distance| config.bucket(sign * distance) as u32).collect();
            let buckets = Tensor::from_iter(by_distance.windows(longest).rev().flatten().copied(), device)?;
            let buckets = buckets.reshape((longest, longest))?.broadcast_left((heads, count))?.contiguous()?;
            let by_bucket = content.reshape((heads, (), size))?.matmul(&table.reshape((heads, size, ()))?)?;
            by_bucket.reshape((heads, count, longest, ()))?.gather(&buckets, D::Minus1)
        };
        scores = ((scores + term(&query, position_keys, 1)?)? + term(&key, position_queries, -1)?.t()?)?;
    }
    let mask = Tensor::from_iter(places().map(|(text, at)| if at < text.len() { 0.0 } else { -1e9_f32 }), device)?;
    let scores = (scores * f64::from(scale(config)))?.broadcast_add(&mask.reshape((1, count, 1, longest))?)?;
    let context = candle_nn::ops::softmax(&scores, D::Minus1)?.matmul(&value)?.permute((1, 2, 0, 3))?;
    let kept = places().zip(0..).filter(|((text, at), _)| *at < keep.count(text.len())).map(|(_, row)| Some(row));
    Ok(pick(&context.reshape((count * longest, width))?, kept)?)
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
