//! What the records of a name say about who answers for it now.

use chrono::NaiveDate;

use crate::model::evidence::Service;
use crate::model::ownership::OwnershipStatus;
use crate::model::release::{Ecosystem, Release};
use crate::model::site::Hosting;
use crate::parse::evidence::facts::{Facts, Known, Registration};

pub struct Judged {
    pub status: OwnershipStatus,
    pub since: Option<NaiveDate>,
    pub evidence: String,
}

impl Judged {
    fn undated(status: OwnershipStatus, evidence: impl Into<String>) -> Self {
        Self {
            status,
            since: None,
            evidence: evidence.into(),
        }
    }

    fn unknown(evidence: impl Into<String>) -> Self {
        Self::undated(OwnershipStatus::Unknown, evidence)
    }
}

/// The answers of the ownership stage, beside the day on which one listing's latest version was published.
pub struct Judge<'j> {
    pub facts: &'j Facts,
    pub published: Option<NaiveDate>,
}

impl Judge<'_> {
    pub fn domain(&self, hosting: &Hosting) -> Judged {
        let (facts, domain) = (self.facts, &hosting.site);
        if hosting.is_tenant() {
            return Judged::unknown(format!(
                "It is a tenant of {}, and has no record of its own.",
                hosting.platform
            ));
        }
        let has_no_server = facts
            .rdap_bootstrap()
            .is_ok_and(|list| list.is_some_and(|it| it.server_of(domain).is_none()));
        match (
            facts.answer(Service::Rdap, &facts.domains, domain),
            facts.in_dns.get(domain),
        ) {
            (Err(_), _) if has_no_server => {
                Judged::unknown("No RDAP server is listed for its ending.")
            }
            (Ok(None), Some(false)) => Judged::undated(
                OwnershipStatus::NoRecord,
                "DNS does not know it, and its registry's RDAP server has no record of it.",
            ),
            (Ok(None), Some(true)) => {
                Judged::unknown("RDAP has no record of it, but DNS knows it.")
            }
            (Ok(None), None) => {
                Judged::unknown("RDAP has no record of it, and DNS gave no answer.")
            }
            (known, _) => self.by_age(Service::Rdap, known),
        }
    }

    pub fn account(&self, login: &str) -> Judged {
        self.by_age(
            Service::Github,
            self.facts
                .answer(Service::Github, &self.facts.accounts, login),
        )
    }

    pub fn package(&self, release: &Release, evidence: &Facts) -> Judged {
        let service = Service::of_registry(release.ecosystem);
        if evidence.has_listed_version(release) {
            return Judged::undated(
                OwnershipStatus::Owned,
                format!("{service} has the listed version."),
            );
        }
        let key = (release.ecosystem, release.name.clone());
        let judged = self.by_age(
            service,
            self.facts.answer(service, &self.facts.packages, &key),
        );
        if release.ecosystem == Ecosystem::Pypi && judged.status == OwnershipStatus::ChangedHands {
            return Judged::unknown(
                "Its oldest file is younger than the listing, but its owner may have deleted older ones.",
            );
        }
        judged
    }

    fn by_age(&self, service: Service, known: Known<&Registration>) -> Judged {
        let since = match known {
            Ok(Some(registration)) => registration.since,
            Ok(None) => {
                return Judged::undated(
                    OwnershipStatus::NoRecord,
                    format!("{service} has no record of it."),
                );
            }
            Err(why) => return Judged::unknown(why),
        };
        let (status, evidence) = match (since, self.published) {
            (Some(since), Some(published)) => {
                let status = if since > published {
                    OwnershipStatus::ChangedHands
                } else {
                    OwnershipStatus::Owned
                };
                (
                    status,
                    format!(
                        "By {service} it dates from {since}, and the listing's latest version from {published}."
                    ),
                )
            }
            (None, _) => (
                OwnershipStatus::Unknown,
                format!(
                    "{service} has a record of it, which does not tell since when its owner has had it."
                ),
            ),
            (_, None) => (
                OwnershipStatus::Unknown,
                "The listing has no date to compare with.".to_owned(),
            ),
        };
        Judged {
            status,
            since,
            evidence,
        }
    }
}
