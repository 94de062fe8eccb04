use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use specta::Type;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// There is a variant only where a caller acts on the difference.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "kind", content = "detail", rename_all = "camelCase")]
pub enum Error {
    /// The user can put this right. The message names the cause and the remedy.
    Fixable(String),
    /// The catalog model of this name has to be fetched first.
    MissingModel(String),
    /// The project at this path is encrypted, and the passphrase is missing or wrong.
    Locked(String),
    Cancelled,
    Internal(String),
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixable(message) | Self::Internal(message) => f.write_str(message),
            Self::MissingModel(name) => write!(
                f,
                "The model {name} is not on this computer. Fetch it with `edda models get {name}`, \
                 or pass --yes."
            ),
            Self::Locked(path) => {
                write!(f, "{path} is encrypted, and the passphrase is missing or wrong. Give it in EDDA_PASSPHRASE.")
            }
            Self::Cancelled => f.write_str("Cancelled."),
        }
    }
}

/// A library's error is our fault until a caller says otherwise with [`OrFixable`].
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Internal(error.to_string())
    }
}

/// Builds an [`Error::Fixable`] from a format string.
#[macro_export]
macro_rules! fixable {
    ($($message:tt)*) => { $crate::Error::Fixable(format!($($message)*)) };
}

pub trait OrFixable<T> {
    /// Words a failure for the user. `message` receives the underlying cause.
    fn or_fixable(self, message: impl FnOnce(&dyn Display) -> String) -> Result<T>;
}

impl<T, E: Display> OrFixable<T> for Result<T, E> {
    fn or_fixable(self, message: impl FnOnce(&dyn Display) -> String) -> Result<T> {
        self.map_err(|cause| Error::Fixable(message(&cause)))
    }
}
