//! What a publication may show on its day. The tables that can accuse are written from [`Cleared`] rows alone, and only
//! this file makes those. Of an accusation that is only counted, they hold nothing by which its server differs from a
//! twin without it.

use std::collections::{HashMap, HashSet};

use Form::{Absent, Named, Nameless};
use anyhow::Result;

use super::cases::{Cases, Findings};
use super::marks::{self, Shown};
use crate::judge::rules::Rules;
use crate::judge::text::Audience;
use crate::model::accusation::Charge;
use crate::model::change::ToolChangeKind;
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::review::Review;
use crate::model::topic::Topic;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::context::{Change, ToolChange, ToolChangeCount};
use crate::tables::findings::{CredentialField, ExcludedField, FindingCount, TextFinding};
use crate::tables::listed::DeclaredSecret;
use crate::tables::packaged::PackageFactRow;
use crate::tables::probed::{Endpoint, Request};
use crate::tables::reviewed::{Disclosure, FixCount, ReviewItem};
use crate::tables::trust::{Check, Score};
use crate::text::shorten;

/// An issuer that fewer sites ask for could point to them.
const SITES_THAT_HIDE_AN_ISSUER: usize = 5;
const EXCERPT: usize = 300;
/// Where fewer operators changed a tool, a count of new findings could point to them.
const OPERATORS_THAT_HIDE_A_CHANGE: usize = 20;
const LONGEST_CHANGED_TEXT: usize = 2000;

pub enum Form<R> {
    Named(R),
    /// A row without its server. It goes to the end of its table, since its place among the others would name it.
    Nameless(R),
    Absent,
}

/// A row as the public may see it.
pub struct Cleared<R>(Form<R>);

impl<R> Cleared<R> {
    pub fn into_form(self) -> Form<R> {
        self.0
    }
}

/// A table in which no row depends on a verdict.
pub trait AccusesNobody {}

impl AccusesNobody for Change {}
impl AccusesNobody for DeclaredSecret {}
impl AccusesNobody for Endpoint {}
impl AccusesNobody for ExcludedField {}
impl AccusesNobody for PackageFactRow {}
impl AccusesNobody for Request {}

impl<R: AccusesNobody> From<Form<R>> for Cleared<R> {
    fn from(form: Form<R>) -> Self {
        Self(form)
    }
}

pub struct Clearance<'c> {
    rules: &'c Rules,
    /// The cases as they stand on the day of publication.
    rows: Vec<Disclosure>,
    fix_count: FixCount,
    /// The ids of the named rows.
    named: HashSet<String>,
    /// What may be shown of the mark of each server of which something is withheld.
    marks: HashMap<String, Shown>,
    nameable_issuers: HashSet<String>,
}

impl<'c> Clearance<'c> {
    pub fn read(
        cases: &Cases,
        census: &Census,
        rules: &'c Rules,
        policy: &NamingPolicy,
    ) -> Result<Self> {
        let tables = Folder(census.tables());
        let findings = cases.findings_in(census, policy, policy.as_of)?;
        let named = || findings.rows.iter().filter(|row| row.named);
        let mut nameable_issuers: HashSet<_> =
            named().filter_map(|row| row.service.clone()).collect();
        tables.for_each(|count: FindingCount| {
            if count.topic == Topic::Issuer && count.sites >= SITES_THAT_HIDE_AN_ISSUER {
                nameable_issuers.extend(count.detail);
            }
        })?;
        Ok(Self {
            rules,
            fix_count: cases.count(census, named(), policy.as_of),
            named: named().filter_map(|row| row.id.clone()).collect(),
            marks: withheld_marks(&tables, &findings)?,
            nameable_issuers,
            rows: findings.rows,
        })
    }

    /// How many findings are only counted: those that await review, and those that are held.
    pub fn unnamed(&self) -> (usize, usize) {
        let unnamed = self.rows.iter().filter(|row| row.is_only_counted());
        let (held, unreviewed): (Vec<_>, Vec<_>) = unnamed.partition(|row| row.is_confirmed());
        (unreviewed.len(), held.len())
    }

    pub fn disclosures(&self) -> impl Iterator<Item = Cleared<Disclosure>> {
        self.rows
            .iter()
            .map(|row| Cleared(self.disclosure(row.clone())))
    }

    pub fn fix_count(&self) -> Cleared<FixCount> {
        Cleared(Named(self.fix_count.clone()))
    }

    fn disclosure(&self, mut row: Disclosure) -> Form<Disclosure> {
        if row.named {
            if row.service.is_some() {
                row.quotation = self.quotation(row.quotation);
            }
            return Named(row);
        }
        if row.state == State::Rejected {
            return Absent;
        }
        Nameless(Disclosure {
            finding: row.finding,
            state: if row.is_confirmed() {
                State::Held
            } else {
                row.state
            },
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
            other_keys: None,
            credential_id: None,
            judged_as: None,
            places: None,
            last_found_at: None,
            fixed_at: None,
        })
    }

    /// A field's description is left out if it also holds a hidden instruction, which is an accusation of its own.
    fn quotation(&self, text: Option<String>) -> Option<String> {
        let is_accusing = |text: &String| {
            let hits = self.rules.text.hits_in(text, Audience::Model);
            hits.iter().any(|hit| {
                hit.rule
                    .finding()
                    .charge()
                    .is_some_and(|charge| charge.is_serious())
            })
        };
        text.filter(|text| !is_accusing(text))
            .map(|text| shorten(&text, EXCERPT))
    }

    pub fn credential_field(&self, row: CredentialField) -> Cleared<CredentialField> {
        Cleared(Named(self.shown_of_field(row)))
    }

    fn shown_of_field(&self, row: CredentialField) -> CredentialField {
        let is_shown = match &row.disclosure {
            Some(id) => self.named.contains(id),
            None => row.featured == Some(true),
        };
        if is_shown {
            return CredentialField {
                description: self.quotation(row.description),
                alternative_quotation: self.quotation(row.alternative_quotation),
                review: row.review.filter(|review| *review != Review::Rejected),
                ..row
            };
        }
        // Every column is named, so that a new one has to be thought of here.
        CredentialField {
            url: row.url,
            tool: row.tool,
            kind: row.kind,
            required: row.required,
            masked: row.masked,
            rules_version: row.rules_version,
            pointer: None,
            field: None,
            mcp_header: None,
            service: None,
            service_known: None,
            services: None,
            service_named_by: None,
            third_party: None,
            own_key: None,
            review: None,
            offers_alternative: None,
            alternative: None,
            alternative_in: None,
            alternative_quotation: None,
            rule: None,
            description: None,
            disclosure: None,
            featured: None,
        }
    }

    pub fn text_finding(&self, row: TextFinding) -> Cleared<TextFinding> {
        if row
            .disclosure
            .as_ref()
            .is_none_or(|id| self.named.contains(id))
        {
            return Cleared(Named(row));
        }
        Cleared(Nameless(TextFinding {
            server: None,
            url: None,
            package: None,
            tool: None,
            location: None,
            excerpt: None,
            disclosure: None,
            ..row
        }))
    }

    pub fn tool_change(&self, row: ToolChange) -> Cleared<ToolChange> {
        let is_its_finding = |it: &&Disclosure| {
            it.named && it.id == row.disclosure && it.server.as_ref() == Some(&row.server)
        };
        let named = row
            .disclosure
            .as_ref()
            .and_then(|_| self.rows.iter().find(is_its_finding));
        let Some(named) = named else {
            return Cleared(Named(ToolChange {
                old: None,
                new: None,
                new_finding: None,
                disclosure: None,
                ..row
            }));
        };
        // A schema names other fields too, and a text may hold another accusation than the one that is named.
        let shown = |text: Option<String>, allowed: Option<Charge>| {
            let text = text.filter(|_| row.change != ToolChangeKind::Schema)?;
            let hits = self.rules.text.hits_in(&text, Audience::Model);
            let mut charges = hits.iter().filter_map(|hit| hit.rule.finding().charge());
            charges
                .all(|charge| Some(charge) == allowed)
                .then(|| shorten(&text, LONGEST_CHANGED_TEXT))
        };
        let (old, new) = (shown(row.old, None), shown(row.new, Some(named.finding)));
        Cleared(Named(ToolChange { old, new, ..row }))
    }

    pub fn tool_change_count(&self, mut row: ToolChangeCount) -> Cleared<ToolChangeCount> {
        if row.operators_changed < OPERATORS_THAT_HIDE_A_CHANGE {
            row.servers_with_new_finding = None;
        }
        Cleared(Named(row))
    }

    pub fn check(&self, row: Check) -> Cleared<Check> {
        let mark = row
            .server
            .as_ref()
            .and_then(|server| self.marks.get(server));
        if !mark.is_some_and(|mark| mark.withholds(row.check_id)) {
            return Cleared(Named(row));
        }
        Cleared(Nameless(Check {
            server: None,
            evidence: None,
            source_url: None,
            ..row
        }))
    }

    pub fn score(&self, row: Score) -> Cleared<Score> {
        let shown = self.marks.get(&row.server).unwrap_or(&Shown::Whole);
        Cleared(Named(shown.score(row)))
    }

    /// The number of copies could be matched with one site's fields.
    pub fn review_item(&self, row: ReviewItem) -> Cleared<ReviewItem> {
        Cleared(Nameless(ReviewItem {
            service: row
                .service
                .clone()
                .filter(|issuer| self.nameable_issuers.contains(issuer)),
            copies: row.copies.filter(|_| row.sample.is_some()),
            ..row
        }))
    }

    pub fn finding_count(&self, mut row: FindingCount) -> Cleared<FindingCount> {
        let may_name = |issuer: &String| self.nameable_issuers.contains(issuer);
        if row.topic == Topic::Issuer && !row.detail.as_ref().is_some_and(may_name) {
            return Cleared(Absent);
        }
        if !row.topic.is_shown_by_row() {
            row.largest_findings = None;
            row.largest_servers = None;
        }
        Cleared(Named(row))
    }
}

fn withheld_marks(tables: &Folder, findings: &Findings) -> Result<HashMap<String, Shown>> {
    let by_server = findings.by_server();
    let mut withheld = HashMap::new();
    tables.for_each(|score: Score| {
        let rows = by_server.get(&*score.server).map_or(&[][..], Vec::as_slice);
        let server = score.server.clone();
        // Only a month without its `raw/` is published with checks that a verdict has overturned. None of them is shown.
        let shown = if findings.overturned.contains(&server) {
            match Shown::of(&marks::overturned(score, rows), rows) {
                Shown::Failed { reason, .. } => Shown::Failed {
                    reason,
                    named: Vec::new(),
                },
                Shown::Whole | Shown::Undecided => Shown::Undecided,
            }
        } else {
            Shown::of(&score, rows)
        };
        if !matches!(shown, Shown::Whole) {
            withheld.insert(server, shown);
        }
    })?;
    Ok(withheld)
}
