//! Bringing a file into a project. A cumulative export adds only its new rows.

use std::collections::HashMap;
use std::path::Path;

use edda_core::{Progress, Result, digest};
use edda_store::{NewAnswer, NewColumn, NewRecord, Project};
use edda_tables::{Mapping, Record, Table};
use itertools::Itertools;
use serde::Serialize;
use specta::Type;

use crate::Edda;
use crate::input::{Input, Labels, Source, ambiguous_dates};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Type)]
pub struct Imported {
    pub added: u32,
    /// Rows that the project had already.
    pub known: u32,
}

impl Edda {
    /// Adds a file's rows and labels to a project, and judges nothing.
    pub fn import(&self, input: &Input, project: &Path, progress: &Progress) -> Result<Imported> {
        let Source { table, mapping, targets, .. } = input.open(Labels::Optional, progress)?;
        if mapping.date.is_some() && mapping.day_first.is_none() {
            return Err(ambiguous_dates(&input.path));
        }
        let project = self.open_or_create_project(project)?;
        let imported = import(&project, &table, &mapping, targets.first().map(String::as_str), progress)?;
        ask_too(&project, &table, &mapping, &targets).map(|()| imported)
    }
}

/// `label_target` is what the labels are about, in a file that has no column of targets.
pub(crate) fn import(
    project: &Project,
    table: &Table,
    mapping: &Mapping,
    label_target: Option<&str>,
    progress: &Progress,
) -> Result<Imported> {
    let is_stored = |place: &u32| {
        let has_its_own_place = [mapping.target, mapping.label].contains(&Some(*place))
            || mapping.texts.iter().any(|text| text.column == *place);
        !has_its_own_place && !mapping.left_out.contains(place)
    };
    let others = (0..table.columns.len() as u32).filter(is_stored).collect_vec();
    let column = |place: u32, question: Option<&String>| NewColumn {
        name: table.columns[place as usize].name.clone(),
        holds_text: question.is_some(),
        is_group: mapping.groups.contains(&place),
        question: question.cloned().unwrap_or_default(),
    };
    let text_columns = mapping.texts.iter().map(|text| column(text.column, Some(&text.question)));
    let columns = others.iter().map(|place| column(*place, None)).chain(text_columns).collect_vec();

    let keys = keys(table, mapping, &others)?;
    let (known, earlier) = known_records(project, &keys, mapping.id.is_some())?;
    let imported = Imported {
        added: known.iter().filter(|known| known.is_none()).count() as u32,
        known: known.iter().flatten().count() as u32,
    };
    if imported.added == 0 && mapping.label.is_none() && mapping.target.is_none() && mapping.date.is_none() {
        return Ok(imported);
    }
    progress.begin("Importing", keys.len());
    let records = table.records(mapping)?.zip(keys).zip(known).map(|((record, key), known)| {
        let Record { mut row, answers, target, label, date, weight } = record?;
        progress.advance(1)?;
        let cells = others
            .iter()
            .map(|place| std::mem::take(&mut row.cells[*place as usize]))
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty());
        let answers = answers.into_iter().zip(others.len()..).map(|(answer, column)| NewAnswer {
            column,
            text: answer.text,
            context: answer.context,
        });
        let target = target.or(label.and(label_target).map(String::from));
        Ok(NewRecord { known, key, cells: cells.collect(), answers: answers.collect(), target, label, date, weight })
    });
    project.import(earlier, &table.path.file_name().unwrap_or_default().to_string_lossy(), &columns, records)?;
    Ok(imported)
}

/// Adds `targets` to those that the project judges a table's text columns on.
pub(crate) fn ask_too(project: &Project, table: &Table, mapping: &Mapping, targets: &[String]) -> Result<()> {
    let names = mapping.texts.iter().map(|text| &table.columns[text.column as usize].name).collect_vec();
    let columns =
        project.contents()?.columns.into_iter().filter(|column| column.holds_text && names.contains(&&column.name));
    let mut lacking = columns.filter(|column| targets.iter().any(|target| !column.targets.contains(target)));
    lacking.try_for_each(|column| project.ask(column.id, &[&column.targets, targets].concat()))
}

/// What makes each record the one it is: its texts and target, with its id or else its other cells,
/// and how many just like it came before.
fn keys(table: &Table, mapping: &Mapping, others: &[u32]) -> Result<Vec<[u8; 16]>> {
    let mut seen: HashMap<[u8; 16], u32> = HashMap::new();
    let keys = table.records(mapping)?.map(|record| {
        let Record { row, answers, target, .. } = record?;
        let cell = |place: &u32| row.cells[*place as usize].trim();
        let identity = match mapping.id.as_ref().map(cell).filter(|id| !id.is_empty()) {
            Some(id) => vec![id],
            None => others.iter().map(cell).filter(|cell| !cell.is_empty()).sorted().collect(),
        };
        // With any footer, since a longer export may show one that a shorter did not.
        let texts = mapping
            .texts
            .iter()
            .zip(&answers)
            .flat_map(|(text, answer)| [row.cells[text.column as usize].as_str(), &answer.context]);
        let content = digest(identity.into_iter().chain(texts).chain(target.as_deref()));
        let repeats = seen.entry(content).or_default();
        *repeats += 1;
        Ok(digest([&content[..], &repeats.to_le_bytes()]))
    });
    keys.collect()
}

/// The record that each key repeats, and how many the project has. Without ids, two people's "Yes" look alike, so
/// rows count as repeats only if most of an earlier file has come again, or most of this one has been seen.
fn known_records(project: &Project, keys: &[[u8; 16]], has_ids: bool) -> Result<(Vec<Option<u32>>, usize)> {
    let stored = project.record_keys()?;
    let latest = |key: &[u8; 16]| {
        stored[..stored.partition_point(|(other, ..)| other <= key)].last().filter(|(other, ..)| other == key)
    };
    let found = keys.iter().map(latest).collect_vec();
    let (sizes, repeats) =
        (stored.iter().counts_by(|(.., file)| file), found.iter().flatten().counts_by(|(.., file)| file));
    let most = |part: usize, whole: usize| 10 * part >= 9 * whole;
    let is_cumulative = has_ids
        || most(repeats.values().sum(), keys.len())
        || repeats.iter().any(|(file, count)| most(*count, sizes[file]));
    let known = found.into_iter().map(|found| found.filter(|_| is_cumulative).map(|(_, record, _)| *record));
    Ok((known.collect(), stored.len()))
}

#[cfg(test)]
mod tests {
    use edda_tables::Layout;

    use super::*;

    #[test]
    fn a_cumulative_file_adds_its_new_rows_and_another_file_adds_all_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::open_or_create(&folder.path().join("p.edda"), &Default::default()).unwrap();
        let add = |contents: &str| {
            std::fs::write(folder.path().join("in.csv"), contents).unwrap();
            let table = Table::open(&folder.path().join("in.csv"), &Layout::default()).unwrap();
            let Imported { added, known } =
                import(&project, &table, &table.guess_mapping(), None, &Progress::default()).unwrap();
            (added, known)
        };
        assert_eq!(add("text\nYes\nYes\nToo dear\n"), (3, 0));
        assert_eq!(add("text\nYes\nYes\nToo dear\nYes\nNever\n"), (2, 3));
        assert_eq!(add("text\nYes\nAbout time\nNot for me\n"), (3, 0));
        assert_eq!(add("id,text,likes\n1,Fine,0\n"), (1, 0));
        assert_eq!(add("id,text,likes\n1,Fine,7\n2,Fine,0\n"), (1, 1));
        assert_eq!(project.contents().unwrap().records, 10);
    }
}
