//! The project as a file: making it, opening it, bringing its format up to date, and encrypting it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use edda_core::{Error, OrFixable, Result, fixable};
use sqlx::migrate::{MigrateError, Migrator};

use crate::Project;

const APPLICATION_ID: i64 = 1_162_101_825;
static MIGRATIONS: Migrator = sqlx::migrate!();

/// An empty one is none. It has no `Debug`, so that it cannot be printed by mistake.
#[derive(Clone, Default)]
pub struct Passphrase(String);

impl From<String> for Passphrase {
    fn from(words: String) -> Self {
        Self(words)
    }
}

impl Passphrase {
    pub fn is_set(&self) -> bool {
        !self.0.is_empty()
    }

    /// A pragma takes no parameters.
    pub(crate) fn quoted(&self) -> String {
        format!("'{}'", self.0.replace('\'', "''"))
    }
}

impl Project {
    /// Opens the project, first making it if there is no such file. A passphrase encrypts a new one.
    pub fn open_or_create(path: &Path, passphrase: &Passphrase) -> Result<Self> {
        match create_private(path) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                Err(fixable!("Cannot create the project {}: {cause}. Check that its folder exists.", path.display()))
            }
            _ => Self::open(path, passphrase),
        }
    }

    /// Opens the project and brings its format up to date. Any other file is left untouched.
    pub fn open(path: &Path, passphrase: &Passphrase) -> Result<Self> {
        if !path.is_file() {
            return Err(fixable!("There is no project at {}. Check the path.", path.display()));
        }
        let mut project = Self::connect(path, &Passphrase::default());
        let mut format = project.format();
        if passphrase.is_set() && matches!(format, Ok(0) | Err(Error::Locked(_))) {
            project = Self::connect(path, passphrase);
            format = project.format();
        }
        match (format?, MIGRATIONS.iter().count() as i64) {
            (format, latest) if format > latest => {
                Err(fixable!("{} was made by a newer Edda. Update Edda to open it.", path.display()))
            }
            (format, latest) if format < latest => project.migrate(format).map(|()| project),
            _ => Ok(project),
        }
    }

    /// The version of the file's format, or 0 if it is still empty.
    fn format(&self) -> Result<i64> {
        self.read(async |db| {
            let marks = "SELECT application_id, (SELECT count(*) FROM sqlite_schema WHERE tbl_name != '_sqlx_migrations') FROM pragma_application_id";
            match sqlx::query_as::<_, (i64, i64)>(marks).fetch_one(&mut *db).await? {
                (_, 0) => Ok(0),
                (APPLICATION_ID, _) => Ok(sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(db).await?),
                _ => Err(self.foreign().into()),
            }
        })
    }

    /// All steps are one transaction, after a copy of the file as it was.
    fn migrate(&self, from: i64) -> Result<()> {
        if from > 0 {
            let backup = self.sibling(&format!("format-{from}"));
            let copied =
                fs::copy(self.path(), &backup).and_then(|_| File::options().write(true).open(&backup)?.sync_all());
            copied.or_fixable(|cause| {
                format!("Cannot save the backup {} before updating the project: {cause}. Free some space, or work on a copy.", backup.display())
            })?;
        }
        self.write(async |db| match MIGRATIONS.run(db).await {
            Err(MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _)) => Err(error.into()),
            other => Ok(other.map_err(Error::from)?),
        })
    }

    /// Writes the project anew under another passphrase, or under none, and then puts that in its place.
    pub fn change_passphrase(self, new: &Passphrase) -> Result<()> {
        let (path, draft) = (self.path().to_path_buf(), self.sibling("draft"));
        let failed = |cause: &dyn std::fmt::Display| {
            format!("Cannot write {}: {cause}. The passphrase is unchanged.", draft.display())
        };
        fs::remove_file(&draft).ok();
        create_private(&draft).or_fixable(failed)?;
        let written = self.read(async |db| {
            let attach = sqlx::query("ATTACH ? AS new KEY ?").bind(draft.to_string_lossy()).bind(&new.0);
            attach.execute(&mut *db).await?;
            // The lock is held until this connection closes, so that no other Edda's change is missed.
            let export = "PRAGMA new.journal_mode = OFF; PRAGMA main.locking_mode = EXCLUSIVE; BEGIN IMMEDIATE;
                SELECT sqlcipher_export('new'); PRAGMA new.application_id = 1162101825; COMMIT";
            Ok(sqlx::raw_sql(export).execute(db).await.map(drop)?)
        });
        let backups = self.backups();
        drop(self);
        if let Err(error) = written.and_then(|()| fs::rename(&draft, &path).or_fixable(failed)) {
            fs::remove_file(&draft).ok();
            return Err(error);
        }
        remove(backups)
    }

    /// Where Edda itself may have left copies of the project.
    pub(crate) fn backups(&self) -> Vec<PathBuf> {
        let names = MIGRATIONS.iter().map(|step| format!("format-{}", step.version)).chain(["draft".into()]);
        names.map(|name| self.sibling(&name)).collect()
    }

    fn sibling(&self, name: &str) -> PathBuf {
        self.path().with_added_extension(format!("{name}.bak"))
    }
}

pub(crate) fn remove(backups: Vec<PathBuf>) -> Result<()> {
    backups.iter().filter(|backup| backup.exists()).try_for_each(|backup| {
        fs::remove_file(backup).or_fixable(|cause| {
            format!("Cannot remove the old copy {}: {cause}. Delete it yourself.", backup.display())
        })
    })
}

/// SQLite gives its journal the permissions of the file.
fn create_private(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map(drop)
}
