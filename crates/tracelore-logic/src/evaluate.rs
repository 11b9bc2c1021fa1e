//! The meaning of a formula on complete traces and lassos: one backward pass.

use tracelore_log::{Alphabet, Trace};

use crate::{Binary, Formula, Node, Unary};

impl Formula {
    /// The value of every node at one step, given the atoms there and the values at the next
    /// step, if there is one.
    pub fn values_at(
        &self,
        atom: impl Fn(usize) -> bool,
        next: Option<&[bool]>,
        values: &mut Vec<bool>,
    ) {
        values.clear();
        for (index, &node) in self.nodes().iter().enumerate() {
            let later = next.map_or_else(|| holds_for_ever(node), |next| next[index]);
            values.push(match node {
                Node::Constant(value) => value,
                Node::Atom(place) => atom(place as usize),
                Node::Unary(operator, operand) => match operator {
                    Unary::Not => !values[operand.index()],
                    Unary::Next => next.is_some_and(|next| next[operand.index()]),
                    Unary::Eventually => values[operand.index()] || later,
                    Unary::Always => values[operand.index()] && later,
                },
                Node::Binary(operator, left, right) => {
                    let (left, right) = (values[left.index()], values[right.index()]);
                    match operator {
                        Binary::And => left && right,
                        Binary::Or => left || right,
                        Binary::Implies => !left || right,
                        Binary::Iff => left == right,
                        Binary::Until | Binary::WeakUntil => right || left && later,
                        Binary::Release | Binary::StrongRelease => right && (left || later),
                    }
                }
            });
        }
    }

    /// Whether the empty trace satisfies it: atoms, `X`, `F`, `U` and `M` are false there, and
    /// `G`, `W` and `R` true.
    pub fn holds_on_empty(&self) -> bool {
        let mut values: Vec<bool> = Vec::with_capacity(self.size());
        for &node in self.nodes() {
            values.push(match node {
                Node::Constant(value) => value,
                Node::Unary(Unary::Not, operand) => !values[operand.index()],
                Node::Binary(Binary::And, a, b) => values[a.index()] && values[b.index()],
                Node::Binary(Binary::Or, a, b) => values[a.index()] || values[b.index()],
                Node::Binary(Binary::Implies, a, b) => !values[a.index()] || values[b.index()],
                Node::Binary(Binary::Iff, a, b) => values[a.index()] == values[b.index()],
                _ => holds_for_ever(node),
            });
        }
        values[self.root().index()]
    }

    /// Whether a word of `length` steps satisfies it: as a complete trace, or as a lasso if its
    /// loop has a start. `holds(step, atom)` gives the atoms, by their place in [`Self::atoms`].
    pub fn holds(
        &self,
        length: usize,
        loop_start: Option<usize>,
        holds: impl Fn(usize, usize) -> bool,
    ) -> bool {
        if length == 0 {
            return self.holds_on_empty();
        }
        let sweep = |from: usize, mut next: Option<Vec<bool>>| {
            let mut values = Vec::new();
            for step in (from..length).rev() {
                self.values_at(|atom| holds(step, atom), next.as_deref(), &mut values);
                values = next.replace(values).unwrap_or_default();
            }
            next
        };
        // One turn of the loop from the right guess (false for `U`, true for `W`) gives a node's
        // value at the loop's start, once its operands are right. So each turn settles a level.
        let after_end = loop_start.filter(|&start| start < length).map(|start| {
            let mut levels = Vec::with_capacity(self.size());
            for node in self.nodes() {
                let below =
                    node.operands().map(|operand| levels[operand.index()]).max().unwrap_or(0);
                levels.push(below + usize::from(node.is_temporal()));
            }
            let mut guess: Vec<bool> =
                self.nodes().iter().map(|&node| holds_for_ever(node)).collect();
            for level in 0..=levels[self.root().index()] {
                let turned = sweep(start, Some(guess.clone())).unwrap_or_default();
                (0..self.size())
                    .filter(|&node| levels[node] == level)
                    .for_each(|node| guess[node] = turned[node]);
            }
            guess
        });
        sweep(0, after_end).is_some_and(|values| values[self.root().index()])
    }

    /// Whether a complete trace or a lasso satisfies it. A name that the alphabet lacks is false.
    pub fn holds_on(&self, alphabet: &Alphabet, trace: Trace<'_>) -> bool {
        let names: Vec<_> = self.atoms().iter().map(|atom| alphabet.find(atom)).collect();
        let letters = trace.letters();
        self.holds(letters.len(), trace.loop_start(), |step, atom| {
            names[atom].is_some_and(|name| alphabet.holds(letters[step], name))
        })
    }
}

/// Whether an operator is content to wait without end.
fn holds_for_ever(node: Node) -> bool {
    matches!(
        node,
        Node::Unary(Unary::Always, _) | Node::Binary(Binary::WeakUntil | Binary::Release, ..)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(formula: &str, word: &str, loop_start: Option<usize>) -> bool {
        let formula: Formula = formula.parse().unwrap();
        formula
            .holds(word.len(), loop_start, |step, atom| formula.atoms()[atom] == word[step..=step])
    }

    #[test]
    fn next_is_strong_on_complete_traces() {
        assert!(!holds("G(a -> X b)", "aba", None));
        assert!(holds("G(a -> !X!b)", "aba", None));
        assert!(holds("G a & !F a", "", None));
    }

    #[test]
    fn lassos_loop() {
        assert!(holds("G(a -> X b) & GF a", "cba", Some(1)));
        assert!(!holds("GF c", "cba", Some(1)));
        assert!(holds("XG((a | b) W c) & !X((a | b) U c)", "cba", Some(1)));
    }
}
