//! The tables of what the registry says.

use chrono::{DateTime, Utc};

use super::{Words, table};
use crate::judge::auth::Auth;
use crate::judge::declared::DeclaredIn;
use crate::parse::clients;

table! {
    /// One row for each listed name, at its latest version. A deleted listing has rows here and in `versions`, and in
    /// no other table.
    pub struct Server in "servers" {
        /// The registry name.
        public name: String,
        /// The latest version.
        public version: Option<String>,
        /// As the registry gives it: `active`, `deprecated` or `deleted`.
        public status: String,
        /// The name up to its slash.
        public namespace: String,
        /// The account of an `io.github.*` name, else the namespace's domain.
        public publisher: String,
        /// Whether the name is `io.github.*`.
        public github_namespace: bool,
        /// As listed.
        public repository_url: Option<String>,
        /// As listed.
        public website_url: Option<String> = None,
        /// As listed.
        public title: Option<String>,
        /// As listed.
        public description: Option<String>,
        /// When this version was published.
        public published_at: Option<DateTime<Utc>>,
        /// When its first version was published. Null unless the census read every version.
        public first_published: Option<DateTime<Utc>> = None,
        /// The whole days from `first_published` to the census date.
        public age_days: Option<i64> = None,
        /// Its versions, deleted ones included. Null unless the census read every version.
        public version_count: Option<usize> = None,
        /// Its distinct remote URLs.
        public remote_count: usize,
        /// Its packages.
        public package_count: usize,
        /// The most open class of authentication among its endpoints. Null when none answered.
        public auth: Option<Auth>,
        /// For a deleted listing, which has no rows in `remotes` and `packages`: its URLs, and its packages as
        /// `type:name`, with spaces between.
        public removed_targets: Option<String> = None,
    }
}

table! {
    /// One row for each server and version, oldest first. A census that did not read every version has the latest
    /// alone.
    pub struct Version in "versions" {
        /// Joins `servers.name`.
        public server: String,
        /// As listed.
        public version: Option<String>,
        /// Its place among the server's versions, from 1. Null unless the census read every version.
        public number: Option<usize>,
        /// When it was published.
        public published_at: Option<DateTime<Utc>>,
        /// The same as `YYYY-MM`.
        public published_month: Option<String>,
        /// The whole days since the version before.
        public days_since_previous: Option<i64>,
        /// As the registry gives it for this version.
        public status: String,
        /// Whether it is the version in `servers`.
        public is_latest: bool,
        /// What differs from the version before: any of `remotes` (their URLs), `packages` (their names), `repository`
        /// and `secrets`. Empty for the first, and null where `number` is.
        public changed: Option<Words>,
        /// The graver changes since the version before: `host` or `package` if it dropped one and gained another,
        /// `repository` if it names a different one, and `secret` if it asks for a secret and asked for none before.
        public moved: Option<Words>,
        /// The hosts of its remotes.
        public hosts: Words,
        /// The names of its packages.
        public packages: Words,
        /// Its repository, as `host/path`.
        public repository: Option<String>,
    }
}

table! {
    /// One row for each server and URL.
    pub struct Remote in "remotes" {
        /// Joins `servers.name`.
        public server: String,
        /// Joins `endpoints.url`.
        public url: String,
        /// As listed.
        public declared_transport: Option<String>,
    }
}

table! {
    /// One row for each server and package.
    pub struct Package in "packages" {
        /// Joins `servers.name`.
        public server: String,
        /// As listed, such as `npm`, `pypi` or `oci`.
        public registry_type: Option<String>,
        /// The package's name.
        public identifier: String,
        /// As listed. It may be a tag.
        public version: Option<String>,
        /// The version that was checked, with a tag resolved. Null outside npm and PyPI, or when it is unknown.
        public resolved_version: Option<String>,
        /// The accounts and e-mail addresses that its registry gives, with commas between.
        private maintainers: Option<String> = None,
        /// The base URL of the public registry for this type of package, inferred from the URLs that listings give.
        /// Null outside npm and PyPI, or when too few listings give one.
        public public_registry: Option<String> = None,
    }
}

impl Package {
    /// The package as a client's config would name it, at the version that was checked.
    pub fn as_target(&self) -> Option<clients::Package> {
        let version = self.resolved_version.as_ref().or(self.version.as_ref());
        clients::Package::of_listed(
            self.registry_type.as_ref()?,
            &self.identifier,
            version.map(String::as_str),
        )
    }
}

table! {
    /// One row for each secret that a listing asks its user to configure. Tool arguments are in `credential_fields`.
    pub struct DeclaredSecret in "declared_secrets" {
        /// Joins `servers.name`.
        public server: String,
        /// Where the secret goes.
        public place: DeclaredIn,
        /// The remote's URL. Null for a package.
        public url: Option<String>,
        /// The package's identifier. Null for a remote.
        public package: Option<String>,
        /// The header, variable, argument or parameter.
        public name: String,
        /// Whether the listing marks it as required. A placeholder in a URL always is.
        public required: bool,
        /// Whether the listing marks it with `isSecret`. If not, it was found by its name.
        public marked: Option<bool> = None,
        /// The issuer that its name mentions.
        public service: Option<String>,
    }
}

table! {
    /// One row for each server and well-known brand in its name.
    pub struct BrandMention in "brand_mentions" {
        /// Joins `servers.name`.
        public server: String,
        /// In lower case.
        public brand: String,
        /// Whether the namespace is one of the brand's own.
        public official: bool,
        /// The rules that found it.
        verbatim rules_version: String,
    }
}
