//! The models that Edda knows how to fetch.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use specta::Type;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Encoder,
    Llm,
    Embedder,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Encoder => "encoder",
            Self::Llm => "LLM",
            Self::Embedder => "embedder",
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub about: String,
    pub licence: String,
    pub memory_gb: u32,
    #[serde(default)]
    pub cores: u32,
    pub measured: bool,
    pub repository: String,
    pub revision: String,
    pub files: Vec<RemoteFile>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct RemoteFile {
    pub name: String,
    pub bytes: u64,
    pub sha256: Option<String>,
}

impl Entry {
    pub fn download_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}

pub fn entries() -> &'static [Entry] {
    #[derive(Deserialize)]
    struct Catalog {
        model: Vec<Entry>,
    }
    static CATALOG: LazyLock<Catalog> =
        LazyLock::new(|| toml::from_str(include_str!("../../../models/catalog.toml")).expect("the catalog is tested"));
    &CATALOG.model
}

pub fn find(name: &str) -> Option<&'static Entry> {
    entries().iter().find(|entry| entry.name == name)
}

#[derive(Debug, Clone, Copy, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Computer {
    pub memory_gb: u32,
    pub cores: u32,
}

impl Computer {
    pub fn this() -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        Self { memory_gb: system.total_memory().div_ceil(1 << 30) as u32, cores }
    }

    /// The largest LLM that this computer runs well. The test model is never the answer.
    pub fn recommended_llm(self) -> &'static str {
        let fits = |entry: &&Entry| entry.memory_gb <= self.memory_gb.max(4) && entry.cores <= self.cores;
        let llms = entries().iter().filter(|entry| entry.kind == Kind::Llm);
        llms.filter(fits).max_by_key(|entry| entry.memory_gb).map_or("", |entry| &entry.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_model_that_we_ran_is_pinned() {
        for entry in entries().iter().filter(|entry| entry.measured) {
            assert_eq!(entry.revision.len(), 40, "{}", entry.name);
            assert!(entry.files.iter().all(|file| file.sha256.as_ref().is_some_and(|sum| sum.len() == 64)));
        }
    }

    #[test]
    fn the_recommendation_needs_both_memory_and_cores() {
        let pick = |memory_gb, cores| Computer { memory_gb, cores }.recommended_llm();
        assert_eq!([pick(2, 2), pick(64, 4), pick(16, 64)], ["smollm2-1.7b", "smollm2-1.7b", "llama-3.2-3b"]);
    }
}
