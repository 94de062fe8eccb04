//! The product through rten-gemm, which picks VNNI, Arm's dot product or plain code at run time.
//! There is one scale a token and one an output.

use multiversion::multiversion;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

use super::{ROTATION_GAIN, rotate_row};
use crate::largest_magnitude;

type Executor = GemmExecutor<u8, i8, i32>;

/// Activations are unsigned, with this standing for zero.
const ZERO: u8 = 128;
/// Rows are multiplied in groups whose integer sums stay in the cache until they are scaled.
const GROUP: usize = 96;

/// Whether this processor sums byte products in 16 bits, where they can saturate.
pub fn lacks_dot_product() -> bool {
    Executor::new().may_saturate()
}

pub struct Weights {
    packed: PackedBMatrix<i8>,
    scales: Vec<f32>,
    /// What each output's sum comes to when all activations are zero.
    idle: Vec<i32>,
}

impl Weights {
    pub fn new(weights: &[f32], mask: &[f32]) -> Self {
        let inputs = mask.len();
        let limit = if lacks_dot_product() { 63.0 } else { 127.0 };
        let (bytes, scales) = quantize_rows(weights, mask, limit, 0);
        let signed: Vec<i8> = bytes.into_iter().map(u8::cast_signed).collect();
        let idle = signed.chunks(inputs).map(|row| row.iter().map(|w| i32::from(*w) * i32::from(ZERO)).sum());
        let by_output = NdTensorView::from_data([scales.len(), inputs], signed.as_slice());
        Self {
            packed: Executor::new().prepack_b(by_output.transposed()),
            idle: idle.collect(),
            scales: scales.iter().map(|scale| scale / ROTATION_GAIN).collect(),
        }
    }

    pub fn apply(&self, x: &[f32], mask: &[f32], bias: &[f32]) -> Vec<f32> {
        let (inputs, outputs, executor) = (self.packed.rows(), self.scales.len(), Executor::new());
        let mut y = Vec::with_capacity(x.len() / inputs * outputs);
        let mut sums = vec![0; GROUP.min(x.len() / inputs) * outputs];
        for group in x.chunks(GROUP * inputs) {
            let (bytes, scales) = quantize_rows(group, mask, 127.0, ZERO);
            let sums = &mut sums[..scales.len() * outputs];
            let rows = GemmInputA::Unpacked(NdTensorView::from_data([scales.len(), inputs], bytes.as_slice()));
            executor
                .gemm(sums, rows, GemmInputB::Packed(&self.packed), GemmOptions::default())
                .expect("the shapes all derive from the packed weights");
            dequantize(self, sums, &scales, bias, &mut y);
        }
        y
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2+fma"))]
fn quantize_rows(rows: &[f32], mask: &[f32], limit: f32, zero: u8) -> (Vec<u8>, Vec<f32>) {
    let width = mask.len();
    let (mut bytes, mut scales, mut rotated) = (vec![0; rows.len()], Vec::new(), vec![0.0; width]);
    for (row, bytes) in rows.chunks(width).zip(bytes.chunks_mut(width)) {
        rotate_row(row, mask, &mut rotated);
        let scale = largest_magnitude(&rotated) / limit;
        let inverse = if scale > 1e-30 { scale.recip() } else { 0.0 };
        // Adding 1.5 · 2²³ leaves the rounded integer in a float's lowest bits, which vectorises
        // where `round` and `as` do not.
        for (byte, value) in bytes.iter_mut().zip(&rotated) {
            *byte = (value * inverse + (12_582_912.0 + f32::from(zero))).to_bits() as u8;
        }
        scales.push(scale);
    }
    (bytes, scales)
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2+fma"))]
fn dequantize(weights: &Weights, sums: &[i32], scales: &[f32], bias: &[f32], y: &mut Vec<f32>) {
    for (sums, token) in sums.chunks(bias.len()).zip(scales) {
        let start = y.len();
        y.extend_from_slice(bias);
        // Not a closure for `extend`, which lacks these instructions and so would call it once a value.
        for (((y, sum), idle), scale) in y[start..].iter_mut().zip(sums).zip(&weights.idle).zip(&weights.scales) {
            *y += (sum - idle) as f32 * (token * scale);
        }
    }
}
