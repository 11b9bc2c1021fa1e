//! The trie with compatible states merged.
//!
//! This is red-blue state merging, as in Carrasco and Oncina's ALERGIA, without building the tree.
//! Each trace runs through the automaton so far, and waits where an edge has no target yet. The
//! edge with the most traces waiting is led to the state whose future, in events and delays, is
//! most like theirs, or to a new state. A trace thus passes each of its steps once.

use std::{cmp::Reverse, collections::BinaryHeap};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tracelore_log::{Letter, Log, Semantics};

use super::future::{Choices, Future, Place};
use super::{Automaton, Edge};
use crate::BoundRule;

const MAX_STATES: usize = 200;
/// Edges after these, which are the rarest, are left out.
const MAX_EDGES: usize = 2_000;
/// A new state needs at least one in this many of the runs.
const RAREST_STATE: usize = 200;
/// The most events that may be needed to tell which state a stream is in.
const MAX_LANDMARK: u32 = 16;

/// How often the merging of a stream may start again from better landmarks.
const MAX_RESTARTS: usize = 3;

/// A case, or a stream from one landmark to the next.
#[derive(Clone, Copy)]
struct Run {
    place: Place,
    stop: u32,
}

struct State {
    future: Future,
    visits: u64,
    ends: u64,
    /// Where runs came in from another state.
    arrivals: Vec<Place>,
}

#[derive(Default)]
struct Transition {
    target: Option<usize>,
    waiting: Vec<Run>,
    count: u64,
    delays: Vec<u64>,
}

struct Merger<'a> {
    choices: &'a Choices<'a>,
    states: Vec<State>,
    transitions: IndexMap<(usize, Letter), Transition, FxBuildHasher>,
    /// Transitions by the number of runs that wait there; entries may be out of date.
    queue: BinaryHeap<(usize, Reverse<usize>)>,
}

impl Automaton {
    /// A small automaton of the whole log, in which histories with the same future, in events and
    /// in delays, share a state. An edge counts every step that takes it, whatever its delay.
    pub fn compact(log: &Log, bounds: &BoundRule) -> Automaton {
        let choices = Choices::new(log);
        if log.semantics() != Semantics::Existential {
            return Merger::run(&choices, &whole_traces(log).collect_vec()).finish(bounds);
        }
        let mut merger = Merger::run(&choices, &runs_between(&landmarks(&choices)));
        // A start that is never reached again mixes several states of the system. Any other state
        // knows more of the history, and so gives better landmarks.
        for _ in 0..MAX_RESTARTS {
            let busiest = merger.states[1..].iter().max_by_key(|state| state.arrivals.len());
            let Some(busiest) = busiest.filter(|busiest| {
                merger.states[0].arrivals.is_empty() && busiest.arrivals.len() > 1
            }) else {
                break;
            };
            let marks = busiest.arrivals.iter().copied().sorted_unstable_by_key(|place| place.next);
            merger = Merger::run(&choices, &runs_between(&marks.collect_vec()));
        }
        merger.finish(bounds)
    }
}

impl<'a> Merger<'a> {
    fn run(choices: &'a Choices<'a>, runs: &[Run]) -> Self {
        let mut merger = Merger {
            choices,
            states: Vec::new(),
            transitions: IndexMap::default(),
            queue: BinaryHeap::new(),
        };
        let start = merger.new_state();
        merger.release(runs, start);
        let mut edges = 0;
        while let Some((_, Reverse(index))) = merger.queue.pop().filter(|_| edges < MAX_EDGES) {
            let waiting = std::mem::take(&mut merger.transitions[index].waiting);
            if waiting.is_empty() {
                continue;
            }
            edges += 1;
            if let Some(target) =
                merger.target(index, &waiting, waiting.len() * RAREST_STATE >= runs.len())
            {
                merger.transitions[index].target = Some(target);
                if merger.transitions.keys()[index].0 != target {
                    merger.states[target].arrivals.extend(waiting.iter().map(|run| run.place));
                }
                merger.release(&waiting, target);
            }
        }
        merger
    }

    fn new_state(&mut self) -> usize {
        self.states.push(State {
            future: self.choices.future([]),
            visits: 0,
            ends: 0,
            arrivals: Vec::new(),
        });
        self.states.len() - 1
    }

    /// Lets runs go on from a state until they end or must wait.
    fn release(&mut self, runs: &[Run], start: usize) {
        let log = self.choices.log;
        let mut blocked = Vec::new();
        for &(mut run) in runs {
            let mut at = start;
            loop {
                let (state, step) = (&mut self.states[at], run.place.next as usize);
                if run.place.next == run.stop {
                    if log.semantics() == Semantics::Complete {
                        self.choices.add(&mut state.future, run.place);
                        state.visits += 1;
                        state.ends += 1;
                    }
                    break;
                }
                self.choices.add(&mut state.future, run.place);
                state.visits += 1;
                run.place.next += 1;
                let entry = self.transitions.entry((at, log.letters()[step]));
                let (index, transition) = (entry.index(), entry.or_default());
                transition.count += 1;
                transition.delays.extend(self.choices.delays[step]);
                let Some(target) = transition.target else {
                    transition.waiting.push(run);
                    blocked.push(index);
                    break;
                };
                self.states[target].arrivals.extend((target != at).then_some(run.place));
                at = target;
            }
        }
        blocked.sort_unstable();
        let entry = |index: usize| (self.transitions[index].waiting.len(), Reverse(index));
        self.queue.extend(blocked.into_iter().dedup().map(entry));
    }

    /// Where a transition should lead. Too few runs for a new state join the state that their
    /// event most often leads to.
    fn target(&mut self, transition: usize, waiting: &[Run], may_be_new: bool) -> Option<usize> {
        let future = self.choices.future(waiting.iter().map(|run| run.place));
        let likeliest = future.likeliest();
        let alike = self
            .states
            .iter()
            .enumerate()
            .filter(|(_, state)| likeliest.is_some_and(|next| state.future.allows(next)));
        let best = alike
            .filter_map(|(index, state)| {
                Some((index, self.choices.likeness(&state.future, &future)?))
            })
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let may_be_new = may_be_new && self.states.len() < MAX_STATES;
        let usual = || {
            let (&(_, letter), _) = self.transitions.get_index(transition)?;
            let same_event = self
                .transitions
                .iter()
                .filter(|(key, other)| key.1 == letter && other.target.is_some());
            same_event.max_by_key(|(_, other)| other.count)?.1.target
        };
        match best {
            Some((state, likeness)) if likeness > 0.0 => Some(state),
            _ if may_be_new && likeliest.is_some() => Some(self.new_state()),
            _ => usual().or_else(|| (self.states.len() < MAX_STATES).then(|| self.new_state())),
        }
    }

    fn finish(self, rule: &BoundRule) -> Automaton {
        let log = self.choices.log;
        let steps: u64 = self.transitions.values().map(|transition| transition.count).sum();
        let edge = |(&(from, letter), transition): (&(usize, Letter), &Transition)| {
            let clock = log.clock().filter(|_| !transition.delays.is_empty());
            Some(Edge {
                from,
                to: transition.target?,
                event: log.alphabet().label(letter).into_owned(),
                bounds: clock.map(|clock| rule.fit(&transition.delays, clock).0),
                count: transition.count,
                probability: transition.count as f64 / self.states[from].visits as f64,
                share: transition.count as f64 / steps as f64,
            })
        };
        let edges: Vec<Edge> =
            self.transitions.iter().sorted_by_key(|(key, _)| **key).filter_map(edge).collect();
        let ends = self.states.iter().map(|state| state.ends as f64 / state.visits.max(1) as f64);
        Automaton {
            ends: ends.collect(),
            omitted_edges: self.transitions.len() - edges.len(),
            edges,
        }
    }
}

fn whole_traces(log: &Log) -> impl Iterator<Item = Run> {
    log.traces().map(|trace| {
        let (next, end) = (trace.span().start as u32, trace.span().end as u32);
        Run { place: Place { next, end }, stop: end }
    })
}

/// Where streams are likely to be in one and the same state: after a landmark, a frequent
/// sequence of events whose future does not depend on what came before it.
fn landmarks(choices: &Choices<'_>) -> Vec<Place> {
    let letters = choices.log.letters();
    let after_each_step = |run: Run| {
        (run.place.next + 1..=run.stop)
            .map(move |next| (run.place.next, Place { next, end: run.stop }))
    };
    let mut marks: Vec<(u32, Place)> =
        whole_traces(choices.log).flat_map(after_each_step).collect();
    for back in 1..=MAX_LANDMARK {
        let event = |&(start, place): &(u32, Place)| {
            (place.next - start >= back).then(|| letters[(place.next - back) as usize])
        };
        let mut counts = vec![0usize; choices.log.alphabet().len()];
        marks.iter().filter_map(event).for_each(|letter| counts[letter.index()] += 1);
        let Some(commonest) = counts.iter().position_max() else { break };
        let (usual, others): (Vec<_>, Vec<_>) =
            marks.iter().partition(|mark| event(mark) == Some(Letter(commonest as u32)));
        let future = |marks: &[(u32, Place)]| choices.future(marks.iter().map(|mark| mark.1));
        // An event that never varies costs nothing, and the one before it may still matter.
        let is_fixed = others.iter().all(|mark| event(mark).is_none());
        if usual.is_empty()
            || back > 1
                && !is_fixed
                && choices.likeness(&future(&usual), &future(&others)).is_some()
        {
            break;
        }
        marks = usual;
    }
    marks.into_iter().map(|(_, place)| place).collect()
}

fn runs_between(marks: &[Place]) -> Vec<Run> {
    let run = |(index, &place): (usize, &Place)| Run {
        place,
        stop: marks.get(index + 1).map_or(place.end, |later| later.next.min(place.end)),
    };
    marks.iter().enumerate().map(run).collect()
}
