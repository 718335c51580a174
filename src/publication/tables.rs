//! The public form of each table: what its columns declare, and of an accusation that is only counted nothing by which
//! its server differs from a twin without it.

use Public::{Absent, Named, Nameless};
use anyhow::{Context, Result};

use super::live_keys::{self, Disguises};
use crate::disclosure::withheld::{self, Withheld};
use crate::judge::credential::LookAlike;
use crate::judge::rules::Rules;
use crate::judge::text::Audience;
use crate::model::disclosure::State;
use crate::model::review::Review;
use crate::model::topic::Topic;
use crate::store::Census;
use crate::tables::context::Change;
use crate::tables::findings::{CredentialField, ExcludedField, FindingCount, TextFinding};
use crate::tables::listed::DeclaredSecret;
use crate::tables::packaged::PackageFactRow;
use crate::tables::reviewed::{Disclosure, ReviewItem};
use crate::tables::trust::{Check, Score};
use crate::tables::{self, Cell, Exposure, Folder, Row, Table};
use crate::text::secrets::Redactor;
use crate::text::shorten;

const EXCERPT: usize = 300;

enum Public<R> {
    Named(R),
    /// It goes to the end of its table, since its place among the others would name it.
    Nameless(R),
    Absent,
}

struct Copier<'c> {
    local: Folder,
    public: &'c Folder,
    census: &'c str,
    disguises: &'c Disguises,
    redactor: &'c mut Redactor,
}

pub fn write(
    census: &Census,
    public: &Folder,
    rules: &Rules,
    withheld: &Withheld,
    redactor: &mut Redactor,
) -> Result<()> {
    let local = Folder(census.tables());
    let disguises = &Disguises::read(&local)?;
    let forms = Forms { rules, withheld };
    let mut copier = Copier {
        local,
        public,
        census: &census.manifest.name,
        disguises,
        redactor,
    };
    for table in &tables::ALL {
        match table.name {
            CredentialField::NAME => copier.copy_rows(|row| Named(forms.credential_field(row)))?,
            ExcludedField::NAME => copier.copy_rows(|row| Named(excluded_field(row)))?,
            TextFinding::NAME => copier.copy_rows(|row| forms.text_finding(row))?,
            Check::NAME => copier.copy_rows(|row| forms.check(row))?,
            Score::NAME => copier.copy_rows(|row| Named(forms.score(row)))?,
            ReviewItem::NAME => copier.copy_rows(|row| Nameless(forms.review_item(row)))?,
            Disclosure::NAME => copier.copy_rows(|row: Disclosure| {
                forms.disclosure(row.on_the_day_of(&withheld.policy))
            })?,
            FindingCount::NAME => copier.copy_rows(|row| forms.finding_count(row))?,
            PackageFactRow::NAME => copier.copy_rows(|row: PackageFactRow| {
                if row.fact.is_of_a_new_version() {
                    Absent
                } else {
                    Named(row)
                }
            })?,
            Change::NAME => copier.copy_rows(change)?,
            tables::probed::Endpoint::NAME => {
                copier.copy_rows(|row| Named(disguises.endpoint(row)))?
            }
            DeclaredSecret::NAME => {
                copier.copy_rows(|row| Named(live_keys::declared_secret(row)))?
            }
            _ => copier.copy(table)?,
        }
    }
    Ok(())
}

/// A field's pointer is its name.
fn change(mut row: Change) -> Public<Change> {
    if row.change.is_private() {
        return Absent;
    }
    row.old = row.old.map(live_keys::without_outcome);
    row.new = row.new.map(live_keys::without_outcome);
    if row.pointer.is_some() {
        Nameless(Change::of(row.change))
    } else {
        Named(row)
    }
}

/// The name of an object, such as `github_auth`, says whose keys are in it.
fn excluded_field(row: ExcludedField) -> ExcludedField {
    if matches!(
        row.reason,
        LookAlike::Container | LookAlike::ReviewerRejected
    ) {
        ExcludedField {
            pointer: None,
            field: None,
            ..row
        }
    } else {
        row
    }
}

/// The tables in which what may be shown depends on the disclosures.
struct Forms<'f> {
    rules: &'f Rules,
    withheld: &'f Withheld,
}

impl Forms<'_> {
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

    fn credential_field(&self, row: CredentialField) -> CredentialField {
        let is_shown = match &row.disclosure {
            Some(id) => self.withheld.is_named(id),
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

    fn text_finding(&self, row: TextFinding) -> Public<TextFinding> {
        if row
            .disclosure
            .as_ref()
            .is_none_or(|id| self.withheld.is_named(id))
        {
            return Named(row);
        }
        Nameless(TextFinding {
            server: None,
            url: None,
            package: None,
            tool: None,
            location: None,
            excerpt: None,
            disclosure: None,
            ..row
        })
    }

    /// All the serious checks go, or those that are left would tell which one is pending.
    fn check(&self, mut row: Check) -> Public<Check> {
        let is_undecided = row
            .server
            .as_ref()
            .is_some_and(|server| self.withheld.undecided.contains(server));
        if is_undecided && row.check_id.definition().is_serious {
            return Nameless(Check {
                server: None,
                evidence: None,
                source_url: None,
                ..row
            });
        }
        row.evidence = row.evidence.map(live_keys::without_outcome);
        Named(row)
    }

    fn score(&self, row: Score) -> Score {
        if self.withheld.undecided.contains(&row.server) {
            withheld::as_undecided(row)
        } else {
            row
        }
    }

    /// The number of copies could be matched with one site's fields.
    fn review_item(&self, row: ReviewItem) -> ReviewItem {
        let may_name = |issuer: &String| self.withheld.may_name_issuer(issuer);
        ReviewItem {
            service: row.service.clone().filter(may_name),
            copies: row.copies.filter(|_| row.sample.is_some()),
            ..row
        }
    }

    fn disclosure(&self, mut row: Disclosure) -> Public<Disclosure> {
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
            quotation: None,
            id: None,
        })
    }

    fn finding_count(&self, mut row: FindingCount) -> Public<FindingCount> {
        let may_name = |issuer: &String| self.withheld.may_name_issuer(issuer);
        if row.topic == Topic::Issuer && !row.detail.as_ref().is_some_and(may_name) {
            return Absent;
        }
        if !row.topic.is_shown_by_row() {
            row.largest_findings = None;
            row.largest_servers = None;
        }
        Named(row)
    }
}

impl Copier<'_> {
    fn copy(&mut self, table: &Table) -> Result<()> {
        let mut writer = self.public.cell_writer(table, self.census)?;
        let names: Vec<_> = table.columns.iter().map(|column| column.name).collect();
        self.local.clone().scan(table.name, &names, |cells| {
            self.expose(table, cells, |cells| {
                writer.push(&mut cells.iter().copied())
            })
        })?;
        writer.finish()
    }

    /// For a table in which what may be shown differs from row to row.
    fn copy_rows<R: Row>(&mut self, public_form: impl Fn(R) -> Public<R>) -> Result<()> {
        let local = self.local.clone();
        let mut writer = self.public.writer(self.census)?;
        let mut exposed = |row: R| {
            let cells: Vec<_> = row.cells().collect();
            self.expose(&R::TABLE, &cells, R::from_cells)
                .with_context(|| format!("a row of {} has no public form", R::NAME))
        };
        let mut nameless = Vec::new();
        local.try_for_each(|row| {
            match public_form(row) {
                Named(row) => writer.push(&exposed(row)?)?,
                Nameless(row) => nameless.push(exposed(row)?),
                Absent => {}
            }
            Ok(())
        })?;
        nameless.sort_by_cached_key(|row| serde_json::to_string(row).unwrap_or_default());
        writer.extend(nameless)?;
        writer.finish()
    }

    /// Hands `take` what each column lets the public see of `cells`.
    fn expose<T>(&mut self, table: &Table, cells: &[Cell], take: impl FnOnce(&[Cell]) -> T) -> T {
        let mut redacted = Vec::new();
        for (cell, column) in cells.iter().zip(table.columns) {
            redacted.push(match (cell, column.exposure) {
                (Cell::Text(text), Exposure::Public) => Some(match self.disguises.of(text) {
                    Some(template) => self.redactor.redact(&template).into_owned().into(),
                    None => self.redactor.redact(text),
                }),
                _ => None,
            });
        }
        let mut exposed = Vec::new();
        for ((cell, column), text) in cells.iter().zip(table.columns).zip(&redacted) {
            exposed.push(match column.exposure {
                Exposure::Private => Cell::Null,
                Exposure::Public | Exposure::Verbatim => text.as_deref().map_or(*cell, Cell::Text),
            });
        }
        take(&exposed)
    }
}
