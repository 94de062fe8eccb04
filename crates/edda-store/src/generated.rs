//! Generated rows, dropped ones too, by the run that made them.

use edda_core::Result;
use edda_core::generated::Generated;
use serde::Serialize;
use specta::Type;
use sqlx::FromRow;
use sqlx::types::Json;

use crate::results::run_id;
use crate::{Origin, Project};

#[derive(Debug, Clone, Serialize, Type, FromRow)]
pub struct StoredGenerated {
    pub id: u32,
    /// By the analyst.
    pub rejected: bool,
    #[sqlx(json, rename = "value")]
    pub row: Generated,
}

impl Project {
    /// The id of the generation with this origin, which is begun if it is new.
    pub fn generation(&self, origin: &Origin) -> Result<u32> {
        self.write(async |db| Ok(run_id(db, origin).await?))
    }

    pub fn generated(&self, generation: u32) -> Result<Vec<StoredGenerated>> {
        let query = sqlx::query_as("SELECT * FROM generated WHERE run_id = ? ORDER BY id").bind(generation);
        self.read(async |db| Ok(query.fetch_all(db).await?))
    }

    /// Adds to a generation that has `earlier` rows, unless another Edda has added to it meanwhile.
    pub fn save_generated(&self, generation: u32, earlier: usize, rows: &[Generated]) -> Result<()> {
        let query = sqlx::query("INSERT INTO generated (run_id, value) SELECT ?, value FROM json_each(?)")
            .bind(generation)
            .bind(Json(rows));
        self.write(async |db| {
            let count =
                sqlx::query_scalar::<_, u32>("SELECT count(*) FROM generated WHERE run_id = ?").bind(generation);
            if count.fetch_one(&mut *db).await? as usize != earlier {
                return Err(self.contested());
            }
            Ok(query.execute(db).await.map(drop)?)
        })
    }

    pub fn reject_generated(&self, id: u32, rejected: bool) -> Result<()> {
        let query = sqlx::query("UPDATE generated SET rejected = ? WHERE id = ?").bind(rejected).bind(id);
        self.write(async |db| Ok(query.execute(db).await.map(drop)?))
    }
}
