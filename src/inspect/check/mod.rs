//! `check`: which listed servers the entries of a client's config are, and what is known against them.

pub mod allowlist;
pub mod data;
mod index;
mod key;
pub mod output;
mod plain;
mod problems;
mod way_out;

use std::collections::{BTreeSet, HashSet};

pub use self::index::Index;
use self::index::ListedTarget;
pub use self::problems::Problem;
use self::way_out::ClaimedCapabilities;
pub use self::way_out::WaysOut;
use crate::parse::clients::{Address, ConfigEntry, Target};
use crate::publication::profile::Profile;
use crate::text::secrets::{self, Sign};

pub struct Checked<'c> {
    /// The file, as it was given.
    pub source: &'c str,
    pub entry: &'c ConfigEntry,
    /// The listings that match the entry. Anyone can list another's URL or package, so there may be several.
    pub listings: Vec<&'c Profile>,
    /// The deleted listings that match the entry.
    pub removed: Vec<&'c str>,
    /// For a URL that is not listed, some listings of its host.
    pub same_host: Vec<&'c str>,
    /// Where a key is typed into the file.
    pub secrets: Vec<String>,
    pub problems: BTreeSet<Problem>,
    said: ClaimedCapabilities,
}

impl<'c> Checked<'c> {
    pub fn new(source: &'c str, entry: &'c ConfigEntry, index: &Index<'c>) -> Self {
        let starts = &entry.starts;
        let mut checked = Self {
            source,
            entry,
            listings: Vec::new(),
            removed: Vec::new(),
            same_host: Vec::new(),
            secrets: entry.secrets.clone(),
            problems: BTreeSet::from_iter(starts.is_in_doubt.then_some(Problem::NotUnderstood)),
            said: ClaimedCapabilities::default(),
        };
        // Another registry may serve anything under a listed name.
        let foreign = starts
            .registries
            .iter()
            .filter(|(ecosystem, url)| !index.is_public_registry(*ecosystem, url));
        let foreign = Vec::from_iter(foreign.map(|(ecosystem, _)| Some(*ecosystem)));
        let is_foreign = |target: &Target| matches!(target, Target::Package(it) if foreign.contains(&it.ecosystem));
        for target in &starts.targets {
            if is_foreign(target) {
                checked.problems.insert(Problem::NotUnderstood);
                continue;
            }
            for found in index.find(target) {
                checked.add(&found, problems::of(&found));
                if let (Target::Url(address), []) = (target, &found.rows[..]) {
                    checked.add_unlisted_url(address, index);
                }
            }
        }
        let is_a_target = |mention: &Target| match mention {
            Target::Package(package) => starts
                .targets
                .iter()
                .any(|it| it.package_like(package).is_some()),
            _ => starts.targets.contains(mention),
        };
        for mention in &starts.mentions {
            for found in index.find(mention) {
                if !found.rows.is_empty() && !is_foreign(mention) && !is_a_target(mention) {
                    let mut problems = problems::of(&found);
                    problems.remove(&Problem::Unpinned);
                    checked.add(&found, problems);
                }
            }
        }
        if !checked.secrets.is_empty() {
            checked.problems.insert(Problem::SecretInConfig);
        }
        let mut seen = HashSet::new();
        checked
            .listings
            .retain(|it| seen.insert(std::ptr::from_ref(*it)));
        checked.removed.dedup();
        checked.same_host.dedup();
        checked.said.is_partial |= !checked.is_known();
        checked
    }

    fn add(&mut self, found: &ListedTarget<'c>, problems: BTreeSet<Problem>) {
        self.problems.extend(problems);
        self.said.add(found);
        for row in &found.rows {
            match row.profile.mark() {
                Some(_) => self.listings.push(row.profile),
                None => self.removed.push(&row.profile.name),
            }
        }
    }

    fn add_unlisted_url(&mut self, address: &Address, index: &Index<'c>) {
        self.same_host.extend(index.on_host(address));
        if index.is_ambiguous(address) {
            self.problems.insert(Problem::NotUnderstood);
        }
        // A random-looking path in an unlisted URL is probably a personal key. In a listed URL it would be public.
        if secrets::find(&address.key)
            .iter()
            .any(|it| it.sign == Sign::GeneratedInUrl)
        {
            self.secrets.push("a URL's path".into());
        }
    }

    pub fn fails(&self, fail_on: &[Problem]) -> bool {
        self.problems
            .iter()
            .any(|problem| fail_on.contains(problem))
    }

    /// Whether everything that the entry starts is understood and listed.
    pub fn is_known(&self) -> bool {
        !self.fails(&[Problem::Unlisted, Problem::NotUnderstood, Problem::Removed])
    }
}
