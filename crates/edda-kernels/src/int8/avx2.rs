//! The product on x86 processors that have AVX2 but no byte dot product.
//!
//! There a general kernel widens every pair of products to 32 bits, which takes a second
//! multiplication and halves the speed. This one keeps wrapping 16-bit sums for a whole block, 32
//! products a lane. That is exact as long as the true sum fits, and by Cauchy-Schwarz it does:
//! scales are chosen so that the lengths of the two vectors multiply to less than 2¹⁵.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{BLOCK, ROTATION_GAIN, quantize, rotate, rotate_row};
use crate::largest_magnitude;

/// Activations run from 0 to twice this, which stands for zero.
const ZERO: u8 = 72;
/// `maddubs` saturates unless two products fit in 16 bits: 2 · 144 · 113 does.
const WEIGHT_LIMIT: f32 = 113.0;
/// Rounding lengthens a lane by at most √32 / 2 < 3, and (169 + 3) · (187 + 3) < 2¹⁵.
const ACTIVATION_LENGTH: f32 = 169.0;
const WEIGHT_LENGTH: f32 = 187.0;

/// A tile of outputs is six rows by two vectors of eight: twelve of the sixteen registers.
const ROWS: usize = 6;
const COLUMNS: usize = 16;
/// The activations that every panel of weights passes over should stay in the second-level cache.
const CACHED_BYTES: usize = 300_000;

/// A block of weights for 16 outputs.
#[derive(Clone)]
#[repr(C, align(64))]
struct WeightBlock {
    /// Where each lane's sum starts, so as to cancel what [`ZERO`] adds to it.
    start: [[i16; 2]; COLUMNS],
    steps: [[[u8; 4]; COLUMNS]; BLOCK / 4],
}

/// A block of activations for six tokens, each with its own scale.
#[derive(Clone)]
struct ActivationBlock {
    bytes: [[u8; BLOCK]; ROWS],
    scales: [f32; ROWS],
}

/// Exists only on a processor with AVX2 and FMA.
pub struct Weights {
    blocks: Vec<WeightBlock>,
    scales: Vec<f32>,
    inputs: usize,
}

impl Weights {
    pub fn new(weights: &[f32], inputs: usize) -> Option<Self> {
        let supported = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        // SAFETY: the features were just detected.
        supported.then(|| unsafe { pack_weights(weights, inputs) })
    }

    pub fn apply(&self, x: &[f32], bias: &[f32]) -> Vec<f32> {
        // SAFETY: `new` detected the features.
        unsafe { multiply(self, x, bias) }
    }
}

/// The greater length of a block's two lanes. Of every four values, a lane takes two.
#[inline(always)]
fn lane_length(block: &[f32; BLOCK]) -> f32 {
    let mut squares = [0.0; 8];
    for values in block.as_chunks::<8>().0 {
        squares.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
    }
    let [a, b, c, d, e, f, g, h] = squares;
    f32::max(a + b + e + f, c + d + g + h).sqrt()
}

#[target_feature(enable = "avx2,fma")]
fn pack_weights(weights: &[f32], inputs: usize) -> Weights {
    let (outputs, depth) = (weights.len() / inputs, inputs / BLOCK);
    let empty = WeightBlock { start: [[0; 2]; COLUMNS], steps: [[[0; 4]; COLUMNS]; BLOCK / 4] };
    let mut packed = Weights { blocks: vec![empty; outputs / COLUMNS * depth], scales: Vec::new(), inputs };
    let (mut rotated, mut bytes) = (vec![0.0; inputs], vec![0; inputs]);
    for (output, row) in weights.chunks(inputs).enumerate() {
        rotate_row(row, &mut rotated);
        let length = rotated.as_chunks().0.iter().map(lane_length).fold(0.0, f32::max);
        let scale = f32::max(largest_magnitude(&rotated) / WEIGHT_LIMIT, length / WEIGHT_LENGTH);
        quantize(&rotated, scale, 0, &mut bytes);
        packed.scales.push(scale / ROTATION_GAIN);
        for (block, bytes) in packed.blocks[output / COLUMNS * depth..].iter_mut().zip(bytes.chunks(BLOCK)) {
            for (step, four) in block.steps.iter_mut().zip(bytes.as_chunks().0) {
                step[output % COLUMNS] = *four;
            }
        }
    }
    for block in &mut packed.blocks {
        for step in &block.steps {
            for (start, two) in block.start.as_flattened_mut().iter_mut().zip(step.as_flattened().as_chunks::<2>().0) {
                let pair = i16::from(two[0].cast_signed()) + i16::from(two[1].cast_signed());
                *start = start.wrapping_sub(pair * i16::from(ZERO));
            }
        }
    }
    packed
}

#[target_feature(enable = "avx2,fma")]
fn pack_activations(x: &[f32], inputs: usize, packed: &mut [ActivationBlock]) {
    for (token, row) in x.chunks(inputs).enumerate() {
        for (block, values) in packed[token / ROWS * (inputs / BLOCK)..].iter_mut().zip(row.as_chunks().0) {
            let rotated = rotate(values);
            let widest = largest_magnitude(&rotated) * (1.0 / f32::from(ZERO));
            let scale = widest.max(lane_length(&rotated) * (1.0 / ACTIVATION_LENGTH));
            quantize(&rotated, scale, ZERO, &mut block.bytes[token % ROWS]);
            block.scales[token % ROWS] = scale;
        }
    }
}

#[target_feature(enable = "avx2,fma")]
fn multiply(weights: &Weights, x: &[f32], bias: &[f32]) -> Vec<f32> {
    let (inputs, outputs, depth) = (weights.inputs, weights.scales.len(), weights.inputs / BLOCK);
    let tokens = x.len() / inputs;
    let group = tokens.div_ceil(x.len().div_ceil(CACHED_BYTES).max(1)).max(1).next_multiple_of(ROWS);
    let empty = ActivationBlock { bytes: [[ZERO; BLOCK]; ROWS], scales: [0.0; ROWS] };
    let (mut packed, mut y) = (vec![empty; group / ROWS * depth], vec![0.0; tokens * outputs]);
    for (x, y) in x.chunks(group * inputs).zip(y.chunks_mut(group * outputs)) {
        pack_activations(x, inputs, &mut packed);
        let columns = weights.scales.as_chunks::<COLUMNS>().0.iter().zip(bias.as_chunks::<COLUMNS>().0);
        for (index, (panel, (scales, bias))) in weights.blocks.chunks(depth).zip(columns).enumerate() {
            for (activations, y) in packed.chunks(depth).zip(y.chunks_mut(ROWS * outputs)) {
                for (sums, y) in tile(activations, panel).iter().zip(y.chunks_mut(outputs)) {
                    let y = &mut y.as_chunks_mut::<COLUMNS>().0[index];
                    *y = std::array::from_fn(|column| sums[column].mul_add(scales[column], bias[column]));
                }
            }
        }
    }
    y
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn tile(activations: &[ActivationBlock], panel: &[WeightBlock]) -> [[f32; COLUMNS]; ROWS] {
    let mut totals = [[_mm256_setzero_ps(); 2]; ROWS];
    for (activations, weights) in activations.iter().zip(panel) {
        // SAFETY: both types are 64 bytes of plain integers.
        let start: [__m256i; 2] = unsafe { std::mem::transmute(weights.start) };
        let mut sums = [start; ROWS];
        // An opaque count stops the compiler from unrolling, which spills the sums out of registers.
        for (step, columns) in weights.steps.iter().enumerate().take(std::hint::black_box(BLOCK / 4)) {
            // SAFETY: both types are 64 bytes of plain integers.
            let columns: [__m256i; 2] = unsafe { std::mem::transmute(*columns) };
            for (sums, bytes) in sums.iter_mut().zip(&activations.bytes) {
                let four = _mm256_set1_epi32(i32::from_ne_bytes(bytes.as_chunks().0[step]));
                for (sum, columns) in sums.iter_mut().zip(columns) {
                    *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(four, columns));
                }
            }
        }
        for ((totals, sums), scale) in totals.iter_mut().zip(sums).zip(activations.scales) {
            for (total, sum) in totals.iter_mut().zip(sums) {
                let wide = _mm256_cvtepi32_ps(_mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
                *total = _mm256_fmadd_ps(wide, _mm256_set1_ps(scale), *total);
            }
        }
    }
    // SAFETY: two vectors of eight floats are sixteen floats.
    unsafe { std::mem::transmute(totals) }
}
