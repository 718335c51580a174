//! Turns the rows of a sheet into lines of the review file.
//! Only the word under `verdict` is a verdict, and a cell that is unchanged since the export adds nothing.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;

use super::alignment::Alignment;
use super::answers::{self, Answers, RowFingerprint, STAMPED};
use super::read::Sheet;
use super::row::SheetRow;
use crate::disclosure::decision::Decision;
use crate::disclosure::verdict::{ANOTHER_SERVICE, NO_CREDENTIAL, OWN_SERVICE, Verdict};
use crate::disclosure::verdicts::Verdicts;
use crate::judge::review_ids;
use crate::judge::rules::Vendors;
use crate::model::disclosure::FollowUp;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::tables::reviewed::ReviewItem;
use crate::text::shorten;

const BAD_ROWS_NAMED: usize = 20;

/// Who judged the rows that name nobody.
pub enum Reviewer {
    /// The name that `--reviewer` gave, which also outranks one that the export put there.
    Given(String),
    Login(String),
    /// Any reviewer. It serves only to ask whether a sheet has been imported.
    Anybody,
}

pub struct Import<'i> {
    pub items: &'i [ReviewItem],
    pub vendors: &'i Vendors,
    pub reviewer: Reviewer,
    pub today: NaiveDate,
}

#[derive(Default)]
pub struct Imported<'i> {
    pub lines: Vec<Verdict>,
    /// The rows that said something new.
    pub judged: Vec<(usize, &'i ReviewItem)>,
    pub warnings: Vec<String>,
    /// Whether something was typed into a row that has no verdict.
    has_unjudged_typing: bool,
}

/// A line of the review file, and whether its row gave this verdict directly or only implies it.
struct Line {
    verdict: Verdict,
    is_implied: bool,
}

/// One row of the sheet, with the item of the queue that it is about.
struct FilledRow<'j> {
    entry: &'j SheetRow,
    item: &'j ReviewItem,
    answers: Answers,
    stamp: Option<RowFingerprint>,
}

impl FilledRow<'_> {
    /// Whether the reviewer changed this cell. Without a stamp, whether it holds anything.
    fn is_typed(&self, column: &str) -> bool {
        let cells = self.answers.cells();
        let cell = STAMPED
            .iter()
            .zip(&cells)
            .find(|(name, _)| **name == column);
        cell.is_some_and(|(_, cell)| match &self.stamp {
            Some(stamp) => self.entry.has(column) && !stamp.was_exported(column, cell),
            None => !cell.is_empty(),
        })
    }

    /// `standing`, with what the reviewer changed.
    fn follow_up(&self, standing: FollowUp) -> FollowUp {
        let typed = self.answers.follow_up.clone();
        // A notice counts for the operators that the row covers now, and for none that lists the finding later.
        let covered = self
            .item
            .operators
            .iter()
            .flat_map(|it| it.split_whitespace())
            .map(str::to_owned);
        let (notified_on, operators) =
            if self.is_typed("notified_on") && typed.notified_on != standing.notified_on {
                (
                    typed.notified_on,
                    typed.notified_on.map(|_| covered.collect()),
                )
            } else {
                (standing.notified_on, standing.operators)
            };
        FollowUp {
            notified_on,
            operators,
            hold_until: if self.is_typed("hold_until") {
                typed.hold_until
            } else {
                standing.hold_until
            },
            reply: if self.is_typed("reply") {
                typed.reply
            } else {
                standing.reply
            },
            feature: if self.is_typed("feature") {
                typed.feature
            } else {
                standing.feature
            },
        }
    }

    /// The question as the sheet showed it. New rules or a colleague's verdict may have changed the item's kind since.
    fn question(&self) -> Kind {
        let shown = self.entry.cell("finding").parse().ok();
        let is_about_the_owner =
            |question: &Kind| matches!(question, Kind::ThirdParty | Kind::UnknownOwner);
        shown
            .filter(|shown| is_about_the_owner(shown) && is_about_the_owner(&self.item.question))
            .unwrap_or(self.item.question)
    }
}

impl<'i> Import<'i> {
    /// All that the sheet adds to `known`, or an error that names its bad rows.
    pub fn lines(&self, sheet: &Sheet, known: &Verdicts) -> Result<Imported<'i>> {
        let mut items = HashMap::<_, Vec<_>>::new();
        for item in self.items {
            for key in item.all_keys() {
                items.entry(key).or_default().push(item);
            }
        }
        let mut imported = Imported::default();
        let ignored = sheet.ignored_columns.iter();
        imported
            .warnings
            .extend(ignored.map(|name| format!("the column `{name}` is ignored")));
        let alignment = Alignment::of(self.items);
        let mut lines = Lines::default();
        let mut bad_rows = Vec::new();
        for entry in &sheet.entries {
            let item = items
                .get(entry.cell("id").to_lowercase().as_str())
                .and_then(|items| shown_by(entry, items));
            let added = self
                .of_entry(entry, item, known, &mut imported)
                .and_then(|new| {
                    if !new.is_empty() {
                        alignment.check(entry)?;
                    }
                    imported.judged.extend(
                        item.filter(|_| !new.is_empty())
                            .map(|item| (entry.row, item)),
                    );
                    lines.add(entry.row, new)
                });
            if let Err(why) = added {
                bad_rows.push(format!("row {}: {why:#}", entry.row));
            }
        }
        if bad_rows.len() > BAD_ROWS_NAMED {
            let more = bad_rows.split_off(BAD_ROWS_NAMED).len();
            bad_rows.push(format!("and {more} more"));
        }
        if !bad_rows.is_empty() {
            bail!("nothing was imported:\n{}", bad_rows.join("\n"));
        }
        imported.lines = lines
            .0
            .into_values()
            .map(|(_, line)| line.verdict)
            .collect();
        Ok(imported)
    }

    /// Whether anything that was typed into `sheet` is not in the review file, and would be lost with the sheet.
    pub fn would_lose(&self, sheet: &Sheet, known: &Verdicts) -> bool {
        let is_typed_in = |entry: &SheetRow| {
            let stamp = RowFingerprint::of(entry);
            let is_a_remark = entry.cell("id").is_empty() && !entry.is_empty();
            is_a_remark || stamp.and_then(|stamp| stamp.shows_the_same_as(entry)) == Some(false)
        };
        let is_all_imported =
            |imported: Imported| imported.lines.is_empty() && !imported.has_unjudged_typing;
        sheet.has_other_text
            || !sheet.ignored_columns.is_empty()
            || sheet.entries.iter().any(is_typed_in)
            || !self.lines(sheet, known).is_ok_and(is_all_imported)
    }

    fn of_entry(
        &self,
        entry: &SheetRow,
        item: Option<&ReviewItem>,
        known: &Verdicts,
        imported: &mut Imported,
    ) -> Result<Vec<Line>> {
        // A good example accuses nobody, so featuring it counts as confirming it.
        let is_a_chosen_example =
            item.is_some_and(|it| it.question == Kind::GoodExample) && answers::is_featured(entry)?;
        let Some(review) =
            answers::verdict_of(entry)?.or(is_a_chosen_example.then_some(Review::Confirmed))
        else {
            if let Some(column) = self.typed_without_verdict(entry, item) {
                imported.has_unjudged_typing = true;
                imported.warnings.push(format!(
                    "row {} has a `{column}` but no verdict, so it adds nothing",
                    entry.row
                ));
            }
            return Ok(Vec::new());
        };
        answers::check_decoded(entry, "id")?;
        let item = item.with_context(|| {
            format!(
                "this census has no item `{}`",
                shorten(entry.cell("id"), 40)
            )
        })?;
        let judged = FilledRow {
            entry,
            item,
            answers: Answers::of(entry, self.vendors)?,
            stamp: RowFingerprint::of(entry),
        };
        if judged.answers.service.is_some() && item.owner_id.is_none() {
            bail!("a service can be set only for a field");
        }
        let is_no_credential = judged.answers.service.as_deref() == Some(NO_CREDENTIAL);
        if is_no_credential && (judged.question() != Kind::ThirdParty || review == Review::Unsure) {
            bail!(
                "`{NO_CREDENTIAL}` under `service` says that a `third_party` row is no credential; here, leave it empty"
            );
        }
        let review = if is_no_credential {
            Review::Rejected
        } else {
            review
        };
        let decision = known.decide(item.all_keys());
        let verdict = self.verdict(&judged, review, &decision);
        let lines = self.new_lines(&judged, verdict, &decision, known);
        if let Some(promised) = decision.promised_until(None)
            && judged.is_typed("hold_until")
            && judged.answers.follow_up.hold_until < Some(promised)
        {
            imported.warnings.push(format!(
                "row {}: a letter promised a hold until {promised}, and that stands",
                entry.row
            ));
        }
        if !lines.is_empty()
            && judged
                .stamp
                .is_some_and(|stamp| !stamp.covers_the_same_as(item))
        {
            bail!(
                "it no longer covers what it did when the sheet was written; export the queue again"
            );
        }
        Ok(lines)
    }

    fn typed_without_verdict(
        &self,
        entry: &SheetRow,
        item: Option<&ReviewItem>,
    ) -> Option<&'static str> {
        let stamp = RowFingerprint::of(entry);
        let service = answers::service_of(entry, self.vendors);
        let is_typed = |column: &&str| {
            let cell = if *column == "service" {
                service.as_deref().unwrap_or_default()
            } else {
                entry.cell(column)
            };
            let was_exported = match &stamp {
                Some(stamp) => stamp.was_exported(column, cell),
                None => *column == "service" && item.is_some_and(|item| item.service == service),
            };
            !cell.is_empty() && !was_exported
        };
        [
            "service",
            "notified_on",
            "hold_until",
            "reply",
            "feature",
            "note",
            "reviewer",
        ]
        .into_iter()
        .find(is_typed)
    }

    /// The verdict that the row gives. Its id is filled in later.
    fn verdict(&self, judged: &FilledRow, review: Review, decision: &Decision) -> Verdict {
        let FilledRow { item, answers, .. } = judged;
        let named = answers.reviewer.as_deref();
        let reviewer = match &self.reviewer {
            Reviewer::Given(name) => named
                .filter(|_| judged.is_typed("reviewer"))
                .unwrap_or(name),
            Reviewer::Login(name) => named.unwrap_or(name),
            Reviewer::Anybody => "",
        };
        let unnamed = (review == Review::Confirmed).then(|| ANOTHER_SERVICE.to_owned());
        let issuer = item
            .service
            .clone()
            .or(unnamed)
            .filter(|_| judged.question() == Kind::ThirdParty);
        let about = [&item.server, &item.tool, &item.field]
            .into_iter()
            .flatten()
            .cloned();
        let mut verdict = Verdict {
            answers_both: match judged.question() {
                Kind::ThirdParty => true,
                // A named issuer applies only to the field that the row showed, and not to that field's copies.
                Kind::Credential => answers
                    .service
                    .as_deref()
                    .is_none_or(|it| it == OWN_SERVICE),
                _ => false,
            },
            service: answers
                .service
                .clone()
                .filter(|it| it != NO_CREDENTIAL)
                .or(issuer),
            note: answers.note.clone(),
            about: Some(shorten(&Vec::from_iter(about).join(" "), 300)),
            follow_up: judged.follow_up(decision.noted()),
            ..Verdict::new("", review, reviewer, self.today)
        };
        let is_untouched =
            judged.stamp.is_some() && !judged.is_typed("verdict") && !judged.is_typed("service");
        let repeated = decision.standing.iter().find(|old| {
            old.is_by(reviewer) && (old.verdict, &old.service) == (review, &verdict.service)
        });
        // Adding a date or a reply is not a new verdict, so the standing one keeps its reviewer, date and note.
        if let Some(standing) = decision.latest().filter(|_| is_untouched).or(repeated) {
            verdict.answers_both = standing.answers_both || (verdict.answers_both && !is_untouched);
            verdict.verdict = standing.verdict;
            verdict.service.clone_from(&standing.service);
            verdict.reviewer.clone_from(&standing.reviewer);
            verdict.date = standing.date;
            if !judged.is_typed("note") {
                verdict.note.clone_from(&standing.note);
            }
        } else if decision.latest().is_none() {
            let FollowUp {
                notified_on,
                operators,
                ..
            } = verdict.follow_up;
            verdict.follow_up = FollowUp {
                notified_on,
                operators,
                ..answers.follow_up.clone()
            };
        }
        verdict
    }

    fn is_news(&self, new: &Verdict, decision: &Decision) -> bool {
        let says_the_same = |old: &Verdict| {
            (matches!(self.reviewer, Reviewer::Anybody) || old.is_by(&new.reviewer))
                && (old.verdict, &old.service) == (new.verdict, &new.service)
                && (old.answers_both || !new.answers_both)
                && (new.note.is_none() || old.note == new.note)
        };
        !decision.standing.iter().any(says_the_same) || decision.noted() != new.follow_up
    }

    /// The lines that a row adds: one for each id that it covers, and those for any second question that it answers.
    fn new_lines(
        &self,
        judged: &FilledRow,
        verdict: Verdict,
        decision: &Decision,
        known: &Verdicts,
    ) -> Vec<Line> {
        let item = judged.item;
        let bare = Verdict {
            service: None,
            answers_both: false,
            follow_up: FollowUp::default(),
            ..verdict.clone()
        };
        let mut own = verdict.clone();
        let mut implied = Vec::new();
        if let (Some(credential_ids), Some(owner_id)) = (&item.credential_id, &item.owner_id) {
            let question = judged.question();
            if matches!(question, Kind::Credential | Kind::GoodExample) {
                // Whose key it is, and whether to quote it, is judged for the field that the row showed.
                own.service = None;
                if verdict.service.is_some() {
                    let follow_up = judged.follow_up(known.decide([owner_id]).noted());
                    implied.push((
                        owner_id.clone(),
                        Verdict {
                            follow_up,
                            ..verdict.clone()
                        },
                    ));
                }
            }
            if question == Kind::Credential && judged.is_typed("feature") {
                implied.push((review_ids::example(owner_id), own.clone()));
            }
            for id in credential_ids.split_whitespace() {
                let was_rejected = known.decide([id]).review() == Review::Rejected;
                if question == Kind::UnknownOwner
                    && (verdict.verdict == Review::Rejected || was_rejected)
                {
                    implied.push((id.to_owned(), bare.clone()));
                }
                let is_no_credential = judged.answers.service.as_deref() == Some(NO_CREDENTIAL);
                let takes_that_back = was_rejected
                    && judged.is_typed("verdict")
                    && verdict.verdict == Review::Confirmed;
                if question == Kind::ThirdParty && (is_no_credential || takes_that_back) {
                    implied.push((id.to_owned(), bare.clone()));
                }
            }
        }
        implied.retain(|(id, verdict)| self.is_news(verdict, &known.decide([id])));
        let is_news = self.is_news(&own, decision);
        let keys = item
            .keys()
            .filter(|_| is_news)
            .map(|id| Line::new(id, own.clone()));
        let implied = implied.into_iter().map(|(id, verdict)| Line {
            is_implied: true,
            ..Line::new(&id, verdict)
        });
        keys.chain(implied).collect()
    }
}

/// The item that a row shows. The queue and the sample can share an id, so the stamp and the kind decide.
fn shown_by<'i>(entry: &SheetRow, items: &[&'i ReviewItem]) -> Option<&'i ReviewItem> {
    let stamp = RowFingerprint::of(entry);
    let differences = |item: &&ReviewItem| {
        let covers_another = stamp
            .as_ref()
            .is_some_and(|stamp| !stamp.covers_the_same_as(item));
        (
            covers_another,
            entry.cell("finding") != item.question.to_string(),
        )
    };
    items.iter().copied().min_by_key(differences)
}

impl Line {
    fn new(id: &str, verdict: Verdict) -> Self {
        Self {
            verdict: Verdict {
                id: id.to_owned(),
                ..verdict
            },
            is_implied: false,
        }
    }
}

/// The lines to import, keyed by id and reviewer, each with the number of its row.
#[derive(Default)]
struct Lines(BTreeMap<(String, String), (usize, Line)>);

impl Lines {
    /// A row's own answer outranks what another row only implies.
    fn add(&mut self, row: usize, new: Vec<Line>) -> Result<()> {
        for line in new {
            let verdict = &line.verdict;
            let key = (verdict.id.clone(), verdict.reviewer.to_lowercase());
            if let Some((other_row, other)) = self.0.get(&key) {
                if line.is_implied && !other.is_implied {
                    continue;
                }
                let differs = (other.verdict.verdict, &other.verdict.service)
                    != (verdict.verdict, &verdict.service);
                if differs && line.is_implied == other.is_implied {
                    bail!("it contradicts row {other_row}, which is about the same thing");
                }
            }
            self.0.insert(key, (row, line));
        }
        Ok(())
    }
}
