//! Running EDDA on the analyst's rows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use edda_augment::prompts::Step;
use edda_augment::replacement::Lexicon;
use edda_augment::vote::Labelling;
use edda_augment::{Augmenter, Method, Seed, Settings};
use edda_core::generated::{Dropped, Generated};
use edda_core::{Label, OrFixable, Pair, Progress, Result, Rule, Verdict, fingerprint, fixable, seed_from};
use edda_store::{Origin, Project};
use edda_tables::Column;
use itertools::Itertools;
use serde_json::json;

use crate::classifiers::Model;
use crate::input::{Case, Destination, Input, Labels, usable};
use crate::llm::Writer;
use crate::{Choice, Edda, output};

/// Generation starts from a sample of the rows: this many for each one wanted, within these bounds.
const SEEDS_A_ROW: usize = 2;
const SEEDS: std::ops::RangeInclusive<usize> = 100..=2000;
/// An unlabelled row is a seed only if the classifier is this sure of its stance.
const SURE_ENOUGH: f32 = 0.7;
/// With more targets than this, the decoder is not aimed at each.
const MOST_AIMED_AT: usize = 20;

#[derive(Debug, Clone)]
pub struct Generation {
    pub method: Method,
    pub count: u32,
    pub seed: u32,
    pub swap_chance: f64,
    pub labelling: Labelling,
    /// SenticNet, in place of the built-in words.
    pub senticnet: Option<PathBuf>,
}

impl Default for Generation {
    fn default() -> Self {
        Self { method: Method::Edda, count: 0, seed: 0, swap_chance: 0.5, labelling: Labelling::Vote, senticnet: None }
    }
}

pub struct Augment {
    pub input: Input,
    pub choice: Choice,
    pub generation: Generation,
    pub project: PathBuf,
    pub output: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct GenerationSummary {
    pub wanted: u32,
    pub kept: u32,
    pub dropped: BTreeMap<Dropped, usize>,
}

/// Everything that generation needs, checked and loaded.
pub(crate) struct Generator<'a> {
    writer: &'a Writer,
    model: &'a Model,
    choice: &'a Choice,
    settings: Settings,
    lexicon: Lexicon,
    lexicon_hash: Option<String>,
}

impl<'a> Generator<'a> {
    pub fn new(
        generation: &Generation,
        aim: &[String],
        writer: &'a Writer,
        model: &'a Model,
        choice: &'a Choice,
    ) -> Result<Self> {
        let Generation { method, count, seed, swap_chance, labelling, .. } = *generation;
        if !(0.0..=1.0).contains(&swap_chance) {
            return Err(fixable!("The chance of swapping a word must be between 0 and 1."));
        }
        let senticnet = generation.senticnet.as_ref().map(|path| {
            std::fs::read_to_string(path)
                .or_fixable(|cause| format!("Cannot read {}: {cause}. Check the path.", path.display()))
        });
        let senticnet = senticnet.transpose()?;
        Ok(Self {
            lexicon: senticnet.as_deref().map_or_else(|| Ok(Lexicon::built_in()), Lexicon::from_senticnet)?,
            lexicon_hash: senticnet.map(|source| fingerprint([source])),
            settings: Settings { method, count: count as usize, aim: aim.into(), seed, swap_chance, labelling },
            writer,
            model,
            choice,
        })
    }

    /// The project's id for this generation from these cases.
    pub fn id(&self, project: &Project, cases: &[Case]) -> Result<u32> {
        project.generation(&self.origin(cases))
    }

    pub fn origin(&self, cases: &[Case]) -> Origin {
        let steps: &[Step] = match self.settings.method {
            Method::Edda => &[Step::EncodeGuided, Step::Invent, Step::Targets, Step::Write, Step::Label],
            Method::Tdda => &[Step::Imitate, Step::Targets, Step::Label],
        };
        json!({
            "kind": "generation",
            "by": self.writer.origin(steps),
            "classifier": self.model.hash,
            "senticnet": self.lexicon_hash,
            "settings": self.settings,
            "data": data_hash(cases),
        })
    }

    /// Adds to generation `id` until it is complete.
    pub fn run(&self, project: &Project, id: u32, cases: &[Case], progress: &Progress) -> Result<GenerationSummary> {
        let judge = |pairs: &[Pair], progress: &Progress| match self.model.can_judge() {
            true => self.model.classifier(self.choice.precision)?.judge(pairs, progress),
            false => Ok(vec![Verdict::refused("untrained"); pairs.len()]),
        };
        let size = (SEEDS_A_ROW * self.settings.count).clamp(*SEEDS.start(), *SEEDS.end());
        let drawn = |labelled: bool| {
            let cases =
                cases.iter().filter(|case| case.label.is_some() == labelled && case.label != Some(Label::Unrelated));
            cases.sorted_by_cached_key(|case| seed_from(self.settings.seed, &case.pair.text)).take(size).collect_vec()
        };
        let (labelled, unlabelled) = (drawn(true), drawn(false));
        progress.begin("Choosing texts to start from", 0);
        let verdicts = if unlabelled.is_empty() {
            Vec::new()
        } else {
            judge(&unlabelled.iter().map(|case| case.pair.clone()).collect_vec(), &progress.quiet())?
        };
        let guessed = verdicts
            .iter()
            .map(|verdict| verdict.probabilities.filter(|p| p.confidence() >= SURE_ENOUGH).map(|p| p.stance()));
        let stances = labelled.iter().map(|case| case.label.map(Label::stance)).chain(guessed);
        let seeds = labelled.iter().chain(&unlabelled).zip(stances).filter_map(|(case, stance)| {
            Some(Seed { row: case.row, pair: case.pair.clone(), stance: stance?, labelled: case.label.is_some() })
        });
        let seeds = seeds.collect_vec();

        let augmenter = Augmenter {
            writer: self.writer.prompted(),
            classifier: &judge,
            lexicon: &self.lexicon,
            settings: &self.settings,
            seeds: &seeds,
        };
        let earlier = project.generated(id)?.into_iter().map(|stored| stored.row).collect();
        let rows =
            augmenter.run(earlier, &mut |earlier, round| project.save_generated(id, earlier, round), progress)?;
        let dropped: BTreeMap<_, _> = rows.iter().filter_map(|row| row.dropped).counts().into_iter().collect();
        Ok(GenerationSummary {
            wanted: self.settings.count as u32,
            kept: (rows.len() - dropped.values().sum::<usize>()) as u32,
            dropped,
        })
    }
}

/// The targets that a classifier for these cases should learn most about.
pub(crate) fn aim(cases: &[Case]) -> Vec<String> {
    let targets = cases.iter().map(|case| &case.pair.target).unique().take(MOST_AIMED_AT + 1).cloned().collect_vec();
    if targets.len() <= MOST_AIMED_AT { targets } else { Vec::new() }
}

/// The rows of a generation that neither the filter nor the analyst threw out.
pub(crate) fn kept(project: &Project, generation: u32) -> Result<Vec<Generated>> {
    Ok(project
        .generated(generation)?
        .into_iter()
        .filter(|stored| !stored.rejected && stored.row.dropped.is_none())
        .map(|stored| stored.row)
        .collect())
}

pub(crate) fn data_hash(cases: &[Case]) -> String {
    let label = |case: &Case| case.label.map_or("", |label| ["f", "a", "n", "u"][label as usize]);
    fingerprint(
        cases.iter().flat_map(|case| [case.pair.text.as_str(), &case.pair.target, &case.pair.context, label(case)]),
    )
}

impl Edda {
    pub fn augment(&self, request: &Augment, progress: &Progress) -> Result<GenerationSummary> {
        let Augment { input, choice, generation, .. } = request;
        let source = input.open(Labels::Optional, progress)?;
        let (mut cases, destination) = (usable(source.cases()?), Destination::open(self, &request.project)?);
        destination.withhold(&mut cases, progress)?;
        if cases.is_empty() {
            return Err(fixable!("{} has no text to start from. Check its text column.", input.path.display()));
        }
        request.output.as_ref().map(|path| output::must_differ(path, &[&input.path, &request.project])).transpose()?;
        progress.begin("Loading the models", 0);
        let (model, writer) = (self.base(&choice.classifier, destination.existing.as_ref())?, self.writer(choice)?);
        let generator = Generator::new(generation, &source.targets, &writer, &model, choice)?;
        let columns = ["text", "target", "stance", "rationale", "swapped_words"].map(Column::text);
        let mut output = edda_tables::Writer::create(
            request.output.as_deref(),
            [&columns[..], &[Column::number("source_row")]].concat(),
            false,
        )?;

        let project = destination.create()?;
        let id = generator.id(&project, &cases)?;
        let summary = generator.run(&project, id, &cases, progress)?;
        for row in kept(&project, id)? {
            let swaps = row.swaps.iter().map(|swap| format!("{} > {}", swap.from, swap.to)).join("; ");
            let rule = Some(Rule { stance: row.stance, ..row.rule }).filter(|rule| !rule.reason.is_empty());
            let source_row = output::or_empty(Some(row.source_row).filter(|row| *row > 0));
            output.write(&[
                row.pair.text,
                row.pair.target,
                row.stance.to_string(),
                output::or_empty(rule),
                swaps,
                source_row,
            ])?;
        }
        output.finish()?;
        Ok(summary)
    }
}
