//! A static website, made from publications alone, so that it cannot show what `publish` withheld.

mod downloads;
mod months;
mod packed;
mod pages;
mod seals;
mod search;
mod server_page;
mod servers;
mod sitemap;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::Result;
use url::Url;

use self::seals::Seals;
use self::writer::{NOT_FOUND_PAGE, Writer};
use crate::process::{progress, threads};
use crate::report::Templates;
use crate::store::destination::{Destination, Output, Paths};
use crate::text::counted;

/// Lists what an earlier build wrote, which is all that the next may delete.
const FILE_LIST: &str = ".mcp-census-site";
/// Without this file, GitHub Pages rewrites Markdown files and leaves out names that begin with `_`.
const NO_JEKYLL: &str = ".nojekyll";

pub struct Options {
    /// Where the site will be served. It ends in a slash.
    pub base_url: Url,
    /// The site's name, in place of "MCP census".
    pub title: Option<String>,
    /// Where to write to appeal.
    pub contact: Option<String>,
}

/// Returns what to tell the user.
pub fn build(
    publications: &[PathBuf],
    templates: &Templates,
    options: &Options,
    destination: &Path,
) -> Result<String> {
    progress::step("site: reading the publications");
    let months = months::read(publications)?;
    let has_own_404 = destination.join(NOT_FOUND_PAGE).exists()
        && !own_files(destination).contains(NOT_FOUND_PAGE);
    let draft = Destination::open(destination, "site", Output::Public, own_files)?.draft()?;
    months.iter().try_for_each(downloads::verify)?;
    let mut writer = Writer::new(&draft, templates, options, &months)?;
    let paths = servers::paths_of(&months)?;
    let seals = Seals::read(&draft)?;
    let (others, index) = threads::pool()?.join(
        || {
            let files = downloads::copy(&months, &draft, &seals, &options.base_url)?;
            pages::write(&writer, templates, &months, &files, &paths)
        },
        || servers::write(&writer, &seals, &months, &paths),
    );
    let index = others.and(index)?;
    progress::step("site: writing the search, and putting the files in place");
    search::write(&mut writer, &index)?;
    if !has_own_404 {
        writer.not_found_page()?;
    }
    if !destination.join(NO_JEKYLL).exists() {
        writer.file(NO_JEKYLL, "")?;
    }
    sitemap::write(&writer)?;
    seals.write()?;
    let mut listed = draft.files();
    listed.remove(NO_JEKYLL);
    writer.file(FILE_LIST, Vec::from_iter(listed).join("\n"))?;
    drop(writer);
    draft.commit()?;
    let draft = if months.iter().any(|month| month.is_a_draft) {
        "draft"
    } else {
        "site"
    };
    Ok(format!(
        "Built a {draft} of {} and {}. Open {}",
        counted(months.len(), "month"),
        counted(index.len(), "server"),
        destination.join("index.html").display()
    ))
}

fn own_files(folder: &Path) -> Paths {
    let listed = std::fs::read_to_string(folder.join(FILE_LIST)).unwrap_or_default();
    listed
        .lines()
        .chain([FILE_LIST])
        .map(str::to_owned)
        .collect()
}
