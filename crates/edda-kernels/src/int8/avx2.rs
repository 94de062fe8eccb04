//! The product on x86 processors that have AVX2 but no byte dot product.
//!
//! There a general kernel widens every pair of products to 32 bits, which takes a second
//! multiplication and halves the speed. This one keeps wrapping 16-bit sums for a whole block, 32
//! products a lane. That is exact as long as the true sum fits, and by Cauchy-Schwarz it does:
//! scales are chosen so that the lengths of the two vectors multiply to less than 2¹⁵.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{BLOCK, ROTATION_GAIN};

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

/// A block of weights for 16 outputs, each with its own scale.
#[derive(Clone)]
#[repr(C, align(64))]
struct WeightBlock {
    /// Where each lane's sum starts, so as to cancel what [`ZERO`] adds to it.
    start: [[i16; 2]; COLUMNS],
    steps: [[[u8; 4]; COLUMNS]; BLOCK / 4],
    scales: [f32; COLUMNS],
}

/// A block of activations for six tokens, each with its own scale.
#[derive(Clone)]
struct ActivationBlock {
    bytes: [[u8; BLOCK]; ROWS],
    scales: [f32; ROWS],
}

/// Exists only on a processor with AVX2 and FMA.
pub struct Weights(Vec<WeightBlock>);

impl Weights {
    pub fn new(weights: &[f32], mask: &[f32]) -> Option<Self> {
        // SAFETY: the features were just detected.
        is_supported().then(|| Self(unsafe { pack_weights(weights, mask) }))
    }

    pub fn apply(&self, x: &[f32], mask: &[f32], bias: &[f32]) -> Vec<f32> {
        // SAFETY: `new` detected the features.
        unsafe { multiply(&self.0, x, mask, bias) }
    }
}

fn is_supported() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// [`super::rotate_row`], ten times faster than the compiler makes it. False if it cannot run here.
pub fn try_rotate_row(row: &[f32], mask: &[f32], rotated: &mut [f32]) -> bool {
    #[target_feature(enable = "avx2,fma")]
    fn run(row: &[f32], mask: &[f32], rotated: &mut [f32]) {
        for ((values, mask), rotated) in blocks(row, mask).zip(rotated.as_chunks_mut::<BLOCK>().0) {
            *rotated = cast(rotate(values, mask));
        }
    }
    // SAFETY: the features were just detected.
    is_supported().then(|| unsafe { run(row, mask, rotated) }).is_some()
}

fn blocks<'a>(row: &'a [f32], mask: &'a [f32]) -> impl Iterator<Item = (&'a [f32; BLOCK], &'a [f32; BLOCK])> {
    row.as_chunks().0.iter().zip(mask.as_chunks().0)
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn rotate(values: &[f32; BLOCK], mask: &[f32; BLOCK]) -> [__m256; 8] {
    let (mut vectors, mask): ([__m256; 8], [__m256; 8]) = (cast(*values), cast(*mask));
    for (v, mask) in vectors.iter_mut().zip(mask) {
        *v = _mm256_mul_ps(*v, mask);
        *v = _mm256_fmadd_ps(*v, _mm256_setr_ps(1., -1., 1., -1., 1., -1., 1., -1.), _mm256_permute_ps::<0xB1>(*v));
        *v = _mm256_fmadd_ps(*v, _mm256_setr_ps(1., 1., -1., -1., 1., 1., -1., -1.), _mm256_permute_ps::<0x4E>(*v));
        *v = _mm256_fmadd_ps(
            *v,
            _mm256_setr_ps(1., 1., 1., 1., -1., -1., -1., -1.),
            _mm256_permute2f128_ps::<1>(*v, *v),
        );
    }
    for gap in [1, 2, 4] {
        for low in (0..8).filter(|index| index & gap == 0) {
            let (a, b) = (vectors[low], vectors[low + gap]);
            (vectors[low], vectors[low + gap]) = (_mm256_add_ps(a, b), _mm256_sub_ps(a, b));
        }
    }
    vectors
}

/// The smallest scale that keeps a block's values within `limit`, and both its lanes within
/// `length`. Of every four values, a lane takes two.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn scale_for(block: &[__m256; 8], limit: f32, length: f32) -> f32 {
    let (mut largest, mut squares) = (_mm256_setzero_ps(), _mm256_setzero_ps());
    for values in block {
        let square = _mm256_mul_ps(*values, *values);
        (largest, squares) = (_mm256_max_ps(largest, square), _mm256_add_ps(squares, square));
    }
    squares = _mm256_add_ps(squares, _mm256_permute_ps::<0xB1>(squares));
    squares = _mm256_add_ps(squares, _mm256_permute2f128_ps::<1>(squares, squares));
    let share = |squares, bound: f32| _mm256_mul_ps(squares, _mm256_set1_ps((bound * bound).recip()));
    let mut needed = _mm256_max_ps(share(largest, limit), share(squares, length));
    needed = _mm256_max_ps(needed, _mm256_permute2f128_ps::<1>(needed, needed));
    needed = _mm256_max_ps(needed, _mm256_permute_ps::<0x4E>(needed));
    let scale = _mm256_cvtss_f32(_mm256_max_ps(needed, _mm256_permute_ps::<0xB1>(needed))).sqrt();
    // The square of anything smaller is too coarse to bound it.
    scale.max(1e-15)
}

/// `value / scale + offset`, rounded, as bytes.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn quantize(block: &[__m256; 8], scale: f32, offset: u8) -> [u8; BLOCK] {
    let inverse = _mm256_set1_ps(scale.recip());
    let round = |index: usize| _mm256_cvtps_epi32(_mm256_mul_ps(block[index], inverse));
    let half = |at: usize| {
        let words = [_mm256_packs_epi32(round(at), round(at + 1)), _mm256_packs_epi32(round(at + 2), round(at + 3))];
        let bytes = _mm256_add_epi8(_mm256_packs_epi16(words[0], words[1]), _mm256_set1_epi8(offset.cast_signed()));
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
    };
    cast([half(0), half(4)])
}

#[target_feature(enable = "avx2,fma")]
fn pack_weights(weights: &[f32], mask: &[f32]) -> Vec<WeightBlock> {
    let empty = WeightBlock { start: [[0; 2]; COLUMNS], steps: [[[0; 4]; COLUMNS]; BLOCK / 4], scales: [0.0; COLUMNS] };
    let mut packed = vec![empty; weights.len() / (BLOCK * COLUMNS)];
    for (output, row) in weights.chunks(mask.len()).enumerate() {
        for (block, (values, mask)) in
            packed[output / COLUMNS * (mask.len() / BLOCK)..].iter_mut().zip(blocks(row, mask))
        {
            let rotated = rotate(values, mask);
            let scale = scale_for(&rotated, WEIGHT_LIMIT, WEIGHT_LENGTH);
            block.scales[output % COLUMNS] = scale / ROTATION_GAIN;
            for (step, four) in block.steps.iter_mut().zip(quantize(&rotated, scale, 0).as_chunks().0) {
                step[output % COLUMNS] = *four;
            }
        }
    }
    for block in &mut packed {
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
fn pack_activations(x: &[f32], mask: &[f32], packed: &mut [ActivationBlock]) {
    for (token, row) in x.chunks(mask.len()).enumerate() {
        for (block, (values, mask)) in packed[token / ROWS * (mask.len() / BLOCK)..].iter_mut().zip(blocks(row, mask)) {
            let rotated = rotate(values, mask);
            let scale = scale_for(&rotated, ZERO.into(), ACTIVATION_LENGTH);
            block.bytes[token % ROWS] = quantize(&rotated, scale, ZERO);
            block.scales[token % ROWS] = scale;
        }
    }
}

#[target_feature(enable = "avx2,fma")]
fn multiply(weights: &[WeightBlock], x: &[f32], mask: &[f32], bias: &[f32]) -> Vec<f32> {
    let (inputs, outputs, depth) = (mask.len(), bias.len(), mask.len() / BLOCK);
    let tokens = x.len() / inputs;
    let group = tokens.div_ceil(x.len().div_ceil(CACHED_BYTES).max(1)).max(1).next_multiple_of(ROWS);
    let empty = ActivationBlock { bytes: [[ZERO; BLOCK]; ROWS], scales: [0.0; ROWS] };
    let (mut packed, mut y) = (vec![empty; group / ROWS * depth], vec![0.0; tokens * outputs]);
    for (x, y) in x.chunks(group * inputs).zip(y.chunks_mut(group * outputs)) {
        pack_activations(x, mask, &mut packed);
        for (index, (panel, bias)) in weights.chunks(depth).zip(bias.as_chunks().0).enumerate() {
            for (activations, y) in packed.chunks(depth).zip(y.chunks_mut(ROWS * outputs)) {
                for (sums, y) in tile(activations, panel, bias).iter().zip(y.chunks_mut(outputs)) {
                    y.as_chunks_mut().0[index] = *sums;
                }
            }
        }
    }
    y
}

#[target_feature(enable = "avx2,fma")]
fn tile(activations: &[ActivationBlock], panel: &[WeightBlock], bias: &[f32; COLUMNS]) -> [[f32; COLUMNS]; ROWS] {
    let mut totals: [[__m256; 2]; ROWS] = [cast(*bias); ROWS];
    for (activations, weights) in activations.iter().zip(panel) {
        let start: [__m256i; 2] = cast(weights.start);
        let mut sums = [start; ROWS];
        // An opaque count stops the compiler from unrolling, which spills the sums out of registers.
        for (step, columns) in weights.steps.iter().enumerate().take(std::hint::black_box(BLOCK / 4)) {
            let columns: [__m256i; 2] = cast(*columns);
            for (sums, bytes) in sums.iter_mut().zip(&activations.bytes) {
                let four = _mm256_set1_epi32(i32::from_ne_bytes(bytes.as_chunks().0[step]));
                for (sum, columns) in sums.iter_mut().zip(columns) {
                    *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(four, columns));
                }
            }
        }
        let weight_scales: [__m256; 2] = cast(weights.scales);
        for ((totals, sums), scale) in totals.iter_mut().zip(sums).zip(activations.scales) {
            for ((total, sum), weight_scale) in totals.iter_mut().zip(sums).zip(weight_scales) {
                let wide = _mm256_cvtepi32_ps(_mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
                *total = _mm256_fmadd_ps(_mm256_mul_ps(wide, weight_scale), _mm256_set1_ps(scale), *total);
            }
        }
    }
    cast(totals)
}
