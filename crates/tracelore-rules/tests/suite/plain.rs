//! Slow, obvious answers, straight from the definitions.

use itertools::Itertools;
use tracelore_automata::{Steps, Traces};
use tracelore_log::{Log, Semantics};
use tracelore_logic::{Binary, Formula, Node, NodeId, Unary};

pub const COMPLETE: Traces = Traces { semantics: Semantics::Complete, steps: Steps::Events };

/// LTLf by recursion. `atom(step, name)` says what is true.
pub fn holds(formula: &Formula, length: usize, atom: &dyn Fn(usize, &str) -> bool) -> bool {
    fn at(
        formula: &Formula,
        id: NodeId,
        step: usize,
        length: usize,
        atom: &dyn Fn(usize, &str) -> bool,
    ) -> bool {
        let value = |id, step| at(formula, id, step, length, atom);
        let until = |left: &dyn Fn(usize) -> bool, right: &dyn Fn(usize) -> bool| {
            (step..length).find(|&later| right(later) || !left(later)).map(right)
        };
        match formula[id] {
            Node::Constant(value) => value,
            Node::Atom(place) => step < length && atom(step, &formula.atoms()[place as usize]),
            Node::Unary(Unary::Not, a) => !value(a, step),
            Node::Unary(Unary::Next, a) => step + 1 < length && value(a, step + 1),
            Node::Unary(Unary::Eventually, a) => (step..length).any(|later| value(a, later)),
            Node::Unary(Unary::Always, a) => (step..length).all(|later| value(a, later)),
            Node::Binary(operator, a, b) => match operator {
                Binary::And => value(a, step) && value(b, step),
                Binary::Or => value(a, step) || value(b, step),
                Binary::Implies => !value(a, step) || value(b, step),
                Binary::Iff => value(a, step) == value(b, step),
                Binary::Until => until(&|i| value(a, i), &|i| value(b, i)) == Some(true),
                Binary::WeakUntil => until(&|i| value(a, i), &|i| value(b, i)) != Some(false),
                Binary::Release => until(&|i| !value(a, i), &|i| !value(b, i)) != Some(true),
                Binary::StrongRelease => until(&|i| !value(a, i), &|i| !value(b, i)) == Some(false),
            },
        }
    }
    at(formula, formula.root(), 0, length, atom)
}

pub fn holds_on(formula: &Formula, trace: &[String]) -> bool {
    holds(formula, trace.len(), &|step, name| trace[step] == name)
}

/// The traces of a log that break a formula.
pub fn violations(formula: &Formula, log: &Log) -> u64 {
    let alphabet = log.alphabet();
    let breaks = |letters: &[tracelore_log::Letter]| {
        !holds(formula, letters.len(), &|step, name| {
            alphabet.true_names(letters[step]).contains(name)
        })
    };
    let variants = log.traces().map(|trace| trace.letters()).counts();
    variants.into_iter().filter(|(letters, _)| breaks(letters)).map(|(_, count)| count as u64).sum()
}

/// Whether one to `most` of the premises imply a formula.
pub fn follows(conclusion: &Formula, premises: &[&Formula], most: usize) -> bool {
    let implies = |some: &[&&Formula]| {
        let all = Formula::all(some.iter().map(|&&premise| premise.clone()));
        COMPLETE.implies(&all, conclusion).unwrap()
    };
    (1..=most).any(|count| premises.iter().combinations(count).any(|some| implies(&some)))
}
