//! The formulas from which rules are chosen: clauses over all atoms, and whatever enumeration
//! finds over a few atoms, or over the small sets of atoms that the best clauses tie together.

use itertools::Itertools;
use rayon::prelude::*;

use crate::background::Background;
use crate::clauses;
use crate::corpus::Corpus;
use crate::enumerate::{Enumeration, Limits};
use crate::population::Population;
use crate::probes::Probes;
use crate::term::{Symbol, Term};

/// The most atoms that are enumerated together.
const FEW_ATOMS: u32 = 4;
/// The most sets of atoms that are enumerated.
const SUBSETS: usize = 6;
/// The most candidates of one size, and the most formulas kept, over all sets.
const CANDIDATES: u64 = 400_000;
const KEPT: usize = 1_500;

/// Terms, each with the bits that it saves alone.
pub fn candidates(
    corpus: &Corpus<'_>,
    population: &Population,
    tolerance: f64,
) -> Vec<(Term, f64)> {
    let estimated = |terms: Vec<Term>| -> Vec<(Term, f64)> {
        let estimates = terms.into_par_iter().map(|term| (population.estimate(&term).bits, term));
        estimates.map(|(bits, term)| (term, bits)).collect()
    };
    let mut found = estimated(clauses::mine(corpus, tolerance));
    let subsets = if corpus.atoms().count_ones() <= FEW_ATOMS {
        vec![corpus.atoms()]
    } else {
        let net = |(term, saved): &(Term, f64)| (term.atoms(), saved / corpus.cost(term));
        let best = found
            .iter()
            .map(net)
            .filter(|&(_, ratio)| ratio > 1.0)
            .sorted_by(|a, b| b.1.total_cmp(&a.1));
        best.map(|(atoms, _)| atoms)
            .filter(|atoms| (2..FEW_ATOMS).contains(&atoms.count_ones()))
            .unique()
            .take(SUBSETS)
            .collect()
    };
    let probes = Probes::new(corpus, &[]);
    let enumerated = |&atoms: &u64| {
        let limits = Limits::work(CANDIDATES / subsets.len() as u64);
        let enumeration = Enumeration::run(&probes, atoms, corpus.name_bits, limits);
        let promising = enumeration.holders.iter().filter(|holder| {
            probes.most_saved(holder.passes[Background::Fitted as usize])
                > 2.0 * f64::from(holder.cost)
        });
        let terms = promising.map(|holder| enumeration.term(holder)).filter(is_one_rule);
        terms.take(KEPT / subsets.len()).collect_vec()
    };
    found.extend(estimated(subsets.par_iter().flat_map_iter(enumerated).collect()));
    found
}

/// Whether it does not fall apart into conjuncts, which are candidates by themselves.
fn is_one_rule(term: &Term) -> bool {
    use Symbol::*;
    !matches!(
        term.0[..],
        [.., And]
            | [.., And, Always | Next]
            | [.., Or | Implies, Not]
            | [.., Or | Implies, Eventually, Not]
            | [.., Or | Implies, Not, Always]
    )
}
