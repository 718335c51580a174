//! Judges from its records whether a domain, account or package still has the owner that it had when it was listed.

use chrono::NaiveDate;

use crate::model::evidence::Service;
use crate::model::ownership::{Holder, Name, OwnershipStatus, Sighting};
use crate::model::release::{Ecosystem, Release};
use crate::model::site::Hosting;
use crate::parse::evidence::answers::{Known, Registration};
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::first_listed::{Days, is_first_release};

pub struct OwnershipJudgement {
    pub status: OwnershipStatus,
    pub since: Option<NaiveDate>,
    pub evidence: String,
}

impl OwnershipJudgement {
    fn undated(status: OwnershipStatus, evidence: impl Into<String>) -> Self {
        Self {
            status,
            since: None,
            evidence: evidence.into(),
        }
    }

    fn changed(evidence: String) -> Self {
        Self::undated(OwnershipStatus::ChangedHands, evidence)
    }

    /// Combines this judgement with a sign of another holder. Any such sign overrides `owned`, and a certain one
    /// overrides `unknown` too.
    fn weighed_with(self, sign: Option<Self>) -> Self {
        let Some(sign) = sign else {
            return self;
        };
        match (self.status, sign.status) {
            (OwnershipStatus::Owned, _)
            | (OwnershipStatus::Unknown, OwnershipStatus::ChangedHands) => Self {
                since: self.since,
                ..sign
            },
            _ => self,
        }
    }

    fn unknown(evidence: impl Into<String>) -> Self {
        Self::undated(OwnershipStatus::Unknown, evidence)
    }
}

/// Judges the names of one listing, by the services' answers and the day on which the listing first used each name.
pub struct Judge<'j> {
    pub facts: &'j Facts,
    pub evidence: &'j Facts,
    pub first_listed: &'j Days,
    /// The census date.
    pub today: NaiveDate,
}

impl Judge<'_> {
    pub fn domain(&self, hosting: &Hosting) -> OwnershipJudgement {
        let (facts, domain) = (self.facts, &hosting.site);
        if hosting.is_tenant() {
            return OwnershipJudgement::unknown(format!(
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
                OwnershipJudgement::unknown("No RDAP server is listed for its ending.")
            }
            (Ok(None), Some(false)) => OwnershipJudgement::undated(
                OwnershipStatus::NoRecord,
                "DNS does not know it, and its registry's RDAP server has no record of it.",
            ),
            (Ok(None), Some(true)) => {
                OwnershipJudgement::unknown("RDAP has no record of it, but DNS knows it.")
            }
            (Ok(None), None) => {
                OwnershipJudgement::unknown("RDAP has no record of it, and DNS gave no answer.")
            }
            (known, _) => {
                let lapse = known.as_ref().ok().and_then(|it| self.lapse_of((*it)?));
                let judged = self.by_record(Service::Rdap, &Name::Domain(domain.clone()), known);
                match lapse {
                    Some(evidence) if judged.status != OwnershipStatus::ChangedHands => {
                        OwnershipJudgement {
                            status: OwnershipStatus::Expired,
                            evidence,
                            ..judged
                        }
                    }
                    _ => judged,
                }
            }
        }
    }

    fn lapse_of(&self, registration: &Registration) -> Option<String> {
        let suspended = registration
            .suspension
            .map(|how| format!("By RDAP it is {how}."));
        let expired = registration.expires.filter(|day| *day < self.today);
        suspended.or(expired.map(|day| format!("By RDAP its registration ran out on {day}.")))
    }

    /// `repositories` are all of the listing's, whoever owns them.
    pub fn account(&self, login: &str, repositories: &[&str]) -> OwnershipJudgement {
        let known = self
            .facts
            .answer(Service::Github, &self.facts.accounts, login);
        let mut judged = self.by_record(Service::Github, &Name::Account(login.into()), known);
        for repository in repositories {
            if repository.split('/').next() == Some(login) {
                judged = judged.weighed_with(self.by_repository(repository));
            }
        }
        judged
    }

    fn by_repository(&self, repository: &str) -> Option<OwnershipJudgement> {
        let id = self.evidence.repository(repository).ok()??.id?;
        let other_id = self.first_listed.keys().find_map(|name| match name {
            Name::RepositoryId(it, listed) if it == repository && *listed != id => Some(listed),
            _ => None,
        });
        match other_id {
            Some(listed) => Some(OwnershipJudgement::changed(format!(
                "The repository {repository} has the id {id}, and was listed with the id {listed}."
            ))),
            None => {
                let subject = format!("The repository {repository}");
                self.by_earlier_months(
                    &subject,
                    &Name::Repository(repository.into()),
                    Some(id),
                    None,
                )
            }
        }
    }

    pub fn package(&self, release: &Release) -> OwnershipJudgement {
        let service = Service::of_registry(release.ecosystem);
        let name = Name::package_of(release);
        let key = (release.ecosystem, release.name.clone());
        let known = self.facts.answer(service, &self.facts.packages, &key);
        let record = known.clone().ok().flatten();
        let has_version = self.evidence.listed_version(release).is_some();
        let has_first_version = has_version
            && is_first_release(self.first_listed, release)
            && (release.ecosystem == Ecosystem::Npm || self.first_listed.contains_key(&name));
        let mut judged = if has_first_version {
            OwnershipJudgement::undated(
                OwnershipStatus::Owned,
                format!("{service} has the listed version."),
            )
        } else if has_version && matches!(known, Ok(None)) {
            OwnershipJudgement::unknown(format!(
                "{service} has the listed version, but no record of the package."
            ))
        } else {
            self.by_age(service, &name, known)
        };
        if release.ecosystem == Ecosystem::Pypi && judged.status == OwnershipStatus::ChangedHands {
            judged = OwnershipJudgement::unknown(
                "Its oldest file is younger than the listing, but its owner may have deleted older ones.",
            );
        }
        let has_record = has_version || record.is_some();
        let earlier = self.by_earlier_months("It", &name, None, judged.since);
        judged
            .weighed_with(self.uploaded_again(release, record))
            .weighed_with(earlier.filter(|_| has_record))
    }

    /// Finds a version that was uploaded again. The registry accepts only a version that PyPI already has, so if all
    /// its files are younger than the listing, they were replaced.
    fn uploaded_again(
        &self,
        release: &Release,
        package: Option<&Registration>,
    ) -> Option<OwnershipJudgement> {
        self.first_listed.iter().find_map(|(name, listed)| {
            let Name::Release(it) = name else {
                return None;
            };
            if (it.ecosystem, &it.name) != (release.ecosystem, &release.name) {
                return None;
            }
            let by_document = self.evidence.listed_version(it).and_then(|it| it.uploaded);
            let uploaded = by_document.or_else(|| package?.uploads.get(&it.version).copied())?;
            (uploaded > *listed).then(|| {
                OwnershipJudgement::changed(format!(
                    "Version {} was listed on {listed}, and its oldest file on PyPI dates from {uploaded}.",
                    it.version
                ))
            })
        })
    }

    fn by_record(
        &self,
        service: Service,
        name: &Name,
        known: Known<&Registration>,
    ) -> OwnershipJudgement {
        let record = known.clone().ok().flatten();
        let earlier = record.and_then(|it| self.by_earlier_months("It", name, it.id, it.since));
        self.by_age(service, name, known).weighed_with(earlier)
    }

    /// Whether earlier months saw another holder of a name that has a record now. `None` when they saw none, or the
    /// listing came after the change.
    fn by_earlier_months(
        &self,
        subject: &str,
        name: &Name,
        id: Option<u64>,
        since: Option<NaiveDate>,
    ) -> Option<OwnershipJudgement> {
        let sightings = self.facts.earlier.as_ref()?.sightings_of(name);
        let is_another = |it: &Sighting| match it.holder {
            Holder::Nobody => true,
            Holder::Id(seen) => id.is_some_and(|id| id != seen),
        };
        let place = sightings.iter().rposition(is_another)?;
        let Sighting { holder, last, .. } = sightings[place];
        let had = match holder {
            Holder::Nobody => format!("{subject} had no record on {last}, and has one now"),
            Holder::Id(_) => format!("{subject} had another id on {last}"),
        };
        let first_seen = sightings.get(place + 1).map_or(self.today, |it| it.first);
        let held_from = since.filter(|day| *day > last).unwrap_or(first_seen);
        match self.first_listed.get(name) {
            Some(listed) if *listed > last && *listed >= held_from => None,
            Some(listed) if *listed > last => Some(OwnershipJudgement::unknown(format!(
                "{had}. We cannot tell who had it on {listed}, when it was first listed."
            ))),
            _ => Some(OwnershipJudgement::changed(format!("{had}."))),
        }
    }

    fn by_age(
        &self,
        service: Service,
        name: &Name,
        known: Known<&Registration>,
    ) -> OwnershipJudgement {
        let since = match known {
            Ok(Some(registration)) => registration.since,
            Ok(None) => {
                return OwnershipJudgement::undated(
                    OwnershipStatus::NoRecord,
                    format!("{service} has no record of it."),
                );
            }
            Err(why) => return OwnershipJudgement::unknown(why),
        };
        let (status, evidence) = match (since, self.first_listed.get(name)) {
            (Some(since), Some(listed)) => {
                let status = if since > *listed {
                    OwnershipStatus::ChangedHands
                } else {
                    OwnershipStatus::Owned
                };
                (
                    status,
                    format!(
                        "By {service} it dates from {since}, and the first version that rests on it from {listed}."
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
        OwnershipJudgement {
            status,
            since,
            evidence,
        }
    }
}
