//! The source files of an archive or a folder, in memory and within limits. No path is ever used to write.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::Path;

use crate::model::limits;
use crate::model::package::ArchiveStatus::{TooLarge, Unreadable};
use crate::model::package::NotRead;
use crate::text::pattern;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK";

/// The text of each file, by its path within the package.
#[derive(Default)]
pub struct Sources {
    pub files: BTreeMap<String, String>,
    entries: usize,
    bytes: u64,
}

/// By its first bytes: a zip, a tar, or gzip that holds one.
pub fn is_archive(head: &[u8]) -> bool {
    let is_tar = |bytes: &[u8]| bytes.get(257..262) == Some(b"ustar");
    let mut unpacked = Vec::new();
    if head.starts_with(GZIP_MAGIC) {
        let _ = flate2::read::GzDecoder::new(head)
            .take(512)
            .read_to_end(&mut unpacked);
    }
    head.starts_with(b"PK\x03\x04") || is_tar(head) || is_tar(&unpacked)
}

/// Tests, examples and other people's code declare tools that the server does not have.
fn is_left_out(path: &str) -> bool {
    pattern!(
        r"(?x-u) (^|/) (node_modules | site-packages | \.git | \.?venv | __pycache__ | __tests__ | __mocks__ | tests? | fixtures | examples? | coverage) (/|$)
        | \.d\.[cm]?ts$ | \.(test|spec)\.[a-z]+$ | (^|/) (conftest\.py | package-lock\.json | npm-shrinkwrap\.json) $"
    )
    .is_match(path)
}

fn is_source(path: &str) -> bool {
    pattern!(r"\.([cm]?[jt]s|[jt]sx|py|json)$").is_match(path) && !is_left_out(path)
}

fn unreadable(error: impl std::fmt::Display) -> NotRead {
    Unreadable.because(format!("it is torn, or is no archive: {error}"))
}

fn too_large(what: &str, bytes: u64) -> NotRead {
    TooLarge.because(format!("{what} more than {} MiB", bytes >> 20))
}

impl Sources {
    pub fn of_archive(bytes: &[u8]) -> Result<Self, NotRead> {
        if bytes.len() > limits::ARCHIVE_BYTES {
            return Err(too_large("it has", limits::ARCHIVE_BYTES as u64));
        }
        let mut sources = Self::default();
        if bytes.starts_with(ZIP_MAGIC) {
            sources.add_zip(bytes)?;
        } else if bytes.starts_with(GZIP_MAGIC) {
            sources.add_tar(flate2::read::MultiGzDecoder::new(bytes))?;
        } else {
            sources.add_tar(bytes)?;
        }
        if sources.entries == 0 {
            return Err(Unreadable.because("it holds no file"));
        }
        Ok(sources)
    }

    /// Links are not followed.
    pub fn of_folder(folder: &Path) -> Result<Self, NotRead> {
        let mut sources = Self::default();
        let mut unvisited = vec![String::new()];
        while let Some(inner) = unvisited.pop() {
            let failed = |error| {
                Unreadable.because(format!(
                    "cannot read {}: {error}",
                    folder.join(&inner).display()
                ))
            };
            for entry in std::fs::read_dir(folder.join(&inner)).map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let path = format!("{inner}{}", entry.file_name().to_string_lossy());
                let kind = entry.file_type().map_err(failed)?;
                sources.count_entry()?;
                if kind.is_dir()
                    && !is_left_out(&path)
                    && !entry.file_name().to_string_lossy().starts_with('.')
                {
                    unvisited.push(format!("{path}/"));
                } else if kind.is_file() && is_source(&path) {
                    sources.add(&path, std::fs::File::open(entry.path()).map_err(failed)?)?;
                }
            }
        }
        Ok(sources)
    }

    fn add_tar(&mut self, stream: impl Read) -> Result<(), NotRead> {
        let mut archive = tar::Archive::new(stream.take(limits::UNPACKED_BYTES + 1));
        let added = self.add_entries(&mut archive);
        // Reading on to the end checks gzip's own sum.
        let mut rest = archive.into_inner();
        let added =
            added.and_then(|()| std::io::copy(&mut rest, &mut std::io::sink()).map_err(unreadable));
        if rest.limit() == 0 {
            return Err(too_large("it unpacks to", limits::UNPACKED_BYTES));
        }
        added.map(drop)
    }

    fn add_entries(&mut self, archive: &mut tar::Archive<impl Read>) -> Result<(), NotRead> {
        for entry in archive.entries().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            self.count_entry()?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            // npm and source distributions put everything into one folder.
            let path = path.trim_start_matches("./");
            let path = path
                .split_once('/')
                .filter(|(top, _)| *top != "..")
                .map_or(path, |(_, inner)| inner);
            if entry.header().entry_type().is_file() {
                self.add(path, entry)?;
            }
        }
        Ok(())
    }

    fn add_zip(&mut self, bytes: &[u8]) -> Result<(), NotRead> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        if archive.decompressed_size() > Some(limits::UNPACKED_BYTES.into()) {
            return Err(too_large("it unpacks to", limits::UNPACKED_BYTES));
        }
        for index in 0..archive.len() {
            self.count_entry()?;
            let entry = archive.by_index(index).map_err(unreadable)?;
            let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
            if entry.is_file() {
                self.add(&path, entry)?;
            }
        }
        Ok(())
    }

    fn count_entry(&mut self) -> Result<(), NotRead> {
        self.entries += 1;
        if self.entries > limits::ARCHIVE_ENTRIES {
            return Err(TooLarge.because(format!(
                "it has more than {} entries",
                limits::ARCHIVE_ENTRIES
            )));
        }
        Ok(())
    }

    /// An installer would not unpack a path that climbs out, so it is no part of the package.
    fn add(&mut self, path: &str, file: impl Read) -> Result<(), NotRead> {
        let climbs_out = path.starts_with('/') || path.split(['/', '\\']).any(|part| part == "..");
        if path.len() > 1000 || climbs_out || !is_source(path) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        file.take(limits::SOURCE_FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        self.bytes += bytes.len() as u64;
        if self.bytes > limits::SOURCE_BYTES {
            return Err(too_large("its source has", limits::SOURCE_BYTES));
        }
        if bytes.len() as u64 > limits::SOURCE_FILE_BYTES {
            let is_only_data = path.ends_with(".json");
            return if is_only_data {
                Ok(())
            } else {
                Err(too_large(&format!("{path} has"), limits::SOURCE_FILE_BYTES))
            };
        }
        bytes.shrink_to_fit();
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        self.files.insert(path.to_owned(), text);
        Ok(())
    }
}

/// Counts lines as far as they are asked for, so that offsets in rising order cost one pass.
pub struct Lines<'t> {
    text: &'t str,
    offset: usize,
    line: usize,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Self {
        Self {
            text,
            offset: 0,
            line: 1,
        }
    }

    pub fn at(&mut self, offset: usize) -> usize {
        if offset < self.offset {
            *self = Self::of(self.text);
        }
        let passed = self
            .text
            .as_bytes()
            .get(self.offset..offset)
            .unwrap_or_default();
        self.line += memchr::memchr_iter(b'\n', passed).count();
        self.offset = offset;
        self.line
    }
}

#[cfg(test)]
impl Sources {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let files = files
            .iter()
            .map(|(path, text)| (path.to_string(), text.to_string()));
        Self {
            files: files.collect(),
            ..Self::default()
        }
    }
}
