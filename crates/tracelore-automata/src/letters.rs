//! What a step can be, as a valuation of decision variables.

use std::sync::Arc;

use tracelore_log::Alphabet;
use tracelore_logic::Formula;

use crate::diagram::{Diagrams, FALSE, Id, MAX_VARIABLES};
use crate::limit::{TooLarge, within};

/// What one step of a trace holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Steps {
    /// Any set of propositions.
    Signals,
    /// Exactly one event, which may be one that no formula names.
    Events,
}

impl Steps {
    /// The kind of steps in logs of this alphabet.
    pub fn of(alphabet: &Alphabet) -> Self {
        if alphabet.is_boolean() { Self::Signals } else { Self::Events }
    }
}

/// One variable per name. Among events the first true variable is the event, so that every
/// valuation is a possible step and no construction needs to know about events.
#[derive(Clone, Debug)]
pub(crate) struct Letters {
    pub names: Arc<[String]>,
    pub steps: Steps,
}

impl Letters {
    /// Repeated names count once.
    pub fn new<'a>(
        names: impl IntoIterator<Item = &'a String>,
        steps: Steps,
    ) -> Result<Self, TooLarge> {
        let mut distinct: Vec<String> = Vec::new();
        for name in names {
            if !distinct.contains(name) {
                distinct.push(name.clone());
                within(distinct.len(), MAX_VARIABLES, "propositions")?;
            }
        }
        Ok(Self { names: distinct.into(), steps })
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The steps in which each atom of a formula is true. One without a variable never is.
    pub fn guards(&self, formula: &Formula, diagrams: &mut Diagrams) -> Vec<Id> {
        let guard = |atom| match (self.names.iter().position(|name| name == atom), self.steps) {
            (None, _) => FALSE,
            (Some(place), Steps::Signals) => diagrams.variable(place as u32),
            (Some(place), Steps::Events) => event_set(diagrams, place + 2, |at| at == place + 1),
        };
        formula.atoms().iter().map(guard).collect()
    }
}

/// The guard of a set of events, of which event 0 has no variable and event `i` has `i - 1`.
pub(crate) fn event_set(diagrams: &mut Diagrams, count: usize, has: impl Fn(usize) -> bool) -> Id {
    let test = |rest, event: usize| diagrams.branch(event as u32 - 1, rest, has(event).into());
    (1..count).rev().fold(has(0).into(), test)
}
