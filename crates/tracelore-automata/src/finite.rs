//! Minimal automata for the finite traces that satisfy a formula.

use tracelore_log::{Log, Semantics, Trace};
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

    /// The number of states, with the one that rejects everything, if there is one.
    pub fn state_count(&self) -> usize {
        self.graph.len()
    }

    /// Whether it accepts each trace of a log.
    pub fn verdicts(&self, log: &Log) -> impl Iterator<Item = bool> {
        const UNKNOWN: u32 = u32::MAX;
        const MAX_TABLE: usize = 1 << 22;
        let alphabet = log.alphabet();
        let names: Vec<_> = self.letters.names.iter().map(|name| alphabet.find(name)).collect();
        let mut table = vec![UNKNOWN; (self.graph.len() * alphabet.len()).min(MAX_TABLE)];
        log.traces().map(move |trace| {
            let end = trace.letters().iter().fold(0, |state, &letter| {
                let holds = |variable: u32| {
                    names[variable as usize].is_some_and(|name| alphabet.holds(letter, name))
                };
                match table.get_mut(state as usize * alphabet.len() + letter.index()) {
                    Some(&mut next) if next != UNKNOWN => next,
                    Some(next) => {
                        *next = self.graph.next(state, holds).0;
                        *next
                    }
                    None => self.graph.next(state, holds).0,
                }
            });
            self.accepting[end as usize]
        })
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

/// Whether each trace of a log satisfies a formula under the log's semantics. A name that the log
/// lacks is false in it, though under the existential and universal semantics it may come later.
pub fn satisfied(formula: &Formula, log: &Log) -> Result<Vec<bool>, TooLarge> {
    let alphabet = log.alphabet();
    if log.semantics() == Semantics::Lasso {
        let names: Vec<_> = formula.atoms().iter().map(|atom| alphabet.find(atom)).collect();
        let holds = |trace: Trace<'_>| {
            formula.holds(trace.len(), trace.loop_start().or(Some(0)), |step, atom| {
                names[atom].is_some_and(|name| alphabet.holds(trace.letters()[step], name))
            })
        };
        return Ok(log.traces().map(holds).collect());
    }
    Ok(Finite::new(formula, log.semantics(), Steps::of(alphabet))?.verdicts(log).collect())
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
