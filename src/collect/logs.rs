//! The logs of `raw/`, open for one run.

use std::sync::Arc;

use anyhow::Result;
use strum::VariantArray;

use crate::store::{LockedCensus, Log, Raw};

pub struct Logs(Vec<Arc<Log>>);

impl Logs {
    pub fn open(locked: &LockedCensus) -> Result<Self> {
        let logs = Raw::VARIANTS
            .iter()
            .map(|raw| locked.append_to(*raw).map(Arc::new));
        logs.collect::<Result<_>>().map(Self)
    }

    pub fn get(&self, raw: Raw) -> &Arc<Log> {
        &self.0[raw as usize]
    }

    /// Syncs the logs, and records in the manifest how many records each holds, so that a later loss is noticed.
    pub fn close(&self, locked: &mut LockedCensus) -> Result<()> {
        let records = Raw::VARIANTS
            .iter()
            .map(|raw| Ok((*raw, self.get(*raw).sync()?)))
            .collect::<Result<_>>()?;
        locked.update(|manifest| manifest.records = records)
    }
}
