//! Downloads one archive at the registry's pace, checks it against its digest, and has it read.

use std::io::Read;
use std::sync::Arc;

use anyhow::Result;
use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use super::host::Host;
use super::plan::Archive;
use super::reader::ReadArchive;
use crate::collect::evidence;
use crate::model::failure::Cause;
use crate::model::limits;
use crate::model::package::{ArchiveRecord, ArchiveStatus};
use crate::model::release::Ecosystem;
use crate::model::reply::Reply;
use crate::net::{Net, Request, RetryPolicy, Visit, WantedBody};
use crate::reader::mentions;

/// Archives come from each registry's CDN, and this is far below what one `npm install` asks of it.
pub const RATE: f64 = 10.0;
/// After this many tries the next archive is tried, since the failure may be this archive's alone.
const TRIES_IN_AN_OUTAGE: u32 = 6;

pub struct Downloader<'d> {
    net: &'d Arc<Net>,
    npm: Host,
    pypi: Host,
    /// One reader at a time, since each may take much memory.
    turns: Semaphore,
    reader: ReadArchive,
}

impl<'d> Downloader<'d> {
    pub fn new(net: &'d Arc<Net>, settings: &evidence::Settings) -> Self {
        let rate = settings.rate.unwrap_or(RATE);
        Self {
            net,
            npm: Host::new(settings.npm.as_ref(), rate),
            pypi: Host::new(settings.pypi.as_ref(), rate),
            turns: Semaphore::new(1),
            reader: settings.reader.clone(),
        }
    }

    pub fn outage(&self) -> Option<String> {
        let given_up = [&self.npm, &self.pypi]
            .into_iter()
            .find_map(|host| host.availability.given_up());
        Some(given_up?.why)
    }

    /// `None` when the run is stopping, or its host has been given up.
    pub async fn read(&self, archive: &Archive) -> Option<ArchiveRecord> {
        let not_read = |status: ArchiveStatus, why: String| {
            Some(archive.record(None, Err(status.because(why))))
        };
        let Ok(url) = Url::parse(&archive.download.url) else {
            return not_read(
                ArchiveStatus::Gone,
                "its registry gives no usable URL".into(),
            );
        };
        let host = match archive.ecosystem {
            Ecosystem::Npm => &self.npm,
            Ecosystem::Pypi => &self.pypi,
        };
        // The visit holds the archive's share of the memory until it has been read.
        let (reply, _visit) = self.download(host, archive, &url).await?;
        if !reply.is_whole() {
            return not_read(status_of_failed(&reply), reply.trouble());
        }
        let _turn = self.turns.acquire().await;
        let (archive, reader) = (archive.clone(), self.reader.clone());
        let reading = tokio::task::spawn_blocking(move || {
            check_and_read(&reader, &archive, &bytes_of(reply, &archive))
        });
        match reading.await.map_err(anyhow::Error::from).flatten() {
            Ok(record) => Some(record),
            Err(error) => {
                self.net.stop.request(format!("{error:#}"));
                None
            }
        }
    }

    async fn download(&self, host: &Host, archive: &Archive, url: &Url) -> Option<(Reply, Visit)> {
        let mut retries = RetryPolicy::QUESTION.begin();
        let mut not_before = Instant::now();
        while host
            .availability
            .wait_for_turn(not_before, &self.net.stop)
            .await
        {
            let mut visit = Visit::new(self.net, host.agent.clone());
            let whole = WantedBody::Whole(limits::ARCHIVE_BYTES);
            let request = Request {
                url_is_issued: true,
                ..Request::new(reqwest::Method::GET, url.clone(), "*/*", whole)
            };
            let reply = visit.fetch(request).await;
            if reply.cause() == Some(Cause::Ours) {
                continue;
            }
            // A 403 counts as a failure of the host, since a firewall refuses every archive alike.
            if !reply.is_transient() && reply.status != Some(403) {
                host.note_answer();
                return Some((reply, visit));
            }
            if !archive.has_failed || reply.asks_to_wait() {
                host.note_failure(&reply);
            }
            match retries.after_failure(reply.retry_after()) {
                Some(wait) => not_before = Instant::now() + wait,
                None if host.is_in_an_outage() && retries.failures() < TRIES_IN_AN_OUTAGE => {}
                None => return Some((reply, visit)),
            }
        }
        None
    }
}

fn status_of_failed(reply: &Reply) -> ArchiveStatus {
    if reply.cause() == Some(Cause::TooLarge) {
        ArchiveStatus::TooLarge
    } else if matches!(reply.status, Some(404 | 410 | 451)) {
        ArchiveStatus::Gone
    } else {
        ArchiveStatus::Error
    }
}

/// The archive's bytes. A store may have gzipped it a second time, and that layer is then removed.
fn bytes_of(reply: Reply, archive: &Archive) -> Vec<u8> {
    let is_labelled = reply.undecoded_encoding().is_some();
    let bytes = reply.body.into_bytes();
    if !is_labelled || archive.download.matches(&bytes) {
        return bytes;
    }
    let mut unpacked = Vec::new();
    let mut decoder = GzDecoder::new(&bytes[..]).take(limits::ARCHIVE_BYTES as u64);
    if decoder.read_to_end(&mut unpacked).is_ok() {
        unpacked
    } else {
        bytes
    }
}

fn check_and_read(read: &ReadArchive, archive: &Archive, bytes: &[u8]) -> Result<ArchiveRecord> {
    let reading = if archive.download.matches(bytes) {
        let mut reading = read(bytes)?;
        if let Ok(contents) = &mut reading {
            mentions::keep_scripts_of(archive.ecosystem, &mut contents.install_scripts);
        }
        reading
    } else {
        let why = format!("its registry says {}", archive.download.digest);
        Err(ArchiveStatus::DigestMismatch.because(why))
    };
    Ok(archive.record(Some(hex::encode(Sha256::digest(bytes))), reading))
}
