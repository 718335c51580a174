//! Writes files and folders atomically, so that a reader sees either the old version or the new one.
//!
//! Everything that this module puts in place is private. Only a `Destination` makes files that other users can read.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::private;
use crate::text::decode::{self, GZIP_MAGIC};

fn beside(path: &Path, suffix: &str) -> PathBuf {
    path.with_file_name(format!(
        ".{}.{suffix}",
        path.file_name().unwrap_or_default().display()
    ))
}

/// Writes a file inside a draft folder, making its parents. The draft decides who may read it.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let written = match fs::write(path, &bytes) {
        // Making a folder locks its parent even if it exists, which would hold up the other threads.
        Err(error) if error.kind() == io::ErrorKind::NotFound => path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, bytes)),
        written => written,
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        // Only its owner can read a temporary file.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        // On Windows, `persist` fails while another process reads the old file, and `rename` does not.
        let (_, kept) = draft.keep()?;
        fs::rename(&kept, path).inspect_err(|_| drop(fs::remove_file(&kept)))
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Lets `fill` build a new folder beside `path`, then puts it in its place by rename.
pub fn replace_folder<T>(path: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    // The names are fixed, so that what a killed process left behind is cleared by the next.
    let draft = beside(path, "new");
    let old = beside(path, "old");
    let failed = || format!("cannot write {}", path.display());
    remove_folder(&draft)
        .and_then(|()| private::make_folder(&draft))
        .with_context(failed)?;
    let filled = fill(&draft).inspect_err(|_| drop(remove_folder(&draft)))?;
    private::make_private(&draft);
    let swap = || -> io::Result<()> {
        remove_folder(&old)?;
        if path.exists() {
            fs::rename(path, &old)?;
        }
        fs::rename(&draft, path)?;
        remove_folder(&old)
    };
    swap().with_context(failed)?;
    Ok(filled)
}

pub fn remove_folder(path: &Path) -> io::Result<()> {
    if path.exists() {
        fs::remove_dir_all(path)
    } else {
        Ok(())
    }
}

/// Every file under `folder` but the hidden ones, as sorted paths relative to it. Links are followed.
pub fn under(folder: &Path) -> Result<Vec<String>> {
    let walk = WalkDir::new(folder)
        .min_depth(1)
        .follow_links(true)
        .into_iter();
    let is_hidden = |path: &Path| {
        path != folder
            && path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let shown = walk.filter_entry(|it| !is_hidden(it.path()));
    // An editor's lock is a hidden link that leads nowhere.
    let shown = shown.filter(|it| {
        !it.as_ref()
            .is_err_and(|error| error.path().is_some_and(is_hidden))
    });
    paths_of(folder, shown)
}

/// Like [`under`], but with hidden files, without following links, and only under the top names that `is_wanted` takes.
pub fn all_under(folder: &Path, is_wanted: impl Fn(&OsStr) -> bool) -> Result<Vec<String>> {
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    paths_of(
        folder,
        walk.filter_entry(|it| it.depth() > 1 || is_wanted(it.file_name())),
    )
}

fn paths_of(
    folder: &Path,
    walk: impl Iterator<Item = walkdir::Result<DirEntry>>,
) -> Result<Vec<String>> {
    let failed = || format!("cannot read {}", folder.display());
    // A walk of a plain file would find nothing, and not fail.
    fs::read_dir(folder).with_context(failed)?;
    let mut found = Vec::new();
    for entry in walk {
        let entry = entry.with_context(failed)?;
        if !entry.file_type().is_dir() {
            let parts = entry.path().strip_prefix(folder)?.iter();
            found.push(Vec::from_iter(parts.map(|it| it.to_string_lossy())).join("/"));
        }
    }
    found.sort();
    Ok(found)
}

pub fn sha256(path: &Path) -> Result<String> {
    let hash = File::open(path).and_then(sha256_of);
    hash.with_context(|| format!("cannot read {}", path.display()))
}

pub fn sha256_of(source: impl Read) -> io::Result<String> {
    copy_and_hash(source, &mut io::sink())
}

/// Returns the SHA-256 of what was copied.
pub fn copy_and_hash(source: impl Read, target: &mut impl Write) -> io::Result<String> {
    let mut source = BufReader::with_capacity(1 << 16, source);
    let mut hasher = Sha256::new();
    while let chunk @ [_, ..] = source.fill_buf()? {
        hasher.update(chunk);
        target.write_all(chunk)?;
        let length = chunk.len();
        source.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// The text of a file that the command line names, where `-` is standard input.
pub fn read_argument(file: &str) -> Result<String> {
    if file != "-" {
        return decode::read(Path::new(file));
    }
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    decode::decode(bytes)
}

/// Opens a file that may be gzipped, whatever its name: a browser may unpack one and keep the name.
pub fn open_unpacked(path: &Path) -> std::io::Result<Box<dyn BufRead>> {
    const BUFFER_BYTES: usize = 256 << 10;
    let mut file = BufReader::with_capacity(BUFFER_BYTES, std::fs::File::open(path)?);
    if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        return Ok(Box::new(BufReader::with_capacity(
            BUFFER_BYTES,
            MultiGzDecoder::new(file),
        )));
    }
    Ok(Box::new(file))
}
