//! The domains, accounts and packages that a listing depends on, and whether they are still owned.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::label::label;
use super::release::{Ecosystem, Release};

label! {
    pub enum Asset {
        /// The registrable domain of an endpoint.
        EndpointDomain,
        /// The domain that the listing's namespace stands for.
        NamespaceDomain,
        /// The account of an `io.github.*` name, or of the listed repository.
        GithubAccount,
        /// An npm or PyPI package.
        Package,
    }
}

label! {
    pub enum OwnershipStatus {
        /// It exists, is no younger than the listing's first use of it, and shows no sign of a new holder.
        Owned,
        /// It may have a new holder: it is younger than the listing's first use of it, it had no record in an earlier month, the id of the account or its repository differs from an earlier month's or the listing's, or every file of a PyPI version is younger than its listing. Its first owner may also have caused this.
        ChangedHands,
        /// The domain's registration has run out, or is on hold, in redemption or pending deletion.
        Expired,
        /// For a domain, DNS does not know it and its own registry's RDAP server says 404. For an account or a package, its service says that there is none. Neither proves that someone else could register the name.
        NoRecord,
        /// Anything else: no RDAP server for that ending, a platform's tenant, an error, or DNS and RDAP disagree.
        Unknown,
    }
}

impl OwnershipStatus {
    /// Whether someone else may now answer for the server.
    pub fn is_at_risk(self) -> bool {
        matches!(self, Self::ChangedHands | Self::NoRecord | Self::Expired)
    }
}

/// Something that a listing depends on. Logins and repositories are in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    Domain(String),
    Account(String),
    Repository(String),
    /// A repository, with the id that a listing gives for it.
    RepositoryId(String, u64),
    Package(Ecosystem, String),
    Release(Release),
}

impl Name {
    pub fn package_of(release: &Release) -> Self {
        Self::Package(release.ecosystem, release.name.clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    /// The name had no record.
    Nobody,
    /// GitHub's id, which stays the same when an account or a repository is renamed.
    Id(u64),
}

/// The first and last census dates of an unbroken period in which a name had one holder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub holder: Holder,
    pub first: NaiveDate,
    pub last: NaiveDate,
}

/// The day on which a version of a listing first used a name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirstUse {
    pub server: String,
    pub name: Name,
    pub day: NaiveDate,
}

/// What earlier months saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct EarlierSightings {
    /// Sorted by name. Each name's sightings are oldest first.
    pub sightings: Vec<(Name, Vec<Sighting>)>,
    /// Only the first uses that this month's versions of the listings no longer show.
    pub first_uses: Vec<FirstUse>,
}

impl EarlierSightings {
    pub fn sightings_of(&self, name: &Name) -> &[Sighting] {
        let place = self.sightings.binary_search_by(|(it, _)| it.cmp(name));
        place.map_or(&[], |place| &self.sightings[place].1)
    }
}
