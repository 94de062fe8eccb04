//! The catalog and the installed models, as users see them.

use std::path::{Path, PathBuf};

use edda_core::{Progress, Result};
use edda_llm::LocalLlm;
use edda_models::catalog::{self, Computer};
use edda_models::{Installed, Kind};
use itertools::Itertools;
use serde::Serialize;
use specta::Type;

use crate::{Edda, lock};

#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ModelInfo {
    pub name: String,
    pub kind: Kind,
    pub about: String,
    pub licence: String,
    /// `None` for a model that the user added.
    pub download_mb: Option<u32>,
    /// `None` until it is installed.
    pub installed_mb: Option<u32>,
    /// Whether Edda's makers have run it.
    pub measured: bool,
    /// Whether it is the LLM that suits this computer.
    pub recommended: bool,
}

#[derive(Debug, Serialize, Type)]
pub struct Device {
    pub computer: Computer,
    /// The GPU that the LLM runs on, or would.
    pub gpu: Option<String>,
    /// Why there is none, or why it holds only part of the LLM.
    pub reason: Option<String>,
    /// Where the classifier runs.
    pub classifier: String,
}

impl Edda {
    pub fn models(&self) -> Vec<ModelInfo> {
        let megabytes = |bytes: u64| bytes.div_ceil(1_000_000) as u32;
        let (installed, recommended) = (self.shelf.installed(), Computer::this().recommended_llm());
        let listed = catalog::entries().iter().map(|entry| ModelInfo {
            name: entry.name.clone(),
            kind: entry.kind,
            about: entry.about.clone(),
            licence: entry.licence.clone(),
            download_mb: Some(megabytes(entry.download_bytes())),
            installed_mb: installed.iter().find(|model| model.name == entry.name).map(|model| megabytes(model.bytes())),
            measured: entry.measured,
            recommended: entry.name == recommended,
        });
        let added = installed.iter().filter(|model| catalog::find(&model.name).is_none()).map(|model| ModelInfo {
            name: model.name.clone(),
            kind: model.kind,
            about: "Added from this computer.".into(),
            licence: String::new(),
            download_mb: None,
            installed_mb: Some(megabytes(model.bytes())),
            measured: false,
            recommended: false,
        });
        listed.chain(added).collect()
    }

    pub fn fetch_model(&self, name: &str, progress: &Progress) -> Result<()> {
        self.shelf.get(name, progress).map(drop)
    }

    /// Adds a GGUF file or a model folder, or each model in a folder of them that is not here yet.
    /// Returns their names.
    pub fn add_models(&self, path: &Path, name: Option<&str>, progress: &Progress) -> Result<Vec<String>> {
        let is_model = |path: &Path| {
            path.extension().is_some_and(|ending| ending == "gguf")
                || ["config.json", "model.gguf"].iter().any(|file| path.join(file).exists())
        };
        let name_of =
            |source: &Path| name.map_or_else(|| edda_models::recognise(source, progress), |name| Ok(name.into()));
        let add = |source: &Path, name: &str| self.keep_if_it_loads(self.shelf.add(source, name, progress)?);
        // A hidden folder is a download that has not finished.
        let inside = path
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let inside: Vec<_> = inside.map(|entry| entry.path()).filter(|path| is_model(path)).sorted().collect();
        if is_model(path) || inside.is_empty() {
            return Ok(vec![add(path, &name_of(path)?)?]);
        }
        let add_if_new = |source: &PathBuf| {
            let name = name_of(source)?;
            if self.shelf.installed().iter().any(|model| model.name == name) { Ok(name) } else { add(source, &name) }
        };
        inside.iter().map(add_if_new).collect()
    }

    fn keep_if_it_loads(&self, model: Installed) -> Result<String> {
        let loaded = match model.kind {
            Kind::Llm => self.llm(&model).map(drop),
            Kind::Encoder => edda_ren::Backbone::open(&model.folder).map(drop),
            Kind::Embedder => edda_ren::Embedder::load(&model.folder).map(drop),
        };
        if loaded.is_err() {
            self.shelf.remove(&model.name)?;
        }
        loaded.map(|()| model.name)
    }

    /// Checks one installed model, or all, against the checksums from its installation. Returns their names.
    pub fn verify_models(&self, name: Option<&str>, progress: &Progress) -> Result<Vec<String>> {
        self.installed(name.as_slice())?.into_iter().map(|model| model.verify(progress).map(|()| model.name)).collect()
    }

    /// Writes these models, or all, to a folder from which [`Self::add_models`] takes them on another computer.
    pub fn bundle_models(&self, names: &[&str], to: &Path, progress: &Progress) -> Result<Vec<String>> {
        let models = Some(self.installed(names)?).filter(|models| !models.is_empty());
        let models =
            models.ok_or_else(|| edda_core::fixable!("No model is installed, so there is nothing to bundle."))?;
        models.into_iter().map(|model| model.copy_into(to, progress).map(|()| model.name)).collect()
    }

    /// With no names, all.
    fn installed(&self, names: &[&str]) -> Result<Vec<Installed>> {
        let mut models = self.shelf.installed();
        models.retain(|model| names.is_empty() || names.contains(&model.name.as_str()));
        match names.iter().find(|name| models.iter().all(|model| model.name != **name)) {
            Some(name) => Err(edda_core::fixable!("No model named \"{name}\" is installed. See `edda models list`.")),
            None => Ok(models),
        }
    }

    pub fn remove_model(&self, name: &str) -> Result<()> {
        // Windows will not delete a file that is mapped.
        lock(&self.classifiers).clear();
        lock(&self.llm).take();
        self.shelf.remove(name)
    }

    pub fn device(&self) -> Result<Device> {
        let running = lock(&self.llm).as_ref().map(|(_, llm)| llm.placement());
        let placement = running.map_or_else(|| LocalLlm::find_gpu(&std::env::current_exe()?), Ok);
        let (gpu, reason) =
            placement.map_or_else(|error| (None, Some(error.to_string())), |found| (found.gpu, found.remark));
        Ok(Device { computer: Computer::this(), gpu, reason, classifier: edda_ren::describe_device() })
    }
}
