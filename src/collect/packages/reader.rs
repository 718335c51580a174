//! Reads a package in a child process, so that a crash, a hang or runaway memory affects only that package.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::model::limits;
use crate::model::package::{ArchiveStatus, Contents, NotRead};
use crate::reader::archive;
use crate::text::pattern;

/// The hidden command that is the child.
pub const COMMAND: &str = "read-package";
/// Real minified code nests a few thousand deep.
const STACK_BYTES: usize = 64 << 20;
/// This much of a file is enough to recognise an archive, also behind gzip's largest extra field.
const HEAD_BYTES: u64 = 128 << 10;
const WATCHED_EVERY: Duration = Duration::from_millis(10);

pub type ReaderResult = Result<Contents, NotRead>;

/// Reads the bytes of an archive. An error is trouble of ours, and says nothing about the package.
pub type ReadArchive = Arc<dyn Fn(&[u8]) -> Result<ReaderResult> + Send + Sync>;

pub enum Input<'i> {
    Archive(&'i [u8]),
    Folder(&'i Path),
}

/// Reads each archive in a child process of its own.
pub fn in_a_child() -> Result<ReadArchive> {
    let program = own_program()?;
    Ok(Arc::new(move |bytes: &[u8]| {
        read(&program, Input::Archive(bytes))
    }))
}

/// The `mcp-census` that is running, which is also the reader.
fn own_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find this program's own file")
}

/// Has `program` read `input`. An error is trouble of ours, and says nothing about the package.
fn read(program: &Path, input: Input) -> Result<ReaderResult> {
    let mut command = Command::new(program);
    command
        .arg(COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    if let Input::Folder(folder) = input {
        command.arg("--").arg(folder);
    }
    // The child gets its own process group. If Ctrl-C reached it, the package would be blamed for a crash.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP,
        );
    }
    let mut child = command
        .spawn()
        .context("cannot start the process that reads packages")?;
    if let (Some(mut pipe), Input::Archive(bytes)) = (child.stdin.take(), input) {
        // A child that has died reads no more, and its status says why.
        let _ = pipe.write_all(bytes);
    }
    let output = child
        .wait_with_output()
        .context("lost the process that reads packages")?;
    if let Ok(reading) = serde_json::from_slice(&output.stdout) {
        return Ok(reading);
    }
    Ok(Err(cause_of_death(&String::from_utf8_lossy(
        &output.stderr,
    ))))
}

/// The package is blamed only if the child's standard error shows a crash of the parser. A kill, or a lack of memory or
/// threads, is this machine's trouble.
fn cause_of_death(last_words: &str) -> NotRead {
    let lacked_memory = pattern!("(?i)memory|alloc|mmap").is_match(last_words);
    if last_words.contains("overflowed its stack") {
        ArchiveStatus::Unreadable
            .because("it crashed the parser, as source that is nested too deep does")
    } else if last_words.contains("panicked") && !lacked_memory {
        ArchiveStatus::Unreadable.because("it crashed the parser")
    } else {
        ArchiveStatus::Error
            .because("the process that read it was killed, or this machine ran out of memory")
    }
}

/// Reads in this process, which a hostile package can crash.
pub fn read_here(input: &Input) -> ReaderResult {
    let sources = match input {
        Input::Archive(bytes) => archive::unpack(bytes),
        Input::Folder(folder) => archive::read_folder(folder),
    };
    Ok(crate::reader::read(&sources?))
}

/// The child's part: reads `folder`, or else an archive on standard input, and prints a [`ReaderResult`].
pub fn serve(folder: Option<PathBuf>) -> Result<()> {
    // A crash is expected here, and must leave no core file.
    #[cfg(unix)]
    let _ = rlimit::setrlimit(rlimit::Resource::CORE, 0, 0);
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(limits::ARCHIVE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    let (sender, finished) = std::sync::mpsc::channel();
    let work = move || {
        let input = folder
            .as_deref()
            .map_or(Input::Archive(&bytes), Input::Folder);
        // Nobody listens once the deadline has passed.
        let _ = sender.send(read_here(&input));
    };
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)?;
    let began = Instant::now();
    let reading = loop {
        match finished.recv_timeout(WATCHED_EVERY) {
            Ok(reading) => break reading,
            Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => {
                anyhow::bail!("the reader stopped")
            }
            // The work is bounded by steps, so this is more often a busy machine than a large package.
            Err(_) if began.elapsed() > limits::READER_DEADLINE => {
                break Err(ArchiveStatus::Error.because("reading it took too long"));
            }
            Err(_) if resident_bytes() > Some(limits::READER_MEMORY_BYTES) => {
                break Err(ArchiveStatus::TooLarge.because("reading it took too much memory"));
            }
            Err(_) => {}
        }
    };
    Ok(std::io::stdout().write_all(&serde_json::to_vec(&reading)?)?)
}

/// This process's resident memory, on Linux only. A limit on address space is no substitute: it counts reserved memory.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(
        kibibytes
            .trim()
            .trim_end_matches(" kB")
            .parse::<u64>()
            .ok()?
            << 10,
    )
}

/// `None` when `path` is neither a folder nor an archive.
pub fn read_path(path: &Path) -> Result<Option<Contents>> {
    let failed = || format!("cannot read {}", path.display());
    let program = own_program()?;
    if path.is_dir() {
        return read(&program, Input::Folder(path))?
            .map(Some)
            .with_context(failed);
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).with_context(failed)?;
    let mut file = file.take(limits::ARCHIVE_BYTES as u64 + 1);
    let mut head = file.by_ref().take(HEAD_BYTES);
    head.read_to_end(&mut bytes).with_context(failed)?;
    let has_an_archives_name =
        pattern!(r"(?i)\.(tgz|tar\.gz|tar|whl|zip)$").is_match(&path.to_string_lossy());
    if !has_an_archives_name && !archive::is_archive(&bytes) {
        return Ok(None);
    }
    file.read_to_end(&mut bytes).with_context(failed)?;
    read(&program, Input::Archive(&bytes))?
        .map(Some)
        .with_context(failed)
}
