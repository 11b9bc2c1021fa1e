//! Finding the few faulty traces in training data, which would otherwise pass for normal.
//!
//! A trace is a suspect if it does what hardly any other does. That is also true of the rare
//! variants of a varied process, but there the variants shade from rare to common. So suspects are
//! set aside only if they are few, if a much looser test finds hardly more, and if some break a rule
//! about common events: a rare event alone is no sign of a fault.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tracelore_log::Log;

use super::tally::Tally;

/// A rule stands against its exceptions if it has this many traces for each.
const ODDS: usize = 400;
/// The largest share of a log that can be "a few faulty traces".
pub const MOST: f64 = 0.005;
/// The same two for the looser test.
const LOOSE_ODDS: usize = 50;
const LOOSE_MOST: f64 = 0.02;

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
    if sample.trace_count() < ODDS {
        return Vec::new();
    }
    let table = Table::new(sample);
    let search = |odds, share: f64| {
        let most = (share * sample.trace_count() as f64) as usize;
        Search { table: &table, odds, most, suspects: FxHashSet::default(), found: Vec::new() }
            .run()
    };
    search(ODDS, share).filter(|_| search(LOOSE_ODDS, LOOSE_MOST).is_some()).unwrap_or_default()
}

struct Table {
    /// Each trace's events, sorted, with their counts.
    counts: Vec<Vec<(usize, u32)>>,
    /// The traces that have each event.
    holders: Vec<Vec<usize>>,
}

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
        Self { counts, holders }
    }

    fn count(&self, trace: usize, event: usize) -> u32 {
        let counts = &self.counts[trace];
        counts.binary_search_by_key(&event, |&(event, _)| event).map_or(0, |place| counts[place].1)
    }
}

struct Search<'a> {
    table: &'a Table,
    odds: usize,
    most: usize,
    suspects: FxHashSet<usize>,
    found: Vec<Oddity>,
}

impl Search<'_> {
    /// The oddities, unless they mark too many traces, or only rare events do.
    fn run(mut self) -> Option<Vec<Oddity>> {
        let (table, odds) = (self.table, self.odds);
        let (events, everyone) = (0..table.holders.len(), Vec::from_iter(0..table.counts.len()));
        for event in events.clone() {
            self.consider(Oddity::Lacks(event), &everyone, everyone.len())?;
        }
        for (event, holders) in
            table.holders.iter().enumerate().filter(|(_, holders)| holders.len() >= odds)
        {
            let mut histogram = BTreeMap::<u32, usize>::new();
            holders
                .iter()
                .for_each(|&trace| *histogram.entry(table.count(trace, event)).or_default() += 1);
            // A bound is a rule only where the traces pile up against it.
            for (&count, &traces) in
                histogram.iter().filter(|(_, traces)| **traces >= odds.max(holders.len() / 2))
            {
                self.consider(Oddity::Fewer(event, count), holders, traces)?;
                self.consider(Oddity::More(event, count), holders, traces)?;
            }
            for other in
                events.clone().filter(|&other| table.holders[other].len() >= holders.len() / 2)
            {
                self.consider(Oddity::Without(event, other), holders, holders.len())?;
                self.consider(Oddity::Outnumbers(event, other), holders, holders.len())?;
            }
        }
        if self.suspects.is_empty() {
            return None;
        }
        for (event, holders) in table.holders.iter().enumerate() {
            self.consider(Oddity::Has(event), holders, everyone.len())?;
        }
        Some(self.found)
    }

    /// Keeps an oddity that marks a new suspect, if few enough of these traces show it for the evidence against it.
    fn consider(&mut self, oddity: Oddity, traces: &[usize], evidence: usize) -> Option<()> {
        let few = evidence / self.odds;
        let shows = |&trace: &usize| oddity.shows(|event| self.table.count(trace, event));
        let showing: Vec<usize> = traces.iter().copied().filter(shows).take(few + 1).collect();
        if showing.len() <= few && showing.iter().any(|trace| !self.suspects.contains(trace)) {
            self.suspects.extend(showing);
            self.found.push(oddity);
        }
        (self.suspects.len() <= self.most).then_some(())
    }
}
