//! The rule files of `rules/`, with the user's additions, compiled for matching.

mod vendors;
mod vocabulary;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

pub use self::vendors::{Vendor, Vendors, spellings};
pub use self::vocabulary::Vocabulary;
use super::capability::CapabilityRules;
use super::text::TextRules;
use super::text::steering::SteeringRules;
use crate::model::versions;
use crate::store::{embedded, files};
use crate::text::{decode, fingerprint};

const FILES: [&str; 5] = [
    "credentials.toml",
    "services.toml",
    "steering.toml",
    "text.toml",
    "capabilities.toml",
];

pub struct Rules {
    pub vocabulary: Vocabulary,
    pub vendors: Vendors,
    pub text: TextRules,
    pub capabilities: CapabilityRules,
    /// The version of the code, and a hash of the lists.
    pub version: String,
    /// The text of each rule file as it is in force, additions included.
    pub files: BTreeMap<&'static str, String>,
    pub is_extended: bool,
}

impl Rules {
    pub fn load(additions: Option<&Path>) -> Result<Self> {
        if let Some(folder) = additions {
            let is_stray =
                |name: &String| name.ends_with(".toml") && !FILES.contains(&name.as_str());
            let present = files::under(folder)?;
            if let Some(stray) = present.iter().find(|name| is_stray(name)) {
                bail!(
                    "{} is no rule file; they are {}",
                    folder.join(stray).display(),
                    FILES.join(", ")
                );
            }
            if !present.iter().any(|name| FILES.contains(&name.as_str())) {
                bail!("{} holds none of {}", folder.display(), FILES.join(", "));
            }
        }
        let mut in_force = BTreeMap::new();
        let vocabulary = compile(FILES[0], additions, &mut in_force, Vocabulary::new)?;
        let vendors = compile(FILES[1], additions, &mut in_force, Vendors::new)?;
        let steering = compile(FILES[2], additions, &mut in_force, SteeringRules::new)?;
        let text = compile(FILES[3], additions, &mut in_force, |file| {
            TextRules::new(file, steering)
        })?;
        let capabilities = compile(FILES[4], additions, &mut in_force, CapabilityRules::new)?;
        let version = format!(
            "{}-{}",
            versions::ANALYSIS,
            &fingerprint(in_force.values())[..10]
        );
        Ok(Self {
            vocabulary,
            vendors,
            text,
            capabilities,
            version,
            files: in_force,
            is_extended: additions.is_some(),
        })
    }
}

fn compile<File: DeserializeOwned, Compiled>(
    name: &'static str,
    additions: Option<&Path>,
    in_force: &mut BTreeMap<&'static str, String>,
    build: impl FnOnce(File) -> Result<Compiled>,
) -> Result<Compiled> {
    let addition = additions
        .map(|folder| folder.join(name))
        .filter(|path| path.exists());
    let compile = || {
        let mut table: toml::Table = embedded::text(&embedded::RULES, name).parse()?;
        if let Some(path) = &addition {
            merge(&mut table, decode::read_strictly(path)?.parse()?);
        }
        in_force.insert(name, toml::to_string_pretty(&table)?);
        build(table.try_into()?)
    };
    compile().with_context(|| {
        format!(
            "in the rule file {}",
            addition.as_deref().unwrap_or(Path::new(name)).display()
        )
    })
}

/// Lists are added to, tables are merged, and anything else is replaced.
pub fn merge(base: &mut toml::Table, additions: toml::Table) {
    for (key, addition) in additions {
        match (base.get_mut(&key), addition) {
            (Some(toml::Value::Array(list)), toml::Value::Array(more)) => list.extend(more),
            (Some(toml::Value::Table(table)), toml::Value::Table(more)) => merge(table, more),
            (_, addition) => {
                base.insert(key, addition);
            }
        }
    }
}
