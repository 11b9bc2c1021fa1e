//! Bounds for delays that are skewed or have two modes.

use std::ops::Range;

use num_integer::Integer;

use super::Bucket;
use crate::bounds::TickBounds;

/// One delay in this many is left out at each end of a mode.
const TAIL: u64 = 40;
/// A mode holds at least this many delays, and at least one in [`RAREST_MODE`].
const SMALLEST_MODE: u64 = 5;
const RAREST_MODE: u64 = 20;
/// A valley would hold this many times more delays if it were as dense as the thinner mode.
const VALLEY_DEPTH: f64 = 4.0;
/// Added to the delays in a valley, so that a chance hole among few delays is not one.
const VALLEY_DOUBT: f64 = 2.0;

/// Finds delays by their rank.
pub(super) struct Ranks<'a> {
    buckets: &'a [Bucket],
    /// The delays up to the end of each bucket.
    ends: Vec<u64>,
}

impl<'a> Ranks<'a> {
    pub fn new(buckets: &'a [Bucket]) -> Self {
        let mut total = 0;
        let ends = buckets.iter().map(|bucket| {
            total += bucket.count;
            total
        });
        Self { buckets, ends: ends.collect() }
    }

    fn place(&self, rank: u64) -> usize {
        self.ends.partition_point(|&end| end <= rank)
    }

    pub fn at(&self, rank: u64) -> u64 {
        let place = self.place(rank);
        let bucket = &self.buckets[place];
        bucket.at(rank - (self.ends[place] - bucket.count))
    }

    /// Whole buckets, so that no end cuts through delays that are all but equal.
    fn middle(&self, ranks: Range<u64>) -> [u64; 2] {
        let tail = (ranks.end - ranks.start) / TAIL;
        [
            self.buckets[self.place(ranks.start + tail)].min,
            self.buckets[self.place(ranks.end - 1 - tail)].max,
        ]
    }
}

/// The bounds of at least one bucket. Densities are compared on a logarithmic scale, on which a
/// long tail is no second mode.
pub(super) fn describe(buckets: &[Bucket]) -> TickBounds {
    let ranks = Ranks::new(buckets);
    let total = ranks.ends[buckets.len() - 1];
    let smallest = SMALLEST_MODE.max(total / RAREST_MODE);
    let grain = grain(buckets);
    let start = |ticks: u64| (ticks as f64 + grain).ln();
    let end = |ticks: u64| (ticks as f64 + 2.0 * grain).ln();
    let split = |&fast: &u64| {
        let slow = total - fast;
        if fast.min(slow) < smallest {
            return None;
        }
        let (first, second) = (ranks.middle(0..fast), ranks.middle(fast..total));
        let density = |count: u64, [low, high]: [u64; 2]| count as f64 / (end(high) - start(low));
        let expected =
            density(fast, first).min(density(slow, second)) * (start(second[0]) - end(first[1]));
        let depth = expected / ((fast / TAIL + slow / TAIL) as f64 + VALLEY_DOUBT);
        let bounds =
            TickBounds { low: first[0], high: second[1], gap: Some([first[1], second[0]]) };
        (depth >= VALLEY_DEPTH).then_some((depth, bounds))
    };
    let deepest = ranks.ends.iter().filter_map(split).max_by(|a, b| a.0.total_cmp(&b.0));
    let [low, high] = ranks.middle(0..total);
    deepest.map_or(TickBounds { low, high, gap: None }, |(_, bounds)| bounds)
}

/// The step in which the delays come, such as whole minutes: the holes between steps are no
/// valleys. Two values alone do not show a step.
fn grain(buckets: &[Bucket]) -> f64 {
    let divisor = |divisor: u64, bucket: &Bucket| match divisor {
        1 => 1,
        _ => divisor.gcd(&bucket.min).gcd(&bucket.max),
    };
    if buckets.len() > 2 { buckets.iter().fold(0, divisor) as f64 } else { 1.0 }
}
