//! The targets, and what else a project holds.

use edda_core::Result;
use serde::Serialize;
use specta::Type;
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection};

use crate::Project;
use crate::import::ADD_TARGETS;
use crate::results::show_results;
use crate::sample::draw_lots;

/// A data set may have thousands of targets. Lists show those with the most rows.
const TARGETS_LISTED: u32 = 200;

#[derive(Debug, Clone, Serialize, Type)]
pub struct Contents {
    pub files: Vec<String>,
    pub records: u32,
    pub columns: Vec<ColumnInfo>,
    pub targets: Vec<TargetInfo>,
    /// Counts of rows, which are texts times targets.
    pub rows: u32,
    pub judged: u32,
    pub labelled: u32,
    pub dated: bool,
}

#[derive(Debug, Clone, Serialize, Type, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ColumnInfo {
    pub id: u32,
    pub name: String,
    pub holds_text: bool,
    pub is_group: bool,
    pub question: String,
    /// The targets that the analyst gave for a text column.
    #[sqlx(json)]
    pub targets: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct TargetInfo {
    pub id: u32,
    pub name: String,
    pub rows: u32,
}

impl Project {
    pub fn contents(&self) -> Result<Contents> {
        self.read(async |db| {
            let columns = "SELECT *, (SELECT json_group_array(name ORDER BY asks.rowid) FROM asks JOIN targets ON id = target_id WHERE column_id = columns.id) AS targets
                FROM columns ORDER BY id";
            let counts = "SELECT id, name, n, judged, labelled, dated FROM targets JOIN (
                    SELECT target_id, count(*) AS n, sum(judged) AS judged, count(coalesce(corrected, given)) AS labelled, count(date) AS dated
                    FROM rows WHERE NOT hidden GROUP BY target_id
                ) ON id = target_id ORDER BY n DESC, id";
            let counts: Vec<(u32, String, u32, u32, u32, u32)> = sqlx::query_as(counts).fetch_all(&mut *db).await?;
            Ok(Contents {
                files: sqlx::query_scalar("SELECT name FROM files ORDER BY id").fetch_all(&mut *db).await?,
                records: sqlx::query_scalar("SELECT coalesce(max(id), 0) - (SELECT count(*) FROM records WHERE deleted) FROM records").fetch_one(&mut *db).await?,
                columns: sqlx::query_as(columns).fetch_all(&mut *db).await?,
                rows: counts.iter().map(|target| target.2).sum(),
                judged: counts.iter().map(|target| target.3).sum(),
                labelled: counts.iter().map(|target| target.4).sum(),
                dated: counts.iter().any(|target| target.5 > 0),
                targets: counts.into_iter().take(TARGETS_LISTED as usize).map(|(id, name, rows, ..)| TargetInfo { id, name, rows }).collect(),
            })
        })
    }

    /// Makes `targets` the ones that every text of a column is judged on. Rows of the others are
    /// hidden, not deleted, so their labels come back with them.
    pub fn ask(&self, column: u32, targets: &[String]) -> Result<()> {
        self.write(async |db| {
            sqlx::query(ADD_TARGETS).bind(Json(targets)).execute(&mut *db).await?;
            sqlx::query("DELETE FROM asks WHERE column_id = ?").bind(column).execute(&mut *db).await?;
            let add = "INSERT OR IGNORE INTO asks SELECT ?, targets.id FROM json_each(?) CROSS JOIN targets ON name = value";
            sqlx::query(add).bind(column).bind(Json(targets)).execute(&mut *db).await?;
            let hide = "UPDATE rows SET hidden = NOT hidden
                WHERE column_id = ?1 AND NOT from_file AND hidden = (target_id IN (SELECT target_id FROM asks WHERE column_id = ?1))";
            sqlx::query(hide).bind(column).execute(&mut *db).await?;
            Ok(complete_rows(db).await?)
        })
    }

    /// Up to `count` distinct texts of a column, spread evenly through it.
    pub fn spread_of_texts(&self, column: u32, count: u32) -> Result<Vec<String>> {
        let spread = "SELECT text FROM texts WHERE id IN (
                SELECT min(text_id) FROM (SELECT text_id, ntile(?) OVER (ORDER BY text_id) AS tile FROM answers WHERE column_id = ?) GROUP BY tile)";
        self.read(async |db| Ok(sqlx::query_scalar(spread).bind(count).bind(column).fetch_all(db).await?))
    }
}

/// Gives every answer a row for each target of its column, with any verdict that is known already.
pub(crate) async fn complete_rows(db: &mut SqliteConnection) -> sqlx::Result<()> {
    let add = "INSERT OR IGNORE INTO rows (record_id, column_id, target_id, text_id, date)
        SELECT record_id, column_id, target_id, text_id, date FROM answers CROSS JOIN asks USING (column_id) CROSS JOIN records ON id = record_id";
    sqlx::query(add).execute(&mut *db).await?;
    draw_lots(db).await?;
    show_results(db, None).await
}
