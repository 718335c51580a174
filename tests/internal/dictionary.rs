//! Keeps `docs/tables.md` in step with the schemas. `UPDATE_DOCS=1 cargo test dictionary` rewrites it.

use std::collections::HashMap;

use crate::tables::{ALL, ColumnType, Exposure};

const INTRODUCTION: &str = "\
# Tables

Each table is `tables/NAME.parquet` in a census folder. Every table also has `census`, the census's name, so that
`census/*/tables/endpoints.parquet` is a time series. Times are UTC microseconds. Null means unknown or not applicable,
never no. This page is generated from `src/tables/`.
";

fn dictionary() -> String {
    let mut page = INTRODUCTION.to_owned();
    let mut defined_at = HashMap::new();
    for table in ALL {
        page += &format!(
            "\n## {}\n\n{}\n\n| Column | Type | Meaning |\n|---|---|---|\n",
            table.name,
            table.about.trim()
        );
        let mut definitions = String::new();
        for column in table.columns {
            let labels = (column.labels)();
            let here = format!("{}.{}", table.name, column.name);
            let mut about = column.about.trim().to_owned();
            match defined_at.get(&labels) {
                _ if labels.is_empty() => {}
                Some(first) => about += &format!(" Values as in `{first}`."),
                None => {
                    definitions += &format!("\n| `{}` | Meaning |\n|---|---|\n", column.name);
                    definitions.extend(
                        labels
                            .iter()
                            .map(|(label, meaning)| format!("| `{label}` | {meaning} |\n")),
                    );
                    defined_at.insert(labels, here);
                }
            }
            about += match column.exposure {
                Exposure::Private => " Null in a publication.",
                Exposure::Quoted => " A publication has it only where it quotes the server.",
                Exposure::Public | Exposure::Verbatim => "",
            };
            let column_type = match column.column_type {
                ColumnType::Text => "text",
                ColumnType::Integer => "integer",
                ColumnType::Real => "double",
                ColumnType::Boolean => "boolean",
                ColumnType::Time => "time",
                ColumnType::List => "list of text",
            };
            page += &format!("| `{}` | {column_type} | {about} |\n", column.name);
        }
        page += &definitions;
    }
    page
}

#[test]
fn the_dictionary_describes_every_column() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tables.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, dictionary()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == dictionary(),
        "run `UPDATE_DOCS=1 cargo test dictionary`"
    );
}

#[test]
fn every_table_has_a_view() {
    let views = crate::store::embedded::text(&crate::store::embedded::QUERIES, "views.sql");
    for table in ALL {
        assert!(
            views.contains(&format!(
                "VIEW {0} AS FROM 'tables/{0}.parquet'",
                table.name
            )),
            "{}",
            table.name
        );
    }
}
