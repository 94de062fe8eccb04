//! Training a classifier from labels and generated rows.

use std::path::PathBuf;

use edda_augment::prompts::Step;
use edda_core::{Example, Progress, Result, Stance, fingerprint, fixable, seed_from};
use edda_ren::{Recipe, Trained};
use edda_store::{Project, Training};
use itertools::Itertools;
use serde_json::json;

use crate::augment::{Generator, aim, data_hash, kept};
use crate::classifiers::{Model, check_name};
use crate::input::{Case, Destination, Input, Labels, usable};
use crate::llm::Writer;
use crate::rationales::Rationales;
use crate::{Choice, Edda, Generation, GenerationSummary};

/// With fewer labels than this, none can be spared to choose an epoch.
const FEWEST_FOR_DEV: usize = 150;
const MOST_DEV_ROWS: usize = 500;
/// Generated neutrals often take a side after all, so they are left out once people gave this many.
const ENOUGH_NEUTRALS: usize = 10;
/// A classifier that learns from generated rows keeps this share of what it was, so as not to forget other targets.
const KEPT: f32 = 0.25;
/// With few labels those rows can also lead it astray, so it keeps more.
const KEPT_WITH_FEW_LABELS: f32 = 0.5;
const FEW_LABELS: u32 = 20;

pub struct Train {
    pub input: Input,
    pub dev: Option<PathBuf>,
    /// Rows that `augment`, or another method, wrote earlier.
    pub generated: Option<PathBuf>,
    pub project: PathBuf,
    pub name: String,
    /// Its classifier is the one to start from, and may be a published encoder.
    pub choice: Choice,
    pub generation: Generation,
    pub rationales: bool,
    pub recipe: Recipe,
}

#[derive(Debug)]
pub struct TrainSummary {
    pub training: Training,
    pub generation: Option<GenerationSummary>,
}

/// What a classifier is trained from.
pub(crate) struct Lesson<'a> {
    pub base_name: &'a str,
    pub base: &'a Model,
    pub cases: &'a [Case],
    pub dev: &'a [Case],
    pub generation: Option<u32>,
    /// Generated rows from outside the project.
    pub brought: &'a [Case],
    /// Writes blind rationales, if REN's attention is to be trained.
    pub rationales: Option<&'a Writer>,
    pub recipe: &'a Recipe,
}

impl Edda {
    pub fn train(&self, request: &Train, progress: &Progress) -> Result<TrainSummary> {
        let Train { input, name, choice, generation, recipe, .. } = request;
        check_name(name)?;
        recipe.check()?;
        let augments = generation.count > 0;
        let needs_labels = !augments && request.generated.is_none();
        let source = input.open(if needs_labels { Labels::Required } else { Labels::Optional }, progress)?;
        if source.table.find(crate::sample::CHANCE).is_ok() {
            return Err(fixable!(
                "{} is a random sample, and a classifier that learned from it could no longer be checked by it. Label other rows.",
                input.path.display()
            ));
        }
        let (mut cases, destination) = (usable(source.cases()?), Destination::open(self, &request.project)?);
        destination.withhold(&mut cases, progress)?;
        if !cases.iter().any(|case| !needs_labels || case.label.is_some()) {
            return Err(fixable!(
                "{} has no labelled text to learn from. Fill in its labels, or generate rows with --augment.",
                input.path.display()
            ));
        }
        let read = |input: Input| -> Result<Vec<Case>> {
            let mut cases = usable(input.open(Labels::Required, progress)?.cases()?);
            destination.withhold(&mut cases, progress).map(|()| cases)
        };
        let dev = match &request.dev {
            Some(path) => read(Input { path: path.clone(), layout: Default::default(), ..input.clone() })?,
            None => set_dev_aside(&mut cases),
        };
        let brought =
            request.generated.as_ref().map(|path| read(Input::as_written(path))).transpose()?.unwrap_or_default();

        progress.begin("Loading the models", 0);
        let base = self.base(&choice.classifier, destination.existing.as_ref())?;
        base.backbone()?;
        let writer = (augments || request.rationales).then(|| self.writer(choice)).transpose()?;
        let generator = writer
            .as_ref()
            .filter(|_| augments)
            .map(|writer| Generator::new(generation, &aim(&cases), writer, &base, choice))
            .transpose()?;
        let inputs = fingerprint([
            format!(
                "{} {} {} {recipe:?} {generation:?} {}",
                base.hash,
                data_hash(&cases),
                data_hash(&dev),
                request.rationales
            ),
            data_hash(&brought),
            json!(writer.as_ref().map(|writer| writer.origin(&Step::ALL))).to_string(),
        ]);
        if let Some(earlier) =
            destination.existing.as_ref().map(|project| project.classifier(name)).transpose()?.flatten()
        {
            let same = earlier
                .training
                .filter(|training| training.inputs == inputs)
                .map(|training| TrainSummary { training, generation: None });
            return same.ok_or_else(|| {
                fixable!(
                    "{} already has another classifier named \"{name}\". Choose a new --name.",
                    request.project.display()
                )
            });
        }

        let project = destination.create()?;
        let id = generator.as_ref().map(|generator| generator.id(&project, &cases)).transpose()?;
        let summary =
            generator.zip(id).map(|(generator, id)| generator.run(&project, id, &cases, progress)).transpose()?;
        let rationales = writer.as_ref().filter(|_| request.rationales);
        let lesson = Lesson {
            base_name: &choice.classifier,
            base: &base,
            cases: &cases,
            dev: &dev,
            generation: id,
            brought: &brought,
            rationales,
            recipe,
        };
        Ok(TrainSummary { training: lesson.teach(&project, name, inputs, progress)?, generation: summary })
    }
}

/// Takes a tenth of the labelled rows out. All rows of a text go the same way.
fn set_dev_aside(cases: &mut Vec<Case>) -> Vec<Case> {
    let labelled = cases.iter().filter(|case| case.label.is_some()).count();
    let one_in = (labelled / MOST_DEV_ROWS).max(10) as u64;
    cases
        .extract_if(.., |case| labelled >= FEWEST_FOR_DEV && seed_from(0, &case.pair.text).is_multiple_of(one_in))
        .collect()
}

impl Lesson<'_> {
    /// Returns what was trained, and from how many labelled and generated rows.
    pub fn learn(&self, project: &Project, progress: &Progress) -> Result<(Trained, (u32, u32))> {
        let labelled = |cases: &[Case]| {
            cases
                .iter()
                .filter_map(|case| Some(Example { pair: case.pair.clone(), label: case.label?, rationale: None }))
                .collect_vec()
        };
        let (mut examples, mut dev) = (labelled(self.cases), labelled(self.dev));
        let generated = self.generation.map(|id| kept(project, id)).transpose()?.unwrap_or_default();
        let generated =
            generated.into_iter().map(|row| Example { pair: row.pair, label: row.stance.into(), rationale: None });
        let mut generated = generated.chain(labelled(self.brought)).collect_vec();
        let is_neutral = |example: &Example| example.label.stance() == Stance::Neutral;
        // A model that has yet to learn the task needs every neutral that it can get.
        if self.base.can_judge() && examples.iter().filter(|example| is_neutral(example)).count() >= ENOUGH_NEUTRALS {
            generated.retain(|example| !is_neutral(example));
        }
        let counts = (examples.len() as u32, generated.len() as u32);
        examples.extend(generated);
        if examples.is_empty() {
            return Err(fixable!(
                "There is nothing to learn from: no label, and no generated row was kept. Label some rows, or choose a larger LLM."
            ));
        }

        if let Some(writer) = self.rationales {
            let pairs = examples.iter().chain(&dev).map(|example| &example.pair).collect_vec();
            let rules = Rationales::of_all(writer, project, &pairs, progress)?;
            examples.iter_mut().chain(&mut dev).zip(rules).for_each(|(example, rule)| example.rationale = Some(rule));
        }

        let share = if counts.0 < FEW_LABELS { KEPT_WITH_FEW_LABELS } else { KEPT };
        let keep = self.recipe.keep.or((self.base.can_judge() && counts.1 > 0).then_some(share));
        let recipe = &Recipe { keep, ..self.recipe.clone() };
        progress.begin("Preparing to train", 0);
        let mut trained =
            edda_ren::train(self.base.backbone()?, &self.base.checkpoint, [&examples, &dev], recipe, progress)?;
        trained.checkpoint.card.origin = json!({
            "base": self.base.hash,
            "data": data_hash(self.cases),
            "labelled_rows": counts.0,
            "generated_rows": counts.1,
            "rationales": self.rationales.map(|writer| writer.origin(&[Step::EncodeBlind])),
            "recipe": recipe,
            "epoch": trained.epoch,
        });
        Ok((trained, counts))
    }

    /// Trains, and keeps the classifier in the project under `name`.
    pub fn teach(&self, project: &Project, name: &str, inputs: String, progress: &Progress) -> Result<Training> {
        let (trained, counts) = self.learn(project, progress)?;
        let training = Training {
            base: self.base_name.into(),
            inputs,
            labelled: counts.0,
            generated: counts.1,
            generation: self.generation,
            epoch: trained.epoch,
            dev: trained.dev,
            curve: progress.status().curve,
        };
        let learned =
            self.cases.iter().chain(self.dev).filter_map(|case| case.label.and(Some(&case.pair))).collect_vec();
        project.add_classifier(name, &trained.checkpoint.to_bytes()?, Some(&training), &learned)?;
        Ok(training)
    }
}
