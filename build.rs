fn main() {
    // These folders are compiled in, which cargo cannot see by itself.
    for folder in ["rules", "queries", "reports"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
