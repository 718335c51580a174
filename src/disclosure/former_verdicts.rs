//! Finds the verdicts of review format 1 on a field. Its ids depended on the rules, and one could stand for several
//! fields; such a verdict goes to the field that its row showed.

use std::collections::{HashMap, HashSet};

use super::verdicts::{Verdict, Verdicts};
use crate::judge::credential::owner::{NamedBy, Owner};
use crate::judge::located::{LONGEST_QUOTATION, Located, name_of};
use crate::judge::review_ids;
use crate::judge::rules::Vendors;
use crate::judge::server::Opened;
use crate::judge::tool::Tool;
use crate::text::{head_of, shorten, words};

struct Shown {
    pointer: String,
    credential_id: String,
}

pub struct FormerVerdicts<'f> {
    verdicts: &'f Verdicts,
    vendors: &'f Vendors,
    /// The `about` of each line of format 1, and the servers that those begin with.
    abouts: HashSet<&'f str>,
    servers: HashSet<&'f str>,
    /// The undescribed field that each line's row showed, keyed by the line's `about`.
    shown: HashMap<String, Shown>,
}

impl<'f> FormerVerdicts<'f> {
    pub fn new(verdicts: &'f Verdicts, vendors: &'f Vendors) -> Self {
        let lines = verdicts.lines().iter().filter(|line| line.is_of_format_1());
        let abouts: HashSet<_> = lines.filter_map(|line| line.about.as_deref()).collect();
        let servers = abouts
            .iter()
            .filter_map(|about| about.split(' ').next())
            .collect();
        Self {
            verdicts,
            vendors,
            abouts,
            servers,
            shown: HashMap::new(),
        }
    }

    /// Whether a row of format 1 showed this server, whose tools must then be given to [`Self::add_tools`].
    pub fn has_shown(&self, server: &str) -> bool {
        self.servers.contains(server)
    }

    pub fn add_tools(&mut self, server: &str, tools: &[String]) {
        for tool in tools.iter().map(|text| Tool::parse(text)) {
            let opened = Opened::new(&tool);
            let (fields, _) = opened.fields();
            for field in fields
                .iter()
                .filter(|field| !review_ids::is_described(field))
            {
                let about = shorten(&format!("{server} {} {}", name_of(&tool), field.name), 300);
                if self.abouts.contains(about.as_str()) {
                    self.shown.entry(about).or_insert_with(|| Shown {
                        pointer: field.pointer.clone(),
                        credential_id: review_ids::credential(&tool, field),
                    });
                }
            }
        }
    }

    /// The id of a verdict on "is this a credential?". That of a described field has not changed.
    pub fn on_credential(&self, located: &Located) -> Option<String> {
        if review_ids::is_described(located.field) {
            return None;
        }
        let verdict = self.verdicts.get(&located.former_id)?;
        self.was_shown(verdict, located, None)
            .then(|| verdict.id.clone())
    }

    /// The id of a verdict on "whose is it?".
    pub fn on_owner(&self, located: &Located, site: &str, owner: &Owner) -> Option<String> {
        let verdicts = self.verdicts;
        if verdicts.is_empty() {
            return None;
        }
        let with = |issuer: Option<&str>| {
            verdicts.get(&review_ids::format_1::owner(
                &located.former_id,
                site,
                issuer,
            ))
        };
        let tool = located.tool;
        let issuer = owner.issuer();
        let is_known = issuer.is_some_and(|issuer| issuer.vendor.is_some());
        let named_by_tool = issuer.filter(|_| owner.named_by == Some(NamedBy::Tool));

        // Older rules may have found no issuer in the tool, but they never missed a known one on another tool.
        let is_about_this_tool = |verdict: &&Verdict| {
            let about = verdict.about.as_deref().unwrap_or_default();
            about.contains(&format!(" {} ", tool.name))
        };
        let without_issuer =
            || with(None).filter(|verdict| !is_known || is_about_this_tool(verdict));
        // Or they found another one there.
        let with_another_issuer = || {
            if named_by_tool.is_some() && is_known {
                return None;
            }
            let vendors = self.vendors;
            let in_name: Vec<_> = vendors.in_name(&words::of_name(name_of(tool))).collect();
            let in_description = vendors.in_prose(head_of(tool.description(), LONGEST_QUOTATION));
            let mut mentioned = in_name
                .into_iter()
                .chain(in_description.into_iter().map(|(vendor, _)| vendor));
            mentioned.find_map(|vendor| with(Some(&vendor.name)))
        };
        let verdict = with(named_by_tool.map(|issuer| issuer.name.as_str()))
            .or_else(without_issuer)
            .or_else(with_another_issuer)?;
        self.was_shown(verdict, located, owner.named_by)
            .then(|| verdict.id.clone())
    }

    fn was_shown(&self, verdict: &Verdict, located: &Located, named_by: Option<NamedBy>) -> bool {
        let field = located.field;
        let tool_matters =
            !review_ids::is_described(field) && !named_by.is_some_and(NamedBy::is_in_field);
        let shown = verdict
            .about
            .as_ref()
            .and_then(|about| self.shown.get(about));
        match shown.filter(|_| !review_ids::is_described(field)) {
            Some(shown) if tool_matters => {
                shown.credential_id == review_ids::credential(located.tool, field)
            }
            Some(shown) => shown.pointer == field.pointer,
            // The server that its row showed is gone, so there is nothing to compare this tool with.
            None if tool_matters && verdict.about.is_some() => false,
            None => located.is_first_of_its_kind(),
        }
    }
}
