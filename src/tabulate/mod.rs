//! Writes the tables that depend on verdicts, from a run's stored findings and today's verdicts. It needs no `raw/`.

mod context;
mod counts;
pub mod estimates;
mod fields;
pub mod history;
mod items;
mod queue;
mod scores;
mod texts;

use anyhow::Result;
use chrono::NaiveDate;

pub use self::context::write as write_context;
use crate::disclosure::cases::Cases;
use crate::disclosure::judged::{Judged, VerdictApplier, Withdrawn};
use crate::disclosure::listed::Listed;
use crate::process::progress;
use crate::store::Census;
use crate::tables::Folder;

/// One run's findings, with the verdicts applied.
struct Findings<'f> {
    run: &'f Census,
    tables: Folder,
    listed: Listed,
    withdrawn: &'f Withdrawn,
    applier: VerdictApplier<'f>,
}

impl Findings<'_> {
    fn for_each(&self, take: impl FnMut(Judged) -> Result<()>) -> Result<()> {
        self.applier
            .for_each(self.run, &self.listed, self.withdrawn, take)
    }

    fn name(&self) -> &str {
        &self.run.manifest.name
    }

    fn rules_version(&self) -> String {
        self.run.manifest.rules_version.clone().unwrap_or_default()
    }
}

/// Writes the tables of findings, marks, questions, estimates and cases into `run.tables()`.
pub fn write(run: &Census, cases: &Cases, applier: VerdictApplier) -> Result<()> {
    progress::step(format!("{}: applying the verdicts", run.manifest.name));
    let tables = Folder(run.tables());
    let findings = Findings {
        run,
        listed: Listed::read(&tables)?,
        tables,
        withdrawn: &cases.run(run)?.withdrawn,
        applier,
    };
    let (counted, asked) = rayon::join(
        || {
            fields::write(&findings)?;
            texts::write(&findings)?;
            scores::write(&findings)?;
            counts::write(findings.name(), &findings.tables)
        },
        || {
            queue::write(&findings)?;
            // Tables that were migrated lack the near misses, so their estimates stay as they were.
            if run.manifest.was_analyzed() {
                estimates::write(&findings)?;
            }
            Ok(())
        },
    );
    counted.and(asked)?;
    let rows = cases.private_rows(run)?;
    let told = rows
        .iter()
        .filter(|row| row.named || (row.is_confirmed() && row.notified_on.is_some()));
    findings
        .tables
        .write(findings.name(), [cases.count(run, told, NaiveDate::MAX)])?;
    findings
        .tables
        .write(findings.name(), counts::by_site(&rows))?;
    findings.tables.write(findings.name(), rows)
}
