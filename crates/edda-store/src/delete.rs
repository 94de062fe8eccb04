//! Deleting records so that nothing of them is left in the file.

use std::collections::HashSet;

use edda_core::generated::Generated;
use edda_core::{Pair, Result, fingerprint};
use itertools::Itertools;
use serde::Serialize;
use specta::Type;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::import::text_key;
use crate::{Breakdown, Project, file};

/// The setting that holds the main reasons, which quote texts.
pub const REASONS: &str = "reasons";

#[derive(Debug, PartialEq, Serialize, Type)]
pub struct Deleted {
    pub records: u32,
    pub generated: u32,
    /// Those that learned from what was deleted.
    pub classifiers: Vec<String>,
}

/// Each takes the ids of the records.
const REMOVE_RECORDS: [&str; 4] = [
    "DELETE FROM lots WHERE row_id IN (SELECT id FROM rows WHERE record_id IN (SELECT value FROM json_each(?)))",
    "DELETE FROM rows WHERE record_id IN (SELECT value FROM json_each(?))",
    "DELETE FROM answers WHERE record_id IN (SELECT value FROM json_each(?))",
    "UPDATE records SET deleted = TRUE, date = NULL, weight = NULL, cells = jsonb('{}') WHERE id IN (SELECT value FROM json_each(?))",
];
/// Each takes the ids of the texts.
const REMOVE_TEXTS: [&str; 4] = [
    "INSERT OR IGNORE INTO forgotten SELECT key FROM texts WHERE id IN (SELECT value FROM json_each(?))",
    "DELETE FROM results WHERE text_id IN (SELECT value FROM json_each(?))",
    "DELETE FROM learned WHERE text_id IN (SELECT value FROM json_each(?))",
    "DELETE FROM texts WHERE id IN (SELECT value FROM json_each(?))",
];
const TIDY: &str = "
    DELETE FROM targets WHERE id NOT IN (SELECT target_id FROM rows UNION SELECT target_id FROM asks
        UNION SELECT target_id FROM results UNION SELECT target_id FROM samples);
    INSERT INTO search (search) VALUES ('rebuild')";
/// Takes the ids of texts and of generations. A classifier passes what it learned on to those that start from it.
const MARK: &str = "
    WITH RECURSIVE marked (name) AS (
        SELECT name FROM classifiers WHERE details ->> 'generation' IN (SELECT value FROM json_each(?2))
            OR id IN (SELECT classifier_id FROM learned WHERE text_id IN (SELECT value FROM json_each(?1)))
        UNION SELECT classifiers.name FROM classifiers JOIN marked ON details ->> 'base' = marked.name
    ) UPDATE classifiers SET needs_retraining = TRUE WHERE name IN marked RETURNING name";

impl Project {
    /// The records that have one of these values in a column, or without a column these numbers.
    pub fn records_where(&self, column: Option<u32>, values: &[String]) -> Result<Vec<u32>> {
        let mut query = sqlx::QueryBuilder::new(format!(
            "SELECT record_id FROM (SELECT id AS record_id FROM records WHERE NOT deleted) WHERE {} IN (SELECT value FROM json_each(",
            column.map_or("format('%d', record_id)".into(), |column| Breakdown::Column(column).sql())
        ));
        query.push_bind(Json(values)).push("))");
        self.read(async |db| Ok(query.build_query_scalar().fetch_all(db).await?))
    }

    /// Tells whether a pair's text was deleted, and has not come again in another record.
    pub fn forgotten(&self) -> Result<impl Fn(&Pair) -> bool + use<>> {
        let find = "SELECT lower(hex(key)) FROM forgotten WHERE key NOT IN (SELECT key FROM texts)";
        let keys: Vec<String> = self.read(async |db| Ok(sqlx::query_scalar(find).fetch_all(db).await?))?;
        let keys = HashSet::<_>::from_iter(keys);
        Ok(move |pair: &Pair| !keys.is_empty() && keys.contains(&text_key(&pair.text, &pair.context)))
    }

    /// The records of these rows, each once.
    pub fn records_of(&self, rows: &[u32]) -> Result<Vec<u32>> {
        let find = "SELECT DISTINCT record_id FROM rows WHERE id IN (SELECT value FROM json_each(?))";
        self.read(async |db| Ok(sqlx::query_scalar(find).bind(Json(rows)).fetch_all(db).await?))
    }

    /// Also deletes their labels and verdicts, what was generated from them, and Edda's backups of
    /// the project. A text that another record has too stays with that one.
    pub fn delete_records(&self, records: &[u32]) -> Result<Deleted> {
        let deleted = self.write(async |db| {
            let theirs = "SELECT id, text, id NOT IN (SELECT text_id FROM answers WHERE record_id NOT IN (SELECT value FROM json_each(?1)))
                FROM texts WHERE id IN (SELECT text_id FROM answers WHERE record_id IN (SELECT value FROM json_each(?1)))";
            let theirs: Vec<(u32, String, bool)> = sqlx::query_as(theirs).bind(Json(records)).fetch_all(&mut *db).await?;
            for sql in REMOVE_RECORDS {
                sqlx::query(sql).bind(Json(records)).execute(&mut *db).await?;
            }
            let gone = theirs.iter().filter(|(.., alone)| *alone).map(|(_, text, _)| text.as_str()).collect_vec();
            let (generations, written): (Vec<_>, Vec<_>) = delete_generated(db, &gone).await?.into_iter().unzip();
            // A text is also kept, under another context or none, if a command only read it.
            let unowned = "SELECT id FROM texts WHERE text IN (SELECT value FROM json_each(?1) UNION SELECT value FROM json_each(?2))
                AND id NOT IN (SELECT text_id FROM answers)";
            let unowned: Vec<u32> = sqlx::query_scalar(unowned).bind(Json(&gone)).bind(Json(&written)).fetch_all(&mut *db).await?;
            let touched = theirs.iter().map(|(id, ..)| id).chain(&unowned).collect_vec();
            let classifiers = sqlx::query_scalar(MARK).bind(Json(touched)).bind(Json(generations)).fetch_all(&mut *db).await?;
            for sql in REMOVE_TEXTS {
                sqlx::query(sql).bind(Json(&unowned)).execute(&mut *db).await?;
            }
            sqlx::query("DELETE FROM settings WHERE key = ?").bind(REASONS).execute(&mut *db).await?;
            sqlx::raw_sql(TIDY).execute(db).await?;
            Ok(Deleted { records: records.len() as u32, generated: written.len() as u32, classifiers })
        })?;
        file::remove(self.backups())?;
        // Freed pages are zeroed, but a page that was rearranged can keep stale bytes in its gaps.
        self.read(async |db| Ok(sqlx::raw_sql("VACUUM").execute(db).await?))?;
        Ok(deleted)
    }
}

/// Deletes the rows that began from these texts or took their style. Returns the generation and text of each.
async fn delete_generated(db: &mut SqliteConnection, texts: &[&str]) -> sqlx::Result<Vec<(u32, String)>> {
    let prints: HashSet<_> = texts.iter().map(|text| fingerprint([text])).collect();
    let mut rows: Vec<(u32, u32, Json<Generated>)> =
        sqlx::query_as("SELECT id, run_id, value FROM generated").fetch_all(&mut *db).await?;
    rows.retain(|(.., row)| {
        let from_source = !row.source.text.is_empty() && prints.contains(&fingerprint([&row.source.text]));
        from_source || row.styled_on.iter().any(|print| prints.contains(print))
    });
    let ids = rows.iter().map(|(id, ..)| id).collect_vec();
    sqlx::query("DELETE FROM generated WHERE id IN (SELECT value FROM json_each(?))")
        .bind(Json(ids))
        .execute(db)
        .await?;
    Ok(rows.into_iter().map(|(_, generation, Json(row))| (generation, row.pair.text)).collect())
}
