//! The native menu. The page does what each item says.

use edda_app::workbench::Theme;
use serde::Serialize;
use specta::Type;
use tauri::AppHandle;
use tauri::menu::{AboutMetadata, Menu, MenuItem, SubmenuBuilder};

/// The id of the item that was chosen.
#[derive(Clone, Serialize, Type, tauri_specta::Event)]
pub struct Chosen(pub String);

pub fn build(app: &AppHandle) -> tauri::Result<Menu<tauri::Wry>> {
    let item =
        |id: &str, title: &str, key: &str| MenuItem::with_id(app, id, title, true, Some(format!("CmdOrCtrl+{key}")));
    let about = AboutMetadata {
        name: Some("Edda".into()),
        version: Some(env!("CARGO_PKG_VERSION").into()),
        ..Default::default()
    };
    let file = SubmenuBuilder::new(app, "&File")
        .items(&[&item("new", "New project from a file…", "N")?, &item("open", "Open project…", "O")?])
        .text("folder", "New project from a folder of documents…")
        .text("example", "Open the sample project")
        .separator()
        .items(&[&item("add", "Add a file…", "I")?, &item("export", "Export…", "E")?, &item("report", "Report…", "P")?])
        .text("passphrase", "Passphrase…")
        .separator()
        .item(&item("close", "Close project", "W")?)
        .quit();
    let edit = SubmenuBuilder::new(app, "&Edit").undo().redo().separator().cut().copy().paste().select_all();
    let mut view = SubmenuBuilder::new(app, "&View");
    for (title, key) in
        ["Targets", "Results", "Review", "Improve", "Sample", "Totals", "Reasons", "Models"].into_iter().zip(1..)
    {
        view = view.item(&item(&title.to_lowercase(), title, &format!("{key}"))?);
    }
    let view = view.separator().text("light", "Light").text("dark", "Dark").text("system", "Follow the system");

    let menu = Menu::new(app)?;
    // macOS shows the first menu under the program's name.
    if cfg!(target_os = "macos") {
        menu.append(&SubmenuBuilder::new(app, "Edda").hide().quit().build()?)?;
    }
    menu.append_items(&[
        &file.build()?,
        &edit.build()?,
        &view.build()?,
        &SubmenuBuilder::new(app, "&Help").about(Some(about)).build()?,
    ])?;
    Ok(menu)
}

/// Makes the menu and the title bar match the page.
pub fn apply_theme(app: &AppHandle, theme: Theme) {
    app.set_theme(match theme {
        Theme::System => None,
        Theme::Light => Some(tauri::Theme::Light),
        Theme::Dark => Some(tauri::Theme::Dark),
    });
}
