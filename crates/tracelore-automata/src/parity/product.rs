//! A formula in normal form to a deterministic automaton with marks on its arcs.
//!
//! The *main* term steps through all atoms without alternation. Each other atom is a *part* with
//! a breakpoint construction of its own (Miyano and Hayashi 1984; Sickert and Esparza 2020): its
//! *leader* is what it still asks, and its *follower* a safety formula that implies the leader.
//! A follower that fails leaves a mark and starts again, so a part holds if its marks stop.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::diagram::{Diagrams, FALSE, Id};
use crate::graph::{Arc, Builder, Graph, leaving};
use crate::limit::{TooLarge, within};
use crate::terms::{Atom, Kind, Terms};

/// One bit per part.
pub(super) type Marks = u64;

pub(super) struct Product {
    pub terms: Terms,
    /// Its labels are places in `marks`.
    pub graph: Graph,
    pub marks: IndexSet<Marks, FxBuildHasher>,
    /// Each state's main term, in which part `i` is `Atom::Opaque(i)`.
    mains: Vec<Id>,
}

/// A state is the list of the main term and each part's leader and follower, as nested leaves.
fn pack(diagrams: &mut Diagrams, items: &[Id]) -> Id {
    items.iter().rev().fold(FALSE, |rest, &item| diagrams.leaf(item, rest))
}

fn unpack(diagrams: &Diagrams, (mut item, mut rest): (Id, Id), items: &mut [Id]) {
    for place in items {
        *place = item;
        (item, rest) = diagrams[rest].pair();
    }
}

impl Product {
    pub fn new(mut terms: Terms, formula: Id) -> Result<Self, TooLarge> {
        let (mut items, mut parts) = (vec![terms.normalise(formula)], IndexSet::<u32>::new());
        items[0] = terms.compose(items[0], |terms, variable| {
            let kind = terms.kind_of(variable);
            kind.has(Kind::ALTERNATION).then(|| {
                let part = terms.term(Atom::Opaque(parts.insert_full(variable).0 as u32));
                if kind.has(Kind::LIMIT) { terms.diagrams.not(part) } else { part }
            })
        });
        terms.check()?;
        within(parts.len(), Marks::BITS as usize, "acceptance conditions")?;
        for &variable in &parts {
            let atom = terms.diagrams.variable(variable);
            let is_limit = terms.kind(atom).has(Kind::LIMIT);
            let leader = if is_limit { terms.diagrams.not(atom) } else { atom };
            items.extend([leader, terms.safe_part(leader)]);
        }

        let mut marks = IndexSet::default();
        let mut builder = Builder::new(pack(&mut terms.diagrams, &items));
        while let Some(state) = builder.pending() {
            unpack(&terms.diagrams, terms.diagrams[state].pair(), &mut items);
            let root = items.iter().rev().fold(FALSE, |rest, &item| {
                let step = terms.step(item);
                terms.diagrams.zip(step, rest)
            });
            terms.check()?;
            builder.add(&mut terms, root, |terms, leaf| {
                unpack(&terms.diagrams, leaf, &mut items);
                items.iter_mut().for_each(|item| *item = terms.diagrams[*item].low);
                let left = settle(terms, &mut items);
                (pack(&mut terms.diagrams, &items), marks.insert_full(left).0 as u32)
            })?;
        }
        terms.check()?;
        let (graph, states) = builder.finish()?;
        let mains = states.iter().map(|&state| terms.diagrams[state].low).collect();
        Ok(Self { terms, graph, marks, mains })
    }

    /// Which parts must hold for a run that stays in a component to be accepted.
    pub fn condition(&mut self, component: &[Arc]) -> Id {
        // A strong operator that is still open is never met. What the term then asks of the next
        // few letters has the same answer on every path inside the component, so any will do.
        let mut state = component[0].from;
        let mut condition = self.terms.compose(self.mains[state as usize], |terms, variable| {
            terms.kind_of(variable).has(Kind::STRONG).then_some(FALSE)
        });
        while self.terms.kind(condition).has(Kind::LETTER) && self.terms.check().is_ok() {
            let arc = leaving(component, state)[0];
            let (letter, step) = (self.graph.letter(arc), self.terms.step(condition));
            let leaf = self.terms.diagrams.follow(step, |variable| letter.contains(&variable));
            (state, condition) = (arc.to, self.terms.diagrams[leaf].low);
        }
        condition
    }
}

/// Restarts failed followers, and retires the parts that have lost their alternation or no
/// longer matter. Gives the marks that this leaves.
fn settle(terms: &mut Terms, items: &mut [Id]) -> Marks {
    let [main, parts @ ..] = items else { return 0 };
    let (parts, mut marks) = (parts.as_chunks_mut::<2>().0, 0);
    if parts.is_empty() {
        return marks;
    }
    for (part, &[leader, _]) in (0..).zip(&*parts) {
        if !terms.kind(leader).has(Kind::ALTERNATION) {
            let opaque = terms.term(Atom::Opaque(part));
            let variable = terms.diagrams[opaque].variable;
            let [low, high] = [false, true].map(|value| terms.diagrams.fix(*main, variable, value));
            *main = terms.diagrams.choose(leader, high, low);
        }
    }
    let atoms = terms.diagrams.support(*main);
    for (part, [leader, follower]) in (0..).zip(parts) {
        if !atoms.iter().any(|&variable| terms.atom(variable) == Atom::Opaque(part)) {
            (*leader, *follower) = (FALSE, FALSE);
        } else if *follower == FALSE {
            marks |= 1 << part;
            *follower = terms.safe_part(*leader);
        }
    }
    marks
}
