//! A total and its 95% interval, from a stratified sample that was drawn without replacement.
//!
//! The total is the expansion estimator (Cochran, Sampling Techniques, 1977, chapter 5). Each stratum gets an exact
//! hypergeometric interval, which stays honest when it has no hit. They are combined by the method of variance estimates
//! recovery (Zou, Huang and Zhang, Computational Statistics & Data Analysis 53, 2009).

use statrs::distribution::{DiscreteCDF, Hypergeometric};

const TAIL: f64 = 0.025;

/// One stratum, in servers.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub size: usize,
    pub drawn: usize,
    pub settled: usize,
    pub confirmed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub estimate: usize,
    pub low: usize,
    pub high: usize,
}

impl Tally {
    /// A few rows may be left open, since some cannot be decided.
    fn is_enough(&self) -> bool {
        self.drawn > 0 && self.settled * 10 >= self.drawn * 9
    }

    fn estimate(&self) -> f64 {
        self.size as f64 * self.confirmed as f64 / self.settled as f64
    }

    /// The chance that the sample has at most `hits`, if the stratum has `total`.
    fn chance_of_at_most(&self, hits: usize, total: usize) -> f64 {
        let distribution = Hypergeometric::new(self.size as u64, total as u64, self.drawn as u64);
        distribution.map_or(0.0, |it| it.cdf(hits as u64))
    }

    /// An open server counts as a no for the lower bound, and as a yes for the upper.
    fn bounds(&self) -> (usize, usize) {
        let most_hits = self.confirmed + self.drawn - self.settled;
        let possible = Vec::from_iter(self.confirmed..=self.size - self.drawn + most_hits);
        let is_too_few = |total: &usize| {
            self.confirmed > 0 && 1.0 - self.chance_of_at_most(self.confirmed - 1, *total) <= TAIL
        };
        let is_not_too_many = |total: &usize| self.chance_of_at_most(most_hits, *total) > TAIL;
        let low = self.confirmed + possible.partition_point(is_too_few);
        let high = self.confirmed + possible.partition_point(is_not_too_many).saturating_sub(1);
        (low, high)
    }
}

/// `None` until enough of every stratum is settled.
pub fn interval(strata: &[Tally]) -> Option<Interval> {
    if !strata.iter().all(Tally::is_enough) {
        return None;
    }
    let (mut total, mut squares_below, mut squares_above) = (0.0, 0.0, 0.0);
    for stratum in strata {
        let (low, high) = stratum.bounds();
        total += stratum.estimate();
        squares_below += (stratum.estimate() - low as f64).powi(2);
        squares_above += (high as f64 - stratum.estimate()).powi(2);
    }
    let least: usize = strata.iter().map(|it| it.confirmed).sum();
    let most: usize = strata
        .iter()
        .map(|it| it.size - (it.settled - it.confirmed))
        .sum();
    Some(Interval {
        estimate: total.round() as usize,
        low: ((total - f64::sqrt(squares_below)).floor() as usize).max(least),
        high: ((total + f64::sqrt(squares_above)).ceil() as usize).min(most),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(size: usize, drawn: usize, settled: usize, confirmed: usize) -> Option<[usize; 3]> {
        interval(&[Tally {
            size,
            drawn,
            settled,
            confirmed,
        }])
        .map(|it| [it.low, it.estimate, it.high])
    }

    #[test]
    fn a_whole_stratum_has_no_error_and_one_without_a_hit_has_some() {
        assert_eq!(of(20, 20, 20, 7), Some([7, 7, 7]));
        // For so large a stratum this is Clopper and Pearson's 7.1%.
        assert!(matches!(of(100_000, 50, 50, 0), Some([0, 0, 7100..=7120])));
    }

    #[test]
    fn an_open_server_widens_the_interval_and_too_many_withhold_it() {
        assert_eq!(of(20, 20, 18, 9), Some([9, 10, 11]));
        assert_eq!(of(20, 20, 17, 9), None);
    }
}
