//! The names that a listing rests on, and whether they are still owned.

use super::label::label;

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
        /// It exists, and is no younger than the listing's latest version.
        Owned,
        /// It was registered or created after the day on which that version was published.
        ChangedHands,
        /// For a domain, DNS does not know it and its own registry's RDAP server says 404. For an account or a package, its service says that there is none. That never proves that the name can be taken.
        NoRecord,
        /// Anything else: no RDAP server for that ending, a platform's tenant, an error, or DNS and RDAP disagree.
        Unknown,
    }
}

impl OwnershipStatus {
    /// Whether someone else may now answer for the server.
    pub fn is_at_risk(self) -> bool {
        matches!(self, Self::ChangedHands | Self::NoRecord)
    }
}
