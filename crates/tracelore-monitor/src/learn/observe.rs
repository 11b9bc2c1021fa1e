//! The first round: everything that the normal traces show.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tracelore_log::{Part, Round, Semantics, Trace};

use super::{
    bits,
    counts::Counts,
    delays::{Delay, Neighbours, Range},
    relations::{Breaks, MAX_EVENTS, Scanner},
    sequences::Sequences,
    sums::Fingerprints,
    tally::Tally,
    walk::{Observer, Walk},
    witness::{Sightings, Witness},
};
use crate::window::Packing;

/// How many of the traces set aside are named.
const NAMED_SUSPECTS: usize = 10;

/// The round that gathers what normal traces show.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observe {
    pub(super) walk: Walk,
    pub(super) events: usize,
}

/// What normal traces show.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    pub(super) steps: u64,
    pub(super) suspects: u64,
    pub(super) suspect_cases: BTreeSet<String>,
    pub(super) events: Vec<Sightings>,
    pub(super) counts: Counts,
    pub(super) breaks: Option<Breaks>,
    pub(super) fingerprints: Fingerprints,
    pub(super) sequences: Sequences,
    pub(super) neighbours: Neighbours,
    pub(super) longest_pause: i64,
    pub(super) repeats: Vec<Range>,
    pub(super) two_repeats: Vec<Range>,
    pub(super) answers: Vec<Range>,
    pub(super) violations: Vec<Sightings>,
}

impl Round for Observe {
    const NAME: &'static str = "observe";
    type Summary = Facts;

    fn summarise(&self, part: &Part<'_>) -> Facts {
        let (events, rules, packing) =
            (self.events, self.walk.rules.len(), Packing::new(self.events));
        let is_stream = part.log.semantics() != Semantics::Complete;
        let has_pairs = !is_stream && events <= MAX_EVENTS;
        let facts = Facts {
            steps: 0,
            suspects: 0,
            suspect_cases: BTreeSet::new(),
            events: vec![Sightings::NONE; events],
            counts: Counts::new(events),
            breaks: has_pairs.then(|| Breaks::new(events)),
            fingerprints: Fingerprints::new(events),
            sequences: Sequences::new(packing),
            neighbours: Neighbours::new(),
            longest_pause: 0,
            repeats: vec![Range::EMPTY; events],
            two_repeats: vec![Range::EMPTY; events],
            answers: vec![Range::EMPTY; rules],
            violations: vec![Sightings::NONE; rules],
        };
        let scanner = Scanner::new(if has_pairs { events } else { 0 });
        let mut gatherer = Gatherer { facts, packing, scanner, is_stream };
        self.walk.over(part, &mut gatherer);
        gatherer.facts
    }

    fn merge(&self, mut a: Facts, b: Facts) -> Facts {
        a.steps += b.steps;
        a.suspects += b.suspects;
        b.suspect_cases.into_iter().for_each(|case| a.name_suspect(case));
        a.counts.merge(&b.counts);
        a.breaks.iter_mut().zip(&b.breaks).for_each(|(a, b)| a.merge(b));
        a.fingerprints.merge(&b.fingerprints);
        a.sequences.merge(Packing::new(self.events), b.sequences);
        a.neighbours.merge(b.neighbours);
        a.longest_pause = a.longest_pause.max(b.longest_pause);
        let sightings =
            a.events.iter_mut().zip(b.events).chain(a.violations.iter_mut().zip(b.violations));
        sightings.for_each(|(a, b)| a.add(b));
        let ranges =
            a.repeats.iter_mut().zip(&b.repeats).chain(a.answers.iter_mut().zip(&b.answers));
        ranges.chain(a.two_repeats.iter_mut().zip(&b.two_repeats)).for_each(|(a, b)| a.merge(b));
        a
    }
}

impl Facts {
    /// The events of a stream that repeat on several clocks, if there are any. Their order is a
    /// matter of phases, which drift; where they are most of the stream, its sequences and
    /// neighbours say nothing that lasts. One loop of events, all with one period, keeps its order.
    pub(super) fn forget_order_by_phase(&mut self) -> Vec<usize> {
        let is_periodic =
            |&event: &usize| bits::period(&self.counts, &self.repeats[event]).is_some();
        let periodic: Vec<_> = (0..self.events.len()).filter(is_periodic).collect();
        let times = || periodic.iter().map(|&event| self.events[event].times);
        if times().max() <= times().min().map(|fewest| fewest + 1) {
            return Vec::new();
        }
        if 2 * times().sum::<u64>() > self.steps {
            self.sequences.forget();
            self.neighbours.forget();
        }
        periodic
    }

    fn name_suspect(&mut self, case: String) {
        self.suspect_cases.insert(case);
        if self.suspect_cases.len() > NAMED_SUSPECTS {
            self.suspect_cases.pop_last();
        }
    }
}

struct Gatherer {
    facts: Facts,
    packing: Packing,
    scanner: Scanner,
    is_stream: bool,
}

impl Observer for Gatherer {
    fn suspect(&mut self, trace: Trace<'_>) {
        self.facts.suspects += 1;
        self.facts.name_suspect(trace.case().to_owned());
    }

    fn trace(&mut self, trace: Trace<'_>, tally: &Tally, witness: Witness) {
        let facts = &mut self.facts;
        facts.steps += trace.len() as u64;
        if self.is_stream {
            return;
        }
        tally.present.iter().for_each(|&event| facts.events[event].add(Sightings::one(witness)));
        facts.counts.add(tally);
        facts.fingerprints.add(tally, witness);
        if let Some(breaks) = &mut facts.breaks {
            breaks.add(trace.letters(), tally, &mut self.scanner);
        }
    }

    fn unit_ends(&mut self, _: Witness) {}

    #[inline]
    fn event(&mut self, event: usize, witness: Witness) {
        self.facts.events[event].add(Sightings::one(witness));
    }

    #[inline]
    fn window(&mut self, window: u64, _: bool, witness: Witness) {
        self.facts.sequences.add(self.packing, window, Sightings::one(witness));
    }

    #[inline]
    fn neighbours(&mut self, pair: u64, delay: i64, witness: Witness) {
        self.facts.longest_pause = self.facts.longest_pause.max(delay);
        self.facts.neighbours.update(pair, |range| range.add(Delay::Exactly(delay), witness));
    }

    #[inline]
    fn repeat(&mut self, event: usize, delay: Delay, witness: Witness) {
        self.facts.repeats[event].add(delay, witness);
    }

    #[inline]
    fn two_repeats(&mut self, event: usize, delay: i64, witness: Witness) {
        self.facts.two_repeats[event].add(Delay::Exactly(delay), witness);
    }

    #[inline]
    fn answer(&mut self, rule: usize, delay: Delay, witness: Witness) {
        self.facts.answers[rule].add(delay, witness);
    }

    fn broken(&mut self, rule: usize, witness: Witness) {
        self.facts.violations[rule].add(Sightings::one(witness));
    }
}
