//! `servers.jsonl`: each server's profile. The parts wait in a temporary file, so that only one profile is in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::capabilities;
use super::history::History;
use super::profile::{self, MARK_MEANS, Part, Profile};
use super::server_format::{self, Head, MEMBERS, Shape, Tail};
use crate::store::Census;
use crate::tables::Folder;
use crate::text::escape;

/// Where the objects of each server's members lie in the temporary file. Each object there ends in a comma.
type Pieces = BTreeMap<String, Vec<(&'static str, Range<u64>)>>;

/// The profiles come from the public tables in `draft`, and so hold nothing that those withhold.
pub fn write(census: &Census, history: &History, draft: &Path) -> Result<()> {
    let path = &draft.join(super::format::SERVERS_FILE);
    let write = || {
        let mut scratch = tempfile::tempfile_in(draft)?;
        let pieces = write_parts(&Folder(draft.join("tables")), &mut scratch)?;
        write_lines(census, history, pieces, &mut scratch, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn write_parts(tables: &Folder, scratch: &mut File) -> Result<Pieces> {
    let mut scratch = BufWriter::with_capacity(1 << 18, scratch);
    let (mut pieces, mut object, mut end) = (Pieces::new(), Vec::new(), 0);
    profile::for_each_part(tables, &mut |server, part| {
        if matches!(part, Part::Server(_)) {
            pieces.insert(server.to_owned(), Vec::new());
        }
        object.clear();
        let Some((member, own)) =
            server_format::write(part, &mut object)?.zip(pieces.get_mut(server))
        else {
            return Ok(());
        };
        object.push(b',');
        scratch.write_all(&object)?;
        let start = end;
        end += object.len() as u64;
        match own.last_mut() {
            Some((last, range)) if *last == member && range.end == start => range.end = end,
            _ => own.push((member, start..end)),
        }
        Ok(())
    })?;
    scratch.flush()?;
    Ok(pieces)
}

fn write_lines(
    census: &Census,
    history: &History,
    pieces: Pieces,
    scratch: &mut File,
    path: &Path,
) -> Result<()> {
    let (manifest, date) = (&census.manifest, &census.manifest.day());
    // This asks the private tables, since a publication has an empty table even where the census has none.
    let has_capabilities = capabilities::are_known(&Folder(census.tables()));
    let mut file = BufWriter::with_capacity(1 << 18, File::create(path)?);
    for (name, own) in &pieces {
        let head = Head {
            census: &manifest.name,
            date,
            complete: manifest.complete,
            partial: manifest.partial,
            invented: manifest.invented,
            recheck: manifest.recheck.is_some(),
            name,
        };
        let mut line = serde_json::to_vec(&head)?;
        line.pop();
        for (member, shape) in MEMBERS {
            let mut objects = Vec::new();
            for (_, range) in own.iter().filter(|(of, _)| of == member) {
                let known = objects.len();
                objects.resize(known + (range.end - range.start) as usize, 0);
                scratch.seek(SeekFrom::Start(range.start))?;
                scratch.read_exact(&mut objects[known..])?;
            }
            objects.pop();
            write!(line, ",\"{member}\":")?;
            match shape {
                Shape::One if objects.is_empty() => line.extend(b"null"),
                Shape::One => line.extend(objects),
                Shape::Capabilities if !has_capabilities => line.extend(b"null"),
                Shape::Many | Shape::Capabilities => {
                    line.extend([&b"["[..], &objects, b"]"].concat())
                }
            }
        }
        let tail = serde_json::to_vec(&Tail {
            unlisted: history.is_unlisted(name),
            mark_means: MARK_MEANS,
            history: &history.of(name),
        })?;
        line.push(b',');
        line.extend(tail.into_iter().skip(1));
        writeln!(file, "{}", escape::json(&String::from_utf8(line)?))?;
    }
    Ok(file.flush()?)
}

/// The name of the server on a line. This is quicker than parsing the whole profile.
pub fn name_in(line: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Head {
        name: String,
    }
    Ok(serde_json::from_str::<Head>(line)?.name)
}

/// The published profiles of the servers that have these `names`.
pub fn read(path: &Path, names: &BTreeSet<String>) -> Result<BTreeMap<String, Profile>> {
    let read = || -> Result<_> {
        let mut profiles = BTreeMap::new();
        for line in BufReader::new(File::open(path)?).lines() {
            let line = line?;
            let name = name_in(&line)?;
            if names.contains(&name) {
                profiles.insert(name, serde_json::from_str(&line)?);
            }
        }
        Ok(profiles)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
