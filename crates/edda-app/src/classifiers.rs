//! Finding a classifier by its name, and keeping it loaded.

use std::borrow::{Borrow, Cow};
use std::path::Path;
use std::sync::{Arc, Mutex};

use edda_core::{OrFixable, Result, fingerprint, fixable};
use edda_models::{Installed, Kind};
use edda_ren::{Backbone, Checkpoint, Classifier, Precision};
use edda_store::Project;

use crate::{Edda, lock};

/// The name of the classifier that is built in.
pub const STARTER: &str = "starter";
const STARTER_WEIGHTS: &[u8] = include_bytes!("../../../models/starter.safetensors");
/// Two, so that an old and a new classifier can be compared.
const KEPT_LOADED: usize = 2;

pub(crate) struct Model {
    pub hash: String,
    pub checkpoint: Checkpoint,
    backbone: Installed,
    loaded: Mutex<Option<(Precision, Arc<Classifier>)>>,
}

impl Model {
    pub fn backbone(&self) -> Result<Arc<Backbone>> {
        Backbone::open(&self.backbone.folder).map(Arc::new)
    }

    pub fn classifier(&self, precision: Precision) -> Result<Arc<Classifier>> {
        let mut loaded = lock(&self.loaded);
        if let Some((_, classifier)) = loaded.as_ref().filter(|(has, _)| *has == precision) {
            return Ok(classifier.clone());
        }
        let classifier = Arc::new(Classifier::load(self.backbone()?, &self.checkpoint, precision)?);
        Ok(loaded.insert((precision, classifier)).1.clone())
    }

    /// A published encoder has no head yet, and can only be trained.
    pub fn can_judge(&self) -> bool {
        self.hash != self.backbone.hash()
    }
}

/// The bytes of the starter, of one of the project's classifiers, or of an exported one.
fn weights(name: &str, project: Option<&Project>) -> Result<Cow<'static, [u8]>> {
    match project {
        _ if name == STARTER => Ok(STARTER_WEIGHTS.into()),
        Some(project) if project.classifier(name)?.is_some() => project.classifier_weights(name).map(Cow::Owned),
        _ if Path::new(name).is_file() => {
            std::fs::read(name).map(Cow::Owned).or_fixable(|cause| format!("Cannot read {name}: {cause}."))
        }
        Some(project) => {
            let names: Vec<_> = [STARTER.into()]
                .into_iter()
                .chain(project.classifiers()?.into_iter().map(|known| known.name))
                .collect();
            Err(fixable!(
                "{} has no classifier named \"{name}\". Choose one of: {}.",
                project.path().display(),
                names.join(", ")
            ))
        }
        None => Err(fixable!(
            "There is no classifier named \"{name}\". Give the project that holds it with --project, or the path of an exported one."
        )),
    }
}

/// A classifier's hash, without loading it.
pub(crate) fn hash(name: &str, project: Option<&Project>) -> Result<String> {
    let stored = project.map(|project| project.classifier(name)).transpose()?.flatten();
    stored.map_or_else(|| Ok(fingerprint([weights(name, project)?])), |stored| Ok(stored.hash))
}

impl Edda {
    pub(crate) fn model(&self, name: &str, project: Option<&Project>) -> Result<Arc<Model>> {
        let (hash, mut loaded) = (hash(name, project)?, lock(&self.classifiers));
        let model = match loaded.iter().position(|model| model.hash == hash) {
            Some(place) => loaded.remove(place),
            None => {
                let checkpoint = Checkpoint::from_bytes(&weights(name, project)?)?;
                Arc::new(Model { backbone: self.backbone_of(&checkpoint)?, hash, checkpoint, loaded: Mutex::default() })
            }
        };
        loaded.insert(0, model.clone());
        loaded.truncate(KEPT_LOADED);
        Ok(model)
    }

    /// The encoder with the weights that a classifier was trained on, whatever it is called here.
    fn backbone_of(&self, checkpoint: &Checkpoint) -> Result<Installed> {
        let card = &checkpoint.card;
        let twin = self.shelf.installed().into_iter().find(|model| model.hash() == card.backbone_hash);
        let found = self.shelf.find(twin.as_ref().map_or(&card.backbone, |twin| &twin.name), Kind::Encoder)?;
        twin.ok_or_else(|| fixable!("This classifier was trained on other weights than those of {0}. Remove {0}, then fetch or add the original.", found.name))
    }

    /// What training can start from: a classifier, or an encoder as it was published.
    pub(crate) fn base(&self, name: &str, project: Option<&Project>) -> Result<Arc<Model>> {
        let in_project = project.map(|project| project.classifier(name)).transpose()?.flatten().is_some();
        if name == STARTER || in_project || Path::new(name).is_file() {
            return self.model(name, project);
        }
        self.published(name)
    }

    /// An encoder that has learned nothing from Edda, by its name or that of its repository.
    pub(crate) fn published(&self, name: &str) -> Result<Arc<Model>> {
        let listed = edda_models::catalog::entries().iter().find(|entry| entry.repository == name);
        let backbone = self.shelf.find(listed.map_or(name, |entry| &entry.name), Kind::Encoder)?;
        let checkpoint = Checkpoint::untrained(backbone.name.clone(), backbone.hash().into());
        Ok(Arc::new(Model { hash: backbone.hash().into(), checkpoint, backbone, loaded: Mutex::default() }))
    }

    /// The file holds weights and hashes, and no text.
    pub fn export_classifier(&self, project: &Project, name: &str, to: &Path) -> Result<()> {
        crate::output::must_differ(to, &[project.path()])?;
        edda_tables::write_whole(to, &weights(name, Some(project))?)
    }

    /// Returns the name that it was given: `name`, or else that of its file. The project is asked for
    /// only once the file is known to be sound.
    pub fn import_classifier<P: Borrow<Project>>(
        &self,
        project: impl FnOnce() -> Result<P>,
        from: &Path,
        name: Option<&str>,
    ) -> Result<String> {
        let bytes = std::fs::read(from)
            .or_fixable(|cause| format!("Cannot read {}: {cause}. Check the path.", from.display()))?;
        Checkpoint::from_bytes(&bytes)?;
        let name = name.map_or_else(|| from.file_stem().unwrap_or_default().to_string_lossy().into(), String::from);
        check_name(&name)?;
        project()?.borrow().add_classifier(&name, &bytes, None, &[])?;
        Ok(name)
    }

    pub fn remove_classifier(&self, project: &Project, name: &str) -> Result<()> {
        if project.setting::<String>(crate::workbench::CLASSIFIER)?.as_deref() == Some(name) {
            return Err(fixable!(
                "The project's stances come from \"{name}\". Analyse it with another classifier first."
            ));
        }
        project.remove_classifier(name)
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name == STARTER {
        return Err(fixable!("A classifier cannot be named \"{name}\". Choose another name."));
    }
    Ok(())
}

pub(crate) fn card(name: &str, project: Option<&Project>) -> Result<edda_ren::Card> {
    edda_ren::Card::read(&weights(name, project)?)
}
