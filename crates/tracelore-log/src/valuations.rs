//! Sets of true propositions, as rows of bits.

use std::borrow::Cow;

use crate::Letter;

/// The most valuations that are remembered to find a repeat. Their table stays in a core's cache.
const REMEMBERED: usize = 1 << 16;

/// Numbered valuations in one flat table. Bit `i` of a row is proposition `i`.
///
/// A valuation that was added lately gets its number again, and any other a new one. Finding every
/// repeat would cost a cache miss a step in the logs where nearly all steps differ.
#[derive(Clone, Debug, Default)]
pub struct Valuations {
    /// The words in a row. It grows with the propositions.
    width: usize,
    words: Vec<u64>,
    /// A hash that is not zero and a number, or zeros.
    recent: Vec<(u32, u32)>,
}

impl Valuations {
    /// A number for the valuation with these bits; those beyond them are false.
    #[inline]
    pub fn add(&mut self, bits: &[u64]) -> u32 {
        if bits.len().max(1) > self.width {
            self.resize(bits.len().max(1));
        }
        let hash = hash(bits);
        let slot = hash as usize & self.recent.len().wrapping_sub(1);
        if let Some(&(known, number)) = self.recent.get(slot)
            && known == hash
            && self.get(number).iter().copied().eq(padded(bits, self.width))
        {
            return number;
        }
        let number = self.push(bits);
        if self.recent.len() < REMEMBERED.min(4 * (number as usize + 1)) {
            self.recent = vec![(0, 0); (4 * self.recent.len()).clamp(1024, REMEMBERED)];
        }
        let slot = hash as usize & (self.recent.len() - 1);
        self.recent[slot] = (hash, number);
        number
    }

    /// Gives bits that fit the width a number of their own.
    #[inline]
    fn push(&mut self, bits: &[u64]) -> u32 {
        self.words.extend(padded(bits, self.width));
        (self.len() - 1) as u32
    }

    #[cold]
    fn resize(&mut self, width: usize) {
        if width != self.width {
            self.words = self.iter().flat_map(|bits| padded(bits, width)).collect();
            self.width = width;
        }
    }

    /// The bits of the valuation with this number.
    #[inline]
    pub fn get(&self, number: u32) -> &[u64] {
        &self.words[number as usize * self.width..][..self.width]
    }

    /// The propositions that are true in the valuation with this number.
    #[inline]
    pub fn true_places(&self, number: u32) -> impl Iterator<Item = usize> + Clone {
        ones(self.get(number))
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        if self.width > 1 { self.words.len() / self.width } else { self.words.len() }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The bits of all, by number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.words.chunks_exact(self.width.max(1))
    }

    /// The same valuations with each proposition at a new place, or left out for `None`.
    pub fn moved(&self, places: &[Option<usize>]) -> Cow<'_, Self> {
        match places.iter().enumerate().all(|(old, &new)| new == Some(old)) {
            true => Cow::Borrowed(self),
            false => Cow::Owned(Self::moving(self.iter(), places)),
        }
    }

    /// As [`Self::moved`], for any rows. Each gets a number of its own.
    pub(crate) fn moving<'a>(
        rows: impl Iterator<Item = &'a [u64]>,
        places: &[Option<usize>],
    ) -> Self {
        let width = places.iter().flatten().max().map_or(1, |last| last / 64 + 1);
        let (mut moved, mut row) = (Self { width, ..Self::default() }, vec![0; width]);
        for bits in rows {
            row.fill(0);
            for place in ones(bits).filter_map(|old| places[old]) {
                row[place / 64] |= 1 << (place % 64);
            }
            moved.push(&row);
        }
        moved
    }

    /// The distinct rows in order, each of `width` words, and the place there of each number.
    pub(crate) fn into_sorted(mut self, width: usize) -> (Vec<u64>, Vec<Letter>) {
        /// The first word is kept beside the number, so that sorting hardly visits the table.
        #[derive(Clone, Copy)]
        #[repr(C, packed(4))]
        struct Entry {
            first: u64,
            number: u32,
        }

        self.resize(width);
        let entry = |(bits, number): (&[u64], u32)| Entry { first: bits[0], number };
        let mut order: Vec<Entry> = self.iter().zip(0..).map(entry).collect();
        order.sort_unstable_by_key(|entry| entry.first);
        let mut letters = vec![Letter::default(); order.len()];
        if width == 1 {
            self.words.clear();
            for Entry { first, number } in order {
                if self.words.last() != Some(&first) {
                    self.words.push(first);
                }
                letters[number as usize] = Letter(self.words.len() as u32 - 1);
            }
            self.words.shrink_to_fit();
            return (self.words, letters);
        }
        let mut rows = Vec::new();
        for alike in order.chunk_by_mut(|a, b| { a.first } == { b.first }) {
            alike.sort_unstable_by_key(|entry| self.get(entry.number));
            for &mut Entry { number, .. } in alike {
                if !rows.ends_with(self.get(number)) {
                    rows.extend(self.get(number));
                }
                letters[number as usize] = Letter((rows.len() / width - 1) as u32);
            }
        }
        (rows, letters)
    }
}

/// Never zero, and the same however many zero words follow.
#[inline]
fn hash(bits: &[u64]) -> u32 {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    bits.iter().rfold(0, mix) as u32 | 1 << 31
}

#[inline]
pub(crate) fn padded(bits: &[u64], width: usize) -> impl Iterator<Item = u64> {
    (0..width).map(|word| bits.get(word).copied().unwrap_or(0))
}

/// The places of the bits that are set.
#[inline]
pub(crate) fn ones(bits: &[u64]) -> impl Iterator<Item = usize> + Clone {
    bits.iter().enumerate().flat_map(|(index, &word)| {
        let rest = |word: u64| Some(word).filter(|&word| word != 0);
        std::iter::successors(rest(word), move |word| rest(word & (word - 1)))
            .map(move |word| 64 * index + word.trailing_zeros() as usize)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// More rows than are remembered, each of them twice, and wider as they go on.
    #[test]
    fn sorting_finds_the_repeats_that_adding_missed() {
        for width in [1, 3] {
            let row = |seed: u64| {
                let words = [seed.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 46, seed % 3, seed % 2];
                words[..width.min(1 + seed as usize / 30_000)].to_vec()
            };
            let given: Vec<Vec<u64>> = (0..90_000).chain(0..90_000).map(row).collect();
            let mut valuations = Valuations::default();
            let numbers: Vec<u32> = given.iter().map(|bits| valuations.add(bits)).collect();
            let (rows, letters) = valuations.into_sorted(width);
            let given = given.iter().map(|bits| padded(bits, width).collect::<Vec<_>>());
            assert!(rows.chunks(width).eq(&given.clone().collect::<BTreeSet<_>>()));
            let found = |&number: &u32| &rows[letters[number as usize].index() * width..][..width];
            assert!(numbers.iter().map(found).eq(given));
        }
    }
}
