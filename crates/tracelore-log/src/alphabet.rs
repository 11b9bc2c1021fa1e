//! What a step can be.

use std::{borrow::Cow, cmp::Ordering};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::valuations::{Valuations, ones, padded};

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
    /// For Boolean traces, a row of words for each letter, with one bit per name. There can be millions.
    valuations: Option<Vec<u64>>,
}

impl Alphabet {
    /// The alphabet of an event log. Letters follow the sorted names.
    pub fn of_events(mut names: Vec<String>) -> Self {
        names.sort_unstable();
        names.dedup();
        Self { names, valuations: None }
    }

    /// The alphabet of Boolean traces. Bit `i` of a valuation is proposition `i`.
    pub fn of_valuations(propositions: Vec<String>, valuations: Vec<Box<[u64]>>) -> Self {
        let mut table = Valuations::default();
        valuations.iter().for_each(|bits| _ = table.add(bits));
        Self::numbering(propositions, table).0
    }

    /// The alphabet of Boolean traces, and its letter for each of the valuations.
    pub(crate) fn numbering(names: Vec<String>, valuations: Valuations) -> (Self, Vec<Letter>) {
        let alphabet = Self { names, valuations: None };
        let (rows, letters) = valuations.into_sorted(alphabet.width());
        (Self { valuations: Some(rows), ..alphabet }, letters)
    }

    /// Each letter's bits over other propositions, of which those new to the alphabet are false.
    pub(crate) fn over(&self, propositions: &[String]) -> Valuations {
        let places: FxHashMap<&String, usize> = propositions.iter().zip(0..).collect();
        let places: Vec<_> = self.names.iter().map(|name| places.get(name).copied()).collect();
        Valuations::moving(self.letters().map(|letter| self.bits(letter)), &places)
    }

    /// The words in a row of valuations.
    #[inline]
    fn width(&self) -> usize {
        self.names.len().div_ceil(64).max(1)
    }

    /// Whether a step is a set of propositions instead of exactly one event.
    pub fn is_boolean(&self) -> bool {
        self.valuations.is_some()
    }

    /// The number of letters.
    pub fn len(&self) -> usize {
        self.valuations.as_ref().map_or(self.names.len(), |rows| rows.len() / self.width())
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
        let (rows, width) = (self.valuations.as_ref()?, self.width());
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match rows[middle * width..][..width].iter().copied().cmp(padded(bits, width)) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(Letter(middle as u32)),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// Whether the name at place `name` is true in a step of this letter.
    #[inline]
    pub fn holds(&self, letter: Letter, name: usize) -> bool {
        match &self.valuations {
            None => letter.index() == name,
            Some(rows) => rows[letter.index() * self.width() + name / 64] >> (name % 64) & 1 == 1,
        }
    }

    /// [`Self::holds`] for the 64 names from place `64 * index` on, as bits.
    #[inline]
    pub fn word(&self, letter: Letter, index: usize) -> u64 {
        match &self.valuations {
            None => u64::from(letter.index() / 64 == index) << (letter.0 % 64),
            Some(rows) => rows[letter.index() * self.width() + index],
        }
    }

    /// The bits of a letter of Boolean traces, one for each name; none in an event log.
    #[inline]
    pub fn bits(&self, letter: Letter) -> &[u64] {
        let width = self.width();
        self.valuations.as_ref().map_or(&[], |rows| &rows[letter.index() * width..][..width])
    }

    /// The places of the names that are true in a step of this letter.
    #[inline]
    pub fn true_places(&self, letter: Letter) -> impl Iterator<Item = usize> + Clone {
        (!self.is_boolean()).then_some(letter.index()).into_iter().chain(ones(self.bits(letter)))
    }

    /// The names that are true in a step of this letter.
    pub fn true_names(&self, letter: Letter) -> impl Iterator<Item = &str> {
        self.true_places(letter).map(|name| &*self.names[name])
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
