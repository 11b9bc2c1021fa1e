//! Exact counts of Boolean traces.

use num_bigint::BigUint;
use num_rational::BigRational;
use tracelore_log::Semantics;
use tracelore_logic::{Formula, NodeId};

use super::{Chain, Cycles, Loops, Models, Shape, Weight};
use crate::diagram::{Diagrams, FALSE, Id};
use crate::form::Form;
use crate::letters::{Letters, Steps};
use crate::limit::{TooLarge, within};

/// The most bits in a finite trace and in a lasso, whose count takes time quadratic in them.
const MAX_BITS: [usize; 2] = [4_000_000, 100_000];
const MAX_ARITHMETIC: usize = 20_000_000_000;
const MAX_UNROLLED_BITS: usize = 128;

/// An exact count of models.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// How many traces satisfy the formula.
    pub models: BigUint,
    /// Their share of all traces of that length, in lowest terms.
    pub density: BigRational,
}

impl Models {
    /// The models of a length among Boolean traces over these propositions and the formula's. For
    /// lassos that is stem and loop together, split in every way: the *n-models* of Finkbeiner
    /// and Torfah (2017).
    pub fn count(
        formula: &Formula,
        propositions: &[String],
        semantics: Semantics,
        length: usize,
    ) -> Result<Count, TooLarge> {
        let all = Letters::new(propositions.iter().chain(formula.atoms()), Steps::Signals)?.len();
        let (used, is_lasso) = (formula.atoms().len(), semantics == Semantics::Lasso);
        within(
            length.saturating_mul(all.max(1)),
            MAX_BITS[usize::from(is_lasso)],
            "propositions times steps",
        )?;
        let models = Self::new(formula, semantics, Steps::Signals);
        let count = match models.and_then(|models| models.affordable(length)) {
            Ok(models) => {
                let weights = valuations(&models.diagrams, used);
                match &models.loops {
                    None => {
                        models.weigh(&weights, &[Shape { stem: length, cycle: 0 }]).swap_remove(0)
                    }
                    Some(loops) => models.count_lassos(loops, &weights, length),
                }
            }
            Err(error) => count_unrolled(formula, semantics, length).ok_or(error)?,
        };
        let density = share(&count, if is_lasso { length.max(1) } else { 1 }, used * length);
        Ok(Count { models: count << ((all - used) * length), density })
    }

    /// Refuses a count that would take more than some seconds.
    fn affordable(self, length: usize) -> Result<Self, TooLarge> {
        // A short number costs as much as its allocation.
        let words = (length * self.letters.len() / 64 + 40) as f64;
        let operations = if self.loops.is_none() && self.chain.doubling_pays(&[length]) {
            (self.chain.states as f64).powi(3) * words.powf(1.5)
        } else {
            self.step_cost() as f64 * length as f64 * words
        };
        within(operations as usize, MAX_ARITHMETIC, "operations on digits")?;
        Ok(self)
    }

    /// The lassos of a total length, by Horner's rule.
    fn count_lassos(&self, loops: &[Loops], weights: &[BigUint], length: usize) -> BigUint {
        let states = self.chain.states;
        let outwards =
            Chain { states, arcs: self.chain.arcs.iter().map(|arc| arc.reversed()).collect() };
        let mut cycles = Cycles::new(loops, states, weights);
        let (mut lassos, mut longer) = (vec![BigUint::ZERO; states], Vec::new());
        for _ in 0..length {
            outwards.step(weights, &lassos, &mut longer);
            longer.iter_mut().zip(cycles.advance()).for_each(|(sum, cycles)| *sum += cycles);
            std::mem::swap(&mut lassos, &mut longer);
        }
        BigUint::dot(&self.end_weights(), &lassos)
    }
}

/// How many valuations of so many variables satisfy each guard of a store.
fn valuations(diagrams: &Diagrams, variables: usize) -> Vec<BigUint> {
    diagrams.fold(|node, counts: &[BigUint]| match node.is_leaf() {
        true => BigUint::from(node.low) << variables,
        false => (&counts[node.low as usize] + &counts[node.high as usize]) >> 1,
    })
}

/// `count / (factor * 2^bits)` in lowest terms, without the quadratic general reduction.
fn share(count: &BigUint, factor: usize, bits: usize) -> BigRational {
    let twos = count.trailing_zeros().map_or(bits, |zeros| (zeros as usize).min(bits));
    let rest = BigRational::new(((count >> twos) % factor).into(), factor.into());
    let common = BigUint::from(factor) / rest.denom().magnitude();
    BigRational::new_raw(((count >> twos) / common).into(), rest.denom() << (bits - twos))
}

/// Counts short lassos or complete traces with a variable for each atom and step. That needs no
/// automaton, and so suits formulas that look many steps ahead.
fn count_unrolled(formula: &Formula, semantics: Semantics, length: usize) -> Option<BigUint> {
    let (width, mut diagrams) = (formula.atoms().len(), Diagrams::default());
    let loop_starts = match semantics {
        _ if length * width.max(1) > MAX_UNROLLED_BITS => return None,
        Semantics::Lasso => (0..length).map(Some).collect(),
        Semantics::Complete if length > 0 => vec![None],
        _ => return None,
    };
    let atoms: Vec<Id> = (0..length * width).map(|bit| diagrams.variable(bit as u32)).collect();
    let unroll = |&loop_start: &Option<usize>| {
        let mut rows: Vec<Vec<Id>> = Vec::with_capacity(formula.size());
        for &node in formula.nodes() {
            let mut row = vec![None; length];
            // The first turn of a loop gives the value at its start, from which the second begins.
            let steps = (loop_start.unwrap_or(length)..length).rev().chain((0..length).rev());
            for step in steps {
                let next = if step + 1 < length { Some(step + 1) } else { loop_start };
                let (atom, value) =
                    (|atom| atoms[step * width + atom], |id: NodeId| rows[id.index()][step]);
                row[step] = Some(match Form::of(node, &mut diagrams, atom, value) {
                    Form::Now(value) => value,
                    Form::Next(operand) => next.map_or(FALSE, |next| rows[operand.index()][next]),
                    Form::Until { hold, goal, is_strong } => {
                        let later = next.and_then(|next| row[next]).unwrap_or((!is_strong).into());
                        let waits = diagrams.and(hold, later);
                        diagrams.or(goal, waits)
                    }
                });
            }
            rows.push(row.into_iter().flatten().collect());
        }
        rows[formula.root().index()][0]
    };
    let roots: Vec<Id> = loop_starts.iter().map(unroll).collect();
    diagrams.check().ok()?;
    let counts = valuations(&diagrams, atoms.len());
    Some(roots.iter().map(|&root| &counts[root as usize]).sum())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::RandomFormulas;

    #[test]
    fn unrolling_counts_what_automata_do() {
        let propositions = &["a".into(), "b".into()];
        let source =
            RandomFormulas { propositions, sizes: 2..=14, binary: RandomFormulas::ALL_BINARY };
        for formula in source.distinct(300, &mut rand_pcg::Pcg64::seed_from_u64(1)) {
            for semantics in [Semantics::Complete, Semantics::Lasso] {
                let expected = Models::count(&formula, &[], semantics, 6).unwrap().models;
                assert_eq!(count_unrolled(&formula, semantics, 6), Some(expected), "{formula}");
            }
        }
    }
}
