//! Tells cargo what is compiled in, and derives the versions of the logic that judges and of the reader of packages.

mod logic_version;

fn main() -> std::io::Result<()> {
    for folder in ["rules", "queries", "reports", "src"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    println!(
        "cargo::rustc-env=LOGIC_VERSION={}",
        logic_version::of("src".as_ref())?
    );
    let reader = logic_version::of("src/reader".as_ref())?;
    println!("cargo::rustc-env=READER_VERSION={reader}");
    Ok(())
}
