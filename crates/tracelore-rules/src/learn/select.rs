//! Choosing rules: add the best until none is worth a line, then drop those that later ones made
//! needless.
//!
//! Choosing a rule changes the others' gains little or lowers them, so an old figure serves as a
//! priority. Only the contender on top is looked at again: first on a few traces, then on all.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tracelore_log::interrupt::checkpoint;

use super::candidate::Candidate;
use super::chance;
use super::code::Code;
use super::contender::{Contender, Proven, merit};
use super::corpus::{Corpus, Symbol};
use super::family::Family;
use super::points::points;
use super::shape::Shape;

/// The longer the list, the more a line must earn: the n-th needs n times this share of the best
/// one's merit.
const SHARE_PER_LINE: f64 = 0.0008;
/// A law that rules with exceptions already cover must have this many times that merit.
const LAW_FACTOR: f64 = 4.0;
/// The steps that exact gains may read in all; only logs of hundreds of rules get there.
const MAX_WORK: usize = 60_000_000;
/// A contender is chosen if its exact merit is this close to the next one's estimate.
const CLOSE_ENOUGH: f64 = 0.97;
/// A rule must beat chance by its own cost, up to this many bits.
const MAX_NEEDED_EVIDENCE: f64 = 30.0;
/// In a larger corpus, rules are far above their cost, and a second sweep finds little.
const RESWEPT_STEPS: usize = 30_000;
const LOSS_POINTS: usize = 2_000;

/// Which contenders a sweep takes.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Any,
    /// Library rules about at most three events, without exceptions.
    Laws,
    /// So many laws that do not pay for themselves.
    Thin(usize),
}

pub struct Selector<'a> {
    pub code: Code<'a>,
    pub chosen: Vec<Proven>,
    /// The merit that a rule needs to be listed.
    pub least: f64,
    pub tolerance: f64,
    best: f64,
    contenders: Vec<Option<Contender>>,
    /// The shapes and slots of all contenders; a family's open slot is empty.
    entered: FxHashSet<(usize, Vec<Vec<Symbol>>)>,
    work: usize,
    has_dropped: bool,
}

impl<'a> Selector<'a> {
    pub fn new(corpus: &'a Corpus, tolerance: f64) -> Self {
        let (contenders, entered) = Default::default();
        Self {
            code: Code::new(corpus),
            chosen: Vec::new(),
            least: 0.0,
            best: 0.0,
            tolerance,
            contenders,
            entered,
            work: 0,
            has_dropped: false,
        }
    }

    pub fn has_work_left(&self) -> bool {
        self.work < MAX_WORK
    }

    pub fn enter(&mut self, mut candidates: Vec<Candidate>) {
        candidates.retain(|candidate| {
            self.entered.insert((Arc::as_ptr(&candidate.shape) as usize, candidate.slots.clone()))
        });
        let corpus = self.code.corpus;
        self.contenders.par_extend(
            candidates
                .into_par_iter()
                .map(|candidate| Contender::fixed(candidate, corpus, self.tolerance)),
        );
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
            self.entered.insert((Arc::as_ptr(&candidate.shape) as usize, anchors))
        };
        let seeds: Vec<_> = seeds.into_iter().filter(is_new).collect();
        self.contenders.par_extend(seeds.into_par_iter().map(|(seed, slot, twin)| {
            Some(Contender::family(
                Family::new(seed.clone(), slot, twin, corpus, tolerance)?,
                seed,
                corpus,
            ))
        }));
    }

    /// Chooses rules until none has enough merit.
    pub fn choose(&mut self) {
        // A gain can also grow, because less is allowed; a second sweep sees that.
        let before = self.chosen.len();
        self.sweep(Goal::Any);
        if self.chosen.len() > before && self.code.corpus.text.len() < RESWEPT_STEPS {
            self.sweep(Goal::Any);
        }
    }

    /// The events of each rule that a stronger one could replace, and the bits that it would get back.
    pub fn refunds(&self) -> Vec<(Vec<Symbol>, f64)> {
        let standing = self.chosen.iter().filter(|rule| !rule.is_replaced);
        standing.map(|rule| (rule.candidate.slots.concat(), rule.cost)).collect()
    }

    /// Chooses a few rules that hold without exception but do not pay for themselves.
    pub fn choose_thin(&mut self, count: usize) {
        self.sweep(Goal::Thin(self.chosen.len() + count));
    }

    fn sweep(&mut self, goal: Goal) {
        let (code, tolerance) = (&self.code, self.tolerance);
        let is_law = |contender: &Contender| {
            !contender.is_inexact && !contender.is_family() && contender.candidate.effort() < 1.5
        };
        let entry = |merit: f64, index: usize, chosen: usize| {
            ((merit * 1024.0) as i64, Reverse(index), chosen)
        };
        let estimates =
            self.contenders.par_iter_mut().enumerate().filter_map(|(index, contender)| {
                let contender = contender
                    .as_mut()
                    .filter(|contender| goal == Goal::Any || is_law(contender))?;
                Some(entry(
                    contender.estimate(code, &self.chosen, tolerance),
                    index,
                    self.chosen.len(),
                ))
            });
        // Each merit, with how many rules had been chosen when it was found.
        let mut queue = BinaryHeap::from(estimates.collect::<Vec<_>>());

        while let Some((priority, Reverse(index), as_of)) = queue.pop() {
            checkpoint();
            let bar = match goal {
                Goal::Any if self.has_work_left() => self.least,
                Goal::Laws => LAW_FACTOR * self.least,
                Goal::Thin(count) if self.chosen.len() < count => -1e6,
                _ => break,
            };
            if priority as f64 / 1024.0 <= bar {
                break;
            }
            let Some(mut contender) = self.contenders[index].take() else { continue };
            let (now, rival) =
                (self.chosen.len(), queue.peek().map_or(bar, |next| next.0 as f64 / 1024.0));
            let merit = match as_of == now {
                true => self.try_out(
                    &mut contender,
                    goal,
                    bar.max(rival - (1.0 - CLOSE_ENOUGH) * rival.abs() - 0.01),
                ),
                false => Some(contender.estimate(&self.code, &self.chosen, tolerance)),
            };
            if let Some(merit) = merit {
                queue.push(entry(merit, index, now));
                self.contenders[index] = Some(contender);
            }
        }
    }

    /// Chooses the contender on top if its exact merit is above the bar. Gives its place in the
    /// queue, or `None` if it is out for good.
    fn try_out(&mut self, contender: &mut Contender, goal: Goal, bar: f64) -> Option<f64> {
        let mut proven = contender.prove(self.code.corpus, self.tolerance)?;
        if goal != Goal::Any && proven.has_exceptions() {
            return Some(f64::MIN);
        }
        // A rule with more exceptions does not say all that one with fewer does.
        contender.refund(&self.chosen);
        let is_thin = matches!(goal, Goal::Thin(_));
        contender.subsumed.retain(|&rule| {
            !is_thin && self.chosen[rule].reach.violations == proven.reach.violations
        });
        let estimated = contender.estimate(&self.code, &self.chosen, self.tolerance);
        if estimated <= bar {
            return Some(estimated);
        }
        proven.assess(&self.code);
        let merit = merit(proven.bits + contender.refund(&self.chosen), &proven.candidate);
        self.work +=
            proven.reach.stretches.iter().map(|stretch| stretch.steps().len()).sum::<usize>();
        contender.correct(proven.bits);
        if merit > bar {
            if !self.is_convincing(&proven, goal) {
                // In a small corpus it may yet be listed as thin.
                return (self.code.corpus.text.len() < 1_000).then_some(f64::MIN);
            }
            if is_thin {
                proven.bits = proven.bits.min(0.0);
            }
            for &rule in &contender.subsumed {
                self.chosen[rule].is_replaced = true;
                proven.bits += self.chosen[rule].bits + self.chosen[rule].cost;
            }
            proven.bits += self.code.apply(&proven.bans, &proven.reach) * f64::from(!is_thin);
            self.chosen.push(proven);
            if goal == Goal::Any {
                self.best = self.best.max(merit);
                self.least = SHARE_PER_LINE * self.best * self.chosen.len() as f64;
            }
        }
        // Even if chosen it stays: a family may have more members, and a pruned rule may be a law.
        Some(merit)
    }

    fn is_convincing(&self, proven: &Proven, goal: Goal) -> bool {
        let (corpus, candidate) = (self.code.corpus, &proven.candidate);
        let is_thin = matches!(goal, Goal::Thin(_));
        // One long, odd trace can save many bits, but it makes no rule.
        let least_triggers =
            if corpus.is_stream { 2 } else { corpus.cases.len().div_ceil(2).min(3) };
        if (proven.triggers as usize) < least_triggers || proven.bits + proven.cost < 1.0 {
            return false;
        }

        let needed = if is_thin {
            2.0
        } else {
            MAX_NEEDED_EVIDENCE.min(candidate.cost(corpus)).min(2.0 * f64::from(proven.triggers))
        };
        chance::evidence(candidate, corpus, proven.reach.violations) >= needed
    }

    /// Drops the rules that have too little merit given all the others. Their bits are out of date
    /// until [`Self::put_laws_first`].
    pub fn prune(&mut self) {
        self.has_dropped = self.chosen.iter().any(|rule| rule.is_replaced);
        self.chosen.retain(|rule| !rule.is_replaced);
        self.contenders.iter_mut().flatten().for_each(Contender::forget_chosen);
        let is_needed = |rule: &Proven| {
            merit(
                self.code.loss(&rule.bans, &points(&rule.reach.stretches, LOSS_POINTS, 1.0))
                    - rule.cost,
                &rule.candidate,
            ) > self.least
        };
        let needed: Vec<bool> = self.chosen.par_iter().map(is_needed).collect();
        if !needed.contains(&false) {
            return;
        }
        self.has_dropped = true;
        // Two rules can each make the other needless, so the doubtful ones compete again.
        self.code.reset();
        let sure = self.chosen.iter().zip(&needed).filter(|(_, needed)| **needed);
        for (rule, _) in sure {
            self.code.apply(&rule.bans, &rule.reach);
        }
        let mut needed = needed.into_iter();
        self.chosen.retain_mut(|rule| {
            needed.next() == Some(true) || {
                let is_kept = rule.assess(&self.code) > self.least;
                if is_kept {
                    self.code.apply(&rule.bans, &rule.reach);
                }
                is_kept
            }
        });
    }

    /// What always holds is worth knowing even where a rule with exceptions says more. So such
    /// laws are chosen as if there were no other rules, which are then paid only for what they add.
    /// Gives the others, for [`Self::restate`].
    pub fn put_laws_first(&mut self) -> Vec<Proven> {
        if !self.has_dropped && !self.chosen.iter().any(Proven::has_exceptions) {
            return Vec::new();
        }
        let (tendencies, laws): (Vec<_>, _) =
            std::mem::take(&mut self.chosen).into_iter().partition(Proven::has_exceptions);
        self.code.reset();
        self.restate(laws, 0.0);
        if !tendencies.is_empty() {
            self.sweep(Goal::Laws);
        }
        tendencies
    }

    /// Adds rules in order, each with the bits that it saves given those before it, if it then has
    /// enough merit.
    pub fn restate(&mut self, rules: Vec<Proven>, least: f64) {
        for mut rule in rules {
            if rule.assess(&self.code) > least {
                rule.bits += self.code.apply(&rule.bans, &rule.reach);
                self.chosen.push(rule);
            }
        }
    }
}
