//! `publication.json`: who published a census and as of when, and what each edition changed.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Options;
use crate::model::disclosure::NamingPolicy;
use crate::model::edition::Edition;
use crate::report::{FIGURES_FILE, Figures, Imprint};
use crate::store::{Census, Manifest};
use crate::text::{escape, json, shorten};

pub const FILE: &str = "publication.json";
const ROWS_SHOWN: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
pub struct Publication {
    pub author: Option<String>,
    #[serde(flatten)]
    pub policy: NamingPolicy,
    /// The first one first.
    pub editions: Vec<Edition>,
}

impl Publication {
    pub fn imprint(&self) -> Imprint {
        Imprint {
            author: self.author.clone(),
            policy: self.policy,
            editions: self.editions.clone(),
        }
    }

    /// A publication from before editions were kept is a first one, of the census date.
    pub fn read(folder: &Path, manifest: &Manifest) -> Result<Self> {
        let path = folder.join(FILE);
        if !path.exists() {
            let date = manifest.date.date_naive();
            let first = Edition {
                number: 1,
                date,
                changed: Vec::new(),
                correction: None,
            };
            return Ok(Self {
                author: None,
                policy: NamingPolicy::on(date),
                editions: vec![first],
            });
        }
        let read = || -> Result<Self> { Ok(serde_json::from_slice(&std::fs::read(&path)?)?) };
        read().with_context(|| {
            format!(
                "cannot read {}, which lists the earlier editions",
                path.display()
            )
        })
    }

    pub fn after(earlier: Option<&Earlier>, figures: &Figures, options: &Options) -> Result<Self> {
        if earlier.is_none() && options.correction.is_some() {
            bail!("--correction needs an earlier publication of this census in the folder");
        }
        let mut editions = earlier
            .map(|it| it.publication.editions.clone())
            .unwrap_or_default();
        let figures = serde_json::to_value(figures)?;
        editions.push(Edition {
            number: editions.len() + 1,
            date: options.policy.as_of,
            changed: earlier.map(|it| it.changed(&figures)).unwrap_or_default(),
            correction: options.correction.clone(),
        });
        let author = options
            .author
            .clone()
            .or(earlier.and_then(|it| it.publication.author.clone()));
        Ok(Self {
            author,
            policy: options.policy,
            editions,
        })
    }
}

/// The publication of the same census that a new edition replaces.
pub struct Earlier {
    publication: Publication,
    figures: Value,
}

impl Earlier {
    pub fn read(folder: &Path, census: &Census) -> Result<Option<Self>> {
        let manifest = Manifest::read(folder).ok();
        let Some(manifest) = manifest.filter(|it| it.name == census.manifest.name) else {
            return Ok(None);
        };
        let figures = std::fs::read(folder.join("report").join(FIGURES_FILE)).unwrap_or_default();
        Ok(Some(Self {
            publication: Publication::read(folder, &manifest)?,
            figures: serde_json::from_slice(&figures).unwrap_or_default(),
        }))
    }

    fn changed(&self, figures: &Value) -> Vec<String> {
        let names = [&self.figures, figures]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|all| all.keys());
        let changed: BTreeSet<_> = names
            .filter(|name| self.figures[name] != figures[name])
            .collect();
        changed.into_iter().cloned().collect()
    }

    /// For the terminal.
    pub fn changed_rows(&self, figures: &Figures) -> Result<Vec<String>> {
        let (before, after) = (&self.figures, &serde_json::to_value(figures)?);
        let changed = self.changed(after);
        if changed.is_empty() {
            return Ok(vec!["No figure changed since the last publication.".into()]);
        }
        let mut lines = vec!["Figures that changed since the last publication:".into()];
        for name in &changed {
            lines.push(format!("  {name}"));
            for (sign, has, lacks) in [("was", before, after), ("now", after, before)] {
                let rows = json::each(&has[name])
                    .filter(|row| !json::each(&lacks[name]).any(|other| other == *row));
                let shown = rows
                    .take(ROWS_SHOWN)
                    .map(|row| escape::visible(&shorten(&row.to_string(), 300)));
                lines.extend(shown.map(|row| format!("    {sign} {row}")));
            }
        }
        Ok(lines)
    }
}
