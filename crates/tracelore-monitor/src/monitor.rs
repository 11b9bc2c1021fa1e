//! Checking events as they come, with cases interleaved, in bounded memory.

use std::{collections::BTreeSet, hash::BuildHasher};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tracelore_log::{Semantics, Time, text::counted};

use crate::{
    CheckError, Checker, Finding, Summary, Symbol,
    run::{
        case::{Case, Desk},
        moment::{NEVER, Scale, Spot, Ticks, ticks_in, ticks_of},
    },
};

/// The default cap on open cases, if their states fit in [`STATE_BYTES`].
const MAX_CASES: usize = 100_000;
const STATE_BYTES: usize = 512 << 20;
/// By default a case closes after this many times the longest pause in training.
const IDLE_PAUSES: f64 = 10.0;
/// At least so many closed cases are remembered, so that a straggler does not start one anew.
const REMEMBERED: usize = 50_000;

/// What bounds a monitor's memory. Each has a default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    /// The most open cases. Past it, those that have been quiet longest are dropped unjudged.
    pub max_cases: Option<usize>,
    /// The silence after which a case is over, in seconds or the log's own unit.
    pub idle: Option<f64>,
}

/// What a monitor could not do as a check of the whole file would.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// Events with an earlier time than one before them in their case.
    pub late_events: u64,
    /// Cases that were taken to be over because they fell silent.
    pub timed_out: u64,
    /// Cases dropped at the cap.
    pub evicted: u64,
    /// Events of cases that had timed out or been dropped.
    pub skipped_events: u64,
}

impl Losses {
    /// A sentence for each kind of loss that happened, given the cap on open cases.
    pub fn notes(&self, max_cases: usize) -> Vec<String> {
        let dropped =
            format!("dropped unjudged at the cap of {}", counted(max_cases as u64, "open case"));
        let notes = [
            (
                self.late_events,
                "event",
                "came late, and counted as simultaneous with the one before",
            ),
            (self.timed_out, "case", "ended by falling silent"),
            (self.evicted, "case", &*dropped),
            (self.skipped_events, "event", "came after the case was closed, and went unchecked"),
        ];
        notes
            .into_iter()
            .filter(|&(count, ..)| count > 0)
            .map(|(count, noun, what)| format!("{} {what}", counted(count, noun)))
            .collect()
    }
}

/// One step of one case.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    /// The case id; any constant for a stream.
    pub case: &'a str,
    /// From [`Checker::event`] or [`Checker::signals`] of the monitor's own checker.
    pub symbol: &'a Symbol,
    /// When it happened, if the log has times.
    pub time: Option<Time>,
    /// The line that findings should name, in the file given to [`Monitor::start_file`].
    pub line: u64,
}

/// Takes one event at a time, and reports each finding as soon as it is certain.
#[derive(Debug)]
pub struct Monitor {
    checker: Checker,
    desk: Desk,
    slots: Vec<Slot>,
    /// For each slot, the number of its latest event among all.
    active: Vec<u64>,
    free: Vec<usize>,
    /// The slots of the open cases, by the hash of their id.
    open: HashTable<u32>,
    /// Two generations of closed cases; the older is forgotten when the newer is full.
    closed: [FxHashMap<String, Closed>; 2],
    /// When each open case next needs attention.
    timers: BTreeSet<(Ticks, usize)>,
    next_timer: Ticks,
    now: Ticks,
    file: u32,
    max_cases: usize,
    idle: Ticks,
    summary: Summary,
    losses: Losses,
}

#[derive(Debug)]
struct Slot {
    case: Case,
    hash: u64,
    timer: Ticks,
}

/// Why a case is closed.
#[derive(Clone, Copy, Debug)]
enum Closed {
    /// At an event that always ends a trace; another event is a finding.
    AtEnding { ending: usize, last: Spot, was_flagged: bool },
    /// That finding has been made.
    Overrun,
    /// It timed out, or was dropped.
    Early,
}

impl Monitor {
    /// A monitor with no open cases.
    pub fn new(checker: Checker, bounds: Bounds) -> Result<Self, CheckError> {
        if checker.semantics == Semantics::Lasso {
            return Err(CheckError::LiveLassos);
        }
        let pause = checker.learned.as_ref().and_then(|learned| learned.checks.longest_pause);
        let learned_idle = pause
            .filter(|&pause| pause > 0.0 && checker.semantics == Semantics::Complete)
            .map(|pause| IDLE_PAUSES * pause);
        let case_bytes = 1024
            + 96 * checker.automata.runners.len()
            + 64 * checker.timed.len()
            + 4 * checker.names.len();
        Ok(Self {
            max_cases: bounds.max_cases.unwrap_or(MAX_CASES.min(STATE_BYTES / case_bytes)).max(1),
            idle: bounds
                .idle
                .or(learned_idle)
                .filter(|_| checker.clock.is_some())
                .map_or(NEVER, ticks_in),
            checker,
            desk: Desk::default(),
            slots: Vec::new(),
            active: Vec::new(),
            free: Vec::new(),
            open: HashTable::new(),
            closed: Default::default(),
            timers: BTreeSet::new(),
            next_timer: NEVER,
            now: 0,
            file: 0,
            summary: Summary::default(),
            losses: Losses::default(),
        })
    }

    /// The checks that it runs.
    pub fn checker(&self) -> &Checker {
        &self.checker
    }

    /// The events that follow are from this file.
    pub fn start_file(&mut self, name: &str) {
        let files = &mut self.desk.files;
        if files.last().is_none_or(|last| last != name) {
            files.push(name.to_owned());
        }
        self.file = files.len() as u32 - 1;
    }

    /// Takes an event. Its time also lets the deadlines of other cases pass.
    #[inline]
    pub fn push(&mut self, event: Event<'_>) {
        self.summary.events += 1;
        let Some(index) = self.slot_of(event.case).or_else(|| self.arrive(&event)) else { return };
        self.now = event.time.map_or(0, ticks_of);
        let Slot { case, timer, .. } = &mut self.slots[index];
        self.active[index] = self.summary.events;
        self.losses.late_events += u64::from(case.last.position > 0 && self.now < case.last.time);
        case.step(&self.checker, &mut self.desk, event.symbol, self.now, self.file, event.line);
        if let Some(ending) = self.checker.ending(event.symbol) {
            case.finish(&self.checker, &mut self.desk);
            let closed = Closed::AtEnding { ending, last: case.last, was_flagged: case.is_flagged };
            self.release(index, Some(closed));
        } else if case.due() < *timer || (*timer == NEVER && self.idle < NEVER) {
            self.schedule(index);
        }
        if self.now > self.next_timer {
            self.expire(self.now);
        }
    }

    /// Lets deadlines pass while no event comes: the time is `silence` after the latest event's.
    pub fn wait(&mut self, silence: f64) {
        let now = self.now + ticks_in(silence);
        self.expire(now);
        if self.checker.semantics != Semantics::Complete {
            for index in self.quietest(usize::MAX) {
                self.slots[index].case.expire(&self.checker, &mut self.desk, Scale::Time, now);
            }
        }
    }

    /// Ends a case, which may have had no events; `line` is for the findings of such a one.
    pub fn end_case(&mut self, id: &str, line: u64) {
        if self.closed.iter_mut().any(|closed| !closed.is_empty() && closed.remove(id).is_some()) {
            return;
        }
        let index = self.slot_of(id).unwrap_or_else(|| {
            let index = self.admit(id);
            self.slots[index].case.last = Spot { file: self.file, line, ..Spot::default() };
            index
        });
        self.slots[index].case.finish(&self.checker, &mut self.desk);
        self.release(index, None);
    }

    /// Ends all open cases, because the input has ended.
    pub fn finish(&mut self) {
        for index in self.quietest(usize::MAX) {
            self.slots[index].case.finish(&self.checker, &mut self.desk);
            self.release(index, None);
        }
    }

    /// The events taken so far.
    #[inline]
    pub fn events(&self) -> u64 {
        self.summary.events
    }

    /// Hands over the findings since the last call, in the order in which they became certain.
    pub fn findings(&mut self) -> Vec<Finding> {
        self.desk.findings.iter().for_each(|finding| self.summary.count(finding));
        std::mem::take(&mut self.desk.findings)
    }

    /// Hands over what was still owed in the streams that have ended.
    pub fn open_obligations(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.desk.open)
    }

    /// The totals of the events taken and the findings handed over.
    pub fn summary(&self) -> Summary {
        let mut summary = self.summary.clone();
        summary.flagged_traces +=
            self.open.iter().filter(|&&index| self.slots[index as usize].case.is_flagged).count()
                as u64;
        summary
    }

    /// What it could not judge.
    pub fn losses(&self) -> Losses {
        self.losses
    }

    /// The cases that have started and not ended.
    pub fn open_cases(&self) -> usize {
        self.open.len()
    }

    /// The cap on open cases.
    pub fn max_cases(&self) -> usize {
        self.max_cases
    }

    #[inline]
    fn slot_of(&self, id: &str) -> Option<usize> {
        let has_id = |&index: &u32| self.slots[index as usize].case.id == id;
        self.open.find(FxBuildHasher.hash_one(id), has_id).map(|&index| index as usize)
    }

    /// A slot for an event whose case is not open, unless that has closed.
    fn arrive(&mut self, event: &Event<'_>) -> Option<usize> {
        let Some(closed) = self.closed.iter_mut().find_map(|closed| closed.get_mut(event.case))
        else {
            return Some(self.admit(event.case));
        };
        match *closed {
            Closed::AtEnding { ending, last, was_flagged }
                if !(was_flagged && self.checker.merges) =>
            {
                *closed = Closed::Overrun;
                let mut case = Case::new(&self.checker);
                case.restart(&self.checker, event.case);
                case.overrun(
                    &self.checker,
                    &mut self.desk,
                    ending,
                    last,
                    event.symbol,
                    (self.file, event.line),
                );
                self.summary.flagged_traces += u64::from(!was_flagged);
            }
            Closed::Early => self.losses.skipped_events += 1,
            _ => {}
        }
        None
    }

    fn admit(&mut self, id: &str) -> usize {
        if self.open.len() >= self.max_cases {
            // Many at a time, so that finding the quietest costs little for each.
            for index in self.quietest(self.max_cases.div_ceil(16)) {
                self.losses.evicted += 1;
                self.release(index, Some(Closed::Early));
            }
        }
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot { case: Case::new(&self.checker), hash: 0, timer: NEVER });
            self.active.push(0);
            self.slots.len() - 1
        });
        self.slots[index].case.restart(&self.checker, id);
        self.slots[index].hash = FxBuildHasher.hash_one(id);
        let hash = |&index: &u32| self.slots[index as usize].hash;
        self.open.insert_unique(self.slots[index].hash, index as u32, hash);
        self.summary.traces += 1;
        index
    }

    /// The slots of at most so many open cases, quietest first.
    fn quietest(&self, count: usize) -> Vec<usize> {
        let slots = self.open.iter().map(|&index| (self.active[index as usize], index as usize));
        let mut slots = Vec::from_iter(slots);
        if count < slots.len() {
            slots.select_nth_unstable(count);
            slots.truncate(count);
        }
        slots.sort_unstable();
        slots.into_iter().map(|(_, index)| index).collect()
    }

    fn release(&mut self, index: usize, closed: Option<Closed>) {
        self.set_timer(index, NEVER);
        let Slot { case, hash, .. } = &mut self.slots[index];
        self.summary.flagged_traces += u64::from(case.is_flagged);
        if let Ok(entry) = self.open.find_entry(*hash, |&other| other as usize == index) {
            entry.remove();
        }
        if let Some(closed) = closed {
            if self.closed[0].len() >= REMEMBERED {
                self.closed.swap(0, 1);
                self.closed[0].clear();
            }
            self.closed[0].insert(std::mem::take(&mut case.id), closed);
        }
        self.free.push(index);
    }

    /// Streams keep their own time, so only the deadlines of cases go by others' events.
    #[inline]
    fn schedule(&mut self, index: usize) {
        let case = &self.slots[index].case;
        let due = if self.checker.semantics == Semantics::Complete { case.due() } else { NEVER };
        let timer = if self.idle < NEVER { due.min(case.last.time + self.idle) } else { due };
        self.set_timer(index, timer.min(NEVER));
    }

    #[inline]
    fn set_timer(&mut self, index: usize, timer: Ticks) {
        let before = std::mem::replace(&mut self.slots[index].timer, timer);
        if before != timer {
            self.timers.remove(&(before, index));
            self.timers.extend((timer < NEVER).then_some((timer, index)));
            self.next_timer = self.timers.first().map_or(NEVER, |&(timer, _)| timer);
        }
    }

    fn expire(&mut self, now: Ticks) {
        while let Some(&(timer, index)) = self.timers.first().filter(|&&(timer, _)| timer < now) {
            let case = &mut self.slots[index].case;
            if case.due() <= timer {
                case.expire(&self.checker, &mut self.desk, Scale::Time, timer + 1);
            }
            if self.idle < NEVER && case.last.time + self.idle <= timer {
                case.finish(&self.checker, &mut self.desk);
                self.losses.timed_out += 1;
                self.release(index, Some(Closed::Early));
            } else {
                self.schedule(index);
            }
        }
    }
}
