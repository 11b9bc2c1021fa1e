//! A formula as a flat vector of nodes, children first.

use std::ops::{Index, Not};

/// A node's place in its formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// Its place in [`Formula::nodes`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unary {
    /// `!`
    Not,
    /// `X`, which is strong on complete traces.
    Next,
    /// `F`
    Eventually,
    /// `G`
    Always,
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Binary {
    /// `&`
    And,
    /// `|`
    Or,
    /// `->`
    Implies,
    /// `<->`
    Iff,
    /// `U`
    Until,
    /// `W`
    WeakUntil,
    /// `R`
    Release,
    /// `M`
    StrongRelease,
}

/// One operator or leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    /// `1` or `0`.
    Constant(bool),
    /// An event or proposition, by its place in [`Formula::atoms`].
    Atom(u32),
    /// An operator and its operand.
    Unary(Unary, NodeId),
    /// An operator and its operands.
    Binary(Binary, NodeId, NodeId),
}

impl Node {
    /// Whether the operator looks at other steps.
    pub fn is_temporal(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Node::Unary(Unary::Next | Unary::Eventually | Unary::Always, _)
                | Node::Binary(Until | WeakUntil | Release | StrongRelease, ..)
        )
    }

    /// Its operands, left first.
    pub fn operands(self) -> impl Iterator<Item = NodeId> {
        let operands = match self {
            Node::Constant(_) | Node::Atom(_) => [None, None],
            Node::Unary(_, operand) => [Some(operand), None],
            Node::Binary(_, left, right) => [Some(left), Some(right)],
        };
        operands.into_iter().flatten()
    }
}

/// An LTL formula: a tree in postfix order, so that one loop visits operands before operators.
/// Two formulas are equal when their trees are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula {
    nodes: Vec<Node>,
    atoms: Vec<String>,
}

impl Formula {
    /// `1` or `0`.
    pub fn constant(value: bool) -> Self {
        Self { nodes: vec![Node::Constant(value)], atoms: Vec::new() }
    }

    /// An event or proposition.
    pub fn atom(name: impl Into<String>) -> Self {
        Self { nodes: vec![Node::Atom(0)], atoms: vec![name.into()] }
    }

    /// `operator self`.
    pub fn unary(mut self, operator: Unary) -> Self {
        self.nodes.push(Node::Unary(operator, self.root()));
        self
    }

    /// `self operator right`.
    pub fn binary(mut self, operator: Binary, right: &Formula) -> Self {
        let (left, right) = (self.root(), self.append(right, right.root()));
        self.nodes.push(Node::Binary(operator, left, right));
        self
    }

    /// The conjunction; `1` if there is nothing.
    pub fn all(formulas: impl IntoIterator<Item = Formula>) -> Self {
        let joined = formulas.into_iter().reduce(|a, b| a.binary(Binary::And, &b));
        joined.unwrap_or_else(|| Self::constant(true))
    }

    /// The disjunction; `0` if there is nothing.
    pub fn any(formulas: impl IntoIterator<Item = Formula>) -> Self {
        let joined = formulas.into_iter().reduce(|a, b| a.binary(Binary::Or, &b));
        joined.unwrap_or_else(|| Self::constant(false))
    }

    /// The nodes, operands before their operator.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The ids of [`Self::nodes`].
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The outermost operator.
    pub fn root(&self) -> NodeId {
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// The names that it mentions, in order of first appearance.
    pub fn atoms(&self) -> &[String] {
        &self.atoms
    }

    /// The number of operators and leaves (Göbl 2023, section 3.3.1).
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The formula under a node.
    pub fn subformula(&self, id: NodeId) -> Formula {
        let mut formula = Self { nodes: Vec::new(), atoms: Vec::new() };
        formula.append(self, id);
        formula
    }

    /// The operands of the outermost `&`s, left first; itself if there is none.
    pub fn conjuncts(&self) -> Vec<Formula> {
        let (mut pending, mut conjuncts) = (vec![self.root()], Vec::new());
        while let Some(id) = pending.pop() {
            match self[id] {
                Node::Binary(Binary::And, left, right) => pending.extend([right, left]),
                _ => conjuncts.push(self.subformula(id)),
            }
        }
        conjuncts
    }

    /// Puts a formula in the place of each atom, given by its place in [`Self::atoms`].
    pub fn substitute(&self, replacement: impl FnMut(usize) -> Formula) -> Formula {
        let replacements: Vec<Formula> = (0..self.atoms.len()).map(replacement).collect();
        let mut result = Self { nodes: Vec::new(), atoms: Vec::new() };
        let mut moved: Vec<NodeId> = Vec::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            match node {
                Node::Atom(atom) => {
                    let replacement = &replacements[atom as usize];
                    result.append(replacement, replacement.root());
                }
                _ => result.nodes.push(with_operands(node, |id| moved[id.index()])),
            }
            moved.push(result.root());
        }
        result
    }

    /// Copies a subformula of another formula, which is the run of nodes from its leftmost leaf.
    fn append(&mut self, other: &Formula, id: NodeId) -> NodeId {
        let leftmost = std::iter::successors(Some(id), |&id| other[id].operands().next());
        let (first, offset) = (leftmost.last().unwrap_or(id), self.nodes.len() as u32);
        for &node in &other.nodes[first.index()..=id.index()] {
            let node = match node {
                Node::Atom(atom) => Node::Atom(self.intern(&other.atoms[atom as usize])),
                _ => with_operands(node, |id| NodeId(id.0 - first.0 + offset)),
            };
            self.nodes.push(node);
        }
        self.root()
    }

    fn intern(&mut self, name: &str) -> u32 {
        let known = self.atoms.iter().position(|atom| atom == name);
        known.unwrap_or_else(|| {
            self.atoms.push(name.to_owned());
            self.atoms.len() - 1
        }) as u32
    }
}

fn with_operands(node: Node, moved: impl Fn(NodeId) -> NodeId) -> Node {
    match node {
        Node::Constant(_) | Node::Atom(_) => node,
        Node::Unary(operator, operand) => Node::Unary(operator, moved(operand)),
        Node::Binary(operator, left, right) => Node::Binary(operator, moved(left), moved(right)),
    }
}

impl Index<NodeId> for Formula {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        self.unary(Unary::Not)
    }
}
