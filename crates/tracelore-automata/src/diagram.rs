//! Reduced ordered decision diagrams (Bryant 1986) whose leaves hold pairs of numbers.
//!
//! One structure serves as a guard (its leaves are [`FALSE`] and [`TRUE`]), as a formula up to
//! propositional equivalence, and as all transitions of one state (its leaves name successors).
//! A store lives for one construction, so nothing is ever freed and a new one is nearly free.

use std::ops::Index;

use rustc_hash::FxHashSet;

use crate::limit::{TooLarge, within};

/// A diagram in its store. Equal functions have equal ids, and a node comes after its branches.
pub(crate) type Id = u32;

pub(crate) const FALSE: Id = 0;
pub(crate) const TRUE: Id = 1;

/// The variable of a leaf, after all others.
const LEAF: u32 = u32::MAX;
const FREE: Id = Id::MAX;
const MAX_OPERATIONS: usize = 5_000_000;
/// Operations recurse once per variable.
pub(crate) const MAX_VARIABLES: usize = 2_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub variable: u32,
    pub low: Id,
    pub high: Id,
}

impl Node {
    #[inline]
    pub fn is_leaf(self) -> bool {
        self.variable == LEAF
    }

    /// What a leaf holds.
    #[inline]
    pub fn pair(self) -> (u32, u32) {
        (self.low, self.high)
    }
}

/// Once its budget is spent a store answers [`FALSE`] to everything, so that recursions end
/// without a test at each call. Ask [`Self::check`] before trusting a result.
#[derive(Clone, Debug)]
pub(crate) struct Diagrams {
    nodes: Vec<Node>,
    /// Open addressing, at most half full.
    unique: Vec<Id>,
    /// Operands and result, by the hash of the operands; a newer entry overwrites.
    cache: Vec<([Id; 3], Id)>,
    operations: usize,
}

impl Default for Diagrams {
    fn default() -> Self {
        let (nodes, unique) = (Vec::with_capacity(64), vec![FREE; 128]);
        let mut diagrams = Self { nodes, unique, cache: Vec::new(), operations: 0 };
        diagrams.leaf(FALSE, 0);
        diagrams.leaf(TRUE, 0);
        diagrams
    }
}

#[inline]
fn slot([a, b, c]: [u32; 3], slots: usize) -> usize {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32 ^ u64::from(c)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (mixed >> 32) as usize & (slots - 1)
}

impl Diagrams {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn check(&self) -> Result<(), TooLarge> {
        within(self.operations.max(self.nodes.len()), MAX_OPERATIONS, "decision-diagram operations")
    }

    /// Charges outside work to the budget, and tells whether any is left.
    #[inline]
    pub fn spend(&mut self, operations: usize) -> bool {
        self.operations = self.operations.saturating_add(operations);
        self.operations <= MAX_OPERATIONS
    }

    #[inline]
    pub fn leaf(&mut self, first: u32, second: u32) -> Id {
        self.intern(Node { variable: LEAF, low: first, high: second })
    }

    /// The variable must come before all those of the branches.
    #[inline]
    pub fn branch(&mut self, variable: u32, low: Id, high: Id) -> Id {
        if low == high { low } else { self.intern(Node { variable, low, high }) }
    }

    pub fn variable(&mut self, variable: u32) -> Id {
        self.branch(variable, FALSE, TRUE)
    }

    #[inline]
    fn find(&self, node: Node) -> usize {
        let mut place = slot([node.variable, node.low, node.high], self.unique.len());
        while self.unique[place] != FREE && self[self.unique[place]] != node {
            place = (place + 1) & (self.unique.len() - 1);
        }
        place
    }

    fn intern(&mut self, node: Node) -> Id {
        let place = self.find(node);
        if self.unique[place] != FREE {
            return self.unique[place];
        }
        let id = self.nodes.len() as Id;
        self.unique[place] = id;
        self.nodes.push(node);
        if self.nodes.len() * 2 > self.unique.len() {
            self.unique = vec![FREE; self.unique.len() * 4];
            for id in 0..=id {
                let place = self.find(self[id]);
                self.unique[place] = id;
            }
        }
        id
    }

    #[inline]
    fn cached(&mut self, key: [Id; 3], compute: impl FnOnce(&mut Self) -> Id) -> Id {
        let wanted = self.unique.len().min(1 << 20);
        if self.cache.len() < wanted {
            self.cache = vec![([FREE; 3], FREE); wanted];
        }
        let (known, result) = self.cache[slot(key, self.cache.len())];
        if known == key {
            return result;
        }
        if !self.spend(1) {
            return FALSE;
        }
        let result = compute(self);
        let place = slot(key, self.cache.len());
        self.cache[place] = (key, result);
        result
    }

    /// The branches for a variable that does not come after the diagram's first.
    #[inline]
    pub fn branches(&self, id: Id, variable: u32) -> (Id, Id) {
        if self[id].variable == variable { self[id].pair() } else { (id, id) }
    }

    /// If-then-else. Leaves `(formula, 0)` are combined by their formulas.
    #[inline]
    pub fn choose(&mut self, test: Id, then: Id, otherwise: Id) -> Id {
        let then = if then == test { TRUE } else { then };
        let otherwise = if otherwise == test { FALSE } else { otherwise };
        match test {
            TRUE => then,
            FALSE => otherwise,
            _ if then == otherwise => then,
            _ if then == TRUE && otherwise == FALSE => test,
            _ => self.choose_below([test, then, otherwise]),
        }
    }

    fn choose_below(&mut self, operands: [Id; 3]) -> Id {
        self.cached(operands, |this| {
            let variable = operands.iter().map(|&id| this[id].variable).fold(LEAF, u32::min);
            let [test, then, otherwise] = operands.map(|id| this.branches(id, variable));
            let low = this.choose(test.0, then.0, otherwise.0);
            if variable == LEAF {
                return this.leaf(low, 0);
            }
            let high = this.choose(test.1, then.1, otherwise.1);
            this.branch(variable, low, high)
        })
    }

    #[inline]
    pub fn not(&mut self, id: Id) -> Id {
        self.choose(id, FALSE, TRUE)
    }

    #[inline]
    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.choose(a.min(b), a.max(b), FALSE)
    }

    #[inline]
    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.choose(a.min(b), TRUE, a.max(b))
    }

    #[inline]
    pub fn and_not(&mut self, a: Id, b: Id) -> Id {
        self.choose(b, FALSE, a)
    }

    pub fn implies(&mut self, a: Id, b: Id) -> bool {
        a == FALSE || b == TRUE || a != TRUE && b != FALSE && self.choose(a, b, TRUE) == TRUE
    }

    /// The diagram whose leaves pair the ids of the leaves of two.
    pub fn zip(&mut self, a: Id, b: Id) -> Id {
        let variable = self[a].variable.min(self[b].variable);
        if variable == LEAF {
            return self.leaf(a, b);
        }
        self.cached([a, b, FREE], |this| {
            let (a, b) = (this.branches(a, variable), this.branches(b, variable));
            let (low, high) = (this.zip(a.0, b.0), this.zip(a.1, b.1));
            this.branch(variable, low, high)
        })
    }

    /// Gives one variable a value.
    pub fn fix(&mut self, id: Id, variable: u32, value: bool) -> Id {
        let node = self[id];
        if node.variable >= variable {
            let (low, high) = self.branches(id, variable);
            return if value { high } else { low };
        }
        self.cached([FREE - 1 - Id::from(value), id, variable], |this| {
            let low = this.fix(node.low, variable, value);
            let high = this.fix(node.high, variable, value);
            this.branch(node.variable, low, high)
        })
    }

    /// The leaf that a valuation leads to.
    #[inline]
    pub fn follow(&self, mut id: Id, mut value: impl FnMut(u32) -> bool) -> Id {
        while !self[id].is_leaf() {
            id = if value(self[id].variable) { self[id].high } else { self[id].low };
        }
        id
    }

    /// Each leaf, with the true variables of the first valuation that leads to it, where false
    /// comes before true.
    pub fn leaves(&self, id: Id) -> impl Iterator<Item = (Id, Vec<u32>)> {
        let (mut pending, mut seen) = (vec![(id, Vec::new())], FxHashSet::default());
        std::iter::from_fn(move || {
            loop {
                let (id, trues) = pending.pop()?;
                let node = self[id];
                match (seen.insert(id), node.is_leaf()) {
                    (false, _) => {}
                    (true, true) => return Some((id, trues)),
                    (true, false) => pending.extend([
                        (node.high, [&trues[..], &[node.variable]].concat()),
                        (node.low, trues),
                    ]),
                }
            }
        })
    }

    /// The variables that a diagram tests, in order.
    pub fn support(&self, id: Id) -> Vec<u32> {
        // Branches come before their node, so the largest pending id is never met again.
        let (mut pending, mut last) = (std::collections::BinaryHeap::from([id]), FREE);
        let mut variables = Vec::new();
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut last, id) != id && !self[id].is_leaf() {
                variables.push(self[id].variable);
                pending.extend([self[id].low, self[id].high]);
            }
        }
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// A value for every node, by id, from the values of its branches.
    pub fn fold<T>(&self, mut value: impl FnMut(Node, &[T]) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            values.push(value(node, &values));
        }
        values
    }

    /// Copies all diagrams of another store, with new leaves. Gives their ids here.
    pub fn import(&mut self, other: &Self, leaf: impl Fn(u32, u32) -> (u32, u32)) -> Vec<Id> {
        other.fold(|node, ids: &[Id]| {
            if node.is_leaf() {
                let (first, second) = leaf(node.low, node.high);
                return self.leaf(first, second);
            }
            self.branch(node.variable, ids[node.low as usize], ids[node.high as usize])
        })
    }
}

impl Index<Id> for Diagrams {
    type Output = Node;

    #[inline]
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl AsRef<Diagrams> for Diagrams {
    fn as_ref(&self) -> &Diagrams {
        self
    }
}
