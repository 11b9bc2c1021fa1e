//! What the rest of a log adds to a finding.

use std::{ops::RangeInclusive, sync::OnceLock};

use tracelore_log::{Log, Semantics, Trace};

use crate::{
    Checker, Finding, Kind, Sequel,
    wording::{duration, quoted},
};

pub struct Hindsight<'a> {
    checker: &'a Checker,
    log: &'a Log,
    /// See [`Self::may_be_cut`].
    inner_times: OnceLock<Option<RangeInclusive<i64>>>,
}

impl<'a> Hindsight<'a> {
    pub fn new(checker: &'a Checker, log: &'a Log) -> Self {
        Self { checker, log, inner_times: OnceLock::new() }
    }

    pub fn sequel(&self, trace: Trace<'_>, finding: &Finding) -> Option<Sequel> {
        let overdue = finding.noticed.filter(|_| finding.kind == Kind::Deadline);
        let next = overdue.filter(|&step| step < trace.len());
        let lacks_end = finding.at_end || overdue.is_some() && next.is_none();
        let lacks_start = finding.position == 1 && finding.kind == Kind::Rule;
        let [first, last] = trace.times().map_or([None; 2], |times| [times.first(), times.last()]);
        if lacks_start && self.may_be_cut(first, |inner, time| time <= inner.start())
            || lacks_end && self.may_be_cut(last, |inner, time| time >= inner.end())
        {
            return Some(Sequel::MayBeCut);
        }
        // In a stream, the next step is mostly some other part's.
        overdue.filter(|_| self.checker.semantics == Semantics::Complete)?;
        let words = |step: usize, delay: String| {
            let (event, place) =
                (self.log.alphabet().label(*trace.letters().get(step)?), trace.place(step));
            Some(format!("{}{delay}, {}:{}", quoted(event), place.file, place.line))
        };
        let Some(next) = next else {
            return words(trace.len().saturating_sub(1), String::new()).map(Sequel::Stopped);
        };
        let trigger = (finding.position as usize).saturating_sub(1);
        let delay = match self.log.clock().zip(trace.times()) {
            Some((clock, times)) => clock.time(times[next]).since(clock.time(times[trigger])),
            None => (next - trigger) as f64,
        };
        words(next, format!(" after {}", duration(self.log.clock(), delay))).map(Sequel::WentOn)
    }

    /// Compares a time with those of the log that are further from its start and its end than the
    /// longest pause in training. Plain numbers may start anew in each trace, so only dates count.
    fn may_be_cut(
        &self,
        time: Option<&i64>,
        is_outside: impl Fn(&RangeInclusive<i64>, &i64) -> bool,
    ) -> bool {
        let inner = self.inner_times.get_or_init(|| {
            let clock =
                self.log.clock().filter(|clock| clock.dated && self.log.trace_count() > 1)?;
            let pause = self.checker.learned.as_ref()?.checks.longest_pause?;
            let (pause, times) =
                ((pause * clock.ticks_per_unit() as f64) as i64, self.log.times()?);
            Some(
                times.iter().min()?.saturating_add(pause)
                    ..=times.iter().max()?.saturating_sub(pause),
            )
        });
        self.checker.semantics == Semantics::Complete
            && inner.as_ref().zip(time).is_some_and(|(inner, time)| is_outside(inner, time))
    }
}
