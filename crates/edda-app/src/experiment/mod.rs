//! A grid of splits, arms and seeds, run from a recipe. Every finished run is kept in a project, under
//! all that it depended on, so a grid resumes, and recipes that share a project share their work.

mod arm;
mod estimate;
mod export;
mod lab;
mod plots;
mod recipe;
mod split;
mod tables;

use std::collections::HashMap;
use std::path::PathBuf;

use arm::{Arm, Method};
use edda_core::{OrFixable, Progress, Result, fingerprint};
use edda_models::Kind;
use edda_store::Project;
pub use estimate::Task;
use itertools::{Itertools, iproduct};
use lab::{Lab, Outcome};
use recipe::Recipe;
use serde_json::{Value, json};
use split::Split;

use crate::augment::data_hash;
use crate::input::{Case, Destination};
use crate::variety::Yardstick;
use crate::{Choice, Edda, Variety};

/// Of each kind of text, at most this many are embedded.
const MOST_COMPARED: usize = 1000;

pub struct Experiment {
    pub recipe: PathBuf,
    /// Where the recipe's files are. Without it, beside the recipe.
    pub data: Option<PathBuf>,
    /// The folder for tables and plots.
    pub output: PathBuf,
    pub project: PathBuf,
    /// In place of every backbone, and of every LLM.
    pub base: Option<String>,
    pub llm: Option<String>,
    pub servers: Vec<String>,
    /// A dozen rows and one epoch, to see that a recipe works.
    pub toy: bool,
}

/// What tells each LLM from any other of its name.
type Identities = HashMap<String, Value>;

struct Grid {
    recipe: Recipe,
    splits: Vec<Split>,
    /// Seed by seed, so that a grid which is stopped early has every arm at least once.
    runs: Vec<Run>,
    /// For a split and an arm, each by its place.
    varieties: Vec<(usize, usize, Variety)>,
}

struct Run {
    split: usize,
    arm: usize,
    seed: u32,
    key: String,
    outcome: Option<Outcome>,
}

impl Edda {
    /// What is to be done, and about how long it will take. Needs no model, and changes nothing.
    pub fn plan_experiment(&self, request: &Experiment, progress: &Progress) -> Result<Vec<Task>> {
        let project = Destination::open(self, &request.project)?.existing;
        let recipe = Recipe::read(request)?;
        let llms = self.identify_llms(&recipe, request).flatten().collect();
        Ok(estimate::tasks(&self.grid(recipe, &llms, request, project.as_ref(), progress)?))
    }

    /// Returns the tables, in Markdown. They are also written, with the plots, after every run.
    pub fn experiment(&self, request: &Experiment, progress: &Progress) -> Result<String> {
        let destination = Destination::open(self, &request.project)?;
        let recipe = Recipe::read(request)?;
        let llms = self.identify_llms(&recipe, request).try_collect()?;
        self.find_encoders(&recipe)?;
        let mut grid = self.grid(recipe, &llms, request, destination.existing.as_ref(), progress)?;
        std::fs::create_dir_all(&request.output)
            .or_fixable(|cause| format!("Cannot make the folder {}: {cause}.", request.output.display()))?;
        let project = &destination.create()?;

        for at in 0..grid.runs.len() {
            let Run { split, arm, seed, key, .. } = &grid.runs[at];
            // Looked up again, because two arms can be the same experiment.
            let outcome = match project.setting(key)? {
                Some(outcome) => outcome,
                None => {
                    let part = format!("Run {} of {}", at + 1, grid.runs.len());
                    let lab = Lab {
                        edda: self,
                        request,
                        project,
                        split: &grid.splits[*split],
                        arm: &grid.recipe.arms[*arm],
                        progress: progress.within(&part),
                    };
                    lab.run(*seed).and_then(|outcome| project.set(key, &outcome).map(|()| outcome))?
                }
            };
            if grid.runs[at].outcome.replace(outcome).is_none() {
                grid.write(request)?;
            }
        }
        for (at, split) in grid.splits.iter().enumerate() {
            let lab = |arm| Lab { edda: self, request, project, split, arm, progress: progress.within(&split.name) };
            for (place, arm) in
                grid.recipe.arms.iter().enumerate().filter(|(_, arm)| grid.recipe.export && arm.judges.is_empty())
            {
                export::write(&lab(arm), &request.output.join(grid.recipe.file_name("data", at, Some(place))))?;
            }
            if grid.recipe.compared().next().is_some() {
                let real = Yardstick::new(self, &texts(&split.train), &texts(&split.test), MOST_COMPARED, progress)?;
                for (place, arm) in grid.recipe.compared() {
                    grid.varieties.push((at, place, real.variety(&texts(&lab(arm).generated()?), progress)?));
                }
            }
        }
        grid.write(request)
    }

    fn grid(
        &self,
        recipe: Recipe,
        llms: &Identities,
        request: &Experiment,
        project: Option<&Project>,
        progress: &Progress,
    ) -> Result<Grid> {
        let splits =
            recipe.splits.iter().map(|parts| Split::read(parts, request, progress)).collect::<Result<Vec<_>>>()?;
        let data = splits
            .iter()
            .map(|split| [&split.train, &split.dev, &split.test].map(|cases| data_hash(cases)))
            .collect_vec();
        let arms =
            recipe.arms.iter().map(|arm| self.arm_hash(arm, llms, request, progress)).collect::<Result<Vec<_>>>()?;
        // An LLM's verdicts have no seed.
        let cells = iproduct!(recipe.seeds.iter().enumerate(), 0..splits.len(), 0..arms.len())
            .filter(|((nth, _), _, arm)| *nth == 0 || recipe.arms[*arm].judges.is_empty());
        let runs = cells.map(|((_, seed), split, arm)| {
            let key = format!("run {}", fingerprint([json!([data[split], arms[arm], seed]).to_string()]));
            let outcome = project.map(|project| project.setting(&key)).transpose()?.flatten();
            Ok(Run { split, arm, seed: *seed, key, outcome })
        });
        Ok(Grid { runs: runs.collect::<Result<_>>()?, recipe, splits, varieties: Vec::new() })
    }

    /// An arm's settings, with the contents of every model, prompt and file that it names. A plan does without the models that are not there.
    fn arm_hash(&self, arm: &Arm, llms: &Identities, request: &Experiment, progress: &Progress) -> Result<String> {
        let (installed, source) = (self.shelf.installed(), &arm.generate);
        let backbone = installed.iter().find(|model| model.name == arm.backbone).map(|model| json!(model.hash()));
        let models = arm.llms().into_iter().map(|name| llms.get(name)).chain([backbone.as_ref()]).collect_vec();
        let prompts =
            edda_augment::prompts::Prompts::new(&crate::read_prompts(&arm.prompts)?)?.fingerprint(&crate::Step::ALL);
        let brought = (source.method == Method::File)
            .then(|| split::labelled(&request.data().join(&source.file), true, progress));
        let lexicon = source.senticnet.iter().map(|file| request.data().join(file));
        let lexicon = lexicon
            .map(|path| std::fs::read(&path).or_fixable(|cause| format!("Cannot read {}: {cause}.", path.display())));
        let files =
            (brought.transpose()?.map(|cases| data_hash(&cases)), fingerprint(lexicon.collect::<Result<Vec<_>>>()?));
        let llm_side = (!arm.llms().is_empty()).then_some((prompts, request.servers.is_empty()));
        Ok(json!([arm, models, llm_side, files]).to_string())
    }

    fn identify_llms(&self, recipe: &Recipe, request: &Experiment) -> impl Iterator<Item = Result<(String, Value)>> {
        recipe.arms.iter().flat_map(Arm::llms).unique().map(|name| {
            let choice = Choice { llm: name.clone(), servers: request.servers.clone(), ..Choice::default() };
            let identity = match choice.servers.is_empty() {
                true => json!(self.shelf.find(name, Kind::Llm)?.hash()),
                false => self.writer(&choice)?.origin(&[]),
            };
            Ok((choice.llm, identity))
        })
    }

    /// So that none is found missing after hours.
    fn find_encoders(&self, recipe: &Recipe) -> Result<()> {
        for arm in recipe.arms.iter().filter(|arm| arm.judges.is_empty()) {
            self.published(&arm.backbone)?;
        }
        recipe.diversity.then(|| self.shelf.find(crate::reasons::EMBEDDER, Kind::Embedder)).transpose().map(drop)
    }
}

impl Grid {
    fn write(&self, request: &Experiment) -> Result<String> {
        let cells = tables::cells(self);
        plots::write(self, &cells, &request.output)?;
        tables::write(self, &cells, &request.output)
    }
}

impl Recipe {
    /// The arms whose diversity is measured, with their places: one for each way of generating.
    fn compared(&self) -> impl Iterator<Item = (usize, &Arm)> {
        let generating = self.arms.iter().enumerate().filter(|(_, arm)| self.diversity && arm.generate.count > 0);
        generating.unique_by(|(_, arm)| json!([arm.generate, arm.llm, arm.prompts]).to_string())
    }

    /// Numbered, because names may differ only in their signs.
    fn file_name(&self, kind: &str, split: usize, arm: Option<usize>) -> String {
        let part = |at: usize, name: &str| {
            format!(
                "-{}-{}",
                at + 1,
                name.to_lowercase()
                    .split(|c: char| !c.is_alphanumeric())
                    .filter(|word| !word.is_empty())
                    .take(6)
                    .join("-")
            )
        };
        kind.to_string()
            + &part(split, &self.splits[split].name)
            + &arm.map(|at| part(at, &self.arms[at].name)).unwrap_or_default()
    }
}

fn texts(cases: &[Case]) -> Vec<&str> {
    cases.iter().map(|case| case.pair.text.as_str()).collect()
}
