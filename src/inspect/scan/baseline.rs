//! The findings of an earlier scan, which no longer make a scan fail.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Reported, ScanFinding};
use crate::model::capability::Capability;
use crate::model::kind::Kind;
use crate::text::decode;

#[derive(Deserialize)]
struct Line {
    source: String,
    finding: Reported,
    tool: Option<String>,
    capability: Option<Capability>,
    pointer: String,
    #[serde(default)]
    evidence: String,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    source: Option<String>,
    finding: Reported,
    tool: Option<String>,
    capability: Option<Capability>,
    pointer: String,
    text: Option<String>,
}

#[derive(Default)]
pub struct Baseline {
    keys: HashSet<Key>,
    tells_sources_apart: bool,
}

impl Baseline {
    /// If both scans have a single source, its name is ignored, since a file may have moved or a port changed.
    pub fn read(path: &Path, sources: &[String]) -> Result<Self> {
        let text = decode::read(path)?;
        let lines: Vec<Line> = serde_json::Deserializer::from_str(&text)
            .into_iter()
            .collect::<Result<_, _>>()
            .with_context(|| {
                format!(
                    "{} is not the output of `scan --format json`",
                    path.display()
                )
            })?;
        let tells_sources_apart =
            sources.len() > 1 || lines.iter().any(|line| line.source != lines[0].source);
        let mut baseline = Self {
            keys: HashSet::new(),
            tells_sources_apart,
        };
        baseline.keys = lines.into_iter().map(|line| baseline.key(line)).collect();
        Ok(baseline)
    }

    pub fn holds(&self, found: &ScanFinding) -> bool {
        let line = Line {
            source: found.source.clone(),
            finding: found.finding,
            tool: found.tool.clone(),
            capability: found.capability,
            pointer: found.pointer.clone(),
            evidence: found.evidence.clone(),
        };
        self.keys.contains(&self.key(line))
    }

    /// A field or a capability stays the same when it is reworded.
    /// A new sentence in the same description is a new finding.
    fn key(&self, line: Line) -> Key {
        let is_text = !matches!(
            line.finding,
            Reported::Capability | Reported::Finding(Kind::Credential | Kind::DestructiveTool)
        );
        Key {
            source: self.tells_sources_apart.then_some(line.source),
            finding: line.finding,
            tool: line.tool,
            capability: line.capability,
            pointer: line.pointer,
            text: is_text.then_some(line.evidence),
        }
    }
}
