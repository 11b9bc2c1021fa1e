//! LTL to deterministic parity automata.

mod decompose;
mod product;
mod simplify;

use tracelore_logic::Formula;

use self::product::Product;
use crate::graph::{Arc, Graph, cycles, shortest_path};
use crate::letters::{Letters, Steps};
use crate::limit::TooLarge;
use crate::terms::Terms;
use crate::word::Word;

/// A deterministic parity automaton with colours on its transitions. It accepts an infinite word
/// if the least colour that recurs is even.
#[derive(Clone, Debug)]
pub struct Parity {
    /// Its labels are the colours.
    pub(crate) graph: Graph,
    pub(crate) letters: Letters,
}

/// Which words a state accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outlook {
    Empty,
    Undecided,
    Universal,
}

impl Parity {
    /// The infinite words that satisfy a formula, in few states.
    pub fn new(formula: &Formula, steps: Steps) -> Result<Self, TooLarge> {
        Self::unsimplified(formula, Letters::new(formula.atoms(), steps)?)?.simplified()
    }

    pub(crate) fn unsimplified(formula: &Formula, letters: Letters) -> Result<Self, TooLarge> {
        let mut terms = Terms::on_infinite_words(letters.len());
        let guards = letters.guards(formula, &mut terms.diagrams);
        let term = terms.read(formula, &guards);
        Ok(Self { graph: Product::new(terms, term)?.into_parity()?, letters })
    }

    pub(crate) fn simplified(self) -> Result<Self, TooLarge> {
        Ok(Self { graph: simplify::simplify(self.graph)?, ..self })
    }

    /// The number of states, with the one that rejects everything, if there is one.
    pub fn state_count(&self) -> usize {
        self.graph.len()
    }

    /// A short lasso that it accepts; `None` if its language is empty.
    pub fn example(&self) -> Option<Word> {
        /// Each try is a search of the automaton.
        const MAX_TRIES: usize = 16;
        let accepting = cycles_of_parity(&self.graph.arcs, 0);
        let mut closers: Vec<(Arc, &[Arc])> = Vec::new();
        for cycle in &accepting {
            let least = least_colour(cycle);
            closers.extend(
                cycle.iter().filter(|arc| arc.label == least).map(|&arc| (arc, &cycle[..])),
            );
        }
        // States are numbered breadth first, so the first arcs are nearest to the start.
        closers.sort_by_key(|(arc, _)| arc.to);
        let lassos = closers.iter().take(MAX_TRIES).filter_map(|&(closer, cycle)| {
            let mut path = match closer.to {
                0 => Vec::new(),
                anchor => shortest_path(&self.graph.arcs, 0, |arc| arc.to == anchor)?,
            };
            let stem = path.len();
            path.extend(shortest_path(cycle, closer.to, |arc| arc == closer)?);
            let letters = path.iter().map(|&arc| self.graph.letter(arc));
            Some(Word::new(&self.letters, letters, Some(stem)).rolled_up())
        });
        lassos.min_by_key(Word::len)
    }
}

pub(crate) fn least_colour(arcs: &[Arc]) -> u32 {
    arcs.iter().map(|arc| arc.label).min().unwrap_or(0)
}

fn without_colour(arcs: &[Arc], colour: u32) -> Vec<Arc> {
    arcs.iter().filter(|arc| arc.label != colour).copied().collect()
}

/// The largest cycles whose least colour is even (0) or odd (1).
pub(crate) fn cycles_of_parity(arcs: &[Arc], parity: u32) -> Vec<Vec<Arc>> {
    let (mut pending, mut found) = (cycles(arcs), Vec::new());
    while let Some(cycle) = pending.pop() {
        match least_colour(&cycle) {
            least if least % 2 == parity => found.push(cycle),
            least => pending.extend(cycles(&without_colour(&cycle, least))),
        }
    }
    found
}

/// The outlook of each state of a parity automaton.
pub(crate) fn outlooks(graph: &Graph) -> Vec<Outlook> {
    let [can_accept, can_reject] = [0, 1].map(|parity| {
        graph.reaching(cycles_of_parity(&graph.arcs, parity).iter().map(|cycle| cycle[0].from))
    });
    let outlook = |possible| match possible {
        (false, _) => Outlook::Empty,
        (true, true) => Outlook::Undecided,
        (true, false) => Outlook::Universal,
    };
    can_accept.into_iter().zip(can_reject).map(outlook).collect()
}
