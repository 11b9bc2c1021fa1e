//! The traces that the search works on: the distinct ones of a sample, end to end, with weights.

use std::{ops::Range, sync::OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use tracelore_log::{Letter, Log, Semantics};

use super::partners::Partners;

/// An event type, or the end of a trace, which comes after all of them.
pub type Symbol = usize;

/// Steps that count `weight` times.
#[derive(Clone, Debug)]
pub struct Run {
    pub steps: Range<usize>,
    pub weight: u32,
}

pub struct Corpus {
    pub is_stream: bool,
    /// Each complete trace is followed by [`Self::end`].
    pub text: Vec<u32>,
    pub traces: Vec<Run>,
    /// The trace of each case, in the sample's order.
    pub cases: Vec<u32>,
    /// How often each symbol occurs in all cases.
    pub frequency: Vec<u32>,
    /// The logarithm of the steps between two occurrences of each symbol.
    pub usual_gap: Vec<u32>,
    pub events: Vec<Occurrences>,
    total: u32,
}

/// Where one event type occurs.
#[derive(Clone, Default)]
pub struct Occurrences {
    pub positions: Vec<u32>,
    pub traces: Vec<u32>,
    /// The cases that have it; on a stream, how often it occurs.
    pub units: u32,
    /// The steps of the cases that have it.
    pub steps: u32,
    /// The first few cases that have it, for quick tests. A long one is cut short.
    pub probes: Vec<Run>,
    pub partners: OnceLock<Partners>,
}

impl Occurrences {
    /// Its positions among some steps.
    pub fn within(&self, steps: &Range<usize>) -> &[u32] {
        let before = |step| self.positions.partition_point(|&at| (at as usize) < step);
        &self.positions[before(steps.start)..before(steps.end)]
    }
}

const PROBE_OCCURRENCES: usize = 500;
const PROBE_STEPS: usize = 4_000;

impl Corpus {
    /// Takes cases until the distinct ones hold enough steps to see each event type about 1,500
    /// times, within what the code's table of steps by event types can hold.
    pub fn new(sample: &Log) -> Self {
        let types = sample.alphabet().len();
        let room = (1_500 * types).clamp(50_000, 100_000).min(100_000_000 / types.max(1));
        let is_stream = sample.semantics() != Semantics::Complete;

        let mut distinct = IndexMap::<(&[Letter], usize), u32, FxBuildHasher>::default();
        let (mut cases, mut steps) = (Vec::new(), 0);
        for (number, trace) in sample.traces().enumerate() {
            // Equal streams can differ in their times, so they stay apart.
            let entry = distinct.entry((trace.letters(), if is_stream { number } else { 0 }));
            cases.push(entry.index() as u32);
            *entry.or_insert_with(|| {
                steps += trace.len() + 1;
                0
            }) += 1;
            if steps >= room {
                break;
            }
        }

        let mut corpus = Self {
            is_stream,
            text: Vec::new(),
            traces: Vec::new(),
            cases,
            frequency: vec![0; types + 1],
            usual_gap: Vec::new(),
            total: 0,
            events: vec![Occurrences::default(); types],
        };
        for ((letters, _), weight) in distinct {
            corpus.push(&letters[..letters.len().min(room)], letters.len() <= room, weight);
        }
        corpus.total = corpus.frequency.iter().sum();
        let usual_gap = |&frequency: &u32| (corpus.total / frequency.max(1)).max(1).ilog2();
        corpus.usual_gap = corpus.frequency.iter().map(usual_gap).collect();
        corpus.choose_probes();
        corpus
    }

    fn push(&mut self, letters: &[Letter], is_whole: bool, weight: u32) {
        let (start, trace) = (self.text.len(), self.traces.len() as u32);
        for letter in letters {
            let event = &mut self.events[letter.index()];
            event.positions.push(self.text.len() as u32);
            let is_first = event.traces.last() != Some(&trace);
            event.traces.extend(is_first.then_some(trace));
            event.units += if is_first || self.is_stream { weight } else { 0 };
            event.steps += if is_first {
                weight * (letters.len() + usize::from(is_whole && !self.is_stream)) as u32
            } else {
                0
            };
            self.text.push(letter.0);
        }
        self.text.extend((is_whole && !self.is_stream).then_some(self.end() as u32));
        self.text[start..].iter().for_each(|&symbol| self.frequency[symbol as usize] += weight);
        self.traces.push(Run { steps: start..self.text.len(), weight });
    }

    fn choose_probes(&mut self) {
        let mut cases_of = vec![Vec::new(); self.traces.len()];
        self.cases
            .iter()
            .enumerate()
            .for_each(|(case, &trace)| cases_of[trace as usize].push(case));
        for event in &mut self.events {
            let (mut seen, mut steps, mut taken) = (0, 0, 0);
            for &trace in &event.traces {
                if seen >= PROBE_OCCURRENCES || steps >= PROBE_STEPS && seen >= 32 {
                    break;
                }
                let mut range = self.traces[trace as usize].steps.clone();
                if range.len() > PROBE_STEPS {
                    let enough =
                        event.positions[seen..].iter().enumerate().find(|&(count, &at)| {
                            count >= PROBE_OCCURRENCES
                                || count >= 32 && at as usize >= range.start + PROBE_STEPS
                        });
                    range.end = enough.map_or(range.end, |(_, &at)| range.end.min(at as usize));
                }
                seen = event
                    .positions
                    .partition_point(|&at| (at as usize) < self.traces[trace as usize].steps.end);
                (steps, taken) = (steps + range.len(), taken + 1);
                event.probes.push(Run { steps: range, weight: 0 });
            }
            // A probe counts once for each of its cases that come before the first one left out.
            let horizon =
                event.traces.get(taken).map_or(usize::MAX, |&trace| cases_of[trace as usize][0]);
            for (probe, &trace) in event.probes.iter_mut().zip(&event.traces) {
                probe.weight =
                    cases_of[trace as usize].partition_point(|&case| case < horizon) as u32;
            }
        }
    }

    /// The symbol for the end of a trace.
    pub fn end(&self) -> Symbol {
        self.events.len()
    }

    /// The event types that occur.
    pub fn present(&self) -> impl Iterator<Item = Symbol> + Clone {
        (0..self.end()).filter(|&event| self.frequency[event] > 0)
    }

    /// The steps of all cases, ends included.
    pub fn total(&self) -> u32 {
        self.total
    }

    /// Marks the traces that have any of these events.
    pub fn traces_with(&self, events: impl IntoIterator<Item = Symbol>) -> Vec<bool> {
        let events: Vec<Symbol> = events.into_iter().collect();
        if events.len() > (self.end() / 4).max(8) {
            // With so many, one of the first few steps of a trace tells.
            let mut is_wanted = vec![false; self.end() + 1];
            events.iter().for_each(|&event| is_wanted[event] = true);
            let has = |run: &Run| {
                self.text[run.steps.clone()].iter().any(|&symbol| is_wanted[symbol as usize])
            };
            return self.traces.iter().map(has).collect();
        }
        let mut marks = vec![false; self.traces.len()];
        let traces = events.into_iter().flat_map(|event| &self.events[event].traces);
        traces.for_each(|&trace| marks[trace as usize] = true);
        marks
    }
}
