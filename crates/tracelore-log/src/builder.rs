//! Rows in any order to a log: grouped by case, stably sorted by time.

use crate::log::{File, Head};
use crate::ticks::Ticks;
use crate::{Alphabet, Clock, Letter, Log, Names, Schema, Semantics, Time, Valuations};

/// A trace under construction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CaseId(u32);

impl CaseId {
    /// The trace's place in the finished log.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A row that a log cannot hold.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The columns use 32-bit indices.
    #[error("one log holds at most {} events, lines and bytes of case ids", u32::MAX)]
    TooLong,
    /// Delays would be meaningless.
    #[error("some events have a time and others have none")]
    MixedTimes,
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
    names: Names,
    valuations: Option<Valuations>,
    cases: Names,
    /// Until `finish`, `steps_end` counts the steps of each trace.
    heads: Vec<Head>,
    files: Vec<File>,
    lines_before: u32,
    last_line: u32,
    last_case: u32,
    /// Each row's trace. Empty as long as the rows come grouped by case.
    owners: Vec<u32>,
    letters: Vec<Letter>,
    times: Ticks,
    lines: Vec<u32>,
}

impl LogBuilder {
    /// A builder of Boolean traces over distinct propositions. The default one builds an event log.
    pub fn boolean(propositions: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut builder = Self::default();
        builder.propositions(propositions);
        builder
    }

    /// Makes the steps Boolean, adds the propositions that are new, and gives the bit of each.
    pub fn propositions(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<usize> {
        self.valuations.get_or_insert_default();
        names.into_iter().map(|name| self.names.intern(name.as_ref()) as usize).collect()
    }

    /// The lines that follow belong to this file.
    pub fn start_file(&mut self, name: &str) {
        self.lines_before = self.last_line;
        self.files.push(File { name: name.to_owned(), lines_before: self.last_line });
    }

    /// The letter of an event type, valid for [`Self::push`] only.
    #[inline]
    pub fn event(&mut self, name: &str) -> Letter {
        Letter(self.names.intern(name))
    }

    /// The event types or propositions so far.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The letter of a Boolean step, one bit per proposition, valid for [`Self::push`] only.
    #[inline]
    pub fn valuation(&mut self, bits: &[u64]) -> Letter {
        Letter(self.valuations.get_or_insert_default().add(bits))
    }

    /// The same for the step at which these propositions are true. Those that are new are added.
    pub fn true_names(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Letter {
        let bits = self.propositions(names);
        let mut words = vec![0u64; self.names.len().div_ceil(64)];
        bits.iter().for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
        self.valuation(&words)
    }

    /// The trace of all rows with this case id, in any file.
    #[inline]
    pub fn case(&mut self, id: &str, line: u64) -> CaseId {
        let case = CaseId(self.cases.intern(id));
        if case.index() == self.heads.len() {
            self.add_head(line);
        }
        case
    }

    /// A trace of its own, whatever other traces are called.
    pub fn new_trace(&mut self, label: &str, line: u64) -> CaseId {
        let case = CaseId(self.cases.push(label));
        self.add_head(line);
        case
    }

    fn add_head(&mut self, line: u64) {
        let line = self.number(line).unwrap_or(u32::MAX);
        self.heads.push(Head { case_end: self.cases.text().len() as u32, line, ..Head::default() });
    }

    /// Makes a trace a lasso whose loop starts at this step, from 0.
    pub fn set_loop_start(&mut self, case: CaseId, step: u32) {
        self.heads[case.index()].loop_start = Some(step);
    }

    /// Adds a step that was read on a line, from 1, of the current file.
    #[inline]
    pub fn push(
        &mut self,
        case: CaseId,
        letter: Letter,
        time: Option<Time>,
        line: u64,
    ) -> Result<(), BuildError> {
        self.extend(std::iter::once((case, letter, line)), time.as_slice())
    }

    /// Adds many steps, each with its line, and with one time each or none at all.
    #[inline]
    pub fn extend(
        &mut self,
        steps: impl ExactSizeIterator<Item = (CaseId, Letter, u64)> + Clone,
        times: &[Time],
    ) -> Result<(), BuildError> {
        let (rows, timed) =
            (self.letters.len() + steps.len(), self.times.values.len() + times.len());
        if timed != 0 && timed != rows {
            return Err(BuildError::MixedTimes);
        }
        let (mut last_line, mut last_case, mut is_grouped) = (0, self.last_case, true);
        for (CaseId(case), _, line) in steps.clone() {
            is_grouped &= last_case <= case;
            (last_line, last_case) = (last_line.max(line), case);
        }
        if self.number(last_line).is_none()
            || rows.max(self.cases.text().len()) >= u32::MAX as usize
        {
            return Err(BuildError::TooLong);
        }
        let (cases, lines_before) = (steps.clone().map(|(case, ..)| case.0), self.lines_before);
        if !self.owners.is_empty() || !is_grouped {
            if self.owners.is_empty() {
                let counts =
                    (0..).zip(&self.heads).map(|(case, head)| (case, head.steps_end as usize));
                self.owners
                    .extend(counts.flat_map(|(case, count)| std::iter::repeat_n(case, count)));
            }
            self.owners.extend(cases.clone());
        }
        cases.for_each(|case| self.heads[case as usize].steps_end += 1);
        self.last_case = last_case;
        self.letters.extend(steps.clone().map(|(_, letter, _)| letter));
        self.lines.extend(steps.map(|(_, _, line)| line as u32 + lines_before));
        self.times.extend(times);
        Ok(())
    }

    #[inline]
    fn number(&mut self, line: u64) -> Option<u32> {
        let line = u32::try_from(line).ok()?.checked_add(self.lines_before)?;
        self.last_line = self.last_line.max(line);
        Some(line)
    }

    /// The decimals to which times were rounded, if the digits of the largest and of the finest
    /// did not fit in 63 bits together.
    pub fn rounded_to(&self) -> Option<u8> {
        self.times.rounded.then_some(self.times.decimals)
    }

    /// Groups and sorts the rows. `dated` says that times are seconds since 1970.
    pub fn finish(mut self, semantics: Semantics, dated: bool) -> Log {
        if self.files.is_empty() {
            self.files.push(File { name: String::new(), lines_before: 0 });
        }
        self.times.trim();
        let (alphabet, renamed) = self.sorted_alphabet();
        self.letters.iter_mut().for_each(|letter| *letter = renamed[letter.index()]);
        let clock = Clock { dated, decimals: self.times.decimals };
        let clock = (!self.times.values.is_empty()).then_some(clock);
        let mut log = Log {
            schema: Schema { alphabet, clock, semantics },
            letters: self.letters,
            times: self.times.values,
            lines: self.lines,
            files: self.files,
            heads: self.heads,
            cases: self.cases.into_text(),
        };
        log.arrange(self.owners);
        log
    }

    /// The alphabet, and its letter for each of the builder's.
    fn sorted_alphabet(&mut self) -> (Alphabet, Vec<Letter>) {
        let names = self.names.iter().map(str::to_owned).collect();
        if let Some(valuations) = self.valuations.take() {
            return Alphabet::numbering(names, valuations);
        }
        let alphabet = Alphabet::of_events(names);
        let places = self.names.iter().filter_map(|name| alphabet.find(name));
        let letters = places.map(|place| Letter(place as u32)).collect();
        (alphabet, letters)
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
