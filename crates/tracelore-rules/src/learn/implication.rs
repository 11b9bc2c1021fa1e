//! Whether some rules imply another, decided on their automata.
//!
//! Saving bits is a matter of single steps, so it misses some implications: `G(a -> F b)` and
//! `G(c -> G!b)` imply `G(c -> G!a)`, though neither forbids that step alone.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tracelore_automata::{Dfa, State, Verdict};

use super::candidate::Candidate;
use super::corpus::Symbol;

/// The most rules that may together imply one, and the most automata among them.
const MAX_PREMISES: usize = 2;
const MAX_AUTOMATA: usize = 7;

/// One automaton of a rule. The last symbol is an event that no rule names.
pub struct Clause<'a> {
    pub rule: usize,
    candidate: &'a Candidate,
    letters: Vec<u8>,
}

impl<'a> Clause<'a> {
    pub fn new(rule: usize, candidate: &'a Candidate, event_types: usize) -> Self {
        Self { rule, candidate, letters: candidate.letters(event_types + 1) }
    }

    fn dfa(&self) -> &Dfa {
        &self.candidate.shape.dfa
    }

    fn accepts(&self, word: &[Symbol]) -> bool {
        self.dfa().accepts(self.dfa().run(word.iter().map(|&event| self.letters[event].into())))
    }
}

/// A shortest trace that satisfies the premises and breaks the conclusion.
fn counterexample(premises: &[&Clause<'_>], conclusion: &Clause<'_>) -> Option<Vec<Symbol>> {
    let clauses = [&[conclusion], premises].concat();
    let named = clauses.iter().flat_map(|clause| clause.candidate.slots.iter().flatten().copied());
    let signature = |&event: &Symbol| {
        clauses.iter().fold(0u32, |all, clause| all << 2 | u32::from(clause.letters[event]))
    };
    let events =
        [conclusion.letters.len() - 1].into_iter().chain(named).unique_by(signature).collect_vec();

    let mut seen = IndexMap::<[State; MAX_AUTOMATA + 1], (usize, Symbol), FxBuildHasher>::from_iter(
        [([State::START; MAX_AUTOMATA + 1], (0, 0))],
    );
    for index in 0.. {
        let (&states, _) = seen.get_index(index)?;
        let mut accepting =
            clauses.iter().zip(states).map(|(clause, state)| clause.dfa().accepts(state));
        if accepting.next() == Some(false) && accepting.all(|accepts| accepts) {
            let path =
                std::iter::successors(Some(index), |&at| Some(seen[at].0)).take_while(|&at| at > 0);
            return Some(path.map(|at| seen[at].1).collect_vec().into_iter().rev().collect());
        }
        for &event in &events {
            let mut next = states;
            clauses.iter().zip(&mut next).for_each(|(clause, state)| {
                *state = clause.dfa().next(*state, clause.letters[event].into())
            });
            let is_hopeless = |(place, (clause, state)): (usize, (&&Clause<'_>, State))| {
                clause.dfa().verdict(state)
                    == if place == 0 { Verdict::Settled } else { Verdict::Broken }
            };
            if !clauses.iter().zip(next).enumerate().any(is_hopeless) {
                seen.entry(next).or_insert((index, event));
            }
        }
    }
    None
}

/// Whether one candidate implies another that names none but its events.
pub fn subsumes(strong: &Candidate, weak: &Candidate) -> bool {
    let is_named = |event| strong.slots.iter().any(|slot| slot.binary_search(event).is_ok());
    weak.slots.iter().flatten().all(is_named) && {
        let types = strong.slots.iter().flatten().max().map_or(0, |last| last + 1);
        let clause = |candidate| Clause::new(0, candidate, types);
        counterexample(&[&clause(strong)], &clause(weak)).is_none()
    }
}

/// Whether one or two of the other rules imply a clause. Whatever implies it must reject each of
/// its counterexamples, so only the clauses that reject the latest are tried next.
pub fn is_implied<'a>(conclusion: &Clause<'_>, others: &[&'a Clause<'a>]) -> bool {
    fn search<'a>(
        conclusion: &Clause<'_>,
        others: &[&'a Clause<'a>],
        premises: &mut Vec<&'a Clause<'a>>,
        known: &mut Vec<Vec<Symbol>>,
    ) -> bool {
        let open =
            known.iter().position(|word| premises.iter().all(|premise| premise.accepts(word)));
        let Some(word) = open.or_else(|| {
            counterexample(premises, conclusion).map(|word| {
                known.push(word);
                known.len() - 1
            })
        }) else {
            return true;
        };
        let rules = premises.iter().map(|premise| premise.rule).unique().collect_vec();
        let may_join =
            |other: &Clause<'_>| rules.len() < MAX_PREMISES || rules.contains(&other.rule);
        let rejecting = others
            .iter()
            .filter(|other| {
                premises.len() < MAX_AUTOMATA && may_join(other) && !other.accepts(&known[word])
            })
            .collect_vec();
        // Clauses of one rule are needed together, so trying the first of them is enough.
        rejecting.into_iter().unique_by(|other| other.rule).any(|&other| {
            premises.push(other);
            let found = search(conclusion, others, premises, known);
            premises.pop();
            found
        })
    }
    search(conclusion, others, &mut Vec::new(), &mut Vec::new())
}
