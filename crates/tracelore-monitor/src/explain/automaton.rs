//! What an automaton expected, read off its transitions, so that any formula explains itself.

use tracelore_automata::{Class, Dfa, State, Verdict};
use tracelore_log::text::listed;

use crate::{
    Symbol,
    run::automata::Runner,
    wording::{few, quoted},
};

/// The most alternatives that are spelt out for a Boolean step.
const MAX_CUBES: usize = 3;
/// The most propositions whose valuations are tried for that.
const MAX_PROPOSITIONS: usize = 10;

pub struct Reader<'a> {
    pub runner: &'a Runner,
    pub boolean: bool,
}

impl Reader<'_> {
    fn dfa(&self) -> &Dfa {
        self.runner.machine.dfa()
    }

    fn survives(&self, state: State, class: Class) -> bool {
        self.dfa().verdict(self.dfa().next(state, class)) != Verdict::Broken
    }

    /// What should have come in place of a step that broke the rule.
    pub fn instead_of(&self, state: State, class: Class, event: &str, may_end: bool) -> String {
        let allowed = self.classes(|other| self.survives(state, other));
        if self.boolean || !allowed[0] {
            let end =
                (may_end && self.dfa().accepts(state)).then(|| "the end of the trace".to_owned());
            return listed(self.describe(&allowed).into_iter().chain(end), "or");
        }
        let unlocks = self.classes(|other| self.survives(self.dfa().next(state, other), class));
        match self.describe(&unlocks) {
            Some(events) if !unlocks[0] => format!("{events} first"),
            _ => format!("no {} here", quoted(event)),
        }
    }

    /// What would bring a rule that is still owed something closest to being met.
    pub fn owed(&self, state: State) -> String {
        let dfa = self.dfa();
        let mut is_near: Vec<bool> = dfa.states().map(|state| dfa.accepts(state)).collect();
        loop {
            let leads_near = |from, class| is_near[dfa.next(from, class).index()];
            if let Some(steps) = self.describe(&self.classes(|class| leads_near(state, class))) {
                return steps;
            }
            let nearer: Vec<bool> = dfa
                .states()
                .map(|from| {
                    is_near[from.index()]
                        || (0..dfa.letter_count()).any(|class| leads_near(from, class))
                })
                .collect();
            if nearer == is_near {
                return String::new();
            }
            is_near = nearer;
        }
    }

    /// A Boolean step, as far as the rule can see it.
    pub fn valuation(&self, symbol: &Symbol) -> String {
        let names = self.runner.machine.atoms().iter().map(String::as_str);
        conjunction(names.zip(&self.runner.atoms).map(|(name, &place)| (name, symbol.holds(place))))
    }

    fn classes(&self, test: impl Fn(Class) -> bool) -> Vec<bool> {
        (0..self.dfa().letter_count()).map(test).collect()
    }

    /// The steps of some classes, if there are any.
    fn describe(&self, classes: &[bool]) -> Option<String> {
        let machine = &self.runner.machine;
        let events = |inside: bool| {
            let atoms = machine.atoms().iter().enumerate();
            atoms
                .filter(move |&(atom, _)| classes[machine.class(|other| other == atom)] == inside)
                .map(|(_, name)| quoted(name))
        };
        Some(match classes {
            _ if !classes.contains(&true) => return None,
            _ if !classes.contains(&false) => "another step".to_owned(),
            _ if self.boolean => self.cubes(classes),
            [true, ..] => format!("an event other than {}", few(events(false), "and")),
            _ => few(events(true), "or"),
        })
    }

    /// A set of valuations as a few conjunctions, each as short as it can be.
    fn cubes(&self, classes: &[bool]) -> String {
        if self.runner.atoms.len() > MAX_PROPOSITIONS {
            return "a step that the rule allows".to_owned();
        }
        let mut cubes = self.runner.machine.cubes(|class| classes[class]);
        let shown: Vec<_> = cubes.by_ref().take(MAX_CUBES).map(conjunction).collect();
        listed(shown.into_iter().chain(cubes.next().map(|_| "the like".to_owned())), "or")
    }
}

fn conjunction<'a>(literals: impl IntoIterator<Item = (&'a str, bool)>) -> String {
    let literal = |(name, value)| format!("{}{name}", if value { "" } else { "!" });
    let literals: Vec<_> = literals.into_iter().map(literal).collect();
    if literals.is_empty() { "a step".to_owned() } else { literals.join(" & ") }
}
