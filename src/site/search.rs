//! The search page and its index, in parts, so that the first results need not wait for the last.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;
use strum::VariantArray;

use super::server_page::{Page, ShownMark};
use super::writer::Writer;
use crate::judge::auth::Auth;
use crate::judge::checks::score::RepositoryTie;
use crate::judge::lists::ListStatus;
use crate::judge::rules::Vendors;
use crate::model::capability::Capability;
use crate::model::link::Link;
use crate::publication::profile::Profile;
use crate::report::wording::word;
use crate::store::embedded;
use crate::text::{escape, shorten};

const SERVERS_A_PART: usize = 5_000;
/// A hostile listing must not make the index large.
const MOST_OF_A_KIND: usize = 20;
const LONGEST_KEY: usize = 300;
const LONGEST_TEXT: usize = 200;
/// The filter's choices after the classes of authentication.
const LOCAL: &str = "local";
const UNKNOWN: &str = "none";
/// They are served as one script, in this order.
const SCRIPTS: [&str; 3] = ["site/pasted.js", "site/ranking.js", "site/search.js"];

/// One server of the index, as `search.js` reads it. Of findings it holds only those that are named.
pub struct IndexedServer {
    flaws: Flaws,
    namespace: String,
    stars: Option<u64>,
    is_repository_tied: bool,
    cells: String,
}

/// What counts against a server, the gravest first, so that the soundest server sorts first.
/// Undecided is not an accusation, so it ranks the same as Too little evidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Flaws {
    is_unlisted: bool,
    has_a_finding: bool,
    has_failed: bool,
    is_deprecated: bool,
    is_unverified: bool,
}

impl IndexedServer {
    pub fn new(profile: &Profile, page: &Page) -> Self {
        let is_listed = page.mark != ShownMark::Unlisted;
        let listed = is_listed.then_some(profile);
        let findings = listed.into_iter().flat_map(Profile::open_findings);
        let findings = words(findings.map(|it| <&str>::from(it.finding).to_owned()));
        let flaws = Flaws {
            is_unlisted: !is_listed,
            has_a_finding: !findings.is_empty(),
            has_failed: page.mark == ShownMark::Failed,
            is_deprecated: is_listed && profile.server.status == "deprecated",
            is_unverified: page.mark != ShownMark::Verified,
        };
        let text = |text: Option<&str>| shorten(text.unwrap_or_default(), LONGEST_TEXT);
        let [endpoints, packages, repositories] = addresses_of(profile);
        let cells = [
            page.name.clone(),
            text(profile.server.title.as_deref()),
            text(listed.and_then(|it| it.server.description.as_deref())),
            text(Some(&profile.server.publisher)),
            endpoints,
            packages,
            repositories,
            (page.mark as usize).to_string(),
            digits(classes_of(profile, !is_listed)),
            digits(listed.into_iter().flat_map(capabilities_of)),
            listed.map(key_need).unwrap_or_default().to_owned(),
            findings,
            flag(flaws.is_deprecated),
            if page.path == page.name {
                String::new()
            } else {
                page.path.clone()
            },
        ];
        let tie = listed.and_then(|it| it.score.as_ref()?.repository_tie);
        Self {
            flaws,
            namespace: profile.server.namespace.clone(),
            stars: listed.and_then(|it| it.repository.as_ref()?.stars?.try_into().ok()),
            is_repository_tied: tie.is_some_and(|tie| tie != RepositoryTie::Claimed),
            cells: cells.map(|cell| escape::visible(&cell)).join("\t"),
        }
    }
}

/// The server's endpoints, its packages as `type:version:identifier`, and its repositories.
/// The search script parses these in the same way as text that a reader pastes.
fn addresses_of(profile: &Profile) -> [String; 3] {
    let endpoints = profile.endpoints.iter();
    let endpoints = endpoints.map(|it| it.url.trim_start_matches("https://").to_owned());
    let packages = profile.packages.iter().map(|it| {
        let [registry, version] = [&it.registry_type, &it.version]
            .map(|part| part.as_deref().unwrap_or_default().replace(':', "%3A"));
        format!("{registry}:{version}:{}", it.identifier)
    });
    let listed = profile.server.repository_url.as_deref();
    let listed = listed.and_then(Link::parse).map(|link| link.to_string());
    let present = profile
        .repository
        .as_ref()
        .map(|it| format!("github.com/{}", it.repository.to_lowercase()));
    [
        words(endpoints),
        words(packages),
        words(listed.into_iter().chain(present)),
    ]
}

/// The server's capabilities, as indexes into `Capability::VARIANTS`.
/// An empty list means unknown, since the rules miss some.
fn capabilities_of(profile: &Profile) -> impl Iterator<Item = usize> {
    let summaries = profile.capabilities.iter().flatten();
    summaries.map(|it| it.capability as usize)
}

/// A key of `[search.key]` in `site.toml`. An endpoint may want a key that its listing does not declare.
fn key_need(profile: &Profile) -> &'static str {
    let is_asked_for = profile
        .endpoints
        .iter()
        .any(|it| it.auth == Some(Auth::Other) || it.tools_status == Some(ListStatus::Refused));
    if profile.declared_secrets.iter().any(|it| it.required) {
        "required"
    } else if is_asked_for {
        "asked"
    } else if profile.declared_secrets.is_empty() {
        "none"
    } else {
        "optional"
    }
}

fn words(keys: impl Iterator<Item = String>) -> String {
    let spelled = keys.map(|key| shorten(&key, LONGEST_KEY).replace(char::is_whitespace, "%20"));
    let distinct = indexmap::IndexSet::<_>::from_iter(spelled);
    let kept = BTreeSet::from_iter(distinct.into_iter().take(MOST_OF_A_KIND));
    Vec::from_iter(kept).join(" ")
}

fn digits(positions: impl IntoIterator<Item = usize>) -> String {
    let distinct = BTreeSet::from_iter(positions);
    distinct.iter().map(usize::to_string).collect()
}

fn flag(is_set: bool) -> String {
    if is_set { "1" } else { "" }.to_owned()
}

fn classes() -> Vec<&'static str> {
    Auth::VARIANTS
        .iter()
        .map(Into::into)
        .chain([LOCAL, UNKNOWN])
        .collect()
}

/// Every way in which the server can be used, as indexes into [`classes`].
fn classes_of(profile: &Profile, is_unlisted: bool) -> BTreeSet<usize> {
    let mut own: Vec<&str> = profile
        .endpoints
        .iter()
        .filter_map(|it| it.auth)
        .map(Into::into)
        .collect();
    if own.is_empty() && !profile.endpoints.is_empty() {
        own.push(UNKNOWN);
    }
    own.extend((!profile.packages.is_empty()).then_some(LOCAL));
    let all = classes();
    (0..all.len())
        .filter(|index| !is_unlisted && own.contains(&all[*index]))
        .collect()
}

/// How the vendor that owns a namespace writes its name, then the names and the aliases that a reader may search it by.
fn vendor_cells(vendors: &Vendors, namespace: &str) -> Option<String> {
    let spelled = vendors.owner_of(namespace)?.publisher();
    let owners = Vec::from_iter(vendors.owners_of(namespace));
    let names = words(owners.iter().map(|it| it.name.clone()));
    let aliases = words(owners.iter().flat_map(|it| it.aliases.clone()));
    Some([spelled, names, aliases].join("\t"))
}

/// The lines of the index: the soundest servers first, and then by stars.
/// Each line begins with its rank, and tied servers share a rank.
fn lines_of(index: &[IndexedServer]) -> Result<Vec<String>> {
    let vendors = Vendors::built_in()?;
    let mut by_namespace = HashMap::new();
    let mut ranked = Vec::new();
    for entry in index {
        let vendor = by_namespace
            .entry(&entry.namespace)
            .or_insert_with(|| vendor_cells(&vendors, &entry.namespace))
            .as_deref()
            .filter(|_| !entry.flaws.is_unlisted);
        // Anyone can name a popular repository, so its stars lift only a server that is tied to it.
        let are_stars_its_own = entry.is_repository_tied || vendor.is_some();
        let own_stars = entry.stars.filter(|_| are_stars_its_own).unwrap_or(0);
        let cells = [
            entry.cells.as_str(),
            &entry.stars.map(|it| it.to_string()).unwrap_or_default(),
            &flag(are_stars_its_own),
            vendor.unwrap_or_default(),
        ]
        .join("\t");
        ranked.push(((entry.flaws, Reverse(own_stars)), cells));
    }
    // The entries come in any order, so the cells settle a tie.
    ranked.sort();
    let equals = ranked.chunk_by(|one, other| one.0 == other.0).enumerate();
    let lines = equals.flat_map(|(place, group)| {
        group
            .iter()
            .map(move |(_, cells)| format!("{place}\t{cells}"))
    });
    Ok(lines.collect())
}

pub fn write(writer: &mut Writer, index: &[IndexedServer]) -> Result<()> {
    let lines = lines_of(index)?;
    let parts = lines.chunks(SERVERS_A_PART);
    let part_count = parts.len();
    for (number, part) in parts.enumerate() {
        let lines = serde_json::to_string(part)?;
        writer.file(
            &format!("search/servers-{number}.js"),
            format!("addServers({});\n", escape::json(&lines)),
        )?;
    }
    writer.file(
        "search/search.js",
        SCRIPTS
            .map(|path| embedded::text(&embedded::REPORTS, path))
            .join("\n"),
    )?;
    writer.page("search/index.html", "search.html", |language, _| {
        Ok(context! {
            title => word(&language.wording.site_words, &["search", "title"]),
            parts => part_count,
            choices => context! {
                mark => Serde(ShownMark::VARIANTS),
                auth => Serde(classes()),
                capability => Serde(Capability::VARIANTS),
            },
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_of_one_word_hide_no_other() {
        let kinds = std::iter::repeat_n("third_party", MOST_OF_A_KIND).chain(["steering"]);
        assert_eq!(words(kinds.map(str::to_owned)), "steering third_party");
    }
}
