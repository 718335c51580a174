//! Which accusations may be named on the day of publication, and which marks must wait for the others.

use std::collections::HashSet;

use anyhow::Result;

use crate::judge::checks::score::Mark;
use crate::model::disclosure::NamingPolicy;
use crate::model::topic::Topic;
use crate::tables::Folder;
use crate::tables::findings::FindingCount;
use crate::tables::reviewed::Disclosure;
use crate::tables::trust::Score;

/// An issuer that fewer sites ask for could point to them.
const SITES_THAT_HIDE_AN_ISSUER: usize = 5;

pub struct Withheld {
    pub policy: NamingPolicy,
    /// As of the day of publication.
    pub disclosures: Vec<Disclosure>,
    named: HashSet<String>,
    /// Those whose mark is published as undecided, for whichever reason.
    pub undecided: HashSet<String>,
    nameable_issuers: HashSet<String>,
}

/// Whether it keeps its server's mark from being published.
pub fn is_pending(disclosure: &Disclosure) -> bool {
    disclosure.finding.is_serious() && disclosure.is_only_counted()
}

/// The score would show which check failed, so it goes too.
pub fn as_undecided(score: Score) -> Score {
    Score {
        score: None,
        score_band: None,
        weight_run: None,
        weight_earned: None,
        verified: false,
        verified_strict: false,
        mark: Mark::Undecided,
        reason: Some("not yet decided".into()),
        ..score
    }
}

impl Withheld {
    pub fn read(tables: &Folder, policy: &NamingPolicy) -> Result<Self> {
        let mut disclosures = Vec::new();
        tables.for_each(|row: Disclosure| disclosures.push(row.on_the_day_of(policy)))?;
        let pending = disclosures.iter().filter(|row| is_pending(row));
        let mut undecided: HashSet<_> = pending.filter_map(|row| row.server.clone()).collect();
        tables.for_each(|score: Score| {
            if score.mark == Mark::Undecided {
                undecided.insert(score.server);
            }
        })?;
        let named = || disclosures.iter().filter(|row| row.named);
        let mut nameable_issuers: HashSet<_> =
            named().filter_map(|row| row.service.clone()).collect();
        tables.for_each(|count: FindingCount| {
            if count.topic == Topic::Issuer && count.sites >= SITES_THAT_HIDE_AN_ISSUER {
                nameable_issuers.extend(count.detail);
            }
        })?;
        Ok(Self {
            named: named().filter_map(|row| row.id.clone()).collect(),
            policy: *policy,
            undecided,
            nameable_issuers,
            disclosures,
        })
    }

    pub fn is_named(&self, disclosure_id: &str) -> bool {
        self.named.contains(disclosure_id)
    }

    pub fn may_name_issuer(&self, issuer: &str) -> bool {
        self.nameable_issuers.contains(issuer)
    }
}
