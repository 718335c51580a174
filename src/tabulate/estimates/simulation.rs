//! Seeded censuses whose truth is known, through the real draw and estimator.

use std::collections::HashSet;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::sample::{Member, Question, Strata};
use crate::model::estimate::{SAMPLE_ROWS, Stratum};
use crate::model::kind::Kind;
use crate::model::review::Review;

const SERVERS: usize = 1200;
/// For each question: the shares of servers that are flagged and that are near misses, each with the share of those
/// that truly have it. Hidden instructions are rare.
const WORLD: [(Kind, [(f64, f64); 2]); 3] = [
    (Kind::Credential, [(0.10, 0.9), (0.25, 0.05)]),
    (Kind::Steering, [(0.05, 0.7), (0.20, 0.1)]),
    (Kind::HiddenInstruction, [(0.004, 0.5), (0.05, 0.01)]),
];

struct Server {
    name: String,
    question: Kind,
    stratum: Stratum,
    subject: String,
    has_it: bool,
}

fn chance(random: &mut TestRng) -> f64 {
    f64::from(random.next_u32()) / f64::from(u32::MAX)
}

/// The first quarter are of one gateway, and share one steering sentence.
fn census(seed: usize, numbers: std::ops::Range<usize>) -> Vec<Server> {
    let mut bytes = [0; 32];
    bytes[..8].copy_from_slice(&(seed as u64).to_le_bytes());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &bytes);
    let gateway = (
        [Stratum::Flagged, Stratum::NearMiss][seed % 2],
        chance(&mut random) < 0.5,
    );
    let mut servers = Vec::new();
    for number in numbers {
        for (question, [flagged, near]) in WORLD {
            let (place, truth) = (chance(&mut random), chance(&mut random));
            let is_of_the_gateway = number < SERVERS / 4 && question == Kind::Steering;
            let (stratum, has_it) = match place {
                _ if is_of_the_gateway => gateway,
                _ if place < flagged.0 => (Stratum::Flagged, truth < flagged.1),
                _ if place < flagged.0 + near.0 => (Stratum::NearMiss, truth < near.1),
                _ => continue,
            };
            let subject = if is_of_the_gateway {
                "gateway".into()
            } else {
                format!("{question} {number}")
            };
            servers.push(Server {
                name: format!("test.{seed}/{number}"),
                question,
                stratum,
                subject,
                has_it,
            });
        }
    }
    servers
}

fn strata_of(servers: &[Server], is_judged: impl Fn(&Server) -> bool) -> Strata {
    let mut strata = Strata::default();
    for server in servers {
        let verdict = if server.has_it {
            Review::Confirmed
        } else {
            Review::Rejected
        };
        let question = Question {
            stratum: server.stratum,
            is_unlikely: false,
            subject: server.subject.clone(),
            answer: if is_judged(server) {
                verdict
            } else {
                Review::Unreviewed
            },
        };
        strata.add(server.question, &server.name, Member::new(vec![question]));
    }
    strata
}

fn subjects_drawn(servers: &[Server]) -> HashSet<String> {
    let strata = strata_of(servers, |_| false);
    let sample = strata.draw(SAMPLE_ROWS);
    sample
        .members()
        .flat_map(Member::questions)
        .map(|it| it.subject.clone())
        .collect()
}

#[test]
fn the_intervals_cover_the_truth_whatever_is_confirmed_outside_the_sample() {
    let mut covered = [0; WORLD.len()];
    for seed in 0..1000 {
        let servers = census(seed, 0..SERVERS);
        let drawn = subjects_drawn(&servers);
        let sample_alone = strata_of(&servers, |it| drawn.contains(&it.subject));
        let with_more = strata_of(&servers, |it| drawn.contains(&it.subject) || it.has_it);
        for (count, (question, _)) in covered.iter_mut().zip(WORLD) {
            let (found, _) = sample_alone.estimate(question, SAMPLE_ROWS).unwrap();
            assert_eq!(with_more.estimate(question, SAMPLE_ROWS).unwrap().0, found);
            let truth = servers
                .iter()
                .filter(|it| it.question == question && it.has_it)
                .count();
            *count += usize::from((found.low..=found.high).contains(&truth));
        }
    }
    println!("covered, of 1,000: {covered:?}");
    assert!(covered.iter().all(|count| *count >= 930), "{covered:?}");
}

#[test]
fn a_month_with_a_tenth_of_new_servers_needs_few_rows() {
    for seed in 0..50 {
        let first = subjects_drawn(&census(seed, 0..SERVERS));
        let second = subjects_drawn(&census(seed, 0..SERVERS + SERVERS / 9));
        assert!(
            second.difference(&first).count() * 4 <= first.len(),
            "{seed}"
        );
    }
}

#[test]
fn confirmations_alone_give_no_estimate() {
    let servers = census(1, 0..SERVERS);
    assert!(
        strata_of(&servers, |it| it.has_it)
            .estimate(Kind::Credential, SAMPLE_ROWS)
            .is_none()
    );
}
