//! Rewriting on infinite words, down to one alternation of strong and weak operators.
//!
//! The rules are those of Esparza, Rubio and Sickert, "A simple rewrite system for the
//! normalization of linear temporal logic" (2022). They speak of negation normal form, so
//! substitutions here tell a variable's positive occurrences from its negative ones.

use rustc_hash::FxHashMap;

use super::{Atom, Kind, Terms};
use crate::diagram::{FALSE, Id, TRUE};

/// Gives a variable's replacement where it occurs with a sign; `None` rewrites its operands.
type Rule<'a> = &'a dyn Fn(&mut Terms, u32, bool) -> Option<Id>;

/// An until's variable and operands.
type Until = (u32, Id, Id);

impl Terms {
    /// An equivalent term whose atoms are limits, or have no strong operator inside a weak one.
    pub fn normalise(&mut self, term: Id) -> Id {
        self.compose(term, |terms, variable| {
            let atom = terms.diagrams.variable(variable);
            Some(terms.weak_innermost(atom))
        })
    }

    pub(super) fn simpler_until(&mut self, left: Id, right: Id) -> Option<Id> {
        let goal = self.kind(right);
        if !goal.has(Kind::NOT_EVENTUAL) {
            return Some(right);
        }
        if let Some(limit) = self.limit_in(left).or_else(|| self.limit_in(right)) {
            return Some(self.by_cases(limit, |terms, fix| {
                let (left, right) = (fix(terms, left), fix(terms, right));
                terms.until(left, right)
            }));
        }
        if left == TRUE && !goal.has(Kind::NOT_UNIVERSAL) {
            let broken = self.diagrams.not(right);
            let broken_for_ever = self.recurs(broken);
            return Some(self.diagrams.not(broken_for_ever));
        }
        // An until in the goal can be skipped if the outer one waits wherever it does.
        let (variable, inner_left, inner_right) = self.until_disjunct(right)?;
        let rest = self.diagrams.fix(right, variable, false);
        let atom = self.diagrams.variable(variable);
        let outer_left = self.diagrams.fix(left, variable, false);
        if self.diagrams.implies(inner_left, outer_left) {
            let goal = self.diagrams.or(rest, inner_right);
            return Some(self.until(outer_left, goal));
        }
        (right == atom && self.diagrams.implies(outer_left, inner_left)).then_some(right)
    }

    /// `GF term`.
    fn recurs(&mut self, term: Id) -> Id {
        if self.diagrams[term].is_leaf() || !self.diagrams.spend(1) {
            return term.min(TRUE);
        }
        self.recurrences.get(&term).copied().unwrap_or_else(|| {
            let result = self.simpler_recurs(term).unwrap_or_else(|| self.term(Atom::Recurs(term)));
            self.recurrences.insert(term, result);
            result
        })
    }

    fn simpler_recurs(&mut self, term: Id) -> Option<Id> {
        if let Some(limit) = self.limit_in(term) {
            return Some(self.by_cases(limit, |terms, fix| {
                let term = fix(terms, term);
                terms.recurs(term)
            }));
        }
        let support = self.diagrams.support(term);
        if support.iter().all(|&variable| matches!(self.atom(variable), Atom::Next(_))) {
            let earlier = self.compose(term, |terms, variable| match terms.atom(variable) {
                Atom::Next(variable) => Some(terms.diagrams.variable(variable)),
                _ => None,
            });
            return Some(self.recurs(earlier));
        }
        // From some step on, `F goal` has the value of `GF goal`.
        let settled = self.rewrite(term, &|terms, variable, _| match terms.atom(variable) {
            Atom::Until(TRUE, goal) => Some(terms.recurs(goal)),
            _ => None,
        });
        if settled != term {
            return Some(self.recurs(settled));
        }
        if let Some((variable, _, goal)) = self.until_disjunct(term) {
            let rest = self.diagrams.fix(term, variable, false);
            let reached = self.diagrams.or(rest, goal);
            return Some(self.recurs(reached));
        }
        // A weak until is strong infinitely often, or its left side holds from some step on.
        let (variable, left, right) = self.find_until(term, false)?;
        let weak = self.weak_until(left, right);
        let strong_case = self.replace(term, variable, false, weak);
        let endless_case = self.replace(term, variable, false, FALSE);
        let [strong_case, endless_case, interrupted] =
            [strong_case, endless_case, right].map(|term| self.recurs(term));
        let endless_case = self.diagrams.and_not(endless_case, interrupted);
        Some(self.diagrams.or(strong_case, endless_case))
    }

    /// An equivalent term with no strong operator inside a weak one, limits aside.
    fn weak_innermost(&mut self, term: Id) -> Id {
        if !self.kind(term).has(Kind::STRONG_IN_WEAK) || !self.diagrams.spend(1) {
            return term;
        }
        self.normal_forms.get(&term).copied().unwrap_or_else(|| {
            let result = self.rewrite(term, &|terms, variable, positive| {
                if !terms.kind_of(variable).signed(positive).has(Kind::STRONG_IN_WEAK) {
                    return Some(terms.diagrams.variable(variable));
                }
                let Atom::Until(left, right) = terms.atom(variable) else { return None };
                (!positive).then(|| {
                    let (hold, goal) = (terms.diagrams.not(right), terms.diagrams.not(left));
                    let weak = terms.weak_until_innermost(hold, goal);
                    terms.diagrams.not(weak)
                })
            });
            self.normal_forms.insert(term, result);
            result
        })
    }

    /// [`Self::weak_innermost`] of `hold W goal`.
    fn weak_until_innermost(&mut self, hold: Id, goal: Id) -> Id {
        let normal_weak = |terms: &mut Self, hold, goal| {
            let weak = terms.weak_until(hold, goal);
            terms.weak_innermost(weak)
        };
        let (endless, end) = if self.kind(goal).has(Kind::STRONG) {
            (normal_weak(self, hold, FALSE), self.weak_innermost(goal))
        } else if let Some((variable, left, right)) = self.find_until(hold, true) {
            // The inner goal recurs, which makes its until as good as weak, or it stops coming.
            let weak = self.weak_until(left, right);
            let weakened = self.replace(hold, variable, true, weak);
            let stopped = self.replace(hold, variable, true, FALSE);
            let (recurs, weakened) = (self.recurs(right), normal_weak(self, weakened, goal));
            let stopped = normal_weak(self, stopped, FALSE);
            (self.diagrams.and(recurs, weakened), self.diagrams.or(goal, stopped))
        } else {
            return self.weak_until(hold, goal);
        };
        let hold = self.weak_innermost(hold);
        let ends = self.until(hold, end);
        self.diagrams.or(endless, ends)
    }

    /// Joins the results for both values of a limit, which is the same at every step.
    fn by_cases(
        &mut self,
        limit: u32,
        case: impl Fn(&mut Self, &dyn Fn(&mut Self, Id) -> Id) -> Id,
    ) -> Id {
        let [low, high] = [false, true]
            .map(|value| case(self, &|terms, term| terms.diagrams.fix(term, limit, value)));
        let test = self.diagrams.variable(limit);
        self.diagrams.choose(test, high, low)
    }

    fn limit_in(&mut self, term: Id) -> Option<u32> {
        self.kind(term).has(Kind::LIMIT).then_some(())?;
        let mut support = self.diagrams.support(term).into_iter();
        support.find(|&variable| matches!(self.atom(variable), Atom::Recurs(_)))
    }

    /// An until that alone makes the term true.
    fn until_disjunct(&mut self, term: Id) -> Option<Until> {
        self.kind(term).has(Kind::STRONG).then_some(())?;
        self.diagrams.support(term).into_iter().find_map(|variable| {
            let Atom::Until(left, right) = self.atom(variable) else { return None };
            (self.diagrams.fix(term, variable, true) == TRUE).then_some((variable, left, right))
        })
    }

    /// An until that occurs with this sign, at any depth.
    fn find_until(&mut self, term: Id, positive: bool) -> Option<Until> {
        self.kind(term).has(Kind::STRONG.signed(positive)).then_some(())?;
        let node = self.diagrams[term];
        for sign in [true, false] {
            if !self.occurs(term, sign) {
                continue;
            }
            let mut variable = node.variable;
            while let Atom::Next(earlier) = self.atom(variable) {
                variable = earlier;
            }
            let Atom::Until(left, right) = self.atom(variable) else { break };
            let found = (sign == positive).then_some((variable, left, right));
            let found = found.or_else(|| self.find_until(left, sign == positive));
            if let Some(found) = found.or_else(|| self.find_until(right, sign == positive)) {
                return Some(found);
            }
        }
        self.find_until(node.low, positive).or_else(|| self.find_until(node.high, positive))
    }

    /// Replaces the occurrences of a variable that have one sign, at any depth.
    fn replace(&mut self, term: Id, target: u32, positive: bool, by: Id) -> Id {
        self.rewrite(term, &|terms, variable, sign| {
            if variable == target && sign == positive {
                return Some(by);
            }
            // Atoms are made after their operands.
            (variable <= target).then(|| terms.diagrams.variable(variable))
        })
    }

    fn rewrite(&mut self, term: Id, rule: Rule<'_>) -> Id {
        self.rewrite_signed(term, true, rule, &mut FxHashMap::default())
    }

    fn rewrite_signed(
        &mut self,
        term: Id,
        sign: bool,
        rule: Rule<'_>,
        done: &mut FxHashMap<(Id, bool), Id>,
    ) -> Id {
        if !self.kind(term).has(Kind::STRONG | Kind::WEAK) || !self.diagrams.spend(1) {
            return term;
        }
        if let Some(&known) = done.get(&(term, sign)) {
            return known;
        }
        let node = self.diagrams[term];
        let low = self.rewrite_signed(node.low, sign, rule, done);
        let high = self.rewrite_signed(node.high, sign, rule, done);
        // With the consensus term, the node is monotone in both signs of its variable.
        let mut result = self.diagrams.and(low, high);
        for (positive, branch) in [(true, high), (false, low)] {
            if self.occurs(term, positive) {
                let atom = self.rewrite_atom(node.variable, sign == positive, rule, done);
                let literal = if positive { atom } else { self.diagrams.not(atom) };
                let case = self.diagrams.and(literal, branch);
                result = self.diagrams.or(result, case);
            }
        }
        done.insert((term, sign), result);
        result
    }

    fn rewrite_atom(
        &mut self,
        variable: u32,
        sign: bool,
        rule: Rule<'_>,
        done: &mut FxHashMap<(Id, bool), Id>,
    ) -> Id {
        rule(self, variable, sign).unwrap_or_else(|| match self.atom(variable) {
            Atom::Next(earlier) => {
                let earlier = self.rewrite_atom(earlier, sign, rule, done);
                self.shift(earlier)
            }
            Atom::Until(left, right) => {
                let left = self.rewrite_signed(left, sign, rule, done);
                let right = self.rewrite_signed(right, sign, rule, done);
                self.until(left, right)
            }
            _ => self.diagrams.variable(variable),
        })
    }
}
