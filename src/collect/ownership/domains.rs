//! Asks each domain's own registry about it, and DNS where that has no record.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::future;
use url::Url;

use super::earlier_months::months_before;
use super::{Ownership, ask_all};
use crate::collect::evidence::ListSource;
use crate::collect::evidence::answers::Answers;
use crate::collect::evidence::client::{BaseUrl, Client};
use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::sent::Stage;
use crate::net::Net;
use crate::parse::evidence::assets;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::services::rdap;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress::Meter;
use crate::series::Damaged;
use crate::store::{self, Census, Raw};

/// The domains to ask about, each with the listed hosts under it.
pub struct Domains(pub BTreeMap<String, BTreeSet<String>>);

impl Domains {
    /// A platform's tenant has no record of its own, and a domain that opted out is left alone.
    pub fn of(catalog: &Catalog, net: &Net) -> Self {
        let mut domains = BTreeMap::<_, BTreeSet<_>>::new();
        for (_, hosting) in catalog.listed().flat_map(assets::domains) {
            let page = Url::parse(&format!("https://{}/", hosting.host));
            if !hosting.is_tenant() && page.is_ok_and(|page| !net.has_opted_out(&page)) {
                domains
                    .entry(hosting.site)
                    .or_default()
                    .insert(hosting.host);
            }
        }
        Self(domains)
    }

    /// Calls `take` with last month's answer for each of these domains that is not suspended, and has not expired by
    /// the date of `census`.
    pub fn for_each_unexpired(
        &self,
        census: &Census,
        mut take: impl FnMut(&str, &EvidenceRecord),
    ) -> Result<()> {
        // One month is enough, since each month copies the answers that it reuses.
        let Some(month) = months_before(census).pop() else {
            return Ok(());
        };
        let today = census.manifest.date.date_naive();
        let mut take_unexpired = |_, record: EvidenceRecord| {
            if let EvidenceRecord::Asked {
                question: Question::Domain { name, server },
                reply,
                ..
            } = &record
                && self.0.contains_key(name)
                && let Ok(Some(registration)) = rdap::registration(name, server, reply)
                && registration.expires.is_some_and(|day| day > today)
                && registration.suspension.is_none()
            {
                take(name, &record);
            }
            Ok(())
        };
        match month
            .read(Raw::Ownership)
            .and_then(|mut log| log.for_each(&mut take_unexpired))
        {
            Err(error) if !store::is_transient(&error) => {
                Damaged::new(&month.path, &error).warn();
                Ok(())
            }
            read => read,
        }
    }
}

/// An RDAP server from a downloaded list must pass the address guard, unless it has the same origin as the list.
pub fn rdap_base(server: &Url, source: &ListSource) -> BaseUrl {
    match source {
        ListSource::At(list) if list.origin() != server.origin() => {
            BaseUrl::FromListings(server.clone())
        }
        _ => BaseUrl::ChosenByUser(server.clone()),
    }
}

impl Ownership<'_> {
    /// Returns a sentence for each service that was given up for a temporary reason.
    pub async fn ask_about_domains(&self, source: &ListSource) -> Result<Vec<String>> {
        let domains = Domains::of(self.catalog, self.net);
        let meter = Meter::new("domains");
        let answers = Answers::new(
            self.net,
            self.log,
            Facts::of_ownership(self.census)?,
            &meter,
        );
        domains.for_each_unexpired(self.census, |name, record| {
            if !answers.facts.lock().domains.is_settled(name) {
                answers.keep_record(record);
            }
        })?;
        if let Some(outage) = self.fetch_bootstrap(source, &answers).await {
            return Ok(vec![outage]);
        }
        let by_server = open_questions(&domains, &answers.facts.lock());
        let asking = by_server.into_values().map(|(server, questions)| {
            self.ask_server(rdap_base(&server, source), questions, &meter)
        });
        let results = future::join_all(asking).await;

        let mut facts = answers.facts.into_inner();
        let mut outages = Vec::new();
        for (of_server, outage) in results {
            facts.domains.add(of_server.domains);
            outages.extend(outage);
        }
        self.ask_dns(&domains, &facts).await;
        Ok(outages)
    }

    async fn fetch_bootstrap(&self, source: &ListSource, answers: &Answers<'_>) -> Option<String> {
        match source {
            _ if answers.facts.lock().rdap_servers.is_settled(&()) => None,
            ListSource::Given(text) => {
                answers.keep_given(&Question::RdapBootstrap, text);
                None
            }
            ListSource::At(url) => {
                let base = BaseUrl::ChosenByUser(url.clone());
                let client = Client::new(
                    self.net,
                    Stage::Ownership,
                    self.settings,
                    Service::RdapBootstrap,
                    base,
                );
                ask_all(&client, answers, vec![Question::RdapBootstrap]).await
            }
        }
    }

    /// Asks one RDAP server, and returns its facts and any outage. Each server gets separate facts, so that it is never
    /// tested for an outage with another server's domain.
    async fn ask_server(
        &self,
        base: BaseUrl,
        questions: Vec<Question>,
        meter: &Meter,
    ) -> (Facts, Option<String>) {
        let client = Client::new(
            self.net,
            Stage::Ownership,
            self.settings,
            Service::Rdap,
            base,
        );
        let answers = Answers::new(self.net, self.log, Facts::default(), meter);
        let outage = ask_all(&client, &answers, questions).await;
        (answers.facts.into_inner(), outage)
    }

    /// Some name servers deny a domain that has only hosts below it, so those are looked up too.
    async fn ask_dns(&self, domains: &Domains, facts: &Facts) {
        for (domain, hosts) in &domains.0 {
            let has_no_record = matches!(
                facts.answer(Service::Rdap, &facts.domains, domain),
                Ok(None)
            );
            if !has_no_record || facts.in_dns.contains_key(domain) || self.net.stop.is_requested() {
                continue;
            }
            let mut exists = Some(false);
            for name in [domain]
                .into_iter()
                .chain(hosts.iter().filter(|host| *host != domain))
            {
                if exists == Some(false) {
                    exists = self.net.dns_knows(name).await;
                }
            }
            if let Some(exists) = exists {
                self.net.keep(
                    self.log,
                    &EvidenceRecord::Resolved {
                        domain: domain.clone(),
                        exists,
                    },
                );
            }
        }
    }
}

/// The unanswered questions, grouped by the origin of their server, since one server has a base URL for each ending.
fn open_questions(domains: &Domains, facts: &Facts) -> BTreeMap<String, (Url, Vec<Question>)> {
    let mut by_server = BTreeMap::<_, (Url, Vec<_>)>::new();
    let Ok(Some(bootstrap)) = facts.rdap_bootstrap() else {
        return by_server;
    };
    for name in domains
        .0
        .keys()
        .filter(|name| !facts.domains.is_settled(*name))
    {
        if let Some(server) = bootstrap.server_of(name) {
            let origin = server.origin().ascii_serialization();
            let (_, questions) = by_server
                .entry(origin)
                .or_insert((server.clone(), Vec::new()));
            questions.push(Question::Domain {
                name: name.clone(),
                server: server.to_string(),
            });
        }
    }
    by_server
}
