//! Reads a sentence that gives each of several issuers its own secret: "Notion via token, Harbourline via key".

use super::Issuer;
use super::phrases::Names;
use crate::judge::rules::Rules;
use crate::judge::tool::Tool;
use crate::text::phrases::fold;
use crate::text::sentences::sentences;
use crate::text::{head_of, pattern, words};

const READ_BYTES: usize = 3000;
const MOST_PAIRS: usize = 12;

pub struct Pair<'t, 'r> {
    pub issuer: Issuer<'r>,
    /// The name of a field, or words for a secret.
    secret: &'t str,
}

/// The issuer that a tool's description pairs with `field`.
pub fn issuer_of<'r>(rules: &'r Rules, tool: &Tool, field: &str) -> Option<Issuer<'r>> {
    let context = head_of(tool.description(), READ_BYTES);
    let names = Names { rules, context };
    let field = words::of_name(head_of(field, READ_BYTES)).concat();
    sentences(context)
        .flat_map(|sentence| in_sentence(&names, sentence))
        .find(|pair| words::of_name(pair.secret).concat() == field)
        .map(|pair| pair.issuer)
}

/// The pairs of a sentence, if they have at least two issuers. A single pair proves nothing: in "Compares Harbourline
/// with api_key", the name may be whatever the tool works on.
pub fn in_sentence<'t, 'r>(names: &Names<'_, 'r>, sentence: &'t str) -> Vec<Pair<'t, 'r>> {
    let issuer_first = pattern!(
        r"(?-u)\b(?<issuer>[A-Z][\w.]*(?: [A-Z]\w*)?)(?: (?:via|with|using|through|by|uses|takes|needs|requires) | \(|: )(?:(?:an?|the|your|its) )?`?(?<secret>(?:\w+ ){0,2}?(?:token|key|secret|password)\b|[a-z]+[A-Z_]\w+|OAuth)"
    );
    let secret_first = pattern!(
        r"(?-u)\b(?<secret>(?:API )?\w*(?i:token|key|secret|password|url))`? (?:for |\()(?<issuer>[A-Z][\w.]*(?: [A-Z]\w*)?)"
    );
    let pair = |found: regex::Captures<'t>| {
        let name = found.name("issuer")?.as_str().trim_end_matches('.');
        if names.rules.vocabulary.clients.occur_in(&fold(name)) {
            return None;
        }
        // The first of two capitalised words may have its capital only because it begins the sentence.
        let begins_the_sentence = found.name("issuer")?.start() == 0;
        let (_, last_word) = name
            .split_once(' ')
            .filter(|_| begins_the_sentence)
            .unwrap_or(("", name));
        Some(Pair {
            issuer: names
                .listed(name)
                .pop()
                .or_else(|| names.leading(last_word))?,
            secret: found.name("secret")?.as_str(),
        })
    };
    let pairs_by = |pattern: &regex::Regex| -> Vec<_> {
        let found = pattern.captures_iter(sentence).take(MOST_PAIRS);
        found.filter_map(&pair).collect()
    };
    [pairs_by(issuer_first), pairs_by(secret_first)]
        .into_iter()
        .find(|pairs| pairs.iter().any(|it| it.issuer != pairs[0].issuer))
        .unwrap_or_default()
}
