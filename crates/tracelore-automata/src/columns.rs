//! The value of each name at each step of a log, as bits.

use std::{iter::repeat_n, ops::Range, sync::OnceLock};

use tracelore_log::Log;

/// One column of words for each name. Each trace starts a new word and has its last step in the
/// lowest bit, so that values pass to earlier steps like the carry of an addition. Bits before a
/// trace's first step are zero.
pub struct Columns<'a> {
    log: &'a Log,
    /// Where the words of each trace start, and where the last ends.
    starts: Vec<usize>,
    /// The columns of 64 names each, made when one of them is first used.
    groups: Vec<OnceLock<Vec<Vec<u64>>>>,
}

impl<'a> Columns<'a> {
    pub(crate) fn new(log: &'a Log) -> Self {
        let mut starts = vec![0];
        for trace in log.traces() {
            starts.push(starts[starts.len() - 1] + trace.len().div_ceil(64));
        }
        let groups = vec![OnceLock::new(); log.alphabet().names().len().div_ceil(64)];
        Self { log, starts, groups }
    }

    /// The column of the name at this place in the alphabet.
    pub fn of(&self, name: usize) -> &[u64] {
        &self.groups[name / 64].get_or_init(|| self.group(name / 64))[name % 64]
    }

    /// The column of a name's negation.
    pub fn of_negated(&self, name: usize) -> Vec<u64> {
        let present = self.log.traces().flat_map(|trace| {
            let rest = trace.len() % 64;
            repeat_n(!0, trace.len() / 64).chain((rest > 0).then(|| (1 << rest) - 1))
        });
        self.of(name).iter().zip(present).map(|(word, present)| present & !word).collect()
    }

    /// Where a trace is in every column.
    #[inline]
    pub(crate) fn span(&self, trace: usize) -> Range<usize> {
        self.starts[trace]..self.starts[trace + 1]
    }

    fn group(&self, group: usize) -> Vec<Vec<u64>> {
        let (alphabet, words) = (self.log.alphabet(), self.starts[self.starts.len() - 1]);
        let names = (alphabet.names().len() - 64 * group).min(64);
        let mut columns: Vec<_> = (0..names).map(|_| Vec::with_capacity(words)).collect();
        for piece in self.log.traces().flat_map(|trace| trace.letters().rchunks(64)) {
            let mut square = [0; 64];
            for (row, &letter) in square.iter_mut().zip(piece.iter().rev()) {
                *row = alphabet.word(letter, group);
            }
            transpose(&mut square);
            columns.iter_mut().zip(square).for_each(|(column, word)| column.push(word));
        }
        columns
    }
}

/// Exchanges bit `j` of word `i` and bit `i` of word `j`, by swapping ever smaller blocks.
fn transpose(square: &mut [u64; 64]) {
    for size in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << size) + 1);
        for block in square.chunks_exact_mut(2 * size) {
            let (upper, lower) = block.split_at_mut(size);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> size ^ *lower) & low_halves;
                (*upper, *lower) = (*upper ^ differing << size, *lower ^ differing);
            }
        }
    }
}
