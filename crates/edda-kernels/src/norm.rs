//! Layer normalisation, fused with the residual sum before it.

use multiversion::multiversion;

use crate::{dot, sum};

pub struct Norm {
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    /// Normalises each row of `x + residual`.
    pub fn forward(&self, x: &[f32], residual: &[f32]) -> Vec<f32> {
        forward(self, x, residual)
    }

    /// The gradient of `x`, which is also that of `residual`.
    pub fn backward(&self, x: &[f32], residual: &[f32], upstream: &[f32]) -> Vec<f32> {
        backward(self, x, residual, upstream)
    }

    /// Fills `row` with the standardised sum, and returns one over its deviation.
    #[inline(always)]
    fn standardise(&self, x: &[f32], residual: &[f32], row: &mut [f32]) -> f32 {
        let width = row.len() as f32;
        row.iter_mut().zip(x).zip(residual).for_each(|((sum, x), residual)| *sum = x + residual);
        let mean = sum(row) / width;
        row.iter_mut().for_each(|value| *value -= mean);
        let scale = (dot(row, row) / width + self.epsilon).sqrt().recip();
        row.iter_mut().for_each(|value| *value *= scale);
        scale
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn forward(norm: &Norm, x: &[f32], residual: &[f32]) -> Vec<f32> {
    let width = norm.weight.len();
    let (mut y, mut row) = (Vec::with_capacity(x.len()), vec![0.0; width]);
    for (x, residual) in x.chunks(width).zip(residual.chunks(width)) {
        norm.standardise(x, residual, &mut row);
        y.extend(row.iter().zip(&norm.weight).zip(&norm.bias).map(|((z, weight), bias)| z * weight + bias));
    }
    y
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn backward(norm: &Norm, x: &[f32], residual: &[f32], upstream: &[f32]) -> Vec<f32> {
    let width = norm.weight.len();
    let (mut gradient, mut row, mut pull) = (Vec::with_capacity(x.len()), vec![0.0; width], vec![0.0; width]);
    for ((x, residual), upstream) in x.chunks(width).zip(residual.chunks(width)).zip(upstream.chunks(width)) {
        let scale = norm.standardise(x, residual, &mut row);
        pull.iter_mut().zip(upstream).zip(&norm.weight).for_each(|((pull, g), weight)| *pull = g * weight);
        let (mean, along) = (sum(&pull) / width as f32, dot(&pull, &row) / width as f32);
        gradient.extend(pull.iter().zip(&row).map(|(pull, z)| (pull - mean - z * along) * scale));
    }
    gradient
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_gradient, noise};

    #[test]
    fn rows_are_standardised_and_the_gradient_matches_differences() {
        let plain = Norm { weight: vec![2.0; 2], bias: vec![1.0; 2], epsilon: 0.0 };
        assert_eq!(plain.forward(&[1.0, 2.0], &[0.0, 3.0]), [-1.0, 3.0]);

        let norm = Norm { weight: noise(40, 1), bias: noise(40, 2), epsilon: 1e-7 };
        let (x, residual, upstream) = (noise(120, 3), noise(120, 4), noise(120, 5));
        assert_gradient(&x, &upstream, &norm.backward(&x, &residual, &upstream), |x| norm.forward(x, &residual));
    }
}
