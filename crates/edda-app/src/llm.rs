//! The running LLM, with the prompts that are put to it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use edda_augment::Prompted;
use edda_augment::prompts::{self, Prompts, Replacements, Step};
use edda_augment::vote::Bias;
use edda_core::{OrFixable, Progress, Result, fixable};
use edda_llm::{Llm, LocalLlm, ServerLlm};
use edda_models::{Installed, Kind};
use edda_store::Origin;
use serde_json::json;

use crate::{Choice, Edda, lock};

pub(crate) const DEFAULT_LLM: &str = "smollm2-1.7b";
/// Enough rows to fill the LLM's batch.
pub(crate) const LLM_BATCH: usize = 64;

pub(crate) struct Writer {
    llm: Arc<dyn Llm>,
    prompts: Prompts,
    hash: String,
}

impl Writer {
    pub fn prompted(&self) -> Prompted<'_> {
        Prompted { llm: &*self.llm, prompts: &self.prompts }
    }

    /// What the results of these steps depend on.
    pub fn origin(&self, steps: &[Step]) -> Origin {
        json!({"llm": self.hash, "prompts": self.prompts.fingerprint(steps)})
    }
}

impl Edda {
    pub(crate) fn writer(&self, choice: &Choice) -> Result<Writer> {
        let prompts = Prompts::new(&choice.prompts)?;
        if !choice.servers.is_empty() {
            let llm = ServerLlm::connect(
                &choice.servers,
                &choice.llm,
                std::env::var("EDDA_LLM_KEY").ok(),
                &Progress::default(),
            )?;
            return Ok(Writer { hash: llm.identity(), llm: Arc::new(llm), prompts });
        }
        let model = self.shelf.find(&choice.llm, Kind::Llm)?;
        Ok(Writer { llm: self.llm(&model)?, prompts, hash: model.hash().into() })
    }

    /// One LLM runs at a time, and stays loaded for the next request.
    pub(crate) fn llm(&self, model: &Installed) -> Result<Arc<LocalLlm>> {
        let mut running = lock(&self.llm);
        let same = running.take().filter(|(hash, _)| hash == model.hash()).map(|(_, llm)| llm);
        let llm = match same {
            Some(llm) => llm,
            None => Arc::new(LocalLlm::start(&std::env::current_exe()?, &model.weights())?),
        };
        Ok(running.insert((model.hash().into(), llm)).1.clone())
    }
}

/// A prompt's bias is measured when it is first needed.
pub(crate) fn once(cell: &OnceLock<Bias>, measure: impl FnOnce() -> Result<Bias>) -> Result<Bias> {
    match cell.get() {
        Some(bias) => Ok(*bias),
        None => measure().map(|bias| *cell.get_or_init(|| bias)),
    }
}

/// The prompts that `set` names: `compact`, `paper`, or a folder with a file for each step to replace.
pub fn read_prompts(set: &str) -> Result<Replacements> {
    match set {
        "compact" => return Ok(Replacements::new()),
        "paper" => return Ok(prompts::paper()),
        _ => {}
    }
    let files = Step::ALL.map(|step| (step, Path::new(set).join(step.compact().0)));
    let read = files.iter().filter(|(_, path)| path.exists()).map(|(step, path)| {
        Ok((
            *step,
            std::fs::read_to_string(path).or_fixable(|cause| format!("Cannot read {}: {cause}.", path.display()))?,
        ))
    });
    let replacements: Replacements = read.collect::<Result<_>>()?;
    if replacements.is_empty() {
        return Err(fixable!("{set} holds no prompt. Give compact, paper, or a folder with files such as write.toml."));
    }
    Ok(replacements)
}
