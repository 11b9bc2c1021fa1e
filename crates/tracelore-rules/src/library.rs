//! The named templates: Declare, Yang and Evans (2004), Dwyer et al. (1999), and rules about sets.

use std::sync::{Arc, LazyLock};

use tracelore_log::text::did_you_mean;

use crate::{Span, Template};

const AHEAD: Option<Span> = Some(Span::ToNext(0, 1));
const BACK: Option<Span> = Some(Span::FromLatest(0, 1));

type Row = (&'static str, &'static str, &'static str, Option<Span>);

#[rustfmt::skip]
const DECLARE: &[Row] = &[
    ("Init", "x", "every trace starts with {x}", None),
    ("End", "F(x & !X 1)", "every trace ends with {x}", None),
    ("Choice", "F x | F y", "every trace has {x} or {y}", None),
    ("Exclusive Choice", "F x <-> G!y", "every trace has either {x} or else {y}, never both", None),
    ("Responded Existence", "F x -> F y", "a trace with {x} also has {y}", None),
    ("Co-Existence", "F x <-> F y", "a trace has {x} if and only if it has {y}", None),
    ("Response", "G(x -> F y)", "every {x} is eventually followed by {y}", AHEAD),
    ("Precedence", "!y W x", "{each y} comes only after {x}", BACK),
    ("Succession", "G(x -> F y) & (!y W x)", "every {x} is eventually followed by {y}, which never comes first", AHEAD),
    ("Alternate Response", "G(x -> X(!x U y))", "every {x} is followed by {y} before it happens again", AHEAD),
    ("Alternate Precedence", "(!y W x) & G(y -> !X!(!y W x))", "{y} comes only after {x}, and at most once each time", BACK),
    ("Alternate Succession", "G(x -> X(!x U y)) & (!y W x) & G(y -> !X!(!y W x))", "every {x} is followed by one {y}, and the two take turns", AHEAD),
    ("Chain Response", "G(x -> X y)", "every {x} is directly followed by {y}", AHEAD),
    ("Chain Precedence", "!y & G(X y -> x)", "{each y} comes only directly after {x}", BACK),
    ("Chain Succession", "!y & G(x <-> X y)", "every {x} is directly followed by {y}, which comes at no other time", AHEAD),
    ("Not Co-Existence", "F x -> G!y", "a trace with {x} never has {y}", None),
    ("Not Responded Existence", "F x -> G!y", "a trace with {x} never has {y}", None),
    ("Not Response", "G(x -> !XF y)", "after {x}, there is never {y}", None),
    ("Not Precedence", "G(x -> !XF y)", "after {x}, there is never {y}", None),
    ("Not Succession", "G(x -> !XF y)", "after {x}, there is never {y}", None),
    ("Not Chain Response", "G(x -> !X y)", "directly after {x}, there is never {y}", None),
    ("Not Chain Precedence", "G(x -> !X y)", "directly after {x}, there is never {y}", None),
    ("Not Chain Succession", "G(x -> !X y)", "directly after {x}, there is never {y}", None),
];

#[rustfmt::skip]
const OTHERS: &[Row] = &[
    // Yang and Evans; their eighth is Response.
    ("alternating", "G(x -> X(!x U y)) & (!y W x) & G(y -> !X!(!y W x))", "every {x} is followed by one {y}, and the two take turns", AHEAD),
    ("multi-effect", "G(x -> X(!x U y)) & (!y W x)", "every {x} is followed by one or more {y}, which never comes first", AHEAD),
    ("multi-cause", "G(x -> F y) & (!y W x) & G(y -> !X!(!y W x))", "every run of one or more {x} is followed by one {y}, which comes at no other time", AHEAD),
    ("effect-first", "G(x -> X(!x U y)) & G(y -> !X!(!y W x))", "{x} and {y} take turns, ending with the second", AHEAD),
    ("cause-first", "G(x -> F y) & (!y W x)", "every {x} is eventually followed by {y}, which never comes first", AHEAD),
    ("one-cause", "G(x -> X(!x U y))", "every {x} is followed by {y} before it happens again", AHEAD),
    ("one-effect", "G(x -> F y) & G(y -> !X!(!y W x))", "every {x} is followed by {y}, which then waits for the next", AHEAD),
    // Dwyer et al.; globally, their absence, existence, precedence and response are Declare's.
    ("absence-before", "F y -> (!x U y)", "before the first {y}, there is never {x}", None),
    ("absence-after", "G(y -> G!x)", "from {y} on, there is never {x}", None),
    ("absence-between", "G((y & !z & F z) -> (!x U z))", "between {y} and the next {z}, there is never {x}", None),
    ("absence-until", "G((y & !z) -> (!x W z))", "from {y} until {z}, there is never {x}", None),
    ("existence-before", "!y W (x & !y)", "before the first {y}, there is {x}", BACK),
    ("existence-after", "G!y | F(y & F x)", "from the first {y} on, there is {x}", None),
    ("existence-between", "G((y & !z) -> (!z W (x & !z)))", "between {y} and the next {z}, there is {x}", Some(Span::ToNext(1, 0))),
    ("existence-until", "G((y & !z) -> (!z U (x & !z)))", "every {y} is followed by {x} before any {z}", Some(Span::ToNext(1, 0))),
    ("universality", "G x", "every step has {x}", None),
    ("universality-before", "F y -> (x U y)", "before the first {y}, every step has {x}", None),
    ("universality-after", "G(y -> G x)", "from {y} on, every step has {x}", None),
    ("universality-between", "G((y & !z & F z) -> (x U z))", "between {y} and the next {z}, every step has {x}", None),
    ("universality-until", "G((y & !z) -> (x W z))", "from {y} until {z}, every step has {x}", None),
    ("precedence-before", "F z -> (!y U (x | z))", "before the first {z}, {y} comes only after {x}", BACK),
    ("precedence-after", "G!z | F(z & (!y W x))", "after some {z}, if there is one, {y} comes only after {x}", BACK),
    ("precedence-between", "G((z & !w & F w) -> (!y U (x | w)))", "between {z} and the next {w}, {y} comes only after {x}", BACK),
    ("precedence-until", "G((z & !w) -> (!y W (x | w)))", "from {z} until {w}, {y} comes only after {x}", BACK),
    ("response-before", "F z -> ((x -> (!z U (y & !z))) U z)", "before the first {z}, every {x} is followed by {y}", AHEAD),
    ("response-after", "G(z -> G(x -> F y))", "from {z} on, every {x} is eventually followed by {y}", AHEAD),
    ("response-between", "G((z & !w & F w) -> ((x -> (!w U (y & !w))) U w))", "between {z} and the next {w}, every {x} is followed by {y}", AHEAD),
    ("response-until", "G((z & !w) -> ((x -> (!w U (y & !w))) W w))", "from {z} until {w}, every {x} is followed by {y}", AHEAD),
    // Most useful with a set of events in a slot.
    ("one-of", "F x", "every trace has {x}", None),
    ("exactly-one-of", "F x & G(x -> !XF x)", "every trace has exactly one {x}", None),
    ("at-most-one-of", "G(x -> !XF x)", "a trace has at most one {x}", None),
    ("last", "G(x -> !X 1)", "nothing comes after {x}", None),
    ("next-or-end", "G(x -> !X!y)", "every {x} is directly followed by {y}, or ends the trace", AHEAD),
    ("only-after", "G(x -> !XF!y)", "after {x}, there is nothing but {y}", None),
    ("only-before", "y W x", "until the first {x}, there is nothing but {y}", None),
];

/// The highest `N` of `ExistenceN`, `AbsenceN` and `ExactlyN`.
const MAX_COUNT: usize = 50;

static LIBRARY: LazyLock<Vec<Arc<Template>>> = LazyLock::new(|| {
    let rows = |rows: &'static [Row], is_declare| {
        rows.iter().map(move |&(name, formula, sentence, span)| Template {
            span,
            is_declare,
            ..Template::new(name, formula, sentence)
        })
    };
    let counts = ["Existence", "Absence", "Exactly"]
        .into_iter()
        .flat_map(|kind| (1..=2).filter_map(move |count| counting(kind, count)));
    counts.chain(rows(DECLARE, true)).chain(rows(OTHERS, false)).map(Arc::new).collect()
});

/// All named templates. Those that count stand here for 1 and 2; [`Template::named`] has the rest.
pub fn library() -> &'static [Arc<Template>] {
    &LIBRARY
}

fn counting(kind: &str, count: usize) -> Option<Template> {
    let times = |count: usize| match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    };
    let at_least =
        |count: usize| (1..count).fold("F x".to_owned(), |rest, _| format!("F(x & X{rest})"));
    let fewer_than = |count: usize| match count {
        1 => "G!x".to_owned(),
        _ => format!("G(x -> !X{})", at_least(count - 1)),
    };
    let (formula, sentence) = match (kind, count) {
        (_, 0) => return None,
        ("Existence", _) => (at_least(count), format!("happens at least {}", times(count))),
        ("Absence", 1) => (fewer_than(1), "is always absent".to_owned()),
        ("Absence", _) => (fewer_than(count), format!("happens at most {}", times(count - 1))),
        _ => (
            format!("{} & {}", at_least(count), fewer_than(count + 1)),
            format!("happens exactly {}", times(count)),
        ),
    };
    let template =
        Template::new(format!("{kind}{count}"), &formula, format!("{{each x}} {sentence}"));
    Some(Template { is_declare: true, ..template })
}

/// No template has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no template `{0}`{hint}", hint = did_you_mean(.0, library().iter().map(|template| template.name())))]
pub struct UnknownTemplate(pub String);

impl Template {
    /// The library's template of this name, in any letter case and with or without spaces and
    /// hyphens. `Existence`, `Absence` and `Exactly` take a number, 1 by default.
    pub fn named(name: &str) -> Result<Arc<Template>, UnknownTemplate> {
        let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let wanted = letters(name);
        let counted = |kind: &str| {
            let number = wanted.strip_prefix(&kind.to_lowercase())?;
            let count = if number.is_empty() { 1 } else { number.parse().ok()? };
            (count <= MAX_COUNT).then(|| counting(kind, count))?.map(Arc::new)
        };
        let known = library().iter().find(|template| letters(&template.name) == wanted).cloned();
        known
            .or_else(|| ["Existence", "Absence", "Exactly"].into_iter().find_map(counted))
            .ok_or_else(|| UnknownTemplate(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_forgiving_and_mistakes_get_a_hint() {
        assert_eq!(Template::named("chain-response").unwrap().name(), "Chain Response");
        assert_eq!(Template::named("Absence4").unwrap().sentence(), "x happens at most 3 times.");
        assert!(Template::named("Precedense").unwrap_err().to_string().contains("`Precedence`"));
        assert!(Template::named("Existence0").is_err() && Template::named("Exactly999").is_err());
    }

    #[test]
    fn sentences_and_formulas_use_the_same_variables() {
        for template in library() {
            let mut atoms = template.formula.atoms().to_vec();
            atoms.sort_by_key(|atom| atom.replace('w', "~"));
            assert_eq!(atoms, template.variables(), "{}", template.name);
            assert!(
                atoms.iter().all(|atom| template.sentence.contains(&format!("{atom}}}"))),
                "{}",
                template.name
            );
        }
    }
}
