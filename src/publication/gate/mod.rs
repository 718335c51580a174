//! The one gate through which data becomes public. Each table has a policy here, and each column has an exposure where
//! it is declared. A server whose accusation is only counted must look the same as a server without that accusation.

mod copy;
pub mod marks;
mod numbering;
mod policies;
mod quotations;

use std::collections::{HashMap, HashSet};

use anyhow::Result;

pub use self::copy::{is_always_withheld, write};
use self::marks::Shown;
use self::quotations::Unnamed;
use super::live_keys::UrlTemplates;
use crate::disclosure::cases::Cases;
use crate::disclosure::listed::Listed;
use crate::model::disclosure::NamingPolicy;
use crate::model::kind::Kind;
use crate::model::topic::Topic;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::findings::FindingCount;
use crate::tables::reviewed::{Disclosure, FixCount};
use crate::tables::trust::Score;

/// An issuer is named only if this many sites ask for its keys, since a rarer one could identify those sites.
const SITES_THAT_HIDE_AN_ISSUER: usize = 5;

/// What a publication of one census may show on its day.
pub struct Gate {
    /// The cases as they stand on that day, in the order of their servers.
    rows: Vec<Disclosure>,
    fix_count: FixCount,
    /// The index in `rows` of each named case, by its id and server.
    named: HashMap<(String, String), usize>,
    /// The public number that replaces each named id. An id is a hash, which could reveal words cut from a quotation.
    numbers: HashMap<String, usize>,
    /// What may be shown of the mark, for each server whose mark or checks are partly withheld.
    marks: HashMap<String, Shown>,
    nameable_issuers: HashSet<String>,
    unnamed: Unnamed,
    listed: Listed,
    url_templates: UrlTemplates,
}

impl Gate {
    pub fn new(cases: &Cases, census: &Census, policy: &NamingPolicy) -> Result<Self> {
        let tables = Folder(census.tables());
        let rows = cases.rows(census, policy, policy.as_of)?;
        let named = || rows.iter().filter(|row| row.named);
        let mut nameable_issuers: HashSet<_> =
            named().filter_map(|row| row.service.clone()).collect();
        tables.for_each(|count: FindingCount| {
            if count.topic == Topic::Issuer && count.sites >= SITES_THAT_HIDE_AN_ISSUER {
                nameable_issuers.extend(count.detail);
            }
        })?;
        let failing = crate::disclosure::marks::failing(&rows);
        let mut marks = HashMap::new();
        tables.for_each(|score: Score| {
            match Shown::of(
                &score,
                failing.get(&*score.server).map_or(&[], Vec::as_slice),
            ) {
                Shown::Whole => {}
                shown => drop(marks.insert(score.server, shown)),
            }
        })?;
        let mut numbers = HashMap::new();
        for id in named().filter_map(|row| row.id.clone()) {
            let next = numbers.len() + 1;
            numbers.entry(id).or_insert(next);
        }
        let places = rows.iter().enumerate().filter(|(_, row)| row.named);
        Ok(Self {
            fix_count: cases.count(census, named(), policy.as_of),
            named: places
                .filter_map(|(place, row)| Some((row.id.clone().zip(row.server.clone())?, place)))
                .collect(),
            numbers,
            marks,
            nameable_issuers,
            unnamed: Unnamed::of(rows.iter().zip(&cases.run(census)?.accusations)),
            listed: Listed::read(&tables)?,
            url_templates: UrlTemplates::read(&tables)?,
            rows,
        })
    }

    /// How many findings are only counted: those that await review, and those that are held.
    pub fn only_counted(&self) -> (usize, usize) {
        let unnamed = self.rows.iter().filter(|row| row.is_only_counted());
        let (held, unreviewed): (Vec<_>, Vec<_>) = unnamed.partition(|row| row.is_confirmed());
        (unreviewed.len(), held.len())
    }

    /// The number that joins the public rows of the accusation `id`.
    fn public_id(&self, id: Option<&str>) -> Option<String> {
        self.numbers.get(id?).map(usize::to_string)
    }

    fn rows_of(&self, kind: Kind, server: &str) -> impl Iterator<Item = &Disclosure> {
        let first = self
            .rows
            .partition_point(|row| row.server.as_deref() < Some(server));
        let own = self.rows[first..]
            .iter()
            .take_while(move |row| row.server.as_deref() == Some(server));
        own.filter(move |row| row.finding == kind)
    }

    fn names_field(&self, kind: Kind, server: &str, field: &Option<String>) -> bool {
        self.rows_of(kind, server)
            .any(|row| row.named && row.field == *field)
    }

    /// The operator who answers for the accusation `id` against `server`. With no `id`, the first of this kind is used.
    fn operator_of(&self, kind: Kind, server: &str, id: Option<&str>) -> Option<String> {
        self.rows_of(kind, server)
            .find(|row| id.is_none() || row.id.as_deref() == id)?
            .operator
            .clone()
    }

    /// The accusation `id` against `server`, if it may be named.
    fn named(&self, id: &str, server: &str) -> Option<&Disclosure> {
        self.rows
            .get(*self.named.get(&(id.to_owned(), server.to_owned()))?)
    }
}
