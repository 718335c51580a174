//! Whether the servers of one config can together read private data and carry it out, by what their tools say.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Checked;
use super::index::{ListedTarget, Part, Row};
use super::problems;
use crate::judge::lists::ListStatus;
use crate::model::capability::{Capability, has_a_way_out};
use crate::tables::probed::Endpoint;

/// A list can have thousands of entries, and each entry's JSON repeats these labels.
const MOST_ENTRIES_NAMED: usize = 20;

/// What the tools of one entry say that they can do.
#[derive(Default)]
pub struct ClaimedCapabilities {
    pub capabilities: BTreeSet<Capability>,
    /// Whether the entry may have tools that the data does not describe.
    pub is_partial: bool,
}

impl ClaimedCapabilities {
    pub fn add(&mut self, found: &ListedTarget) {
        let rows = problems::judged_rows(found);
        for row in &rows {
            let summaries = row.profile.capabilities.iter().flatten();
            let own = summaries.filter(|it| row.covers(it.url.as_ref(), it.identifier.as_ref()));
            self.capabilities.extend(own.map(|it| it.capability));
        }
        self.is_partial |=
            problems::is_pinned_to_another_version(found) || !rows.into_iter().any(is_read_whole);
    }
}

fn is_read_whole(row: &Row) -> bool {
    let profile = row.profile;
    let is_whole = |it: &Endpoint| it.tools_status.is_some_and(ListStatus::is_whole);
    let is_package_whole = |identifier: &String| {
        let mut archives = profile.package_archives.iter();
        archives.any(|it| it.identifier == *identifier && it.is_read_whole())
    };
    let (mut endpoints, mut packages) = (profile.endpoints.iter(), profile.packages.iter());
    profile.capabilities.is_some()
        && match &row.part {
            Part::Removed => false,
            Part::Url(url) => endpoints.any(|it| it.url == **url && is_whole(it)),
            Part::Package(listed, _) => is_package_whole(&listed.identifier),
            Part::Whole => {
                endpoints.len() + packages.len() > 0
                    && endpoints.all(is_whole)
                    && packages.all(|it| is_package_whole(&it.identifier))
            }
        }
}

/// A way out for private data: the labels of the first entries that read it, and of the first that can send it out.
#[derive(PartialEq, Serialize)]
pub struct WayOut<'c> {
    pub reads_private: Vec<&'c str>,
    pub carries_out: Vec<&'c str>,
    /// How many more there are of each.
    pub more_read_private: usize,
    pub more_carry_out: usize,
}

impl<'c> WayOut<'c> {
    fn among(entries: &[&Checked<'c>]) -> Option<Self> {
        let all = entries.iter().flat_map(|it| &it.said.capabilities);
        if !has_a_way_out(&Vec::from_iter(all.copied())) {
            return None;
        }
        let those = |has: fn(Capability) -> bool| {
            let mut labels = entries
                .iter()
                .filter(|it| it.said.capabilities.iter().copied().any(has))
                .map(|it| it.entry.label.as_str());
            let named = Vec::from_iter(labels.by_ref().take(MOST_ENTRIES_NAMED));
            (named, labels.count())
        };
        let (reads_private, more_read_private) = those(|it| it == Capability::ReadsPrivate);
        let (carries_out, more_carry_out) = those(Capability::carries_data_out);
        Some(Self {
            reads_private,
            carries_out,
            more_read_private,
            more_carry_out,
        })
    }
}

/// The way out of each file, and of each project in a file. A project also uses the file's global servers.
pub struct WaysOut<'c>(BTreeMap<(&'c str, Option<usize>), WayOut<'c>>);

impl<'c> WaysOut<'c> {
    pub fn of(all: &[Checked<'c>]) -> Self {
        let configs = BTreeSet::from_iter(all.iter().map(|it| (it.source, it.entry.project)));
        let ways = configs.into_iter().filter_map(|(source, project)| {
            let is_in_it = |it: &&Checked| {
                it.source == source && (it.entry.project.is_none() || it.entry.project == project)
            };
            let way = WayOut::among(&Vec::from_iter(all.iter().filter(is_in_it)))?;
            Some(((source, project), way))
        });
        Self(ways.collect())
    }

    /// The way out of the file or project that the entry belongs to.
    pub fn around(&self, checked: &Checked<'c>) -> Option<&WayOut<'c>> {
        self.0.get(&(checked.source, checked.entry.project))
    }

    /// The distinct ways out of a file.
    pub fn in_file(&self, source: &str) -> Vec<&WayOut<'c>> {
        let mut distinct = Vec::new();
        for ((file, _), way) in &self.0 {
            if *file == source && !distinct.contains(&way) {
                distinct.push(way);
            }
        }
        distinct
    }
}
