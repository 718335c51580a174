//! Which finding a change of a tool brought.

use std::collections::HashMap;

use anyhow::Result;

use super::Place;
use super::definition::Difference;
use crate::model::change::ToolChangeKind;
use crate::model::kind::Kind;
use crate::tables::Folder;
use crate::tables::findings::{CredentialField, TextFinding};
use crate::tables::packaged::PackageCredentialField;

pub struct Found {
    pub kind: Kind,
    pub disclosure: Option<String>,
    tool: String,
    /// The rule of a text, or the issuer of a key.
    detail: Option<String>,
    /// A JSON pointer into the tool.
    location: String,
}

impl Found {
    fn part(&self) -> ToolChangeKind {
        match self.kind {
            Kind::DestructiveTool => ToolChangeKind::Hint,
            _ if self.location.starts_with("/inputSchema") => ToolChangeKind::Schema,
            _ => ToolChangeKind::Description,
        }
    }
}

/// The findings of one census, in the places that changed.
#[derive(Default)]
pub struct Findings(HashMap<Place, Vec<Found>>);

impl Findings {
    pub fn read(tables: &Folder, is_wanted: impl Fn(&Place) -> bool) -> Result<Self> {
        let mut findings = Self::default();
        let mut add = |place: Option<Place>, found: Found| {
            if let Some(place) = place.filter(&is_wanted) {
                findings.0.entry(place).or_default().push(found);
            }
        };
        tables.for_each(|row: TextFinding| {
            let package = row
                .server
                .zip(row.package)
                .map(|(server, identifier)| Place::Package { server, identifier });
            let Some(tool) = row.tool else { return };
            let found = Found {
                kind: row.finding,
                disclosure: row.disclosure,
                tool,
                detail: Some(row.rule.to_string()),
                location: row.location.unwrap_or_default(),
            };
            add(row.url.map(Place::Endpoint).or(package), found);
        })?;
        let field = |tool: String, pointer: Option<&str>| Found {
            kind: Kind::Credential,
            disclosure: None,
            tool,
            detail: None,
            location: format!("/inputSchema{}", pointer.unwrap_or_default()),
        };
        tables.for_each(|row: CredentialField| {
            let credential = || field(row.tool.clone().unwrap_or_default(), row.pointer.as_deref());
            let place = row.url.clone().map(Place::Endpoint);
            add(place.clone(), credential());
            if row.third_party == Some(true) {
                let third_party = Found {
                    kind: Kind::ThirdParty,
                    disclosure: row.disclosure.clone(),
                    detail: row.service.clone(),
                    ..credential()
                };
                add(place, third_party);
            }
        })?;
        tables.for_each(|row: PackageCredentialField| {
            let place = Place::Package {
                server: row.server,
                identifier: row.identifier,
            };
            add(Some(place), field(row.tool, row.pointer.as_deref()));
        })?;
        Ok(findings)
    }

    /// For each of `differences`, the gravest of these findings that it brought. One that came along with a renamed tool
    /// is not new.
    pub fn brought_by(
        &self,
        differences: &[Difference],
        old: &Self,
        place: &Place,
    ) -> Vec<Option<&Found>> {
        let is_removed = |tool: &str| {
            differences
                .iter()
                .any(|it| it.tool == tool && it.kind == ToolChangeKind::Removed)
        };
        let was_there = |found: &Found| {
            let mut earlier = old.0.get(place).into_iter().flatten();
            earlier.any(|it| {
                (it.kind, &it.detail, &it.location) == (found.kind, &found.detail, &found.location)
                    && (it.tool == found.tool || is_removed(&it.tool))
            })
        };
        let mut brought: Vec<Option<&Found>> = vec![None; differences.len()];
        for found in self
            .0
            .get(place)
            .into_iter()
            .flatten()
            .filter(|found| !was_there(found))
        {
            let is_of_its_tool =
                |it: &Difference| it.tool == found.tool && it.kind != ToolChangeKind::Removed;
            let of_its_part = differences
                .iter()
                .position(|it| is_of_its_tool(it) && it.kind == found.part());
            if let Some(index) = of_its_part.or_else(|| differences.iter().position(is_of_its_tool))
                && brought[index].is_none_or(|known| found.kind < known.kind)
            {
                brought[index] = Some(found);
            }
        }
        brought
    }
}
