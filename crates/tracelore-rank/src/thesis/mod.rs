//! The ranking functions of Göbl 2023, "Learning Temporal Properties from Few, Positive Examples".
//!
//! A candidate that holds on all traces gets the product of a simplicity and a specificity, each
//! between 0 and 1. As in the thesis's tables, all three are given as −log2, so less is better.
//!
//! ```
//! use tracelore_log::Log;
//! use tracelore_rank::thesis::{Simplicity, Specificity, rank};
//!
//! let log = Log::from_names([["a", "b", "a", "b"], ["b", "a", "b", "b"]]);
//! let candidates = ["F b".parse()?, "G(a -> X b)".parse()?, "G a".parse()?];
//! let ranking = rank(&log, None, &candidates, Some(Simplicity::Regular), Some(Specificity::Count), 5)?;
//! assert_eq!(ranking.holding, 2);
//! assert_eq!(ranking.rows[0].formula.to_string(), "G(a -> X b)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod evaluation;
mod simplicity;
mod specificity;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand_pcg::Pcg64;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;
use tracelore_automata::{Judge, Models, RandomFormulas, Shape, Steps, TooLarge, Traces};
use tracelore_log::{Log, Semantics};
use tracelore_logic::{Binary, Formula};

pub use self::evaluation::{Experiment, Outcome, Published, experiments};
pub use self::simplicity::Simplicity;
use self::specificity::Measure;
pub use self::specificity::Specificity;

/// The size of the thesis's random formulas.
pub const RANDOM_SIZE: usize = 15;

/// A ranked formula. JSON has null for an infinite number.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The best of the equivalent candidates.
    pub formula: Formula,
    /// The sum of the other two.
    pub score: f64,
    /// −log2 of its simplicity.
    pub simplicity: f64,
    /// −log2 of its specificity.
    pub specificity: f64,
}

/// The best candidates, and how they were scored.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// Best first, no two equivalent. Among equal scores the smaller formula comes first.
    pub rows: Vec<Row>,
    /// The function that was used.
    pub simplicity: Simplicity,
    /// The function that was used.
    pub specificity: Specificity,
    /// How many candidates hold on all traces and on no negative one.
    pub holding: usize,
    /// The candidates that were left out because their automata pass a limit.
    pub too_large: Vec<(Formula, TooLarge)>,
}

/// The chosen specificity is not defined for these traces.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the specificity `{specificity}` is for {needs}; for these traces use {instead}")]
pub struct Unsuited {
    specificity: Specificity,
    needs: &'static str,
    instead: &'static str,
}

/// The thesis's search space (section 4.3): `count` random formulas of a size, and all their
/// subformulas, each once.
pub fn random_candidates(names: &[String], count: usize, size: usize, seed: u64) -> Vec<Formula> {
    use Binary::*;
    let binary = &[And, Or, Implies, Iff, Until, WeakUntil];
    let source = RandomFormulas { propositions: names, sizes: size..=size, binary };
    let formulas = source.distinct(count, &mut Pcg64::seed_from_u64(seed));
    let subformulas =
        formulas.iter().flat_map(|formula| formula.ids().map(|id| formula.subformula(id)));
    let mut seen = FxHashSet::default();
    subformulas.filter(|formula| !seen.contains(formula) && seen.insert(formula.clone())).collect()
}

/// The `top` best of the candidates that hold on all traces of a log, under its semantics, and on
/// none of the negative ones. A function that is not given is the one that the thesis found best.
pub fn rank(
    log: &Log,
    negatives: Option<&Log>,
    candidates: &[Formula],
    simplicity: Option<Simplicity>,
    specificity: Option<Specificity>,
    top: usize,
) -> Result<Ranking, Unsuited> {
    let specificity = specificity.unwrap_or_else(|| Specificity::best_for(log.semantics()));
    let simplicity = simplicity.unwrap_or_else(|| Simplicity::best_for(specificity));
    let (measured, too_large) = measure(log, negatives, candidates, specificity)?;
    let traces = Traces { semantics: log.semantics(), steps: Steps::of(log.alphabet()) };
    let rows = distinct(simplicity.sort(&measured), traces).take(top).collect();
    Ok(Ranking { rows, simplicity, specificity, holding: measured.len(), too_large })
}

/// A candidate that holds, with −log2 of its specificity.
type Measured<'a> = (&'a Formula, f64);

type Refused = (Formula, TooLarge);

/// The candidates that hold, and those of which that or their specificity is too dear to find.
fn measure<'a>(
    log: &Log,
    negatives: Option<&Log>,
    candidates: &'a [Formula],
    specificity: Specificity,
) -> Result<(Vec<Measured<'a>>, Vec<Refused>), Unsuited> {
    let measure = Measure::new(specificity, log)?;
    let (positives, negatives) = (Judge::new(log), negatives.map(Judge::new));
    let assess = |formula: &'a Formula| -> Result<Option<Measured<'a>>, TooLarge> {
        let admits = |negatives: &Judge<'_>| Ok(negatives.verdicts(formula)?.any(|holds| holds));
        if !positives.verdicts(formula)?.all(|holds| holds)
            || negatives.as_ref().map_or(Ok(false), admits)?
        {
            return Ok(None);
        }
        Ok(Some((formula, measure.bits(formula)?)))
    };
    let results = candidates.par_iter().filter_map(|formula| {
        assess(formula).map_err(|error| (formula.clone(), error)).transpose()
    });
    Ok(results.partition_map(|result| {
        result.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
    }))
}

/// Drops each row that is equivalent to an earlier one.
fn distinct(rows: impl Iterator<Item = Row>, traces: Traces) -> impl Iterator<Item = Row> {
    let mut kept = BTreeMap::<i64, Vec<Formula>>::new();
    rows.filter(move |row| {
        let key = fingerprint(&row.formula, traces);
        let mut alike = kept
            .range(key.saturating_sub(1)..=key.saturating_add(1))
            .flat_map(|(_, formulas)| formulas);
        let is_new = !alike.any(|other| traces.equivalent(other, &row.formula) == Ok(true));
        kept.entry(key).or_default().extend(is_new.then(|| row.formula.clone()));
        is_new
    })
}

/// Equivalent formulas are equally probable whatever the rates, so their numbers differ by at
/// most 1, from rounding.
fn fingerprint(formula: &Formula, traces: Traces) -> i64 {
    let cycle = usize::from(traces.semantics == Semantics::Lasso);
    let shapes = [Shape { stem: 2, cycle: 3 * cycle }, Shape { stem: 7, cycle: 2 * cycle }];
    // The rates of events must add up to less than 1.
    let scale = if traces.steps == Steps::Events { 1.0 / 4096.0 } else { 1.0 };
    let rate = |name: &String| {
        let hash = name
            .bytes()
            .fold(0u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x9e37_79b9));
        scale * (0.2 + 0.6 * f64::from(hash) / f64::from(u32::MAX))
    };
    let rates: Vec<f64> = formula.atoms().iter().map(rate).collect();
    Models::new(formula, traces.semantics, traces.steps).map_or(0, |models| {
        (models.log2_probabilities(&rates, &shapes).iter().map(|bits| bits.max(-1e3)).sum::<f64>()
            * 1e9) as i64
    })
}
