//! Edda's use cases: the one API under the command line and the window.
//!
//! [`Edda`] has those that work from file to file. [`workbench::Workbench`] has those of an open
//! project. Both are made of the same steps, and every call blocks until it is done.

mod analyst;
mod analyze;
mod augment;
mod classifiers;
mod evaluate;
mod import;
mod input;
mod llm;
mod memo;
mod models;
mod output;
mod train;
pub mod workbench;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use analyst::{Choice, Engine};
pub use analyze::{Analysis, Analyze};
pub use augment::{Augment, Generation, GenerationSummary};
pub use classifiers::STARTER;
pub use edda_augment::prompts::Step;
pub use edda_augment::vote::Labelling;
use edda_core::Result;
pub use edda_models::Kind;
use edda_models::Shelf;
pub use edda_ren::{Precision, Recipe};
pub use edda_store as store;
pub use edda_tables::{Layout, Mapping, NamedColumns};
pub use evaluate::{Evaluate, Evaluation};
pub use import::Imported;
pub use input::Input;
pub use llm::read_prompts;
pub use models::{Device, ModelInfo};
pub use train::{Train, TrainSummary};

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
    classifiers: Mutex<Vec<Arc<classifiers::Model>>>,
    llm: Mutex<Option<(String, Arc<edda_llm::LocalLlm>)>>,
}

impl Edda {
    pub fn new() -> Result<Self> {
        let home = edda_models::default_home()?;
        Ok(Self { shelf: Shelf::new(&home), home, classifiers: Mutex::default(), llm: Mutex::default() })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
