//! A census whose own network is down from the first request.

use crate::demo::mcp;
use crate::internal::rig::{Rig, listing_each, outcomes, run_into};
use crate::process::stop::Incomplete;
use crate::store::Census;

const SITES: usize = 20;

fn host(index: usize) -> String {
    format!("site{index:02}.test")
}

async fn rig() -> Rig {
    let urls = (0..SITES).map(|index| format!("https://{}/", host(index)));
    Rig::new(listing_each(urls), |asked| {
        asked
            .host
            .starts_with("site")
            .then(|| mcp::plain(asked, "2025-06-18", &[]))
    })
    .await
}

/// The names of all but the first `count` sites stop resolving.
fn reach_only(rig: &Rig, count: usize) {
    let mut hosts = rig.server.hosts.write();
    for index in 0..SITES {
        if index < count {
            hosts.insert(host(index), vec![rig.server.address]);
        } else {
            hosts.remove(&host(index));
        }
    }
}

async fn is_incomplete(rig: &Rig, job: crate::collect::Job) -> bool {
    let (_, collected) = rig.try_run(job).await;
    collected.is_err_and(|error| error.is::<Incomplete>())
        && !Census::open(&rig.path()).unwrap().manifest.complete
}

#[tokio::test]
async fn a_census_that_reaches_nobody_is_incomplete_until_it_has_probed_them_again() {
    let rig = rig().await;
    reach_only(&rig, 0);
    assert!(is_incomplete(&rig, rig.job()).await);
    let mut without_probing = rig.job();
    without_probing.probing = None;
    assert!(is_incomplete(&rig, without_probing).await);

    reach_only(&rig, SITES);
    assert_eq!(outcomes(&rig.run(rig.job()).await), ["ok"; SITES].join(" "));
    assert!(Census::open(&rig.path()).unwrap().manifest.complete);
}

#[tokio::test]
async fn so_is_one_that_reaches_few_of_last_months_sites_whatever_is_left_of_that_month() {
    for lacking in ["raw", "tables"] {
        let rig = rig().await;
        let earlier = rig.home.path().join("earlier");
        run_into(&earlier, rig.job()).await.1.unwrap();
        std::fs::remove_dir_all(earlier.join(lacking)).unwrap();
        reach_only(&rig, 1);
        assert!(is_incomplete(&rig, rig.job()).await, "{lacking}");

        let heard = rig.heard_by(&host(0)).len();
        reach_only(&rig, 2);
        rig.run(rig.job()).await;
        assert_eq!(rig.heard_by(&host(0)).len(), heard);
    }
}
