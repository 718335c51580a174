//! A draft letter to each operator with a confirmed finding or a key in a listed URL. Nothing is ever sent.

mod index;
mod letter;
mod maintainers;
mod recipients;
mod record;
mod section;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;
use minijinja::context;
use minijinja::value::{Serde, Value};

use self::letter::Form;
use self::recipients::Recipient;
use self::record::{Drafted, DraftedLetters};
use crate::disclosure::cases::Cases;
use crate::disclosure::letters::{self, Terms};
use crate::disclosure::verdicts::Verdicts;
use crate::process::progress;
use crate::report::Templates;
use crate::series::file::SeriesFile;
use crate::series::{Series, layout};
use crate::store::destination::{self, Destination, Paths};
use crate::store::{Census, files};
use crate::text::{self, counted, file_name};

/// The file of checksums that tells unedited drafts from edited ones. An edited draft is never overwritten.
const CHECKSUMS: &str = ".mcp-census-notices";
const LANGUAGES: [&str; 2] = ["en", "ko"];

pub struct Options {
    pub author: Option<String>,
    pub contact: Option<String>,
    pub from: Option<String>,
    pub as_of: NaiveDate,
    /// The days of notice that a letter promises. `None` means the number that the series remembers.
    pub days: Option<u16>,
}

impl Options {
    /// The address that the letters are from.
    pub fn sender(&self) -> Option<&str> {
        let given = self.from.iter().chain(&self.contact);
        given
            .flat_map(|text| text::email_addresses(text))
            .map(|found| found.as_str())
            .next()
    }
}

/// Drafts the letters, and records what they promise in the review file. Returns what to tell the user.
pub fn draft(
    census: &Census,
    cases: &Cases,
    verdicts: &mut Verdicts,
    templates: &Templates,
    options: &Options,
    folder: &Path,
) -> Result<Vec<String>> {
    let (mut destination, record) = open(census, folder)?;
    let mut sent = record.map(|it| it.letters).unwrap_or_default();
    sent.retain(|letter| letter.sent_on.is_some());
    destination.keep(&Vec::from_iter(
        sent.iter().map(|letter| letter.folder.as_str()),
    ));

    let series = Series::around(census);
    let file = SeriesFile::read(&series.folder)?;
    let terms = Terms {
        today: options.as_of,
        days: options.days.or(file.letter_days),
        required_days: file
            .chosen_notice(&census.manifest.id())
            .and_then(|it| it.days),
    };
    let told = sent.iter().flat_map(|letter| {
        letter
            .entries
            .iter()
            .map(|entry| (&*letter.operator, &*entry.id))
    });
    let recipients = recipients::of(&series, cases, verdicts, census, &terms, &told.collect())?;
    let drafts = with_folders(recipients, &sent);

    let draft = destination.draft()?;
    let write_letter =
        |folder: &str, language: &str, template: &str, content: &Value, addresses| {
            let template = format!("{language}/{template}");
            let render =
                |form| letter::render(census, templates, options, &template, content, form);
            let path = draft.path.join(folder).join(language);
            files::write(&path.with_extension("md"), render(Form::Markdown)?)?;
            files::write(
                &path.with_extension("eml"),
                letter::as_email(&render(Form::Plain)?, addresses, options)?,
            )
        };
    for (recipient, Drafted { folder, .. }) in &drafts {
        let content =
            context! { operator => &recipient.operator, findings => Serde(&recipient.sections) };
        for language in LANGUAGES {
            write_letter(
                folder,
                language,
                "notice.md",
                &content,
                recipient.email_addresses(),
            )?;
        }
    }
    let to_registry = maintainers::letter(census, &file, &sent)?;
    if let Some((names, Drafted { folder, .. })) = &to_registry {
        write_letter(
            folder,
            "en",
            "ownership-notice.md",
            &context! { names => Serde(names) },
            Vec::new(),
        )?;
    }
    let to_registry = to_registry.map(|(_, letter)| letter);
    files::write(
        &draft.path.join(index::FILE),
        index::page(
            &census.manifest.name,
            options,
            &drafts,
            to_registry.as_ref(),
            &sent,
        ),
    )?;
    files::write(
        &draft.path.join(CHECKSUMS),
        destination::checksums_of(&draft.path, &[])?,
    )?;
    let letters = sent
        .iter()
        .chain(drafts.iter().map(|(_, letter)| letter))
        .chain(&to_registry);
    DraftedLetters::new(census.manifest.id(), letters.cloned().collect()).write(&draft.path)?;
    draft.check()?;

    // Promises are recorded before the letters appear, so that a kill cannot leave a letter with an unrecorded promise.
    let mut promises = Vec::new();
    for (recipient, _) in &drafts {
        for (section, day) in recipient
            .sections
            .iter()
            .filter_map(|it| Some((it, it.named_from?)))
        {
            promises.extend(
                section
                    .entries
                    .iter()
                    .map(|entry| (&*recipient.operator, entry, day)),
            );
        }
    }
    letters::record_promises(verdicts, &promises, options.as_of)?;
    if options.days.is_some() {
        SeriesFile::update(&series.folder, |file| file.letter_days = options.days)?;
    }
    draft.commit()?;
    let first_day = promises.iter().map(|(_, _, day)| *day).min();
    Ok(summary(
        census,
        folder,
        drafts.len(),
        to_registry.is_some(),
        first_day,
    ))
}

fn summary(
    census: &Census,
    folder: &Path,
    letters: usize,
    writes_to_registry: bool,
    first_day: Option<NaiveDate>,
) -> Vec<String> {
    let (census, folder) = (census.path.display(), folder.display());
    if letters == 0 && !writes_to_registry {
        return vec![
            "No letter is due: every confirmed finding is fixed, or its operator has been told."
                .into(),
        ];
    }
    let addressees = [
        (letters > 0).then(|| counted(letters, "operator")),
        writes_to_registry.then(|| maintainers::NAME.to_owned()),
    ];
    let mut lines = vec![format!(
        "Drafted letters to {} in {folder}; index.md says how to reach each. Nothing was sent.",
        addressees
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" and ")
    )];
    lines.extend(first_day.map(|day| {
        format!(
            "Each finding is now held until the day that its letter promises. The first is {day}."
        )
    }));
    lines.push(format!(
        "Once you have sent them: mcp-census notices {census} {folder} --mark-sent"
    ));
    lines
}

/// Records `today` as the day of notice for each letter that is in `folder`. Returns what to tell the user.
pub fn mark_sent(
    census: &Census,
    verdicts: &mut Verdicts,
    folder: &Path,
    today: NaiveDate,
) -> Result<Vec<String>> {
    let holds_none = || {
        format!(
            "{} holds no letters whose promises are recorded; draft them first, without --mark-sent",
            folder.display()
        )
    };
    if !folder.is_dir() {
        bail!(holds_none());
    }
    let (_destination, record) = open(census, folder)?;
    let mut record = record.with_context(holds_none)?;
    let is_there = |letter: &Drafted| {
        files::under(&folder.join(&letter.folder)).is_ok_and(|files| !files.is_empty())
    };
    let mut unsent: Vec<_> = record
        .letters
        .iter_mut()
        .filter(|letter| letter.sent_on.is_none() && is_there(letter))
        .collect();
    let entries: Vec<_> = unsent
        .iter()
        .flat_map(|letter| {
            letter
                .entries
                .iter()
                .map(|entry| (&*letter.operator, entry))
        })
        .collect();
    letters::record_sending(verdicts, &entries, today)?;
    let names: Vec<_> = unsent
        .iter()
        .flat_map(|letter| letter.names.clone())
        .collect();
    if !names.is_empty() {
        SeriesFile::update(&layout::series_of(&census.path), |file| {
            file.told_to_registry.extend(names)
        })?;
    }
    for letter in &mut unsent {
        letter.sent_on = Some(today);
        if let Some(day) = letter.named_from.filter(|day| *day <= today) {
            progress::warn(format!(
                "the letter to {} gave no notice, since it promises {day}; note a `hold_until` in the sheet",
                letter.operator
            ));
        }
    }
    let marked = counted(unsent.len(), "letter");
    record.write(folder)?;
    Ok(vec![format!(
        "Marked {marked} as sent on {today}. `mcp-census status` says what is due next."
    )])
}

/// Refuses a folder whose letters are about another run.
fn open(census: &Census, folder: &Path) -> Result<(Destination, Option<DraftedLetters>)> {
    let destination = Destination::open(
        folder,
        "notices",
        destination::Output::Private,
        unedited_files,
    )?;
    let record = DraftedLetters::read(folder)?;
    let index = std::fs::read_to_string(folder.join(index::FILE)).unwrap_or_default();
    match (&record, index.lines().next()) {
        (Some(record), _) => record.run.check_is(&census.manifest.id(), folder)?,
        (None, Some(heading)) if heading != index::heading(&census.manifest.name) => {
            bail!(
                "{} holds the letters of another census; choose another folder",
                folder.display()
            )
        }
        (None, _) => {}
    }
    Ok((destination, record))
}

fn with_folders(recipients: Vec<Recipient>, sent: &[Drafted]) -> Vec<(Recipient, Drafted)> {
    let mut taken = HashSet::from([index::FILE.to_owned()]);
    taken.extend(sent.iter().map(|letter| letter.folder.to_lowercase()));
    let with_folder = |recipient: Recipient| {
        let mut name = recipient.operator.replace('/', "_");
        let earlier = sent
            .iter()
            .filter(|letter| letter.operator == recipient.operator)
            .count();
        if earlier > 0 {
            name += &format!("-{}", earlier + 1);
        }
        let entries = recipient.sections.iter().flat_map(|it| it.entries.clone());
        let drafted = Drafted {
            operator: recipient.operator.clone(),
            folder: file_name::unique(&name, &mut taken),
            entries: entries.collect(),
            named_from: recipient
                .sections
                .iter()
                .filter(|it| it.notified_on.is_none())
                .filter_map(|it| it.named_from)
                .min(),
            sent_on: None,
            names: Vec::new(),
        };
        (recipient, drafted)
    };
    recipients.into_iter().map(with_folder).collect()
}

fn unedited_files(folder: &Path) -> Paths {
    let listed = destination::read_checksums(&folder.join(CHECKSUMS)).into_iter();
    let unedited = listed
        .filter(|(file, hash)| files::sha256(&folder.join(file)).is_ok_and(|now| now == *hash));
    let hidden = [CHECKSUMS, record::FILE].map(str::to_owned);
    unedited.map(|(file, _)| file).chain(hidden).collect()
}
