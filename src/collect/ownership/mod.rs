//! The ownership stage asks whether each domain, account and package that a listing depends on still has a record. It
//! only reads records, and never registers, reserves or tests the availability of a name.

mod domains;
mod earlier_months;
mod names;

use std::sync::Arc;

use anyhow::Result;
use futures::future;

pub use self::domains::{Domains, rdap_base};
pub use self::names::Names;
use super::evidence::Settings;
use super::evidence::answers::Answers;
use super::evidence::client::Client;
use super::evidence::worker::Worker;
use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::release::Ecosystem;
use crate::model::sent::Stage;
use crate::net::{Net, RetryPolicy};
use crate::parse::evidence::answers::LEAVE_READMES;
use crate::parse::evidence::facts::Facts;
use crate::parse::evidence::first_listed::FirstListed;
use crate::parse::registry::catalog::Catalog;
use crate::process::progress::Meter;
use crate::store::{Census, Log};

pub struct Ownership<'o> {
    pub net: &'o Arc<Net>,
    pub census: &'o Census,
    pub log: &'o Log,
    pub catalog: &'o Catalog,
    pub settings: &'o Settings,
}

impl Ownership<'_> {
    /// Runs after the evidence stage, which settles most packages. Returns a sentence for each service that was given
    /// up for a temporary reason.
    pub async fn ask_about_accounts_and_packages(&self) -> Result<Vec<String>> {
        self.remember_earlier_months()?;
        let mut known = Facts::of_ownership(self.census)?;
        let earlier = known.earlier.take().unwrap_or_default();
        let names = Names::of(
            self.catalog,
            &Facts::load(self.census, LEAVE_READMES)?,
            &FirstListed::load(self.census, self.catalog, &earlier.first_uses)?,
        );
        let logins: Vec<_> = names
            .accounts
            .into_iter()
            .filter(|login| !known.accounts.is_settled(login))
            .collect();
        let accounts = logins
            .chunks(Question::ACCOUNTS_A_BATCH)
            .map(|batch| Question::Accounts(batch.to_vec()));
        let packages_in = |ecosystem: Ecosystem| {
            let open = names
                .packages
                .iter()
                .filter(|it| it.0 == ecosystem && !known.packages.is_settled(*it));
            open.map(|(_, name)| Question::Package(ecosystem, name.clone()))
                .collect()
        };
        let questions: [(Service, Vec<Question>); 3] = [
            (Service::Github, accounts.collect()),
            (Service::Npm, packages_in(Ecosystem::Npm)),
            (Service::Pypi, packages_in(Ecosystem::Pypi)),
        ];
        let meter = Meter::new("accounts and packages");
        let answers = &Answers::new(self.net, self.log, known, &meter);
        let ask = |(service, questions): (Service, Vec<Question>)| async move {
            let base = self
                .settings
                .base_url(service, self.catalog)
                .filter(|_| !questions.is_empty())?;
            let client = Client::new(self.net, Stage::Ownership, self.settings, service, base);
            let outage = ask_all(&client, answers, questions).await;
            if let Some(given_up) = client.given_up() {
                answers.keep_record(&EvidenceRecord::GaveUp {
                    service,
                    why: given_up.why,
                });
            }
            outage
        };
        let mut outages = future::join_all(questions.map(ask)).await;
        let organisations = undated_accounts(&answers.facts.lock());
        outages.push(ask((Service::GithubRest, organisations)).await);
        Ok(outages.into_iter().flatten().collect())
    }
}

/// GraphQL is asked only for the age of users, so these are the organisations.
fn undated_accounts(facts: &Facts) -> Vec<Question> {
    let undated = facts.accounts.found().filter(|(_, it)| it.since.is_none());
    let mut questions: Vec<_> = undated
        .map(|(login, _)| Question::Account(login.clone()))
        .collect();
    questions.sort();
    questions
}

/// Returns a sentence if the service was given up for a temporary reason.
async fn ask_all(
    client: &Client,
    answers: &Answers<'_>,
    questions: Vec<Question>,
) -> Option<String> {
    let mut worker = Worker::new(client, answers, RetryPolicy::QUESTION);
    worker.ask_all(questions).await;
    worker.finish();
    let given_up = client.given_up().filter(|it| it.is_transient)?;
    Some(format!(
        "{} could not be asked about ownership: {}",
        client.name, given_up.why
    ))
}
