//! A JSON file that states its format, so that a newer one is refused and not misread.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::text::decode;

pub fn read<T: DeserializeOwned>(path: &Path, newest: u64) -> Result<T> {
    let failed = || format!("cannot read {}", path.display());
    let value: Value = serde_json::from_str(&decode::read_strictly(path)?).with_context(failed)?;
    check(&value, newest, &path.display().to_string())?;
    serde_json::from_value(value).with_context(failed)
}

/// `place` says where `value` was read.
pub fn check(value: &Value, newest: u64, place: &str) -> Result<()> {
    if let Some(version) = value["format_version"]
        .as_u64()
        .filter(|version| *version > newest)
    {
        bail!(
            "{place} has format {version}, and this mcp-census reads up to format {newest}; upgrade mcp-census"
        );
    }
    Ok(())
}
