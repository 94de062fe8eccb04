//! The steps of EDDA in turn, a round at a time, until enough rows have been kept.

use edda_core::generated::{Dropped, Generated, Vote, Voter};
use edda_core::{Pair, Progress, Result, Stance, fingerprint, words};
use itertools::{Itertools, izip};
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::decoder::Brief;
use crate::filter::Filter;
use crate::plan::{Seed, next_seeds};
use crate::replacement::Lexicon;
use crate::vote::{self, Bias, Labelling};
use crate::{Judge, Prompted};

/// Generation gives up after this many texts for each one that is wanted.
const ATTEMPTS_A_ROW: usize = 3;
const TEXTS_A_ROUND: usize = 32;
const TEXTS_A_TARGET: usize = 2;
/// How many of the analyst's texts the decoder is shown for their style.
const STYLE_MODELS: usize = 2;
const TONES: [&str; 8] = ["blunt", "polite", "personal", "sarcastic", "casual", "passionate", "weary", "reasoned"];
const NEUTRAL_TONES: [&str; 3] = ["matter-of-fact", "curious", "undecided"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    #[default]
    Edda,
    Tdda,
}

/// Part of a generation's origin, so a new field is left out while it has its usual value.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Settings {
    #[serde(skip_serializing_if = "Method::is_edda")]
    pub method: Method,
    /// How many rows to keep.
    pub count: usize,
    /// The targets to write about. With none, the decoder adds targets of its own to each seed's.
    pub aim: Vec<String>,
    pub seed: u32,
    /// The chance that an emotion word is swapped.
    pub swap_chance: f64,
    pub labelling: Labelling,
}

impl Method {
    fn is_edda(&self) -> bool {
        *self == Self::Edda
    }
}

pub struct Augmenter<'a> {
    pub writer: Prompted<'a>,
    pub classifier: Judge<'a>,
    pub lexicon: &'a Lexicon,
    pub settings: &'a Settings,
    pub seeds: &'a [Seed],
}

impl Augmenter<'_> {
    /// Adds to `rows`, the outcome of any earlier run, and hands each round to `save`, with the
    /// number of rows before it. Dropped rows are among them. There may be fewer kept ones than were wanted.
    pub fn run(
        &self,
        mut rows: Vec<Generated>,
        save: &mut dyn FnMut(usize, &[Generated]) -> Result<()>,
        progress: &Progress,
    ) -> Result<Vec<Generated>> {
        let missing = |rows: &[Generated]| {
            self.settings.count.saturating_sub(rows.iter().filter(|row| row.dropped.is_none()).count())
        };
        let wanted = |rows: &[Generated]| missing(rows) > 0 && rows.len() < ATTEMPTS_A_ROW * self.settings.count;
        if !wanted(&rows) {
            return Ok(rows);
        }
        progress.begin("Testing the LLM's judgement", 0);
        let labelled = self.seeds.iter().filter(|seed| seed.labelled).map(|seed| (&seed.pair, seed.stance));
        let llm_voter = match self.settings.labelling {
            Labelling::Vote => self.writer.weigh(vote::known_rows(labelled), &progress.quiet())?,
            Labelling::Llm => (self.writer.label_bias(progress)?, 1.0),
        };
        let mut filter = Filter::default();
        self.seeds.iter().for_each(|seed| filter.remember(&seed.pair.text));
        rows.iter().filter(|row| !row.votes.is_empty()).for_each(|row| filter.remember(&row.pair.text));

        progress.begin("Generating examples", missing(&rows));
        while wanted(&rows) {
            let (missing_before, start) = (missing(&rows), rows.len());
            let count = TEXTS_A_ROUND.min(missing_before * 5 / 4 + 2);
            let drafts = match self.settings.method {
                Method::Edda => self.draft(&rows, count, &progress.quiet())?,
                Method::Tdda => self.imitate(rows.len(), count, &progress.quiet())?,
            };
            if drafts.is_empty() {
                break;
            }
            for row in self.vet(drafts, &mut filter, llm_voter, &progress.quiet())? {
                if missing(&rows) > 0 {
                    rows.push(row);
                }
            }
            save(start, &rows[start..])?;
            progress.advance(missing_before - missing(&rows))?;
        }
        Ok(rows)
    }

    /// Encoder, random replacement, targets and texts: about `count` rows that nothing has checked yet.
    fn draft(&self, earlier: &[Generated], count: usize, progress: &Progress) -> Result<Vec<Generated>> {
        let Settings { aim, seed, swap_chance, .. } = self.settings;
        let mut random = ChaCha8Rng::seed_from_u64(u64::from(*seed) << 32 | earlier.len() as u64);
        let texts_a_seed = TEXTS_A_TARGET * if aim.is_empty() { 2 } else { 1 };
        let sources = next_seeds(self.seeds, aim, earlier, count.div_ceil(texts_a_seed), &mut random);
        // A text that is both source and model would just be written out again.
        let unused = self.seeds.iter().filter(|seed| {
            seed.stance != Stance::Neutral && sources.iter().all(|source| source.pair.text != seed.pair.text)
        });
        let models = unused.sample(&mut random, STYLE_MODELS);

        let to_encode =
            sources.iter().chain(models.iter().copied()).map(|seed| (seed.pair.clone(), seed.stance)).collect_vec();
        let mut rules = self.writer.encode_guided(&to_encode, Some(random.random()), progress)?;
        let models = models.iter().map(|seed| seed.pair.clone()).zip(rules.split_off(sources.len())).collect_vec();
        let swapped = izip!(&sources, &rules)
            .map(|(seed, rule)| self.lexicon.replace(&rule.reason, &seed.pair.target, *swap_chance, &mut random));
        let swapped = swapped.collect_vec();
        let reasons = swapped.iter().map(|(reason, _)| reason.as_str()).collect_vec();
        let new_targets =
            if aim.is_empty() { self.new_targets(&sources, &reasons, progress)? } else { vec![None; sources.len()] };

        let (mut briefs, mut drafts) = (Vec::new(), Vec::new());
        for (source, rule, (reason, swaps), new) in izip!(sources, rules, swapped, new_targets) {
            for (target, stance) in std::iter::once((source.pair.target.clone(), rule.stance)).chain(new) {
                let tones: &[&str] = if stance == Stance::Neutral { &NEUTRAL_TONES } else { &TONES };
                for tone in tones.sample(&mut random, TEXTS_A_TARGET).copied().collect_vec() {
                    let swapped_rule = edda_core::Rule { reason: reason.clone(), stance };
                    briefs.push(Brief { rule: swapped_rule, target: target.clone(), tone, seed: random.random() });
                    drafts.push(Generated {
                        source_row: source.row,
                        source: source.pair.clone(),
                        styled_on: models.iter().map(|(pair, _)| fingerprint([&pair.text])).collect(),
                        rule: rule.clone(),
                        swaps: swaps.clone(),
                        pair: Pair::new("", &target),
                        votes: Vec::new(),
                        stance,
                        dropped: None,
                    });
                }
            }
        }
        izip!(&mut drafts, self.writer.write(&briefs, &models, progress)?)
            .for_each(|(draft, text)| draft.pair.text = text);
        Ok(drafts)
    }

    /// For each source, the first target that the decoder names beside its own, with the stance to
    /// write. That is not always the source's: a reason for atheism is one against religion. So the
    /// classifier says where the source stands on the new target.
    fn new_targets(
        &self,
        sources: &[Seed],
        reasons: &[&str],
        progress: &Progress,
    ) -> Result<Vec<Option<(String, Stance)>>> {
        let pairs = izip!(sources, reasons, self.writer.targets(reasons, progress)?).map(|(source, reason, named)| {
            let target = named.into_iter().find(|target| !words::mentions(target, &source.pair.target))?;
            Some(Pair {
                target,
                ..source.pair.with_text(if source.pair.text.is_empty() { *reason } else { &source.pair.text })
            })
        });
        let pairs = pairs.collect_vec();
        let mut verdicts = (self.classifier)(&pairs.iter().flatten().cloned().collect_vec(), progress)?.into_iter();
        let chosen = izip!(sources, pairs)
            .map(|(source, pair)| Some((pair?.target, verdicts.next()?.stance().unwrap_or(source.stance))));
        Ok(chosen.collect())
    }

    /// The filter, then the vote on what it let through.
    fn vet(
        &self,
        mut drafts: Vec<Generated>,
        filter: &mut Filter,
        (bias, weight): (Bias, f32),
        progress: &Progress,
    ) -> Result<Vec<Generated>> {
        // TDDA asks for no stance, so the LLM may be the only voter.
        let is_edda = self.settings.method.is_edda();
        let weight = if is_edda { weight } else { weight.max(vote::LEAST_WEIGHT) };
        drafts.iter_mut().for_each(|draft| draft.dropped = filter.check(&draft.pair.text, &draft.rule));
        let pairs = |drafts: &[&mut Generated]| drafts.iter().map(|draft| draft.pair.clone()).collect_vec();
        let passed = drafts.iter_mut().filter(|draft| draft.dropped.is_none()).collect_vec();
        for (verdict, draft) in izip!((self.classifier)(&pairs(&passed), progress)?, passed) {
            draft.votes = vote::ballot(self.settings.labelling, is_edda.then_some(draft.stance), verdict.probabilities);
        }
        let open = drafts.iter_mut().filter(|draft| draft.dropped.is_none() && vote::is_open(&draft.votes, weight));
        let open = open.collect_vec();
        for (probabilities, draft) in izip!(self.writer.label(&pairs(&open), bias, progress)?, open) {
            draft.votes.push(Vote { voter: Voter::Llm, weight, probabilities });
        }
        for draft in drafts.iter_mut().filter(|draft| draft.dropped.is_none()) {
            let (stance, split) = vote::count(&draft.votes);
            (draft.stance, draft.dropped) = (stance, split.then_some(Dropped::SplitVote));
        }
        Ok(drafts)
    }
}
