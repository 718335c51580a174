//! Who gets a letter, about what, and how they can be reached.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::Options;
use crate::judge::declared::DeclaredIn;
use crate::model::accusation::Charge;
use crate::model::disclosure::State;
use crate::model::registry;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::listed::{DeclaredSecret, Package, Server};
use crate::tables::probed::Endpoint;
use crate::tables::reviewed::Disclosure;
use crate::text::{escape, secrets};

const KEY_IN_URL: &str = "key_in_url";

pub struct Recipient {
    /// The site of an endpoint, or the publisher of a listing.
    pub operator: String,
    pub findings: Vec<Notice>,
    /// Each way to reach them, with its address.
    pub contacts: BTreeSet<(&'static str, String)>,
}

/// One paragraph of a letter.
#[derive(Serialize, PartialEq)]
pub struct Notice {
    pub finding: &'static str,
    pub servers: Vec<String>,
    pub place: Option<String>,
    pub tool: Option<String>,
    pub tools: usize,
    pub field: Option<String>,
    pub service: Option<String>,
    pub quotation: Option<String>,
    pub command: String,
    pub notified_on: Option<NaiveDate>,
    pub hold_until: Option<NaiveDate>,
    /// `None` for what is never named.
    pub named_from: Option<NaiveDate>,
    #[serde(skip)]
    question: Option<String>,
}

pub fn of(census: &Census, options: &Options) -> Result<Vec<Recipient>> {
    let tables = Folder(census.tables());
    let mut open: Vec<Disclosure> = tables.all()?;
    open.retain(|row| matches!(row.state, State::Held | State::Named));
    let leaks = tables.select(|secret: &DeclaredSecret| secret.place == DeclaredIn::UrlValue)?;

    let accused = open.iter().filter_map(|row| row.server.as_ref());
    let names: BTreeSet<_> = accused
        .chain(leaks.iter().map(|leak| &leak.server))
        .collect();
    let servers = tables.select(|server: &Server| names.contains(&server.name))?;
    let servers: HashMap<_, _> = servers
        .iter()
        .map(|server| (&server.name, server))
        .collect();
    let packages = tables.select(|package: &Package| names.contains(&package.server))?;
    let mut sites = HashMap::new();
    tables.for_each(|endpoint: Endpoint| {
        sites.extend(endpoint.site.map(|site| (endpoint.url, site)))
    })?;

    let mut recipients = BTreeMap::new();
    let mut add = |server: &Server, site: Option<&String>, notice: Notice| {
        let operator = site.unwrap_or(&server.publisher);
        let recipient = recipients
            .entry(operator.clone())
            .or_insert_with(|| Recipient {
                operator: operator.clone(),
                findings: Vec::new(),
                contacts: BTreeSet::from_iter(
                    site.map(|site| ("site", format!("https://{site}/"))),
                ),
            });
        recipient
            .contacts
            .extend(contacts_of(census, server, &packages));
        let same = recipient
            .findings
            .iter_mut()
            .find(|known| known.question.is_some() && known.question == notice.question);
        match same {
            Some(known) => known.servers.extend(notice.servers),
            None => recipient.findings.push(notice),
        }
    };
    for row in &open {
        if let Some(server) = row.server.as_ref().and_then(|name| servers.get(name)) {
            let site = row.place.as_ref().and_then(|place| sites.get(place));
            let endpoint = row.place.as_deref().filter(|_| site.is_some());
            let package = packages.iter().find(|it| {
                it.server == server.name && Some(&it.identifier) == row.package.as_ref()
            });
            add(
                server,
                site,
                of_disclosure(
                    row,
                    server,
                    command_for(row, server, endpoint, package),
                    options,
                ),
            );
        }
    }
    for leak in &leaks {
        if let Some(server) = servers.get(&leak.server) {
            add(server, None, of_leak(census, leak));
        }
    }
    Ok(recipients.into_values().collect())
}

/// What the operator can run to see it.
fn command_for(
    row: &Disclosure,
    server: &Server,
    endpoint: Option<&str>,
    package: Option<&Package>,
) -> String {
    if let Some(url) = endpoint.map(|url| escape::shell(&secrets::redact(url))) {
        let option = if row.finding == Charge::Steering {
            " --fail-on steering"
        } else {
            ""
        };
        return format!("mcp-census scan {url}{option}");
    }
    let Some(package) = package else {
        return format!(
            "mcp-census run --only {0} --out check && mcp-census show check {0}",
            escape::shell(&server.name)
        );
    };
    let version = package
        .resolved_version
        .as_deref()
        .or(package.version.as_deref())
        .unwrap_or("latest");
    if package
        .registry_type
        .as_deref()
        .is_some_and(|kind| kind.eq_ignore_ascii_case("npm"))
    {
        let wanted = escape::shell(&format!("{}@{version}", package.identifier));
        format!("mcp-census scan \"$(npm pack --silent --ignore-scripts -- {wanted})\"")
    } else {
        let wanted = escape::shell(&format!("{}=={version}", package.identifier));
        format!(
            "pip download --no-deps --only-binary :all: -d wheel -- {wanted} && mcp-census scan wheel/*"
        )
    }
}

fn of_disclosure(row: &Disclosure, server: &Server, command: String, options: &Options) -> Notice {
    let redacted = |text: &Option<String>| {
        text.as_deref()
            .map(|text| secrets::redact(text).into_owned())
    };
    Notice {
        finding: row.finding.into(),
        servers: vec![server.name.clone()],
        place: redacted(&row.place),
        tool: redacted(&row.tool),
        tools: row.tools.unwrap_or_default(),
        field: redacted(&row.field),
        service: row.service.clone(),
        quotation: redacted(&row.quotation),
        command,
        notified_on: row.notified_on(),
        hold_until: row.hold_until(),
        named_from: options.first_day(row.notified_on(), row.hold_until()),
        question: row.id.clone(),
    }
}

/// The letter never repeats the key.
fn of_leak(census: &Census, leak: &DeclaredSecret) -> Notice {
    let listing = registry::page_of(census.manifest.settings.public_registry(), &leak.server);
    Notice {
        finding: KEY_IN_URL,
        servers: vec![leak.server.clone()],
        place: None,
        tool: None,
        tools: 0,
        field: Some(leak.name.clone()),
        service: None,
        quotation: leak
            .url
            .as_deref()
            .map(|url| secrets::redact(url).into_owned()),
        command: format!("curl {}", escape::shell(&listing)),
        notified_on: None,
        hold_until: None,
        named_from: None,
        question: None,
    }
}

fn contacts_of(
    census: &Census,
    server: &Server,
    packages: &[Package],
) -> Vec<(&'static str, String)> {
    let listing = registry::page_of(census.manifest.settings.public_registry(), &server.name);
    let account = server
        .github_namespace
        .then(|| format!("https://github.com/{}", server.publisher));
    let links = [
        ("website", server.website_url.clone()),
        ("repository", server.repository_url.clone()),
        ("account", account),
        ("listing", Some(listing)),
    ];
    let mut contacts: Vec<_> = links
        .into_iter()
        .filter_map(|(way, link)| Some((way, secrets::redact(&link?).into_owned())))
        .collect();
    for package in packages
        .iter()
        .filter(|package| package.server == server.name)
    {
        for person in package
            .maintainers
            .iter()
            .flat_map(|people| people.split(", "))
        {
            contacts.push(if person.contains('@') {
                (super::letter::EMAIL, person.to_owned())
            } else {
                ("maintainer", format!("{person}, of {}", package.identifier))
            });
        }
    }
    contacts
}
