//! What the window remembers across projects. It holds paths and choices, and never a text.

use std::path::{Path, PathBuf};

use edda_core::Result;
use edda_models::Kind;
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{JobKind, Workbench};
use crate::llm::DEFAULT_LLM;
use crate::{Choice, lock};

const FILE: &str = "preferences.json";
const RECENT_PROJECTS: usize = 6;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub recent: Vec<PathBuf>,
    pub theme: Theme,
    llm: Option<String>,
    pub servers: Vec<String>,
    /// How long the last Improve took, over what was predicted for it.
    pub slowness: Option<f64>,
}

impl Preferences {
    pub fn read(home: &Path) -> Self {
        std::fs::read(home.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn opened(&mut self, project: &Path) {
        self.recent.retain(|known| known != project);
        self.recent.insert(0, project.into());
        self.recent.truncate(RECENT_PROJECTS);
    }
}

impl Workbench {
    /// A preference that cannot be saved still holds until Edda is closed, and is not worth failing for.
    pub(super) fn prefer(&self, change: impl FnOnce(&mut Preferences)) {
        let mut preferences = lock(&self.preferences);
        change(&mut preferences);
        let save = || -> Result<()> {
            std::fs::create_dir_all(&self.edda.home)?;
            edda_tables::write_whole(&self.edda.home.join(FILE), &serde_json::to_vec_pretty(&*preferences)?)
        };
        save().ok();
    }

    pub fn set_theme(&self, theme: Theme) {
        self.prefer(|preferences| preferences.theme = theme);
    }

    pub fn use_llm(&self, name: &str) {
        self.prefer(|preferences| preferences.llm = Some(name.into()));
    }

    /// With none, the LLM runs on this computer again. Servers are kept only if they work.
    pub fn use_servers(&self, servers: Vec<String>) -> Result<()> {
        if !servers.is_empty() {
            self.edda.writer(&Choice { servers: servers.clone(), ..Choice::default() })?;
        }
        // A running job would go on sending to the old ones.
        self.run(JobKind::Models, |_| {
            self.prefer(|preferences| preferences.servers = servers);
            Ok(())
        })
    }

    /// The installed LLM that the analyst chose, else the usual one, else any.
    pub(super) fn llm(&self) -> String {
        let chosen = lock(&self.preferences).llm.clone();
        let installed =
            self.edda.shelf.installed().into_iter().filter(|model| model.kind == Kind::Llm).map(|model| model.name);
        installed.max_by_key(|name| (Some(name) == chosen.as_ref(), name == DEFAULT_LLM)).unwrap_or(DEFAULT_LLM.into())
    }
}
