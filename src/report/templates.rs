//! The wording and the figure queries: those compiled in, with the user's `--templates` laid over them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::PublicationDetails;
use super::article::Document;
use crate::judge::rules::{merge, spellings};
use crate::store::{embedded, files};
use crate::text::{decode, fingerprint, pattern};

/// A user's section without a number goes here: before the limits, which close the article.
const UNNUMBERED_POSITION: u32 = 86;

#[derive(Clone, Default)]
pub struct Templates {
    pub folder: Option<PathBuf>,
    /// The name in the byline.
    pub author: Option<String>,
    /// Where the folder that holds `report/` will be served. With it, the Markdown is written for a blog.
    pub base_url: Option<url::Url>,
    /// The user's files, by their paths in the folder.
    own: BTreeMap<String, String>,
}

impl Templates {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else {
            return Ok(Self::default());
        };
        let mut own = BTreeMap::new();
        let mut empty = Vec::new();
        for path in files::under(folder)?
            .into_iter()
            .filter(|path| path != "README.md")
        {
            if !pattern!(r"\.(md|toml|sql|html|css)$").is_match(&path) {
                let is_empty = folder.join(&path).metadata().is_ok_and(|it| it.len() == 0);
                empty.extend(is_empty.then_some(path));
                continue;
            }
            let is_figure = pattern!(r"^(queries/)?figures/[A-Za-z0-9_-]+\.sql$").is_match(&path);
            if path.ends_with(".sql") && !is_figure {
                bail!(
                    "{} is no figure; name it figures/NAME.sql, with letters, digits, `_` and `-`",
                    folder.join(path).display()
                );
            }
            let text = decode::read_strictly(&folder.join(&path))?.replace("\r\n", "\n");
            empty.extend(text.trim().is_empty().then(|| path.clone()));
            own.insert(path.trim_start_matches("queries/").to_owned(), text);
        }
        // An empty file removes the template of its name. With a misspelt name it would silently remove nothing.
        if let Some(path) = empty
            .iter()
            .find(|path| !Self::replaces_something(&own, path))
        {
            bail!(
                "{} is empty and replaces nothing; delete it, or name it like the template that it should drop (`mcp-census templates DIR` writes them all)",
                folder.join(path).display()
            );
        }
        let is_used = |path: &String| {
            path.starts_with("figures/")
                || embedded::REPORTS.contains(path)
                || path.ends_with("/report.md")
                || path.ends_with("/text.toml")
                || Self::is_section(path)
        };
        if !own.keys().any(is_used) {
            bail!(
                "{} holds no template, such as en/introduction.md or figures/NAME.sql",
                folder.display()
            );
        }
        // Unedited copies of built-in templates are dropped, so that none outranks the user's own file for a section.
        own.retain(|path, text| Self::default().text(path).as_ref() != Some(text));
        Ok(Self {
            folder: Some(std::path::absolute(folder)?),
            own,
            ..Self::default()
        })
    }

    fn replaces_something(own: &BTreeMap<String, String>, path: &String) -> bool {
        let with = Self::of_files(own.clone());
        let mut without = with.clone();
        without.own.remove(path);
        let takes_a_place = |language: &str, document| {
            let sections = with.sections(language, document);
            sections.contains(path) && sections.len() <= without.sections(language, document).len()
        };
        embedded::REPORTS.contains(path)
            || without.languages().iter().any(|language| {
                Document::BOTH
                    .into_iter()
                    .any(|document| takes_a_place(language, document))
            })
    }

    /// The templates that have these files of the user's.
    pub fn of_files(own: BTreeMap<String, String>) -> Self {
        Self {
            own,
            ..Self::default()
        }
    }

    pub fn own_files(&self) -> &BTreeMap<String, String> {
        &self.own
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.own.get(path).cloned().or_else(|| {
            Some(
                embedded::REPORTS
                    .get_file(path)?
                    .contents_utf8()?
                    .to_owned(),
            )
        })
    }

    /// A hash of all the templates and queries, both built-in and the user's.
    pub fn fingerprint(&self) -> String {
        let built_in = [&embedded::REPORTS, &embedded::QUERIES]
            .map(embedded::texts)
            .concat();
        let built_in = built_in
            .iter()
            .flat_map(|(path, text)| [path.as_str(), text]);
        let own = self
            .own
            .iter()
            .flat_map(|(path, text)| [path.as_str(), text]);
        fingerprint(built_in.chain(own))
    }

    pub fn author_of<'t>(&'t self, publication: Option<&'t PublicationDetails>) -> Option<&'t str> {
        publication.map_or(&self.author, |it| &it.author).as_deref()
    }

    pub fn is_section(path: &str) -> bool {
        pattern!(r"^([a-zA-Z-]{2,8}/)?(sections|appendix)/[^/]+\.md$").is_match(path)
    }

    /// The templates of a document, in order. `NN-name.md` has position NN. A user's file replaces the built-in one of
    /// the same name, and a file for the language replaces both. `LANG/report.md` replaces the whole article.
    pub fn sections(&self, language: &str, document: Document) -> Vec<String> {
        let whole = format!("{language}/{}", document.markdown_file());
        if self.own.contains_key(&whole) {
            return vec![whole];
        }
        let folder = document.sections_folder();
        let built_in = embedded::texts(&embedded::REPORTS)
            .into_iter()
            .map(|(path, _)| path);
        let paths: Vec<_> = built_in.chain(self.own.keys().cloned()).collect();
        let mut by_name = BTreeMap::new();
        for prefix in [format!("{folder}/"), format!("{language}/{folder}/")] {
            for path in paths.iter().filter(|path| Self::is_section(path)) {
                let Some(file) = path.strip_prefix(&prefix) else {
                    continue;
                };
                let numbered = file
                    .split_once('-')
                    .and_then(|(number, name)| Some((number.parse::<u32>().ok()?, name)));
                let name = numbered.map_or(file, |(_, name)| name);
                let standing = by_name.get(name).map(|(position, _)| *position);
                let position = numbered.map(|(number, _)| number).or(standing);
                by_name.insert(name, (position.unwrap_or(UNNUMBERED_POSITION), path));
            }
        }
        let mut sections = Vec::from_iter(by_name.into_values());
        sections.sort();
        sections.into_iter().map(|(_, path)| path.clone()).collect()
    }

    /// Every folder with a `report.md` or a `text.toml` is a language.
    pub fn languages(&self) -> Vec<&str> {
        let mut languages = vec!["en", "ko"];
        languages.extend(
            self.own
                .keys()
                .filter_map(|path| {
                    path.strip_suffix("/report.md")
                        .or(path.strip_suffix("/text.toml"))
                })
                .filter(|it| pattern!(r"^[a-zA-Z-]{2,8}$").is_match(it)),
        );
        languages.sort();
        languages.dedup();
        languages
    }

    pub fn words(&self, language: &str) -> Result<toml::Table> {
        let issuers = toml::Value::try_from(spellings()?)?;
        let labels = toml::Table::from_iter([
            ("service".into(), issuers.clone()),
            ("brand".into(), issuers),
        ]);
        let mut words = toml::Table::from_iter([("labels".into(), labels.into())]);
        merge(&mut words, self.table(language, "words.toml")?);
        Ok(words)
    }

    /// The words of `file`: the English ones, overridden by the language's own, and then by the user's.
    pub fn table(&self, language: &str, file: &str) -> Result<toml::Table> {
        let path = format!("{language}/{file}");
        let mut words = toml::Table::new();
        let built_in =
            [&format!("en/{file}"), &path].map(|path| embedded::text(&embedded::REPORTS, path));
        for text in built_in
            .into_iter()
            .chain(self.own.get(&path).map(String::as_str))
        {
            merge(
                &mut words,
                text.parse()
                    .with_context(|| format!("in the template {path}"))?,
            );
        }
        Ok(words)
    }

    /// The user's figures, by name.
    pub fn own_queries(&self) -> BTreeMap<String, String> {
        self.own
            .iter()
            .filter_map(|(path, sql)| Some((figure_name(path)?, sql.clone())))
            .collect()
    }

    pub fn built_in_queries() -> BTreeMap<String, String> {
        embedded::texts(&embedded::QUERIES)
            .into_iter()
            .filter_map(|(path, sql)| Some((figure_name(&path)?, sql.to_owned())))
            .collect()
    }

    pub fn queries(&self) -> BTreeMap<String, String> {
        Self::built_in_queries()
            .into_iter()
            .chain(self.own_queries())
            .collect()
    }
}

fn figure_name(path: &str) -> Option<String> {
    Some(
        path.strip_prefix("figures/")?
            .strip_suffix(".sql")?
            .to_owned(),
    )
}
