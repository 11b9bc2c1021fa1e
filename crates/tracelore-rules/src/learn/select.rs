//! Choosing rules: add the one that saves most until none is worth a line, then drop those that
//! later ones made needless.
//!
//! Choosing a rule changes the others' gains little or lowers them, so an old figure serves as a
//! priority. Only the contender on top is looked at again: first on a few traces, then on all.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Reach, exception_cost};
use super::code::{Bans, Code};
use super::corpus::{Corpus, Run, Symbol};
use super::family::Family;
use super::order;
use super::shape::Shape;

/// A rule is listed only if it saves this share of what the best one does.
const LEAST_SHARE: f64 = 0.01;
/// An estimate from a few traces is raised by this much, so that its error hides no winner.
const OPTIMISM: f64 = 1.25;
const ESTIMATED_TRACES: usize = 12;
/// The steps that exact gains may read in all; only logs of hundreds of rules get there.
const MAX_WORK: usize = 120_000_000;

/// A candidate that was run on the whole corpus.
#[derive(Clone)]
pub struct Proven {
    pub candidate: Candidate,
    bans: Bans,
    reach: Reach,
    /// The bits for itself and its exceptions.
    pub cost: f64,
    /// The bits that it saves, net.
    pub bits: f64,
    triggers: u32,
}

impl Proven {
    pub fn new(candidate: Candidate, corpus: &Corpus, tolerance: f64) -> Option<Self> {
        let triggers = candidate.triggers(corpus);
        let reach = candidate.reach(corpus, (tolerance * f64::from(triggers)) as u32)?;
        let cost =
            candidate.cost(corpus) + exception_cost(reach.violations.into(), triggers.into());
        Some(Self {
            bans: Bans::of(&candidate, corpus),
            candidate,
            reach,
            cost,
            bits: 0.0,
            triggers,
        })
    }

    pub fn has_exceptions(&self) -> bool {
        self.reach.violations > 0
    }

    fn steps(&self) -> usize {
        self.reach.stretches.iter().map(|stretch| stretch.steps().len()).sum()
    }
}

/// A candidate's reach in a few traces with its rarest event, and a few without.
struct Glance {
    bans: Bans,
    strata: [(Reach, f64); 2],
}

impl Glance {
    fn new(candidate: &Candidate, corpus: &Corpus) -> Self {
        let single = candidate.slots.iter().filter(|slot| slot.len() == 1).flatten();
        let rarest = single
            .chain(&candidate.slots[0][..1])
            .map(|&event| &corpus.events[event])
            .min_by_key(|event| event.units)
            .expect("a slot has an event");
        let is_long = |run: &Run| run.steps.len() > 200;
        let with = &rarest.probes[..rarest
            .probes
            .len()
            .min(if rarest.probes.iter().take(2).all(is_long) { 2 } else { ESTIMATED_TRACES })];
        let lacks = |&(trace, run): &(usize, &Run)| {
            rarest.traces.binary_search(&(trace as u32)).is_err() && !is_long(run)
        };
        let without: Vec<Run> = corpus
            .traces
            .iter()
            .enumerate()
            .take(3 * ESTIMATED_TRACES)
            .filter(lacks)
            .take(ESTIMATED_TRACES / 2)
            .map(|(_, run)| Run { weight: 1, ..run.clone() })
            .collect();

        let (cases_with, steps_of) =
            (rarest.traces.iter().map(|&trace| &corpus.traces[trace as usize]), |run: &Run| {
                run.steps.len() as f64 * f64::from(run.weight)
            });
        let scale = if with.iter().any(is_long) {
            cases_with.map(steps_of).sum::<f64>() / with.iter().map(steps_of).sum::<f64>()
        } else if corpus.is_stream {
            rarest.traces.len() as f64 / with.len() as f64
        } else {
            f64::from(rarest.units) / f64::from(with.iter().map(|run| run.weight).sum::<u32>())
        };
        let rest = (corpus.cases.len() as f64 - f64::from(rarest.units)).max(0.0)
            / without.len().max(1) as f64;
        Self {
            bans: Bans::of(candidate, corpus),
            strata: [
                (candidate.reach_in(corpus, with), scale),
                (candidate.reach_in(corpus, &without), rest),
            ],
        }
    }

    fn gain(&self, code: &Code<'_>) -> f64 {
        self.strata.iter().map(|(reach, scale)| scale * code.gain(&self.bans, reach)).sum()
    }
}

enum Source {
    Fixed { candidate: Candidate, glance: Glance, ratio: f64 },
    Family { family: Family, fitted: Option<Candidate>, ratio: f64 },
}

struct Contender {
    source: Source,
    proven: Option<Proven>,
    /// The last estimate of the gain, before `ratio` corrects it by the last exact one.
    estimate: f64,
    /// How many rules had been chosen at the last estimate, and at the last exact gain.
    estimated_at: usize,
    proven_at: usize,
}

pub struct Selector<'a> {
    pub code: Code<'a>,
    pub chosen: Vec<Proven>,
    tolerance: f64,
    contenders: Vec<Option<Contender>>,
    families: FxHashSet<(usize, Vec<Vec<Symbol>>)>,
    /// The bits that a rule must save to be listed.
    pub least: f64,
    round: usize,
    work: usize,
}

impl<'a> Selector<'a> {
    pub fn new(corpus: &'a Corpus, tolerance: f64) -> Self {
        Self {
            code: Code::new(corpus),
            chosen: Vec::new(),
            tolerance,
            contenders: Vec::new(),
            families: FxHashSet::default(),
            least: 0.0,
            round: 1,
            work: 0,
        }
    }

    pub fn has_work_left(&self) -> bool {
        self.work < MAX_WORK
    }

    pub fn enter(&mut self, candidates: Vec<Candidate>) {
        let corpus = self.code.corpus;
        let source = |candidate: Candidate| Source::Fixed {
            glance: Glance::new(&candidate, corpus),
            candidate,
            ratio: OPTIMISM,
        };
        self.enter_sources(candidates.into_par_iter().map(source).collect());
    }

    /// Enters the family that each candidate gives when a slot is opened.
    pub fn enter_families(
        &mut self,
        seeds: impl IntoIterator<Item = (Candidate, usize, Option<Arc<Shape>>)>,
    ) {
        let (corpus, tolerance) = (self.code.corpus, self.tolerance);
        let is_new = |(candidate, slot, _): &(Candidate, usize, _)| {
            let mut anchors = candidate.slots.clone();
            anchors[*slot].clear();
            self.families.insert((Arc::as_ptr(&candidate.shape) as usize, anchors))
        };
        let seeds: Vec<_> = seeds.into_iter().filter(is_new).collect();
        let families = seeds
            .into_par_iter()
            .filter_map(|(open, slot, twin)| Family::new(open, slot, twin, corpus, tolerance));
        self.enter_sources(
            families
                .map(|family| Source::Family { family, fitted: None, ratio: OPTIMISM })
                .collect(),
        );
    }

    fn enter_sources(&mut self, sources: Vec<Source>) {
        let contender = |source| {
            Some(Contender { source, proven: None, estimate: 0.0, estimated_at: 0, proven_at: 0 })
        };
        self.contenders.extend(sources.into_iter().map(contender));
    }

    /// Chooses rules until none saves enough.
    pub fn choose(&mut self) {
        // A gain can also grow, because less is allowed; so everything gets a second look.
        for _ in 0..2 {
            let before = self.chosen.len();
            self.sweep(false, usize::MAX);
            if self.chosen.len() == before {
                break;
            }
        }
    }

    /// Chooses a few rules that hold without exception but do not pay for themselves.
    pub fn choose_thin(&mut self, count: usize) {
        self.sweep(true, self.chosen.len() + count);
    }

    fn sweep(&mut self, is_thin: bool, most: usize) {
        let (code, tolerance, least, round) = (&self.code, self.tolerance, self.least, self.round);
        let key = |bits: f64, index: usize| ((bits * 1024.0) as i64, Reverse(index));
        let estimates =
            self.contenders.par_iter_mut().enumerate().filter_map(|(index, contender)| {
                Some(key(contender.as_mut()?.estimate(code, tolerance, least, round), index))
            });
        let mut queue = BinaryHeap::from(estimates.collect::<Vec<_>>());

        while let Some((priority, Reverse(index))) = queue.pop() {
            if !is_thin && priority as f64 <= self.least * 1024.0
                || self.chosen.len() >= most
                || !self.has_work_left()
            {
                break;
            }
            let Some(mut contender) = self.contenders[index].take() else { continue };
            let bits = if contender.estimated_at != self.round {
                Some(contender.estimate(&self.code, self.tolerance, self.least, self.round))
            } else if contender.proven_at != self.round {
                let bits = contender.prove(&self.code, self.tolerance, self.round);
                self.work += contender.proven.as_ref().map_or(0, Proven::steps);
                bits
            } else {
                if let Some(proven) =
                    contender.proven.take().filter(|proven| self.is_convincing(proven, is_thin))
                {
                    self.add(proven);
                }
                None
            };
            if let Some(bits) = bits {
                queue.push(key(bits, index));
                self.contenders[index] = Some(contender);
            }
        }
    }

    fn is_convincing(&self, proven: &Proven, is_thin: bool) -> bool {
        let (corpus, candidate) = (self.code.corpus, &proven.candidate);
        if is_thin
            && (proven.has_exceptions() || proven.triggers < 2 || proven.bits + proven.cost < 1.0)
        {
            return false;
        }
        let kept = 1.0 - f64::from(proven.reach.violations) / f64::from(proven.triggers);
        // A rule that saves much per case needs less proof that order is the cause.
        let needed = if is_thin {
            2.0
        } else {
            candidate.cost(corpus).min(30.0).min(2.0 * f64::from(proven.triggers))
        };
        corpus.is_stream
            || !candidate.shape.is_about_order()
            || order::evidence(candidate, corpus, kept) >= needed
    }

    fn add(&mut self, proven: Proven) {
        self.code.apply(&proven.bans, &proven.reach);
        self.least = self.least.max(LEAST_SHARE * proven.bits);
        self.chosen.push(proven);
        self.round += 1;
    }

    /// Drops the rules that save too little given all the others, and restates the bits of the
    /// rest given those before them.
    pub fn prune(&mut self) {
        let code = &self.code;
        let losses: Vec<f64> = self
            .chosen
            .par_iter()
            .map(|rule| code.loss(&rule.bans, &rule.reach) - rule.cost)
            .collect();
        if losses.iter().all(|&loss| loss > self.least) {
            return;
        }
        // Two rules can each make the other needless, so the doubtful ones compete again.
        let mut kept: Vec<bool> = losses.iter().map(|&loss| loss > self.least).collect();
        self.code.reset();
        self.chosen
            .iter()
            .zip(&kept)
            .filter(|(_, kept)| **kept)
            .for_each(|(rule, _)| self.code.apply(&rule.bans, &rule.reach));
        for (rule, kept) in self.chosen.iter().zip(&mut kept).filter(|(_, kept)| !**kept) {
            *kept = self.code.gain(&rule.bans, &rule.reach) - rule.cost > self.least;
            if *kept {
                self.code.apply(&rule.bans, &rule.reach);
            }
        }
        self.code.reset();
        for (mut rule, _) in
            std::mem::take(&mut self.chosen).into_iter().zip(kept).filter(|(_, kept)| *kept)
        {
            rule.bits = self.code.gain(&rule.bans, &rule.reach) - rule.cost;
            if rule.bits > 0.0 {
                self.code.apply(&rule.bans, &rule.reach);
                self.chosen.push(rule);
            }
        }
        self.round += 1;
    }
}

impl Contender {
    /// About how many bits it would save now.
    fn estimate(&mut self, code: &Code<'_>, tolerance: f64, least: f64, round: usize) -> f64 {
        (self.estimated_at, self.proven_at) = (round, 0);
        match &mut self.source {
            Source::Fixed { candidate, glance, ratio } => {
                self.estimate = glance.gain(code) + 1.0;
                self.estimate * *ratio
                    - self
                        .proven
                        .as_ref()
                        .map_or_else(|| candidate.cost(code.corpus), |proven| proven.cost)
            }
            Source::Family { family, fitted, ratio } => {
                let (candidate, bits) = family.fit(code, tolerance, least / 4.0).unzip();
                (*fitted, self.estimate) = (candidate, bits.unwrap_or(f64::MIN));
                self.proven.take_if(|proven| {
                    fitted.as_ref().is_none_or(|fitted| fitted.slots != proven.candidate.slots)
                });
                self.estimate * *ratio
            }
        }
    }

    /// Exactly how many; `None` if it is broken too often.
    fn prove(&mut self, code: &Code<'_>, tolerance: f64, round: usize) -> Option<f64> {
        let candidate = match &self.source {
            Source::Fixed { candidate, .. } => candidate,
            Source::Family { fitted, .. } => fitted.as_ref()?,
        };
        if self.proven.is_none() {
            self.proven = Proven::new(candidate.clone(), code.corpus, tolerance);
        }
        let proven = self.proven.as_mut()?;
        let gain = code.gain(&proven.bans, &proven.reach);
        (proven.bits, self.proven_at) = (gain - proven.cost, round);
        match &mut self.source {
            Source::Fixed { ratio, .. } => *ratio = gain / self.estimate,
            Source::Family { ratio, .. } => *ratio = (proven.bits / self.estimate).clamp(0.01, 4.0),
        }
        Some(proven.bits)
    }
}
