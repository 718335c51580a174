//! Decides whose secret a field asks for: the operator's own, a third party's, or unknown.

pub mod in_tool;
mod operator;
pub mod pairs;
mod phrases;
mod signs;

pub use self::operator::Operator;
use self::signs::Sign;
use super::Clues;
use crate::judge::rules::{Rules, Vendor};
use crate::model::credential::CredentialKind;
use crate::model::label::label;
use crate::model::site::Hosting;
use crate::text::pattern;
use crate::text::phrases::fold;

label! {
    pub enum NamedBy {
        /// The field's name, or the name of the object that it lies in.
        FieldName,
        /// The field's description.
        Description,
        /// A key prefix in its description, pattern or examples.
        KeyPrefix,
        /// A link in its description to where keys are made.
        Link,
        /// Only its tool. The weakest evidence.
        Tool,
    }
}

impl NamedBy {
    /// Whether the field would name the same issuer on any other tool.
    pub fn is_in_field(self) -> bool {
        self != Self::Tool
    }
}

#[derive(Clone, PartialEq)]
pub struct Issuer<'r> {
    /// The issuer's name, in lower case.
    pub name: String,
    /// Its entry in `rules/services.toml`, if it has one.
    pub vendor: Option<&'r Vendor>,
}

impl<'r> Issuer<'r> {
    fn known(vendor: &'r Vendor) -> Self {
        Self {
            name: vendor.name.clone(),
            vendor: Some(vendor),
        }
    }

    pub fn named(rules: &'r Rules, name: &str) -> Self {
        if let Some(vendor) = rules.vendors.named(name) {
            return Self::known(vendor);
        }
        // `dash.tidewell.io` and `api.tidewell.io` are one issuer.
        let name = name.to_lowercase();
        let is_a_host = name.contains('.') && !name.contains(' ');
        Self {
            name: if is_a_host {
                Hosting::of_domain(name).site
            } else {
                name
            },
            vendor: None,
        }
    }
}

#[derive(Default)]
pub struct Owner<'r> {
    /// A field may take the key of any of several issuers. Third parties come before the operator.
    pub issuers: Vec<Issuer<'r>>,
    pub named_by: Option<NamedBy>,
    pub is_own: bool,
    pub is_third_party: bool,
}

impl<'r> Owner<'r> {
    pub fn of(rules: &'r Rules, clues: &Clues, kind: CredentialKind, operator: &Operator) -> Self {
        let (mut issuers, named_by) = match signs::first(rules, clues, kind, operator) {
            Sign::Issuers(issuers, named_by) => (issuers, named_by),
            Sign::Own => {
                return Self {
                    is_own: true,
                    ..Self::default()
                };
            }
            Sign::Unknown => return Self::default(),
        };
        // If the operator is named too, an unlisted name is more likely its product than a third party.
        if issuers.iter().any(|issuer| operator.is(issuer)) {
            issuers.retain(|issuer| issuer.vendor.is_some() || operator.is(issuer));
        }
        issuers.sort_by_key(|issuer| operator.is(issuer));
        let is_own = issuers.iter().all(|issuer| operator.is(issuer));
        let may_be_its_product = issuers.len() == 1
            && named_by != NamedBy::Link
            && issuers.iter().all(|issuer| operator.may_make(issuer))
            && !is_brought(clues);
        Self {
            issuers,
            named_by: Some(named_by),
            is_own,
            is_third_party: !is_own && !may_be_its_product && !is_webhook_secret(clues, kind),
        }
    }

    pub fn issuer(&self) -> Option<&Issuer<'r>> {
        self.issuers.first()
    }

    /// The names of all the issuers, with commas between.
    pub fn names(&self) -> Option<String> {
        let names: Vec<_> = self
            .issuers
            .iter()
            .map(|issuer| issuer.name.as_str())
            .collect();
        (!names.is_empty()).then(|| names.join(", "))
    }
}

/// Whether a description's first sentence gives its credential a name, as "Your Harbourline key" does.
pub fn names_an_issuer(clues: &Clues) -> bool {
    let names = phrases::Names {
        rules: clues.rules,
        context: clues.tool.description(),
    };
    let lead = phrases::in_sentence(clues.rules, clues.written_lead());
    lead.first().is_some_and(|subject| {
        names
            .leading(subject.modifiers)
            .or_else(|| names.unspaced(subject))
            .is_some()
    })
}

/// Whether the caller is said to bring the key from elsewhere: "your own key", or a link to where it is made.
pub fn is_brought(clues: &Clues) -> bool {
    let says_so = |text: &str| {
        pattern!(r#"(?i-u)\b(your own|byok?|bring your|third[ -]party|upstream|(forwarded|passed (on|through)) to)\b|^['"]?\s*[:=]\s*['"]<?your|\b(at|from) (https?://)?[a-z0-9.-]+\.[a-z]{2,}\b"#).is_match(text)
    };
    says_so(clues.description)
        || clues
            .mentions()
            .iter()
            .any(|it| says_so(it.before) || says_so(it.after))
}

/// Whether it is a webhook secret, which grants nothing at its issuer.
fn is_webhook_secret(clues: &Clues, kind: CredentialKind) -> bool {
    if kind != CredentialKind::ClientSecret {
        return false;
    }
    let about = format!(
        "{} {} {}",
        clues.name.join(" "),
        fold(clues.description),
        clues.tool_name()
    );
    !about.contains("client secret") && clues.vocabulary.webhook_secret.occur_in(&about)
}
