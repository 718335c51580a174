//! Judges every endpoint on all cores, and writes the rows in the order of their URLs, so that the bytes repeat.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Analysis;
use super::endpoints::{self, Probed, Rows};
use super::former_verdicts::FormerVerdicts;
use crate::model::attempt::Attempt;
use crate::model::listing::Listing;
use crate::store::{Raw, Reader};

const MOST_WORKERS: usize = 4;
const QUEUED_A_WORKER: usize = 16;
/// Larger records are judged one at a time, so that hostile lists cannot pile up in the queues.
const LARGE_RECORD: usize = 512 << 10;

pub struct Job<'j> {
    url: &'j str,
    pub listings: Vec<&'j Listing>,
    /// The offset and size of its latest attempt.
    record: Option<(u64, usize)>,
}

impl Job<'_> {
    fn is_large(&self) -> bool {
        self.record.is_some_and(|(_, size)| size > LARGE_RECORD)
    }

    pub fn attempt(&self, log: &mut Reader) -> Result<Option<Attempt>> {
        self.record.map(|(offset, _)| log.at(offset)).transpose()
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
    let mut latest = HashMap::new();
    analysis
        .census
        .read(Raw::Probes)?
        .for_each(|position, head: Head| {
            latest.insert(head.url, (position.offset, position.size));
            Ok(())
        })?;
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

pub fn write<'a>(analysis: &Analysis<'a>) -> Result<HashMap<&'a str, Probed>> {
    let jobs = jobs(analysis)?;
    let former = &FormerVerdicts::find(analysis.census, analysis.criteria, &jobs)?;
    let workers = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_WORKERS);
    std::thread::scope(|scope| {
        let mut queues = Vec::new();
        for worker in 0..workers {
            let (sender, queue) = sync_channel(QUEUED_A_WORKER);
            let mut log = analysis.census.read(Raw::Probes)?;
            let share = jobs.iter().skip(worker).step_by(workers);
            scope.spawn(move || {
                share
                    .filter(|job| !job.is_large())
                    .try_for_each(|job| sender.send(job.run(analysis, former, &mut log)).ok())
            });
            queues.push(queue);
        }
        write_in_order(analysis, former, &jobs, &queues)
    })
}

fn write_in_order<'a>(
    analysis: &Analysis,
    former: &FormerVerdicts,
    jobs: &[Job<'a>],
    queues: &[Receiver<Result<Rows>>],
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
    let mut probed = HashMap::with_capacity(jobs.len());
    for (job, queue) in jobs.iter().zip(queues.iter().cycle()) {
        let rows = if job.is_large() {
            job.run(analysis, former, &mut log)?
        } else {
            queue
                .recv()
                .context("an endpoint could not be analyzed")??
        };
        endpoints.push(&rows.endpoint)?;
        oauth.extend(rows.oauth)?;
        tools.extend(rows.tools)?;
        resources.extend(rows.resources)?;
        prompts.extend(rows.prompts)?;
        credentials.extend(rows.fields.credentials)?;
        excluded.extend(rows.fields.excluded)?;
        rows.fields
            .questions
            .into_iter()
            .for_each(|item| analysis.queue.add(item));
        probed.insert(job.url, rows.probed);
    }
    endpoints
        .finish()
        .and(oauth.finish())
        .and(tools.finish())
        .and(resources.finish())
        .and(prompts.finish())?;
    credentials.finish().and(excluded.finish())?;
    Ok(probed)
}
