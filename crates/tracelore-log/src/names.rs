//! Strings numbered in order of arrival.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// Numbered strings in one buffer, so that millions of case ids cost no allocation each.
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    /// Each number with its hash, so that growing the table does not visit the text.
    table: HashTable<(u32, u32)>,
}

impl Names {
    /// The number of this name; the next free one if it is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> u32 {
        let hash = hash(name);
        self.find_hashed(name, hash).unwrap_or_else(|| self.insert(name, hash))
    }

    /// The number of an interned name.
    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.find_hashed(name, hash(name))
    }

    #[inline]
    fn find_hashed(&self, name: &str, hash: u32) -> Option<u32> {
        let same = |&(number, known): &(u32, u32)| known == hash && self.is(number, name);
        self.table.find(widen(hash), same).map(|&(number, _)| number)
    }

    fn insert(&mut self, name: &str, hash: u32) -> u32 {
        let number = self.push(name);
        self.table.insert_unique(widen(hash), (number, hash), |&(_, hash)| widen(hash));
        number
    }

    /// Gives a name a number of its own, which [`Self::intern`] never returns.
    pub fn push(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    /// The name with this number.
    #[inline]
    pub fn get(&self, number: u32) -> &str {
        &self.text[self.span(number)]
    }

    /// Whether this number has this name.
    #[inline]
    pub fn is(&self, number: u32, name: &str) -> bool {
        self.text.as_bytes()[self.span(number)] == *name.as_bytes()
    }

    #[inline]
    fn span(&self, number: u32) -> std::ops::Range<usize> {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        start..self.ends[number as usize]
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// All names, by number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len() as u32).map(|number| self.get(number))
    }

    /// All names, joined.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }
}

#[inline]
fn hash(name: &str) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(name.as_bytes());
    hasher.finish() as u32
}

/// The table takes its slot from the low bits of a hash and its tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
