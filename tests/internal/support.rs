//! What unit tests and pipeline tests share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};

use crate::judge::rules::Rules;

pub fn rules() -> &'static Rules {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::load(None).unwrap());
    &RULES
}

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The reference material that the ignored tests read. `.ci/run` names it.
pub fn shared(path: &str) -> PathBuf {
    Path::new(&std::env::var("SHARED").expect("set SHARED to the folder of reference material"))
        .join(path)
}

/// The tables of the demo's second month, with its accusations confirmed and its other rows featured.
pub fn demo_tables() -> &'static crate::tables::Folder {
    use crate::demo::{self, Month};
    static TABLES: LazyLock<crate::tables::Folder> = LazyLock::new(|| {
        let home = Path::new(env!("OUT_DIR")).join(format!("demo-{}", std::process::id()));
        let _ = std::fs::remove_dir_all(&home);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        for (month, name) in [(Month::Earlier, "earlier"), (Month::This, "this")] {
            let (job, _server) = runtime.block_on(demo::start(month)).unwrap();
            runtime
                .block_on(super::rig::run_into(&home.join(name), job))
                .1
                .unwrap();
        }
        let answer = |_: &crate::tables::reviewed::ReviewItem| "confirm,yes".into();
        super::pipeline::publishing::review_with(&home.join("this"), "verdict,feature", answer);
        super::rig::reanalyzed(&home.join("this"), None).0
    });
    &TABLES
}
