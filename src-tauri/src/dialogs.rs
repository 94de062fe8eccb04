//! Commands that ask for a place in a native dialog. Only these write a file, so the page itself
//! can never choose where. Each returns `None` if the analyst backs out.

use std::path::{Path, PathBuf};

use edda_app::store::Filter;
use edda_app::workbench::{JobKind, write_whole};
use edda_core::{Result, fixable};
use specta::specta;
use tauri::{Window, command};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};
use tokio::task::block_in_place;

use crate::commands::Bench;

const DATA: [&str; 12] = ["csv", "tsv", "txt", "docx", "pdf", "xlsx", "xlsm", "xls", "ods", "json", "jsonl", "ndjson"];

fn dialog(window: &Window, title: &str) -> FileDialogBuilder<tauri::Wry> {
    window.dialog().file().set_parent(window).set_title(title)
}

fn chosen(place: Option<FilePath>) -> Option<PathBuf> {
    place?.into_path().ok()
}

fn pick(window: &Window, title: &str, kind: &str, extensions: &[&str]) -> Option<PathBuf> {
    chosen(block_in_place(|| {
        dialog(window, title).add_filter(kind, extensions).add_filter("All files", &["*"]).blocking_pick_file()
    }))
}

/// Asks where to save, beginning at `suggested`, and then runs `write`.
fn save<T>(
    window: &Window,
    title: &str,
    suggested: &Path,
    write: impl FnOnce(&Path) -> Result<T>,
) -> Result<Option<T>> {
    let name = suggested.file_name().unwrap_or_default().to_string_lossy();
    let dialog = dialog(window, title).set_directory(suggested.parent().unwrap_or(suggested)).set_file_name(name);
    block_in_place(|| {
        let Some(mut path) = chosen(dialog.blocking_save_file()) else { return Ok(None) };
        if path.extension() != suggested.extension() {
            path.add_extension(suggested.extension().unwrap_or_default());
            // The dialog asked about replacing only the name as it was typed.
            if path.exists() {
                return Err(fixable!("{} already exists. Choose another name.", path.display()));
            }
        }
        write(&path).map(Some)
    })
}

#[command(async)]
#[specta]
pub fn choose_data(window: Window) -> Option<PathBuf> {
    pick(&window, "Choose a file of texts", "Spreadsheets and exports", &DATA)
}

#[command(async)]
#[specta]
pub fn choose_folder(window: Window) -> Option<PathBuf> {
    chosen(block_in_place(|| dialog(&window, "Choose a folder of documents").blocking_pick_folder()))
}

#[command(async)]
#[specta]
pub fn choose_project(window: Window) -> Option<PathBuf> {
    pick(&window, "Open a project", "Edda projects", &["edda"])
}

/// Makes a project for a data file, and returns where.
#[command(async)]
#[specta]
pub fn create_project(window: Window, bench: Bench<'_>, data: PathBuf, passphrase: String) -> Result<Option<PathBuf>> {
    save(&window, "Save the new project", &data.with_extension("edda"), |path| {
        bench.create(path, &passphrase.into()).map(|()| path.into())
    })
}

/// Returns how many rows were written.
#[command(async)]
#[specta]
pub fn export_rows(window: Window, bench: Bench<'_>, filter: Filter, extension: String) -> Result<Option<u32>> {
    let project = bench.project()?;
    let name = format!("{} stances.{extension}", project.path().file_stem().unwrap_or_default().to_string_lossy());
    save(&window, "Export rows", &project.path().with_file_name(name), |path| bench.export(&filter, path))
}

/// Returns what the analyst should know of it.
#[command(async)]
#[specta]
pub fn save_report(window: Window, bench: Bench<'_>, report: edda_app::Report) -> Result<Option<Vec<String>>> {
    save(&window, "Save the report", &bench.project()?.path().with_extension("html"), |path| bench.report(report, path))
}

/// Returns where it was saved.
#[command(async)]
#[specta]
pub fn save_chart(window: Window, bench: Bench<'_>, name: String, bytes: Vec<u8>) -> Result<Option<PathBuf>> {
    save(&window, "Save the chart", &bench.project()?.path().with_file_name(name), |path| {
        write_whole(path, &bytes).map(|()| path.into())
    })
}

/// Adds the models in a folder, or one GGUF file, and returns their names.
#[command(async)]
#[specta]
pub fn add_models(window: Window, bench: Bench<'_>, folder: bool) -> Result<Option<Vec<String>>> {
    let path = match folder {
        true => chosen(block_in_place(|| dialog(&window, "Choose a folder with models").blocking_pick_folder())),
        false => pick(&window, "Choose a model file", "GGUF models", &["gguf"]),
    };
    block_in_place(|| {
        path.map(|path| bench.run(JobKind::Models, |progress| bench.edda.add_models(&path, None, progress))).transpose()
    })
}

/// Copies every installed model to a folder, and returns their names.
#[command(async)]
#[specta]
pub fn bundle_models(window: Window, bench: Bench<'_>) -> Result<Option<Vec<String>>> {
    block_in_place(|| {
        let folder = chosen(dialog(&window, "Choose where to put the models").blocking_pick_folder());
        let bundle = |folder: PathBuf| {
            bench.run(JobKind::Models, |progress| bench.edda.bundle_models(&[], &folder.join("Edda models"), progress))
        };
        folder.map(bundle).transpose()
    })
}

/// Returns where it was saved.
#[command(async)]
#[specta]
pub fn export_classifier(window: Window, bench: Bench<'_>, name: String) -> Result<Option<PathBuf>> {
    let project = bench.project()?;
    let suggested = project.path().with_file_name(format!("{name}.safetensors"));
    save(&window, "Export the classifier", &suggested, |path| {
        bench.edda.export_classifier(&project, &name, path).map(|()| path.into())
    })
}

/// Returns the name that it was given.
#[command(async)]
#[specta]
pub fn import_classifier(window: Window, bench: Bench<'_>) -> Result<Option<String>> {
    let path = pick(&window, "Import a classifier", "Edda classifiers", &["safetensors"]);
    block_in_place(|| path.map(|path| bench.edda.import_classifier(|| bench.project(), &path, None)).transpose())
}
