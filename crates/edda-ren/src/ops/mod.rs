//! The operations beneath the encoder. Each has two forms with the same result: composed from
//! candle's own operations, which runs on any device and trains any tensor, and fused from
//! `edda-kernels`, which is taken on the CPU whenever the operation's weights are frozen.

mod attention;
mod fused;
mod linear;
mod norm;
mod pick;

use candle_core::Tensor;
use edda_core::Result;
use edda_kernels::gelu;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

pub use attention::{Attention, Keep};
use fused::{Floats, attach};
pub use linear::{Linear, RANK};
pub use norm::Norm;

/// How the frozen weights are multiplied.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    Int8,
    F32,
}

/// Every core already has its own rows to work on, through rayon. candle would start a second,
/// spinning pool for large element-wise operations, and only the environment can stop it.
///
/// Call this at the top of `main`, before any thread exists.
#[allow(unsafe_code)]
pub fn share_one_thread_pool() {
    // SAFETY: no other thread can be reading the environment yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
}

fn can_fuse(weight: &Tensor) -> bool {
    weight.device().is_cpu() && !weight.track_op()
}

pub fn gelu(x: &Tensor) -> Result<Tensor> {
    if !x.device().is_cpu() {
        return Ok(x.gelu_erf()?);
    }
    let y = gelu::forward(&Floats::of(x));
    attach(&[x], y, x.dims2()?, |[x, ..], upstream| vec![gelu::backward(x, upstream)])
}

/// candle's own dropout draws from a generator that cannot be seeded.
pub struct Dropout {
    rate: f32,
    random: Xoshiro256PlusPlus,
}

impl Dropout {
    pub fn new(rate: f32, seed: u64) -> Self {
        Self { rate, random: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    pub fn none() -> Self {
        Self::new(0.0, 0)
    }

    pub fn apply(&mut self, x: Tensor) -> Result<Tensor> {
        if self.rate == 0.0 {
            return Ok(x);
        }
        let mut draws = vec![0_u16; x.elem_count()];
        self.random.fill(draws.as_mut_slice());
        let (threshold, boost) = ((self.rate * 65_536.0) as u16, (1.0 - self.rate).recip());
        if !x.device().is_cpu() {
            let kept = draws.iter().map(|draw| u8::from(*draw >= threshold)).collect();
            return Ok(
                (&x * (Tensor::from_vec(kept, x.shape(), x.device())?.to_dtype(x.dtype())? * f64::from(boost))?)?
            );
        }
        let thin = move |values: &[f32]| -> Vec<f32> {
            values.iter().zip(&draws).map(|(value, draw)| value * if *draw < threshold { 0.0 } else { boost }).collect()
        };
        let y = thin(&Floats::of(&x));
        attach(&[&x], y, x.dims2()?, move |_, upstream| vec![thin(upstream)])
    }
}
