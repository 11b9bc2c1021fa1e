//! What can be asked about the events so far.

use serde::{Deserialize, Serialize};

use tracelore_log::Clock;

use crate::scale::Scale;

/// How many of the last events are remembered.
pub(super) const MEMORY: usize = 8;
/// The measure of what has not happened.
pub(super) const NEVER: u64 = u64::MAX;

/// A question about a history. `E` names an event.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Question<E> {
    /// Whether this event came so many steps before the last one. `None` is before the start.
    Was(u8, Option<E>),
    /// Whether a measure is less than a number; of seconds or the log's own unit, for a time.
    Below(Measure<E>, f64),
}

/// A number that describes a history.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Measure<E> {
    /// The delay that led to the event so many steps before the last one.
    Delay(u8),
    /// The number of events.
    Length,
    /// The time from the first event to the last.
    Duration,
    /// The hour of the last event, in UTC.
    Hour,
    /// Its day of the week; Monday is 0.
    Weekday,
    /// How often an event has happened.
    Count(E),
    /// The steps since it last happened.
    StepsSince(E),
    /// The time since it last happened.
    TimeSince(E),
}

impl<E> Measure<E> {
    pub fn needs_clock(&self) -> bool {
        self.is_time() || matches!(self, Self::Hour | Self::Weekday)
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Delay(_) | Self::Duration | Self::TimeSince(_))
    }

    /// Where the measure may be cut. There are at most 255 bins.
    pub fn scale(&self) -> Scale {
        Scale { bits: if matches!(self, Self::Hour) { 4 } else { 2 } }
    }

    pub fn rename<'a, F>(&'a self, name: impl FnOnce(&'a E) -> F) -> Measure<F> {
        match self {
            Self::Delay(back) => Measure::Delay(*back),
            Self::Length => Measure::Length,
            Self::Hour => Measure::Hour,
            Self::Weekday => Measure::Weekday,
            Self::Duration => Measure::Duration,
            Self::Count(event) => Measure::Count(name(event)),
            Self::StepsSince(event) => Measure::StepsSince(name(event)),
            Self::TimeSince(event) => Measure::TimeSince(name(event)),
        }
    }
}

impl<E> Question<E> {
    pub fn rename<'a, F>(&'a self, name: impl FnOnce(&'a E) -> F) -> Question<F> {
        match self {
            Self::Was(back, event) => Question::Was(*back, event.as_ref().map(name)),
            Self::Below(measure, limit) => Question::Below(measure.rename(name), *limit),
        }
    }
}

/// The events of one trace so far, as small numbers, with their ticks.
pub(super) struct History {
    length: u64,
    start: i64,
    ticks_per_hour: i64,
    /// The last first.
    recent: [(u32, i64); MEMORY],
    /// For each event of interest, which are those with the lowest numbers.
    seen: Vec<Seen>,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    count: u64,
    position: u64,
    ticks: i64,
}

impl History {
    pub fn new(events_of_interest: usize, clock: Option<Clock>) -> Self {
        let ticks_per_hour = clock.map_or(1, Clock::ticks_per_unit).saturating_mul(3600);
        let seen = vec![Seen::default(); events_of_interest];
        Self { length: 0, start: 0, ticks_per_hour, recent: [(0, 0); MEMORY], seen }
    }

    pub fn push(&mut self, event: u32, ticks: i64) {
        if self.length == 0 {
            self.start = ticks;
        }
        self.length += 1;
        self.recent.copy_within(..MEMORY - 1, 1);
        self.recent[0] = (event, ticks);
        if let Some(seen) = self.seen.get_mut(event as usize) {
            *seen = Seen { count: seen.count + 1, position: self.length, ticks };
        }
    }

    #[inline]
    fn step(&self, back: usize) -> Option<(u32, i64)> {
        self.recent.get(back).copied().filter(|_| (back as u64) < self.length)
    }

    /// The event so many steps before the last one.
    #[inline]
    pub fn event(&self, back: u8) -> Option<u32> {
        self.step(back.into()).map(|(event, _)| event)
    }

    /// Times are in ticks.
    #[inline]
    pub fn measure(&self, measure: Measure<u32>) -> u64 {
        let now = self.recent[0].1;
        let seen = |event: u32| self.seen.get(event as usize).filter(|seen| seen.count > 0);
        match measure {
            Measure::Delay(back) => {
                let ends = self.step(back.into()).zip(self.step(usize::from(back) + 1));
                ends.map_or(NEVER, |(later, earlier)| later.1.abs_diff(earlier.1))
            }
            Measure::Length => self.length,
            Measure::Hour => now.div_euclid(self.ticks_per_hour).rem_euclid(24) as u64,
            // 1970 began on a Thursday.
            Measure::Weekday => {
                (now.div_euclid(self.ticks_per_hour).div_euclid(24) + 3).rem_euclid(7) as u64
            }
            Measure::Duration => now.abs_diff(self.start),
            Measure::Count(event) => seen(event).map_or(0, |seen| seen.count),
            Measure::StepsSince(event) => {
                seen(event).map_or(NEVER, |seen| self.length - seen.position)
            }
            Measure::TimeSince(event) => seen(event).map_or(NEVER, |seen| now.abs_diff(seen.ticks)),
        }
    }
}
