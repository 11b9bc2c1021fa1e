//! Learns a [`Predictor`]: one table of histories and one tree for each last event.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracelore_log::{Letter, Log, Semantics};

use super::history::{History, Measure, NEVER, Question};
use super::split::{CLASSES, Cut, Grown, Kind, MAX_ROWS, Table};
use super::{Context, Delays, Node, Outcome, Predictor, Tally};
use crate::bounds::units;

/// Rarer events than these are not predicted.
const MAX_EVENTS: usize = 5_000;
/// The count and the last occurrence of this many of the commonest events can be asked for.
const EVENTS_OF_INTEREST: usize = 32;
/// How many events before the last can be asked for.
const LOOK_BACK: u8 = 5;
/// Outcomes that a last event or a leaf lists.
const MAX_LISTED: usize = 24;
/// The cases are cut by their start into this many periods, to find where behaviour changed.
const PERIODS: usize = 16;
/// The delays that a last event needs for a range of its own, and those that a leaf needs.
const ENOUGH_DELAYS: [usize; 2] = [3, 60];
/// Stands for the end of a trace. Events are numbered by falling frequency.
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
enum Column {
    Event(u8),
    Measure(Measure<u32>),
    Period,
}

/// What followed one history.
#[derive(Clone, Copy)]
struct Sequel {
    event: u32,
    delay: u64,
}

/// The histories that end in one event.
#[derive(Default)]
struct Group {
    /// Of all of them.
    counts: FxHashMap<u32, u32>,
    /// Of those in the table, which are an even sample.
    sequels: Vec<Sequel>,
    rows: usize,
    /// Column after column; empty if the next event is always the same.
    bins: Vec<u8>,
}

struct Learner<'a> {
    log: &'a Log,
    /// By falling frequency.
    letters: Vec<Letter>,
    /// The log's steps as places among those.
    events: Vec<u32>,
    columns: Vec<Column>,
}

impl Predictor {
    /// Learns from all of a log.
    pub fn learn(log: &Log) -> Self {
        let learner = Learner::new(log);
        let groups = learner.groups();
        let mut counts = FxHashMap::default();
        for (&event, count) in groups.iter().flat_map(|group| &group.counts) {
            *counts.entry(event).or_default() += count;
        }
        let spread = groups
            .iter()
            .flat_map(|group| group.sequels.iter().step_by(group.rows.div_ceil(256).max(1)));
        let anywhere = learner.tally(&counts, spread.copied(), 1, usize::MAX);
        let context =
            |(event, group): (usize, Group)| (learner.name(event as u32), learner.context(&group));
        let after = groups
            .into_par_iter()
            .enumerate()
            .filter(|(_, group)| group.rows > 0)
            .map(context)
            .collect();
        let mut predictor = Self { clock: log.clock(), back_off: [1.0; 2], anywhere, after };
        predictor.fit_back_off();
        predictor
    }

    /// Chooses the weights under which each observation is best predicted from all the others.
    fn fit_back_off(&mut self) {
        let mut levels = [Vec::new(), Vec::new()];
        let mut observe = |level: usize, tally: &Tally, coarse: &FxHashMap<Option<&str>, f64>| {
            for outcome in &tally.next {
                let share = coarse.get(&outcome.event.as_deref()).copied();
                levels[level]
                    .extend(share.map(|share| (f64::from(outcome.count), tally.total(), share)));
            }
        };
        let anywhere = self.anywhere.shares().collect();
        for context in self.after.values() {
            observe(0, &context.tally, &anywhere);
            let after_event = context.tally.shares().collect();
            for node in &context.tree {
                if let Node::Leaf(tally) = node {
                    observe(1, tally, &after_event);
                }
            }
        }
        self.back_off = levels.map(|observed| {
            let fit = |weight: f64| -> f64 {
                let left_out = |&(count, total, share): &(f64, f64, f64)| {
                    count * libm::log((count - 1.0 + weight * share) / (total - 1.0 + weight))
                };
                observed.iter().map(left_out).sum()
            };
            let weights =
                (-3..12).map(|power| 2f64.powi(power)).map(|weight| (weight, fit(weight)));
            weights.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(1.0, |(weight, _)| weight)
        });
    }
}

impl<'a> Learner<'a> {
    fn new(log: &'a Log) -> Self {
        let mut counts = vec![0u32; log.alphabet().len()];
        log.letters().iter().for_each(|letter| counts[letter.index()] += 1);
        let present = log.alphabet().letters().filter(|letter| counts[letter.index()] > 0);
        let letters: Vec<Letter> =
            present.sorted_by_key(|letter| Reverse(counts[letter.index()])).collect();
        let mut numbers = counts;
        (0..).zip(&letters).for_each(|(number, letter)| numbers[letter.index()] = number);

        let of_interest = 0..letters.len().min(EVENTS_OF_INTEREST) as u32;
        let mut measures = vec![Measure::Delay(0), Measure::Delay(1)];
        // How long a stream has been recorded says nothing about the system.
        let has_start = log.semantics() != Semantics::Existential;
        if has_start {
            measures.extend([Measure::Length, Measure::Duration]);
            measures.extend(of_interest.clone().map(Measure::Count));
        }
        measures.extend(of_interest.clone().map(Measure::StepsSince));
        measures.extend(of_interest.map(Measure::TimeSince));
        measures.retain(|measure| log.clock().is_some() || !measure.is_time());
        let mut columns: Vec<_> = (1..=LOOK_BACK).map(Column::Event).collect();
        columns.extend(measures.into_iter().map(Column::Measure));
        columns.extend((has_start && log.clock().is_some()).then_some(Column::Period));
        let events = log.letters().iter().map(|letter| numbers[letter.index()]).collect();
        Self { log, letters, events, columns }
    }

    fn name(&self, event: u32) -> String {
        self.log.alphabet().label(self.letters[event as usize]).into_owned()
    }

    fn ticks(&self, step: usize) -> i64 {
        self.log.times().map_or(0, |times| times[step])
    }

    /// What follows a step of a trace that ends at `end`, if that is known.
    fn sequel(&self, step: usize, end: usize) -> Option<Sequel> {
        if step + 1 < end {
            Some(Sequel {
                event: self.events[step + 1],
                delay: self.ticks(step + 1).abs_diff(self.ticks(step)),
            })
        } else {
            (self.log.semantics() == Semantics::Complete).then_some(Sequel { event: END, delay: 0 })
        }
    }

    fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> =
            self.letters.iter().take(MAX_EVENTS).map(|_| Group::default()).collect();
        for span in self.log.traces().map(|trace| trace.span()) {
            for step in span.clone() {
                if let (Some(group), Some(sequel)) =
                    (groups.get_mut(self.events[step] as usize), self.sequel(step, span.end))
                {
                    *group.counts.entry(sequel.event).or_default() += 1;
                }
            }
        }
        let totals: Vec<usize> =
            groups.iter().map(|group| group.counts.values().sum::<u32>() as usize).collect();
        for (group, &total) in groups.iter_mut().zip(&totals) {
            group.rows = total.min(MAX_ROWS);
            if group.counts.len() > 1 {
                group.bins = vec![0; group.rows * self.columns.len()];
            }
        }

        let period = self.periods();
        let mut seen = vec![0; groups.len()];
        for span in self.log.traces().map(|trace| trace.span()).filter(|span| !span.is_empty()) {
            let mut history = History::new(EVENTS_OF_INTEREST);
            for step in span.clone() {
                let event = self.events[step];
                history.push(event, self.ticks(step));
                let (Some(group), Some(sequel)) =
                    (groups.get_mut(event as usize), self.sequel(step, span.end))
                else {
                    continue;
                };
                let row = group.sequels.len();
                seen[event as usize] += 1;
                if seen[event as usize] * group.rows <= row * totals[event as usize] {
                    continue;
                }
                group.sequels.push(sequel);
                for (bins, column) in group.bins.chunks_exact_mut(group.rows).zip(&self.columns) {
                    bins[row] = match *column {
                        Column::Event(back) => {
                            history.event(back).map_or(0, |event| (event + 1).min(255) as u8)
                        }
                        Column::Period => period(self.ticks(span.start), self.ticks(step)),
                        Column::Measure(measure) => match history.measure(measure) {
                            NEVER => u8::MAX,
                            value => measure.scale().bin(value) as u8,
                        },
                    };
                }
            }
        }
        groups
    }

    /// How many periods ago a step's case started, given that start and the step's time.
    fn periods(&self) -> impl Fn(i64, i64) -> u8 {
        let traces = || self.log.traces().filter_map(|trace| trace.times());
        let starts: Vec<i64> =
            traces().filter_map(|times| times.first().copied()).sorted_unstable().collect();
        let borders: Vec<i64> = (1..PERIODS)
            .filter_map(|period| starts.get(period * starts.len() / PERIODS).copied())
            .collect();
        // Cases that were still open when the log was taken seem to end early. So its last
        // stretch, as long as a long delay, must not pass for the newest behaviour.
        let delays =
            traces().flat_map(|times| times.windows(2).map(|pair| pair[1].saturating_sub(pair[0])));
        let long_delay =
            delays.take(10_000).collect::<crate::DelaySketch>().quantile(0.95).unwrap_or(0);
        let settled = traces()
            .filter_map(|times| times.last())
            .max()
            .map_or(0, |end| end.saturating_sub(long_delay));
        move |start, now| {
            if now > settled {
                PERIODS as u8
            } else {
                borders.iter().filter(|&&border| start < border).count() as u8
            }
        }
    }

    fn context(&self, group: &Group) -> Context {
        let tally =
            self.tally(&group.counts, group.sequels.iter().copied(), ENOUGH_DELAYS[0], MAX_LISTED);
        if group.bins.is_empty() {
            return Context { tally, tree: Vec::new() };
        }
        let commonest: Vec<u32> =
            by_count(&group.counts).map(|(event, _)| event).take(CLASSES - 1).collect();
        let class = |sequel: &Sequel| {
            commonest.iter().position(|&event| event == sequel.event).unwrap_or(CLASSES - 1) as u8
        };
        let classes: Vec<u8> = group.sequels.iter().map(class).collect();
        let kind = |column: &Column| match column {
            Column::Event(_) => Kind::Nominal,
            Column::Measure(_) => Kind::Ordered,
            Column::Period => Kind::Age,
        };
        let kinds: Vec<Kind> = self.columns.iter().map(kind).collect();
        let mut grown = Table { kinds: &kinds, bins: &group.bins, classes: &classes }.grow();
        grown.retain(|node| !matches!(node, Grown::Leaf { rows } if rows.len() == group.rows));
        let node = |grown: Grown| match grown {
            Grown::Ask { cut, skip } => {
                Node::Ask { question: self.question(cut).rename(|&event| self.name(event)), skip }
            }
            Grown::Leaf { rows } => {
                let sequels = rows.iter().map(|&row| group.sequels[usize::from(row)]);
                let mut counts = FxHashMap::default();
                sequels.clone().for_each(|sequel| *counts.entry(sequel.event).or_default() += 1);
                Node::Leaf(self.tally(&counts, sequels, ENOUGH_DELAYS[1], MAX_LISTED))
            }
        };
        Context { tally, tree: grown.into_iter().map(node).collect() }
    }

    fn question(&self, Cut { column, bin }: Cut) -> Question<u32> {
        match self.columns[column] {
            Column::Event(back) => Question::Was(back, u32::from(bin).checked_sub(1)),
            Column::Measure(measure) => {
                let scale = measure.scale();
                let limit =
                    if u32::from(bin) > scale.bin(NEVER) { NEVER } else { scale.start(bin.into()) };
                let clock = self.log.clock().filter(|_| measure.is_time());
                Question::Below(measure, clock.map_or(limit as f64, |clock| units(clock, limit)))
            }
            Column::Period => unreachable!("a cut by age drops rows instead of asking"),
        }
    }

    fn tally(
        &self,
        counts: &FxHashMap<u32, u32>,
        sequels: impl Iterator<Item = Sequel>,
        enough_delays: usize,
        max_listed: usize,
    ) -> Tally {
        let mut delays = FxHashMap::<u32, Vec<u64>>::default();
        if self.log.clock().is_some() {
            sequels.for_each(|sequel| delays.entry(sequel.event).or_default().push(sequel.delay));
        }
        let outcome = |(event, count): (u32, u32)| {
            let delays = delays
                .remove(&event)
                .filter(|delays| event != END && delays.len() >= enough_delays);
            let delays = delays.zip(self.log.clock()).map(|(delays, clock)| {
                let sample = delays.iter().copied().step_by(delays.len().div_ceil(1024));
                Delays::of_sorted(sample.sorted_unstable().as_slice(), clock)
            });
            Outcome { event: (event != END).then(|| self.name(event)), count, delays }
        };
        // Where there are too many to list, those seen once say little.
        let is_listed = |&(event, count): &(u32, u32)| {
            (event == END || (event as usize) < MAX_EVENTS)
                && (count > 1 || counts.len() <= max_listed)
        };
        let next: Vec<Outcome> =
            by_count(counts).filter(is_listed).take(max_listed).map(outcome).collect();
        Tally {
            unlisted: counts.values().sum::<u32>()
                - next.iter().map(|outcome| outcome.count).sum::<u32>(),
            next,
        }
    }
}

fn by_count(counts: &FxHashMap<u32, u32>) -> impl Iterator<Item = (u32, u32)> {
    counts
        .iter()
        .map(|(&event, &count)| (event, count))
        .sorted_unstable_by_key(|&(event, count)| (Reverse(count), event))
}
