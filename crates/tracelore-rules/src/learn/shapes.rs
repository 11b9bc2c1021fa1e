//! The shapes that rules can take: the library's, and every distinct one that a small grammar of
//! scopes and patterns gives over one, two and three events.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use tracelore_logic::Formula;

use super::shape::Shape;
use crate::{Span, Template, template::VARIABLES};

/// The library's templates for two events, one name for each meaning. Earlier ones win ties, so
/// the positive wordings come first.
const PAIRS: [&str; 17] = [
    "Response",
    "Precedence",
    "Succession",
    "Responded Existence",
    "Co-Existence",
    "Chain Response",
    "Chain Precedence",
    "Chain Succession",
    "Alternate Response",
    "Alternate Precedence",
    "Alternate Succession",
    "Exclusive Choice",
    "Choice",
    "multi-effect",
    "multi-cause",
    "effect-first",
    "one-effect",
];

/// Found as families, for each event at once, so never searched pair by pair.
pub const NEGATIVE: [&str; 3] = ["Not Co-Existence", "Not Response", "Not Chain Response"];

/// What holds from some step on, the same up to the next `e`, and its words.
#[rustfmt::skip]
const PATTERNS: [(&str, &str, &str); 14] = [
    ("F a", "!e U a", "there is {a}"),
    ("G!a", "!a W e", "there is never {a}"),
    ("G(a -> !XF a)", "(a -> !X!(!a W e)) W e", "there is at most one {a}"),
    ("F a & G(a -> !XF a)", "!e U (a & !X!(!a W e))", "there is exactly one {a}"),
    ("G(a -> F b)", "(a -> (!e U b)) W e", "every {a} is followed by {b}"),
    ("!b W a", "!b W (a | e)", "{each b} comes only after {a}"),
    ("G(a -> X b)", "(a -> X b) W e", "every {a} is directly followed by {b}"),
    ("G(a -> !XF b)", "(a -> (!b W e)) W e", "{a} is never followed by {b}"),
    ("F(a & F b)", "!e U (a & (!e U b))", "there is {a} and later {b}"),
    ("F(a & X b)", "!e U (a & X b)", "there is {a} directly followed by {b}"),
    ("F(a | b)", "!e U (a | b)", "there is {a} or {b}"),
    ("F a <-> G!b", "(!e U a) <-> (!b W e)", "there is either {a} or else {b}, never both"),
    ("F a -> F b", "(!e U a) -> (!e U b)", "there is no {a} without {b}"),
    ("F a -> G!b", "(!e U a) -> (!b W e)", "there is never both {a} and {b}"),
];

/// Where a pattern holds. `(P)` is its open form, `(B)` its form up to `e`, and `(Q)` its form up
/// to the next `q`.
#[rustfmt::skip]
const SCOPES: [(&str, &str); 14] = [
    ("G(q -> (P))", "after every {q}, "),
    ("F e -> (B)", "before the first {e}, "),
    ("G(q -> (B))", "after every {q} and until {e} comes, "),
    ("G((q & F e) -> (B))", "between every {q} and the next {e}, "),
    ("!q W (q & (P))", "after the first {q}, "),
    ("F q -> (P)", "in a trace with {q}, "),
    ("F q | (P)", "in a trace without {q}, "),
    ("(B)", "until {e} comes, "),
    ("G(q -> X(Q))", "after every {q} and before it happens again, "),
    ("G((q & XF q) -> X(Q))", "between one {q} and the next, "),
    ("G((q & X r) -> (P))", "after every {q} that is directly followed by {r}, "),
    ("G(q -> G(r -> (P)))", "after {q} and a later {r}, "),
    ("(F q & F r) -> (P)", "in a trace with both {q} and {r}, "),
    ("F(q & F r) -> (Q)", "if {q} is ever followed by {r}, then before the first {q} "),
];

/// Shapes about exact positions or alternating stretches, which no scope gives.
#[rustfmt::skip]
const WHOLE: [(&str, &str); 11] = [
    ("!e U a", "{a} always happens, and {each e} comes only after it"),
    ("G(q -> (!e U a))", "every {q} is followed by {a}, with no {e} in between"),
    ("(!a W q) & G(e -> (!a W q))", "{each a} comes only between {q} and {e}"),
    ("G(q -> X(a & X b))", "every {q} is directly followed by {a} and then directly by {b}"),
    ("G(q -> X(a & F b))", "every {q} is directly followed by {a} and later by {b}"),
    ("G((q & X r) -> XX a)", "whenever {q} is directly followed by {r}, the next event is {a}"),
    ("G((q & X r) -> !XX a)", "whenever {q} is directly followed by {r}, the next event is never {a}"),
    ("G(q -> G(r -> X a))", "after {q}, every {r} is directly followed by {a}"),
    ("G(q -> G(r -> !X a))", "after {q}, {r} is never directly followed by {a}"),
    ("!q & !X q & G(XX q -> (a & X b))", "{q} comes only directly after {a} and {b}, in that order"),
    ("G(q -> XX a)", "the second event after every {q} is {a}"),
];

/// The shapes over two events and over three, no two alike up to renaming.
pub struct Shapes {
    pub pairs: Vec<Arc<Shape>>,
    pub triples: Vec<Arc<Shape>>,
}

pub static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let scoped = PATTERNS.iter().cartesian_product(SCOPES).map(
        |(&(open, bounded, words), (scope, opening))| {
            let to_next = bounded.replace('e', "q");
            // What only forbids is also true of no steps at all.
            let only_forbids =
                bounded.parse::<Formula>().is_ok_and(|pattern| pattern.holds_on_empty());
            let scope = scope.replace("X(Q)", if only_forbids { "!X!(Q)" } else { "X(Q)" });
            let formula = scope.replace('P', open).replace('B', bounded).replace('Q', &to_next);
            (formula, format!("{opening}{words}"))
        },
    );
    let whole = WHOLE.iter().map(|&(formula, sentence)| (formula.to_owned(), sentence.to_owned()));
    let mut generated: Vec<_> = whole
        .chain(scoped)
        .filter_map(|(formula, sentence)| renamed(&formula, &sentence))
        .collect();
    generated.sort_by_key(|template| template.formula.size());

    let named = PAIRS.iter().chain(&NEGATIVE).map(|name| Shape::named(name));
    let generated: Vec<_> = generated.into_iter().map(Shape::generated).collect();
    let distinct = named.chain(generated).unique_by(|shape| shape.meaning());
    let searched = distinct.filter(|shape| !NEGATIVE.contains(&shape.template.name()));
    let (pairs, triples) =
        searched.filter(|shape| shape.arity() > 1).partition(|shape| shape.arity() == 2);
    Shapes { pairs, triples }
});

/// Names the variables `x`, `y`, `z` in the order in which the sentence has them.
fn renamed(formula: &str, sentence: &str) -> Option<Template> {
    let holes = sentence.match_indices('}').map(|(at, _)| &sentence[at - 1..at]);
    let variables: Vec<&str> = holes.unique().collect();
    if variables.len() > 3 {
        return None;
    }
    let (mut formula, mut sentence) = (formula.to_owned(), sentence.to_owned());
    for (old, new) in variables.iter().zip(VARIABLES) {
        formula = formula.replace(old, new);
        sentence = sentence.replace(&format!("{old}}}"), &format!("{new}}}"));
    }
    // A pattern that an event must meet after its scope opens is about that delay.
    let slot = |name| variables.iter().position(|&variable| variable == name);
    let is_awaited = formula.starts_with('G')
        && !sentence.contains("never")
        && (sentence.contains("there is {") || sentence.starts_with("every"));
    let span = slot("q").zip(slot("a")).filter(|_| is_awaited && !sentence.contains(" or {"));
    Some(Template {
        span: span.map(|(from, to)| Span::ToNext(from, to)),
        ..Template::new("", &formula, sentence)
    })
}

/// The bits that say which of the library's templates a rule uses.
pub fn naming_cost(name: &str) -> f64 {
    let rank = PAIRS.iter().chain(&NEGATIVE).position(|known| *known == name);
    5.0 + rank.unwrap_or(0) as f64 / 20.0
}
