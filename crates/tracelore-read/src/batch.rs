//! The rows of one block of a file: what every format produces.

use tracelore_log::{Names, Semantics};

use crate::time::{Stamp, Stamps, TimeFormat};
use crate::{Problem, ReadError};

/// Stands between an event's name and its lifecycle transition in a step.
pub(crate) const TRANSITION: char = '\u{1f}';

/// Rows as columns. Cases and steps are numbered within the batch, so that what follows works once
/// for each distinct one.
#[derive(Default)]
pub(crate) struct Batch {
    pub traits: Traits,
    pub cases: Names,
    pub heads: Vec<Head>,
    /// Event names, or for Boolean traces a `0` or `1` for each of the first propositions.
    pub steps: Names,
    pub propositions: Option<Vec<String>>,
    pub rows: Vec<Row>,
    /// One for each row, or none.
    pub times: Stamps,
    pub ends: Vec<End>,
    pub skipped: Skipped,
    skips_bad_rows: bool,
    time_format: TimeFormat,
    last_case: Option<u32>,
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
    /// All of this file. Its label is the file's name.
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

/// The bad rows that were passed over.
#[derive(Default)]
pub(crate) struct Skipped {
    pub count: u64,
    pub first: Option<ReadError>,
}

impl Batch {
    pub fn new(time_format: TimeFormat, skips_bad_rows: bool) -> Self {
        Self { time_format, skips_bad_rows, ..Self::default() }
    }

    /// An empty batch with the same settings.
    pub fn fresh(&self) -> Self {
        Self::new(self.time_format.clone(), self.skips_bad_rows)
    }

    /// Hands over the rows so far.
    pub fn take(&mut self) -> Self {
        let fresh = self.fresh();
        std::mem::replace(self, fresh)
    }

    /// The trace with this case id, or without one the file's stream.
    #[inline]
    pub fn case(&mut self, id: Option<&str>, line: u64) -> u32 {
        let case = match (id, self.last_case) {
            (Some(id), Some(last)) if self.cases.is(last, id) => return last,
            (Some(id), _) => self.cases.intern(id),
            (None, Some(stream)) => return stream,
            (None, None) => {
                self.traits.semantics = Some(Semantics::Existential);
                self.trace("", Identity::File, line)
            }
        };
        if case as usize == self.heads.len() {
            self.heads.push(Head { line, identity: Identity::Case });
        }
        *self.last_case.insert(case)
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
        self.time_format.parse(text)
    }

    /// Adds a row whose trace is known by its case id, or is the file's stream.
    #[inline]
    pub fn push(
        &mut self,
        case: Option<&str>,
        step: &str,
        time: Stamp,
        line: u64,
    ) -> Result<(), Problem> {
        self.times.push(time, line)?;
        let row = Row { case: self.case(case, line), step: self.steps.intern(step), line };
        self.rows.push(row);
        Ok(())
    }

    /// Adds a row to a trace, which may be the next one to be declared.
    #[inline]
    pub fn push_to(
        &mut self,
        case: u32,
        step: &str,
        time: Stamp,
        line: u64,
    ) -> Result<(), Problem> {
        self.times.push(time, line)?;
        self.rows.push(Row { case, step: self.steps.intern(step), line });
        Ok(())
    }

    /// Stops at a bad row, or counts it if the user asked for that.
    #[inline]
    pub fn tolerate(&mut self, row: Result<(), Problem>, line: u64) -> Result<(), ReadError> {
        row.or_else(|problem| self.reject(problem, line))
    }

    #[cold]
    fn reject(&mut self, problem: Problem, line: u64) -> Result<(), ReadError> {
        if !self.skips_bad_rows || matches!(problem, Problem::Limit { .. } | Problem::Column { .. })
        {
            return Err(problem.at(line));
        }
        self.skipped.count += 1;
        self.skipped.first.get_or_insert_with(|| problem.at(line));
        Ok(())
    }
}
