//! A database for work that is too large to do in memory.

use anyhow::{Context, Result};
use rusqlite::Connection;

const CACHE_KIB: usize = 8 << 10;

/// SQLite keeps it in a temporary file that has no name, and so is gone however the process ends.
pub fn database() -> Result<Connection> {
    let database = Connection::open("").context("cannot make a temporary database")?;
    database.execute_batch(&format!(
        "PRAGMA cache_size = -{CACHE_KIB}; PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF;"
    ))?;
    Ok(database)
}
