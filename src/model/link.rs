//! A link to a source repository, in any of the spellings that listings and packages use.

use std::fmt;

use crate::text::pattern;

/// First path segments on github.com that are no account.
const NOT_ACCOUNTS: [&str; 8] = [
    "sponsors",
    "orgs",
    "users",
    "apps",
    "marketplace",
    "topics",
    "settings",
    "features",
];
const FORGES: [&str; 6] = [
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
    "gitee.com",
    "git.sr.ht",
    "huggingface.co",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// `owner/name`, in lower case.
    Github(String),
    Elsewhere {
        host: String,
        path: String,
    },
}

impl Link {
    pub fn parse(link: &str) -> Option<Self> {
        let link = link.trim().to_lowercase();
        let link = link.split(['#', '?']).next().unwrap_or_default();
        let shape = pattern!(
            r"^(?:[a-z+]+://)?(?:[^/@]+@)?(?:www\.)?([a-z0-9.-]+)(?::[0-9]+/|[:/])/*(.*)$"
        )
        .captures(link)?;
        let (host, path) = match (&shape[1], &shape[2]) {
            ("github", path) if link.starts_with("github:") => ("github.com", path),
            ("gitlab", path) if link.starts_with("gitlab:") => ("gitlab.com", path),
            ("bitbucket", path) if link.starts_with("bitbucket:") => ("bitbucket.org", path),
            // npm reads a bare `owner/name` as GitHub's.
            (owner, name) if !owner.contains('.') && !link.contains(':') && !name.contains('/') => {
                ("github.com", link)
            }
            (host, _) if !host.contains('.') => return None,
            other => other,
        };
        if host != "github.com" {
            let path = path
                .split("/-/")
                .next()
                .and_then(|path| pattern!("/(tree|releases|issues)(/|$)").split(path).next())
                .unwrap_or_default();
            let path = path.trim_end_matches('/').trim_end_matches(".git");
            return (!path.is_empty()).then(|| Self::Elsewhere {
                host: host.into(),
                path: path.into(),
            });
        }
        let mut segments = path.split('/');
        let owner = segments.next()?;
        let name = segments.next()?.trim_end_matches(".git");
        let full = format!("{owner}/{name}");
        let is_name = pattern!(r"^[a-z0-9_-]{1,39}/[a-z0-9_.-]{1,100}$").is_match(&full)
            && !matches!(name, "." | "..");
        (is_name && !NOT_ACCOUNTS.contains(&owner)).then_some(Self::Github(full))
    }

    /// Reads a link such as a home page, which is a repository only if it is on a known forge.
    pub fn on_a_forge(link: &str) -> Option<Self> {
        Self::parse(link).filter(|parsed| match parsed {
            Self::Github(_) => link.contains("github.com"),
            Self::Elsewhere { host, .. } => FORGES.contains(&host.as_str()),
        })
    }

    pub fn github(&self) -> Option<&str> {
        if let Self::Github(name) = self {
            Some(name)
        } else {
            None
        }
    }

    /// The host and the account.
    pub fn owner(&self) -> (&str, &str) {
        let (host, path) = self.parts();
        (host, path.split('/').next().unwrap_or_default())
    }

    pub fn url(&self) -> String {
        format!("https://{self}")
    }

    fn parts(&self) -> (&str, &str) {
        match self {
            Self::Github(name) => ("github.com", name),
            Self::Elsewhere { host, path } => (host, path),
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (host, path) = self.parts();
        write!(out, "{host}/{path}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_github_repository_is_one() {
        let spellings = "Own/Re.po github:own/re.po#v1 git://github.com/own/re.po.git https://www.github.com/Own/re.po/ \
            git+ssh://git@github.com/own/re.po.git git@github.com:own/re.po.git git+ssh://git@github.com:own/re.po \
            https://user:pw@github.com/own/re.po github.com/own/re.po https://github.com/own/re.po/tree/main/x?tab=1";
        for spelling in spellings.split_whitespace() {
            assert_eq!(
                Link::parse(spelling),
                Some(Link::Github("own/re.po".into())),
                "{spelling}"
            );
        }
    }

    #[test]
    fn other_links_are_not_taken_for_github() {
        for nothing in [
            "",
            "UNKNOWN",
            "https://github.com/own",
            "https://github.com/sponsors/own",
            "https://github.com/a/..",
            "https://a.test/",
        ] {
            assert_eq!(Link::parse(nothing), None, "{nothing}");
        }
        assert_eq!(
            Link::parse("https://gitlab.com/g/sub/r/-/tree/main")
                .unwrap()
                .to_string(),
            "gitlab.com/g/sub/r"
        );
        assert_eq!(
            Link::parse("https://github.com.evil.test/a/b")
                .unwrap()
                .github(),
            None
        );
        assert_eq!(Link::on_a_forge("https://docs.a.test/guide/start"), None);
    }
}
