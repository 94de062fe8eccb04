//! Judging and explaining pairs, with any of the three engines.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use edda_augment::prompts::{MOST_WORDS, Replacements, Step};
use edda_augment::vote::Bias;
use edda_core::{Explanation, Pair, Progress, Result, Stance, Verdict, fixable, screen, words};
use edda_ren::{Classifier, Precision};
use edda_store::{Origin, Project};
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Edda;
use crate::llm::{DEFAULT_LLM, LLM_BATCH, Writer, once};
use crate::memo::Memo;
use crate::rationales::Rationales;

/// The LLM explains a short text from the whole of it, and a longer one from its evidence.
const SHORT_TEXT_WORDS: usize = 45;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// One pass of the classifier.
    #[default]
    Fast,
    /// The classifier also reads a blind rationale, as in the paper.
    Ren,
    /// The LLM alone.
    Llm,
}

/// Which models to use, and how.
#[derive(Debug, Clone)]
pub struct Choice {
    pub classifier: String,
    pub llm: String,
    /// Replicas that run the LLM in place of this computer. Texts are sent to them.
    pub servers: Vec<String>,
    pub engine: Engine,
    pub precision: Precision,
    pub prompts: Replacements,
}

impl Default for Choice {
    fn default() -> Self {
        let (classifier, llm) = (crate::STARTER.into(), DEFAULT_LLM.into());
        Self {
            classifier,
            llm,
            servers: Vec::new(),
            engine: Engine::Fast,
            precision: Precision::Int8,
            prompts: Replacements::new(),
        }
    }
}

/// The origin of the `fast` engine's verdicts.
pub(crate) fn fast_origin(classifier_hash: &str, precision: Precision) -> Origin {
    json!({"kind": "verdict", "engine": Engine::Fast, "classifier": classifier_hash, "precision": precision})
}

enum Judge {
    Fast(Arc<Classifier>),
    Ren(Arc<Classifier>, Arc<Writer>, Rationales),
    Llm(Arc<Writer>, OnceLock<Bias>),
}

pub(crate) struct Analyst {
    judge: Judge,
    verdicts: Memo<Verdict>,
    explainer: Option<(Arc<Writer>, Memo<Explanation>)>,
}

impl Edda {
    /// Loads every model that will be needed, so that a broken one is found before anything is changed.
    pub(crate) fn analyst(&self, choice: &Choice, explains: bool, project: Option<&Project>) -> Result<Analyst> {
        let model = (choice.engine != Engine::Llm).then(|| self.model(&choice.classifier, project)).transpose()?;
        if choice.engine == Engine::Ren && model.as_ref().is_some_and(|model| !model.checkpoint.reads_rationales()) {
            return Err(fixable!(
                "The classifier \"{}\" was trained without rationales, so the ren engine cannot use it. Train one with \
                 `edda train --rationales`, or use --engine fast.",
                choice.classifier
            ));
        }
        let writer =
            (explains || choice.engine != Engine::Fast).then(|| self.writer(choice).map(Arc::new)).transpose()?;
        let mut origin = fast_origin(model.as_ref().map_or("", |model| &model.hash), choice.precision);
        origin["engine"] = json!(choice.engine);
        let judge = match (model.map(|model| model.classifier(choice.precision)).transpose()?, writer.clone()) {
            (Some(classifier), Some(writer)) if choice.engine == Engine::Ren => {
                origin["rationales"] = writer.origin(&[Step::EncodeBlind]);
                let rationales = Rationales::new(&writer);
                Judge::Ren(classifier, writer, rationales)
            }
            (Some(classifier), _) => Judge::Fast(classifier),
            (None, writer) => {
                let writer = writer.expect("the llm engine has a writer");
                origin = json!({"kind": "verdict", "engine": Engine::Llm, "by": writer.origin(&[Step::Label])});
                Judge::Llm(writer, OnceLock::new())
            }
        };
        let explainer = writer.filter(|_| explains).map(|writer| {
            let memo =
                Memo::new(json!({"kind": "explanation", "of": origin, "by": writer.origin(&[Step::EncodeGuided])}));
            (writer, memo)
        });
        Ok(Analyst { judge, verdicts: Memo::new(origin), explainer })
    }
}

impl Analyst {
    pub fn origin(&self) -> &Origin {
        &self.verdicts.origin
    }

    /// Makes this analyst's explanations those of verdicts that another one gave.
    pub fn explaining(mut self, verdicts: Origin) -> Self {
        if let Some((_, memo)) = &mut self.explainer {
            memo.origin["of"] = verdicts;
        }
        self
    }

    pub fn pace(&self) -> Pace {
        Pace::new(self.explainer.is_some() || !matches!(self.judge, Judge::Fast(_)))
    }

    /// Advances `progress` by one a pair.
    pub fn judge(&self, project: Option<&Project>, pairs: &[Pair], progress: &Progress) -> Result<Vec<Verdict>> {
        self.verdicts.get(project, pairs, progress, |pairs| {
            let objections = pairs.iter().map(objection).collect_vec();
            let fit = izip!(pairs, &objections)
                .filter(|(_, objection)| objection.is_none())
                .map(|(pair, _)| pair.clone())
                .collect_vec();
            let mut verdicts = self.judge_anew(project, &fit, progress)?.into_iter();
            progress.advance(pairs.len() - fit.len())?;
            Ok(objections
                .into_iter()
                .filter_map(|objection| objection.map(Verdict::refused).or_else(|| verdicts.next()))
                .collect())
        })
    }

    /// Any number of pairs, saved as it goes.
    pub fn judge_all(&self, project: Option<&Project>, pairs: &[&Pair], progress: &Progress) -> Result<Vec<Verdict>> {
        let (mut pace, mut waiting, mut verdicts) = (self.pace(), pairs.iter().map(|pair| (*pair).clone()), Vec::new());
        while let Some(batch) = pace.take(&mut waiting) {
            verdicts.extend(self.judge(project, &batch, progress)?);
        }
        Ok(verdicts)
    }

    fn judge_anew(&self, project: Option<&Project>, pairs: &[Pair], progress: &Progress) -> Result<Vec<Verdict>> {
        match &self.judge {
            Judge::Fast(classifier) => classifier.judge(pairs, progress),
            Judge::Ren(classifier, writer, rationales) => {
                let rationales = rationales.of(writer, project, pairs, progress)?;
                classifier.judge_with(&pairs.iter().zip(rationales.iter().map(Some)).collect_vec(), &progress.quiet())
            }
            Judge::Llm(writer, bias) => {
                let bias = once(bias, || writer.prompted().label_bias(progress))?;
                let verdicts =
                    izip!(pairs, writer.prompted().label(pairs, bias, progress)?).map(|(pair, probabilities)| {
                        let whole = words::first(&pair.text, MOST_WORDS) == pair.text.trim();
                        let note = if whole {
                            String::new()
                        } else {
                            format!("The LLM read only the first {MOST_WORDS} words.")
                        };
                        Verdict { probabilities: Some(probabilities), note }
                    });
                Ok(verdicts.collect())
            }
        }
    }

    /// Explains each verdict that has a stance, if this analyst was made to. Advances `progress` by one a pair.
    pub fn explain(
        &self,
        project: Option<&Project>,
        pairs: &[Pair],
        verdicts: &[Verdict],
        progress: &Progress,
    ) -> Result<Vec<Option<Explanation>>> {
        let Some((writer, memo)) = &self.explainer else { return Ok(vec![None; pairs.len()]) };
        let stances: HashMap<&Pair, Stance> =
            izip!(pairs, verdicts).filter_map(|(pair, verdict)| Some((pair, verdict.stance()?))).collect();
        let judged = pairs.iter().filter(|pair| stances.contains_key(pair)).cloned().collect_vec();
        let explanations = memo.get(project, &judged, progress, |pairs| {
            let rows = pairs.iter().map(|pair| (pair, stances[pair])).collect_vec();
            let evidence = self.evidence(&rows, progress)?;
            let shown = izip!(&rows, &evidence).map(|((pair, stance), evidence)| {
                let start = words::first(&pair.text, SHORT_TEXT_WORDS);
                let passage = evidence.as_deref().filter(|_| start != pair.text.trim());
                let whole_for_llm = matches!(self.judge, Judge::Llm(..)).then_some(pair.text.as_str());
                (pair.with_text(whole_for_llm.or(passage).unwrap_or(start)), *stance)
            });
            let rules = writer.prompted().encode_guided(&shown.collect_vec(), None, progress)?;
            Ok(izip!(evidence, rules).map(|(evidence, rationale)| Explanation { evidence, rationale }).collect())
        });
        let mut explanations = explanations?.into_iter();
        progress.advance(pairs.len() - judged.len())?;
        Ok(pairs.iter().map(|pair| stances.get(pair).and_then(|_| explanations.next())).collect())
    }

    /// The LLM alone has no classifier to ask.
    pub fn evidence(&self, rows: &[(&Pair, Stance)], progress: &Progress) -> Result<Vec<Option<String>>> {
        match &self.judge {
            Judge::Fast(classifier) | Judge::Ren(classifier, ..) => classifier.evidence(rows, progress),
            Judge::Llm(..) => Ok(vec![None; rows.len()]),
        }
    }
}

/// Why a pair can be neither judged nor learned from.
pub(crate) fn objection(pair: &Pair) -> Option<String> {
    screen::objection(&pair.text).or_else(|| pair.target.trim().is_empty().then(|| "There is no target.".into()))
}

/// How many rows to take at once: few at first, so that results come at once, then enough for a
/// second or two, so that the cores stay full and little is lost if the job stops.
pub(crate) struct Pace {
    size: usize,
    sizes: RangeInclusive<usize>,
    began: Instant,
}

impl Pace {
    pub fn new(uses_llm: bool) -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        let sizes = if uses_llm { LLM_BATCH..=LLM_BATCH } else { cores..=256 * cores };
        Self { size: *sizes.start(), sizes, began: Instant::now() }
    }

    pub fn take<T>(&mut self, rows: &mut impl Iterator<Item = T>) -> Option<Vec<T>> {
        let batch = rows.take(self.size).collect_vec();
        let size = match self.began.elapsed().as_millis() {
            ..800 => 2 * self.size,
            800..4000 => self.size,
            _ => self.size / 2,
        };
        (self.size, self.began) = (size.clamp(*self.sizes.start(), *self.sizes.end()), Instant::now());
        (!batch.is_empty()).then_some(batch)
    }
}
