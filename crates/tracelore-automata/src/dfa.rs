//! Minimal deterministic finite automata over a small list of letters.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The most states that a construction may reach.
pub const MAX_STATES: usize = 50_000;

/// An automaton would pass a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the automaton would pass the limit of {limit} {what}; split the formula into smaller ones"
)]
pub struct TooLarge {
    /// What there would be too many of.
    pub what: &'static str,
    /// How many are allowed.
    pub limit: usize,
}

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

/// A minimal DFA. States are numbered breadth first, so equal languages give equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dfa {
    letters: usize,
    next: Vec<State>,
    verdicts: Vec<Verdict>,
}

/// Numbers all states reachable from `start` breadth first, and lists their successors.
pub(crate) fn reach<S: Hash + Eq>(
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
        if states.len() > MAX_STATES {
            return Err(TooLarge { what: "states", limit: MAX_STATES });
        }
        from += 1;
    }
    Ok((states, table))
}

impl Dfa {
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
                // In a minimal DFA, a state with only one possible outcome is a sink.
                let is_sink = successors.clone().all(|to| to.0 == block);
                dfa.next.extend(successors);
                dfa.verdicts.push(match (accepting[state], is_sink) {
                    (false, true) => Verdict::Broken,
                    (false, false) => Verdict::Open,
                    (true, false) => Verdict::Holds,
                    (true, true) => Verdict::Settled,
                });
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
        matches!(self.verdict(state), Verdict::Holds | Verdict::Settled)
    }

    /// The state after a word.
    pub fn run(&self, word: impl IntoIterator<Item = usize>) -> State {
        word.into_iter().fold(State::START, |state, letter| self.next(state, letter))
    }

    /// Marks the states that words of the allowed letters reach.
    pub fn reachable(&self, allowed: impl Fn(usize) -> bool) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.verdicts.len()], vec![State::START]);
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut seen[state.index()], true) {
                let letters = (0..self.letters).filter(|&letter| allowed(letter));
                pending.extend(letters.map(|letter| self.next(state, letter)));
            }
        }
        seen
    }
}
