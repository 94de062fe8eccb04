//! A project's rows as a file.

use std::path::Path;

use edda_core::statistics::Denominator;
use edda_core::{Progress, Result, Verdict};
use edda_store::Filter;
use edda_tables::{Column, Writer};
use itertools::Itertools;

use super::Workbench;
use crate::output::{self, or_empty};
use crate::totals::{self, Count, Ledger};

impl Workbench {
    /// Writes the rows that pass `filter`, and returns how many there were. `stance` is what the
    /// window shows, and `label` and `predicted_stance` say who gave it.
    pub fn export(&self, filter: &Filter, path: &Path) -> Result<u32> {
        let project = self.project()?;
        output::must_differ(path, &[project.path()])?;
        let (questions, others): (Vec<_>, Vec<_>) =
            project.contents()?.columns.into_iter().partition(|column| column.holds_text);
        let several = questions.len() > 1;
        let own = [several.then_some("question"), Some("text"), Some("target"), Some("stance"), Some("label")];
        let own = [
            own.into_iter().flatten().map(Column::text).collect(),
            output::verdict_columns(),
            output::explanation_columns(),
        ];
        let columns = output::beside(others.iter().map(|column| Column::text(&column.name)).collect(), own.concat());
        let (mut writer, ids) = (Writer::create(Some(path), columns, true)?, project.all_row_ids(filter)?);
        for ids in ids.chunks(2000) {
            let rows = project.rows(ids)?;
            let explanations = project.explanations(&rows.iter().map(|row| row.pair.clone()).collect_vec())?;
            for (mut row, explanation) in rows.into_iter().zip(explanations) {
                let mut cells = others
                    .iter()
                    .map(|column| row.cells.remove(&column.id.to_string()).unwrap_or_default())
                    .collect_vec();
                cells.extend(
                    questions
                        .iter()
                        .find(|column| several && column.id == row.question)
                        .map(|column| column.name.clone()),
                );
                let label = or_empty(row.label());
                cells.extend([row.pair.text, row.pair.target, or_empty(row.stance), label]);
                cells.extend(output::verdict_cells(&row.verdict.unwrap_or(Verdict::refused("Not analysed yet."))));
                cells.extend(output::explanation_cells(explanation.as_ref()));
                writer.write(&cells)?;
            }
        }
        if writer.is_workbook() {
            let ledger = Ledger::of_project(&project, filter.target, &[], Count::Submission, &Progress::default())?;
            let (columns, lines) = totals::summary(&ledger.totals(None, Denominator::All));
            writer.summarise(&columns, &lines)?;
        }
        writer.finish()?;
        Ok(ids.len() as u32)
    }
}
