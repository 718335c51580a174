//! What a recheck found changed in one server, for the terminal.

use std::collections::BTreeSet;

use super::text::{or_dash, subject_of};
use crate::disclosure::case::CaseKey;
use crate::judge::lists::ListStatus;
use crate::model::disclosure::State;
use crate::publication::profile::Profile;
use crate::text::escape;

/// A line for each thing that changed between two profiles of a server.
pub fn between(before: Option<&Profile>, now: &Profile) -> Vec<String> {
    let Some(before) = before else {
        let mark = or_dash(&now.score.as_ref().map(|score| score.mark));
        let mut lines = vec![format!("new in the registry; its mark is {mark}")];
        lines.extend(
            now.disclosures
                .iter()
                .map(|row| format!("found: {}", subject_of(row))),
        );
        return lines.iter().map(|line| escape::visible(line)).collect();
    };
    let mut lines = Vec::new();
    for ((what, old), (_, new)) in facts_of(before).into_iter().zip(facts_of(now)) {
        if old != new {
            lines.push(format!("{what}: {old} -> {new}"));
        }
    }
    for (old, new) in before.checks.iter().zip(&now.checks) {
        if old.result != new.result {
            lines.push(format!(
                "{}: {} -> {}",
                new.check_id, old.result, new.result
            ));
        }
    }
    lines.extend(endpoint_changes(before, now));
    if !before.package_tools.is_empty() {
        let added = now
            .package_tools
            .iter()
            .filter(|new| !before.package_tools.iter().any(|old| old.name == new.name));
        lines.extend(added.map(|tool| format!("tool added to {}: {}", tool.identifier, tool.name)));
    }
    for row in &now.disclosures {
        let earlier = before
            .disclosures
            .iter()
            .find(|old| CaseKey::of(old) == CaseKey::of(row));
        let what = match (earlier.map(|old| old.state), row.state) {
            (Some(State::Fixed), State::Fixed) | (_, State::Rejected) => continue,
            (_, State::Fixed) => "fixed",
            (Some(State::Fixed), _) => "back again",
            (None, _) => "found",
            (Some(_), State::Held | State::Named) => "still open",
            (Some(_), State::Unreviewed | State::Unsure) => continue,
        };
        lines.push(format!("{what}: {}", subject_of(row)));
    }
    lines.iter().map(|line| escape::visible(line)).collect()
}

fn facts_of(profile: &Profile) -> [(&'static str, String); 4] {
    let packages = profile.packages.iter().map(|package| {
        let version = package
            .resolved_version
            .as_ref()
            .or(package.version.as_ref());
        format!("{} {}", package.identifier, or_dash(&version))
    });
    [
        ("status", profile.server.status.clone()),
        ("version", or_dash(&profile.server.version)),
        ("packages", Vec::from_iter(packages).join(", ")),
        (
            "mark",
            or_dash(&profile.score.as_ref().map(|score| score.mark)),
        ),
    ]
}

fn endpoint_changes(before: &Profile, now: &Profile) -> Vec<String> {
    let mut lines = Vec::new();
    for new in &now.endpoints {
        let Some(old) = before.endpoints.iter().find(|old| old.url == new.url) else {
            lines.push(format!("new endpoint: {}", new.url));
            continue;
        };
        if old.outcome != new.outcome {
            lines.push(format!(
                "{}: {} -> {}",
                new.url,
                or_dash(&old.outcome),
                or_dash(&new.outcome)
            ));
        }
        if [old, new]
            .iter()
            .any(|it| it.tools_status != Some(ListStatus::Listed))
        {
            continue;
        }
        let fields = |profile: &Profile| -> BTreeSet<String> {
            let own = profile
                .credential_fields
                .iter()
                .filter(|field| field.url.as_ref() == Some(&new.url));
            own.map(|field| format!("{} {}", or_dash(&field.tool), or_dash(&field.pointer)))
                .collect()
        };
        let (old_fields, new_fields) = (fields(before), fields(now));
        lines.extend(
            new_fields
                .difference(&old_fields)
                .map(|field| format!("credential field added: {field}")),
        );
        lines.extend(
            old_fields
                .difference(&new_fields)
                .map(|field| format!("credential field removed: {field}")),
        );
    }
    lines
}
