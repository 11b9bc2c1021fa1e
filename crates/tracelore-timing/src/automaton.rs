//! Deterministic timed automata with one clock, which every edge resets.

mod compact;
mod future;

use std::{cmp::Reverse, collections::BinaryHeap, fmt::Write};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tracelore_log::Clock;
use tracelore_log::text::{printable, rounded};

use crate::{Bounds, Damaged};

/// A timed automaton. States are numbered from 0, the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Automaton {
    ends: Vec<f64>,
    edges: Vec<Edge>,
    omitted_edges: usize,
}

#[derive(Deserialize)]
struct Unchecked {
    ends: Vec<f64>,
    edges: Vec<Edge>,
    omitted_edges: usize,
}

/// A step from one state to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The state before.
    pub from: usize,
    /// The state after.
    pub to: usize,
    /// No other edge from the same state has it.
    pub event: String,
    /// On the time since the previous event, if there is one and the log has times.
    pub bounds: Option<Bounds>,
    /// How often it was taken.
    pub count: u64,
    /// Its probability in the state before.
    pub probability: f64,
    /// Its share of all steps; in a trie, of all windows of its length.
    pub share: f64,
}

impl TryFrom<Unchecked> for Automaton {
    type Error = Damaged;

    fn try_from(Unchecked { ends, edges, omitted_edges }: Unchecked) -> Result<Self, Damaged> {
        if ends.is_empty() || edges.iter().any(|edge| edge.from.max(edge.to) >= ends.len()) {
            return Err(Damaged("the timed automaton lacks a state that it uses"));
        }
        Ok(Self { ends, edges, omitted_edges })
    }
}

impl Automaton {
    pub(crate) fn new(ends: Vec<f64>, edges: Vec<Edge>) -> Self {
        Self { ends, edges, omitted_edges: 0 }
    }

    /// For each state, the probability that a case ends there. It is 0 in a trie and on streams.
    pub fn ends(&self) -> &[f64] {
        &self.ends
    }

    /// All edges.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// How many rare edges were left out.
    pub fn omitted_edges(&self) -> usize {
        self.omitted_edges
    }

    /// At most this many edges: from the start, always the most used one that leaves a state
    /// already reached.
    pub fn busiest(&self, max_edges: usize) -> Automaton {
        let leaving = (0..self.edges.len()).into_group_map_by(|&edge| self.edges[edge].from);
        let offers = |state| {
            let edges = leaving.get(&state).into_iter().flatten();
            edges.map(|&edge| (self.edges[edge].count, Reverse(edge)))
        };
        let mut queue: BinaryHeap<_> = offers(0).collect();
        let (mut states, mut edges) = (indexmap::IndexSet::from([0]), Vec::new());
        while let Some((_, Reverse(edge))) = queue.pop().filter(|_| edges.len() < max_edges) {
            let edge = &self.edges[edge];
            let (to, is_new) = states.insert_full(edge.to);
            if is_new {
                queue.extend(offers(edge.to));
            }
            edges.push(Edge { from: states.insert_full(edge.from).0, to, ..edge.clone() });
        }
        edges.sort_by_key(|edge| edge.from);
        let omitted_edges = self.omitted_edges.saturating_add(self.edges.len() - edges.len());
        Automaton {
            ends: states.iter().map(|&state| self.ends[state]).collect(),
            edges,
            omitted_edges,
        }
    }

    /// A Graphviz graph. An edge shows its event, its bounds, its probability and its share.
    pub fn to_dot(&self, clock: Option<Clock>) -> String {
        let mut dot = String::from("digraph timed {\n  rankdir=LR;\n  node [shape=circle];\n");
        if self.omitted_edges > 0 {
            let _ = writeln!(dot, "  label=\"Rarer edges left out: {}\";", self.omitted_edges);
        }
        dot += "  start [shape=point];\n  start -> 0;\n";
        for (state, &end) in self.ends.iter().enumerate().filter(|&(_, &end)| end > 0.0) {
            let _ = writeln!(
                dot,
                "  {state} [shape=doublecircle, label=\"{state}\\nend {}\"];",
                rounded(end)
            );
        }
        for Edge { from, to, event, bounds, probability, share, .. } in &self.edges {
            // Graphviz reads HTML entities in plain labels too.
            let event =
                printable(event).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            let bounds = bounds.zip(clock).map(|(bounds, clock)| bounds.notation(clock) + "\\n");
            let label = format!(
                "{event}\\n{}{}, {}",
                bounds.unwrap_or_default(),
                rounded(*probability),
                rounded(*share)
            );
            let _ = writeln!(dot, "  {from} -> {to} [label=\"{label}\"];");
        }
        dot + "}\n"
    }
}
