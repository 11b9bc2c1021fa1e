//! Signals that never change, and signals that copy another. Stating these first spares the search
//! the countless variants that they would give every other rule.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracelore_log::{Letter, Semantics};
use tracelore_logic::{Binary, Formula, Unary};

use super::Finding;
use crate::Error;
use crate::background::Background;
use crate::score::Scorer;

/// More constants of one value than this share a rule, and at most so many do.
const FAMILY: (usize, usize) = (2, 16);

/// The most copies of a signal that share a rule.
const COPIES: usize = 8;

/// Those rules, and the places of the names that are left to search.
pub fn split(scorer: &Scorer<'_>) -> Result<(Vec<Finding>, Vec<usize>), Error> {
    let alphabet = scorer.log.alphabet();
    let names = alphabet.names();
    if scorer.log.semantics() == Semantics::Universal {
        return Ok((Vec::new(), (0..names.len()).collect()));
    }
    let literal = |name: usize, holds: bool| {
        let atom = Formula::atom(&names[name]);
        if holds { atom } else { !atom }
    };
    let (mut findings, mut varying, mut constants) =
        (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    let mut copies: BTreeMap<usize, Vec<(Formula, f64)>> = BTreeMap::new();
    let columns = scorer.judge.columns();
    // The first name with each column, and whether it was flipped.
    let mut originals: FxHashMap<Vec<u64>, (usize, bool)> = FxHashMap::default();
    // A signal is a better original than the value of a vector.
    for name in (0..names.len()).sorted_by_key(|&name| names[name].contains(" == ")) {
        let (count, steps) = (scorer.frequencies.counts[name], scorer.frequencies.steps);
        if count == 0 || count == steps {
            constants[usize::from(count > 0)].push(literal(name, count > 0));
            continue;
        }
        let flipped = alphabet.holds(Letter(0), name);
        let column = if flipped { columns.of_negated(name) } else { columns.of(name).to_vec() };
        let (original, original_flipped) = *originals.entry(column).or_insert((name, flipped));
        if original != name {
            let same = literal(original, true)
                .binary(Binary::Iff, &literal(name, flipped == original_flipped));
            let bits = scorer.bits(&same.clone().unary(Unary::Always), Background::Fitted)?;
            if bits > 0.0 {
                copies.entry(original).or_default().push((same, bits));
                continue;
            }
        }
        varying.push(name);
    }
    varying.sort_unstable();
    for family in copies.values().flat_map(|copies| copies.chunks(COPIES)) {
        let formula =
            Formula::all(family.iter().map(|(same, _)| same.clone())).unary(Unary::Always);
        findings.push(Finding { formula, bits: family.iter().map(|(_, bits)| bits).sum() });
    }
    for literals in constants {
        let each = if literals.len() > FAMILY.0 { FAMILY.1 } else { 1 };
        for family in literals.into_iter().chunks(each).into_iter() {
            let formula = Formula::all(family).unary(Unary::Always);
            // A fitted rate would leave a constant nothing to explain.
            let bits = scorer.bits(&formula, Background::Uniform)?;
            findings.extend((bits > 0.0).then_some(Finding { formula, bits }));
        }
    }
    Ok((findings, varying))
}
