//! What a command prints when a report is done: the headline figures, and where to go on.

use serde_json::Value;

use super::Figures;
use super::numbers::share;
use crate::store::Census;
use crate::text::{counted, thousands};

pub fn lines(census: &Census, figures: &Figures) -> Vec<String> {
    let rows = |figure: &str| {
        figures
            .get(figure)
            .into_iter()
            .flat_map(|figure| figure.objects())
    };
    let sum = |figure, column: &str| {
        rows(figure)
            .filter_map(|row| row.get(column).copied().and_then(Value::as_i64))
            .sum::<i64>()
    };
    let count = |figure, column| thousands(sum(figure, column));
    let of_answered = |column| {
        format!(
            "{} ({})",
            count("authentication", column),
            share(
                sum("authentication", column) as f64,
                sum("authentication", "answered") as f64
            )
        )
    };
    let manifest = &census.manifest;
    let path = census.path.display().to_string();
    let flags = [
        (
            manifest.invented,
            " It is INVENTED, and says nothing about the real ecosystem.",
        ),
        (manifest.partial, " It is PARTIAL."),
        (!manifest.complete, " It is INCOMPLETE."),
        (
            sum("funnel", "suspects_own_network") > 0,
            " Most endpoints could not be reached, which points at our own network.",
        ),
    ];
    let flags: String = flags
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, flag)| flag)
        .collect();
    let errors = match (sum("checks", "error"), sum("about", "evidence_asked")) {
        (0, _) => String::new(),
        (errors, 0) => {
            format!(
                "; {} ended in error, as the outside services were not asked",
                counted(errors as usize, "check")
            )
        }
        (errors, _) => format!(
            "; {} ended in error, and the next run asks again",
            counted(errors as usize, "check")
        ),
    };
    let verified = match sum("about", "verified_known") {
        0 => "how many are Verified is unknown".to_owned(),
        _ => format!(
            "{} Verified (nothing plainly wrong; never \"safe\")",
            count("marks", "verified")
        ),
    };
    let query = format!(
        "SELECT outcome, auth, count(*) AS n FROM '{}/tables/endpoints.parquet' GROUP BY ALL ORDER BY n DESC",
        path.replace('\'', "''")
    );
    let quoted = query
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('$', "\\$")
        .replace('`', "\\`");
    vec![
        format!("Census {} of {}.{flags}", manifest.name, manifest.day()),
        format!(
            "  servers      {} listed, {} with a remote endpoint",
            count("listings", "listed"),
            count("listings", "with_remote")
        ),
        format!(
            "  endpoints    {} distinct, {} answered",
            count("funnel", "endpoints"),
            count("funnel", "answered")
        ),
        format!(
            "  answered     {} open, {} OAuth, {} other",
            of_answered("open"),
            of_answered("oauth"),
            of_answered("other")
        ),
        format!(
            "  tools        {} on {} endpoints",
            count("tool_lists", "tools"),
            count("tool_lists", "with_tools")
        ),
        format!(
            "  credentials  {} fields in {} tools of {} servers",
            count("credentials", "fields"),
            count("credentials", "tools"),
            count("credentials", "servers")
        ),
        format!("  trust        {verified}{errors}"),
        String::new(),
        format!("Report   {path}/report/en/index.html (Korean: report/ko/)"),
        format!("Tables   {path}/tables/"),
        format!("Explore  duckdb -c \"{quoted}\""),
    ]
}
