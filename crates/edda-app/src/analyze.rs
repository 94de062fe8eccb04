//! From a file of texts to a file of stances.

use std::collections::BTreeMap;
use std::path::PathBuf;

use edda_core::statistics::{Standing, Tally};
use edda_core::{Progress, Result, Stance, Verdict};
use edda_tables::Writer;
use itertools::{Itertools, izip};

use crate::import::{ask_too, import};
use crate::input::{Destination, Input, Labels, ambiguous_dates};
use crate::totals::{self, Total};
use crate::{Choice, Edda, output};

pub struct Analyze {
    pub input: Input,
    pub choice: Choice,
    pub explain: bool,
    pub project: Option<PathBuf>,
    /// Standard output if there is none.
    pub output: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Analysis {
    /// By [`Stance`].
    pub stances: [u32; 3],
    pub without_stance: u32,
}

impl Analysis {
    pub(crate) fn count(&mut self, verdict: &Verdict) {
        *verdict.stance().map_or(&mut self.without_stance, |stance: Stance| &mut self.stances[stance as usize]) += 1;
    }
}

impl Edda {
    pub fn analyze(&self, request: &Analyze, progress: &Progress) -> Result<Analysis> {
        let Analyze { input, choice, explain, .. } = request;
        if input.path.as_os_str() == "-" {
            return self.analyze_stream(request, progress);
        }
        let source = input.open(Labels::Ignored, progress)?;
        let destination = request.project.as_ref().map(|path| Destination::open(self, path)).transpose()?;
        if let Some(path) = &request.output {
            output::must_differ(
                path,
                &[Some(&*input.path), request.project.as_deref()].into_iter().flatten().collect_vec(),
            )?;
        }
        progress.begin("Loading the models", 0);
        let analyst =
            self.analyst(choice, *explain, destination.as_ref().and_then(|destination| destination.existing.as_ref()))?;

        let adds_target = !source.targets.is_empty();
        let added = output::added_columns(adds_target, *explain);
        let mut writer =
            Writer::create(request.output.as_deref(), output::beside(source.table.columns.clone(), added), false)?;
        writer.expect(source.pair_count() as u64, source.survey.longest_cell)?;

        let project = destination.map(Destination::create).transpose()?;
        if let Some(project) = &project {
            if source.mapping.date.is_some() && source.mapping.day_first.is_none() {
                progress
                    .tell(format!("{} Until then, the project has no shares over time.", ambiguous_dates(&input.path)));
            }
            import(project, &source.table, &source.mapping, None, progress)?;
            ask_too(project, &source.table, &source.mapping, &source.targets)?;
            // The window goes on with the same classifier, if it can find it.
            let at_hand = project.classifier(&choice.classifier)?.map(|classifier| classifier.name);
            project.set(crate::workbench::CLASSIFIER, &at_hand)?;
            project.show(analyst.origin())?;
        }

        progress.begin(if *explain { "Analysing and explaining" } else { "Analysing" }, source.pair_count());
        let judging = if *explain { progress.quiet() } else { progress.clone() };
        let records = source.table.records(&source.mapping)?;
        let mut rows = records
            .map_ok(|record| source.pairs(&record).into_iter().map(move |pair| (record.row.cells.clone(), pair)))
            .flatten_ok();
        let (mut pace, mut analysis) = (analyst.pace(), Analysis::default());
        let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
        while let Some(batch) = pace.take(&mut rows) {
            let (cells, pairs): (Vec<_>, Vec<_>) = batch.into_iter().collect::<Result<_>>()?;
            let verdicts = analyst.judge(project.as_ref(), &pairs, &judging)?;
            let explanations = analyst.explain(project.as_ref(), &pairs, &verdicts, progress)?;
            for (mut cells, pair, verdict, explanation) in izip!(cells, pairs, verdicts, explanations) {
                if let Some(probabilities) = verdict.probabilities.filter(|_| writer.is_workbook()) {
                    tallies.entry(pair.target.clone()).or_default().add(probabilities, 1.0, Standing::Covered);
                }
                cells.extend(output::added_cells(
                    adds_target.then_some(pair.target),
                    &verdict,
                    explain.then_some(explanation),
                ));
                writer.write(&cells)?;
                analysis.count(&verdict);
            }
            writer.flush()?;
        }
        let (columns, lines) =
            totals::summary(&tallies.iter().map(|(target, tally)| Total::of(target, None, tally)).collect_vec());
        writer.summarise(&columns, &lines)?;
        writer.finish()?;
        Ok(analysis)
    }
}
