//! The frozen publications of earlier releases. A table without a row would open whatever became of its columns.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use crate::report::Templates;
use crate::site::{self, Options};
use crate::store::files;
use crate::tables::Folder;
use crate::tables::context::Change;

/// The fixtures of each format, under `tests/`.
const FORMATS: [&[&str]; 2] = [
    &[
        "publication-122427e/public/m1",
        "publication-440cb66/public/m1",
        "demo-publications/440cb66.tar.gz",
    ],
    &[
        "publication-1/public/m1",
        "demo-publications/fa56475.tar.gz",
    ],
];
/// No publication has a row of these.
const WITHHELD: [&str; 2] = ["ownership", "sample_items"];

/// The folder of a fixture. An archive is unpacked into `home`.
fn opened(fixture: &str, home: &Path) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(fixture);
    if path.is_dir() {
        return path;
    }
    let folder = home.join(fixture);
    tar::Archive::new(GzDecoder::new(File::open(path).unwrap()))
        .unpack(&folder)
        .unwrap();
    folder
}

#[test]
fn every_table_of_a_format_has_a_row_in_one_of_its_fixtures() {
    let home = tempfile::tempdir().unwrap();
    for fixtures in FORMATS {
        let mut rows = BTreeMap::<String, usize>::new();
        for fixture in fixtures {
            let tables = Folder(opened(fixture, home.path()).join("tables"));
            for file in files::under(&tables.0).unwrap() {
                let table = file.trim_end_matches(".parquet");
                let count = rows.entry(table.to_owned()).or_default();
                let count_row = |_: &[crate::tables::Cell]| {
                    *count += 1;
                    Ok(())
                };
                tables.scan(table, &["census"], count_row).unwrap();
            }
        }
        rows.retain(|table, count| *count == 0 && !WITHHELD.contains(&table.as_str()));
        assert!(rows.is_empty(), "{fixtures:?}: {rows:?}");
    }
}

#[test]
fn every_server_of_every_fixture_gets_its_page() {
    let options = Options {
        base_url: "https://site.test/".parse().unwrap(),
        title: None,
        contact: None,
    };
    for fixture in FORMATS.concat() {
        let home = tempfile::tempdir().unwrap();
        let (public, out) = (opened(fixture, home.path()), home.path().join("site"));
        let servers = std::fs::read_to_string(public.join("servers.jsonl")).unwrap();
        site::build(&[public], &Templates::default(), &options, &out).unwrap();
        assert_eq!(
            files::under(&out.join("badges")).unwrap().len(),
            servers.lines().count(),
            "{fixture}"
        );
        if fixture.contains("fa56475") {
            let page =
                std::fs::read_to_string(out.join("servers/io.github.demo-cedar/gone/index.html"));
            assert!(page.unwrap().contains("The reason: "));
        }
    }
}

#[test]
fn a_label_that_is_no_longer_written_is_still_read() {
    let home = tempfile::tempdir().unwrap();
    let tables = Folder(opened("demo-publications/fa56475.tar.gz", home.path()).join("tables"));
    assert!(
        tables
            .all::<Change>()
            .unwrap()
            .iter()
            .any(|it| it.change.is_retired())
    );
}
