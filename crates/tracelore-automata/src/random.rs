//! Random formulas.

use std::ops::RangeInclusive;

use rand::{Rng, seq::IndexedRandom};
use rustc_hash::FxHashSet;
use tracelore_logic::{Binary, Formula, Unary};

/// A source of random syntax trees, in which all operators are equally likely.
#[derive(Clone, Debug)]
pub struct RandomFormulas<'a> {
    /// The leaves, beside a few constants.
    pub propositions: &'a [String],
    /// The number of operators and leaves is uniform in this range, which must not be empty.
    pub sizes: RangeInclusive<usize>,
    /// The operators with two operands, of which there must be one; `!`, `X`, `F` and `G` are always used.
    pub binary: &'a [Binary],
}

impl RandomFormulas<'_> {
    /// All operators with two operands.
    pub const ALL_BINARY: &'static [Binary] = {
        use Binary::*;
        &[And, Or, Implies, Iff, Until, WeakUntil, Release, StrongRelease]
    };

    /// Distinct formulas. There are fewer than asked only if new ones have stopped coming.
    pub fn distinct(&self, count: usize, rng: &mut impl Rng) -> Vec<Formula> {
        const PATIENCE: usize = 10_000;
        let (mut seen, mut formulas, mut repeats) = (FxHashSet::default(), Vec::new(), 0);
        while formulas.len() < count && repeats < PATIENCE {
            let formula = self.draw(rng);
            repeats += 1;
            if seen.insert(formula.clone()) {
                formulas.push(formula);
                repeats = 0;
            }
        }
        formulas
    }

    /// One formula.
    pub fn draw(&self, rng: &mut impl Rng) -> Formula {
        self.tree(rng.random_range(self.sizes.clone()), rng)
    }

    fn tree(&self, size: usize, rng: &mut impl Rng) -> Formula {
        const UNARY: [Unary; 4] = [Unary::Not, Unary::Next, Unary::Eventually, Unary::Always];
        if size <= 1 {
            return match self.propositions.choose(rng) {
                Some(name) if !rng.random_ratio(1, 20) => Formula::atom(name),
                _ => Formula::constant(rng.random()),
            };
        }
        let operator =
            rng.random_range(0..UNARY.len() + if size > 2 { self.binary.len() } else { 0 });
        if let Some(&operator) = UNARY.get(operator) {
            return self.tree(size - 1, rng).unary(operator);
        }
        let left = rng.random_range(1..size - 1);
        self.tree(left, rng)
            .binary(self.binary[operator - UNARY.len()], &self.tree(size - 1 - left, rng))
    }
}
