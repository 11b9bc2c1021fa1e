//! Finding the faulty traces in training data, which would otherwise pass for normal.
//!
//! A trace is a suspect if it does what hardly any other does. That is also true of the rare
//! variants of a varied process, but there the variants shade from rare to common. So by default
//! suspects are set aside only if they are few, if a much looser test finds hardly more, and if some
//! break a rule about common events: a rare event alone is no sign of a fault. A user who knows that
//! some runs failed gives their share instead, and the rarest behaviour goes first.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tracelore_log::{Log, Trace};

use super::tally::Tally;

/// A rule stands against its exceptions if it has this many traces for each.
const ODDS: usize = 400;
/// The largest share of a log that can be "a few faulty traces".
pub const MOST: f64 = 0.005;
/// The same two for the looser test.
const LOOSE_ODDS: usize = 50;
const LOOSE_MOST: f64 = 0.02;
/// The odds where failures are known to be there.
const GIVEN_ODDS: usize = 5;
/// The fewest delays among which one can stand out.
const MIN_DELAYS: usize = 10;

/// What marks a trace as a suspect.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Oddities {
    of_counts: Vec<OddCount>,
    /// For each pair of neighbours in the sample, the longest delay that is not odd.
    of_steps: FxHashMap<Pair, i64>,
    /// Whether a pair that the sample lacks is odd.
    of_new_pairs: bool,
}

/// Two neighbours. The start and the end of a trace count as an event.
type Pair = u64;
/// As a longest delay, makes its pair odd in itself.
const NO_DELAY: i64 = -1;

/// Counts that hardly any trace has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum OddCount {
    Has(usize),
    Lacks(usize),
    Fewer(usize, u32),
    More(usize, u32),
    Without(usize, usize),
    Outnumbers(usize, usize),
}

#[derive(Clone, Copy)]
enum Oddity {
    Count(OddCount),
    Step(Pair, i64),
}

impl OddCount {
    #[inline]
    fn shows(self, count: impl Fn(usize) -> u32) -> bool {
        match self {
            Self::Has(event) => count(event) > 0,
            Self::Lacks(event) => count(event) == 0,
            Self::Fewer(event, least) => (1..least).contains(&count(event)),
            Self::More(event, most) => count(event) > most,
            Self::Without(event, other) => count(event) > 0 && count(other) == 0,
            Self::Outnumbers(event, other) => count(event) > count(other),
        }
    }
}

impl Oddities {
    /// Those that stand out plainly in a sample, if they mark at most `share` of it.
    pub fn plain(sample: &Log, share: f64) -> Self {
        if sample.trace_count() < ODDS {
            return Self::default();
        }
        let table = Table::new(sample);
        let search = |odds, share| {
            let mut suspects = Suspects::new(sample, share);
            let mut admit =
                |(count, traces): (_, Vec<_>)| suspects.admit(Oddity::Count(count), &traces);
            let mut broken_rules = table.broken_rules(odds).peekable();
            let has_broken_rule = broken_rules.peek().is_some();
            (has_broken_rule && broken_rules.chain(table.rare_events(odds)).all(&mut admit))
                .then_some(suspects.oddities)
        };
        search(ODDS, share).filter(|_| search(LOOSE_ODDS, LOOSE_MOST).is_some()).unwrap_or_default()
    }

    /// The rarest events, counts, steps and delays, as many as mark at most `share` of a sample.
    pub fn rarest(sample: &Log, share: f64) -> Self {
        let table = Table::new(sample);
        let mut suspects = Suspects::new(sample, share);
        let counts = table.broken_rules(GIVEN_ODDS).chain(table.rare_events(GIVEN_ODDS));
        let mut candidates: Vec<_> = counts
            .filter(|(_, traces)| traces.len() <= suspects.most)
            .map(|(count, traces)| (Oddity::Count(count), traces))
            .collect();

        let mut steps = BTreeMap::<Pair, Vec<(i64, usize)>>::new();
        for (index, trace) in sample.traces().enumerate() {
            pairs(trace)
                .for_each(|(pair, delay)| steps.entry(pair).or_default().push((delay, index)));
        }
        for (&pair, steps) in &steps {
            suspects.oddities.of_steps.insert(pair, i64::MAX);
            for limit in [NO_DELAY, far_out(steps.iter().map(|&(delay, _)| delay).collect())] {
                let beyond = steps.iter().filter(|&&(delay, _)| delay > limit);
                let mut traces: Vec<_> = beyond.map(|&(_, trace)| trace).collect();
                traces.dedup();
                candidates.push((Oddity::Step(pair, limit), traces));
            }
        }

        candidates.sort_by_key(|(_, traces)| traces.len());
        // What the sample lacks is rarer still than what one of its traces has.
        let mut admits_all_lone = suspects.most > 0;
        for (oddity, traces) in candidates {
            admits_all_lone &= suspects.admit(oddity, &traces) || traces.len() > 1;
        }
        Self { of_new_pairs: admits_all_lone, ..suspects.oddities }
    }

    pub fn is_empty(&self) -> bool {
        self.of_counts.is_empty() && self.of_steps.is_empty()
    }

    pub fn mark(&self, trace: Trace<'_>, tally: &Tally) -> bool {
        let is_odd = |(pair, delay)| {
            self.of_steps.get(&pair).map_or(self.of_new_pairs, |&longest| delay > longest)
        };
        self.of_counts.iter().any(|odd| odd.shows(|event| tally.counts[event]))
            || (!self.of_steps.is_empty() && pairs(trace).any(is_odd))
    }
}

/// Each two neighbours, with the ticks between them.
fn pairs(trace: Trace<'_>) -> impl Iterator<Item = (Pair, i64)> {
    let event = move |step: usize| trace.letters().get(step).map_or(u32::MAX, |letter| letter.0);
    (0..=trace.len()).map(move |step| {
        let before = step.wrapping_sub(1);
        let delay = || Some(trace.times()?.get(step)?.saturating_sub(*trace.times()?.get(before)?));
        (u64::from(event(before)) << 32 | u64::from(event(step)), delay().unwrap_or(0))
    })
}

/// Tukey's far fence on a log scale, and at least three times the upper quartile.
fn far_out(mut delays: Vec<i64>) -> i64 {
    if delays.len() < MIN_DELAYS {
        return i64::MAX;
    }
    delays.sort_unstable();
    // Times are rounded, so each delay may be off by a tick.
    let [lower, upper] = [1, 3].map(|quarter| delays[delays.len() * quarter / 4] as f64 + 1.0);
    (upper * (upper / lower).powi(3).max(3.0)) as i64
}

/// The traces of a sample that are marked so far, and by what.
struct Suspects {
    traces: FxHashSet<usize>,
    most: usize,
    oddities: Oddities,
}

impl Suspects {
    fn new(sample: &Log, share: f64) -> Self {
        let most = (share * sample.trace_count() as f64) as usize;
        Self { traces: FxHashSet::default(), most, oddities: Oddities::default() }
    }

    /// Takes an oddity that these traces show, unless that would make too many suspects.
    fn admit(&mut self, oddity: Oddity, traces: &[usize]) -> bool {
        let new = traces.iter().filter(|trace| !self.traces.contains(trace)).count();
        if self.traces.len() + new > self.most {
            return false;
        }
        self.traces.extend(traces);
        match oddity {
            Oddity::Count(count) => self.oddities.of_counts.extend((new > 0).then_some(count)),
            Oddity::Step(pair, limit) => {
                self.oddities.of_steps.entry(pair).and_modify(|known| *known = limit.min(*known));
            }
        }
        true
    }
}

/// How often each trace of a sample has each event.
struct Table {
    /// Each trace's events, sorted, with their counts.
    counts: Vec<Vec<(usize, u32)>>,
    /// The traces that have each event.
    holders: Vec<Vec<usize>>,
    everyone: Vec<usize>,
}

/// Odd counts, and the traces that have them.
type Sighting = (OddCount, Vec<usize>);

impl Table {
    fn new(sample: &Log) -> Self {
        let mut tally = Tally::new(sample.alphabet().len());
        let (mut counts, mut holders) = (Vec::new(), vec![Vec::new(); sample.alphabet().len()]);
        for (index, trace) in sample.traces().enumerate() {
            tally.count(trace.letters());
            tally.present.sort_unstable();
            tally.present.iter().for_each(|&event| holders[event].push(index));
            counts.push(tally.present.iter().map(|&event| (event, tally.counts[event])).collect());
        }
        Self { counts, holders, everyone: (0..sample.trace_count()).collect() }
    }

    fn count(&self, trace: usize, event: usize) -> u32 {
        let counts = &self.counts[trace];
        counts.binary_search_by_key(&event, |&(event, _)| event).map_or(0, |place| counts[place].1)
    }

    /// Odd counts among some traces, if at least one and at most `few` show them.
    fn sighting(&self, odd: OddCount, traces: &[usize], few: usize) -> Option<Sighting> {
        let shows = |&trace: &usize| odd.shows(|event| self.count(trace, event));
        let showing: Vec<usize> = traces.iter().copied().filter(shows).take(few + 1).collect();
        (1..=few).contains(&showing.len()).then_some((odd, showing))
    }

    /// The events that at most one trace in `odds` has.
    fn rare_events(&self, odds: usize) -> impl Iterator<Item = Sighting> {
        self.holders.iter().enumerate().filter_map(move |(event, holders)| {
            self.sighting(OddCount::Has(event), holders, self.everyone.len() / odds)
        })
    }

    /// The exceptions to the rules about counts that have `odds` traces for each exception.
    fn broken_rules(&self, odds: usize) -> impl Iterator<Item = Sighting> {
        let (events, few) = (0..self.holders.len(), self.everyone.len() / odds);
        let lacking = events
            .clone()
            .filter(move |&event| self.holders[event].len() + few >= self.everyone.len())
            .filter_map(move |event| self.sighting(OddCount::Lacks(event), &self.everyone, few));
        let common = events.filter(move |&event| self.holders[event].len() >= odds);
        lacking.chain(common.flat_map(move |event| self.exceptions(event, odds)))
    }

    /// Those to the rules about one event.
    fn exceptions(&self, event: usize, odds: usize) -> impl Iterator<Item = Sighting> {
        let holders = &self.holders[event];
        let mut histogram = BTreeMap::<u32, usize>::new();
        holders
            .iter()
            .for_each(|&trace| *histogram.entry(self.count(trace, event)).or_default() += 1);
        // A bound is a rule only where the traces pile up against it.
        histogram.retain(|_, traces| *traces >= odds.max(holders.len() / 2));
        let bounds = histogram.into_iter().flat_map(move |(count, traces)| {
            [OddCount::Fewer, OddCount::More].map(|odd| (odd(event, count), traces))
        });
        let others =
            (0..self.holders.len()).filter(|&other| self.holders[other].len() >= holders.len() / 2);
        let pairs = others.flat_map(move |other| {
            [OddCount::Without, OddCount::Outnumbers].map(|odd| (odd(event, other), holders.len()))
        });
        bounds
            .chain(pairs)
            .filter_map(move |(odd, traces)| self.sighting(odd, holders, traces / odds))
    }
}
