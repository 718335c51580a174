//! The tables that set a census in its context: how it was taken, the earlier ones, and figures measured elsewhere.

use anyhow::Result;
use serde::Deserialize;

use super::history::History;
use super::{Criteria, Summary};
use crate::compare::snapshot;
use crate::model::registry::OFFICIAL_URL;
use crate::series::Series;
use crate::store::manifest::EvidenceStage;
use crate::store::{Census, embedded};
use crate::tables::Folder;
use crate::tables::context::{About, ReferenceFigure};

pub fn write(
    census: &Census,
    criteria: &Criteria,
    series: &Series,
    summary: &Summary,
    folder: &Folder,
) -> Result<()> {
    let manifest = &census.manifest;
    let mut tool_changes = folder.writer(&manifest.name)?;
    // Whatever a partial or unfinished census lacks would read as gone.
    let history = if manifest.complete && !manifest.partial {
        History::of(census, folder, series, criteria, &mut |row| {
            tool_changes.push(&row)
        })?
    } else {
        History::default()
    };
    tool_changes.finish()?;
    folder.write(&manifest.name, history.comparison.tool_counts)?;
    if !history.comparison.new_facts.is_empty() {
        let facts = [folder.all()?, history.comparison.new_facts].concat();
        folder.write(&manifest.name, facts)?;
    }
    let mut estimates = folder.all()?;
    super::estimates::compare(&mut estimates, &history.estimates);
    folder.write(&manifest.name, estimates)?;
    folder.write(&manifest.name, history.trend)?;
    folder.write(&manifest.name, history.comparison.headlines)?;
    folder.write(&manifest.name, history.comparison.changes)?;
    folder.write(&manifest.name, reference_figures()?)?;
    let about = About {
        day: manifest.day(),
        registry: manifest.settings.registry.clone(),
        official_registry: manifest.settings.registry.starts_with(OFFICIAL_URL),
        complete: manifest.complete,
        partial: manifest.partial,
        invented: manifest.invented,
        evidence_asked: manifest.evidence != EvidenceStage::NotAsked,
        packages_read: manifest.packages != EvidenceStage::NotAsked,
        verified_known: snapshot::is_verified_known(census, folder)?,
        lost_requests: manifest.lost_requests as usize,
        rate: manifest.settings.rate.to_string(),
        opt_out_entries: manifest.settings.opt_out_entries,
        unreadable_entries: summary.unreadable_entries,
        unreadable_parts: summary.unreadable_parts,
        tool_version: env!("CARGO_PKG_VERSION").into(),
        rules_version: criteria.rules.version.clone(),
        rules_extended: criteria.rules.is_extended,
        previous: history.previous,
    };
    folder.write(&manifest.name, [about])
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
