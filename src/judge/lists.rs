//! What became of each list of an endpoint. A list that failed is unknown, never empty.

use std::collections::HashSet;

use crate::model::attempt::{Attempt, Exchange, List, Step};
use crate::model::failure::Cause;
use crate::model::label::label;
use crate::model::revision::Era;
use crate::parse::paging::{Next, Paging};
use crate::parse::rpc::Answer;
use crate::text::{fingerprint, json, shorten};

const URL_BYTES_A_LIST: usize = 32 << 20;

label! {
    pub enum ListStatus {
        /// Read to its end.
        Listed,
        /// Read or judged in part: it repeated a cursor or passed a limit. The count is of what was kept.
        Cut,
        /// The server does not offer it.
        NotAdvertised,
        /// Not asked for, because an earlier step failed.
        NotAsked,
        /// 401, 402 or 403.
        Refused,
        /// 429 after waiting.
        RateLimited,
        /// 404 within a session.
        SessionLost,
        /// No complete answer in time.
        Timeout,
        /// One reply passed the size limit.
        TooLarge,
        /// An error, or an answer that is no list.
        Failed,
    }
}

impl ListStatus {
    /// Whether we know all that the list holds.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Listed | Self::NotAdvertised)
    }

    pub fn has_count(self) -> bool {
        matches!(self, Self::Listed | Self::Cut)
    }
}

pub struct Listed {
    pub status: ListStatus,
    /// Why it was cut or failed.
    pub note: Option<String>,
    /// The unparsed objects of the list.
    pub items: Vec<String>,
}

impl Listed {
    pub fn of(attempt: &Attempt, list: List, is_advertised: bool) -> Self {
        let listed = Self::as_asked(attempt, list);
        // The list was not advertised and we asked on a guess, so an error only confirms that there is none.
        let was_asked = attempt.first(Step::Page(list)).is_some();
        if !is_advertised && (!was_asked || listed.status == ListStatus::Failed) {
            return Self {
                status: ListStatus::NotAdvertised,
                note: None,
                items: Vec::new(),
            };
        }
        listed
    }

    fn as_asked(attempt: &Attempt, list: List) -> Self {
        let without_items = |status, note| Self {
            status,
            note,
            items: Vec::new(),
        };
        let is_modern =
            attempt.first(Step::Discover).is_some() && attempt.first(Step::Initialized).is_none();
        let mut paging = Paging::new(list, if is_modern { Era::Modern } else { Era::Legacy });
        let mut items: Vec<String> = Vec::new();
        let mut on_earlier_pages = HashSet::new();
        let mut remembered = 0;
        for page in attempt
            .exchanges
            .iter()
            .filter(|exchange| exchange.step == Step::Page(list))
        {
            let result = page.result().unwrap_or_default();
            let Some((found, next)) = paging.take(&result, page.carrier().body.size()) else {
                return without_items(status_of_failed(attempt, page), Some(trouble_of(page)));
            };
            on_earlier_pages.extend(items[remembered..].iter().map(|item| identity(item)));
            remembered = items.len();
            let is_new = |item: &&str| {
                on_earlier_pages.is_empty() || !on_earlier_pages.contains(&identity(item))
            };
            items.extend(
                found
                    .into_iter()
                    .filter(|item| item.starts_with('{'))
                    .filter(is_new)
                    .map(str::to_owned),
            );
            // Each item's row repeats the URL, so a long URL lowers the limit on items.
            let most = URL_BYTES_A_LIST / attempt.url.len().max(1);
            if items.len() > most {
                items.truncate(most);
                return Self {
                    status: ListStatus::Cut,
                    note: Some("the list passed its limit of items".into()),
                    items,
                };
            }
            match next {
                Next::End => {
                    return Self {
                        status: ListStatus::Listed,
                        note: None,
                        items,
                    };
                }
                Next::Cut(why) => {
                    return Self {
                        status: ListStatus::Cut,
                        note: Some(why.into()),
                        items,
                    };
                }
                Next::Cursor(_) => {}
            }
        }
        let notice = attempt
            .first(Step::Initialized)
            .filter(|notice| !notice.reply.is_success());
        let is_refused =
            notice.is_some_and(|notice| matches!(notice.reply.status, Some(401..=403)));
        without_items(
            if is_refused {
                ListStatus::Refused
            } else {
                ListStatus::NotAsked
            },
            notice.map(trouble_of),
        )
    }

    pub fn count(&self) -> Option<usize> {
        self.status.has_count().then_some(self.items.len())
    }
}

/// A hash of the whole item, in any order of keys. Going by the name alone would let a tool hide behind a different one
/// of the same name on an earlier page.
fn identity(item: &str) -> String {
    match json::bounded(item) {
        Some(parsed) if !parsed.cut => fingerprint([parsed.value.to_string()]),
        _ => fingerprint([item]),
    }
}

fn status_of_failed(attempt: &Attempt, page: &Exchange) -> ListStatus {
    let has_session = attempt
        .deciding()
        .is_some_and(|opening| opening.reply.header("mcp-session-id").is_some());
    match (page.reply.status, page.carrier().cause()) {
        (Some(401..=403), _) => ListStatus::Refused,
        (Some(429), _) | (_, Some(Cause::SiteGivenUp)) => ListStatus::RateLimited,
        (Some(404), _) if has_session => ListStatus::SessionLost,
        (_, Some(Cause::Timeout)) => ListStatus::Timeout,
        (_, Some(Cause::TooLarge)) => ListStatus::TooLarge,
        _ => ListStatus::Failed,
    }
}

/// Why an exchange brought no result, in a few words.
pub fn trouble_of(exchange: &Exchange) -> String {
    match exchange.answer() {
        Some(Answer::Error {
            code,
            message,
            data,
        }) => {
            let data = data.map(|data| format!(" {data}")).unwrap_or_default();
            shorten(
                &format!(
                    "JSON-RPC error {}: {message}{data}",
                    code.unwrap_or_default()
                ),
                300,
            )
        }
        _ if exchange.reply.is_success() && exchange.carrier().failure.is_none() => {
            match exchange.reply.undecoded_encoding() {
                Some(encoding) => format!(
                    "its reply has the content encoding {}, which we did not ask for",
                    shorten(encoding, 40)
                ),
                None => "no usable JSON-RPC answer".into(),
            }
        }
        _ => exchange.carrier().trouble(),
    }
}
