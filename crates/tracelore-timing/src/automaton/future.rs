//! What follows a set of places in a log, and whether the same follows another set.

use rustc_hash::FxHashMap;
use tracelore_log::{Log, Semantics};

use crate::evidence::ln_rising;

/// How many events ahead two sets are compared.
const HORIZON: u32 = 3;
/// The delays before each event are cut into this many bins of equal count.
const DELAY_BINS: usize = 6;
/// More places than this add time, and tell apart states that differ too little to matter.
const ENOUGH_PLACES: u32 = 1500;
/// Two sets differ if any one choice is a thousand times likelier so.
const LN_DECISIVE: f64 = 6.9;

/// A place in a trace: its next step, and its end, in the log's columns.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub next: u32,
    pub end: u32,
}

/// A log as choices: at each step one of an event, then one of a bin of delays.
pub(super) struct Choices<'a> {
    pub log: &'a Log,
    /// The symbol for the end of a case, after those of the letters.
    end: u32,
    /// The frequency of each symbol.
    priors: Vec<f64>,
    /// For each step, the delay since the one before it.
    pub delays: Vec<Option<u64>>,
    /// For each letter, where its bins of delays start.
    bin_starts: Vec<[u64; DELAY_BINS - 1]>,
}

/// Counts of the choices that follow some places, as a tree of events.
pub(super) struct Future {
    /// The first is the root.
    nodes: Vec<Node>,
    children: FxHashMap<(u32, u32), u32>,
}

#[derive(Clone, Default)]
struct Node {
    parent: u32,
    symbol: u32,
    count: u32,
    /// The sum of the children's counts.
    continued: u32,
    delays: [u32; DELAY_BINS],
}

impl<'a> Choices<'a> {
    pub fn new(log: &'a Log) -> Self {
        let end = log.alphabet().len();
        let total = (log.event_count() + log.trace_count()) as f64;
        let mut priors = vec![0.0; end];
        priors.push(log.trace_count() as f64 / total);
        log.letters().iter().for_each(|letter| priors[letter.index()] += 1.0 / total);

        let (mut delays, mut by_letter) = (vec![None; log.event_count()], vec![Vec::new(); end]);
        if let Some(times) = log.times() {
            for step in log.traces().flat_map(|trace| trace.span().skip(1)) {
                let delay = times[step].abs_diff(times[step - 1]);
                delays[step] = Some(delay);
                let seen = &mut by_letter[log.letters()[step].index()];
                if seen.len() < 512 {
                    seen.push(delay);
                }
            }
        }
        let starts = |mut delays: Vec<u64>| {
            delays.sort_unstable();
            std::array::from_fn(|bin| {
                delays.get((bin + 1) * delays.len() / DELAY_BINS).copied().unwrap_or(0)
            })
        };
        Self {
            log,
            end: end as u32,
            priors,
            delays,
            bin_starts: by_letter.into_iter().map(starts).collect(),
        }
    }

    pub fn future(&self, places: impl IntoIterator<Item = Place>) -> Future {
        let mut future = Future { nodes: vec![Node::default()], children: FxHashMap::default() };
        places
            .into_iter()
            .take(ENOUGH_PLACES as usize)
            .for_each(|place| self.add(&mut future, place));
        future
    }

    pub fn add(&self, future: &mut Future, place: Place) {
        if future.nodes[0].count >= ENOUGH_PLACES {
            return;
        }
        future.nodes[0].count += 1;
        let mut node = 0;
        for step in place.next as usize..place.next as usize + HORIZON as usize {
            if step == place.end as usize {
                if self.log.semantics() == Semantics::Complete {
                    future.descend(node, self.end);
                }
                return;
            }
            let letter = self.log.letters()[step];
            node = future.descend(node, letter.0);
            if let Some(delay) = self.delays[step] {
                let bin =
                    self.bin_starts[letter.index()].iter().filter(|&&start| delay > start).count();
                future.nodes[node as usize].delays[bin] += 1;
            }
        }
    }

    /// The logarithm of how much likelier `new` is if it continues `known` than if it has
    /// probabilities of its own. It is `None` if some choice tells them apart.
    pub fn likeness(&self, known: &Future, new: &Future) -> Option<f64> {
        let gain = |prior: f64, known: u32, new: u32| match known {
            0 => 0.0,
            _ => ln_rising(prior + f64::from(known), new) - ln_rising(prior, new),
        };
        // For each node of `new`: its match in `known`, and the evidence of its next event.
        let mut matches = vec![None; new.nodes.len()];
        matches[0] = Some((0, -gain(1.0, known.nodes[0].continued, new.nodes[0].continued)));
        let mut total = 0.0;
        for (index, node) in new.nodes.iter().enumerate().skip(1) {
            let Some((parent, evidence)) = &mut matches[node.parent as usize] else { continue };
            let Some(&twin) = known.children.get(&(*parent, node.symbol)) else { continue };
            let old = &known.nodes[twin as usize];
            *evidence += gain(self.priors[node.symbol as usize], old.count, node.count);
            matches[index] = Some((twin, -gain(1.0, old.continued, node.continued)));
            let bins = old.delays.iter().zip(node.delays);
            let of_delays = bins.map(|(&old, new)| gain(0.5, old, new)).sum::<f64>()
                - gain(0.5 * DELAY_BINS as f64, old.delays.iter().sum(), node.delays.iter().sum());
            if of_delays < -LN_DECISIVE {
                return None;
            }
            total += of_delays;
        }
        let mut of_events = matches.iter().flatten().map(|&(_, evidence)| evidence);
        of_events.try_fold(total, |total, evidence| {
            (evidence >= -LN_DECISIVE).then_some(total + evidence)
        })
    }
}

impl Future {
    fn descend(&mut self, parent: u32, symbol: u32) -> u32 {
        let child = *self.children.entry((parent, symbol)).or_insert_with(|| {
            self.nodes.push(Node { parent, symbol, ..Node::default() });
            self.nodes.len() as u32 - 1
        });
        self.nodes[parent as usize].continued += 1;
        self.nodes[child as usize].count += 1;
        child
    }

    /// The likeliest next symbol, if anything follows.
    pub fn likeliest(&self) -> Option<u32> {
        let first_steps = self.nodes[1..].iter().filter(|node| node.parent == 0);
        first_steps.max_by_key(|node| node.count).map(|node| node.symbol)
    }

    /// Whether this symbol has come next.
    pub fn allows(&self, symbol: u32) -> bool {
        self.children.contains_key(&(0, symbol))
    }
}
