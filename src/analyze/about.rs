//! Writes the `about` table, which says how the census was taken.

use anyhow::Result;

use super::Analysis;
use crate::model::registry::OFFICIAL_URL;
use crate::store::manifest::StageProgress;
use crate::tables::context::About;

/// `verified_known` and `previous` depend on verdicts and on other months, and are filled in later.
pub fn write(
    Analysis {
        census,
        rules,
        catalog,
        folder,
    }: &Analysis,
) -> Result<()> {
    let manifest = &census.manifest;
    let about = About {
        day: manifest.day(),
        registry: manifest.settings.registry.clone(),
        official_registry: manifest.settings.registry.starts_with(OFFICIAL_URL),
        complete: manifest.complete,
        partial: manifest.partial,
        invented: manifest.invented,
        evidence_asked: manifest.evidence != StageProgress::NotAsked,
        packages_read: manifest.packages != StageProgress::NotAsked,
        verified_known: false,
        lost_requests: manifest.lost_requests as usize,
        rate: manifest.settings.rate.to_string(),
        opt_out_entries: manifest.settings.opt_out_entries,
        unreadable_entries: catalog.unreadable_entries,
        unreadable_parts: catalog
            .listed()
            .map(|listing| listing.unreadable_parts)
            .sum(),
        tool_version: env!("CARGO_PKG_VERSION").into(),
        rules_version: rules.version.clone(),
        rules_extended: rules.is_extended,
        previous: None,
    };
    folder.write(&manifest.name, [about])
}
