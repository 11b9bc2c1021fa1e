//! Rules that forbid a set of events, where the set is chosen to suit the rules so far.

use std::{ops::Range, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Stretch, exception_cost, name_cost};
use super::code::Code;
use super::corpus::{Corpus, Symbol};
use super::points::{Point, points};
use super::shape::Shape;

/// The steps on which a member's gain is estimated.
const SAMPLED_STEPS: usize = 96;
/// An event that would come fewer times than this anyway is not worth forbidding.
const LEAST_EXPECTED: f64 = 3.0;
/// The longest list of events that a sentence allows instead of forbids.
const MAX_ALLOWED: usize = 6;

/// A candidate with one slot left open.
pub struct Family {
    open: Candidate,
    slot: usize,
    /// The same rule worded by what it allows.
    twin: Option<Arc<Shape>>,
    members: Vec<Member>,
    /// The cases that trigger it with all its members; on a stream, the triggers.
    triggers: f64,
    /// If only a few events ever come where members are forbidden, those.
    common: Option<Vec<Symbol>>,
    /// Where members are forbidden.
    points: Vec<Point>,
}

/// What a set of members comes to.
#[derive(Clone, Copy, Default)]
struct Forbidden {
    /// How often the code expects them where they would be forbidden.
    expected: f64,
    broken: f64,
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
        let points = points(&region, SAMPLED_STEPS, 1.0);
        let steps: f64 = points.iter().map(|point| f64::from(point.weight)).sum();
        let expected =
            |event: Symbol| steps * f64::from(corpus.frequency[event]) / f64::from(corpus.total());
        // "Never" is no true word for what is rare anyway, so a member must also be far rarer here
        // than elsewhere.
        let rarity = if is_trigger { 0.3 } else { 1.5 * tolerance };
        let most =
            |event: Symbol| f64::from(allowed(event, triggers)).min(rarity * expected(event));
        let is_next_step = open.shape.template.name() == "Not Chain Response";
        let is_free =
            |event: Symbol| is_next_step || open.slots.iter().all(|slot| !slot.contains(&event));
        let mut events = corpus
            .present()
            .filter(|&event| is_free(event) && expected(event) >= LEAST_EXPECTED)
            .collect_vec();

        // Where order does not matter, a member breaks the rule anywhere in the trace.
        let everywhere = !open.shape.is_about_order();
        let mut breaks = vec![0; corpus.end() + 1];
        let (mut scan, mut scanned, mut checkpoint) = (Scan::new(corpus), 0.0, steps / 32.0);
        for (trace, steps_here) in scan.spans(&region, everywhere) {
            let weight = corpus.traces[trace].weight;
            scanned += steps_here.len() as f64 * f64::from(weight);
            scan.visit(trace, steps_here, |event, _| breaks[event] += weight);
            if scanned >= checkpoint {
                // Most families have no members, and that shows early.
                let pace = |event: Symbol| most(event) * scanned / steps;
                events.retain(|&event| {
                    breaks[event] == 0
                        || f64::from(breaks[event])
                            <= most(event).min(pace(event) + 3.0 * pace(event).sqrt() + 2.0)
                });
                checkpoint *= 2.0;
            }
            if events.is_empty() {
                return None;
            }
        }
        let is_rare = |event: Symbol| breaks[event] == 0 || f64::from(breaks[event]) <= most(event);
        let mut members = events
            .into_iter()
            .filter(|&event| is_rare(event))
            .map(|event| Member { event, exceptions: Vec::new() })
            .collect_vec();
        if members.iter().any(|member| breaks[member.event] > 0) {
            let (mut scan, mut places) = (Scan::new(corpus), vec![usize::MAX; corpus.end() + 1]);
            members.iter().enumerate().for_each(|(place, member)| places[member.event] = place);
            for (trace, steps) in scan.spans(&region, everywhere) {
                scan.visit(trace, steps, |event, unit| {
                    if let Some(member) = members.get_mut(places[event]) {
                        member.exceptions.push((unit, corpus.traces[trace].weight));
                    }
                });
            }
        }

        // "Until x, nothing but…" need not name x. "After x, nothing but…" must, if x repeats.
        let is_common = |&event: &Symbol| !is_rare(event) && (!is_trigger || is_free(event));
        let common = Some(corpus.present().filter(is_common).take(MAX_ALLOWED + 1).collect_vec())
            .filter(|common| common.len() <= MAX_ALLOWED);
        let mut widest = open.clone();
        widest.slots[slot] = members.iter().map(|member| member.event).collect();
        let triggers = widest.triggers(corpus).into();
        (!members.is_empty()).then_some(Self {
            open,
            slot,
            twin,
            members,
            triggers,
            common,
            points,
        })
    }

    /// The set that saves most for its length given the code, and about how many bits that is.
    pub fn fit(&self, code: &Code<'_>, tolerance: f64) -> Option<(Candidate, f64)> {
        let corpus = code.corpus;
        let expected = |member: &Member| {
            let share =
                |point: &Point| point.weight * code.share(point.step as usize, member.event);
            f64::from(self.points.iter().map(share).sum::<f32>())
        };
        let promise =
            |&(member, expected): &(&Member, f64)| expected - 3.0 * member.exceptions.len() as f64;
        let members = self.members.iter().map(|member| (member, expected(member)));
        let members = members.sorted_by(|a, b| promise(b).total_cmp(&promise(a))).collect_vec();

        let steps: f64 = self.points.iter().map(|point| f64::from(point.weight)).sum();
        let worth = |set: &Forbidden| {
            let gain = -steps * (1.0 - set.expected / steps).max(1e-3).log2();
            gain * (1.0 - set.broken / self.triggers) - exception_cost(set.broken, self.triggers)
        };
        let bits_with = |set: &Forbidden, listed: usize| {
            worth(set) - self.open.cost(corpus) - listed as f64 * name_cost(corpus)
        };
        let merit = |set: &Forbidden, listed: usize| {
            bits_with(set, listed) / self.open.shape.effort(self.open.slots.len() - 1 + listed)
        };
        let grow = |is_better: &dyn Fn(&Forbidden, &Forbidden, usize) -> bool| {
            let (mut events, mut set, mut exceptions) =
                (Vec::new(), Forbidden::default(), FxHashSet::default());
            for &(member, expected) in &members {
                let fresh = member.exceptions.iter().filter(|(unit, _)| !exceptions.contains(unit));
                let broken = set.broken + fresh.map(|&(_, weight)| f64::from(weight)).sum::<f64>();
                let larger = Forbidden { expected: set.expected + expected, broken };
                if broken <= tolerance * self.triggers && is_better(&set, &larger, events.len()) {
                    exceptions.extend(member.exceptions.iter().map(|&(unit, _)| unit));
                    events.push(member.event);
                    set = larger;
                }
            }
            events.sort_unstable();
            (events, set)
        };

        let (events, set) = grow(&|set, larger, listed| {
            listed == 0
                || merit(larger, listed + 1) > merit(set, listed).min(bits_with(set, listed))
        });
        let (mut shape, mut listed, mut set) = (&self.open.shape, events, set);
        if let Some((twin, common)) = self.twin.as_ref().zip(self.common.as_ref()) {
            let (forbidden, all) =
                grow(&|set, larger, _| worth(larger) + name_cost(corpus) > worth(set));
            let spared = self
                .members
                .iter()
                .map(|member| member.event)
                .filter(|event| forbidden.binary_search(event).is_err());
            let rest = spared.merge(common.iter().copied()).collect_vec();
            if (1..=MAX_ALLOWED).contains(&rest.len())
                && merit(&all, rest.len()) >= merit(&set, listed.len())
            {
                (shape, listed, set) = (twin, rest, all);
            }
        }
        let bits = bits_with(&set, listed.len());
        let mut candidate = Candidate { shape: shape.clone(), slots: self.open.slots.clone() };
        candidate.slots[self.slot] = listed;
        (!candidate.slots[self.slot].is_empty()).then_some((candidate, bits))
    }
}

/// Finds the first occurrence of each event in each trace; on a stream, every occurrence.
struct Scan<'a> {
    corpus: &'a Corpus,
    last_unit: Vec<u32>,
}

impl<'a> Scan<'a> {
    fn new(corpus: &'a Corpus) -> Self {
        Self { corpus, last_unit: vec![u32::MAX; corpus.end() + 1] }
    }

    /// The steps of the stretches, or of their whole traces, in short spans, each with its trace.
    fn spans<'b>(
        &self,
        stretches: &'b [Stretch],
        whole_traces: bool,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + use<'a, 'b> {
        const SPAN: usize = 2_048;
        let (traces, mut trace) = (&self.corpus.traces, 0);
        stretches.iter().flat_map(move |stretch| {
            trace +=
                traces[trace..].partition_point(|trace| trace.steps.end <= stretch.start as usize);
            let (trace, steps) =
                (trace, if whole_traces { traces[trace].steps.clone() } else { stretch.steps() });
            steps
                .clone()
                .step_by(SPAN)
                .map(move |start| (trace, start..steps.end.min(start + SPAN)))
        })
    }

    #[inline]
    fn visit(&mut self, trace: usize, steps: Range<usize>, mut found: impl FnMut(Symbol, u32)) {
        for step in steps {
            let (event, unit) = (
                self.corpus.text[step] as usize,
                if self.corpus.is_stream { step } else { trace } as u32,
            );
            if std::mem::replace(&mut self.last_unit[event], unit) != unit {
                found(event, unit);
            }
        }
    }
}
