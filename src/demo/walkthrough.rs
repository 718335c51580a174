//! Takes one finding through review, hold, notice, naming, fix, a second edition and the site, on a copy of the demo.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{Days, Utc};

use super::Month;
use crate::collect::Job;
use crate::collect::recheck::{self, Choice};
use crate::disclosure::verdict::Verdict;
use crate::inspect::recheck_summary;
use crate::model::disclosure::{DEFAULT_NOTICE_DAYS, FollowUp};
use crate::model::kind::Kind;
use crate::model::review::Review;
use crate::publication::publish::{self, Request};
use crate::report::Templates;
use crate::review::notices;
use crate::series::options::Options;
use crate::site;
use crate::store::manifest::{self, Selection};
use crate::store::{LockedCensus, files};
use crate::tables::Folder;
use crate::tables::reviewed::ReviewItem;
use crate::update::{self, RulesAndVerdicts};

pub const FOLDER: &str = "walkthrough";
pub const SITE: &str = "site";
const CONTACT: &str = "census@demo.test";
const AUTHOR: &str = "mcp-census demo";
const FIXER: &str = "io.github.demo-ash/stripe-invoices";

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
        let mut judging = review(&mut locked)?;
        let census = locked.census.clone();
        let public = home.join("public").join(&census.manifest.name);
        // The letters are backdated, so that their period of notice has ended by today.
        let day = Utc::now().date_naive() - Days::new(DEFAULT_NOTICE_DAYS.into());
        if Some(month) == months.last() {
            let letters = notices::Options {
                author: Some(AUTHOR.into()),
                contact: Some(CONTACT.into()),
                from: None,
                as_of: day,
                days: None,
            };
            let cases = update::refresh(&mut locked, &mut judging)?;
            notices::draft(
                &census,
                &cases,
                &mut judging.verdicts,
                templates,
                &letters,
                &home.join("notices"),
            )?;
            notices::mark_sent(&census, &mut judging.verdicts, &home.join("notices"), day)?;
        }
        drop(locked);
        publish::month(&census.path, &public, &edition(templates))?;
        publications.push(public);
        latest = Some((census, judging));
    }
    let (census, mut judging) = latest.context("the demo took no census")?;
    let mut locked = LockedCensus::open(&census.path)?;

    let (job, _server) = super::start(Month::Later).await?;
    let job = parking_lot::Mutex::new(Some(Job {
        invented: Some(("demo-recheck".into(), Utc::now())),
        ..job
    }));
    let take_job = || job.lock().take().context("a recheck by name collects once");
    let recheck = recheck::run(
        &locked.census,
        &Choice::Names(Selection::of_names([FIXER])),
        take_job,
    )
    .await?;
    let changes = recheck_summary::conclude(&mut locked, recheck, &mut judging)?;
    drop(locked);
    let second = Request {
        correction: Some(format!(
            "The first edition did not say that {FIXER} had fixed its finding."
        )),
        correction_ko: Some(format!(
            "초판에는 {FIXER} 서버가 문제를 고쳤다는 내용이 빠져 있었습니다."
        )),
        ..edition(templates)
    };
    publish::month(
        &census.path,
        &home.join("public").join(&census.manifest.name),
        &second,
    )?;

    let mut lines = vec![
        String::new(),
        format!(
            "{}/ follows one finding from review to fix, with invented verdicts:",
            home.display()
        ),
        "  1. reviewed                        reviews.jsonl".to_owned(),
        format!(
            "  2. notified, and held for {DEFAULT_NOTICE_DAYS} days  notices/invoices.test/en.md"
        ),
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

fn edition(templates: &Templates) -> Request {
    let options = Options {
        author: Some(AUTHOR.into()),
        license: Some("CC0-1.0".into()),
        base_url: templates.base_url.clone().map(String::from),
        templates: templates.folder.clone(),
        ..Options::default()
    };
    Request {
        options,
        ..Request::on(Utc::now().date_naive())
    }
}

fn copy_of(census: &Path, home: &Path) -> Result<LockedCensus> {
    let copy = home.join(manifest::Manifest::read(census)?.name);
    let raw = files::under(&census.join("raw"))?
        .into_iter()
        .map(|file| format!("raw/{file}"));
    for file in raw.chain([manifest::FILE.to_owned()]) {
        files::write(&copy.join(&file), std::fs::read(census.join(&file))?)?;
    }
    let mut locked = LockedCensus::open(&copy)?;
    locked.update(|manifest| manifest.inputs.clear())?;
    Ok(locked)
}

/// Confirms every accusation but the package's name, which is left waiting, and features the good examples.
fn review(locked: &mut LockedCensus) -> Result<RulesAndVerdicts> {
    let path = locked.census.path.clone();
    let mut judging = RulesAndVerdicts::load(&path, None, None)?;
    update::rebuild(locked, &mut judging)?;
    let today = locked.census.manifest.date.date_naive();
    let mut lines = Vec::new();
    for item in Folder(locked.census.tables())
        .select(|item: &ReviewItem| item.review == Review::Unreviewed)?
    {
        let mut follow_up = FollowUp::default();
        match item.question {
            Kind::GoodExample | Kind::UnknownOwner
                if item
                    .evidence
                    .as_ref()
                    .is_some_and(|it| it.contains("masked") || it.contains("safer")) =>
            {
                follow_up.feature = true
            }
            kind if kind.accuses() && kind != Kind::PackageName => {}
            _ => continue,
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
    judging.verdicts.append(|_| Ok(lines))?;
    update::refresh(locked, &mut judging)?;
    Ok(judging)
}
