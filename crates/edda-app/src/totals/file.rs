//! `analyze`'s output as a ledger.

use std::path::{Path, PathBuf};

use edda_core::copies::Copies;
use edda_core::statistics::Agreement;
use edda_core::{Label, Probabilities, Progress, Result, fixable, seed_from, words};
use edda_store::{Breakdown, Project};
use edda_tables::{DateOrder, Layout, NamedColumns, Row, Table, parse_date, parse_weight};
use itertools::Itertools;

use super::{Count, Ledger, Line};
use crate::Edda;
use crate::input::{column_of, is_project};
use crate::sample::{CHANCE, SampleFile, TRUTH};

#[derive(Debug, Clone, Default)]
pub struct Shares {
    /// `analyze`'s output, or a project.
    pub path: PathBuf,
    pub layout: Layout,
    /// Its `label` is the column of true stances.
    pub columns: NamedColumns,
    /// What `sample` wrote, with labels filled in.
    pub sample: Option<PathBuf>,
    pub weight: Option<String>,
    pub by: Option<String>,
    pub period: Option<Period>,
    pub day_first: Option<bool>,
    pub counting: Counting,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Period {
    Day,
    Month,
}

/// [`Count`], with a column by its name.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Counting {
    #[default]
    Submission,
    Text,
    Author(String),
}

impl Counting {
    pub fn in_project(&self, project: &Project) -> Result<Count> {
        Ok(match self {
            Self::Submission => Count::Submission,
            Self::Text => Count::Text,
            Self::Author(name) => Count::Author(column_of(project, name)?),
        })
    }
}

impl Edda {
    pub fn ledger(&self, request: &Shares, progress: &Progress) -> Result<Ledger> {
        progress.begin("Reading", 0);
        let ledger =
            if is_project(&request.path) { self.project_ledger(request, progress) } else { read(request, progress) }?;
        if ledger.lines.is_empty() {
            return Err(fixable!("{} has no row with a stance. Run `edda analyze` first.", request.path.display()));
        }
        ledger.left_out.iter().for_each(|(why, count)| progress.tell(format!("Rows left out: {count}. {why}")));
        if ledger.waiting() > 0 {
            progress.tell(format!(
                "Drawn rows without a label: {}. The intervals hold only if no row was passed over for being hard.",
                ledger.waiting()
            ));
        }
        Ok(ledger)
    }

    fn project_ledger(&self, request: &Shares, progress: &Progress) -> Result<Ledger> {
        if request.sample.is_some() || request.columns.label.is_some() || request.weight.is_some() {
            return Err(fixable!(
                "A project has its own sample and weights. Add labels to it with `edda sample PROJECT --from FILE`."
            ));
        }
        let project = self.project(&request.path)?;
        let by = match request.period {
            Some(Period::Day) => Some(Breakdown::Day),
            Some(Period::Month) => Some(Breakdown::Month),
            None => request.by.as_ref().map(|name| column_of(&project, name).map(Breakdown::Column)).transpose()?,
        };
        Ledger::of_project(&project, None, by.as_slice(), request.counting.in_project(&project)?, progress)
    }

    /// Between two columns of labels, on the rows that have both.
    pub fn agreement(
        &self,
        path: &Path,
        layout: &Layout,
        names: [&str; 2],
        spellings: &[(String, Label)],
    ) -> Result<Agreement> {
        let table = Table::open(path, layout)?;
        let (columns, mut pairs) = ([table.find(names[0])?, table.find(names[1])?], Vec::new());
        for row in table.rows()? {
            let row = row?;
            let [first, second] = columns.map(|column| table.label(&row, Some(column), spellings));
            pairs.extend(first?.zip(second?).map(|(first, second)| (first.stance(), second.stance())));
        }
        if pairs.is_empty() {
            return Err(fixable!("{} has no row with a label in both columns.", path.display()));
        }
        Ok(Agreement::new(pairs))
    }
}

/// Where each thing is in the file.
struct Places {
    stance: u32,
    /// Favor, against, neutral and addressed.
    probabilities: [Option<u32>; 4],
    target: Option<u32>,
    truth: Option<u32>,
    chance: Option<u32>,
    weight: Option<u32>,
    by: Option<u32>,
    author: Option<u32>,
    text: Option<u32>,
}

impl Places {
    fn find(table: &Table, request: &Shares) -> Result<Self> {
        let (named, guess) =
            (|name: &Option<String>| name.as_deref().map(|name| table.find(name)).transpose(), table.guess_mapping());
        let (usual, path) = (|name| table.find(name).ok(), table.path.display());
        let by = named(&request.by)?.or(guess.date.filter(|_| request.period.is_some()));
        if request.period.is_some() && by.is_none() {
            return Err(fixable!("{path} has no column of dates. Name it with --by."));
        }
        let texts =
            (request.counting == Counting::Text).then(|| table.mapping(&request.columns, false, false)).transpose()?;
        Ok(Self {
            stance: usual("predicted_stance")
                .ok_or_else(|| fixable!("{path} has no column predicted_stance. Give the output of `edda analyze`."))?,
            probabilities: ["p_favor", "p_against", "p_neutral", "p_addressed"].map(usual),
            target: named(&request.columns.target)?.or(guess.target),
            truth: if request.sample.is_some() { None } else { named(&request.columns.label)?.or(usual(TRUTH)) },
            chance: usual(CHANCE),
            weight: named(&request.weight)?,
            author: if let Counting::Author(name) = &request.counting { Some(table.find(name)?) } else { None },
            text: texts.map(|mapping| mapping.texts[0].column),
            by,
        })
    }

    /// Without probabilities, the stance is taken as certain.
    fn said(&self, table: &Table, row: &Row) -> Result<Option<Probabilities>> {
        let Some(label) = table.label(row, Some(self.stance), &[])? else { return Ok(None) };
        let share =
            |column| row.filled(column).and_then(parse_weight).filter(|share| *share <= 1.0).map(|share| share as f32);
        let given = match self.probabilities.map(share) {
            [Some(favor), Some(against), Some(neutral), addressed] if favor + against + neutral > 0.0 => {
                let mut scores = [favor, against, neutral];
                // Rounding can make a tie of what was none.
                scores[label.stance() as usize] += 1e-6;
                Some(Probabilities::normalised(scores, addressed)).filter(|p| p.stance() == label.stance())
            }
            _ => None,
        };
        Ok(given.or(Some(Probabilities::certain(label.stance()))))
    }
}

fn read(request: &Shares, progress: &Progress) -> Result<Ledger> {
    let table = Table::open(&request.path, &request.layout)?;
    let (at, path) = (Places::find(&table, request)?, request.path.display());
    let mut sample = request.sample.as_ref().map(|path| SampleFile::read(path, &request.columns)).transpose()?;
    let (mut ledger, mut copies) = (Ledger { weighted: at.weight.is_some(), ..Ledger::default() }, Copies::default());
    for (row, number) in table.rows()?.zip(1..) {
        let row = row?;
        let numeric = |column: Option<u32>, what: &str, fits: fn(f64) -> bool| {
            let cell = row.filled(column).unwrap_or_default();
            parse_weight(cell).filter(|number| fits(*number)).ok_or_else(|| {
                fixable!(
                    "{path}, row {}: \"{}\" is no {what}. Correct it, or take the row out.",
                    row.number,
                    words::first(cell, 6)
                )
            })
        };
        let drawn = match (&mut sample, table.label(&row, at.truth, &request.columns.spellings)?) {
            (Some(sample), _) => sample.take(number, &table, &row)?.map(|entry| (entry.chance, entry.label)),
            (None, label) if row.filled(at.chance).is_some() => {
                Some((numeric(at.chance, "chance from 0 to 1", |it| it > 0.0 && it <= 1.0)?, label))
            }
            (None, Some(_)) if at.chance.is_some() => {
                return Err(fixable!(
                    "{path}, row {}: there is a label but no {CHANCE}, so the row was not drawn. Take the label out.",
                    row.number
                ));
            }
            (None, label) => label.map(|label| (f64::NAN, Some(label))),
        };
        let Some(probabilities) = at.said(&table, &row)? else {
            ledger.leave_out("They have no stance.");
            continue;
        };
        let author = row.filled(at.author).map(|name| seed_from(0, name));
        let line = Line {
            target: ledger.target(row.filled(at.target).unwrap_or_default()),
            groups: at.by.map(|_| row.filled(at.by).unwrap_or_default().into()).into_iter().collect(),
            person: author.unwrap_or(number.into()),
            unit: author.or_else(|| copies.add(row.filled(at.text)?).map(u64::from)),
            probabilities,
            weight: if ledger.weighted { numeric(at.weight, "weight of 0 or more", |_| true)? } else { 1.0 },
            batch: 0,
            drawn,
        };
        ledger.lines.push(line);
        progress.advance(0)?;
    }
    sample.map(|sample| sample.finish(&request.path)).transpose()?;
    if let Some(unused) = table.guess_mapping().weight.filter(|_| !ledger.weighted) {
        progress.tell(format!(
            "The shares are not weighted. To weight them, add --weight-column \"{}\".",
            table.columns[unused as usize].name
        ));
    }
    assume_random(&mut ledger.lines, progress);
    request.period.map(|period| group_dates(&mut ledger.lines, period, request, progress)).transpose()?;
    Ok(ledger)
}

/// Where no chance was recorded, every row of a target is taken to have had the same.
fn assume_random(lines: &mut [Line], progress: &Progress) {
    let is_assumed = |line: &Line| line.drawn.is_some_and(|(chance, _)| chance.is_nan());
    let rows = lines.iter().counts_by(|line| line.target);
    let labelled = lines.iter().filter(|line| is_assumed(line)).counts_by(|line| line.target);
    for line in lines.iter_mut().filter(|line| is_assumed(line)) {
        line.drawn = line.drawn.map(|(_, label)| (labelled[&line.target] as f64 / rows[&line.target] as f64, label));
    }
    if !labelled.is_empty() {
        progress.tell(
            "Edda has to assume that the labelled rows are a random sample, since it did not draw them. If they were chosen \
             in another way, the shares may be biased. `edda sample` draws one.",
        );
    }
}

fn group_dates(lines: &mut [Line], period: Period, request: &Shares, progress: &Progress) -> Result<()> {
    let mut order = DateOrder::default();
    lines.iter().for_each(|line| order.observe(&line.groups[0]));
    let day_first =
        request.day_first.or(order.day_first()).ok_or_else(|| crate::input::ambiguous_dates(&request.path))?;
    for line in lines.iter_mut() {
        line.groups[0] = parse_date(&line.groups[0], day_first).unwrap_or_default();
        line.groups[0].truncate(if period == Period::Month { "YYYY-MM" } else { "YYYY-MM-DD" }.len());
    }
    let undated = lines.iter().filter(|line| line.groups[0].is_empty()).count();
    if undated > 0 {
        progress.tell(format!("Rows without a date that can be read: {undated}. They are the blank group."));
    }
    Ok(())
}
