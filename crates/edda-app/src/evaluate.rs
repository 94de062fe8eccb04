//! Scoring a model against a labelled file.

use std::path::PathBuf;

use edda_core::metrics::Scores;
use edda_core::{Progress, Result, fixable};
use itertools::Itertools;
use serde::Serialize;

use crate::input::{Input, Labels};
use crate::{Choice, Edda};

pub struct Evaluate {
    pub input: Input,
    pub choice: Choice,
    /// Holds the classifier, and remembers its verdicts.
    pub project: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub scores: Scores,
    /// Rows that are in no score, because they have no label or got no stance.
    pub unlabelled: u32,
    pub without_stance: u32,
}

impl Edda {
    pub fn evaluate(&self, request: &Evaluate, progress: &Progress) -> Result<Evaluation> {
        let mut cases = request.input.open(Labels::Required, progress)?.cases()?;
        let total = cases.len();
        cases.retain(|case| case.label.is_some());
        if cases.is_empty() {
            return Err(fixable!(
                "{} has no labelled row for these targets. Fill in its column of labels.",
                request.input.path.display()
            ));
        }
        let project = request.project.as_ref().map(|path| self.project_to_add_to(path)).transpose()?;
        progress.begin("Loading the models", 0);
        let analyst = self.analyst(&request.choice, false, project.as_ref())?;

        progress.begin("Evaluating", cases.len());
        let verdicts =
            analyst.judge_all(project.as_ref(), &cases.iter().map(|case| &case.pair).collect_vec(), progress)?;
        let outcomes = cases
            .iter()
            .zip(verdicts)
            .filter_map(|(case, verdict)| Some((case.label?.stance(), verdict.probabilities?)));
        let outcomes = outcomes.collect_vec();
        let (unlabelled, without_stance) = ((total - cases.len()) as u32, (cases.len() - outcomes.len()) as u32);
        Ok(Evaluation { scores: Scores::new(outcomes), unlabelled, without_stance })
    }
}
