//! The bits that a counting rule or a period saves, less its cost, where that is a clear gain.

use super::{
    counts::{Bounds, Counts},
    delays::Range,
    sums::Sum,
};

/// Writing down a small number, or a bound on a delay.
const NUMBER: f64 = 16.0;

/// Against a geometric count of the same mean. Once and twice are among the templates.
pub fn exact_count(counts: &Counts, event: usize, bounds: Bounds) -> Option<f64> {
    let count = bounds.max.filter(|&max| max == bounds.min && max > 2)? as f64;
    let each = count.log2() - (count - 1.0) * (1.0 - 1.0 / count).log2();
    net(each * counts.support(event) as f64, counts, 1)
}

/// One count follows from the others, so the cheapest of them need not be coded.
pub fn sum(counts: &Counts, sum: &Sum) -> Option<f64> {
    let code = |&(_, event): &(i8, usize)| {
        let entropy: f64 = shares(counts, event).map(|(_, share)| -share * share.log2()).sum();
        entropy * counts.support(event) as f64
    };
    net(sum.terms.iter().map(code).reduce(f64::min)?, counts, sum.terms.len())
}

/// Against independent counts, for the other event that bounds this one most closely.
pub fn at_most(counts: &Counts, event: usize, others: impl Iterator<Item = usize>) -> Option<f64> {
    let saved = |other| {
        let at_least = |count| {
            shares(counts, other).filter(|share| share.0 >= count).map(|share| share.1).sum::<f64>()
        };
        let chance: f64 = shares(counts, event).map(|(count, share)| share * at_least(count)).sum();
        -chance.log2() * counts.support(event) as f64
    };
    net(others.map(saved).reduce(f64::max)?, counts, 2)
}

/// Against exponential delays of the same mean. A period keeps well away from zero.
pub fn period(counts: &Counts, range: &Range) -> Option<f64> {
    let [min, max] = (range.times > 0).then(|| range.extremes())?.map(|ticks| ticks as f64);
    let each = (std::f64::consts::E * range.mean() / (max - min + 1.0)).log2();
    net(each * range.times as f64 - NUMBER, counts, 1).filter(|_| min > range.mean() / 10.0)
}

fn shares(counts: &Counts, event: usize) -> impl Iterator<Item = (u64, f64)> {
    counts
        .histogram(event)
        .map(move |(count, traces)| (count, traces as f64 / counts.support(event) as f64))
}

fn net(saved: f64, counts: &Counts, events: usize) -> Option<f64> {
    let cost = NUMBER + events as f64 * (counts.events() as f64).log2();
    (saved > 2.0 * cost).then_some(saved - cost)
}
