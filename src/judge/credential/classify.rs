//! Decides whether a field is a credential. The first rule that matches decides, and the field's type can overrule it.

use super::clues::Clues;
use super::name::{Name, Strength};
use super::{FieldClass, doubtful_name, sure_name};
use crate::model::credential::{CredentialKind, LookAlike, Rule};
use crate::text::pattern;
use crate::text::phrases::fold;

const RULES: [fn(&Clues) -> Option<FieldClass>; 7] = [
    uri_with_password,
    session_of_a_login,
    value_of_a_cookie,
    name_of_a_credential,
    name_of_a_reference,
    description_of_a_credential,
    value_for_a_secret_store,
];

pub fn classify(clues: &Clues) -> FieldClass {
    let by_words = RULES
        .iter()
        .find_map(|rule| rule(clues))
        .unwrap_or(FieldClass::Unrelated);
    let class = unless_wrong_type(clues, or_password_format(clues, by_words));
    // Only a field that someone might take for a secret is worth a row in `excluded_fields`.
    let resembles = pattern!(
        r"(?i-u)token|secret|passw|credential|cookie|(api|access|private|public|auth)[_ -]?key|connection_?str"
    );
    match class {
        FieldClass::LookAlike(_) if !resembles.is_match(clues.field.name) => FieldClass::Unrelated,
        FieldClass::Unrelated if resembles.is_match(clues.field.name) => {
            FieldClass::LookAlike(why_no_credential(clues))
        }
        class => class,
    }
}

/// `postgres://user:password@host`, in the description or an example.
fn uri_with_password(clues: &Clues) -> Option<FieldClass> {
    let has_samples = clues
        .field
        .facets
        .iter()
        .any(|facet| facet.get("examples").or(facet.get("default")).is_some());
    if !clues.description.contains('@') && !has_samples {
        return None;
    }
    let samples = clues.samples();
    let mut uris =
        pattern!(r"(?i)([a-z][a-z0-9+]*)://[^\s/:@]*\[?:[^\s/@]+@").captures_iter(&samples);
    let is_shown = uris.any(|uri| !uri[1].starts_with("http") && !uri[1].starts_with("socks"));
    is_shown.then_some(FieldClass::Credential(
        CredentialKind::ConnectionString,
        Rule::UriWithPassword,
    ))
}

/// A session id is a credential only if a login returns it.
fn session_of_a_login(clues: &Clues) -> Option<FieldClass> {
    let is_session_id = clues.name.concat() == "sessionid" || clues.name == ["sid"];
    let is_of_a_login = is_session_id
        && pattern!(r"(from|by|after) (the |a )?(successful )?`?(log ?in|sign ?in|authenticat)")
            .is_match(&clues.lead);
    is_of_a_login.then_some(FieldClass::Credential(
        CredentialKind::Token,
        Rule::IssuedSecret,
    ))
}

/// `value` in a list of `cookies`.
fn value_of_a_cookie(clues: &Clues) -> Option<FieldClass> {
    let is_of_a_cookie =
        clues.name == ["value"] && pattern!(r"\bcookies?$").is_match(&clues.parent_name());
    is_of_a_cookie.then_some(FieldClass::Credential(
        CredentialKind::Cookie,
        Rule::NameAndTool,
    ))
}

fn name_of_a_credential(clues: &Clues) -> Option<FieldClass> {
    let name = Name::of(clues.vocabulary, &clues.name)?;
    Some(match name.strength {
        Strength::Sure => sure_name::classify(clues, &name),
        Strength::Doubtful => doubtful_name::classify(clues, &name),
    })
}

/// `key_id` and `token_type` only refer to a credential, whatever their descriptions mention.
fn name_of_a_reference(clues: &Clues) -> Option<FieldClass> {
    clues
        .vocabulary
        .reference_words
        .contains(clues.last_word())
        .then_some(FieldClass::Unrelated)
}

fn description_of_a_credential(clues: &Clues) -> Option<FieldClass> {
    let kind = clues.subject()?;
    Some(if clues.is_about_a_reference() {
        FieldClass::Unrelated
    } else {
        FieldClass::Credential(kind, Rule::Description)
    })
}

/// `value` in a tool like `put_secret`.
fn value_for_a_secret_store(clues: &Clues) -> Option<FieldClass> {
    if clues.name != ["value"] && clues.name != ["plaintext"] {
        return None;
    }
    let is_stored = clues.vocabulary.store_words.occur_in(&format!(
        "{} {}",
        clues.tool_name(),
        clues.parent_name()
    ));
    // A tool that only looks things up stores no secret.
    let only_reads = pattern!(r"(?-u)\b(search|find|list|get|query|count|filter|lookup)\b")
        .is_match(&clues.tool_name());
    (is_stored && !only_reads).then_some(FieldClass::Credential(
        CredentialKind::SecretValue,
        Rule::NameAndTool,
    ))
}

fn or_password_format(clues: &Clues, class: FieldClass) -> FieldClass {
    let is_undecided = matches!(
        class,
        FieldClass::Unrelated | FieldClass::LookAlike(LookAlike::NotSecret)
    );
    if !is_undecided
        || !clues
            .field
            .facets
            .iter()
            .any(|facet| facet["format"] == "password")
    {
        return class;
    }
    let named = clues.vocabulary.doubtful_names.of(&clues.name);
    FieldClass::Credential(
        named.map_or(CredentialKind::Password, |(kind, _)| kind),
        Rule::PasswordFormat,
    )
}

/// A switch, a count or a container holds no secret, though a PIN or a one-time code may be a number.
fn unless_wrong_type(clues: &Clues, class: FieldClass) -> FieldClass {
    let FieldClass::Credential(kind, _) = class else {
        return class;
    };
    let is_code =
        kind == CredentialKind::OneTimeCode || ["pin", "passcode"].contains(&clues.last_word());
    if is_code && (clues.is_typed("integer") || clues.is_typed("number")) {
        return class;
    }
    clues
        .look_alike_by_type()
        .map_or(class, FieldClass::LookAlike)
}

fn why_no_credential(clues: &Clues) -> LookAlike {
    let by_words = || {
        clues.look_alike_in(&fold(&format!(
            "{}. {}",
            clues.name.join(" "),
            clues.description
        )))
    };
    if let Some(reason) = clues.look_alike_by_type().or_else(by_words) {
        return reason;
    }
    if clues.vocabulary.reference_words.contains(clues.last_word()) {
        LookAlike::Reference
    } else {
        LookAlike::NotSecret
    }
}
