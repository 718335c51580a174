//! Warns of a publication whose census has left the series.
//! It cannot be updated, and so may keep an outdated accusation.

use std::path::Path;

use anyhow::Result;
use chrono::{NaiveDate, Utc};

use super::outdated::{self, Group};
use crate::disclosure::case::CaseKey;
use crate::disclosure::cases::Cases;
use crate::disclosure::verdicts::Verdicts;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::review::Review;
use crate::process::progress;
use crate::series::file::{Published, SeriesFile};
use crate::series::{Series, layout};
use crate::tables::Folder;
use crate::tables::reviewed::Disclosure;
use crate::text::escape;

/// Names each such publication whose cases have changed, with the remedy. Returns how many there are.
pub fn warn(folder: &Path) -> Result<usize> {
    let series = Series::in_folder(folder);
    let file = SeriesFile::read(folder)?;
    let is_stranded = |it: &&Published| {
        series
            .censuses()
            .all(|census| census.manifest.id() != it.run)
            && outdated::is_there(it)
    };
    let stranded: Vec<_> = file.publications.iter().filter(is_stranded).collect();
    if stranded.is_empty() {
        return Ok(0);
    }
    let groups = outdated::groups(&series, None)?;
    let mut count = 0;
    for published in stranded {
        let named = Folder(published.path.join("tables")).select(|row: &Disclosure| row.named)?;
        let has_changed = |row: &&Disclosure| {
            groups.iter().any(|Group { cases, judging, .. }| {
                has_changed(row, published, cases, &judging.verdicts)
            })
        };
        let Some(row) = named.iter().find(has_changed) else {
            continue;
        };
        progress::warn(format!(
            "{} still names {}, whose case has changed, and its census {} is damaged or no longer in {}. \
             Put that month back, with or without its raw/, and publish again; or take the publication down",
            layout::shown(&published.path),
            escape::visible(row.server.as_deref().unwrap_or_default()),
            published.run.name,
            layout::shown(folder)
        ));
        count += 1;
    }
    Ok(count)
}

fn has_changed(
    shown: &Disclosure,
    published: &Published,
    cases: &Cases,
    verdicts: &Verdicts,
) -> bool {
    let ids = shown
        .server
        .as_ref()
        .and_then(|server| published.verdicts.get(server));
    let is_taken_back = ids
        .into_iter()
        .flatten()
        .any(|id| verdicts.has(id) && verdicts.decide([id]).review() == Review::Rejected);
    let policy = NamingPolicy::on(Utc::now().date_naive());
    is_taken_back
        || cases.runs.iter().any(|run| {
            let mut alike = run
                .accusations
                .iter()
                .filter(|it| (&it.row.server, it.row.finding) == (&shown.server, shown.finding));
            alike.any(|accusation| {
                // The finding may have been reworded since, so any later rejection of the same kind counts.
                let is_rejected_since = accusation.row.state == State::Rejected
                    && accusation.decided_at >= Some(published.review_lines);
                let now = cases.row(&run.census, accusation, &policy, NaiveDate::MAX);
                let has_news = !now.named
                    || (now.fixed_on.is_some() && shown.fixed_on.is_none())
                    || now.reply.is_some() != shown.reply.is_some();
                is_rejected_since
                    || (CaseKey::of(&now) == CaseKey::of(shown) && now.is_confirmed() && has_news)
            })
        })
}
