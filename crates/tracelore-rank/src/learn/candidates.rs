//! Candidates beside mined clauses, and the graph of invariants between two signals.

use itertools::Itertools;
use rayon::prelude::*;

use super::select::Candidate;
use crate::background::Background;
use crate::corpus::{Corpus, MAX_ATOMS};
use crate::enumerate::{Enumeration, Limits};
use crate::probes::Probes;
use crate::term::{Symbol::*, Term};

/// The most atoms that are enumerated together.
const FEW_ATOMS: u32 = 4;
/// The most sets of atoms that are enumerated.
const SUBSETS: usize = 6;
/// The most candidates of one size, and the most formulas kept, over all sets.
const CANDIDATES: u64 = 300_000;
const KEPT: usize = 1_200;

/// What enumeration finds over a few atoms, or over the small sets of atoms that the best clauses
/// tie together.
pub fn enumerated(corpus: &Corpus<'_>, clauses: &[Candidate]) -> Vec<Term> {
    let subsets = if corpus.atoms().count_ones() <= FEW_ATOMS {
        vec![corpus.atoms()]
    } else {
        let worth = |clause: &Candidate| (clause.term.atoms(), clause.gain / clause.cost);
        let best = clauses
            .iter()
            .map(worth)
            .filter(|&(_, worth)| worth > 1.0)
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
    subsets.par_iter().flat_map_iter(enumerated).collect()
}

/// Whether it does not fall apart into conjuncts, which are candidates by themselves.
fn is_one_rule(term: &Term) -> bool {
    // `G(a <-> (a U b))` is two plain rules in disguise.
    let hides_two = matches!(term.0[..], [.., Iff, Always]) && {
        let (left, right) = term.operands().0.operands();
        let waits = |side: &Term| matches!(side.root(), Until | WeakUntil);
        left.atoms() & right.atoms() != 0 && (waits(&left) || waits(&right))
    };
    !hides_two
        && !matches!(
            term.0[..],
            [.., And]
                | [.., And, Always | Next]
                | [.., Or | Implies, Not]
                | [.., Or | Implies, Eventually, Not]
                | [.., Or | Implies, Not, Always]
        )
}

/// An implication between two literals: twice the atom, plus 1 if it is negated.
pub type Pair = (usize, usize);

/// The literals of `G(a -> b)`.
pub fn pair(term: &Term) -> Option<Pair> {
    let literal = |term: Term| match term.0[..] {
        [Atom(atom)] => Some(2 * usize::from(atom)),
        [Atom(atom), Not] => Some(2 * usize::from(atom) + 1),
        _ => None,
    };
    let (left, right) =
        term.0.ends_with(&[Implies, Always]).then(|| term.operands().0.operands())?;
    literal(left).zip(literal(right))
}

/// For each literal, the set of those that it implies directly.
pub struct Implications([u128; 2 * MAX_ATOMS]);

impl Implications {
    pub fn new(pairs: impl Iterator<Item = Pair>) -> Self {
        let mut graph = Self([0; 2 * MAX_ATOMS]);
        pairs.for_each(|pair| graph.toggle(pair));
        graph
    }

    fn toggle(&mut self, (from, to): Pair) {
        self.0[from] ^= 1 << to;
        self.0[to ^ 1] ^= 1 << (from ^ 1);
    }

    /// Removes one of its implications if a chain of the others leads the same way.
    pub fn remove_if_implied(&mut self, (from, to): Pair) -> bool {
        self.toggle((from, to));
        let (mut reached, mut visited) = (1u128 << from, 0);
        while reached != visited {
            let next = (reached & !visited).trailing_zeros();
            visited |= 1 << next;
            reached |= self.0[next as usize];
        }
        let implied = reached >> to & 1 == 1;
        if !implied {
            self.toggle((from, to));
        }
        implied
    }
}
