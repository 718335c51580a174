//! One section of a letter: one field and issuer, one text or one key, on however many tools and servers.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::Serialize;

use crate::disclosure::letters::{self, LedgerEntry};
use crate::judge::review_ids;
use crate::model::kind::{Evidence, Kind};
use crate::tables::listed::{DeclaredSecret, Package, Server};
use crate::tables::reviewed::Disclosure;
use crate::text::identifiers::Identifiers;
use crate::text::{escape, secrets};

const KEY_IN_URL: &str = "key_in_url";

/// `LANG/notice.md` sees these as `findings`.
#[derive(Serialize)]
pub struct Section {
    pub finding: &'static str,
    pub servers: BTreeSet<String>,
    /// The registry's own page of the first server.
    pub listing: String,
    pub place: Option<String>,
    pub is_on_an_endpoint: bool,
    /// The first of `tool_names`, and how many they are.
    pub tool: Option<String>,
    pub tools: usize,
    pub tool_names: BTreeSet<String>,
    pub field: Option<String>,
    pub service: Option<String>,
    pub quotation: Option<String>,
    pub command: String,
    pub notified_on: Option<NaiveDate>,
    pub hold_until: Option<NaiveDate>,
    /// The first day on which the finding may be named. `None` for a finding that is never named.
    pub named_from: Option<NaiveDate>,
    #[serde(skip)]
    pub entries: Vec<LedgerEntry>,
}

impl Section {
    /// The section for a finding. The caller fills in `is_on_an_endpoint`, `command` and `named_from`.
    pub fn of_finding(row: &Disclosure, listing: String, spared: &Identifiers) -> Self {
        let redacted = |text: &String| secrets::redact_sparing(text, spared).into_owned();
        let tool_names: BTreeSet<_> = row.places().values().flatten().map(redacted).collect();
        Self {
            finding: row.finding.into(),
            servers: BTreeSet::from_iter(row.server.clone()),
            listing,
            place: row.place.as_ref().map(redacted),
            is_on_an_endpoint: false,
            tool: tool_names.first().cloned(),
            tools: tool_names.len(),
            tool_names,
            field: row.field.as_ref().map(redacted),
            service: row.service.clone(),
            quotation: row
                .quotation
                .as_ref()
                .map(|text| redacted(&text.to_string())),
            command: String::new(),
            notified_on: row.notified_on(),
            hold_until: row.hold_until(),
            named_from: None,
            entries: letters::entries_of(row),
        }
    }

    /// The letter never repeats the key.
    pub fn of_leak(leak: &DeclaredSecret, listing: String, spared: &Identifiers) -> Self {
        Self {
            finding: KEY_IN_URL,
            servers: BTreeSet::from([leak.server.clone()]),
            command: format!("curl {}", escape::shell(&listing)),
            listing,
            place: None,
            is_on_an_endpoint: false,
            tool: None,
            tools: 0,
            tool_names: BTreeSet::new(),
            field: Some(leak.name.clone()),
            service: None,
            quotation: leak
                .url
                .as_deref()
                .map(|url| secrets::redact_sparing(url, spared).into_owned()),
            notified_on: None,
            hold_until: None,
            named_from: None,
            entries: vec![entry_of_leak(leak)],
        }
    }

    /// A field may be described differently in each tool, and is still one thing to mend.
    pub fn is_about_the_same_as(&self, other: &Self) -> bool {
        let is_a_field = self
            .finding
            .parse()
            .is_ok_and(|kind: Kind| kind.accuses_by(Evidence::Field));
        let has_the_same_words = if is_a_field {
            self.field == other.field
        } else {
            self.quotation == other.quotation
        };
        (self.finding, &self.service) == (other.finding, &other.service) && has_the_same_words
    }

    pub fn add(&mut self, other: Self) {
        self.servers.extend(other.servers);
        self.tool_names.extend(other.tool_names);
        self.tool = self.tool_names.first().cloned();
        self.tools = self.tool_names.len();
        self.notified_on = self.notified_on.min(other.notified_on);
        self.hold_until = self.hold_until.max(other.hold_until);
        self.named_from = self.named_from.max(other.named_from);
        self.entries.extend(other.entries);
    }
}

pub fn entry_of_leak(leak: &DeclaredSecret) -> LedgerEntry {
    LedgerEntry {
        id: review_ids::key_in_url(&leak.server, leak.url.as_deref().unwrap_or_default()),
        about: format!("{} a key in its URL", leak.server),
    }
}

/// A command with which an operator who has mcp-census can reproduce the finding.
pub fn command_for(
    row: &Disclosure,
    server: &Server,
    endpoint: Option<&str>,
    package: Option<&Package>,
    spared: &Identifiers,
) -> String {
    if let Some(url) = endpoint.map(|url| escape::shell(&secrets::redact_sparing(url, spared))) {
        let option = if row.finding == Kind::Steering {
            " --fail-on steering"
        } else {
            ""
        };
        return format!("mcp-census scan {url}{option}");
    }
    let Some(package) = package else {
        return format!(
            "mcp-census run --only {0} --out check && mcp-census show check {0}",
            escape::shell(&server.name)
        );
    };
    let version = package
        .resolved_version
        .as_deref()
        .or(package.version.as_deref())
        .unwrap_or("latest");
    if package
        .registry_type
        .as_deref()
        .is_some_and(|kind| kind.eq_ignore_ascii_case("npm"))
    {
        let wanted = escape::shell(&format!("{}@{version}", package.identifier));
        format!("mcp-census scan \"$(npm pack --silent --ignore-scripts -- {wanted})\"")
    } else {
        let wanted = escape::shell(&format!("{}=={version}", package.identifier));
        format!(
            "pip download --no-deps --only-binary :all: -d wheel -- {wanted} && mcp-census scan wheel/*"
        )
    }
}
