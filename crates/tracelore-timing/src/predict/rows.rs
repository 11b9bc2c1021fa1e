//! The histories of a log as tables: one for each last event, with a column for each question.

use std::{cmp::Reverse, ops::Range};

use itertools::Itertools;
use tracelore_log::{Letter, Log, Semantics};

use super::history::{History, Measure, NEVER, Question};
use super::split::{Cut, Kind};
use crate::{DelaySketch, bounds::units};

/// Rarer events than these are not predicted.
pub(super) const MAX_EVENTS: usize = 2_500;
/// Stands for the end of a trace. Events are numbered by falling frequency.
pub(super) const END: u32 = u32::MAX;
/// The count and the last occurrence of this many of the commonest events can be asked for.
const EVENTS_OF_INTEREST: usize = 40;
/// How many events before the last can be asked for.
const LOOK_BACK: u8 = 5;
/// The cases are cut by their start into this many periods, to find where behaviour changed.
const PERIODS: usize = 16;
/// In a shorter log, in seconds, the hour or the weekday only says how far the log has come.
const CALENDAR_SPAN: f64 = 14.0 * 86_400.0;

#[derive(Clone, Copy)]
pub(super) enum Column {
    Event(u8),
    Measure(Measure<u32>),
    Period,
}

impl Column {
    /// Whether it is about the history as a whole, not about one event type.
    pub fn is_general(self) -> bool {
        !matches!(
            self,
            Self::Measure(Measure::Count(_) | Measure::StepsSince(_) | Measure::TimeSince(_))
        )
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Event(_) => Kind::Nominal,
            Self::Measure(_) => Kind::Ordered,
            Self::Period => Kind::Age,
        }
    }
}

/// What followed one history.
#[derive(Clone, Copy)]
pub(super) struct Sequel {
    pub step: u32,
    pub event: u32,
}

/// Which rows and columns of one last event's table are wanted.
pub(super) struct Order {
    pub steps: Vec<u32>,
    pub columns: Vec<Column>,
}

pub(super) struct Rows<'a> {
    pub log: &'a Log,
    /// By falling frequency.
    letters: Vec<Letter>,
    /// The log's steps as places among those.
    events: Vec<u32>,
    /// Where each period but the first starts.
    borders: Vec<i64>,
    /// Cases that were still open when the log was taken seem to end early. So its last stretch,
    /// from this time on, must not pass for the newest behaviour.
    unsettled: i64,
    span: f64,
}

impl<'a> Rows<'a> {
    pub fn new(log: &'a Log) -> Self {
        let mut counts = vec![0u32; log.alphabet().len()];
        log.letters().iter().for_each(|letter| counts[letter.index()] += 1);
        let present = log.alphabet().letters().filter(|letter| counts[letter.index()] > 0);
        let letters: Vec<Letter> =
            present.sorted_by_key(|letter| Reverse(counts[letter.index()])).collect();
        let mut numbers = counts;
        (0..).zip(&letters).for_each(|(number, letter)| numbers[letter.index()] = number);
        let events = log.letters().iter().map(|letter| numbers[letter.index()]).collect();

        let traces = || log.traces().filter_map(|trace| trace.times());
        let starts: Vec<i64> =
            traces().filter_map(|times| times.first().copied()).sorted_unstable().collect();
        let borders = (1..PERIODS)
            .filter_map(|period| starts.get(period * starts.len() / PERIODS).copied())
            .collect();
        let delays =
            traces().flat_map(|times| times.windows(2).map(|pair| pair[1].saturating_sub(pair[0])));
        let long_delay = delays.take(10_000).collect::<DelaySketch>().quantile(0.95).unwrap_or(0);
        let end = traces().filter_map(|times| times.last().copied()).max().unwrap_or(0);
        let span = log
            .clock()
            .zip(starts.first())
            .map_or(0.0, |(clock, &start)| units(clock, end.abs_diff(start)));
        Self { log, letters, events, borders, unsettled: end.saturating_sub(long_delay), span }
    }

    pub fn name(&self, event: u32) -> String {
        self.log.alphabet().label(self.letters[event as usize]).into_owned()
    }

    /// Every question that suits the log.
    pub fn columns(&self) -> Vec<Column> {
        let of_interest = 0..self.letters.len().min(EVENTS_OF_INTEREST) as u32;
        let mut measures = vec![Measure::Delay(0), Measure::Delay(1)];
        if self.log.clock().is_some_and(|clock| clock.dated) && self.span >= CALENDAR_SPAN {
            measures.extend([Measure::Hour, Measure::Weekday]);
        }
        // How long a stream has been recorded says nothing about the system.
        let has_start = self.log.semantics() != Semantics::Existential;
        if has_start {
            measures.extend([Measure::Length, Measure::Duration]);
            measures.extend(of_interest.clone().map(Measure::Count));
        }
        measures.extend(of_interest.clone().map(Measure::StepsSince));
        measures.extend(of_interest.map(Measure::TimeSince));
        measures.retain(|measure| self.log.clock().is_some() || !measure.needs_clock());
        let events = (1..=LOOK_BACK).map(Column::Event);
        let period = (has_start && self.log.clock().is_some()).then_some(Column::Period);
        events.chain(measures.into_iter().map(Column::Measure)).chain(period).collect()
    }

    pub fn question(&self, columns: &[Column], Cut { column, bin }: Cut) -> Question<String> {
        let question = match columns[column] {
            Column::Event(back) => Question::Was(back, u32::from(bin).checked_sub(1)),
            Column::Measure(measure) => {
                let scale = measure.scale();
                let limit =
                    if u32::from(bin) > scale.bin(NEVER) { NEVER } else { scale.start(bin.into()) };
                let clock = self.log.clock().filter(|_| measure.is_time());
                Question::Below(measure, clock.map_or(limit as f64, |clock| units(clock, limit)))
            }
            Column::Period => unreachable!("a cut by age drops rows instead of asking"),
        };
        question.rename(|&event| self.name(event))
    }

    fn ticks(&self, step: usize) -> i64 {
        self.log.times().map_or(0, |times| times[step])
    }

    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.log.traces().map(|trace| trace.span()).filter(|span| !span.is_empty())
    }

    /// For each event, what followed it.
    pub fn sequels(&self) -> Vec<Vec<Sequel>> {
        let mut sequels = vec![Vec::new(); self.letters.len().min(MAX_EVENTS)];
        for span in self.spans() {
            for step in span.clone() {
                let event = match step + 1 < span.end {
                    true => self.events[step + 1],
                    false if self.log.semantics() == Semantics::Complete => END,
                    false => continue,
                };
                if let Some(sequels) = sequels.get_mut(self.events[step] as usize) {
                    sequels.push(Sequel { step: step as u32, event });
                }
            }
        }
        sequels
    }

    /// For each event, the bins that were ordered, column after column.
    pub fn fill(&self, orders: &[Order]) -> Vec<Vec<u8>> {
        let mut tables: Vec<_> =
            orders.iter().map(|order| vec![0; order.steps.len() * order.columns.len()]).collect();
        let mut filled = vec![0; orders.len()];
        for span in self.spans() {
            let mut history = History::new(EVENTS_OF_INTEREST, self.log.clock());
            let age =
                self.borders.iter().filter(|&&border| self.ticks(span.start) < border).count();
            for step in span {
                let event = self.events[step] as usize;
                history.push(event as u32, self.ticks(step));
                let Some(order) = orders
                    .get(event)
                    .filter(|order| order.steps.get(filled[event]) == Some(&(step as u32)))
                else {
                    continue;
                };
                let cells = tables[event][filled[event]..].iter_mut().step_by(order.steps.len());
                for (cell, column) in cells.zip(&order.columns) {
                    *cell = match *column {
                        Column::Event(back) => {
                            history.event(back).map_or(0, |event| (event + 1).min(255) as u8)
                        }
                        Column::Period => {
                            (if self.ticks(step) > self.unsettled { PERIODS } else { age }) as u8
                        }
                        Column::Measure(measure) => match history.measure(measure) {
                            NEVER => u8::MAX,
                            value => measure.scale().bin(value) as u8,
                        },
                    };
                }
                filled[event] += 1;
            }
        }
        tables
    }
}
