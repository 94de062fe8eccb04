//! The report: one HTML file that needs no other, and runs no script.

use std::path::Path;

use edda_augment::prompts::Step;
use edda_core::statistics::{Agreement, Denominator};
use edda_core::{Error, Progress, Result, fixable};
use edda_store::{Breakdown, Project};
use itertools::Itertools;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;

use crate::reasons::{self, Reasons};
use crate::totals::{Count, Ledger, Question, SMALLEST_GROUP, Total};
use crate::{Choice, Edda, classifiers, output};

/// Of more targets than this, the report has those with the most rows.
const MOST_TARGETS: usize = 20;
const QUOTES_A_REASON: usize = 3;

#[derive(Debug, Clone, Copy, Deserialize, Type)]
pub struct Report {
    pub question: Question,
    pub reasons: bool,
    /// Without these, no word of anyone's text is in the report.
    pub quotes: bool,
}

#[derive(Serialize)]
struct Chapter<'a> {
    total: &'a Total,
    /// Each with its title.
    breakdowns: Vec<(&'a str, Vec<&'a Total>)>,
    /// How many there are, how many rows are copies of them, and the shares with each counted once.
    form_letters: Option<(usize, usize, &'a Total)>,
    agreement: Option<Agreement>,
    reasons: Option<Reasons>,
}

impl Edda {
    pub fn report(
        &self,
        project: &Project,
        choice: &Choice,
        report: Report,
        to: &Path,
        progress: &Progress,
    ) -> Result<()> {
        output::must_differ(to, &[project.path()])?;
        if !to
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm"))
        {
            return Err(fixable!("A report is a web page. Give {} the ending .html.", to.display()));
        }
        progress.begin("Counting", 0);
        let (contents, Question { denominator, count }) = (project.contents()?, report.question);
        let columns = contents.columns.iter().filter(|column| column.is_group && count != Count::Author(column.id));
        let by = columns.map(|column| (column.name.as_str(), Breakdown::Column(column.id)));
        let (titles, by): (Vec<_>, Vec<_>) = by.chain(contents.dated.then_some(("month", Breakdown::Month))).unzip();
        let mut ledger = Ledger::of_project(project, None, &by, count, progress)?;
        if ledger.totals(None, denominator).is_empty() {
            return Err(fixable!("{} has no row with a stance yet. Analyse it first.", project.path().display()));
        }
        ledger.protect_small_groups();
        let by_text = Ledger::of_project(project, None, &[], Count::Text, progress)?;
        let (totals, distinct) = (ledger.totals(None, denominator), by_text.totals(None, denominator));
        let groups = (0..by.len()).map(|by| ledger.totals(Some(by), denominator)).collect_vec();

        let (mut chapters, mut missing) = (Vec::new(), None);
        for target in &contents.targets {
            let is_its = |total: &&Total| total.target == target.name;
            let Some(total) = totals.iter().find(is_its).filter(|_| chapters.len() < MOST_TARGETS) else { continue };
            let reasons = match report.reasons.then(|| self.reasons(project, choice, target, progress)) {
                Some(Err(Error::MissingModel(name))) => {
                    let earlier = reasons::stored(project, target.id)?;
                    missing = missing.or(earlier.is_none().then_some(name));
                    earlier
                }
                found => found.transpose()?,
            };
            let reasons = reasons.map(publishable);
            let breakdowns =
                titles.iter().zip(&groups).map(|(title, totals)| (*title, totals.iter().filter(is_its).collect_vec()));
            let (letters, copies) = by_text.form_letters(&target.name);
            chapters.push(Chapter {
                total,
                breakdowns: breakdowns.filter(|(_, totals)| totals.len() > 1).collect(),
                // Fewer copies could be singled out by comparing the two counts.
                form_letters: distinct
                    .iter()
                    .find(is_its)
                    .filter(|_| copies >= SMALLEST_GROUP)
                    .map(|total| (letters, copies, total)),
                agreement: ledger.agreement(Some(&target.name)),
                reasons,
            });
        }
        if let Some(name) = &missing {
            progress.tell(format!(
                "Main reasons are missing from the report, because the model {name} is not on this computer."
            ));
        }
        let page = json!({
            "title": project.path().file_stem().unwrap_or_default().to_string_lossy(),
            "records": contents.records,
            "chapters": chapters,
            "other_targets": totals.len() - chapters.len(),
            "addressed": denominator == Denominator::Addressed,
            "unit": match count {
                Count::Submission => "submission",
                Count::Text => "distinct text",
                Count::Author(_) => "author",
            },
            "weighted": ledger.weighted,
            "left_out": ledger.left_out,
            "waiting": ledger.waiting(),
            "quotes": if report.quotes { QUOTES_A_REASON } else { 0 },
            "methods": self.methods(project, choice, contents.files)?,
        });
        edda_tables::write_whole(to, render(&page)?.as_bytes())
    }

    /// The models and prompts behind the stances that the project shows.
    fn methods(&self, project: &Project, choice: &Choice, files: Vec<String>) -> Result<serde_json::Value> {
        let origin = project.shown_origin()?.unwrap_or_default();
        let own = project.classifiers()?.into_iter().find(|classifier| origin["classifier"] == classifier.hash);
        let is_starter = origin["classifier"] == classifiers::hash(crate::STARTER, None)?;
        let name = own.as_ref().map(|own| own.name.as_str()).or(is_starter.then_some(crate::STARTER));
        let card = name.map(|name| classifiers::card(name, Some(project))).transpose()?;
        let models = self.shelf.installed().into_iter().map(|model| (model.hash().to_string(), model.name));
        Ok(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "files": files,
            "origin": origin,
            "classifier": name,
            "training": own.as_ref().map(|own| &own.training),
            "card": card.map(|card| json!({"backbone": card.backbone, "backbone_hash": card.backbone_hash, "hypothesis": card.hypothesis})),
            "names": models.collect::<std::collections::HashMap<_, _>>(),
            "prompt": choice.prompts.get(&Step::Name).map_or(Step::Name.compact().1, String::as_str),
        }))
    }
}

/// A reason that few people gave is left out, like a small group.
fn publishable(mut reasons: Reasons) -> Reasons {
    for side in &mut reasons.sides {
        side.reasons.retain(|reason| reason.quotes.iter().map(|quote| quote.record).unique().count() >= SMALLEST_GROUP);
    }
    reasons
}

/// The template's name makes every value escaped.
fn render(page: &serde_json::Value) -> Result<String> {
    let mut engine = minijinja::Environment::new();
    engine.add_filter("percent", |share: f64| format!("{:.0}%", 100.0 * share));
    engine.add_filter("along", |share: f64| format!("{:.2}%", 100.0 * share));
    engine.add_filter("decimal", |figure: f64| format!("{figure:.2}"));
    engine.add_template("style.css", include_str!("style.css"))?;
    engine.add_template("methods.html", include_str!("methods.html"))?;
    Ok(engine.render_named_str("report.html", include_str!("report.html"), Serde(page))?)
}
