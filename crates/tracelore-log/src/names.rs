//! Strings numbered in order of arrival.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// Numbered strings in one buffer, so that millions of case ids cost no allocation each.
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    /// Open addressing with linear probes. A slot holds a hash, so that neither a miss nor growth
    /// visits the text, and a number; it is free if the hash is zero.
    slots: Vec<(u32, u32)>,
    interned: usize,
}

impl Names {
    /// The number of this name; the next free one if it is new.
    #[inline(always)]
    pub fn intern(&mut self, name: &str) -> u32 {
        let hash = hash(name);
        match self.find_hashed(name, hash) {
            Some(number) => number,
            None => self.insert(name, hash),
        }
    }

    /// The number of an interned name.
    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.find_hashed(name, hash(name))
    }

    #[inline(always)]
    fn find_hashed(&self, name: &str, hash: u32) -> Option<u32> {
        let mut place = hash as usize;
        loop {
            match *self.slots.get(place & self.slots.len().wrapping_sub(1))? {
                (known, number) if known == hash && self.is(number, name) => return Some(number),
                (0, _) => return None,
                _ => place += 1,
            }
        }
    }

    #[inline(never)]
    fn insert(&mut self, name: &str, hash: u32) -> u32 {
        self.interned += 1;
        if 3 * self.interned > 2 * self.slots.len() {
            // A small alphabet gets a sparse table, where a lookup hardly ever takes a second probe.
            let larger = vec![(0, 0); (2 * self.slots.len()).max(2048)];
            let old = std::mem::replace(&mut self.slots, larger);
            old.into_iter().filter(|&(hash, _)| hash != 0).for_each(|slot| self.place(slot));
        }
        let number = self.push(name);
        self.place((hash, number));
        number
    }

    fn place(&mut self, slot: (u32, u32)) {
        let (mut place, mask) = (slot.0 as usize, self.slots.len() - 1);
        while self.slots[place & mask].0 != 0 {
            place += 1;
        }
        self.slots[place & mask] = slot;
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
    #[inline(always)]
    pub fn is(&self, number: u32, name: &str) -> bool {
        let (known, name) = (&self.text.as_bytes()[self.span(number)], name.as_bytes());
        known.len() == name.len()
            && if name.len() <= 16 { words(known) == words(name) } else { known == name }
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

impl<S: AsRef<str>> FromIterator<S> for Names {
    /// Numbers the names as [`Names::push`] does.
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut all = Self::default();
        names.into_iter().for_each(|name| _ = all.push(name.as_ref()));
        all
    }
}

/// Two words that tell apart all texts of one length up to 16, without a call or a loop.
#[inline(always)]
fn words(text: &[u8]) -> [u64; 2] {
    if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last)]
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()]
    } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
        [u16::from_le_bytes([first, last]).into(), text[text.len() / 2].into()]
    } else {
        [0, 0]
    }
}

/// Never zero.
#[inline(always)]
fn hash(name: &str) -> u32 {
    const TAKEN: u32 = 1 << 31;
    if name.len() > 16 {
        return FxBuildHasher.hash_one(name) as u32 | TAKEN;
    }
    // The folded product of wyhash, with digits of pi to keep the factors from being zero.
    let [first, last] = words(name.as_bytes());
    let product =
        u128::from(first ^ 0x243f_6a88_85a3_08d3) * u128::from(last ^ 0x9319_8a2e_0370_7344);
    let folded = (product >> 64) as u64 ^ product as u64;
    (folded.wrapping_add(name.len() as u64).wrapping_mul(0xa409_3822_299f_31d1) >> 32) as u32
        | TAKEN
}
