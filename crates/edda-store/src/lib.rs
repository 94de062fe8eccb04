//! The project file: one SQLite database. All SQL is in this crate.
//!
//! Methods block, because their callers are jobs that already have a thread of their own. Batches
//! go to SQLite as one JSON parameter, which is many times faster than a statement a row.

mod classifiers;
mod delete;
mod file;
mod generated;
mod import;
mod project;
mod results;
mod rows;
mod sample;
mod targets;
#[cfg(test)]
mod tests;

pub use classifiers::{ClassifierInfo, Training};
pub use delete::{Deleted, REASONS};
pub use file::Passphrase;
pub use generated::StoredGenerated;
pub use import::{NewAnswer, NewColumn, NewRecord};
pub use project::Project;
pub use results::{Evidence, Finding, Origin};
pub use rows::{Breakdown, Filter, Only, Row, Share, Sort, SortBy};
pub use sample::{Drawn, Observed};
pub use targets::{ColumnInfo, Contents, TargetInfo};
