include!("../crates/edda-llm/run_path.rs");

fn main() {
    set_run_path();
    let attributes = tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/*.json");
    println!("cargo::rerun-if-changed=src-tauri/capabilities");
    println!("cargo::rerun-if-changed=ui/dist");
    tauri_build::try_build(attributes).expect("tauri.conf.json and the capabilities are valid");
}
