//! Writes a page in each language. Every value is escaped for HTML unless a template marks it as safe.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use minijinja::value::{Serde, Value, merge_maps};
use minijinja::{Environment, context};
use parking_lot::Mutex;

use super::Options;
use super::months::{self, LANGUAGES, Month};
use super::seals::Seals;
use crate::publication::overview::Wording;
use crate::report::wording::word;
use crate::report::{self, Templates};
use crate::store::destination::Draft;
use crate::store::files;
use crate::text::{self, escape, jinja};

pub const NOT_FOUND_PAGE: &str = "404.html";

pub struct Language {
    pub code: &'static str,
    /// The folder of its pages. English is at the top.
    pub prefix: String,
    pub wording: Wording,
    environment: Environment<'static>,
}

pub struct Writer<'w> {
    pub draft: &'w Draft,
    pub options: &'w Options,
    pub languages: [Language; 2],
    /// The path of each page so far, without its language.
    pub pages: Mutex<BTreeSet<String>>,
    /// A hash of what every page may show: the templates, and the values that they all get.
    shared_sources: String,
}

/// Whether a link can be followed: it is `http(s)`, and neither a template nor redacted.
pub fn is_web_link(link: &str) -> bool {
    let has_scheme = link.starts_with("https://") || link.starts_with("http://");
    has_scheme
        && !link.contains("REDACTED")
        && !text::template::is_template(link)
        && url::Url::parse(link).is_ok()
}

impl Language {
    fn new(
        code: &'static str,
        templates: &Templates,
        options: &Options,
        months: &[Month],
    ) -> Result<Self> {
        let prefix = if code == LANGUAGES[0] {
            String::new()
        } else {
            format!("{code}/")
        };
        let latest = months::latest(months)?;
        let mut wording = Wording::new(templates, code)?;
        if let Some(title) = &options.title {
            wording
                .site_words
                .insert("name".into(), title.as_str().into());
        }
        let Wording {
            words, site_words, ..
        } = &wording;
        let mut environment = jinja::escaping(escape::markup)?;
        let templates = templates.clone();
        environment.set_loader(move |path| Ok(templates.text(path)));
        report::wording::add_filters(&mut environment, words);
        environment.add_filter("is_web", |link: &str| is_web_link(link));
        environment.add_filter("is_address", |contact: &str| {
            text::email_addresses(contact).any(|found| found.as_str() == contact)
        });
        environment.add_filter("size", |bytes: u64| {
            indicatif::DecimalBytes(bytes).to_string()
        });
        environment.add_global("language", code);
        environment.add_global("draft", months.iter().any(|month| month.is_a_draft));
        let names = BTreeMap::from_iter(
            months
                .iter()
                .map(|month| (&month.folder, month.name(words))),
        );
        environment.add_global("month_names", Value::from(Serde(names)));
        environment.add_global("words", Value::from(Serde(words)));
        environment.add_global("t", Value::from(Serde(site_words)));
        environment.add_global("base_url", options.base_url.to_string());
        environment.add_global("contact", options.contact.clone());
        environment.add_global(
            "picture",
            format!("{prefix}months/{}/card.png", latest.folder),
        );
        Ok(Self {
            code,
            prefix,
            wording,
            environment,
        })
    }

    pub fn render(&self, template: &str, values: Value) -> Result<String> {
        let path = format!("site/{template}");
        let rendered = self
            .environment
            .get_template(&path)
            .and_then(|template| template.render(values));
        rendered.with_context(|| format!("the template {path} cannot be used"))
    }
}

impl<'w> Writer<'w> {
    pub fn new(
        draft: &'w Draft,
        templates: &Templates,
        options: &'w Options,
        months: &[Month],
    ) -> Result<Self> {
        let [first, second] = LANGUAGES.map(|code| Language::new(code, templates, options, months));
        let languages = [first?, second?];
        let globals = languages.iter().flat_map(|it| it.environment.globals());
        let globals = BTreeSet::from_iter(globals.map(|global| format!("{global:?}")));
        Ok(Self {
            draft,
            options,
            shared_sources: text::fingerprint(globals.into_iter().chain([templates.fingerprint()])),
            languages,
            pages: Mutex::default(),
        })
    }

    pub fn file(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.draft.write(path, bytes.as_ref())
    }

    /// A host shows this page at any address, so its links are absolute.
    pub fn not_found_page(&self) -> Result<()> {
        let [language, other] = &self.languages;
        let root = self.options.base_url.as_str();
        let values = context! {
            title => word(&language.wording.site_words, &["not_found", "title"]),
            path => NOT_FOUND_PAGE,
            home => root,
            root,
            other => context! {
                language => other.code,
                name => word(&other.wording.words, &["language_name"]),
                path => format!("{}search/index.html", other.prefix),
            },
        };
        self.file(NOT_FOUND_PAGE, language.render("not-found.html", values)?)
    }

    /// Writes a page in each language. `values` gets the language and the relative path to the site's root, and must
    /// give a `title`. Links are relative and name `index.html`, so that the site also works from a folder.
    pub fn page(
        &self,
        path: &str,
        template: &str,
        values: impl Fn(&Language, &str) -> Result<Value>,
    ) -> Result<()> {
        self.pages.lock().insert(path.to_owned());
        self.write_page(path, template, values).map(drop)
    }

    /// Like [`Self::page`], but keeps the earlier page if `sources` are unchanged.
    /// `values` must depend on nothing else.
    pub fn sealed_page(
        &self,
        seals: &Seals,
        sources: &[&str],
        path: &str,
        template: &str,
        values: impl Fn(&Language, &str) -> Result<Value>,
    ) -> Result<()> {
        self.pages.lock().insert(path.to_owned());
        let paths = self
            .languages
            .each_ref()
            .map(|it| format!("{}{path}", it.prefix));
        let sources = text::fingerprint(
            [self.shared_sources.as_str(), template]
                .iter()
                .chain(sources),
        );
        seals.keep_or_write(&paths, &sources, || self.write_page(path, template, values))
    }

    /// Returns the SHA-256 of the page in each language.
    fn write_page(
        &self,
        path: &str,
        template: &str,
        values: impl Fn(&Language, &str) -> Result<Value>,
    ) -> Result<Vec<String>> {
        let [first, second] = &self.languages;
        let mut hashes = Vec::new();
        for (language, other) in [(first, second), (second, first)] {
            let own_path = format!("{}{path}", language.prefix);
            let root = "../".repeat(own_path.matches('/').count());
            let placing = context! {
                path => &own_path,
                home => format!("{root}{}", language.prefix),
                root => &root,
                other => context! {
                    language => other.code,
                    name => word(&other.wording.words, &["language_name"]),
                    path => format!("{}{path}", other.prefix),
                },
            };
            let page =
                language.render(template, merge_maps([placing, values(language, &root)?]))?;
            hashes.push(files::sha256_of(page.as_bytes())?);
            self.file(&own_path, page)?;
        }
        Ok(hashes)
    }
}
