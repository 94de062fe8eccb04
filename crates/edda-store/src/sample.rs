//! The random sample, and the rows as totals need them.

use edda_core::{Label, Probabilities, Result, Verdict, fixable};
use serde::Serialize;
use specta::Type;
use sqlx::types::Json;
use sqlx::{QueryBuilder, SqliteConnection};

use crate::results::shown_run;
use crate::{Breakdown, Filter, Project};

/// Rows are handed over this many at a time.
const BATCH: u32 = 5000;

/// A row of the sample. It says nothing of the model's answer.
#[derive(Debug, Clone, Serialize, Type)]
pub struct Drawn {
    pub row: u32,
    pub chance: f64,
    pub label: Option<Label>,
}

/// A row, with the model's answer and the sample's label. Labels from the file and from review are
/// not here, because those rows were not chosen at random.
#[derive(Debug)]
pub struct Observed {
    pub row: u32,
    pub record: u32,
    pub file: u32,
    pub target: String,
    /// Empty unless it was asked for.
    pub text: String,
    /// One for each breakdown that was asked for.
    pub groups: Vec<String>,
    pub weight: Option<f64>,
    pub verdict: Option<Verdict>,
    pub drawn: Option<Drawn>,
}

impl Observed {
    pub fn probabilities(&self) -> Option<Probabilities> {
        self.verdict.as_ref()?.probabilities
    }
}

impl Project {
    /// Grows a target's sample to `size` of the rows that have a stance, or to all of them.
    pub fn draw_sample(&self, target: u32, size: u32) -> Result<()> {
        self.write(async |db| {
            sqlx::query("INSERT OR IGNORE INTO samples VALUES (?, 0)").bind(target).execute(&mut *db).await?;
            draw_lots(db).await?;
            let grow = "UPDATE samples SET chance = max(chance, coalesce((
                    SELECT lot FROM lots CROSS JOIN rows ON id = row_id
                    WHERE target_id = ?1 AND NOT hidden AND predicted IS NOT NULL ORDER BY lot LIMIT 1 OFFSET ?2 - 1
                ), 1)) WHERE target_id = ?1";
            Ok(sqlx::query(grow).bind(target).bind(size).execute(db).await.map(drop)?)
        })
    }

    /// In the order in which to label them.
    pub fn sample(&self, target: Option<u32>) -> Result<Vec<Drawn>> {
        let find = "SELECT row_id, chance, label FROM drawn WHERE predicted IS NOT NULL AND target_id = coalesce(?, target_id) ORDER BY target_id, lot";
        let found: Vec<(u32, f64, Option<u8>)> =
            self.read(async |db| Ok(sqlx::query_as(find).bind(target).fetch_all(db).await?))?;
        Ok(found
            .into_iter()
            .map(|(row, chance, label)| Drawn { row, chance, label: label.and_then(Label::from_repr) })
            .collect())
    }

    /// Sets blind labels, or takes them back: all of them or none.
    pub fn label_sample(&self, labels: &[(u32, Option<Label>)]) -> Result<()> {
        self.write(async |db| {
            for (row, label) in labels {
                let set = "UPDATE lots SET label = ?1 WHERE row_id = ?2 AND lot <= (SELECT chance FROM rows JOIN samples USING (target_id) WHERE id = ?2)";
                let done = sqlx::query(set).bind(label.map(|label| label as u8)).bind(row).execute(&mut *db).await?;
                if done.rows_affected() == 0 {
                    return Err(fixable!("Row {row} is not in this project's sample.").into());
                }
            }
            Ok(())
        })
    }

    /// Those of hidden targets too, which may come back.
    pub fn sampled_texts(&self) -> Result<Vec<String>> {
        let find = "SELECT text FROM texts WHERE id IN (
            SELECT text_id FROM samples CROSS JOIN lots ON lot <= chance CROSS JOIN rows ON rows.id = row_id AND rows.target_id = samples.target_id)";
        self.read(async |db| Ok(sqlx::query_scalar(find).fetch_all(db).await?))
    }

    /// Hands `take` each row that passes a filter.
    pub fn observe(
        &self,
        filter: &Filter,
        by: &[Breakdown],
        with_text: bool,
        mut take: impl FnMut(Observed) -> Result<()>,
    ) -> Result<()> {
        type Stored = (
            u32,
            u32,
            u32,
            String,
            String,
            Json<Vec<String>>,
            Option<f64>,
            Option<Json<Verdict>>,
            Option<f64>,
            Option<u8>,
        );
        let groups = by.iter().map(|by| by.sql()).collect::<Vec<_>>().join(", ");
        let text = if with_text { "(SELECT text FROM texts WHERE texts.id = chosen.text_id)" } else { "''" };
        for ids in self.all_row_ids(filter)?.chunks(BATCH as usize) {
            let mut query = QueryBuilder::new(format!(
                "SELECT chosen.id, record_id, file_id, name, {text}, groups, weight, results.value, iif(lot <= chance, chance, NULL), label
                FROM (SELECT rows.id, record_id, text_id, target_id, json_array({groups}) AS groups FROM json_each("
            ));
            query.push_bind(Json(ids)).push(concat!(
                ") AS wanted CROSS JOIN rows ON rows.id = wanted.value) AS chosen
                CROSS JOIN records ON records.id = record_id CROSS JOIN targets ON targets.id = chosen.target_id
                LEFT JOIN lots ON row_id = chosen.id LEFT JOIN samples ON samples.target_id = chosen.target_id
                LEFT JOIN results ON results.text_id = chosen.text_id AND results.target_id = chosen.target_id AND run_id = ",
                shown_run!()
            ));
            let stored: Vec<Stored> = self.read(async |db| Ok(query.build_query_as().fetch_all(db).await?))?;
            for (row, record, file, target, text, Json(groups), weight, verdict, chance, label) in stored {
                let drawn = chance.map(|chance| Drawn { row, chance, label: label.and_then(Label::from_repr) });
                take(Observed {
                    row,
                    record,
                    file,
                    target,
                    text,
                    groups,
                    weight,
                    verdict: verdict.map(|it| it.0),
                    drawn,
                })?;
            }
        }
        Ok(())
    }
}

/// Gives a lot to each row of a sampled target that has none, which is what tops a sample up. The
/// targets of one answer share a lot, so that their samples reserve few texts between them.
pub(crate) async fn draw_lots(db: &mut SqliteConnection) -> sqlx::Result<()> {
    let draw = "INSERT INTO lots (row_id, lot) SELECT id, coalesce(
            (SELECT lot FROM rows AS sibling JOIN lots ON row_id = sibling.id WHERE record_id = own.record_id AND column_id = own.column_id),
            0.5 + random() / 18446744073709551616.0
        ) FROM rows AS own WHERE target_id = ? AND NOT hidden AND id NOT IN (SELECT row_id FROM lots)";
    for target in sqlx::query_scalar::<_, u32>("SELECT target_id FROM samples").fetch_all(&mut *db).await? {
        sqlx::query(draw).bind(target).execute(&mut *db).await?;
    }
    Ok(())
}
