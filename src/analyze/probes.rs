//! Judges every endpoint on all cores, and writes the rows in the order of their URLs, so that the bytes repeat.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Analysis;
use super::endpoints::{self, Probed, Rows};
use super::estimates::Frame;
use crate::disclosure::former_verdicts::FormerVerdicts;
use crate::judge::observation::Observation;
use crate::model::attempt::Attempt;
use crate::model::listing::Listing;
use crate::store::{Position, Raw, Reader};

const MOST_WORKERS: usize = 4;
/// Handing rows over one endpoint at a time leaves the cores idle for a fifth of the time.
const JOBS_A_BATCH: usize = 16;
const BATCHES_QUEUED_A_WORKER: usize = 8;
/// Larger records are judged one at a time, so that hostile lists cannot pile up in the queues.
const LARGE_RECORD: usize = 512 << 10;

struct Job<'j> {
    url: &'j str,
    listings: Vec<&'j Listing>,
    /// Its latest attempt.
    record: Option<Position>,
}

impl Job<'_> {
    fn size(&self) -> usize {
        self.record.map_or(0, |record| record.size)
    }

    fn attempt(&self, log: &mut Reader) -> Result<Option<Attempt>> {
        self.record.map(|record| log.at(record)).transpose()
    }

    fn run(&self, analysis: &Analysis, former: &FormerVerdicts, log: &mut Reader) -> Result<Rows> {
        let attempt = self.attempt(log)?;
        Ok(endpoints::judge(
            analysis,
            former,
            self.url,
            &self.listings,
            attempt,
        ))
    }
}

fn jobs<'a>(analysis: &Analysis<'a>) -> Result<Vec<Job<'a>>> {
    #[derive(Deserialize)]
    struct Head {
        url: String,
    }
    let mut log = analysis.census.read(Raw::Probes)?;
    let latest = log.index(|head: Head| [head.url])?;
    Ok(analysis
        .catalog
        .endpoints()
        .into_iter()
        .map(|(url, listings)| Job {
            url,
            listings,
            record: latest.get(url).copied(),
        })
        .collect())
}

fn former_verdicts<'a>(analysis: &Analysis<'a>, jobs: &[Job]) -> Result<FormerVerdicts<'a>> {
    let criteria = analysis.criteria;
    let mut former = FormerVerdicts::new(&criteria.verdicts, &criteria.rules.vendors);
    let mut log = analysis.census.read(Raw::Probes)?;
    for job in jobs {
        let Some(listing) = job.listings.iter().find(|it| former.has_shown(&it.name)) else {
            continue;
        };
        let attempt = job.attempt(&mut log)?;
        if let Some(session) = attempt.as_ref().and_then(|it| Observation::of(it)?.session) {
            former.add_tools(&listing.name, &session.tools.items);
        }
    }
    Ok(former)
}

/// Neighbours that together are no larger than a large record, which so stands alone.
fn batches<'b, 'j>(jobs: &'b [Job<'j>]) -> Vec<&'b [Job<'j>]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut bytes = 0;
    for (index, job) in jobs.iter().enumerate() {
        let is_full = index - start == JOBS_A_BATCH || bytes + job.size() > LARGE_RECORD;
        if is_full && index > start {
            batches.push(&jobs[start..index]);
            start = index;
            bytes = 0;
        }
        bytes += job.size();
    }
    batches.push(&jobs[start..]);
    batches
}

fn is_large(batch: &[Job]) -> bool {
    batch.iter().any(|job| job.size() > LARGE_RECORD)
}

fn run_all(
    batch: &[Job],
    analysis: &Analysis,
    former: &FormerVerdicts,
    log: &mut Reader,
) -> Result<Vec<Rows>> {
    batch
        .iter()
        .map(|job| job.run(analysis, former, log))
        .collect()
}

pub fn write<'a>(analysis: &Analysis<'a>) -> Result<HashMap<&'a str, Probed>> {
    let jobs = jobs(analysis)?;
    let former = &former_verdicts(analysis, &jobs)?;
    let batches = batches(&jobs);
    let workers = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_WORKERS);
    std::thread::scope(|scope| {
        let mut queues = Vec::new();
        for worker in 0..workers {
            let (sender, queue) = sync_channel(BATCHES_QUEUED_A_WORKER);
            let mut log = analysis.census.read(Raw::Probes)?;
            let share = batches.iter().skip(worker).step_by(workers);
            scope.spawn(move || {
                share
                    .filter(|batch| !is_large(batch))
                    .try_for_each(|batch| {
                        sender.send(run_all(batch, analysis, former, &mut log)).ok()
                    })
            });
            queues.push(queue);
        }
        write_in_order(analysis, former, &batches, &queues)
    })
}

fn write_in_order<'a>(
    analysis: &Analysis<'a>,
    former: &FormerVerdicts,
    batches: &[&[Job<'a>]],
    queues: &[Receiver<Result<Vec<Rows>>>],
) -> Result<HashMap<&'a str, Probed>> {
    let folder = analysis.folder;
    let name = analysis.name();
    let mut endpoints = folder.writer(name)?;
    let mut oauth = folder.writer(name)?;
    let mut tools = folder.writer(name)?;
    let mut resources = folder.writer(name)?;
    let mut prompts = folder.writer(name)?;
    let mut credentials = folder.writer(name)?;
    let mut excluded = folder.writer(name)?;
    let mut log = analysis.census.read(Raw::Probes)?;
    let mut frame = Frame::new(folder)?;
    let mut probed = HashMap::with_capacity(batches.iter().map(|batch| batch.len()).sum());
    for (batch, queue) in batches.iter().zip(queues.iter().cycle()) {
        let judged = if is_large(batch) {
            run_all(batch, analysis, former, &mut log)?
        } else {
            queue
                .recv()
                .context("an endpoint could not be analyzed")??
        };
        for (job, rows) in batch.iter().zip(judged) {
            endpoints.push(&rows.endpoint)?;
            oauth.extend(rows.oauth)?;
            tools.extend(rows.tools)?;
            resources.extend(rows.resources)?;
            prompts.extend(rows.prompts)?;
            credentials.extend(rows.fields.credentials)?;
            excluded.extend(rows.fields.excluded)?;
            for question in rows.fields.questions {
                analysis.queue.add(question)?;
            }
            if rows.probed.seen.tools > 0 {
                frame.add(
                    rows.endpoint.site.as_deref().unwrap_or(job.url),
                    &job.listings,
                    rows.fields.candidates,
                )?;
            }
            probed.insert(job.url, rows.probed);
        }
    }
    endpoints
        .finish()
        .and(oauth.finish())
        .and(tools.finish())
        .and(resources.finish())
        .and(prompts.finish())?;
    credentials.finish().and(excluded.finish())?;
    frame.write(analysis.census, folder)?;
    Ok(probed)
}
