use std::sync::Arc;

use candle_core::Tensor;
use edda_core::Result;
use edda_kernels::norm;

use super::{Floats, attach, can_fuse};
use crate::checkpoint::Weights;

/// Layer normalisation of a sum. candle's own module passes no gradient.
pub enum Norm {
    Composed { weight: Tensor, bias: Tensor, epsilon: f32 },
    Fused(Arc<norm::Norm>),
}

impl Norm {
    pub fn load(weights: Weights, name: &str) -> Result<Self> {
        let config = &weights.backbone.config;
        let get = |leaf: &str| weights.get(&format!("{name}.{leaf}"), &[config.hidden_size]);
        let (weight, bias, epsilon) = (get("weight")?, get("bias")?, config.layer_norm_eps);
        Ok(match can_fuse(&weight) {
            true => Self::Fused(Arc::new(norm::Norm { weight: weight.to_vec1()?, bias: bias.to_vec1()?, epsilon })),
            false => Self::Composed { weight, bias, epsilon },
        })
    }

    pub fn forward(&self, x: &Tensor, residual: &Tensor) -> Result<Tensor> {
        match self {
            Self::Composed { weight, bias, epsilon } => {
                Ok(candle_nn::ops::layer_norm_slow(&(x + residual)?, weight, bias, *epsilon)?)
            }
            Self::Fused(norm) => {
                let (y, norm) = (norm.forward(&Floats::of(x), &Floats::of(residual)), norm.clone());
                attach(&[x, residual], y, x.dims2()?, move |[x, residual, _], upstream| {
                    vec![norm.backward(x, residual, upstream); 2]
                })
            }
        }
    }
}
