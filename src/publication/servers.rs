//! `servers.jsonl`: each server's profile. The rows are sorted on disk, so that only one profile is held at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::Deserialize;

use super::history::History;
use super::profile::{self, Part, Profile};
use crate::store::{Census, scratch};
use crate::tables::Folder;
use crate::text::escape;

/// The profiles come from the public tables in `draft`, and so hold nothing that those withhold.
pub fn write(census: &Census, history: &History, draft: &Path) -> Result<()> {
    let path = &draft.join(super::format::SERVERS_FILE);
    let database = scratch::database()?;
    database.execute_batch("BEGIN; CREATE TABLE parts (server TEXT, part TEXT)")?;
    let mut insert = database.prepare("INSERT INTO parts VALUES (?, ?)")?;
    profile::for_each_part(&Folder(draft.join("tables")), &mut |server, part| {
        insert.execute((server, serde_json::to_string(part)?))?;
        Ok(())
    })?;
    write_sorted(census, history, &database, path)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The published profiles of the servers that have these `names`.
pub fn read(path: &Path, names: &BTreeSet<String>) -> Result<BTreeMap<String, Profile>> {
    #[derive(Deserialize)]
    struct Head {
        name: String,
    }
    let read = || -> Result<_> {
        let mut profiles = BTreeMap::new();
        for line in BufReader::new(File::open(path)?).lines() {
            let line = line?;
            let Head { name } = serde_json::from_str(&line)?;
            if names.contains(&name) {
                profiles.insert(name, serde_json::from_str(&line)?);
            }
        }
        Ok(profiles)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn write_sorted(
    census: &Census,
    history: &History,
    database: &Connection,
    path: &Path,
) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut write_line = |profile: Option<Profile>| -> Result<()> {
        if let Some(mut profile) = profile {
            profile.history = history.of(&profile.name);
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
            _ => {}
        }
    }
    write_line(profile)?;
    Ok(file.flush()?)
}
