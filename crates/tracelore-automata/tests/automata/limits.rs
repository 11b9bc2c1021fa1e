//! Large formulas: those with small automata get them, and the others a refusal.

use itertools::Itertools;
use tracelore_automata::{
    Finite, Machine, Models, Notation, Parity, Steps, Traces, asymptotic_density,
};
use tracelore_log::Semantics;
use tracelore_logic::{Binary, Formula, Unary};

use crate::{parse, random_formulas};

fn joined(count: usize, operator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).join(operator)
}

#[test]
fn many_propositions_and_long_chains_stay_small() {
    let cases = [
        (format!("G({})", joined(40, " & ", |i| format!("(a{i} -> b{i})"))), 2),
        (joined(40, " & ", |i| format!("G(a{i} -> b{i})")), 2),
        (format!("G(({}) -> F done)", joined(200, " | ", |i| format!("a{i}"))), 2),
        (format!("{} a", "X".repeat(150)), 153),
        (format!("G(a -> {}b{})", "(b | X".repeat(60), ")".repeat(60)), 62),
    ];
    for (text, states) in cases {
        let formula = parse(&text);
        assert_eq!(Parity::new(&formula, Steps::Signals).unwrap().state_count(), states, "{text}");
        for semantics in [Semantics::Complete, Semantics::Existential, Semantics::Universal] {
            for steps in [Steps::Signals, Steps::Events] {
                let machine = Machine::new(&formula, semantics, steps)
                    .unwrap_or_else(|error| panic!("{text}: {error}"));
                assert!(machine.dfa().states().len() <= states + 1, "{text}");
            }
        }
    }
}

#[test]
fn nested_untils_have_a_state_each() {
    let formula = parse(&joined(30, " U ", |i| format!("a{i}")));
    assert_eq!(Parity::new(&formula, Steps::Signals).unwrap().state_count(), 31);
    assert_eq!(Machine::for_events(&formula).unwrap().dfa().states().len(), 31);
}

#[test]
fn a_family_of_two_thousand_events_is_written() {
    let rule = parse(&format!("G(start -> G!({}))", joined(2_000, " | ", |i| format!("e{i}"))));
    let automaton = Finite::new(&rule, Semantics::Complete, Steps::Events).unwrap();
    assert!(automaton.write(Notation::Hoa, "").unwrap().contains("States: 2"));
    assert_eq!(Machine::for_events(&rule).unwrap().dfa().letter_count(), 3);
}

#[test]
fn the_most_propositions_fit_the_stack() {
    let any = |count| {
        let atoms = (0..count).map(|i| Formula::atom(format!("a{i}")));
        atoms
            .tree_reduce(|left, right| left.binary(Binary::Or, &right))
            .unwrap()
            .unary(Unary::Eventually)
    };
    let automaton = Parity::new(&any(2_490).unary(Unary::Next), Steps::Signals).unwrap();
    assert!(automaton.write(Notation::Hoa, "", true).unwrap().contains("States: 3"));
    assert_eq!(Parity::new(&any(2_501), Steps::Signals).unwrap_err().what, "propositions");
}

#[test]
fn a_long_chain_is_compared_and_counted() {
    let chain = |last| parse(&format!("{} {last}", "X".repeat(40)));
    let lassos = Traces { semantics: Semantics::Lasso, steps: Steps::Signals };
    assert!(lassos.implies(&chain("G a"), &chain("a")).unwrap());
    assert_eq!(asymptotic_density(&chain("(a U b)")).unwrap().to_string(), "2/3");
    for length in [3, 12] {
        assert_eq!(
            Models::count(&chain("(a & b)"), &[], Semantics::Lasso, length)
                .unwrap()
                .density
                .to_string(),
            "1/4"
        );
    }
}

#[test]
fn a_blow_up_is_refused_by_the_name_of_its_limit() {
    let error =
        Parity::new(&parse(&format!("G(a -> {} b)", "X".repeat(25))), Steps::Signals).unwrap_err();
    assert_eq!(error.to_string(), "the automaton would pass the limit of 100,000 states");
    let copy = parse(&joined(30, " & ", |i| format!("G(a{i} <-> X b{i})")));
    assert!(Machine::new(&copy, Semantics::Complete, Steps::Signals).is_err());
    assert!(
        Models::count(&parse("G(a -> XXXXXXXXXX b)"), &[], Semantics::Complete, 100_000).is_err()
    );
    assert!(Models::count(&parse("a"), &[], Semantics::Complete, usize::MAX).is_err());
}

/// A change that makes automata larger shows here.
#[test]
fn random_formulas_have_small_automata() {
    let states = |formula| Parity::new(formula, Steps::Signals).unwrap().state_count();
    let total: usize = random_formulas("a,b,c", 15, 2_000, 21).iter().map(states).sum();
    assert!(total <= 8_400, "{total}");
}
