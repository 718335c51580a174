//! Totals of sites and of servers with their 95% intervals, from a stratified sample of sites.
//!
//! The total is the expansion estimator (Cochran, Sampling Techniques, 1977, chapter 5). Each stratum gets an exact
//! hypergeometric interval, which stays honest when it has no hit. They are combined by the method of variance
//! estimates recovery (Zou, Huang and Zhang, Computational Statistics & Data Analysis 53, 2009).

use std::collections::{BTreeMap, HashMap};

use statrs::distribution::{DiscreteCDF, Hypergeometric};

use crate::model::estimate::Stratum;
use crate::model::review::Review;

const TAIL: f64 = 0.025;

/// What is known of one site with a candidate.
pub struct SampledSite<'u> {
    pub stratum: Stratum,
    /// A large site is always drawn, so it represents no other site.
    pub is_large: bool,
    pub is_drawn: bool,
    /// `Unreviewed` while one of its rows is open, and `Unsure` if the rows that were asked do not settle the site.
    pub answer: Review,
    /// Each server with a candidate: its name, its answer, and the stratum of its likeliest unrejected candidate.
    pub servers: Vec<(&'u str, Review, Stratum)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub estimate: usize,
    pub low: usize,
    pub high: usize,
}

/// The sites of one stratum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub size: usize,
    pub drawn: usize,
    pub confirmed: usize,
    pub rejected: usize,
    pub open: usize,
}

impl Tally {
    pub fn of<'t>(units: impl IntoIterator<Item = &'t SampledSite<'t>>) -> Self {
        let mut tally = Self::default();
        for unit in units {
            let drawn_with = |answer| usize::from(unit.is_drawn && unit.answer == answer);
            tally.size += 1;
            tally.drawn += usize::from(unit.is_drawn);
            tally.confirmed += drawn_with(Review::Confirmed);
            tally.rejected += drawn_with(Review::Rejected);
            tally.open += drawn_with(Review::Unreviewed);
        }
        tally
    }

    /// Whether enough of the stratum is judged: up to a tenth of its drawn sites may still be open.
    fn is_enough(&self) -> bool {
        self.drawn > 0 && self.open * 10 <= self.drawn
    }

    fn share_confirmed(&self) -> f64 {
        self.confirmed as f64 / (self.confirmed + self.rejected).max(1) as f64
    }

    /// The chance that the sample has at most `hits`, if the stratum has `total`.
    fn chance_of_at_most(&self, hits: usize, total: usize) -> f64 {
        let distribution = Hypergeometric::new(self.size as u64, total as u64, self.drawn as u64);
        distribution.map_or(0.0, |it| it.cdf(hits as u64))
    }

    /// How many undrawn sites have the finding if `hits` of the drawn ones do: the expected number,
    /// the lower bound and the upper bound.
    fn undrawn(&self, hits: usize) -> (f64, usize, usize) {
        let possible = Vec::from_iter(hits..=hits + self.size - self.drawn);
        let is_too_few =
            |total: &usize| hits > 0 && 1.0 - self.chance_of_at_most(hits - 1, *total) <= TAIL;
        let is_not_too_many = |total: &usize| self.chance_of_at_most(hits, *total) > TAIL;
        let expected = (hits * (self.size - self.drawn)) as f64 / self.drawn as f64;
        (
            expected,
            possible.partition_point(is_too_few),
            possible.partition_point(is_not_too_many).saturating_sub(1),
        )
    }
}

/// A sum over the strata, with the squares of their distances to one bound.
#[derive(Default)]
struct Sum {
    total: f64,
    squares: f64,
}

impl Sum {
    fn add(&mut self, expected: f64, bound: usize) {
        self.total += expected;
        self.squares += (expected - bound as f64).powi(2);
    }
}

/// The count of sites. `None` until enough of every stratum is judged.
pub fn sites(units: &[SampledSite]) -> Option<Interval> {
    let mut names = 0..;
    interval(units, |unit| {
        Vec::from_iter(names.next().map(|name| (name, unit.answer, unit.stratum)))
    })
}

/// The count of servers.
pub fn servers(units: &[SampledSite]) -> Option<Interval> {
    let mut numbers = HashMap::new();
    let mut number_of = |name| {
        let next = numbers.len();
        *numbers.entry(name).or_insert(next)
    };
    interval(units, |unit| {
        unit.servers
            .iter()
            .map(|(name, answer, stratum)| (number_of(*name), *answer, *stratum))
            .collect()
    })
}

/// `members` gives what is counted of a site: the site itself, or its servers. A member that is neither confirmed nor
/// rejected counts as a no for the lower bound, and as a yes for the upper. An undrawn site with the finding adds one
/// member to the lower bound, and all its members to the upper.
fn interval<'u>(
    units: &'u [SampledSite<'u>],
    mut members: impl FnMut(&'u SampledSite<'u>) -> Vec<(usize, Review, Stratum)>,
) -> Option<Interval> {
    let share_in =
        |stratum| Tally::of(units.iter().filter(|it| it.stratum == stratum)).share_confirmed();
    let shares: HashMap<_, _> = <Stratum as strum::VariantArray>::VARIANTS
        .iter()
        .map(|it| (*it, share_in(*it)))
        .collect();
    let mut strata = BTreeMap::<_, Vec<_>>::new();
    for unit in units {
        strata
            .entry((unit.stratum, unit.is_large))
            .or_default()
            .push(unit);
    }
    // A server can be at two sites, and counts once.
    let (mut drawn, mut all) = (
        BTreeMap::<usize, [f64; 3]>::new(),
        BTreeMap::<usize, [f64; 3]>::new(),
    );
    let (mut expected, mut low, mut high) = (0.0, Sum::default(), Sum::default());
    for units in strata.values() {
        let tally = Some(Tally::of(units.iter().copied())).filter(Tally::is_enough)?;
        let mut undrawn_sizes = Vec::new();
        for unit in units {
            let members = members(unit);
            undrawn_sizes.extend((!unit.is_drawn).then_some(members.len()));
            for (name, answer, stratum) in members {
                let values = match answer {
                    Review::Confirmed => [1.0; 3],
                    Review::Rejected => [0.0; 3],
                    Review::Unreviewed | Review::Unsure => [0.0, shares[&stratum], 1.0],
                };
                for known in [Some(&mut all), unit.is_drawn.then_some(&mut drawn)]
                    .into_iter()
                    .flatten()
                {
                    let known = known.entry(name).or_default();
                    *known = [0, 1, 2].map(|part| known[part].max(values[part]));
                }
                expected += if unit.is_drawn { 0.0 } else { shares[&stratum] };
            }
        }
        undrawn_sizes.sort_by(|a, b| b.cmp(a));
        let (at_least_expected, at_least, _) = tally.undrawn(tally.confirmed);
        low.add(at_least_expected, at_least);
        let (_, _, at_most) = tally.undrawn(tally.drawn - tally.rejected);
        let share = (tally.drawn - tally.rejected) as f64 / tally.drawn as f64;
        high.add(
            share * undrawn_sizes.iter().sum::<usize>() as f64,
            undrawn_sizes.iter().take(at_most).sum(),
        );
    }
    let sum = |known: &BTreeMap<usize, [f64; 3]>, part: usize| {
        known.values().map(|values| values[part]).sum::<f64>()
    };
    // No bound contradicts a verdict, whether or not the sample asked for it.
    let (confirmed, not_rejected) = (sum(&all, 0), sum(&all, 2));
    let possible = |count: f64| count.max(confirmed).min(not_rejected) as usize;
    let low = possible((sum(&drawn, 0) + low.total - low.squares.sqrt() + ROUNDING).floor());
    let high = possible((sum(&drawn, 2) + high.total + high.squares.sqrt() - ROUNDING).ceil());
    Some(Interval {
        estimate: possible((sum(&drawn, 1) + expected).round())
            .max(low)
            .min(high),
        low,
        high,
    })
}

/// Keeps a whole number that was computed in floating point from being rounded outwards.
const ROUNDING: f64 = 1e-6;

#[cfg(test)]
mod tests {
    use super::*;

    /// `answers` are those of the drawn sites, each with its count.
    fn of(size: usize, answers: &[(Review, usize)]) -> Option<[usize; 3]> {
        let drawn = answers
            .iter()
            .flat_map(|(answer, count)| vec![Some(*answer); *count]);
        let unit = |answer: Option<Review>| SampledSite {
            stratum: Stratum::Flagged,
            is_large: false,
            is_drawn: answer.is_some(),
            answer: answer.unwrap_or(Review::Unsure),
            servers: Vec::new(),
        };
        let units = Vec::from_iter(drawn.chain(std::iter::repeat(None)).take(size).map(unit));
        sites(&units).map(|it| [it.low, it.estimate, it.high])
    }

    #[test]
    fn a_whole_stratum_has_no_error_and_one_without_a_hit_has_some() {
        assert_eq!(
            of(20, &[(Review::Confirmed, 7), (Review::Rejected, 13)]),
            Some([7, 7, 7])
        );
        // For so large a stratum this is Clopper and Pearson's 7.1%.
        assert!(matches!(
            of(10_000, &[(Review::Rejected, 50)]),
            Some([0, 0, 705..=712])
        ));
    }

    #[test]
    fn an_unsure_site_widens_the_interval_and_too_many_open_ones_withhold_it() {
        let judged = [(Review::Confirmed, 8), (Review::Rejected, 8)];
        assert_eq!(
            of(20, &[&judged[..], &[(Review::Unsure, 4)]].concat()),
            Some([8, 10, 12])
        );
        assert_eq!(
            of(20, &[&judged[..], &[(Review::Unreviewed, 4)]].concat()),
            None
        );
    }
}
