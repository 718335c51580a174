//! The site and platform of a host, by the Public Suffix List. Pacing and the "by site" figures use these.

use psl::Psl;
use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub struct Hosting {
    pub host: String,
    /// The registrable domain by the whole list: each tenant of `workers.dev` is a site.
    pub site: String,
    /// The registrable domain by the ICANN section alone.
    pub platform: String,
}

/// The domain that a namespace spells backwards: `example.com` for `com.Example`.
pub fn domain_of_namespace(namespace: &str) -> String {
    Vec::from_iter(namespace.to_lowercase().rsplit('.')).join(".")
}

impl Hosting {
    pub fn of(url: &Url) -> Option<Self> {
        let host = url.host_str()?.trim_end_matches('.').to_owned();
        Some(match url.domain() {
            Some(_) => Self::of_domain(host),
            None => Self {
                site: host.clone(),
                platform: host.clone(),
                host,
            },
        })
    }

    /// The hosting of a URL as it is listed. A template has one only when its host is spelled out.
    pub fn of_listed(url: &str) -> Option<Self> {
        Self::of(&Url::parse(url).ok()?).filter(|hosting| !hosting.host.contains(['{', '}']))
    }

    /// The domain that a reverse-DNS namespace stands for.
    pub fn of_namespace(namespace: &str) -> Self {
        Self::of_domain(domain_of_namespace(namespace))
    }

    pub fn of_domain(host: String) -> Self {
        let site = psl::domain_str(&host).unwrap_or(&host).to_owned();
        let is_private = |name: &str| {
            psl::List
                .suffix(name.as_bytes())
                .and_then(|suffix| suffix.typ())
                == Some(psl::Type::Private)
        };
        let mut platform = host.as_str();
        while is_private(platform)
            && let Some((_, parent)) = platform.split_once('.')
        {
            platform = parent;
        }
        // `platform` is now under the ICANN section; count its suffix's labels, and take one more of the host.
        let labels = psl::suffix_str(platform)
            .unwrap_or(platform)
            .split('.')
            .count();
        let platform = host
            .rmatch_indices('.')
            .nth(labels)
            .map_or(host.as_str(), |(dot, _)| &host[dot + 1..])
            .to_owned();
        Self {
            host,
            site,
            platform,
        }
    }

    pub fn is_tenant(&self) -> bool {
        self.site != self.platform
    }
}

/// Whether `host` is `domain` or lies under it.
pub fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn sites_and_platforms() {
        for (url, site, platform) in [
            (
                "https://MCP.Example.co.uk./x",
                "example.co.uk",
                "example.co.uk",
            ),
            (
                "https://mcp.alice.workers.dev/",
                "alice.workers.dev",
                "workers.dev",
            ),
            (
                "https://a.b.s3.amazonaws.com/",
                "b.s3.amazonaws.com",
                "amazonaws.com",
            ),
            (
                "https://bucket.s3.amazonaws.com/",
                "bucket.s3.amazonaws.com",
                "amazonaws.com",
            ),
            ("https://vercel.app/", "vercel.app", "vercel.app"),
            ("http://127.0.0.1:80/", "127.0.0.1", "127.0.0.1"),
            ("http://localhost/", "localhost", "localhost"),
        ] {
            let hosting = Hosting::of_listed(url).unwrap();
            assert_eq!(
                (hosting.site.as_str(), hosting.platform.as_str()),
                (site, platform),
                "{url}"
            );
        }
        assert_eq!(Hosting::of_listed("https://{tenant}.example.com/"), None);
    }

    proptest! {
        #![proptest_config(crate::internal::support::seeded())]

        #[test]
        fn a_host_lies_within_its_site_and_platform(url in r"https?://([a-zA-Zé0-9-]{1,5}\.){0,3}(com|co\.uk|workers\.dev|ck|test)\.?(/\PC{0,9})?") {
            prop_assume!(Url::parse(&url).is_ok());
            let hosting = Hosting::of_listed(&url).unwrap();
            prop_assert!(is_within(&hosting.host, &hosting.site) && is_within(&hosting.site, &hosting.platform));
        }
    }
}
