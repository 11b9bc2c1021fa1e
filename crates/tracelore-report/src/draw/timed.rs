//! The timed automaton.

use itertools::Itertools;
use maud::Markup;
use tracelore_log::Clock;
use tracelore_timing::{Automaton, Edge};

use super::graph::{Arrow, Graph, State};
use crate::words::percent;

const WIDTH: f64 = 1200.0;

/// Busier arrows are thicker. Edges between the same two states share an arrow.
pub fn timed(automaton: &Automaton, clock: Option<Clock>) -> Markup {
    let ends = |edge: &&Edge| (edge.from, edge.to);
    let bundles = automaton.edges().iter().sorted_by_key(ends).chunk_by(ends);
    let bundles =
        bundles.into_iter().map(|(ends, edges)| (ends, edges.collect_vec())).collect_vec();
    let traffic = |edges: &[&Edge]| edges.iter().map(|edge| edge.count as f64).sum::<f64>();
    let busiest = bundles.iter().map(|(_, edges)| traffic(edges)).fold(1.0, f64::max);
    let lines = |edge: &&Edge| {
        let delay = edge.bounds.zip(clock).map(|(bounds, clock)| bounds.text(clock));
        let facts = [percent(edge.probability)].into_iter().chain(delay).join(" · ");
        [("", edge.event.clone()), ("quiet", facts)]
    };
    let arrows = bundles.iter().map(|&((from, to), ref edges)| Arrow {
        from,
        to,
        class: "flow",
        lines: edges.iter().flat_map(lines).collect(),
        thickness: 1.0 + 3.5 * traffic(edges) / busiest,
    });
    let state = |(state, &end): (usize, &f64)| match state {
        _ if end > 0.0 => State { class: "ending", lines: vec!["end".to_owned(), percent(end)] },
        0 => State { class: "start", lines: vec!["start".to_owned()] },
        _ => State { class: "", lines: vec![state.to_string()] },
    };
    let states = automaton.ends().iter().enumerate().map(state).collect();
    Graph { states, arrows: arrows.collect() }.draw("The timed automaton", WIDTH)
}
