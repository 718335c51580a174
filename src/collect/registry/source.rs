//! Where the listings come from, and reading them page by page.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use url::Url;

use super::api::Api;
use crate::model::listing::Listing;
use crate::model::registry::Page;
use crate::net::Net;
use crate::parse::registry::catalog::Catalog;
use crate::parse::registry::dump::Dump;
use crate::process::progress::{self, Meter};

pub enum Source {
    Api(Url),
    Dump { name: String, dump: Dump },
}

impl Source {
    pub fn open(registry: &str) -> Result<Self> {
        if let Some(url) = Url::parse(registry)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            return Ok(Self::Api(url));
        }
        let path = Path::new(registry);
        let dump = Dump::read(path)?;
        if dump.lacks_last_page {
            progress::warn(format!(
                "{registry} ends on a page that names a next one, so the census is marked as partial"
            ));
        }
        Ok(Self::Dump {
            name: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            dump,
        })
    }

    pub fn name(&self) -> String {
        match self {
            Self::Api(url) => format!(
                "{}{}",
                url.origin().ascii_serialization(),
                url.path().trim_end_matches('/')
            ),
            Self::Dump { name, .. } => name.clone(),
        }
    }

    pub fn dump(&self) -> Option<&Dump> {
        if let Self::Dump { dump, .. } = self {
            Some(dump)
        } else {
            None
        }
    }

    /// Adds the missing pages to `catalog`. Each is shown to `keep` first, and each selected listing to `found`
    /// once its versions have all come.
    pub async fn read_into(
        self,
        catalog: &mut Catalog,
        net: &Arc<Net>,
        all_versions: bool,
        keep: impl Fn(&Page) -> Result<()>,
        mut found: impl FnMut(&Listing),
    ) -> Result<()> {
        let meter = Meter::new("registry entries");
        let (mut api, mut saved) = match self {
            Self::Api(url) => (Some(Api::new(net, &url, all_versions)), None),
            Self::Dump { dump, .. } => (None, Some(dump.into_pages())),
        };
        while !catalog.is_complete {
            let page = match &mut api {
                Some(api) => api.next_page(catalog).await?,
                None => {
                    let page = saved.as_mut().and_then(Iterator::next);
                    page.context("the dump does not continue the pages that the census holds")??
                }
            };
            // A resumed census holds a dump's first pages already.
            if page.cursor != catalog.next_cursor {
                continue;
            }
            keep(&page)?;
            let entries_before = catalog.entries;
            catalog.add_page(&page, &mut found);
            meter.advance(catalog.entries - entries_before);
        }
        for name in catalog.unknown_names() {
            progress::warn(format!("the registry does not list {name}"));
        }
        if catalog.unreadable_entries > 0 {
            progress::warn(format!(
                "{} registry entries have no name; they are counted, and kept in raw/",
                catalog.unreadable_entries
            ));
        }
        Ok(())
    }
}
