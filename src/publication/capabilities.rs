//! What the tools of each endpoint and package say that they can do, in a summary that does not grow with their number.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::model::capability::Capability;
use crate::tables::capabilities::CapabilityRow;
use crate::tables::{Folder, Row};
use crate::text::shorten;

pub const MOST_TOOLS_NAMED: usize = 3;
const LONGEST_NAME: usize = 80;

/// One capability of one endpoint or package.
#[derive(Clone, Serialize, Deserialize)]
pub struct CapabilitySummary {
    /// Null for a package.
    pub url: Option<String>,
    /// Null for an endpoint.
    pub identifier: Option<String>,
    pub capability: Capability,
    /// How many tools show it.
    pub tool_count: usize,
    /// The first few of them.
    pub tools: Vec<String>,
}

/// Whether the census was analyzed by a release that reads capabilities. If not, they are unknown.
pub fn are_known(tables: &Folder) -> bool {
    tables.has(CapabilityRow::NAME)
}

/// Hands `take` each summary, with the server of a package. The rows of one endpoint or package stand together.
pub fn for_each_summary(
    tables: &Folder,
    mut take: impl FnMut(Option<String>, CapabilitySummary) -> Result<()>,
) -> Result<()> {
    let mut current = Place::default();
    tables.try_for_each(|row: CapabilityRow| {
        let key = [row.server, row.url, row.identifier];
        if key != current.key {
            std::mem::take(&mut current).summarise(&mut take)?;
            current.key = key;
        }
        let tools = current.tools.entry(row.capability).or_default();
        tools.insert(row.tool);
        Ok(())
    })?;
    current.summarise(&mut take)
}

#[derive(Default)]
struct Place {
    /// Its server, URL and identifier.
    key: [Option<String>; 3],
    tools: BTreeMap<Capability, IndexSet<String>>,
}

impl Place {
    fn summarise(
        self,
        take: &mut impl FnMut(Option<String>, CapabilitySummary) -> Result<()>,
    ) -> Result<()> {
        let [server, url, identifier] = self.key;
        for (capability, tools) in self.tools {
            let named = tools.iter().take(MOST_TOOLS_NAMED);
            let summary = CapabilitySummary {
                url: url.clone(),
                identifier: identifier.clone(),
                capability,
                tool_count: tools.len(),
                tools: named.map(|name| shorten(name, LONGEST_NAME)).collect(),
            };
            take(server.clone(), summary)?;
        }
        Ok(())
    }
}
