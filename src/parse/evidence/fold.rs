//! Adds each record of a log to the facts, by the parser of its service.

use std::hash::Hash;

use anyhow::Result;

use super::answers::{AnswerMap, JudgeReadme, Known, LEAVE_READMES, Readme};
use super::facts::{Answered, Facts, NextStep};
use super::popular::Popular;
use super::services::{depsdev, github, osv, rdap, registries, scorecard};
use crate::model::evidence::{EvidenceRecord, Question, Service};
use crate::model::reply::Reply;
use crate::store::{Census, Raw};

impl Facts {
    pub fn load(census: &Census, judge_readme: JudgeReadme) -> Result<Self> {
        Self::of_log(census, Raw::Evidence, judge_readme)
    }

    /// Reads the facts of the ownership stage, which has a log of its own.
    pub fn of_ownership(census: &Census) -> Result<Self> {
        Self::of_log(census, Raw::Ownership, LEAVE_READMES)
    }

    fn of_log(census: &Census, raw: Raw, judge_readme: JudgeReadme) -> Result<Self> {
        let mut facts = Self {
            is_of_ownership: raw == Raw::Ownership,
            ..Self::default()
        };
        census.read(raw)?.for_each(|_, record: EvidenceRecord| {
            facts.fold(&record, judge_readme);
            Ok(())
        })?;
        Ok(facts)
    }

    pub fn fold(&mut self, record: &EvidenceRecord, judge_readme: JudgeReadme) -> NextStep {
        match record {
            EvidenceRecord::Begun { registries } => {
                // Registries are only added, so that a later run without the option still uses the answers from them.
                self.registries.extend(registries);
                self.gave_up.clear();
                self.has_begun = true;
            }
            EvidenceRecord::GaveUp { service, why } => {
                self.gave_up.insert(*service, why.clone());
            }
            EvidenceRecord::Resolved { domain, exists } => {
                self.in_dns.insert(domain.clone(), *exists);
            }
            EvidenceRecord::Remembered(earlier) => self.earlier = Some(earlier.clone()),
            EvidenceRecord::Asked {
                question, reply, ..
            } => {
                let folded = self.fold_reply(question, reply, judge_readme);
                // The two popular lists have different hosts, so one's answer does not show that the other is up.
                if folded == NextStep::Done && question.service() != Service::Popular {
                    let items = self
                        .answered
                        .get(&question.service())
                        .map_or(0, |known| known.items);
                    let answered = Answered {
                        items: items + question.items(),
                        latest: question.first_item(),
                    };
                    self.answered.insert(question.service(), answered);
                }
                return folded;
            }
        }
        NextStep::Done
    }

    fn fold_reply(
        &mut self,
        question: &Question,
        reply: &Reply,
        judge_readme: JudgeReadme,
    ) -> NextStep {
        fn put<K: Hash + Eq + Clone, T>(
            answers: &mut AnswerMap<K, T>,
            key: &K,
            known: Known<T>,
        ) -> NextStep {
            let folded = if known.is_ok() {
                NextStep::Done
            } else {
                NextStep::Failed
            };
            answers.put(key.clone(), known);
            folded
        }
        match question {
            Question::Popular(ecosystem) => put(
                &mut self.popular,
                ecosystem,
                Popular::of_reply(*ecosystem, reply),
            ),
            Question::Document(release) => put(
                &mut self.documents,
                release,
                registries::document(release.ecosystem, reply),
            ),
            Question::DefaultVersion(release) => put(
                &mut self.default_versions,
                release,
                depsdev::default_version(reply),
            ),
            Question::Versions { releases, .. } => depsdev::fold_versions(self, releases, reply),
            Question::Graph(release) => put(
                &mut self.graphs,
                release,
                depsdev::graph(release, reply, &mut self.dependencies),
            ),
            Question::Vulnerabilities(queries) => osv::fold_batch(self, queries, reply),
            Question::Advisory(id) => put(&mut self.advisories, id, osv::advisory(reply)),
            Question::Repositories(names) => github::fold_batch(self, names, reply, judge_readme),
            Question::Repository(name) => put(
                &mut self.repositories,
                name,
                github::repository(name, reply),
            ),
            Question::LastCommit(name) => {
                put(&mut self.last_commits, name, github::last_commit(reply))
            }
            Question::LastRelease(name) => {
                put(&mut self.last_releases, name, github::last_release(reply))
            }
            Question::Readme(name) => put(
                &mut self.readmes,
                name,
                github::readme(reply).map(|text| text.map(|text| Readme::new(&text, judge_readme))),
            ),
            Question::RdapBootstrap => put(
                &mut self.rdap_servers,
                &(),
                rdap::Bootstrap::of_reply(reply),
            ),
            Question::Domain { name, server } => put(
                &mut self.domains,
                name,
                rdap::registration(name, server, reply),
            ),
            Question::Accounts(logins) => github::fold_accounts(self, logins, reply),
            Question::Account(login) => put(&mut self.accounts, login, github::account(reply)),
            Question::Package(ecosystem, name) => put(
                &mut self.packages,
                &(*ecosystem, name.clone()),
                registries::registration(*ecosystem, reply),
            ),
            Question::Scorecard(name) => put(&mut self.scorecards, name, scorecard::result(reply)),
        }
    }
}
