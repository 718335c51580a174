//! Who gets a letter, about what, and how they can be reached.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::section::{self, Section};
use crate::disclosure::cases::Cases;
use crate::disclosure::letters::{self, Terms};
use crate::disclosure::verdicts::Verdicts;
use crate::judge::declared::DeclaredIn;
use crate::model::registry;
use crate::model::site::Hosting;
use crate::series::Series;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::listed::{DeclaredSecret, Package, Server};
use crate::text::identifiers::Identifiers;
use crate::text::{self, secrets};

const EMAIL: &str = "e-mail";

#[derive(Default)]
pub struct Recipient {
    /// The site of an endpoint, or the publisher of a listing.
    pub operator: String,
    pub sections: Vec<Section>,
    /// Each way to reach them, with its address.
    pub contacts: BTreeSet<(&'static str, String)>,
    publishers: BTreeSet<String>,
}

impl Recipient {
    /// Empty for a gateway, whose addresses belong to several publishers who must not learn of each other's findings.
    pub fn email_addresses(&self) -> Vec<&str> {
        let addresses = self
            .contacts
            .iter()
            .filter(|(way, _)| *way == EMAIL && self.publishers.len() == 1);
        addresses.map(|(_, address)| address.as_str()).collect()
    }

    fn add(&mut self, section: Section) {
        match self
            .sections
            .iter_mut()
            .find(|known| known.is_about_the_same_as(&section))
        {
            Some(known) => known.add(section),
            None => self.sections.push(section),
        }
    }
}

/// The recipients of the letters that are due. `sent` has each operator and finding id that a sent letter covers.
pub fn of(
    series: &Series,
    cases: &Cases,
    verdicts: &Verdicts,
    census: &Census,
    terms: &Terms,
    sent: &HashSet<(&str, &str)>,
) -> Result<Vec<Recipient>> {
    let tables = Folder(census.tables());
    let mut findings = letters::due(cases, verdicts, census, terms.today)?;
    findings.retain(|row| {
        row.keys()
            .any(|id| !sent.contains(&(row.operator.as_deref().unwrap_or_default(), id)))
    });
    let mut leaks = leaks_due(series, verdicts, census)?;
    let sent_ids: HashSet<_> = sent.iter().map(|(_, id)| *id).collect();
    leaks.retain(|leak| !sent_ids.contains(&*section::entry_of_leak(leak).id));
    let accused = findings.iter().filter_map(|row| row.server.as_ref());
    let names: BTreeSet<_> = accused
        .chain(leaks.iter().map(|leak| &leak.server))
        .collect();
    let servers = tables.select(|server: &Server| names.contains(&server.name))?;
    let servers: HashMap<_, _> = servers
        .iter()
        .map(|server| (&server.name, server))
        .collect();
    let packages = tables.select(|package: &Package| names.contains(&package.server))?;
    let spared = &tables.identifiers()?;
    let listing_of = |server: &Server| {
        registry::page_of(census.manifest.settings.public_registry(), &server.name)
    };

    let mut recipients = BTreeMap::<String, Recipient>::new();
    let mut add = |server: &Server, site: Option<&String>, section: Section| {
        let operator = site.unwrap_or(&server.publisher);
        let recipient = recipients.entry(operator.clone()).or_default();
        recipient.operator.clone_from(operator);
        recipient.publishers.insert(server.publisher.clone());
        recipient
            .contacts
            .extend(site.map(|site| ("site", format!("https://{site}/"))));
        recipient.contacts.insert(("listing", listing_of(server)));
        recipient
            .contacts
            .extend(contacts_of(server, &packages, spared));
        recipient.add(section);
    };
    for row in &findings {
        let Some(server) = row.server.as_ref().and_then(|name| servers.get(name)) else {
            continue;
        };
        // Only a finding on an endpoint has a site for its operator.
        let is_on_its_site = |operator: &&String| {
            row.place
                .as_deref()
                .and_then(Hosting::of_listed)
                .is_some_and(|it| it.site == **operator)
        };
        let site = row.operator.as_ref().filter(is_on_its_site);
        let endpoint = row.place.as_deref().filter(|_| site.is_some());
        let package = packages
            .iter()
            .find(|it| it.server == server.name && Some(&it.identifier) == row.package.as_ref());
        let section = Section {
            is_on_an_endpoint: endpoint.is_some(),
            command: section::command_for(row, server, endpoint, package, spared),
            named_from: terms.first_day(row, verdicts),
            ..Section::of_finding(row, listing_of(server), spared)
        };
        add(server, site, section);
    }
    for leak in &leaks {
        if let Some(server) = servers.get(&leak.server) {
            add(
                server,
                None,
                Section::of_leak(leak, listing_of(server), spared),
            );
        }
    }
    Ok(recipients.into_values().collect())
}

/// The keys in listed URLs, except those that an earlier month also had and whose letter has been sent.
fn leaks_due(series: &Series, verdicts: &Verdicts, census: &Census) -> Result<Vec<DeclaredSecret>> {
    let leaks_of = |run: &Census| {
        Folder(run.tables()).select(|secret: &DeclaredSecret| secret.place == DeclaredIn::UrlValue)
    };
    let was_sent = |leak: &DeclaredSecret| {
        verdicts
            .decide([section::entry_of_leak(leak).id])
            .sent_on(None)
            .is_some()
    };
    let mut leaks = leaks_of(census)?;
    for month in series.months_before(census).into_iter().rev() {
        if !leaks.iter().any(was_sent) {
            break;
        }
        // An unreadable month has had its warning already. Skipping it causes at most a second letter.
        let earlier = leaks_of(month).unwrap_or_default();
        let is_old = |leak: &DeclaredSecret| {
            earlier
                .iter()
                .any(|old| (&old.server, &old.url) == (&leak.server, &leak.url))
        };
        leaks.retain(|leak| !(was_sent(leak) && is_old(leak)));
    }
    Ok(leaks)
}

fn contacts_of(
    server: &Server,
    packages: &[Package],
    spared: &Identifiers,
) -> Vec<(&'static str, String)> {
    let account = server
        .github_namespace
        .then(|| format!("https://github.com/{}", server.publisher));
    let links = [
        ("website", &server.website_url),
        ("repository", &server.repository_url),
        ("account", &account),
    ];
    let mut contacts = Vec::new();
    for (way, link) in links {
        contacts.extend(
            link.as_ref()
                .map(|link| (way, secrets::redact_sparing(link, spared).into_owned())),
        );
    }
    // Web links are skipped, since an `@` in one marks a credential or a package, and not an e-mail address.
    let prose = [&server.title, &server.description, &server.website_url]
        .into_iter()
        .flatten();
    let words = prose
        .flat_map(|text| text.split_whitespace())
        .filter(|word| !word.contains("://"));
    let addresses = words.flat_map(text::email_addresses);
    contacts.extend(addresses.map(|address| (EMAIL, address.as_str().to_owned())));
    for package in packages
        .iter()
        .filter(|package| package.server == server.name)
    {
        for person in package
            .maintainers
            .iter()
            .flat_map(|people| people.split(", "))
        {
            contacts.push(match text::email_addresses(person).next() {
                Some(address) => (EMAIL, address.as_str().to_owned()),
                None => ("maintainer", format!("{person}, of {}", package.identifier)),
            });
        }
    }
    contacts
}
