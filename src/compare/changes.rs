//! Every single change between two censuses that were judged by the same rules.

use super::Snapshot;
use super::snapshot::Endpoint;
use crate::model::change::ChangeKind;
use crate::tables::context::Change;

pub fn between(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let of_server = |kind, name: &String| Change {
        server: Some(name.clone()),
        ..Change::of(kind)
    };
    let gone = old
        .servers
        .keys()
        .filter(|name| !new.servers.contains_key(*name));
    let mut changes: Vec<_> = gone
        .map(|name| of_server(ChangeKind::ServerGone, name))
        .collect();
    for (name, after) in &new.servers {
        let Some(before) = old.servers.get(name) else {
            changes.push(of_server(ChangeKind::ServerNew, name));
            continue;
        };
        let has_left_one = before.hosts.iter().any(|host| !after.hosts.contains(host));
        let has_gained_one = after.hosts.iter().any(|host| !before.hosts.contains(host));
        if has_left_one && has_gained_one {
            let old = Some(before.hosts.join(" "));
            let new = Some(after.hosts.join(" "));
            changes.push(Change {
                old,
                new,
                ..of_server(ChangeKind::HostMoved, name)
            });
        }
    }
    for (url, after) in &new.endpoints {
        let found = old
            .endpoints
            .get(url)
            .map(|before| of_endpoint(before, after))
            .unwrap_or_default();
        changes.extend(found.into_iter().map(|change| Change {
            url: Some(url.clone()),
            ..change
        }));
    }
    changes
}

fn of_endpoint(before: &Endpoint, after: &Endpoint) -> Vec<Change> {
    let was_contacted = |it: &Endpoint| it.outcome.is_some_and(|outcome| !outcome.is_skipped());
    let kind = match (before.auth, after.auth) {
        _ if !was_contacted(before) || !was_contacted(after) => None,
        (Some(_), None) => Some(ChangeKind::StoppedAnswering),
        (None, Some(_)) => Some(ChangeKind::BeganAnswering),
        (old, new) => (old != new).then_some(ChangeKind::AuthChanged),
    };
    let state = |it: &Endpoint| {
        it.auth
            .map(|auth| auth.to_string())
            .or(it.outcome.map(|outcome| outcome.to_string()))
    };
    let mut changes = Vec::from_iter(kind.map(|kind| Change {
        old: state(before),
        new: state(after),
        ..Change::of(kind)
    }));
    if before.tools_are_known && after.tools_are_known {
        for (kind, has, lacks) in [
            (ChangeKind::CredentialAdded, after, before),
            (ChangeKind::CredentialRemoved, before, after),
        ] {
            let fields = has.credentials.difference(&lacks.credentials).cloned();
            changes.extend(fields.map(|(tool, pointer)| Change {
                tool: Some(tool),
                pointer: Some(pointer),
                ..Change::of(kind)
            }));
        }
    }
    changes
}
