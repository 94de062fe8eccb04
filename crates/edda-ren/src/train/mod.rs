//! Fine-tuning REN: seeded, on all cores, keeping the epoch that does best on dev rows.

mod adamw;
mod calibrate;
pub(crate) mod init;
mod truth;

use std::sync::Arc;

use edda_core::metrics::Scores;
use edda_core::{CurvePoint, Error, Example, Probabilities, Progress, Result, Stance, fixable};
use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::backbone::Backbone;
use crate::checkpoint::Checkpoint;
use crate::classifier::Classifier;
use crate::ops::{Dropout, Precision};
use crate::pack::{self, deal};
use crate::ren::{CLASSES, Input, Ren};
use crate::tokens::{Reader, Tokens};
use adamw::AdamW;

/// A pack's activations are all kept for the backward pass, at about 0.7 MB a token, so the cores
/// share a budget of tokens.
const TOKENS_AT_ONCE: usize = 1280;
const WARM_UP: f32 = 0.1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub epochs: u32,
    pub seed: u32,
    pub batch: usize,
    /// Trains every weight but the word embeddings, in f32, and not only adapters and head.
    pub all_weights: bool,
    /// Trains REN's attention alone, which leaves the verdicts without a rationale as they were.
    pub attention_only: bool,
    /// For the adapters, or for all weights. The default suits whichever is trained.
    pub learning_rate: Option<f32>,
    pub head_learning_rate: f32,
    pub dropout: f32,
    /// The share of rows that are shown without their rationale, so that the model also works without one.
    pub rationale_dropout: f64,
    /// Gives rationales an encoder of their own, as the paper does.
    pub two_encoders: bool,
    /// The weights that are kept lie this share of the way back to those that training began with.
    pub keep: Option<f32>,
    /// The sentence to put the target into, at `{target}`, in place of the base's.
    pub hypothesis: Option<String>,
    pub precision: Precision,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            epochs: 2,
            seed: 0,
            batch: 16,
            all_weights: false,
            attention_only: false,
            learning_rate: None,
            head_learning_rate: 2e-4,
            dropout: 0.1,
            rationale_dropout: 0.4,
            two_encoders: false,
            keep: None,
            hypothesis: None,
            precision: Precision::Int8,
        }
    }
}

impl Recipe {
    pub fn check(&self) -> Result<()> {
        let shares = [
            self.learning_rate.unwrap_or(0.0),
            self.head_learning_rate,
            self.dropout,
            self.rationale_dropout as f32,
            self.keep.unwrap_or(0.0),
        ];
        if self.epochs == 0 || self.batch == 0 || shares.iter().any(|share| !(0.0..1.0).contains(share)) {
            return Err(fixable!(
                "Epochs and batch must be at least 1, and learning rates, dropouts and keep from 0 to under 1."
            ));
        } else if self.hypothesis.as_ref().is_some_and(|sentence| !sentence.contains("{target}")) {
            return Err(fixable!("The hypothesis must have {{target}} in it, where the target goes."));
        }
        Ok(())
    }
}

pub struct Trained {
    pub checkpoint: Checkpoint,
    /// The epoch that was kept, from 1.
    pub epoch: u32,
    /// Its scores on the dev rows, if there were any.
    pub dev: Option<Scores>,
}

struct Row {
    text: Tokens,
    rationale: Option<Tokens>,
    truth: [f32; CLASSES],
}

/// Trains on from `base`. REN's attention is trained if any example has a rationale.
pub fn train(
    backbone: Arc<Backbone>,
    base: &Checkpoint,
    [examples, dev]: [&[Example]; 2],
    recipe: &Recipe,
    progress: &Progress,
) -> Result<Trained> {
    recipe.check()?;
    let mut random = ChaCha8Rng::seed_from_u64(recipe.seed.into());
    let rationales = examples.iter().any(|example| example.rationale.is_some());
    let (mut learning, variables) = init::variables(&backbone, base, recipe, rationales, &mut random)?;
    learning.card.hypothesis = recipe.hypothesis.clone().unwrap_or(learning.card.hypothesis);
    let reader = Arc::new(Reader::load(&backbone, &learning.card.hypothesis)?);
    let mut optimizer = AdamW::new(variables, recipe);
    let start = recipe.keep.map(|share| optimizer.snapshot(&learning).map(|start| (start, share))).transpose()?;
    let snapshot = |optimizer: &AdamW| {
        let now = optimizer.snapshot(&learning)?;
        start.iter().try_fold(now, |now, (start, share)| now.moved_toward(start, *share))
    };
    let freeze = |optimizer: &AdamW| -> Result<_> {
        let checkpoint = snapshot(optimizer)?;
        let ren = Ren::load(backbone.clone(), &checkpoint, recipe.precision)?;
        Ok((checkpoint, Classifier::new(reader.clone(), ren)))
    };
    let mut rows = read(examples, &reader, || Ok(freeze(&optimizer)?.1), progress)?;
    let ren = Ren::load(backbone.clone(), &learning, recipe.precision)?;

    let steps = recipe.epochs * rows.len().div_ceil(recipe.batch) as u32;
    let (mut step, mut best) = (0, None::<Trained>);
    progress.begin("Training", recipe.epochs as usize * rows.len());
    for epoch in 1..=recipe.epochs {
        rows.shuffle(&mut random);
        for batch in rows.chunks(recipe.batch) {
            let loss = accumulate(&ren, batch, recipe, &mut random, &mut optimizer)?;
            if !loss.is_finite() {
                return Err(fixable!("Training diverged at step {step}. Use a lower learning rate."));
            }
            step += 1;
            optimizer.step(schedule(step, steps), batch.len())?;
            progress.plot(CurvePoint { step, loss });
            progress.advance(batch.len())?;
        }
        if dev.is_empty() {
            best = Some(Trained { checkpoint: snapshot(&optimizer)?, epoch, dev: None });
            continue;
        }
        // The Brier score follows accuracy, and is steadier than F1 on a few dev rows.
        let (mut checkpoint, classifier) = freeze(&optimizer)?;
        let outcomes = outcomes(&classifier, dev, progress)?;
        let scores = Scores::new(outcomes.iter().copied());
        if best.as_ref().and_then(|best| best.dev.as_ref()).is_none_or(|best| scores.brier <= best.brier) {
            if !recipe.attention_only {
                calibrate::calibrate(&mut checkpoint, &outcomes)?;
            }
            best = Some(Trained { checkpoint, epoch, dev: Some(scores) });
        }
    }
    best.ok_or_else(|| fixable!("Training needs at least one epoch."))
}

/// A text longer than the window is learned from the part that best shows its label.
fn read(
    examples: &[Example],
    reader: &Reader,
    classifier: impl FnOnce() -> Result<Classifier>,
    progress: &Progress,
) -> Result<Vec<Row>> {
    let readings =
        examples.par_iter().map(|example| Ok(reader.pair(&example.pair)?.parts)).collect::<Result<Vec<_>>>()?;
    let long = readings.iter().filter(|parts| parts.len() > 1).flatten();
    let long = long.map(|text| Input { text, rationale: None }).collect_vec();
    let mut judged = if long.is_empty() { Vec::new() } else { classifier()?.predict(&long, progress)? }.into_iter();

    let rows = examples.iter().zip(readings).zip(truth::distributions(examples)).map(|((example, parts), truth)| {
        let support = judged.by_ref().take(if parts.len() > 1 { parts.len() } else { 0 });
        let chosen = support.map(|part| part.of(example.label.stance())).position_max_by(f32::total_cmp);
        let text = parts.into_iter().nth(chosen.unwrap_or(0)).ok_or_else(|| {
            fixable!(
                "The target that begins \"{}\" is too long for the model. Shorten it.",
                edda_core::words::first(&example.pair.target, 8)
            )
        })?;
        Ok(Row { text, rationale: example.rationale.as_ref().map(|rule| reader.rationale(rule)).transpose()?, truth })
    });
    rows.collect()
}

/// Adds a batch's gradients to the optimizer, and returns its mean loss.
fn accumulate(
    ren: &Ren,
    batch: &[Row],
    recipe: &Recipe,
    random: &mut ChaCha8Rng,
    optimizer: &mut AdamW,
) -> Result<f32> {
    let inputs = batch.iter().map(|row| Input {
        text: &row.text,
        rationale: row
            .rationale
            .as_ref()
            .filter(|_| recipe.attention_only || !random.random_bool(recipe.rationale_dropout)),
    });
    let inputs = inputs.collect_vec();
    let cores = optimizer.packs_at_once();
    let shape = pack::shape(ren.device(), cores, (TOKENS_AT_ONCE / cores).max(1));
    let packs = deal(&inputs.iter().map(Input::tokens).collect_vec(), shape);
    let (seed, mut total) = (random.random::<u64>(), 0.0);
    for wave in packs.chunks(shape.0) {
        let passes = wave.par_iter().map(|pack| {
            let (inputs, truths): (Vec<_>, Vec<_>) = pack.iter().map(|row| (inputs[*row], batch[*row].truth)).unzip();
            let loss = ren.loss(&inputs, &truths, &mut Dropout::new(recipe.dropout, seed ^ pack[0] as u64))?;
            Ok::<_, Error>((loss.to_scalar::<f32>()?, loss.backward()?))
        });
        // Summed in a fixed order, so that a seed gives the same weights every time.
        let (losses, gradients): (Vec<_>, Vec<_>) = passes.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        total += losses.iter().sum::<f32>();
        optimizer.add(&gradients)?;
    }
    Ok(total / batch.len() as f32)
}

/// The share of the full learning rate at a step: a linear rise, then a linear fall.
fn schedule(step: u32, steps: u32) -> f32 {
    let rise = (WARM_UP * steps as f32).ceil();
    (step as f32 / rise).min((steps + 1 - step) as f32 / (steps as f32 + 1.0 - rise))
}

fn outcomes(classifier: &Classifier, dev: &[Example], progress: &Progress) -> Result<Vec<(Stance, Probabilities)>> {
    let rows = dev.iter().map(|example| (&example.pair, example.rationale.as_ref())).collect_vec();
    let verdicts = classifier.judge_with(&rows, &progress.quiet())?;
    let outcomes =
        dev.iter().zip(verdicts).filter_map(|(row, verdict)| Some((row.label.stance(), verdict.probabilities?)));
    Ok(outcomes.collect())
}
