//! Signals that never change, and signals that copy another. Stating these first spares the search
//! the countless variants that they would give every other rule.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracelore_log::{Letter, Semantics};
use tracelore_logic::{Binary, Formula, Signal, Unary};

use super::Finding;
use crate::Error;
use crate::background::Background;
use crate::score::Scorer;

/// More constants of one value than this share a rule, and at most so many do.
const FAMILY: (usize, usize) = (2, 16);

/// The most copies of a signal that share a rule.
const COPIES: usize = 8;

/// What is plain about the signals.
#[derive(Default)]
pub struct Plain {
    pub findings: Vec<Finding>,
    /// The places of the names that are left to search.
    pub varying: Vec<usize>,
    /// For each vector, the literals over those names that stand for its values.
    values: BTreeMap<String, Vec<Formula>>,
}

impl Plain {
    /// That a vector has one value at a time, as far as it concerns these names.
    pub fn exclusions(&self, names: &[String]) -> impl Iterator<Item = Formula> {
        self.values.values().flat_map(|values| {
            let known = values.iter().filter(|value| names.contains(&value.atoms()[0]));
            known
                .tuple_combinations()
                .map(|(a, b)| (!a.clone().binary(Binary::And, b)).unary(Unary::Always))
        })
    }
}

pub fn split(scorer: &Scorer<'_>) -> Result<Plain, Error> {
    let alphabet = scorer.log.alphabet();
    let names = alphabet.names();
    if scorer.log.semantics() == Semantics::Universal {
        return Ok(Plain { varying: (0..names.len()).collect(), ..Plain::default() });
    }
    let literal = |name: usize, holds: bool| {
        let atom = Formula::atom(&names[name]);
        if holds { atom } else { !atom }
    };
    let (mut findings, mut varying, mut constants) =
        (Vec::new(), Vec::new(), BTreeMap::<_, Vec<Formula>>::new());
    let mut copies: BTreeMap<usize, Vec<(Formula, f64)>> = BTreeMap::new();
    let mut values: BTreeMap<String, Vec<Formula>> = BTreeMap::new();
    let columns = scorer.judge.columns();
    // The first name with each column, and whether it was flipped.
    let mut originals: FxHashMap<Vec<u64>, (usize, bool)> = FxHashMap::default();
    // A signal is a better original than the value of a vector.
    for name in
        (0..names.len()).sorted_by_key(|&name| Signal::of(&names[name]).compared().is_some())
    {
        let (count, steps) = (scorer.frequencies.counts[name], scorer.frequencies.steps);
        if count == 0 || count == steps {
            let kind = (Signal::of(&names[name]).is_bit(), count > 0);
            constants.entry(kind).or_default().push(literal(name, count > 0));
            continue;
        }
        let flipped = alphabet.holds(Letter(0), name);
        let column = if flipped { columns.of_negated(name) } else { columns.of(name).to_vec() };
        let (original, original_flipped) = *originals.entry(column).or_insert((name, flipped));
        let mut stands_for = |literal| {
            if let Some(vector) = Signal::of(&names[name]).compared() {
                values.entry(vector.to_owned()).or_default().push(literal);
            }
        };
        if original != name {
            let same = literal(original, true)
                .binary(Binary::Iff, &literal(name, flipped == original_flipped));
            let bits = scorer.bits(&same.clone().unary(Unary::Always), Background::Fitted)?;
            if bits > 0.0 {
                copies.entry(original).or_default().push((same, bits));
                stands_for(literal(original, flipped == original_flipped));
                continue;
            }
        }
        stands_for(literal(name, true));
        varying.push(name);
    }
    varying.sort_unstable();
    for family in copies.values().flat_map(|copies| copies.chunks(COPIES)) {
        let formula =
            Formula::all(family.iter().map(|(same, _)| same.clone())).unary(Unary::Always);
        findings.push(Finding { formula, bits: family.iter().map(|(_, bits)| bits).sum() });
    }
    for literals in constants.into_values() {
        let each = if literals.len() > FAMILY.0 { FAMILY.1 } else { 1 };
        for family in literals.into_iter().chunks(each).into_iter() {
            let formula = Formula::all(family).unary(Unary::Always);
            // A fitted rate would leave a constant nothing to explain.
            let bits = scorer.bits(&formula, Background::Uniform)?;
            findings.extend((bits > 0.0).then_some(Finding { formula, bits }));
        }
    }
    Ok(Plain { findings, varying, values })
}
