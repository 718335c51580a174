//! Tells cargo which folders are compiled in.

fn main() {
    for folder in ["rules", "queries", "reports"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
