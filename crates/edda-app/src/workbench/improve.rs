//! Improve: EDDA on the project's own texts, labels and targets, then training.

use std::time::Instant;

use edda_augment::prompts::{Prompts, Replacements, Step};
use edda_core::{Result, fixable, seed_from};
use edda_ren::Recipe;
use edda_store::{Filter, Only, Project, Row};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{GENERATION, JobKind, PROMPTS, UNFINISHED_IMPROVE, Workbench};
use crate::augment::{Generator, aim, kept};
use crate::input::{Case, usable};
use crate::sample::Reserved;
use crate::train::Lesson;
use crate::variety::Yardstick;
use crate::{Choice, Generation, Variety, cost, lock, scattered};

/// One label in this many is held out to test the result, once there are enough to spare.
const HELD_OUT: u64 = 4;
const FEWEST_TO_HOLD_OUT: usize = 20;
const MOST_UNLABELLED: usize = 2000;
const EXAMPLES_A_TARGET: u32 = 100;
const MOST_EXAMPLES: u32 = 300;
const MOST_ON_THE_MAP: usize = 300;

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ImproveSettings {
    /// How many examples to generate.
    pub examples: u32,
    pub epochs: u32,
    pub seed: u32,
    pub swap_chance: f64,
    /// An earlier generation to use. It is added to until it has `examples`.
    pub generation: Option<u32>,
}

#[derive(Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ImprovePlan {
    pub settings: ImproveSettings,
    pub labels_to_learn: u32,
    pub labels_held_out: u32,
    pub seconds: u32,
    /// The latest generation, finished or not.
    pub generation: Option<u32>,
}

#[derive(Debug, Serialize, Type)]
pub struct Prompt {
    pub step: Step,
    pub source: String,
    pub replaced: bool,
}

impl Workbench {
    /// What Improve would do with these settings, or with the usual ones.
    pub fn improve_plan(&self, settings: Option<ImproveSettings>) -> Result<ImprovePlan> {
        let project = self.project()?;
        let examples = (EXAMPLES_A_TARGET * project.contents()?.targets.len() as u32).min(MOST_EXAMPLES);
        let (epochs, swap_chance) = (Recipe::default().epochs, Generation::default().swap_chance);
        let settings = settings.unwrap_or(ImproveSettings { examples, epochs, seed: 0, swap_chance, generation: None });
        let (cases, labels_held_out) = cases(&project)?;
        Ok(ImprovePlan {
            labels_to_learn: cases.iter().filter(|case| case.label.is_some()).count() as u32,
            labels_held_out,
            seconds: (usual_seconds(&cases, &settings) * lock(&self.preferences).slowness.unwrap_or(1.0)) as u32,
            generation: project.setting(GENERATION)?,
            settings,
        })
    }

    /// Returns the name of the new classifier, which is not used until the analyst says so.
    pub fn improve(&self, settings: &ImproveSettings) -> Result<String> {
        let project = self.project()?;
        self.run(JobKind::Improve, |progress| {
            progress.begin("Loading the models", 0);
            let (began, (cases, _)) = (Instant::now(), cases(&project)?);
            if cases.is_empty() {
                return Err(fixable!("There is nothing to learn from yet. Add texts and a target first."));
            }
            let choice = self.base_choice(&project)?;
            let base = self.edda.base(&choice.classifier, Some(&project))?;
            let mut generation = settings.generation;
            if settings.examples > 0 {
                let writer = self.edda.writer(&choice)?;
                let wanted = Generation {
                    count: settings.examples,
                    seed: settings.seed,
                    swap_chance: settings.swap_chance,
                    ..Generation::default()
                };
                let generator = Generator::new(&wanted, &aim(&cases), &writer, &base, &choice)?;
                let id = generation.map_or_else(|| generator.id(&project, &cases), Ok)?;
                generation = Some(id);
                project.set(GENERATION, &id)?;
                project.set(UNFINISHED_IMPROVE, &ImproveSettings { generation, ..settings.clone() })?;
                generator.run(&project, id, &cases, progress)?;
            }
            project.set(UNFINISHED_IMPROVE, &ImproveSettings { examples: 0, generation, ..settings.clone() })?;

            let taken = project.classifiers()?.into_iter().map(|classifier| classifier.name).collect_vec();
            let name =
                (1..).map(|number| format!("Improved {number}")).find(|name| !taken.contains(name)).unwrap_or_default();
            let recipe = Recipe { epochs: settings.epochs, seed: settings.seed, ..Recipe::default() };
            let lesson = Lesson {
                base_name: &choice.classifier,
                base: &base,
                cases: &cases,
                dev: &[],
                generation,
                brought: &[],
                rationales: None,
                recipe: &recipe,
            };
            lesson.teach(&project, &name, String::new(), progress)?;
            self.forget_unfinished_improve()?;
            if settings.generation.is_none() && settings.examples >= EXAMPLES_A_TARGET {
                let slowness = began.elapsed().as_secs_f64() / usual_seconds(&cases, settings);
                // Bounded, because the time includes any pause.
                self.prefer(|preferences| preferences.slowness = Some(slowness.clamp(0.1, 4.0)));
            }
            Ok(name)
        })
    }

    /// Each Improve learns from all the labels there are, so it starts where the last one started.
    fn base_choice(&self, project: &Project) -> Result<Choice> {
        let choice = self.choice(project)?;
        let training = project.classifier(&choice.classifier)?.and_then(|classifier| classifier.training);
        let made_here = training.filter(|training| training.inputs.is_empty());
        Ok(Choice { classifier: made_here.map_or(choice.classifier, |training| training.base), ..choice })
    }

    /// How a generation's kept rows compare with the project's own texts.
    pub fn variety(&self, generation: u32) -> Result<Variety> {
        let project = self.project()?;
        self.run(JobKind::Report, |progress| {
            let (generated, (real, _)) = (kept(&project, generation)?, cases(&project)?);
            let generated = generated.iter().map(|row| row.pair.text.as_str()).collect_vec();
            let real = real.iter().map(|case| case.pair.text.as_str()).collect_vec();
            Yardstick::new(&self.edda, &real, &[], MOST_ON_THE_MAP, progress)?.variety(&generated, progress)
        })
    }

    pub fn forget_unfinished_improve(&self) -> Result<()> {
        self.project()?.set(UNFINISHED_IMPROVE, &())
    }

    pub fn prompts(&self) -> Result<Vec<Prompt>> {
        let mut replaced = self.choice(&*self.project()?)?.prompts;
        let prompt = |step: Step| {
            let own = replaced.remove(&step);
            Prompt { step, replaced: own.is_some(), source: own.unwrap_or(step.compact().1.into()) }
        };
        Ok(Step::ALL.map(prompt).into())
    }

    /// Replaces a prompt in this project, or with `None` goes back to the built-in one.
    pub fn set_prompt(&self, step: Step, source: Option<String>) -> Result<()> {
        let project = self.project()?;
        let mut replaced: Replacements = self.choice(&project)?.prompts;
        replaced.remove(&step);
        replaced.extend(source.map(|source| (step, source)));
        Prompts::new(&replaced)?;
        project.set(PROMPTS, &replaced)
    }
}

/// The labels to learn from, with unlabelled rows from all through the project, and how many labels were held out.
fn cases(project: &Project) -> Result<(Vec<Case>, u32)> {
    let reserved = Reserved::of(project)?;
    let mut labelled = project.rows(&project.all_row_ids(&Filter::only(Only::Labelled))?)?;
    labelled.retain(|row| !reserved.holds(&row.pair.text));
    let spare = labelled.len() >= FEWEST_TO_HOLD_OUT;
    let is_held_out = |row: &Row| spare && seed_from(1, &row.pair.text).is_multiple_of(HELD_OUT);
    let held_out = labelled.iter().filter(|row| is_held_out(row)).count() as u32;
    let drawn = scattered(project.all_row_ids(&Filter::default())?.into_iter(), MOST_UNLABELLED);
    let unlabelled =
        project.rows(&drawn)?.into_iter().filter(|row| row.label().is_none() && !reserved.holds(&row.pair.text));
    let rows = labelled.into_iter().filter(|row| !is_held_out(row)).chain(unlabelled);
    Ok((usable(rows.map(|row| Case { row: row.record, label: row.label(), pair: row.pair }).collect()), held_out))
}

fn usual_seconds(cases: &[Case], settings: &ImproveSettings) -> f64 {
    let labelled = cost::tokens(cases.iter().filter(|case| case.label.is_some()));
    let learned = labelled + f64::from(settings.examples) * cost::generated_tokens(cases);
    5.0 + cost::generating(settings.examples, cases) + cost::training(f64::from(settings.epochs) * learned)
}
