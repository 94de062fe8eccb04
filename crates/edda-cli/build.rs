include!("../edda-llm/run_path.rs");

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    set_run_path();
}
