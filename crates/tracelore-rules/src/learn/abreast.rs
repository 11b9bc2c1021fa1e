//! Many shapes' automata side by side, one bit each, run over only those steps of a probe that
//! are a tuple's events.

use std::{array::from_fn, sync::Arc};

use itertools::Itertools;
use tracelore_automata::{Dfa, State, Verdict};

use super::candidate::Candidate;
use super::corpus::{Corpus, Symbol};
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
    from_fn(|word| (0..STATES).fold(0, |any, state| any | states[state][word] & masks[state][word]))
}

/// Up to `64 * WORDS` automata over the anchor (letter 1) and its partners.
pub struct Abreast<const WORDS: usize> {
    /// Each bit's shape, and the slot of the anchor and of each partner.
    pub shapes: Vec<(Arc<Shape>, Vec<usize>)>,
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
    /// The states in which the steps up to each of these were read.
    trail: Vec<(u32, [Mask<WORDS>; STATES])>,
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
                settling: 1,
            };
            for (index, (dfa, ..)) in entries.iter().enumerate() {
                let (word, bit) = (index / 64, 1 << (index % 64));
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

    /// Runs all shapes over the steps marked in `hits`, dropping each as soon as it is broken too
    /// often to be within the tolerance.
    pub fn run(
        &self,
        corpus: &Corpus,
        probe: &Probe<'_>,
        tuple: &[Symbol],
        hits: impl Iterator<Item = usize>,
        tolerance: f64,
        trial: &mut Trial<WORDS>,
    ) {
        let everything: Mask<WORDS> = from_fn(|word| {
            u64::MAX
                .checked_shr(64 - self.shapes.len().saturating_sub(64 * word).min(64) as u32)
                .unwrap_or(0)
        });
        (trial.holding, trial.units) = (everything, 0);
        trial.violations.fill(0);
        trial.trail.clear();
        let mut hits = hits.peekable();
        for run in &probe.runs {
            let (mut states, mut broken) =
                (from_fn(|state| if state == 0 { everything } else { [0; WORDS] }), [0; WORDS]);
            let mut from = run.steps.start;
            let is_whole = probe.text[run.steps.end - 1] as usize == corpus.end();
            while from < run.steps.end {
                let hit = hits.next_if(|&step| step < run.steps.end);
                let at = hit.unwrap_or(run.steps.end - 1);
                let letter = match hit {
                    Some(step) => tuple
                        .iter()
                        .enumerate()
                        .map(|(place, &event)| {
                            (place + 1) * usize::from(event == probe.text[step] as usize)
                        })
                        .sum(),
                    None if is_whole => END,
                    None => OTHER,
                };
                let mut read = |step: usize, letter: usize| {
                    trial.trail.push((step as u32, states));
                    let forbidden = union(&states, &self.forbids[letter]);
                    broken = from_fn(|word| broken[word] | forbidden[word]);
                    if letter != END {
                        states = from_fn(|to| union(&states, &self.moves[letter][to]));
                    }
                };
                (from..at.min(from + self.settling)).for_each(|step| read(step, OTHER));
                read(at, letter);
                from = at + 1;
                if if corpus.is_stream { letter == 1 } else { from == run.steps.end } {
                    trial.judge(std::mem::replace(&mut broken, [0; WORDS]), run.weight, tolerance);
                    if trial.holding == [0; WORDS]
                        || trial.trail.len() > probe.detail && trial.units > 12
                    {
                        return;
                    }
                } else if letter == 1
                    && (0..WORDS).all(|word| trial.holding[word] & !broken[word] == 0)
                    && !corpus.is_stream
                {
                    // Nothing is left to learn from this trace.
                    while hits.next_if(|&step| step < run.steps.end).is_some() {}
                    trial.judge(broken, run.weight, tolerance);
                    from = run.steps.end;
                }
            }
            if trial.holding == [0; WORDS] {
                return;
            }
        }
    }
}

impl<const WORDS: usize> Trial<WORDS> {
    pub fn new() -> Self {
        Self { holding: [0; WORDS], violations: vec![0; 64 * WORDS], units: 0, trail: Vec::new() }
    }

    fn judge(&mut self, broken: Mask<WORDS>, weight: u32, tolerance: f64) {
        self.units += weight;
        // Two standard deviations above what a rule right at the tolerance would show.
        let expected = tolerance as f32 * self.units as f32;
        let allowed = (expected + 2.0 * expected.sqrt() + f32::from(tolerance > 0.0)) as u32;
        let holding = self.holding;
        for shape in ones((0..WORDS).map(|word| broken[word] & holding[word])) {
            self.violations[shape] += weight;
            self.holding[shape / 64] &=
                !(u64::from(self.violations[shape] > allowed) << (shape % 64));
        }
    }

    /// Credits each tick to the shapes that hold and forbid the letter at its step.
    pub fn credit(&self, ticks: &[Tick], forbids: &[Mask<WORDS>; STATES], gains: &mut [f32]) {
        for tick in ticks {
            let Some((_, states)) =
                self.trail.get(self.trail.partition_point(|&(step, _)| step < tick.step))
            else {
                return;
            };
            let forbidding = union(states, forbids);
            ones((0..WORDS).map(|word| forbidding[word] & self.holding[word]))
                .for_each(|shape| gains[shape] += tick.bits);
        }
    }
}
