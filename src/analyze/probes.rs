//! Judges every endpoint on all cores, and writes the rows in the order of their URLs, so that the bytes repeat.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use serde::Deserialize;

use super::Analysis;
use super::endpoints::{self, Probed, Rows};
use super::estimates::Frame;
use crate::disclosure::former_verdicts::FormerVerdicts;
use crate::judge::observation::Observation;
use crate::model::attempt::Attempt;
use crate::model::listing::Listing;
use crate::store::{Position, Raw, Reader};

/// A batch is judged in parallel and then written, so its size bounds the rows that are in memory at once.
const JOBS_A_BATCH: usize = 512;
const BYTES_A_BATCH: usize = 2 << 20;
/// A thread takes so many jobs at a time, and opens the log once for them.
const JOBS_A_PART: usize = 16;

struct Job<'j> {
    url: &'j str,
    listings: Vec<&'j Listing>,
    /// Where the endpoint's latest attempt is in the log.
    record: Option<Position>,
}

impl Job<'_> {
    fn size(&self) -> usize {
        self.record.map_or(0, |record| record.size)
    }

    fn attempt(&self, log: &mut Reader) -> Result<Option<Attempt>> {
        self.record.map(|record| log.at(record)).transpose()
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

/// Splits `jobs` into runs of neighbours. A record that is larger than a batch is judged alone.
fn batches<'b, 'j>(jobs: &'b [Job<'j>]) -> Vec<&'b [Job<'j>]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut bytes = 0;
    for (index, job) in jobs.iter().enumerate() {
        let is_full = index - start == JOBS_A_BATCH || bytes + job.size() > BYTES_A_BATCH;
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

fn judge_batch(batch: &[Job], analysis: &Analysis, former: &FormerVerdicts) -> Result<Vec<Rows>> {
    let judge_part = |jobs: &[Job]| -> Result<Vec<Rows>> {
        let mut log = analysis.census.read(Raw::Probes)?;
        let judge = |job: &Job| {
            let attempt = job.attempt(&mut log)?;
            Ok(endpoints::judge(
                analysis,
                former,
                job.url,
                &job.listings,
                attempt,
            ))
        };
        jobs.iter().map(judge).collect()
    };
    let parts: Result<Vec<_>> = batch.par_chunks(JOBS_A_PART).map(judge_part).collect();
    Ok(parts?.into_iter().flatten().collect())
}

pub fn write<'a>(analysis: &Analysis<'a>) -> Result<HashMap<&'a str, Probed>> {
    let jobs = jobs(analysis)?;
    let former = former_verdicts(analysis, &jobs)?;
    let folder = analysis.folder;
    let name = analysis.name();
    let mut endpoints = folder.writer(name)?;
    let mut oauth = folder.writer(name)?;
    let mut tools = folder.writer(name)?;
    let mut resources = folder.writer(name)?;
    let mut prompts = folder.writer(name)?;
    let mut credentials = folder.writer(name)?;
    let mut excluded = folder.writer(name)?;
    let mut frame = Frame::new()?;
    let mut probed = HashMap::with_capacity(jobs.len());
    for batch in batches(&jobs) {
        let judged = judge_batch(batch, analysis, &former)?;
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
