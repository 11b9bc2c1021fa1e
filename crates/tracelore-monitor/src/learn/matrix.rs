//! Relations between event types, as square matrices of bits.

use serde::{Deserialize, Serialize};

/// Row `a` is the set of events that `a` is related to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Matrix {
    size: usize,
    width: usize,
    words: Vec<u64>,
}

impl Matrix {
    pub fn new(size: usize) -> Self {
        let width = size.div_ceil(64);
        Self { size, width, words: vec![0; size * width] }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn row(&self, a: usize) -> &[u64] {
        &self.words[a * self.width..][..self.width]
    }

    #[inline]
    pub fn row_mut(&mut self, a: usize) -> &mut [u64] {
        &mut self.words[a * self.width..][..self.width]
    }

    #[inline]
    pub fn has(&self, a: usize, b: usize) -> bool {
        self.words[a * self.width + b / 64] >> (b % 64) & 1 == 1
    }

    /// The events that `a` is related to.
    pub fn related(&self, a: usize) -> impl Iterator<Item = usize> {
        members(self.row(a).iter().copied()).take_while(|&b| b < self.size)
    }

    pub fn complement(&self) -> Self {
        self.zip(self, |word, _| !word)
    }

    pub fn zip(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let words = self.words.iter().zip(&other.words).map(|(&a, &b)| combine(a, b)).collect();
        Self { words, ..*self }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }

    pub fn filter(&self, keep: impl Fn(usize, usize) -> bool) -> Self {
        let mut kept = Self::new(self.size);
        self.pairs().filter(|&(a, b)| keep(a, b)).for_each(|(a, b)| insert(kept.row_mut(a), b));
        kept
    }

    pub fn transpose(&self) -> Self {
        let mut turned = Self::new(self.size);
        self.pairs().for_each(|(a, b)| insert(turned.row_mut(b), a));
        turned
    }

    /// The pairs joined by one step of this relation and then one of another.
    pub fn then(&self, other: &Self) -> Self {
        let mut joined = Self::new(self.size);
        for (a, via) in self.pairs() {
            joined.row_mut(a).iter_mut().zip(other.row(via)).for_each(|(word, more)| *word |= more);
        }
        joined
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.size).flat_map(move |a| self.related(a).map(move |b| (a, b)))
    }
}

#[inline]
pub fn insert(set: &mut [u64], member: usize) {
    set[member / 64] |= 1 << (member % 64);
}

#[inline]
pub fn members(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(index, word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests
            .take_while(|&rest| rest != 0)
            .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}
