//! Algorithms 1 to 3 and 5 of MINTS in one depth-first pass.
//!
//! The paper slides a window over the log once for each depth. Here a node holds its windows and
//! deals them out to its children, so the work is one step for each window on a dominant path.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tracelore_log::interrupt::checkpoint;
use tracelore_log::{Letter, Log};

use super::{MAX_NODES, Node, TrieError, TrieOptions};

/// Where each letter is in the log's columns.
fn places(log: &Log) -> Vec<Vec<u32>> {
    let room = |count| Vec::with_capacity(count as usize);
    let mut places: Vec<Vec<u32>> = log.letter_counts().into_iter().map(room).collect();
    for (place, letter) in (0..).zip(log.letters()) {
        places[letter.index()].push(place);
    }
    places
}

pub(super) fn nodes(log: &Log, options: &TrieOptions) -> Result<Vec<Node>, TrieError> {
    let places = places(log);
    let mut last_steps = vec![0u64; log.event_count().div_ceil(64)];
    for last in log.traces().filter_map(|trace| trace.span().next_back()) {
        last_steps[last / 64] |= 1 << (last % 64);
    }
    let total = AtomicUsize::new(0);
    let new_grower = || Grower {
        log,
        options,
        last_steps: &last_steps,
        total: &total,
        slots: vec![u32::MAX; places.len()],
        nodes: Vec::new(),
    };
    let subtree = |grower: &mut Grower<'_>, (letter, ends): (usize, &Vec<u32>)| {
        let count = ends.len() as u32;
        let probability = f64::from(count) / log.event_count() as f64;
        let letter = Letter(letter as u32);
        let node = Node {
            to_parent: 0,
            letter,
            depth: 1,
            count,
            occurrences: count,
            probability,
            bounds: None,
            span: None,
        };
        if u64::from(count) >= options.min_count.max(1) {
            grower.grow(node, ends, &[])?;
        }
        Ok(std::mem::take(&mut grower.nodes))
    };
    let subtrees = places.par_iter().enumerate().map_init(new_grower, subtree);
    Ok(subtrees.collect::<Result<Vec<_>, _>>()?.concat())
}

struct Grower<'a> {
    log: &'a Log,
    options: &'a TrieOptions,
    /// One bit for each step: whether its trace ends there.
    last_steps: &'a [u64],
    total: &'a AtomicUsize,
    /// For each letter, its place among the branches that are being filled.
    slots: Vec<u32>,
    nodes: Vec<Node>,
}

/// The windows that go on with one letter, each known by the place of its last event.
#[derive(Default)]
struct Branch {
    letter: Letter,
    /// Those whose earlier delays were all inside their bounds.
    timely: Vec<u32>,
    /// The last delay of each of those.
    delays: Vec<u64>,
    /// The others, which count for support and confidence only.
    untimely: Vec<u32>,
}

impl Grower<'_> {
    fn grow(&mut self, node: Node, timely: &[u32], untimely: &[u32]) -> Result<(), TrieError> {
        if self.total.fetch_add(1, Ordering::Relaxed) >= MAX_NODES {
            return Err(TrieError::TooLarge);
        }
        let (index, depth) = (self.nodes.len(), node.depth + 1);
        checkpoint();
        self.nodes.push(node);
        if depth as usize > self.options.depth {
            return Ok(());
        }
        let mut branches = self.deal(timely, untimely);
        let mut bounds = Vec::with_capacity(branches.len());
        for branch in &mut branches {
            let fitted =
                self.log.clock().map(|clock| self.options.bounds.fit(&branch.delays, clock));
            if let Some((_, ticks)) = fitted {
                let mut delays = std::mem::take(&mut branch.delays).into_iter();
                let is_outside =
                    |_: &mut u32| delays.next().is_some_and(|delay| !ticks.contains(delay));
                branch.untimely.extend(branch.timely.extract_if(.., is_outside));
            }
            bounds.push(fitted.map(|(bounds, _)| bounds));
        }
        let siblings: usize = branches.iter().map(|branch| branch.timely.len()).sum();
        for (Branch { letter, timely, untimely, .. }, bounds) in branches.into_iter().zip(bounds) {
            let probability = timely.len() as f64 / siblings.max(1) as f64;
            if probability >= self.options.threshold
                && timely.len() as u64 >= self.options.min_count
            {
                let child = Node {
                    to_parent: (self.nodes.len() - index) as u32,
                    letter,
                    depth,
                    count: timely.len() as u32,
                    occurrences: (timely.len() + untimely.len()) as u32,
                    probability,
                    bounds,
                    span: if depth == 2 { bounds } else { self.span(&timely, depth) },
                };
                self.grow(child, &timely, &untimely)?;
            }
        }
        Ok(())
    }

    /// Extends each window by one event. A branch needs a timely window.
    fn deal(&mut self, timely: &[u32], untimely: &[u32]) -> Vec<Branch> {
        let (letters, times, last_steps) = (self.log.letters(), self.log.times(), self.last_steps);
        let extend = |&end: &u32| {
            (last_steps[end as usize / 64] >> (end % 64) & 1 == 0).then_some(end as usize + 1)
        };
        let mut branches: Vec<Branch> = Vec::new();
        for end in timely.iter().filter_map(extend) {
            let slot = &mut self.slots[letters[end].index()];
            if *slot == u32::MAX {
                *slot = branches.len() as u32;
                branches.push(Branch { letter: letters[end], ..Branch::default() });
            }
            let branch = &mut branches[*slot as usize];
            branch.timely.push(end as u32);
            if let Some(times) = times {
                branch.delays.push(times[end].abs_diff(times[end - 1]));
            }
        }
        for end in untimely.iter().filter_map(extend) {
            if let Some(branch) = branches.get_mut(self.slots[letters[end].index()] as usize) {
                branch.untimely.push(end as u32);
            }
        }
        branches.iter().for_each(|branch| self.slots[branch.letter.index()] = u32::MAX);
        branches.sort_unstable_by_key(|branch| branch.letter);
        branches
    }

    fn span(&self, ends: &[u32], depth: u32) -> Option<crate::Bounds> {
        let (times, clock) = (self.log.times()?, self.log.clock()?);
        let span = |&end: &u32| times[end as usize].abs_diff(times[(end + 1 - depth) as usize]);
        let spans: Vec<u64> = ends.iter().map(span).collect();
        (!spans.is_empty()).then(|| self.options.bounds.fit(&spans, clock).0)
    }
}
