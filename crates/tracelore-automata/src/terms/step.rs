//! What a term asks of the rest of a word after one letter.

use super::{Atom, Kind, Terms};
use crate::diagram::{FALSE, Id, TRUE};

impl Terms {
    /// A diagram over the letters whose leaves are `(term for the rest, 0)`.
    pub fn step(&mut self, term: Id) -> Id {
        let node = self.diagrams[term];
        if node.is_leaf() {
            return term;
        }
        self.steps.get(term).unwrap_or_else(|| {
            let step = if node.pair() == (FALSE, TRUE) {
                self.step_atom(node.variable, term)
            } else {
                let atom = self.diagrams.variable(node.variable);
                let [test, high, low] = [atom, node.high, node.low].map(|term| self.step(term));
                self.diagrams.choose(test, high, low)
            };
            self.steps.put(term, step)
        })
    }

    fn step_atom(&mut self, variable: u32, atom: Id) -> Id {
        match self.atom(variable) {
            Atom::Letter => atom,
            Atom::Alive => TRUE,
            Atom::Next(earlier) => {
                let rest = self.saturated(earlier);
                self.diagrams.leaf(rest, 0)
            }
            Atom::Until(left, right) => {
                let rest = self.saturated(variable);
                let rest = self.diagrams.and(rest, self.alive);
                let (rest, left, right) =
                    (self.diagrams.leaf(rest, 0), self.step(left), self.step(right));
                self.diagrams.choose(rest, left, right)
            }
            Atom::Recurs(_) | Atom::Opaque(_) => self.diagrams.leaf(atom, 0),
        }
    }

    /// A variable, or any part of its goal that implies it whatever the letters. Without this,
    /// `a U (b U (c U ...))` would have a state for every set of its untils.
    fn saturated(&mut self, variable: u32) -> Id {
        let atom = self.diagrams.variable(variable);
        let Atom::Until(_, goal) = self.atom(variable) else { return atom };
        let sure = self.whatever_the_letters(goal);
        self.diagrams.or(atom, sure)
    }

    fn whatever_the_letters(&mut self, term: Id) -> Id {
        let node = self.diagrams[term];
        if node.is_leaf() {
            return term;
        }
        self.saturations.get(term).unwrap_or_else(|| {
            let [low, high] = [node.low, node.high].map(|term| self.whatever_the_letters(term));
            let sure = if self.kind_of(node.variable).has(Kind::LETTER) {
                self.diagrams.and(low, high)
            } else {
                let test = self.saturated(node.variable);
                self.diagrams.choose(test, high, low)
            };
            self.saturations.put(term, sure)
        })
    }

    /// Whether the empty word satisfies a term that [`Self::step`] reached on finite words.
    pub fn accepts_empty(&self, term: Id) -> bool {
        self.diagrams.follow(term, |_| false) == TRUE
    }

    /// A safety formula that implies a term without strong operators inside weak ones, and that
    /// holds at some step of every word that satisfies it, when nothing strong is owed any more.
    pub fn safe_part(&mut self, term: Id) -> Id {
        if !self.kind(term).has(Kind::STRONG) {
            return term;
        }
        let mut safe = term;
        for variable in self.diagrams.support(term) {
            let kind = self.kind_of(variable);
            if let Atom::Recurs(goal) = self.atom(variable) {
                let once_more = self.term(Atom::Until(TRUE, goal));
                return self.diagrams.not(once_more);
            } else if kind.has(Kind::STRONG) {
                let atom = self.diagrams.variable(variable);
                let unmet = self.diagrams.fix(safe, variable, false);
                let met = self.diagrams.and(safe, unmet);
                safe = self.diagrams.choose(atom, met, unmet);
            }
        }
        safe
    }
}
