//! Copies each table as far as its policy and its columns' exposures allow, and redacts whatever looks like a secret.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::Gate;
use super::numbering::{Numbering, Turn};
use super::policies::{Form, Gated, Policy};
use crate::process::threads;
use crate::store::Census;
use crate::tables::trust::Check;
use crate::tables::{self, Cell, Exposure, Folder, Row, Table, with_every_table};
use crate::text::identifiers::Identifiers;

/// The most memory that [`CleanTexts`] may take.
const MOST_CLEAN_BYTES: usize = 16 << 20;
const BYTES_OF_AN_ENTRY: usize = 48;

/// A cache of texts that need no redaction. Names, URLs and labels repeat in many rows, and finding secrets is slow.
#[derive(Default)]
struct CleanTexts {
    texts: HashSet<Box<str>>,
    bytes: usize,
}

impl CleanTexts {
    fn add(&mut self, text: &str) {
        if self.bytes > MOST_CLEAN_BYTES {
            *self = Self::default();
        }
        self.bytes += text.len() + BYTES_OF_AN_ENTRY;
        self.texts.insert(text.into());
    }
}

struct Copier<'c> {
    gate: &'c Gate,
    local: Folder,
    public: &'c Folder,
    census: &'c str,
    numbering: &'c Numbering,
    turn: Turn,
    identifiers: &'c Identifiers,
    clean: CleanTexts,
}

pub fn write(census: &Census, public: &Folder, gate: &Gate) -> Result<()> {
    let local = Folder(census.tables());
    let (identifiers, numbering) = (local.identifiers()?, Numbering::default());
    let copier = |turn| Copier {
        gate,
        numbering: &numbering,
        turn,
        identifiers: &identifiers,
        clean: CleanTexts::default(),
        local: local.clone(),
        public,
        census: &census.manifest.name,
    };
    let copy_the_others = || {
        let (_turn, mut copier) = (numbering.first_turn(), copier(Turn::First));
        macro_rules! copy_each {
            ($($row:ty,)+) => { { $(if <$row>::NAME != Check::NAME { copier.copy::<$row>()?; })+ } };
        }
        with_every_table!(copy_each);
        anyhow::Ok(())
    };
    // The checks take as long as all the other tables. `join` runs its first function first if it has only one thread.
    let (others, checks) =
        threads::pool()?.join(copy_the_others, || copier(Turn::Second).copy::<Check>());
    others.and(checks)
}

/// Whether every publication withholds all the values of this column.
pub fn is_always_withheld(table: &str, column: &str) -> bool {
    macro_rules! without_rows {
        ($($row:ty,)+) => { [$(matches!(<$row>::POLICY, Policy::NoRow).then_some(<$row>::NAME)),+] };
    }
    let mut columns = tables::ALL
        .iter()
        .filter(|it| it.name == table)
        .flat_map(|it| it.columns);
    with_every_table!(without_rows).contains(&Some(table))
        || columns.any(|it| it.name == column && it.exposure == Exposure::Private)
}

impl Copier<'_> {
    fn copy<R: Gated>(&mut self) -> Result<()> {
        let (gate, local) = (self.gate, self.local.clone());
        match R::POLICY {
            Policy::EveryRow => self.copy_cells(&R::TABLE),
            Policy::NoRow => self.public.write::<R>(self.census, []),
            Policy::ByRow(form) => {
                self.write_rows(|take| local.try_for_each(|row| take(form(gate, row))))
            }
            Policy::OfTheDay(forms) => {
                self.write_rows(|take| forms(gate).into_iter().try_for_each(take))
            }
        }
    }

    fn copy_cells(&mut self, table: &Table) -> Result<()> {
        let mut writer = self.public.cell_writer(table, self.census)?;
        let read = table.columns.iter().map(|column| {
            if column.exposure == Exposure::Private {
                ""
            } else {
                column.name
            }
        });
        self.local
            .clone()
            .scan(table.name, &Vec::from_iter(read), |cells| {
                self.expose(table, cells, None, |cells| {
                    writer.push(&mut cells.iter().copied())
                })
            })?;
        writer.finish()
    }

    /// Writes a table row by row. `give` gets a callback, and calls it with the public form of each row.
    fn write_rows<R: Row>(
        &mut self,
        give: impl FnOnce(&mut dyn FnMut(Form<R>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let mut writer = self.public.writer(self.census)?;
        let mut exposed = |row: R, quoted: Option<&[String]>| {
            let cells: Vec<_> = row.cells().collect();
            self.expose(&R::TABLE, &cells, quoted, R::from_cells)
                .with_context(|| format!("a row of {} has no public form", R::NAME))
        };
        let (mut nameless, mut of_sites) = (Vec::new(), HashMap::new());
        give(&mut |form| {
            match form {
                Form::Shown(row) => writer.push(&exposed(row, None)?)?,
                Form::Quoting(row, servers) => writer.push(&exposed(row, Some(&servers))?)?,
                Form::Nameless(row) => nameless.push(exposed(row, None)?),
                Form::OfSite(row, site, review) => {
                    if of_sites
                        .get(&site)
                        .is_none_or(|(rank, _)| review.rank() < *rank)
                    {
                        of_sites.insert(site, (review.rank(), exposed(row, None)?));
                    }
                }
                Form::Absent => {}
            }
            Ok(())
        })?;
        nameless.extend(of_sites.into_values().map(|(_, row)| row));
        nameless.sort_by_cached_key(|row| serde_json::to_string(row).unwrap_or_default());
        writer.extend(nameless)?;
        writer.finish()
    }

    /// Hands `take` what each column lets the public see of `cells`.
    /// `quoted` has the servers whose words the row may quote.
    fn expose<T>(
        &mut self,
        table: &Table,
        cells: &[Cell],
        quoted: Option<&[String]>,
        take: impl FnOnce(&[Cell]) -> T,
    ) -> T {
        let mut texts = Vec::with_capacity(cells.len());
        for (cell, column) in cells.iter().zip(table.columns) {
            texts.push(match (cell, column.exposure) {
                (Cell::Text(text), Exposure::Public) => Some(self.redacted(text)),
                (Cell::Text(text), Exposure::Quoted) => {
                    let cut = quoted.and_then(|servers| self.gate.unnamed.cut_from(text, servers));
                    cut.map(|text| self.redacted(&text).into_owned().into())
                }
                _ => None,
            });
        }
        let mut exposed = Vec::with_capacity(cells.len());
        for ((cell, column), text) in cells.iter().zip(table.columns).zip(&texts) {
            exposed.push(match (text, column.exposure) {
                (Some(text), _) => Cell::Text(text),
                (None, Exposure::Private | Exposure::Quoted) => Cell::Null,
                (None, Exposure::Public | Exposure::Verbatim) => *cell,
            });
        }
        take(&exposed)
    }

    fn redacted<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        if self.clean.texts.contains(text) {
            return text.into();
        }
        let (numbering, turn) = (self.numbering, self.turn);
        let shown = match self.gate.url_templates.of(text) {
            Some(template) => numbering
                .redact(turn, &template, self.identifiers)
                .into_owned()
                .into(),
            None => numbering.redact(turn, text, self.identifiers),
        };
        if matches!(shown, Cow::Borrowed(_)) {
            self.clean.add(text);
        }
        shown
    }
}
