//! A formula made ready to run on a log: its DFA, its classes of letters, and its triggers.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use tracelore_log::Alphabet;
use tracelore_logic::Formula;

use crate::{Dfa, TooLarge, Verdict};

/// Letters that a formula cannot tell apart: one letter of its DFA.
pub type Class = usize;

const MAX_PROPOSITIONS: usize = 14;

/// A formula's DFA on complete traces, and which steps trigger it.
///
/// The *triggers* are a minimal set of events (on Boolean traces, of literals) without which no
/// trace can break the rule: `a` for `G(a -> F b)`, `b` for `!b W a`. Where several sets would do,
/// names that come earlier in the formula stay, and positive literals before negative ones. A rule
/// with no such set (`F a`), or whose set no satisfying trace contains (`G!a`), is triggered once,
/// by the start of a trace. A trace that does not trigger a rule satisfies it *vacuously*.
#[derive(Clone, Debug)]
pub struct Machine {
    dfa: Dfa,
    atoms: Vec<String>,
    /// On event logs, each atom's class; class 0 is every other event. On Boolean traces a class
    /// is a valuation of the atoms, one bit each.
    event_classes: Option<Vec<Class>>,
    triggers: Vec<bool>,
}

impl Machine {
    /// For event logs, where each step is exactly one event.
    pub fn for_events(formula: &Formula) -> Result<Self, TooLarge> {
        // Events that give the same values to the operands of all temporal operators act alike.
        let nodes = formula.nodes();
        let mut is_plain: Vec<bool> = Vec::with_capacity(nodes.len());
        let mut telling = Vec::new();
        for node in nodes {
            let plain =
                !node.is_temporal() && node.operands().all(|operand| is_plain[operand.index()]);
            telling.extend(node.operands().filter(|operand| !plain && is_plain[operand.index()]));
            is_plain.push(plain);
        }
        telling.extend(is_plain[formula.root().index()].then_some(formula.root()));

        let (mut signatures, mut members) =
            (IndexSet::<Vec<bool>, FxBuildHasher>::default(), Vec::new());
        let mut values = Vec::new();
        let mut classify = |event: Option<usize>| {
            formula.values_at(|atom| Some(atom) == event, None, &mut values);
            let (class, is_new) =
                signatures.insert_full(telling.iter().map(|id| values[id.index()]).collect());
            members.extend(is_new.then_some(event));
            class
        };
        classify(None);
        let event_classes = (0..formula.atoms().len()).map(|atom| classify(Some(atom))).collect();

        let dfa =
            Dfa::of_formula(formula, members.len(), |class, atom| members[class] == Some(atom))?;
        let triggers = triggers(&dfa, members.len() - 1, |event, class| class == event + 1);
        Ok(Self {
            dfa,
            atoms: formula.atoms().to_vec(),
            event_classes: Some(event_classes),
            triggers,
        })
    }

    /// For Boolean traces, where each step is any set of propositions.
    pub fn for_signals(formula: &Formula) -> Result<Self, TooLarge> {
        let atoms = formula.atoms().len();
        if atoms > MAX_PROPOSITIONS {
            return Err(TooLarge { what: "propositions", limit: MAX_PROPOSITIONS });
        }
        let holds = |class: Class, atom: usize| class >> atom & 1 == 1;
        let dfa = Dfa::of_formula(formula, 1 << atoms, holds)?;
        let triggers = triggers(&dfa, 2 * atoms, |literal, class| {
            holds(class, literal % atoms) == (literal < atoms)
        });
        Ok(Self { dfa, atoms: formula.atoms().to_vec(), event_classes: None, triggers })
    }

    /// For logs of this alphabet's kind.
    pub fn for_alphabet(formula: &Formula, alphabet: &Alphabet) -> Result<Self, TooLarge> {
        if alphabet.is_boolean() { Self::for_signals(formula) } else { Self::for_events(formula) }
    }

    /// The automaton, whose letters are classes.
    #[inline]
    pub fn dfa(&self) -> &Dfa {
        &self.dfa
    }

    /// The formula's atoms.
    pub fn atoms(&self) -> &[String] {
        &self.atoms
    }

    /// The class of a step, given which of [`Self::atoms`] are true in it.
    pub fn class(&self, holds: impl Fn(usize) -> bool) -> Class {
        let mut true_atoms = (0..self.atoms.len()).filter(|&atom| holds(atom));
        match &self.event_classes {
            Some(classes) => true_atoms.next().map_or(0, |atom| classes[atom]),
            None => true_atoms.map(|atom| 1 << atom).sum(),
        }
    }

    /// The class of each letter of an alphabet. An atom that it lacks is never true.
    pub fn classes(&self, alphabet: &Alphabet) -> Vec<Class> {
        let names: Vec<_> = self.atoms.iter().map(|atom| alphabet.find(atom)).collect();
        let class = |letter| {
            self.class(|atom| names[atom].is_some_and(|name| alphabet.holds(letter, name)))
        };
        alphabet.letters().map(class).collect()
    }

    /// Whether a step of this class triggers the rule.
    #[inline]
    pub fn is_trigger(&self, class: Class) -> bool {
        self.triggers[class]
    }

    /// Whether the start of a trace triggers the rule, instead of any step.
    pub fn is_triggered_by_start(&self) -> bool {
        !self.triggers.contains(&true)
    }
}

/// Marks the classes covered by a minimal subset of the candidates without which no trace fails.
fn triggers(dfa: &Dfa, candidates: usize, covers: impl Fn(usize, Class) -> bool) -> Vec<bool> {
    let classes = 0..dfa.letter_count();
    let covered = |kept: &[bool]| -> Vec<bool> {
        classes
            .clone()
            .map(|class| {
                (0..candidates).any(|candidate| kept[candidate] && covers(candidate, class))
            })
            .collect()
    };
    let suffices = |kept: &[bool]| {
        let covered = covered(kept);
        let reachable = dfa.reachable(|class| !covered[class]);
        dfa.states().all(|state| !reachable[state.index()] || dfa.accepts(state))
    };
    let mut kept = vec![true; candidates];
    if suffices(&kept) {
        for candidate in (0..candidates).rev() {
            kept[candidate] = false;
            kept[candidate] = !suffices(&kept);
        }
        let covered = covered(&kept);
        let survives = |class| {
            dfa.states().any(|state| dfa.verdict(dfa.next(state, class)) != Verdict::Broken)
        };
        if classes.clone().any(|class| covered[class] && survives(class)) {
            return covered;
        }
    }
    vec![false; dfa.letter_count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triggers_are_what_a_violation_needs() {
        let cases = [
            ("G(a -> F b)", "a"),
            ("!b W a", "b"),
            ("G((a | c) -> X b)", "ac"),
            ("G(a -> !XF b)", "a"),
            ("F a <-> F b", "ab"),
            ("F a", ""),
            ("G!a", ""),
        ];
        for (formula, expected) in cases {
            let machine = Machine::for_events(&formula.parse().unwrap()).unwrap();
            let triggers = |&atom: &usize| machine.is_trigger(machine.class(|other| other == atom));
            let found: String = (0..machine.atoms.len())
                .filter(triggers)
                .map(|atom| &*machine.atoms[atom])
                .collect();
            assert_eq!(found, expected, "{formula}");
        }
        let machine = Machine::for_signals(&"G(!a -> b)".parse().unwrap()).unwrap();
        assert_eq!(machine.triggers, [true, false, true, false]);
    }
}
