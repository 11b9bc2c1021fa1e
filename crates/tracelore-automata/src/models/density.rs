//! The share of models among ever longer lassos.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};
use tracelore_logic::Formula;

use crate::graph::{Arc, components, cycles, leaving};
use crate::limit::within;
use crate::parity::{Parity, least_colour};
use crate::{Steps, TooLarge};

/// Updates of exact fractions, each weighted by its length in words.
const MAX_WORK: usize = 5_000_000;

/// The limit of the density of a formula's lassos: the probability that random letters lead its
/// parity automaton to a terminal component that accepts (Göbl 2023, construction 3.5).
pub fn asymptotic_density(formula: &Formula) -> Result<BigRational, TooLarge> {
    let graph = Parity::new(formula, Steps::Signals)?.graph;
    let mut accepting = Vec::new();
    let mut rejecting = Vec::new();
    for cycle in cycles(&graph.arcs) {
        let stays = |arcs: &[Arc]| leaving(&graph.arcs, arcs[0].from).len() == arcs.len();
        // A random run takes every arc of the terminal component in which it ends.
        if cycle.chunk_by(|a, b| a.from == b.from).all(stays) {
            let ends = if least_colour(&cycle).is_multiple_of(2) {
                &mut accepting
            } else {
                &mut rejecting
            };
            ends.push(cycle[0].from);
        }
    }
    let (can_accept, can_reject) = (graph.reaching(accepting), graph.reaching(rejecting));
    if !can_accept[0] || !can_reject[0] {
        return Ok(BigInt::from(can_accept[0]).into());
    }

    let (diagrams, guards) = graph.guards()?;
    let chances = diagrams.fold(|node, known: &[BigRational]| match node.is_leaf() {
        true => BigInt::from(node.low).into(),
        false => (&known[node.low as usize] + &known[node.high as usize]) / BigInt::from(2),
    });
    // A row says: this state's value is the weighted sum of those states' values.
    let accepted = graph.len();
    let mut rows = vec![BTreeMap::<usize, BigRational>::new(); graph.len()];
    let mut users = vec![BTreeSet::new(); graph.len() + 1];
    let mut order = BTreeSet::new();
    for ((arc, guard), (height, _)) in graph.arcs.iter().zip(guards).zip(components(&graph.arcs)) {
        let (from, to) = (arc.from as usize, arc.to as usize);
        if can_accept[from] && can_reject[from] && can_accept[to] {
            let to = if can_reject[to] { to } else { accepted };
            *rows[from].entry(to).or_insert_with(Zero::zero) += &chances[guard as usize];
            users[to].insert(from);
            order.insert((height, std::cmp::Reverse(from)));
        }
    }
    // Gaussian elimination, deepest states first, which leaves the start for last.
    let (mut work, mut solved) = (0, BTreeMap::new());
    for (_, std::cmp::Reverse(state)) in order {
        solved = std::mem::take(&mut rows[state]);
        if let Some(staying) = solved.remove(&state) {
            let leaving = BigRational::one() - staying;
            solved.values_mut().for_each(|chance| *chance /= &leaving);
        }
        for user in std::mem::take(&mut users[state]) {
            let Some(factor) = rows[user].remove(&state) else { continue };
            for (&to, chance) in &solved {
                *rows[user].entry(to).or_insert_with(Zero::zero) += chance * &factor;
                users[to].insert(user);
                work += (1 + chance.denom().bits() as usize / 16).pow(2);
                within(work, MAX_WORK, "operations on exact fractions")?;
            }
        }
    }
    Ok(solved.remove(&accepted).unwrap_or_else(Zero::zero))
}
