//! The distribution of a delay, as a few quantiles.

use serde::{Deserialize, Serialize};
use tracelore_log::Clock;

use crate::bounds::units;

const SHARES: [f64; 13] = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0];

/// The delay at each of [`SHARES`], in seconds or the log's own unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Delays([f64; SHARES.len()]);

impl Delays {
    /// Of one or more delays, ascending. A new delay falls below the k-th of n with probability
    /// k / (n + 1), so these quantiles keep their promise on new data too.
    pub fn of_sorted(delays: &[u64], clock: Clock) -> Self {
        let place = |share: f64| {
            ((share * (delays.len() + 1) as f64).round() as usize).clamp(1, delays.len())
        };
        let mut quantiles = SHARES.map(|share| delays[place(share) - 1]);
        // A timer gives a spike of delays that differ only by jitter, and a range that ended
        // inside one would hold a chance part of it. So the ends take in what all but equals them.
        let [_, low, .., high, _] = quantiles;
        let jitter = |end: u64| end.min(high - low) / 1000;
        quantiles[1] = delays[delays.partition_point(|&delay| delay < low - jitter(low))];
        quantiles[SHARES.len() - 2] =
            delays[delays.partition_point(|&delay| delay <= high.saturating_add(jitter(high))) - 1];
        Self(quantiles.map(|ticks| units(clock, ticks)))
    }

    /// The middle 90%.
    pub fn range(&self) -> [f64; 2] {
        [self.0[1], self.0[SHARES.len() - 2]]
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
