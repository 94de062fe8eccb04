//! Adding a file's records, all of them or none.

use edda_core::{Label, Result, fingerprint};
use itertools::Itertools;
use serde_json::json;
use sqlx::types::Json;

use crate::Project;
use crate::targets::complete_rows;

const BATCH: usize = 2000;

pub struct NewColumn {
    pub name: String,
    pub holds_text: bool,
    pub is_group: bool,
    pub question: String,
}

pub struct NewRecord {
    /// The record that this one repeats, if the project has it already. Only its label is then taken,
    /// and its date if it had none.
    pub known: Option<u32>,
    pub key: [u8; 16],
    /// By place among the import's columns.
    pub cells: Vec<(usize, String)>,
    pub answers: Vec<NewAnswer>,
    pub target: Option<String>,
    pub label: Option<Label>,
    pub date: Option<String>,
    pub weight: Option<f64>,
}

pub struct NewAnswer {
    pub column: usize,
    pub text: String,
    pub context: String,
}

pub(crate) fn text_key(text: &str, context: &str) -> String {
    fingerprint([text, context])
}

/// Each of these reads a batch from its one parameter.
const ADD_RECORDS: &str = "INSERT INTO records (id, file_id, key, date, weight, cells) SELECT value ->> 0, value ->> 1, unhex(value ->> 2), value ->> 3, value ->> 4, jsonb(value -> 5) FROM jsonb_each(?)";
const DATE_ROWS: &str =
    "UPDATE rows SET date = value ->> 1 FROM jsonb_each(?) WHERE record_id = value ->> 0 AND date IS NULL";
const DATE_RECORDS: &str = "UPDATE records SET date = value ->> 1 FROM jsonb_each(?) WHERE records.id = value ->> 0 AND date IS NULL AND NOT deleted";
const ADD_TEXTS: &str = "INSERT OR IGNORE INTO texts (key, context, text) SELECT unhex(value ->> 0), value ->> 1, value ->> 2 FROM jsonb_each(?)";
/// For texts that a command only read.
pub(crate) const NOTE_TEXTS: &str = "INSERT OR IGNORE INTO texts (key, context, text) SELECT unhex(value ->> 0), value ->> 1, value ->> 2 FROM jsonb_each(?)
    WHERE unhex(value ->> 0) NOT IN forgotten";
const ADD_ANSWERS: &str = "INSERT OR IGNORE INTO answers SELECT value ->> 0, value ->> 1, texts.id FROM jsonb_each(?) CROSS JOIN texts ON texts.key = unhex(value ->> 2)";
pub(crate) const ADD_TARGETS: &str = "INSERT OR IGNORE INTO targets (name) SELECT value FROM json_each(?)";
const ADD_ROWS: &str = "
    INSERT INTO rows (record_id, column_id, target_id, text_id, from_file, given, date)
    SELECT records.id, column_id, targets.id, text_id, TRUE, value ->> 2, date FROM jsonb_each(?)
    CROSS JOIN records ON records.id = value ->> 0 CROSS JOIN answers ON record_id = records.id CROSS JOIN targets ON name = value ->> 1
    WHERE TRUE ON CONFLICT DO UPDATE SET from_file = TRUE, hidden = FALSE, given = coalesce(excluded.given, given)";

impl Project {
    /// For each record's key, the record and the file that it came from.
    /// They are in order of key, and then of record.
    pub fn record_keys(&self) -> Result<Vec<([u8; 16], u32, u32)>> {
        let mut keys = Vec::new();
        loop {
            let query = sqlx::query_as::<_, (Vec<u8>, u32, u32)>(
                "SELECT key, id, file_id FROM records WHERE id > ? ORDER BY id LIMIT 50000",
            );
            let rows = self.read(async |db| Ok(query.bind(keys.len() as u32).fetch_all(db).await?))?;
            if rows.is_empty() {
                keys.sort_unstable();
                return Ok(keys);
            }
            keys.extend(rows.into_iter().map(|(key, record, file)| (key.try_into().unwrap_or_default(), record, file)));
        }
    }

    /// One transaction: an error from `records` leaves the project as it was. `earlier` is how many
    /// keys the project had when the known records were picked out.
    pub fn import(
        &self,
        earlier: usize,
        file_name: &str,
        columns: &[NewColumn],
        records: impl Iterator<Item = Result<NewRecord>>,
    ) -> Result<()> {
        self.write(async |db| {
            let file: u32 = sqlx::query_scalar("INSERT INTO files (name) VALUES (?) RETURNING id")
                .bind(file_name)
                .fetch_one(&mut *db)
                .await?;
            let mut column_ids: Vec<u32> = Vec::new();
            for column in columns {
                let add = "INSERT INTO columns (name, holds_text, is_group, question) VALUES (?, ?, ?, ?)
                    ON CONFLICT DO UPDATE SET is_group = is_group OR excluded.is_group RETURNING id";
                let query = sqlx::query_scalar(add)
                    .bind(&column.name)
                    .bind(column.holds_text)
                    .bind(column.is_group)
                    .bind(&column.question);
                column_ids.push(query.fetch_one(&mut *db).await?);
            }
            let mut last: u32 =
                sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM records").fetch_one(&mut *db).await?;
            if last as usize != earlier {
                return Err(self.contested());
            }
            for batch in &records.chunks(BATCH) {
                let [mut new, mut dates, mut texts, mut answers, mut targets, mut rows] = [const { Vec::new() }; 6];
                for record in batch {
                    let NewRecord { known, key, cells, target, label, date, weight, answers: texts_here } = record?;
                    dates.extend(known.zip(date.as_ref()).map(|dated| json!(dated)));
                    let id = known.unwrap_or_else(|| {
                        last += 1;
                        let cells: serde_json::Map<_, _> = cells
                            .into_iter()
                            .map(|(place, cell)| (column_ids[place].to_string(), cell.into()))
                            .collect();
                        new.push(json!([
                            last,
                            file,
                            format!("{:032x}", u128::from_be_bytes(key)),
                            date,
                            weight,
                            cells
                        ]));
                        last
                    });
                    for NewAnswer { column, text, context } in texts_here.into_iter().filter(|_| known.is_none()) {
                        let key = text_key(&text, &context);
                        answers.push(json!([id, column_ids[column], key]));
                        texts.push(json!([key, context, text]));
                    }
                    if let Some(target) = target {
                        rows.push(json!([id, target, label.map(|label| label as u8)]));
                        targets.push(json!(target));
                    }
                }
                for (sql, batch) in [
                    (ADD_RECORDS, new),
                    (DATE_ROWS, dates.clone()),
                    (DATE_RECORDS, dates),
                    (ADD_TEXTS, texts),
                    (ADD_ANSWERS, answers),
                    (ADD_TARGETS, targets),
                    (ADD_ROWS, rows),
                ] {
                    sqlx::query(sql).bind(Json(batch)).execute(&mut *db).await?;
                }
            }
            let forget =
                "DELETE FROM files WHERE id = ?1 AND ?1 IS NOT (SELECT file_id FROM records ORDER BY id DESC LIMIT 1)";
            sqlx::query(forget).bind(file).execute(&mut *db).await?;
            Ok(complete_rows(db).await?)
        })
    }
}
