//! One finding's whole way, on a copy of the demo's census: review, hold, notice, naming, fix, a second edition and its site.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{Days, NaiveDate};

use super::Month;
use crate::analyze::{self, Criteria};
use crate::collect::Job;
use crate::collect::recheck::{self, Choice};
use crate::disclosure::verdicts::{Verdict, Verdicts};
use crate::inspect::recheck_summary;
use crate::model::disclosure::{FollowUp, NamingPolicy};
use crate::model::review::{Review, ReviewQuestion};
use crate::report::Templates;
use crate::review::notices;
use crate::store::manifest::{self, Selection};
use crate::store::{Locked, files};
use crate::tables::Folder;
use crate::tables::reviewed::ReviewItem;
use crate::{publication, site};

pub const FOLDER: &str = "walkthrough";
pub const SITE: &str = "site";
const CONTACT: &str = "census@demo.test";
const AUTHOR: &str = "mcp-census demo";
const FIXER: &str = "io.github.demo-ash/stripe-invoices";
const NOTICE_DAYS: u64 = 14;

/// `months` are the demo's censuses, the latest last. Returns what to tell the user.
pub async fn run(months: &[&PathBuf], templates: &Templates) -> Result<Vec<String>> {
    let home = months
        .last()
        .context("the demo took no census")?
        .join(FOLDER);
    let mut publications = Vec::new();
    let mut latest = None;
    for month in months {
        let mut locked = copy_of(month, &home)?;
        let public = home.join("public").join(&locked.census.manifest.name);
        let criteria = review(&mut locked)?;
        if Some(month) != months.last() {
            let options = edition(
                locked.census.manifest.date.date_naive(),
                NOTICE_DAYS + 1,
                None,
            );
            publication::publish(&locked.census, &criteria, templates, &options, &public)?;
        }
        publications.push(public.clone());
        latest = Some((locked, criteria, public));
    }
    let (mut locked, criteria, public) = latest.context("the demo took no census")?;
    let today = locked.census.manifest.date.date_naive();

    let letters = notices::Options {
        author: Some(AUTHOR.into()),
        contact: Some(CONTACT.into()),
        policy: NamingPolicy::on(today),
    };
    notices::write(&locked.census, templates, &letters, &home.join("notices"))?;
    publication::publish(
        &locked.census,
        &criteria,
        templates,
        &edition(today, NOTICE_DAYS + 1, None),
        &public,
    )?;

    let (job, _server) = super::start(Month::Later).await?;
    let job = parking_lot::Mutex::new(Some(Job {
        invented: Some(("demo-recheck".into(), chrono::Utc::now())),
        ..job
    }));
    let take_job = || job.lock().take().context("a recheck by name collects once");
    let recheck = recheck::run(
        &locked.census,
        &Choice::Names(Selection::of_names([FIXER])),
        take_job,
    )
    .await?;
    let changes = recheck_summary::conclude(&mut locked, recheck, &criteria)?;
    let correction = format!("The first edition did not say that {FIXER} had fixed its finding.");
    publication::publish(
        &locked.census,
        &criteria,
        templates,
        &edition(today, NOTICE_DAYS + 2, Some(correction)),
        &public,
    )?;

    let mut lines = vec![
        String::new(),
        format!(
            "One finding's whole way, on a copy with invented verdicts, is in {}/:",
            home.display()
        ),
        format!("  1. reviewed and held for {NOTICE_DAYS} days   reviews.jsonl"),
        "  2. its operator notified           notices/invoices.test/en.md".to_owned(),
        "  3. named once the hold had passed  public/, first edition".to_owned(),
        "  4. fixed, as a recheck found       public/, second edition".to_owned(),
    ];
    lines.extend(
        changes
            .iter()
            .filter(|line| line.contains("fixed:"))
            .map(|line| format!("   {line}")),
    );
    let options = site::Options {
        base_url: "https://census.demo.test/".parse()?,
        contact: Some(CONTACT.into()),
    };
    lines.push(String::new());
    lines.push(site::build(
        &publications,
        templates,
        &options,
        &home.with_file_name(SITE),
    )?);
    Ok(lines)
}

fn edition(
    census_day: NaiveDate,
    days_later: u64,
    correction: Option<String>,
) -> publication::Options {
    publication::Options {
        author: Some(AUTHOR.into()),
        policy: NamingPolicy::on(census_day + Days::new(days_later)),
        correction,
    }
}

fn copy_of(census: &Path, home: &Path) -> Result<Locked> {
    let copy = home.join(manifest::Manifest::read(census)?.name);
    let raw = files::under(&census.join("raw"))?
        .into_iter()
        .map(|file| format!("raw/{file}"));
    for file in raw.chain([manifest::FILE.to_owned()]) {
        files::write(&copy.join(&file), std::fs::read(census.join(&file))?)?;
    }
    let mut locked = Locked::open(&copy)?;
    locked.update(|manifest| manifest.inputs.clear())?;
    Ok(locked)
}

/// Confirms every accusation but the package's name, which is left waiting, and features the good examples.
fn review(locked: &mut Locked) -> Result<Criteria> {
    let path = locked.census.path.clone();
    let criteria = Criteria::load(&path, None, None)?;
    analyze::rebuild(locked, &criteria)?;
    let today = locked.census.manifest.date.date_naive();
    let mut lines = Vec::new();
    for item in Folder(locked.census.tables())
        .select(|item: &ReviewItem| item.review == Review::Unreviewed)?
    {
        let mut follow_up = FollowUp::default();
        match item.question {
            ReviewQuestion::PackageName | ReviewQuestion::Credential => continue,
            ReviewQuestion::GoodExample | ReviewQuestion::UnknownOwner
                if item.evidence.is_some() =>
            {
                follow_up.feature = true
            }
            ReviewQuestion::GoodExample | ReviewQuestion::UnknownOwner => continue,
            ReviewQuestion::ThirdParty
            | ReviewQuestion::HiddenInstruction
            | ReviewQuestion::Steering => {
                follow_up.notified_on = Some(today);
            }
        }
        if item.server.as_deref() == Some(FIXER) {
            follow_up.hold_until = Some(today + Days::new(NOTICE_DAYS));
            follow_up.reply =
                Some("Thank you. The key moves to a header in our next release.".into());
            follow_up.feature = true;
        }
        lines.extend(item.keys().map(|id| Verdict {
            service: item.service.clone(),
            follow_up: follow_up.clone(),
            ..Verdict::new(id, Review::Confirmed, AUTHOR, today)
        }));
    }
    Verdicts::append(&criteria.reviews_path, |_| Ok(lines))?;
    let criteria = Criteria::load(&path, None, None)?;
    analyze::rebuild(locked, &criteria)?;
    Ok(criteria)
}
