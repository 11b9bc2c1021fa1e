//! The automaton that reads a lasso backwards (Carton and Michel 2003).
//!
//! A state gives the values of the temporal subformulas at one step. With the letter before it,
//! it determines the state there. Of the cycles that spell a loop, exactly one is *fair*: on it no
//! subformula keeps a value only by putting off its reason. So to count lassos is to count fair
//! cycles and the paths that leave them, which is linear in the length.

use tracelore_logic::{Binary, Formula, Node, Unary};

use super::chain::Chain;
use crate::diagram::{Diagrams, FALSE, Id, TRUE};
use crate::form::Form;
use crate::graph::{Arc, cycles, reached};
use crate::letters::Letters;
use crate::limit::{MAX_STATES, TooLarge, within};

/// One bit per remembered subformula.
pub(super) type Bits = u128;

const MAX_TRANSITIONS: usize = 2_000_000;

/// Every state describes some infinite word, and every step of a model has a state.
pub(super) struct Tableau {
    pub diagrams: Diagrams,
    /// From a state to the one a step earlier; the labels are guards.
    pub chain: Chain,
    /// Whether the whole formula holds in each state.
    pub holds: Vec<bool>,
    /// For each arc, the subformulas that put off their reason.
    pub postponed: Vec<Bits>,
    /// The components with a fair cycle; the labels are places among the chain's arcs.
    pub fair: Vec<Vec<Arc>>,
}

/// Works out the states one step earlier.
struct Stepper<'a> {
    formula: &'a Formula,
    diagrams: Diagrams,
    guards: Vec<Id>,
    /// For each node, its bit if it is remembered.
    bits: Vec<Bits>,
    /// For each node, its value if all models have the same at every step.
    fixed: Vec<Option<bool>>,
    /// For each node, the letters that make it true.
    values: Vec<Id>,
    /// Disjoint guards, each with the earlier state and what is put off there.
    cases: Vec<(Id, Bits, Bits)>,
}

impl Tableau {
    pub fn new(formula: &Formula, letters: &Letters) -> Result<Self, TooLarge> {
        let mut is_remembered = vec![false; formula.size()];
        is_remembered[formula.root().index()] = true;
        for (index, &node) in formula.nodes().iter().enumerate() {
            match node {
                Node::Unary(Unary::Next, operand) => is_remembered[operand.index()] = true,
                _ => is_remembered[index] |= node.is_temporal(),
            }
        }
        let remembered: Vec<usize> =
            (0..formula.size()).filter(|&node| is_remembered[node]).collect();
        within(remembered.len(), Bits::BITS as usize, "temporal operators")?;
        let mut bits = vec![0; formula.size()];
        remembered.iter().enumerate().for_each(|(bit, &node)| bits[node] = 1 << bit);
        let mut diagrams = Diagrams::default();
        let guards = letters.guards(formula, &mut diagrams);
        let (fixed, values, cases) = (fixed_values(formula), Vec::new(), Vec::new());
        let mut stepper = Stepper { formula, diagrams, guards, bits, fixed, values, cases };

        // Most valuations describe no word, so subformulas join a few at a time, innermost first,
        // and the impossible states are dropped in between.
        let (mut states, mut known): (Vec<Bits>, _) = (vec![0], 0);
        loop {
            let first = known;
            while known < remembered.len() && (known == first || states.len() < 8) {
                let count = states.len();
                let where_true = match stepper.fixed[remembered[known]] {
                    Some(true) => 0..count,
                    Some(false) => 0..0,
                    None => {
                        states.extend_from_within(..);
                        count..2 * count
                    }
                };
                states[where_true].iter_mut().for_each(|state| *state |= 1 << known);
                known += 1;
            }
            within(states.len(), MAX_STATES, "states")?;
            let (mut arcs, mut labels) =
                (Vec::with_capacity(4 * states.len()), Vec::with_capacity(4 * states.len()));
            for (from, &state) in (0..).zip(&states) {
                for &(guard, earlier, postponed) in stepper.earlier(state, remembered[known - 1])? {
                    let to = states.partition_point(|&state| state < earlier) as u32;
                    arcs.push(Arc { from, to, label: labels.len() as u32 });
                    labels.push((guard, postponed));
                }
                within(arcs.len(), MAX_TRANSITIONS, "transitions")?;
            }
            let mut fair = cycles(&arcs);
            fair.retain(|cycle| {
                cycle.iter().fold(!0, |all, arc| all & labels[arc.label as usize].1) == 0
            });
            let possible = reached(states.len(), &arcs, fair.iter().map(|cycle| cycle[0].from));
            let mut flags = possible.iter();
            states.retain(|_| flags.next() == Some(&true));
            if known == remembered.len() {
                let holds = states.iter().map(|state| state >> (known - 1) == 1).collect();
                return Ok(Self::trimmed(stepper.diagrams, holds, &possible, &arcs, &labels, fair));
            }
        }
    }

    /// Numbers the possible states and their arcs without gaps.
    fn trimmed(
        diagrams: Diagrams,
        holds: Vec<bool>,
        possible: &[bool],
        arcs: &[Arc],
        labels: &[(Id, Bits)],
        mut fair: Vec<Vec<Arc>>,
    ) -> Self {
        let ranks = |kept: &mut dyn Iterator<Item = bool>| -> Vec<u32> {
            kept.scan(0, |count, kept| Some(std::mem::replace(count, *count + u32::from(kept))))
                .collect()
        };
        let numbers = ranks(&mut possible.iter().copied());
        let places = ranks(&mut arcs.iter().map(|arc| possible[arc.from as usize]));
        let moved = |arc: &Arc, label| Arc {
            from: numbers[arc.from as usize],
            to: numbers[arc.to as usize],
            label,
        };
        fair.iter_mut().flatten().for_each(|arc| *arc = moved(arc, places[arc.label as usize]));
        let kept = arcs.iter().zip(labels).filter(|(arc, _)| possible[arc.from as usize]);
        let (arcs, postponed) =
            kept.map(|(arc, &(guard, postponed))| (moved(arc, guard), postponed)).unzip();
        Self { diagrams, chain: Chain { states: holds.len(), arcs }, holds, postponed, fair }
    }
}

/// A `G` that must hold at the start holds at every step, and so on: other states are of no use.
fn fixed_values(formula: &Formula) -> Vec<Option<bool>> {
    let (mut fixed, mut pending) = (vec![None; formula.size()], vec![(formula.root(), true)]);
    while let Some((id, value)) = pending.pop() {
        match (formula[id], value) {
            (Node::Unary(Unary::Not, operand), _) => pending.push((operand, !value)),
            (Node::Unary(Unary::Always, operand), true)
            | (Node::Unary(Unary::Eventually, operand), false) => {
                fixed[id.index()] = Some(value);
                pending.push((operand, value));
            }
            (Node::Binary(Binary::And, left, right), true)
            | (Node::Binary(Binary::Or, left, right), false) => {
                pending.extend([(left, value), (right, value)]);
            }
            (Node::Binary(Binary::Implies, left, right), false) => {
                pending.extend([(left, true), (right, false)])
            }
            _ => {}
        }
    }
    fixed
}

impl Stepper<'_> {
    /// The cases for the step before a state, as far as the nodes up to `last` go.
    fn earlier(&mut self, later: Bits, last: usize) -> Result<&[(Id, Bits, Bits)], TooLarge> {
        self.values.clear();
        self.cases.clear();
        self.cases.push((TRUE, 0, 0));
        for (index, &node) in self.formula.nodes()[..=last].iter().enumerate() {
            let values = &self.values;
            let value = match Form::of(
                node,
                &mut self.diagrams,
                |atom| self.guards[atom],
                |id| values[id.index()],
            ) {
                Form::Now(value) => value,
                Form::Next(operand) => (later & self.bits[operand.index()] != 0).into(),
                Form::Until { hold, goal, is_strong } => {
                    self.unfold(index, later, hold, goal, is_strong)
                }
            };
            self.values.push(value);
            if self.bits[index] != 0 {
                self.split(value, self.bits[index], 0);
                if let Some(value) = self.fixed[index] {
                    self.cases.retain(|&(_, state, _)| (state & self.bits[index] != 0) == value);
                }
                within(self.cases.len(), MAX_TRANSITIONS, "transitions")?;
            }
        }
        self.diagrams.check()?;
        Ok(&self.cases)
    }

    /// The value of `hold U goal`, or of `hold W goal`.
    fn unfold(&mut self, node: usize, later: Bits, hold: Id, goal: Id, is_strong: bool) -> Id {
        let holds_later = later & self.bits[node] != 0;
        // A true strong until needs its goal some day, and a false weak one a failure.
        if holds_later == is_strong {
            let waits = self.diagrams.and_not(hold, goal);
            self.split(waits, 0, self.bits[node]);
        }
        if holds_later { self.diagrams.or(hold, goal) } else { goal }
    }

    /// Sets bits in the cases, or the parts of them, in which a guard is true.
    fn split(&mut self, by: Id, true_bits: Bits, postponed_bits: Bits) {
        for case in (0..self.cases.len()).filter(|_| by != FALSE) {
            let (guard, state, postponed) = self.cases[case];
            let inside = self.diagrams.and(guard, by);
            if inside != FALSE {
                self.cases[case] = (inside, state | true_bits, postponed | postponed_bits);
                if inside != guard {
                    self.cases.push((self.diagrams.and_not(guard, by), state, postponed));
                }
            }
        }
    }
}
