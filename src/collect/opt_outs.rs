//! The opt-out list that a series keeps, and how it applies to the whole registry.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::model::attempt::Attempt;
use crate::model::failure::Cause;
use crate::net::{Net, OptOut, OptedOutUrls};
use crate::parse::registry::catalog::Catalog;
use crate::process::progress;
use crate::series::{Series, layout};
use crate::store::{self, Census, Raw, files, private};

/// The list of the series that the run at `run` belongs to, with the entries of `given`.
pub fn in_force(run: &Path, given: &OptOut) -> Result<OptOut> {
    let path = layout::opt_out_of(run);
    if let Some(kept) = read(&path)? {
        return kept.with(given);
    }
    // Earlier releases stored only how long the list was.
    let series = Series::in_folder(path.parent().unwrap_or(&path));
    let had_a_list =
        |it: &&Census| it.manifest.settings.opt_out_entries > 0 && !it.manifest.invented;
    let last_runs = [
        series.months().rfind(had_a_list),
        series.runs().rfind(had_a_list),
    ];
    for earlier in last_runs.into_iter().flatten() {
        ensure!(
            spares_the_same(given, earlier)?,
            "{} was taken with an opt-out list that the series does not have; give that whole list as --opt-out, or save it as {}",
            layout::shown(&earlier.path),
            layout::shown(&path)
        );
    }
    Ok(given.clone())
}

/// Adds the entries of `given` to the list of that series.
pub fn keep(run: &Path, given: &OptOut) -> Result<()> {
    if given.entries() == 0 {
        return Ok(());
    }
    let path = layout::opt_out_of(run);
    path.parent()
        .map_or(Ok(()), private::make_folder)
        .with_context(|| format!("cannot write {}", path.display()))?;
    let _turn = store::take_turn_at(&path)?;
    let kept = read(&path)?;
    let list = kept.as_ref().unwrap_or(given).with(given)?;
    if kept.is_none_or(|kept| kept.text() != list.text()) {
        files::replace(&path.canonicalize().unwrap_or(path), list.text().as_bytes())?;
    }
    Ok(())
}

/// A broken link is a list that cannot be read, and so an error.
fn read(path: &Path) -> Result<Option<OptOut>> {
    let is_there = path.exists() || path.is_symlink();
    is_there.then(|| OptOut::read(path)).transpose()
}

/// Whether `list` is as long as that of `earlier`, and covers each endpoint that its `raw/` shows to have opted out.
fn spares_the_same(list: &OptOut, earlier: &Census) -> Result<bool> {
    let mut is_the_same = list.entries() >= earlier.manifest.settings.opt_out_entries;
    if is_the_same && earlier.has_raw() {
        let by_name = urls_by_name(list, &Catalog::load(earlier)?);
        earlier.read(Raw::Probes)?.for_each(|_, attempt: Attempt| {
            let replies = attempt.exchanges.iter().map(|exchange| &exchange.reply);
            is_the_same &= replies
                .filter(|reply| reply.cause() == Some(Cause::OptOut) && reply.redirects == 0)
                .filter_map(|reply| Url::parse(&reply.url).ok())
                .all(|url| list.covers_url(&url) || by_name.contains(&url));
            Ok(())
        })?;
    }
    Ok(is_the_same)
}

fn urls_by_name(list: &OptOut, catalog: &Catalog) -> OptedOutUrls {
    let mut opted_out = OptedOutUrls::default();
    let entries = catalog
        .every_entry()
        .filter(|(name, _)| list.covers_name(name));
    for url in entries.flat_map(|(_, urls)| urls).flat_map(Url::parse) {
        opted_out.insert(&url);
    }
    opted_out
}

/// Tells `net` the URLs of the servers that opted out by name, and warns of each line that matches nothing.
pub fn apply(net: &Net, catalog: &Catalog) {
    let list = &net.settings.opt_out;
    if list.entries() == 0 {
        return;
    }
    net.leave_alone(urls_by_name(list, catalog));
    let mut names = Vec::new();
    let mut urls = Vec::new();
    for (name, listed) in catalog.every_entry() {
        names.push(name);
        urls.extend(listed.into_iter().flat_map(Url::parse));
    }
    for (line, entry) in list.unmatched(&names, &urls) {
        progress::warn(format!(
            "line {line} of the series' opt-out list, `{entry}`, matches no listed server or URL"
        ));
    }
}
