//! Writes the `requests` table, from which the report computes what it says of the crawler's conduct.

use anyhow::Result;

use super::Analysis;
use crate::model::sent::Sent;
use crate::model::site::Hosting;
use crate::store::Raw;
use crate::tables::probed::Request;

/// Returns how many there were.
pub fn write(analysis: &Analysis) -> Result<usize> {
    let mut table = analysis.folder.writer(analysis.name())?;
    let mut count = 0;
    analysis
        .census
        .read(Raw::Requests)?
        .for_each(|_, sent: Sent| {
            count += 1;
            table.push(&Request {
                time: sent.time,
                epoch_second: sent.time.timestamp(),
                stage: sent.stage,
                site: Hosting::of_listed(&sent.url).map(|hosting| hosting.site),
                url: sent.url,
                http_method: sent.http_method,
                rpc_method: sent.rpc_method,
                status: sent.status,
                duration_ms: sent.duration_ms.into(),
                failure: sent.failure,
            })
        })?;
    table.finish()?;
    Ok(count)
}
