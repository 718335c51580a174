//! Tests the real draw and estimator on seeded, simulated censuses whose true counts are known.

use std::collections::{BTreeMap, HashSet};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::estimator::{self, Interval};
use super::sample::{Question, Questions, Sample, Strata};
use crate::model::estimate::{SAMPLE_ROWS, Stratum};
use crate::model::kind::Kind;
use crate::model::review::Review;

const SITES: usize = 800;
const GATEWAY_SERVERS: usize = 300;
/// For each kind: the shares of sites that are flagged and that are near misses, each with the share of those
/// candidates that truly have it. Hidden instructions are rare.
const WORLD: [(Kind, [(f64, f64); 2]); 3] = [
    (Kind::Credential, [(0.10, 0.9), (0.15, 0.05)]),
    (Kind::Steering, [(0.05, 0.7), (0.20, 0.1)]),
    (Kind::HiddenInstruction, [(0.004, 0.5), (0.05, 0.01)]),
];

struct Candidate {
    site: String,
    servers: Vec<String>,
    kind: Kind,
    stratum: Stratum,
    subject: String,
    has_it: bool,
    /// A reviewer cannot tell.
    is_doubtful: bool,
}

fn chance(random: &mut TestRng) -> f64 {
    f64::from(random.next_u32()) / f64::from(u32::MAX)
}

/// The first site is a gateway with six steering sentences. One site in ten has several servers and candidates.
fn census(seed: usize, sites: usize) -> Vec<Candidate> {
    let mut bytes = [0; 32];
    bytes[..8].copy_from_slice(&(seed as u64).to_le_bytes());
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &bytes);
    let mut candidates = Vec::new();
    for number in 0..sites {
        let size = if chance(random) < 0.1 {
            2 + random.next_u32() as usize % 8
        } else {
            1
        };
        for (kind, [flagged, near]) in WORLD {
            let (place, is_the_gateway) = (chance(random), number == 0 && kind == Kind::Steering);
            let (stratum, share) = match place {
                _ if is_the_gateway => ([Stratum::Flagged, Stratum::NearMiss][seed % 2], 0.5),
                _ if place < flagged.0 => (Stratum::Flagged, flagged.1),
                _ if place < flagged.0 + near.0 => (Stratum::NearMiss, near.1),
                _ => continue,
            };
            let (size, subjects) = if is_the_gateway {
                (GATEWAY_SERVERS, 6)
            } else {
                (size, size.min(3))
            };
            for part in 0..subjects {
                candidates.push(Candidate {
                    site: format!("{seed}-{number}.test"),
                    servers: (part..size)
                        .step_by(part + 1)
                        .map(|server| format!("{number}/{server}"))
                        .collect(),
                    kind,
                    stratum,
                    subject: format!("{kind} {number} {part}"),
                    has_it: chance(random) < share,
                    is_doubtful: chance(random) < 0.08,
                });
            }
        }
    }
    candidates
}

fn strata_of<'c>(candidates: &'c [Candidate], judged: &HashSet<String>) -> Strata<'c> {
    let mut questions = BTreeMap::<_, Questions>::new();
    for it in candidates {
        let answer = match (judged.contains(&it.subject), it.is_doubtful, it.has_it) {
            (false, ..) => Review::Unreviewed,
            (true, true, _) => Review::Unsure,
            (true, false, true) => Review::Confirmed,
            (true, false, false) => Review::Rejected,
        };
        let question = Question {
            stratum: it.stratum,
            is_unlikely: false,
            subject: it.subject.clone(),
            answer,
        };
        questions
            .entry((it.kind, &*it.site))
            .or_default()
            .insert(question, it.servers.iter().map(String::as_str).collect());
    }
    Strata::new(questions)
}

fn open_rows(candidates: &[Candidate], judged: &HashSet<String>) -> HashSet<String> {
    strata_of(candidates, judged)
        .draw(SAMPLE_ROWS)
        .open()
        .into_iter()
        .cloned()
        .collect()
}

/// The intervals of sites and of servers.
fn estimate(strata: &Strata, kind: Kind) -> Option<[Interval; 2]> {
    let units = Sample::finished(strata, kind, SAMPLE_ROWS)?.units(kind);
    let units = Vec::from_iter(units.into_iter().map(|(_, unit)| unit));
    Some([estimator::sites(&units)?, estimator::servers(&units)?])
}

#[test]
fn the_intervals_cover_the_truth_for_sites_and_for_servers() {
    const CENSUSES: usize = 300;
    let mut covered = [[0; 2]; WORLD.len()];
    for seed in 0..CENSUSES {
        let candidates = census(seed, SITES);
        let mut judged = open_rows(&candidates, &HashSet::new());
        // Some reviewers also take the second round, and some confirm findings outside the sample.
        match seed % 3 {
            0 => judged.extend(open_rows(&candidates, &judged)),
            1 => judged.extend(
                candidates
                    .iter()
                    .filter(|it| it.has_it && it.stratum == Stratum::Flagged)
                    .map(|it| it.subject.clone()),
            ),
            _ => {}
        }
        let strata = strata_of(&candidates, &judged);
        for (counts, (kind, _)) in covered.iter_mut().zip(WORLD) {
            let real = || candidates.iter().filter(|it| it.kind == kind && it.has_it);
            let truths = [
                HashSet::<_>::from_iter(real().map(|it| &it.site)).len(),
                HashSet::<_>::from_iter(real().flat_map(|it| &it.servers)).len(),
            ];
            for ((count, truth), found) in counts
                .iter_mut()
                .zip(truths)
                .zip(estimate(&strata, kind).unwrap())
            {
                *count += usize::from((found.low..=found.high).contains(&truth));
            }
        }
    }
    println!("covered, of {CENSUSES}: {covered:?}");
    assert!(
        covered
            .iter()
            .flatten()
            .all(|count| *count * 100 >= CENSUSES * 93),
        "{covered:?}"
    );
}

#[test]
fn a_month_with_a_tenth_of_new_sites_needs_few_rows() {
    for seed in 0..50 {
        let [first, second] = [SITES, SITES + SITES / 9]
            .map(|sites| open_rows(&census(seed, sites), &HashSet::new()));
        assert!(
            second.difference(&first).count() * 4 <= first.len(),
            "{seed}"
        );
    }
}

#[test]
fn confirmations_alone_give_no_estimate() {
    let candidates = census(1, SITES);
    let confirmed = candidates
        .iter()
        .filter(|it| it.has_it)
        .map(|it| it.subject.clone());
    assert!(
        estimate(
            &strata_of(&candidates, &confirmed.collect()),
            Kind::Credential
        )
        .is_none()
    );
}

#[test]
fn a_settled_site_is_asked_nothing_more_and_no_site_more_than_four_rows() {
    let candidates = census(2, SITES);
    let mut judged = HashSet::new();
    for _ in 0..3 {
        let open = open_rows(&candidates, &judged);
        let settled = candidates
            .iter()
            .filter(|it| judged.contains(&it.subject) && it.has_it && !it.is_doubtful);
        let settled: HashSet<_> = settled.map(|it| (it.kind, &it.site)).collect();
        assert!(
            candidates
                .iter()
                .all(|it| !open.contains(&it.subject) || !settled.contains(&(it.kind, &it.site)))
        );
        judged.extend(open);
    }
    assert!(open_rows(&candidates, &judged).is_empty());
    assert!(
        (1..=4).contains(
            &judged
                .iter()
                .filter(|subject| subject.starts_with("steering 0 "))
                .count()
        )
    );
}
