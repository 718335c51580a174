//! The one letter to the registry's maintainers, about the names that someone else may now answer for.

use anyhow::Result;

use super::record::Drafted;
use crate::series::file::SeriesFile;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::ownership::Ownership;
use crate::text::fingerprint;

pub const NAME: &str = "the registry's maintainers";

/// The letter, with the rows that it reports. `None` when every name at risk has been reported already.
pub fn letter(
    census: &Census,
    file: &SeriesFile,
    sent: &[Drafted],
) -> Result<Option<(Vec<Ownership>, Drafted)>> {
    let hash = |row: &Ownership| {
        fingerprint([&row.server, row.asset.into(), &row.name, row.status.into()] as [&str; 4])
    };
    let is_news =
        |row: &Ownership| row.status.is_at_risk() && !file.told_to_registry.contains(&hash(row));
    let rows = Folder(census.tables()).select(is_news)?;
    let number = sent.iter().filter(|letter| letter.operator == NAME).count() + 1;
    let letter = Drafted {
        operator: NAME.into(),
        // No operator's folder begins with an underscore.
        folder: if number == 1 {
            "_registry".into()
        } else {
            format!("_registry-{number}")
        },
        entries: Vec::new(),
        named_from: None,
        sent_on: None,
        names: rows.iter().map(hash).collect(),
    };
    Ok((!rows.is_empty()).then_some((rows, letter)))
}
