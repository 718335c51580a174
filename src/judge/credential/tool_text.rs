//! What a tool's description says of one of its fields. Python servers often describe their parameters only there.

use super::prose;
use crate::text::sentences::sentences;
use crate::text::{head_of, pattern, words};

const READ_BYTES: usize = 6000;
const MOST_MENTIONS: usize = 8;

/// A sentence that names the field, split around the name.
pub struct Mention<'t> {
    pub before: &'t str,
    pub after: &'t str,
}

pub fn mentions<'t>(description: &'t str, field: &str) -> Vec<Mention<'t>> {
    let description = head_of(description, READ_BYTES);
    if field.is_empty() || !description.contains(field) {
        return Vec::new();
    }
    let in_sentence = |sentence: &'t str| {
        let places = sentence
            .match_indices(field)
            .map(|(at, _)| at..at + field.len());
        let whole = places.filter(move |place| words::stands_alone(sentence, place.clone()));
        whole.map(move |place| Mention {
            before: &sentence[..place.start],
            after: &sentence[place.end..],
        })
    };
    let all = sentences(description).flat_map(in_sentence);
    all.filter(|it| !it.before.ends_with('_') && !it.after.starts_with('_'))
        .take(MOST_MENTIONS)
        .collect()
}

/// The text of the field's own line: `name: text`, `- name (str) — text` or `:param name: text`.
pub fn own_line<'t>(description: &'t str, field: &str) -> Option<&'t str> {
    let description = head_of(description, READ_BYTES);
    if field.is_empty() || !description.contains(field) {
        return None;
    }
    description.lines().find_map(|line| {
        let (before, after) = line.split_once(field)?;
        let opens_the_line =
            pattern!(r"^\s*(Args:\s*|[-*•]\s+|[:@]param\s+(\w+\s+)?)?[`*]*$").is_match(before);
        let separator = pattern!(r"^[`*?]*\s*(\([^()]{0,60}\))?\s*(:|[-–—]+\s)\s*").find(after)?;
        Some(after[separator.end()..].trim()).filter(|text| opens_the_line && !text.is_empty())
    })
}

impl Mention<'_> {
    /// "The edit_key that post_notice returned", or "the host_key from plan_party".
    pub fn is_handed_out(&self) -> bool {
        let clause = self.after.split([',', ';', '—']).next().unwrap_or_default();
        let leads_to_its_source = pattern!(
            r"(?i-u)^(?u:\W*)(that|which|from|returned|issued|given|you (got|received))\b"
        )
        .is_match(clause);
        let was_returned =
            pattern!(r"(?i-u)\b(the returned|you get back)(?u:\W*)$").is_match(self.before);
        was_returned
            || (leads_to_its_source
                && (prose::names_its_source(clause)
                    || prose::was_handed_out(&clause.to_lowercase())))
    }

    /// "The board's secret pushToken", or "authenticate with edit_key".
    pub fn calls_it_a_secret(&self) -> bool {
        let before = pattern!(
            r"(?i-u)\b(secret|authenticat[a-z]+ (via|with|by|using)( the| your| an?)?)(?u:\W*)$"
        );
        let after = pattern!(
            r"(?i-u)^(?u:\W*)((is|as) (a|the|your) (bearer )?(secret|credential)|(private|secret)\b|to (authenticate|prove ownership))"
        );
        before.is_match(self.before) || after.is_match(self.after)
    }

    /// "Requires creator_key".
    pub fn demands_it(&self) -> bool {
        pattern!(r"(?i-u)\b(requires?|needs?|holds?|pass|provide|give|supply|send|using|with|your)\b( (the|an?|your|valid))*(?u:\W*)$").is_match(self.before)
            || self.requires_it()
    }

    /// "Needs a town and the user_key", or "user_key is required".
    pub fn requires_it(&self) -> bool {
        let before = pattern!(
            r"(?i-u)\b(requires?|required:|needs?|must (include|pass|send|provide|supply)|gated by)( [\w`' ,]{1,40}( and|,| \+| plus))?( (the|an?|your|their|valid|active|\w+'s))*(?u:\W*)$"
        );
        let after = pattern!(
            r"(?i-u)^(?u:\W*)((is|are|argument|parameter|str) )*(required|needed|mandatory)\b"
        );
        before.is_match(self.before) || after.is_match(self.after)
    }

    /// "A valid harbour_key", or "your harbour_key".
    pub fn is_the_callers(&self) -> bool {
        pattern!(r"(?i-u)\b(your( own)?|valid|paid)(?u:\W*)$").is_match(self.before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fields_own_line_is_found_in_each_style() {
        for line in [
            "    pin: Opens it.",
            "- `pin` (str, optional) — Opens it.",
            ":param pin: Opens it.",
            "* **pin**: Opens it.",
        ] {
            assert_eq!(
                own_line(&format!("Opens a door.\n{line}\nspin: Turns."), "pin"),
                Some("Opens it."),
                "{line}"
            );
        }
        for text in [
            "spin: Turns.",
            "pin_id: Which one.",
            "Give the pin: it is needed.",
        ] {
            assert_eq!(own_line(text, "pin"), None, "{text}");
        }
    }
}
