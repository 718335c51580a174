//! Everything that is known of one server, as the checks see it.

use chrono::{DateTime, Utc};

use super::Key;
use super::judgement::{Checked, Judgement, worst};
use crate::judge::outcome::{OurLimit, Outcome};
use crate::model::evidence::Service;
use crate::model::link::Link;
use crate::model::listing::Listing;
use crate::model::release::Release;
use crate::parse::evidence::answers::{Known, Repository};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::subject::Subject;

pub const NOT_PROBED: &str = "An endpoint has not been probed yet.";

pub struct CheckedServer<'c> {
    pub listing: &'c Listing,
    pub subject: &'c Subject,
    pub endpoints: Vec<(&'c str, &'c Seen)>,
    /// The packages whose source was read.
    pub packages: Vec<Declared>,
    pub facts: &'c Facts,
    pub date: DateTime<Utc>,
}

/// What the probe saw of one endpoint.
#[derive(Default)]
pub struct Seen {
    /// `None` until it has been probed.
    pub outcome: Option<Outcome>,
    pub our_limit: Option<OurLimit>,
    pub tools: usize,
    /// Its list of tools was read or judged only in part.
    pub is_cut: bool,
    /// The names of the destructive tools that lack a hint.
    pub unmarked: Vec<String>,
}

/// What the source of one package declares.
#[derive(Clone)]
pub struct Declared {
    pub source_url: String,
    pub tools: usize,
    /// How many tools were wholly understood. Only their hints are known.
    pub resolved: usize,
    /// Whether a file did not parse, or a limit cut the reading.
    pub is_partial: bool,
    /// The names of the wholly understood tools that are destructive and lack a hint.
    pub unmarked: Vec<String>,
}

/// Whether two links lead to one repository.
pub enum LinkMatch {
    Same,
    Different,
    /// One may be the other's former name, and we cannot follow the rename.
    CannotTell,
}

impl<'c> CheckedServer<'c> {
    pub fn tools_seen(&self) -> usize {
        let listed = self.endpoints.iter().map(|(_, seen)| seen.tools);
        listed
            .chain(self.packages.iter().map(|package| package.tools))
            .sum()
    }

    pub fn has_readme(&self) -> bool {
        let Ok(Some((name, _))) = self.readable_repository() else {
            return false;
        };
        matches!(
            self.facts
                .answer(Service::GithubRest, &self.facts.readmes, name),
            Ok(Some(_))
        )
    }

    pub(super) fn repository(&self) -> Known<&'c Link> {
        self.subject.repository(self.facts)
    }

    /// The GitHub repository if the public can read it, with the name by which it is linked.
    pub fn readable_repository(&self) -> Known<(&'c str, &'c Repository)> {
        let Some(name) = self.repository()?.and_then(Link::github) else {
            return Ok(None);
        };
        Ok(self
            .facts
            .readable(name)?
            .map(|repository| (name, repository)))
    }

    pub(super) fn each_release(&self, check: impl Fn(&Release) -> Checked) -> Checked {
        let with_page = |release: &Release| {
            let mut judgement = check(release).unwrap_or_else(Judgement::error);
            judgement.source_url.get_or_insert_with(|| release.page());
            Ok(judgement)
        };
        worst(self.subject.releases.iter().map(with_page), Key::NoPackage)
    }

    /// `Err` says why GitHub could not be asked.
    pub(super) fn compare(&self, one: &Link, other: &Link) -> Result<LinkMatch, String> {
        if one == other {
            return Ok(LinkMatch::Same);
        }
        if one.owner().0 != other.owner().0 {
            return Ok(LinkMatch::Different);
        }
        let (Some(one), Some(other)) = (one.github(), other.github()) else {
            return Ok(LinkMatch::CannotTell);
        };
        Ok(
            match (self.facts.repository(one)?, self.facts.repository(other)?) {
                (Some(one), Some(other)) if one.name.eq_ignore_ascii_case(&other.name) => {
                    LinkMatch::Same
                }
                (Some(one), Some(other)) if one.id.is_some() && one.id == other.id => {
                    LinkMatch::Same
                }
                (None, None) => LinkMatch::CannotTell,
                _ => LinkMatch::Different,
            },
        )
    }
}

pub fn github_page(repository: &Repository) -> String {
    format!("https://github.com/{}", repository.name)
}
