//! What a listing is found by: its name, a host or a package.

use crate::model::release::Ecosystem;
use crate::parse::clients::{Address, Package, Target};

#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Name(String),
    Host(String),
    Package(Option<Ecosystem>, String),
}

impl Key {
    /// The keys of a server's name and, if its listing is deleted, of the URLs and packages that it had.
    pub fn of_server(name: &str, removed_targets: &Option<String>) -> Vec<Self> {
        let keys = removed(removed_targets).flat_map(|it| Self::of_target(&it));
        keys.chain([Self::of_name(name)]).collect()
    }

    pub fn of_name(name: &str) -> Self {
        Self::Name(name.to_lowercase())
    }

    pub fn of_url(url: &str) -> Option<Self> {
        Address::of(url).map(|it| Self::Host(it.host))
    }

    pub fn of_package(package: &Package) -> Self {
        Self::Package(package.ecosystem, package.name.clone())
    }

    pub fn of_target(target: &Target) -> Vec<Self> {
        match target {
            Target::Url(address) => vec![Self::Host(address.host.clone())],
            Target::Package(package) => vec![Self::of_package(package)],
            Target::Name(name, packages) => packages
                .iter()
                .map(Self::of_package)
                .chain([Self::of_name(name)])
                .collect(),
            Target::Local => Vec::new(),
        }
    }
}

pub fn removed(targets: &Option<String>) -> impl Iterator<Item = Target> {
    let targets = targets
        .iter()
        .flat_map(|it| it.split(' '))
        .filter_map(Target::of_line);
    targets.filter(|it| !matches!(it, Target::Name(..)))
}
