//! What would silently give a wrong number: a damaged log, a month without a token, an older month's tables.

use std::fs::{self, File};
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use strum::VariantArray;

use crate::demo::world::entry;
use crate::internal::rig::{Rig, outcomes, published, reanalyzed, run_into};
use crate::model::change::Headline;
use crate::report::{self, Templates};
use crate::store::{Census, LockedCensus, Raw};
use crate::tables::context::Trend;
use crate::tables::trust::Check;
use crate::update::{self, RulesAndVerdicts};

async fn hosted(count: usize) -> Rig {
    let listed = |index| {
        entry(
            &format!("io.github.a/r{index}"),
            &format!("https://site{index}.test/"),
            "npm:p",
        )
    };
    Rig::new((0..count).map(listed).collect(), |_| None).await
}

pub fn analysis_error(census: &Path) -> String {
    let mut judging = RulesAndVerdicts::load(census, None, None).unwrap();
    format!(
        "{:#}",
        update::rebuild(&mut LockedCensus::open(census).unwrap(), &mut judging)
            .err()
            .unwrap()
    )
}

const DAMAGES: [fn(&Path); 3] = [
    |log| fs::remove_file(log).unwrap(),
    |log| {
        File::options()
            .write(true)
            .open(log)
            .unwrap()
            .set_len(fs::metadata(log).unwrap().len() / 2)
            .unwrap()
    },
    |log| {
        let mut bytes = fs::read(log).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle..middle + 8].fill(0xff);
        fs::write(log, bytes).unwrap();
    },
];

#[tokio::test(start_paused = true)]
async fn a_damaged_log_is_refused_and_a_run_mends_it() {
    let rig = hosted(25).await;
    let evidence = |checks: Vec<Check>| {
        checks
            .into_iter()
            .map(|check| check.result)
            .collect::<Vec<_>>()
    };
    let whole = evidence(rig.run(rig.job_with_evidence()).await.all().unwrap());
    // These two are empty here, since their stages are left out.
    for raw in Raw::VARIANTS
        .iter()
        .filter(|raw| ![Raw::Packages, Raw::Ownership].contains(raw))
    {
        for damage in DAMAGES {
            damage(&Census::open(&rig.path()).unwrap().raw_path(*raw));
            let error = analysis_error(&rig.path());
            assert!(
                error.contains(&format!("{raw}.jsonl.zst")) && error.contains("`run`"),
                "{error}"
            );
            let tables = rig.run(rig.job_with_evidence()).await;
            assert_eq!(outcomes(&tables), ["ok"; 25].join(" "));
            assert_eq!(evidence(tables.all().unwrap()), whole);
            if matches!(raw, Raw::Requests) {
                break;
            }
        }
    }
    // Requests cannot be asked for again, so the report says that some are missing.
    let (_, mut locked, _) = reanalyzed(&rig.path(), None);
    report::rebuild(&mut locked, &Templates::default()).unwrap();
    assert!(
        fs::read_to_string(rig.path().join("report/en/appendix.md"))
            .unwrap()
            .contains("the log of requests lost")
    );
}

#[tokio::test]
async fn a_month_without_a_token_has_an_unknown_count_of_verified_servers() {
    let rig = hosted(3).await;
    let mut without_token = rig.job_with_evidence();
    without_token.evidence.as_mut().unwrap().github_token = None;
    let old = rig.home.path().join("old");
    run_into(&old, without_token).await.1.unwrap();
    let tables = rig.run(rig.job_with_evidence()).await;
    let verified = tables
        .select(|row: &Trend| row.headline == Headline::Verified)
        .unwrap();
    assert_eq!(
        verified.iter().map(|row| row.value).collect::<Vec<_>>(),
        [None, Some(3)]
    );

    report::rebuild(
        &mut LockedCensus::open(&old).unwrap(),
        &Templates::default(),
    )
    .unwrap();
    assert!(
        !fs::read_to_string(old.join("report/en/report.md"))
            .unwrap()
            .contains("are Verified")
    );
}

fn drop_column(table: &Path, column: &str) {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(table).unwrap()).unwrap();
    let names = builder
        .schema()
        .fields()
        .iter()
        .map(|field| field.name().as_str());
    let kept = ProjectionMask::columns(
        builder.parquet_schema(),
        names.filter(|name| *name != column),
    );
    let batches: Vec<_> = builder
        .with_projection(kept)
        .build()
        .unwrap()
        .map(Result::unwrap)
        .collect();
    let mut writer =
        ArrowWriter::try_new(File::create(table).unwrap(), batches[0].schema(), None).unwrap();
    batches
        .iter()
        .for_each(|batch| writer.write(batch).unwrap());
    writer.close().unwrap();
}

#[tokio::test]
async fn an_earlier_month_that_lacks_a_column_keeps_its_place_in_the_trend_and_the_history() {
    for (table, column) in [
        ("scores", "hosted"),
        ("endpoints", "auth"),
        ("servers", "remote_count"),
    ] {
        let rig = hosted(3).await;
        let old = rig.home.path().join("old");
        run_into(&old, rig.job_with_evidence()).await.1.unwrap();
        drop_column(&old.join(format!("tables/{table}.parquet")), column);
        let tables = rig.run(rig.job_with_evidence()).await;
        let open = tables
            .select(|row: &Trend| row.headline == Headline::Open)
            .unwrap();
        assert_eq!(
            open.iter().map(|row| row.value).collect::<Vec<_>>(),
            [Some(3); 2],
            "{column}"
        );

        let public = published(&rig.path(), &rig.home.path().join("public"));
        assert_eq!(
            fs::read_to_string(public.join("servers.jsonl"))
                .unwrap()
                .matches(r#""census":"old""#)
                .count(),
            3
        );
    }
}
