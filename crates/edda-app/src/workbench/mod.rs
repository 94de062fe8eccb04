//! The use cases of an open project, as the window offers them.

mod compare;
mod export;
mod importing;
mod improve;
mod preferences;
mod results;
mod review;
mod targets;
mod totals;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use compare::Comparison;
use edda_core::{Progress, Result, Status, fixable};
use edda_store::{ClassifierInfo, Contents, Deleted, Passphrase, Project};
pub use edda_tables::{Survey, write_whole};
pub use importing::Preview;
pub use improve::{ImprovePlan, ImproveSettings, Prompt};
use preferences::Preferences;
pub use preferences::Theme;
pub use results::Detail;
use serde::Serialize;
use specta::Type;
pub use targets::Suggestion;
pub use totals::Totals;

use crate::classifiers::{self, STARTER};
use crate::{Choice, Edda, ModelInfo, Precision, analyst, lock};

/// The keys of a project's settings.
pub(crate) const CLASSIFIER: &str = "classifier";
const PROMPTS: &str = "prompts";
const UNFINISHED_IMPROVE: &str = "unfinished_improve";
const GENERATION: &str = "generation";

pub struct Workbench {
    pub edda: Edda,
    project: Mutex<Option<Arc<Project>>>,
    job: Mutex<Option<(JobKind, Progress)>>,
    preferences: Mutex<Preferences>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum JobKind {
    Import,
    Suggest,
    Analyse,
    Improve,
    Report,
    /// Rewrites the project file.
    Rewrite,
    Models,
}

#[derive(Debug, Serialize, Type)]
pub struct Job {
    pub kind: JobKind,
    pub status: Status,
}

/// What there is to know before any project is open.
#[derive(Debug, Serialize, Type)]
pub struct Home {
    pub recent: Vec<PathBuf>,
    pub models: Vec<ModelInfo>,
    /// The LLM in use.
    pub llm: String,
    /// If there are any, the LLM runs there, and texts are sent to them.
    pub servers: Vec<String>,
    /// The models that the main job needs and that are not here yet.
    pub missing: Vec<String>,
    pub theme: Theme,
}

#[derive(Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub name: String,
    pub path: PathBuf,
    pub encrypted: bool,
    pub contents: Contents,
    /// The classifier in use.
    pub classifier: String,
    pub classifiers: Vec<ClassifierInfo>,
    /// An Improve that was stopped, and can go on.
    pub unfinished_improve: Option<ImproveSettings>,
}

impl Workbench {
    pub fn new() -> Result<Self> {
        let edda = Edda::new()?;
        let preferences = Mutex::new(Preferences::read(&edda.home));
        Ok(Self { edda, project: Mutex::default(), job: Mutex::default(), preferences })
    }

    pub fn home(&self) -> Result<Home> {
        let (models, llm, preferences) = (self.edda.models(), self.llm(), lock(&self.preferences).clone());
        let needed = [classifiers::card(STARTER, None)?.backbone, llm.clone(), crate::reasons::EMBEDDER.into()];
        let is_missing = |name: &String| models.iter().any(|model| model.name == *name && model.installed_mb.is_none());
        let (missing, recent) = (
            needed
                .into_iter()
                .filter(|name| is_missing(name) && (*name != llm || preferences.servers.is_empty()))
                .collect(),
            preferences.recent.into_iter().filter(|path| path.exists()),
        );
        Ok(Home {
            recent: recent.collect(),
            missing,
            models,
            llm,
            servers: preferences.servers,
            theme: preferences.theme,
        })
    }

    pub fn open(&self, path: &Path, passphrase: &Passphrase) -> Result<()> {
        self.switch_to(Some(Project::open(&std::path::absolute(path)?, passphrase)?))
    }

    /// An empty passphrase is none. The current one is asked for, so that a passer-by cannot change it.
    pub fn change_passphrase(&self, current: &Passphrase, new: &Passphrase) -> Result<()> {
        let path = self.project()?.path().to_path_buf();
        self.run(JobKind::Rewrite, |progress| {
            progress.begin("Rewriting the project", 0);
            let own = Project::open(&path, current)?;
            // Requests wait meanwhile, and Windows will not replace a file that is open.
            let mut open = lock(&self.project);
            *open = None;
            let changed = own.change_passphrase(new);
            *open = Some(Arc::new(Project::open(&path, new).or_else(|_| Project::open(&path, current))?));
            changed
        })
    }

    /// Deletes the responses that these rows belong to.
    pub fn delete(&self, rows: &[u32]) -> Result<Deleted> {
        let project = self.project()?;
        self.run(JobKind::Rewrite, |progress| {
            progress.begin("Deleting", 0);
            project.delete_records(&project.records_of(rows)?)
        })
    }

    pub fn close(&self) -> Result<()> {
        self.switch_to(None)
    }

    /// What the job of the last project has done is saved, and it can go on when that is opened again.
    fn switch_to(&self, project: Option<Project>) -> Result<()> {
        while let Some((_, progress)) = self.running().filter(|(kind, _)| *kind != JobKind::Models) {
            progress.cancel();
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        project.as_ref().inspect(|project| self.prefer(|preferences| preferences.opened(project.path())));
        *lock(&self.project) = project.map(Arc::new);
        Ok(())
    }

    pub fn overview(&self) -> Result<Option<Overview>> {
        let Ok(project) = self.project() else { return Ok(None) };
        Ok(Some(Overview {
            name: project.path().file_stem().unwrap_or_default().to_string_lossy().into(),
            path: project.path().into(),
            encrypted: project.is_encrypted(),
            contents: project.contents()?,
            classifier: self.choice(&project)?.classifier,
            classifiers: project.classifiers()?,
            unfinished_improve: project.setting(UNFINISHED_IMPROVE)?,
        }))
    }

    pub fn project(&self) -> Result<Arc<Project>> {
        lock(&self.project).clone().ok_or_else(|| fixable!("Open a project first."))
    }

    /// Rows then show this classifier's verdicts. Those of the last one are kept, so switching back is instant.
    pub fn use_classifier(&self, name: &str) -> Result<()> {
        let project = self.project()?;
        self.run(JobKind::Analyse, |_| {
            project.show(&analyst::fast_origin(&classifiers::hash(name, Some(&project))?, Precision::Int8))?;
            project.set(CLASSIFIER, &name)
        })
    }

    fn choice(&self, project: &Project) -> Result<Choice> {
        let servers = lock(&self.preferences).servers.clone();
        Ok(Choice { llm: self.llm(), servers, ..choice_of(project)? })
    }

    fn running(&self) -> Option<(JobKind, Progress)> {
        lock(&self.job).clone()
    }

    pub fn job(&self) -> Option<Job> {
        self.running().map(|(kind, progress)| Job { kind, status: progress.status() })
    }

    pub fn pause_job(&self, paused: bool) {
        self.running().inspect(|(_, progress)| progress.set_paused(paused));
    }

    pub fn cancel_job(&self) {
        self.running().inspect(|(_, progress)| progress.cancel());
    }

    /// Runs `work` as the job. There is one at a time, since each can fill the processor.
    pub fn run<T>(&self, kind: JobKind, work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
        struct Slot<'a>(&'a Workbench);
        impl Drop for Slot<'_> {
            fn drop(&mut self) {
                *lock(&self.0.job) = None;
            }
        }
        let progress = match &mut *lock(&self.job) {
            Some(_) => return Err(fixable!("Edda is busy with another job. Wait for it, or stop it.")),
            free => free.insert((kind, Progress::default())).1.clone(),
        };
        let _slot = Slot(self);
        work(&progress)
    }

    /// Runs something that the analyst is waiting for, with the job held back meanwhile.
    fn at_once<T>(&self, work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
        let job = self.running().filter(|(kind, _)| *kind != JobKind::Import).map(|(_, progress)| progress);
        job.unwrap_or_default().ahead_of(|| work(&Progress::default()))
    }
}

/// The classifier and the prompts that a project uses.
pub fn choice_of(project: &Project) -> Result<Choice> {
    let classifier = project.setting(CLASSIFIER)?.unwrap_or(STARTER.into());
    Ok(Choice { classifier, prompts: project.setting(PROMPTS)?.unwrap_or_default(), ..Choice::default() })
}
