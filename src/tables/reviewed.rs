//! The tables of what reviewers are asked, and of the state of each accusation.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};

use super::{ServerText, table};
use crate::model::disclosure::State;
use crate::model::finding::TextRule;
use crate::model::kind::Kind;
use crate::model::review::Review;

table! {
    /// One row for each distinct question for a reviewer, answered or not. A publication has one for each operator and
    /// kind of question.
    pub struct ReviewItem in "review_items" {
        /// The id of its row in the sheet. It is a hash of public text, so it would identify the server.
        private id: Option<String>,
        /// What is asked.
        public question: Kind,
        /// How many fields, texts or listings the question covers.
        private copies: Option<usize>,
        /// The verdict.
        public review: Review,
        /// One server that has it.
        private server: Option<String>,
        /// That server's endpoint, repository or package.
        private place: Option<String>,
        /// One tool that has it.
        private tool: Option<String>,
        /// The field's name, or where a text is.
        private field: Option<String>,
        /// The field's JSON pointer.
        private pointer: Option<String> = None,
        /// Whether any of its tools requires the field.
        private required: Option<bool> = None,
        /// The issuer. In a publication, only where `finding_counts` names it.
        public service: Option<String>,
        /// Why the rules raised the question.
        private evidence: Option<String> = None,
        /// The text to judge.
        private quotation: Option<String>,
        /// The description of its tool, or the whole text that the quotation is from.
        private context: Option<String>,
        /// All its tools and servers.
        private covers: Option<String> = None,
        /// The ids under which a verdict on it is stored, with spaces between.
        private keys: Option<String> = None,
        /// Further ids under which earlier verdicts on it are stored.
        private other_keys: Option<String> = None,
        /// For a field, the ids of "is this a credential?", with spaces between.
        private credential_id: Option<String>,
        /// For a field, the id of "whose key is it?".
        private owner_id: Option<String>,
        /// The operators of its servers, with spaces between.
        private operators: Option<String> = None,
        /// That server's description in the registry.
        private listing: Option<String> = None,
        /// Its website.
        private website: Option<String> = None,
        /// Its repository.
        private repository: Option<String> = None,
        /// For a tool that was read from source, its file and line.
        private source: Option<String> = None,
    }
}

impl ReviewItem {
    pub fn new(question: Kind, review: Review) -> Self {
        Self {
            id: None,
            question,
            copies: None,
            review,
            server: None,
            place: None,
            tool: None,
            field: None,
            pointer: None,
            required: None,
            service: None,
            evidence: None,
            quotation: None,
            context: None,
            covers: None,
            keys: None,
            other_keys: None,
            credential_id: None,
            owner_id: None,
            operators: None,
            listing: None,
            website: None,
            repository: None,
            source: None,
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().flat_map(|keys| keys.split_whitespace())
    }

    /// Every id under which a verdict on the item can be stored.
    pub fn all_keys(&self) -> impl Iterator<Item = &str> {
        let others = self
            .other_keys
            .iter()
            .flat_map(|keys| keys.split_whitespace());
        self.keys().chain(others)
    }
}

table! {
    /// One row for each server and accusation. A publication reduces the accusations that it does not name to one row
    /// for each site and kind, with only `finding` and `state`.
    pub struct Disclosure in "disclosures" {
        /// Joins `servers.name`.
        public server: Option<String>,
        /// What it is accused of.
        public finding: Kind,
        /// Its state on the census date, or in a publication on the `--as-of` date.
        public state: State,
        /// Whether the server may be named: the finding is confirmed, and not held.
        public named: bool,
        /// When the operator was told, as `YYYY-MM-DD`.
        public notified_on: Option<String>,
        /// The last day of its hold, as a reviewer noted it or a letter promised it.
        public hold_until: Option<String>,
        /// The day of the recheck or later census that first saw it gone, if it has not been found since.
        public fixed_on: Option<String>,
        /// What the operator answered.
        public reply: Option<String>,
        /// Whether a reviewer chose it for the article.
        public feature: bool,
        /// The endpoint, repository or package.
        public place: Option<String>,
        /// For a tool that was read from source, its package.
        public package: Option<String> = None,
        /// The first tool that has it.
        public tool: Option<String>,
        /// How many of the server's tools have it.
        public tools: Option<usize>,
        /// The field's name, or where the text is.
        public field: Option<String>,
        /// For a third party's key, the issuer.
        public service: Option<String>,
        /// For a package's name, the popular package that it is like.
        public resembles: Option<String> = None,
        /// For a text, the rule that found it.
        public rule: Option<TextRule>,
        /// The field's description, or the text.
        quoted quotation: Option<ServerText>,
        /// Joins the `disclosure` of `credential_fields` and `text_findings`, within one census.
        verbatim id: Option<String>,
        /// The ids under which a verdict on it is stored, with spaces between.
        private keys: Option<String> = None,
        /// Who answers for it, and must be told: the endpoint's site, or else the listing's publisher.
        private operator: Option<String> = None,
        /// JSON: each endpoint, repository or package of the server that has it, with the tools there that do.
        private places: Option<String> = None,
        /// When the last run that found it was begun.
        private last_found_at: Option<DateTime<Utc>> = None,
        /// When the run that saw its fix was begun.
        private fixed_at: Option<DateTime<Utc>> = None,
    }
}

/// Endpoints, repositories or packages, each with the tools there that have a finding.
pub type Places = BTreeMap<String, BTreeSet<String>>;

fn day(text: &Option<String>) -> Option<NaiveDate> {
    text.as_ref()?.parse().ok()
}

impl Disclosure {
    /// A row that identifies no server.
    pub fn nameless(finding: Kind, state: State) -> Self {
        Self {
            finding,
            state,
            named: false,
            feature: false,
            server: None,
            notified_on: None,
            hold_until: None,
            fixed_on: None,
            reply: None,
            place: None,
            package: None,
            tool: None,
            tools: None,
            field: None,
            service: None,
            rule: None,
            resembles: None,
            quotation: None,
            id: None,
            keys: None,
            operator: None,
            places: None,
            last_found_at: None,
            fixed_at: None,
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.review() == Review::Confirmed
    }

    /// Whether a publication counts the accusation without naming its server.
    pub fn is_only_counted(&self) -> bool {
        !self.named && self.state != State::Rejected
    }

    /// The verdict that the row's state implies.
    pub fn review(&self) -> Review {
        match self.state {
            State::Unreviewed => Review::Unreviewed,
            State::Rejected => Review::Rejected,
            State::Unsure => Review::Unsure,
            State::Held | State::Named | State::Fixed => Review::Confirmed,
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().flat_map(|keys| keys.split_whitespace())
    }

    pub fn places(&self) -> Places {
        let stored = self.places.as_deref().map(serde_json::from_str);
        stored.and_then(Result::ok).unwrap_or_default()
    }

    pub fn notified_on(&self) -> Option<NaiveDate> {
        day(&self.notified_on)
    }

    pub fn hold_until(&self) -> Option<NaiveDate> {
        day(&self.hold_until)
    }
}

table! {
    /// One row: how far the cases of this census have been followed up. A publication counts only those that it names.
    #[derive(Default)]
    pub struct FixCount in "fix_counts" {
        /// The cases that are named, or whose operator was notified. A case is one accusation against one server.
        public cases: usize,
        /// The cases that a recheck or later census could decide: it found them again, or read every place that had
        /// them.
        public cases_looked_at: usize,
        /// Those that are fixed.
        public cases_fixed: usize,
    }
}

table! {
    /// One row for each kind of finding that accuses. It counts sites, or publishers for a finding in a README or a
    /// package. Each counts once, under the first column that applies.
    pub struct AccusationCount in "accusation_counts" {
        /// What they are accused of.
        public finding: Kind,
        /// Those with a confirmed finding, held or not.
        public confirmed_sites: usize,
        /// Those with a finding that awaits review.
        public unreviewed_sites: usize,
        /// Those with a finding of which the reviewer is unsure.
        public unsure_sites: usize,
        /// Those whose findings were all rejected.
        public rejected_sites: usize,
    }
}
