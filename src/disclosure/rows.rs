//! The tables of review: each question once, and each accusation for each of its servers.

use anyhow::Result;

use super::review_queue::{Group, Queue};
use crate::model::disclosure::{NamingPolicy, State};
use crate::model::review::Review;
use crate::store::Census;
use crate::tables::Folder;
use crate::tables::reviewed::Disclosure;

pub fn write(census: &Census, queue: Queue, folder: &Folder) -> Result<()> {
    let name = &census.manifest.name;
    let policy = NamingPolicy::on(census.manifest.date.date_naive());
    let mut items = folder.writer(name)?;
    let mut rows = Vec::new();
    for group in queue.into_groups() {
        let group = group?;
        items.push(&group.item())?;
        rows.extend(of_group(&group).into_iter().map(|row| row.under(&policy)));
    }
    items.finish()?;
    rows.sort_by(|a, b| a.server.cmp(&b.server));
    folder.write(name, rows)
}

fn of_group(group: &Group) -> Vec<Disclosure> {
    let first = &group.first;
    let (item, follow_up) = (&first.item, &first.follow_up);
    let Some(finding) = item.question.charge() else {
        return Vec::new();
    };
    let state = match item.review {
        Review::Unreviewed => State::Unreviewed,
        Review::Confirmed => State::Held,
        Review::Rejected => State::Rejected,
    };
    let rows = group.by_server.iter().map(|(server, covered)| Disclosure {
        server: Some(server.clone()),
        finding,
        state,
        named: false,
        notified_on: follow_up.notified_on.map(|day| day.to_string()),
        hold_until: follow_up.hold_until.map(|day| day.to_string()),
        fixed_on: None,
        reply: follow_up.reply.clone(),
        feature: follow_up.feature,
        place: covered.place.clone(),
        tool: covered.tools.first().cloned(),
        tools: Some(covered.tools.len()),
        field: item.field.clone(),
        service: item.service.clone(),
        rule: first.rule,
        package: first.package.clone(),
        quotation: item.quotation.clone(),
        id: Some(first.group.clone()),
    });
    rows.collect()
}
