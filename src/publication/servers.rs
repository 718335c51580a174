//! `servers.jsonl`: each server's profile. The rows are sorted on disk, so that only one profile is held at a time.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::profile::{self, Part, Past, Profile};
use crate::analyze::{Criteria, results};
use crate::disclosure::withheld;
use crate::judge::checks::score::Mark;
use crate::model::disclosure::NamingPolicy;
use crate::store::{Census, scratch};
use crate::tables::Folder;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Score;
use crate::text::escape;
use crate::text::secrets::Redactor;

pub fn write(
    census: &Census,
    criteria: &Criteria,
    policy: &NamingPolicy,
    draft: &Path,
    redactor: &mut Redactor,
) -> Result<()> {
    let public = &Folder(draft.join("tables"));
    let path = &draft.join(super::SERVERS_FILE);
    let database = scratch::database()?;
    database.execute_batch("BEGIN; CREATE TABLE parts (server TEXT, part TEXT)")?;
    let mut insert = database.prepare("INSERT INTO parts VALUES (?, ?)")?;
    let mut keep = |server: &str, part: &Part| {
        insert.execute((server, serde_json::to_string(part)?))?;
        Ok(())
    };
    profile::for_each_part(public, &mut keep)?;
    let series = crate::series::Series::around(census);
    let own_rechecks = series.rechecks_of(census);
    for run in results::runs_around(census) {
        let is_own = own_rechecks
            .iter()
            .any(|own| own.manifest.date == run.manifest.date);
        let is_known_by_then = is_own && run.manifest.date.date_naive() <= policy.as_of;
        if run.manifest.date > census.manifest.date && !is_known_by_then {
            continue;
        }
        results::for_each(&run, criteria, &|_| true, &mut |score, disclosures| {
            let server = redactor.redact(&score.server).into_owned();
            keep(
                &server,
                &Part::Past(public_result(&run, score, disclosures, policy)),
            )
        })?;
    }
    write_sorted(census, &database, path)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn public_result(
    run: &Census,
    score: Score,
    disclosures: Vec<Disclosure>,
    policy: &NamingPolicy,
) -> Past {
    let mut disclosures: Vec<_> = disclosures
        .into_iter()
        .map(|row| row.on_the_day_of(policy))
        .collect();
    let is_undecided =
        score.mark == Mark::Undecided || disclosures.iter().any(withheld::is_pending);
    disclosures.retain(|row| row.named);
    let score = if is_undecided {
        withheld::as_undecided(score)
    } else {
        score
    };
    Past::new(run, score, &disclosures)
}

fn write_sorted(census: &Census, database: &Connection, path: &Path) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut write_line = |profile: Option<Profile>| -> Result<()> {
        if let Some(profile) = profile {
            writeln!(file, "{}", escape::json(&serde_json::to_string(&profile)?))?;
        }
        Ok(())
    };
    let mut select = database.prepare("SELECT server, part FROM parts ORDER BY server, rowid")?;
    let mut rows = select.query([])?;
    let mut profile: Option<Profile> = None;
    while let Some(row) = rows.next()? {
        let server: String = row.get(0)?;
        let part: String = row.get(1)?;
        match (serde_json::from_str(&part)?, &mut profile) {
            (Part::Server(next), _) => write_line(profile.replace(Profile::new(census, *next)))?,
            (part, Some(profile)) if profile.name == server => profile.add(part),
            // An earlier result of a server that is no longer listed.
            _ => {}
        }
    }
    write_line(profile)?;
    Ok(file.flush()?)
}
