//! Choosing targets.

use edda_core::{Pair, Result, Verdict, screen, words};
use edda_models::Kind;
use edda_ren::Embedder;
use itertools::Itertools;
use serde::Serialize;
use specta::Type;

use super::{JobKind, Workbench};
use crate::input::tidy_targets;
use crate::reasons::EMBEDDER;

const TEXTS_READ: u32 = 48;
/// The cosine from which two phrases count as the same target.
const NEAR_SYNONYM: f32 = 0.72;
const SUGGESTIONS: usize = 12;

#[derive(Debug, PartialEq, Serialize, Type)]
pub struct Suggestion {
    pub target: String,
    /// Other wordings that were merged into it.
    pub also: Vec<String>,
    /// How many texts argue about it, of how many that were read.
    pub texts: u32,
    pub of: u32,
}

impl Workbench {
    pub fn set_targets(&self, column: u32, targets: &[String]) -> Result<()> {
        self.project()?.ask(column, &tidy_targets(targets)?)
    }

    /// What a column's texts argue about, by the decoder's target step over a sample of them.
    pub fn suggest_targets(&self, column: u32) -> Result<Vec<Suggestion>> {
        let project = self.project()?;
        self.run(JobKind::Suggest, |progress| {
            progress.begin("Loading the models", 0);
            let embedder = Embedder::load(&self.edda.shelf.find(EMBEDDER, Kind::Embedder)?.folder)?;
            let (writer, texts) =
                (self.edda.writer(&self.choice(&project)?)?, project.spread_of_texts(column, TEXTS_READ)?);
            let texts = texts.iter().map(String::as_str).filter(|text| screen::objection(text).is_none()).collect_vec();
            progress.begin("Reading a sample", texts.len());
            merge(&writer.prompted().targets(&texts, progress)?, |phrase| embedder.embed(phrase))
        })
    }

    /// Judges one sentence, and keeps nothing of it.
    pub fn try_pair(&self, pair: Pair) -> Result<Verdict> {
        let project = self.project()?;
        self.at_once(|progress| {
            let analyst = self.edda.analyst(&self.choice(&project)?, false, Some(&project))?;
            Ok(analyst.judge(None, &[pair], progress)?.remove(0))
        })
    }
}

/// Groups each text's phrases under the most common wording that means the same.
fn merge(named: &[Vec<String>], embed: impl Fn(&str) -> Result<Vec<f32>>) -> Result<Vec<Suggestion>> {
    let mentions = named
        .iter()
        .enumerate()
        .flat_map(|(text, phrases)| phrases.iter().map(move |phrase| (words::split(phrase), (phrase, text))));
    let wordings =
        mentions.into_group_map().into_values().sorted_by_key(|uses| (std::cmp::Reverse(uses.len()), uses[0].0));
    let mut groups: Vec<(Vec<f32>, Vec<_>)> = Vec::new();
    for uses in wordings {
        let vector = embed(uses[0].0)?;
        let is_near = |other: &[f32]| edda_core::clusters::dot(&vector, other) >= NEAR_SYNONYM;
        match groups.iter_mut().find(|(first, _)| is_near(first)) {
            Some((_, group)) => group.extend(uses),
            None => groups.push((vector, uses)),
        }
    }
    let suggestions = groups.iter().map(|(_, uses)| {
        let mut wordings =
            uses.iter().map(|(phrase, _)| phrase.to_string()).unique_by(|phrase| phrase.to_lowercase()).collect_vec();
        let texts = uses.iter().map(|(_, text)| text).unique().count() as u32;
        Suggestion { target: wordings.remove(0), also: wordings, texts, of: named.len() as u32 }
    });
    Ok(suggestions.sorted_by_key(|suggestion| std::cmp::Reverse(suggestion.texts)).take(SUGGESTIONS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_synonyms_merge_and_a_text_counts_once() {
        let named = [vec!["toll", "road toll"], vec!["toll", "parks"], vec!["Toll"]];
        let named = named.map(|phrases| phrases.into_iter().map(String::from).collect());
        let found =
            merge(&named, |phrase| Ok(if phrase == "parks" { vec![0.0, 1.0] } else { vec![1.0, 0.0] })).unwrap();
        assert_eq!(found[0], Suggestion { target: "toll".into(), also: vec!["road toll".into()], texts: 3, of: 3 });
        assert_eq!((found.len(), found[1].texts), (2, 1));
    }
}
