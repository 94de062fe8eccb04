//! `x · Wᵀ` in 8-bit integers, on weights that are packed once.
//!
//! DeBERTa's activations have a few huge channels, which would leave no resolution for the rest.
//! So each run of 64 inputs is first multiplied by a Hadamard matrix, and the weights to match:
//! the product is unchanged, and the outliers are spread evenly. A few inputs also have
//! weights hundreds of times the usual size, and those stay in f32. No calibration data is needed.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

const BLOCK: usize = 64;

/// The rotation is applied to both sides without its normalising factor of 1/8.
const ROTATION_GAIN: f32 = BLOCK as f32;

/// An input stays in f32 if its weights are this many times as long as the median input's.
const OUTLIER: f32 = 2.5;
const MOST_OUTLIERS: usize = 8;

pub struct Weights {
    packed: Packed,
    /// For each input, 1 if it is multiplied in integers and 0 if it is an outlier.
    mask: Vec<f32>,
    /// Each outlier's place among the inputs, and its weights.
    outliers: Vec<(usize, Vec<f32>)>,
}

enum Packed {
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Weights),
    Portable(portable::Weights),
}

impl Weights {
    /// Packs `weights`, which has a row of `inputs` values for each output. `None` if the shape
    /// does not divide into blocks.
    pub fn new(weights: &[f32], inputs: usize) -> Option<Self> {
        if !inputs.is_multiple_of(BLOCK) || !(weights.len() / inputs).is_multiple_of(BLOCK) {
            return None;
        }
        Self::with(weights, inputs, |mask| {
            #[cfg(target_arch = "x86_64")]
            if portable::lacks_dot_product()
                && let Some(packed) = avx2::Weights::new(weights, mask)
            {
                return Some(Packed::Avx2(packed));
            }
            Some(Packed::Portable(portable::Weights::new(weights, mask)))
        })
    }

    fn with(weights: &[f32], inputs: usize, pack: impl FnOnce(&[f32]) -> Option<Packed>) -> Option<Self> {
        let mut squares = vec![0.0; inputs];
        for row in weights.chunks(inputs) {
            squares.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * weight);
        }
        let mut longest: Vec<_> = (0..inputs).collect();
        longest.sort_by(|a, b| f32::total_cmp(&squares[*b], &squares[*a]));
        let bound = OUTLIER * OUTLIER * squares[longest[inputs / 2]];
        let (mut mask, mut outliers) = (vec![1.0; inputs], Vec::new());
        for input in longest.into_iter().take(MOST_OUTLIERS).filter(|input| squares[*input] > bound) {
            mask[input] = 0.0;
            outliers.push((input, weights.chunks(inputs).map(|row| row[input]).collect()));
        }
        Some(Self { packed: pack(&mask)?, mask, outliers })
    }

    /// A row of outputs, `bias` added, for each row of `x`.
    pub fn apply(&self, x: &[f32], bias: &[f32]) -> Vec<f32> {
        let mut y = match &self.packed {
            #[cfg(target_arch = "x86_64")]
            Packed::Avx2(weights) => weights.apply(x, &self.mask, bias),
            Packed::Portable(weights) => weights.apply(x, &self.mask, bias),
        };
        for (x, y) in x.chunks(self.mask.len()).zip(y.chunks_mut(bias.len())) {
            for (input, weights) in &self.outliers {
                let value = x[*input];
                y.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += value * weight);
            }
        }
        y
    }
}

/// The Walsh-Hadamard transform of each block of `row` times `mask`.
fn rotate_row(row: &[f32], mask: &[f32], rotated: &mut [f32]) {
    #[cfg(target_arch = "x86_64")]
    if avx2::try_rotate_row(row, mask, rotated) {
        return;
    }
    rotate_plainly(row, mask, rotated);
}

fn rotate_plainly(row: &[f32], mask: &[f32], rotated: &mut [f32]) {
    #[inline(always)]
    fn stage<const GAP: usize>(values: &mut [f32]) {
        for [low, high] in values.as_chunks_mut::<GAP>().0.as_chunks_mut::<2>().0 {
            for (a, b) in low.iter_mut().zip(high) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
    }
    rotated.iter_mut().zip(row).zip(mask).for_each(|((masked, value), mask)| *masked = value * mask);
    for stage in [stage::<1>, stage::<2>, stage::<4>, stage::<8>, stage::<16>, stage::<32>] {
        stage(rotated);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Matrix;
    use crate::testing::noise;

    const INPUTS: usize = 192;

    /// Every kernel that this processor can run.
    fn kernels(weights: &[f32]) -> Vec<Weights> {
        let portable =
            Weights::with(weights, INPUTS, |mask| Some(Packed::Portable(portable::Weights::new(weights, mask))));
        #[cfg(target_arch = "x86_64")]
        let own = Weights::with(weights, INPUTS, |mask| avx2::Weights::new(weights, mask).map(Packed::Avx2));
        #[cfg(not(target_arch = "x86_64"))]
        let own = None;
        [portable, own].into_iter().flatten().collect()
    }

    fn assert_close_to_f32(x: &[f32], weights: &[f32]) {
        let exact = Matrix::new(x, INPUTS).times(Matrix::new(weights, INPUTS).t(), 1.0);
        let bias = noise(weights.len() / INPUTS, 9);
        for kernel in kernels(weights) {
            let found = kernel.apply(x, &bias);
            let errors = found.iter().zip(bias.iter().cycle()).zip(&exact).map(|((y, b), e)| (y - b - e).powi(2));
            let relative = (errors.sum::<f32>() / exact.iter().map(|e| e * e).sum::<f32>()).sqrt();
            assert!(found.len() == exact.len() && relative < 0.025, "relative error {relative}");
        }
    }

    #[test]
    fn both_rotations_agree() {
        let (row, [mut plain, mut chosen]) = (noise(INPUTS, 1), [[0.0; INPUTS]; 2]);
        let mask: Vec<_> = (0..INPUTS).map(|input| f32::from(input != 70)).collect();
        rotate_plainly(&row, &mask, &mut plain);
        rotate_row(&row, &mask, &mut chosen);
        assert_eq!(plain, chosen);
    }

    #[test]
    fn products_are_close_to_f32_despite_an_outlier_channel() {
        for rows in [1, 6, 7, 1500] {
            let mut x = noise(rows * INPUTS, 1);
            x.iter_mut().step_by(INPUTS).for_each(|value| *value *= 40.0);
            assert_close_to_f32(&x, &noise(128 * INPUTS, 2));
        }
    }

    #[test]
    fn a_huge_weight_costs_the_others_no_precision() {
        let (mut x, mut weights) = (noise(9 * INPUTS, 1), noise(64 * INPUTS, 2));
        x.iter_mut().skip(5).step_by(INPUTS).for_each(|value| *value = 0.0);
        weights.iter_mut().skip(5).step_by(INPUTS).for_each(|weight| *weight *= 500.0);
        assert_close_to_f32(&x, &weights);
        assert_close_to_f32(&noise(9 * INPUTS, 1), &weights);
    }

    #[test]
    fn inputs_that_match_the_weights_do_not_overflow() {
        // One spike a block rotates to 64 equal magnitudes, and equal rows give the largest sums there are.
        let spikes: Vec<f32> = (0..64 * INPUTS).map(|at| f32::from(at % BLOCK == at / INPUTS)).collect();
        assert_close_to_f32(&spikes, &spikes);
        assert_close_to_f32(&noise(64 * INPUTS, 3), &noise(64 * INPUTS, 3));
    }

    #[test]
    fn a_row_gives_the_same_bits_alone_and_in_a_batch_and_zeros_give_the_bias() {
        let (mut x, bias) = (noise(20 * INPUTS, 1), noise(64, 3));
        x[..INPUTS].fill(0.0);
        for kernel in kernels(&noise(64 * INPUTS, 2)) {
            let together = kernel.apply(&x, &bias);
            assert_eq!(together[..64], bias);
            assert_eq!(kernel.apply(&x[13 * INPUTS..][..INPUTS], &bias), together[13 * 64..][..64]);
        }
    }
}
