//! What a reviewer can fill in, and the stamp that tells what they typed from what the export had put there.

use anyhow::{Context, Result, bail};

use super::dates;
use super::row::SheetRow;
use crate::judge::rules::Vendors;
use crate::model::disclosure::FollowUp;
use crate::model::review::Review;
use crate::tables::reviewed::ReviewItem;
use crate::text::{decode, fingerprint, pattern, shorten, words};

const YES: [&str; 11] = [
    "confirm",
    "confirmed",
    "yes",
    "y",
    "true",
    "확인",
    "확정",
    "승인",
    "예",
    "네",
    "맞음",
];
const NO: [&str; 11] = [
    "reject",
    "rejected",
    "no",
    "n",
    "false",
    "거부",
    "기각",
    "반려",
    "아니오",
    "아니요",
    "아님",
];
const UNSURE: [&str; 8] = [
    "unsure",
    "not sure",
    "uncertain",
    "unclear",
    "?",
    "모름",
    "불확실",
    "보류",
];
const TICKS: [&str; 6] = ["x", "1", "feature", "featured", "✓", "✔"];
const NO_SERVICE: [&str; 7] = ["unknown", "n/a", "na", "unsure", "tbd", "모름", "불명"];
/// The columns that each have a hash in the stamp, after the hash of the row's keys. Stamps depend on this order.
pub const STAMPED: [&str; 8] = [
    "verdict",
    "service",
    "note",
    "reviewer",
    "notified_on",
    "hold_until",
    "reply",
    "feature",
];
/// The columns that say what a row is about. The stamp ends with one hash of them all, in this order.
pub const SHOWN: [&str; 14] = [
    "id",
    "finding",
    "question",
    "field",
    "quotation",
    "tool",
    "context",
    "server",
    "place",
    "pointer",
    "evidence",
    "link",
    "covers",
    "judged",
];
const MARK_LENGTH: usize = 6;
/// Well below the length at which a workbook cuts a cell.
const GIST_LENGTH: usize = 10_000;

#[derive(Default)]
pub struct Answers {
    pub verdict: Option<Review>,
    pub service: Option<String>,
    pub note: Option<String>,
    pub reviewer: Option<String>,
    pub follow_up: FollowUp,
}

fn word_of(cell: &str) -> String {
    words::normalise(cell).trim_end_matches('.').to_lowercase()
}

/// `#REF!` and `#N/A` in any language, LibreOffice's `Err:502`, and the `####` of a column that is too narrow.
fn is_an_error(cell: &str) -> bool {
    pattern!(r"^(#[¡¿]?\p{Lu}[\p{Lu}0-9/._ ]*[!?]?|#{2,}|(Err|Fehler): ?[0-9]{3})$").is_match(cell)
}

/// Refuses a cell whose bytes did not decode, unless the export itself wrote the cell that way.
pub fn check_decoded(entry: &SheetRow, column: &str) -> Result<()> {
    let cell = entry.cell(column);
    let was_exported =
        || RowFingerprint::of(entry).is_some_and(|stamp| stamp.was_exported(column, cell));
    if decode::is_garbled(cell) && !was_exported() {
        bail!(
            "the cell under `{column}` is not in UTF-8; save the sheet as .xlsx, or as CSV in UTF-8"
        );
    }
    Ok(())
}

pub fn verdict_of(entry: &SheetRow) -> Result<Option<Review>> {
    check_decoded(entry, "verdict")?;
    Ok(match word_of(entry.cell("verdict")).as_str() {
        "" => None,
        word if YES.contains(&word) => Some(Review::Confirmed),
        word if NO.contains(&word) => Some(Review::Rejected),
        word if UNSURE.contains(&word) => Some(Review::Unsure),
        word => bail!(
            "`{}` is no verdict; write confirm, reject or unsure, or leave it empty",
            shorten(word, 40)
        ),
    })
}

pub fn is_featured(entry: &SheetRow) -> Result<bool> {
    check_decoded(entry, "feature")?;
    match word_of(entry.cell("feature")).as_str() {
        word if YES.contains(&word) || TICKS.contains(&word) => Ok(true),
        word if NO.contains(&word) || ["", "0"].contains(&word) => Ok(false),
        word => bail!(
            "`{}` under `feature` is neither yes nor no",
            shorten(word, 40)
        ),
    }
}

/// The service that the row names, spelled as in the rules if they know it.
pub fn service_of(entry: &SheetRow, vendors: &Vendors) -> Option<String> {
    let name = entry.cell("service").to_lowercase();
    let known = vendors.named(&name).map(|vendor| vendor.name.clone());
    known.or(Some(name)).filter(|name| !name.is_empty())
}

impl Answers {
    pub fn of(entry: &SheetRow, vendors: &Vendors) -> Result<Self> {
        for column in STAMPED {
            check_decoded(entry, column)?;
        }
        if let Some(column) = STAMPED
            .iter()
            .find(|column| is_an_error(entry.cell(column)))
        {
            bail!(
                "`{}` under `{column}` is a spreadsheet's error; mend the cell or empty it",
                shorten(entry.cell(column), 40)
            );
        }
        // A reply needs a letter, since a spreadsheet's lookup formula gives 0 for an empty cell.
        if !entry.cell("reply").is_empty() && !entry.cell("reply").contains(char::is_alphabetic) {
            bail!(
                "`{}` under `reply` has no words, and would be published",
                shorten(entry.cell("reply"), 40)
            );
        }
        let text = |column| Some(entry.cell(column).to_owned()).filter(|text| !text.is_empty());
        let date = |column| {
            let date = text(column).map(|text| dates::parse(&text)).transpose();
            date.with_context(|| format!("under `{column}`"))
        };
        let service = service_of(entry, vendors);
        let names_nobody = |name: &&String| {
            !name.contains(char::is_alphabetic)
                || name.contains('?')
                || NO_SERVICE.contains(&name.as_str())
        };
        if let Some(doubt) = service.as_ref().filter(names_nobody) {
            bail!(
                "`{}` is no service; name the issuer, write own, or leave it empty",
                shorten(doubt, 40)
            );
        }
        let feature = is_featured(entry)?;
        Ok(Self {
            verdict: verdict_of(entry)?,
            service,
            note: text("note"),
            reviewer: text("reviewer"),
            follow_up: FollowUp {
                notified_on: date("notified_on")?,
                operators: None,
                hold_until: date("hold_until")?,
                reply: text("reply"),
                feature,
            },
        })
    }

    /// The cells of [`STAMPED`].
    pub fn cells(&self) -> [String; 8] {
        let follow_up = &self.follow_up;
        let cells = [
            self.verdict.map(|verdict| verdict.to_string()),
            self.service.clone(),
            self.note.clone(),
            self.reviewer.clone(),
            follow_up.notified_on.map(|day| day.to_string()),
            follow_up.hold_until.map(|day| day.to_string()),
            follow_up.reply.clone(),
            follow_up.feature.then(|| "yes".to_owned()),
        ];
        cells.map(Option::unwrap_or_default)
    }
}

/// A short hash of each cell as it was exported.
pub struct RowFingerprint(Vec<String>);

/// A short hash of a cell. Spaces and line ends do not count, since saving changes them.
fn mark_of(cell: &str) -> String {
    let shown = crate::text::escape::visible(cell);
    fingerprint(shown.split_whitespace())[..MARK_LENGTH].to_owned()
}

fn mark_of_keys(item: &ReviewItem) -> String {
    mark_of(item.keys.as_deref().unwrap_or_default())
}

/// A cell's ASCII letters and digits in lower case, which survive any spreadsheet and any code page.
pub fn gist_of(cell: &str) -> String {
    let shown = crate::text::escape::visible(cell).to_ascii_lowercase();
    shown
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(GIST_LENGTH)
        .collect()
}

fn mark_of_shown(cells: [&str; SHOWN.len()]) -> String {
    mark_of(&cells.map(gist_of).join("-"))
}

impl RowFingerprint {
    pub fn text(item: &ReviewItem, answers: &Answers, shown: [&str; SHOWN.len()]) -> String {
        let marks = answers.cells().map(|cell| mark_of(&cell));
        format!(
            "s-{}-{}-{}",
            mark_of_keys(item),
            marks.join("-"),
            mark_of_shown(shown)
        )
    }

    /// Reads a row's stamp. The stamps of earlier releases lack the last hash.
    pub fn of(entry: &SheetRow) -> Option<Self> {
        let marks = entry.cell("stamp").strip_prefix("s-")?.split('-');
        let stamp = Self(marks.map(str::to_owned).collect());
        (STAMPED.len() + 1..=STAMPED.len() + 2)
            .contains(&stamp.0.len())
            .then_some(stamp)
    }

    /// Whether the row still shows what it was exported with. `None` when the stamp cannot tell.
    pub fn shows_the_same_as(&self, entry: &SheetRow) -> Option<bool> {
        let mark = self.0.get(STAMPED.len() + 1)?;
        Some(*mark == mark_of_shown(SHOWN.map(|column| entry.cell(column))))
    }

    pub fn covers_the_same_as(&self, item: &ReviewItem) -> bool {
        self.0[0] == mark_of_keys(item)
    }

    pub fn was_exported(&self, column: &str, cell: &str) -> bool {
        let index = STAMPED.iter().position(|stamped| *stamped == column);
        index.is_some_and(|index| self.0[1 + index] == mark_of(cell))
    }
}
