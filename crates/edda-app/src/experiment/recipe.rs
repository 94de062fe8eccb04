//! An experiment's recipe: splits of data, arms to try on each, and seeds. `docs/paper.md` lists the keys.

use std::path::{Path, PathBuf};

use edda_augment::vote::Labelling;
use edda_core::metrics::Metric;
use edda_core::{OrFixable, Result, fixable};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Experiment;
use crate::{Choice, Generation, STARTER};

/// At toy size: the rows of each part of a split, and those generated.
pub const TOY_ROWS: usize = 12;
const TOY_GENERATED: u32 = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub title: String,
    /// With none, nothing is trained.
    pub seeds: Vec<u32>,
    #[serde(default)]
    pub diversity: bool,
    #[serde(default)]
    pub export: bool,
    #[serde(rename = "split")]
    pub splits: Vec<Parts>,
    /// The first is the baseline.
    #[serde(rename = "arm")]
    pub arms: Vec<Arm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub name: String,
    #[serde(default)]
    pub score: Metric,
    /// For each part that names none.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    pub train: Rows,
    pub dev: Option<Rows>,
    /// Of the training texts, to choose the epoch on.
    #[serde(default)]
    pub dev_share: f64,
    pub test: Rows,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rows {
    pub files: Vec<PathBuf>,
    /// With none, all but those in `except`.
    pub targets: Vec<String>,
    pub except: Vec<String>,
    /// A random draw of this many.
    pub rows: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arm {
    #[serde(skip_serializing)]
    pub name: String,
    pub backbone: String,
    pub rationales: Reading,
    pub training: edda_ren::Recipe,
    pub llm: String,
    pub prompts: String,
    pub generate: Source,
    /// Makes an arm of each of these counts of generated rows.
    #[serde(skip_serializing)]
    pub amounts: Vec<u32>,
    /// LLMs that give the verdict themselves, with no classifier.
    pub judges: Vec<String>,
    /// Whether they first write a rule.
    pub if_then: bool,
}

/// How a classifier gets its blind rationales.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    None,
    /// Through REN's attention.
    Attention,
    /// At the end of the text, as any other model must.
    Appended,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    pub method: Method,
    pub count: u32,
    /// For the method `file`.
    pub file: PathBuf,
    /// Writes about the test rows' targets, of which it gets only the names.
    pub aim: bool,
    pub labelling: Labelling,
    /// More LLMs, to vote on each row's label.
    pub voters: Vec<String>,
    pub swap_chance: f64,
    pub senticnet: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Edda,
    Tdda,
    Eda,
    File,
}

impl Default for Arm {
    fn default() -> Self {
        Self {
            name: String::new(),
            backbone: "deberta-v3-base".into(),
            rationales: Reading::None,
            training: Default::default(),
            llm: Choice::default().llm,
            prompts: "compact".into(),
            generate: Source::default(),
            amounts: Vec::new(),
            judges: Vec::new(),
            if_then: false,
        }
    }
}

impl Default for Source {
    fn default() -> Self {
        let Generation { labelling, swap_chance, senticnet, count, .. } = Generation::default();
        Self {
            method: Method::Edda,
            count,
            file: PathBuf::new(),
            aim: false,
            labelling,
            voters: Vec::new(),
            swap_chance,
            senticnet,
        }
    }
}

impl Recipe {
    pub fn read(request: &Experiment) -> Result<Self> {
        let path = request.recipe.display();
        let source = std::fs::read_to_string(&request.recipe)
            .or_fixable(|cause| format!("Cannot read {path}: {cause}. Check the path."))?;
        let parse = || -> Result<Self> {
            let mut table: Table = source.parse()?;
            let defaults = table.remove("defaults").unwrap_or(Table::new().into());
            table
                .get_mut("arm")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(|arm| fill_in(arm, &defaults));
            let mut recipe: Self = table.try_into()?;
            recipe.arms = recipe.arms.iter().flat_map(Arm::for_each_amount).map(|arm| arm.adjusted(request)).collect();
            recipe.check().map(|()| recipe)
        };
        let mut recipe =
            parse().or_fixable(|cause| format!("The recipe {path} has a mistake: {}", cause.to_string().trim()))?;
        if request.toy {
            recipe.title += ", at toy size";
            recipe.seeds.truncate(2);
        }
        Ok(recipe)
    }

    fn check(&self) -> Result<()> {
        let are_named = |names: Vec<&String>| {
            !names.is_empty() && names.iter().all_unique() && names.iter().all(|name| !name.is_empty())
        };
        if !are_named(self.splits.iter().map(|split| &split.name).collect())
            || !are_named(self.arms.iter().map(|arm| &arm.name).collect())
        {
            return Err(fixable!("It needs a split and an arm, and each needs a name of its own."));
        } else if !self.seeds.iter().all_unique() || self.seeds.is_empty() && !self.diversity && !self.export {
            return Err(fixable!("Give one seed or more, and none twice."));
        } else if self.splits.iter().any(|split| !(0.0..1.0).contains(&split.dev_share)) {
            return Err(fixable!("A dev_share must be from 0 to under 1."));
        }
        self.arms
            .iter()
            .try_for_each(|arm| arm.check().or_fixable(|cause| format!("In the arm \"{}\": {cause}", arm.name)))
    }
}

impl Arm {
    fn check(&self) -> Result<()> {
        let Source { method, count, file, swap_chance, .. } = &self.generate;
        let is_trained = self.judges.is_empty();
        let faults = [
            (self.backbone == STARTER, "The starter has seen VAST. Give a published encoder as the backbone."),
            ((*method == Method::File) == file.as_os_str().is_empty(), "The method \"file\" and a file go together."),
            (*method != Method::Edda && *count == 0 && self.amounts.is_empty(), "Give the count of rows to generate."),
            (!(0.0..=1.0).contains(swap_chance), "The swap_chance must be between 0 and 1."),
            (self.if_then && is_trained, "if_then is for judges. A classifier takes rationales."),
            (
                !is_trained && (*count > 0 || self.rationales != Reading::None),
                "Judges learn nothing, so they take neither rows nor rationales.",
            ),
        ];
        faults
            .iter()
            .find(|(is_so, _)| *is_so)
            .map_or_else(|| self.training.check(), |(_, fault)| Err(fixable!("{fault}")))
    }

    /// Each keeps its place among the amounts as the only one of them, for the plot.
    fn for_each_amount(&self) -> Vec<Self> {
        let with = |count: &u32| Self {
            name: format!("{}, {count}", self.name),
            generate: if *count == 0 { Source::default() } else { Source { count: *count, ..self.generate.clone() } },
            amounts: vec![*count],
            ..self.clone()
        };
        if self.amounts.is_empty() { vec![self.clone()] } else { self.amounts.iter().map(with).collect() }
    }

    /// With what the command line overrides, and with its paths taken from the data's folder.
    fn adjusted(mut self, request: &Experiment) -> Self {
        self.backbone = request.base.clone().unwrap_or(self.backbone);
        for llm in [&mut self.llm].into_iter().chain(&mut self.judges).chain(&mut self.generate.voters) {
            request.llm.iter().for_each(|other| llm.clone_from(other));
        }
        if request.toy {
            (self.training.epochs, self.generate.count) =
                (self.training.epochs.min(1), self.generate.count.min(TOY_GENERATED));
        }
        if !["compact", "paper"].contains(&self.prompts.as_str()) {
            self.prompts = request.data().join(&self.prompts).to_string_lossy().into();
        }
        self
    }

    /// The name that it has in common with the other amounts of its arm, and its own amount.
    pub fn series(&self) -> Option<(&str, u32)> {
        Some((self.name.rsplit_once(", ")?.0, *self.amounts.first()?))
    }

    pub fn choice(&self, llm: &str, request: &Experiment) -> Result<Choice> {
        Ok(Choice {
            llm: llm.into(),
            servers: request.servers.clone(),
            prompts: crate::read_prompts(&self.prompts)?,
            ..Choice::default()
        })
    }

    /// Every LLM that it calls on.
    pub fn llms(&self) -> Vec<&String> {
        let generates = self.generate.count > 0 && matches!(self.generate.method, Method::Edda | Method::Tdda);
        let own = (generates || self.rationales != Reading::None).then_some(&self.llm);
        own.into_iter().chain(&self.judges).chain(self.generate.voters.iter().filter(|_| generates)).collect()
    }
}

impl Experiment {
    pub(super) fn data(&self) -> &Path {
        self.data.as_deref().or(self.recipe.parent()).unwrap_or(Path::new("."))
    }
}

/// Gives a table each default that it lacks, at any depth.
fn fill_in(own: &mut Value, defaults: &Value) {
    let (Some(own), Some(defaults)) = (own.as_table_mut(), defaults.as_table()) else { return };
    for (key, default) in defaults {
        fill_in(own.entry(key).or_insert_with(|| default.clone()), default);
    }
}
