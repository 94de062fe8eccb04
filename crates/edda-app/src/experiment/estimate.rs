//! What a grid has still to do, and about how long that takes.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};
use serde_json::json;

use super::Grid;
use super::arm::{Arm, Method, Reading};
use super::split::Split;
use crate::cost;

/// The tokens of a rule, and of the words around a text in a prompt.
const RULE_TOKENS: f64 = 35.0;
/// How much slower it is to train all weights than adapters.
const ALL_WEIGHTS: f64 = 4.0;

pub struct Task {
    pub name: String,
    /// `None` for a run that is done.
    pub seconds: Option<f64>,
}

/// What the LLM does once for many runs, as if none of it were done, and then each run.
pub(super) fn tasks(grid: &Grid) -> Vec<Task> {
    let recipe = &grid.recipe;
    let is_waiting = |split: usize, arm: usize| {
        let mut runs = grid.runs.iter().filter(|run| (run.split, run.arm) == (split, arm)).peekable();
        runs.peek().is_none() || runs.any(|run| run.outcome.is_none())
    };
    let (mut shared, mut places) = (Vec::<Task>::new(), HashMap::new());
    for (split, arm) in
        iproduct!(0..grid.splits.len(), 0..recipe.arms.len()).filter(|(split, arm)| is_waiting(*split, *arm))
    {
        for (key, work, seconds) in llm_work(&grid.splits[split], &recipe.arms[arm]) {
            let task = Task { name: format!("{}: {work}", grid.splits[split].name), seconds: Some(seconds) };
            let place = *places.entry((split, key)).or_insert(shared.len());
            match shared.get_mut(place) {
                Some(earlier) if earlier.seconds < task.seconds => *earlier = task,
                Some(_) => {}
                None => shared.push(task),
            }
        }
    }
    let runs = grid.runs.iter().map(|run| {
        let (split, arm) = (&grid.splits[run.split], &recipe.arms[run.arm]);
        Task {
            name: format!("{}: {}, seed {}", split.name, arm.name, run.seed),
            seconds: run.outcome.is_none().then(|| training(split, arm)),
        }
    });
    shared.into_iter().chain(runs).collect()
}

/// Each piece with a key that it shares with the pieces that contain it, a name, and its seconds.
fn llm_work(split: &Split, arm: &Arm) -> Vec<(String, String, f64)> {
    let (source, count) = (&arm.generate, arm.generate.count);
    let rows = json!([
        source.method,
        source.file,
        source.aim,
        source.labelling,
        source.swap_chance,
        source.senticnet,
        arm.llm
    ]);
    let reading =
        |tokens: f64, rows: usize, rules: bool| cost::llm(tokens + if rules { RULE_TOKENS * rows as f64 } else { 0.0 });
    let (generated, method) = (f64::from(count) * cost::generated_tokens(&split.train), json!(source.method));
    let method = method.as_str().unwrap_or_default().to_uppercase();
    let mut work = Vec::new();
    if count > 0 && matches!(source.method, Method::Edda | Method::Tdda) {
        work.push((json!(["write", rows]), format!("{count} rows by {method}"), cost::generating(count, &split.train)));
        work.extend(
            source
                .voters
                .iter()
                .map(|llm| (json!([llm, rows]), format!("{llm}'s votes on them"), cost::llm(generated))),
        );
    }
    if arm.rationales != Reading::None {
        let all = split.train.iter().chain(&split.dev).chain(&split.test).unique_by(|case| &case.pair).collect_vec();
        // The targets of one text share its part of the prompt.
        let seconds = reading(cost::tokens(all.iter().copied().unique_by(|case| &case.pair.text)), all.len(), true);
        work.push((json!(["rules", arm.llm]), format!("rationales for {} rows", all.len()), seconds));
        let seconds = reading(generated, count as usize, true);
        work.extend(
            (count > 0).then(|| (json!(["rules", rows]), format!("rationales for {count} {method} rows"), seconds)),
        );
    }
    let seconds = reading(cost::tokens(&split.test), split.test.len(), arm.if_then);
    let kind = if arm.if_then { "rules" } else { "verdicts" };
    work.extend(arm.judges.iter().map(|llm| (json!(["judge", llm, kind]), format!("{llm}'s {kind}"), seconds)));
    work.into_iter().map(|(key, name, seconds)| (format!("{key} {}", arm.prompts), name, seconds)).collect()
}

fn training(split: &Split, arm: &Arm) -> f64 {
    if !arm.judges.is_empty() {
        return 0.0;
    }
    let (epochs, count) = (f64::from(arm.training.epochs), f64::from(arm.generate.count));
    let rule = if arm.rationales == Reading::None { 0.0 } else { RULE_TOKENS };
    let tokens = |cases: &[_]| cost::tokens(cases) + rule * cases.len() as f64;
    let learned = tokens(&split.train) + count * (cost::generated_tokens(&split.train) + rule);
    let slowness = if arm.training.all_weights { ALL_WEIGHTS } else { 1.0 };
    slowness * cost::training(epochs * learned) + cost::judging(epochs * tokens(&split.dev) + tokens(&split.test))
}
