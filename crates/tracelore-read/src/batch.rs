//! The rows of one block of a file: what every format produces.

use tracelore_log::{Names, Semantics, Valuations, text::counted};

use crate::time::{Stamp, Stamps, TimeFormat};
use crate::{Problem, ReadError, ReadOptions};

/// Stands between an event's name and its lifecycle transition in a step.
pub(crate) const TRANSITION: char = '\u{1f}';

/// Rows as columns. Cases and steps are numbered within the batch, so that what follows works once
/// for each distinct one.
#[derive(Default)]
pub(crate) struct Batch {
    pub traits: Traits,
    pub cases: Names,
    pub heads: Vec<Head>,
    /// The steps of an event log.
    pub events: Names,
    /// The steps of Boolean traces, and what their bits stand for.
    pub valuations: Valuations,
    pub propositions: Option<Names>,
    pub rows: Vec<Row>,
    /// One for each row, or none.
    pub times: Stamps,
    /// In a table of lassos, whether each row is inside its trace's loop.
    pub looping: Vec<bool>,
    pub ends: Vec<End>,
    pub skipped: Skipped,
    /// The clock of a waveform, if it was found by its name.
    pub clock: Option<String>,
    /// What the user should know.
    pub notes: Vec<String>,
    settings: Settings,
    last_case: Option<u32>,
    stream: Option<u32>,
}

#[derive(Clone, Default)]
struct Settings {
    time_format: TimeFormat,
    skips_bad_rows: bool,
    omits_cases: bool,
    omits_times: bool,
}

/// What happens in a row: a name, or [`Bits`].
pub(crate) trait Step {
    /// Its number in a batch.
    fn number(&self, batch: &mut Batch) -> u32;
}

impl<S: AsRef<str> + ?Sized> Step for S {
    #[inline(always)]
    fn number(&self, batch: &mut Batch) -> u32 {
        batch.events.intern(self.as_ref())
    }
}

/// Which of a batch's propositions are true.
#[derive(Clone, Default)]
pub(crate) struct Bits(pub Vec<u64>);

impl Bits {
    #[inline]
    pub fn set(&mut self, place: usize, value: bool) {
        if place / 64 >= self.0.len() {
            self.0.resize(place / 64 + 1, 0);
        }
        self.0[place / 64] |= u64::from(value) << (place % 64);
    }

    pub fn get(&self, place: usize) -> bool {
        self.0.get(place / 64).is_some_and(|word| word >> (place % 64) & 1 == 1)
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Step for Bits {
    #[inline]
    fn number(&self, batch: &mut Batch) -> u32 {
        batch.valuations.add(&self.0)
    }
}

/// What a format says about its rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// The default for these traces, if not complete.
    pub semantics: Option<Semantics>,
    /// Steps are masked messages, whose templates are the events.
    pub messages: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub line: u64,
    pub identity: Identity,
}

/// Which rows belong to a trace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    /// Those with its id, in any file.
    Case,
    /// Those at one place in this file. It continues in the next batch unless it ends.
    Position,
    /// Those of this file, until it ends. Its label follows the file's name.
    File,
    /// As `Position`, and it is an example of what must not happen.
    Negative,
}

#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub case: u32,
    pub step: u32,
    pub line: u64,
}

/// The format says that a trace is over.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub case: u32,
    /// How many rows of the batch come before.
    pub rows: usize,
    pub loop_start: Option<u32>,
}

/// The bad rows that were passed over, and the lines of a raw log that are no events.
#[derive(Default)]
pub(crate) struct Skipped {
    pub count: u64,
    pub first: Option<ReadError>,
    pub without_time: Lines,
    pub without_case: Lines,
}

/// How many lines there are of a kind.
#[derive(Default)]
pub(crate) struct Lines {
    pub count: u64,
    /// The first, and its file once that is known.
    pub first: Option<(u64, String)>,
}

impl Lines {
    pub fn add(&mut self, line: u64) {
        self.count += 1;
        self.first.get_or_insert((line, String::new()));
    }
}

impl Skipped {
    /// Adds those of a later batch, which is from this file.
    pub fn merge(&mut self, later: Skipped, file: &str) {
        self.count += later.count;
        self.first = self.first.take().or(later.first.map(|bad| bad.in_file(file)));
        for (own, later) in [
            (&mut self.without_time, later.without_time),
            (&mut self.without_case, later.without_case),
        ] {
            own.count += later.count;
            own.first = own.first.take().or(later.first.map(|(line, _)| (line, file.into())));
        }
    }

    /// What the user should know of them.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let bad = self.first.iter().map(|first| {
            format!("skipped {}; the first is in {first}", counted(self.count, "bad row"))
        });
        let left_out = |lines: &Lines, kind| {
            let ((line, file), count) = (lines.first.as_ref()?, counted(lines.count, "line"));
            Some(format!("left out {count} without a {kind}; the first is in {file}, line {line}"))
        };
        bad.chain(left_out(&self.without_time, "time, as in a stack trace"))
            .chain(left_out(&self.without_case, "case"))
    }
}

impl Batch {
    pub fn new(options: &ReadOptions) -> Self {
        let settings = Settings {
            time_format: TimeFormat::new(options),
            skips_bad_rows: options.skip_bad_rows,
            omits_cases: options.omits(|layout| &layout.case),
            omits_times: options.omits(|layout| &layout.time),
        };
        Self { settings, ..Self::default() }
    }

    /// An empty batch with the same settings.
    pub fn fresh(&self) -> Self {
        Self { settings: self.settings.clone(), ..Self::default() }
    }

    /// Makes room for so many rows.
    pub fn reserve(&mut self, rows: usize) {
        self.rows.reserve(rows);
        self.times.values.reserve(rows);
    }

    /// Hands over the rows so far.
    pub fn take(&mut self) -> Self {
        let fresh = self.fresh();
        std::mem::replace(self, fresh)
    }

    /// Forgets the rows, and keeps the room that they took.
    pub fn clear(&mut self) {
        let Self { mut rows, mut times, .. } = self.take();
        rows.clear();
        times.values.clear();
        (self.rows, self.times.values) = (rows, times.values);
    }

    /// The trace with this case id, or without one the file's stream.
    #[inline(always)]
    fn case(&mut self, id: Option<&str>, line: u64) -> u32 {
        let case = match (id.filter(|_| !self.settings.omits_cases), self.last_case) {
            (Some(id), Some(last)) if self.cases.is(last, id) => return last,
            (Some(id), _) => self.cases.intern(id),
            (None, _) => return self.stream.unwrap_or_else(|| self.start_stream(line)),
        };
        if case as usize == self.heads.len() {
            self.heads.push(Head { line, identity: Identity::Case });
        }
        *self.last_case.insert(case)
    }

    fn start_stream(&mut self, line: u64) -> u32 {
        if self.traits.semantics.is_none() || self.settings.omits_cases {
            self.traits.semantics = Some(Semantics::Existential);
        }
        let stream = self.trace("", Identity::File, line);
        *self.stream.insert(stream)
    }

    /// A further trace, whatever the others of this batch are called.
    pub fn trace(&mut self, label: &str, identity: Identity, line: u64) -> u32 {
        self.heads.push(Head { line, identity });
        self.cases.push(label)
    }

    pub fn end(&mut self, case: u32, loop_start: Option<u32>) {
        self.ends.push(End { case, rows: self.rows.len(), loop_start });
    }

    /// Reads a time as the user asked. An empty one is no time.
    #[inline]
    pub fn stamp(&self, text: &str) -> Result<Stamp, Problem> {
        self.settings.time_format.parse(if self.settings.omits_times { "" } else { text })
    }

    /// Adds a row whose trace is known by its case id, or is the file's stream.
    #[inline]
    pub fn push(
        &mut self,
        case: Option<&str>,
        step: &(impl Step + ?Sized),
        time: Stamp,
        line: u64,
    ) -> Result<(), Problem> {
        self.push_time(time, line)?;
        self.push_row(case, step, line);
        Ok(())
    }

    /// As [`Self::push`] for the common row, whose time needs no further thought. Says if it was.
    #[inline(always)]
    pub fn push_plain(&mut self, case: Option<&str>, step: &str, time: &str, line: u64) -> bool {
        let is_plain =
            matches!(self.settings.time_format, TimeFormat::Usual) && self.times.push_plain(time);
        if is_plain {
            self.push_row(case, step, line);
        }
        is_plain
    }

    #[inline(always)]
    fn push_row(&mut self, case: Option<&str>, step: &(impl Step + ?Sized), line: u64) {
        let row = Row { case: self.case(case, line), step: step.number(self), line };
        self.rows.push(row);
    }

    /// Adds a row to a trace, which may be the next one to be declared.
    #[inline]
    pub fn push_to(
        &mut self,
        case: u32,
        step: &(impl Step + ?Sized),
        time: Stamp,
        line: u64,
    ) -> Result<(), Problem> {
        self.push_time(time, line)?;
        let step = step.number(self);
        self.rows.push(Row { case, step, line });
        Ok(())
    }

    #[inline]
    fn push_time(&mut self, time: Stamp, line: u64) -> Result<(), Problem> {
        self.times.push(if self.settings.omits_times { Stamp::ABSENT } else { time }, line)
    }

    /// For the formats whose batches do not end with a block of text.
    pub fn is_full(&self) -> bool {
        self.rows.len() >= 1 << 14
    }

    /// Stops at a bad row, or counts it if the user asked for that.
    #[inline]
    pub fn tolerate(&mut self, row: Result<(), Problem>, line: u64) -> Result<(), ReadError> {
        row.or_else(|problem| self.reject(problem, line))
    }

    #[cold]
    fn reject(&mut self, problem: Problem, line: u64) -> Result<(), ReadError> {
        if matches!(problem, Problem::Limit { .. } | Problem::Column { .. }) {
            return Err(problem.at(line));
        } else if !self.settings.skips_bad_rows {
            return Err(ReadError { can_skip: true, ..problem.at(line) });
        }
        self.skipped.count += 1;
        self.skipped.first.get_or_insert_with(|| problem.at(line));
        Ok(())
    }
}
