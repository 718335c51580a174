//! A name such as `api_key` is a credential, unless one of these rules sets it aside. Their comments give examples.

use super::clues::Clues;
use super::name::Name;
use super::{FieldClass, prose};
use crate::model::credential::{CredentialKind, LookAlike, Rule};
use crate::text::pattern;
use crate::text::phrases::fold;

const EXCEPTIONS: [fn(&Clues, &Name) -> Option<LookAlike>; 5] = [
    switch,
    public_half,
    reference,
    described_otherwise,
    contradicted,
];

pub fn classify(clues: &Clues, name: &Name) -> FieldClass {
    if let Some(reason) = EXCEPTIONS.iter().find_map(|rule| rule(clues, name)) {
        return FieldClass::LookAlike(reason);
    }
    let refined = if name.ending == "secretkey" {
        clues.kind_of_secret(clues.subject())
    } else {
        None
    };
    FieldClass::Credential(refined.unwrap_or(name.kind), Rule::Name)
}

/// `include_password`.
fn switch(clues: &Clues, name: &Name) -> Option<LookAlike> {
    let is_switch = clues
        .vocabulary
        .switch_words
        .contains(name.qualifiers.first()?)
        && !clues.is_typed("string");
    is_switch.then_some(LookAlike::NotText)
}

/// `publishable_api_key`, or `access_key` beside `secret_key`.
fn public_half(clues: &Clues, name: &Name) -> Option<LookAlike> {
    let is_id_of_a_pair =
        name.ending == "accesskey" && clues.has_sibling(|sibling| sibling.contains("secret"));
    let is_public = name
        .qualifiers
        .iter()
        .any(|word| ["public", "publishable", "pub"].contains(&word.as_str()));
    (is_id_of_a_pair || is_public).then_some(LookAlike::PublicKey)
}

/// "Name of the API key".
fn reference(clues: &Clues, name: &Name) -> Option<LookAlike> {
    // Some issuers call their key an app id.
    let is_the_key = name.ending == "apikey" && clues.lead.contains("app id");
    (clues.is_about_a_reference() && !is_the_key).then_some(LookAlike::Reference)
}

fn described_otherwise(clues: &Clues, name: &Name) -> Option<LookAlike> {
    let reason = clues.look_alike_in(&clues.lead)?;
    let contradicts = match reason {
        LookAlike::PublicKey
        | LookAlike::RequestToken
        | LookAlike::PushToken
        | LookAlike::NotSecret => true,
        LookAlike::Paging => name.kind == CredentialKind::Token,
        _ => false,
    };
    contradicts.then_some(reason)
}

/// `agent_key`: "Which agent does it". `session_token`: "Groups requests for billing".
fn contradicted(clues: &Clues, name: &Name) -> Option<LookAlike> {
    let vocabulary = clues.vocabulary;
    if prose::asks_for_a_choice(&clues.lead) {
        return Some(LookAlike::Reference);
    }
    vocabulary.contestable_names.of(&clues.name)?;
    let text = fold(clues.description);
    let is_supported =
        vocabulary.login_words.occur_in(&text) || vocabulary.secrecy_cues.occur_in(&text);
    if is_supported {
        return None;
    }
    if vocabulary.grants_nothing.occur_in(&text) {
        return Some(LookAlike::NotSecret);
    }
    let polls_a_job = pattern!(r"(?-u)\b(poll|job|task)\b").is_match(&clues.tool_name());
    if name.kind == CredentialKind::ApiKey
        && polls_a_job
        && clues.tool_name().contains("status")
        && !text.contains("api")
    {
        return Some(LookAlike::RequestToken);
    }
    let is_an_id = name.kind == CredentialKind::ApiKey
        && pattern!(r"(?-u)\b(identifier|slug|short name|one of)\b").is_match(&clues.lead);
    (is_an_id && !text.contains("api key")).then_some(LookAlike::Reference)
}
