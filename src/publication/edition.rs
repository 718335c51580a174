//! Writes one edition of one census: no `raw/`, no secrets, no whole tool text, and no name beside an accusation that
//! is only counted. Its report is computed from its own tables.

use std::path::Path;

use anyhow::Result;

use super::format::{self, Article, Articles, Page, Publication, PublishedCensus};
use super::gate::{self, Gate};
use super::history::History;
use super::{metadata, news, own_figures, servers};
use crate::disclosure::cases::Cases;
use crate::judge::rules::Rules;
use crate::model::disclosure::NamingPolicy;
use crate::model::edition::Edition;
use crate::model::versions;
use crate::process::{memory, progress, threads};
use crate::report::{self, Figures, Templates, figures};
use crate::series::{Series, layout};
use crate::store::destination::{self, Destination};
use crate::store::{Census, embedded, files};
use crate::tables::Folder;
use crate::text::{counted, fingerprint};

/// When publishing over an earlier publication makes a new edition.
#[derive(Clone, Copy, PartialEq)]
pub enum NewEdition {
    Always,
    OnChange,
}

pub struct Plan<'p> {
    pub census: &'p Census,
    pub series: &'p Series,
    pub cases: &'p Cases,
    pub rules: &'p Rules,
    pub is_a_preview: bool,
    pub templates: &'p Templates,
    pub policy: NamingPolicy,
    pub license: Option<String>,
    /// The publication that it replaces.
    pub earlier: Option<Publication>,
    /// What was wrong in the earlier publication.
    pub correction: Option<&'p str>,
    pub correction_ko: Option<&'p str>,
    pub new_edition: NewEdition,
}

pub struct Written {
    /// What to tell the user.
    pub lines: Vec<String>,
    pub is_new_edition: bool,
}

impl Written {
    pub fn nothing(folder: &Path, standing: &Publication) -> Self {
        let (name, place) = (&standing.census.name, layout::shown(folder));
        let lines = vec![format!(
            "{name} is up to date in {place}, at edition {}.",
            standing.editions.len()
        )];
        Self {
            lines,
            is_new_edition: false,
        }
    }
}

impl Plan<'_> {
    pub fn write(&self, destination: Destination) -> Result<Written> {
        own_figures::check_columns(&self.templates.own_queries())?;
        let (folder, was_interrupted) = (destination.path.clone(), destination.was_interrupted);
        let draft = destination.draft()?;
        let name = &self.census.manifest.name;
        progress::step(format!("{name}: writing the tables"));
        let unnamed = self.write_tables(&draft.path)?;
        memory::give_back();
        progress::step(format!("{name}: writing the servers and the figures"));
        let (servers_hash, figures) = self.write_servers_and_figures(&draft.path)?;
        let hashed = [(format::SERVERS_FILE, servers_hash.as_str())];
        memory::give_back();
        progress::step(format!("{name}: writing the report"));
        self.write_method(&draft.path, &folder)?;
        let content = self.content_of(&draft.path, &hashed)?;

        let place = layout::shown(&folder);
        let before = self
            .earlier
            .as_ref()
            .map(|_| news::figures_in(&folder))
            .unwrap_or_default();
        let now = serde_json::to_value(&figures)?;
        let standing = self
            .earlier
            .as_ref()
            .filter(|earlier| self.may_stand(earlier, &content, was_interrupted));
        if let Some(standing) = standing {
            if !metadata::is_intact(&folder) {
                self.write_pages(&draft.path, &figures, standing, &hashed)?;
                draft.commit()?;
            }
            return Ok(Written::nothing(&folder, standing));
        }

        let mut editions = self
            .earlier
            .as_ref()
            .map(|it| it.editions.clone())
            .unwrap_or_default();
        let changed = news::changed_figures(&before, &now);
        editions.push(Edition {
            number: editions.len() + 1,
            date: self.policy.as_of,
            changed: if editions.is_empty() {
                Vec::new()
            } else {
                changed.clone()
            },
            correction: self
                .correction
                .filter(|_| !editions.is_empty())
                .map(str::to_owned),
            correction_ko: self
                .correction_ko
                .filter(|_| !editions.is_empty())
                .map(str::to_owned),
        });
        let publication = Publication {
            format_version: format::FORMAT_VERSION,
            census: PublishedCensus::of(&self.census.manifest),
            draft: self.is_a_preview,
            author: self.templates.author.clone(),
            license: self.license.clone(),
            policy: self.policy,
            base_url: self.templates.base_url.as_ref().map(ToString::to_string),
            editions,
            headlines: format::headlines_of(&now),
            content: Some(content),
        };
        self.write_pages(&draft.path, &figures, &publication, &hashed)?;
        draft.commit()?;
        let mut lines = vec![if self.is_a_preview {
            format!(
                "Wrote a draft of {name} to {place}, as of {}. It is not for the public.",
                self.policy.as_of
            )
        } else {
            format!(
                "Published {name} to {place}. This is edition {}.",
                publication.editions.len()
            )
        }];
        lines.extend(news::lines(&before, &now, &changed));
        lines.extend(unnamed);
        Ok(Written {
            lines,
            is_new_edition: true,
        })
    }

    /// Whether the earlier edition can stay, because a new one would say nothing more.
    /// Repeating a command that was killed adds no edition.
    fn may_stand(&self, earlier: &Publication, content: &str, was_interrupted: bool) -> bool {
        if earlier.content.as_deref() != Some(content) {
            return false;
        }
        let last_correction = earlier
            .editions
            .last()
            .and_then(|last| last.correction.as_deref());
        match (self.new_edition, self.correction) {
            (NewEdition::OnChange, _) => true,
            (NewEdition::Always, Some(correction)) => last_correction == Some(correction),
            (NewEdition::Always, None) => was_interrupted,
        }
    }

    /// Returns a line for each kind of finding that the tables only count.
    fn write_tables(&self, draft: &Path) -> Result<Vec<String>> {
        let Self {
            census,
            cases,
            policy,
            ..
        } = self;
        let gate = Gate::new(cases, census, policy)?;
        let public = Folder(draft.join("tables"));
        std::fs::create_dir(&public.0)?;
        gate::write(census, &public, &gate)?;
        own_figures::check_rows(
            &self.templates.own_queries(),
            &Folder(census.tables()),
            &public,
        )?;

        let (unreviewed, held) = gate.only_counted();
        let unnamed = [(unreviewed, "not confirmed"), (held, "confirmed and held")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, why)| {
                format!(
                    "  Counted without a name: {} {why}.",
                    counted(count, "finding")
                )
            });
        Ok(unnamed.collect())
    }

    /// The servers and the figures both read only the public tables, so they are written in parallel.
    /// Returns the hash of the servers' file too, which is so large that it is hashed only once.
    fn write_servers_and_figures(&self, draft: &Path) -> Result<(String, Figures)> {
        let templates = self.templates;
        let write_figures = || {
            let figures = figures::run(&Folder(draft.join("tables")), &templates.queries())?;
            report::write_figures(&draft.join("report"), &figures, templates)?;
            Ok(figures)
        };
        let mut figures = anyhow::Ok(Figures::new());
        let servers_hash = threads::pool()?.in_place_scope(|scope| {
            scope.spawn(|_| figures = write_figures());
            let history = History::public(self.cases, self.series, self.census, &self.policy)?;
            servers::write(self.census, &history, draft)?;
            files::sha256(&draft.join(format::SERVERS_FILE))
        })?;
        Ok((servers_hash, figures?))
    }

    /// Copies the rules and the queries that were used into the publication.
    fn write_method(&self, draft: &Path, earlier: &Path) -> Result<()> {
        let rules = self.rules;
        if self.census.manifest.rules_version.as_ref() == Some(&rules.version) {
            for (name, text) in &rules.files {
                files::write(&draft.join("rules").join(name), text)?;
            }
        } else {
            // A month without `raw/` keeps the findings of its old rules, so those are copied from the earlier edition.
            for name in files::under(&earlier.join("rules")).unwrap_or_default() {
                files::write(
                    &draft.join("rules").join(&name),
                    std::fs::read(earlier.join("rules").join(&name))?,
                )?;
            }
        }
        for (path, text) in embedded::texts(&embedded::QUERIES) {
            files::write(&draft.join("queries").join(path), text)?;
        }
        for (name, sql) in self.templates.own_queries() {
            files::write(&draft.join(format!("queries/figures/{name}.sql")), sql)?;
        }
        Ok(())
    }

    /// A hash of the data in `draft`, and of all else that its pages are made from.
    fn content_of(&self, draft: &Path, hashed: &[(&str, &str)]) -> Result<String> {
        let templates = self.templates;
        let options = (
            versions::PUBLICATION,
            &templates.author,
            templates.base_url.as_ref().map(url::Url::as_str),
            self.policy.require_notice,
            &self.license,
        );
        Ok(fingerprint([
            destination::checksums_of(draft, hashed)?,
            templates.fingerprint(),
            serde_json::to_string(&options)?,
        ]))
    }

    fn write_pages(
        &self,
        draft: &Path,
        figures: &Figures,
        publication: &Publication,
        hashed: &[(&str, &str)],
    ) -> Result<()> {
        let texts = report::write_pages(
            &draft.join("report"),
            figures,
            self.templates,
            Some(&publication.imprint()),
        )?;
        let mut articles = Articles::new();
        for (language, [article, appendix]) in texts {
            articles.insert(
                language,
                Article {
                    article: Page::of(article),
                    appendix: Some(Page::of(appendix)),
                },
            );
        }
        format::write_json(&draft.join(format::ARTICLES_FILE), &articles)?;
        metadata::write(draft, self.census, publication, hashed)
    }
}
