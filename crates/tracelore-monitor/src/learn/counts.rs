//! How often each event happens in a trace.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    family::{Family, Levels, evidence_level, rungs_passed},
    tally::Tally,
};

/// How far past the largest count seen a count may go, where traces do not pile up against it.
const EXCESS: [f64; 8] = [1.25, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0];
/// The fewest traces from which such a bound is drawn.
const MIN_TRACES: u64 = 10;

/// For each event, how many traces have it how often.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub traces: u64,
    histograms: Vec<BTreeMap<u32, u64>>,
    supports: Vec<u64>,
}

/// The counts of one event that pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub required: bool,
    /// In the traces that have the event.
    pub min: u64,
    pub max: Option<u64>,
}

impl Bounds {
    pub const ANY: Self = Self { required: false, min: 1, max: None };
}

impl Counts {
    pub fn new(events: usize) -> Self {
        Self { traces: 0, histograms: vec![BTreeMap::new(); events], supports: vec![0; events] }
    }

    pub fn add(&mut self, tally: &Tally) {
        self.traces += 1;
        for &event in &tally.present {
            *self.histograms[event].entry(tally.counts[event]).or_default() += 1;
            self.supports[event] += 1;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.traces += other.traces;
        for (event, histogram) in other.histograms.iter().enumerate() {
            self.supports[event] += other.supports[event];
            for (&count, traces) in histogram {
                *self.histograms[event].entry(count).or_default() += traces;
            }
        }
    }

    pub fn events(&self) -> usize {
        self.supports.len()
    }

    /// The traces that have an event.
    pub fn support(&self, event: usize) -> u64 {
        self.supports[event]
    }

    /// The traces that have it more than once.
    pub fn repeating(&self, event: usize) -> u64 {
        self.support(event) - self.histograms[event].get(&1).unwrap_or(&0)
    }

    /// Each count above zero, ascending, and the traces that have it.
    pub fn histogram(&self, event: usize) -> impl DoubleEndedIterator<Item = (u64, u64)> + Clone {
        self.histograms[event].iter().map(|(&count, &traces)| (count.into(), traces))
    }

    /// The events that exactly one trace lacks.
    pub fn nearly_required(&self) -> Vec<usize> {
        (0..self.events()).filter(|&event| self.support(event) + 1 == self.traces).collect()
    }

    /// The evidence for a bound is the traces that reach it.
    pub fn score(&self, tally: &Tally, nearly_required: &[usize], scores: &mut Levels) {
        if nearly_required.iter().any(|&event| tally.counts[event] == 0) {
            scores.raise(Family::Requires, evidence_level(self.traces - 1));
        }
        for &event in &tally.present {
            let count = u64::from(tally.counts[event]);
            if self.histograms[event].get(&tally.counts[event]) != Some(&1) {
                continue;
            }
            let others = self.histogram(event).filter(|&(other, _)| other != count);
            if let Some((_, traces)) = others.clone().next().filter(|&(min, _)| count < min) {
                scores.raise(Family::Fewest, evidence_level(traces));
            }
            if let Some((max, traces)) = others.clone().next_back().filter(|&(max, _)| count > max)
            {
                scores.raise(Family::Most, evidence_level(traces));
                if self.support(event) > MIN_TRACES {
                    scores.raise(
                        Family::Excess,
                        rungs_passed(&EXCESS, |margin| count > widened(max, margin)),
                    );
                }
            }
        }
    }

    pub fn bounds(&self, event: usize, levels: &Levels) -> Bounds {
        let (Some((min, at_min)), Some((max, at_max))) =
            (self.histogram(event).next(), self.histogram(event).next_back())
        else {
            return Bounds::ANY;
        };
        let margin =
            levels.rung(Family::Excess, &EXCESS).filter(|_| self.support(event) >= MIN_TRACES);
        Bounds {
            required: self.support(event) == self.traces
                && levels.admits(Family::Requires, self.traces),
            min: if levels.admits(Family::Fewest, at_min) { min } else { 1 },
            max: if levels.admits(Family::Most, at_max) {
                Some(max)
            } else {
                margin.map(|margin| widened(max, margin))
            },
        }
    }
}

fn widened(max: u64, margin: f64) -> u64 {
    ((max + 1) as f64 * margin) as u64
}
