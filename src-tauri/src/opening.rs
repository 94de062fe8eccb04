//! The file that the system asks Edda to open. macOS sends it as an event, and not as an argument.

use std::sync::OnceLock;

use serde::Serialize;
use specta::{Type, specta};
use tauri::{AppHandle, RunEvent, command};

/// Kept, because the page may not be listening yet.
static FIRST: OnceLock<String> = OnceLock::new();

#[derive(Clone, Serialize, Type, tauri_specta::Event)]
pub struct Opened(pub String);

/// A file, or `--sample`.
#[command]
#[specta]
pub fn launch_argument() -> Option<String> {
    FIRST.get().cloned().or_else(|| std::env::args_os().nth(1).map(|argument| argument.to_string_lossy().into()))
}

#[cfg(target_os = "macos")]
pub fn watch(app: &AppHandle, event: RunEvent) {
    let RunEvent::Opened { urls } = event else { return };
    if let Some(path) = urls.iter().find_map(|url| url.to_file_path().ok()) {
        let path = path.to_string_lossy().into_owned();
        FIRST.get_or_init(|| path.clone());
        tauri_specta::Event::emit(&Opened(path), app).ok();
    }
}

#[cfg(not(target_os = "macos"))]
pub fn watch(_: &AppHandle, _: RunEvent) {}
