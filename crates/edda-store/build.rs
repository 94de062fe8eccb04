fn main() {
    // `sqlx::migrate!` does not notice a new migration on its own.
    println!("cargo::rerun-if-changed=migrations");
}
