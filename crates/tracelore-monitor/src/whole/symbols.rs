//! The steps of a log, as a checker knows them.

use std::hint::black_box;

use tracelore_log::{Letter, Log};

use crate::{Checker, Symbol};

#[derive(Clone)]
pub enum Symbols {
    /// By letter.
    Events(Vec<Symbol>),
    /// Boolean traces may have a letter for each step, so one symbol is filled in anew. With it go,
    /// for each word of a valuation, the bits that the checker knows and its place for each.
    Signals(Symbol, Vec<Vec<(usize, usize)>>),
}

impl Symbols {
    pub fn new(checker: &Checker, log: &Log) -> Self {
        let alphabet = log.alphabet();
        if checker.boolean {
            let known =
                |(bit, name): (usize, &String)| Some((bit, checker.names.get_index_of(name)?));
            let word = |names: &[String]| names.iter().enumerate().filter_map(known).collect();
            return Self::Signals(
                checker.signals(&[]),
                alphabet.names().chunks(64).map(word).collect(),
            );
        }
        Self::Events(
            alphabet.letters().map(|letter| checker.event(&alphabet.label(letter))).collect(),
        )
    }

    /// Brings the valuations of the next steps into the cache. They lie far apart, and one short loop
    /// waits for many at once.
    pub fn fetch<'a>(&self, log: &Log, letters: impl Iterator<Item = &'a Letter>) {
        if let Self::Signals(..) = self {
            black_box(letters.fold(0, |any, &letter| any | log.alphabet().word(letter, 0)));
        }
    }

    #[inline]
    pub fn of(&mut self, log: &Log, letter: Letter) -> &Symbol {
        match self {
            Self::Events(symbols) => &symbols[letter.index()],
            Self::Signals(symbol, places) => {
                let values = symbol.values.as_deref_mut().unwrap_or_default();
                for (index, places) in
                    places.iter().enumerate().filter(|(_, places)| !places.is_empty())
                {
                    let word = log.alphabet().word(letter, index);
                    places.iter().for_each(|&(bit, name)| values[name] = word >> bit & 1 == 1);
                }
                symbol
            }
        }
    }
}
