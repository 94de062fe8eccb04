//! The sample, the totals that it corrects, the main reasons and the report.

use std::collections::BTreeMap;
use std::path::Path;

use edda_core::statistics::Agreement;
use edda_core::{Label, Progress, Result, fixable};
use edda_store::{Breakdown, Filter};
use serde::Serialize;
use specta::Type;

use super::{JobKind, Workbench};
use crate::Report;
use crate::reasons::{self, Side};
use crate::totals::{Count, Ledger, Question, Total};

/// The margins for which the window says how many labels they need.
const MARGINS: [f64; 4] = [0.1, 0.05, 0.03, 0.02];

#[derive(Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// `None` until a row has a stance.
    pub overall: Option<Total>,
    pub groups: Vec<Total>,
    pub agreement: Option<Agreement>,
    /// Each margin that is not reached yet, with about how many more labels it needs.
    pub margins: Vec<(f64, u32)>,
    /// Drawn rows without a label.
    pub waiting: u32,
    pub left_out: BTreeMap<String, u32>,
    pub weighted: bool,
    /// When counting by text: how many there are, and how many rows are copies of them.
    pub form_letters: Option<(u32, u32)>,
}

impl Workbench {
    pub fn totals(
        &self,
        target: u32,
        by: Option<Breakdown>,
        Question { denominator, count }: Question,
    ) -> Result<Totals> {
        let ledger = Ledger::of_project(&*self.project()?, Some(target), by.as_slice(), count, &Progress::default())?;
        let overall = ledger.totals(None, denominator).pop();
        let margins = overall.iter().flat_map(|total| MARGINS.map(|margin| (margin, total.more_labels_for(margin))));
        let letters = overall.as_ref().filter(|_| count == Count::Text).map(|total| ledger.form_letters(&total.target));
        Ok(Totals {
            groups: by.map(|_| ledger.totals(Some(0), denominator)).unwrap_or_default(),
            agreement: ledger.agreement(None),
            margins: margins.filter(|(_, more)| *more > 0).collect(),
            waiting: ledger.waiting() as u32,
            weighted: ledger.weighted,
            left_out: ledger.left_out,
            form_letters: letters.map(|(letters, rows)| (letters as u32, rows as u32)),
            overall,
        })
    }

    /// Between two columns of people's labels, on the records that have a label in both.
    pub fn column_agreement(&self, columns: [u32; 2]) -> Result<Agreement> {
        let mut pairs = BTreeMap::new();
        self.project()?.observe(&Filter::default(), &columns.map(Breakdown::Column), false, |row| {
            let [first, second] = [0, 1].map(|at| Label::parse(&row.groups[at]).map(Label::stance));
            pairs.extend(first.zip(second).map(|pair| (row.record, pair)));
            Ok(())
        })?;
        Ok(Agreement::new(pairs.into_values()))
    }

    /// `None` if they have not been found yet, or if rows have changed since.
    pub fn reasons(&self, target: u32) -> Result<Option<Vec<Side>>> {
        Ok(reasons::stored(&*self.project()?, target)?.map(|reasons| reasons.sides))
    }

    pub fn find_reasons(&self, target: u32) -> Result<()> {
        let project = self.project()?;
        let target = project.contents()?.targets.into_iter().find(|known| known.id == target);
        let target = target.ok_or_else(|| fixable!("That target is not in this project."))?;
        self.run(JobKind::Report, |progress| {
            self.edda.reasons(&project, &self.choice(&project)?, &target, progress).map(drop)
        })
    }

    /// Returns what the analyst should know of it.
    pub fn report(&self, report: Report, to: &Path) -> Result<Vec<String>> {
        let project = self.project()?;
        self.run(JobKind::Report, |progress| {
            self.edda.report(&project, &self.choice(&project)?, report, to, progress).map(|()| progress.take_notices())
        })
    }
}
