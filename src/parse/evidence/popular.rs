//! A list of popular packages, and the names in it that another name could be mistaken for.

use std::collections::HashSet;

use serde_json::Value;

use super::answers::Known;
use crate::model::release::Ecosystem;
use crate::model::reply::Reply;
use crate::text::json::each;
use crate::text::{decode, pattern};

/// Near matches beyond these are not looked up, nor held against a name.
pub const NEAR_NAMES_WEIGHED: usize = 3;
/// Half the ecosystem has these words in its names, so they do not count towards a likeness.
const SHARED_WORDS: [&str; 2] = ["mcp", "server"];
const SHORTEST_FOR_ONE_EDIT: usize = 5;
const SHORTEST_FOR_TWO_EDITS: usize = 10;

pub struct Popular {
    names: HashSet<String>,
    /// The names grouped by length, each with the set of its characters and its rank.
    by_length: Vec<Vec<(u64, usize, String)>>,
}

impl Popular {
    pub fn of_reply(ecosystem: Ecosystem, reply: &Reply) -> Known<Self> {
        let list = reply
            .is_whole()
            .then(|| Self::parse(ecosystem, &reply.body.text()))
            .flatten();
        list.map(Some).ok_or_else(|| reply.trouble())
    }

    /// A JavaScript or JSON array, JSON with `rows`, or one name a line. `None` when it is none of these, or cut off.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Option<Self> {
        let is_name = |name: &str| pattern!(r"^@?[A-Za-z0-9_.~/!*()-]{1,214}$").is_match(name);
        let text = text.trim();
        let document = serde_json::from_str::<Value>(text).ok();
        let listed: Vec<&str> = match &document {
            Some(document) => {
                let rows = each(document).chain(each(&document["rows"]));
                rows.filter_map(|row| {
                    row.as_str()
                        .or(row["project"].as_str())
                        .or(row["name"].as_str())
                })
                .collect()
            }
            None if !text.starts_with('{') && text.trim_end_matches(';').ends_with(']') => {
                let quoted =
                    pattern!(r#"'([^'\n]+)'|"([^"\n]+)""#).captures_iter(text.split_once('[')?.1);
                quoted
                    .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
                    .collect()
            }
            None => decode::list_entries(text)
                .ok()?
                .into_iter()
                .map(|(_, name)| is_name(name).then_some(name))
                .collect::<Option<_>>()?,
        };
        let mut list = Self {
            names: HashSet::new(),
            by_length: Vec::new(),
        };
        for (rank, name) in listed
            .into_iter()
            .filter(|name| is_name(name))
            .map(|name| ecosystem.normalise(name))
            .enumerate()
        {
            list.by_length
                .resize_with(list.by_length.len().max(name.len() + 1), Vec::new);
            list.by_length[name.len()].push((characters_of(&name), rank, name.clone()));
            list.names.insert(name);
        }
        (!list.names.is_empty()).then_some(list)
    }

    /// The popular names that `name` is one or two edits from, most popular first. None when it is popular itself.
    pub fn near(&self, name: &str) -> Vec<&str> {
        if self.names.contains(name) {
            return Vec::new();
        }
        let characters = characters_of(name);
        let candidates = self
            .by_length
            .iter()
            .take(name.len() + 3)
            .skip(name.len().saturating_sub(2))
            .flatten();
        // Two edits add or remove four distinct characters at most, which rules out nearly all at once.
        let candidates = candidates.filter(|(theirs, ..)| (theirs ^ characters).count_ones() <= 4);
        let mut near: Vec<_> = candidates
            .filter(|(_, _, popular)| is_misspelling_of(name, popular))
            .map(|(_, rank, it)| (rank, it.as_str()))
            .collect();
        near.sort();
        near.into_iter().map(|(_, popular)| popular).collect()
    }
}

fn characters_of(name: &str) -> u64 {
    name.bytes().fold(0, |set, byte| set | 1 << (byte % 64))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['-', '_', '.', '/', '@'])
        .filter(|word| !word.is_empty())
}

fn scope(name: &str) -> Option<&str> {
    Some(name.strip_prefix('@')?.split_once('/')?.0)
}

fn is_misspelling_of(name: &str, popular: &str) -> bool {
    let edits = strsim::osa_distance(name, popular);
    if edits > 2 || (scope(name).is_some() && scope(name) == scope(popular)) {
        return false;
    }
    let is_shared = |word: &str| {
        SHARED_WORDS.contains(&word)
            && words(name).any(|it| it == word)
            && words(popular).any(|it| it == word)
    };
    // Scoped names are told apart by their scopes: anyone may call a package `@theirs/core`.
    let length = |of: &str| match (scope(of), scope(name).and(scope(popular))) {
        (Some(scope), Some(_)) => scope.len(),
        _ => words(of)
            .filter(|word| !is_shared(word))
            .map(|word| word.len() + 1)
            .sum::<usize>()
            .saturating_sub(1),
    };
    length(name).min(length(popular))
        >= if edits == 1 {
            SHORTEST_FOR_ONE_EDIT
        } else {
            SHORTEST_FOR_TWO_EDITS
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misspellings_are_near_and_honest_neighbours_are_not() {
        let names = "express\nplaywright\nmcp\nmcpo\nmcp-server-git\n@notionhq/client\n@babel/core\n@sap/cds-mcp\nlodash\nlodash1";
        let list = Popular::parse(Ecosystem::Npm, names).unwrap();
        for (name, popular) in [
            ("expresss", "express"),
            ("playwrigth", "playwright"),
            ("playwrihgtt", "playwright"),
            ("@notionhg/client", "@notionhq/client"),
        ] {
            assert_eq!(list.near(name), [popular]);
        }
        for honest in [
            "mcpx",
            "mcp-server-gis",
            "exprezz",
            "@babel/care",
            "@zap/cds-mcp",
            "lodash1",
            "unrelated",
        ] {
            assert_eq!(list.near(honest), [""; 0], "{honest}");
        }
    }

    #[test]
    fn every_form_of_a_list_is_read_and_a_broken_one_is_not() {
        for list in [
            "export const top = [\n  'Re_quests',\n]\n",
            r#"["re-quests"]"#,
            r#"{"rows":[{"project":"re.quests"}]}"#,
            "re-quests\n",
        ] {
            assert_eq!(
                Popular::parse(Ecosystem::Pypi, list)
                    .unwrap()
                    .near("re-qeusts"),
                ["re-quests"]
            );
        }
        for broken in [
            "",
            "[]",
            "export const top = [\n  'a',\n  'b",
            r#"{"rows":[{"project":"a"}]"#,
            "<html>Not found</html>",
        ] {
            assert!(Popular::parse(Ecosystem::Npm, broken).is_none(), "{broken}");
        }
    }
}
