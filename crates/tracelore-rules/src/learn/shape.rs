//! A template compiled for the search.

use std::sync::Arc;

use itertools::Itertools;
use tracelore_automata::{Dfa, Machine, State, Verdict};

use super::shapes::naming_cost;
use crate::Template;
use crate::stake::{at_stake, triggers_suffice};

/// The letter of a shape's DFA for events in no slot. Slot `i` is letter `i + 1`, and with two
/// slots an event in both is letter 3.
pub const OTHER: usize = 0;

#[derive(Debug)]
pub struct Shape {
    pub template: Arc<Template>,
    pub dfa: Dfa,
    /// The slots whose events trigger it; none if the start of a trace does.
    pub triggers: Vec<usize>,
    /// The slot whose events it only allows in some places, if that is all it does.
    pub confined: Option<usize>,
    /// By state; `None` if every trace with a trigger puts it at stake.
    pub at_stake: Option<Vec<bool>>,
    /// The bits that say which shape it is.
    pub cost: f64,
}

impl Shape {
    pub fn named(name: &str) -> Arc<Shape> {
        Self::new(
            Template::named(name).expect("the search uses the library's names"),
            naming_cost(name),
        )
    }

    /// A shape from the grammar costs more than any in the library, and more the longer it is.
    pub fn generated(template: Template) -> Arc<Shape> {
        let cost = 7.0 + template.formula.size() as f64 / 4.0;
        Self::new(Arc::new(template), cost)
    }

    fn new(template: Arc<Template>, cost: f64) -> Arc<Shape> {
        let (formula, arity) = (&template.formula, template.variables().len());
        let slots: Vec<usize> = (0..arity).map(|atom| template.slot(atom)).collect();
        let holds =
            |letter: usize, atom: usize| letter == slots[atom] + 1 || (arity, letter) == (2, 3);
        let dfa = Dfa::of_formula(formula, if arity == 1 { 2 } else { 4 }, holds)
            .expect("shapes are small");
        let machine = Machine::for_events(formula).expect("shapes are small");
        let triggering =
            (0..arity).filter(|&atom| machine.is_trigger(machine.class(|other| other == atom)));
        let triggers: Vec<usize> = triggering.map(|atom| slots[atom]).sorted().collect();
        let stakes = at_stake(&dfa, arity + 1);
        let is_plain = triggers_suffice(&dfa, &stakes, arity + 1, |letter| {
            triggers.iter().any(|slot| slot + 1 == letter)
        });
        let mut shape = Shape {
            template,
            dfa,
            triggers,
            confined: None,
            at_stake: (!is_plain).then_some(stakes),
            cost,
        };
        let is_undecided = |&state: &State| shape.dfa.verdict(state) == Verdict::Holds;
        let is_banned = |&letter: &usize| {
            shape.dfa.states().filter(is_undecided).any(|state| shape.forbids(state, letter))
        };
        let banned = (0..=arity)
            .filter(is_banned)
            .exactly_one()
            .ok()
            .filter(|&letter| shape.forbids(State::START, letter));
        shape.confined =
            banned.and_then(|letter| letter.checked_sub(1)).filter(|_| !shape.can_owe());
        Arc::new(shape)
    }

    pub fn arity(&self) -> usize {
        self.template.variables().len()
    }

    /// How much reading it takes with so many names, as a multiple of a library rule with two.
    pub fn effort(&self, names: usize) -> f64 {
        let unfamiliar = match self.template.name() {
            "" => 1.2,
            // What comes before an event is harder to take in than what follows it.
            "only-before" => 1.0,
            _ => 0.0,
        };
        1.0 + unfamiliar + 0.4 * names.saturating_sub(2) as f64
    }

    /// Its DFA for disjoint slots, where letter `i + 1` is slot `order[i]`.
    pub fn reordered(&self, order: &[usize]) -> Dfa {
        let next = |&state: &State, letter: usize| {
            self.dfa.next(state, letter.checked_sub(1).map_or(OTHER, |place| order[place] + 1))
        };
        Dfa::explore(order.len() + 1, State::START, next, |&state| self.dfa.accepts(state))
            .expect("it only shrinks")
    }

    /// Equal for shapes that differ only in the names of their slots.
    pub fn meaning(&self) -> Vec<u32> {
        let table = |order: Vec<usize>| {
            let dfa = self.reordered(&order);
            let row = |state| {
                (0..dfa.letter_count())
                    .map(|letter| dfa.next(state, letter).0)
                    .chain([dfa.accepts(state).into()])
                    .collect_vec()
            };
            dfa.states().flat_map(row).collect_vec()
        };
        (0..self.arity()).permutations(self.arity()).map(table).min().unwrap_or_default()
    }

    pub fn forbids(&self, state: State, letter: usize) -> bool {
        self.dfa.verdict(self.dfa.next(state, letter)) == Verdict::Broken
    }

    /// Whether the end of a trace can break it.
    pub fn can_owe(&self) -> bool {
        self.dfa.states().any(|state| self.dfa.verdict(state) == Verdict::Open)
    }

    /// Whether reordering a trace can change its verdict.
    pub fn is_about_order(&self) -> bool {
        let after = |state, first, second| self.dfa.next(self.dfa.next(state, first), second);
        let commutes = |state| {
            (0..=self.arity())
                .tuple_combinations()
                .all(|(a, b)| after(state, a, b) == after(state, b, a))
        };
        !self.dfa.states().all(commutes)
    }

    /// The last slot whose events are only ever forbidden, and otherwise act like any other. A
    /// set in that slot forbids each of its members.
    pub fn passive_slot(&self) -> Option<usize> {
        let is_passive = |letter: usize| {
            self.dfa.states().all(|state| {
                self.forbids(state, letter)
                    || self.dfa.next(state, letter) == self.dfa.next(state, OTHER)
            })
        };
        let spares_others = self
            .dfa
            .states()
            .all(|state| !self.forbids(state, OTHER) || self.dfa.verdict(state) == Verdict::Broken);
        (0..self.arity())
            .rev()
            .find(|slot| spares_others && self.arity() > 1 && is_passive(slot + 1))
    }
}
