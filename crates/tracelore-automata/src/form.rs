//! Every operator as one of three forms, over operands that are diagrams.

use tracelore_logic::{Binary, Node, NodeId, Unary};

use crate::diagram::{Diagrams, FALSE, Id, TRUE};

pub(crate) enum Form {
    /// It looks at this step only, and has this value.
    Now(Id),
    Next(NodeId),
    /// `hold U goal`, or `hold W goal`.
    Until {
        hold: Id,
        goal: Id,
        is_strong: bool,
    },
}

impl Form {
    /// The form of a node, given the values of the atoms and of its operands.
    #[inline]
    pub fn of(
        node: Node,
        diagrams: &mut Diagrams,
        atom: impl Fn(usize) -> Id,
        value: impl Fn(NodeId) -> Id,
    ) -> Self {
        let until = |hold, goal, is_strong| Self::Until { hold, goal, is_strong };
        match node {
            Node::Constant(value) => Self::Now(value.into()),
            Node::Atom(place) => Self::Now(atom(place as usize)),
            Node::Unary(Unary::Not, operand) => Self::Now(diagrams.not(value(operand))),
            Node::Unary(Unary::Next, operand) => Self::Next(operand),
            Node::Unary(Unary::Eventually, operand) => until(TRUE, value(operand), true),
            Node::Unary(Unary::Always, operand) => until(value(operand), FALSE, false),
            Node::Binary(operator, left, right) => {
                let (a, b) = (value(left), value(right));
                match operator {
                    Binary::And => Self::Now(diagrams.and(a, b)),
                    Binary::Or => Self::Now(diagrams.or(a, b)),
                    Binary::Implies => Self::Now(diagrams.choose(a, b, TRUE)),
                    Binary::Iff => {
                        let not_b = diagrams.not(b);
                        Self::Now(diagrams.choose(a, b, not_b))
                    }
                    Binary::Until | Binary::WeakUntil => until(a, b, operator == Binary::Until),
                    Binary::Release | Binary::StrongRelease => {
                        until(b, diagrams.and(a, b), operator == Binary::StrongRelease)
                    }
                }
            }
        }
    }
}
