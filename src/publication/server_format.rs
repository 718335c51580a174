//! A line of `servers.jsonl`, in publication format 1. Its keys are listed here, separately from the tables' columns,
//! so that adding a column changes no public JSON, and removing one that the format needs does not compile.

use serde::Serialize;

use super::history::PastRun;
use super::profile::Part;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// An object, or null.
    One,
    /// A list of objects.
    Many,
    /// A list of objects, or null if the census was analyzed before capabilities were read.
    Capabilities,
}

/// What a line begins with.
#[derive(Serialize)]
pub struct Head<'h> {
    pub census: &'h str,
    pub date: &'h str,
    pub complete: bool,
    pub partial: bool,
    pub invented: bool,
    pub recheck: bool,
    pub name: &'h str,
}

/// What a line ends with.
#[derive(Serialize)]
pub struct Tail<'t> {
    pub unlisted: bool,
    pub mark_means: &'t str,
    pub history: &'t [PastRun],
}

macro_rules! members {
    ($($member:ident: $shape:ident $part:ident { $($key:ident),+ })+) => {
        /// The members between [`Head`] and [`Tail`], in order.
        pub const MEMBERS: &[(&str, Shape)] = &[$((stringify!($member), Shape::$shape)),+];

        /// Writes a part as an object. Returns the member that it belongs to, or `None` if the format has none.
        pub fn write(part: &Part, out: &mut Vec<u8>) -> serde_json::Result<Option<&'static str>> {
            use serde::ser::{SerializeMap, Serializer};
            let mut serializer = serde_json::Serializer::new(out);
            match part {
                $(Part::$part(row) => {
                    let mut object = serializer.serialize_map(None)?;
                    $(object.serialize_entry(stringify!($key), &row.$key)?;)+
                    object.end().map(|()| Some(stringify!($member)))
                })+
                Part::Ownership(_) => Ok(None),
            }
        }
    };
}

members! {
    server: One Server {
        name, version, status, namespace, publisher, github_namespace, repository_url, website_url, title,
        description, published_at, first_published, age_days, version_count, remote_count, package_count, auth,
        removed_targets
    }
    versions: Many Version {
        server, version, number, published_at, published_month, days_since_previous, status, is_latest, changed,
        moved, hosts, packages, repository
    }
    repository: One Repository {
        server, repository, stars, license, last_commit, archived, scorecard
    }
    advisories: Many Advisory {
        server, identifier, package, version, id, severity, malware, direct
    }
    packages: Many Package {
        server, registry_type, identifier, version, resolved_version, maintainers, public_registry
    }
    package_archives: Many PackageArchive {
        server, identifier, registry_type, version, sha256, tool_count, archive_status, partial,
        unresolved_tool_count, instructions_seen, trouble, reader_version
    }
    package_tools: Many PackageTool {
        server, identifier, name, description, input_schema, read_only_hint, destructive_hint, idempotent_hint,
        open_world_hint, resolved, file, line
    }
    package_credential_fields: Many PackageCredentialField {
        server, identifier, tool, pointer, field, kind, required, masked, service, rules_version
    }
    package_facts: Many PackageFact {
        server, identifier, fact, value, file, line
    }
    endpoints: Many Endpoint {
        url, host, site, platform, listings, declares_secret_header, probed_at, outcome, failure, trouble, auth,
        auth_detail, first_reply_auth, http_status, www_authenticate, redirected_to, transport, era,
        speaks_stateless, protocol_version, server_name, server_version, instructions, tool_count, tools_status,
        resource_count, resources_status, prompt_count, prompts_status, list_trouble, toolset_hash, tools_bytes,
        tools_kb_band
    }
    capabilities: Capabilities Capability {
        url, identifier, capability, tool_count, tools
    }
    declared_secrets: Many DeclaredSecret {
        server, place, url, package, name, required, marked, service
    }
    credential_fields: Many CredentialField {
        url, tool, pointer, field, kind, required, masked, mcp_header, service, service_known, services,
        service_named_by, third_party, own_key, review, offers_alternative, alternative, alternative_in,
        alternative_quotation, rule, description, disclosure, featured, rules_version
    }
    text_findings: Many TextFinding {
        server, url, package, tool, finding, rule, location, excerpt, review, disclosure, rules_version
    }
    disclosures: Many Disclosure {
        server, finding, state, named, notified_on, hold_until, fixed_on, reply, feature, place, package, tool,
        tools, field, service, resembles, rule, quotation, id, keys, places, last_found_at, fixed_at
    }
    checks: Many Check {
        server, check_id, result, weight, earned, serious, evidence, evidence_keys, evidence_values, source_url,
        review, rules_version
    }
    score: One Score {
        server, score, score_band, weight_run, weight_earned, verified, verified_strict, mark, reason,
        obstacles, repository_tie, tools_seen, readme_seen, unaccused_mark, unaccused_score, unaccused_reason,
        hosted, rules_version
    }
}
