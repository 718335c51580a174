//! The tools that changed, the gravest first, with the words that differ.

use std::collections::HashSet;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::model::change::ToolChangeKind;
use crate::tables::context::ToolChange;
use crate::tabulate::history::Difference;
use crate::text::{counted, escape, shorten, thousands};

/// This many changes are shown, and beyond them every one that brought an accusation.
const EXAMPLES: usize = 20;
const LONGEST_QUOTATION: usize = 500;

pub fn lines(difference: &Difference) -> Vec<String> {
    let mut changes: Vec<_> = difference.tool_changes.iter().collect();
    changes.sort_by_key(|it| {
        (
            it.new_finding.is_none(),
            it.new_finding,
            it.digits_only,
            it.same_version != Some(true),
        )
    });
    let servers = |is_counted: fn(&ToolChange) -> bool| {
        let names = changes
            .iter()
            .filter(|it| is_counted(it))
            .map(|it| &it.server);
        thousands(HashSet::<&String>::from_iter(names).len() as i64)
    };
    let counts = difference.comparison.tool_counts.as_ref();
    let with_new_finding = counts.and_then(|it| it.servers_with_new_finding);
    let mut lines = vec![format!(
        "Of {} whose tools were read both times, {} changed them or their instructions, {} without a new version; with a new finding: {}.",
        counted(counts.map_or(0, |it| it.servers_compared), "server"),
        servers(|_| true),
        servers(|it| it.same_version == Some(true)),
        with_new_finding.map_or("unknown".into(), |count| thousands(count as i64)),
    )];
    let in_part = counts.and_then(|it| it.servers_compared_in_part);
    lines.extend(in_part.filter(|count| *count > 0).map(|count| {
        format!(
            "For {}, some texts could not be compared: an earlier release kept no output schemas or second titles, and no titles or instructions of packages.",
            counted(count, "server")
        )
    }));
    let accusing = changes.iter().rposition(|it| it.disclosure.is_some());
    let shown = accusing.map_or(0, |last| last + 1).max(EXAMPLES);
    lines.extend(changes.iter().take(shown).flat_map(|change| entry(change)));
    if changes.len() > shown {
        lines.push(format!(
            "  and {} more; --format json has all",
            changes.len() - shown
        ));
    }
    lines.push(String::new());
    lines
}

fn entry(change: &ToolChange) -> Vec<String> {
    let place = change.url.as_ref().or(change.identifier.as_ref());
    let mut head = format!(
        "  {}  {}  {}: {}",
        change.server,
        place.map_or("", String::as_str),
        change.tool.as_deref().unwrap_or("(server)"),
        change.change
    );
    head.extend(
        change
            .new_finding
            .map(|finding| format!("; NEW FINDING {finding}")),
    );
    head.extend((change.same_version == Some(true)).then_some("; same version"));
    let mut lines = vec![head];
    for (sign, words) in ['-', '+'].into_iter().zip(differing_words(change)) {
        lines.extend(
            (!words.is_empty())
                .then(|| format!("      {sign} {}", shorten(&words, LONGEST_QUOTATION))),
        );
    }
    lines.iter().map(|line| escape::visible(line)).collect()
}

/// The words that were removed, and the words that were added.
fn differing_words(change: &ToolChange) -> [String; 2] {
    let [old, new] = [&change.old, &change.new].map(|text| {
        let text = text.as_deref().unwrap_or_default();
        match change.change {
            ToolChangeKind::Schema => text.split_inclusive([',', '{', '}', ' ']).collect(),
            _ => Vec::from_iter(text.split_inclusive(char::is_whitespace)),
        }
    });
    let [old_words, new_words] =
        [&old, &new].map(|words| Vec::from_iter(words.iter().map(|word| word.trim_end())));
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_slices(&old_words, &new_words);
    let (mut went, mut came) = (Vec::new(), Vec::new());
    // Changes with only a few shared words between them are shown as one passage.
    for group in diff.grouped_ops(2) {
        let mut differing = group.iter().filter(|it| it.tag() != DiffTag::Equal);
        let Some(first) = differing.next() else {
            continue;
        };
        let last = differing.next_back().unwrap_or(first);
        went.push(old[first.old_range().start..last.old_range().end].concat());
        came.push(new[first.new_range().start..last.new_range().end].concat());
    }
    [went, came].map(|passages| {
        let passages = passages
            .iter()
            .map(|it| it.trim())
            .filter(|it| !it.is_empty());
        Vec::from_iter(passages).join(" … ")
    })
}
