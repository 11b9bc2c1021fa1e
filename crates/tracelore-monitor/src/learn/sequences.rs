//! The sequences of up to five events that happened, and how surprising a new one is.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    family::{Family, Levels, evidence_level, rungs_passed},
    witness::Sightings,
};
use crate::{
    checks::{Context, NoveltyAlarm, NoveltyCheck},
    window::{Frame, LONGEST, Packing},
};

/// With more distinct sequences than this, only shorter ones are kept.
const MAX_SEQUENCES: usize = 1 << 16;
/// The families that count new sequences in a frame (Warrender, Forrest and Pearlmutter 1999), and
/// the length of theirs.
const BURSTS: [(Family, usize); 3] =
    [(Family::NewPairs, 2), (Family::NewTriples, 3), (Family::NewRuns, LONGEST)];
const BURST_SIZES: [u32; 12] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];
const PERCENTS: [u32; 16] = [1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90];

/// The windows of one length. Those that are shorter follow from them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequences {
    length: usize,
    windows: FxHashMap<u64, Sightings>,
}

/// What came after one context.
#[derive(Default)]
struct Node {
    next: Vec<u32>,
    times: u64,
}

impl Node {
    /// The steps for each that brought something new: the odds against another (Witten and Bell).
    fn evidence(&self) -> u64 {
        self.times / self.next.len() as u64
    }
}

impl Sequences {
    pub fn new(packing: Packing) -> Self {
        Self { length: packing.longest, windows: FxHashMap::default() }
    }

    #[inline]
    pub fn add(&mut self, packing: Packing, window: u64, sightings: Sightings) {
        if self.length >= 2 {
            self.windows
                .entry(packing.suffix(window, self.length))
                .or_insert(Sightings::NONE)
                .add(sightings);
            while self.windows.len() > MAX_SEQUENCES {
                *self = self.shortened(packing, self.length - 1);
            }
        }
    }

    pub fn merge(&mut self, packing: Packing, mut other: Self) {
        if other.length < self.length {
            std::mem::swap(self, &mut other);
        }
        other
            .windows
            .into_iter()
            .for_each(|(window, sightings)| self.add(packing, window, sightings));
    }

    /// Leaves no sequences to check.
    pub fn forget(&mut self) {
        *self = Self { length: 1, windows: FxHashMap::default() };
    }

    fn shortened(&self, packing: Packing, length: usize) -> Self {
        let mut shorter = Self { length, windows: FxHashMap::default() };
        self.windows
            .iter()
            .for_each(|(&window, &sightings)| shorter.add(packing, window, sightings));
        shorter
    }

    fn nodes(&self, packing: Packing) -> FxHashMap<u64, Node> {
        let mut nodes = FxHashMap::<u64, Node>::default();
        for (&window, sightings) in &self.windows {
            let (context, next) = packing.split(window);
            let node = nodes.entry(context).or_default();
            node.next.push(next);
            node.times += sightings.times;
        }
        nodes
    }

    /// The windows with one witness, as a model without that witness would see them.
    pub fn surprises(&self, packing: Packing) -> Surprises {
        let lone = self.windows.iter().filter(|(_, sightings)| sightings.has_one_witness());
        let mut windows: FxHashMap<_, _> =
            lone.map(|(&window, _)| (window, Surprise::default())).collect();
        for length in (2..=self.length).rev() {
            let shorter = self.shortened(packing, length);
            let nodes = shorter.nodes(packing);
            for (&window, surprise) in &mut windows {
                let window = packing.suffix(window, length);
                let sightings = shorter.windows[&window];
                if sightings.has_one_witness() {
                    let node = &nodes[&packing.split(window).0];
                    let evidence =
                        (node.times - sightings.times).checked_div(node.next.len() as u64 - 1);
                    let level = evidence_level(evidence.unwrap_or(0));
                    surprise.level = surprise.level.max(level);
                    let (_, next) = packing.split(window);
                    if length == 2
                        && node.next.iter().all(|&other| other == next || other == packing.boundary)
                        && next != packing.boundary
                    {
                        surprise.ending = level;
                    }
                    surprise.shortest = length as u8;
                }
            }
        }
        Surprises { length: self.length, windows }
    }

    /// The limits on novelty that the levels ask for.
    pub fn novelty(&self, levels: &Levels, is_stream: bool) -> Vec<NoveltyCheck> {
        let burst = |(family, length)| {
            Some((length, NoveltyAlarm::Burst(levels.rung(family, &BURST_SIZES)?)))
        };
        let mut alarms: Vec<_> = BURSTS.into_iter().filter_map(burst).collect();
        let percent = levels.rung(Family::NewShare, &PERCENTS).filter(|_| !is_stream);
        alarms.extend(percent.map(|percent| (LONGEST, NoveltyAlarm::Percent(percent))));
        alarms.retain(|&(length, _)| length <= self.length);
        alarms
            .into_iter()
            .map(|(length, alarm)| NoveltyCheck { id: String::new(), length, alarm })
            .collect()
    }

    /// The contexts that are sure of their next events, and those that the limits on novelty need.
    pub fn contexts(
        &self,
        packing: Packing,
        levels: &Levels,
        novelty: &[NoveltyCheck],
        names: &[String],
    ) -> Vec<Context> {
        let name = |symbol: u32| names.get(symbol as usize).cloned();
        let mut contexts = Vec::new();
        // For each shorter context, how many next events it allows, if it or a suffix is sure.
        let mut sure_shorter = FxHashMap::<u64, usize>::default();
        for length in 2..=self.length {
            let is_counted = novelty.iter().any(|check| check.length == length);
            let nodes: BTreeMap<u64, Node> =
                self.shortened(packing, length).nodes(packing).into_iter().collect();
            let mut sure = FxHashMap::default();
            for (context, mut node) in nodes {
                let inherited = sure_shorter.get(&packing.suffix(context, length - 2)).copied();
                let is_ending = length == 2 && node.next == [packing.boundary];
                let is_sure = (levels.admits(Family::NextEvent, node.evidence())
                    || is_ending && levels.admits(Family::Endings, node.evidence()))
                    && inherited != Some(node.next.len());
                sure.extend(
                    if is_sure { Some(node.next.len()) } else { inherited }
                        .map(|allowed| (context, allowed)),
                );
                if is_sure || is_counted {
                    node.next.sort_unstable();
                    contexts.push(Context {
                        id: is_sure.then(String::new),
                        after: packing.symbols(context, length - 1).map(name).collect(),
                        next: node.next.into_iter().map(name).collect(),
                        times: node.times,
                    });
                }
            }
            sure_shorter = sure;
        }
        contexts
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Surprise {
    /// The length of its shortest suffix that is new.
    shortest: u8,
    /// The level of the surest context that it defies.
    level: u8,
    /// The level of the rule that nothing comes after its last event but one.
    ending: u8,
}

/// The windows that are new in cross-validation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surprises {
    length: usize,
    windows: FxHashMap<u64, Surprise>,
}

/// The new sequences of one trace so far.
#[derive(Default)]
pub struct Novelty {
    frames: [Frame; BURSTS.len()],
    steps: u64,
    new_runs: u64,
}

impl Surprises {
    #[inline]
    pub fn score(&self, packing: Packing, window: u64, novelty: &mut Novelty, scores: &mut Levels) {
        novelty.steps += 1;
        let Some(surprise) = self.windows.get(&packing.suffix(window, self.length)) else { return };
        scores.raise(Family::NextEvent, surprise.level);
        scores.raise(Family::Endings, surprise.ending);
        novelty.new_runs += u64::from(self.length == LONGEST);
        for ((family, length), frame) in BURSTS.into_iter().zip(&mut novelty.frames) {
            if (surprise.shortest.into()..=self.length).contains(&length)
                && let Some(new) = frame.add(novelty.steps, packing.suffix(window, length))
            {
                scores.raise(family, rungs_passed(&BURST_SIZES, |size| new >= size));
            }
        }
    }
}

impl Novelty {
    /// Scores the whole trace.
    pub fn finish(&self, scores: &mut Levels) {
        let reaches = |percent: u32| 100 * self.new_runs >= u64::from(percent) * self.steps;
        scores.raise(Family::NewShare, rungs_passed(&PERCENTS, reaches));
    }
}
