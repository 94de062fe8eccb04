//! What models said of each pair, kept under its origin. Looking here first is how a job resumes.

use edda_core::{Blind, Explanation, Pair, Result, Verdict};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::Project;
use crate::import::{ADD_TARGETS, NOTE_TEXTS, text_key};

/// Everything that a kind of result depends on: model hashes, prompt hashes, seed and settings.
pub type Origin = serde_json::Value;

/// Something that a model can say of a pair.
pub trait Finding: Serialize + DeserializeOwned + Clone + Send + Unpin + 'static {
    fn verdict(&self) -> Option<&Verdict> {
        None
    }
}

/// The passage that a verdict rests on, if there is one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub passage: Option<String>,
}

impl Finding for Blind {}
impl Finding for Evidence {}
impl Finding for Explanation {}
impl Finding for Verdict {
    fn verdict(&self) -> Option<&Verdict> {
        Some(self)
    }
}

impl Project {
    pub fn findings<T: Finding>(&self, origin: &Origin, pairs: &[Pair]) -> Result<Vec<Option<T>>> {
        let find = "SELECT (
                SELECT results.value FROM results WHERE run_id = (SELECT id FROM runs WHERE origin = ?)
                AND text_id = (SELECT id FROM texts WHERE texts.key = unhex(pair.value ->> 0))
                AND target_id = (SELECT id FROM targets WHERE name = pair.value ->> 1)
            ) FROM jsonb_each(?) AS pair ORDER BY pair.key";
        let keys = pairs.iter().map(|pair| (text_key(&pair.text, &pair.context), &pair.target)).collect_vec();
        let query = sqlx::query_scalar::<_, Option<Json<T>>>(find).bind(origin).bind(Json(keys));
        Ok(self
            .read(async |db| Ok(query.fetch_all(db).await?))?
            .into_iter()
            .map(|found| found.map(|json| json.0))
            .collect())
    }

    pub fn save_findings<T: Finding>(&self, origin: &Origin, pairs: &[Pair], findings: &[T]) -> Result<()> {
        let keys = pairs.iter().map(|pair| text_key(&pair.text, &pair.context)).collect_vec();
        let texts = keys.iter().zip(pairs).map(|(key, pair)| (key, &pair.context, &pair.text)).collect_vec();
        let results = keys.iter().zip(pairs).zip(findings).map(|((key, pair), finding)| {
            let probabilities = finding.verdict().and_then(|verdict| verdict.probabilities);
            let noted = finding.verdict().is_some_and(|verdict| !verdict.note.is_empty());
            (
                key,
                &pair.target,
                probabilities.map(|p| p.stance() as u8),
                probabilities.map(|p| p.confidence()),
                noted,
                finding,
            )
        });
        let add = "INSERT OR IGNORE INTO results SELECT ?, texts.id, targets.id, value ->> 2, value ->> 3, value ->> 4, value -> 5
            FROM jsonb_each(?) CROSS JOIN texts ON texts.key = unhex(value ->> 0) CROSS JOIN targets ON name = value ->> 1 RETURNING text_id";
        self.write(async |db| {
            let run = run_id(db, origin).await?;
            sqlx::query(NOTE_TEXTS).bind(Json(texts)).execute(&mut *db).await?;
            sqlx::query(ADD_TARGETS)
                .bind(Json(pairs.iter().map(|pair| &pair.target).collect_vec()))
                .execute(&mut *db)
                .await?;
            let texts: Vec<u32> =
                sqlx::query_scalar(add).bind(run).bind(Json(results.collect_vec())).fetch_all(&mut *db).await?;
            Ok(show_results(db, Some(&texts)).await?)
        })
    }

    /// Makes the verdicts of this origin the ones that rows show. Those of other origins are kept.
    pub fn show(&self, origin: &Origin) -> Result<()> {
        if self.shown_origin()?.as_ref() == Some(origin) {
            return Ok(());
        }
        self.write(async |db| {
            let run = run_id(db, origin).await?;
            sqlx::query("REPLACE INTO settings VALUES ('shown_run', ?)").bind(json!(run)).execute(&mut *db).await?;
            sqlx::query(
                "UPDATE rows SET judged = FALSE, predicted = NULL, confidence = NULL, noted = FALSE WHERE judged",
            )
            .execute(&mut *db)
            .await?;
            Ok(show_results(db, None).await?)
        })
    }

    /// For each pair, the latest explanation of the verdict that is shown, whichever LLM wrote it.
    pub fn explanations(&self, pairs: &[Pair]) -> Result<Vec<Option<Explanation>>> {
        let origins = concat!(
            "SELECT origin FROM runs WHERE origin -> 'of' = (SELECT origin FROM runs WHERE id = ",
            shown_run!(),
            ") ORDER BY id"
        );
        let origins: Vec<Origin> = self.read(async |db| Ok(sqlx::query_scalar(origins).fetch_all(db).await?))?;
        origins.iter().try_fold(vec![None; pairs.len()], |earlier, origin| {
            Ok(self
                .findings(origin, pairs)?
                .into_iter()
                .zip(earlier)
                .map(|(later, earlier)| later.or(earlier))
                .collect())
        })
    }

    pub fn shown_origin(&self) -> Result<Option<Origin>> {
        let query = sqlx::query_scalar(concat!("SELECT origin FROM runs WHERE id = ", shown_run!()));
        self.read(async |db| Ok(query.fetch_optional(db).await?))
    }
}

macro_rules! shown_run {
    () => {
        "(SELECT CAST(value AS INTEGER) FROM settings WHERE key = 'shown_run')"
    };
}
pub(crate) use shown_run;

pub(crate) async fn run_id(db: &mut SqliteConnection, origin: &Origin) -> sqlx::Result<u32> {
    let add = "INSERT INTO runs (origin) VALUES (?) ON CONFLICT DO UPDATE SET origin = origin RETURNING id";
    sqlx::query_scalar(add).bind(origin).fetch_one(db).await
}

/// Copies the shown verdicts to the rows that lack them: all such rows, or those of some texts.
pub(crate) async fn show_results(db: &mut SqliteConnection, texts: Option<&[u32]>) -> sqlx::Result<()> {
    let mut update = sqlx::QueryBuilder::new(concat!(
        "UPDATE rows SET (judged, predicted, confidence, noted) = (SELECT TRUE, stance, confidence, noted FROM results WHERE run_id = ",
        shown_run!(),
        " AND text_id = rows.text_id AND target_id = rows.target_id) WHERE NOT judged AND EXISTS (SELECT 1 FROM results WHERE run_id = ",
        shown_run!(),
        " AND text_id = rows.text_id AND target_id = rows.target_id)"
    ));
    if let Some(texts) = texts {
        update.push(" AND text_id IN (SELECT value FROM json_each(").push_bind(Json(texts)).push("))");
    }
    update.build().execute(db).await.map(drop)
}
