//! A database for work that is too large to do in memory.

use std::marker::PhantomData;

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

const CACHE_KIB: usize = 4 << 10;

/// SQLite keeps it in a temporary file that has no name, and so is gone however the process ends.
pub fn database() -> Result<Connection> {
    let database = Connection::open("").context("cannot make a temporary database")?;
    database.execute_batch(&format!(
        "PRAGMA cache_size = -{CACHE_KIB}; PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF;"
    ))?;
    Ok(database)
}

/// Lists of values by key, kept in a scratch database so that they take no memory.
pub struct Lists<Value> {
    database: Connection,
    value: PhantomData<fn(Value) -> Value>,
}

impl<Value: Serialize + DeserializeOwned> Lists<Value> {
    pub fn new() -> Result<Self> {
        let database = database()?;
        database.execute_batch(
            "BEGIN; CREATE TABLE lists (key TEXT, value TEXT); CREATE INDEX by_key ON lists (key)",
        )?;
        Ok(Self {
            database,
            value: PhantomData,
        })
    }

    pub fn push(&mut self, key: &impl Serialize, value: &Value) -> Result<()> {
        let row = (serde_json::to_string(key)?, serde_json::to_string(value)?);
        let mut insert = self
            .database
            .prepare_cached("INSERT INTO lists VALUES (?, ?)")?;
        insert
            .execute(row)
            .context("cannot write a temporary file")?;
        Ok(())
    }

    /// The values of `key`, in the order in which they were pushed.
    pub fn of(&self, key: &impl Serialize) -> Result<Vec<Value>> {
        let mut select = self
            .database
            .prepare_cached("SELECT value FROM lists WHERE key = ? ORDER BY rowid")?;
        let values =
            select.query_map([serde_json::to_string(key)?], |row| row.get::<_, String>(0))?;
        values
            .map(|value| Ok(serde_json::from_str(&value?)?))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_list_keeps_its_order_and_can_be_read_between_pushes() {
        let mut lists = Lists::new().unwrap();
        lists.push(&"a", &2).unwrap();
        lists.push(&"b", &9).unwrap();
        assert_eq!(lists.of(&"a").unwrap(), [2]);
        lists.push(&"a", &1).unwrap();
        assert_eq!(lists.of(&"a").unwrap(), [2, 1]);
        assert_eq!(lists.of(&"b").unwrap(), [9]);
        assert!(lists.of(&"c").unwrap().is_empty());
    }
}
