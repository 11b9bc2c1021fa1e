//! Marks to colours, by the alternating cycle decomposition (Casares, Colcombet and Fijalkow 2021).
//!
//! Each component is the root of a tree. The children of a cycle are the largest cycles inside it
//! with the opposite verdict. A run remembers a branch, and an arc's colour is the depth of the
//! deepest cycle on that branch that contains it.

use rustc_hash::FxHashMap;

use super::product::{Marks, Product};
use crate::diagram::{Id, TRUE};
use crate::graph::{Arc, Builder, Graph, cycles, leaving};
use crate::limit::TooLarge;
use crate::terms::Atom;

struct Cycle {
    arcs: Vec<Arc>,
    colour: u32,
    parent: Option<usize>,
    children: std::ops::Range<usize>,
}

impl Product {
    /// The same language, accepted when the least colour that recurs is even.
    pub fn into_parity(mut self) -> Result<Graph, TooLarge> {
        let (mut forest, mut roots) = (Vec::new(), vec![None; self.graph.len()]);
        for arcs in cycles(&self.graph.arcs) {
            let (condition, mut at) = (self.condition(&arcs), forest.len());
            arcs.iter().for_each(|arc| roots[arc.from as usize] = Some(at));
            let colour = (!self.accepts(condition, self.marks_of(&arcs))).into();
            forest.push(Cycle { arcs, colour, parent: None, children: 0..0 });
            while at < forest.len() {
                let (children, colour) =
                    (self.opposites(condition, &forest[at].arcs)?, forest[at].colour + 1);
                forest[at].children = forest.len()..forest.len() + children.len();
                let child = |arcs| Cycle { arcs, colour, parent: Some(at), children: 0..0 };
                forest.extend(children.into_iter().map(child));
                at += 1;
            }
        }

        let visits = |cycle: usize, state| !leaving(&forest[cycle].arcs, state).is_empty();
        let descend = |cycle: Option<usize>, state| {
            let first_child =
                |&cycle: &usize| forest[cycle].children.clone().find(|&child| visits(child, state));
            (state, std::iter::successors(cycle, first_child).last())
        };
        let edge = |branch: Option<usize>, arc: Arc| {
            let (mut cycle, mut below) = (branch, None);
            while let Some(at) = cycle {
                let Cycle { arcs, colour, parent, children } = &forest[at];
                if arcs.binary_search(&arc).is_ok() {
                    let turn = below.map_or(children.start, |child| child + 1);
                    let mut in_turn = (turn..children.end).chain(children.start..turn);
                    let next = in_turn.find(|&child| visits(child, arc.to));
                    return (descend(next.or(cycle), arc.to), *colour);
                }
                (cycle, below) = (*parent, cycle);
            }
            (descend(roots[arc.to as usize], arc.to), 0)
        };
        let mut builder = Builder::new(descend(roots[0], 0));
        while let Some((from, branch)) = builder.pending() {
            builder.forget();
            let root = self.graph.roots[from as usize];
            builder.add(&mut &self.graph.diagrams, root, |_, (to, label)| {
                edge(branch, Arc { from, to, label })
            })?;
        }
        Ok(builder.finish()?.0)
    }

    fn marks_of(&self, arcs: &[Arc]) -> Marks {
        arcs.iter().fold(0, |marks, arc| marks | self.marks[arc.label as usize])
    }

    fn mark_of(&self, variable: u32) -> Marks {
        if let Atom::Opaque(part) = self.terms.atom(variable) { 1 << part } else { 0 }
    }

    fn accepts(&self, condition: Id, recurring: Marks) -> bool {
        self.terms.diagrams.follow(condition, |variable| recurring & self.mark_of(variable) == 0)
            == TRUE
    }

    /// The largest cycles inside one that get the opposite verdict.
    fn opposites(&mut self, condition: Id, arcs: &[Arc]) -> Result<Vec<Vec<Arc>>, TooLarge> {
        let (marks, mut found) = (self.marks_of(arcs), Vec::new());
        let wanted = !self.accepts(condition, marks);
        for avoided in self.least_to_avoid(condition, marks, wanted, &mut FxHashMap::default()) {
            self.terms.diagrams.spend(arcs.len());
            self.terms.check()?;
            let avoids = |arc: &&Arc| self.marks[arc.label as usize] & avoided == 0;
            for cycle in cycles(&Vec::from_iter(arcs.iter().filter(avoids).copied())) {
                if self.accepts(condition, self.marks_of(&cycle)) == wanted {
                    found.push(cycle);
                } else {
                    found.extend(self.opposites(condition, &cycle)?);
                }
            }
        }
        found.sort_by_key(|cycle| std::cmp::Reverse(cycle.len()));
        self.terms.diagrams.spend(found.len() * found.len() / 16);
        self.terms.check()?;
        let mut largest: Vec<Vec<Arc>> = Vec::new();
        for cycle in found {
            let contains =
                |other: &Vec<Arc>| cycle.iter().all(|arc| other.binary_search(arc).is_ok());
            if !largest.iter().any(contains) {
                largest.push(cycle);
            }
        }
        Ok(largest)
    }

    /// The minimal sets of the recurring marks without which the condition has the wanted value.
    fn least_to_avoid(
        &mut self,
        condition: Id,
        recurring: Marks,
        wanted: bool,
        done: &mut FxHashMap<Id, Vec<Marks>>,
    ) -> Vec<Marks> {
        let node = self.terms.diagrams[condition];
        if node.is_leaf() {
            return Vec::from_iter(((condition == TRUE) == wanted).then_some(0));
        }
        if let Some(known) = done.get(&condition) {
            return known.clone();
        }
        let mark = self.mark_of(node.variable) & recurring;
        let mut sets = self.least_to_avoid(node.high, recurring, wanted, done);
        if mark != 0 {
            let keeping = self.least_to_avoid(node.low, recurring, wanted, done);
            if !self.terms.diagrams.spend(sets.len() * (keeping.len() + 1)) {
                return Vec::new();
            }
            sets.retain(|set| keeping.iter().all(|smaller| smaller & !set != 0));
            sets.iter_mut().for_each(|set| *set |= mark);
            sets.extend(keeping);
        }
        done.insert(condition, sets.clone());
        sets
    }
}
