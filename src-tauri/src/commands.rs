//! The page's commands. A use case blocks, so each runs where tokio allows that, off the window's thread.

use std::path::PathBuf;

use edda_app::store::{Breakdown, Deleted, Filter, Row, Share, Sort, StoredGenerated};
use edda_app::workbench::*;
use edda_app::{Device, Imported, Layout, Mapping, Step};
use edda_core::{Explanation, Label, Pair, Result, Verdict};
use specta::specta;
use tauri::command;
use tokio::task::block_in_place;

pub type Bench<'a> = tauri::State<'a, Workbench>;

#[command(async)]
#[specta]
pub fn home(bench: Bench<'_>) -> Result<Home> {
    block_in_place(|| bench.home())
}

#[command(async)]
#[specta]
pub fn set_theme(app: tauri::AppHandle, bench: Bench<'_>, theme: Theme) {
    crate::menu::apply_theme(&app, theme);
    block_in_place(|| bench.set_theme(theme));
}

#[command(async)]
#[specta]
pub fn overview(bench: Bench<'_>) -> Result<Option<Overview>> {
    block_in_place(|| bench.overview())
}

#[command(async)]
#[specta]
pub fn open_project(bench: Bench<'_>, path: PathBuf, passphrase: String) -> Result<()> {
    block_in_place(|| bench.open(&path, &passphrase.into()))
}

#[command(async)]
#[specta]
pub fn change_passphrase(bench: Bench<'_>, current: String, next: String) -> Result<()> {
    block_in_place(|| bench.change_passphrase(&current.into(), &next.into()))
}

#[command(async)]
#[specta]
pub fn delete_row(bench: Bench<'_>, row: u32) -> Result<Deleted> {
    block_in_place(|| bench.delete(&[row]))
}

#[command(async)]
#[specta]
pub fn delete_rows(bench: Bench<'_>, filter: Filter) -> Result<Deleted> {
    block_in_place(|| bench.delete(&bench.project()?.all_row_ids(&filter)?))
}

#[command(async)]
#[specta]
pub fn open_sample(bench: Bench<'_>) -> Result<()> {
    block_in_place(|| bench.open_sample())
}

#[command(async)]
#[specta]
pub fn close_project(bench: Bench<'_>) -> Result<()> {
    block_in_place(|| bench.close())
}

#[command]
#[specta]
pub fn job(bench: Bench<'_>) -> Option<Job> {
    bench.job()
}

#[command]
#[specta]
pub fn pause_job(bench: Bench<'_>, paused: bool) {
    bench.pause_job(paused);
}

#[command]
#[specta]
pub fn cancel_job(bench: Bench<'_>) {
    bench.cancel_job();
}

#[command(async)]
#[specta]
pub fn preview(bench: Bench<'_>, path: PathBuf, layout: Layout) -> Result<Preview> {
    block_in_place(|| bench.preview(&path, &layout))
}

#[command(async)]
#[specta]
pub fn check(bench: Bench<'_>, path: PathBuf, layout: Layout, mapping: Mapping) -> Result<Survey> {
    block_in_place(|| bench.check(&path, &layout, &mapping))
}

#[command(async)]
#[specta]
pub fn import_file(
    bench: Bench<'_>,
    path: PathBuf,
    layout: Layout,
    mapping: Mapping,
    label_target: String,
) -> Result<Imported> {
    block_in_place(|| bench.import(&path, &layout, &mapping, &label_target))
}

#[command(async)]
#[specta]
pub fn set_targets(bench: Bench<'_>, column: u32, targets: Vec<String>) -> Result<()> {
    block_in_place(|| bench.set_targets(column, &targets))
}

#[command(async)]
#[specta]
pub fn suggest_targets(bench: Bench<'_>, column: u32) -> Result<Vec<Suggestion>> {
    block_in_place(|| bench.suggest_targets(column))
}

#[command(async)]
#[specta]
pub fn try_pair(bench: Bench<'_>, pair: Pair) -> Result<Verdict> {
    block_in_place(|| bench.try_pair(pair))
}

#[command(async)]
#[specta]
pub fn analyse(bench: Bench<'_>) -> Result<()> {
    block_in_place(|| bench.analyse())
}

#[command(async)]
#[specta]
pub fn count(bench: Bench<'_>, filter: Filter) -> Result<u32> {
    block_in_place(|| bench.project()?.count(&filter))
}

#[command(async)]
#[specta]
pub fn page(bench: Bench<'_>, filter: Filter, sort: Sort, offset: u32, limit: u32) -> Result<Vec<Row>> {
    block_in_place(|| bench.page(&filter, sort, offset, limit))
}

#[command(async)]
#[specta]
pub fn shares(bench: Bench<'_>, filter: Filter, by: Option<Breakdown>) -> Result<Vec<Share>> {
    block_in_place(|| bench.project()?.shares(&filter, by))
}

#[command(async)]
#[specta]
pub fn detail(bench: Bench<'_>, row: u32) -> Result<Detail> {
    block_in_place(|| bench.detail(row))
}

#[command(async)]
#[specta]
pub fn evidence(bench: Bench<'_>, row: u32) -> Result<Option<String>> {
    block_in_place(|| bench.evidence(row))
}

#[command(async)]
#[specta]
pub fn explain(bench: Bench<'_>, row: u32) -> Result<Option<Explanation>> {
    block_in_place(|| bench.explain(row))
}

#[command(async)]
#[specta]
pub fn review_queue(bench: Bench<'_>, target: Option<u32>, seen: Vec<u32>) -> Result<Vec<Row>> {
    block_in_place(|| bench.review_queue(target, &seen))
}

#[command(async)]
#[specta]
pub fn correct(bench: Bench<'_>, row: u32, label: Option<Label>) -> Result<()> {
    block_in_place(|| bench.project()?.correct(row, label))
}

#[command(async)]
#[specta]
pub fn improve_plan(bench: Bench<'_>, settings: Option<ImproveSettings>) -> Result<ImprovePlan> {
    block_in_place(|| bench.improve_plan(settings))
}

#[command(async)]
#[specta]
pub fn improve(bench: Bench<'_>, settings: ImproveSettings) -> Result<String> {
    block_in_place(|| bench.improve(&settings))
}

#[command(async)]
#[specta]
pub fn forget_unfinished_improve(bench: Bench<'_>) -> Result<()> {
    block_in_place(|| bench.forget_unfinished_improve())
}

#[command(async)]
#[specta]
pub fn generated(bench: Bench<'_>, generation: u32) -> Result<Vec<StoredGenerated>> {
    block_in_place(|| bench.project()?.generated(generation))
}

#[command(async)]
#[specta]
pub fn variety(bench: Bench<'_>, generation: u32) -> Result<edda_app::Variety> {
    block_in_place(|| bench.variety(generation))
}

#[command(async)]
#[specta]
pub fn reject_generated(bench: Bench<'_>, id: u32, rejected: bool) -> Result<()> {
    block_in_place(|| bench.project()?.reject_generated(id, rejected))
}

#[command(async)]
#[specta]
pub fn compare(bench: Bench<'_>, before: String, after: String) -> Result<Comparison> {
    block_in_place(|| bench.compare(&before, &after))
}

#[command(async)]
#[specta]
pub fn prompts(bench: Bench<'_>) -> Result<Vec<Prompt>> {
    block_in_place(|| bench.prompts())
}

#[command(async)]
#[specta]
pub fn set_prompt(bench: Bench<'_>, step: Step, source: Option<String>) -> Result<()> {
    block_in_place(|| bench.set_prompt(step, source))
}

#[command(async)]
#[specta]
pub fn use_classifier(bench: Bench<'_>, name: String) -> Result<()> {
    block_in_place(|| bench.use_classifier(&name))
}

#[command(async)]
#[specta]
pub fn remove_classifier(bench: Bench<'_>, name: String) -> Result<()> {
    block_in_place(|| bench.edda.remove_classifier(&*bench.project()?, &name))
}

#[command(async)]
#[specta]
pub fn device(bench: Bench<'_>) -> Result<Device> {
    block_in_place(|| bench.edda.device())
}

#[command(async)]
#[specta]
pub fn fetch_models(bench: Bench<'_>, names: Vec<String>) -> Result<()> {
    block_in_place(|| {
        bench.run(JobKind::Models, |progress| names.iter().try_for_each(|name| bench.edda.fetch_model(name, progress)))
    })
}

#[command(async)]
#[specta]
pub fn verify_model(bench: Bench<'_>, name: String) -> Result<()> {
    block_in_place(|| bench.run(JobKind::Models, |progress| bench.edda.verify_models(Some(&name), progress).map(drop)))
}

#[command(async)]
#[specta]
pub fn remove_model(bench: Bench<'_>, name: String) -> Result<()> {
    block_in_place(|| bench.run(JobKind::Models, |_| bench.edda.remove_model(&name)))
}

#[command(async)]
#[specta]
pub fn use_servers(bench: Bench<'_>, servers: Vec<String>) -> Result<()> {
    block_in_place(|| bench.use_servers(servers))
}

#[command(async)]
#[specta]
pub fn use_llm(bench: Bench<'_>, name: String) {
    block_in_place(|| bench.use_llm(&name));
}
