//! Minimal deterministic finite automata over a small list of letters.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use tracelore_logic::Formula;

use crate::diagram::MAX_VARIABLES;
use crate::finite::complete_traces;
use crate::letters::event_set;
use crate::limit::{MAX_STATES, TooLarge, within};

const MAX_TRANSITIONS: usize = 32_000_000;

/// A state of a [`Dfa`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State(pub u32);

impl State {
    /// Where every run starts.
    pub const START: State = State(0);

    /// Its place among the states.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is known of a trace that has reached a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It is rejected, however it goes on.
    Broken,
    /// It is rejected if it ends here: something is still owed.
    Open,
    /// It is accepted if it ends here, but can still be broken.
    Holds,
    /// It is accepted, however it goes on.
    Settled,
}

impl Verdict {
    /// In a minimal automaton, a state with only one possible outcome is a sink.
    pub(crate) fn new(accepts: bool, is_sink: bool) -> Self {
        match (accepts, is_sink) {
            (false, true) => Self::Broken,
            (false, false) => Self::Open,
            (true, false) => Self::Holds,
            (true, true) => Self::Settled,
        }
    }

    #[inline]
    pub(crate) fn accepts(self) -> bool {
        matches!(self, Self::Holds | Self::Settled)
    }
}

/// A minimal DFA. States are numbered breadth first, so equal languages give equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dfa {
    letters: usize,
    next: Vec<State>,
    verdicts: Vec<Verdict>,
}

/// Numbers all states reachable from `start` breadth first, and lists their successors.
fn reach<S: Hash + Eq>(
    letters: usize,
    start: S,
    mut next: impl FnMut(&S, usize) -> S,
) -> Result<(IndexSet<S, FxBuildHasher>, Vec<State>), TooLarge> {
    let (mut states, mut table) = (IndexSet::from_iter([start]), Vec::new());
    let mut from = 0;
    while from < states.len() {
        for letter in 0..letters {
            let to = next(&states[from], letter);
            table.push(State(states.insert_full(to).0 as u32));
        }
        within(states.len(), MAX_STATES, "states")?;
        within(table.len(), MAX_TRANSITIONS, "transitions")?;
        from += 1;
    }
    Ok((states, table))
}

impl Dfa {
    /// The complete traces that satisfy a formula. `holds(letter, atom)` says which of
    /// [`Formula::atoms`] are true in each letter.
    pub fn of_formula(
        formula: &Formula,
        letters: usize,
        holds: impl Fn(usize, usize) -> bool,
    ) -> Result<Dfa, TooLarge> {
        within(letters, MAX_VARIABLES, "letters")?;
        let (graph, accepting) = complete_traces(formula, letters, |store| {
            let guard =
                |atom| event_set(store, letters, |letter| letters > 0 && holds(letter, atom));
            (0..formula.atoms().len()).map(guard).collect()
        })?;
        let verdicts = graph.verdicts(&accepting);
        Self::of_minimal(letters, &verdicts, |state, letter| {
            graph.next(state, |at| at as usize + 1 == letter).0
        })
    }

    /// The table of an automaton that is already minimal, and starts in state 0.
    pub(crate) fn of_minimal(
        letters: usize,
        verdicts: &[Verdict],
        next: impl Fn(u32, usize) -> u32,
    ) -> Result<Dfa, TooLarge> {
        let (states, next) = reach(letters, 0, |&state, letter| next(state, letter))?;
        Ok(Dfa {
            letters,
            next,
            verdicts: states.iter().map(|&state| verdicts[state as usize]).collect(),
        })
    }

    /// The minimal DFA of any deterministic system, explored from its start.
    pub fn explore<S: Hash + Eq>(
        letters: usize,
        start: S,
        next: impl FnMut(&S, usize) -> S,
        accepts: impl Fn(&S) -> bool,
    ) -> Result<Dfa, TooLarge> {
        let (states, table) = reach(letters, start, next)?;
        let accepting: Vec<bool> = states.iter().map(accepts).collect();
        let row = |state: usize| &table[state * letters..][..letters];

        // Moore's refinement. Blocks are numbered by their first state, which keeps the order.
        let mut blocks: Vec<u32> = accepting.iter().map(|&accepts| accepts.into()).collect();
        let mut count = 0;
        loop {
            let signature = |state: usize| {
                let successors = row(state).iter().map(|to| blocks[to.index()]);
                successors.chain([blocks[state]])
            };
            let signatures: Vec<u32> = (0..states.len()).flat_map(signature).collect();
            let mut distinct = IndexSet::<&[u32], FxBuildHasher>::default();
            blocks = signatures
                .chunks(letters + 1)
                .map(|row| distinct.insert_full(row).0 as u32)
                .collect();
            if std::mem::replace(&mut count, distinct.len()) == distinct.len() {
                break;
            }
        }

        let mut dfa = Dfa { letters, next: Vec::new(), verdicts: Vec::new() };
        for (state, &block) in blocks.iter().enumerate() {
            if block as usize == dfa.verdicts.len() {
                let successors = row(state).iter().map(|to| State(blocks[to.index()]));
                let is_sink = successors.clone().all(|to| to.0 == block);
                dfa.next.extend(successors);
                dfa.verdicts.push(Verdict::new(accepting[state], is_sink));
            }
        }
        Ok(dfa)
    }

    /// The number of letters.
    pub fn letter_count(&self) -> usize {
        self.letters
    }

    /// All states, the start first.
    pub fn states(&self) -> impl ExactSizeIterator<Item = State> + Clone + use<> {
        (0..self.verdicts.len() as u32).map(State)
    }

    /// The state after one more letter.
    #[inline]
    pub fn next(&self, state: State, letter: usize) -> State {
        self.next[state.index() * self.letters + letter]
    }

    /// What is known of a trace that has reached this state.
    #[inline]
    pub fn verdict(&self, state: State) -> Verdict {
        self.verdicts[state.index()]
    }

    /// Whether a trace may end in this state.
    #[inline]
    pub fn accepts(&self, state: State) -> bool {
        self.verdict(state).accepts()
    }

    /// The state after a word.
    pub fn run(&self, word: impl IntoIterator<Item = usize>) -> State {
        word.into_iter().fold(State::START, |state, letter| self.next(state, letter))
    }
}
