//! `x · Wᵀ + b`, with a low-rank adapter (LoRA) beside `W` if the checkpoint has one.

use std::sync::Arc;

use candle_core::Tensor;
use edda_core::Result;
use edda_kernels::int8;
use edda_kernels::matrix::{Matrix, add_transposed};

use super::{Floats, Precision, attach, can_fuse};
use crate::checkpoint::Weights;

pub const RANK: usize = 16;
/// LoRA's alpha over its rank.
const GAIN: f32 = 2.0;

pub struct Linear {
    product: Product,
    adapter: Option<Adapter>,
}

struct Adapter {
    /// `inputs` by [`RANK`].
    down: Tensor,
    /// [`RANK`] by `outputs`.
    up: Tensor,
}

enum Product {
    Composed { weight: Tensor, bias: Tensor },
    Fused { forward: Box<Kernel>, backward: Option<Arc<Kernel>> },
}

impl Linear {
    /// Also returns the weight and bias as published, without the adapter.
    pub fn load(weights: Weights, name: &str, shape: [usize; 2], precision: Precision) -> Result<(Self, [Tensor; 2])> {
        let [outputs, inputs] = shape;
        let get = |leaf: &str, shape: &[usize]| weights.get(&format!("{name}.{leaf}"), shape);
        let (weight, bias) = (get("weight", &shape)?, get("bias", &[outputs])?);
        let mut adapter = match weights.learned.contains_key(&format!("{name}.down")) {
            true => Some(Adapter { down: get("down", &[inputs, RANK])?, up: get("up", &[RANK, outputs])? }),
            false => None,
        };
        let product = if can_fuse(&weight) {
            let mut values = Floats::of(&weight).to_vec();
            // An adapter that has finished learning costs nothing once it is added to the weight.
            if let Some(Adapter { down, up }) = adapter.take_if(|adapter| !adapter.down.track_op()) {
                let (down, up) = (Floats::of(&down), Floats::of(&up));
                Matrix::new(&up, outputs).t().add_product(Matrix::new(&down, RANK).t(), GAIN, &mut values, inputs);
            }
            let backward = adapter.is_some().then(|| {
                let mut transposed = vec![0.0; values.len()];
                add_transposed(&values, inputs, shape, &mut transposed, outputs);
                Arc::new(Kernel::new(transposed, vec![0.0; inputs], precision))
            });
            Product::Fused { forward: Box::new(Kernel::new(values, bias.to_vec1()?, precision)), backward }
        } else {
            Product::Composed { weight: weight.clone(), bias: bias.clone() }
        };
        Ok((Self { product, adapter }, [weight, bias]))
    }

    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match &self.product {
            Product::Composed { weight, bias } => {
                let y = x.matmul(&weight.t()?)?.broadcast_add(bias)?;
                let Some(Adapter { down, up }) = &self.adapter else { return Ok(y) };
                Ok((y + (x.matmul(down)? * f64::from(GAIN))?.matmul(up)?)?)
            }
            Product::Fused { forward, backward } => {
                let (y, shape) = (forward.apply(&Floats::of(x)), (x.dim(0)?, forward.bias.len()));
                match self.adapter.as_ref().zip(backward.clone()) {
                    Some((adapter, backward)) => adapter.add_to(y, x, backward),
                    None => Ok(Tensor::from_vec(y, shape, x.device())?),
                }
            }
        }
    }
}

impl Adapter {
    /// The frozen weight needs no gradient, so the backward pass is one more product like the forward one.
    fn add_to(&self, mut y: Vec<f32>, x: &Tensor, transposed: Arc<Kernel>) -> Result<Tensor> {
        let ((rows, inputs), outputs, deeper) = (x.dims2()?, self.up.dim(1)?, x.track_op());
        let low = Matrix::new(&Floats::of(x), inputs).times(Matrix::new(&Floats::of(&self.down), RANK), GAIN);
        Matrix::new(&low, RANK).add_product(Matrix::new(&Floats::of(&self.up), outputs), 1.0, &mut y, outputs);
        attach(&[x, &self.down, &self.up], y, (rows, outputs), move |[x, down, up], upstream| {
            let pulled = Matrix::new(upstream, outputs).times(Matrix::new(up, outputs).t(), GAIN);
            let (pulled, mut of_x) = (Matrix::new(&pulled, RANK), Vec::new());
            if deeper {
                of_x = transposed.apply(upstream);
                pulled.add_product(Matrix::new(down, RANK).t(), 1.0, &mut of_x, inputs);
            }
            let of_down = Matrix::new(x, inputs).t().times(pulled, 1.0);
            let of_up = Matrix::new(&low, RANK).t().times(Matrix::new(upstream, outputs), 1.0);
            vec![of_x, of_down, of_up]
        })
    }
}

struct Kernel {
    weight: Packed,
    bias: Vec<f32>,
}

enum Packed {
    Int8(int8::Weights),
    F32(Vec<f32>),
}

impl Kernel {
    fn new(weight: Vec<f32>, bias: Vec<f32>, precision: Precision) -> Self {
        let packed = (precision == Precision::Int8).then(|| int8::Weights::new(&weight, weight.len() / bias.len()));
        Self { weight: packed.flatten().map_or(Packed::F32(weight), Packed::Int8), bias }
    }

    fn apply(&self, x: &[f32]) -> Vec<f32> {
        match &self.weight {
            Packed::Int8(weight) => weight.apply(x, &self.bias),
            Packed::F32(weight) => {
                let inputs = weight.len() / self.bias.len();
                let mut y = self.bias.repeat(x.len() / inputs);
                Matrix::new(x, inputs).add_product(Matrix::new(weight, inputs).t(), 1.0, &mut y, self.bias.len());
                y
            }
        }
    }
}
