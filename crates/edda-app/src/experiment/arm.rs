//! One way to get from a split's training rows to verdicts on its test rows.

use std::path::PathBuf;

use edda_augment::vote::Labelling;
use edda_core::{Result, fixable};
use serde::{Deserialize, Serialize};

use super::Experiment;
use crate::{Choice, Generation, STARTER};

const TOY_GENERATED: u32 = 4;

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

impl Arm {
    pub fn check(&self) -> Result<()> {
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
    pub fn for_each_amount(&self) -> Vec<Self> {
        let with = |count: &u32| Self {
            name: format!("{}, {count}", self.name),
            generate: if *count == 0 { Source::default() } else { Source { count: *count, ..self.generate.clone() } },
            amounts: vec![*count],
            ..self.clone()
        };
        if self.amounts.is_empty() { vec![self.clone()] } else { self.amounts.iter().map(with).collect() }
    }

    /// With what the command line overrides, and with its paths taken from the data's folder.
    pub fn adjusted(mut self, request: &Experiment) -> Self {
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
