//! Formulas as the search handles them: a few bytes each, over numbered atoms.

use tracelore_logic::{Binary, Formula, Node, Unary};

/// An atom or operator. `R` and `M` are left out: they are negated `U` and `W`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Atom(u8),
    Not,
    Next,
    Eventually,
    Always,
    And,
    Or,
    Implies,
    Iff,
    Until,
    WeakUntil,
}

use Symbol::*;

pub const UNARY: [Symbol; 4] = [Not, Next, Eventually, Always];
pub const BINARY: [Symbol; 6] = [And, Or, Implies, Iff, Until, WeakUntil];

impl Symbol {
    pub fn arity(self) -> usize {
        match self {
            Atom(_) => 0,
            Not | Next | Eventually | Always => 1,
            _ => 2,
        }
    }
}

/// Symbols in postfix order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub Vec<Symbol>);

impl Term {
    pub fn literal(atom: usize, holds: bool) -> Self {
        let atom = Self(vec![Atom(atom as u8)]);
        if holds { atom } else { atom.under(Not) }
    }

    /// `operator self`.
    pub fn under(mut self, operator: Symbol) -> Self {
        if operator == Not && self.root() == Not {
            self.0.pop();
        } else {
            self.0.push(operator);
        }
        self
    }

    /// `self operator right`.
    pub fn join(mut self, operator: Symbol, right: &Term) -> Self {
        self.0.extend(&right.0);
        self.0.push(operator);
        self
    }

    pub fn root(&self) -> Symbol {
        self.0[self.0.len() - 1]
    }

    /// The first and the last operand of its root, which must be an operator.
    pub fn operands(&self) -> (Term, Term) {
        let below = &self.0[..self.0.len() - 1];
        let (mut start, mut missing) = (below.len(), 1);
        while missing > 0 {
            start -= 1;
            missing = missing + below[start].arity() - 1;
        }
        let first = if start == 0 { below } else { &below[..start] };
        (Term(first.to_vec()), Term(below[start..].to_vec()))
    }

    /// One bit for each atom that it mentions.
    pub fn atoms(&self) -> u64 {
        self.0
            .iter()
            .fold(0, |set, &symbol| if let Atom(atom) = symbol { set | 1 << atom } else { set })
    }

    /// Whether every step can break it, so that what it saves grows with a trace's length.
    pub fn is_lasting(&self) -> bool {
        match self.root() {
            Always => true,
            Next | And => {
                let (left, right) = self.operands();
                left.is_lasting() || right.is_lasting()
            }
            _ => false,
        }
    }

    pub fn formula(&self, names: &[String]) -> Formula {
        let mut stack: Vec<Formula> = Vec::new();
        for &symbol in &self.0 {
            let mut operands = stack.split_off(stack.len() - symbol.arity());
            let right = operands.split_off(operands.len().min(1));
            let mut left = || operands.remove(0);
            stack.push(match symbol {
                Atom(atom) => Formula::atom(&names[usize::from(atom)]),
                Not => !left(),
                Next => left().unary(Unary::Next),
                Eventually => left().unary(Unary::Eventually),
                Always => left().unary(Unary::Always),
                And => left().binary(Binary::And, &right[0]),
                Or => left().binary(Binary::Or, &right[0]),
                Implies => left().binary(Binary::Implies, &right[0]),
                Iff => left().binary(Binary::Iff, &right[0]),
                Until => left().binary(Binary::Until, &right[0]),
                WeakUntil => left().binary(Binary::WeakUntil, &right[0]),
            });
        }
        stack.remove(0)
    }

    /// A term that costs as much to write as the formula. It does not mean the same.
    pub fn outline(formula: &Formula) -> Self {
        let symbol = |node: &Node| match *node {
            Node::Constant(_) | Node::Atom(_) => Atom(0),
            Node::Unary(Unary::Not, _) => Not,
            Node::Unary(Unary::Next, _) => Next,
            Node::Unary(Unary::Eventually, _) => Eventually,
            Node::Unary(Unary::Always, _) => Always,
            Node::Binary(Binary::And, ..) => And,
            Node::Binary(Binary::Or, ..) => Or,
            Node::Binary(Binary::Implies, ..) => Implies,
            Node::Binary(Binary::Iff, ..) => Iff,
            Node::Binary(Binary::Until | Binary::StrongRelease, ..) => Until,
            Node::Binary(Binary::WeakUntil | Binary::Release, ..) => WeakUntil,
        };
        Self(formula.nodes().iter().map(symbol).collect())
    }
}

/// The places of a set's bits, lowest first.
pub fn members(mut set: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
