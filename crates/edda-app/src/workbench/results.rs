//! Judging a project's rows, and looking at them.

use edda_core::{Explanation, Result, fixable};
use edda_store::{Filter, Only, Row, Sort};
use itertools::Itertools;
use serde::Serialize;
use specta::Type;

use super::{JobKind, Workbench};

#[derive(Debug, Serialize, Type)]
pub struct Detail {
    pub row: Row,
    /// `None` until a reason has been asked for.
    pub explanation: Option<Explanation>,
}

impl Workbench {
    /// Judges every row that has no verdict yet, those that come in meanwhile too.
    pub fn analyse(&self) -> Result<()> {
        let project = self.project()?;
        self.run(JobKind::Analyse, |progress| {
            progress.begin("Loading the classifier", 0);
            let analyst = self.edda.analyst(&self.choice(&project)?, false, Some(&project))?;
            project.show(analyst.origin())?;
            let mut done = Vec::new();
            loop {
                let waiting = project.all_row_ids(&Filter::only(Only::Unjudged))?;
                if waiting.is_empty() || waiting == done {
                    return Ok(());
                }
                progress.begin("Analysing", waiting.len());
                let (mut pace, mut ids) = (analyst.pace(), waiting.iter().copied());
                while let Some(batch) = pace.take(&mut ids) {
                    analyst.judge(
                        Some(&project),
                        &project.rows(&batch)?.into_iter().map(|row| row.pair).collect_vec(),
                        progress,
                    )?;
                }
                done = waiting;
            }
        })
    }

    /// Some of the rows that pass a filter, with their texts cut to what a line of the table can show.
    pub fn page(&self, filter: &Filter, sort: Sort, offset: u32, limit: u32) -> Result<Vec<Row>> {
        let project = self.project()?;
        let mut rows = project.rows(&project.row_ids(filter, sort, offset, limit)?)?;
        rows.iter_mut().for_each(|row| row.pair.text.truncate(row.pair.text.floor_char_boundary(400)));
        Ok(rows)
    }

    pub fn detail(&self, row: u32) -> Result<Detail> {
        let project = self.project()?;
        let row = project.row(row)?;
        Ok(Detail { explanation: project.explanations(std::slice::from_ref(&row.pair))?.remove(0), row })
    }

    /// The passage that a row's verdict rests on. It needs no LLM.
    pub fn evidence(&self, row: u32) -> Result<Option<String>> {
        let project = self.project()?;
        let row = project.row(row)?;
        let Some(stance) = row.verdict.and_then(|verdict| verdict.stance()) else { return Ok(None) };
        self.at_once(|progress| {
            let analyst = self.edda.analyst(&self.choice(&project)?, false, Some(&project))?;
            Ok(analyst.evidence(&[(&row.pair, stance)], progress)?.remove(0))
        })
    }

    /// Has the LLM write the reason for a row's verdict, ahead of any job.
    pub fn explain(&self, row: u32) -> Result<Option<Explanation>> {
        let project = self.project()?;
        let Row { pair, verdict, .. } = project.row(row)?;
        let (verdict, origin) =
            verdict.zip(project.shown_origin()?).ok_or_else(|| fixable!("This row has not been analysed yet."))?;
        self.at_once(|progress| {
            let analyst = self.edda.analyst(&self.choice(&project)?, true, Some(&project))?.explaining(origin);
            Ok(analyst.explain(Some(&project), &[pair], &[verdict], progress)?.remove(0))
        })
    }
}
