//! A trained network, ready to judge.

use std::sync::Arc;

use edda_core::{Blind, Pair, Probabilities, Progress, Result, Stance, Verdict};
use itertools::Itertools;
use rayon::prelude::*;

use crate::backbone::Backbone;
use crate::checkpoint::Checkpoint;
use crate::ops::{Dropout, Precision};
use crate::pack::{self, deal};
use crate::ren::{Input, Ren};
use crate::tokens::{Reader, Reading, Tokens};

/// Enough tokens to pay for streaming the weights, and few enough to stay in the cache.
const PACK_TOKENS: usize = 512;

pub struct Classifier {
    reader: Arc<Reader>,
    ren: Ren,
}

impl Classifier {
    pub fn load(backbone: Arc<Backbone>, checkpoint: &Checkpoint, precision: Precision) -> Result<Self> {
        let (reader, ren) = rayon::join(
            || Reader::load(&backbone, &checkpoint.card.hypothesis),
            || Ren::load(backbone.clone(), checkpoint, precision),
        );
        Ok(Self::new(Arc::new(reader?), ren?))
    }

    pub(crate) fn new(reader: Arc<Reader>, ren: Ren) -> Self {
        Self { reader, ren }
    }

    /// Judges from the texts alone.
    pub fn judge(&self, pairs: &[Pair], progress: &Progress) -> Result<Vec<Verdict>> {
        self.judge_with(&pairs.iter().map(|pair| (pair, None)).collect_vec(), progress)
    }

    /// Judges each pair, reading its rationale too where it has one.
    pub fn judge_with(&self, rows: &[(&Pair, Option<&Blind>)], progress: &Progress) -> Result<Vec<Verdict>> {
        let read = rows.par_iter().map(|(pair, rationale)| {
            Ok((self.reader.pair(pair)?, rationale.map(|rationale| self.reader.rationale(rationale)).transpose()?))
        });
        let read: Vec<(Reading, Option<Tokens>)> = read.collect::<Result<_>>()?;
        let inputs = read.iter().flat_map(|(reading, rationale)| {
            reading.parts.iter().map(|text| Input { text, rationale: rationale.as_ref() })
        });
        let mut found = self.predict(&inputs.collect_vec(), &progress.quiet())?.into_iter();
        progress.advance(rows.len())?;
        Ok(read
            .iter()
            .map(|(reading, _)| combine(reading, found.by_ref().take(reading.parts.len()).collect()))
            .collect())
    }

    pub(crate) fn predict(&self, inputs: &[Input], progress: &Progress) -> Result<Vec<Probabilities>> {
        let shape = pack::shape(self.ren.device(), rayon::current_num_threads(), PACK_TOKENS);
        let packs = deal(&inputs.iter().map(Input::tokens).collect_vec(), shape);
        let mut found = Vec::with_capacity(inputs.len());
        // A pause waits here and not on the pool's threads, which an urgent request will need.
        for wave in packs.chunks(if shape.0 == 1 { 1 } else { 4 * shape.0 }) {
            let results = wave.iter().par_bridge().map(|pack| {
                let inputs = pack.iter().map(|row| inputs[*row]).collect_vec();
                let classes = self.ren.log_probabilities(&inputs, &mut Dropout::none())?.exp()?.to_vec2::<f32>()?;
                Ok(pack.iter().copied().zip(classes).collect_vec())
            });
            found.extend(results.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            progress.advance(0)?;
        }
        found.sort_by_key(|(row, _)| *row);
        Ok(found
            .into_iter()
            .map(|(_, p)| Probabilities::normalised([p[0], p[1], p[2] + p[3]], Some(1.0 - p[3])))
            .collect())
    }
}

/// One sentence of opinion in ten pages is still the text's stance, so parts that take a side decide.
fn combine(reading: &Reading, mut parts: Vec<Probabilities>) -> Verdict {
    if parts.is_empty() {
        return Verdict::refused("The target is too long for the model.");
    }
    let some_part_is = |stance| parts.iter().any(|part| part.stance() == stance);
    let (favor, against) = (some_part_is(Stance::Favor), some_part_is(Stance::Against));
    let addressed = parts.iter().filter_map(|part| part.addressed).reduce(f32::max);
    parts.retain(|part| !(favor || against) || part.stance() != Stance::Neutral);
    let totals = Stance::ALL.map(|stance| parts.iter().map(|part| part.of(stance)).sum());
    let notes = [
        (favor && against).then_some("Parts of this long text disagree."),
        reading.context_was_cut.then_some("Only the end of the context was read."),
    ];
    Verdict {
        probabilities: Some(Probabilities::normalised(totals, addressed)),
        note: notes.iter().flatten().join(" "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn combined(parts: &[[f32; 3]]) -> Verdict {
        let parts = parts.iter().map(|part| Probabilities::normalised(*part, Some(0.5))).collect();
        combine(&Reading { parts: Vec::new(), context_was_cut: false }, parts)
    }

    #[test]
    fn one_opinionated_part_outweighs_many_neutral_ones_and_disagreement_is_noted() {
        let (neutral, favor, against) = ([0.0, 0.1, 0.9], [0.6, 0.2, 0.2], [0.1, 0.8, 0.1]);
        let verdict = combined(&[neutral, neutral, neutral, favor]);
        assert_eq!((verdict.stance(), verdict.note.as_str()), (Some(Stance::Favor), ""));
        let verdict = combined(&[favor, neutral, against]);
        assert!(verdict.stance() == Some(Stance::Against) && verdict.note.contains("disagree"));
    }
}
