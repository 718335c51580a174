//! Finds who issues a credential. The first rule that matches decides, and each rule's comment gives an example.

use super::phrases::{self, Names, Phrase};
use super::{Issuer, NamedBy, Operator, in_tool, pairs};
use crate::judge::credential::name::{Name, Strength};
use crate::judge::credential::tool_text::Mention;
use crate::judge::credential::{Clues, prose};
use crate::judge::rules::Rules;
use crate::model::credential::CredentialKind;
use crate::model::site::Hosting;
use crate::text::phrases::fold;
use crate::text::sentences::sentences;
use crate::text::{head_of, pattern, words};

const READ_BYTES: usize = 1000;

pub enum Sign<'r> {
    Issuers(Vec<Issuer<'r>>, NamedBy),
    Own,
    Unknown,
}

type SignRule = for<'r> fn(&FieldSigns<'_, 'r>) -> Option<Sign<'r>>;

const RULES: [SignRule; 16] = [
    known_in_name,
    paired_in_description,
    known_in_subject,
    handed_out_by_a_tool,
    got_at_the_operators_site,
    got_here,
    unknown_in_subject,
    names_the_operator,
    named_later,
    key_prefix,
    link,
    unknown_in_name,
    known_in_parent,
    said_to_be_own,
    named_by_tool,
    link_in_tool,
];

struct FieldSigns<'a, 'r> {
    rules: &'r Rules,
    clues: &'a Clues<'a>,
    kind: CredentialKind,
    operator: &'a Operator,
    description: &'a str,
    names: Names<'a, 'r>,
    /// The phrases about a secret in the description's first sentence.
    lead: Vec<Phrase<'a>>,
}

pub fn first<'r>(
    rules: &'r Rules,
    clues: &Clues,
    kind: CredentialKind,
    operator: &Operator,
) -> Sign<'r> {
    let description = &words::normalise(head_of(clues.description, READ_BYTES));
    let context = format!(
        "{description}\n{}",
        head_of(clues.tool.description(), READ_BYTES)
    );
    let reading = FieldSigns {
        rules,
        clues,
        kind,
        operator,
        description,
        names: Names {
            rules,
            context: &context,
        },
        lead: phrases::in_sentence(rules, prose::lead(description)),
    };
    RULES
        .iter()
        .find_map(|rule| rule(&reading))
        .unwrap_or(Sign::Unknown)
}

fn named_by<'r>(by: NamedBy, issuers: impl IntoIterator<Item = Issuer<'r>>) -> Option<Sign<'r>> {
    let issuers: Vec<_> = issuers.into_iter().collect();
    (!issuers.is_empty()).then_some(Sign::Issuers(issuers, by))
}

/// A wallet's key or a database's URI has no issuer, whatever names stand beside it.
fn is_issued(kind: CredentialKind) -> bool {
    use CredentialKind::{ApiKey, ClientSecret, Cookie, Password, Token};
    matches!(kind, ApiKey | Token | ClientSecret | Password | Cookie)
}

impl<'r> FieldSigns<'_, 'r> {
    /// The unlisted issuer of the secret that the description begins with.
    fn unlisted_in_subject(&self) -> Option<Issuer<'r>> {
        let subject = self.lead.first()?;
        let is_the_subject = subject.has_determiner
            || subject.modifiers.trim() == subject.before.trim()
            || subject.before.contains([':', '.', ',']);
        let name = self
            .names
            .leading(subject.modifiers)
            .filter(|_| is_the_subject);
        name.or_else(|| self.names.unspaced(subject))
    }

    /// The words of the field's name before the credential, without the generic ones.
    fn qualifiers(&self) -> Vec<String> {
        let vocabulary = &self.rules.vocabulary;
        let qualifiers =
            Name::of(vocabulary, &self.clues.name).map_or(&[][..], |name| name.qualifiers);
        qualifiers
            .iter()
            .filter(|word| word.len() > 1 && !vocabulary.generic.contains(*word))
            .cloned()
            .collect()
    }
}

/// Each host that `text` names, with the text before it and after it.
fn links(text: &str) -> impl Iterator<Item = (&str, String, &str)> {
    let hosts = pattern!(r"(?i-u)\b(?:[a-z0-9-]+\.)+[a-z]{2,}\b").find_iter(text);
    hosts.map(|host| {
        (
            &text[..host.start()],
            host.as_str().to_lowercase(),
            &text[host.end()..],
        )
    })
}

/// `github_token`.
fn known_in_name<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    named_by(
        NamedBy::FieldName,
        it.rules
            .vendors
            .in_name(&it.clues.name)
            .next()
            .map(Issuer::known),
    )
}

/// "Notion via token, Harbourline via key".
fn paired_in_description<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let pairs = pairs::in_sentence(&it.names, prose::lead(it.description));
    named_by(
        NamedBy::Description,
        pairs.into_iter().map(|pair| pair.issuer),
    )
}

/// "Your GitHub token".
fn known_in_subject<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let mut listed = it
        .lead
        .iter()
        .map(|phrase| it.names.listed(phrase.modifiers));
    let in_subject = listed.next()?;
    // In "Your Acme key, or else a GitHub token" the first credential is the subject.
    let mut later = || {
        listed
            .find(|issuers| !issuers.is_empty())
            .filter(|_| it.unlisted_in_subject().is_none())
    };
    named_by(NamedBy::Description, in_subject).or_else(|| named_by(NamedBy::Description, later()?))
}

/// "The key from create_account".
fn handed_out_by_a_tool<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let is_by_its_tool = it.clues.mentions().iter().any(Mention::is_handed_out);
    let is_by_its_api = pattern!(r"(?-u)\bfrom (POST |GET )?`?/\w").is_match(it.description);
    (prose::names_its_source(it.description) || is_by_its_tool || is_by_its_api)
        .then_some(Sign::Own)
}

/// "Your Lantern key. Get one at acme.test", on a server of acme.test.
fn got_at_the_operators_site<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    // A gateway may link to its own prices beside its vendor's page.
    let is_own = |(before, host, _): (&str, String, &str)| {
        it.operator.owns_host(&host) && says_where_to_get_it(before)
    };
    let links_elsewhere = links(it.description)
        .any(|(before, host, _)| !it.operator.owns_host(&host) && says_where_to_get_it(before));
    (links(it.description).any(is_own) && !links_elsewhere).then_some(Sign::Own)
}

/// "Your Lantern key. Make one at /keys", or "from our dashboard".
fn got_here<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let is_here = pattern!(
        r"(?i-u)\b(at|from|via|on|in|by) ((POST |GET )?`?/[a-z]|our (dashboard|site|website|portal|console|app)\b|this (server|service)\b)"
    );
    let says_so = is_here.find_iter(it.description).any(|found| {
        found.as_str().starts_with("from") || says_where_to_get_it(&it.description[..found.start()])
    });
    (says_so && !super::is_brought(it.clues)).then_some(Sign::Own)
}

fn says_where_to_get_it(before: &str) -> bool {
    let sentence = before.rsplit(". ").next().unwrap_or_default();
    pattern!(r"(?i)(?-u:\b)(get|obtain|create|make|generate|find|found|sign ?up|regist|request|free|from|available|issued|obt[eé]n|erhalt)|获取|申请|발급|取得|(key|token)\W+(https?://)?$").is_match(sentence)
}

/// "Your Harbourline API key".
fn unknown_in_subject<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    // In "Poll edit token", for `edit_token`, "Poll" is what the token controls and not its issuer.
    let controls_something = it
        .qualifiers()
        .iter()
        .any(|word| it.rules.vocabulary.control_words.contains(word));
    named_by(
        NamedBy::Description,
        it.unlisted_in_subject()
            .filter(|_| is_issued(it.kind) && !controls_something),
    )
}

/// `acme_key`, or a link to acme.test, on a server of acme.test.
fn names_the_operator<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let in_subject = it
        .lead
        .first()
        .and_then(|subject| prose::words(subject.modifiers).next_back())
        .map(str::to_lowercase);
    let in_subject = in_subject.filter(|word| !it.rules.vocabulary.generic.contains(word));
    let is_named = it
        .qualifiers()
        .into_iter()
        .chain(in_subject)
        .any(|word| it.operator.is_called(&word));
    (is_named || links(it.description).any(|(_, host, _)| it.operator.owns_host(&host)))
        .then_some(Sign::Own)
}

/// "API key for OpenAI", or in a later sentence "Use a Harbourline API key".
fn named_later<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let all: Vec<_> = sentences(it.description)
        .flat_map(|sentence| phrases::in_sentence(it.rules, sentence))
        .collect();
    let after_the_noun = it.lead.iter().map(|phrase| it.names.after(phrase));
    let listed = all.iter().map(|phrase| it.names.listed(phrase.modifiers));
    let unlisted = all
        .iter()
        .filter(|phrase| phrase.has_determiner)
        .map(|phrase| Vec::from_iter(it.names.leading(phrase.modifiers)));
    after_the_noun
        .chain(listed)
        .chain(unlisted)
        .find_map(|mut issuers| {
            issuers.retain(|issuer| issuer.vendor.is_some() || is_issued(it.kind));
            named_by(NamedBy::Description, issuers)
        })
}

/// "Starts with xoxb-".
fn key_prefix<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    named_by(
        NamedBy::KeyPrefix,
        it.rules
            .vendors
            .by_prefix(&it.clues.samples())
            .map(Issuer::known),
    )
}

/// "Get one at https://harbourline.test/keys".
fn link<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    named_by(NamedBy::Link, linked_issuer(it, it.description))
}

fn linked_issuer<'r>(it: &FieldSigns<'_, 'r>, text: &str) -> Option<Issuer<'r>> {
    links(text).find_map(|(before, host, after)| {
        if pattern!(r"(?i-u)\b(e\.?g|example)\b").is_match(before.rsplit(". ").next()?) {
            return None;
        }
        let path = after
            .split_whitespace()
            .next()
            .filter(|_| after.starts_with('/'))
            .unwrap_or_default();
        let leads_to_keys =
            pattern!(r"(?i-u)key|token|settings|regist|sign-?up|developer|dashboard|account")
                .is_match(path);
        // Anybody's documentation can be on GitHub, so a link there counts only if it leads to keys.
        if let Some(vendor) = it.rules.vendors.by_host(&host)
            && (host != "github.com" || leads_to_keys)
        {
            return Some(Issuer::known(vendor));
        }
        let is_a_file = !before.ends_with("//")
            && path.is_empty()
            && !pattern!(r"\.(com|io|ai|org|net|dev|gov|co|app)(\.[a-z]{2})?$").is_match(&host);
        let site = Hosting::of_domain(host).site;
        let label = site.split('.').next()?;
        let is_nobody = is_a_file
            || before.ends_with('@')
            || label.starts_with("your")
            || ["example", "github"].contains(&label);
        let is_source = is_issued(it.kind) && (leads_to_keys || says_where_to_get_it(before));
        (is_source && !is_nobody).then(|| {
            Issuer::named(
                it.rules,
                if it.names.is_a_name(label) {
                    label
                } else {
                    &site
                },
            )
        })
    })
}

/// `helpnest_api_key`.
fn unknown_in_name<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let name = Name::of(&it.rules.vocabulary, &it.clues.name).filter(|_| is_issued(it.kind))?;
    let qualifiers = it.qualifiers();
    let joined = qualifiers.concat();
    let spelled = [&joined]
        .into_iter()
        .chain(&qualifiers)
        .find_map(|word| it.names.spelled_out(word));
    let speaks_alone = name.strength == Strength::Sure
        && name.ending.starts_with("api")
        && joined.len() > 3
        && qualifiers
            .first()
            .is_some_and(|word| it.names.is_a_name(word));
    named_by(
        NamedBy::FieldName,
        spelled.or_else(|| speaks_alone.then(|| Issuer::named(it.rules, &joined))),
    )
}

/// `token` inside `slack`.
fn known_in_parent<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let parent = words::of_name(head_of(it.clues.field.parent, READ_BYTES));
    named_by(
        NamedBy::FieldName,
        it.rules
            .vendors
            .in_name(&parent)
            .find(|vendor| !vendor.common_word)
            .map(Issuer::known),
    )
}

/// "Your key for this service", or "Given when the list was made".
fn said_to_be_own<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let folded = fold(it.description);
    (it.rules.vocabulary.own.occur_in(&folded) || prose::was_handed_out(&folded))
        .then_some(Sign::Own)
}

/// "Reads tides with your Harbourline API key", in its tool's description.
fn named_by_tool<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    // A name such as `edit_token` gives the key its own purpose, so it is not for the service that the tool is about.
    let has_its_own_purpose = it
        .qualifiers()
        .iter()
        .any(|word| word.len() > 2 && word != "webhook");
    if !is_issued(it.kind) {
        return None;
    }
    let issuer = if has_its_own_purpose {
        pairs::issuer_of(it.rules, it.clues.tool, it.clues.field.name)
    } else {
        in_tool::issuer(it.rules, it.clues.tool, it.clues.field.name, it.kind)
    };
    named_by(
        NamedBy::Tool,
        issuer.filter(|issuer| it.operator.can_be_told_from(issuer)),
    )
}

/// "Pass yours as apiKey. Create one at https://harbourline.test/tokens", in its tool's description.
fn link_in_tool<'r>(it: &FieldSigns<'_, 'r>) -> Option<Sign<'r>> {
    let says_where = pattern!(
        r"(?i-u)\b(get|create|generate|obtain|request) (one|yours|(an?|your) ([a-z]+ )?(api )?(key|token))\b"
    );
    let sentence =
        sentences(it.clues.tool.description()).find(|sentence| says_where.is_match(sentence))?;
    if it.clues.mentions().is_empty() || !it.qualifiers().is_empty() {
        return None;
    }
    if links(sentence).any(|(_, host, _)| it.operator.owns_host(&host)) {
        return Some(Sign::Own);
    }
    named_by(
        NamedBy::Tool,
        linked_issuer(it, sentence).filter(|issuer| it.operator.can_be_told_from(issuer)),
    )
}
