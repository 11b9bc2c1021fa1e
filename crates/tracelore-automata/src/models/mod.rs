//! How many traces of a shape satisfy a formula, exactly or as a probability.

mod chain;
mod density;
mod loops;
mod tableau;
mod weight;

use itertools::Itertools;
use num_bigint::BigUint;
use num_rational::BigRational;
use tracelore_log::{Semantics, Trace};
use tracelore_logic::Formula;

pub(crate) use self::chain::Chain;
pub use self::density::asymptotic_density;
use self::loops::Cycles;
pub(crate) use self::loops::Loops;
pub(crate) use self::tableau::Tableau;
pub(crate) use self::weight::{Scaled, Weight};
use crate::diagram::{Diagrams, Id, TRUE};
use crate::graph::{Arc, Graph};
use crate::letters::{Letters, Steps};
use crate::limit::within;
use crate::{Finite, TooLarge};

/// What the traces that are counted together share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    /// The steps before the loop; all steps of a finite trace.
    pub stem: usize,
    /// The steps of the loop; 0 for a finite trace.
    pub cycle: usize,
}

impl Shape {
    /// The shape of a trace. Under the lasso semantics, a trace without a loop start loops whole.
    pub fn of(trace: Trace<'_>, semantics: Semantics) -> Self {
        let stem = if semantics == Semantics::Lasso {
            trace.loop_start().unwrap_or(0)
        } else {
            trace.len()
        };
        Self { stem, cycle: trace.len().saturating_sub(stem) }
    }
}

/// An exact count of models.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// How many traces satisfy the formula.
    pub models: BigUint,
    /// Their share of all traces of that length, in lowest terms.
    pub density: BigRational,
}

/// The traces that satisfy a formula, ready to be counted or weighed.
///
/// ```
/// use tracelore_automata::{Models, Shape, Steps};
/// use tracelore_log::Semantics;
///
/// let models = Models::new(&"G!(a & b)".parse()?, Semantics::Existential, Steps::Signals)?;
/// let bits = -models.log2_probabilities(&[0.5, 0.5], &[Shape { stem: 1_000_000, cycle: 0 }])[0];
/// assert_eq!(bits.round(), 415_037.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Models {
    pub(crate) letters: Letters,
    pub(crate) diagrams: Diagrams,
    /// Its labels are guards. On finite traces it reads forwards from state 0, and on lassos
    /// backwards from the start of the loop.
    pub(crate) chain: Chain,
    /// The states in which a path may end.
    pub(crate) ends: Vec<bool>,
    /// `None` on finite traces.
    pub(crate) loops: Option<Vec<Loops>>,
}

impl Models {
    /// Over the atoms of the formula.
    pub fn new(formula: &Formula, semantics: Semantics, steps: Steps) -> Result<Self, TooLarge> {
        Self::over(formula, semantics, Letters::new(formula.atoms(), steps)?)
    }

    pub(crate) fn over(
        formula: &Formula,
        semantics: Semantics,
        letters: Letters,
    ) -> Result<Self, TooLarge> {
        if semantics != Semantics::Lasso {
            let Finite { graph, accepting, letters, .. } =
                Finite::over(formula, semantics, letters)?;
            return Self::of_graph(&graph, accepting, letters);
        }
        let tableau = Tableau::new(formula, &letters)?;
        let loops = Some(Loops::all(&tableau)?);
        Ok(Self {
            letters,
            diagrams: tableau.diagrams,
            chain: tableau.chain,
            ends: tableau.holds,
            loops,
        })
    }

    pub(crate) fn of_graph(
        graph: &Graph,
        ends: Vec<bool>,
        letters: Letters,
    ) -> Result<Self, TooLarge> {
        let (diagrams, guards) = graph.guards()?;
        let arcs =
            graph.arcs.iter().zip(guards).map(|(&arc, label)| Arc { label, ..arc }).collect();
        Ok(Self {
            letters,
            diagrams,
            chain: Chain { states: graph.len(), arcs },
            ends,
            loops: None,
        })
    }

    /// The traces that do not satisfy the formula. Under the existential and universal semantics
    /// these are not the models of its negation.
    pub fn complement(mut self) -> Self {
        self.ends.iter_mut().for_each(|end| *end = !*end);
        self
    }

    /// For each shape, log2 of the probability that a random trace of it is among these; minus
    /// infinity if none is. Steps are independent. `rates` gives, for each atom of the formula,
    /// the chance that a step has it; those of events add up to at most 1.
    pub fn log2_probabilities(&self, rates: &[f64], shapes: &[Shape]) -> Vec<f64> {
        /// Above this, nothing that a plain float lost on the way can have mattered.
        const SAFE: f64 = 1e-280;
        let chances = self.chances(rates);
        let plain = self.weigh(&probabilities::<f64>(&self.diagrams, &chances), shapes);
        // A zero is true if no path could be that unlikely.
        let rarest =
            chances.iter().map(|&chance| chance.min(1.0 - chance)).filter(|&chance| chance > 0.0);
        let longest = shapes.iter().map(|shape| shape.stem + shape.cycle).max().unwrap_or(0);
        if plain.iter().all(|&weight| weight > SAFE)
            || rarest.product::<f64>().powf(longest as f64) > SAFE
        {
            return plain.iter().map(|weight| weight.log2().min(0.0)).collect();
        }
        let scaled = self.weigh(&probabilities::<Scaled>(&self.diagrams, &chances), shapes);
        scaled.iter().map(|weight| weight.log2().min(0.0)).collect()
    }

    /// The chance that each variable is true. An event's variable counts if no earlier one is.
    fn chances(&self, rates: &[f64]) -> Vec<f64> {
        let mut left = 1.0;
        let chance = |&rate: &f64| match self.letters.steps {
            Steps::Signals => rate,
            Steps::Events => {
                let share = if rate < left { rate / left } else { 1.0 };
                left = (left - rate).max(0.0);
                share
            }
        };
        rates.iter().map(chance).collect()
    }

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
        let most = if semantics == Semantics::Lasso { 100_000 } else { 4_000_000 };
        within(
            length.saturating_mul(all.max(1)),
            most,
            "bits in a trace whose models are counted",
        )?;
        let models = Self::new(formula, semantics, Steps::Signals)?;
        let used = models.letters.len();
        let weights: Vec<BigUint> =
            models.diagrams.fold(|node, counts: &[BigUint]| match node.is_leaf() {
                true => BigUint::from(node.low) << used,
                false => (&counts[node.low as usize] + &counts[node.high as usize]) >> 1,
            });
        let (count, splits) = match &models.loops {
            None => (models.weigh(&weights, &[Shape { stem: length, cycle: 0 }]).swap_remove(0), 1),
            Some(loops) => (models.weigh_all_splits(loops, &weights, length), length.max(1)),
        };
        // The general reduction is quadratic, and all but a small factor here is a power of two.
        let twos = count
            .trailing_zeros()
            .map_or(used * length, |zeros| (zeros as usize).min(used * length));
        let rest = BigRational::new(((&count >> twos) % splits).into(), splits.into());
        let common = BigUint::from(splits) / rest.denom().magnitude();
        let density = BigRational::new_raw(
            ((&count >> twos) / common).into(),
            rest.denom() << (used * length - twos),
        );
        Ok(Count { models: count << ((all - used) * length), density })
    }

    pub(crate) fn end_weights<W: Weight>(&self) -> Vec<W> {
        self.ends.iter().map(|&end| W::of(end)).collect()
    }

    /// The weight of the models of each shape, given that of each guard.
    fn weigh<W: Weight>(&self, weights: &[W], shapes: &[Shape]) -> Vec<W> {
        let stems: Vec<usize> =
            shapes.iter().map(|shape| shape.stem).sorted_unstable().dedup().collect();
        let width = if self.loops.is_some() { self.chain.states } else { 1 };
        let mut table = Vec::with_capacity(stems.len() * width);
        self.chain.paths(weights, self.end_weights(), &stems, |paths| {
            table.extend_from_slice(&paths[..width])
        });
        let stem = |shape: &Shape| {
            &table[stems.partition_point(|&stem| stem < shape.stem) * width..][..width]
        };
        let Some(loops) = &self.loops else {
            return shapes.iter().map(|shape| stem(shape)[0].clone()).collect();
        };

        let mut sums = vec![W::of(false); shapes.len()];
        let looping = (0..shapes.len()).filter(|&shape| shapes[shape].cycle > 0);
        let mut waiting = looping.sorted_unstable_by_key(|&shape| shapes[shape].cycle).peekable();
        let (mut cycles, mut length) = (Cycles::new(loops, width, weights), 0);
        while waiting.peek().is_some() {
            let through = cycles.advance();
            length += 1;
            while let Some(shape) = waiting.next_if(|&shape| shapes[shape].cycle == length) {
                sums[shape] = W::dot(through, stem(&shapes[shape]));
            }
        }
        sums
    }

    /// The weight of all lassos of a total length, by Horner's rule.
    fn weigh_all_splits<W: Weight>(&self, loops: &[Loops], weights: &[W], length: usize) -> W {
        let states = self.chain.states;
        let outwards =
            Chain { states, arcs: self.chain.arcs.iter().map(|arc| arc.reversed()).collect() };
        let mut cycles = Cycles::new(loops, states, weights);
        let (mut lassos, mut longer, one) = (vec![W::of(false); states], Vec::new(), W::of(true));
        for _ in 0..length {
            outwards.step(weights, &lassos, &mut longer);
            longer
                .iter_mut()
                .zip(cycles.advance())
                .for_each(|(sum, cycles)| sum.add_product(&one, cycles));
            std::mem::swap(&mut lassos, &mut longer);
        }
        W::dot(&self.end_weights(), &lassos)
    }

    /// For each length of loop from 1, the weight of the fair cycles through each state.
    pub(crate) fn cycle_table<W: Weight>(&self, weights: &[W], longest: usize) -> Vec<Vec<W>> {
        let mut cycles =
            Cycles::new(self.loops.as_deref().unwrap_or_default(), self.chain.states, weights);
        (0..longest).map(|_| cycles.advance().to_vec()).collect()
    }
}

/// The probability of each guard of a store, given that of each variable.
pub(crate) fn probabilities<W: Weight + From<f64>>(diagrams: &Diagrams, chances: &[f64]) -> Vec<W> {
    diagrams.fold(|node, known: &[W]| {
        if node.is_leaf() {
            return W::of(node.low == TRUE);
        }
        let (chance, of) = (chances[node.variable as usize], |id: Id| known[id as usize].clone());
        W::dot(&[(1.0 - chance).into(), chance.into()], &[of(node.low), of(node.high)])
    })
}
