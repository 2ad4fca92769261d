//! Finds the built-in specs.
//!
//! A package holds only what is under its own folder, so `specs` links to `../examples`, and
//! `cargo package` copies them. Git on Windows checks out that link as a plain file.

fn main() {
    let folder = if std::path::Path::new("specs").is_dir() { "specs" } else { "../examples" };
    println!("cargo::rustc-env=TOP_SPECS=../{folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
