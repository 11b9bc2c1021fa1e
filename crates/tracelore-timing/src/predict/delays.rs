//! The distribution of a delay, as a few quantiles.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tracelore_log::Clock;

use crate::bounds::units;

const SHARES: [f64; 13] = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0];

/// The delay at each of [`SHARES`], in seconds or the log's own unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Delays([f64; SHARES.len()]);

/// The places of the range's ends among [`SHARES`].
const LOW: usize = 1;
const HIGH: usize = SHARES.len() - 2;
/// Delays are cut into this many periods to see whether they drift, each of at least so many.
const PERIODS: usize = 4;
const SHORTEST_PERIOD: usize = 40;

/// A new delay falls below the k-th of n with probability k / (n + 1), so these quantiles keep
/// their promise on new data too.
fn quantiles(sorted: &[u64]) -> [u64; SHARES.len()] {
    SHARES.map(|share| {
        sorted[((share * (sorted.len() + 1) as f64).round() as usize).clamp(1, sorted.len()) - 1]
    })
}

impl Delays {
    /// Of one or more delays, oldest first.
    pub fn new(delays: &[u64], clock: Clock) -> Self {
        let sorted = |delays: &[u64]| delays.iter().copied().sorted_unstable().collect::<Vec<_>>();
        let all = sorted(delays);
        let mut ticks = quantiles(&all);
        let [_, low, .., high, _] = ticks;

        // Where delays have drifted, the future may be like any period, not like their average. So
        // the range takes in that of each period that leaves it far more often than by chance.
        let periods = (delays.len() / SHORTEST_PERIOD).clamp(1, PERIODS);
        for period in delays.chunks(delays.len().div_ceil(periods)) {
            let expected = SHARES[LOW] * period.len() as f64;
            let is_many = |outside: usize| outside as f64 > expected + 3.0 * expected.sqrt();
            if is_many(period.iter().filter(|&&delay| delay < low).count()) {
                ticks[LOW] = ticks[LOW].min(quantiles(&sorted(period))[LOW]);
            }
            if is_many(period.iter().filter(|&&delay| delay > high).count()) {
                ticks[HIGH] = ticks[HIGH].max(quantiles(&sorted(period))[HIGH]);
            }
        }

        // A timer gives a spike of delays that differ only by jitter, and a range that ended
        // inside one would hold a chance part of it. So the ends take in what all but equals them.
        let jitter = |end: u64| end.min(high - low) / 1000;
        let (low, high) =
            (ticks[LOW] - jitter(ticks[LOW]), ticks[HIGH].saturating_add(jitter(ticks[HIGH])));
        ticks[LOW] = all[all.partition_point(|&delay| delay < low)];
        ticks[HIGH] = all[all.partition_point(|&delay| delay <= high) - 1];
        Self(ticks.map(|ticks| units(clock, ticks)))
    }

    /// The middle 90%.
    pub fn range(&self) -> [f64; 2] {
        [self.0[LOW], self.0[HIGH]]
    }

    /// The share of delays that are at most this long.
    pub fn share_within(&self, limit: f64) -> f64 {
        match self.0.iter().position(|&delay| delay > limit) {
            None => 1.0,
            Some(0) => 0.0,
            Some(above) => {
                let (low, high) = (self.0[above - 1], self.0[above]);
                // Delays spread by ratios, not by differences.
                let part = if low > 0.0 {
                    (limit / low).ln() / (high / low).ln()
                } else {
                    (limit - low) / (high - low)
                };
                SHARES[above - 1] + part * (SHARES[above] - SHARES[above - 1])
            }
        }
    }
}
