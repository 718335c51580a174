//! Counts of what a publication does not show row by row, so that its figures can still be computed from its tables.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::judge::declared::DeclaredIn;
use crate::model::credential::Rule;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::model::topic::Topic;
use crate::tables::Folder;
use crate::tables::findings::{CredentialField, FindingCount, TextFinding};
use crate::tables::listed::{DeclaredSecret, Remote};
use crate::tables::probed::Endpoint;
use crate::tables::reviewed::{AccusationCount, Disclosure};

/// The findings of one topic on each endpoint.
#[derive(Default)]
struct Tally {
    all: HashMap<String, usize>,
    confirmed: HashMap<String, usize>,
    is_known: Option<bool>,
}

#[derive(Default)]
struct Tallies(BTreeMap<(Topic, Option<String>), Tally>);

impl Tallies {
    fn add(
        &mut self,
        topic: Topic,
        detail: Option<String>,
        url: &str,
        review: Option<Review>,
    ) -> &mut Tally {
        let tally = self.0.entry((topic, detail)).or_default();
        *tally.all.entry(url.to_owned()).or_default() += 1;
        if review == Some(Review::Confirmed) {
            *tally.confirmed.entry(url.to_owned()).or_default() += 1;
        }
        tally
    }

    fn add_field(&mut self, field: CredentialField) {
        let url = field.url.unwrap_or_default();
        let is_third_party = field.third_party == Some(true);
        let is_own = field.own_key == Some(true);
        let topics = [
            (Topic::Credentials, true),
            (Topic::Required, field.required),
            (Topic::Masked, field.masked),
            (
                Topic::WithAlternative,
                field.offers_alternative == Some(true),
            ),
            (Topic::InHeader, field.mcp_header.is_some()),
            (Topic::AddedByReview, field.rule == Some(Rule::Reviewer)),
            (Topic::OwnKey, is_own),
            (Topic::UnknownOwner, !is_own && !is_third_party),
            (Topic::ThirdParty, is_third_party),
            (
                Topic::KnownIssuer,
                is_third_party && field.service_known == Some(true),
            ),
            (
                Topic::UnknownIssuer,
                is_third_party && field.service_known == Some(false),
            ),
        ];
        for (topic, _) in topics.into_iter().filter(|(_, applies)| *applies) {
            self.add(topic, None, &url, field.review.filter(|_| topic.accuses()));
        }
        if is_third_party {
            self.add(Topic::Issuer, field.service, &url, field.review)
                .is_known = field.service_known;
        }
    }
}

/// The site and the servers of each endpoint that has a finding.
#[derive(Default)]
struct Operators(HashMap<String, (Option<String>, Vec<String>)>);

/// How many servers and sites some findings are spread over, and the most that any one site has.
#[derive(Default)]
struct Spread {
    findings: usize,
    servers: usize,
    sites: usize,
    largest_findings: usize,
    largest_servers: usize,
}

impl Operators {
    fn reach(&self, by_url: &HashMap<String, usize>) -> Spread {
        let mut by_site = HashMap::<_, (usize, BTreeSet<&String>)>::new();
        for (url, count) in by_url {
            if let Some((site, servers)) = self.0.get(url) {
                let (findings, listed) = by_site.entry(site).or_default();
                *findings += count;
                listed.extend(servers);
            }
        }
        let servers: HashSet<_> = by_site.values().flat_map(|(_, servers)| servers).collect();
        Spread {
            findings: by_url.values().sum(),
            servers: servers.len(),
            sites: by_site.keys().filter(|site| site.is_some()).count(),
            largest_findings: by_site.values().map(|(count, _)| *count).max().unwrap_or(0),
            largest_servers: by_site
                .values()
                .map(|(_, servers)| servers.len())
                .max()
                .unwrap_or(0),
        }
    }
}

pub fn write(census: &str, folder: &Folder) -> Result<()> {
    let mut tallies = Tallies::default();
    folder.for_each(|field: CredentialField| tallies.add_field(field))?;
    // An endpoint that two servers list gives each hit twice.
    let mut hits = HashSet::new();
    folder.for_each(|found: TextFinding| {
        if let (Kind::Steering, Some(url)) = (found.finding, found.url)
            && hits.insert((url.clone(), found.tool, found.location, found.excerpt))
        {
            tallies.add(Topic::Steering, None, &url, found.review);
            tallies.add(
                Topic::SteeringRule,
                Some(found.rule.to_string()),
                &url,
                found.review,
            );
        }
    })?;
    folder.for_each(|secret: DeclaredSecret| {
        if let (DeclaredIn::UrlValue, Some(url)) = (secret.place, &secret.url) {
            tallies
                .add(Topic::KeyInUrl, None, url, None)
                .all
                .insert(url.clone(), 1);
        }
    })?;
    add_tool_sets(folder, &mut tallies)?;

    let mut operators = Operators::default();
    for url in tallies.0.values().flat_map(|tally| tally.all.keys()) {
        operators.0.entry(url.clone()).or_default();
    }
    folder.for_each(|endpoint: Endpoint| {
        if let Some((site, _)) = operators.0.get_mut(&endpoint.url) {
            *site = endpoint.site;
        }
    })?;
    folder.for_each(|remote: Remote| {
        if let Some((_, servers)) = operators.0.get_mut(&remote.url) {
            servers.push(remote.server);
        }
    })?;
    let rows = tallies.0.into_iter().map(|((topic, detail), tally)| {
        let all = operators.reach(&tally.all);
        let confirmed = operators.reach(&tally.confirmed);
        FindingCount {
            topic,
            detail,
            service_known: tally.is_known,
            findings: Some(all.findings),
            servers: Some(all.servers),
            sites: all.sites,
            confirmed_findings: Some(confirmed.findings),
            confirmed_servers: Some(confirmed.servers),
            confirmed_sites: confirmed.sites,
            largest_findings: Some(all.largest_findings),
            largest_servers: Some(all.largest_servers),
            concentrated: Some(
                (all.largest_servers > 1 && all.largest_servers * 2 > all.servers)
                    || (all.sites > 1 && all.largest_findings * 2 > all.findings),
            ),
        }
    });
    folder.write(census, rows)
}

/// Each distinct set of tools is counted at its first endpoint.
fn add_tool_sets(folder: &Folder, tallies: &mut Tallies) -> Result<()> {
    let mut sets = HashSet::new();
    let mut asking_sets = HashSet::new();
    folder.for_each(|endpoint: Endpoint| {
        let Some(hash) = endpoint.toolset_hash else {
            return;
        };
        let credentials = tallies.0.get(&(Topic::Credentials, None));
        let asks = credentials.is_some_and(|tally| tally.all.contains_key(&endpoint.url));
        if asks && asking_sets.insert(hash.clone()) {
            tallies.add(Topic::AskingToolSets, None, &endpoint.url, None);
        }
        if sets.insert(hash) {
            tallies.add(Topic::ToolSets, None, &endpoint.url, None);
        }
    })
}

pub fn by_site(rows: &[Disclosure]) -> impl Iterator<Item = AccusationCount> {
    let mut ranks = HashMap::new();
    for row in rows {
        let rank = ranks
            .entry((row.finding, &row.operator))
            .or_insert(usize::MAX);
        *rank = row.review().rank().min(*rank);
    }
    Kind::those(|it| it.accuses_by.is_some()).map(move |finding| {
        let with = |review: Review| {
            ranks
                .iter()
                .filter(|((kind, _), rank)| *kind == finding && **rank == review.rank())
                .count()
        };
        AccusationCount {
            finding,
            confirmed_sites: with(Review::Confirmed),
            unreviewed_sites: with(Review::Unreviewed),
            unsure_sites: with(Review::Unsure),
            rejected_sites: with(Review::Rejected),
        }
    })
}
