//! What the analysis stores before any verdict is applied. Neither table holds a verdict, and neither is published.

use super::{ServerText, Words, table};
use crate::judge::credential::alternative::OfferedIn;
use crate::judge::credential::owner::NamedBy;
use crate::model::credential::{Alternative, CredentialKind, LookAlike, Rule};
use crate::model::finding::{Source, TextRule};
use crate::model::kind::Kind;

table! {
    /// One row for each field, sentence or package name that the rules flag, or that would become a finding if a
    /// reviewer confirmed it. It holds no verdicts, and a publication has no row.
    pub struct Finding in "findings" {
        /// The kind of finding that the rules take it for. If it is not flagged, the kind that it would be once
        /// confirmed.
        private kind: Kind,
        /// Whether the rules flag it. If not, it counts only once a reviewer confirms it.
        private flagged: bool,
        /// Whether a sample may ask about it: it is flagged, a look-alike or a near miss.
        private candidate: bool,
        /// Where it was read.
        private source: Source,
        /// The endpoint's URL, or the page of the repository or package.
        private place: String,
        /// Joins `servers.name`. Null for an endpoint, whose `place` joins `remotes.url`.
        private server: Option<String>,
        /// The endpoint's site.
        private site: Option<String>,
        /// For a tool that was read from source, its package.
        private package: Option<String>,
        /// For such a tool, its file and line.
        private file: Option<String>,
        /// Null for a server's instructions, a README and a package's name.
        private tool: Option<String>,
        /// The name of the field or package, or where the text is.
        private field: String,
        /// The field's description, or the text with its secrets blanked.
        private quotation: Option<ServerText>,
        /// The tool's description, or the text that the quotation is from.
        private context: Option<ServerText>,
        /// The sentences that the rule matched. For a field with no description, what its tool says of it.
        private passage: Option<ServerText>,
        /// For a hidden instruction, the quotation before its secrets were blanked.
        private surroundings: Option<ServerText>,
        /// The id under which verdicts on it are stored. For a field, they answer "is this a credential?".
        private id: String,
        /// For a field of an endpoint, the id of the verdicts on "whose key is it?".
        private owner_id: Option<String>,
        /// Like `owner_id`, but shared by every tool of the site that has the field.
        private site_owner_id: Option<String>,
        /// For a finding about a credential field, that field's `id`. The finding is rejected if the field is.
        private field_id: Option<String> = None,
        /// For a field, a hash of its name, description, title and type, which all its copies share.
        private content_id: Option<String>,
        /// For a text, the rule that caught it, as a finding or as a near miss.
        private text_rule: Option<TextRule>,
        /// For a package's name, the popular package that it is like.
        private resembles: Option<String>,
        /// For a field, as in `credential_fields`.
        private pointer: Option<String>,
        /// As in `credential_fields`.
        private required: bool,
        /// As in `credential_fields`.
        private masked: bool,
        /// As in `credential_fields`.
        private mcp_header: Option<String>,
        /// What the field asks for.
        private credential_kind: Option<CredentialKind>,
        /// The rule that found the field.
        private credential_rule: Option<Rule>,
        /// Why the rules set the field aside.
        private look_alike: Option<LookAlike>,
        /// The issuer, by the rules.
        private service: Option<String>,
        /// As in `credential_fields`.
        private service_known: Option<bool>,
        /// As in `credential_fields`.
        private services: Option<String>,
        /// As in `credential_fields`.
        private service_named_by: Option<NamedBy>,
        /// Whether the rules take the key for the operator's own.
        private own_key: bool,
        /// As in `credential_fields`.
        private alternative: Option<Alternative>,
        /// As in `credential_fields`.
        private alternative_in: Option<OfferedIn>,
        /// As in `credential_fields`.
        private alternative_quotation: Option<ServerText>,
    }
}

impl Finding {
    /// A flagged finding with only its kind, source and place filled in.
    pub fn new(kind: Kind, source: Source, place: &str) -> Self {
        Self {
            kind,
            flagged: true,
            candidate: true,
            source,
            place: place.to_owned(),
            server: None,
            site: None,
            package: None,
            file: None,
            tool: None,
            field: String::new(),
            quotation: None,
            context: None,
            passage: None,
            surroundings: None,
            id: String::new(),
            owner_id: None,
            site_owner_id: None,
            field_id: None,
            content_id: None,
            text_rule: None,
            resembles: None,
            pointer: None,
            required: false,
            masked: false,
            mcp_header: None,
            credential_kind: None,
            credential_rule: None,
            look_alike: None,
            service: None,
            service_known: None,
            services: None,
            service_named_by: None,
            own_key: false,
            alternative: None,
            alternative_in: None,
            alternative_quotation: None,
        }
    }

    /// Whether it is a field that could be a credential, and not a further finding about one.
    pub fn is_a_field(&self) -> bool {
        self.pointer.is_some() && self.field_id.is_none()
    }

    pub fn url(&self) -> Option<&str> {
        (self.source == Source::Endpoint).then_some(&self.place)
    }
}

table! {
    /// One row for each server: the results of its checks before any finding fails one. A publication has no row.
    pub struct CheckResults in "check_results" {
        /// Joins `servers.name`.
        private server: String,
        /// One word for each check, in order: its result, `fatal` for a failure that rules out the Verified mark, or
        /// the share of its points that a failure still earns.
        private results: Words,
    }
}
