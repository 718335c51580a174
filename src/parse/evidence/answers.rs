//! What the outside services say of one thing: a repository, a package, an advisory or a name.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use anyhow::Result;
use chrono::NaiveDate;

use super::services::registries;
use crate::model::finding::Hit;
use crate::model::link::Link;
use crate::model::release::Release;

/// A service's answer. `Ok(None)` means that the thing surely does not exist. `Err` says why it could not be asked.
pub type Known<T> = Result<Option<T>, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub id: Option<u64>,
    /// The repository's present name, in its own letter case.
    pub name: String,
    /// Why the public cannot read it.
    pub closed: Option<&'static str>,
    pub is_archived: bool,
    pub stars: Option<i64>,
    /// An SPDX id, or `NOASSERTION` for a file that GitHub cannot identify.
    pub license: Option<String>,
}

/// What is published about one version of a package.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub version: String,
    /// What it gives as its source.
    pub repository: Option<Link>,
    /// A repository that its home page or other links lead to. It may be another project's, so it shows no mismatch.
    pub linked_repository: Option<Link>,
    pub license: Option<String>,
    pub withdrawal: Option<Withdrawal>,
    pub maintainers: Vec<String>,
    /// The e-mail addresses of its authors and maintainers.
    pub addresses: Box<[String]>,
    /// The repositories that verified attestations name. Only deps.dev fills this.
    pub attested_from: Vec<Link>,
    /// The day of its oldest file. Only PyPI fills this.
    pub uploaded: Option<NaiveDate>,
}

/// How a publisher advises against a version that can still be installed.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Withdrawal {
    Deprecated,
    Yanked,
}

impl Document {
    pub fn is_a_placeholder(&self) -> bool {
        registries::is_a_placeholder(&self.version)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Graph {
    pub dependencies: Vec<Arc<Release>>,
    /// The public packages of the same names as the copies that it bundles.
    pub bundled: Vec<Arc<Release>>,
    /// deps.dev could not resolve all of it.
    pub is_doubtful: bool,
}

#[derive(Debug, PartialEq)]
pub struct Advisory {
    pub aliases: Vec<String>,
    pub is_withdrawn: bool,
    /// GitHub's label, in upper case.
    pub label: Option<String>,
    /// The score by CVSS v4, or else by v3.
    pub score: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub struct Scorecard {
    pub score: f64,
    pub day: String,
    pub commit: String,
}

/// The record of a domain, an account or a package.
#[derive(Debug, Default, PartialEq)]
pub struct Registration {
    pub since: Option<NaiveDate>,
    pub expires: Option<NaiveDate>,
    /// The status by which a domain is on hold, in redemption or pending deletion.
    pub suspension: Option<&'static str>,
    /// GitHub's id of an account.
    pub id: Option<u64>,
    /// The day of the oldest file of each version of a PyPI package.
    pub uploads: HashMap<String, NaiveDate>,
}

/// What was found in a README. The text itself is not kept in memory.
#[derive(Debug, Default)]
pub struct Readme {
    pub hash: String,
    pub hidden_instructions: Vec<Hit>,
}

impl Readme {
    pub fn new(text: &str, judge: JudgeReadme) -> Self {
        Self {
            hash: crate::text::fingerprint([text]),
            hidden_instructions: judge(text),
        }
    }
}

/// The answers of one service to one kind of question.
pub struct AnswerMap<K, T>(HashMap<K, Known<T>>);

impl<K, T> Default for AnswerMap<K, T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, T> AnswerMap<K, T> {
    /// A failure never replaces an answer.
    pub fn put(&mut self, key: K, known: Known<T>) {
        if known.is_ok() || !self.is_settled(&key) {
            self.0.insert(key, known);
        }
    }

    pub fn add(&mut self, other: Self) {
        for (key, known) in other.0 {
            self.put(key, known);
        }
    }

    pub fn is_settled<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.get(key).is_some_and(Result::is_ok)
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&Known<T>>
    where
        K: Borrow<Q>,
    {
        self.0.get(key)
    }

    /// The keys of which the service says that there is none.
    pub fn absent(&self) -> impl Iterator<Item = &K> {
        let absent = self.0.iter().filter(|(_, known)| matches!(known, Ok(None)));
        absent.map(|(key, _)| key)
    }

    pub fn found(&self) -> impl Iterator<Item = (&K, &T)> {
        self.0
            .iter()
            .filter_map(|(key, known)| Some((key, known.as_ref().ok()?.as_ref()?)))
    }
}

/// Finds the hidden instructions in a README, so that its text need not be held.
pub type JudgeReadme<'j> = &'j dyn Fn(&str) -> Vec<Hit>;

/// Judges no README. Collecting only needs to know that one has been fetched.
pub const LEAVE_READMES: JudgeReadme = &|_| Vec::new();
