//! The steps of a log as small numbers that tell a formula all it needs.

use tracelore_log::{Letter, Log};

use crate::Columns;

/// With more letters than this, a table by letter leaves the cache.
const FEW_LETTERS: usize = 1 << 10;

/// A step's symbol is its letter. Wide Boolean traces have nearly a letter for each step, so there
/// it is the set of the formula's true atoms, if they fit a byte.
pub(crate) struct Symbols<'a> {
    log: &'a Log,
    /// Each atom's place in the alphabet.
    names: Vec<Option<usize>>,
    /// Set where symbols are sets of atoms.
    columns: Option<&'a Columns<'a>>,
}

impl<'a> Symbols<'a> {
    pub fn new(log: &'a Log, columns: &'a Columns<'a>, atoms: &[String]) -> Self {
        let alphabet = log.alphabet();
        let by_atoms = alphabet.is_boolean() && alphabet.len() > FEW_LETTERS && atoms.len() <= 8;
        let names = atoms.iter().map(|atom| alphabet.find(atom)).collect();
        Self { log, names, columns: by_atoms.then_some(columns) }
    }

    pub fn len(&self) -> usize {
        self.columns.map_or(self.log.alphabet().len(), |_| 1 << self.names.len())
    }

    pub fn holds(&self, symbol: usize, atom: usize) -> bool {
        self.names[atom].is_some_and(|name| match self.columns {
            Some(_) => symbol >> atom & 1 == 1,
            None => self.log.alphabet().holds(Letter(symbol as u32), name),
        })
    }

    /// Folds the symbols of the trace at an index.
    #[inline]
    pub fn fold<T>(&self, trace: usize, mut value: T, mut step: impl FnMut(T, usize) -> T) -> T {
        let letters = self.log.trace(trace).letters();
        let Some(columns) = self.columns else {
            return letters.iter().fold(value, |value, letter| step(value, letter.index()));
        };
        for (word, piece) in columns.span(trace).zip(letters.rchunks(64)).rev() {
            let mut eights = [0u64; 8];
            for (atom, name) in self.names.iter().enumerate() {
                let bytes = name.map_or(0, |name| columns.of(name)[word]).to_be_bytes();
                for (eight, byte) in eights.iter_mut().zip(bytes) {
                    *eight |= spread(byte) << atom;
                }
            }
            let symbols = eights.map(u64::to_le_bytes);
            let symbols = &symbols.as_flattened()[64 - piece.len()..];
            value = symbols.iter().fold(value, |value, &symbol| step(value, symbol.into()));
        }
        value
    }
}

/// A byte for each bit, the highest bit in the lowest byte.
#[inline]
fn spread(bits: u8) -> u64 {
    u64::from(bits).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101
}
