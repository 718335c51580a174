//! An index from a URL, a package or a name to the listings that name it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::data::Data;
use super::key::{Key, removed};
use crate::model::release::Ecosystem;
use crate::parse::clients::{Address, Package, Target, has_a_variable};
use crate::publication::profile::Profile;
use crate::tables::listed;
use crate::text::template;

/// The most listings of one host that are suggested. A gateway's host can have thousands.
const MOST_OF_A_HOST: usize = 5;

/// One listing, with the part of it that matched: a URL, a package or the whole.
#[derive(Clone)]
pub struct Row<'d> {
    pub profile: &'d Profile,
    pub part: Part<'d>,
}

#[derive(Clone)]
pub enum Part<'d> {
    Whole,
    /// A URL or package of a deleted listing, which was not checked.
    Removed,
    Url(&'d String),
    Package(&'d listed::Package, Package),
}

/// One URL, package or name of an entry, with the listings that name it.
#[derive(Default)]
pub struct ListedTarget<'f> {
    pub package: Option<&'f Package>,
    pub rows: Vec<Row<'f>>,
}

/// The listed URLs that differ only in their queries.
#[derive(Default)]
struct Tenants<'d> {
    /// The query parameters whose values differ among these URLs.
    telling: BTreeSet<String>,
    rows: HashMap<BTreeMap<String, String>, Vec<Row<'d>>>,
}

impl<'d> Tenants<'d> {
    fn new(listed: Vec<(Address, Row<'d>)>) -> Self {
        let mut values = BTreeMap::<&String, Vec<&String>>::new();
        for (name, value) in listed.iter().flat_map(|(address, _)| &address.query) {
            values.entry(name).or_default().push(value);
        }
        values.retain(|_, all| all.len() < listed.len() || all.iter().any(|it| *it != all[0]));
        let mut tenants = Self {
            telling: values.into_keys().cloned().collect(),
            rows: HashMap::new(),
        };
        for (address, row) in listed {
            tenants
                .rows
                .entry(tenants.tenant_of(&address))
                .or_default()
                .push(row);
        }
        tenants
    }

    fn tenant_of(&self, address: &Address) -> BTreeMap<String, String> {
        let mut query = address.query.clone();
        query.retain(|name, _| self.telling.contains(name));
        query
    }
}

pub struct Index<'d> {
    data: &'d Data,
    rows: HashMap<Key, Vec<Row<'d>>>,
    urls: HashMap<String, Tenants<'d>>,
}

impl<'d> Index<'d> {
    pub fn new(data: &'d Data) -> Self {
        let mut rows = HashMap::<_, Vec<_>>::new();
        let mut urls = HashMap::<_, Vec<_>>::new();
        for profile in &data.profiles {
            let row = |part| Row { profile, part };
            let mut add = |key, part| rows.entry(key).or_default().push(row(part));
            add(Key::of_name(&profile.name), Part::Whole);
            for target in removed(&profile.server.removed_targets) {
                match target {
                    Target::Package(package) => add(Key::of_package(&package), Part::Removed),
                    Target::Url(address) => urls
                        .entry(address.key.clone())
                        .or_default()
                        .push((address, row(Part::Removed))),
                    Target::Name(..) | Target::Local => {}
                }
            }
            for listed in &profile.packages {
                if let Some(package) = listed.as_target() {
                    add(Key::of_package(&package), Part::Package(listed, package));
                }
            }
            for url in profile.endpoints.iter().map(|it| &it.url) {
                if let Some(mut address) = Address::of(url) {
                    // A placeholder is dropped. As a wildcard, it would let a stranger's listing match any entry.
                    address
                        .query
                        .retain(|_, value| !template::is_template(value));
                    add(Key::Host(address.host.clone()), Part::Url(url));
                    urls.entry(address.key.clone())
                        .or_default()
                        .push((address, row(Part::Url(url))));
                }
            }
        }
        let urls = urls
            .into_iter()
            .map(|(key, listed)| (key, Tenants::new(listed)))
            .collect();
        Self { data, rows, urls }
    }

    fn rows(&self, key: &Key) -> &[Row<'d>] {
        self.rows.get(key).map_or(&[], Vec::as_slice)
    }

    /// Looks up a target. A bare name may match packages of several ecosystems, and each is a separate result.
    pub fn find(&self, target: &'d Target) -> Vec<ListedTarget<'d>> {
        let of_package = |package: &'d Package| ListedTarget {
            package: Some(package),
            rows: self.rows(&Key::of_package(package)).to_vec(),
        };
        let of_rows = |rows: Vec<Row<'d>>| {
            vec![ListedTarget {
                package: None,
                rows,
            }]
        };
        match target {
            Target::Local => of_rows(Vec::new()),
            Target::Package(package) => vec![of_package(package)],
            Target::Url(address) => {
                let rows = self
                    .urls
                    .get(&address.key)
                    .and_then(|it| it.rows.get(&it.tenant_of(address)));
                of_rows(rows.cloned().unwrap_or_default())
            }
            Target::Name(name, packages) => {
                let named = self.rows(&Key::of_name(name));
                let listed = Vec::from_iter(
                    packages
                        .iter()
                        .map(of_package)
                        .filter(|it| !it.rows.is_empty()),
                );
                // A server's name means that server, even if a stranger has an image of the same name.
                if named.is_empty() && !listed.is_empty() {
                    listed
                } else {
                    of_rows(named.to_vec())
                }
            }
        }
    }

    /// Whether a variable in the query decides which of several listed URLs `address` means.
    pub fn is_ambiguous(&self, address: &Address) -> bool {
        let tenants = self.urls.get(&address.key);
        tenants.is_some_and(|it| {
            it.tenant_of(address)
                .values()
                .any(|value| has_a_variable(value))
        })
    }

    /// The first few listings with a URL on the same host.
    pub fn on_host(&self, address: &Address) -> impl Iterator<Item = &'d str> {
        let rows = self
            .rows(&Key::Host(address.host.clone()))
            .iter()
            .take(MOST_OF_A_HOST);
        rows.filter(|row| row.profile.mark().is_some())
            .map(|row| row.profile.name.as_str())
    }

    pub fn is_public_registry(&self, ecosystem: Ecosystem, url: &str) -> bool {
        let base =
            |url: &str| Address::of(url).map(|it| it.key.trim_end_matches("/simple").to_owned());
        let is_it = |(kind, public): &(String, String)| {
            kind.parse().ok() == Some(ecosystem) && base(public) == base(url)
        };
        base(url).is_some() && self.data.registries.iter().any(is_it)
    }
}
