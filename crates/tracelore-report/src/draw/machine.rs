//! A rule's automaton, in words instead of guards.

use std::collections::BTreeMap;

use itertools::Itertools;
use maud::Markup;
use tracelore_automata::{Machine, Steps, Verdict};
use tracelore_logic::Formula;
use tracelore_model::Model;

use super::graph::{Arrow, Graph, State};

const MAX_STATES: usize = 8;
/// A conjunction may take a state for every set of its parts.
const MAX_PARTS: usize = 6;
/// Arrows are labelled by trying every valuation.
const MAX_PROPOSITIONS: usize = 8;
const MAX_LINES: usize = 4;
const WIDTH: f64 = 1100.0;

/// The automaton that checks a formula, unless it is too large to read.
pub fn machine(formula: &Formula, model: &Model) -> Option<Markup> {
    let too_wide = model.boolean && formula.atoms().len() > MAX_PROPOSITIONS;
    if too_wide || formula.conjuncts().len() > MAX_PARTS {
        return None;
    }
    let steps = if model.boolean { Steps::Signals } else { Steps::Events };
    let machine = Machine::new(formula, model.semantics, steps).ok()?;
    let states = machine.dfa().states();
    (states.len() <= MAX_STATES)
        .then(|| graph(&machine, steps).draw("The automaton that checks the rule", WIDTH))
}

fn graph(machine: &Machine, steps: Steps) -> Graph {
    let (dfa, atoms) = (machine.dfa(), machine.atoms());
    // A letter is an atom's place, or one more for any other event; or a valuation's bits.
    let classes = match steps {
        Steps::Events => (0..=atoms.len()).map(|at| machine.class(|atom| atom == at)).collect_vec(),
        Steps::Signals => {
            (0..1 << atoms.len()).map(|bits| machine.class(|atom| bits >> atom & 1 == 1)).collect()
        }
    };
    let mut arrows = Vec::new();
    let is_final = |state| matches!(dfa.verdict(state), Verdict::Broken | Verdict::Settled);
    for from in dfa.states().filter(|&state| !is_final(state)) {
        let mut letters_to = BTreeMap::<_, Vec<usize>>::new();
        for (letter, &class) in classes.iter().enumerate() {
            letters_to.entry(dfa.next(from, class)).or_default().push(letter);
        }
        for (to, letters) in letters_to {
            let mut lines = match steps {
                _ if letters.len() == classes.len() => vec![("quiet", "anything".to_owned())],
                Steps::Events if letters.contains(&atoms.len()) => {
                    vec![("quiet", "anything else".to_owned())]
                }
                Steps::Events => letters.iter().map(|&atom| ("", atoms[atom].clone())).collect(),
                Steps::Signals => {
                    let cubes = machine.cubes(|class| dfa.next(from, class) == to);
                    cubes.enumerate().map(alternative).collect()
                }
            };
            if lines.len() > MAX_LINES {
                let more = lines.drain(MAX_LINES - 1..).len();
                lines.push(("quiet", format!("or {more} others")));
            }
            let class = if dfa.verdict(to) == Verdict::Broken { "broken" } else { "" };
            arrows.push(Arrow { from: from.index(), to: to.index(), class, lines, thickness: 1.4 });
        }
    }
    let state = |state| {
        let word = match dfa.verdict(state) {
            Verdict::Broken => "broken",
            Verdict::Open => "waiting",
            Verdict::Holds => "fine",
            Verdict::Settled => "met",
        };
        State { class: word, lines: vec![word.to_owned()], radius: 26.0 }
    };
    Graph { states: dfa.states().map(state).collect(), arrows }
}

/// One of several alternatives: `or a and not b`.
fn alternative((place, cube): (usize, Vec<(&str, bool)>)) -> (&'static str, String) {
    let literal = |(name, value)| format!("{}{name}", if value { "" } else { "not " });
    let or = if place == 0 { "" } else { "or " };
    ("", format!("{or}{}", cube.into_iter().map(literal).join(" and ")))
}

#[cfg(test)]
mod tests {
    use tracelore_log::Semantics;

    use super::*;

    fn arrows(formula: &str, steps: Steps) -> Vec<String> {
        let machine = Machine::new(&formula.parse().unwrap(), Semantics::Complete, steps).unwrap();
        let Graph { states, arrows } = graph(&machine, steps);
        let text = |arrow: &Arrow| {
            let label = arrow.lines.iter().map(|(_, line)| line).join(" ");
            format!("{} [{label}] {}", states[arrow.from].class, states[arrow.to].class)
        };
        arrows.iter().map(text).sorted().collect()
    }

    #[test]
    fn arrows_name_their_events() {
        let expected = [
            "fine [a] waiting",
            "fine [anything else] fine",
            "waiting [anything else] waiting",
            "waiting [b] fine",
        ];
        assert_eq!(arrows("G(a -> F b)", Steps::Events), expected);
    }

    #[test]
    fn arrows_name_their_valuations() {
        let expected = ["fine [a and not b] broken", "fine [not a or b] fine"];
        assert_eq!(arrows("G(a -> b)", Steps::Signals), expected);
    }
}
