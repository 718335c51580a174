//! Classifies a field whose name, such as `token` or `key`, needs a second clue. The first rule that matches decides.
//!
//! Most rules' comments give an example that they match: a field's name, and in quotes what is said of the field.

use super::clues::Clues;
use super::name::Name;
use super::source::Source;
use super::tool_text::Mention;
use super::{FieldClass, prose};
use crate::model::credential::CredentialKind::{
    ApiKey, ClientSecret, ConnectionString, OneTimeCode, Password, PrivateKey, SecretValue, Token,
};
use crate::model::credential::{CredentialKind, LookAlike, Rule};
use crate::text::pattern;
use crate::text::phrases::fold;

const RULES: [fn(&Doubt) -> Option<FieldClass>; 21] = [
    secret_of_a_wallet,
    secret_that_controls_something,
    secret_by_its_tools_word,
    demanded_or_handed_out,
    qualified_as_something_else,
    described_as_a_reference,
    described_as_a_credential,
    key_prefix,
    named_with_its_issuer,
    paired_with_its_issuer,
    grants_nothing,
    described_as_something_else,
    handed_out_at_a_login,
    token,
    bearer_or_auth,
    secret,
    bag_of_credentials,
    password_or_pin,
    code_for_a_login,
    key,
    connection_string,
];

struct Doubt<'d> {
    clues: &'d Clues<'d>,
    name: &'d Name<'d>,
    /// The whole description, folded.
    text: String,
    subject: Option<CredentialKind>,
    look_alike: Option<LookAlike>,
}

pub fn classify(clues: &Clues, name: &Name) -> FieldClass {
    let text = fold(clues.description);
    // Only the word "token" can mean a crypto asset.
    let look_alike = clues
        .look_alike_in(&text)
        .filter(|reason| name.kind == Token || *reason != LookAlike::CryptoAsset);
    let doubt = Doubt {
        clues,
        name,
        subject: clues.subject(),
        look_alike,
        text,
    };
    RULES
        .iter()
        .find_map(|rule| rule(&doubt))
        .unwrap_or(FieldClass::Unrelated)
}

impl Doubt<'_> {
    fn credential(&self, rule: Rule) -> Option<FieldClass> {
        Some(FieldClass::Credential(self.name.kind, rule))
    }

    fn credential_if(&self, holds: bool, rule: Rule) -> Option<FieldClass> {
        self.credential(rule).filter(|_| holds)
    }

    fn speaks_of_login(&self) -> bool {
        self.clues.vocabulary.login_words.occur_in(&self.text)
    }

    fn tool_logs_in(&self) -> bool {
        self.clues
            .vocabulary
            .login_words
            .occur_in(&self.clues.tool_name())
    }
}

/// `edit_token`, or "Keep it private: whoever has it can cancel the booking".
fn secret_that_controls_something(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt {
        clues, name, text, ..
    } = doubt;
    let vocabulary = clues.vocabulary;
    if !name.ends_in(&["token", "key", "secret", "code"])
        || doubt.subject.is_some()
        || clues.is_about_a_reference()
    {
        return None;
    }
    let qualifier = name.qualifiers.last().map_or("", String::as_str);
    let is_technical = |reason: Option<LookAlike>| {
        matches!(
            reason,
            Some(
                LookAlike::Paging
                    | LookAlike::PublicKey
                    | LookAlike::PushToken
                    | LookAlike::ModelTokens
            )
        )
    };
    if is_technical(clues.look_alike_in(&clues.lead)) || vocabulary.grants_nothing.occur_in(text) {
        return None;
    }
    let is_said_to_be_secret = vocabulary.secrecy_cues.occur_in(text)
        && !is_technical(
            vocabulary
                .name_look_alikes
                .get(qualifier)
                .copied()
                .filter(|_| qualifier != "host"),
        );
    let is_handed_out = prose::names_its_source(clues.description) || prose::was_handed_out(text);
    let says_it_controls = pattern!(r"(needed|required|used|lets you|allows you|authori[sz]es you)( to)? (later )?(edit|update|delete|change|manage|remove|modify|revoke) ").is_match(text);
    let confirms_a_request = text.contains("confirm")
        || vocabulary.name_look_alikes.get(qualifier) == Some(&LookAlike::RequestToken);
    let is_to_control = vocabulary.control_words.contains(qualifier)
        || (says_it_controls && is_handed_out && !confirms_a_request);
    let holds = match name.ending.as_str() {
        // An `owner_key` may be an id, and an `edit_code` source code.
        "key" | "code" => {
            (is_to_control && (is_handed_out || is_said_to_be_secret))
                || (is_said_to_be_secret && is_handed_out)
        }
        _ => {
            let may_be_something_else =
                clues.look_alike_in(&clues.lead).is_some() && !is_handed_out && !says_it_controls;
            is_said_to_be_secret || (is_to_control && !may_be_something_else)
        }
    };
    holds.then_some(FieldClass::Credential(Token, Rule::IssuedSecret))
}

/// `edit_key`, with no description: "Give the edit_key that post_notice returned".
fn secret_by_its_tools_word(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    let qualifier = name.qualifiers.last()?;
    if !name.ends_in(&["token", "key"]) || !doubt.text.is_empty() {
        return None;
    }
    let is_to_control = clues.vocabulary.control_words.contains(qualifier);
    let has_another_meaning = clues.vocabulary.name_look_alikes.contains_key(qualifier);
    let changes_something =
        pattern!(r"(?-u)\b(edit|update|delete|cancel|amend|revise|remove|revoke|manage|close)\b")
            .is_match(&clues.tool_name());
    let holds = clues.mentions().iter().any(|mention| {
        mention.calls_it_a_secret()
            || (mention.is_handed_out()
                && (is_to_control || (changes_something && !has_another_meaning)))
            || (mention.demands_it() && is_to_control && !has_another_meaning)
    });
    holds.then_some(FieldClass::Credential(Token, Rule::IssuedSecret))
}

/// "Requires partner_key", or "the board_token that we emailed you". An id such as `league_key` can be required too, so
/// the name or the value's source must also show that the key belongs to someone.
fn demanded_or_handed_out(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    let vocabulary = clues.vocabulary;
    let qualifier = name.qualifiers.last()?;
    let is_described = doubt.subject.is_some()
        || doubt.look_alike.is_some()
        || clues.is_about_a_reference()
        || prose::asks_for_a_choice(&clues.lead)
        || vocabulary.grants_nothing.occur_in(&doubt.text);
    if !name.ends_in(&["token", "key"]) || is_described {
        return None;
    }
    let source = Source::of(clues);
    let mut qualifiers = name.qualifiers.iter().rev();
    let other_meaning = qualifiers.find_map(|word| vocabulary.name_look_alikes.get(word));
    let is_personal = matches!(source, Some(Source::Holder | Source::Account));
    let holds = match (name.kind, other_meaning) {
        _ if source == Some(Source::Lookup) => false,
        (Token, Some(LookAlike::RequestToken)) => source == Some(Source::Holder),
        (Token, Some(LookAlike::DocumentId | LookAlike::PushToken | LookAlike::MapKey)) => {
            is_personal
        }
        (_, Some(_)) => false,
        (Token, None) => is_personal || (source.is_some() && doubt.text.is_empty()),
        (_, None) => {
            let mentions = clues.mentions();
            let names_a_holder = vocabulary.holder_words.contains(qualifier);
            is_personal
                || mentions.iter().any(Mention::is_the_callers)
                || (names_a_holder
                    && (source.is_some() || mentions.iter().any(Mention::requires_it)))
        }
    };
    let rule = source.map_or(Rule::NameAndTool, |_| Rule::IssuedSecret);
    doubt.credential_if(holds, rule)
}

/// `key`, in a tool that says "Notion via token, Harbourline via key".
fn paired_with_its_issuer(doubt: &Doubt) -> Option<FieldClass> {
    let clues = doubt.clues;
    let is_paired = doubt.name.ending == "key"
        && doubt.text.is_empty()
        && super::owner::pairs::issuer_of(clues.rules, clues.tool, clues.field.name).is_some();
    doubt.credential_if(is_paired, Rule::NameAndIssuer)
}

/// `seed`: "Twelve words, by BIP-39", or in a tool that "restores a wallet from its seed phrase".
fn secret_of_a_wallet(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    let is_a_bare_key = name.qualifiers.is_empty() && name.ends_in(&["key", "secret"]);
    let may_be_one = is_a_bare_key || name.ends_in(&["seed", "phrase", "pk", "sk", "keypair"]);
    // A seed phrase's description speaks of words, so it can be mistaken for one of a model's tokens.
    let is_something_else = doubt
        .look_alike
        .is_some_and(|it| it != LookAlike::ModelTokens);
    if !may_be_one || is_something_else || clues.is_about_a_reference() {
        return None;
    }
    let names_one = |text: &str| {
        let text = fold(text);
        pattern!(r"(?-u)\b(private key|(seed|recovery) phrase|mnemonic|bip ?39|wif|wallet('s)? (seed|secret)|(12|24|twelve) words?)\b").is_match(&text)
            && !pattern!(r"(?-u)\b(no|not|never|without|public|random|generates?|path|name|id)\b").is_match(&text)
    };
    if !doubt.text.is_empty() {
        let holds = doubt.subject.is_none() && names_one(&clues.lead);
        return holds.then_some(FieldClass::Credential(PrivateKey, Rule::NameAndDescription));
    }
    // A bare `key` is so common that its tool must mention the field itself, and not only wallets.
    let is_passed_there = |it: &Mention| {
        pattern!(r"(?-u:\b)(as|in|via) \W?$").is_match(it.before) && names_one(it.before)
            || it.after.starts_with(" (") && names_one(it.after)
    };
    let holds = clues.mentions().iter().any(is_passed_there)
        || (!is_a_bare_key && names_one(clues.tool_lead()));
    holds.then_some(FieldClass::Credential(PrivateKey, Rule::NameAndTool))
}

/// `token`: "The tracking token on the receipt", or "Which token to deposit".
fn grants_nothing(doubt: &Doubt) -> Option<FieldClass> {
    let is_set_aside = doubt
        .clues
        .vocabulary
        .grants_nothing
        .occur_in(&doubt.clues.lead)
        || prose::asks_for_a_choice(&doubt.clues.lead);
    (is_set_aside && doubt.look_alike.is_none())
        .then_some(FieldClass::LookAlike(LookAlike::NotSecret))
}

/// `token`: "From register_agent".
fn handed_out_at_a_login(doubt: &Doubt) -> Option<FieldClass> {
    let is_handed_out =
        prose::names_its_source(doubt.clues.description) || prose::was_handed_out(&doubt.text);
    let makes_an_identity = pattern!(
        r"(?-u)\b(regist|sign ?up|log ?in|sign ?in|join|enroll|onboard|create (an? )?(account|agent|user|profile|identity|workspace|key)|your\b)"
    );
    let is_for_an_identity =
        makes_an_identity.is_match(&doubt.text) && doubt.name.ends_in(&["token", "key", "secret"]);
    doubt.credential_if(is_handed_out && is_for_an_identity, Rule::IssuedSecret)
}

/// `page_token`, or `cache_key`.
fn qualified_as_something_else(doubt: &Doubt) -> Option<FieldClass> {
    let look_alikes = &doubt.clues.vocabulary.name_look_alikes;
    let reason = *doubt
        .name
        .qualifiers
        .iter()
        .rev()
        .find_map(|word| look_alikes.get(word))?;
    let applies =
        doubt.name.kind == ApiKey || (doubt.name.kind == Token && reason != LookAlike::MapKey);
    let outweighs_description = matches!(
        reason,
        LookAlike::Paging | LookAlike::RequestToken | LookAlike::PublicKey
    );
    (applies && (doubt.subject.is_none() || outweighs_description))
        .then_some(FieldClass::LookAlike(reason))
}

/// "Name of the secret".
fn described_as_a_reference(doubt: &Doubt) -> Option<FieldClass> {
    doubt
        .clues
        .is_about_a_reference()
        .then_some(FieldClass::LookAlike(LookAlike::Reference))
}

/// `key`: "Your API key".
fn described_as_a_credential(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    let is_mention_enough = doubt.look_alike.is_none()
        && (name.is_noun() || name.ends_in(&["auth", "bearer", "pat", "pass", "pw"]));
    let described = match doubt.subject {
        Some(subject) => subject,
        None if is_mention_enough => clues.vocabulary.descriptions.first(&doubt.text)?.meaning,
        None => return None,
    };
    let kind = match name.kind {
        ClientSecret => clues.kind_of_secret(Some(described)).unwrap_or(described),
        Token if name.is_noun() && doubt.subject.is_none() => Token,
        SecretValue if !clues.is_typed("string") => SecretValue,
        _ => described,
    };
    Some(FieldClass::Credential(kind, Rule::NameAndDescription))
}

/// "Starts with ghp_".
fn key_prefix(doubt: &Doubt) -> Option<FieldClass> {
    let may_have_prefix = matches!(doubt.name.kind, Token | ApiKey | ClientSecret);
    let shows_one = may_have_prefix
        && doubt
            .clues
            .rules
            .vendors
            .by_prefix(&doubt.clues.samples())
            .is_some();
    doubt.credential_if(shows_one, Rule::KeyPrefix)
}

/// `github_token`, or "GitHub token".
fn named_with_its_issuer(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    let can_be_issued = name.kind == ApiKey || name.is_noun() || name.ending == "pat";
    if !can_be_issued || !matches!(doubt.look_alike, None | Some(LookAlike::CryptoAsset)) {
        return None;
    }
    let vendors = &clues.rules.vendors;
    let in_lead = vendors.in_prose(clues.written_lead());
    let word_after = |end: usize| prose::words(clues.lead.get(end..)?).next();
    let is_in_description = in_lead
        .iter()
        .any(|(_, range)| matches!(word_after(range.end), Some("token" | "pat")));
    let nearest = &name.qualifiers[name.qualifiers.len().saturating_sub(2)..];
    let is_in_name = vendors
        .in_name(nearest)
        .any(|vendor| !vendor.common_word || clues.lead.is_empty() || !in_lead.is_empty());
    // "Your own Harbourline key".
    let is_the_callers =
        pattern!(r"(?-u)\b(your|byok?|get one|sign up|free at)\b").is_match(&doubt.text);
    let is_brought =
        is_the_callers && doubt.look_alike.is_none() && super::owner::names_an_issuer(clues);
    doubt.credential_if(
        is_in_name || is_in_description || is_brought,
        Rule::NameAndIssuer,
    )
}

/// `token`: "Cursor for the next page".
fn described_as_something_else(doubt: &Doubt) -> Option<FieldClass> {
    doubt.look_alike.map(FieldClass::LookAlike)
}

fn token(doubt: &Doubt) -> Option<FieldClass> {
    if doubt.name.kind != Token || !doubt.name.ends_in(&["token", "토큰", "トークン"]) {
        return None;
    }
    let grants_access =
        pattern!(r"\b(scopes?|permissions?|(read|write) access|bearer|secret|for the api)\b");
    if doubt.speaks_of_login()
        || doubt.clues.lead.starts_with("your ")
        || grants_access.is_match(&doubt.text)
    {
        return doubt.credential(Rule::NameAndDescription);
    }
    if doubt.tool_logs_in() {
        return doubt.credential(Rule::NameAndTool);
    }
    if let Some(reason) = doubt.clues.look_alike_in_tool() {
        return Some(FieldClass::LookAlike(reason));
    }
    // `token0` and `token1` are the two sides of a pool.
    if doubt.clues.last_word().starts_with(char::is_numeric) {
        return Some(FieldClass::LookAlike(LookAlike::CryptoAsset));
    }
    doubt.credential_if(doubt.clues.is_terse(), Rule::BareName)
}

fn bearer_or_auth(doubt: &Doubt) -> Option<FieldClass> {
    let mentions_token = doubt.text.contains("token");
    match doubt.name.ending.as_str() {
        "bearer" => doubt.credential_if(
            doubt.text.is_empty() || doubt.speaks_of_login() || mentions_token,
            Rule::BareName,
        ),
        "auth" => doubt.credential_if(
            doubt.speaks_of_login() && mentions_token && doubt.clues.is_typed("string"),
            Rule::NameAndDescription,
        ),
        _ => None,
    }
}

fn secret(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    let is_stored = match name.ending.as_str() {
        "secret" => {
            name.qualifiers.is_empty() && clues.vocabulary.store_words.occur_in(&clues.tool_name())
        }
        // An array called `secrets` lists the names of secrets, and not their values.
        "secrets" if !clues.is_typed("array") => true,
        _ => return None,
    };
    let (kind, rule) = if is_stored {
        (SecretValue, Rule::NameAndTool)
    } else {
        (name.kind, Rule::BareName)
    };
    Some(FieldClass::Credential(
        clues.kind_of_secret(None).unwrap_or(kind),
        rule,
    ))
}

/// `credentials`.
fn bag_of_credentials(doubt: &Doubt) -> Option<FieldClass> {
    let is_bag = doubt.name.kind == SecretValue
        && doubt.name.ending.ends_with('s')
        && !doubt.clues.is_typed("array");
    doubt.credential_if(is_bag, Rule::BareName)
}

fn password_or_pin(doubt: &Doubt) -> Option<FieldClass> {
    let Doubt { clues, name, .. } = doubt;
    if name.kind != Password {
        return None;
    }
    if name.ends_in(&["pass", "pw"]) {
        let is_beside_a_login =
            clues.has_sibling(|it| ["user", "username", "login", "email", "account"].contains(&it));
        // `db_pass` beside `db_user`.
        let is_one_of_a_pair = !name.qualifiers.is_empty()
            && clues.is_terse()
            && clues.is_typed("string")
            && clues.has_sibling(|it| it.contains("user"));
        return doubt.credential_if(is_beside_a_login || is_one_of_a_pair, Rule::NameAndTool);
    }
    let is_for_a_login =
        name.ends_in(&["pin", "pincode"]) && (doubt.speaks_of_login() || doubt.tool_logs_in());
    let is_spelled_out = name.ending == "pin" && pattern!(r"\bPIN\b").is_match(clues.description);
    doubt.credential_if(is_for_a_login || is_spelled_out, Rule::NameAndDescription)
}

/// `code`, in a tool that logs in.
fn code_for_a_login(doubt: &Doubt) -> Option<FieldClass> {
    let is_bare_code = doubt.name.kind == OneTimeCode && doubt.name.qualifiers.is_empty();
    doubt.credential_if(is_bare_code && doubt.tool_logs_in(), Rule::NameAndTool)
}

fn key(doubt: &Doubt) -> Option<FieldClass> {
    if doubt.name.ending != "key" {
        return None;
    }
    // `x-fooapi-key`.
    if doubt
        .name
        .qualifiers
        .last()
        .is_some_and(|word| word.ends_with("api"))
    {
        return doubt.credential(Rule::Name);
    }
    doubt.credential_if(
        doubt.speaks_of_login() && doubt.clues.lead.contains("key"),
        Rule::NameAndDescription,
    )
}

/// `dsn`: "Including the password".
fn connection_string(doubt: &Doubt) -> Option<FieldClass> {
    let holds_password = doubt.name.kind == ConnectionString
        && pattern!(r"password|credentials|pwd=").is_match(&doubt.text)
        && !pattern!(r"without|\bno\b|\bnot\b").is_match(&doubt.text);
    doubt.credential_if(holds_password, Rule::UriWithPassword)
}
