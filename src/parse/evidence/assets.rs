//! The domains, accounts, repositories and packages that one listing depends on.

use std::collections::BTreeSet;

use super::subject::Subject;
use crate::model::link::Link;
use crate::model::listing::Listing;
use crate::model::ownership::{Asset, Name};
use crate::model::site::Hosting;
use crate::text::pattern;

/// The domains of a listing's namespace and endpoints. An IP address or a bare host has no domain.
pub fn domains(listing: &Listing) -> Vec<(Asset, Hosting)> {
    let endpoints = listing
        .remotes
        .iter()
        .filter_map(|remote| hosting_of(&remote.url));
    let namespace = listing
        .github_account()
        .is_none()
        .then(|| Hosting::of_namespace(listing.namespace()));
    let mut domains: Vec<_> = endpoints.map(|it| (Asset::EndpointDomain, it)).collect();
    domains.extend(namespace.map(|it| (Asset::NamespaceDomain, it)));
    domains.retain(|(_, it)| pattern!(r"^([a-z0-9-]{1,63}\.)+[a-z][a-z0-9-]+$").is_match(&it.site));
    domains
}

/// `https://{tenant}.acme.test/` depends on `acme.test`, though it names no exact host.
fn hosting_of(url: &str) -> Option<Hosting> {
    let hosting = Hosting::of(&url.parse().ok()?)?;
    let is_a_template = hosting.host.contains(['{', '}']);
    Some(if is_a_template {
        Hosting::of_domain(hosting.site)
    } else {
        hosting
    })
}

/// The GitHub accounts of its name and its repository, as they are listed, in lower case.
pub fn accounts(listing: &Listing, subject: &Subject) -> BTreeSet<String> {
    let repositories = subject
        .listed_repository
        .iter()
        .chain(&subject.releasing_repository);
    let owners = repositories
        .filter(|link| matches!(link, Link::Github(_)))
        .map(|link| link.owner().1.to_owned());
    let logins = listing.github_account().into_iter().chain(owners);
    logins
        .filter(|login| pattern!("^[a-z0-9_-]{1,39}$").is_match(login))
        .collect()
}

/// Its GitHub repositories, as they are listed.
pub fn repositories(subject: &Subject) -> impl Iterator<Item = &str> {
    let links = subject
        .listed_repository
        .iter()
        .chain(&subject.releasing_repository);
    links.filter_map(Link::github)
}

/// Every name that one version of a listing depends on.
pub fn names(listing: &Listing, subject: &Subject) -> Vec<Name> {
    let domains = domains(listing).into_iter();
    let mut names: Vec<_> = domains.map(|(_, it)| Name::Domain(it.site)).collect();
    names.extend(accounts(listing, subject).into_iter().map(Name::Account));
    names.extend(repositories(subject).map(|it| Name::Repository(it.to_owned())));
    let listed = subject.listed_repository.as_ref().and_then(Link::github);
    if let Some((repository, id)) = listed.zip(listing.repository_id) {
        names.push(Name::RepositoryId(repository.to_owned(), id));
    }
    for release in &subject.releases {
        names.extend([Name::package_of(release), Name::Release(release.clone())]);
    }
    names
}
