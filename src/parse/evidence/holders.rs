//! Who held each name, by one month's answers.

use std::collections::BTreeSet;

use super::facts::Facts;
use crate::model::ownership::{Holder, Name};

/// The names that had no record or had an id. A repository that is not found may only be private, and is left out.
pub fn seen(ownership: &Facts, evidence: &Facts) -> Vec<(Name, Holder)> {
    let domains = ownership
        .domains
        .absent()
        .filter(|domain| ownership.in_dns.get(*domain) == Some(&false))
        .map(|domain| Name::Domain(domain.clone()));
    let accounts = ownership.accounts.absent().cloned().map(Name::Account);
    let releases = evidence.documents.found();
    let with_a_version: BTreeSet<_> = releases.map(|(it, _)| Name::package_of(it)).collect();
    let packages = ownership.packages.absent();
    let packages = packages.map(|(ecosystem, name)| Name::Package(*ecosystem, name.clone()));
    let packages = packages.filter(|name| !with_a_version.contains(name));
    let free = domains.chain(accounts).chain(packages);

    let accounts = ownership.accounts.found();
    let accounts = accounts.map(|(login, it)| (Name::Account(login.clone()), it.id));
    let repositories = evidence.repositories.found();
    let repositories = repositories.map(|(name, it)| (Name::Repository(name.clone()), it.id));
    let held = accounts
        .chain(repositories)
        .filter_map(|(name, id)| Some((name, Holder::Id(id?))));
    let free = free.map(|name| (name, Holder::Nobody));
    free.chain(held).collect()
}
