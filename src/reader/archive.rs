//! The source files of an archive or a folder, in memory and within limits. No path is ever used to write.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;

use super::checkout;
use super::other_languages::{self, OtherLanguages};
use super::sources::{Language, Sources, is_never_read, looks_like_a_test};
use crate::model::limits;
use crate::model::package::ArchiveStatus::{Error, TooLarge, Unreadable};
use crate::model::package::NotRead;
use crate::text::pattern;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK";
/// This much of a file without an ending is enough to recognise a script.
const FIRST_LINE_BYTES: u64 = 256;

/// Whether a file's first bytes are those of a zip, a tar, or gzip that holds one.
pub fn is_archive(head: &[u8]) -> bool {
    let is_tar = |bytes: &[u8]| bytes.get(257..262) == Some(b"ustar");
    let mut unpacked = Vec::new();
    if head.starts_with(GZIP_MAGIC) {
        let _ = GzDecoder::new(head).take(512).read_to_end(&mut unpacked);
    }
    head.starts_with(b"PK\x03\x04") || is_tar(head) || is_tar(&unpacked)
}

pub fn unpack(bytes: &[u8]) -> Result<Sources, NotRead> {
    if bytes.len() > limits::ARCHIVE_BYTES {
        return Err(too_large("it has", limits::ARCHIVE_BYTES as u64));
    }
    let mut found = Unpacked::default();
    let is_zip = bytes.starts_with(ZIP_MAGIC);
    if is_zip {
        found.add_zip(bytes)?;
    } else if bytes.starts_with(GZIP_MAGIC) {
        found.add_tar(GzipMembers(GzDecoder::new(bytes)))?;
    } else {
        found.add_tar(bytes)?;
    }
    if found.entries == 0 {
        return Err(Unreadable.because("it holds no file"));
    }
    let has_top_folder = found.layout.has_top_folder(is_zip);
    let within_package = |path: String| match path.split_once('/') {
        Some((_, inner)) if has_top_folder => inner.to_owned(),
        _ => path,
    };
    let files = found
        .files
        .into_iter()
        .map(|(path, text)| (within_package(path), text));
    Ok(Sources {
        other_languages: found.other_languages,
        ..Sources::new(files.collect())
    })
}

pub fn read_folder(folder: &Path) -> Result<Sources, NotRead> {
    let mut found = Unpacked::default();
    for inner in checkout::files(folder)? {
        found.count_entry()?;
        let path = checkout::with_slashes(&inner);
        if may_be_source(&path) {
            let file = std::fs::File::open(folder.join(inner))
                .map_err(|error| Unreadable.because(format!("cannot read {path}: {error}")))?;
            found.add(&path, file)?;
        }
    }
    Ok(Sources {
        other_languages: found.other_languages,
        ..Sources::new(found.files)
    })
}

fn may_be_source(path: &str) -> bool {
    let has_no_ending = !path.rsplit('/').next().unwrap_or_default().contains('.');
    let has_a_language =
        Language::of(path, "").is_some() || other_languages::language_of(path).is_some();
    (has_no_ending || has_a_language) && !is_never_read(path)
}

fn unreadable(error: impl Into<io::Error>) -> NotRead {
    let error = error.into();
    if error.kind() == io::ErrorKind::OutOfMemory {
        return Error.because("this machine ran out of memory");
    }
    Unreadable.because(format!("it is torn, or is no archive: {error}"))
}

fn too_large(what: &str, bytes: u64) -> NotRead {
    TooLarge.because(format!("{what} more than {} MiB", bytes >> 20))
}

/// Reads one gzip member after another. Like gzip itself, it ignores the padding that some writers add.
struct GzipMembers<'b>(GzDecoder<&'b [u8]>);

impl Read for GzipMembers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.0.read(buffer)?;
            let rest = *self.0.get_ref();
            if read > 0 || buffer.is_empty() || !rest.starts_with(GZIP_MAGIC) {
                return Ok(read);
            }
            self.0 = GzDecoder::new(rest);
        }
    }
}

/// What the paths of an archive show of where its package begins.
#[derive(Default)]
struct Layout {
    /// The first component of each path. For a file at the root it is empty.
    tops: BTreeSet<String>,
    /// The tops that hold a package's manifest.
    with_manifest: BTreeSet<String>,
    /// Whether paths begin with `./`, as after `tar czf x.tgz .`.
    is_of_a_dot: bool,
}

impl Layout {
    fn add(&mut self, path: &str) {
        let (top, inner) = path.split_once('/').unwrap_or(("", path));
        if ["package.json", "pyproject.toml", "setup.py", "PKG-INFO"].contains(&inner) {
            self.with_manifest.insert(top.to_owned());
        }
        self.tops.insert(top.to_owned());
    }

    /// npm drops the first part of every path, whatever it is. A wheel and `git archive` have no top folder.
    fn has_top_folder(&self, is_zip: bool) -> bool {
        let is_of_npm =
            !is_zip && self.with_manifest.contains("package") && !self.with_manifest.contains("");
        let has_one_top = self.tops.len() == 1 && !self.tops.contains("");
        let may_be_a_subfolder = self.with_manifest.is_empty() && (is_zip || self.is_of_a_dot);
        is_of_npm || (has_one_top && !may_be_a_subfolder)
    }
}

#[derive(Default)]
struct Unpacked {
    /// `None` is the text of a file that is too large.
    files: BTreeMap<String, Option<String>>,
    other_languages: OtherLanguages,
    layout: Layout,
    entries: usize,
    code_bytes: u64,
    test_bytes: u64,
}

impl Unpacked {
    fn add_tar(&mut self, stream: impl Read) -> Result<(), NotRead> {
        let mut archive = tar::Archive::new(stream.take(limits::UNPACKED_BYTES + 1));
        let added = self.add_entries(&mut archive);
        // Reading on to the end checks gzip's own sum.
        let mut rest = archive.into_inner();
        let added = added.and_then(|()| io::copy(&mut rest, &mut io::sink()).map_err(unreadable));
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
            if entry.header().entry_type().is_file() {
                self.add_entry(&path, entry)?;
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
                self.add_entry(&path, entry)?;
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
    fn add_entry(&mut self, written: &str, file: impl Read) -> Result<(), NotRead> {
        let written = written.replace('\\', "/");
        let parts: Vec<_> = written
            .split('/')
            .filter(|part| !["", "."].contains(part))
            .collect();
        let path = parts.join("/");
        let climbs_out = written.starts_with('/') || parts.contains(&"..");
        if path.len() > 1000 || climbs_out || is_never_read(&path) {
            return Ok(());
        }
        self.layout.is_of_a_dot |= written.starts_with("./");
        self.layout.add(&path);
        if may_be_source(&path) {
            self.add(&path, file)?;
        }
        Ok(())
    }

    fn add(&mut self, path: &str, mut file: impl Read) -> Result<(), NotRead> {
        let mut bytes = Vec::new();
        if let Some(language) = other_languages::language_of(path) {
            file.take(other_languages::COUNTED_BYTES as u64)
                .read_to_end(&mut bytes)
                .map_err(unreadable)?;
            self.other_languages
                .add(language, &String::from_utf8_lossy(&bytes));
            return Ok(());
        }
        file.by_ref()
            .take(FIRST_LINE_BYTES)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        let Some(language) = Language::of(path, &String::from_utf8_lossy(&bytes)) else {
            return Ok(());
        };
        file.take(limits::SOURCE_FILE_BYTES)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        let size = bytes.len() as u64;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let fits = if looks_like_a_test(path) {
            self.make_room_for_test(size)
        } else {
            self.make_room_for_code(path, language, size)?
        };
        let is_only_data =
            language == Language::Json && !pattern!(r#""inputSchema""#).is_match(&text);
        if fits || !is_only_data {
            self.files
                .insert(path.to_owned(), fits.then(|| text.into_owned()));
        }
        Ok(())
    }

    /// Tests are held only in case the server imports them, so they never make a package too large.
    fn make_room_for_test(&mut self, size: u64) -> bool {
        let fits =
            size <= limits::SOURCE_FILE_BYTES && self.test_bytes + size <= limits::TEST_BYTES;
        if fits {
            self.test_bytes += size;
        }
        fits
    }

    fn make_room_for_code(
        &mut self,
        path: &str,
        language: Language,
        size: u64,
    ) -> Result<bool, NotRead> {
        self.code_bytes += size;
        if self.code_bytes > limits::SOURCE_BYTES {
            return Err(too_large("its source has", limits::SOURCE_BYTES));
        }
        let fits = size <= limits::SOURCE_FILE_BYTES;
        if !fits && language != Language::Json {
            return Err(too_large(&format!("{path} has"), limits::SOURCE_FILE_BYTES));
        }
        Ok(fits)
    }
}
