//! Tells cargo which folders are compiled in, and how to link the program.

fn main() {
    for folder in ["rules", "queries", "reports"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // Windows gives the main thread 1 MiB of stack. The program is tested with the 8 MiB of other systems.
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
}
