//! Random traces that satisfy a formula.

mod uniform;
mod walk;

use rand::Rng;
use tracelore_log::Semantics;
use tracelore_logic::Formula;

use self::{uniform::Paths, walk::Walk};
use crate::diagram::{Diagrams, Id};
use crate::letters::{Letters, Steps};
use crate::models::{Models, Scaled, Weight, probabilities};
use crate::parity::{Parity, outlooks};
use crate::{TooLarge, Traces, Word};

/// How traces are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// All models of a shape are equally likely.
    Uniform,
    /// The way of Göbl 2023, section 4.2. All accepting paths of the automaton are equally likely
    /// for finite traces. A lasso is a random walk, with a shortest path added to reach an
    /// accepting loop and another to close it, so it can be longer than asked.
    Walk,
}

/// Why there is nothing to draw.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SampleError {
    /// No trace of any length satisfies the formula.
    #[error("the formula is unsatisfiable, so there are no traces to sample")]
    Unsatisfiable,
    /// Under the universal semantics, a formula such as `G a` has no models.
    #[error(
        "the formula has no good prefix: no finite trace satisfies it under the universal semantics"
    )]
    NoGoodPrefix,
    /// Traces of other lengths do.
    #[error("no trace of length {0} satisfies the formula, though some of another length do")]
    NoneOfLength(usize),
    /// The automaton or its tables would be too large.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

/// Draws Boolean traces that satisfy a formula.
///
/// ```
/// use rand::SeedableRng;
/// use tracelore_automata::{Method, Sampler};
/// use tracelore_log::Semantics;
///
/// let sampler = Sampler::new(&"G a".parse()?, &[], Semantics::Complete, 3, Method::Uniform)?;
/// assert_eq!(sampler.draw(&mut rand_pcg::Pcg64::seed_from_u64(1)).trace_line(), "1;1;1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Sampler(Kind);

enum Kind {
    Paths(Paths),
    Walk(Walk),
}

impl Sampler {
    /// Over these propositions, then the formula's other ones. A finite trace has `length` steps.
    /// A lasso's stem has 0 to `length - 1` and its loop 1 to `length`; every such shape that has
    /// a model is equally likely.
    pub fn new(
        formula: &Formula,
        propositions: &[String],
        semantics: Semantics,
        length: usize,
        method: Method,
    ) -> Result<Self, SampleError> {
        let letters = Letters::new(propositions.iter().chain(formula.atoms()), Steps::Signals)?;
        let parity = || Parity::unsimplified(formula, letters.clone())?.simplified();
        let kind = match (method, semantics) {
            (Method::Walk, Semantics::Lasso) => Walk::new(parity()?, length)?.map(Kind::Walk),
            (Method::Walk, Semantics::Existential | Semantics::Universal) => {
                let graph = parity()?.graph;
                let ends =
                    outlooks(&graph).iter().map(|outlook| outlook.satisfies(semantics)).collect();
                Paths::new(Models::of_graph(&graph, ends, letters)?, length, method)?
                    .map(Kind::Paths)
            }
            _ => Paths::new(Models::over(formula, semantics, letters)?, length, method)?
                .map(Kind::Paths),
        };
        let has_models =
            |semantics| Traces { semantics, steps: Steps::Signals }.satisfiable(formula);
        match kind {
            Some(kind) => Ok(Self(kind)),
            None if has_models(semantics)? => Err(SampleError::NoneOfLength(length)),
            None if semantics == Semantics::Universal && has_models(Semantics::Lasso)? => {
                Err(SampleError::NoGoodPrefix)
            }
            None => Err(SampleError::Unsatisfiable),
        }
    }

    /// One trace.
    pub fn draw(&self, rng: &mut impl Rng) -> Word {
        match &self.0 {
            Kind::Paths(paths) => paths.draw(rng),
            Kind::Walk(walk) => walk.draw(rng),
        }
    }
}

/// Draws letters uniformly from guards.
struct Speller {
    letters: Letters,
    diagrams: Diagrams,
    /// The probability of each guard.
    shares: Vec<Scaled>,
}

impl Speller {
    fn new(letters: Letters, diagrams: Diagrams) -> Self {
        Self { shares: probabilities(&diagrams, &vec![0.5; letters.len()]), letters, diagrams }
    }

    fn spell(&self, guards: &[Id], loop_start: Option<usize>, rng: &mut impl Rng) -> Word {
        let letter = |&guard: &Id| {
            let mut rest = guard;
            let is_true = |&variable: &u32| {
                let (low, high) = self.diagrams.branches(rest, variable);
                let value =
                    pick([low, high].iter().map(|&id| self.shares[id as usize]), rng) == Some(1);
                rest = if value { high } else { low };
                value
            };
            (0..self.letters.len() as u32).filter(is_true).collect::<Vec<u32>>()
        };
        Word::new(&self.letters, guards.iter().map(letter), loop_start)
    }
}

/// A place drawn in proportion to its weight; `None` if all weigh nothing.
fn pick(weights: impl Iterator<Item = Scaled> + Clone, rng: &mut impl Rng) -> Option<usize> {
    let mut total = Scaled::of(false);
    weights.clone().for_each(|weight| total.add_product(&Scaled::of(true), &weight));
    let (mut left, mut picked) = (rng.random::<f64>(), None);
    for (place, weight) in weights.enumerate().filter(|(_, weight)| !weight.is_nothing()) {
        if left >= 0.0 {
            (left, picked) = (left - weight.share_of(total), Some(place));
        }
    }
    picked
}
