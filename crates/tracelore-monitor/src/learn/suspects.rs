//! Finding the few faulty traces in training data, which would otherwise pass for normal.
//!
//! A trace is a suspect if it does what hardly any other does. That is also true of the rare
//! variants of a varied process, so suspects are set aside only if they are few in all, and only if
//! some break a rule about common events: a rare event alone is no sign of a fault.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tracelore_log::Log;

use super::tally::Tally;

/// A rule stands against its exceptions if it has this many traces for each.
const ODDS: usize = 400;
/// The largest share of a log that can be "a few faulty traces".
pub const MOST: f64 = 0.005;

/// Something that hardly any trace does.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Oddity {
    Has(usize),
    Lacks(usize),
    Fewer(usize, u32),
    More(usize, u32),
    Without(usize, usize),
    Outnumbers(usize, usize),
}

impl Oddity {
    #[inline]
    pub fn shows(self, count: impl Fn(usize) -> u32) -> bool {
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

/// The oddities that mark the suspects in a sample, if these are at most `share` of it.
pub fn oddities(sample: &Log, share: f64) -> Vec<Oddity> {
    let most = (share * sample.trace_count() as f64) as usize;
    if most == 0 || sample.trace_count() < ODDS {
        return Vec::new();
    }
    let mut search = Search::new(sample);
    let events = 0..sample.alphabet().len();
    let everyone: Vec<usize> = (0..sample.trace_count()).collect();
    let holders = std::mem::take(&mut search.holders);
    for event in events.clone() {
        search.consider(Oddity::Lacks(event), &everyone);
    }
    for (event, holders) in holders.iter().enumerate().filter(|(_, holders)| holders.len() >= ODDS)
    {
        let mut histogram = BTreeMap::<u32, usize>::new();
        holders
            .iter()
            .for_each(|&trace| *histogram.entry(search.count(trace, event)).or_default() += 1);
        // A bound is a rule only where the traces pile up against it.
        for (&count, &traces) in histogram.iter().filter(|(_, traces)| **traces >= ODDS) {
            search.consider_at(Oddity::Fewer(event, count), holders, traces / ODDS);
            search.consider_at(Oddity::More(event, count), holders, traces / ODDS);
        }
        for other in events.clone() {
            search.consider(Oddity::Without(event, other), holders);
            search.consider(Oddity::Outnumbers(event, other), holders);
        }
        if search.suspects.len() > most {
            return Vec::new();
        }
    }
    if search.suspects.is_empty() {
        return Vec::new();
    }
    for (event, holders) in holders.iter().enumerate() {
        search.consider_at(Oddity::Has(event), holders, everyone.len() / ODDS);
    }
    if search.suspects.len() > most { Vec::new() } else { search.found }
}

struct Search {
    /// Each trace's events, sorted, with their counts.
    counts: Vec<Vec<(usize, u32)>>,
    /// The traces that have each event.
    holders: Vec<Vec<usize>>,
    suspects: FxHashSet<usize>,
    found: Vec<Oddity>,
}

impl Search {
    fn new(sample: &Log) -> Self {
        let mut tally = Tally::new(sample.alphabet().len());
        let (mut counts, mut holders) = (Vec::new(), vec![Vec::new(); sample.alphabet().len()]);
        for (index, trace) in sample.traces().enumerate() {
            tally.count(trace.letters());
            tally.present.sort_unstable();
            tally.present.iter().for_each(|&event| holders[event].push(index));
            counts.push(tally.present.iter().map(|&event| (event, tally.counts[event])).collect());
        }
        Self { counts, holders, suspects: FxHashSet::default(), found: Vec::new() }
    }

    fn count(&self, trace: usize, event: usize) -> u32 {
        let counts = &self.counts[trace];
        counts.binary_search_by_key(&event, |&(event, _)| event).map_or(0, |place| counts[place].1)
    }

    fn consider(&mut self, oddity: Oddity, traces: &[usize]) {
        self.consider_at(oddity, traces, traces.len() / ODDS);
    }

    /// Keeps an oddity that at most `few` of these traces show, if it marks a new suspect.
    fn consider_at(&mut self, oddity: Oddity, traces: &[usize], few: usize) {
        let shows = |&trace: &usize| oddity.shows(|event| self.count(trace, event));
        let showing: Vec<usize> = traces.iter().copied().filter(shows).take(few + 1).collect();
        if showing.len() <= few && showing.iter().any(|trace| !self.suspects.contains(trace)) {
            self.suspects.extend(showing);
            self.found.push(oddity);
        }
    }
}
