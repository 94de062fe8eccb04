//! The classifiers that were trained in a project, or brought into it.

use std::collections::HashSet;

use edda_core::metrics::Scores;
use edda_core::{CurvePoint, Pair, Result, fingerprint, fixable};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use specta::Type;
use sqlx::FromRow;
use sqlx::types::Json;

use crate::Project;
use crate::import::{NOTE_TEXTS, text_key};

#[derive(Debug, Clone, Serialize, Type, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ClassifierInfo {
    pub name: String,
    pub hash: String,
    /// In UTC.
    pub added_at: String,
    /// It learned from rows that have since been deleted.
    pub needs_retraining: bool,
    /// `None` for one that was imported.
    #[sqlx(json, rename = "details")]
    pub training: Option<Training>,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct Training {
    /// The classifier or encoder that it started from.
    pub base: String,
    /// Identifies everything that went in, so that the same command is not run twice.
    pub inputs: String,
    pub labelled: u32,
    pub generated: u32,
    pub generation: Option<u32>,
    pub epoch: u32,
    pub dev: Option<Scores>,
    pub curve: Vec<CurvePoint>,
}

impl Project {
    pub fn classifiers(&self) -> Result<Vec<ClassifierInfo>> {
        let query =
            sqlx::query_as("SELECT name, hash, added_at, needs_retraining, details FROM classifiers ORDER BY id");
        self.read(async |db| Ok(query.fetch_all(db).await?))
    }

    pub fn classifier(&self, name: &str) -> Result<Option<ClassifierInfo>> {
        Ok(self.classifiers()?.into_iter().find(|classifier| classifier.name == name))
    }

    pub fn classifier_weights(&self, name: &str) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar("SELECT weights FROM classifiers WHERE name = ?").bind(name);
        let weights = self.read(async |db| Ok(query.fetch_optional(db).await?))?;
        weights.ok_or_else(|| fixable!("{} has no classifier named \"{name}\".", self.path().display()))
    }

    /// `learned` are the pairs whose labels it saw. It also inherits those that its base saw.
    pub fn add_classifier(
        &self,
        name: &str,
        weights: &[u8],
        training: Option<&Training>,
        learned: &[&Pair],
    ) -> Result<()> {
        let texts =
            learned.iter().map(|pair| (text_key(&pair.text, &pair.context), &pair.context, &pair.text)).collect_vec();
        self.write(async |db| {
            let add = "INSERT OR IGNORE INTO classifiers (name, hash, details, weights, needs_retraining)
                VALUES (?1, ?2, ?3, ?4, EXISTS (SELECT 1 FROM classifiers WHERE name = ?3 ->> 'base' AND needs_retraining)) RETURNING id";
            let add = sqlx::query_scalar::<_, u32>(add).bind(name).bind(fingerprint([weights])).bind(Json(training)).bind(weights);
            let id = add.fetch_optional(&mut *db).await?.ok_or_else(|| fixable!("There is already a classifier named \"{name}\". Choose another name."))?;
            sqlx::query(NOTE_TEXTS).bind(Json(&texts)).execute(&mut *db).await?;
            let mark = "INSERT INTO learned SELECT ?1, texts.id FROM jsonb_each(?2) CROSS JOIN texts ON texts.key = unhex(value ->> 0)
                UNION SELECT ?1, text_id FROM learned JOIN classifiers ON id = classifier_id WHERE name = ?3";
            sqlx::query(mark).bind(id).bind(Json(&texts)).bind(training.map(|training| &training.base)).execute(db).await?;
            Ok(())
        })
    }

    pub fn remove_classifier(&self, name: &str) -> Result<()> {
        self.classifier_weights(name)?;
        self.write(async |db| {
            let forget = "DELETE FROM learned WHERE classifier_id = (SELECT id FROM classifiers WHERE name = ?)";
            sqlx::query(forget).bind(name).execute(&mut *db).await?;
            Ok(sqlx::query("DELETE FROM classifiers WHERE name = ?").bind(name).execute(db).await.map(drop)?)
        })
    }

    /// The rows whose text one of these classifiers learned from.
    pub fn rows_learned_by(&self, names: &[&str]) -> Result<HashSet<u32>> {
        let find =
            "SELECT rows.id FROM classifiers JOIN learned ON classifier_id = classifiers.id JOIN rows USING (text_id)
            WHERE name IN (SELECT value FROM json_each(?))";
        Ok(self
            .read(async |db| Ok(sqlx::query_scalar(find).bind(Json(names)).fetch_all(db).await?))?
            .into_iter()
            .collect())
    }
}
