//! Looking a file over, and bringing it in.

use std::path::Path;

use edda_core::{Progress, Result, fixable, words};
use edda_store::{Passphrase, Project};
use edda_tables::{Column, Layout, Mapping, Row, Survey, Table};
use serde::Serialize;
use specta::Type;

use super::{JobKind, Workbench};
use crate::import::{Imported, import};
use crate::input::tidy_targets;

const SAMPLE: &str = include_str!("../../../../docs/sample.csv");
const SAMPLE_TARGETS: [&str; 2] = ["congestion charge", "cycle lanes"];
const ROWS_SHOWN: usize = 3;

#[derive(Debug, Serialize, Type)]
pub struct Preview {
    /// As it was found.
    pub layout: Layout,
    pub sheets: Vec<String>,
    pub columns: Vec<Column>,
    /// For each column, the start of its first few filled cells.
    pub examples: Vec<Vec<String>>,
    /// For each column, the footer that its texts would lose.
    pub footers: Vec<String>,
    pub remark: Option<String>,
    /// Edda's guess.
    pub mapping: Mapping,
}

impl Workbench {
    pub fn preview(&self, path: &Path, layout: &Layout) -> Result<Preview> {
        let table = Table::open(path, layout)?;
        let examples = (0..table.columns.len()).map(|place| {
            let cells = table.sample.iter().map(|row: &Row| words::first(&row.cells[place], 25).to_string());
            cells.filter(|cell| !cell.is_empty()).take(ROWS_SHOWN).collect()
        });
        Ok(Preview {
            examples: examples.collect(),
            footers: (0..table.columns.len() as u32).map(|column| table.text_column(column).footer).collect(),
            remark: table.remark(),
            mapping: table.guess_mapping(),
            layout: table.layout,
            sheets: table.sheets,
            columns: table.columns,
        })
    }

    /// Reads the whole file, and lists the rows with problems.
    pub fn check(&self, path: &Path, layout: &Layout, mapping: &Mapping) -> Result<Survey> {
        Table::open(path, layout)?.preview(mapping)
    }

    /// Makes a new project and opens it. An existing file is never replaced.
    pub fn create(&self, path: &Path, passphrase: &Passphrase) -> Result<()> {
        if path.exists() {
            return Err(fixable!(
                "{} already exists, and Edda does not replace a project. Choose another name, or open it and add the file there.",
                path.display()
            ));
        }
        self.switch_to(Some(Project::open_or_create(path, passphrase)?))
    }

    /// `label_target` is what the labels are about, in a file that has no column of targets.
    pub fn import(&self, path: &Path, layout: &Layout, mapping: &Mapping, label_target: &str) -> Result<Imported> {
        let project = self.project()?;
        self.run(JobKind::Import, |progress| {
            progress.begin("Reading", 0);
            let table = Table::open(path, layout)?;
            let mapping = Mapping { day_first: table.survey(mapping, false, progress)?.day_first, ..mapping.clone() };
            if mapping.date.is_some() && mapping.day_first.is_none() {
                return Err(fixable!("The dates could be read with the day or the month first. Say which."));
            }
            let needs_target = mapping.label.is_some() && mapping.target.is_none();
            let targets = tidy_targets(&Vec::from_iter(needs_target.then(|| label_target.to_string())))?;
            let imported = import(&project, &table, &mapping, targets.first().map(String::as_str), progress)?;
            crate::import::ask_too(&project, &table, &mapping, &targets)?;
            Ok(imported)
        })
    }

    /// Opens the sample project, making it the first time.
    pub fn open_sample(&self) -> Result<()> {
        std::fs::create_dir_all(&self.edda.home)?;
        let project =
            Project::open_or_create(&self.edda.home.join("Sample consultation.edda"), &Passphrase::default())?;
        if project.contents()?.records == 0 {
            let folder = tempfile::tempdir_in(&self.edda.home)?;
            let file = folder.path().join("sample.csv");
            std::fs::write(&file, SAMPLE)?;
            let table = Table::open(&file, &Layout::default())?;
            let mapping = Mapping { day_first: Some(true), ..table.guess_mapping() };
            import(&project, &table, &mapping, None, &Progress::default())?;
            crate::import::ask_too(&project, &table, &mapping, &SAMPLE_TARGETS.map(String::from))?;
        }
        self.switch_to(Some(project))
    }
}
