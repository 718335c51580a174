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
use crate::model::disclosure::FollowUp;
use crate::model::review::{Review, ReviewQuestion};
use crate::publication::publish::{self, Request};
use crate::report::Templates;
use crate::review::notices;
use crate::series::memory::{Paths, RequiredNotice};
use crate::site;
use crate::store::manifest::{self, Selection};
use crate::store::{Locked, files};
use crate::tables::Folder;
use crate::tables::reviewed::ReviewItem;

pub const FOLDER: &str = "walkthrough";
pub const SITE: &str = "site";
const CONTACT: &str = "census@demo.test";
const AUTHOR: &str = "mcp-census demo";
const FIXER: &str = "io.github.demo-ash/stripe-invoices";
const NOTICE_DAYS: u16 = 14;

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
        let mut criteria = review(&mut locked)?;
        let census = locked.census.clone();
        let public = home.join("public").join(&census.manifest.name);
        let day = census.manifest.date.date_naive();
        if Some(month) == months.last() {
            let letters = notices::Options {
                author: Some(AUTHOR.into()),
                contact: Some(CONTACT.into()),
                from: None,
                as_of: day,
                days: Some(NOTICE_DAYS),
            };
            notices::draft(
                &census,
                &mut criteria,
                templates,
                &letters,
                &home.join("notices"),
            )?;
            notices::mark_sent(&census, &mut criteria, &home.join("notices"), day)?;
        }
        drop(locked);
        publish::month(&census.path, &public, &edition(day, NOTICE_DAYS, templates))?;
        publications.push(public);
        latest = Some((census, criteria));
    }
    let (census, criteria) = latest.context("the demo took no census")?;
    let mut locked = Locked::open(&census.path)?;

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
    drop(locked);
    let second = Request {
        correction: Some(format!(
            "The first edition did not say that {FIXER} had fixed its finding."
        )),
        correction_ko: Some(format!(
            "초판에는 {FIXER} 서버가 문제를 고쳤다는 내용이 빠져 있었습니다."
        )),
        ..edition(
            census.manifest.date.date_naive(),
            NOTICE_DAYS + 1,
            templates,
        )
    };
    publish::month(
        &census.path,
        &home.join("public").join(&census.manifest.name),
        &second,
    )?;

    let mut lines = vec![
        String::new(),
        format!(
            "One finding's whole way, on a copy with invented verdicts, is in {}/:",
            home.display()
        ),
        "  1. reviewed                        reviews.jsonl".to_owned(),
        format!("  2. notified, and held for {NOTICE_DAYS} days  notices/invoices.test/en.md"),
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
        title: None,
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

fn edition(census_day: NaiveDate, days_later: u16, templates: &Templates) -> Request {
    Request {
        as_of: census_day + Days::new(days_later.into()),
        required_notice: Some(RequiredNotice {
            days: Some(NOTICE_DAYS),
        }),
        correction: None,
        correction_ko: None,
        author: Some(AUTHOR.into()),
        license: Some("CC0-1.0".into()),
        base_url: templates.base_url.clone(),
        paths: Paths {
            templates: templates.folder.clone(),
            ..Paths::default()
        },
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
                if item
                    .evidence
                    .as_ref()
                    .is_some_and(|it| it.contains("masked") || it.contains("safer")) =>
            {
                follow_up.feature = true
            }
            ReviewQuestion::GoodExample | ReviewQuestion::UnknownOwner => continue,
            ReviewQuestion::ThirdParty
            | ReviewQuestion::HiddenInstruction
            | ReviewQuestion::Steering => {}
        }
        if item.server.as_deref() == Some(FIXER) {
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
