//! Rules that a change to a few steps can break only nearby, such as `G(a -> X b)`.

use std::ops::Range;

use crate::block::Block;
use crate::row::Row;
use crate::term::{Symbol, Term};

/// The most operands that wait for their operator.
const STACK: usize = 6;

/// What must hold at every step.
#[derive(Clone)]
pub struct Local {
    /// Its atoms and connectives in postfix order, each with the number of `X` above it.
    symbols: Vec<(Symbol, usize)>,
    depth: usize,
}

impl Local {
    /// `None` unless the term is `G` of a formula whose only temporal operator is `X`.
    pub fn of(term: &Term) -> Option<Self> {
        let [body @ .., Symbol::Always] = &term.0[..] else { return None };
        // Where each waiting operand starts.
        let (mut symbols, mut starts) = (Vec::<(Symbol, usize)>::new(), Vec::new());
        for &symbol in body {
            match symbol {
                Symbol::Eventually | Symbol::Always | Symbol::Until | Symbol::WeakUntil => {
                    return None;
                }
                Symbol::Next => {
                    symbols[*starts.last()?..].iter_mut().for_each(|(_, ahead)| *ahead += 1);
                    continue;
                }
                Symbol::Atom(_) if starts.len() == STACK => return None,
                Symbol::Atom(_) => starts.push(symbols.len()),
                _ => starts.truncate(starts.len() + 1 - symbol.arity()),
            }
            symbols.push((symbol, 0));
        }
        Some(Self { depth: symbols.iter().map(|&(_, ahead)| ahead).max()?, symbols })
    }

    /// The lanes in which it holds wherever it reads one of these rows, in a block with no loops
    /// and all lanes of one length. `None` if it would read past their end.
    #[inline(always)]
    pub fn holds_near(&self, block: &Block, rows: &Range<usize>) -> Option<Row> {
        if rows.end + self.depth > block.height {
            return None;
        }
        let (mut all, mut stack) = (Row::ALL, [Row::NONE; STACK]);
        for row in rows.start.saturating_sub(self.depth)..rows.end {
            let mut size = 0;
            for &(symbol, ahead) in &self.symbols {
                let first = size - symbol.arity();
                stack[first] = match symbol {
                    Symbol::Atom(atom) => block.atom(atom.into())[row + ahead],
                    _ => block.connect(symbol, stack[first], stack[size - 1]),
                };
                size = first + 1;
            }
            all = all & stack[0];
        }
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::term::Symbol::*;
    use crate::word::{End, Word};

    #[test]
    fn it_sees_what_the_whole_term_does_near_a_change() {
        let rng = &mut rand_pcg::Pcg64Mcg::seed_from_u64(0);
        // `G((a & X b) -> XX!c)`, on words that have true atoms only in the middle.
        let term =
            Term(vec![Atom(0), Atom(1), Next, And, Atom(2), Not, Next, Next, Implies, Always]);
        let mut word = || {
            let steps =
                (0..12).map(|step| rng.random_range(0..8) * u64::from((4..8).contains(&step)));
            Word { steps: steps.collect(), end: End::Open }
        };
        let words: Vec<Word> = (0..200).map(|_| word()).collect();
        let (block, local) = (Block::pack(&words, 3, 12), Local::of(&term).unwrap());
        let verdicts = block.verdicts(&term);
        assert!((100..200).contains(&verdicts.count()));
        assert_eq!(local.holds_near(&block, &(6..8)).unwrap() & block.judged, verdicts);
        assert!(local.holds_near(&block, &(10..11)).is_none());
        assert!(Local::of(&Term(vec![Atom(0), Eventually, Always])).is_none());
    }
}
