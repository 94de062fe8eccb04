//! `analyze` as a filter, from JSONL on standard input to JSONL on standard output.

use std::io::{ErrorKind, Write};
use std::sync::mpsc;

use edda_core::{Error, Pair, Progress, Result, fixable};
use edda_tables::{StreamedRow, json_line};
use itertools::{Itertools, izip};

use crate::input::tidy_targets;
use crate::{Analysis, Analyze, Edda, output};

/// Rows are read this far ahead of the model.
const READ_AHEAD: usize = 1024;

impl Edda {
    pub(crate) fn analyze_stream(&self, request: &Analyze, progress: &Progress) -> Result<Analysis> {
        let Analyze { input, choice, explain, project: None, output: None } = request else {
            return Err(fixable!("Standard input goes only to standard output. For --project or -o, give a file."));
        };
        let (targets, mut named) = (tidy_targets(&input.targets)?, input.columns.clone());
        // Given targets make any field of them just another field.
        named.target = named.target.or((!targets.is_empty()).then(String::new));
        progress.begin("Loading the models", 0);
        let analyst = self.analyst(choice, *explain, None)?;
        let (sender, arrived) = mpsc::sync_channel(READ_AHEAD);
        std::thread::spawn(move || {
            StreamedRow::read_all(std::io::stdin().lock(), named).try_for_each(|row| sender.send(row).ok())
        });

        progress.begin("Analysing", 0);
        let added = output::added_columns(!targets.is_empty(), *explain);
        let (mut pace, mut analysis, mut lacking) = (analyst.pace(), Analysis::default(), None);
        // A batch is what has arrived, so that a slow writer gets each answer at once.
        while let Some(batch) = pace.take(&mut arrived.iter().take(1).chain(arrived.try_iter())) {
            let rows: Vec<StreamedRow> = batch.into_iter().collect::<Result<_>>()?;
            let (mut sources, mut pairs) = (Vec::new(), Vec::new());
            for row in &rows {
                let [text, target] = lacking.get_or_insert([true, targets.is_empty()]);
                (*text, *target) = (*text && row.text.is_none(), *target && row.target.is_none());
                let [text, own, context] = [&row.text, &row.target, &input.context.clone().or(row.context.clone())]
                    .map(|it| it.clone().unwrap_or_default());
                for target in if targets.is_empty() { std::slice::from_ref(&own) } else { &targets } {
                    sources.push(row);
                    pairs.push(Pair {
                        text: text.clone(),
                        target: target.trim().into(),
                        context: context.trim().into(),
                    });
                }
            }
            let verdicts = analyst.judge(None, &pairs, &progress.quiet())?;
            let explanations = analyst.explain(None, &pairs, &verdicts, progress)?;
            let mut lines = izip!(sources, pairs, &verdicts, explanations).map(|(row, pair, verdict, explanation)| {
                let ours = output::added_cells(
                    (!targets.is_empty()).then_some(pair.target),
                    verdict,
                    explain.then_some(explanation),
                );
                json_line(&output::beside(row.columns.clone(), added.clone()), &[row.cells.clone(), ours].concat())
            });
            match writeln!(std::io::stdout(), "{}", lines.join("\n")) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(Error::Cancelled),
                written => written.map_err(|cause| fixable!("Cannot write the output: {cause}."))?,
            }
            verdicts.iter().for_each(|verdict| analysis.count(verdict));
        }
        match lacking {
            Some([true, _]) => {
                Err(fixable!("No line of standard input has a text. Name its field with --text-column."))
            }
            Some([_, true]) => {
                Err(fixable!("No line of standard input has a target. Give --target or --target-column."))
            }
            _ => Ok(analysis),
        }
    }
}
