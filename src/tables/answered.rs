//! Lists the endpoints that answered in a census, from its tables or else from its `raw/`.

use anyhow::Result;

use super::probed::Endpoint;
use super::{Cell, Folder, Row};
use crate::judge::outcome::Outcome;
use crate::model::attempt::Attempt;
use crate::store::{Census, Raw};

pub fn urls(census: &Census) -> Result<Vec<String>> {
    let mut urls = Vec::new();
    let tables = Folder(census.tables());
    if tables.has(Endpoint::NAME) {
        // Only an endpoint that answered has a class of authentication.
        tables.scan(Endpoint::NAME, &["url", "auth"], |cells| {
            if let [Cell::Text(url), Cell::Text(_)] = cells {
                urls.push((*url).to_owned());
            }
            Ok(())
        })?;
    } else {
        census.read(Raw::Probes)?.for_each(|_, attempt: Attempt| {
            if matches!(Outcome::of(&attempt), Outcome::Ok | Outcome::AuthRequired) {
                urls.push(attempt.url);
            }
            Ok(())
        })?;
    }
    Ok(urls)
}
