//! Which finding a change of a tool brought.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Place;
use super::definition::{Difference, Part};
use crate::model::change::ToolChangeKind;
use crate::model::finding::README;
use crate::model::kind::Kind;
use crate::tables::Folder;
use crate::tables::findings::{CredentialField, TextFinding};
use crate::tables::packaged::PackageCredentialField;

pub struct ToolFinding {
    pub kind: Kind,
    pub disclosure: Option<String>,
    /// `None` for the server's instructions.
    tool: Option<String>,
    /// The rule of a text, or the issuer of a key.
    detail: Option<String>,
    /// A JSON pointer into the tool.
    location: String,
}

impl ToolFinding {
    fn part(&self) -> Part {
        match self.location.split('/').nth(1) {
            _ if self.tool.is_none() => Part::Instructions,
            _ if self.kind == Kind::DestructiveTool => Part::Hints,
            Some("inputSchema") => Part::InputSchema,
            Some("outputSchema") => Part::OutputSchema,
            Some("title") => Part::Title,
            Some("annotations") => Part::SecondTitle,
            _ => Part::Description,
        }
    }

    fn what(&self) -> (Kind, Option<&str>) {
        (self.kind, self.detail.as_deref())
    }
}

/// The findings of one census, in the places that changed.
#[derive(Default)]
pub struct Findings(HashMap<Place, Vec<ToolFinding>>);

impl Findings {
    pub fn read(tables: &Folder, is_wanted: impl Fn(&Place) -> bool) -> Result<Self> {
        let mut findings = Self::default();
        let mut add = |place: Option<Place>, found: ToolFinding| {
            if let Some(place) = place.filter(&is_wanted) {
                findings.0.entry(place).or_default().push(found);
            }
        };
        tables.for_each(|row: TextFinding| {
            let package = row
                .server
                .zip(row.package)
                .map(|(server, identifier)| Place::Package { server, identifier });
            if row.location.as_deref() == Some(README) {
                return;
            }
            let found = ToolFinding {
                kind: row.finding,
                disclosure: row.disclosure,
                tool: row.tool,
                detail: Some(row.rule.to_string()),
                location: row.location.unwrap_or_default(),
            };
            add(row.url.map(Place::Endpoint).or(package), found);
        })?;
        let field = |tool: String, pointer: Option<&str>| ToolFinding {
            kind: Kind::Credential,
            disclosure: None,
            tool: Some(tool),
            detail: None,
            location: format!("/inputSchema{}", pointer.unwrap_or_default()),
        };
        tables.for_each(|row: CredentialField| {
            let credential = || field(row.tool.clone().unwrap_or_default(), row.pointer.as_deref());
            let place = row.url.clone().map(Place::Endpoint);
            add(place.clone(), credential());
            if row.third_party == Some(true) {
                let third_party = ToolFinding {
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

    /// For each of `differences`, the gravest new finding that it brought. A finding that only moved with a renamed
    /// tool is not new.
    pub fn brought_by(
        &self,
        differences: &[Difference],
        old: &Self,
        place: &Place,
    ) -> Vec<Option<&ToolFinding>> {
        let (mut removed, mut of_part, mut of_tool) =
            (HashSet::new(), HashMap::new(), HashMap::new());
        for (index, it) in differences.iter().enumerate() {
            if it.kind == ToolChangeKind::Removed {
                removed.insert(&it.tool);
                continue;
            }
            if it.is_certain {
                of_tool.entry(&it.tool).or_insert(index);
            }
            of_part
                .entry((&it.tool, it.part, it.is_certain))
                .or_insert(index);
        }
        let (mut at_location, mut in_tool, mut in_removed) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for it in old.at(place) {
            at_location.insert((it.what(), &it.tool, &it.location));
            in_tool.insert((it.what(), &it.tool));
            if removed.contains(&it.tool) {
                in_removed.insert((it.what(), &it.location));
            }
        }
        let mut brought: Vec<Option<&ToolFinding>> = vec![None; differences.len()];
        for found in self.at(place) {
            let (what, tool, part) = (found.what(), &found.tool, Some(found.part()));
            if at_location.contains(&(what, tool, &found.location))
                || in_removed.contains(&(what, &found.location))
            {
                continue;
            }
            let index = match of_part
                .get(&(tool, part, true))
                .or(of_part.get(&(tool, part, false)))
            {
                // Reordering can change a finding's location, and that does not make the finding new.
                Some(&index)
                    if !differences[index].is_certain && in_tool.contains(&(what, tool)) =>
                {
                    None
                }
                own => own.or(of_tool.get(tool)),
            };
            if let Some(&index) = index
                && brought[index].is_none_or(|known| found.kind < known.kind)
            {
                brought[index] = Some(found);
            }
        }
        brought
    }

    fn at(&self, place: &Place) -> &[ToolFinding] {
        self.0.get(place).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn many_changed_tools_are_matched_with_their_findings() {
        let place = Place::Endpoint(String::new());
        let names = || (0..30_000).map(|number| Some(number.to_string()));
        let findings = |skipped| {
            let found = |tool| ToolFinding {
                kind: Kind::Credential,
                disclosure: None,
                tool,
                detail: None,
                location: "/inputSchema/key".into(),
            };
            Findings([(place.clone(), names().skip(skipped).map(found).collect())].into())
        };
        let differences = Vec::from_iter(names().map(|tool| Difference {
            tool,
            part: Some(Part::InputSchema),
            kind: ToolChangeKind::Schema,
            old: None,
            new: None,
            is_certain: true,
        }));
        let (old, new) = (findings(1), findings(0));
        let brought = new.brought_by(&differences, &old, &place);
        assert_eq!(brought.iter().rposition(Option::is_some), Some(0));
    }
}
