//! Finds which findings the verdicts of review format 1 were about. That format's ids depended on the rules, and one id
//! could cover several fields. Such a verdict goes to the field that its row in the sheet showed.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::disclosure::listed::Listed;
use crate::disclosure::verdict::Verdict;
use crate::judge::credential::owner::NamedBy;
use crate::judge::rules::Vendors;
use crate::model::finding::Source;
use crate::tables::Folder;
use crate::tables::analyzed::Finding;
use crate::text::{escape, fingerprint, shorten, words};

struct Resolver<'r> {
    vendors: &'r Vendors,
    /// The last line of each id.
    lines: HashMap<&'r str, &'r Verdict>,
    /// The pointer and the id of the undescribed field that each line's row showed, by the line's `about`.
    shown: HashMap<String, (Option<String>, String)>,
}

/// Maps each old id in `lines` to today's ids of the findings in `tables` that it was about.
pub fn resolve(
    lines: &[&Verdict],
    tables: &Folder,
    vendors: &Vendors,
) -> Result<HashMap<String, BTreeSet<String>>> {
    let listed = Listed::read(tables)?;
    let abouts: HashSet<_> = lines
        .iter()
        .filter_map(|line| line.about.as_ref())
        .collect();
    let mut shown = HashMap::new();
    tables.for_each(|field: Finding| {
        for server in listed
            .servers_with(&field)
            .iter()
            .filter(|_| field.is_a_field() && !is_described(&field))
        {
            let about = shorten(
                &format!("{server} {} {}", tool_of(&field), field.field),
                300,
            );
            if abouts.contains(&about) {
                shown
                    .entry(about)
                    .or_insert((field.pointer.clone(), field.id.clone()));
            }
        }
    })?;
    let resolver = Resolver {
        vendors,
        lines: lines.iter().map(|line| (line.id.as_str(), *line)).collect(),
        shown,
    };
    let mut resolved = HashMap::<_, BTreeSet<_>>::new();
    let mut seen = HashSet::new();
    tables.for_each(|finding: Finding| {
        let is_first = seen.insert(fingerprint([
            &finding.place,
            tool_of(&finding),
            finding.content_id.as_deref().unwrap_or_default(),
        ]));
        let pairs = if finding.is_a_field() {
            [
                (
                    resolver.on_credential(&finding, is_first),
                    Some(&finding.id),
                ),
                (
                    resolver.on_owner(&finding, is_first),
                    finding.owner_id.as_ref(),
                ),
            ]
        } else {
            [
                (resolver.on_text(&finding), Some(&finding.id)),
                (None, None),
            ]
        };
        for (line, id) in pairs.into_iter().filter_map(|(line, id)| line.zip(id)) {
            resolved
                .entry(line.id.clone())
                .or_default()
                .insert(id.clone());
        }
    })?;
    Ok(resolved)
}

fn is_described(field: &Finding) -> bool {
    field
        .quotation
        .as_deref()
        .is_some_and(|text| !text.is_empty())
}

fn tool_of(field: &Finding) -> &str {
    field.tool.as_deref().unwrap_or_default()
}

/// Quotes a text as review format 1 did. The old ids hash the result, so this must not change.
fn quotation(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let shown = escape::visible(&super::format_1_redaction::redact(&line));
    match shown.char_indices().nth(600) {
        Some((end, _)) => format!("{}…", &shown[..end]),
        None => shown,
    }
}

impl Resolver<'_> {
    fn line(&self, id: &str) -> Option<&Verdict> {
        self.lines.get(id).copied()
    }

    fn on_text(&self, text: &Finding) -> Option<&Verdict> {
        if let Some(stored) = &text.content_id {
            return self.line(stored);
        }
        let content = match &text.surroundings {
            Some(excerpt) => fingerprint([
                &quotation(excerpt),
                text.context.as_deref().unwrap_or_default(),
            ]),
            None => fingerprint([quotation(text.passage.as_deref()?)]),
        };
        let place = match text.source {
            Source::Endpoint => text.site.as_deref()?,
            Source::Readme => text.place.strip_prefix("https://")?,
            // The release that wrote format 1 read no package's source.
            Source::PackageCode | Source::PackageName => return None,
        };
        self.line(&format!("h-{}", fingerprint([&content, place])))
    }

    /// The verdict on an undescribed field. A described field needs no mapping, since its id has not changed.
    fn on_credential(&self, field: &Finding, is_first: bool) -> Option<&Verdict> {
        let verdict = self
            .line(field.content_id.as_ref()?)
            .filter(|_| !is_described(field))?;
        self.was_shown(verdict, field, None, is_first)
            .then_some(verdict)
    }

    fn on_owner(&self, field: &Finding, is_first: bool) -> Option<&Verdict> {
        let (content_id, site) = (field.content_id.as_deref()?, field.site.as_deref()?);
        let with =
            |issuer: &str| self.line(&format!("o-{}", fingerprint([content_id, site, issuer])));
        let is_known = field.service_known == Some(true);
        let named_by_tool = field
            .service
            .as_deref()
            .filter(|_| field.service_named_by == Some(NamedBy::Tool));
        // The old rules may have found no issuer in this tool. But they never missed a known issuer, so a verdict
        // without one counts for a known issuer only if it was about this very tool.
        let is_about_this_tool = |verdict: &&Verdict| {
            verdict
                .about
                .as_deref()
                .is_some_and(|about| about.contains(&format!(" {} ", tool_of(field))))
        };
        let without_issuer = || with("").filter(|verdict| !is_known || is_about_this_tool(verdict));
        // The old rules may also have taken another vendor that the tool mentions for the issuer.
        let with_another_issuer = || {
            if named_by_tool.is_some() && is_known {
                return None;
            }
            let in_name: Vec<_> = self
                .vendors
                .in_name(&words::of_name(tool_of(field)))
                .collect();
            let in_description = self
                .vendors
                .in_prose(field.context.as_deref().unwrap_or_default());
            let mut mentioned = in_name
                .into_iter()
                .chain(in_description.into_iter().map(|(vendor, _)| vendor));
            mentioned.find_map(|vendor| with(&vendor.name))
        };
        let verdict = with(named_by_tool.unwrap_or_default())
            .or_else(without_issuer)
            .or_else(with_another_issuer)?;
        self.was_shown(verdict, field, field.service_named_by, is_first)
            .then_some(verdict)
    }

    /// Whether `field` is the one that the verdict's row showed. `is_first` says that no earlier field of its tool has
    /// the same name and description.
    fn was_shown(
        &self,
        verdict: &Verdict,
        field: &Finding,
        named_by: Option<NamedBy>,
        is_first: bool,
    ) -> bool {
        let tool_matters = !is_described(field) && !named_by.is_some_and(NamedBy::is_in_field);
        let shown = verdict
            .about
            .as_ref()
            .and_then(|about| self.shown.get(about));
        match shown.filter(|_| !is_described(field)) {
            Some((_, id)) if tool_matters => *id == field.id,
            Some((pointer, _)) => *pointer == field.pointer,
            // The server that its row showed is gone, so there is nothing to compare this tool with.
            None if tool_matters && verdict.about.is_some() => false,
            None => is_first,
        }
    }
}
