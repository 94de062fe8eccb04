//! Shares with intervals, from a file or from a project.

mod file;
mod project;

use std::collections::{BTreeMap, HashMap, HashSet};

use edda_core::statistics::{Agreement, ByStance, Denominator, Estimate, Standing, Tally, labels_for};
use edda_core::{Label, Probabilities, Result, Stance, fixable};
use edda_tables::Column;
pub use file::{Counting, Period, Shares};
use itertools::Itertools;
pub use project::{Count, Question};
use serde::Serialize;
use specta::Type;

/// A report shows no group of fewer people than this.
pub(crate) const SMALLEST_GROUP: usize = 5;
const SMALL_GROUPS: &str = "Smaller groups together";

#[derive(Debug, Clone, Serialize, Type)]
pub struct Total {
    pub target: String,
    pub group: Option<String>,
    /// Those with a stance.
    pub rows: u32,
    /// Those of them in the sample. With none, `shares` are the uncorrected ones, from 0 to 1.
    pub labelled: u32,
    pub shares: ByStance<Estimate>,
    /// The model's own count.
    pub uncorrected: ByStance<f64>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub target: String,
    pub groups: [String; 2],
    /// The first group's less the second's.
    pub difference: ByStance<Estimate>,
}

impl Total {
    pub(crate) fn of(target: &str, group: Option<&str>, tally: &Tally) -> Self {
        let (target, group) = (target.into(), group.map(String::from));
        Self {
            target,
            group,
            rows: tally.rows(),
            labelled: tally.labelled(),
            shares: tally.shares(),
            uncorrected: tally.uncorrected(),
        }
    }

    /// About how many more labels bring every share within `margin`.
    pub fn more_labels_for(&self, margin: f64) -> u32 {
        let widest = self.shares.to_array().map(Estimate::margin).into_iter().fold(0.0, f64::max);
        labels_for(margin, widest, self.labelled, self.rows) - self.labelled
    }
}

pub fn difference(first: ByStance<Estimate>, second: ByStance<Estimate>) -> ByStance<Estimate> {
    ByStance::from_fn(|stance| first.to_array()[stance].minus(second.to_array()[stance]))
}

/// For each target that has both groups.
pub fn differences(totals: &[Total], groups: [&str; 2]) -> Result<Vec<Difference>> {
    let [first, second] = groups.map(|name| totals.iter().filter(move |total| total.group.as_deref() == Some(name)));
    let second: HashMap<_, _> = second.map(|total| (&total.target, total.shares)).collect();
    let found = first.filter_map(|total| {
        let difference = difference(total.shares, *second.get(&total.target)?);
        Some(Difference { target: total.target.clone(), groups: groups.map(String::from), difference })
    });
    Some(found.collect_vec()).filter(|found| !found.is_empty()).ok_or_else(|| {
        let known = totals.iter().filter_map(|total| total.group.as_ref()).unique().take(30).join(", ");
        fixable!("No target has both \"{}\" and \"{}\". The groups are: {known}.", groups[0], groups[1])
    })
}

/// The summary sheet of a workbook.
pub(crate) fn summary(totals: &[Total]) -> (Vec<Column>, Vec<Vec<String>>) {
    let numbers = ["share", "low", "high", "uncorrected", "rows", "labelled"].map(Column::number);
    let columns = [&["target", "stance"].map(Column::text)[..], &numbers, &[Column::text("basis")]].concat();
    let lines = totals.iter().cartesian_product(Stance::ALL).map(|(total, stance)| {
        let (share, is_corrected) = (total.shares.to_array()[stance as usize], total.labelled > 0);
        let [low, high] =
            [share.low, share.high].map(|end| if is_corrected { format!("{end:.4}") } else { String::new() });
        let [share, uncorrected] =
            [share.estimate, total.uncorrected.to_array()[stance as usize]].map(|share| format!("{share:.4}"));
        let basis = if is_corrected {
            "Corrected by a random sample, with a 95% interval"
        } else {
            "The model's uncorrected count"
        };
        let (rows, labelled) = (total.rows.to_string(), total.labelled.to_string());
        vec![
            total.target.clone(),
            stance.to_string(),
            share,
            low,
            high,
            uncorrected,
            rows,
            labelled,
            format!("{basis}, of all rows with a stance"),
        ]
    });
    (columns, lines.collect())
}

/// A row that has a stance.
struct Line {
    target: usize,
    /// One for each breakdown.
    groups: Vec<String>,
    /// A record, or an author where they are known.
    person: u64,
    /// Rows of the same unit count once between them.
    unit: Option<u64>,
    probabilities: Probabilities,
    weight: f64,
    /// Rows that came together, and so had the same chance of being labelled.
    batch: u32,
    /// Its chance of being drawn, if it was, and its label, if it has one yet.
    drawn: Option<(f64, Option<Label>)>,
}

/// The rows that totals are made of.
#[derive(Default)]
pub struct Ledger {
    targets: Vec<String>,
    places: HashMap<String, usize>,
    lines: Vec<Line>,
    /// How many rows are in no total, by the reason.
    pub left_out: BTreeMap<String, u32>,
    pub weighted: bool,
}

impl Ledger {
    fn target(&mut self, name: &str) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            self.targets.push(name.into());
            *self.places.entry(name.into()).or_insert(self.targets.len() - 1)
        })
    }

    fn leave_out(&mut self, why: &str) {
        *self.left_out.entry(why.into()).or_default() += 1;
    }

    /// A total for each target, or with `by` for each of its groups under that breakdown.
    pub fn totals(&self, by: Option<usize>, denominator: Denominator) -> Vec<Total> {
        // While a sample is part labelled, the labelled rows of a batch speak for that batch alone.
        let mut answered: HashMap<_, (f64, f64)> = HashMap::new();
        for line in &self.lines {
            if let Some((_, label)) = line.drawn {
                let (drawn, labelled) = answered.entry((line.target, line.batch)).or_default();
                (*drawn, *labelled) = (*drawn + 1.0, *labelled + f64::from(label.is_some()));
            }
        }
        let standing = |line: &Line| match (answered.get(&(line.target, line.batch)), line.drawn) {
            (Some((_, 0.0)), _) => Standing::Uncovered,
            (Some((drawn, labelled)), Some((chance, Some(label)))) => {
                Standing::Labelled { label, chance: chance * labelled / drawn }
            }
            _ => Standing::Covered,
        };
        let cells = self.lines.iter().into_group_map_by(|line| (line.target, by.map(|by| line.groups[by].as_str())));
        let in_order = cells.into_iter().sorted_by_key(|((target, group), _)| {
            (*target, *group == Some(SMALL_GROUPS), group.and_then(|name| name.parse::<i64>().ok()), *group)
        });
        let total = |((target, group), lines): ((usize, _), Vec<&Line>)| {
            let (sizes, mut tally) = (lines.iter().filter_map(|line| line.unit).counts(), Tally::new(denominator));
            for line in lines {
                tally.add(
                    line.probabilities,
                    line.weight / line.unit.map_or(1, |unit| sizes[&unit]) as f64,
                    standing(line),
                );
            }
            Total::of(&self.targets[target], group, &tally)
        };
        in_order.map(total).collect()
    }

    /// The sample's labels against the model's stances, for one target or for all.
    pub fn agreement(&self, target: Option<&str>) -> Option<Agreement> {
        let lines = self.lines.iter().filter(|line| target.is_none_or(|target| self.targets[line.target] == target));
        let pairs = lines.filter_map(|line| Some((line.drawn?.1?.stance(), line.probabilities.stance()))).collect_vec();
        (!pairs.is_empty()).then(|| Agreement::new(pairs))
    }

    /// Drawn rows that have no label yet.
    pub fn waiting(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line.drawn, Some((_, None)))).count()
    }

    /// Leaves out targets that few people spoke on, and pools small groups. A pool that is itself
    /// too small takes in the next smallest group, since it could otherwise be had by subtraction.
    pub(crate) fn protect_small_groups(&mut self) {
        let people = |lines: &[&mut Line]| lines.iter().map(|line| line.person).unique().count();
        let mut hidden = HashSet::new();
        for (target, mut lines) in self.lines.iter_mut().into_group_map_by(|line| line.target) {
            hidden.extend((people(&lines) < SMALLEST_GROUP).then_some(target));
            for by in 0..lines[0].groups.len() {
                let groups = lines.iter_mut().map(|line| &mut **line).into_group_map_by(|line| line.groups[by].clone());
                let mut pool = Vec::new();
                for (_, group) in groups.into_iter().sorted_by_cached_key(|(name, group)| (people(group), name.clone()))
                {
                    if people(&group) < SMALLEST_GROUP || (1..SMALLEST_GROUP).contains(&people(&pool)) {
                        pool.extend(group);
                    } else {
                        break;
                    }
                }
                pool.into_iter().for_each(|line| line.groups[by] = SMALL_GROUPS.into());
            }
        }
        for _ in 0..self.lines.extract_if(.., |line| hidden.contains(&line.target)).count() {
            self.leave_out("Fewer than five people have a stance on its target.");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is a group, a unit and a batch. The model says favor of them all.
    fn ledger(
        rows: impl IntoIterator<Item = (&'static str, Option<u64>, u32, Option<(f64, Option<Label>)>)>,
    ) -> Ledger {
        let mut ledger = Ledger::default();
        let (target, probabilities) = (ledger.target("toll"), Probabilities::certain(Stance::Favor));
        let line = |((group, unit, batch, drawn), person): ((&str, _, _, _), _)| Line {
            target,
            groups: vec![group.into()],
            person,
            unit,
            probabilities,
            weight: 1.0,
            batch,
            drawn,
        };
        ledger.lines = rows.into_iter().zip(0..).map(line).collect();
        ledger
    }

    #[test]
    fn a_batch_that_is_half_labelled_still_weighs_what_it_should() {
        let old = (0..100).map(|row| ("", None, 1, (row < 20).then_some((0.2, Some(Label::Favor)))));
        let new = |labels| {
            (0..100)
                .map(move |row| ("", None, 2, (row < 20).then_some((0.2, (row < labels).then_some(Label::Against)))))
        };
        let against = |labels| ledger(old.clone().chain(new(labels))).totals(None, Denominator::All)[0].shares.against;
        assert!((against(5).estimate - 0.5).abs() < 1e-9);
        assert!(against(0).low == 0.0 && against(0).high > 0.5, "unlabelled new rows could be anything");
    }

    #[test]
    fn copies_count_once_between_them() {
        let copies = [("", Some(7), 1, Some((1.0, Some(Label::Against)))); 9];
        let rows = ledger(copies.into_iter().chain([("", None, 1, Some((1.0, Some(Label::Favor))))]));
        assert!((rows.totals(None, Denominator::All)[0].shares.against.estimate - 0.5).abs() < 1e-9);
    }

    #[test]
    fn no_small_group_is_shown_or_can_be_had_by_subtraction() {
        let sizes = [("Isle", 2), ("North", 9), ("South", 6), ("West", 1)];
        let mut rows = ledger(sizes.into_iter().flat_map(|(name, size)| vec![(name, None, 1, None); size]));
        rows.protect_small_groups();
        let shown = rows
            .totals(Some(0), Denominator::All)
            .into_iter()
            .map(|total| (total.group.unwrap(), total.rows))
            .collect_vec();
        assert_eq!(shown, [("North".into(), 9), (SMALL_GROUPS.into(), 9)]);
    }
}
