//! The exact GELU, `x · Φ(x)`.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use multiversion::multiversion;
use rten_simd::SimdUnaryOp;
use rten_vecmath::{Erf, Exp, Gelu};

/// Small enough that a chunk is still in the first-level cache on its second pass.
const CHUNK: usize = 1024;

pub fn forward(x: &[f32]) -> Vec<f32> {
    let mut y = Vec::with_capacity(x.len());
    for chunk in x.chunks(CHUNK) {
        let start = y.len();
        y.extend_from_slice(chunk);
        Gelu {}.map_mut(&mut y[start..]);
    }
    y
}

/// `upstream · (Φ(x) + x · φ(x))`.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn backward(x: &[f32], upstream: &[f32]) -> Vec<f32> {
    const PEAK: f32 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0;
    let mut gradient = Vec::with_capacity(x.len());
    let (mut erf, mut bell) = ([0.0; CHUNK], [0.0; CHUNK]);
    for (x, upstream) in x.chunks(CHUNK).zip(upstream.chunks(CHUNK)) {
        for ((erf, bell), x) in erf.iter_mut().zip(&mut bell).zip(x) {
            // The floor keeps the exponential clear of subnormal numbers, which are slow.
            (*erf, *bell) = (x * FRAC_1_SQRT_2, (-0.5 * x * x).max(-40.0));
        }
        Erf {}.map_mut(&mut erf[..x.len()]);
        Exp {}.map_mut(&mut bell[..x.len()]);
        let slopes = x.iter().zip(&erf).zip(&bell).map(|((x, erf), bell)| 0.5 + 0.5 * erf + x * bell * PEAK);
        gradient.extend(slopes.zip(upstream).map(|(slope, upstream)| slope * upstream));
    }
    gradient
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_gradient, noise};

    #[test]
    fn values_and_gradients_are_those_of_the_exact_gelu() {
        assert!((forward(&[1.0])[0] - 0.841_345).abs() < 1e-5);
        let (x, upstream): (Vec<_>, _) = (noise(1500, 1).iter().map(|x| x * 4.0).collect(), noise(1500, 2));
        assert_gradient(&x, &upstream, &backward(&x, &upstream), forward);
    }
}
