//! What the rules and the reviewers found. Identifying columns are optional because `publish` withholds some.

use super::{ServerText, table};
use crate::judge::credential::alternative::OfferedIn;
use crate::judge::credential::owner::NamedBy;
use crate::model::credential::{Alternative, CredentialKind, LookAlike, Rule};
use crate::model::finding::TextRule;
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::model::topic::Topic;

table! {
    /// One row for each tool and field that asks for a credential. For a field that is neither named nor featured, a
    /// publication gives only `url`, `tool`, `kind`, `required` and `masked`.
    pub struct CredentialField in "credential_fields" {
        /// Joins `endpoints.url`.
        public url: Option<String>,
        /// Joins `tools.name`.
        public tool: Option<String>,
        /// The JSON pointer to where `inputSchema` declares the field. For a field behind a `$ref`, it points into the
        /// target.
        public pointer: Option<String>,
        /// The field's name.
        public field: Option<String>,
        /// What it asks for. A publication shows a private key as `secret_value` unless the finding is named.
        public kind: CredentialKind,
        /// Whether it is required, and so is every object around it, on at least one path from the schema's root.
        public required: bool,
        /// Whether it is `writeOnly` or has `format: "password"`.
        public masked: bool,
        /// The header that `x-mcp-header` copies it into.
        public mcp_header: Option<String>,
        /// The key's issuer, in lower case, as the field or else its tool names it. Of several issuers, the first that
        /// is not the operator.
        public service: Option<String>,
        /// Whether `rules/services.toml` lists that issuer.
        public service_known: Option<bool> = None,
        /// Every issuer that it names, with commas between.
        public services: Option<String> = None,
        /// Where the issuer is named. Null when a reviewer named it.
        public service_named_by: Option<NamedBy>,
        /// Whether someone other than the operator issues the key. False for a webhook secret, when no issuer is known,
        /// and once a reviewer rejects the finding.
        public third_party: Option<bool>,
        /// True only on evidence that the operator issues it. With neither this nor `third_party`, the owner is
        /// unknown.
        public own_key: Option<bool>,
        /// A reviewer's verdict on `third_party`. Null when neither the rules nor a reviewer called it a third party's
        /// key.
        public review: Option<Review>,
        /// Whether the server points to a safer way.
        public offers_alternative: Option<bool>,
        /// Which way.
        public alternative: Option<Alternative>,
        /// Where it is offered.
        public alternative_in: Option<OfferedIn>,
        /// The sentence that offers it.
        quoted alternative_quotation: Option<ServerText>,
        /// The rule that found the field.
        public rule: Option<Rule>,
        /// The field's description, up to 1,000 characters.
        quoted description: Option<ServerText>,
        /// For a third party's key, joins `disclosures.id`.
        verbatim disclosure: Option<String> = None,
        /// Whether a reviewer chose it for the article.
        public featured: Option<bool> = None,
        /// The rules in force.
        verbatim rules_version: String,
    }
}

table! {
    /// One row for each look-alike: a field that resembles a credential field, and was found not to be one.
    pub struct ExcludedField in "excluded_fields" {
        /// Joins `endpoints.url`.
        public url: String,
        /// Joins `tools.name`.
        public tool: String,
        /// As in `credential_fields`.
        public pointer: Option<String>,
        /// The field's name. Like `pointer`, it is null in a publication where it could reveal a credential field's
        /// name.
        public field: Option<String>,
        /// Why it is no credential.
        public reason: LookAlike,
        /// The rules in force.
        verbatim rules_version: String,
    }
}

table! {
    /// One row for each server, tool and distinct hit: a hidden instruction, steering or a destructive tool. Rejected
    /// findings are only in `disclosures`. A publication reduces the findings that it does not name to one row for each
    /// site and kind.
    pub struct TextFinding in "text_findings" {
        /// Joins `servers.name`. An endpoint that two servers list gives two rows.
        public server: Option<String>,
        /// Null for a README and for a package.
        public url: Option<String>,
        /// For a tool that was read from source, its package.
        public package: Option<String> = None,
        /// Null for server instructions and a README.
        public tool: Option<String>,
        /// What was found.
        public finding: Kind,
        /// The rule that found it.
        public rule: TextRule,
        /// A JSON pointer into the tool, `/instructions` or `README`.
        public location: Option<String>,
        /// The text around it, with invisible characters as escapes.
        quoted excerpt: Option<ServerText>,
        /// A reviewer's verdict. Null for a destructive tool, which accuses nobody.
        public review: Option<Review>,
        /// Joins `disclosures.id`.
        verbatim disclosure: Option<String> = None,
        /// The rules in force.
        verbatim rules_version: String,
    }
}

table! {
    /// One row for each topic that has findings. A publication computes its figures from these counts where it
    /// withholds the findings' own rows. It gives only the count of sites for a topic that accuses, or that would
    /// reveal the size of one that does.
    pub struct FindingCount in "finding_counts" {
        /// What is counted.
        public topic: Topic,
        /// The issuer or the rule. A publication names an issuer only when at least five sites ask for its keys, or a
        /// named finding does.
        public detail: Option<String>,
        /// For an issuer, whether `rules/services.toml` lists it.
        public service_known: Option<bool>,
        /// Fields, sentences, URLs or sets, without those that a reviewer rejected.
        public findings: Option<usize>,
        /// The listings that have them.
        public servers: Option<usize>,
        /// Their sites.
        public sites: usize,
        /// The findings that a reviewer confirmed, held or not.
        public confirmed_findings: Option<usize>,
        /// The listings that have a confirmed finding.
        public confirmed_servers: Option<usize>,
        /// Their sites.
        public confirmed_sites: usize,
        /// The most findings of any one site. Null in a publication where it would point to that site.
        public largest_findings: Option<usize>,
        /// The most listings of any one site. Null in the same cases.
        public largest_servers: Option<usize>,
        /// Whether one site has more than half of the listings or of the findings.
        public concentrated: Option<bool>,
    }
}
