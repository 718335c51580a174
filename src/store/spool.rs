//! Values that wait in a nameless file, so that they take no memory meanwhile.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Position;

pub struct Spool(File);

impl Spool {
    /// Not in the system's temporary folder, which may itself be memory.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self(file))
    }

    pub fn put(&mut self, value: &impl Serialize) -> Result<Position> {
        let bytes = serde_json::to_vec(value)?;
        let offset = self
            .append(&bytes)
            .context("cannot write a temporary file")?;
        Ok(Position {
            offset,
            size: bytes.len(),
        })
    }

    pub fn get<T: DeserializeOwned>(&mut self, position: Position) -> Result<T> {
        let bytes = self
            .read(position)
            .context("cannot read a temporary file")?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let offset = self.0.seek(SeekFrom::End(0))?;
        self.0.write_all(bytes)?;
        Ok(offset)
    }

    fn read(&mut self, position: Position) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; position.size];
        self.0.seek(SeekFrom::Start(position.offset))?;
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_in_any_order_and_leave_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::in_folder(folder.path()).unwrap();
        let first = spool.put(&"first").unwrap();
        let second = spool.put(&"second").unwrap();
        assert_eq!(spool.get::<String>(first).unwrap(), "first");
        let third = spool.put(&"third").unwrap();
        assert_eq!(spool.get::<String>(third).unwrap(), "third");
        assert_eq!(spool.get::<String>(second).unwrap(), "second");
        drop(spool);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
