//! The encoder's heavy operations on the CPU, forward and backward, on row-major slices.
//!
//! A kernel runs on the calling thread: callers give each core its own rows. Instructions are
//! chosen at run time. No token's result depends on the other texts in its batch.

pub mod attention;
pub mod gelu;
pub mod int8;
pub mod matrix;
pub mod norm;

/// Folds a slice in sixteen independent lanes, which the compiler can vectorise.
#[inline(always)]
fn lanes(a: &[f32], b: &[f32], step: impl Fn(f32, f32, f32) -> f32) -> [f32; 16] {
    let mut lanes = [0.0; 16];
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..16 {
            lanes[lane] = step(lanes[lane], a[lane], b[lane]);
        }
    }
    for ((lane, a), b) in lanes.iter_mut().zip(a_rest).zip(b_rest) {
        *lane = step(*lane, *a, *b);
    }
    lanes
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    lanes(a, b, |sum, a, b| sum + a * b).iter().sum()
}

#[inline(always)]
fn sum(values: &[f32]) -> f32 {
    lanes(values, values, |sum, value, _| sum + value).iter().sum()
}

#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    lanes(values, values, |most, value, _| larger(most, value.abs())).into_iter().fold(0.0, larger)
}

#[cfg(test)]
mod testing {
    /// Repeatable values between -1 and 1.
    pub fn noise(count: usize, seed: u64) -> Vec<f32> {
        let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
        let mut next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 40) as f32 / (1 << 23) as f32 - 1.0
        };
        (0..count).map(|_| next()).collect()
    }

    /// Holds `gradient`, said to be that of `upstream · forward(x)`, to central differences.
    pub fn assert_gradient(x: &[f32], upstream: &[f32], gradient: &[f32], forward: impl Fn(&[f32]) -> Vec<f32>) {
        for index in (0..x.len()).step_by(x.len() / 40 + 1) {
            let nudged = |by: f32| {
                let mut x = x.to_vec();
                x[index] += by;
                forward(&x).iter().zip(upstream).map(|(y, g)| f64::from(y * g)).sum::<f64>()
            };
            let slope = ((nudged(0.01) - nudged(-0.01)) / 0.02) as f32;
            assert!((slope - gradient[index]).abs() < 3e-3, "{slope} against {} at {index}", gradient[index]);
        }
    }
}
