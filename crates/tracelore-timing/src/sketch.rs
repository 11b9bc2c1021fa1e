//! A small summary of any number of delays.

mod modes;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tracelore_log::Clock;

use crate::bounds::{TickBounds, extremes, rank, units};
use crate::scale::Scale;
use crate::{Bounds, Damaged};

/// A bucket is at most 3% wide.
const SCALE: Scale = Scale { bits: 5 };

/// The delays of one step, in ticks, as a histogram on a logarithmic scale.
///
/// The least and greatest delay are exact, and quantiles are within 3%. Merging gives the same
/// sketch in any order.
///
/// ```
/// use tracelore_log::Clock;
/// use tracelore_timing::DelaySketch;
///
/// let cache: DelaySketch = (0..100).map(|i| if i < 70 { 2 + i % 2 } else { 90 }).collect();
/// let clock = Clock { dated: true, decimals: 3 };
/// assert_eq!(cache.describe(clock).unwrap().text(clock), "2 ms to 3 ms or 90 ms");
/// assert_eq!((cache.quantile(0.8), cache.max()), (Some(90), Some(90)));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<[u64; 3]>", try_from = "Vec<[u64; 3]>")]
pub struct DelaySketch {
    /// Ascending; none is empty.
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Bucket {
    key: u32,
    min: u64,
    max: u64,
    count: u64,
}

/// One bar of a histogram.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bar {
    /// Where it starts, in seconds or the log's own unit.
    pub low: f64,
    /// Where the next one starts.
    pub high: f64,
    /// The delays in it.
    pub count: u64,
}

impl Bucket {
    #[inline]
    fn of(ticks: u64) -> Self {
        Self { key: SCALE.bin(ticks), min: ticks, max: ticks, count: 1 }
    }

    #[inline]
    fn absorb(&mut self, other: Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.count += other.count;
    }

    /// Its delay of this rank, from 0, taking them to be evenly spread.
    fn at(&self, rank: u64) -> u64 {
        let gaps = u128::from(self.count - 1).max(1);
        self.min + (u128::from(self.max - self.min) * u128::from(rank) / gaps) as u64
    }
}

impl DelaySketch {
    /// Adds a delay. A negative one counts as zero.
    #[inline]
    pub fn add(&mut self, ticks: i64) {
        self.insert(Bucket::of(ticks.max(0) as u64));
    }

    /// Adds all the delays of another sketch.
    pub fn merge(&mut self, other: &Self) {
        other.buckets.iter().for_each(|&bucket| self.insert(bucket));
    }

    #[inline]
    fn insert(&mut self, new: Bucket) {
        match self.buckets.binary_search_by_key(&new.key, |bucket| bucket.key) {
            Ok(place) => self.buckets[place].absorb(new),
            Err(place) => self.buckets.insert(place, new),
        }
    }

    /// The number of delays.
    pub fn count(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.count).sum()
    }

    /// Whether there are no delays.
    pub fn is_empty(&self) -> bool {
        self.buckets.is_empty()
    }

    /// The shortest delay.
    pub fn min(&self) -> Option<i64> {
        self.buckets.first().map(|bucket| bucket.min as i64)
    }

    /// The longest delay.
    pub fn max(&self) -> Option<i64> {
        self.buckets.last().map(|bucket| bucket.max as i64)
    }

    /// The least delay that this share of the delays do not exceed.
    pub fn quantile(&self, share: f64) -> Option<i64> {
        let ranks = modes::Ranks::new(&self.buckets);
        (!self.is_empty()).then(|| ranks.at(rank(share, self.count())) as i64)
    }

    /// Bounds that hold the middle 95% of the delays, whatever their shape; where they fall into
    /// two clearly separate modes, the middle 95% of each.
    pub fn describe(&self, clock: Clock) -> Option<Bounds> {
        (!self.is_empty()).then(|| modes::describe(&self.buckets).in_units(clock))
    }

    /// At most this many adjoining bars from the shortest delay to the longest, of equal width
    /// on a logarithmic scale.
    pub fn histogram(&self, clock: Clock, bars: usize) -> Vec<Bar> {
        let (Some(min), Some(max)) = (self.min(), self.max()) else { return Vec::new() };
        let (start, end) = (min as u64, max as u64 + 1);
        let ratio = (end as f64 + 1.0) / (start as f64 + 1.0);
        let edge = |bar| (start as f64 + 1.0) * ratio.powf(bar as f64 / bars as f64) - 1.0;
        let inner = (1..bars).map(|bar| (edge(bar).round() as u64).clamp(start, end));
        let below = |edge: u64| -> u64 {
            let part = |bucket: &Bucket| {
                let width = bucket.max - bucket.min + 1;
                let covered = edge.saturating_sub(bucket.min).min(width);
                (u128::from(bucket.count) * u128::from(covered) / u128::from(width)) as u64
            };
            self.buckets.iter().map(part).sum()
        };
        let edges = [start].into_iter().chain(inner).chain([end]).dedup();
        let bar = |(low, high)| Bar {
            low: units(clock, low),
            high: units(clock, high),
            count: below(high) - below(low),
        };
        edges.tuple_windows().map(bar).collect()
    }
}

/// What [`DelaySketch::describe`] gives for one or more delays.
pub(crate) fn describe(delays: &[u64]) -> TickBounds {
    let (min, max) = extremes(delays);
    let keys = SCALE.bin(min)..SCALE.bin(max) + 1;
    let mut sketch = DelaySketch::default();
    if delays.len() * 8 < keys.len() {
        delays.iter().for_each(|&delay| sketch.insert(Bucket::of(delay)));
    } else {
        // With a bucket for every key, none has to be searched for.
        sketch.buckets.extend(keys.clone().map(|key| Bucket {
            key,
            min: u64::MAX,
            max: 0,
            count: 0,
        }));
        for new in delays.iter().map(|&delay| Bucket::of(delay)) {
            sketch.buckets[(new.key - keys.start) as usize].absorb(new);
        }
        sketch.buckets.retain(|bucket| bucket.count > 0);
    }
    modes::describe(&sketch.buckets)
}

impl FromIterator<i64> for DelaySketch {
    fn from_iter<I: IntoIterator<Item = i64>>(delays: I) -> Self {
        let mut sketch = Self::default();
        delays.into_iter().for_each(|ticks| sketch.add(ticks));
        sketch
    }
}

impl From<DelaySketch> for Vec<[u64; 3]> {
    fn from(sketch: DelaySketch) -> Self {
        sketch.buckets.iter().map(|bucket| [bucket.min, bucket.max, bucket.count]).collect()
    }
}

impl TryFrom<Vec<[u64; 3]>> for DelaySketch {
    type Error = Damaged;

    fn try_from(rows: Vec<[u64; 3]>) -> Result<Self, Damaged> {
        let bucket = |[min, max, count]: [u64; 3]| Bucket { key: SCALE.bin(min), min, max, count };
        let buckets: Vec<_> = rows.into_iter().map(bucket).collect();
        let sound = |bucket: &Bucket| {
            (bucket.min..=i64::MAX as u64).contains(&bucket.max)
                && SCALE.bin(bucket.max) == bucket.key
                && (1..1 << 48).contains(&bucket.count)
        };
        if buckets.iter().all(sound) && buckets.is_sorted_by(|a, b| a.key < b.key) {
            Ok(Self { buckets })
        } else {
            Err(Damaged("a histogram of delays is not in ascending buckets of [min, max, count]"))
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;

    const CLOCK: Clock = Clock { dated: false, decimals: 0 };

    fn log_normal(rng: &mut Pcg64, median: f64, sigma: f64) -> i64 {
        let normal: f64 = (0..12).map(|_| rng.random::<f64>() - 0.5).sum();
        (median * (sigma * normal).exp()) as i64
    }

    #[test]
    fn quantiles_are_close_and_merging_is_exact() {
        let rng = &mut Pcg64::seed_from_u64(1);
        let mut delays: Vec<_> = (0..5000).map(|_| log_normal(rng, 1e4, 3.0)).collect();
        delays.extend([0, i64::MAX]);
        let whole: DelaySketch = delays.iter().copied().collect();
        let mut merged: DelaySketch = delays[700..].iter().copied().collect();
        merged.merge(&delays[..700].iter().copied().collect());
        assert_eq!(whole, merged);
        delays.sort_unstable();
        for share in [0.01, 0.25, 0.5, 0.9, 0.999, 1.0] {
            let exact = delays[(share * 5002.0_f64).ceil() as usize - 1];
            assert!((whole.quantile(share).unwrap() - exact).abs() <= exact / 32);
        }
        assert_eq!(whole.histogram(CLOCK, 20).iter().map(|bar| bar.count).sum::<u64>(), 5002);
        let json = serde_json::to_string(&whole).unwrap();
        assert_eq!(serde_json::from_str::<DelaySketch>(&json).unwrap(), whole);
        assert!(serde_json::from_str::<DelaySketch>("[[5, 4, 1]]").is_err());
    }

    #[test]
    fn one_mode_stays_one_and_two_are_found() {
        let rng = &mut Pcg64::seed_from_u64(2);
        let mut splits = 0;
        for (count, sigma, grain) in
            itertools::iproduct!([20, 60, 300, 5000], [0.05, 0.5, 2.0], [1, 60])
        {
            for _ in 0..10 {
                let one: DelaySketch =
                    (0..count).map(|_| log_normal(rng, 2e3, sigma) / grain * grain).collect();
                splits += usize::from(one.describe(CLOCK).unwrap().gap.is_some());
            }
        }
        assert!(splits <= 4, "{splits} of 240");
        for (count, slow) in itertools::iproduct!([60, 300, 5000], [1e3, 1e5]) {
            let median = |i| if i % 5 == 0 { slow } else { 100.0 };
            let two: DelaySketch = (0..count).map(|i| log_normal(rng, median(i), 0.2)).collect();
            let [end, start] = two.describe(CLOCK).unwrap().gap.unwrap();
            assert!((120.0..180.0).contains(&end) && (0.5..1.0).contains(&(start / slow)));
        }
    }
}
