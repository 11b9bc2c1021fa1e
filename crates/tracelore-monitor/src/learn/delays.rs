//! The range of each delay, and the margins around it.
//!
//! Alarms go by the extremes, not by quantiles: a bound that describes 95% of the delays flags the
//! other 5%.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracelore_log::text::rounded;

use super::{
    family::{Family, Levels, rungs_passed},
    witness::{Record, Witness},
};
use crate::checks::Limits;

/// A factor, and a power of the ratio between the extreme and the mean, so that a delay with a
/// long tail gets a wide margin at a level where a steady one keeps a narrow one.
type Margin = (f64, f64);
const MARGINS: [Margin; 8] = [
    (1.25, 0.0),
    (1.5, 0.25),
    (2.0, 0.5),
    (2.5, 1.0),
    (3.0, 1.5),
    (5.0, 2.0),
    (10.0, 3.0),
    (30.0, 4.0),
];
/// The fewest delays from which limits are drawn.
const MIN_DELAYS: u64 = 10;
/// With more pairs of neighbours than this, their delays are not checked.
const MAX_PAIRS: usize = 1 << 15;

/// The families of one kind of delay: too early, and too late.
pub type Sides = [Family; 2];
pub const NEIGHBOUR: Sides = [Family::EarlyNeighbour, Family::LateNeighbour];
pub const REPEAT: Sides = [Family::EarlyRepeat, Family::LateRepeat];

pub const ANSWER: Sides = [Family::EarlyAnswer, Family::LateAnswer];

/// A delay in ticks or steps.
#[derive(Clone, Copy)]
pub enum Delay {
    Exactly(i64),
    /// Cut short by the start or the end of a stream.
    AtLeast(i64),
}

/// The delays of one check.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Range {
    /// Of the negated delays.
    shortest: Record,
    longest: Record,
    sum: i128,
    pub times: u64,
}

impl Range {
    pub const EMPTY: Self =
        Self { shortest: Record::NONE, longest: Record::NONE, sum: 0, times: 0 };

    #[inline]
    pub fn add(&mut self, delay: Delay, witness: Witness) {
        let (Delay::Exactly(ticks) | Delay::AtLeast(ticks)) = delay;
        self.longest.add(ticks, witness);
        if let Delay::Exactly(_) = delay {
            self.shortest.add(-ticks, witness);
            self.sum += i128::from(ticks);
            self.times += 1;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.shortest.merge(other.shortest);
        self.longest.merge(other.longest);
        self.sum += other.sum;
        self.times += other.times;
    }

    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.times as f64
    }

    pub fn extremes(&self) -> [i64; 2] {
        [-self.shortest.best, self.longest.best]
    }

    /// Whether it has enough delays, from at least two witnesses.
    pub fn is_known(&self) -> bool {
        self.times >= MIN_DELAYS && self.shortest.runner_up != i64::MIN
    }

    // Times are rounded, so each extreme may be off by a tick.
    fn low(&self, min: i64, (factor, power): Margin) -> f64 {
        (min - 1).max(0) as f64 / factor / (self.mean() / min as f64).max(1.0).powf(power)
    }

    fn high(&self, max: i64, (factor, power): Margin) -> f64 {
        (max as f64 + 1.0) * factor * (max as f64 / self.mean()).max(1.0).powf(power)
    }

    #[inline]
    pub fn score(&self, delay: Delay, [early, late]: Sides, scores: &mut Levels) {
        let (Delay::Exactly(ticks) | Delay::AtLeast(ticks)) = delay;
        if self.longest.stands_out(ticks) && self.is_known() {
            let passes = |margin| ticks as f64 > self.high(self.longest.runner_up, margin);
            scores.raise(late, rungs_passed(&MARGINS, passes));
        }
        if let Delay::Exactly(_) = delay {
            self.score_early(ticks, early, scores);
        }
    }

    #[inline]
    pub fn score_early(&self, ticks: i64, early: Family, scores: &mut Levels) {
        if self.shortest.stands_out(-ticks) && self.is_known() {
            let passes = |margin| (ticks as f64) < self.low(-self.shortest.runner_up, margin);
            scores.raise(early, rungs_passed(&MARGINS, passes));
        }
    }

    /// The limits at these levels, in units of `unit` ticks, if there are any.
    pub fn limits(&self, [early, late]: Sides, levels: &Levels, unit: f64) -> Option<Limits> {
        let [min, max] = self.is_known().then(|| self.extremes())?;
        let low = self.lower_limit(early, levels, unit);
        let high =
            levels.rung(late, &MARGINS).and_then(|margin| tidy(self.high(max, margin) / unit));
        let seen = [min, max].map(|ticks| ticks as f64 / unit);
        low.or(high).map(|_| Limits { low, high, seen, times: self.times })
    }

    pub fn lower_limit(&self, early: Family, levels: &Levels, unit: f64) -> Option<f64> {
        let [min, _] = self.is_known().then(|| self.extremes())?;
        tidy(self.low(min, levels.rung(early, &MARGINS)?) / unit)
    }
}

/// A limit that reads well, unless it is no limit at all.
fn tidy(limit: f64) -> Option<f64> {
    rounded(limit).parse().ok().filter(|limit: &f64| limit.is_normal())
}

/// The delays between neighbours, by their two events; none once there are too many pairs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Neighbours(Option<FxHashMap<u64, Range>>);

impl Neighbours {
    pub fn new() -> Self {
        Self(Some(FxHashMap::default()))
    }

    #[inline]
    pub fn update(&mut self, pair: u64, change: impl FnOnce(&mut Range)) {
        if let Some(ranges) = &mut self.0 {
            change(ranges.entry(pair).or_insert(Range::EMPTY));
            if ranges.len() > MAX_PAIRS {
                self.0 = None;
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        match other.0 {
            Some(ranges) => {
                ranges.iter().for_each(|(&pair, more)| self.update(pair, |range| range.merge(more)))
            }
            None => self.0 = None,
        }
    }

    #[inline]
    pub fn get(&self, pair: u64) -> Option<&Range> {
        self.0.as_ref()?.get(&pair)
    }

    /// Leaves no delays to check.
    pub fn forget(&mut self) {
        self.0 = None;
    }

    pub fn sorted(&self) -> Vec<(u64, &Range)> {
        let mut ranges: Vec<_> =
            self.0.iter().flatten().map(|(&pair, range)| (pair, range)).collect();
        ranges.sort_unstable_by_key(|&(pair, _)| pair);
        ranges
    }
}
