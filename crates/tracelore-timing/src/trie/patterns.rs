//! The dominant paths of a trie as rows, in full or as a short list.

use std::{cmp::Reverse, collections::BinaryHeap};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tracelore_log::{Clock, Letter, text::counted};

use super::Trie;
use crate::Bounds;

/// A dominant path of the timed trie.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    /// Two or more.
    pub events: Vec<String>,
    /// One range for each delay between them; none on a log without times.
    pub bounds: Vec<[f64; 2]>,
    /// If any delay has two modes: for each, the part of its range that lies between them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub between_modes: Vec<Option<[f64; 2]>>,
    /// The windows that have these events and delays inside the bounds.
    pub count: u64,
    /// The last step's share of the counts of all steps that follow the events before it.
    pub probability: f64,
    /// The share of all windows of this length that have these events, whatever their delays.
    pub support: f64,
    /// How often the last event follows the others, whatever the delays.
    pub confidence: f64,
}

impl Pattern {
    /// The paper's notation: `request [1 ms, 9 ms] reply`, or `request → reply` without times.
    pub fn notation(&self, clock: Option<Clock>) -> String {
        let link = |step: usize| match (self.bounds.get(step), clock) {
            (Some(&[low, high]), Some(clock)) => {
                Bounds { low, high, gap: self.between_modes.get(step).copied().flatten() }
                    .notation(clock)
            }
            _ => "→".to_owned(),
        };
        self.events
            .iter()
            .cloned()
            .interleave((0..self.events.len().saturating_sub(1)).map(link))
            .join(" ")
    }

    /// One line: the notation and the count.
    pub fn text(&self, clock: Option<Clock>) -> String {
        format!("{} ({})", self.notation(clock), counted(self.count, "time"))
    }
}

/// What a listed pattern must reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter {
    /// See [`Pattern::support`].
    pub min_support: f64,
    /// See [`Pattern::confidence`].
    pub min_confidence: f64,
}

impl Trie<'_> {
    /// Every dominant pattern, by falling count.
    pub fn all_patterns(&self, filter: Filter) -> Vec<Pattern> {
        self.ranked(filter).into_iter().map(|node| self.pattern(node)).collect()
    }

    /// A short list, strongest first, in which no pattern is part of another and each shows a step
    /// that those before it do not. Strength is the count times the number of such steps.
    pub fn main_patterns(&self, filter: Filter) -> Vec<Pattern> {
        let entry = |node: usize, new_steps: usize| {
            let (count, depth) = (self.nodes[node].count, self.nodes[node].depth);
            (
                u64::from(count) * new_steps as u64,
                Reverse(depth as usize - new_steps),
                depth,
                Reverse(node),
            )
        };
        let at_best = |node: usize| entry(node, self.nodes[node].depth as usize - 1);
        let mut queue: BinaryHeap<_> = self.passing(filter).map(at_best).collect();
        let mut shown_steps = FxHashSet::default();
        let mut by_first_event = FxHashMap::<Letter, Vec<Vec<Letter>>>::default();
        let mut patterns = Vec::new();
        // Strength only falls as patterns are chosen, so the top is the best if it is up to date.
        while let Some(queued @ (.., Reverse(node))) = queue.pop() {
            let letters = self.letters(node);
            let steps = || letters.iter().copied().tuple_windows::<(_, _)>();
            let new_steps = steps().filter(|step| !shown_steps.contains(step)).unique().count();
            let repeats_at = |start: usize| {
                let mut chosen = by_first_event.get(&letters[start]).into_iter().flatten();
                chosen.any(|chosen| letters[start..].starts_with(chosen))
            };
            if new_steps == 0 || (0..letters.len()).any(repeats_at) {
                continue;
            }
            if entry(node, new_steps) < queued {
                queue.push(entry(node, new_steps));
            } else {
                shown_steps.extend(steps());
                patterns.push(self.pattern(node));
                by_first_event.entry(letters[0]).or_default().push(letters);
            }
        }
        patterns
    }

    /// The nodes of the patterns, by falling count.
    pub(crate) fn ranked(&self, filter: Filter) -> Vec<usize> {
        self.passing(filter).sorted_by_key(|&node| Reverse(self.nodes[node].count)).collect()
    }

    fn passing(&self, filter: Filter) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&node| {
            self.nodes[node].depth > 1
                && self.support(node) >= filter.min_support
                && self.confidence(node) >= filter.min_confidence
        })
    }

    fn support(&self, node: usize) -> f64 {
        self.share(&self.nodes[node], self.nodes[node].occurrences)
    }

    fn confidence(&self, node: usize) -> f64 {
        let before = &self.nodes[self.parent(node).unwrap_or(node)];
        f64::from(self.nodes[node].occurrences) / f64::from(before.occurrences)
    }

    pub(crate) fn letters(&self, node: usize) -> Vec<Letter> {
        self.path(node).iter().map(|node| node.letter).collect()
    }

    pub(crate) fn pattern(&self, node: usize) -> Pattern {
        let path = self.path(node);
        let bounds = || path.iter().filter_map(|node| node.bounds);
        let has_modes = bounds().any(|bounds| bounds.gap.is_some());
        Pattern {
            events: path
                .iter()
                .map(|node| self.log.alphabet().label(node.letter).into_owned())
                .collect(),
            bounds: bounds().map(|bounds| bounds.range()).collect(),
            between_modes: bounds().filter(|_| has_modes).map(|bounds| bounds.gap).collect(),
            count: self.nodes[node].count.into(),
            probability: self.nodes[node].probability,
            support: self.support(node),
            confidence: self.confidence(node),
        }
    }
}
