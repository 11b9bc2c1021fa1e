//! How few models a formula has (section 3.3.2).

use std::{fmt, str::FromStr};

use itertools::Itertools;
use num_traits::ToPrimitive;
use tracelore_automata::{Models, Shape, Steps, TooLarge, asymptotic_density};
use tracelore_log::{Alphabet, Log, Semantics};
use tracelore_logic::Formula;

use super::Unsuited;

const MAX_BOUND: usize = 10_000;

/// A function of the number of a formula's models. On traces of different lengths, the bits of
/// the first two are their mean over the traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specificity {
    /// One over the number of finite models of the traces' length.
    Count,
    /// The share of the finite traces of that length that are not models.
    Density,
    /// One over the number of lassos with so many steps that are models. With none, it is 0.
    BoundedCount(usize),
    /// The share of the lassos with so many steps that are not models.
    BoundedDensity(usize),
    /// The limit of that share.
    AsymptoticDensity,
}

impl Specificity {
    pub(super) fn best_for(semantics: Semantics) -> Self {
        if semantics == Semantics::Lasso { Self::BoundedDensity(5) } else { Self::Count }
    }
}

/// A specificity for the traces of one log.
pub(super) struct Measure<'a> {
    specificity: Specificity,
    semantics: Semantics,
    alphabet: &'a Alphabet,
    shapes: Vec<Shape>,
    /// Each shape's share of the traces.
    shares: Vec<f64>,
}

impl<'a> Measure<'a> {
    pub fn new(specificity: Specificity, log: &'a Log) -> Result<Self, Unsuited> {
        use Specificity::*;
        let (semantics, alphabet) = (log.semantics(), log.alphabet());
        let unsuited = |needs, instead| Err(Unsuited { specificity, needs, instead });
        let shapes: Vec<Shape> = match (specificity, semantics == Semantics::Lasso) {
            (Count | Density, false) => {
                log.traces().map(|trace| Shape::of(trace, semantics)).sorted().collect()
            }
            (BoundedCount(bound) | BoundedDensity(bound), true) => {
                (0..bound).map(|stem| Shape { stem, cycle: bound - stem }).collect()
            }
            (AsymptoticDensity, true) if alphabet.is_boolean() => Vec::new(),
            (AsymptoticDensity, true) => {
                return unsuited("Boolean lassos", "bounded-density:N or bounded-count:N");
            }
            (_, true) => {
                return unsuited(
                    "finite traces",
                    "bounded-density:N, bounded-count:N or asymptotic-density",
                );
            }
            (_, false) => return unsuited("lassos", "count or density"),
        };
        let share = |(count, &shape)| (shape, count as f64 / shapes.len() as f64);
        let (shapes, shares) = shapes.iter().dedup_with_count().map(share).unzip();
        Ok(Self { specificity, semantics, alphabet, shapes, shares })
    }

    /// −log2 of a formula's specificity.
    pub fn bits(&self, formula: &Formula) -> Result<f64, TooLarge> {
        let names = self.alphabet.names().len() as f64;
        let (rate, bits_per_step) = if self.alphabet.is_boolean() {
            (0.5, names)
        } else {
            (1.0 / names, names.max(1.0).log2())
        };
        let rate = |atom: &String| self.alphabet.find(atom).map_or(0.0, |_| rate);
        let rates: Vec<f64> = formula.atoms().iter().map(rate).collect();
        let models = || Models::new(formula, self.semantics, Steps::of(self.alphabet));
        let violations = || Models::violating(formula, self.semantics, Steps::of(self.alphabet));
        let logs = |models: Models| models.log2_probabilities(&rates, &self.shapes);
        let mean = |values: &mut dyn Iterator<Item = f64>| {
            values.zip(&self.shares).map(|(value, share)| value * share).sum::<f64>()
        };
        let bits = match self.specificity {
            Specificity::Count => {
                let logs = logs(models()?);
                mean(
                    &mut self
                        .shapes
                        .iter()
                        .zip(logs)
                        .map(|(shape, log)| log + shape.stem as f64 * bits_per_step),
                )
            }
            Specificity::Density => -mean(&mut logs(violations()?).into_iter()),
            Specificity::BoundedCount(bound) => match log2_sum(&logs(models()?)) {
                f64::NEG_INFINITY => f64::INFINITY,
                log => log + bound as f64 * bits_per_step,
            },
            Specificity::BoundedDensity(bound) => {
                (bound as f64).log2() - log2_sum(&logs(violations()?))
            }
            Specificity::AsymptoticDensity => {
                let atom = |atom: usize| {
                    if rates[atom] > 0.0 {
                        Formula::atom(&formula.atoms()[atom])
                    } else {
                        Formula::constant(false)
                    }
                };
                -asymptotic_density(&!formula.substitute(atom))?.to_f64().unwrap_or(0.0).log2()
            }
        };
        Ok(if bits > 0.0 { bits } else { 0.0 })
    }
}

/// log2 of the sum of numbers that are given as their log2.
fn log2_sum(logs: &[f64]) -> f64 {
    match logs.iter().copied().fold(f64::NEG_INFINITY, f64::max) {
        f64::NEG_INFINITY => f64::NEG_INFINITY,
        top => top + logs.iter().map(|log| (log - top).exp2()).sum::<f64>().log2(),
    }
}

impl fmt::Display for Specificity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count => f.write_str("count"),
            Self::Density => f.write_str("density"),
            Self::BoundedCount(bound) => write!(f, "bounded-count:{bound}"),
            Self::BoundedDensity(bound) => write!(f, "bounded-density:{bound}"),
            Self::AsymptoticDensity => f.write_str("asymptotic-density"),
        }
    }
}

impl FromStr for Specificity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bound = text.split_once(':').and_then(|(_, bound)| bound.parse().ok());
        let bound = bound.filter(|bound| (1..=MAX_BOUND).contains(bound)).unwrap_or(1);
        [Self::Count, Self::Density, Self::BoundedCount(bound), Self::BoundedDensity(bound), Self::AsymptoticDensity]
            .into_iter()
            .find(|known| known.to_string() == text)
            .ok_or_else(|| format!(
                "the specificities are count, density, bounded-count:N, bounded-density:N and asymptotic-density, with N from 1 to {MAX_BOUND}"
            ))
    }
}
