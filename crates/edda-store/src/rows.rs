//! The results table: filtering, paging, counting and labelling.

use std::collections::HashMap;

use edda_core::{Label, Pair, Result, Stance, Verdict, fixable, words};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use specta::Type;
use sqlx::types::Json;
use sqlx::{FromRow, QueryBuilder, Sqlite};

use crate::Project;
use crate::results::shown_run;

/// The stance that a row shows: the analyst's label, else the file's, else the model's.
const STANCE: &str = "min(coalesce(corrected, given, predicted), 2)";

#[derive(Debug, Clone, Default, Deserialize, Type)]
pub struct Filter {
    pub target: Option<u32>,
    /// A text column.
    pub question: Option<u32>,
    pub stance: Option<Stance>,
    /// Words that the text must all have. The last may be unfinished.
    pub search: String,
    pub group: Option<(Breakdown, String)>,
    pub only: Option<Only>,
}

#[derive(Debug, Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Only {
    Labelled,
    /// Judged, and not labelled by a person.
    Unchecked,
    /// A person's label differs from the model's stance.
    Disputed,
    Noted,
    Unjudged,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum Breakdown {
    Column(u32),
    Day,
    Month,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, Type)]
pub struct Sort {
    pub by: SortBy,
    pub descending: bool,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum SortBy {
    #[default]
    Record,
    Target,
    Stance,
    Confidence,
    Date,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct Row {
    pub id: u32,
    /// The record's number in the project, from 1.
    pub record: u32,
    /// The text column.
    pub question: u32,
    pub pair: Pair,
    pub date: Option<String>,
    /// The record's other cells, by column id.
    pub cells: HashMap<String, String>,
    /// The label that the file gave.
    pub given: Option<Label>,
    /// The label that the analyst gave.
    pub corrected: Option<Label>,
    /// `None` until the row has been judged.
    pub verdict: Option<Verdict>,
    /// What tables, charts and exports show: a person's label if there is one.
    pub stance: Option<Stance>,
}

impl Row {
    pub fn label(&self) -> Option<Label> {
        self.corrected.or(self.given)
    }
}

/// The rows of one target, or of one group within it. Those without a stance are in no share.
#[derive(Debug, PartialEq, Serialize, Type, FromRow)]
pub struct Share {
    pub target: u32,
    pub group: String,
    pub favor: u32,
    pub against: u32,
    pub neutral: u32,
}

#[derive(FromRow)]
struct StoredRow {
    id: u32,
    record_id: u32,
    column_id: u32,
    text: String,
    context: String,
    name: String,
    date: Option<String>,
    cells: Json<HashMap<String, String>>,
    given: Option<u8>,
    corrected: Option<u8>,
    verdict: Option<Json<Verdict>>,
    shown: Option<u8>,
}

impl Project {
    /// The ids of the rows that pass a filter, in order.
    pub fn row_ids(&self, filter: &Filter, sort: Sort, offset: u32, limit: u32) -> Result<Vec<u32>> {
        let mut query = QueryBuilder::new("SELECT id");
        filter.push_onto(&mut query);
        let direction = if sort.descending { "DESC" } else { "ASC" };
        query.push(match sort.by {
            SortBy::Record => format!(" ORDER BY record_id {direction}, column_id {direction}, target_id {direction}"),
            SortBy::Target => format!(" ORDER BY target_id {direction}, id"),
            SortBy::Stance => format!(" ORDER BY {STANCE} {direction} NULLS LAST, id"),
            SortBy::Confidence => format!(" ORDER BY confidence {direction} NULLS LAST, id {direction}"),
            SortBy::Date => format!(" ORDER BY date {direction} NULLS LAST, id"),
        });
        query.push(" LIMIT ").push_bind(limit).push(" OFFSET ").push_bind(offset);
        self.read(async |db| Ok(query.build_query_scalar().fetch_all(db).await?))
    }

    pub fn all_row_ids(&self, filter: &Filter) -> Result<Vec<u32>> {
        self.row_ids(filter, Sort::default(), 0, u32::MAX)
    }

    pub fn count(&self, filter: &Filter) -> Result<u32> {
        let mut query = QueryBuilder::new("SELECT count(*)");
        filter.push_onto(&mut query);
        self.read(async |db| Ok(query.build_query_scalar().fetch_one(db).await?))
    }

    pub fn rows(&self, ids: &[u32]) -> Result<Vec<Row>> {
        let mut query = QueryBuilder::new(format!(
            "SELECT rows.id, record_id, column_id, text, context, name, rows.date, json(cells) AS cells, given, corrected, results.value AS verdict, {STANCE} AS shown FROM json_each("
        ));
        query.push_bind(Json(ids)).push(concat!(
            ") AS wanted CROSS JOIN rows ON rows.id = wanted.value JOIN texts ON texts.id = rows.text_id
            JOIN targets ON targets.id = rows.target_id JOIN records ON records.id = record_id
            LEFT JOIN results ON results.text_id = rows.text_id AND results.target_id = rows.target_id AND run_id = ",
            shown_run!(),
            " ORDER BY wanted.key"
        ));
        let stored: Vec<StoredRow> = self.read(async |db| Ok(query.build_query_as().fetch_all(db).await?))?;
        let rows = stored.into_iter().map(|row| Row {
            id: row.id,
            record: row.record_id,
            question: row.column_id,
            pair: Pair { text: row.text, target: row.name, context: row.context },
            date: row.date,
            cells: row.cells.0,
            given: row.given.and_then(Label::from_repr),
            corrected: row.corrected.and_then(Label::from_repr),
            verdict: row.verdict.map(|verdict| verdict.0),
            stance: row.shown.and_then(Stance::from_repr),
        });
        Ok(rows.collect())
    }

    pub fn row(&self, id: u32) -> Result<Row> {
        self.rows(&[id])?.pop().ok_or_else(|| fixable!("That row is not in this project."))
    }

    pub fn shares(&self, filter: &Filter, by: Option<Breakdown>) -> Result<Vec<Share>> {
        // Counted first by what the index is in order of, which leaves only a few rows to regroup.
        // The index has no cells, and those are quicker to look up in the table's own order.
        let (target, group, finest) = match by {
            None => ("target_id", "''".into(), "date".into()),
            Some(column @ Breakdown::Column(_)) => ("+target_id", "finest".into(), column.sql()),
            Some(period) => ("target_id", period.sql(), "date".into()),
        };
        let mut query = QueryBuilder::new(format!(
            "SELECT target, {group} AS \"group\", sum(n * (shown = 0)) AS favor, sum(n * (shown = 1)) AS against, sum(n * (shown = 2)) AS neutral
            FROM (SELECT {target} AS target, {STANCE} AS shown, {finest} AS finest, date, count(*) AS n"
        ));
        filter.push_onto(&mut query);
        query.push(" GROUP BY 1, 2, 3) WHERE shown IS NOT NULL GROUP BY 1, 2");
        self.read(async |db| Ok(query.build_query_as().fetch_all(db).await?))
    }

    /// Sets the analyst's label, or takes it back.
    pub fn correct(&self, row: u32, label: Option<Label>) -> Result<()> {
        let query =
            sqlx::query("UPDATE rows SET corrected = ? WHERE id = ?").bind(label.map(|label| label as u8)).bind(row);
        self.write(async |db| Ok(query.execute(db).await.map(drop)?))
    }
}

impl Breakdown {
    pub(crate) fn sql(self) -> String {
        match self {
            Self::Column(id) => {
                format!("coalesce((SELECT cells ->> '$.\"{id}\"' FROM records WHERE records.id = record_id), '')")
            }
            Self::Day => "coalesce(date, '')".into(),
            Self::Month => "coalesce(substr(date, 1, 7), '')".into(),
        }
    }
}

impl Filter {
    pub fn only(only: Only) -> Self {
        Self { only: Some(only), ..Self::default() }
    }

    fn push_onto(&self, query: &mut QueryBuilder<Sqlite>) {
        // A plus keeps SQLite from choosing an index for a filter, and so losing the one for the order.
        query.push(" FROM rows WHERE NOT hidden");
        let stance = self.stance.map(|stance| stance as u32);
        for (column, wanted) in [("+target_id", self.target), ("column_id", self.question), (STANCE, stance)] {
            if let Some(wanted) = wanted {
                query.push(format!(" AND {column} = ")).push_bind(wanted);
            }
        }
        query.push(match self.only {
            None => "",
            Some(Only::Labelled) => " AND coalesce(corrected, given) IS NOT NULL",
            Some(Only::Unchecked) => " AND coalesce(corrected, given) IS NULL AND predicted IS NOT NULL",
            Some(Only::Disputed) => " AND min(coalesce(corrected, given), 2) != predicted",
            Some(Only::Noted) => " AND noted",
            Some(Only::Unjudged) => " AND NOT judged",
        });
        // Each word is quoted, so that nothing typed is read as FTS5's own syntax.
        let words = words::split(&self.search).iter().map(|word| format!("\"{}\"", word.replace('"', ""))).join(" ");
        if !words.is_empty() {
            query.push(" AND +text_id IN (SELECT rowid FROM search(").push_bind(words + "*").push("))");
        } else if !self.search.trim().is_empty() {
            query
                .push(" AND +text_id IN (SELECT id FROM texts WHERE instr(text, ")
                .push_bind(self.search.trim().to_string())
                .push("))");
        }
        if let Some((by, value)) = &self.group {
            query.push(format!(" AND {} = ", by.sql())).push_bind(value.clone());
        }
    }
}
