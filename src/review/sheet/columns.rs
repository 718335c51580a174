//! The columns of a sheet, and what each shows of a row of the queue.

use super::answers::{Answers, RowFingerprint, SHOWN};
use crate::disclosure::verdicts::Verdicts;
use crate::model::kind::Kind;
use crate::model::registry;
use crate::model::review::Review;
use crate::tables::reviewed::ReviewItem;
use crate::text::secrets;

type Column = (&'static str, fn(&Row) -> String);

/// In the order in which a reviewer needs them. A sheet is read by its headings, so the order is free to change.
pub const COLUMNS: [Column; 29] = [
    // These two stay in view while the rest scrolls.
    ("id", |row| text(&row.item.id)),
    ("verdict", |row| text(&row.answers.verdict)),
    // What is asked.
    ("finding", |row| row.item.question.to_string()),
    ("question", |row| {
        text(&row.item.question.definition().question)
    }),
    ("server", |row| text(&row.item.server)),
    ("tool", |row| text(&row.item.tool)),
    ("field", |row| text(&row.item.field)),
    ("quotation", |row| text(&row.item.quotation)),
    ("context", |row| text(&row.item.context)),
    ("evidence", |row| text(&row.item.evidence)),
    // The rest of the answer.
    ("service", |row| text(&row.answers.service)),
    ("note", |row| text(&row.answers.note)),
    ("reviewer", |row| text(&row.answers.reviewer)),
    ("judged", |row| row.judged.clone()),
    // Where to look when in doubt.
    ("listing", |row| text(&row.item.listing)),
    ("link", |row| row.link()),
    ("website", |row| redacted(&row.item.website)),
    ("repository", |row| redacted(&row.item.repository)),
    ("place", |row| place_of(row.item)),
    ("source", |row| text(&row.item.source)),
    ("pointer", |row| text(&row.item.pointer)),
    ("required", |row| text(&row.item.required.map(yes_or_no))),
    ("copies", |row| row.item.copies.unwrap_or(1).to_string()),
    ("covers", |row| text(&row.item.covers)),
    // What follows a verdict.
    ("notified_on", |row| {
        text(&row.answers.follow_up.notified_on)
    }),
    ("hold_until", |row| text(&row.answers.follow_up.hold_until)),
    ("reply", |row| text(&row.answers.follow_up.reply)),
    ("feature", |row| {
        text(&row.answers.follow_up.feature.then_some("yes"))
    }),
    ("stamp", |row| row.stamp()),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    COLUMNS.iter().map(|(name, _)| *name)
}

/// An item of the queue, with what reviewers have said of it.
pub struct Row<'r> {
    item: &'r ReviewItem,
    answers: Answers,
    judged: String,
    /// Where the listings can be looked up.
    registry: &'r str,
}

impl<'r> Row<'r> {
    pub fn new(item: &'r ReviewItem, verdicts: &Verdicts, registry: &'r str) -> Self {
        let decision = verdicts.decide(item.all_keys());
        let given = decision
            .latest()
            .filter(|_| item.review != Review::Unreviewed && !decision.is_disputed());
        let answers = Answers {
            verdict: given.map(|given| given.verdict),
            service: given
                .and(decision.service())
                .map(str::to_owned)
                .or(item.service.clone()),
            note: given.and_then(|given| given.note.clone()),
            reviewer: given.map(|given| given.reviewer.clone()),
            follow_up: decision.follow_up(None),
        };
        Self {
            item,
            answers,
            judged: decision.summary(),
            registry,
        }
    }

    pub fn cells(&self) -> [String; COLUMNS.len()] {
        COLUMNS.map(|(_, value_of)| value_of(self))
    }

    fn cell(&self, column: &str) -> String {
        let found = COLUMNS.iter().find(|(name, _)| *name == column);
        found.map_or_else(String::new, |(_, value_of)| value_of(self))
    }

    /// An endpoint's URL shows nothing in a browser, so its row links to the listing instead.
    fn link(&self) -> String {
        let place = place_of(self.item);
        if self.item.question == Kind::PackageName || place.starts_with("https://github.com/") {
            place
        } else {
            registry::page_of(self.registry, &text(&self.item.server))
        }
    }

    fn stamp(&self) -> String {
        let shown = SHOWN.map(|column| self.cell(column));
        RowFingerprint::text(
            self.item,
            &self.answers,
            shown.each_ref().map(String::as_str),
        )
    }
}

pub fn place_of(item: &ReviewItem) -> String {
    redacted(&item.place)
}

fn text(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn redacted(url: &Option<String>) -> String {
    secrets::redact(&text(url)).into_owned()
}

fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}
