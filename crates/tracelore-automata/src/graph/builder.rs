//! Exploring a graph from its start.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Graph;
use crate::diagram::{Diagrams, Id};
use crate::limit::{MAX_STATES, TooLarge, within};

/// Numbers states, which the caller knows by keys, as their transitions are copied in.
pub(crate) struct Builder<K> {
    keys: IndexSet<K, FxBuildHasher>,
    diagrams: Diagrams,
    roots: Vec<Id>,
    /// For each node of the source, the era in which it was last copied, and its copy.
    copies: Vec<(u32, Id)>,
    era: u32,
}

impl<K: Copy + Eq + Hash> Builder<K> {
    pub fn new(start: K) -> Self {
        let mut keys = IndexSet::with_capacity_and_hasher(14, FxBuildHasher);
        keys.insert(start);
        let roots = Vec::with_capacity(16);
        Self { keys, diagrams: Diagrams::default(), roots, copies: Vec::new(), era: 1 }
    }

    /// Adds states that the start may not reach.
    pub fn include(&mut self, keys: impl IntoIterator<Item = K>) {
        self.keys.extend(keys);
    }

    /// The next state that needs its transitions.
    pub fn pending(&self) -> Option<K> {
        self.keys.get_index(self.roots.len()).copied()
    }

    /// Call it when the source's leaves are about to mean something else.
    pub fn forget(&mut self) {
        self.era += 1;
    }

    /// Gives the pending state a diagram of the source, whose leaves `edge` turns into a successor
    /// and a label.
    pub fn add<S: AsRef<Diagrams>>(
        &mut self,
        source: &mut S,
        root: Id,
        mut edge: impl FnMut(&mut S, (u32, u32)) -> (K, u32),
    ) -> Result<(), TooLarge> {
        self.copies.resize(source.as_ref().nodes().len(), (0, 0));
        let root = self.copy(source, root, &mut edge);
        self.roots.push(root);
        within(self.keys.len(), MAX_STATES, "states")?;
        self.diagrams.check()
    }

    fn copy<S: AsRef<Diagrams>>(
        &mut self,
        source: &mut S,
        id: Id,
        edge: &mut impl FnMut(&mut S, (u32, u32)) -> (K, u32),
    ) -> Id {
        if self.copies[id as usize].0 != self.era {
            self.diagrams.spend(1);
            let node = source.as_ref()[id];
            let copy = if node.is_leaf() {
                let (key, label) = edge(source, node.pair());
                self.diagrams.leaf(self.keys.insert_full(key).0 as u32, label)
            } else {
                let low = self.copy(source, node.low, edge);
                let high = self.copy(source, node.high, edge);
                self.diagrams.branch(node.variable, low, high)
            };
            self.copies[id as usize] = (self.era, copy);
        }
        self.copies[id as usize].1
    }

    /// The graph, and the key of each state.
    pub fn finish(self) -> Result<(Graph, Vec<K>), TooLarge> {
        Ok((Graph::new(self.diagrams, self.roots)?, self.keys.into_iter().collect()))
    }
}
