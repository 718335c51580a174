//! What someone who must decide on a server needs first: why it has its mark, and a few plain facts. `show`, the
//! server's page and `check` each print all of it, so they cannot drift apart.

mod facts;
mod reasons;

use anyhow::Result;
use serde::Serialize;

use super::profile::Profile;
use crate::judge::checks::evidence;
use crate::judge::checks::score::{ENOUGH_EVIDENCE, Mark, PASSING_SCORE};
use crate::judge::rules::{Vendor, Vendors};
use crate::report::Templates;
use crate::report::wording::{DateFormat, word};
use crate::tables::trust::Check;
use crate::text::shorten;

const MOST_LISTED: usize = 8;
const LONGEST_VALUE: usize = 300;

#[derive(Default, Serialize)]
pub struct Overview {
    /// The mark in words.
    pub mark: String,
    /// Rounded down, so that a score below the bar never reads as the bar.
    pub score: Option<u32>,
    /// A sentence about the confirmed findings that are not fixed. It comes before all the other sentences.
    pub warning: Option<String>,
    pub reasons: Vec<String>,
    pub facts: Vec<String>,
    /// The known vendor that owns the server's namespace, if any.
    pub vendor: Option<String>,
}

/// The sentences of one language.
pub struct Wording {
    pub words: toml::Table,
    pub site_words: toml::Table,
    evidence_words: toml::Table,
    dates: DateFormat,
    vendors: Vendors,
}

impl Wording {
    pub fn new(templates: &Templates, language: &str) -> Result<Self> {
        let words = templates.words(language)?;
        Ok(Self {
            dates: DateFormat::new(&words, "date"),
            site_words: templates.table(language, "site.toml")?,
            evidence_words: templates.table(language, "evidence.toml")?,
            words,
            vendors: Vendors::built_in()?,
        })
    }

    pub fn english() -> Result<Self> {
        Self::new(&Templates::default(), "en")
    }

    /// A sentence of `[overview]` in `site.toml`. `{1}` stands for the first of `values`, and so on.
    fn say(&self, key: &str, values: &[&str]) -> String {
        let sentence = word(&self.site_words, &["overview", key]);
        let value = |number: &regex::Captures| {
            let value = number[1]
                .parse()
                .ok()
                .and_then(|number: usize| values.get(number - 1));
            shorten(value.unwrap_or(&""), MOST_LISTED * LONGEST_VALUE)
        };
        crate::text::pattern!(r"\{([1-9])\}")
            .replace_all(sentence, value)
            .into_owned()
    }

    /// The sentence with its distinct `items` as a list, unless there are none.
    fn say_of(
        &self,
        key: &str,
        items: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Option<String> {
        let distinct: indexmap::IndexSet<_> = items
            .into_iter()
            .map(|it| shorten(it.as_ref(), LONGEST_VALUE))
            .collect();
        let mut list = Vec::from_iter(distinct.iter().take(MOST_LISTED).cloned()).join(", ");
        if distinct.len() > MOST_LISTED {
            list += &self.say("and_more", &[&(distinct.len() - MOST_LISTED).to_string()]);
        }
        (!distinct.is_empty()).then(|| self.say(key, &[&list]))
    }

    fn label(&self, column: &str, value: impl Into<&'static str>) -> &str {
        word(&self.words, &["labels", column, value.into()])
    }

    /// The evidence of a check in this language. A row from before evidence had keys keeps its English sentence.
    pub fn evidence(&self, check: &Check) -> Option<String> {
        let english = check.evidence.as_deref()?;
        let values = check.evidence_values.as_deref().unwrap_or_default();
        let values = Vec::from_iter(values.split('\n'));
        let sentences = check.evidence_keys.as_ref().and_then(|keys| {
            let worded = |key| evidence::worded(&self.evidence_words, key, &values);
            keys.iter().map(worded).collect::<Option<Vec<_>>>()
        });
        Some(sentences.map_or_else(|| english.to_owned(), |it| it.join(" ")))
    }

    fn vendor_of(&self, profile: &Profile) -> Option<String> {
        let vendor = self.vendors.owner_of(&profile.server.namespace);
        vendor.map(Vendor::publisher)
    }

    fn date(&self, day: &str) -> String {
        self.dates.of(day).unwrap_or_else(|| day.to_owned())
    }
}

impl Overview {
    pub fn of(profile: &Profile, wording: &Wording) -> Self {
        let Some(mark) = profile.mark() else {
            return Self::of_unlisted(wording);
        };
        Self {
            mark: word(&wording.site_words, &["mark", mark.into()]).to_owned(),
            score: telling_score(profile, mark).map(|score| score as u32),
            warning: wording.say_of(
                "open_finding",
                profile
                    .open_findings()
                    .map(|it| wording.label("finding", it.finding)),
            ),
            reasons: reasons::of(profile, mark, wording),
            facts: facts::of(profile, wording),
            vendor: wording.vendor_of(profile),
        }
    }

    pub fn of_unlisted(wording: &Wording) -> Self {
        Self {
            mark: word(&wording.site_words, &["mark", "unlisted"]).to_owned(),
            ..Self::default()
        }
    }

    /// The overview for a terminal: the mark, and then a line for each sentence.
    pub fn lines(&self) -> Vec<String> {
        let score = self
            .score
            .map(|score| format!(", score {score}"))
            .unwrap_or_default();
        let sentences = self
            .warning
            .iter()
            .chain(&self.reasons)
            .chain(&self.facts)
            .map(|sentence| format!("- {sentence}"));
        [format!("{}{score}", self.mark)]
            .into_iter()
            .chain(sentences)
            .collect()
    }
}

/// A number of points, to two decimals at most.
pub fn points(number: f64) -> String {
    // An empty sum is -0, and adding 0 drops its sign.
    ((number * 100.0).round() / 100.0 + 0.0).to_string()
}

/// A score is shown only where enough was checked, and where it agrees with the mark.
fn telling_score(profile: &Profile, mark: Mark) -> Option<f64> {
    let of_census = profile.score.as_ref()?;
    let score = profile
        .latest_recheck()
        .map_or(of_census.score, |past| past.score)?;
    let is_telling = match mark {
        Mark::Verified => true,
        Mark::Failed => score < PASSING_SCORE && of_census.weight_run >= Some(ENOUGH_EVIDENCE),
        Mark::Undecided | Mark::TooLittleEvidence => false,
    };
    is_telling.then_some(score)
}
