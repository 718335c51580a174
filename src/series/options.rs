//! The options of `publish`. An option that is not given keeps the value that the destination last had.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The notice that an operator must have had before their server is named. With no `days`, none is required.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RequiredNotice {
    pub days: Option<u16>,
}

/// Paths are absolute.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub notice: Option<RequiredNotice>,
    pub author: Option<String>,
    pub license: Option<String>,
    pub base_url: Option<String>,
    pub templates: Option<PathBuf>,
    pub rules: Option<PathBuf>,
    pub reviews: Option<PathBuf>,
}

impl Options {
    pub fn or(self, earlier: Self) -> Self {
        Self {
            notice: self.notice.or(earlier.notice),
            author: self.author.or(earlier.author),
            license: self.license.or(earlier.license),
            base_url: self.base_url.or(earlier.base_url),
            templates: self.templates.or(earlier.templates),
            rules: self.rules.or(earlier.rules),
            reviews: self.reviews.or(earlier.reviews),
        }
    }

    /// The options that a new month inherits. Publishing without notice must be chosen anew for each month.
    pub fn for_new_months(self) -> Self {
        Self {
            notice: self.notice.filter(|it| it.days.is_some()),
            ..self
        }
    }
}
