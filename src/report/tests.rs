//! Tests the article's sentences with every count at 0, at 1, at many and mixed, and tests the user's sections.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use strum::VariantArray;

use super::article::{self, Document};
use super::numbers::share;
use super::{Figures, PublicationDetails, Templates, blog, figures};
use crate::internal::support::demo_tables;
use crate::model::disclosure::NamingPolicy;
use crate::model::finding::TextRule;
use crate::model::kind::Kind;
use crate::store::{embedded, files};
use crate::tables;
use crate::text::{pattern, thousands};

const FLAGS: [&str; 3] = ["verified_known", "evidence_asked", "complete"];

/// The demo's figures in a second month, with `count` in place of each number.
fn figures_with(mut count: impl FnMut() -> i64) -> Figures {
    let mut figures = figures::run(demo_tables(), &Templates::built_in_queries()).unwrap();
    for figure in figures.values_mut() {
        for row in &mut figure.rows {
            let cells = row.iter_mut().zip(&figure.columns);
            for (cell, _) in
                cells.filter(|(cell, column)| cell.is_i64() && !FLAGS.contains(&column.as_str()))
            {
                *cell = Value::from(count());
            }
        }
    }
    figures
}

fn render(templates: &Templates, language: &str, document: Document, figures: &Figures) -> String {
    article::render(templates, language, document, figures, None)
        .unwrap()
        .markdown
}

fn prose(language: &str, figures: &Figures) -> Vec<String> {
    let text = Document::BOTH
        .map(|document| render(&Templates::default(), language, document, figures))
        .concat();
    text.lines()
        .filter(|line| !line.starts_with('|'))
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_sentence_agrees_with_its_count() {
    let one_and_a_plural = pattern!(
        r"(^|[^\d.,])1 ((MCP|remote|open|other|Verified|credential|trust|listed|deleted|distinct|flagged|real|OAuth) )*([a-z]+(ers|tes|nts|lds|ols|ngs|cks|sts|ets|cts|rds)\b|URLs|(are|have|ask|want|speak|appear|await|were|accept|take|hold|carry)\b)"
    );
    let many_and_a_singular = pattern!(
        r"1,234 (\w+ )?(is|has|was|asks|wants|speaks|appears|awaits|takes|holds|server|site|field|endpoint)\b[ .,]"
    );
    let a_count_of_nothing = pattern!(r"(^|[^\d.,])0( [A-Za-z]|개|곳|건|가지)");
    let has_no_mistake = |lines: Vec<String>, mistakes: &[&regex::Regex]| {
        for line in lines {
            assert!(!line.contains("&#123;"), "{line}");
            assert!(
                !mistakes.iter().any(|mistake| mistake.is_match(&line)),
                "{line}"
            );
        }
    };
    for count in [0, 1, 1234] {
        let figures = figures_with(|| count);
        has_no_mistake(
            prose("en", &figures),
            &[one_and_a_plural, many_and_a_singular, a_count_of_nothing],
        );
        has_no_mistake(prose("ko", &figures), &[a_count_of_nothing]);
    }
    for first in 0..2 {
        let mut counts = [1, 1234].into_iter().cycle().skip(first);
        has_no_mistake(
            prose("en", &figures_with(|| counts.next().unwrap())),
            &[one_and_a_plural],
        );
    }
}

#[test]
fn a_korean_date_is_korean() {
    let words = Templates::default().words("ko").unwrap();
    assert_eq!(
        super::wording::DateFormat::new(&words, "date")
            .of("2027-01-09")
            .unwrap(),
        "2027년 1월 9일"
    );
}

#[test]
fn both_languages_have_the_same_sentences() {
    let keys = |path: &str| -> Vec<String> {
        let table: toml::Table = Templates::default().text(path).unwrap().parse().unwrap();
        let inner = |(key, value): (&String, &toml::Value)| {
            format!(
                "{key} {:?}",
                value.as_table().map(|it| Vec::from_iter(it.keys()))
            )
        };
        table.iter().map(inner).collect()
    };
    for file in ["text.toml", "site.toml"] {
        assert_eq!(keys(&format!("en/{file}")), keys(&format!("ko/{file}")));
    }
}

/// A language's own words, without the English ones that stand in for those it lacks.
fn own_words(language: &str) -> toml::Table {
    embedded::text(&embedded::REPORTS, &format!("{language}/words.toml"))
        .parse()
        .unwrap()
}

fn paths_in(table: &toml::Table) -> BTreeSet<String> {
    let paths_at = |(key, value): (&String, &toml::Value)| match value.as_table() {
        Some(inner) => Vec::from_iter(paths_in(inner).iter().map(|path| format!("{key}.{path}"))),
        None => vec![key.clone()],
    };
    table.iter().flat_map(paths_at).collect()
}

/// The labels that a column of a table can hold.
fn labels_of(table: &str, column: &str) -> Vec<&'static str> {
    let table = tables::ALL.iter().find(|it| it.name == table).unwrap();
    let column = table.columns.iter().find(|it| it.name == column).unwrap();
    let labels = Vec::from_iter((column.labels)().into_iter().map(|(label, _)| label));
    assert!(!labels.is_empty(), "{}", column.name);
    labels
}

#[test]
fn every_label_has_a_word_in_every_language() {
    let accusing = Vec::from_iter(Kind::those(|it| it.accuses_by.is_some()).map(<&str>::from));
    let sampled = Kind::those(|it| !it.strata.is_empty()).filter(|it| it.capability().is_none());
    let sampled = Vec::from_iter(sampled.map(<&str>::from));
    let steering = TextRule::VARIANTS
        .iter()
        .filter(|rule| rule.kind() == Kind::Steering);
    let steering = Vec::from_iter(steering.map(<&str>::from));
    let mut stealable = labels_of("credential_fields", "kind");
    stealable.retain(|kind| !["private_key", "secret_value"].contains(kind));
    let groups = [
        ("labels.finding", accusing.clone()),
        ("labels.question", [accusing, sampled.clone()].concat()),
        ("topics", sampled.clone()),
        ("claims", sampled),
        ("labels.rule", steering.clone()),
        ("steers", steering),
        ("if_stolen", stealable),
        ("labels.kind", labels_of("credential_fields", "kind")),
        (
            "labels.alternative",
            labels_of("credential_fields", "alternative"),
        ),
        ("labels.reason", labels_of("excluded_fields", "reason")),
        ("labels.outcome", labels_of("endpoints", "outcome")),
        (
            "labels.archive_status",
            labels_of("package_archives", "archive_status"),
        ),
        ("labels.place", labels_of("declared_secrets", "place")),
        ("labels.check_id", labels_of("checks", "check_id")),
        (
            "labels.repository_tie",
            labels_of("scores", "repository_tie"),
        ),
        ("labels.headline", labels_of("trend", "headline")),
        ("labels.change", labels_of("changes", "change")),
        ("labels.capability", labels_of("capabilities", "capability")),
        ("labels.stratum", labels_of("estimate_strata", "stratum")),
        ("labels.asset", labels_of("ownership_counts", "asset")),
    ];
    let mut wanted = paths_in(&own_words("en"));
    wanted.retain(|path| !path.starts_with("units_one."));
    for (group, labels) in groups {
        wanted.extend(labels.iter().map(|label| format!("{group}.{label}")));
    }
    for language in Templates::default().languages() {
        let known = paths_in(&own_words(language));
        assert_eq!(
            Vec::from_iter(wanted.difference(&known)),
            [""; 0],
            "{language}"
        );
    }
}

#[test]
fn the_appendix_has_every_named_finding() {
    let mut figures = figures_with(|| 7);
    let named = figures.get_mut("named_findings").unwrap();
    let mut row = named.rows[0].clone();
    row[0] = "test.many/server".into();
    named.rows = vec![row; 501];
    let appendix = render(&Templates::default(), "en", Document::Appendix, &figures);
    assert_eq!(appendix.matches("test.many/server").count(), 501);
}

#[test]
fn a_correction_leads_with_its_reason() {
    let editions = serde_json::json!([
        {"number": 1, "date": "2027-01-02", "changed": []},
        {"number": 2, "date": "2027-01-09", "changed": [], "correction": "A count was wrong."},
    ]);
    let publication = PublicationDetails {
        author: None,
        draft: false,
        policy: NamingPolicy::on(chrono::NaiveDate::default()),
        editions: serde_json::from_value(editions).unwrap(),
    };
    let article = article::render(
        &Templates::default(),
        "en",
        Document::Article,
        &figures_with(|| 7),
        Some(&publication),
    );
    assert!(
        article
            .unwrap()
            .markdown
            .contains("\n> **Correction:** A count was wrong. **Edition 2")
    );
}

#[test]
fn every_sentence_is_used() {
    let texts = embedded::texts(&embedded::REPORTS);
    let templates = texts
        .iter()
        .filter(|(path, _)| path.ends_with(".md") || path == "en/text.toml");
    let is_used = |key: &str, template: &str| {
        // A key such as `advice_users` may be built of a prefix and a value.
        let mut prefixes = pattern!(r#"say\("(\w+_)" ~ ([\w.]+)"#).captures_iter(template);
        template.contains(&format!("\"{key}\""))
            || prefixes.any(|built| {
                let is_a_value = |value: &str| {
                    built[2].contains('.') || template.contains(&format!("\"{value}\""))
                };
                key.strip_prefix(&built[1]).is_some_and(is_a_value)
            })
    };
    let sentences = Templates::default().table("en", "text.toml").unwrap();
    let unused = sentences
        .keys()
        .filter(|key| !templates.clone().any(|(_, text)| is_used(key, text)));
    // `article::render` itself says these two.
    assert_eq!(Vec::from_iter(unused), ["preview", "private_draft"]);
}

fn templates_with(folder: &Path, own: &[(&str, &str)]) -> Templates {
    for (path, text) in own {
        files::write(&folder.join(path), text).unwrap();
    }
    Templates::load(Some(folder)).unwrap()
}

#[test]
fn a_section_is_replaced_added_or_dropped_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let own = [
        ("en/text.toml", "title = 'My title'"),
        ("sections/why.md", ""),
        ("en/sections/advice.md", "## My advice"),
        ("sections/26-thanks.md", "## Thanks {{ of(1, 2, 'tools') }}"),
    ];
    let templates = templates_with(folder.path(), &own);
    let figures = figures_with(|| 7);
    let headings = |language| {
        let article = render(&templates, language, Document::Article, &figures);
        Vec::from_iter(
            article
                .lines()
                .filter(|line| line.starts_with("# ") || line.starts_with("## ")),
        )
        .join("|")
    };
    let english = headings("en");
    assert!(
        english.starts_with(
            "# My title|## What we found|## Thanks 1 of 2 tools (50.0%)|## Who answers"
        ),
        "{english}"
    );
    assert!(
        english.ends_with("|## My advice|## What this census cannot see")
            && !english.contains("Why it matters")
    );
    assert!(headings("ko").contains("어떻게 대응할까") && !headings("ko").contains("왜 문제인가"));
}

#[test]
fn a_whole_article_of_the_users_still_replaces_ours() {
    let folder = tempfile::tempdir().unwrap();
    let article = "{% from 'parts.md' import table %}{% set about = figures.about[0] %}# {{ about.registry }}\n{{ table('marks') }}";
    let templates = templates_with(folder.path(), &[("fr/report.md", article)]);
    assert_eq!(templates.languages(), ["en", "fr", "ko"]);
    let article = render(&templates, "fr", Document::Article, &figures_with(|| 7));
    assert!(
        article.contains("registry.test\n\n> **This is a private draft.**")
            && article.contains("\n\n| Offered as |"),
        "{article}"
    );
}

#[test]
fn a_post_has_front_matter_and_only_absolute_links() {
    let markdown = "# A \"title\"\n\n[SQL](../queries/a.sql) ![A](charts/a.svg) [more](appendix.md) \\[no\\](link)\n";
    let front = blog::FrontMatter {
        language: "en",
        date: "2027-01-02",
        author: Some("A: B"),
    };
    assert_eq!(
        blog::post(markdown, &"https://blog.test/c/".parse().unwrap(), &front),
        "---\ntitle: \"A \\\"title\\\"\"\ndate: 2027-01-02\nauthor: \"A: B\"\nlang: en\n---\n\n\
         [SQL](https://blog.test/c/report/queries/a.sql) ![A](https://blog.test/c/report/en/charts/a.png) \
         [more](https://blog.test/c/report/en/appendix.html) \\[no\\](link)\n"
    );
}

#[test]
fn every_number_is_in_a_figure_whose_link_ends_its_paragraph() {
    // Each cell gets a number of its own, which no constant of the text can be.
    let mut counts = (10_007..).step_by(113);
    let figures = figures_with(|| counts.next().unwrap());
    let mut checked = 0;
    for line in ["en", "ko"]
        .iter()
        .flat_map(|language| prose(language, &figures))
        .filter(|line| !line.starts_with('#'))
    {
        let links = pattern!(r" \[SQL\d*\]\(\.\./queries/(\w+)\.sql\)");
        let linked = links
            .captures_iter(&line)
            .flat_map(|link| &figures[&link[1]].rows);
        let cells: Vec<_> = linked.flatten().filter_map(Value::as_i64).collect();
        for number in pattern!(r"\d+,\d{3}").find_iter(&line) {
            let number = number.as_str();
            assert!(
                cells.iter().any(|cell| thousands(*cell) == number),
                "{number}: {line}"
            );
            checked += 1;
        }
        for percent in pattern!(r"\d+\.\d%").find_iter(&line) {
            let percent = percent.as_str();
            let is_a_share = |part: &i64| {
                cells
                    .iter()
                    .any(|whole| share(*part as f64, *whole as f64) == percent)
            };
            assert!(cells.iter().any(is_a_share), "{percent}: {line}");
        }
        if let Some(first) = links.find(&line).filter(|_| !line.contains("[CSV]")) {
            assert_eq!(
                links.replace_all(&line[first.start()..], ""),
                "",
                "a link breaks {line}"
            );
        }
    }
    assert!(checked > 150, "{checked}");
}
