//! A server's profile for the terminal.

use std::fmt::Display;

use crate::publication::history::PastRun;
use crate::publication::overview::{Overview, Wording};
use crate::publication::profile::Profile;
use crate::tables::findings::CredentialField;
use crate::tables::listed::Version;
use crate::tables::packaged::PackageArchive;
use crate::tables::probed::Endpoint;
use crate::tables::reviewed::Disclosure;
use crate::text::{counted, escape, shorten};

pub fn or_dash(value: &Option<impl Display>) -> String {
    value.as_ref().map_or("-".into(), ToString::to_string)
}

/// Rounded down, so that a score below the bar never reads as the bar.
fn score(score: Option<f64>) -> String {
    or_dash(&score.map(|score| (score * 10.0).floor() / 10.0))
}

pub fn lines(profile: &Profile, wording: &Wording) -> Vec<String> {
    let server = &profile.server;
    let flags = [
        (profile.invented, ", invented"),
        (profile.recheck, ", a recheck"),
        (profile.partial && !profile.recheck, ", partial"),
        (!profile.complete, ", incomplete"),
    ];
    let flags: String = flags
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, flag)| flag)
        .collect();
    let mut lines = vec![
        format!(
            "{} {} ({})",
            server.name,
            or_dash(&server.version),
            server.status
        ),
        format!("  census {} of {}{flags}", profile.census, profile.date),
        format!("  repository: {}", or_dash(&server.repository_url)),
    ];
    lines.extend(
        server
            .description
            .iter()
            .map(|description| format!("  {description}")),
    );
    let mut section = |title: &str, entries: Vec<String>| {
        if !entries.is_empty() {
            lines.extend([String::new(), title.to_owned()]);
            lines.extend(entries.into_iter().map(|entry| format!("  {entry}")));
        }
    };
    section("Overview", Overview::of(profile, wording).lines());
    let packages = profile.packages.iter();
    section(
        "Packages",
        packages
            .map(|it| {
                format!(
                    "{} {} {}",
                    or_dash(&it.registry_type),
                    it.identifier,
                    or_dash(&it.version)
                )
            })
            .collect(),
    );
    section(
        "Tools read from source",
        profile
            .package_archives
            .iter()
            .flat_map(|archive| declared_tools(profile, archive))
            .collect(),
    );
    let facts = profile
        .package_facts
        .iter()
        .map(|it| format!("{}: {} ({}:{})", it.fact, it.value, it.file, it.line));
    section("Package facts", facts.collect());
    section(
        "Endpoints",
        profile.endpoints.iter().flat_map(endpoint).collect(),
    );
    section(
        "Declared secrets",
        profile
            .declared_secrets
            .iter()
            .map(|it| format!("{} ({})", it.name, it.place))
            .collect(),
    );
    section(
        "Credential fields",
        profile.credential_fields.iter().map(credential).collect(),
    );
    let findings = profile.text_findings.iter().map(|it| {
        let review = it
            .review
            .map(|review| format!(", {review}"))
            .unwrap_or_default();
        format!(
            "{} ({}{review}) in {}: {}",
            it.finding,
            it.rule,
            or_dash(&it.tool.as_ref().or(it.location.as_ref())),
            or_dash(&it.excerpt.as_deref())
        )
    });
    section("Text findings", findings.collect());
    section(
        "Disclosures",
        profile.disclosures.iter().map(disclosure).collect(),
    );
    let checks = profile.checks.iter().flat_map(|it| {
        let head = format!(
            "{:<6}{:<20}{:>5}/{:<3}",
            it.result.to_string(),
            it.check_id.to_string(),
            it.earned,
            it.weight
        );
        [
            format!("{head}{}", or_dash(&it.evidence)),
            format!("{:35}{}", "", or_dash(&it.source_url)),
        ]
    });
    section("Checks", checks.collect());
    let standing = profile.score.iter().flat_map(|it| {
        [
            format!(
                "{}{}",
                it.mark,
                it.reason
                    .as_ref()
                    .map(|reason| format!(": {reason}"))
                    .unwrap_or_default()
            ),
            format!(
                "score {} ({} of {} points run)",
                score(it.score),
                or_dash(&it.weight_earned),
                or_dash(&it.weight_run)
            ),
            format!(
                "repository tie: {}; tools seen: {}",
                or_dash(&it.repository_tie),
                if it.tools_seen { "yes" } else { "no" }
            ),
            profile.mark_means.to_owned(),
        ]
    });
    section("Mark", standing.collect());
    section(
        "Versions",
        profile.versions.iter().rev().map(version).collect(),
    );
    let names = profile
        .ownership
        .iter()
        .map(|it| format!("{} {}: {}. {}", it.asset, it.name, it.status, it.evidence));
    section("Ownership", names.collect());
    section(
        "Last results",
        profile.history.iter().flat_map(past).collect(),
    );
    lines
        .iter()
        .map(|line| escape::visible(&shorten(line, 3000)))
        .collect()
}

fn declared_tools(profile: &Profile, archive: &PackageArchive) -> Vec<String> {
    let result = match (&archive.trouble, archive.tool_count) {
        (Some(why), _) if archive.partial => format!("read only in part ({why})"),
        (Some(why), _) => format!("{} ({why})", archive.archive_status),
        (None, Some(count)) => counted(count, "tool"),
        (None, None) => "no declaration was understood, so its tools are unknown".into(),
    };
    let mut lines = vec![format!(
        "{} {}: {result}",
        archive.identifier, archive.version
    )];
    for tool in profile
        .package_tools
        .iter()
        .filter(|tool| tool.identifier == archive.identifier)
    {
        let doubt = if tool.resolved {
            ""
        } else {
            ", understood in part"
        };
        lines.push(format!(
            "  {} ({}:{}{doubt})",
            tool.name, tool.file, tool.line
        ));
        let fields = profile
            .package_credential_fields
            .iter()
            .filter(|field| (&field.identifier, &field.tool) == (&tool.identifier, &tool.name));
        lines.extend(fields.map(|field| {
            format!(
                "    asks for a credential at {}: {}",
                or_dash(&field.pointer),
                field.kind
            )
        }));
    }
    lines
}

fn version(it: &Version) -> String {
    let changed = it.changed.as_ref().filter(|parts| !parts.is_empty());
    let changed =
        changed.map(|parts| format!("; changed: {}", Vec::from_iter(parts.iter()).join(", ")));
    let day = it.published_at.map(|time| time.date_naive());
    format!(
        "{}  {} ({}){}",
        or_dash(&day),
        or_dash(&it.version),
        it.status,
        changed.unwrap_or_default()
    )
}

fn past(it: &PastRun) -> Vec<String> {
    let kind = match (it.recheck, it.partial) {
        (true, _) => " (recheck)",
        (false, true) => " (partial)",
        (false, false) => "",
    };
    let head = format!(
        "{}  {:<20}{:>5}  {}{kind}",
        it.date,
        it.mark.to_string(),
        score(it.score),
        it.census
    );
    let findings = it.findings.iter().map(|found| {
        format!(
            "{:12}{}, {}: {} {}",
            "",
            found.finding,
            found.state,
            or_dash(&found.tool),
            or_dash(&found.field)
        )
    });
    [head].into_iter().chain(findings).collect()
}

/// "third_party (github) in sync github_token".
pub fn subject_of(it: &Disclosure) -> String {
    let detail = it.service.clone().or(it.rule.map(|rule| rule.to_string()));
    let detail = detail
        .map(|detail| format!(" ({detail})"))
        .unwrap_or_default();
    let place: Vec<_> = [&it.tool, &it.field]
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    format!("{}{detail} in {}", it.finding, place.join(" "))
}

fn disclosure(it: &Disclosure) -> String {
    let notes = [
        ("notified on", &it.notified_on),
        ("held until", &it.hold_until),
        ("fixed on", &it.fixed_on),
        ("reply:", &it.reply),
    ];
    let notes = notes.map(|(what, value)| value.as_ref().map(|value| format!("; {what} {value}")));
    format!(
        "{}: {}{}",
        subject_of(it),
        it.state,
        String::from_iter(notes.into_iter().flatten())
    )
}

fn endpoint(it: &Endpoint) -> [String; 2] {
    let counts = format!(
        "tools: {}, resources: {}, prompts: {}",
        or_dash(&it.tool_count),
        or_dash(&it.resource_count),
        or_dash(&it.prompt_count)
    );
    let parts = [
        Some(
            it.outcome
                .map_or("not probed".into(), |outcome| outcome.to_string()),
        ),
        it.auth
            .map(|auth| format!("auth {auth} ({})", or_dash(&it.auth_detail))),
        it.transport
            .map(|transport| format!("{transport} {}; {counts}", or_dash(&it.protocol_version))),
        it.trouble.clone().or(it.list_trouble.clone()),
    ];
    [
        it.url.clone(),
        format!(
            "  {}",
            parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
        ),
    ]
}

fn credential(it: &CredentialField) -> String {
    let notes = [
        Some(it.kind.to_string()),
        it.required.then(|| "required".into()),
        it.masked.then(|| "masked".into()),
        it.service.clone(),
        (it.third_party == Some(true))
            .then(|| format!("a third party's key, {}", or_dash(&it.review))),
        it.alternative.map(|way| format!("offers {way}")),
    ];
    format!(
        "{} {}: {}",
        or_dash(&it.tool),
        or_dash(&it.pointer),
        notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}
