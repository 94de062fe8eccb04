//! AdamW with gradient clipping, in one pass over each tensor where candle's takes seventeen.

use candle_core::backprop::GradStore;
use candle_core::{Tensor, Var};
use edda_core::Result;
use itertools::izip;
use rayon::prelude::*;

use super::Recipe;
use crate::checkpoint::{Checkpoint, is_added, is_head};

const BETAS: [f32; 2] = [0.9, 0.999];
const WEIGHT_DECAY: f32 = 0.01;
const LONGEST_GRADIENT: f32 = 1.0;
const ADAPTER_RATE: f32 = 3e-4;
const ALL_WEIGHTS_RATE: f32 = 2e-5;
/// How many values the packs in flight may hold gradients for: about a gigabyte.
const GRADIENTS_AT_ONCE: usize = 250_000_000;

pub struct AdamW {
    parameters: Vec<Parameter>,
    steps: i32,
}

struct Parameter {
    name: String,
    variable: Var,
    rate: f32,
    gradient: Vec<f32>,
    moments: [Vec<f32>; 2],
}

impl AdamW {
    pub fn new(variables: Vec<(String, Var)>, recipe: &Recipe) -> Self {
        let parameters = variables.into_iter().map(|(name, variable)| {
            let usual = if is_added(&name) && !recipe.all_weights { ADAPTER_RATE } else { ALL_WEIGHTS_RATE };
            let rate = if is_head(&name) { recipe.head_learning_rate } else { recipe.learning_rate.unwrap_or(usual) };
            let zeros = vec![0.0; variable.elem_count()];
            Parameter { name, variable, rate, moments: [zeros.clone(), zeros.clone()], gradient: zeros }
        });
        Self { parameters: parameters.collect(), steps: 0 }
    }

    /// One pack a core, unless their gradients would crowd the memory.
    pub fn packs_at_once(&self) -> usize {
        let values: usize = self.parameters.iter().map(|parameter| parameter.gradient.len()).sum();
        (GRADIENTS_AT_ONCE / values).clamp(1, rayon::current_num_threads())
    }

    pub fn add(&mut self, passes: &[GradStore]) -> Result<()> {
        self.parameters.par_iter_mut().try_for_each(|Parameter { variable, gradient, .. }| {
            for part in passes.iter().filter_map(|pass| pass.get(variable)) {
                gradient.iter_mut().zip(part.flatten_all()?.to_vec1::<f32>()?).for_each(|(sum, part)| *sum += part);
            }
            Ok(())
        })
    }

    /// Moves the variables by the gradients added over `rows` rows, at `share` of the learning rate.
    pub fn step(&mut self, share: f32, rows: usize) -> Result<()> {
        let squares = self.parameters.par_iter().map(|parameter| parameter.gradient.iter().map(|g| g * g).sum::<f32>());
        let length = squares.collect::<Vec<_>>().iter().sum::<f32>().sqrt();
        let scale = (1.0 / rows as f32).min(LONGEST_GRADIENT / length);
        self.steps += 1;
        let [mean_bias, square_bias] = BETAS.map(|beta| (1.0 - beta.powi(self.steps)).recip());
        self.parameters.par_iter_mut().try_for_each(|Parameter { variable, rate, gradient, moments, .. }| {
            let (rate, [means, squares]) = (*rate * share, moments);
            let kept = if variable.rank() > 1 { 1.0 - rate * WEIGHT_DECAY } else { 1.0 };
            let mut values: Vec<f32> = variable.flatten_all()?.to_vec1()?;
            for (value, gradient, mean, square) in izip!(&mut values, gradient, means, squares) {
                let g = std::mem::take(gradient) * scale;
                *mean = BETAS[0] * *mean + (1.0 - BETAS[0]) * g;
                *square = BETAS[1] * *square + (1.0 - BETAS[1]) * g * g;
                *value = *value * kept - rate * *mean * mean_bias / ((*square * square_bias).sqrt() + 1e-8);
            }
            Ok(variable.set(&Tensor::from_vec(values, variable.shape(), variable.device())?)?)
        })
    }

    /// `learning` as it stands now, no longer tied to the variables.
    pub fn snapshot(&self, learning: &Checkpoint) -> Result<Checkpoint> {
        let mut snapshot = learning.clone();
        for Parameter { name, variable, .. } in &self.parameters {
            snapshot.tensors.insert(name.clone(), variable.as_detached_tensor().copy()?);
        }
        Ok(snapshot)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;
    use candle_nn::Optimizer;

    use super::*;

    #[test]
    fn steps_match_candles_adamw() {
        let start = || Var::new(&[[0.3_f32, -0.2], [0.1, 0.05]], &Device::Cpu).unwrap();
        let (ours, theirs) = (start(), start());
        let recipe = Recipe { learning_rate: Some(0.01), ..Recipe::default() };
        let mut optimizer = AdamW::new(vec![("x.up".into(), ours.clone())], &recipe);
        let mut reference = candle_nn::AdamW::new_lr(vec![theirs.clone()], 0.01).unwrap();
        for _ in 0..5 {
            optimizer.add(&[ours.sqr().unwrap().sum_all().unwrap().backward().unwrap()]).unwrap();
            optimizer.step(1.0, 1).unwrap();
            reference.backward_step(&theirs.sqr().unwrap().sum_all().unwrap()).unwrap();
        }
        let gap = (ours.as_tensor() - theirs.as_tensor()).unwrap().abs().unwrap().max_all().unwrap();
        assert!(gap.to_scalar::<f32>().unwrap() < 1e-6);
    }
}
