//! Packs a month's zip and its `servers.jsonl.gz`; unpacked, that file is larger than static hosts allow.
//! Packing is slow, so the two files of the last build are kept if neither they nor their contents have changed.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::seals::Seals;
use crate::publication::format::SERVERS_FILE;
use crate::store::destination::Draft;
use crate::store::files;
use crate::text::fingerprint;

/// One file of the zip.
pub struct Member {
    pub name: String,
    /// The SHA-256 of its content.
    pub hash: String,
    pub content: Content,
}

pub enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl Member {
    pub fn of_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: name.to_owned(),
            hash: hex::encode(Sha256::digest(&bytes)),
            content: Content::Bytes(bytes),
        }
    }
}

/// `month` is the month's folder under `data/`. Returns the name and the size of each packed file.
pub fn write(
    month: &str,
    members: &[Member],
    draft: &Draft,
    seals: &Seals,
) -> Result<Vec<(String, u64)>> {
    let names = [format!("{month}.zip"), format!("{SERVERS_FILE}.gz")];
    let paths = names.each_ref().map(|name| format!("data/{month}/{name}"));
    let sources = fingerprint(members.iter().flat_map(|it| [&it.name, &it.hash]));
    seals.keep_or_write(&paths, &sources, || {
        let [archive, servers] = paths.each_ref().map(|path| draft.place(path));
        write_archive(month, members, &archive)
            .with_context(|| format!("cannot write {}", archive.display()))?;
        copy_as_gzip(&archive, &format!("{month}/{SERVERS_FILE}"), &servers)
            .with_context(|| format!("cannot write {}", servers.display()))?;
        Ok(vec![files::sha256(&archive)?, files::sha256(&servers)?])
    })?;
    let sized = |(name, path): (String, String)| Ok((name, draft.path_of(&path).metadata()?.len()));
    names.into_iter().zip(paths).map(sized).collect()
}

fn write_archive(month: &str, members: &[Member], path: &Path) -> Result<()> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(3));
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut archive = ZipWriter::new(BufWriter::new(File::create(path)?));
    for member in members {
        archive.start_file(format!("{month}/{}", member.name), options)?;
        match &member.content {
            Content::File(source) => copy_checked(source, &member.hash, &mut archive)?,
            Content::Bytes(bytes) => archive.write_all(bytes)?,
        }
    }
    Ok(archive.finish()?.flush()?)
}

/// Checks `hash` again while copying, since the seal relies on it and a `publish` may have replaced the file meanwhile.
fn copy_checked(source: &Path, hash: &str, target: &mut impl Write) -> Result<()> {
    ensure!(
        files::copy_and_hash(File::open(source)?, target)? == hash,
        "{} changed while it was read; build the site again",
        source.display()
    );
    Ok(())
}

/// Zip and gzip wrap the same packed bytes, so the largest file is packed only once. RFC 1952 has the wrapping.
fn copy_as_gzip(archive: &Path, name: &str, target: &Path) -> Result<()> {
    const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    let mut archive = ZipArchive::new(BufReader::new(File::open(archive)?))?;
    let place = archive
        .index_for_name(name)
        .with_context(|| format!("the archive lacks {name}"))?;
    let mut packed = archive.by_index_raw(place)?;
    let mut file = BufWriter::with_capacity(1 << 16, File::create(target)?);
    file.write_all(&HEADER)?;
    io::copy(&mut packed, &mut file)?;
    file.write_all(&packed.crc32().to_le_bytes())?;
    file.write_all(&(packed.size() as u32).to_le_bytes())?;
    Ok(file.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_has_changed_since_its_hash_is_not_packed() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("table");
        let members = [Member {
            content: Content::File(source.clone()),
            ..Member::of_bytes("table", b"new".to_vec())
        }];
        for (text, is_packed) in [("old", false), ("new", true)] {
            fs::write(&source, text).unwrap();
            let packed = write_archive("month", &members, &folder.path().join("month.zip"));
            assert_eq!(packed.is_ok(), is_packed);
        }
    }
}
