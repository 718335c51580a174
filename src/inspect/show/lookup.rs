//! From what the user typed to the names of servers.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use crate::model::site::Hosting;
use crate::parse::clients::{Target, url_key};
use crate::tables::Folder;
use crate::tables::listed::{Package, Remote, Server};

const SUGGESTIONS: usize = 5;

/// The servers that a name, a URL, a host or a package stands for.
pub fn names_for<'t>(
    folders: impl Iterator<Item = &'t Folder>,
    wanted: &str,
) -> Result<BTreeSet<String>> {
    let mut known = Vec::new();
    let mut by_part = BTreeSet::new();
    let target = Target::of_line(wanted.trim());
    let host = wanted.trim().trim_end_matches('/').to_lowercase();
    for tables in folders {
        tables.for_each(|server: Server| known.push((server.name.clone(), server.name)))?;
        tables.for_each(|remote: Remote| {
            let key = url_key(&remote.url);
            let is_its_host = Hosting::of_listed(&remote.url)
                .is_some_and(|it| it.host == host || it.site == host);
            let lacks_only_its_scheme = key
                .as_ref()
                .and_then(|key| key.split_once("://"))
                .is_some_and(|(_, rest)| rest.to_lowercase() == host);
            if is_its_host
                || lacks_only_its_scheme
                || matches!(&target, Some(Target::Url(url)) if Some(&url.key) == key.as_ref())
            {
                by_part.insert(remote.server.clone());
            }
            known.push((remote.url, remote.server));
        })?;
        tables.for_each(|package: Package| {
            let listed = package.as_target();
            if package.identifier == wanted
                || listed
                    .zip(target.as_ref())
                    .is_some_and(|(listed, target)| target.package_like(&listed).is_some())
            {
                by_part.insert(package.server);
            }
        })?;
    }
    let loosely = |text: &str| text.trim().trim_end_matches('/').to_lowercase();
    let loose = loosely(wanted);
    let matching = |is_match: &dyn Fn(&str) -> bool| {
        known
            .iter()
            .filter(|(key, _)| is_match(key))
            .map(|(_, name)| name.clone())
            .collect()
    };
    let found: [BTreeSet<_>; 3] = [
        matching(&|key| key == wanted),
        matching(&|key| loosely(key) == loose),
        by_part,
    ];
    if let Some(names) = found.into_iter().find(|names| !names.is_empty()) {
        return Ok(names);
    }
    let likeness = |key: &str| {
        let part = loosely(key.rsplit('/').next().unwrap_or_default());
        let key = loosely(key);
        let by_spelling = strsim::normalized_levenshtein(&key, &loose)
            .max(strsim::normalized_levenshtein(&part, &loose));
        let for_containing = if key.contains(&loose) { 1.0 } else { 0.0 };
        by_spelling + for_containing
    };
    let of_its_kind = known
        .iter()
        .filter(|(key, _)| key.contains("://") == wanted.contains("://"));
    let mut near: Vec<_> = of_its_kind
        .map(|(key, _)| (likeness(key), key.as_str()))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    let near: String = near
        .iter()
        .take(SUGGESTIONS)
        .map(|(_, key)| format!("\n  {}", crate::text::escape::visible(key)))
        .collect();
    bail!(
        "this census has no server, URL, host or package `{wanted}`{}{near}",
        if near.is_empty() {
            ""
        } else {
            "; did you mean one of these?"
        }
    )
}
