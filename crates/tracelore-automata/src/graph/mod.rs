//! The transitions of a complete deterministic automaton, with a label on each.

mod builder;
mod cycles;

use std::collections::VecDeque;

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashMap;

pub(crate) use self::builder::Builder;
pub(crate) use self::cycles::{Arc, components, cycles, leaving, reached};
use crate::diagram::{Diagrams, FALSE, Id, TRUE};
use crate::limit::{TooLarge, within};

const MAX_TRANSITIONS: usize = 16_000_000;

/// State 0 is the start.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub diagrams: Diagrams,
    /// For each state, a diagram over the letters whose leaves are `(successor, label)`.
    pub roots: Vec<Id>,
    /// Sorted.
    pub arcs: Vec<Arc>,
}

impl Graph {
    fn new(diagrams: Diagrams, roots: Vec<Id>) -> Result<Self, TooLarge> {
        let mut graph = Self { diagrams, roots, arcs: Vec::new() };
        graph.arcs =
            graph.arcs_with((), (), |_, _, _| ())?.into_iter().map(|(arc, _)| arc).collect();
        Ok(graph)
    }

    pub fn len(&self) -> usize {
        self.roots.len()
    }

    /// The successor and label for a letter.
    pub fn next(&self, state: u32, letter: impl FnMut(u32) -> bool) -> (u32, u32) {
        self.diagrams[self.diagrams.follow(self.roots[state as usize], letter)].pair()
    }

    /// A store with the guard of each arc.
    pub fn guards(&self) -> Result<(Diagrams, Vec<Id>), TooLarge> {
        let mut store = Diagrams::default();
        let arcs = self.arcs_with(FALSE, TRUE, |test, low, high| store.branch(test, low, high))?;
        Ok((store, arcs.into_iter().map(|(_, guard)| guard).collect()))
    }

    /// The arcs, each with a fold of its guard. Each node lists the leaves below it.
    fn arcs_with<T: Copy>(
        &self,
        never: T,
        always: T,
        mut branch: impl FnMut(u32, T, T) -> T,
    ) -> Result<Vec<(Arc, T)>, TooLarge> {
        let mut lists: Vec<((u32, u32), T)> = Vec::with_capacity(4 * self.diagrams.nodes().len());
        let (mut starts, mut merged) = (vec![0], Vec::new());
        for &node in self.diagrams.nodes() {
            if node.is_leaf() {
                merged.push((node.pair(), always));
            } else {
                let list = |id: Id| &lists[starts[id as usize]..starts[id as usize + 1]];
                let both =
                    list(node.low).iter().merge_join_by(list(node.high), |a, b| a.0.cmp(&b.0));
                merged.extend(both.map(|sides| match sides {
                    EitherOrBoth::Left(low) => (low.0, branch(node.variable, low.1, never)),
                    EitherOrBoth::Right(high) => (high.0, branch(node.variable, never, high.1)),
                    EitherOrBoth::Both(low, high) => (low.0, branch(node.variable, low.1, high.1)),
                }));
            }
            lists.append(&mut merged);
            starts.push(lists.len());
            within(lists.len(), MAX_TRANSITIONS, "transitions")?;
        }
        let mut arcs = Vec::with_capacity(4 * self.len());
        for (from, &root) in (0..).zip(&self.roots) {
            let list = &lists[starts[root as usize]..starts[root as usize + 1]];
            arcs.extend(list.iter().map(|&((to, label), value)| (Arc { from, to, label }, value)));
            within(arcs.len(), MAX_TRANSITIONS, "transitions")?;
        }
        Ok(arcs)
    }

    /// The true variables of a letter that takes an arc.
    pub fn letter(&self, arc: Arc) -> Vec<u32> {
        let mut leaves = self.diagrams.leaves(self.roots[arc.from as usize]);
        leaves
            .find(|&(leaf, _)| self.diagrams[leaf].pair() == (arc.to, arc.label))
            .expect("an arc has a letter")
            .1
    }

    /// Gives each arc a new successor and label. Also returns each new state's old number.
    pub fn redirect(
        &self,
        start: u32,
        edge: impl Fn(Arc) -> (u32, u32),
    ) -> Result<(Self, Vec<u32>), TooLarge> {
        let mut builder = Builder::new(start);
        while let Some(from) = builder.pending() {
            builder.forget();
            let root = self.roots[from as usize];
            builder
                .add(&mut &self.diagrams, root, |_, (to, label)| edge(Arc { from, to, label }))?;
        }
        builder.finish()
    }

    /// For each state the first one with the same output that no word tells from it by the
    /// outputs or labels on its way (Moore 1956).
    pub fn representatives(&self, outputs: &[u32], with_labels: bool) -> Vec<u32> {
        let (mut blocks, mut count) = (outputs.to_vec(), 0);
        loop {
            let mut store = Diagrams::default();
            let block = |to: u32| blocks.get(to as usize).copied().unwrap_or(0);
            let ids = store
                .import(&self.diagrams, |to, label| (block(to), label * u32::from(with_labels)));
            let mut firsts = FxHashMap::with_capacity_and_hasher(self.len(), Default::default());
            for ((state, block), &root) in (0..).zip(&mut blocks).zip(&self.roots) {
                *block = *firsts.entry((*block, ids[root as usize])).or_insert(state);
            }
            if firsts.len() == self.len()
                || std::mem::replace(&mut count, firsts.len()) == firsts.len()
            {
                return blocks;
            }
        }
    }

    /// The smallest graph with the same labels and outputs, and its outputs.
    pub fn minimise(self, outputs: Vec<u32>) -> Result<(Self, Vec<u32>), TooLarge> {
        let firsts = self.representatives(&outputs, true);
        if (0..).zip(&firsts).all(|(state, &first)| state == first) {
            return Ok((self, outputs));
        }
        let (graph, old) = self.redirect(0, |arc| (firsts[arc.to as usize], arc.label))?;
        Ok((graph, old.iter().map(|&state| outputs[state as usize]).collect()))
    }

    /// Runs two graphs side by side, without labels. Also returns each state's pair.
    pub fn product(&self, other: &Self) -> Result<(Self, Vec<(u32, u32)>), TooLarge> {
        let mut store = self.diagrams.clone();
        let moved = store.import(&other.diagrams, |to, label| (to, label));
        let mut builder = Builder::new((0, 0));
        while let Some((left, right)) = builder.pending() {
            let root =
                store.zip(self.roots[left as usize], moved[other.roots[right as usize] as usize]);
            store.check()?;
            builder.add(&mut store, root, |store, (a, b)| ((store[a].low, store[b].low), 0))?;
        }
        builder.finish()
    }

    /// Marks the states from which one of the given ones can be reached.
    pub fn reaching(&self, goals: impl IntoIterator<Item = u32>) -> Vec<bool> {
        let mut reversed: Vec<Arc> = self.arcs.iter().map(|arc| arc.reversed()).collect();
        reversed.sort_unstable();
        reached(self.len(), &reversed, goals)
    }
}

/// A shortest path along sorted arcs that ends with an arc that `is_last` accepts.
pub(crate) fn shortest_path(
    arcs: &[Arc],
    from: u32,
    is_last: impl Fn(Arc) -> bool,
) -> Option<Vec<Arc>> {
    let (mut pending, mut parents) = (VecDeque::from([from]), FxHashMap::<u32, Arc>::default());
    while let Some(state) = pending.pop_front() {
        for &arc in leaving(arcs, state) {
            if is_last(arc) {
                let back = std::iter::successors(Some(arc), |arc| parents.get(&arc.from).copied());
                let mut path: Vec<Arc> = back.collect();
                path.reverse();
                return Some(path);
            } else if arc.to != from && !parents.contains_key(&arc.to) {
                parents.insert(arc.to, arc);
                pending.push_back(arc.to);
            }
        }
    }
    None
}
