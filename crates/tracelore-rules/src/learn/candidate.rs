//! A shape with events in its slots, and the steps at which it forbids something.

use std::{ops::Range, sync::Arc};

use tracelore_automata::{State, Verdict};
use tracelore_log::Alphabet;

use super::corpus::{Corpus, Run, Symbol};
use super::shape::{OTHER, Shape};
use crate::Instance;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub shape: Arc<Shape>,
    /// Sorted sets of events.
    pub slots: Vec<Vec<Symbol>>,
}

/// Consecutive steps that a candidate reads in one state.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub start: u32,
    pub end: u32,
    pub state: State,
    pub weight: u32,
}

impl Stretch {
    /// A whole run, read in the first state.
    pub fn of(run: &Run) -> Self {
        Self {
            start: run.steps.start as u32,
            end: run.steps.end as u32,
            state: State::START,
            weight: run.weight,
        }
    }

    pub fn steps(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where a candidate forbids something. It is silent wherever it is broken: in that trace, or on
/// a stream since it was last met.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub stretches: Vec<Stretch>,
    pub violations: u32,
    /// For a shape with nested conditions, how often they were all met.
    pub tests: u32,
}

/// The bits that say which `broken` of so many are the exceptions.
pub fn exception_cost(broken: f64, triggers: f64) -> f64 {
    if broken <= 0.0 {
        return 0.0;
    }
    let kept = (triggers - broken).max(f64::MIN_POSITIVE);
    broken * (triggers / broken).log2() + kept * (triggers / kept).log2() + (1.0 + broken).log2()
}

impl Candidate {
    pub fn new(shape: &Arc<Shape>, events: impl IntoIterator<Item = Symbol>) -> Self {
        Self { shape: shape.clone(), slots: events.into_iter().map(|event| vec![event]).collect() }
    }

    pub fn instance(&self, alphabet: &Alphabet) -> Instance {
        let names = |slot: &Vec<Symbol>| {
            slot.iter().map(|&event| alphabet.names()[event].clone()).collect()
        };
        Instance {
            template: self.shape.template.clone(),
            slots: self.slots.iter().map(names).collect(),
        }
    }

    /// The bits that write it down.
    pub fn cost(&self, corpus: &Corpus) -> f64 {
        self.shape.cost + self.slots.iter().map(Vec::len).sum::<usize>() as f64 * name_cost(corpus)
    }

    /// How much reading it takes, as a multiple of a library rule about two events.
    pub fn effort(&self) -> f64 {
        self.shape.effort(self.slots.iter().map(Vec::len).sum())
    }

    /// The letter of its DFA for each of so many symbols.
    pub fn letters(&self, symbols: usize) -> Vec<u8> {
        let mut letters = vec![OTHER as u8; symbols];
        for (slot, events) in (1..).zip(&self.slots) {
            events.iter().for_each(|&event| letters[event] |= slot);
        }
        letters
    }

    pub fn trigger_events(&self) -> impl Iterator<Item = Symbol> {
        self.shape.triggers.iter().flat_map(|&slot| self.slots[slot].iter().copied())
    }

    /// Marks the traces that trigger it.
    pub fn triggering(&self, corpus: &Corpus) -> Vec<bool> {
        if self.shape.triggers.is_empty() {
            vec![true; corpus.traces.len()]
        } else {
            corpus.traces_with(self.trigger_events())
        }
    }

    /// The cases that trigger it; on a stream, the triggers.
    pub fn triggers(&self, corpus: &Corpus) -> u32 {
        if self.shape.triggers.is_empty() {
            return corpus.cases.len() as u32;
        }
        if corpus.is_stream || self.trigger_events().nth(1).is_none() {
            return self.trigger_events().map(|event| corpus.events[event].units).sum();
        }
        corpus
            .traces
            .iter()
            .zip(self.triggering(corpus))
            .map(|(trace, triggers)| trace.weight * u32::from(triggers))
            .sum()
    }

    /// Its reach in the whole corpus, unless it is broken more often than allowed.
    pub fn reach(&self, corpus: &Corpus, allowed: u32) -> Option<Reach> {
        let walk = Walk::new(self, corpus);
        let start = &walk.states[State::START.index()];
        // In most traces, none of the events that would move it ever come.
        let moving = start.movers.as_ref().map(|events| corpus.traces_with(events.iter().copied()));
        let is_content = self.shape.dfa.accepts(State::START) && self.shape.at_stake.is_none();
        let mut reach = Reach::default();
        for (index, trace) in corpus.traces.iter().enumerate() {
            if moving.as_ref().is_none_or(|moving| moving[index]) || start.forbids && !is_content {
                walk.run(trace, allowed, &mut reach);
                if reach.violations > allowed {
                    return None;
                }
            } else if start.forbids {
                reach.stretches.push(Stretch::of(trace));
            }
        }
        Some(reach)
    }

    /// Its reach in some runs, each of which starts a trace.
    pub fn reach_in<'a>(&self, corpus: &Corpus, runs: impl IntoIterator<Item = &'a Run>) -> Reach {
        let (walk, mut reach) = (Walk::new(self, corpus), Reach::default());
        runs.into_iter().for_each(|run| walk.run(run, u32::MAX, &mut reach));
        reach
    }
}

/// The bits that name one event.
pub fn name_cost(corpus: &Corpus) -> f64 {
    (corpus.end() as f64).log2().max(1.0)
}

struct Walk<'a> {
    candidate: &'a Candidate,
    corpus: &'a Corpus,
    letters: Vec<u8>,
    states: Vec<StateFacts>,
}

struct StateFacts {
    forbids: bool,
    /// One bit for each letter that leaves the state.
    moving_letters: u8,
    /// The events that leave the state, if only a few do.
    movers: Option<Vec<Symbol>>,
}

/// The letter that stands for the end of a trace in a walk.
const END: u8 = 4;

impl<'a> Walk<'a> {
    fn new(candidate: &'a Candidate, corpus: &'a Corpus) -> Self {
        let (shape, mut letters) = (&candidate.shape, candidate.letters(corpus.end() + 1));
        letters[corpus.end()] = END;
        let facts = |state| {
            let moves = |letter: usize| shape.dfa.next(state, letter) != state;
            let events = candidate.slots.iter().flatten().copied();
            let movers: Vec<_> =
                events.filter(|&event| moves(letters[event].into())).take(9).collect();
            StateFacts {
                forbids: !shape.dfa.accepts(state) && !corpus.is_stream
                    || (0..shape.dfa.letter_count()).any(|letter| shape.forbids(state, letter)),
                moving_letters: (0..shape.dfa.letter_count())
                    .map(|letter| u8::from(moves(letter)) << letter)
                    .sum::<u8>()
                    | 1 << END,
                movers: (movers.len() < 9 && !moves(OTHER)).then_some(movers),
            }
        };
        let states = shape.dfa.states().map(facts).collect();
        Self { candidate, corpus, letters, states }
    }

    /// The first of these steps that leaves the state or ends the trace, or else the last.
    #[inline]
    fn next_move(&self, state: State, steps: Range<usize>) -> usize {
        let (facts, last) = (&self.states[state.index()], steps.end - 1);
        let moves = |&symbol: &u32| facts.moving_letters >> self.letters[symbol as usize] & 1 == 1;
        let near = if facts.movers.is_some() { steps.end.min(steps.start + 48) } else { steps.end };
        if let Some(offset) = self.corpus.text[steps.start..near].iter().position(moves) {
            return steps.start + offset;
        }
        let next_of = |&event: &Symbol| {
            let positions = &self.corpus.events[event].positions;
            positions
                .get(positions.partition_point(|&at| (at as usize) < near))
                .map(|&at| at as usize)
        };
        facts.movers.iter().flatten().filter_map(next_of).fold(last, usize::min)
    }

    fn run(&self, run: &Run, allowed: u32, reach: &mut Reach) {
        let dfa = &self.candidate.shape.dfa;
        let (mut state, mut from) = (State::START, run.steps.start);
        // Where the rule was last met, in the stretches and in the text.
        let mut met = (reach.stretches.len(), from);
        let mut was_tested = false;
        while from < run.steps.end && dfa.verdict(state) != Verdict::Settled {
            let at = self.next_move(state, from..run.steps.end);
            if self.states[state.index()].forbids {
                reach.stretches.push(Stretch {
                    start: from as u32,
                    end: at as u32 + 1,
                    state,
                    weight: run.weight,
                });
            }
            from = at + 1;
            let letter = self.letters[self.corpus.text[at] as usize];
            let next = if letter == END { state } else { dfa.next(state, letter.into()) };
            if let Some(at_stake) = &self.candidate.shape.at_stake {
                let is_test = at_stake[next.index()]
                    && if self.corpus.is_stream { !at_stake[state.index()] } else { !was_tested };
                reach.tests += run.weight * u32::from(is_test);
                was_tested |= is_test;
            }
            if dfa.verdict(next) == Verdict::Broken || letter == END && !dfa.accepts(state) {
                reach.stretches.truncate(met.0);
                reach.violations += if self.corpus.is_stream {
                    self.triggers_in(met.1..at).max(1)
                } else {
                    run.weight
                };
                if !self.corpus.is_stream || reach.violations > allowed {
                    return;
                }
                let afresh = dfa.next(State::START, letter.into());
                (state, met.1) = if dfa.verdict(afresh) == Verdict::Broken {
                    (State::START, from)
                } else {
                    (afresh, at)
                };
                continue;
            }
            if self.corpus.is_stream
                && dfa.accepts(next)
                && (next == State::START || !dfa.accepts(state))
            {
                met = (reach.stretches.len(), from);
            }
            state = next;
        }
    }

    fn triggers_in(&self, steps: Range<usize>) -> u32 {
        self.candidate
            .trigger_events()
            .map(|event| self.corpus.events[event].within(&steps).len() as u32)
            .sum()
    }
}
