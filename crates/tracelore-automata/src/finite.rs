//! Minimal automata for the finite traces that satisfy a formula.

use tracelore_log::Semantics;
use tracelore_logic::Formula;

use crate::dfa::Verdict;
use crate::diagram::{Diagrams, Id};
use crate::graph::{Builder, Graph, leaving, shortest_path};
use crate::letters::{Letters, Steps};
use crate::limit::TooLarge;
use crate::parity::{Outlook, Parity, outlooks};
use crate::terms::Terms;
use crate::word::Word;

/// A minimal deterministic automaton on finite words, with symbolic guards.
#[derive(Clone, Debug)]
pub struct Finite {
    pub(crate) graph: Graph,
    pub(crate) accepting: Vec<bool>,
    pub(crate) letters: Letters,
    pub(crate) semantics: Semantics,
}

impl Finite {
    /// The finite traces that satisfy a formula. For lassos these are the prefixes of those that
    /// do, as under the existential semantics.
    pub fn new(formula: &Formula, semantics: Semantics, steps: Steps) -> Result<Self, TooLarge> {
        Self::over(formula, semantics, Letters::new(formula.atoms(), steps)?)
    }

    pub(crate) fn over(
        formula: &Formula,
        semantics: Semantics,
        letters: Letters,
    ) -> Result<Self, TooLarge> {
        let (graph, accepting) = if semantics == Semantics::Complete {
            complete_traces(formula, letters.len(), |store| letters.guards(formula, store))?
        } else {
            let (graph, outlooks) = prefixes(formula, &letters)?;
            minimal(graph, outlooks.iter().map(|outlook| outlook.satisfies(semantics)))?
        };
        Ok(Self { graph, accepting, letters, semantics })
    }

    /// A shortest trace of at least one step on which the verdicts of two automata over the same
    /// letters are as wanted.
    pub(crate) fn compare(
        &self,
        other: &Self,
        wanted: impl Fn(bool, bool) -> bool,
    ) -> Result<Option<Word>, TooLarge> {
        let (graph, pairs) = self.graph.product(&other.graph)?;
        let path = shortest_path(&graph.arcs, 0, |arc| {
            let (left, right) = pairs[arc.to as usize];
            wanted(self.accepting[left as usize], other.accepting[right as usize])
        });
        Ok(path
            .map(|path| Word::new(&self.letters, path.iter().map(|&arc| graph.letter(arc)), None)))
    }
}

impl Graph {
    /// The verdict of each state of a minimal automaton.
    pub(crate) fn verdicts(&self, accepting: &[bool]) -> Vec<Verdict> {
        let is_sink = |state| leaving(&self.arcs, state).iter().all(|arc| arc.to == state);
        (0..)
            .zip(accepting)
            .map(|(state, &accepts)| Verdict::new(accepts, is_sink(state)))
            .collect()
    }
}

impl Outlook {
    /// Whether a prefix that ends in such a state satisfies the formula: the thesis's *non-empty
    /// states* (Göbl 2023, definition 3.1.3).
    pub(crate) fn satisfies(self, semantics: Semantics) -> bool {
        if semantics == Semantics::Universal {
            self == Self::Universal
        } else {
            self != Self::Empty
        }
    }
}

/// The minimal automaton of an LTLf formula, and its accepting states.
pub(crate) fn complete_traces(
    formula: &Formula,
    variables: usize,
    guards: impl FnOnce(&mut Diagrams) -> Vec<Id>,
) -> Result<(Graph, Vec<bool>), TooLarge> {
    let mut terms = Terms::on_finite_words(variables);
    let guards = guards(&mut terms.diagrams);
    let mut builder = Builder::new(terms.read(formula, &guards));
    while let Some(term) = builder.pending() {
        let root = terms.step(term);
        terms.check()?;
        builder.add(&mut terms, root, |_, leaf| leaf)?;
    }
    let (graph, states) = builder.finish()?;
    minimal(graph, states.iter().map(|&term| terms.accepts_empty(term)))
}

/// An automaton without labels that tells which continuations of a prefix satisfy a formula.
pub(crate) fn prefixes(
    formula: &Formula,
    letters: &Letters,
) -> Result<(Graph, Vec<Outlook>), TooLarge> {
    let parity = Parity::unsimplified(formula, letters.clone())?.graph;
    let outlooks = outlooks(&parity);
    let firsts = parity
        .representatives(&Vec::from_iter(outlooks.iter().map(|&outlook| outlook as u32)), false);
    let (graph, old) = parity.redirect(0, |arc| (firsts[arc.to as usize], 0))?;
    Ok((graph, old.iter().map(|&state| outlooks[state as usize]).collect()))
}

fn minimal(
    graph: Graph,
    accepting: impl Iterator<Item = bool>,
) -> Result<(Graph, Vec<bool>), TooLarge> {
    let (graph, outputs) = graph.minimise(accepting.map(u32::from).collect())?;
    Ok((graph, outputs.iter().map(|&output| output == 1).collect()))
}
