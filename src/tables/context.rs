//! The tables that describe a census and compare it with others. The report's figures can read only tables.

use super::{ServerText, table};
use crate::model::capability::Capability;
use crate::model::change::{ChangeKind, Headline, ToolChangeKind};
use crate::model::kind::ScanKind;

table! {
    /// One row: how this census was taken.
    pub struct About in "about" {
        /// The census date, as `YYYY-MM-DD`.
        public day: String,
        /// The registry's URL, or the name of a dump.
        public registry: String,
        /// Whether that is the official registry's URL.
        public official_registry: bool,
        /// Whether every page was read and every endpoint probed.
        public complete: bool,
        /// Whether it covers only some of the registry.
        public partial: bool,
        /// Whether it is the demo.
        public invented: bool,
        /// Whether the outside services were asked.
        public evidence_asked: bool,
        /// Whether the packages were read.
        public packages_read: bool = false,
        /// Whether so few marks are undecided that the count of Verified servers is meaningful.
        public verified_known: bool = false,
        /// Records that were lost from the log of requests, and are missing from `requests`.
        public lost_requests: usize = 0,
        /// The highest `--rate` that it was run with.
        public rate: String,
        /// The entries of the opt-out list.
        public opt_out_entries: usize,
        /// Registry entries with no name, which are in no table.
        public unreadable_entries: usize,
        /// Remotes with no URL and packages with no name, which are in no table.
        public unreadable_parts: usize,
        /// The version of mcp-census that wrote the tables.
        public tool_version: String,
        /// The version of the rules in force.
        verbatim rules_version: String,
        /// Whether `--rules` added to the built-in rules.
        public rules_extended: bool,
        /// The earlier census that `changes` compares with.
        verbatim previous: Option<String>,
    }
}

table! {
    /// One row for each headline of this and every earlier census, as each was last analyzed. Empty with no earlier
    /// census.
    pub struct Trend in "trend" {
        /// The census that the value is of.
        verbatim of_census: String,
        /// Its date and time, which sort as text.
        public begun: String,
        /// What is counted.
        public headline: Headline,
        /// The count. Null for `verified` when too many marks are undecided, as without a GitHub token.
        public value: Option<i64>,
        /// The rules that it was counted with.
        verbatim rules_version: String,
    }
}

table! {
    /// One row for each headline: its change since the previous census, split into four parts that add up to it.
    pub struct HeadlineChange in "headline_changes" {
        /// What is counted.
        public headline: Headline,
        /// The count as the previous census reported it.
        public old: i64,
        /// The change that comes from judging the previous census's replies with today's rules and verdicts.
        public by_rules: i64,
        /// The change that comes from servers and endpoints entering or leaving the registry.
        public by_listing: i64,
        /// The change among those that were listed and seen in both censuses.
        public by_behaviour: i64,
        /// The change among those that were listed in both censuses and seen in only one. It never shows a fix.
        public by_visibility: i64,
        /// The count in this census.
        public new: i64,
    }
}

table! {
    /// One row for each change since the previous census, with both judged by today's rules.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Change in "changes" {
        /// What changed.
        public change: ChangeKind,
        /// For a change of a listing.
        public server: Option<String>,
        /// For a change of an endpoint.
        public url: Option<String>,
        /// For a change of a tool.
        public tool: Option<String>,
        /// For a change of a field.
        public pointer: Option<String>,
        /// The class, outcome or hosts before. For a package, its name and both versions.
        public old: Option<String>,
        /// The class, outcome or hosts now. For a package, what was added.
        public new: Option<String>,
    }
}

table! {
    /// One row for each server and changed part of a tool, and one for changed instructions. It covers only endpoints
    /// and packages that were read whole in this census and the previous one. Differences in white space, order,
    /// `$schema` or an empty `required` do not count.
    pub struct ToolChange in "tool_changes" {
        /// Joins `servers.name`. An endpoint that two servers list gives rows for each.
        public server: String,
        /// Null for a package.
        public url: Option<String>,
        /// Null for an endpoint.
        public identifier: Option<String>,
        /// The tool's name. Null for the server's instructions.
        public tool: Option<String>,
        /// What changed.
        public change: ToolChangeKind,
        /// The description, title, schema, hints or instructions before.
        private old: Option<ServerText>,
        /// That text now. A publication has only the words of a named finding.
        quoted new: Option<ServerText>,
        /// The gravest finding that the change brought: `hidden_instruction`, `third_party`, `steering`,
        /// `credential_field` or `destructive_tool`. In a publication, only a named one.
        public new_finding: Option<ScanKind>,
        /// For a finding that accuses, joins `disclosures.id`.
        verbatim disclosure: Option<String>,
        /// Whether a description or the instructions differ in numbers alone, as a live count does.
        public digits_only: bool,
        /// Whether the listing has the same version as in the previous census. Null for a listing that is new.
        public same_version: Option<bool>,
    }
}

table! {
    /// One row, when there is a previous census: the totals that go with `tool_changes`.
    pub struct ToolChangeCount in "tool_change_counts" {
        /// The servers with an endpoint or a package that was read whole both times.
        public servers_compared: usize,
        /// How many of those were compared only in part, because an earlier release did not store some of their texts.
        /// A change in such a text shows only if it brought a finding.
        public servers_compared_in_part: Option<usize> = None,
        /// The sites of the endpoints, and the publishers of the packages, that changed.
        public operators_changed: usize,
        /// The servers with a `new_finding`. Null when the two censuses could not be judged by the same rules.
        private servers_with_new_finding: Option<usize>,
        /// The servers that could have a row in `capability_gains`. Null when the two censuses could not be judged by
        /// the same rules, or one has no `capabilities`: gains are then unknown.
        public servers_compared_for_gains: Option<usize> = None,
    }
}

table! {
    /// One row for each server and capability that its tools say they have, and did not in the previous census. Only
    /// `moves_money`, `sends_messages`, `runs_code` and `deletes` count, and only where the tools were read whole both
    /// times and judged by the same rules. Every endpoint that the server listed before must have been read whole.
    pub struct CapabilityGain in "capability_gains" {
        /// Joins `servers.name`. An endpoint that two servers list gives rows for each.
        public server: String,
        /// What it gained.
        public capability: Capability,
        /// The endpoint of `tool`. Null for a package.
        public url: Option<String>,
        /// The package of `tool`. Null for an endpoint.
        public identifier: Option<String>,
        /// The first tool that shows it. `capabilities` has them all.
        public tool: String,
        /// Whether the listing has the same version as in the previous census.
        public same_version: bool,
    }
}

impl Change {
    /// A change with only its kind filled in.
    pub fn of(change: ChangeKind) -> Self {
        Self {
            change,
            server: None,
            url: None,
            tool: None,
            pointer: None,
            old: None,
            new: None,
        }
    }
}

table! {
    /// One row for each figure that was measured elsewhere, from `reports/reference.toml`.
    pub struct ReferenceFigure in "reference_figures" {
        /// Who measured it: `cremit` for Cremit's census of October 2026, `rules` for the error of our rules, and
        /// `reader` for the error of our reader of packages.
        public source: String,
        /// Its position when the figures are shown in a table.
        public position: usize,
        /// What is counted.
        public measure: String,
        /// The count.
        public value: i64,
        /// Whether our count of it is made in the same way.
        public comparable: bool,
    }
}
