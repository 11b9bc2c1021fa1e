//! Sums over the paths of a graph whose arcs have weights.

use super::weight::Weight;
use crate::graph::Arc;

/// Sorted arcs, whose labels are places in a list of weights.
#[derive(Clone, Debug)]
pub(crate) struct Chain {
    pub states: usize,
    pub arcs: Vec<Arc>,
}

impl Chain {
    /// From the weight of all paths of some length that leave each state, that of the paths one
    /// arc longer. A state may have several columns, which do not mix.
    pub fn step<W: Weight>(&self, weights: &[W], shorter: &[W], longer: &mut Vec<W>) {
        longer.clear();
        longer.resize(shorter.len(), W::of(false));
        let width = shorter.len() / self.states.max(1);
        for arc in &self.arcs {
            let weight = &weights[arc.label as usize];
            let sums = &mut longer[arc.from as usize * width..][..width];
            for (sum, rest) in sums.iter_mut().zip(&shorter[arc.to as usize * width..]) {
                sum.add_product(weight, rest);
            }
        }
    }

    /// Shows `visit` the weight of the paths from each state, for each of the increasing lengths.
    /// `ends` weighs the state in which a path ends.
    pub fn paths<W: Weight>(
        &self,
        weights: &[W],
        ends: Vec<W>,
        lengths: &[usize],
        mut visit: impl FnMut(&[W]),
    ) {
        let longest = lengths.last().copied().unwrap_or(0);
        let doubles = self.doubling_pays(lengths);
        let powers =
            if doubles { self.powers(weights, longest.ilog2() as usize + 1) } else { Vec::new() };

        let (mut current, mut next, mut length) = (ends, Vec::new(), 0);
        for &wanted in lengths {
            while length < wanted {
                let exponent = (wanted - length).ilog2() as usize;
                if doubles && exponent > 0 {
                    next = powers[exponent]
                        .chunks(self.states)
                        .map(|row| W::dot(row, &current))
                        .collect();
                    length += 1 << exponent;
                } else {
                    self.step(weights, &current, &mut next);
                    length += 1;
                }
                std::mem::swap(&mut current, &mut next);
            }
            visit(&current);
        }
    }

    /// Whether squaring the matrix takes fewer products than stepping through these lengths.
    pub fn doubling_pays(&self, lengths: &[usize]) -> bool {
        let longest = lengths.last().copied().unwrap_or(0);
        let doublings = (usize::BITS - longest.leading_zeros()) as usize;
        let products = self.states.pow(2).saturating_mul(doublings * (self.states + lengths.len()));
        products < longest.saturating_mul(self.arcs.len())
    }

    /// The matrices of the paths of 1, 2, 4, ... arcs.
    fn powers<W: Weight>(&self, weights: &[W], count: usize) -> Vec<Vec<W>> {
        let size = self.states;
        let identity: Vec<W> =
            (0..size * size).map(|place| W::of(place % (size + 1) == 0)).collect();
        let mut powers = vec![Vec::new()];
        self.step(weights, &identity, &mut powers[0]);
        for exponent in 1..count {
            let (matrix, mut square) = (&powers[exponent - 1], vec![W::of(false); size * size]);
            for (place, weight) in
                matrix.iter().enumerate().filter(|(_, weight)| !weight.is_nothing())
            {
                let sums = &mut square[place / size * size..][..size];
                for (sum, rest) in sums.iter_mut().zip(&matrix[place % size * size..]) {
                    sum.add_product(weight, rest);
                }
            }
            powers.push(square);
        }
        powers
    }
}
