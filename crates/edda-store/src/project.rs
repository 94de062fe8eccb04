use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use edda_core::{Error, Result, fixable};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::types::Json;
use sqlx::{ConnectOptions, SqliteConnection, SqlitePool};
use tokio::runtime::{Builder, Runtime};

use crate::Passphrase;

/// SQLCipher's page size, of which an encrypted file is a multiple.
const PAGE: u64 = 4096;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_time().build().expect("a thread can be started")
});

pub struct Project {
    path: PathBuf,
    pool: SqlitePool,
    encrypted: bool,
}

/// What can go wrong inside a transaction. SQLite's errors are worded once they are out of it.
pub(crate) enum Fault {
    Sql(sqlx::Error),
    Other(Error),
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        Self::Sql(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Project {
    /// Connects when it is first used.
    pub(crate) fn connect(path: &Path, passphrase: &Passphrase) -> Self {
        // The rollback journal, unlike a write-ahead log, leaves everything in the one file, so that
        // a copy made at any quiet moment is whole. Sorting in memory keeps texts out of temporary files.
        // Statements are not logged, since the first of them holds the passphrase.
        let mut options = SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(Duration::from_secs(30))
            .pragma("cipher_log_level", "NONE")
            .pragma("temp_store", "memory")
            .pragma("cache_size", "-48000")
            .pragma("secure_delete", "on")
            .disable_statement_logging();
        if passphrase.is_set() {
            options = options.pragma("key", passphrase.quoted());
        }
        // Connections are kept, because each one derives the key anew.
        let pool = SqlitePoolOptions::new()
            .max_connections(3)
            .test_before_acquire(false)
            .idle_timeout(None)
            .max_lifetime(None);
        let pool = RUNTIME.block_on(async { pool.connect_lazy_with(options) });
        Self { path: path.into(), pool, encrypted: passphrase.is_set() }
    }

    pub fn is_encrypted(&self) -> bool {
        self.encrypted
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether SQLite finds every page, index and reference in order.
    pub fn is_sound(&self) -> Result<bool> {
        let check = "SELECT (SELECT group_concat(integrity_check) FROM pragma_integrity_check) = 'ok' AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_check)";
        self.read(async |db| Ok(sqlx::query_scalar(check).fetch_one(db).await?))
    }

    pub fn setting<T: DeserializeOwned + Send + Unpin + 'static>(&self, key: &str) -> Result<Option<T>> {
        let query = sqlx::query_scalar::<_, Json<Option<T>>>("SELECT value FROM settings WHERE key = ?").bind(key);
        Ok(self.read(async |db| Ok(query.fetch_optional(db).await?))?.and_then(|value| value.0))
    }

    pub fn set(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let query = sqlx::query("REPLACE INTO settings VALUES (?, ?)").bind(key).bind(Json(value));
        self.write(async |db| Ok(query.execute(db).await.map(drop)?))
    }

    pub(crate) fn read<T>(&self, work: impl AsyncFnOnce(&mut SqliteConnection) -> Result<T, Fault>) -> Result<T> {
        RUNTIME.block_on(async { work(&mut *self.pool.acquire().await?).await }).map_err(|fault| self.word(fault))
    }

    /// Runs `work` as one transaction, which is on the disk when this returns.
    pub(crate) fn write<T>(&self, work: impl AsyncFnOnce(&mut SqliteConnection) -> Result<T, Fault>) -> Result<T> {
        self.read(async |db| {
            let mut transaction = sqlx::Connection::begin_with(db, "BEGIN IMMEDIATE").await?;
            let outcome = work(&mut transaction).await;
            match outcome {
                Ok(_) => transaction.commit().await?,
                // SQLite may have rolled back already, and the first error is the one to report.
                Err(_) => transaction.rollback().await.unwrap_or(()),
            }
            outcome
        })
    }

    pub(crate) fn foreign(&self) -> Error {
        fixable!("{} is not an Edda project. Choose an .edda file, or a new name.", self.path.display())
    }

    /// The answer to finding that what a job read has changed under it.
    pub(crate) fn contested(&self) -> Fault {
        fixable!("Another Edda is working on {}. Wait for it to finish, then try again.", self.path.display()).into()
    }

    fn word(&self, fault: Fault) -> Error {
        let error = match fault {
            Fault::Sql(error) => error,
            Fault::Other(error) => return error,
        };
        let code = error.as_database_error().and_then(|error| error.code()?.parse::<u32>().ok());
        let path = self.path.display();
        match code.map(|extended| extended & 0xff) {
            Some(5 | 6) => fixable!("Another program is writing to {path}. Wait for it to finish, then try again."),
            Some(8 | 14) => {
                fixable!("Cannot write to {path}. Check its permissions and its folder's, or work on a copy.")
            }
            Some(10 | 13) => fixable!(
                "Cannot save to {path}: the disk is full or failing. What was saved before is safe. Free some space, then try again."
            ),
            Some(11) => fixable!("The project {path} is damaged. Open a copy from your backup."),
            // Without its key, an encrypted file cannot be told from noise.
            Some(26) if self.path.metadata().is_ok_and(|file| file.len().is_multiple_of(PAGE)) => {
                Error::Locked(path.to_string())
            }
            Some(26) => self.foreign(),
            _ => error.into(),
        }
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        // On its own thread, because the last owner may be inside another runtime.
        std::thread::scope(|scope| drop(scope.spawn(|| RUNTIME.block_on(self.pool.close()))));
    }
}
