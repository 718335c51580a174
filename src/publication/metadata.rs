//! What makes a publication citable and checkable: its description, licences, citation and checksums.

use std::path::Path;

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;

use super::format::{self, CHECKSUMS, Publication, SERVERS_FILE};
use crate::store::destination::{self, Paths};
use crate::store::{Census, Manifest, embedded, files, manifest};
use crate::text::{escape, jinja};

const PAPERS: [&str; 3] = ["README.md", "LICENSES.md", "CITATION.cff"];
const FOLDERS: [&str; 4] = ["tables/", "report/", "rules/", "queries/"];

/// The files that an earlier publication wrote in `folder`.
/// A list of checksums alone is not trusted, since any folder can have one.
pub fn own_files(folder: &Path) -> Paths {
    if Manifest::read(folder).is_err() || folder.join("raw").exists() {
        return Paths::new();
    }
    let is_ours = |file: &String| {
        let at_the_top = [manifest::FILE, format::FILE, SERVERS_FILE, CHECKSUMS];
        PAPERS.iter().chain(&at_the_top).any(|name| name == file)
            || FOLDERS.iter().any(|name| file.starts_with(name))
    };
    let listed = destination::read_checksums(&folder.join(CHECKSUMS));
    let files = listed.into_iter().map(|(file, _)| file);
    files
        .chain([CHECKSUMS.to_owned()])
        .filter(is_ours)
        .collect()
}

/// Whether every file of the publication in `folder` is as it was written.
pub fn is_intact(folder: &Path) -> bool {
    let listed = destination::read_checksums(&folder.join(CHECKSUMS));
    !listed.is_empty()
        && listed
            .iter()
            .all(|(file, hash)| files::sha256(&folder.join(file)).is_ok_and(|now| now == *hash))
}

pub fn write(
    folder: &Path,
    census: &Census,
    publication: &Publication,
    hashed: &[(&str, &str)],
) -> Result<()> {
    // Local paths, the contact and the hashes of private files are not published.
    let mut manifest = census.manifest.clone();
    manifest.sources = Default::default();
    manifest.inputs.clear();
    manifest.settings.contact = None;
    super::format::write_json(&folder.join(crate::store::manifest::FILE), &manifest)?;
    publication.write(folder)?;
    let mut environment = jinja::escaping(str::to_owned)?;
    environment.add_filter("markdown", |text: &str| escape::markdown(text));
    environment.add_filter("quoted", |text: &str| {
        escape::json(&serde_json::Value::from(text).to_string())
    });
    let values = context! { manifest => Serde(&manifest), day => manifest.day(), rules_version => &manifest.rules_version, publication => Serde(publication), version => env!("CARGO_PKG_VERSION") };
    for name in PAPERS {
        let template = embedded::text(&embedded::REPORTS, &format!("publication/{name}"));
        files::write(
            &folder.join(name),
            environment.render_str(template, values.clone())? + "\n",
        )?;
    }
    files::write(
        &folder.join(CHECKSUMS),
        destination::checksums_of(folder, hashed)?,
    )
}
