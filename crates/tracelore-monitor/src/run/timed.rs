//! Rules with a time condition, judged one obligation at a time.

use std::collections::VecDeque;

use tracelore_automata::State;

use super::{
    automata::Runner,
    moment::{NEVER, Span, Spot, Symbol, Ticks},
    violation::{Breach, Violation},
};
use crate::spec::Demand;

/// A Boolean combination of names, as the automaton that accepts the steps which satisfy it.
#[derive(Clone, Debug)]
pub struct Test(pub Runner);

impl Test {
    #[inline]
    fn passes(&self, symbol: &Symbol) -> bool {
        let dfa = self.0.machine.dfa();
        dfa.accepts(dfa.next(State::START, self.0.class(|name| symbol.holds(name))))
    }
}

/// See [`crate::spec::Bounded`].
#[derive(Clone, Debug)]
pub struct Timed {
    pub rule: usize,
    pub trigger: Option<Test>,
    pub target: Test,
    pub cutoff: Option<Test>,
    /// The target in words.
    pub wanted: String,
    pub demand: Demand,
    pub is_strict: bool,
    pub span: Span,
}

/// What one trace has pending. Both queues hold only what lies within the span.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub triggers: VecDeque<Spot>,
    targets: VecDeque<Ticks>,
}

impl Pending {
    pub fn clear(&mut self) {
        self.triggers.clear();
        self.targets.clear();
    }
}

impl Timed {
    /// Takes a step, once all that was due before it has expired. Tells when the next is due.
    pub fn step(
        &self,
        index: usize,
        pending: &mut Pending,
        symbol: &Symbol,
        now: &Spot,
        found: &mut Vec<Violation>,
    ) -> Ticks {
        let (Span { low, high, scale }, Pending { triggers, targets }) = (self.span, &mut *pending);
        let is_trigger =
            self.trigger.as_ref().map_or(now.position == 1, |test| test.passes(symbol));
        let is_target = self.target.passes(symbol);
        let is_cutoff = self.cutoff.as_ref().is_some_and(|test| test.passes(symbol));
        let violation = |trigger: Option<Spot>| {
            Breach::Timed { timed: index, is_overdue: false }.triggered_by(trigger)
        };

        let mut opens = is_trigger;
        if matches!(self.demand, Demand::Earlier | Demand::Either) {
            while targets.pop_front_if(|target| now.on(scale) - *target > high).is_some() {}
            opens &= targets.front().is_none_or(|target| now.on(scale) - target < low);
            if self.demand == Demand::Earlier && std::mem::take(&mut opens) {
                found.push(violation(None));
            }
            if is_cutoff {
                targets.clear();
            }
            if is_target && targets.back() != Some(&now.on(scale)) {
                targets.push_back(now.on(scale));
            }
        }

        triggers.extend((opens && !self.is_strict).then_some(*now));
        if is_target && self.demand == Demand::Never {
            // The latest trigger is enough to explain it; the others run out no later.
            let reached = triggers.partition_point(|trigger| now.since(trigger, scale) >= low);
            found.extend(
                triggers.range(..reached).next_back().map(|&trigger| violation(Some(trigger))),
            );
        } else if is_target {
            while triggers.pop_front_if(|trigger| now.since(trigger, scale) >= low).is_some() {}
        }
        if is_cutoff {
            found.extend(
                triggers
                    .drain(..)
                    .filter(|_| self.demand != Demand::Never)
                    .map(|trigger| violation(Some(trigger))),
            );
        }
        triggers.extend((opens && self.is_strict).then_some(*now));
        self.due(pending)
    }

    /// Reports the obligations that were due before `now`, and tells when the next is.
    pub fn expire(
        &self,
        index: usize,
        pending: &mut Pending,
        now: Ticks,
        overdue: &mut Vec<(Ticks, Violation)>,
    ) -> Ticks {
        let due = |trigger: &Spot| trigger.on(self.span.scale) + self.span.high;
        while let Some(trigger) = pending.triggers.pop_front_if(|trigger| due(trigger) < now) {
            if self.demand != Demand::Never {
                overdue.push((
                    due(&trigger),
                    Breach::Timed { timed: index, is_overdue: true }.triggered_by(trigger),
                ));
            }
        }
        self.due(pending)
    }

    fn due(&self, pending: &Pending) -> Ticks {
        pending
            .triggers
            .front()
            .map_or(NEVER, |trigger| trigger.on(self.span.scale) + self.span.high)
    }
}
