//! Does the server point to a way of authenticating that keeps the secret out of the model's context?

use super::prose;
use crate::judge::rules::Vocabulary;
use crate::judge::schema::Field;
use crate::judge::tool::Tool;
use crate::model::credential::Alternative;
use crate::model::label::label;
use crate::text::phrases::fold;
use crate::text::sentences::sentences;
use crate::text::{head_of, pattern, shorten, words};

const READ_BYTES: usize = 8000;

label! {
    pub enum OfferedIn {
        /// The field's description.
        Field,
        /// Its tool's description.
        Tool,
        /// Another tool of the server.
        SiblingTool,
        /// The server's instructions.
        Instructions,
    }
}

#[derive(Clone)]
pub struct Offer {
    pub alternative: Alternative,
    pub place: OfferedIn,
    pub quotation: String,
}

/// The offer in a field's own description. One that only repeats the name, as "Scoped token" does for `scoped_token`,
/// is no offer.
pub fn in_field(vocabulary: &Vocabulary, field: &Field) -> Option<Offer> {
    let offer = in_text(
        vocabulary,
        field.first_text("description")?,
        OfferedIn::Field,
    )?;
    let name = words::of_name(head_of(field.name, 200));
    let says_more = words::of_name(&offer.quotation)
        .iter()
        .any(|word| !name.contains(word) && !["a", "an", "the", "your"].contains(&word.as_str()));
    says_more.then_some(offer)
}

pub fn in_text(vocabulary: &Vocabulary, text: &str, place: OfferedIn) -> Option<Offer> {
    sentences(head_of(text, READ_BYTES)).find_map(|sentence| {
        let folded = fold(sentence);
        let mut ways = vocabulary.alternatives.all(&folded).into_iter().peekable();
        ways.peek()?;
        let is_offered = vocabulary.offer_cues.occur_in(&folded);
        let is_about_secrets = place == OfferedIn::Field
            || vocabulary.nouns.occur_in(&folded)
            || vocabulary.login_words.occur_in(&folded);
        let is_denied =
            pattern!(r"(not|n't|no longer) (yet )?(supported|available|accepted|support|accept)")
                .is_match(&folded);
        let way = ways.find(|way| match way.meaning {
            _ if is_denied => false,
            Alternative::ScopedToken => is_about_secrets,
            // "OAuth token" says what the secret is, and offers nothing else.
            Alternative::Oauth
                if pattern!(r"^[ 0-9.]*(\w+ )?(token|client|code|credential)")
                    .is_match(&folded[way.range.end..]) =>
            {
                false
            }
            Alternative::AppInstall => is_offered,
            Alternative::Header | Alternative::Oauth => {
                is_about_secrets && (is_offered || place == OfferedIn::Instructions)
            }
        })?;
        Some(Offer {
            alternative: way.meaning,
            place,
            quotation: shorten(sentence, 300),
        })
    })
}

pub fn by_sibling(vocabulary: &Vocabulary, sibling: &Tool) -> Option<Offer> {
    let name = words::of_name(head_of(&sibling.name, 200)).join(" ");
    // `list_oauth_apps` manages OAuth for others, and logs nobody in.
    let manages =
        pattern!(r"\b(list|delete|update|create|revoke|apps|clients?|providers?|token)\b")
            .is_match(&name);
    if !vocabulary.offering_names.occur_in(&name) || manages {
        return in_text(vocabulary, sibling.description(), OfferedIn::SiblingTool);
    }
    let alternative = if name.contains("install") {
        Alternative::AppInstall
    } else {
        Alternative::Oauth
    };
    let lead = prose::lead(sibling.description());
    let quotation = shorten(
        &if lead.is_empty() {
            format!("The tool {}", sibling.name)
        } else {
            format!("{}: {lead}", sibling.name)
        },
        300,
    );
    Some(Offer {
        alternative,
        place: OfferedIn::SiblingTool,
        quotation,
    })
}
