//! The most readable way to write a formula: the one that the prior finds cheapest, among all
//! that differ by where negations stand and by which side of `->` a condition is on.

use crate::prior::{Place, cost_at};
use crate::term::{Symbol, Symbol::*, Term};

/// Longer disjunctions are not tried as implications, which would take 2^n tries.
const MAX_SPLIT: usize = 6;

/// `finite` says that `X` is strong, so that `!X a` is not `X!a`.
pub fn readable(term: &Term, finite: bool) -> Term {
    cheapest(&forms(term, finite)[0], Place::ROOT).clone()
}

/// Ways to write a term, then ways to write its negation. Neither list is empty.
type Forms = [Vec<Term>; 2];

fn cheapest(terms: &[Term], place: Place) -> &Term {
    // Whole hundredths, so that rounding does not break ties.
    let price = |term: &&Term| (100.0 * cost_at(place, term, 1.0)).round() as u32;
    terms.iter().min_by_key(price).expect("every term has a form")
}

fn unary(operator: Symbol, operand: &[Term]) -> Term {
    cheapest(operand, Place::first(operator)).clone().under(operator)
}

fn binary(operator: Symbol, left: &[Term], right: &[Term]) -> Term {
    let left = cheapest(left, Place::first(operator)).clone();
    left.join(operator, cheapest(right, Place::second(operator)))
}

fn chain<'a>(operator: Symbol, items: impl Iterator<Item = &'a Vec<Term>>) -> Vec<Term> {
    items.cloned().reduce(|left, right| vec![binary(operator, &left, &right)]).unwrap_or_default()
}

fn forms(term: &Term, finite: bool) -> Forms {
    let operands = || {
        let (left, right) = term.operands();
        (forms(&left, finite), forms(&right, finite))
    };
    let operand = || forms(&term.operands().0, finite);
    let [plain, negated]: Forms = match term.root() {
        Atom(_) => [vec![term.clone()], vec![]],
        Not => {
            let [plain, negated] = operand();
            return [negated, plain];
        }
        Next if finite => [vec![unary(Next, &operand()[0])], vec![]],
        root @ (Next | Eventually | Always) => {
            let [plain, negated] = operand();
            [vec![unary(root, &plain)], vec![unary(dual(root), &negated)]]
        }
        root @ (Until | WeakUntil) => {
            let (left, right) = operands();
            let neither = [binary(And, &right[1], &left[1])];
            [vec![binary(root, &left[0], &right[0])], vec![binary(dual(root), &right[1], &neither)]]
        }
        Iff => {
            let (left, right) = operands();
            [0, 1].map(|sign| {
                let both = |side: usize| (&left[side], &right[side ^ sign]);
                let orders =
                    |(a, b): (&Vec<Term>, &Vec<Term>)| [binary(Iff, a, b), binary(Iff, b, a)];
                [both(0), both(1)].into_iter().flat_map(orders).collect()
            })
        }
        root @ (And | Or | Implies) => {
            let mut items = Vec::new();
            disjuncts(term, root == And, &mut items);
            items.sort_by_key(|item| (item.0.iter().filter(|&&s| s > Not).count(), item.atoms()));
            let items: Vec<Forms> = items.iter().map(|item| forms(item, finite)).collect();
            let (any, none) = (disjunction(&items), chain(And, items.iter().map(|item| &item[1])));
            if root == And { [none, any] } else { [any, none] }
        }
    };
    let with_negation = |direct: &[Term], opposite: &[Term]| {
        let negation = (!opposite.is_empty()).then(|| unary(Not, opposite));
        direct.iter().cloned().chain(negation).collect()
    };
    [with_negation(&plain, &negated), with_negation(&negated, &plain)]
}

fn dual(operator: Symbol) -> Symbol {
    match operator {
        Eventually => Always,
        Always => Eventually,
        Until => WeakUntil,
        WeakUntil => Until,
        other => other,
    }
}

/// Collects the terms whose disjunction is the term, or its negation.
fn disjuncts(term: &Term, negated: bool, items: &mut Vec<Term>) {
    match (term.root(), negated) {
        (Not, _) => disjuncts(&term.operands().0, !negated, items),
        (Or | Implies, false) | (And, true) => {
            let (left, right) = term.operands();
            disjuncts(&left, negated || term.root() == Implies, items);
            disjuncts(&right, negated, items);
        }
        (_, true) => items.push(term.clone().under(Not)),
        (_, false) => items.push(term.clone()),
    }
}

fn disjunction(items: &[Forms]) -> Vec<Term> {
    let mut ways = chain(Or, items.iter().map(|item| &item[0]));
    let splits = if items.len() <= MAX_SPLIT { (1 << items.len()) - 1 } else { 0 };
    for conditions in 1..splits {
        let side = |negated: usize| {
            let chosen =
                items.iter().enumerate().filter(move |(at, _)| conditions >> at & 1 == negated);
            chosen.map(move |(_, item)| &item[negated])
        };
        ways.push(binary(Implies, &chain(And, side(1)), &chain(Or, side(0))));
    }
    ways
}
