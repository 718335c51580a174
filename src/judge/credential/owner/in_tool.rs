//! Finds the issuer that a tool's name or description ties to one of its fields. Merely mentioning one is not enough.

use super::phrases::{self, Names, Phrase};
use super::{Issuer, pairs};
use crate::judge::credential::prose;
use crate::judge::credential::tool_text::{self, Mention};
use crate::judge::rules::Rules;
use crate::judge::tool::Tool;
use crate::model::credential::CredentialKind;
use crate::text::phrases::fold;
use crate::text::sentences::sentences;
use crate::text::{head_of, pattern, words};

const READ_BYTES: usize = 3000;

struct ToolSigns<'a, 'r> {
    names: Names<'a, 'r>,
    text: &'a str,
    /// The words of the tool's name.
    tool: Vec<String>,
    field: &'a str,
    mentions: Vec<Mention<'a>>,
}

/// The first pattern that names an issuer decides.
pub fn issuer<'r>(
    rules: &'r Rules,
    tool: &Tool,
    field: &str,
    kind: CredentialKind,
) -> Option<Issuer<'r>> {
    let text = head_of(tool.description(), READ_BYTES);
    let reading = ToolSigns {
        names: Names {
            rules,
            context: text,
        },
        text,
        tool: words::of_name(head_of(&tool.name, 200)),
        field,
        mentions: tool_text::mentions(text, field),
    };
    // A password that a tool sets on a page or a file is not a login to the service that the tool is named after.
    let is_for_the_service = kind != CredentialKind::Password
        || rules
            .vocabulary
            .login_words
            .occur_in(&reading.tool.join(" "));
    pairs::issuer_of(rules, tool, field)
        .or_else(|| reading.your_key())
        .or_else(|| {
            reading
                .mentions
                .iter()
                .find_map(|mention| reading.required_by(mention))
        })
        .or_else(|| reading.key_prefix())
        .or_else(|| reading.brought_key())
        .or_else(|| reading.listed_in_name().filter(|_| is_for_the_service))
}

impl<'r> ToolSigns<'_, 'r> {
    /// "Your Harbourline API key", "your Harbourline token via apiKey", or "apiKey is your Harbourline login".
    fn your_key(&self) -> Option<Issuer<'r>> {
        let rules = self.names.rules;
        let by_name = self
            .mentions
            .iter()
            .filter_map(|it| Phrase::new(rules, it.before, self.field, it.after));
        let by_noun =
            sentences(self.text).flat_map(|sentence| phrases::in_sentence(rules, sentence));
        let mut about_the_field = by_name
            .chain(by_noun.filter(|phrase| self.is_about_the_field(phrase)))
            // In "a Harbourline JWT or apiKey", Harbourline issues the JWT and not the field's key.
            .filter(|phrase| !pattern!(r"(?-u:\b)or\W*$").is_match(phrase.modifiers));
        let defined = |mention: &Mention| {
            let link = pattern!(r"^\W*(is|must be|=|:)\s+your\s").find(mention.after)?;
            self.names.leading(&mention.after[link.end()..])
        };
        about_the_field
            .find_map(|phrase| self.issuer_in(&phrase))
            .or_else(|| self.mentions.iter().find_map(defined))
    }

    /// A phrase is about the field if it says to pass the secret in that field. It also is if it ends in the same noun,
    /// unless it offers the field as an alternative.
    fn is_about_the_field(&self, phrase: &Phrase) -> bool {
        let (before_field, _) = phrase.after.split_once(self.field).unwrap_or(("-", ""));
        let is_passed_there =
            pattern!(r"^ \(?(via|as|in|into|through)( the)? \W?$").is_match(before_field);
        let is_another_way = pattern!(r"^,? or( an?| the| your)? \W?$").is_match(before_field);
        let has_the_same_noun =
            words::of_name(phrase.noun).last() == words::of_name(self.field).last();
        is_passed_there || (has_the_same_noun && !is_another_way)
    }

    /// An unlisted name needs "your" before it, or a spelling such as BallDontLie that no ordinary word has.
    fn issuer_in(&self, phrase: &Phrase) -> Option<Issuer<'r>> {
        let is_a_brand = pattern!(r"(?-u)\b[A-Z][a-z]+[A-Z]").is_match(phrase.modifiers);
        let is_short = phrase.modifiers.split_whitespace().count() <= 4;
        let is_tied = |issuer: &Issuer| {
            phrase.is_the_callers
                || (phrase.has_determiner && (issuer.vendor.is_some() || is_a_brand))
        };
        let last_word = phrase
            .modifiers
            .split_whitespace()
            .next_back()
            .unwrap_or_default();
        let issuer = self
            .names
            .leading(phrase.modifiers)
            .filter(|issuer| is_short && is_tied(issuer));
        issuer
            .or_else(|| self.names.listed(last_word).pop())
            .filter(|_| !self.is_a_client(phrase.modifiers))
    }

    /// "For Telegram give botToken", "Pipedrive is reached with api_key", or "gmail: clientId, clientSecret".
    fn required_by(&self, mention: &Mention) -> Option<Issuer<'r>> {
        let clause = mention.before.rsplit([';', '|', '{']).next()?;
        let needs = pattern!(
            r"(?x) (?:^|[.:(—]\s*) \s* (?: [Ff]or\ (?<for>[^,:]{2,30}?) ,?\ (?:give|pass|provide|supply|send|set|use)
              | (?<subject>\p{Lu}[\w.]*(?:\ \p{Lu}\w*){0,2}) \ (?:requires|needs|is\ (?:reached|accessed|called)\ with|authenticates\ with) )
              (?:\ (?:an?|the|your|\w+\ and|\w+,))* \ \W?$"
        );
        if let Some(found) = needs.captures(clause) {
            let subject = found.name("for").or(found.name("subject"))?.as_str();
            let issuer = self
                .names
                .listed(subject)
                .pop()
                .or_else(|| self.names.leading(subject))?;
            return (!self.is_a_client(subject)).then_some(issuer);
        }
        // In an example such as `firm({name: "Slack", apiKey: "…"})`, "Slack" is another argument's value.
        if pattern!(r#"^['"]?\s*[:=]\s*['"]"#).is_match(mention.after) {
            return None;
        }
        let list_of_fields =
            pattern!(r#"([\w-]+)['"`]?\s?[:,(]\s?(?:[a-z]\w*[A-Z_]\w*\??,\s){0,4}$"#)
                .captures(clause)?;
        self.names
            .listed(&list_of_fields[1])
            .pop()
            .filter(|_| !self.is_a_client(&list_of_fields[1]))
    }

    /// "For Claude Desktop pass api_key" speaks of the program that calls the tool.
    fn is_a_client(&self, text: &str) -> bool {
        self.names.rules.vocabulary.clients.occur_in(&fold(text))
    }

    /// `apiKey: "ghp_…"`.
    fn key_prefix(&self) -> Option<Issuer<'r>> {
        let shown = |mention: &Mention| {
            self.names
                .rules
                .vendors
                .by_prefix(head_of(mention.after, 30))
        };
        self.mentions.iter().find_map(shown).map(Issuer::known)
    }

    /// A tool that wraps a service may say that the caller brings the key, as in
    /// `tidewell_tides({apiKey: "your-key"})`. The issuer is then the service that the tool is named after, or that it
    /// says it goes through.
    fn brought_key(&self) -> Option<Issuer<'r>> {
        let is_in_an_example =
            |it: &Mention| pattern!(r#"(?i)^['"]?\s*[:=]\s*['"]<?your"#).is_match(it.after);
        let is_the_callers =
            |it: &Mention| pattern!(r"(?i-u)\b(your own|personal|byok?)\b").is_match(it.before);
        let has_an_example = self.mentions.iter().any(is_in_an_example);
        if !has_an_example && !self.mentions.iter().any(is_the_callers) {
            return None;
        }
        let prefix = self
            .tool
            .first()
            .filter(|word| word.len() > 3 && self.tool.len() > 1);
        let source = || {
            let mut links = pattern!(r"(?-u)\b(via|through|powered by) ").find_iter(self.text);
            links.find_map(|link| self.names.leading(&self.text[link.end()..]))
        };
        let bare_prefix = prefix.filter(|word| has_an_example && self.names.is_a_name(word));
        prefix
            .and_then(|word| self.names.spelled_out(word))
            .or_else(source)
            .or_else(|| bare_prefix.map(|word| Issuer::named(self.names.rules, word)))
    }

    /// `post_jira_comment`, unless the name holds several services.
    fn listed_in_name(&self) -> Option<Issuer<'r>> {
        let in_lead = self.names.listed(
            prose::lead(self.text)
                .split_once(' ')
                .map_or("", |(_, rest)| rest),
        );
        let listed = self
            .names
            .rules
            .vendors
            .in_name(&self.tool)
            .map(Issuer::known);
        let mut meant = listed.filter(|it| {
            it.vendor.is_some_and(|vendor| !vendor.common_word) || in_lead.contains(it)
        });
        let first = meant.next()?;
        meant.all(|other| other == first).then_some(first)
    }
}
