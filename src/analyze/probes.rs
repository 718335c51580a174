//! Judges every endpoint on all cores, and writes the rows in the order of their URLs, so that output is reproducible.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use serde::Deserialize;

use super::Analysis;
use super::endpoints::{self, Probed, Rows};
use super::plain_fields::PlainFields;
use crate::model::attempt::Attempt;
use crate::model::listing::Listing;
use crate::process::progress;
use crate::store::{Position, Raw, Reader};
use crate::tables::Writer;
use crate::tables::analyzed::Finding;
use crate::tables::capabilities::CapabilityRow;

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

/// Splits `jobs` into batches, keeping their order. A record that is larger than a batch is judged alone.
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

fn judge_batch(
    batch: &[Job],
    analysis: &Analysis,
    plain_fields: &PlainFields,
) -> Result<Vec<Rows>> {
    let judge_part = |jobs: &[Job]| -> Result<Vec<Rows>> {
        let mut log = analysis.census.read(Raw::Probes)?;
        let judge = |job: &Job| {
            let attempt = job.attempt(&mut log)?;
            Ok(endpoints::judge(
                analysis,
                plain_fields,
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

pub fn write<'a>(
    analysis: &Analysis<'a>,
    findings: &mut Writer<Finding>,
    capabilities: &mut Writer<CapabilityRow>,
) -> Result<HashMap<&'a str, Probed>> {
    let jobs = jobs(analysis)?;
    let folder = analysis.folder;
    let name = analysis.name();
    let mut endpoints = folder.writer(name)?;
    let mut oauth = folder.writer(name)?;
    let mut tools = folder.writer(name)?;
    let mut fields = folder.writer(name)?;
    let mut resources = folder.writer(name)?;
    let mut prompts = folder.writer(name)?;
    let mut plain_fields = PlainFields::default();
    let mut probed = HashMap::with_capacity(jobs.len());
    for batch in batches(&jobs) {
        progress::step(format!(
            "{name}: judged {} of {} endpoints",
            probed.len(),
            jobs.len()
        ));
        let judged = judge_batch(batch, analysis, &plain_fields)?;
        for (job, rows) in batch.iter().zip(judged) {
            endpoints.push(&rows.endpoint)?;
            oauth.extend(rows.oauth)?;
            tools.extend(rows.tools)?;
            capabilities.extend(rows.capabilities)?;
            fields.extend(rows.fields)?;
            resources.extend(rows.resources)?;
            prompts.extend(rows.prompts)?;
            for finding in rows.findings {
                if finding.candidate {
                    findings.push(&finding)?
                } else {
                    plain_fields.add(finding)
                }
            }
            probed.insert(job.url, rows.probed);
        }
    }
    endpoints
        .finish()
        .and(oauth.finish())
        .and(tools.finish())
        .and(fields.finish())
        .and(resources.finish())
        .and(prompts.finish())?;
    findings.extend(plain_fields.into_rows())?;
    Ok(probed)
}
