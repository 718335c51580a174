//! The folder that is safe to make public: no `raw/`, no secrets, no whole tool text, and no name beside an accusation
//! that is only counted. Its report is computed from its own tables.

pub mod editions;
mod live_keys;
mod paperwork;
pub mod profile;
mod servers;
mod tables;

use std::path::Path;

use anyhow::Result;

use self::editions::{Earlier, Publication};
pub use self::paperwork::{CHECKSUMS, SERVERS_FILE};
use crate::analyze::Criteria;
use crate::disclosure::cases::{Cases, Extent};
use crate::disclosure::clearance::Clearance;
use crate::disclosure::history::History;
use crate::model::disclosure::NamingPolicy;
use crate::report::{self, Templates, figures};
use crate::series::Series;
use crate::store::destination::Destination;
use crate::store::{Census, embedded, files};
use crate::tables::Folder;
use crate::text::counted;

pub struct Options {
    /// Without one, that of the last edition.
    pub author: Option<String>,
    pub policy: NamingPolicy,
    /// What was wrong in the last edition.
    pub correction: Option<String>,
}

/// Writes a new edition into `destination`, and returns what to tell the user.
pub fn publish(
    census: &Census,
    criteria: &Criteria,
    templates: &Templates,
    options: &Options,
    destination: &Path,
) -> Result<Vec<String>> {
    let destination = Destination::open(destination, "publish", paperwork::own_files)?;
    let earlier = Earlier::read(&destination.path, census)?;
    let mut lines = vec![format!(
        "Published {} to {}.",
        census.manifest.name,
        destination.path.display()
    )];
    let series = Series::around(census);
    let cases = Cases::read(&series, census, criteria, &Extent::default())?;
    let clearance = Clearance::read(&cases, census, &criteria.rules, &options.policy)?;
    lines.extend(left_unnamed(&clearance));

    destination.replace(|draft| {
        let public = Folder(draft.join("tables"));
        std::fs::create_dir(&public.0)?;
        tables::write(census, &public, &clearance)?;
        let figures = figures::run(&public, &templates.queries())?;
        let publication = Publication::after(earlier.as_ref(), &figures, options)?;
        if let Some(earlier) = &earlier {
            lines.push(format!("This is edition {}.", publication.editions.len()));
            lines.extend(earlier.changed_rows(&figures)?);
        }
        report::write_figures(&draft.join("report"), &figures, templates)?;
        report::write_pages(
            &draft.join("report"),
            &figures,
            templates,
            Some(&publication.imprint()),
        )?;
        servers::write(
            census,
            &History::public(&cases, &series, census, &options.policy)?,
            draft,
        )?;
        write_method(draft, criteria, templates)?;
        paperwork::write(draft, census, &criteria.rules.version, &publication)
    })?;
    Ok(lines)
}

fn left_unnamed(clearance: &Clearance) -> Vec<String> {
    let (unreviewed, held) = clearance.unnamed();
    [
        (unreviewed, "awaiting review"),
        (held, "confirmed and held"),
    ]
    .into_iter()
    .filter(|(count, _)| *count > 0)
    .map(|(count, why)| {
        format!(
            "Counted without a name: {} {why}.",
            counted(count, "finding")
        )
    })
    .collect()
}

/// The rules and the queries that were used.
fn write_method(draft: &Path, criteria: &Criteria, templates: &Templates) -> Result<()> {
    for (name, text) in &criteria.rules.files {
        files::write(&draft.join("rules").join(name), text)?;
    }
    for (path, text) in embedded::texts(&embedded::QUERIES) {
        files::write(&draft.join("queries").join(path), text)?;
    }
    for (name, sql) in templates.own_queries() {
        files::write(&draft.join(format!("queries/figures/{name}.sql")), sql)?;
    }
    Ok(())
}
