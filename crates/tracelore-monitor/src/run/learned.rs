//! The learned checks on events, pairs, counts and delays, indexed by event.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{
    moment::{NEVER, Scale, Span, Spot, Ticks, ticks_in},
    sequence::{Cache, Recent, Sequences},
    violation::{Breach, Violation},
};
use crate::{
    CheckError, Checks,
    checks::{Limits, Relation},
};

/// One pair of a relation check.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub check: usize,
    pub relation: Relation,
    pub event: u32,
    pub other: u32,
}

/// What to look at when one event happens, and at the end of a trace that has it.
#[derive(Clone, Debug, Default)]
struct EventChecks {
    at_first: Vec<Link>,
    at_each: Vec<Link>,
    at_end: Vec<Link>,
    count: Option<usize>,
    min: u64,
    max: Option<u64>,
    period: Option<(usize, Span)>,
    low_for_two: Ticks,
}

#[derive(Clone, Debug)]
pub struct Learned {
    pub checks: Checks,
    pub sequences: Sequences,
    /// Each sum's weights and events.
    pub sums: Vec<Vec<(i8, u32)>>,
    /// Each period's event.
    pub periods: Vec<u32>,
    events: Vec<EventChecks>,
    required: Vec<(usize, u32)>,
    neighbours: FxHashMap<(u32, u32), (usize, Span)>,
    /// In a stream, how long each event may stay away.
    silences: Vec<(u32, Ticks)>,
}

/// What a trace has shown of one event.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(8))]
pub struct Mark {
    pub last: Spot,
    pub count: u64,
    /// The time of the one before the last.
    earlier: Ticks,
    was_early: bool,
}

/// What a trace has shown so far.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// For each event, its place in `marks`, from 1.
    places: Vec<u32>,
    marks: Vec<Mark>,
    /// The events whose silence has been reported.
    silent: Vec<u32>,
    pub recent: Recent,
}

impl History {
    #[inline]
    pub fn mark(&self, event: u32) -> Option<&Mark> {
        self.marks.get((self.places[event as usize] as usize).wrapping_sub(1))
    }

    #[inline]
    pub fn count(&self, event: u32) -> u64 {
        self.mark(event).map_or(0, |mark| mark.count)
    }

    fn last(&self, event: u32) -> Option<Spot> {
        self.mark(event).map(|mark| mark.last)
    }

    #[inline]
    fn position(&self, event: u32) -> u64 {
        self.mark(event).map_or(0, |mark| mark.last.position)
    }
}

impl Learned {
    /// `names` must be the checks' events. Without times, delays are not checked.
    pub fn new(
        checks: Checks,
        names: &IndexSet<String>,
        is_timed: bool,
    ) -> Result<Self, CheckError> {
        if names.len() != checks.events.len() {
            return Err(CheckError::Damaged("an event is listed twice".to_owned()));
        }
        let place = |name: &String| {
            let unknown = || CheckError::Damaged(format!("`{name}` is not among their events"));
            names.get_index_of(name).map(|place| place as u32).ok_or_else(unknown)
        };
        let span = |limits: Limits| Span::new(limits.low, limits.high, Scale::Time);
        let mut events = vec![EventChecks::default(); names.len()];
        for (check, stored) in checks.relations.iter().enumerate() {
            for other in &stored.others {
                let link = Link {
                    check,
                    relation: stored.relation,
                    event: place(&stored.event)?,
                    other: place(other)?,
                };
                let (event, other) = (link.event as usize, link.other as usize);
                match link.relation {
                    Relation::Follows => events[event].at_first.push(link),
                    Relation::Excludes => [event, other]
                        .into_iter()
                        .for_each(|either| events[either].at_first.push(link)),
                    Relation::RulesOut => events[other].at_each.push(link),
                    Relation::RepeatsAfter => events[event].at_each.push(link),
                    Relation::Requires | Relation::LeadsTo | Relation::AtMostAsOften => {
                        events[event].at_end.push(link)
                    }
                }
            }
        }
        let mut required = Vec::new();
        for (check, stored) in checks.counts.iter().enumerate() {
            let event = place(&stored.event)?;
            required.extend(stored.required.then_some((check, event)));
            let of_event = &mut events[event as usize];
            (of_event.count, of_event.min, of_event.max) = (Some(check), stored.min, stored.max);
        }
        let periods: Vec<_> =
            checks.periods.iter().map(|check| place(&check.from)).collect::<Result<_, _>>()?;
        let (mut neighbours, mut silences) = (FxHashMap::default(), Vec::new());
        for (check, stored) in checks.periods.iter().enumerate().filter(|_| is_timed) {
            let span = span(stored.limits);
            events[periods[check] as usize].period = Some((check, span));
            events[periods[check] as usize].low_for_two = stored.low_for_two.map_or(0, ticks_in);
            silences.extend(
                (checks.calibration.per_event && span.high < NEVER)
                    .then_some((periods[check], span.high)),
            );
        }
        for (check, stored) in checks.delays.iter().enumerate().filter(|_| is_timed) {
            neighbours
                .insert((place(&stored.from)?, place(&stored.to)?), (check, span(stored.limits)));
        }
        let terms = |terms: &[(i8, String)]| {
            terms.iter().map(|(weight, event)| Ok((*weight, place(event)?))).collect()
        };
        let sums =
            checks.sums.iter().map(|sum| terms(&sum.terms)).collect::<Result<_, CheckError>>()?;
        let sequences = Sequences::new(&checks, place)?;
        Ok(Self { checks, sequences, sums, periods, events, required, neighbours, silences })
    }

    #[inline]
    pub fn is_stream(&self) -> bool {
        self.checks.calibration.per_event
    }

    pub fn restart(&self, history: &mut History) {
        history.places.resize(self.events.len(), 0);
        history.marks.drain(..).for_each(|mark| history.places[mark.last.event as usize] = 0);
        history.silent.clear();
        history.recent = self.sequences.start();
    }

    /// Takes a step, and tells when its event will have been away for too long. `before` is the
    /// step before it, unless there is none or the time between them cannot be trusted.
    #[inline]
    pub fn step(
        &self,
        history: &mut History,
        now: &Spot,
        before: Option<&Spot>,
        cache: &mut Cache,
        found: &mut Vec<Violation>,
    ) -> Ticks {
        self.sequences.step(&self.checks, &mut history.recent, Some(now.event), cache, found);
        let Some(checks) = self.events.get(now.event as usize) else {
            found.extend(
                self.checks.flag_unseen_events.then(|| Breach::UnseenEvent.triggered_by(None)),
            );
            return NEVER;
        };
        if let Some(before) = before.filter(|_| !self.neighbours.is_empty())
            && let Some(&(check, span)) = self.neighbours.get(&(before.event, now.event))
            && let delay = now.time - before.time
            && !span.contains(delay)
        {
            found.push(Breach::Neighbour { check, delay }.triggered_by(*before));
        }

        let place = history.places[now.event as usize] as usize;
        let first_checks = if place == 0 { &checks.at_first[..] } else { &[] };
        for link in first_checks.iter().chain(&checks.at_each) {
            let (event, other) = (history.position(link.event), history.position(link.other));
            let is_broken = match link.relation {
                Relation::Follows => other == 0,
                Relation::Excludes => event + other > 0,
                Relation::RulesOut => event > 0,
                _ => other < event,
            };
            if is_broken {
                let trigger = history.last(link.event).or(history.last(link.other));
                found.push(Breach::Relation(*link).triggered_by(trigger));
            }
        }

        let mut count = 1;
        if let Some(mark) = history.marks.get_mut(place.wrapping_sub(1)) {
            if let Some((check, span)) = checks.period.filter(|_| before.is_some()) {
                let delay = now.time - mark.last.time;
                let is_crowded = mark.count > 1 && now.time - mark.earlier < checks.low_for_two;
                let follows_another =
                    std::mem::replace(&mut mark.was_early, delay < span.low || is_crowded);
                // In a stream, a timer has told of a long silence already.
                if delay < span.low || (delay > span.high && !self.is_stream()) {
                    found.push(
                        Breach::Period { check, delay: Some(delay), follows_another }
                            .triggered_by(mark.last),
                    );
                } else if is_crowded {
                    let delay = now.time - mark.earlier;
                    found.push(
                        Breach::Crowding { check, delay, follows_another }.triggered_by(mark.last),
                    );
                }
            }
            count += mark.count;
            (mark.earlier, mark.last, mark.count) = (mark.last.time, *now, count);
        } else {
            history.marks.push(Mark { last: *now, count, earlier: 0, was_early: false });
            history.places[now.event as usize] = history.marks.len() as u32;
        }
        if let Some(check) = checks.count.filter(|_| checks.max == Some(count - 1)) {
            found.push(Breach::Count { check, event: now.event }.triggered_by(None));
        }
        match checks.period {
            Some((_, span)) if self.is_stream() => {
                history.silent.retain(|&event| event != now.event);
                now.time + span.high
            }
            _ => NEVER,
        }
    }

    /// Reports the events of a stream that were due before `now`, and tells when the next is.
    pub fn expire(
        &self,
        history: &mut History,
        first: &Spot,
        now: Ticks,
        overdue: &mut Vec<(Ticks, Violation)>,
    ) -> Ticks {
        let mut next = NEVER;
        for &(event, limit) in &self.silences {
            let since = history.mark(event).map_or(first, |mark| &mark.last);
            let due = since.time + limit;
            if due >= now {
                next = next.min(due);
            } else if let Some((check, _)) =
                self.events[event as usize].period.filter(|_| !history.silent.contains(&event))
            {
                overdue.push((
                    due,
                    Breach::Period { check, delay: None, follows_another: false }
                        .triggered_by(*since),
                ));
                history.silent.push(event);
            }
        }
        next
    }

    /// Judges the end of a complete trace.
    pub fn finish(&self, history: &mut History, cache: &mut Cache, found: &mut Vec<Violation>) {
        for &(check, event) in
            self.required.iter().filter(|(_, event)| history.mark(*event).is_none())
        {
            found.push(Breach::Count { check, event }.triggered_by(None));
        }
        for mark in &history.marks {
            let checks = &self.events[mark.last.event as usize];
            if let Some(check) = checks.count.filter(|_| mark.count < checks.min) {
                found.push(Breach::Count { check, event: mark.last.event }.triggered_by(mark.last));
            }
            let is_broken = |link: &&Link| match link.relation {
                Relation::Requires => history.mark(link.other).is_none(),
                Relation::LeadsTo => history.position(link.other) < mark.last.position,
                _ => history.count(link.other) < mark.count,
            };
            found.extend(
                checks
                    .at_end
                    .iter()
                    .filter(is_broken)
                    .map(|link| Breach::Relation(*link).triggered_by(mark.last)),
            );
        }
        for (check, terms) in self.sums.iter().enumerate() {
            let total: i64 = terms
                .iter()
                .map(|&(weight, event)| i64::from(weight) * history.count(event) as i64)
                .sum();
            if total != i64::from(self.checks.sums[check].total) {
                let latest = terms
                    .iter()
                    .filter_map(|&(_, event)| history.last(event))
                    .max_by_key(|spot| spot.position);
                found.push(Breach::Sum { check }.triggered_by(latest));
            }
        }
        self.sequences.step(&self.checks, &mut history.recent, None, cache, found);
    }
}
