//! How many traces of a shape satisfy a formula, exactly or as a probability.

mod chain;
mod count;
mod density;
mod loops;
mod tableau;
mod weight;

use itertools::Itertools;
use tracelore_log::{Semantics, Trace};
use tracelore_logic::Formula;

pub(crate) use self::chain::Chain;
pub use self::count::Count;
pub use self::density::asymptotic_density;
use self::loops::Cycles;
pub(crate) use self::loops::Loops;
use self::tableau::Tableau;
pub(crate) use self::weight::{Scaled, Weight};
use crate::diagram::{Diagrams, Id, TRUE};
use crate::graph::{Arc, Graph};
use crate::letters::{Letters, Steps};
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

    /// The traces that do not satisfy a formula. Under the existential and universal semantics
    /// these are not the models of its negation.
    pub fn violating(
        formula: &Formula,
        semantics: Semantics,
        steps: Steps,
    ) -> Result<Self, TooLarge> {
        let dual = match semantics {
            Semantics::Existential => Semantics::Universal,
            Semantics::Universal => Semantics::Existential,
            _ => semantics,
        };
        Self::new(&!formula.clone(), dual, steps)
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

    /// The products that one more step takes.
    pub(crate) fn step_cost(&self) -> usize {
        let loops =
            self.loops.iter().flatten().map(|loops| loops.members.len() * loops.chain.arcs.len());
        self.chain.arcs.len() + loops.sum::<usize>()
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
