//! The rules of a paged list, shared by the probe that follows it and the analysis that reads it back.

use std::collections::HashSet;

use crate::model::attempt::List;
use crate::model::limits;
use crate::model::revision::Era;
use crate::text::{fingerprint, json, pattern};

#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    Cursor(String),
    End,
    /// There is more, and this says why it was not read.
    Cut(&'static str),
}

/// Whether a reply could name a next page. Most cannot, and the probe need not parse those.
pub fn may_hold_cursor(body: &str) -> bool {
    // JSON may spell any letter of a key as an escape.
    pattern!(r"nextCursor|\\u00[4-7]").is_match(body)
}

pub struct Paging {
    list: List,
    era: Era,
    cursors: HashSet<String>,
    pages: usize,
    bytes: usize,
    items: usize,
}

impl Paging {
    pub fn new(list: List, era: Era) -> Self {
        Self {
            list,
            era,
            cursors: HashSet::new(),
            pages: 0,
            bytes: 0,
            items: 0,
        }
    }

    /// The items to keep from a page's `result`, and how to go on. `None` when it is no page of this list.
    pub fn take<'r>(
        &mut self,
        result: &'r str,
        reply_bytes: usize,
    ) -> Option<(Vec<&'r str>, Next)> {
        let [items, cursor] = json::pick(result, [self.list.key(), "nextCursor"])?;
        let room = limits::LIST_ITEMS - self.items;
        let mut items = match items {
            Some(items) => json::items(items, room + 1)?,
            // Go writes an empty list as null.
            None if json::lenient(result).get(self.list.key()).is_some() => Vec::new(),
            None => return None,
        };
        // The empty string ends a legacy list, and is a real cursor in the stateless revision.
        let cursor = cursor.map(|raw| json::string(Some(raw)).unwrap_or_else(|| raw.to_owned()));
        let cursor = cursor.filter(|cursor| self.era == Era::Modern || !cursor.is_empty());
        if cursor
            .as_ref()
            .is_some_and(|cursor| !self.cursors.insert(fingerprint([cursor])))
        {
            return Some((Vec::new(), Next::Cut("a page repeated a cursor")));
        }
        self.pages += 1;
        self.bytes += reply_bytes;
        if self.bytes > limits::LIST_BYTES {
            return Some((Vec::new(), Next::Cut("the list passed its limit of bytes")));
        }
        let next = match cursor {
            _ if items.len() > room => Next::Cut("the list passed its limit of items"),
            None => Next::End,
            Some(_) if self.pages >= limits::LIST_PAGES => {
                Next::Cut("the list passed its limit of pages")
            }
            Some(cursor) => Next::Cursor(cursor),
        };
        items.truncate(room);
        self.items += items.len();
        Some((items, next))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_cursor_ends_a_legacy_list_and_continues_a_modern_one() {
        let next = |era| {
            Paging::new(List::Tools, era)
                .take(r#"{"tools":[],"nextCursor":""}"#, 0)
                .unwrap()
                .1
        };
        assert_eq!(
            (next(Era::Legacy), next(Era::Modern)),
            (Next::End, Next::Cursor(String::new()))
        );
    }

    #[test]
    fn no_spelling_of_a_cursor_is_overlooked() {
        let key = "nextCursor";
        for (index, letter) in key.char_indices() {
            let mut spelling = key.to_owned();
            spelling.replace_range(index..=index, &format!("\\u{:04X}", u32::from(letter)));
            let page = format!(r#"{{"tools":[],"{spelling}":"a"}}"#);
            let (_, next) = Paging::new(List::Tools, Era::Legacy)
                .take(&page, 0)
                .unwrap();
            assert_eq!(next, Next::Cursor("a".into()));
            assert!(may_hold_cursor(&page), "{page}");
        }
        assert!(may_hold_cursor(r#"{"tools":[],"nextCursor":"a"}"#));
        assert!(!may_hold_cursor(r#"{"tools":[{"name":"caf\u00e9"}]}"#));
    }

    #[test]
    fn a_page_that_repeats_a_cursor_is_dropped() {
        let mut paging = Paging::new(List::Tools, Era::Legacy);
        let page = r#"{"tools":[{}],"nextCursor":"a"}"#;
        assert_eq!(paging.take(page, 0).unwrap().0.len(), 1);
        assert_eq!(
            paging.take(page, 0).unwrap(),
            (vec![], Next::Cut("a page repeated a cursor"))
        );
    }

    #[test]
    fn a_result_without_the_list_is_no_empty_list() {
        assert_eq!(Paging::new(List::Tools, Era::Legacy).take("{}", 0), None);
        assert_eq!(
            Paging::new(List::Tools, Era::Legacy).take(r#"{"tools":null}"#, 0),
            Some((vec![], Next::End))
        );
    }
}
