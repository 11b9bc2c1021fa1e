//! Rows in any order to a log: grouped by case, stably sorted by time.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::log::{File, Head};
use crate::{Alphabet, Clock, Letter, Log, Schema, Semantics, Time};

/// A trace under construction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CaseId(u32);

/// A row that a log cannot hold.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The columns use 32-bit indices.
    #[error("one log holds at most {} events and lines", u32::MAX)]
    TooLong,
    /// Delays would be meaningless.
    #[error("some events have a time and others have none")]
    MixedTimes,
    /// The column holds 63 bits a time.
    #[error("at the resolution of the finest time, the largest needs more than 18 digits")]
    TimeRange,
}

/// Collects rows.
///
/// ```
/// use tracelore_log::{LogBuilder, Semantics, Time};
///
/// let mut builder = LogBuilder::default();
/// builder.start_file("orders.csv");
/// for (line, name, ticks) in [(2, "ship", 25), (3, "pay", 10)] {
///     let (case, letter) = (builder.case("order 7", line), builder.event(name));
///     builder.push(case, letter, Some(Time { ticks, decimals: 1 }), line)?;
/// }
/// let log = builder.finish(Semantics::Complete, false);
/// assert_eq!(log.trace(0).times(), Some(&[10, 25][..]));
/// assert_eq!(log.trace(0).place(0).line, 3);
/// # Ok::<(), tracelore_log::BuildError>(())
/// ```
#[derive(Debug, Default)]
pub struct LogBuilder {
    names: IndexSet<Box<str>, FxBuildHasher>,
    valuations: Option<IndexSet<Box<[u64]>, FxBuildHasher>>,
    cases_by_id: IndexMap<Box<str>, CaseId, FxBuildHasher>,
    heads: Vec<Head>,
    cases: String,
    files: Vec<File>,
    last_line: u32,
    decimals: u8,
    owners: Vec<CaseId>,
    letters: Vec<Letter>,
    times: Vec<i64>,
    lines: Vec<u32>,
}

impl LogBuilder {
    /// A builder of Boolean traces over distinct propositions. The default one builds an event log.
    pub fn boolean(propositions: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = propositions.into_iter().map(|name| name.as_ref().into()).collect();
        Self { names, valuations: Some(IndexSet::default()), ..Self::default() }
    }

    /// The lines that follow belong to this file.
    pub fn start_file(&mut self, name: &str) {
        self.files.push(File { name: name.to_owned(), lines_before: self.last_line });
    }

    /// The letter of an event type, valid for [`Self::push`] only.
    pub fn event(&mut self, name: &str) -> Letter {
        let known = self.names.get_index_of(name);
        Letter(known.unwrap_or_else(|| self.names.insert_full(name.into()).0) as u32)
    }

    /// The letter of a Boolean step, one bit per proposition, valid for [`Self::push`] only.
    pub fn valuation(&mut self, bits: &[u64]) -> Letter {
        let valuations = self.valuations.get_or_insert_default();
        let known = valuations.get_index_of(bits);
        Letter(known.unwrap_or_else(|| valuations.insert_full(bits.into()).0) as u32)
    }

    /// The trace of all rows with this case id, in any file.
    pub fn case(&mut self, id: &str, line: u64) -> CaseId {
        self.cases_by_id.get(id).copied().unwrap_or_else(|| {
            let case = self.new_trace(id, line);
            self.cases_by_id.insert(id.into(), case);
            case
        })
    }

    /// A trace of its own, whatever other traces are called.
    pub fn new_trace(&mut self, label: &str, line: u64) -> CaseId {
        self.cases.push_str(label);
        let line = self.number(line).unwrap_or(u32::MAX);
        self.heads.push(Head { case_end: self.cases.len() as u32, line, ..Head::default() });
        CaseId(self.heads.len() as u32 - 1)
    }

    /// Makes a trace a lasso whose loop starts at this step, from 0.
    pub fn set_loop_start(&mut self, case: CaseId, step: u32) {
        self.heads[case.0 as usize].loop_start = Some(step);
    }

    /// Adds a step that was read on a line, from 1, of the current file.
    pub fn push(
        &mut self,
        case: CaseId,
        letter: Letter,
        time: Option<Time>,
        line: u64,
    ) -> Result<(), BuildError> {
        let line = self.number(line).filter(|_| self.letters.len() < u32::MAX as usize);
        let line = line.ok_or(BuildError::TooLong)?;
        match time {
            Some(time) if self.times.len() == self.letters.len() => self.push_time(time)?,
            None if self.times.is_empty() => {}
            _ => return Err(BuildError::MixedTimes),
        }
        self.owners.push(case);
        self.letters.push(letter);
        self.lines.push(line);
        Ok(())
    }

    fn push_time(&mut self, time: Time) -> Result<(), BuildError> {
        let fit = |time: Time, decimals| {
            i64::try_from(time.ticks_at(decimals)).or(Err(BuildError::TimeRange))
        };
        if time.decimals > self.decimals {
            let rescale = |&ticks| fit(Time { ticks, decimals: self.decimals }, time.decimals);
            self.times = self.times.iter().map(rescale).collect::<Result<_, _>>()?;
            self.decimals = time.decimals;
        }
        self.times.push(fit(time, self.decimals)?);
        Ok(())
    }

    fn number(&mut self, line: u64) -> Option<u32> {
        let before = self.files.last().map_or(0, |file| file.lines_before);
        let line = u32::try_from(line).ok()?.checked_add(before)?;
        self.last_line = self.last_line.max(line);
        Some(line)
    }

    /// Groups and sorts the rows. `dated` says that times are seconds since 1970.
    pub fn finish(mut self, semantics: Semantics, dated: bool) -> Log {
        if self.files.is_empty() {
            self.start_file("");
        }
        // `1.500` and `1.5` must give the same log.
        while self.decimals > 0 && self.times.iter().all(|ticks| ticks % 10 == 0) {
            self.times.iter_mut().for_each(|ticks| *ticks /= 10);
            self.decimals -= 1;
        }
        let (alphabet, renamed) = self.sorted_alphabet();
        let order = self.order();
        let clock = (!self.times.is_empty()).then_some(Clock { dated, decimals: self.decimals });
        Log {
            schema: Schema { alphabet, clock, semantics },
            letters: order.iter().map(|&row| renamed[self.letters[row as usize].index()]).collect(),
            times: order.iter().filter_map(|&row| self.times.get(row as usize).copied()).collect(),
            lines: order.iter().map(|&row| self.lines[row as usize]).collect(),
            files: self.files,
            heads: self.heads,
            cases: self.cases,
        }
    }

    /// The alphabet, and its letter for each of the builder's.
    fn sorted_alphabet(&self) -> (Alphabet, Vec<Letter>) {
        let names = self.names.iter().map(|name| name.to_string()).collect();
        if let Some(valuations) = &self.valuations {
            let alphabet = Alphabet::of_valuations(names, valuations.iter().cloned().collect());
            let letters =
                valuations.iter().filter_map(|bits| alphabet.find_valuation(bits)).collect();
            return (alphabet, letters);
        }
        let alphabet = Alphabet::of_events(names);
        let places = self.names.iter().filter_map(|name| alphabet.find(name));
        let letters = places.map(|place| Letter(place as u32)).collect();
        (alphabet, letters)
    }

    /// The rows by case, then time, then arrival. Also tells each head where its trace ends.
    fn order(&mut self) -> Vec<u32> {
        let mut next = vec![0u32; self.heads.len()];
        self.owners.iter().for_each(|case| next[case.0 as usize] += 1);
        let mut end = 0;
        for (head, next) in self.heads.iter_mut().zip(&mut next) {
            end += std::mem::replace(next, end);
            head.steps_end = end;
        }
        let mut order = vec![0; self.owners.len()];
        for (row, case) in self.owners.iter().enumerate() {
            order[next[case.0 as usize] as usize] = row as u32;
            next[case.0 as usize] += 1;
        }
        let mut start = 0;
        for head in self.heads.iter().filter(|_| !self.times.is_empty()) {
            order[start..head.steps_end as usize].sort_by_key(|&row| self.times[row as usize]);
            start = head.steps_end as usize;
        }
        order
    }
}

impl Log {
    /// An untimed log of complete traces, numbered from 1.
    ///
    /// # Panics
    /// On more than 2^32 events.
    pub fn from_names(
        traces: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
    ) -> Log {
        let mut builder = LogBuilder::default();
        for (line, trace) in (1..).zip(traces) {
            let case = builder.new_trace(&line.to_string(), line);
            for name in trace {
                let letter = builder.event(name.as_ref());
                builder.push(case, letter, None, line).expect("the log fits 32-bit indices");
            }
        }
        builder.finish(Semantics::Complete, false)
    }
}
