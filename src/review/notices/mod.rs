//! A draft letter to each operator with a confirmed finding or a key in a listed URL. Nothing is ever sent.

mod letter;
mod recipients;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;

use self::letter::Form;
use self::recipients::Recipient;
use crate::model::disclosure::NamingPolicy;
use crate::report::Templates;
use crate::store::destination::{self, Destination, Paths};
use crate::store::{Census, files};
use crate::text::{counted, escape, file_name};

/// Tells our drafts from those that the user has edited, which are never overwritten.
const CHECKSUMS: &str = ".mcp-census-notices";
const DEFAULT_NOTICE_DAYS: u16 = 30;
const LANGUAGES: [&str; 2] = ["en", "ko"];

pub struct Options {
    pub author: Option<String>,
    pub contact: Option<String>,
    pub policy: NamingPolicy,
}

impl Options {
    fn notice_days(&self) -> u16 {
        self.policy.require_notice.unwrap_or(DEFAULT_NOTICE_DAYS)
    }

    /// The day from which a letter says that a finding may be named.
    fn first_day(
        &self,
        notified_on: Option<NaiveDate>,
        hold_until: Option<NaiveDate>,
    ) -> Option<NaiveDate> {
        let days = hold_until.map_or(Some(self.notice_days()), |_| self.policy.require_notice);
        let policy = NamingPolicy {
            require_notice: days,
            ..self.policy
        };
        policy.first_day(notified_on.or(Some(policy.as_of)), hold_until)
    }
}

/// Returns what to tell the user.
pub fn write(
    census: &Census,
    templates: &Templates,
    options: &Options,
    destination: &Path,
) -> Result<Vec<String>> {
    let recipients = recipients::of(census, options)?;
    Destination::open(destination, "notices", unedited_files)?.replace(|draft| {
        let mut taken = HashSet::new();
        let mut folders = Vec::new();
        for recipient in &recipients {
            let folder = file_name::unique(&recipient.operator.replace('/', "_"), &mut taken);
            for language in LANGUAGES {
                let render =
                    |form| letter::render(census, templates, options, recipient, language, form);
                let path = draft.join(&folder).join(language);
                files::write(&path.with_extension("md"), render(Form::Markdown)?)?;
                files::write(
                    &path.with_extension("eml"),
                    letter::as_email(&render(Form::Plain)?, recipient, options)?,
                )?;
            }
            folders.push(folder);
        }
        files::write(
            &draft.join("index.md"),
            index(census, options, &recipients, &folders),
        )?;
        let checksums = destination::checksums_of(draft)?;
        files::write(&draft.join(CHECKSUMS), checksums)
    })?;
    Ok(vec![
        format!(
            "Drafted letters to {} in {}; index.md says how to reach each. Nothing was sent.",
            counted(recipients.len(), "operator"),
            destination.display()
        ),
        format!(
            "To keep the dates that they promise, note `notified_on` in the sheet, and publish with --require-notice {}.",
            options.notice_days()
        ),
    ])
}

fn unedited_files(folder: &Path) -> Paths {
    let listed = destination::read_checksums(&folder.join(CHECKSUMS)).into_iter();
    let unedited = listed
        .filter(|(file, hash)| files::sha256(&folder.join(file)).is_ok_and(|now| now == *hash));
    unedited
        .map(|(file, _)| file)
        .chain([CHECKSUMS.to_owned()])
        .collect()
}

fn index(
    census: &Census,
    options: &Options,
    recipients: &[Recipient],
    folders: &[String],
) -> String {
    let name = escape::markdown(&census.manifest.name);
    let mut page = format!(
        "# Notices for {name}\n\nDrafted as of {}. Nothing has been sent.\n",
        options.policy.as_of
    );
    for (recipient, folder) in recipients.iter().zip(folders) {
        let drafts = LANGUAGES.iter().flat_map(|language| {
            ["md", "eml"].map(|kind| format!("[{language}.{kind}]({folder}/{language}.{kind})"))
        });
        let unnotified = recipient
            .findings
            .iter()
            .filter(|finding| finding.notified_on.is_none());
        page += &format!(
            "\n## {}\n\n{}, {} not yet notified. Drafts: {}\n\n",
            escape::markdown(&recipient.operator),
            counted(recipient.findings.len(), "finding"),
            unnotified.count(),
            Vec::from_iter(drafts).join(", ")
        );
        // An indented block shows an address as it is, and makes no link of it.
        for (way, address) in &recipient.contacts {
            page += &format!("    {way:<12}{}\n", escape::visible(address));
        }
    }
    page
}
