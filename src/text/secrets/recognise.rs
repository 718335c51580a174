//! The one recogniser of secrets: it says where each lies in a text, and how certain it is.

use std::ops::Range;

use super::{issued, prose, url_parts};
use crate::text::{pattern, template};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// An id can look the same. This is enough to blank the value.
    Possible,
    /// A name or a piece of prose can look the same.
    Likely,
    /// This is enough to refuse a URL, and to write to its operator.
    Certain,
}

/// What gives a secret away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// A JWT, a private key, or an issuer's prefix with the body of such a key.
    Issued,
    /// An issuer's prefix before something else, which may be a key that was cut short.
    Prefix,
    /// It stands before a URL's `@`.
    UrlUser,
    /// It is the value of a URL's parameter that is named like a credential.
    UrlParameter,
    /// The text says so, as in `password=word` or "the password is X".
    Stated,
    /// It has letters and digits, and follows a word like `key` or `default`.
    Introduced,
    /// It looks generated, and is a part of a URL's path or query.
    GeneratedInUrl,
    /// A long random word, or a UUID.
    Generated,
}

#[derive(Debug)]
pub struct Secret {
    pub range: Range<usize>,
    pub sign: Sign,
}

impl Secret {
    pub fn certainty(&self) -> Certainty {
        match self.sign {
            Sign::Issued | Sign::UrlUser | Sign::UrlParameter => Certainty::Certain,
            Sign::Prefix | Sign::Stated | Sign::Introduced => Certainty::Likely,
            Sign::GeneratedInUrl | Sign::Generated => Certainty::Possible,
        }
    }
}

/// Every secret in `text`. One value is found once for each sign that it shows. A placeholder is no secret.
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut add = |sign, ranges: &mut dyn Iterator<Item = Range<usize>>| {
        found.extend(ranges.map(|range| Secret { range, sign }));
    };
    add(Sign::Issued, &mut issued::keys(text).into_iter());
    add(Sign::Prefix, &mut issued::prefixed_words(text));
    add(Sign::Stated, &mut prose::stated_passwords(text));
    add(Sign::Stated, &mut prose::basic_credentials(text));
    add(Sign::Introduced, &mut prose::introduced_values(text));
    add(Sign::Generated, &mut prose::generated_words(text));
    if text.contains("://") || text.contains('?') {
        let mut values = url_parts::secret_parameters(text)
            .map(|(_, value)| value)
            .filter(|value| !template::is_template(&text[value.clone()]));
        add(Sign::UrlParameter, &mut values);
        add(Sign::UrlUser, &mut url_parts::user_information(text));
        add(Sign::GeneratedInUrl, &mut url_parts::generated_parts(text));
    }
    found.retain(|secret| {
        let value = &text[secret.range.clone()];
        !value.starts_with("REDACTED") && !pattern!(r"^\{[\w-]+\}(:\{[\w-]+\})?$").is_match(value)
    });
    found
}
