//! The checks on sequences: what may come next, and how much of a trace is new.

use rustc_hash::FxHashMap;

use super::violation::{Breach, Violation};
use crate::{
    CheckError, Checks,
    checks::NoveltyAlarm,
    window::{FRAME, Frame, LONGEST, Packing},
};

#[derive(Clone, Debug)]
pub struct Sequences {
    pub packing: Packing,
    /// The events after each context, sorted.
    pub next: Vec<Vec<u32>>,
    /// By the length of a context with its next event, its place among the checks' contexts.
    contexts: [FxHashMap<u64, u32>; LONGEST + 1],
    is_sure: Vec<bool>,
    /// For each event that always ends a trace, the context that says so.
    endings: Vec<Option<usize>>,
}

/// The latest steps of a trace.
#[derive(Clone, Debug, Default)]
pub struct Recent {
    pub window: u64,
    steps: u64,
    /// For each limit on novelty, once there is any, the new sequences of late and in all.
    new: Vec<(Frame, u64)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Verdict {
    /// A bit for each length at which the window is new.
    new: u8,
    /// The shortest sure context that it defies.
    defies: Option<u32>,
}

/// The verdicts on recent windows, so that most steps take one look-up and not four.
#[derive(Clone, Debug)]
pub struct Cache(Vec<(u64, Verdict)>);

const CACHE_BITS: u32 = 12;

impl Default for Cache {
    fn default() -> Self {
        Self(vec![(u64::MAX, Verdict::default()); 1 << CACHE_BITS])
    }
}

impl Sequences {
    pub fn new(
        checks: &Checks,
        place: impl Fn(&String) -> Result<u32, CheckError>,
    ) -> Result<Self, CheckError> {
        let packing = Packing::new(checks.events.len());
        let mut lengths = checks
            .contexts
            .iter()
            .map(|context| context.after.len() + 1)
            .chain(checks.novelty.iter().map(|check| check.length));
        if let Some(length) = lengths.find(|length| !(2..=packing.longest).contains(length)) {
            return Err(CheckError::Damaged(format!("a sequence has {length} events")));
        }
        let symbols = |names: &[Option<String>]| -> Result<Vec<u32>, CheckError> {
            names.iter().map(|name| name.as_ref().map_or(Ok(packing.boundary), &place)).collect()
        };
        let is_sure = checks.contexts.iter().map(|context| context.id.is_some()).collect();
        let endings = vec![None; checks.events.len()];
        let mut sequences =
            Self { packing, next: Vec::new(), contexts: Default::default(), is_sure, endings };
        for (index, context) in checks.contexts.iter().enumerate() {
            let (after, mut next) = (symbols(&context.after)?, symbols(&context.next)?);
            if let ([last], true) = (&after[..], next == [packing.boundary] && context.id.is_some())
                && let Some(ending) = sequences.endings.get_mut(*last as usize)
            {
                *ending = Some(index);
            }
            next.sort_unstable();
            sequences.next.push(next);
            sequences.contexts[after.len() + 1].insert(packing.pack(after), index as u32);
        }
        Ok(sequences)
    }

    pub fn start(&self) -> Recent {
        Recent { window: self.packing.start(), ..Recent::default() }
    }

    /// The context which says that nothing comes after this event, if one does.
    #[inline]
    pub fn ending(&self, event: u32) -> Option<usize> {
        *self.endings.get(event as usize)?
    }

    /// Takes an event, or the end of the trace.
    #[inline]
    pub fn step(
        &self,
        checks: &Checks,
        recent: &mut Recent,
        event: Option<u32>,
        cache: &mut Cache,
        found: &mut Vec<Violation>,
    ) {
        if self.next.is_empty() {
            return;
        }
        let boundary = self.packing.boundary;
        recent.window = self
            .packing
            .push(recent.window, event.map_or(boundary, |event| event.min(boundary - 1)));
        recent.steps += 1;
        // A stream is cut anywhere, so how it starts says nothing.
        if checks.calibration.per_event && recent.steps < LONGEST as u64 {
            return;
        }
        let slot = &mut cache.0
            [(recent.window.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize];
        if slot.0 != recent.window {
            *slot = (recent.window, self.judge(checks, recent.window));
        }
        let verdict = slot.1;
        found.extend(
            verdict
                .defies
                .map(|context| Breach::Context { context: context as usize }.triggered_by(None)),
        );
        if verdict.new != 0 || (event.is_none() && !recent.new.is_empty()) {
            recent.count_novelty(checks, self.packing, verdict.new, event.is_none(), found);
        }
    }

    fn judge(&self, checks: &Checks, window: u64) -> Verdict {
        let mut verdict = Verdict::default();
        for length in (2..=self.packing.longest).rev() {
            let (context, next) = self.packing.split(self.packing.suffix(window, length));
            let context = self.contexts[length].get(&context).copied();
            if context
                .is_none_or(|context| self.next[context as usize].binary_search(&next).is_err())
            {
                verdict.new |=
                    u8::from(checks.novelty.iter().any(|check| check.length == length)) << length;
                verdict.defies =
                    context.filter(|&context| self.is_sure[context as usize]).or(verdict.defies);
            }
        }
        verdict
    }
}

impl Recent {
    fn count_novelty(
        &mut self,
        checks: &Checks,
        packing: Packing,
        lengths: u8,
        at_end: bool,
        found: &mut Vec<Violation>,
    ) {
        self.new.resize_with(checks.novelty.len(), Default::default);
        for (check, (limit, (frame, in_all))) in
            checks.novelty.iter().zip(&mut self.new).enumerate()
        {
            let is_new = lengths >> limit.length & 1 == 1;
            *in_all += u64::from(is_new);
            let (new, steps) = match limit.alarm {
                NoveltyAlarm::Burst(size) if is_new => {
                    match frame.add(self.steps, packing.suffix(self.window, limit.length)) {
                        Some(new) if new >= size => (new.into(), self.steps.min(FRAME)),
                        _ => continue,
                    }
                }
                NoveltyAlarm::Percent(percent)
                    if at_end && 100 * *in_all >= u64::from(percent) * self.steps =>
                {
                    (*in_all, self.steps)
                }
                _ => continue,
            };
            found.push(Breach::Novelty { check, new, steps }.triggered_by(None));
        }
    }
}
