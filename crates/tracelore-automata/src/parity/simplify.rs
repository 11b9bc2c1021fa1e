//! Making a parity automaton smaller. The least one is NP-hard to find; these steps are cheap.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Outlook, least_colour, outlooks, without_colour};
use crate::graph::{Arc, Builder, Graph, components, cycles};
use crate::limit::TooLarge;

/// Languages are compared only if that takes at most this many pairs of states.
const MAX_PAIRS: usize = 10_000;

pub(super) fn simplify(graph: Graph) -> Result<Graph, TooLarge> {
    let outlooks = outlooks(&graph);
    let first = |outlook| outlooks.iter().position(|&other| other == outlook).unwrap_or(0) as u32;
    let (rejecting, accepting) = (first(Outlook::Empty), first(Outlook::Universal));
    let edge = |to: u32, colour| match outlooks[to as usize] {
        Outlook::Empty => (rejecting, 1),
        Outlook::Universal => (accepting, 0),
        Outlook::Undecided => (to, colour),
    };
    let graph = graph.redirect(edge(0, 0).0, |arc| edge(arc.to, arc.label))?.0;
    let mut graph = merge_alike(graph)?;
    if let Some(smaller) = same_languages(&graph).and_then(|classes| deepest_only(&graph, &classes))
    {
        graph = merge_alike(smaller)?;
    }
    Ok(graph)
}

/// Merges states that show the same colours, once each arc has the least colour that it can.
fn merge_alike(mut graph: Graph) -> Result<Graph, TooLarge> {
    loop {
        let [from_zero, from_one] = [0, 1].map(|floor| {
            let mut colours = vec![floor; graph.arcs.len()];
            recolour(&graph.arcs, &graph.arcs, floor, &mut colours);
            (colours.iter().max().map(|top| top - floor), colours)
        });
        let colours = if from_one.0 < from_zero.0 { from_one.1 } else { from_zero.1 };
        let colour = |arc| graph.arcs.binary_search(&arc).map_or(0, |place| colours[place]);
        let recoloured = graph.redirect(0, |arc| (arc.to, colour(arc)))?.0;
        let states = recoloured.len();
        graph = recoloured.minimise(vec![0; states])?.0;
        if graph.len() == states {
            return Ok(graph);
        }
    }
}

/// The normal form of Carton and Maceiras (1999), with no colour below `floor`.
fn recolour(all: &[Arc], arcs: &[Arc], floor: u32, colours: &mut [u32]) {
    for cycle in cycles(arcs) {
        let least = least_colour(&cycle);
        let colour = floor + (least ^ floor) % 2;
        cycle
            .iter()
            .filter_map(|arc| all.binary_search(arc).ok())
            .for_each(|at| colours[at] = colour);
        recolour(all, &without_colour(&cycle, least), colour, colours);
    }
}

/// For each state the first with the same language; `None` if all differ, or finding out is dear.
fn same_languages(graph: &Graph) -> Option<Vec<u32>> {
    let outputs: Vec<u32> = outlooks(graph).into_iter().map(|outlook| outlook as u32).collect();
    let blocks = graph.representatives(&outputs, false);
    let mut members = vec![Vec::new(); graph.len()];
    (0..).zip(&blocks).for_each(|(state, &block)| members[block as usize].push(state));
    let count: usize = members.iter().map(|block| block.len().pow(2)).sum();
    if count == graph.len() || count > MAX_PAIRS {
        return None;
    }

    let mut store = graph.diagrams.clone();
    let mut colours = IndexSet::<(u32, u32), FxBuildHasher>::default();
    let mut builder = Builder::new((0, 0));
    for block in members.iter().filter(|block| block.len() > 1) {
        builder.include(itertools::iproduct!(block.iter().copied(), block.iter().copied()));
    }
    while let Some((left, right)) = builder.pending() {
        let root = store.zip(graph.roots[left as usize], graph.roots[right as usize]);
        store.check().ok()?;
        let added = builder.add(&mut store, root, |store, (a, b)| {
            let (a, b) = (store[a].pair(), store[b].pair());
            ((a.0, b.0), colours.insert_full((a.1, b.1)).0 as u32)
        });
        added.ok()?;
    }
    let (product, pairs) = builder.finish().ok()?;

    // Cycles that the left state accepts and the right one rejects.
    let (mut pending, mut telling) = (cycles(&product.arcs), Vec::new());
    while let Some(mut cycle) = pending.pop() {
        let of = |arc: &Arc| colours[arc.label as usize];
        let least = cycle.iter().map(of).reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))?;
        match (least.0 % 2, least.1 % 2) {
            (1, _) => cycle.retain(|arc| of(arc).0 != least.0),
            (_, 0) => cycle.retain(|arc| of(arc).1 != least.1),
            _ => telling.push(std::mem::take(&mut cycle)[0].from),
        }
        pending.extend(cycles(&cycle));
    }
    let differing = pairs.iter().zip(product.reaching(telling)).filter(|(_, differs)| *differs);
    let differing: IndexSet<_, FxBuildHasher> =
        differing.map(|(&(a, b), _)| (a.min(b), a.max(b))).collect();
    let first = |(state, &block): (u32, &u32)| {
        members[block as usize].iter().copied().find(|&other| !differing.contains(&(other, state)))
    };
    (0..).zip(&blocks).map(first).collect()
}

/// Keeps, of each language, the states in the deepest component that has it. A run is moved to a
/// deeper component only finitely often, so its verdict stays (Schewe 2010).
fn deepest_only(graph: &Graph, classes: &[u32]) -> Option<Graph> {
    let (mut heights, mut deepest) = (vec![0; graph.len()], vec![(u32::MAX, 0); graph.len()]);
    for (arc, (height, _)) in graph.arcs.iter().zip(components(&graph.arcs)) {
        heights[arc.from as usize] = height;
        let best = &mut deepest[classes[arc.from as usize] as usize];
        *best = (height, arc.from).min(*best);
    }
    let moved = |state: u32| {
        let (height, other) = deepest[classes[state as usize] as usize];
        if height < heights[state as usize] { other } else { state }
    };
    Some(graph.redirect(moved(0), |arc| (moved(arc.to), arc.label)).ok()?.0)
}
