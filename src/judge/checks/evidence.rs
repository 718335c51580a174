//! The evidence of a check as data: keys and their values, which `reports/LANG/evidence.toml` puts into words.

use std::fmt::Display;
use std::sync::LazyLock;

use crate::model::label::label;
use crate::store::embedded;
use crate::text::pattern;

label! {
    pub enum Key {
        RepositoryElsewhere,
        RepositoryPublic,
        RepositoryArchived,
        RepositoryClosed,
        NothingListed,
        PackageWithoutRepository,
        PackageNotRead,
        PackageMissing,
        PackageUnknown,
        PackageTakenDown,
        PackageNamesNone,
        ListingNamesNone,
        SameRepository,
        OtherRepository,
        PerhapsRenamed,
        VersionDeprecated,
        VersionYanked,
        NothingToCompare,
        Attested,
        AttestedElsewhere,
        NotAttested,
        LicenseApproved,
        LicenseNotApproved,
        LicenseUnidentified,
        LicenseMissing,
        PackageLicenseApproved,
        PackageLicenseNotApproved,
        PackageLicenseUnidentified,
        Recent,
        NoActivity,
        Stale,
        BothStale,
        NoScorecard,
        Scorecard,
        ImitatesNone,
        NoVersion,
        BundlesNamesake,
        NoAdvisory,
        PartialGraph,
        RecordOfPackage,
        RecordOfDependency,
        RecordOfBundled,
        NothingToRead,
        NoneInReadme,
        NoneInReadmeOrTools,
        NoneInTools,
        PartlyRead,
        ListCut,
        NoTools,
        HintsNotRead,
        AllMarked,
        OneUnmarked,
        SeveralUnmarked,
        NoEndpoint,
        PlainHttp,
        Answered,
        NoAnswer,
        NotReached,
        NoCommonCipher,
        UnreadEncoding,
        StreamElsewhere,
        NoReadableRepository,
        NoPackage,
        /// A service could not be asked. The sentence holds that service's own error, so it has no template.
        NotAsked,
        /// A finding failed the check. The sentence quotes the server, which only the publication's gate may pass on,
        /// so the key carries no values.
        Finding,
    }
}

static ENGLISH: LazyLock<toml::Table> = LazyLock::new(|| {
    let file = embedded::text(&embedded::REPORTS, "en/evidence.toml");
    file.parse().unwrap_or_default()
});

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// One for each sentence. They share the values.
    pub keys: Vec<Key>,
    /// No value has a line break, so they can be stored one a line.
    pub values: Vec<String>,
    pub english: String,
}

impl Key {
    pub fn with(self, values: &[&dyn Display]) -> Evidence {
        let on_one_line = |value: &&dyn Display| value.to_string().replace('\n', " ");
        let values = Vec::from_iter(values.iter().map(on_one_line));
        Evidence {
            keys: vec![self],
            english: worded(&ENGLISH, self.into(), &values).unwrap_or_default(),
            values,
        }
    }

    /// For a key that has no English template.
    pub fn in_english(self, english: String) -> Evidence {
        Evidence {
            keys: vec![self],
            values: Vec::new(),
            english,
        }
    }
}

impl From<Key> for Evidence {
    fn from(key: Key) -> Self {
        key.with(&[])
    }
}

impl Evidence {
    /// Adds a sentence that has no values.
    pub fn add(&mut self, key: Key) {
        self.keys.push(key);
        self.english = format!("{} {}", self.english, Self::from(key).english);
    }
}

/// The sentence for `key` with `values` filled in, from one language's `evidence.toml`. `None` if the file lacks it.
pub fn worded(file: &toml::Table, key: &str, values: &[impl AsRef<str>]) -> Option<String> {
    let entry = |table: &str, key: &str| file.get(table)?.get(key)?.as_str();
    let fill = |found: &regex::Captures| {
        let number = found[1].parse::<usize>().ok();
        let value = number.and_then(|number| values.get(number - 1));
        let value = value.map_or("", |it| it.as_ref());
        let words = found
            .get(2)
            .and_then(|table| entry(table.as_str(), value).or(entry(table.as_str(), "other")));
        words.map_or_else(|| value.to_owned(), |words| words.replace("{}", value))
    };
    let placeholder = pattern!(r"\{([1-9])(?::([a-z_]+))?\}");
    Some(
        placeholder
            .replace_all(entry("sentences", key)?, fill)
            .into_owned(),
    )
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::judge::outcome::Outcome;

    #[test]
    fn every_key_and_outcome_has_words_in_both_languages() {
        let korean = embedded::text(&embedded::REPORTS, "ko/evidence.toml");
        let korean: toml::Table = korean.parse().unwrap();
        for key in Key::VARIANTS {
            let has_template = !matches!(key, Key::NotAsked | Key::Finding);
            assert_eq!(!key.with(&[]).english.is_empty(), has_template, "{key}");
            let sentence = worded(&korean, key.into(), &[""]).unwrap_or_default();
            assert!(pattern!("[가-힣]").is_match(&sentence), "{key}");
        }
        for outcome in Outcome::VARIANTS {
            let values = crate::judge::checks::handshake::not_reached(*outcome).values;
            for file in [&*ENGLISH, &korean] {
                assert!(file["outcome"].get(&values[0]).is_some(), "{outcome}");
            }
        }
    }

    #[test]
    fn a_value_is_never_read_as_a_template() {
        let evidence = Key::SeveralUnmarked.with(&[&"{2}\n{}", &3]);
        assert!(evidence.english.starts_with("The tool {2} {} and 3 more"));
        assert_eq!(evidence.values, ["{2} {}", "3"]);
    }
}
