//! A formula with its negations pushed down to the names, as both English and assertions state it.

use crate::{Binary, Formula, Node, NodeId, Unary};

/// A subformula, claimed to hold or to fail.
#[derive(Clone, Copy)]
pub(crate) struct Claim<'a> {
    formula: &'a Formula,
    id: NodeId,
    holds: bool,
}

/// What a claim says once its negation is pushed inwards.
pub(crate) enum Shape<'a> {
    Constant(bool),
    Name(&'a str, bool),
    All(Vec<Claim<'a>>),
    Any(Vec<Claim<'a>>),
    If(Claim<'a>, Claim<'a>),
    Iff(Claim<'a>, Claim<'a>),
    /// If `weak`, a complete trace may also end before that step.
    Next {
        what: Claim<'a>,
        steps: usize,
        weak: bool,
    },
    Eventually(Claim<'a>),
    Always(Claim<'a>),
    Until {
        meanwhile: Claim<'a>,
        goal: Claim<'a>,
        optional: bool,
        inclusive: bool,
    },
}

impl<'a> Claim<'a> {
    pub fn of(formula: &'a Formula) -> Self {
        Self { formula, id: formula.root(), holds: true }
    }

    pub fn denied(self) -> Self {
        Self { holds: !self.holds, ..self }
    }

    pub fn shape(self) -> Shape<'a> {
        let Self { id, holds, .. } = self;
        let same = |id| Self { id, ..self };
        match self.formula[id] {
            Node::Constant(value) => Shape::Constant(value == holds),
            Node::Atom(atom) => Shape::Name(&self.formula.atoms()[atom as usize], holds),
            Node::Unary(Unary::Not, inner) => same(inner).denied().shape(),
            Node::Unary(Unary::Next, inner) => {
                let (mut what, mut steps) = (same(inner), 1);
                while let Node::Unary(Unary::Next, inner) = self.formula[what.id] {
                    (what.id, steps) = (inner, steps + 1);
                }
                Shape::Next { what, steps, weak: !holds }
            }
            Node::Unary(operator, inner) if (operator == Unary::Always) == holds => {
                Shape::Always(same(inner))
            }
            Node::Unary(_, inner) => Shape::Eventually(same(inner)),
            Node::Binary(operator @ (Binary::And | Binary::Or), ..) => {
                let (mut pending, mut parts) = (vec![id], Vec::new());
                while let Some(id) = pending.pop() {
                    match self.formula[id] {
                        Node::Binary(inner, left, right) if inner == operator => {
                            pending.extend([right, left]);
                        }
                        _ => parts.push(same(id)),
                    }
                }
                if (operator == Binary::And) == holds {
                    Shape::All(parts)
                } else {
                    Shape::Any(parts)
                }
            }
            Node::Binary(Binary::Implies, left, right) if holds => {
                Shape::If(same(left), same(right))
            }
            Node::Binary(Binary::Implies, left, right) => {
                Shape::All(vec![same(left).denied(), same(right)])
            }
            Node::Binary(Binary::Iff, left, right) => {
                Shape::Iff(Self { id: left, holds: true, ..self }, same(right))
            }
            Node::Binary(operator, left, right) => {
                let optional = matches!(operator, Binary::WeakUntil | Binary::Release) == holds;
                let inclusive =
                    matches!(operator, Binary::Release | Binary::StrongRelease) == holds;
                let (meanwhile, goal) = if inclusive { (right, left) } else { (left, right) };
                Shape::Until { meanwhile: same(meanwhile), goal: same(goal), optional, inclusive }
            }
        }
    }

    /// How many steps it looks ahead, unless there is no bound.
    pub fn depth(self) -> Option<usize> {
        let mut depths: Vec<usize> = Vec::new();
        for &node in self.formula.subformula(self.id).nodes() {
            let is_next = matches!(node, Node::Unary(Unary::Next, _));
            if node.is_temporal() && !is_next {
                return None;
            }
            let below = node.operands().map(|operand| depths[operand.index()]).max();
            depths.push(below.unwrap_or(0) + usize::from(is_next));
        }
        depths.pop()
    }

    /// Whether it is about one step only.
    pub fn is_state(self) -> bool {
        self.depth() == Some(0)
    }

    /// The `a` of `a | X(a | X a)`, and the number of steps that it may take.
    pub fn deadline(self) -> Option<(Self, usize)> {
        let Shape::Any(parts) = self.shape() else { return None };
        let &[goal, rest] = &parts[..] else { return None };
        let Shape::Next { what, steps: 1, weak: false } = rest.shape() else { return None };
        let (last, steps) = what.deadline().unwrap_or((what, 1));
        let stated = |claim: Self| (self.formula.subformula(claim.id), claim.holds);
        (goal.is_state() && stated(goal) == stated(last)).then_some((goal, steps + 1))
    }
}
