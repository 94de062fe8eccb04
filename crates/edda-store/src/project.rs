use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use edda_core::{Error, OrFixable, Result, fixable};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::types::Json;
use sqlx::{ConnectOptions, SqliteConnection, SqlitePool};
use tokio::runtime::{Builder, Runtime};

const APPLICATION_ID: i64 = 1_162_101_825;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_time().build().expect("a thread can be started")
});

pub struct Project {
    path: PathBuf,
    pool: SqlitePool,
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
    /// Opens the project, first making it if there is no such file.
    pub fn open_or_create(path: &Path) -> Result<Self> {
        let mut options = std::fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        if !path.exists() {
            let made = options.write(true).create_new(true).open(path);
            made.or_fixable(|cause| {
                format!("Cannot create the project {}: {cause}. Check that its folder exists.", path.display())
            })?;
        }
        Self::open(path)
    }

    /// Opens the project and brings its format up to date. Any other file is left untouched.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Err(fixable!("There is no project at {}. Check the path.", path.display()));
        }
        // The rollback journal, unlike a write-ahead log, leaves everything in the one file, so that
        // a copy made at any quiet moment is whole. Sorting in memory keeps texts out of temporary files.
        let options = SqliteConnectOptions::new()
            .filename(path)
            .busy_timeout(Duration::from_secs(30))
            .pragma("temp_store", "memory")
            .pragma("cache_size", "-48000")
            .pragma("secure_delete", "on")
            .disable_statement_logging();
        let pool = RUNTIME.block_on(async {
            SqlitePoolOptions::new().max_connections(3).test_before_acquire(false).connect_lazy_with(options)
        });
        let project = Self { path: path.into(), pool };
        project.read(async |db| {
            let marks = "SELECT application_id, (SELECT count(*) FROM sqlite_schema WHERE tbl_name != '_sqlx_migrations') FROM pragma_application_id";
            let (id, tables): (i64, i64) = sqlx::query_as(marks).fetch_one(&mut *db).await?;
            if id != APPLICATION_ID && tables > 0 {
                return Err(project.foreign().into());
            }
            match sqlx::migrate!().run(db).await {
                Err(MigrateError::VersionMissing(_)) => Err(fixable!("{} was made by a newer Edda. Update Edda to open it.", path.display()).into()),
                Err(MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _)) => Err(error.into()),
                other => Ok(other.map_err(Error::from)?),
            }
        })?;
        Ok(project)
    }

    pub fn path(&self) -> &Path {
        &self.path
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

    fn foreign(&self) -> Error {
        fixable!("{} is not an Edda project. Choose an .edda file, or a new name.", self.path.display())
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
