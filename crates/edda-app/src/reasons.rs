//! The main reasons: the passages behind a stance, grouped into the arguments that recur.

use std::collections::{BTreeMap, HashSet};

use edda_augment::prompts::Step;
use edda_core::clusters::clusters;
use edda_core::copies::Copies;
use edda_core::words::SIDE_WORDS;
use edda_core::{Progress, Result, Stance, fingerprint, words};
use edda_models::Kind;
use edda_ren::Embedder;
use edda_store::{Evidence, Filter, Origin, Project, REASONS, Row, TargetInfo};
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;

use crate::memo::Memo;
use crate::{Choice, Edda, scattered};

pub(crate) const EMBEDDER: &str = "minilm";
const SIDES: [Stance; 2] = [Stance::Favor, Stance::Against];
/// Of each side, at most this many rows are read.
const MOST_ROWS: usize = 300;
/// With fewer words of its own, as in "I oppose the toll", a passage gives no reason.
const FEWEST_WORDS: usize = 2;
const MOST_REASONS: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct Side {
    pub stance: Stance,
    pub rows: u32,
    /// How many distinct texts were read. A form letter is one.
    pub read: u32,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct Reason {
    /// Written by the LLM.
    pub name: String,
    /// One for each text that gives this reason, the most typical first.
    pub quotes: Vec<Quote>,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct Quote {
    pub row: u32,
    pub record: u32,
    pub passage: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reasons {
    /// Changes when a row comes, goes or changes sides.
    state: String,
    /// The models and the prompt behind them.
    pub origin: Origin,
    pub sides: Vec<Side>,
}

/// The rows on each side, and their state.
fn sides(project: &Project, target: u32) -> Result<([Vec<u32>; 2], String)> {
    let [favor, against] = SIDES
        .map(|stance| project.all_row_ids(&Filter { target: Some(target), stance: Some(stance), ..Filter::default() }));
    let rows = [favor?, against?];
    let state = fingerprint([json!([&rows, project.shown_origin()?]).to_string()]);
    Ok((rows, state))
}

/// The reasons that were last found for a target, if they still hold.
pub(crate) fn stored(project: &Project, target: u32) -> Result<Option<Reasons>> {
    let (mut all, (_, state)) =
        (project.setting::<BTreeMap<u32, Reasons>>(REASONS)?.unwrap_or_default(), sides(project, target)?);
    Ok(all.remove(&target).filter(|reasons| reasons.state == state))
}

impl Edda {
    pub(crate) fn reasons(
        &self,
        project: &Project,
        choice: &Choice,
        target: &TargetInfo,
        progress: &Progress,
    ) -> Result<Reasons> {
        progress.begin("Loading the models", 0);
        let embedder = self.shelf.find(EMBEDDER, Kind::Embedder)?;
        let (writer, analyst) = (self.writer(choice)?, self.analyst(choice, false, Some(project))?);
        let origin = json!({"embedder": embedder.hash(), "named_by": writer.origin(&[Step::Name])});
        if let Some(reasons) = stored(project, target.id)?.filter(|reasons| reasons.origin == origin) {
            return Ok(reasons);
        }
        let memo = Memo::new(json!({"kind": "evidence", "for": project.shown_origin()?, "by": analyst.origin()}));
        let (embedder, (ids, state)) = (Embedder::load(&embedder.folder)?, sides(project, target.id)?);
        let mut reasons = Reasons { state, origin, sides: Vec::new() };
        for (stance, ids) in izip!(SIDES, ids) {
            let rows = distinct(project.rows(&scattered(ids.iter().copied(), MOST_ROWS))?, stance);
            progress.begin(
                format!("Finding the reasons {}", if stance == Stance::Favor { "in favor" } else { "against" }),
                rows.len(),
            );
            let (mut quotes, mut vectors) = (Vec::new(), Vec::new());
            for batch in rows.chunks(16) {
                let pairs = batch.iter().map(|row| row.pair.clone()).collect_vec();
                let found = memo.get(Some(project), &pairs, &progress.quiet(), |pairs| {
                    let passages =
                        analyst.evidence(&pairs.iter().map(|pair| (pair, stance)).collect_vec(), progress)?;
                    Ok(passages.into_iter().map(|passage| Evidence { passage }).collect())
                })?;
                for (row, evidence) in izip!(batch, found) {
                    let passage = evidence.passage.unwrap_or_default();
                    if let Some(argument) = argument(&passage, &target.name) {
                        vectors.push(embedder.embed(&argument)?);
                        quotes.push(Quote { row: row.id, record: row.record, passage });
                    }
                }
                progress.advance(batch.len())?;
            }
            let groups =
                clusters(&vectors).into_iter().filter(|group| group.len() > 1).take(MOST_REASONS).collect_vec();
            let passages =
                groups.iter().map(|group| group.iter().map(|at| quotes[*at].passage.as_str()).collect()).collect_vec();
            progress.begin("Naming the reasons", groups.len());
            let named = izip!(writer.prompted().name(&target.name, stance, &passages, progress)?, groups);
            let named = named
                .map(|(name, group)| Reason { name, quotes: group.into_iter().map(|at| quotes[at].clone()).collect() });
            reasons.sides.push(Side {
                stance,
                rows: ids.len() as u32,
                read: rows.len() as u32,
                reasons: named.collect(),
            });
        }
        let mut all = project.setting::<BTreeMap<u32, Reasons>>(REASONS)?.unwrap_or_default();
        all.insert(target.id, reasons.clone());
        project.set(REASONS, &all).map(|()| reasons)
    }
}

/// One row for each form letter. Where a person overruled the model, it has no passage to show.
fn distinct(mut rows: Vec<Row>, stance: Stance) -> Vec<Row> {
    let (mut copies, mut seen) = (Copies::default(), HashSet::new());
    rows.retain(|row| {
        row.verdict.as_ref().is_some_and(|verdict| verdict.stance() == Some(stance))
            && copies.add(&row.pair.text).is_none_or(|letter| seen.insert(letter))
    });
    rows
}

/// A passage without the target's words, which would group it with all that happen to name the target.
fn argument(passage: &str, target: &str) -> Option<String> {
    let of_target = words::stems(target);
    let own = words::split(passage).into_iter().filter(|word| words::stems(word).is_disjoint(&of_target)).collect_vec();
    let telling =
        own.iter().filter(|word| !words::stems(word).is_empty() && !SIDE_WORDS.concat().contains(&word.as_str()));
    (telling.count() >= FEWEST_WORDS).then(|| own.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saying_the_target_again_is_no_argument() {
        assert_eq!(argument("I oppose the road toll!", "Road tolls"), None);
        assert_eq!(argument("The toll hurts small shops.", "Road tolls").unwrap(), "the hurts small shops");
    }
}
