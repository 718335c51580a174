//! The npm and PyPI documents of one version.

use std::collections::HashMap;

use chrono::NaiveDate;
use serde_json::Value;

use super::{day, read};
use crate::model::link::Link;
use crate::model::release::Ecosystem;
use crate::model::reply::Reply;
use crate::parse::evidence::answers::{Document, Known, Registration, Withdrawal};
use crate::text::json::{each, text};
use crate::text::pattern;

pub fn document(ecosystem: Ecosystem, reply: &Reply) -> Known<Box<Document>> {
    let parse = match ecosystem {
        Ecosystem::Npm => npm,
        Ecosystem::Pypi => pypi,
    };
    let document = read(reply, |found| {
        let is_unpublished = found["time"]["unpublished"].is_object();
        if is_unpublished {
            Some(None)
        } else {
            parse(found).map(Some)
        }
    });
    Ok(document?.flatten().map(Box::new))
}

/// A package, whatever its versions. npm answers 200 for one that was unpublished.
pub fn registration(ecosystem: Ecosystem, reply: &Reply) -> Known<Registration> {
    let registration = read(reply, |found| {
        let has_versions = found["versions"]
            .as_object()
            .is_some_and(|it| !it.is_empty());
        let releases = found["releases"].as_object().into_iter().flatten();
        let uploads: HashMap<_, _> = releases
            .filter_map(|(version, files)| Some((version.clone(), oldest_file(files)?)))
            .collect();
        let since = match ecosystem {
            Ecosystem::Npm if has_versions => day(&found["time"]["created"]),
            Ecosystem::Npm => return found["time"]["unpublished"].is_object().then_some(None),
            Ecosystem::Pypi => {
                found["info"].as_object()?;
                uploads
                    .values()
                    .copied()
                    .chain(oldest_file(&found["urls"]))
                    .min()
            }
        };
        // npm itself holds a name that it has taken down.
        let is_taken_down = found["dist-tags"]["latest"]
            .as_str()
            .is_some_and(is_a_placeholder);
        Some(Some(Registration {
            since: since.filter(|_| !is_taken_down),
            uploads,
            ..Registration::default()
        }))
    });
    Ok(registration?.flatten())
}

fn oldest_file(files: &Value) -> Option<NaiveDate> {
    let uploaded = |file: &Value| day(&file["upload_time_iso_8601"]).or(day(&file["upload_time"]));
    each(files).filter_map(uploaded).min()
}

/// When npm takes a package down, it leaves one empty version such as `0.0.1-security`.
pub fn is_a_placeholder(version: &str) -> bool {
    pattern!(r"^0\.0\.[0-9]+-security(\.[0-9]+)?$").is_match(version)
}

/// Both registries give people as objects or as "Name <address>", alone or in lists.
fn addresses_in(people: &[&Value]) -> Box<[String]> {
    let written: String = people.iter().map(|people| people.to_string()).collect();
    let mut addresses: Vec<_> = crate::text::email_addresses(&written)
        .map(|found| found.as_str().to_owned())
        .take(20)
        .collect();
    addresses.sort();
    addresses.dedup();
    addresses.into()
}

fn npm(found: &Value) -> Option<Document> {
    let text_or = |value: &Value, key: &str| {
        text(value)
            .or_else(|| text(&value[key]))
            .or_else(|| text(&value[0][key]))
    };
    let is_deprecated = text(&found["deprecated"]).is_some() || found["deprecated"] == true;
    let pages = [text(&found["homepage"]), text_or(&found["bugs"], "url")];
    Some(Document {
        linked_repository: pages
            .iter()
            .flatten()
            .find_map(|page| Link::on_a_forge(page)),
        version: text(&found["version"])?,
        withdrawal: is_deprecated.then_some(Withdrawal::Deprecated),
        repository: text_or(&found["repository"], "url").and_then(|link| Link::parse(&link)),
        license: text_or(&found["license"], "type").or_else(|| text_or(&found["licenses"], "type")),
        maintainers: each(&found["maintainers"])
            .filter_map(|maintainer| text_or(maintainer, "name"))
            .collect(),
        addresses: addresses_in(&[&found["maintainers"], &found["author"], &found["bugs"]]),
        uploaded: None,
        attested_from: Vec::new(),
    })
}

fn pypi(found: &Value) -> Option<Document> {
    let info = &found["info"];
    let ownership = &found["ownership"];
    let links = labelled_links(info);
    let users = each(&ownership["roles"]).filter_map(|role| text(&role["user"]));
    Some(Document {
        version: text(&info["version"])?,
        withdrawal: (info["yanked"] == true).then_some(Withdrawal::Yanked),
        repository: source_among(&links),
        linked_repository: sole_repository_among(&links),
        license: pypi_license(info),
        maintainers: users
            .chain(text(&ownership["organization"]).map(|name| format!("organization {name}")))
            .collect(),
        addresses: addresses_in(&[&info["maintainer_email"], &info["author_email"]]),
        uploaded: oldest_file(&found["urls"]),
        attested_from: Vec::new(),
    })
}

/// Each URL with its label. Labels are free text, so they are put in lower case and stripped of punctuation.
fn labelled_links(info: &Value) -> Vec<(String, &str)> {
    let labelled = info["project_urls"].as_object().into_iter().flatten();
    let plain = |label: &str| {
        label
            .to_lowercase()
            .replace(|it: char| !it.is_alphanumeric(), "")
    };
    let mut links: Vec<_> = labelled
        .filter_map(|(label, url)| Some((plain(label), url.as_str()?)))
        .collect();
    for key in ["home_page", "download_url"] {
        links.extend(info[key].as_str().map(|url| (plain(key), url)));
    }
    links
}

fn source_among(links: &[(String, &str)]) -> Option<Link> {
    let labelled = |labels: &'static regex::Regex| {
        links
            .iter()
            .filter(|(label, _)| labels.is_match(label))
            .map(|(_, url)| *url)
    };
    let mut sources = labelled(pattern!(
        "^(github|git)?(source|sources|sourcecode|code|repo|repository)$|^github$"
    ));
    let mut home_pages = labelled(pattern!("^home(page)?$"));
    let mut trackers = labelled(pattern!("^(issues|bugtracker|issuetracker)$"));
    sources
        .find_map(Link::parse)
        .or_else(|| home_pages.find_map(Link::on_a_forge))
        .or_else(|| trackers.find_map(Link::on_a_forge))
}

/// The repository into which all the links to a forge lead, but for those that are plainly to another project.
fn sole_repository_among(links: &[(String, &str)]) -> Option<Link> {
    let is_of_another =
        pattern!("upstream|fork|original|basedon|protocol|spec|sdk|fund|sponsor|donat");
    let own = links
        .iter()
        .filter(|(label, _)| !is_of_another.is_match(label));
    let mut repositories = own.filter_map(|(_, url)| Link::on_a_forge(url));
    let first = repositories.next()?;
    repositories.all(|other| other == first).then_some(first)
}

/// `license` is free text, and often the whole licence. So an SPDX id is preferred, then a classifier, then that text.
fn pypi_license(info: &Value) -> Option<String> {
    let written = text(&info["license"]).filter(|license| license != "UNKNOWN");
    let id = written
        .clone()
        .filter(|license| spdx::license_id(license).is_some());
    let mut classifiers = each(&info["classifiers"]).filter_map(text);
    text(&info["license_expression"])
        .or(id)
        .or_else(|| classifiers.find(|it| it.starts_with("License :: OSI Approved")))
        .or(written.map(|license| crate::text::shorten(&license, 100)))
}
