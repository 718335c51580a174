//! The tables of what the registry says.

use std::collections::HashMap;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::Analysis;
use super::endpoints::Probed;
use super::versions::{self, VersionSummary};
use crate::judge::brands;
use crate::judge::declared::{self, DeclaredIn};
use crate::model::listing::Listing;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subjects;
use crate::parse::registry::package_registries::PackageRegistries;
use crate::tables::listed::{BrandMention, DeclaredSecret, Package, Remote, Server};
use crate::text::{secrets, words};

pub fn write(analysis: &Analysis, probed: &HashMap<&str, Probed>, facts: &Facts) -> Result<()> {
    let folder = analysis.folder;
    let name = analysis.name();
    let catalog = analysis.catalog;
    let subjects = Subjects::new(catalog);
    let pasts = versions::write(analysis)?;
    let date = analysis.census.manifest.date;
    folder.write(
        name,
        catalog
            .all()
            .map(|listing| server(listing, probed, pasts.get(listing.name.as_str()), date)),
    )?;
    folder.write(name, catalog.listed().flat_map(remotes))?;
    folder.write(
        name,
        catalog
            .listed()
            .flat_map(|listing| packages(listing, &subjects, facts, &catalog.package_registries)),
    )?;
    folder.write(
        name,
        catalog
            .listed()
            .flat_map(|listing| declared_secrets(analysis, listing)),
    )?;
    folder.write(
        name,
        catalog
            .listed()
            .flat_map(|listing| brand_mentions(analysis, listing)),
    )
}

fn server(
    listing: &Listing,
    probed: &HashMap<&str, Probed>,
    past: Option<&VersionSummary>,
    date: DateTime<Utc>,
) -> Server {
    let first_published = past.and_then(|past| past.first_published);
    let classes = listing
        .remotes
        .iter()
        .filter_map(|remote| probed.get(remote.url.as_str())?.auth);
    Server {
        name: listing.name.clone(),
        version: listing.version.as_deref().map(str::to_owned),
        status: listing.status.to_string(),
        namespace: listing.namespace().to_owned(),
        publisher: listing.publisher(),
        github_namespace: listing.github_account().is_some(),
        repository_url: listing.repository_url.as_deref().map(str::to_owned),
        website_url: listing.website_url.as_deref().map(str::to_owned),
        title: listing.title.as_deref().map(str::to_owned),
        description: listing.description.as_deref().map(str::to_owned),
        published_at: listing.published_at,
        first_published,
        age_days: first_published.map(|time| (date - time).num_days().max(0)),
        version_count: past.map(|past| past.version_count),
        remote_count: listing.remotes.len(),
        package_count: listing.packages.len(),
        auth: classes.min().filter(|_| !listing.is_deleted()),
        removed_targets: listing.is_deleted().then(|| targets(listing)),
    }
}

/// The value of `servers.removed_targets`. A URL that may hold a key is left out.
fn targets(listing: &Listing) -> String {
    let urls = listing.remotes.iter().map(|it| it.url.clone());
    let urls = urls.filter(|url| secrets::find(url).is_empty());
    let packages = listing.packages.iter().filter_map(|it| {
        Some(format!(
            "{}:{}",
            it.registry_type.as_ref()?.to_lowercase(),
            it.name()
        ))
    });
    Vec::from_iter(
        urls.chain(packages)
            .filter(|it| !it.contains(char::is_whitespace)),
    )
    .join(" ")
}

fn remotes(listing: &Listing) -> impl Iterator<Item = Remote> {
    listing.remotes.iter().map(|it| Remote {
        server: listing.name.clone(),
        url: it.url.clone(),
        declared_transport: it.transport.as_deref().map(str::to_owned),
    })
}

fn packages(
    listing: &Listing,
    subjects: &Subjects,
    facts: &Facts,
    registries: &PackageRegistries,
) -> impl Iterator<Item = Package> {
    listing.packages.iter().map(move |package| Package {
        server: listing.name.clone(),
        registry_type: package.registry_type.as_deref().map(str::to_owned),
        identifier: package.identifier.clone(),
        version: package.version.as_deref().map(str::to_owned),
        resolved_version: subjects
            .release(package)
            .and_then(|listed| Some(facts.resolved(&listed).ok()??.version)),
        maintainers: subjects.release(package).and_then(|listed| {
            let document = facts.document(&listed).ok()??;
            let people = [&document.maintainers[..], &document.addresses].concat();
            (!people.is_empty()).then(|| people.join(", "))
        }),
        public_registry: package
            .registry_type
            .as_ref()
            .and_then(|kind| Some(registries.public(kind.parse().ok()?)?.to_owned())),
    })
}

fn declared_secrets(
    analysis: &Analysis,
    listing: &Listing,
) -> impl Iterator<Item = DeclaredSecret> {
    let vendors = &analysis.rules.vendors;
    declared::secrets_of(listing)
        .into_iter()
        .map(move |(secret, flags)| {
            let is_of_package =
                matches!(secret.place, DeclaredIn::Environment | DeclaredIn::Argument);
            DeclaredSecret {
                server: listing.name.clone(),
                place: secret.place,
                url: (!is_of_package).then(|| secret.of.to_owned()),
                package: is_of_package.then(|| secret.of.to_owned()),
                name: secret.name.to_owned(),
                required: flags.is_required,
                marked: Some(flags.is_marked),
                service: vendors
                    .in_name(&words::of_name(secret.name))
                    .next()
                    .map(|service| service.name.clone()),
            }
        })
}

fn brand_mentions(analysis: &Analysis, listing: &Listing) -> impl Iterator<Item = BrandMention> {
    brands::mentions(&analysis.rules.vendors, &listing.name)
        .into_iter()
        .map(move |(brand, official)| BrandMention {
            server: listing.name.clone(),
            brand: brand.name.clone(),
            official,
            rules_version: analysis.rules_version(),
        })
}
