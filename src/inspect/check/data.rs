//! Loads the profiles that may match a config's entries, from a census, a publication or a site's `servers.jsonl.gz`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::io::BufRead;
use std::path::Path;

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;
use serde::Deserialize;

use super::key::Key;
use crate::inspect::show::latest::CensusRuns;
use crate::parse::clients::{ConfigEntry, Package};
use crate::publication::format::SERVERS_FILE;
use crate::publication::profile::Profile;
use crate::series::Series;
use crate::store::Census;
use crate::tables::listed;
use crate::text::{counted, escape};
use crate::update::RulesAndVerdicts;

/// A census is taken each month, so older data probably has a successor.
const OLD_AFTER_DAYS: i64 = 45;

pub struct Data {
    pub about: About,
    pub profiles: Vec<Profile>,
    /// Each type of package with the base URL of its public registry.
    pub registries: BTreeSet<(String, String)>,
}

/// The census that the data is from. Every profile repeats these fields, so the first one supplies them.
#[derive(Deserialize)]
pub struct About {
    pub census: String,
    pub date: NaiveDate,
    complete: bool,
    partial: bool,
    invented: bool,
}

/// The part of a profile that is needed to match it. Building every profile whole would take several times as long.
#[derive(Deserialize)]
struct Head<'h> {
    #[serde(borrow)]
    name: Cow<'h, str>,
    server: HeadServer,
    endpoints: Vec<HeadEndpoint>,
    packages: Vec<HeadPackage>,
}

#[derive(Deserialize)]
struct HeadServer {
    removed_targets: Option<String>,
}

#[derive(Deserialize)]
struct HeadEndpoint {
    url: String,
}

#[derive(Deserialize)]
struct HeadPackage {
    registry_type: Option<String>,
    identifier: String,
    public_registry: Option<String>,
}

impl Data {
    pub fn read<'e>(path: &Path, entries: impl Iterator<Item = &'e ConfigEntry>) -> Result<Self> {
        let targets = entries.flat_map(|it| it.starts.targets.iter().chain(&it.starts.mentions));
        let wanted = &targets.flat_map(Key::of_target).collect();
        let files = [
            path.to_owned(),
            path.join(SERVERS_FILE),
            path.join(format!("{SERVERS_FILE}.gz")),
        ];
        let read = match files.iter().find(|file| file.is_file()) {
            Some(file) => Self::of_file(file, wanted),
            None if path.is_dir() => Self::of_census(&Census::open(path)?, wanted),
            None => bail!("there is no {}", path.display()),
        };
        read.with_context(|| format!("cannot use {} as --data", path.display()))
    }

    fn of_file(path: &Path, wanted: &HashSet<Key>) -> Result<Self> {
        let lines = crate::store::files::open_unpacked(path)?;
        let (mut about, mut profiles) = (None, Vec::new());
        let mut registries = BTreeSet::new();
        for (number, line) in (1..).zip(lines.lines()) {
            let line = line.context("it is cut off or damaged; download it again")?;
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.is_empty() {
                continue;
            }
            // The parser's own message could quote a config that was given in place of the data.
            let no_profile = || {
                format!(
                    "line {number} is no server's profile; give a census, a publication or a site's {SERVERS_FILE}.gz"
                )
            };
            let head: Head = serde_json::from_str(line).ok().with_context(no_profile)?;
            let packages = head.packages.iter().filter_map(|it| {
                Package::of_listed(it.registry_type.as_ref()?, &it.identifier, None)
            });
            let urls = head.endpoints.iter().filter_map(|it| Key::of_url(&it.url));
            let mut keys = packages
                .map(|it| Key::of_package(&it))
                .chain(urls)
                .chain(Key::of_server(&head.name, &head.server.removed_targets));
            if about.is_none() {
                about = Some(serde_json::from_str(line).ok().with_context(no_profile)?);
            }
            if keys.any(|key| wanted.contains(&key)) {
                profiles.push(serde_json::from_str(line).ok().with_context(no_profile)?);
            }
            registries.extend(
                head.packages
                    .iter()
                    .filter_map(|it| it.registry_type.clone().zip(it.public_registry.clone())),
            );
        }
        Ok(Self {
            about: about.context("it holds no server")?,
            registries,
            profiles,
        })
    }

    fn of_census(census: &Census, wanted: &HashSet<Key>) -> Result<Self> {
        let mut judging = RulesAndVerdicts::for_reading(census, None)?;
        let series = Series::around(census);
        let runs = CensusRuns::read(&series, census, &mut judging)?;
        let (mut names, mut registries) = (HashSet::new(), BTreeSet::new());
        let mut add = |key: Option<Key>, name: String| {
            names.extend(key.filter(|key| wanted.contains(key)).map(|_| name));
        };
        for tables in runs.tables() {
            tables.for_each(|row: listed::Server| {
                for key in Key::of_server(&row.name, &row.removed_targets) {
                    add(Some(key), row.name.clone());
                }
            })?;
            tables.for_each(|row: listed::Remote| add(Key::of_url(&row.url), row.server))?;
            tables.for_each(|row: listed::Package| {
                add(row.as_target().as_ref().map(Key::of_package), row.server);
                registries.extend(row.registry_type.zip(row.public_registry));
            })?;
        }
        let mut profiles = runs.profiles(&|name| names.contains(name))?;
        runs.add_history(&mut profiles, census)?;
        let manifest = &census.manifest;
        let about = About {
            census: manifest.name.clone(),
            date: manifest.date.date_naive(),
            complete: manifest.complete,
            partial: manifest.partial,
            invented: manifest.invented,
        };
        Ok(Self {
            about,
            registries,
            profiles: profiles.into_values().collect(),
        })
    }
}

impl About {
    /// How old the data is, and whatever else limits it.
    pub fn sentence(&self, today: NaiveDate) -> String {
        let days = (today - self.date).num_days().max(0);
        let caveats = [
            (days > OLD_AFTER_DAYS, " There may be a newer one."),
            (self.invented, " It is invented."),
            (
                self.partial,
                " It is partial, so an unlisted server may be listed after all.",
            ),
            (!self.complete, " It is incomplete."),
        ];
        let caveats = String::from_iter(
            caveats
                .iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, caveat)| *caveat),
        );
        format!(
            "The data is the census {} of {}, {} old.{caveats}",
            escape::visible(&self.census),
            self.date,
            counted(days as usize, "day")
        )
    }
}
