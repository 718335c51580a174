//! A hash of the source that can change a table, so that nobody has to remember to raise a number.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Everything else counts, so a new module is covered unless it is named here.
const CHANGES_NO_TABLE: [&str; 7] = [
    "report",
    "publication",
    "review",
    "inspect",
    "site",
    "demo",
    "cli",
];

pub fn of(source: &Path) -> io::Result<String> {
    let mut files = Vec::new();
    add_files(source, &mut files)?;
    files.retain(|file| {
        !CHANGES_NO_TABLE
            .iter()
            .any(|name| file.starts_with(source.join(name)))
    });
    files.sort();
    // FNV-1a, since the standard library's hash may differ between compilers.
    let mut hash: u32 = 0x811c_9dc5;
    for file in files {
        // A checkout on Windows has other line ends.
        for byte in fs::read(file)?.into_iter().filter(|byte| *byte != b'\r') {
            hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }
    Ok(format!("{hash:08x}"))
}

fn add_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            add_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(())
}
