//! The timed trie: every frequent sequence of events, with bounds on each delay in it.

mod grow;
mod patterns;

use tracelore_log::{Letter, Log};

pub use patterns::{Filter, Pattern};

use crate::automaton::{Automaton, Edge};
use crate::{BoundRule, Bounds};

const MAX_DEPTH: usize = 200;
const MAX_NODES: usize = 5_000_000;

/// How a [`Trie`] is grown.
#[derive(Clone)]
pub struct TrieOptions {
    /// The most events in a path.
    pub depth: usize,
    /// The least probability of each step after the first. With 0 the trie is complete.
    pub threshold: f64,
    /// The least number of windows on a path.
    pub min_count: u64,
    /// How delays give bounds.
    pub bounds: BoundRule,
}

impl Default for TrieOptions {
    fn default() -> Self {
        Self { depth: 10, threshold: 0.5, min_count: 0, bounds: BoundRule::default() }
    }
}

impl TrieOptions {
    /// The least count for a short list: more than a handful of windows.
    pub const ENOUGH_WINDOWS: u64 = 10;
}

/// A trie would pass a limit.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrieError {
    /// The depth that was asked for.
    #[error("the depth is {0}, but must be from 1 to {MAX_DEPTH}")]
    Depth(usize),
    /// Too many paths are dominant.
    #[error(
        "the trie would pass the limit of {MAX_NODES} nodes; lower the depth, or raise the threshold or the least count"
    )]
    TooLarge,
}

/// The dominant paths of a log's timed trie.
pub struct Trie<'a> {
    pub(crate) log: &'a Log,
    /// Each before its children, which are in the order of their letters.
    pub(crate) nodes: Vec<Node>,
    /// The windows of each length.
    windows: Vec<u64>,
}

/// A sequence of events.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// How far back the node of the sequence without its last event is; 0 for one event.
    to_parent: u32,
    pub letter: Letter,
    pub depth: u32,
    /// The windows whose delays are all inside their bounds.
    pub count: u32,
    /// The windows, whatever their delays.
    occurrences: u32,
    probability: f64,
    /// On the last delay.
    bounds: Option<Bounds>,
    /// On the time from the first event to the last, in the windows that count.
    pub span: Option<Bounds>,
}

impl<'a> Trie<'a> {
    /// Grows the trie. Windows never cross traces.
    pub fn build(log: &'a Log, options: &TrieOptions) -> Result<Self, TrieError> {
        if !(1..=MAX_DEPTH).contains(&options.depth) {
            return Err(TrieError::Depth(options.depth));
        }
        let mut windows = vec![0; options.depth + 1];
        for trace in log.traces() {
            for (total, count) in windows[1..].iter_mut().zip((1..=trace.len() as u64).rev()) {
                *total += count;
            }
        }
        Ok(Self { log, nodes: grow::nodes(log, options)?, windows })
    }

    fn parent(&self, node: usize) -> Option<usize> {
        let distance = self.nodes[node].to_parent as usize;
        (distance > 0).then(|| node - distance)
    }

    /// The nodes from a first event down to this one.
    pub(crate) fn path(&self, node: usize) -> Vec<&Node> {
        let upwards = std::iter::successors(Some(node), |&node| self.parent(node));
        let mut path: Vec<_> = upwards.map(|node| &self.nodes[node]).collect();
        path.reverse();
        path
    }

    fn share(&self, node: &Node, count: u32) -> f64 {
        f64::from(count) / self.windows[node.depth as usize] as f64
    }

    /// The trie as a timed automaton.
    pub fn automaton(&self) -> Automaton {
        let edge = |(index, node): (usize, &Node)| Edge {
            from: self.parent(index).map_or(0, |parent| parent + 1),
            to: index + 1,
            event: self.log.alphabet().label(node.letter).into_owned(),
            bounds: node.bounds,
            count: node.count.into(),
            probability: node.probability,
            share: self.share(node, node.count),
        };
        Automaton::new(
            vec![0.0; self.nodes.len() + 1],
            self.nodes.iter().enumerate().map(edge).collect(),
        )
    }
}
