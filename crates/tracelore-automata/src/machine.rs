//! A formula made ready to run on a log: its DFA, its classes of letters, and its triggers.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use tracelore_log::{Alphabet, Semantics};
use tracelore_logic::Formula;

use crate::diagram::{Diagrams, FALSE, Id, TRUE};
use crate::finite::prefixes;
use crate::graph::{Builder, Graph};
use crate::letters::{Letters, Steps};
use crate::parity::Outlook;
use crate::{Dfa, Finite, TooLarge, Verdict};

/// Letters that a formula cannot tell apart: one letter of its DFA.
pub type Class = usize;

/// A formula's DFA, and which steps trigger it.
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
    classes: Classes,
    triggers: Vec<bool>,
}

#[derive(Clone, Debug)]
enum Classes {
    /// Each atom's class; class 0 is every other event.
    OfEvents(Vec<Class>),
    /// A diagram over the atoms whose leaves are classes.
    OfSignals(Diagrams, Id),
}

impl Machine {
    /// On complete traces and under the universal semantics, its DFA accepts the traces that
    /// satisfy the formula. Under the existential one (and for the prefixes of lassos) those are
    /// all that are not [`Verdict::Broken`]; a state is then [`Verdict::Open`] if something is
    /// still owed, so that a complete trace could not end there, and [`Verdict::Settled`] after a
    /// good prefix.
    pub fn new(formula: &Formula, semantics: Semantics, steps: Steps) -> Result<Self, TooLarge> {
        let atoms = formula.atoms().to_vec();
        let (event_classes, letters) = match steps {
            Steps::Signals => (Vec::new(), Letters::new(&atoms, steps)?),
            Steps::Events => {
                let (classes, members) = classes_of_events(formula);
                (classes, Letters::new(members.iter().map(|&atom| &atoms[atom]), steps)?)
            }
        };
        let (graph, verdicts) = judge(formula, semantics, &letters)?;
        let literals = trigger_literals(&graph, &verdicts, &letters);

        // Each class is known by the true variables of one of its letters.
        let (classes, examples) = match steps {
            Steps::Signals => classes_of_signals(&graph, &literals)?,
            Steps::Events => {
                let examples =
                    (0..=letters.len() as u32).map(|class| Vec::from_iter(class.checked_sub(1)));
                (Classes::OfEvents(event_classes), examples.collect())
            }
        };
        let dfa = Dfa::of_minimal(examples.len(), &verdicts, |state, class| {
            graph.next(state, |variable| examples[class].contains(&variable)).0
        })?;
        let is_trigger = |example: &Vec<u32>| {
            (0..)
                .zip(&literals)
                .any(|(variable, triggers)| triggers[usize::from(example.contains(&variable))])
        };
        let mut triggers: Vec<bool> = examples.iter().map(is_trigger).collect();
        let survives = |class| {
            dfa.states().any(|state| dfa.verdict(dfa.next(state, class)) != Verdict::Broken)
        };
        if !(0..triggers.len()).any(|class| triggers[class] && survives(class)) {
            triggers.fill(false);
        }
        Ok(Self { dfa, atoms, classes, triggers })
    }

    /// For complete traces in which each step is exactly one event.
    pub fn for_events(formula: &Formula) -> Result<Self, TooLarge> {
        Self::new(formula, Semantics::Complete, Steps::Events)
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
        match &self.classes {
            Classes::OfEvents(classes) => {
                (0..classes.len()).find(|&atom| holds(atom)).map_or(0, |atom| classes[atom])
            }
            Classes::OfSignals(diagrams, root) => {
                diagrams[diagrams.follow(*root, |atom| holds(atom as usize))].high as Class
            }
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

/// The minimal automaton with the verdicts that [`Machine::new`] describes.
fn judge(
    formula: &Formula,
    semantics: Semantics,
    letters: &Letters,
) -> Result<(Graph, Vec<Verdict>), TooLarge> {
    let is_exact = matches!(semantics, Semantics::Complete | Semantics::Universal);
    let ends = Finite::over(
        formula,
        if is_exact { semantics } else { Semantics::Complete },
        letters.clone(),
    )?;
    if is_exact {
        let verdicts = ends.graph.verdicts(&ends.accepting);
        return Ok((ends.graph, verdicts));
    }
    const VERDICTS: [Verdict; 4] =
        [Verdict::Broken, Verdict::Open, Verdict::Holds, Verdict::Settled];
    let (prefixes, outlooks) = prefixes(formula, letters)?;
    let (graph, pairs) = prefixes.product(&ends.graph)?;
    let verdict = |&(prefix, end): &(u32, u32)| match outlooks[prefix as usize] {
        Outlook::Empty => Verdict::Broken,
        Outlook::Undecided => Verdict::new(ends.accepting[end as usize], false),
        Outlook::Universal => Verdict::Settled,
    };
    let (graph, outputs) =
        graph.minimise(pairs.iter().map(|pair| verdict(pair) as u32).collect())?;
    Ok((graph, outputs.iter().map(|&output| VERDICTS[output as usize]).collect()))
}

/// The class of each atom, and an atom of each class after the first. Events act alike if they
/// give the same values to the operands of all temporal operators.
fn classes_of_events(formula: &Formula) -> (Vec<Class>, Vec<usize>) {
    let mut is_plain: Vec<bool> = Vec::with_capacity(formula.size());
    let mut telling = Vec::new();
    for node in formula.nodes() {
        let plain = !node.is_temporal() && node.operands().all(|operand| is_plain[operand.index()]);
        telling.extend(node.operands().filter(|operand| !plain && is_plain[operand.index()]));
        is_plain.push(plain);
    }
    telling.extend(is_plain[formula.root().index()].then_some(formula.root()));

    let mut signatures = IndexSet::<Vec<bool>, FxBuildHasher>::default();
    let (mut members, mut values) = (Vec::new(), Vec::new());
    let mut classify = |event: Option<usize>| {
        formula.values_at(|atom| Some(atom) == event, None, &mut values);
        let (class, is_new) =
            signatures.insert_full(telling.iter().map(|id| values[id.index()]).collect());
        members.extend(event.filter(|_| is_new));
        class
    };
    classify(None);
    ((0..formula.atoms().len()).map(|atom| classify(Some(atom))).collect(), members)
}

/// Letters act alike if they agree on being triggers and on the successor of every state.
fn classes_of_signals(
    graph: &Graph,
    literals: &[[bool; 2]],
) -> Result<(Classes, Vec<Vec<u32>>), TooLarge> {
    let mut store = graph.diagrams.clone();
    let triggered = literals.iter().enumerate().rev().fold(FALSE, |rest, (variable, triggers)| {
        let [low, high] = triggers.map(|triggers| if triggers { TRUE } else { rest });
        store.branch(variable as u32, low, high)
    });
    let root = graph.roots.iter().fold(triggered, |all, &root| store.zip(all, root));
    store.check()?;
    let (leaves, examples): (IndexSet<_, FxBuildHasher>, _) =
        store.leaves(root).map(|(leaf, example)| (store[leaf].pair(), example)).unzip();
    let mut builder = Builder::new(());
    builder
        .add(&mut store, root, |_, leaf| ((), leaves.get_index_of(&leaf).unwrap_or(0) as u32))?;
    let classifier = builder.finish()?.0;
    Ok((Classes::OfSignals(classifier.diagrams, classifier.roots[0]), examples))
}

/// For each variable and value, whether it is in a minimal set of literals without which no trace
/// fails. To forbid an event's variable is to forbid that event and no other.
fn trigger_literals(graph: &Graph, verdicts: &[Verdict], letters: &Letters) -> Vec<[bool; 2]> {
    let (mut seen, mut pending) = (Vec::new(), Vec::new());
    let mut suffices = |kept: &[[bool; 2]]| {
        seen.clear();
        seen.resize(graph.diagrams.nodes().len(), false);
        pending.clear();
        pending.extend((!kept.contains(&[true; 2])).then_some(graph.roots[0]));
        while let Some(id) = pending.pop() {
            let node = graph.diagrams[id];
            if std::mem::replace(&mut seen[id as usize], true) {
                continue;
            } else if !node.is_leaf() {
                let branches = [node.low, node.high].into_iter().zip(kept[node.variable as usize]);
                pending.extend(branches.filter(|&(_, forbidden)| !forbidden).map(|(id, _)| id));
            } else if verdicts[node.low as usize].accepts() {
                pending.push(graph.roots[node.low as usize]);
            } else {
                return false;
            }
        }
        verdicts[0].accepts()
    };
    let mut kept = vec![[letters.steps == Steps::Signals, true]; letters.len()];
    if !suffices(&kept) {
        return vec![[false; 2]; letters.len()];
    }
    for value in [0, 1] {
        for variable in (0..letters.len()).rev() {
            if std::mem::take(&mut kept[variable][value]) {
                kept[variable][value] = !suffices(&kept);
            }
        }
    }
    kept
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
        let machine =
            Machine::new(&"G(!a -> b)".parse().unwrap(), Semantics::Complete, Steps::Signals)
                .unwrap();
        let triggers = |a, b| machine.is_trigger(machine.class(|atom| [a, b][atom]));
        assert!(triggers(false, false) && triggers(false, true) && !triggers(true, false));
    }
}
