//! An append-only file of JSON lines, one checksummed zstd frame a record.
//!
//! `zstdcat` and DuckDB can read the whole file. Damage to one record loses only that record.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::hash::Hash;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, DCtx, ResetDirective, get_frame_content_size};

const FRAME_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// This is more than three lists of the largest size would take with every byte escaped.
const LARGEST_RECORD: u64 = 3 << 29;
/// A power cut loses at most this much time's records. A killed process loses none, since each is written at once.
const SYNC_EVERY: Duration = Duration::from_secs(10);

/// zstd's fast mode, which builds no entropy tables for each small record.
const LEVEL: i32 = -1;
/// A record below this size, such as a line of the request log, hardly shrinks.
const SHORT_RECORD: usize = 400;
/// At this level zstd looks for no matches, and stores the record as it is.
const LEVEL_OF_SHORT_RECORDS: i32 = -1000;
/// A damaged header may state any size, so no more memory than this is reserved in advance.
const LARGEST_RESERVATION: u64 = 1 << 20;

pub struct Log {
    path: PathBuf,
    tail: Mutex<Tail>,
}

struct Tail {
    file: File,
    length: u64,
    records: u64,
    synced: Instant,
}

impl Log {
    /// Opens for appending, and drops a torn last record.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> io::Result<Tail> {
            // Windows lets no append-only handle shorten its file.
            let mut file = super::private::file_options()
                .create(true)
                .write(true)
                .truncate(false)
                .open(path)?;
            let mut frames = Frames::new(File::open(path)?);
            let mut length = 0;
            let mut records = 0;
            while frames.next()?.is_some() {
                length = frames.source.stream_position()?;
                records += 1;
            }
            cut_at(&mut file, length)?;
            Ok(Tail {
                file,
                length,
                records,
                synced: Instant::now(),
            })
        };
        let tail = open().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            tail: Mutex::new(tail),
        })
    }

    pub fn append(&self, record: &impl Serialize) -> Result<()> {
        let append = || -> io::Result<()> {
            let frame = frame_of(record)?;
            let mut tail = self.tail.lock();
            if let Err(error) = tail.file.write_all(&frame) {
                let length = tail.length;
                cut_at(&mut tail.file, length)?;
                return Err(error);
            }
            tail.length += frame.len() as u64;
            tail.records += 1;
            if tail.synced.elapsed() > SYNC_EVERY {
                tail.synced = Instant::now();
                // A handle of its own, since a disk reports a failed write only once to each.
                let file = File::options().write(true).open(&self.path);
                // This runs in the background, as a best effort. The final `sync` is the one whose result is checked.
                let _ = std::thread::Builder::new().spawn(move || file?.sync_data());
            }
            Ok(())
        };
        append().with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Returns how many whole records are now safely on the disk.
    pub fn sync(&self) -> Result<u64> {
        let tail = self.tail.lock();
        tail.file
            .sync_data()
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(tail.records)
    }
}

fn cut_at(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length)).map(drop)
}

fn frame_of(record: &impl Serialize) -> io::Result<Vec<u8>> {
    thread_local!(static PACKER: RefCell<Compressor<'static>> = RefCell::default());
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    let level = if line.len() < SHORT_RECORD {
        LEVEL_OF_SHORT_RECORDS
    } else {
        LEVEL
    };
    PACKER.with_borrow_mut(|packer| {
        packer.set_parameter(CParameter::ChecksumFlag(true))?;
        packer.set_parameter(CParameter::CompressionLevel(level))?;
        packer.compress(&line)
    })
}

/// The whole frames of a file, passing over damaged stretches.
pub struct Frames<R> {
    source: BufReader<R>,
    context: DCtx<'static>,
}

impl<R: Read + Seek> Frames<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(1 << 14, source),
            context: DCtx::create(),
        }
    }

    /// The next record and its offset.
    pub fn next(&mut self) -> io::Result<Option<(u64, Vec<u8>)>> {
        while !self.source.fill_buf()?.is_empty() {
            let offset = self.source.stream_position()?;
            if let Some(line) = self.unpack()? {
                return Ok(Some((offset, line)));
            }
            self.seek_magic(offset + 1)?;
        }
        Ok(None)
    }

    fn unpack(&mut self) -> io::Result<Option<Vec<u8>>> {
        let _ = self.context.reset(ResetDirective::SessionOnly);
        let mut line = Vec::with_capacity(self.stated_size()?);
        let frame = zstd::Decoder::with_context(&mut self.source, &mut self.context).single_frame();
        match frame.take(LARGEST_RECORD).read_to_end(&mut line) {
            Err(error) if error.raw_os_error().is_some() => Err(error),
            Ok(_) if line.ends_with(b"\n") => Ok(Some(line)),
            _ => Ok(None),
        }
    }

    /// The unpacked size that the next frame's header states, or 0 where that cannot be read.
    fn stated_size(&mut self) -> io::Result<usize> {
        let header = self.source.fill_buf()?;
        let size = get_frame_content_size(header).ok().flatten().unwrap_or(0);
        Ok(size.min(LARGEST_RESERVATION) as usize)
    }

    fn seek_magic(&mut self, from: u64) -> io::Result<()> {
        self.source.seek(SeekFrom::Start(from))?;
        let mut window = [0; 4];
        let mut byte = [0];
        while self.source.read(&mut byte)? == 1 {
            window = [window[1], window[2], window[3], byte[0]];
            if window == FRAME_MAGIC {
                return self.source.seek_relative(-4);
            }
        }
        Ok(())
    }
}

/// Where a record begins, and its size once unpacked.
#[derive(Clone, Copy)]
pub struct Position {
    pub offset: u64,
    pub size: usize,
}

pub struct Reader {
    path: PathBuf,
    /// `None` for a log that was never begun, which has no records.
    frames: Option<Frames<File>>,
    /// How many records it is known to have held.
    expected: u64,
}

impl Reader {
    pub fn open(path: &Path, expected: u64) -> Result<Self> {
        let frames = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            file => {
                Some(Frames::new(file.with_context(|| {
                    format!("cannot read {}", path.display())
                })?))
            }
        };
        Ok(Self {
            path: path.to_owned(),
            frames,
            expected,
        })
    }

    /// Hands every record to `take`, with its position. Fails at the end if some have been lost.
    pub fn for_each<T: DeserializeOwned>(
        &mut self,
        mut take: impl FnMut(Position, T) -> Result<()>,
    ) -> Result<()> {
        let mut records = 0;
        while let Some((position, record)) = self.next()? {
            take(position, record)?;
            records += 1;
        }
        if records < self.expected {
            bail!(
                "{} is cut, damaged or missing: {records} of its {} records are left. Restore it from a copy, or let \
                 `run` collect again what is gone",
                self.path.display(),
                self.expected
            );
        }
        Ok(())
    }

    /// The position of the latest record for each key. `Head` holds just the fields of a record that give its keys.
    pub fn index<Head: DeserializeOwned, Key: Eq + Hash, Keys: IntoIterator<Item = Key>>(
        &mut self,
        keys_of: impl Fn(Head) -> Keys,
    ) -> Result<HashMap<Key, Position>> {
        let mut latest = HashMap::new();
        self.for_each(|position, head| {
            for key in keys_of(head) {
                latest.insert(key, position);
            }
            Ok(())
        })?;
        Ok(latest)
    }

    pub fn at<T: DeserializeOwned>(&mut self, position: Position) -> Result<T> {
        let offset = position.offset;
        if let Some(frames) = &mut self.frames {
            frames.source.seek(SeekFrom::Start(offset))?;
        }
        let found = self
            .next()?
            .filter(|(position, _)| position.offset == offset);
        Ok(found
            .with_context(|| format!("{} changed while it was being read", self.path.display()))?
            .1)
    }

    fn next<T: DeserializeOwned>(&mut self) -> Result<Option<(Position, T)>> {
        let Some(frames) = &mut self.frames else {
            return Ok(None);
        };
        let path = self.path.display();
        let Some((offset, line)) = frames
            .next()
            .with_context(|| format!("cannot read {path}"))?
        else {
            return Ok(None);
        };
        let record = serde_json::from_slice(&line)
            .with_context(|| format!("{path}: unknown record at byte {offset}"))?;
        Ok(Some((
            Position {
                offset,
                size: line.len(),
            },
            record,
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(path: &Path) -> Vec<String> {
        let mut records = Vec::new();
        let keep = |_, record| {
            records.push(record);
            Ok(())
        };
        Reader::open(path, 0).unwrap().for_each(keep).unwrap();
        records
    }

    #[test]
    fn a_tear_at_any_byte_costs_the_last_record_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let first = frame_of(&"first").unwrap();
        let second = frame_of(&"second").unwrap();
        for kept in 0..second.len() {
            // A power cut can leave zeros where data was never written.
            for zeros in [0, 40] {
                std::fs::write(&path, [&first, &second[..kept], &vec![0; zeros]].concat()).unwrap();
                assert_eq!(records(&path), ["first"]);
                Log::open(&path).unwrap().append(&"third").unwrap();
                assert_eq!(records(&path), ["first", "third"]);
                assert_eq!(
                    zstd::decode_all(File::open(&path).unwrap()).unwrap(),
                    b"\"first\"\n\"third\"\n"
                );
            }
        }
    }

    #[test]
    fn a_header_that_states_an_absurd_size_costs_its_record_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        // One segment, whose size follows in eight bytes.
        let descriptor = [0xe0];
        let size = (1_u64 << 63).to_le_bytes();
        let whole = frame_of(&"whole").unwrap();
        std::fs::write(
            &path,
            [&FRAME_MAGIC[..], &descriptor, &size, &whole].concat(),
        )
        .unwrap();
        assert_eq!(records(&path), ["whole"]);
    }

    #[test]
    fn damage_in_the_middle_spares_the_records_after_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut frames = ["one", "two", "three"].map(|record| frame_of(&record).unwrap());
        frames[1][10] ^= 0xff;
        std::fs::write(&path, frames.concat()).unwrap();
        Log::open(&path).unwrap().append(&"four").unwrap();
        assert_eq!(records(&path), ["one", "three", "four"]);
    }
}
