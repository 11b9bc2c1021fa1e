//! What a step can be.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// One kind of step: an event type, or a set of true propositions.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Letter(pub u32);

impl Letter {
    /// The letter's place in its alphabet.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The letters of a log, in an order that does not depend on the order of its rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alphabet {
    names: Vec<String>,
    /// For Boolean traces, one bit per name for each letter.
    valuations: Option<Vec<Box<[u64]>>>,
}

impl Alphabet {
    /// The alphabet of an event log. Letters follow the sorted names.
    pub fn of_events(mut names: Vec<String>) -> Self {
        names.sort_unstable();
        names.dedup();
        Self { names, valuations: None }
    }

    /// The alphabet of Boolean traces. Bit `i` of a valuation is proposition `i`.
    pub fn of_valuations(propositions: Vec<String>, mut valuations: Vec<Box<[u64]>>) -> Self {
        valuations.sort_unstable();
        valuations.dedup();
        Self { names: propositions, valuations: Some(valuations) }
    }

    /// Whether a step is a set of propositions instead of exactly one event.
    pub fn is_boolean(&self) -> bool {
        self.valuations.is_some()
    }

    /// The number of letters.
    pub fn len(&self) -> usize {
        self.valuations.as_ref().map_or(self.names.len(), Vec::len)
    }

    /// Whether there are no letters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All letters, in order.
    pub fn letters(&self) -> impl ExactSizeIterator<Item = Letter> + Clone + use<> {
        (0..self.len() as u32).map(Letter)
    }

    /// What a formula can mention: the event types, or the propositions. In an event log, name
    /// `i` is letter `i`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The place of a name among [`Self::names`].
    pub fn find(&self, name: &str) -> Option<usize> {
        match self.valuations {
            None => self.names.binary_search_by(|known| known.as_str().cmp(name)).ok(),
            Some(_) => self.names.iter().position(|known| known == name),
        }
    }

    /// The letter of Boolean traces that has these bits.
    pub fn find_valuation(&self, bits: &[u64]) -> Option<Letter> {
        let found = self.valuations.as_ref()?.binary_search_by(|known| known[..].cmp(bits));
        found.ok().map(|index| Letter(index as u32))
    }

    /// Whether the name at place `name` is true in a step of this letter.
    #[inline]
    pub fn holds(&self, letter: Letter, name: usize) -> bool {
        match &self.valuations {
            None => letter.index() == name,
            Some(valuations) => valuations[letter.index()][name / 64] >> (name % 64) & 1 == 1,
        }
    }

    /// The names that are true in a step of this letter.
    pub fn true_names(&self, letter: Letter) -> impl Iterator<Item = &str> {
        let candidates = if self.is_boolean() {
            0..self.names.len()
        } else {
            letter.index()..letter.index() + 1
        };
        candidates.filter(move |&name| self.holds(letter, name)).map(|name| &*self.names[name])
    }

    /// The event's name, or the true propositions as `{a, b}`.
    pub fn label(&self, letter: Letter) -> Cow<'_, str> {
        match self.valuations {
            None => Cow::Borrowed(&self.names[letter.index()]),
            Some(_) => {
                format!("{{{}}}", self.true_names(letter).collect::<Vec<_>>().join(", ")).into()
            }
        }
    }
}
