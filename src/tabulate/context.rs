//! The tables that set a census in its context: the earlier ones, and figures measured elsewhere.

use anyhow::Result;
use serde::Deserialize;

use super::history::{EarlierMonths, History};
use crate::compare::snapshot;
use crate::store::{Census, embedded};
use crate::tables::Folder;
use crate::tables::context::{About, Change, ReferenceFigure};
use crate::tables::packaged::PackageFactRow;

pub fn write(census: &Census, earlier: &EarlierMonths) -> Result<()> {
    let (manifest, folder) = (&census.manifest, &Folder(census.tables()));
    let name = &manifest.name;
    let mut tool_changes = folder.writer(name)?;
    // A partial or unfinished census is not compared, since whatever it lacks would seem to have disappeared.
    let history = if manifest.complete && !manifest.partial {
        History::of(census, earlier, &mut |row| tool_changes.push(&row))?
    } else {
        History::default()
    };
    tool_changes.finish()?;
    let mut comparison = history.comparison;
    let had_this_previous = folder
        .all::<About>()?
        .iter()
        .any(|it| it.previous.is_some() && it.previous == history.previous);
    if had_this_previous && !comparison.has_packages {
        // Comparing packages needs `raw/`. Once that is archived, the changes found earlier are kept.
        comparison
            .changes
            .extend(folder.select(|it: &Change| it.change.is_of_a_package())?);
        comparison.changes.sort();
    } else {
        let own = folder.select(|it: &PackageFactRow| !it.fact.is_of_a_new_version())?;
        folder.write(name, own.into_iter().chain(comparison.new_facts))?;
    }
    let mut estimates = folder.all()?;
    let [reported, alike] =
        [&history.reported, &history.alike].map(|it| it.as_ref().map(|it| Folder(it.tables())));
    super::estimates::direction::add(&mut estimates, folder, reported.as_ref(), alike.as_ref())?;
    folder.write(name, estimates)?;
    folder.write(name, comparison.tool_counts)?;
    folder.write(name, comparison.gains)?;
    folder.write(name, history.trend)?;
    folder.write(name, comparison.headlines)?;
    folder.write(name, comparison.changes)?;
    folder.write(name, reference_figures()?)?;
    let verified_known = snapshot::is_verified_known(census, folder)?;
    folder.rewrite(name, |about| About {
        verified_known,
        previous: history.previous.clone(),
        ..about
    })
}

fn reference_figures() -> Result<Vec<ReferenceFigure>> {
    #[derive(Deserialize)]
    struct Figure {
        measure: String,
        value: i64,
        #[serde(default)]
        comparable: bool,
    }
    let sources: std::collections::BTreeMap<String, Vec<Figure>> =
        toml::from_str(embedded::text(&embedded::REPORTS, "reference.toml"))?;
    let mut rows = Vec::new();
    for (source, figures) in sources {
        for (
            position,
            Figure {
                measure,
                value,
                comparable,
            },
        ) in figures.into_iter().enumerate()
        {
            rows.push(ReferenceFigure {
                source: source.clone(),
                position,
                measure,
                value,
                comparable,
            });
        }
    }
    Ok(rows)
}
