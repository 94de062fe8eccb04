/// For the build script of each program: makes it find llama.cpp's shared libraries in `lib/edda`.
fn set_run_path() {
    let origin = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => {
            // The old kind of run path also serves the libraries' own dependencies.
            println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags");
            "$ORIGIN"
        }
        Ok("macos") => {
            // Inside an app, signed libraries belong here.
            println!("cargo::rustc-link-arg=-Wl,-rpath,@executable_path/../Frameworks");
            "@executable_path"
        }
        _ => return,
    };
    println!("cargo::rustc-link-arg=-Wl,-rpath,{origin}/lib/edda,-rpath,{origin}/../lib/edda");
}
