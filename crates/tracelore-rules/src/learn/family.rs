//! Rules that forbid a set of events, where the set is chosen to suit the rules so far.

use std::sync::Arc;

use super::candidate::{Candidate, Stretch, exception_cost, name_cost};
use super::code::Code;
use super::corpus::{Corpus, Symbol};
use super::shape::Shape;

/// The steps on which a member's gain is estimated.
const SAMPLED_STEPS: usize = 160;
/// The longest list of events that a sentence allows instead of forbids.
const MAX_ALLOWED: usize = 6;

/// A candidate with one slot left open.
pub struct Family {
    open: Candidate,
    slot: usize,
    /// The same rule worded by what it allows.
    twin: Option<Arc<Shape>>,
    members: Vec<Member>,
    /// Evenly spaced steps at which members are forbidden, and how many steps each stands for.
    sampled: Vec<(u32, f32)>,
}

/// An event that is rare where the family would forbid it.
struct Member {
    event: Symbol,
    /// The traces in which it is not, with their weights; on a stream, the steps.
    exceptions: Vec<(u32, u32)>,
}

impl Family {
    pub fn new(
        mut open: Candidate,
        slot: usize,
        twin: Option<Arc<Shape>>,
        corpus: &Corpus,
        tolerance: f64,
    ) -> Option<Self> {
        open.slots[slot].clear();
        let is_trigger = open.shape.triggers.contains(&slot);
        let allowed = |event: Symbol, triggers: u32| {
            (tolerance * f64::from(if is_trigger { corpus.events[event].units } else { triggers }))
                as u32
        };
        let triggers = open.triggers(corpus);
        let mut region =
            open.reach(corpus, if is_trigger { u32::MAX } else { allowed(0, triggers) })?.stretches;
        region.retain(|stretch| open.shape.forbids(stretch.state, slot + 1));
        let sampled = sample(&region);
        let steps: f64 = sampled.iter().map(|&(_, steps)| f64::from(steps)).sum();

        // Where order does not matter, a member breaks the rule anywhere in the trace.
        let everywhere = !open.shape.is_about_order();
        let visit = |found: &mut dyn FnMut(Symbol, u32, u32)| {
            let mut last_unit = vec![u32::MAX; corpus.end() + 1];
            let mut trace = 0;
            for stretch in &region {
                trace += corpus.traces[trace..]
                    .partition_point(|trace| trace.steps.end <= stretch.start as usize);
                for step in
                    if everywhere { corpus.traces[trace].steps.clone() } else { stretch.steps() }
                {
                    let (event, unit) = (
                        corpus.text[step] as usize,
                        if corpus.is_stream { step } else { trace } as u32,
                    );
                    if std::mem::replace(&mut last_unit[event], unit) != unit {
                        found(event, unit, stretch.weight);
                    }
                }
            }
        };
        let mut breaks = vec![0; corpus.end() + 1];
        visit(&mut |event, _, weight| breaks[event] += weight);

        let total = f64::from(corpus.total());
        let expected = |event: Symbol| steps * f64::from(corpus.frequency[event]) / total;
        let is_rare = |event: Symbol| {
            breaks[event] <= allowed(event, triggers)
                && f64::from(breaks[event]) <= expected(event) / 3.0
        };
        let is_free = |event: Symbol| {
            open.slots.iter().all(|slot| !slot.contains(&event))
                || open.shape.arity() == 2 && !everywhere && !is_trigger
        };
        let mut members: Vec<_> = corpus
            .present()
            .filter(|&event| is_free(event) && is_rare(event))
            .map(|event| Member { event, exceptions: Vec::new() })
            .collect();
        if members.iter().any(|member| breaks[member.event] > 0) {
            let mut places = vec![usize::MAX; corpus.end() + 1];
            members.iter().enumerate().for_each(|(place, member)| places[member.event] = place);
            visit(&mut |event, unit, weight| {
                if let Some(member) = members.get_mut(places[event]) {
                    member.exceptions.push((unit, weight));
                }
            });
        }
        (!members.is_empty()).then_some(Self { open, slot, twin, members, sampled })
    }

    /// The best set given the code, and about how many bits it saves. Each member must be worth
    /// `least` bits, so that the sentence stays short.
    pub fn fit(&self, code: &Code<'_>, tolerance: f64, least: f64) -> Option<(Candidate, f64)> {
        let corpus = code.corpus;
        let steps: f64 = self.sampled.iter().map(|&(_, steps)| f64::from(steps)).sum();
        let expected = |member: &Member| {
            f64::from(
                self.sampled
                    .iter()
                    .map(|&(step, steps)| steps * code.share(step as usize, member.event))
                    .sum::<f32>(),
            )
        };
        let mut members: Vec<_> =
            self.members.iter().map(|member| (member, expected(member))).collect();
        let badness = |&(member, expected): &(&Member, f64)| {
            member.exceptions.len() as f64 / (expected + 1e-9)
        };
        members.sort_by(|a, b| badness(a).total_cmp(&badness(b)).then(b.1.total_cmp(&a.1)));

        let mut widest = self.open.clone();
        widest.slots[self.slot] = self.members.iter().map(|member| member.event).collect();
        let triggers = f64::from(widest.triggers(corpus));
        let worth = |removed: f64, broken: f64| {
            -steps * (1.0 - removed / steps).max(1e-3).log2() * (1.0 - broken / triggers)
                - exception_cost(broken, triggers)
        };

        let (mut chosen, mut spared) = (Vec::new(), Vec::new());
        let (mut exceptions, mut removed, mut broken) =
            (rustc_hash::FxHashSet::default(), 0.0, 0.0);
        for (member, expected) in members {
            let fresh: u32 = member
                .exceptions
                .iter()
                .filter(|(unit, _)| !exceptions.contains(unit))
                .map(|(_, weight)| weight)
                .sum();
            let then_broken = broken + f64::from(fresh);
            let added = worth(removed + expected, then_broken) - worth(removed, broken);
            if then_broken <= tolerance * triggers && added > name_cost(corpus).max(least) {
                exceptions.extend(member.exceptions.iter().map(|&(unit, _)| unit));
                (removed, broken) = (removed + expected, then_broken);
                chosen.push(member.event);
            } else if fresh == 0 {
                spared.push(member.event);
            }
        }
        if chosen.is_empty() {
            return None;
        }
        chosen.sort_unstable();

        let mut candidate = self.open.clone();
        let is_kept =
            |event: &Symbol| chosen.binary_search(event).is_err() && !spared.contains(event);
        let rest = |_: &_| {
            corpus
                .present()
                .filter(is_kept)
                .filter(|event| {
                    !self.open.shape.triggers.contains(&self.slot) || self.open.slots[0] != [*event]
                })
                .take(MAX_ALLOWED + 1)
                .collect::<Vec<_>>()
        };
        match self.twin.as_ref().map(|twin| (twin, rest(twin))) {
            Some((twin, rest))
                if !rest.is_empty() && rest.len() <= chosen.len().min(MAX_ALLOWED) =>
            {
                candidate.shape = twin.clone();
                candidate.slots[self.slot] = rest;
            }
            _ => candidate.slots[self.slot] = chosen,
        }
        let bits = worth(removed, broken) - candidate.cost(corpus);
        Some((candidate, bits))
    }
}

fn sample(region: &[Stretch]) -> Vec<(u32, f32)> {
    let weighted =
        |stretch: &Stretch| f64::from(stretch.end - stretch.start) * f64::from(stretch.weight);
    let spacing = region.iter().map(weighted).sum::<f64>() / SAMPLED_STEPS as f64;
    let (mut sampled, mut next) = (Vec::<(u32, f32)>::new(), spacing / 2.0);
    for stretch in region {
        while next < weighted(stretch) {
            let step = stretch.start + (next / f64::from(stretch.weight)) as u32;
            match sampled.last_mut() {
                Some((last, steps)) if *last == step => *steps += spacing as f32,
                _ => sampled.push((step, spacing as f32)),
            }
            next += spacing;
        }
        next -= weighted(stretch);
    }
    sampled
}
