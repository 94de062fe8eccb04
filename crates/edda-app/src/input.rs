//! The file that a command works on.

use std::path::{Path, PathBuf};

use edda_core::{Error, Label, Pair, Progress, Result, fixable};
use edda_store::Project;
use edda_tables::{Layout, Mapping, NamedColumns, Record, Survey, Table};
use itertools::Itertools;

use crate::Edda;
use crate::analyst::objection;
use crate::sample::Reserved;

#[derive(Debug, Clone, Default)]
pub struct Input {
    pub path: PathBuf,
    pub layout: Layout,
    pub columns: NamedColumns,
    /// With none, each row brings its own.
    pub targets: Vec<String>,
    /// The context of every text.
    pub context: Option<String>,
    /// Judges what the export repeats under its texts too.
    pub keep_footer: bool,
    /// Needed only where the dates themselves do not show it.
    pub day_first: Option<bool>,
}

/// What a command does with a file's labels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Labels {
    Ignored,
    Optional,
    Required,
}

/// A file that has been read through once, and found sound.
pub(crate) struct Source {
    pub table: Table,
    pub mapping: Mapping,
    pub survey: Survey,
    pub targets: Vec<String>,
}

/// A pair from the analyst's data, with a person's label if it has one.
#[derive(Debug, Clone)]
pub(crate) struct Case {
    /// From 1.
    pub row: u32,
    pub pair: Pair,
    pub label: Option<Label>,
}

impl Input {
    /// A file that a program wrote, with its targets and labels.
    pub(crate) fn as_written(path: &Path) -> Self {
        Self { path: path.into(), keep_footer: true, ..Self::default() }
    }

    pub(crate) fn open(&self, labels: Labels, progress: &Progress) -> Result<Source> {
        progress.begin("Reading", 0);
        let (table, path) = (Table::open(&self.path, &self.layout)?, self.path.display());
        let targets = tidy_targets(&self.targets)?;
        let mut mapping =
            table.mapping(&self.columns, targets.is_empty() || labels != Labels::Ignored, labels != Labels::Ignored)?;
        if let Some(context) = &self.context {
            (mapping.context, mapping.texts[0].question, mapping.texts[0].always) = (None, context.clone(), true);
        }
        mapping.day_first = self.day_first;
        let footer = &mut mapping.texts[0].footer;
        if self.keep_footer {
            footer.clear();
        } else if !footer.is_empty() {
            // Standard error may be a log, so the footer is not quoted.
            progress.tell(format!(
                "Most texts end in the same footer of {} characters, which is not judged. --keep-footer keeps it.",
                footer.chars().count()
            ));
        }
        table.remark().into_iter().for_each(|remark| progress.tell(remark));
        if targets.is_empty() && mapping.target.is_none() {
            return Err(fixable!(
                "{path} has no column of targets. Give a target with --target, or name the column with --target-column."
            ));
        } else if labels == Labels::Required && mapping.label.is_none() {
            return Err(fixable!("{path} has no column of labels. Name it with --label-column."));
        } else if targets.len() > 1 && mapping.label.is_some() && mapping.target.is_none() {
            return Err(fixable!(
                "{path} has labels, and does not say which target they are for. Give one --target, or name a column with --target-column."
            ));
        }
        let survey = table.survey(&mapping, false, progress)?;
        mapping.day_first = survey.day_first;
        Ok(Source { table, mapping, survey, targets })
    }
}

pub(crate) fn ambiguous_dates(path: &Path) -> Error {
    fixable!(
        "The dates in {} could be read with the day or the month first. Say which with --dates day-first or --dates month-first.",
        path.display()
    )
}

pub(crate) fn is_project(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("edda"))
}

/// The id of a column that is not a text, by its name in any letter case.
pub(crate) fn column_of(project: &Project, name: &str) -> Result<u32> {
    let columns = project.contents()?.columns.into_iter().filter(|column| !column.holds_text).collect_vec();
    let alike = columns.iter().filter(|column| column.name.to_lowercase() == name.to_lowercase());
    alike.max_by_key(|column| column.name == name).map(|column| column.id).ok_or_else(|| {
        let known = columns.iter().map(|column| format!("\"{}\"", column.name)).join(", ");
        fixable!("{} has no column named \"{name}\". Its columns are {known}.", project.path().display())
    })
}

pub(crate) fn tidy_targets(targets: &[String]) -> Result<Vec<String>> {
    let targets = targets.iter().map(|target| target.trim().to_string()).unique().collect_vec();
    if targets.iter().any(|target| target.is_empty() || target.len() > 500) {
        return Err(fixable!(
            "A target is empty, or longer than 500 letters. Give a phrase or a claim, such as \"congestion charge\"."
        ));
    }
    Ok(targets)
}

impl Source {
    /// A record's text with each of its targets.
    pub fn pairs(&self, record: &Record) -> Vec<Pair> {
        let own = [record.target.clone().unwrap_or_default()];
        let (targets, answer) = (if self.targets.is_empty() { &own[..] } else { &self.targets }, &record.answers[0]);
        targets
            .iter()
            .map(|target| Pair { text: answer.text.clone(), target: target.clone(), context: answer.context.clone() })
            .collect()
    }

    pub fn pair_count(&self) -> usize {
        self.survey.rows as usize * self.targets.len().max(1)
    }

    /// Every pair. A label counts only for the target that it was given for.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for (record, row) in self.table.records(&self.mapping)?.zip(1..) {
            let record = record?;
            let is_for =
                |pair: &Pair| record.target.as_ref().is_none_or(|own| own.to_lowercase() == pair.target.to_lowercase());
            cases.extend(self.pairs(&record).into_iter().map(|pair| Case {
                row,
                label: record.label.filter(|_| is_for(&pair)),
                pair,
            }));
        }
        Ok(cases)
    }
}

/// The cases that have something to learn from.
pub(crate) fn usable(mut cases: Vec<Case>) -> Vec<Case> {
    cases.retain(|case| objection(&case.pair).is_none());
    cases
}

/// A command's project. It is created only once the command is known to be sound.
pub(crate) struct Destination<'a> {
    edda: &'a Edda,
    path: &'a Path,
    pub existing: Option<Project>,
}

impl<'a> Destination<'a> {
    pub fn open(edda: &'a Edda, path: &'a Path) -> Result<Self> {
        Ok(Self { edda, path, existing: path.exists().then(|| edda.project_to_add_to(path)).transpose()? })
    }

    /// Takes out the cases that the project's sample reserves, and those that were deleted from it.
    pub fn withhold(&self, cases: &mut Vec<Case>, progress: &Progress) -> Result<()> {
        let Some(project) = &self.existing else { return Ok(()) };
        let (reserved, is_forgotten) = (Reserved::of(project)?, project.forgotten()?);
        let count = cases.extract_if(.., |case| reserved.holds(&case.pair.text) || is_forgotten(&case.pair)).count();
        if count > 0 {
            progress.tell(format!(
                "Rows left out because they are in the project's random sample, or were deleted from it: {count}."
            ));
        }
        Ok(())
    }

    pub fn create(self) -> Result<Project> {
        self.existing.map_or_else(|| Project::open_or_create(self.path, &self.edda.passphrase), Ok)
    }
}

impl Edda {
    /// A project to add to, which is created if it is new.
    pub fn open_or_create_project(&self, path: &Path) -> Result<Project> {
        Destination::open(self, path)?.create()
    }

    /// A project that exists, and is as safe as the user expects.
    pub(crate) fn project_to_add_to(&self, path: &Path) -> Result<Project> {
        let project = self.project(path)?;
        if self.passphrase.is_set() && !project.is_encrypted() {
            return Err(fixable!(
                "EDDA_PASSPHRASE is set, but {0} is not encrypted, and texts added to it would not be either. Encrypt it with \
                 `edda passphrase --project {0}`, or unset EDDA_PASSPHRASE.",
                project.path().display()
            ));
        }
        Ok(project)
    }
}
