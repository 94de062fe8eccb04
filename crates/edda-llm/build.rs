//! With `dynamic-backends`, gathers llama.cpp's shared libraries in `lib/edda` beside the programs.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let Some(backends) = env::var_os("DEP_LLAMA_BACKENDS_DIR").map(PathBuf::from) else { return Ok(()) };
    let scratch = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let programs = scratch.ancestors().nth(3).unwrap_or(Path::new("."));
    // Windows has no run path, and looks beside the program.
    let libraries =
        if env::var_os("CARGO_CFG_WINDOWS").is_some() { programs.into() } else { programs.join("lib/edda") };
    fs::create_dir_all(&libraries)?;
    let folders = ["backends", "lib", "lib64", "bin"].map(|folder| backends.with_file_name(folder));
    for file in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        let name = file.file_name();
        let is_library = [".so", ".dylib", ".dll"].iter().any(|ending| name.to_string_lossy().contains(ending));
        // llama.cpp's "common" library, with its HTTP client, is built but never linked.
        if is_library && !name.to_string_lossy().contains("common") {
            // Renamed into place, because a running Edda has the old file mapped.
            fs::copy(file.path(), scratch.join(&name))?;
            fs::rename(scratch.join(&name), libraries.join(&name))?;
        }
    }
    Ok(())
}
