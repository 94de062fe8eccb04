//! A random sample as a file to label, and keeping a project's sample apart from other work.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use edda_core::copies::Copies;
use edda_core::{Label, Progress, Result, digest, fixable, seed_from, words};
use edda_store::Project;
use edda_tables::{Column, Layout, NamedColumns, Row, Table, Writer, parse_weight};
use itertools::Itertools;

use crate::Edda;
use crate::input::is_project;
use crate::output::{self, or_empty};

pub(crate) const ROW: &str = "sample_row";
pub(crate) const CHANCE: &str = "sample_chance";
pub(crate) const TRUTH: &str = "true_stance";

pub struct Sample {
    /// A file or a project.
    pub path: PathBuf,
    pub layout: Layout,
    pub size: u32,
    /// For a file. A project draws its own lots, once.
    pub seed: u32,
    /// If it holds an earlier sample, that is added to and its labels are kept.
    pub output: Option<PathBuf>,
}

pub struct Sampled {
    pub drawn: usize,
    pub labelled: usize,
}

pub(crate) struct Entry {
    pub chance: f64,
    pub label: Option<Label>,
    /// The words of each cell, which outlast a spreadsheet's changes to spaces and quotes.
    cells: HashSet<Vec<String>>,
}

/// What `sample` wrote, by the number of each row in its source.
pub(crate) struct SampleFile {
    path: PathBuf,
    entries: HashMap<u32, Entry>,
}

impl SampleFile {
    pub fn read(path: &Path, named: &NamedColumns) -> Result<Self> {
        let table = Table::open(path, &Layout::default())?;
        let foreign =
            |_| fixable!("{} is not a sample that `edda sample` wrote: it lacks {ROW} or {CHANCE}.", path.display());
        let (number, chance) = (table.find(ROW).map_err(foreign)?, table.find(CHANCE).map_err(foreign)?);
        let truth = table.find(named.label.as_deref().unwrap_or(TRUTH))?;
        let entries = table.rows()?.map(|row| {
            let row = row?;
            let chance =
                row.filled(Some(chance)).and_then(parse_weight).filter(|chance| *chance > 0.0 && *chance <= 1.0);
            let (number, chance) =
                row.filled(Some(number)).and_then(|cell| cell.parse().ok()).zip(chance).ok_or_else(|| {
                    fixable!(
                        "{}, row {}: {ROW} or {CHANCE} has been changed. Put back what Edda wrote.",
                        path.display(),
                        row.number
                    )
                })?;
            let cells = row.cells.iter().map(|cell| words::split(cell)).collect();
            Ok((number, Entry { chance, label: table.label(&row, Some(truth), &named.spellings)?, cells }))
        });
        Ok(Self { path: path.into(), entries: entries.collect::<Result<_>>()? })
    }

    /// The entry for a row of the source, which must still be the row that was drawn.
    pub fn take(&mut self, number: u32, table: &Table, row: &Row) -> Result<Option<Entry>> {
        let letters = |cell: &&str| cell.chars().filter(|c| c.is_alphabetic()).count();
        let own = || {
            table
                .columns
                .iter()
                .zip(&row.cells)
                .filter(|(column, _)| !is_revealing(&column.name))
                .map(|(_, cell)| cell.as_str())
        };
        let wordiest =
            if self.entries.contains_key(&number) { own().k_largest_by_key(2, letters).collect() } else { Vec::new() };
        self.take_showing(number, &wordiest, &table.path)
    }

    fn take_showing(&mut self, number: u32, cells: &[&str], source: &Path) -> Result<Option<Entry>> {
        let Some(entry) = self.entries.remove(&number) else { return Ok(None) };
        let mut shown = cells
            .iter()
            .filter(|cell| cell.contains(char::is_alphabetic) && edda_tables::parse_date(cell, true).is_none());
        if shown.all(|cell| entry.cells.contains(&words::split(cell))) {
            Ok(Some(entry))
        } else {
            Err(self.mismatch(number, source))
        }
    }

    /// Every entry must have been taken.
    pub fn finish(self, source: &Path) -> Result<()> {
        self.entries.keys().min().map_or(Ok(()), |number| Err(self.mismatch(*number, source)))
    }

    fn mismatch(&self, number: u32, source: &Path) -> edda_core::Error {
        fixable!(
            "{ROW} {number} of {} is not that row of {}. The sample was drawn from another file, or one of them has been sorted or edited since.",
            self.path.display(),
            source.display()
        )
    }
}

/// Whether a column gives the model's answer away.
fn is_revealing(name: &str) -> bool {
    let name = name.trim_start_matches("input_");
    [output::verdict_columns(), output::explanation_columns()].concat().iter().any(|column| column.name == name)
}

/// A drawn row: its number in the source, its chance, its cells and its label.
type Line = (u32, f64, Vec<String>, Option<Label>);

impl Edda {
    /// Rows come in random order, so that labelling from the top gives a random sample at any point.
    pub fn sample(&self, request: &Sample, progress: &Progress) -> Result<Sampled> {
        progress.begin("Drawing", 0);
        let output = request.output.as_deref();
        output.map(|path| output::must_differ(path, &[&request.path])).transpose()?;
        let earlier = output.filter(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0));
        let earlier = earlier.map(|path| SampleFile::read(path, &NamedColumns::default())).transpose()?;
        let (columns, lines) = match is_project(&request.path) {
            true => draw_from_project(&self.project(&request.path)?, request.size, earlier),
            false => draw_from_file(request, earlier),
        }?;
        if lines.is_empty() {
            return Err(fixable!(
                "{} has no row with a stance to draw. Run `edda analyze` first.",
                request.path.display()
            ));
        }
        let ours = vec![Column::text(TRUTH), Column::number(ROW), Column::number(CHANCE)];
        let mut writer = Writer::create(output, output::beside(columns, ours), false)?;
        let sampled = Sampled { drawn: lines.len(), labelled: lines.iter().filter(|line| line.3.is_some()).count() };
        for (number, chance, cells, label) in lines {
            writer.write(&[cells, vec![or_empty(label), number.to_string(), format!("{chance:.8}")]].concat())?;
        }
        writer.finish().map(|()| sampled)
    }

    /// Takes the labels of a sample file into the project that it was drawn from, and returns how many there were.
    pub fn label_sample(&self, project: &Path, file: &Path, named: &NamedColumns) -> Result<usize> {
        take_labels(&self.project(project)?, SampleFile::read(file, named)?)
    }
}

fn take_labels(project: &Project, mut file: SampleFile) -> Result<usize> {
    let mut labels = Vec::new();
    for row in project.rows(&file.entries.keys().copied().collect_vec())? {
        let entry = file.take_showing(row.id, &[&row.pair.text, &row.pair.target], project.path())?;
        labels.extend(entry.and_then(|entry| entry.label).map(|label| (row.id, Some(label))));
    }
    file.finish(project.path())?;
    project.label_sample(&labels).map(|()| labels.len())
}

fn draw_from_project(project: &Project, size: u32, earlier: Option<SampleFile>) -> Result<(Vec<Column>, Vec<Line>)> {
    earlier.map(|earlier| take_labels(project, earlier)).transpose()?;
    let targets = project.contents()?.targets;
    let (all, mut before) = (targets.iter().map(|target| u64::from(target.rows)).sum::<u64>(), 0);
    for target in targets {
        let part = |rows: u64| (u64::from(size) * rows / all) as u32;
        project.draw_sample(target.id, (part(before + u64::from(target.rows)) - part(before)).max(1))?;
        before += u64::from(target.rows);
    }
    let drawn = project.sample(None)?;
    let rows = project.rows(&drawn.iter().map(|drawn| drawn.row).collect_vec())?;
    let lines = drawn.into_iter().zip(rows).map(|(drawn, row)| {
        (row.id, drawn.chance, vec![row.pair.context, row.pair.text, row.pair.target], drawn.label)
    });
    Ok((["context", "text", "target"].map(Column::text).into(), lines.collect()))
}

/// Each row's lot depends on the seed and its number alone. So a larger sample holds the smaller
/// one, and rows that were added at the end of the file join it at the same rate.
fn draw_from_file(request: &Sample, mut earlier: Option<SampleFile>) -> Result<(Vec<Column>, Vec<Line>)> {
    let table = Table::open(&request.path, &request.layout)?;
    let stance = table.find("predicted_stance").ok();
    let lot = |number: u32, row: &Row| {
        (stance.is_none() || row.filled(stance).is_some()).then(|| seed_from(request.seed, &number.to_string()))
    };
    let mut lots = Vec::new();
    for (row, number) in table.rows()?.zip(1..) {
        lots.extend(lot(number, &row?).map(|lot| (lot, number)));
    }
    lots.sort_unstable();
    let was_drawn =
        |(_, number): &(u64, u32)| earlier.as_ref().is_some_and(|earlier| earlier.entries.contains_key(number));
    let size = lots.iter().rposition(was_drawn).map_or(0, |last| last + 1).max(request.size as usize).min(lots.len());
    let places: HashMap<u32, usize> = lots[..size].iter().map(|(_, number)| *number).zip(0..).collect();

    let is_blind = table.columns.iter().map(|column| stance.is_none() || !is_revealing(&column.name)).collect_vec();
    let mut lines = Vec::new();
    for (row, number) in table.rows()?.zip(1..).filter(|(_, number)| places.contains_key(number)) {
        let row = row?;
        let entry = earlier.as_mut().map(|earlier| earlier.take(number, &table, &row)).transpose()?.flatten();
        let cells = row.cells.into_iter().zip(&is_blind).filter_map(|(cell, blind)| blind.then_some(cell));
        lines.push((number, size as f64 / lots.len() as f64, cells.collect(), entry.and_then(|entry| entry.label)));
    }
    earlier.map(|earlier| earlier.finish(&request.path)).transpose()?;
    lines.sort_by_key(|(number, ..)| places[number]);
    Ok((table.columns.into_iter().zip(is_blind).filter_map(|(column, blind)| blind.then_some(column)).collect(), lines))
}

/// The texts of a project's samples, with their copies. A classifier that learned from them would
/// do better on the sample than on the rest, and review would show the model's answer to them.
#[derive(Default)]
pub(crate) struct Reserved {
    same: HashSet<[u8; 16]>,
    copies: Copies,
}

impl Reserved {
    pub fn of(project: &Project) -> Result<Self> {
        let mut reserved = Self::default();
        for text in project.sampled_texts()? {
            reserved.same.insert(Self::key(&text));
            reserved.copies.add(&text);
        }
        Ok(reserved)
    }

    fn key(text: &str) -> [u8; 16] {
        let words = words::split(text);
        if words.is_empty() { digest([text.trim()]) } else { digest(words) }
    }

    pub fn holds(&self, text: &str) -> bool {
        !self.same.is_empty() && (self.same.contains(&Self::key(text)) || self.copies.has_copy_of(text))
    }
}
