//! The difference between two censuses, as text for the terminal.

mod tools;

use std::collections::HashSet;

use strum::{EnumMessage, VariantArray};

use crate::compare::Comparison;
use crate::model::change::ChangeKind;
use crate::tables::context::CapabilityGain;
use crate::tables::ownership::Ownership;
use crate::tabulate::history::Difference;
use crate::text::{counted, escape, shorten, thousands};

const EXAMPLES: usize = 10;
const LONGEST_NAME: usize = 200;

pub fn lines(difference: &Difference) -> Vec<String> {
    [
        tools::lines(difference),
        gains(&difference.comparison),
        ownership(&difference.ownership),
        counts(&difference.comparison),
    ]
    .concat()
}

fn gains(comparison: &Comparison) -> Vec<String> {
    let Some(compared) = comparison.servers_compared_for_gains() else {
        let why = "Which servers gained a capability is unknown: the two censuses' capabilities were not read by the same rules.";
        return vec![why.into(), String::new()];
    };
    let gains = &comparison.gains;
    let servers = HashSet::<&String>::from_iter(gains.iter().map(|it| &it.server));
    let mut lines = vec![format!(
        "Servers whose tools newly say that they move money, send messages, run code or delete: {} of {} compared.",
        thousands(servers.len() as i64),
        counted(compared, "server")
    )];
    let line = |it: &CapabilityGain| {
        let place = it.url.as_ref().or(it.identifier.as_ref());
        escape::visible(&format!(
            "  {}  {}  {}: gained {}{}",
            it.server,
            place.map_or("", String::as_str),
            shorten(&it.tool, LONGEST_NAME),
            it.capability,
            if it.same_version {
                "; same version"
            } else {
                ""
            }
        ))
    };
    for of_one_kind in gains.chunk_by(|a, b| a.capability == b.capability) {
        lines.extend(of_one_kind.iter().take(EXAMPLES).map(line));
        if of_one_kind.len() > EXAMPLES {
            lines.push(format!(
                "  and {} more; --format json has all",
                of_one_kind.len() - EXAMPLES
            ));
        }
    }
    lines.push(String::new());
    lines
}

fn ownership(rows: &[Ownership]) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!(
        "Names that someone else may now answer for, since the earlier census: {}. Keep these to yourself.",
        thousands(rows.len() as i64)
    )];
    let line = |it: &Ownership| {
        escape::visible(&format!(
            "  {}  {} {}: {}. {}",
            it.server, it.asset, it.name, it.status, it.evidence
        ))
    };
    lines.extend(rows.iter().take(EXAMPLES).map(line));
    if rows.len() > EXAMPLES {
        lines.push(format!(
            "  and {} more; --format json has all",
            rows.len() - EXAMPLES
        ));
    }
    lines.push(String::new());
    lines
}

fn counts(comparison: &Comparison) -> Vec<String> {
    let row = |name: &str, cells: [String; 6]| {
        format!(
            "{name:<22}{}",
            cells.map(|cell| format!("{cell:>12}")).concat()
        )
    };
    let signed =
        |change: i64| format!("{}{}", if change > 0 { "+" } else { "" }, thousands(change));
    let mut lines = vec![row(
        "",
        ["old", "rules", "listing", "behaviour", "visibility", "new"].map(String::from),
    )];
    for it in &comparison.headlines {
        let parts = [
            thousands(it.old),
            signed(it.by_rules),
            signed(it.by_listing),
            signed(it.by_behaviour),
            signed(it.by_visibility),
            thousands(it.new),
        ];
        lines.push(row(it.headline.into(), parts));
    }
    lines.push(
        "\n`visibility` is what was listed both times and seen only once. It is never a fix."
            .into(),
    );
    lines.push(format!(
        "\nstaying servers: {}",
        thousands(comparison.staying_servers as i64)
    ));
    let is_known = |kind: &&ChangeKind| {
        !kind.is_retired() && (comparison.has_packages || !kind.is_of_a_package())
    };
    for kind in ChangeKind::VARIANTS.iter().filter(is_known) {
        let changes: Vec<_> = comparison
            .changes
            .iter()
            .filter(|change| change.change == *kind)
            .collect();
        lines.push(format!(
            "{kind}: {}  ({})",
            thousands(changes.len() as i64),
            kind.get_documentation().unwrap_or_default()
        ));
        for change in changes.iter().take(EXAMPLES) {
            let what = [&change.server, &change.url, &change.tool, &change.pointer]
                .into_iter()
                .flatten()
                .cloned();
            let how = match (&change.old, &change.new) {
                (Some(package), Some(added)) if change.change.is_private() => {
                    Some(format!("{added}  in {package}"))
                }
                (Some(old), Some(new)) => Some(format!("{old} -> {new}")),
                (package, _) => package.as_ref().map(|package| format!("in {package}")),
            };
            lines.push(format!(
                "    {}",
                escape::visible(&what.chain(how).collect::<Vec<_>>().join("  "))
            ));
        }
        lines.extend((changes.len() > EXAMPLES).then(|| {
            format!(
                "    and {} more; --format json has all",
                changes.len() - EXAMPLES
            )
        }));
    }
    lines
}
