//! Edda's use cases: the one API under the command line and the window.
//!
//! [`Edda`] has those that work from file to file. [`workbench::Workbench`] has those of an open
//! project. Both are made of the same steps, and every call blocks until it is done.

mod analyst;
mod analyze;
mod augment;
mod classifiers;
mod cost;
mod doctor;
mod evaluate;
mod experiment;
mod import;
mod input;
mod llm;
mod memo;
mod models;
mod output;
mod rationales;
mod reasons;
mod report;
mod sample;
mod stream;
pub mod totals;
mod train;
mod variety;
pub mod workbench;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use analyst::{Choice, Engine};
pub use analyze::{Analysis, Analyze};
pub use augment::{Augment, Generation, GenerationSummary};
pub use classifiers::STARTER;
pub use doctor::processor_features;
pub use edda_augment::Method;
pub use edda_augment::prompts::Step;
pub use edda_augment::vote::Labelling;
use edda_core::Result;
pub use edda_models::Kind;
use edda_models::Shelf;
pub use edda_ren::{Precision, Recipe};
pub use edda_store as store;
use edda_store::{Deleted, Passphrase, Project};
pub use edda_tables::{Layout, Mapping, NamedColumns};
pub use evaluate::{Evaluate, Evaluation};
pub use experiment::{Experiment, Task};
pub use import::Imported;
pub use input::Input;
use itertools::Itertools;
pub use llm::read_prompts;
pub use models::{Device, ModelInfo};
pub use reasons::Side;
pub use report::Report;
pub use sample::{Sample, Sampled};
pub use train::{Train, TrainSummary};
pub use variety::Variety;

/// The first call of every Edda program, before any thread is started. It does not return in a
/// process that was started as the LLM worker.
pub fn start() {
    edda_ren::share_one_thread_pool();
    edda_llm::worker::serve_if_asked();
}

/// The user's models, and those of them that are loaded.
pub struct Edda {
    home: PathBuf,
    shelf: Shelf,
    /// For the projects that commands name. The window asks for its own.
    passphrase: Passphrase,
    classifiers: Mutex<Vec<Arc<classifiers::Model>>>,
    llm: Mutex<Option<(String, Arc<edda_llm::LocalLlm>)>>,
}

impl Edda {
    pub fn new() -> Result<Self> {
        let home = edda_models::default_home()?;
        let passphrase = std::env::var_os("EDDA_PASSPHRASE").unwrap_or_default().to_string_lossy().into_owned().into();
        Ok(Self { shelf: Shelf::new(&home), home, passphrase, classifiers: Mutex::default(), llm: Mutex::default() })
    }

    pub fn project(&self, path: &Path) -> Result<Project> {
        Project::open(path, &self.passphrase)
    }

    /// Deletes the records that have one of these values in a column, or without a column these numbers.
    pub fn delete(&self, project: &Path, column: Option<&str>, values: &[String]) -> Result<Deleted> {
        let project = self.project(project)?;
        let records =
            project.records_where(column.map(|name| input::column_of(&project, name)).transpose()?, values)?;
        if records.is_empty() {
            return Err(edda_core::fixable!("No row matches, so nothing was deleted."));
        }
        project.delete_records(&records)
    }
}

/// Up to `count` ids from all through a list, the same ones each time. Every n-th row might always be the same target.
fn scattered(ids: impl Iterator<Item = u32>, count: usize) -> Vec<u32> {
    ids.k_smallest_by_key(count, |id| id.wrapping_mul(0x9E37_79B9)).sorted().collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
