//! The installed models: a folder each, which appears whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use edda_core::{Error, OrFixable, Progress, Result, fixable};
use serde::{Deserialize, Serialize};

use crate::catalog::{self, Kind};
use crate::checksum::{Checksum, MEGABYTE};
use crate::{convert, download};

const MANIFEST: &str = "manifest.json";
const GGUF: &str = "model.gguf";
const ENCODER_FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// `EDDA_HOME`, or the user's data folder.
pub fn default_home() -> Result<PathBuf> {
    let usual = || Some(directories::ProjectDirs::from("", "", "Edda")?.data_local_dir().into());
    let chosen = std::env::var_os("EDDA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    chosen.or_else(usual).ok_or(fixable!("This account has no data folder. Set EDDA_HOME."))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Installed {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub folder: PathBuf,
    pub kind: Kind,
    /// The size and SHA-256 of each file.
    files: BTreeMap<String, (u64, String)>,
}

impl Installed {
    fn weights_name(&self) -> &'static str {
        if self.kind == Kind::Llm { GGUF } else { "model.safetensors" }
    }

    pub fn weights(&self) -> PathBuf {
        self.folder.join(self.weights_name())
    }

    /// The SHA-256 of the weights.
    pub fn hash(&self) -> &str {
        self.files.get(self.weights_name()).map_or("", |(_, sha256)| sha256)
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().map(|(bytes, _)| bytes).sum()
    }

    /// Reads every byte.
    pub fn verify(&self, progress: &Progress) -> Result<()> {
        progress.begin(format!("Verifying {} (MB)", self.name), (self.bytes() / MEGABYTE) as usize);
        for (file, (_, sha256)) in &self.files {
            if Checksum::of(&self.folder.join(file), progress)?.sha256() != *sha256 {
                return Err(self.damaged(file));
            }
        }
        Ok(())
    }

    /// Copies the model into a folder of its name in `bundle`, and checks the copy.
    pub fn copy_into(&self, bundle: &Path, progress: &Progress) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| {
            format!("Cannot write {} to {}: {cause}. Choose an empty folder with room.", self.name, bundle.display())
        };
        self.verify(progress)?;
        progress.begin(format!("Copying {}", self.name), 0);
        let staging = fs::create_dir_all(bundle).and_then(|()| tempfile::tempdir_in(bundle)).or_fixable(failed)?;
        let copy = Self { folder: staging.path().join(&self.name), ..self.clone() };
        fs::create_dir(&copy.folder).or_fixable(failed)?;
        for file in self.files.keys().map(String::as_str).chain([MANIFEST]) {
            fs::copy(self.folder.join(file), copy.folder.join(file)).or_fixable(failed)?;
        }
        copy.verify(progress).map_err(|error| {
            if error == Error::Cancelled { error } else { Error::Fixable(failed(&"the copy differs")) }
        })?;
        fs::rename(&copy.folder, bundle.join(&self.name)).or_fixable(failed)
    }

    fn damaged(&self, file: &str) -> Error {
        fixable!(
            "{file} of the model {0} is damaged. Remove it (`edda models remove {0}`), then fetch or add it again.",
            self.name
        )
    }
}

#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
}

impl Shelf {
    pub fn new(home: &Path) -> Self {
        Self { folder: home.join("models") }
    }

    pub fn installed(&self) -> Vec<Installed> {
        let names = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut models: Vec<_> = names.filter_map(|name| self.read(name.to_str()?)).collect();
        models.sort_by(|a, b| a.name.cmp(&b.name));
        models
    }

    fn read(&self, name: &str) -> Option<Installed> {
        let folder = self.place(name).ok()?;
        let manifest = serde_json::from_slice(&fs::read(folder.join(MANIFEST)).ok()?).ok()?;
        Some(Installed { name: name.into(), folder, ..manifest })
    }

    fn place(&self, name: &str) -> Result<PathBuf> {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !plain || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(fixable!("\"{name}\" cannot be a model's name. Use letters, digits, dots and hyphens."));
        }
        Ok(self.folder.join(name))
    }

    /// An installed model of this kind, whose files have the sizes that they should.
    pub fn find(&self, name: &str, kind: Kind) -> Result<Installed> {
        let (model, listed) = (self.read(name), catalog::find(name));
        match model.as_ref().map(|model| model.kind).or(listed.map(|entry| entry.kind)) {
            None => return Err(unknown(name)),
            Some(found) if found != kind => {
                return Err(fixable!(
                    "{name} is an {}, and an {} is needed here. See `edda models list`.",
                    found.noun(),
                    kind.noun()
                ));
            }
            Some(_) => {}
        }
        let model = model.ok_or_else(|| Error::MissingModel(name.into()))?;
        let resized = |file: &String, bytes: u64| {
            fs::metadata(model.folder.join(file)).map(|found| found.len()).ok() != Some(bytes)
        };
        match model.files.iter().find(|(file, (bytes, _))| resized(file, *bytes)) {
            Some((file, _)) => Err(model.damaged(file)),
            None => Ok(model),
        }
    }

    /// Downloads and installs a catalog model, unless it is here already.
    pub fn get(&self, name: &str, progress: &Progress) -> Result<Installed> {
        let entry = catalog::find(name).ok_or_else(|| unknown(name))?;
        let (downloads, lock) = (self.folder.join(format!(".{name}")), self.folder.join(".lock"));
        fs::create_dir_all(&self.folder).or_fixable(|cause| self.unwritable(cause))?;
        let lock = File::create(lock).or_fixable(|cause| self.unwritable(cause))?;
        lock.lock()?;
        if self.read(name).is_some() {
            return self.find(name, entry.kind);
        }
        fs::create_dir_all(&downloads)?;
        download::fetch(&download::hub(), entry, &downloads, progress)?;
        let source = if let [only] = entry.files.as_slice() { downloads.join(&only.name) } else { downloads.clone() };
        let installed = self.add(&source, name, progress)?;
        fs::remove_dir_all(downloads)?;
        Ok(installed)
    }

    /// Installs a GGUF file, or a folder with an encoder, a GGUF or a LLaMA in safetensors.
    pub fn add(&self, source: &Path, name: &str, progress: &Progress) -> Result<Installed> {
        let bundled =
            fs::read(source.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice::<Installed>(&bytes).ok());
        let source = &if source.join(GGUF).exists() { source.join(GGUF) } else { source.into() };
        fs::metadata(source).or_fixable(|cause| unopenable(source, cause))?;
        let place = self.place(name)?;
        if place.exists() {
            return Err(fixable!(
                "There is already a model named {name}. Remove it first, or choose another with --name."
            ));
        }
        fs::create_dir_all(&self.folder).or_fixable(|cause| self.unwritable(cause))?;
        let staging = tempfile::tempdir_in(&self.folder).or_fixable(|cause| self.unwritable(cause))?;
        let copy = |from: &Path, file: &str| {
            let copied = fs::copy(from, staging.path().join(file));
            copied.or_fixable(|cause| {
                format!("Cannot copy {}: {cause}. Check the file and the free disk space.", from.display())
            })
        };
        progress.begin(format!("Installing {name}"), 0);
        let (kind, files) = if source.is_file() {
            check_gguf(source)?;
            copy(source, GGUF)?;
            (Kind::Llm, &[GGUF][..])
        } else if is_llama(source)? {
            convert::llama(source, &staging.path().join(GGUF), None, progress)?;
            (Kind::Llm, &[GGUF][..])
        } else {
            ENCODER_FILES.iter().try_for_each(|file| copy(&source.join(file), file).map(drop))?;
            (catalog::find(name).map_or(Kind::Encoder, |entry| entry.kind), &ENCODER_FILES[..])
        };
        let files = files.iter().map(|file| {
            let checksum = Checksum::of(&staging.path().join(file), &progress.quiet())?;
            Ok((file.to_string(), (checksum.bytes, checksum.sha256())))
        });
        let installed = Installed { name: name.into(), folder: place, kind, files: files.collect::<Result<_>>()? };
        if bundled.is_some_and(|bundled| bundled.files != installed.files) {
            return Err(fixable!(
                "{} does not match its checksums, so it was not added. Copy the bundle again.",
                source.display()
            ));
        }
        fs::write(staging.path().join(MANIFEST), serde_json::to_vec_pretty(&installed)?)?;
        fs::rename(staging.path(), &installed.folder)?;
        Ok(installed)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        fs::remove_dir_all(self.place(name)?)
            .or_fixable(|cause| format!("Cannot remove the model {name}: {cause}. See `edda models list`."))
    }

    fn unwritable(&self, cause: &dyn std::fmt::Display) -> String {
        format!("Cannot write to {}: {cause}. Set EDDA_HOME to a folder with room.", self.folder.display())
    }
}

fn unknown(name: &str) -> Error {
    fixable!("There is no model named \"{name}\". See `edda models list`, or add one with `edda models add`.")
}

fn unopenable(source: &Path, cause: &dyn std::fmt::Display) -> String {
    format!("Cannot open {}: {cause}. Check the path.", source.display())
}

/// The catalog's name for a model, by its checksum, or else the name of its file or folder.
pub fn recognise(source: &Path, progress: &Progress) -> Result<String> {
    let weights = source.join("model.safetensors");
    if let Ok(found) = fs::metadata(&weights) {
        progress.begin("Checking the model (MB)", (found.len() / MEGABYTE) as usize);
        let sha256 = Some(Checksum::of(&weights, progress)?.sha256());
        if let Some(entry) =
            catalog::entries().iter().find(|entry| entry.files.iter().any(|file| file.sha256 == sha256))
        {
            return Ok(entry.name.clone());
        }
    }
    let own = source.canonicalize().or_fixable(|cause| unopenable(source, cause))?;
    let own = own.parent().filter(|_| own.ends_with(GGUF)).unwrap_or(&own);
    let own = own.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(own
        .trim_end_matches(".gguf")
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
        .trim_matches(['-', '.'])
        .into())
}

fn check_gguf(path: &Path) -> Result<()> {
    let mut magic = [0; 4];
    match File::open(path).and_then(|mut file| file.read_exact(&mut magic)) {
        Ok(()) if &magic == b"GGUF" => Ok(()),
        _ => Err(fixable!("{} is not a GGUF file. Give a .gguf file, or the folder of a model.", path.display())),
    }
}

fn is_llama(folder: &Path) -> Result<bool> {
    let config: serde_json::Value = convert::read_json(folder, "config.json")?;
    match config["model_type"].as_str().unwrap_or("unnamed") {
        "llama" => Ok(true),
        "bert" | "roberta" | "xlm-roberta" | "deberta-v2" => Ok(false),
        other => Err(fixable!(
            "{} holds a model of type {other}. Edda takes LLaMA, DeBERTa-v3, BERT and RoBERTa folders; add any other LLM as a GGUF file.",
            folder.display()
        )),
    }
}
