//! The timed automaton.

use itertools::Itertools;
use maud::Markup;
use tracelore_log::Clock;
use tracelore_timing::{Automaton, Bounds, Edge};

use super::graph::{Arrow, Graph, State};
use crate::words::percent;

const WIDTH: f64 = 1300.0;
/// A state where a smaller share of traces ends is not drawn as an end.
const RARE_END: f64 = 0.05;

/// Busier arrows are thicker. Edges between the same two states share an arrow.
pub fn timed(automaton: &Automaton, clock: Option<Clock>) -> Markup {
    let ends = |edge: &&Edge| (edge.from, edge.to);
    let bundles = automaton.edges().iter().sorted_by_key(ends).chunk_by(ends);
    let bundles =
        bundles.into_iter().map(|(ends, edges)| (ends, edges.collect_vec())).collect_vec();
    let traffic = |edges: &[&Edge]| edges.iter().map(|edge| edge.count as f64).sum::<f64>();
    let busiest = bundles.iter().map(|(_, edges)| traffic(edges)).fold(1.0, f64::max);
    let lines = |edge: &&Edge| {
        let modes = edge.bounds.iter().flat_map(Bounds::modes).zip(["", "or "]);
        let mut waits = modes.filter_map(|([low, high], or)| {
            Some(format!("{or}{}", Bounds { low, high, gap: None }.text(clock?)))
        });
        let first = [percent(edge.probability)].into_iter().chain(waits.next()).join(" · ");
        let facts = [first].into_iter().chain(waits).map(|line| ("quiet", line));
        [("", edge.event.clone())].into_iter().chain(facts).collect_vec()
    };
    let arrows = bundles.iter().map(|&((from, to), ref edges)| Arrow {
        from,
        to,
        class: "flow",
        lines: edges.iter().flat_map(lines).collect(),
        thickness: 1.0 + 3.5 * traffic(edges) / busiest,
    });
    let state = |(state, &end): (usize, &f64)| {
        let goes_on = automaton.edges().iter().any(|edge| edge.from == state);
        let (class, lines, radius) = match state {
            _ if end >= RARE_END => ("ending", vec!["end".to_owned(), percent(end)], 22.0),
            0 => ("start", vec!["start".to_owned()], 22.0),
            _ if !goes_on => ("", vec!["…".to_owned()], 11.0),
            _ => ("", Vec::new(), 8.0),
        };
        State { class, lines, radius }
    };
    let states = automaton.ends().iter().enumerate().map(state).collect();
    Graph { states, arrows: arrows.collect() }.draw("The timed automaton", WIDTH)
}
