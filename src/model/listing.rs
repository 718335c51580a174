//! One server as the registry lists it. A run holds every listing, so texts and lists are boxed, which takes less room.

use chrono::{DateTime, Utc};

use super::image::Image;
use super::release::Ecosystem;
use super::site::Hosting;
use crate::text::{pattern, secrets};

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub name: String,
    pub version: Option<Box<str>>,
    pub status: Box<str>,
    pub is_latest: Option<bool>,
    pub title: Option<Box<str>>,
    pub description: Option<Box<str>>,
    pub repository_url: Option<Box<str>>,
    /// The repository's id at its host, such as GitHub, if the listing gives it as a number.
    pub repository_id: Option<u64>,
    pub website_url: Option<Box<str>>,
    pub published_at: Option<DateTime<Utc>>,
    pub remotes: Box<[Remote]>,
    pub packages: Box<[Package]>,
    /// Remotes without a URL and packages without a name.
    pub unreadable_parts: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Remote {
    pub url: String,
    pub transport: Option<Box<str>>,
    pub headers: Box<[Input]>,
    pub variables: Box<[Input]>,
}

#[derive(Clone, Debug, Default)]
pub struct Package {
    pub registry_type: Option<Box<str>>,
    pub identifier: String,
    pub version: Option<Box<str>>,
    pub base_url: Option<Box<str>>,
    /// The environment variables that are marked as secret, or named like one.
    pub secret_variables: Box<[Input]>,
    /// Command-line arguments that are marked as secret, or named like a credential.
    pub secret_arguments: Box<[Input]>,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub name: String,
    pub is_secret: bool,
    pub is_required: bool,
}

impl Input {
    /// The name counts too, since a third of the real listings that ask for a credential in a header do not mark it.
    pub fn holds_secret(&self) -> bool {
        self.is_secret || is_named_like_a_secret(&self.name)
    }
}

/// Whether the name of a header, an argument or an environment variable suggests a secret.
fn is_named_like_a_secret(name: &str) -> bool {
    let is_harmless = pattern!(
        r"(?i-u)idempotency|public|publishable|csrf|cache|partition|project[_-]?key|websocket"
    );
    secrets::is_secret_name(name) && !is_harmless.is_match(name)
}

/// Like `is_named_like_a_secret`, but not for the shell's variables, switches such as `SKIP_AUTH`, or anonymous keys.
pub fn is_a_secret_variable(name: &str) -> bool {
    let is_no_secret = pattern!(
        r"(?i-u)^(old)?pwd$|(^|_)(use|no|skip|enabled?|disabled?|require|allow|force|is|has|sort|max|anon)_|(^|_)(o?auth|credentials)$"
    );
    is_named_like_a_secret(name) && !is_no_secret.is_match(name)
}

impl Package {
    /// The package's identifier, less the version that an image's tag or a download's URL holds.
    pub fn name(&self) -> String {
        let identifier = self.identifier.trim();
        if identifier.contains("://") {
            let version = pattern!(r"v?[0-9]+(\.[0-9]+)+|/download/[^/]+");
            return version.replace_all(identifier, "").into_owned();
        }
        match self
            .registry_type
            .as_deref()
            .map(str::to_lowercase)
            .as_deref()
        {
            Some("oci" | "docker") => Image::parse(identifier).name,
            Some("pypi") => Ecosystem::Pypi.normalise(identifier),
            _ => identifier.to_owned(),
        }
    }

    pub fn declares_variable(&self, name: &str) -> bool {
        let inputs = self.secret_variables.iter().chain(&self.secret_arguments);
        inputs
            .map(|input| &input.name)
            .any(|declared| declared.eq_ignore_ascii_case(name))
    }
}

impl Listing {
    pub fn is_deleted(&self) -> bool {
        &*self.status == "deleted"
    }

    pub fn namespace(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    pub fn github_account(&self) -> Option<String> {
        self.namespace()
            .to_lowercase()
            .strip_prefix("io.github.")
            .map(str::to_owned)
    }

    /// The account of an `io.github.*` name, else the namespace's domain.
    pub fn publisher(&self) -> String {
        self.github_account()
            .unwrap_or_else(|| Hosting::of_namespace(self.namespace()).site)
    }

    /// Compares two versions as the registry does: not deleted first, then flagged as latest, then the highest semver,
    /// then the latest date of publishing.
    pub fn outranks(&self, other: &Self) -> bool {
        let rank = |listing: &Self| {
            let semver = listing
                .version
                .as_deref()
                .and_then(|version| semver::Version::parse(version.trim_start_matches('v')).ok());
            let semver =
                semver.map(|version| (version.major, version.minor, version.patch, version.pre));
            (
                !listing.is_deleted(),
                listing.is_latest == Some(true),
                semver,
                listing.published_at,
            )
        };
        rank(self) >= rank(other)
    }
}

impl Remote {
    pub fn is_sse(&self) -> bool {
        self.transport
            .as_deref()
            .is_some_and(|transport| transport.eq_ignore_ascii_case("sse"))
    }

    pub fn declares_secret_header(&self) -> bool {
        self.headers.iter().any(Input::holds_secret)
    }
}

#[cfg(test)]
mod tests {
    use super::is_a_secret_variable;

    #[test]
    fn a_variable_is_a_secret_by_its_last_word_unless_it_is_a_switch_or_public() {
        for name in [
            "NOTES_API_KEY",
            "clientSecret",
            "DB_PASSWORD",
            "BOT_TOKEN_2",
        ] {
            assert!(is_a_secret_variable(name), "{name}");
        }
        let harmless = [
            "PWD",
            "ENABLE_AUTH",
            "MAX_PROMPT_TOKENS",
            "PRIVATE_KEY_PATH",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "MAPS_PUBLIC_TOKEN",
            "SUPABASE_ANON_KEY",
        ];
        for name in harmless {
            assert!(!is_a_secret_variable(name), "{name}");
        }
    }
}
