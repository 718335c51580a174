//! The listings of a census, folded from the pages in `raw/`.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::package_registries::PackageRegistries;
use crate::model::listing::Listing;
use crate::model::registry::Page;
use crate::store::manifest::Selection;
use crate::store::{Census, Raw};
use crate::text::json;

#[derive(Default)]
pub struct Catalog {
    selection: Selection,
    /// The selected names, each at its latest version.
    listings: BTreeSet<ByName>,
    /// The name and URLs of each entry that is not in `listings`, since such a name can still opt its URLs out.
    passed_over: HashSet<(String, Vec<String>)>,
    /// The package registries that all listings name, selected or not.
    pub package_registries: PackageRegistries,
    /// The name of the last entry. The registry sorts by name, so only this one can have more versions to come.
    last_name: String,
    /// Whether any entry is of an older version.
    pub has_older_versions: bool,
    cursors: HashSet<String>,
    pub next_cursor: Option<String>,
    pub is_complete: bool,
    pub entries: usize,
    pub unreadable_entries: usize,
}

/// A listing that is ordered and looked up by its name. A map would store the name a second time.
struct ByName(Box<Listing>);

impl Borrow<str> for ByName {
    fn borrow(&self) -> &str {
        &self.0.name
    }
}

impl Ord for ByName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.name.cmp(&other.0.name)
    }
}

impl PartialOrd for ByName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByName {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for ByName {}

impl Catalog {
    pub fn new(selection: Selection) -> Self {
        Self {
            selection,
            ..Self::default()
        }
    }

    pub fn load(census: &Census) -> Result<Self> {
        let mut catalog = Self::new(census.manifest.settings.selection.clone());
        census.read(Raw::Registry)?.for_each(|_, page: Page| {
            catalog.add_page(&page, |_| ());
            Ok(())
        })?;
        Ok(catalog)
    }

    /// Adds the page if it is next in the chain. Calls `found` for each selected listing that has all its versions.
    pub fn add_page(&mut self, page: &Page, mut found: impl FnMut(&Listing)) {
        if self.is_complete || page.cursor != self.next_cursor {
            return;
        }
        for entry in entries_of(&page.body).unwrap_or_default() {
            self.entries += 1;
            match Listing::parse(entry) {
                Some(listing) => self.add(listing, &mut found),
                None => self.unreadable_entries += 1,
            }
        }
        self.cursors.extend(page.next.clone());
        self.next_cursor.clone_from(&page.next);
        self.is_complete = page.next.is_none();
    }

    fn add(&mut self, listing: Listing, found: &mut impl FnMut(&Listing)) {
        if listing.name != self.last_name {
            let finished = std::mem::replace(&mut self.last_name, listing.name.clone());
            self.get(&finished).into_iter().for_each(found);
        }
        if listing.is_latest != Some(false) {
            self.package_registries.count(&listing);
        }
        let is_wanted = match self.listings.get(listing.name.as_str()) {
            Some(ByName(known)) => {
                // The registry has been seen to flag two versions as the latest.
                let are_both_flagged = [known.is_latest, listing.is_latest] == [Some(true); 2];
                self.has_older_versions |= known.version != listing.version && !are_both_flagged;
                listing.outranks(known)
            }
            None => {
                self.selection.admits(&listing.name)
                    && self
                        .selection
                        .limit
                        .is_none_or(|limit| self.listings.len() < limit)
            }
        };
        let passed_over = if is_wanted {
            self.listings
                .replace(ByName(Box::new(listing)))
                .map(|ByName(older)| *older)
        } else {
            Some(listing)
        };
        if let Some(Listing { name, remotes, .. }) = passed_over {
            self.passed_over
                .insert((name, remotes.into_iter().map(|remote| remote.url).collect()));
        }
    }

    /// Each name with its URLs, in every entry of the registry: deleted, outranked and unselected ones too.
    pub fn every_entry(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        let kept = self.all().map(|it| {
            (
                it.name.as_str(),
                it.remotes.iter().map(|it| it.url.as_str()).collect(),
            )
        });
        let others = self
            .passed_over
            .iter()
            .map(|(name, urls)| (name.as_str(), urls.iter().map(String::as_str).collect()));
        kept.chain(others)
    }

    pub fn has_followed(&self, cursor: &str) -> bool {
        self.cursors.contains(cursor)
    }

    /// Every listing in the order of their names, deleted ones included.
    pub fn all(&self) -> impl Iterator<Item = &Listing> {
        self.listings.iter().map(|ByName(listing)| listing.as_ref())
    }

    pub fn listed(&self) -> impl Iterator<Item = &Listing> {
        self.all().filter(|listing| !listing.is_deleted())
    }

    pub fn get(&self, name: &str) -> Option<&Listing> {
        self.listings
            .get(name)
            .map(|ByName(listing)| listing.as_ref())
    }

    /// The listings that are not deleted, and whose versions have all arrived.
    pub fn settled(&self) -> impl Iterator<Item = &Listing> {
        self.listed()
            .filter(|listing| self.is_complete || listing.name != self.last_name)
    }

    /// Each distinct URL, with the listings that name it.
    pub fn endpoints(&self) -> BTreeMap<&str, Vec<&Listing>> {
        let mut endpoints = BTreeMap::<_, Vec<_>>::new();
        for listing in self.listed() {
            for remote in &listing.remotes {
                endpoints
                    .entry(remote.url.as_str())
                    .or_default()
                    .push(listing);
            }
        }
        endpoints
    }

    /// The names of `--only` that the registry does not list.
    pub fn unknown_names(&self) -> Vec<&str> {
        let Some(only) = &self.selection.only else {
            return Vec::new();
        };
        let known: HashSet<_> = self
            .all()
            .map(|listing| listing.name.to_lowercase())
            .collect();
        only.iter()
            .filter(|name| !known.contains(*name))
            .map(String::as_str)
            .collect()
    }
}

/// The entries of an API page. `None` when `body` is no such page.
pub fn entries_of(body: &str) -> Option<Vec<&str>> {
    match json::pick(body, ["servers", "metadata"])? {
        [Some(servers), _] => json::items(servers, usize::MAX),
        // Go writes an empty list as null.
        [None, Some(metadata)] if json::member(metadata, "count") == Some("0") => Some(Vec::new()),
        _ => None,
    }
}

pub fn next_cursor_of(body: &str) -> Option<String> {
    let [camel, snake] = json::pick(
        json::member(body, "metadata")?,
        ["nextCursor", "next_cursor"],
    )?;
    let cursor = camel.or(snake)?;
    Some(json::string(Some(cursor)).unwrap_or_else(|| cursor.to_owned()))
        .filter(|cursor| !cursor.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn latest(versions: &[(&str, &str, bool)]) -> String {
        let entry = |(version, status, is_latest): &(&str, &str, bool)| {
            json!({"server": {"name": "a/b", "version": version},
                   "_meta": {"io.modelcontextprotocol.registry/official": {"status": status, "isLatest": is_latest}}})
        };
        let body = json!({"servers": versions.iter().map(entry).chain([json!("odd")]).collect::<Vec<_>>()}).to_string();
        let mut catalog = Catalog::default();
        catalog.add_page(
            &Page {
                cursor: None,
                next: None,
                body,
            },
            |_| (),
        );
        assert_eq!((catalog.all().count(), catalog.unreadable_entries), (1, 1));
        catalog
            .all()
            .next()
            .unwrap()
            .version
            .as_deref()
            .unwrap()
            .into()
    }

    #[test]
    fn the_latest_version_is_found_with_one_flag_several_or_none() {
        assert_eq!(
            latest(&[("2.0.0", "active", false), ("1.0.0", "active", true)]),
            "1.0.0"
        );
        assert_eq!(
            latest(&[("1.10.0", "active", true), ("1.9.0", "active", true)]),
            "1.10.0"
        );
        assert_eq!(
            latest(&[
                ("0.0.59", "active", false),
                ("1.0.0", "deleted", true),
                ("nightly", "active", false)
            ]),
            "0.0.59"
        );
    }

    #[test]
    fn a_missing_page_leaves_the_catalog_incomplete() {
        let page = |cursor: Option<&str>, next: Option<&str>| Page {
            cursor: cursor.map(Into::into),
            next: next.map(Into::into),
            body: "{}".into(),
        };
        let mut catalog = Catalog::default();
        catalog.add_page(&page(None, Some("a")), |_| ());
        catalog.add_page(&page(Some("b"), None), |_| ());
        assert_eq!(
            (catalog.is_complete, catalog.next_cursor.as_deref()),
            (false, Some("a"))
        );
    }
}
