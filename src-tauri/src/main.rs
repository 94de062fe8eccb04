//! The window. Each command is a line or two onto `edda-app`.
#![cfg_attr(windows, windows_subsystem = "windows")]

mod commands;
mod dialogs;
mod menu;
mod opening;
mod totals;

use edda_app::workbench::Workbench;
use edda_core::Result;
use specta_typescript::{Typescript, semantic};
use tauri_specta::{Builder, ErrorHandlingMode, Event, collect_commands, collect_events};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    edda_app::start();
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(std::process::ExitCode::FAILURE, |()| std::process::ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let api = api();
    if let [flag, path] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..]
        && flag == "--write-bindings"
    {
        return Ok(api.export(Typescript::default(), path)?);
    }
    let bench = Workbench::new()?;
    let theme = bench.home()?.theme;
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(bench)
        .menu(menu::build)
        .on_menu_event(|app, event| drop(menu::Chosen(event.id.0).emit(app)))
        .invoke_handler(api.invoke_handler())
        .setup(move |app| {
            api.mount_events(app);
            menu::apply_theme(app.handle(), theme);
            Ok(())
        });
    let mut context = tauri::generate_context!();
    // The web view keeps no cache, storage or form history. WebDriver cannot attach to such a one, and makes its own.
    context.config_mut().app.windows[0].incognito = std::env::var_os("TAURI_WEBVIEW_AUTOMATION").is_none();
    app.build(context)?.run(opening::watch);
    Ok(())
}

fn api() -> Builder<tauri::Wry> {
    use commands::*;
    let commands = collect_commands![
        opening::launch_argument,
        home,
        set_theme,
        overview,
        open_project,
        open_sample,
        close_project,
        job,
        pause_job,
        cancel_job,
        preview,
        check,
        import_file,
        set_targets,
        suggest_targets,
        try_pair,
        analyse,
        count,
        page,
        shares,
        detail,
        evidence,
        explain,
        review_queue,
        correct,
        improve_plan,
        improve,
        forget_unfinished_improve,
        generated,
        variety,
        reject_generated,
        compare,
        prompts,
        set_prompt,
        use_classifier,
        device,
        fetch_models,
        verify_model,
        remove_model,
        use_llm,
        use_servers,
        change_passphrase,
        delete_row,
        delete_rows,
        remove_classifier,
        totals::draw_sample,
        totals::sample,
        totals::pair,
        totals::label_sample,
        totals::totals,
        totals::difference,
        totals::column_agreement,
        totals::reasons,
        totals::find_reasons,
        dialogs::choose_data,
        dialogs::choose_folder,
        dialogs::save_report,
        dialogs::choose_project,
        dialogs::create_project,
        dialogs::export_rows,
        dialogs::save_chart,
        dialogs::add_models,
        dialogs::bundle_models,
        dialogs::export_classifier,
        dialogs::import_classifier,
    ];
    Builder::new()
        .commands(commands)
        .events(collect_events![menu::Chosen, opening::Opened])
        .error_handling(ErrorHandlingMode::Throw)
        .disable_serde_phases()
        .semantic_types(semantic::Configuration::empty().enable_lossless_floats())
        .typ::<edda_core::Error>()
}
