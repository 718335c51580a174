//! The public form of each table: what its columns declare, and what `disclosure` clears of each row.

use anyhow::{Context, Result};

use super::live_keys::{self, UrlTemplates};
use crate::disclosure::clearance::Form::{self, Absent, Named, Nameless};
use crate::disclosure::clearance::{Clearance, Cleared};
use crate::judge::credential::LookAlike;
use crate::model::sent::Stage;
use crate::store::Census;
use crate::tables::context::{Change, ToolChange, ToolChangeCount};
use crate::tables::estimated::SampleItem;
use crate::tables::findings::{CredentialField, ExcludedField, FindingCount, TextFinding};
use crate::tables::listed::DeclaredSecret;
use crate::tables::ownership::Ownership;
use crate::tables::packaged::PackageFactRow;
use crate::tables::probed::{Endpoint, Request};
use crate::tables::reviewed::{Disclosure, FixCount, ReviewItem};
use crate::tables::trust::{Check, Score};
use crate::tables::{self, Cell, Exposure, Folder, Row, Table};
use crate::text::identifiers::Identifiers;
use crate::text::secrets::Redactor;

struct Copier<'c> {
    local: Folder,
    public: &'c Folder,
    census: &'c str,
    url_templates: &'c UrlTemplates,
    redactor: Redactor,
    identifiers: Identifiers,
}

pub fn write(census: &Census, public: &Folder, clearance: &Clearance) -> Result<()> {
    let local = Folder(census.tables());
    let url_templates = &UrlTemplates::read(&local)?;
    let mut copier = Copier {
        redactor: Redactor::default(),
        identifiers: local.identifiers()?,
        local,
        public,
        census: &census.manifest.name,
        url_templates,
    };
    for table in &tables::ALL {
        match table.name {
            CredentialField::NAME => copier.copy_rows(|row| clearance.credential_field(row)),
            TextFinding::NAME => copier.copy_rows(|row| clearance.text_finding(row)),
            ToolChange::NAME => copier.copy_rows(|row| clearance.tool_change(row)),
            ToolChangeCount::NAME => copier.copy_rows(|row| clearance.tool_change_count(row)),
            Check::NAME => copier.copy_rows(|row| clearance.check(live_keys::check(row))),
            Score::NAME => copier.copy_rows(|row| clearance.score(row)),
            ReviewItem::NAME => copier.copy_rows(|row| clearance.review_item(row)),
            FindingCount::NAME => copier.copy_rows(|row| clearance.finding_count(row)),
            Disclosure::NAME => {
                copier.write_rows(|take| clearance.disclosures().try_for_each(take))
            }
            SampleItem::NAME => copier.write_rows::<SampleItem>(|_| Ok(())),
            Ownership::NAME => copier.write_rows::<Ownership>(|_| Ok(())),
            Request::NAME => copier.copy_rows(|row| request(row).into()),
            FixCount::NAME => copier.write_rows(|take| take(clearance.fix_count())),
            ExcludedField::NAME => copier.copy_rows(|row| Named(excluded_field(row)).into()),
            PackageFactRow::NAME => copier.copy_rows(|row| package_fact(row).into()),
            Change::NAME => copier.copy_rows(|row| change(row).into()),
            Endpoint::NAME => copier.copy_rows(|row| Named(url_templates.endpoint(row)).into()),
            DeclaredSecret::NAME => {
                copier.copy_rows(|row| Named(live_keys::declared_secret(row)).into())
            }
            _ => copier.copy(table),
        }?;
    }
    Ok(())
}

/// What was asked about ownership, and with what status, would give its rows away.
fn request(row: Request) -> Form<Request> {
    if row.stage == Stage::Ownership {
        Absent
    } else {
        Named(row)
    }
}

fn package_fact(row: PackageFactRow) -> Form<PackageFactRow> {
    if row.fact.is_of_a_new_version() {
        Absent
    } else {
        Named(row)
    }
}

/// A field's pointer is its name.
fn change(mut row: Change) -> Form<Change> {
    if row.change.is_private() {
        return Absent;
    }
    row.old = row.old.map(live_keys::state);
    row.new = row.new.map(live_keys::state);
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

    /// Copies a table in which what may be shown differs from row to row.
    fn copy_rows<R: Row>(&mut self, public_form: impl Fn(R) -> Cleared<R>) -> Result<()> {
        let local = self.local.clone();
        self.write_rows(|take| local.try_for_each(|row| take(public_form(row))))
    }

    /// Writes each row that `give` hands to the function that it is given.
    fn write_rows<R: Row>(
        &mut self,
        give: impl FnOnce(&mut dyn FnMut(Cleared<R>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let mut writer = self.public.writer(self.census)?;
        let mut exposed = |row: R| {
            let cells: Vec<_> = row.cells().collect();
            self.expose(&R::TABLE, &cells, R::from_cells)
                .with_context(|| format!("a row of {} has no public form", R::NAME))
        };
        let mut nameless = Vec::new();
        give(&mut |row| {
            match row.into_form() {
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
                (Cell::Text(text), Exposure::Public) => Some(match self.url_templates.of(text) {
                    Some(template) => self
                        .redactor
                        .redact(&template, &self.identifiers)
                        .into_owned()
                        .into(),
                    None => self.redactor.redact(text, &self.identifiers),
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
