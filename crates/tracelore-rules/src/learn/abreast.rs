//! Many shapes' automata side by side, one bit each, run over only those steps of a probe that
//! are a tuple's events.

use std::sync::Arc;

use itertools::Itertools;
use tracelore_automata::{Dfa, State, Verdict};

use super::candidate::Candidate;
use super::corpus::Symbol;
use super::probe::{Probe, Tick, ones};
use super::shape::{OTHER, Shape};

/// The states, besides the broken one, that a shape may have.
const STATES: usize = 4;

/// One bit for each shape.
pub type Mask<const WORDS: usize> = [u64; WORDS];

#[inline(always)]
fn union<const WORDS: usize>(
    states: &[Mask<WORDS>; STATES],
    masks: &[Mask<WORDS>; STATES],
) -> Mask<WORDS> {
    let mut any = [0; WORDS];
    for state in 0..STATES {
        for word in 0..WORDS {
            any[word] |= states[state][word] & masks[state][word];
        }
    }
    any
}

/// Up to `64 * WORDS` automata over the anchor (letter 1) and its partners.
pub struct Abreast<const WORDS: usize> {
    /// Each bit's shape, and the slot of the anchor and of each partner.
    pub shapes: Vec<(Arc<Shape>, Vec<usize>)>,
    /// One bit for each of them.
    everything: Mask<WORDS>,
    /// By letter, state after and state before. A broken automaton starts afresh.
    moves: [[[Mask<WORDS>; STATES]; STATES]; 4],
    /// By letter and state. Letter 4 is the end of the trace.
    pub forbids: [[Mask<WORDS>; STATES]; 5],
    /// After this many other events in a row, more change nothing.
    settling: usize,
}

pub const END: usize = 4;

/// What a tuple's trial found.
pub struct Trial<const WORDS: usize> {
    pub holding: Mask<WORDS>,
    pub violations: Vec<u32>,
    /// The cases tried; on a stream, the occurrences of the anchor.
    pub units: u32,
    /// The steps that were read, and the states in which each was, with those skipped before it.
    steps: Vec<u32>,
    states: Vec<[Mask<WORDS>; STATES]>,
}

impl<const WORDS: usize> Abreast<WORDS> {
    /// Each shape stands once for each distinct way to make the anchor one of its triggers.
    pub fn all(shapes: &[Arc<Shape>]) -> Vec<Self> {
        let orders = |shape: &Arc<Shape>| {
            let anchor = shape.triggers.first().copied().unwrap_or(0);
            let orders =
                (0..shape.arity()).permutations(shape.arity()).filter(|order| order[0] == anchor);
            orders.map(|order| (shape.reordered(&order), shape.clone(), order)).collect_vec()
        };
        let is_live = |dfa: &Dfa, state| dfa.verdict(state) != Verdict::Broken;
        let fits = |dfa: &Dfa| dfa.states().filter(|&state| is_live(dfa, state)).count() <= STATES;
        let entries = shapes
            .iter()
            .flat_map(orders)
            .filter(|entry| fits(&entry.0))
            .unique_by(|entry| entry.0.clone())
            .collect_vec();

        let screen = |entries: &[(Dfa, Arc<Shape>, Vec<usize>)]| {
            let shapes =
                entries.iter().map(|(_, shape, order)| (shape.clone(), order.clone())).collect();
            let mut screen = Self {
                shapes,
                moves: [[[[0; WORDS]; STATES]; STATES]; 4],
                forbids: [[[0; WORDS]; STATES]; 5],
                everything: [0; WORDS],
                settling: 1,
            };
            for (index, (dfa, ..)) in entries.iter().enumerate() {
                let (word, bit) = (index / 64, 1 << (index % 64));
                screen.everything[word] |= bit;
                let live = dfa.states().filter(|&state| is_live(dfa, state)).collect_vec();
                let place = |state: State| live.iter().position(|&known| known == state);
                for (from, &state) in live.iter().enumerate() {
                    for letter in 0..dfa.letter_count() {
                        let next = place(dfa.next(state, letter));
                        let to = next.or(place(dfa.next(State::START, letter))).unwrap_or(0);
                        screen.moves[letter][to][from][word] |= bit;
                        screen.forbids[letter][from][word] |= if next.is_none() { bit } else { 0 };
                    }
                    screen.forbids[END][from][word] |= if dfa.accepts(state) { 0 } else { bit };
                    let once = dfa.next(state, OTHER);
                    screen.settling =
                        screen.settling.max(if dfa.next(once, OTHER) == once { 1 } else { 2 });
                }
            }
            screen
        };
        entries.chunks(64 * WORDS).map(screen).collect()
    }

    pub fn candidate(&self, index: usize, tuple: &[Symbol]) -> Candidate {
        let (shape, order) = &self.shapes[index];
        Candidate::new(shape, order.iter().zip(tuple).sorted().map(|(_, &event)| event))
    }

    /// Reads one step, and gives the shapes that it breaks.
    #[inline(always)]
    fn read(&self, states: &mut [Mask<WORDS>; STATES], letter: usize) -> Mask<WORDS> {
        let before = *states;
        if let Some(moves) = self.moves.get(letter) {
            for to in 0..STATES {
                states[to] = union(&before, &moves[to]);
            }
        }
        union(&before, &self.forbids[letter])
    }
}

/// Runs all shapes over the steps of a probe at which the tuple's events occur, one bit a step.
/// Each shape is dropped as soon as it is broken too often to be within the tolerance.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1"))]
pub fn run<const WORDS: usize>(
    abreast: &Abreast<WORDS>,
    probe: &Probe<'_>,
    tuple: [&[u64]; 3],
    tolerance: f64,
    trial: &mut Trial<WORDS>,
) {
    let corpus = probe.corpus;
    let mut start = [[0; WORDS]; STATES];
    start[0] = abreast.everything;
    (trial.holding, trial.units) = (abreast.everything, 0);
    trial.violations.fill(0);
    trial.steps.clear();
    for run in &probe.runs {
        let (mut states, mut broken) = (start, [0; WORDS]);
        let (mut from, last) = (run.steps.start, run.steps.end - 1);
        let is_whole = probe.text[last] as usize == corpus.end();
        while from <= last {
            let (at, letter) =
                next_hit(tuple, from, last).unwrap_or((last, if is_whole { END } else { OTHER }));
            let others = (at - from).min(abreast.settling);
            for step in 0..=others {
                let (step, letter) =
                    if step < others { (from + step, OTHER) } else { (at, letter) };
                trial.record(step, &states);
                let breaking = abreast.read(&mut states, letter);
                for word in 0..WORDS {
                    broken[word] |= breaking[word];
                }
            }
            from = at + 1;
            let has_more_to_tell = (0..WORDS).any(|word| trial.holding[word] & !broken[word] != 0);
            if if corpus.is_stream { letter == 1 } else { from > last || !has_more_to_tell } {
                trial.judge(std::mem::replace(&mut broken, [0; WORDS]), run.weight, tolerance);
                if trial.holding == [0; WORDS]
                    || trial.steps.len() > probe.detail && trial.units > 12
                {
                    return;
                }
                from = if corpus.is_stream { from } else { last + 1 };
            }
        }
    }
}

/// The first of these steps that is one of the tuple's events, and the first letter that has it.
#[inline(always)]
fn next_hit([a, b, c]: [&[u64]; 3], mut from: usize, last: usize) -> Option<(usize, usize)> {
    while from <= last {
        let word = from / 64;
        let later = (a[word] | b[word] | c[word]) >> (from % 64);
        if later != 0 {
            let at = from + later.trailing_zeros() as usize;
            let (is_a, is_b) = (a[word] >> (at % 64) & 1, b[word] >> (at % 64) & 1);
            return (at <= last).then_some((at, (3 - 2 * is_a - is_b) as usize));
        }
        from = 64 * (word + 1);
    }
    None
}

impl<const WORDS: usize> Trial<WORDS> {
    /// For probes of this detail.
    pub fn new(detail: usize) -> Self {
        Self {
            holding: [0; WORDS],
            violations: vec![0; 64 * WORDS],
            units: 0,
            steps: Vec::new(),
            states: vec![[[0; WORDS]; STATES]; 3 * detail],
        }
    }

    #[inline(always)]
    fn record(&mut self, step: usize, states: &[Mask<WORDS>; STATES]) {
        if let Some(slot) = self.states.get_mut(self.steps.len()) {
            *slot = *states;
            self.steps.push(step as u32);
        }
    }

    #[inline(always)]
    fn judge(&mut self, broken: Mask<WORDS>, weight: u32, tolerance: f64) {
        self.units += weight;
        // Two standard deviations above what a rule right at the tolerance would show.
        let expected = tolerance as f32 * self.units as f32;
        let allowed = (expected + 2.0 * expected.sqrt() + f32::from(tolerance > 0.0)) as u32;
        let holding = self.holding;
        for word in 0..WORDS {
            let mut fresh = broken[word] & holding[word];
            while fresh != 0 {
                let bit = fresh.trailing_zeros() as usize;
                self.violations[64 * word + bit] += weight;
                self.holding[word] &=
                    !(u64::from(self.violations[64 * word + bit] > allowed) << bit);
                fresh &= fresh - 1;
            }
        }
    }

    /// Credits each tick to the shapes that hold and forbid the letter at its step.
    pub fn credit(&self, ticks: &[Tick], forbids: &[Mask<WORDS>; STATES], gains: &mut [f32]) {
        for tick in ticks {
            let read = self.steps.partition_point(|&step| step < tick.step);
            let Some(states) = self.states[..self.steps.len()].get(read) else { return };
            let forbidding = union(states, forbids);
            ones((0..WORDS).map(|word| forbidding[word] & self.holding[word]))
                .for_each(|shape| gains[shape] += tick.bits);
        }
    }
}
