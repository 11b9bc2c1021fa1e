//! Batches to rows, one at a time and in flat memory.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tracelore_log::{Semantics, Time};

use crate::batch::{Batch, Identity};
use crate::naming::{self, Naming};
use crate::reader::{Consumer, Origin, Reader};
use crate::{Problem, ReadError, ReadOptions, Reading, collect, source};

/// Takes the rows of an input in the order of the files. They are not sorted by time.
pub trait Sink {
    /// The sink's own form of a step.
    type Step;
    /// Ends the reading.
    type Error: From<ReadError>;

    /// Comes before the first row of each file, and again after a rotation.
    fn start(&mut self, source: &Source<'_>) -> Result<(), Self::Error>;

    /// Looks a step up, once for each distinct one among some thousand rows.
    fn step(&mut self, step: Step<'_>) -> Self::Step;

    /// Takes a row.
    fn row(&mut self, row: Row<'_, Self::Step>) -> Result<(), Self::Error>;

    /// The format or a split says that a trace is over; it may have had no rows. The cases of a
    /// table, and streams, get no such mark.
    fn end_trace(&mut self, end: TraceEnd<'_>) -> Result<(), Self::Error>;

    /// While following: all that has come is passed on, and nothing more has for this long. It is
    /// called at once, and then twenty times a second.
    fn idle(&mut self, _silence: Duration) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// The file that the next rows are from.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// As the user named it.
    pub file: &'a str,
    /// What a trace stands for.
    pub semantics: Semantics,
    /// Whether rows have times.
    pub timed: bool,
    /// Whether times are seconds, instead of numbers in the log's own unit.
    pub dated: bool,
    /// For Boolean traces, the propositions known so far.
    pub propositions: Option<&'a [&'a str]>,
}

/// What happened in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// One event.
    Event(&'a str),
    /// The propositions that are true.
    True(&'a [&'a str]),
}

/// One step of one trace.
#[derive(Debug)]
pub struct Row<'a, S> {
    /// The case id, or the label of a trace that is known by its place.
    pub case: &'a str,
    /// What [`Sink::step`] gave.
    pub step: &'a S,
    /// When it happened.
    pub time: Option<Time>,
    /// As the user named it.
    pub file: &'a str,
    /// Counts from 1.
    pub line: u64,
}

/// The end of a trace.
#[derive(Clone, Copy, Debug)]
pub struct TraceEnd<'a> {
    /// As in its rows.
    pub case: &'a str,
    /// As the user named it.
    pub file: &'a str,
    /// A line of the trace, which an empty one has too.
    pub line: u64,
    /// For a lasso, the step, from 0, at which its loop starts.
    pub loop_start: Option<usize>,
}

/// Hands the rows of files to a sink. Negative traces are left out.
pub fn stream<S: Sink>(
    paths: &[PathBuf],
    options: &ReadOptions,
    sink: &mut S,
) -> Result<Reading, S::Error> {
    let mut rows = Rows::new(options, sink);
    let outcome = Reader::new(options, &mut rows)?.read_all(paths);
    rows.conclude(outcome.map(|outcome| outcome.reading))
}

/// Like [`stream`], but passes each row on as soon as it is written. A pipe is read to its end; a
/// file is read as it grows, through rotations, until the sink gives an error.
pub fn follow<S: Sink>(
    path: &Path,
    options: &ReadOptions,
    sink: &mut S,
) -> Result<Reading, S::Error> {
    let mut rows = Rows::new(options, sink);
    let mut reader = Reader::new(options, &mut rows)?;
    let rotates = !source::is_stdin(path) && path.is_file();
    let mut result = reader.read(path, true);
    while rotates && result.is_ok() {
        result = reader.read(path, true);
    }
    let outcome = result.and_then(|()| reader.finish());
    rows.conclude(outcome.map(|outcome| outcome.map(|outcome| outcome.reading).unwrap_or_default()))
}

/// The current piece of a case that is being split.
struct Piece {
    label: String,
    number: u64,
    time: Option<Time>,
    line: u64,
}

/// A step as the sink knows it, and whether it starts a trace.
type Known<S> = Option<(<S as Sink>::Step, bool)>;

struct Rows<'a, S: Sink> {
    options: &'a ReadOptions,
    sink: &'a mut S,
    naming: Naming<'a>,
    file: Option<usize>,
    pieces: FxHashMap<String, Piece>,
    failure: Option<S::Error>,
}

impl<'a, S: Sink> Rows<'a, S> {
    fn new(options: &'a ReadOptions, sink: &'a mut S) -> Self {
        let (naming, pieces) = (Naming::new(options), FxHashMap::default());
        Self { options, sink, naming, file: None, pieces, failure: None }
    }

    fn conclude(self, result: Result<Reading, ReadError>) -> Result<Reading, S::Error> {
        self.failure.map_or(Ok(()), Err)?;
        Ok(result?)
    }

    /// Keeps the sink's error, and stops the reader with one of its own.
    fn relay(&mut self, result: Result<(), S::Error>) -> Result<(), ReadError> {
        result.map_err(|error| {
            self.failure = Some(error);
            Problem::Stopped.into()
        })
    }

    fn start(&mut self, batch: &Batch, origin: &Origin) -> Result<(), S::Error> {
        let located = |problem| ReadError::from(problem).in_file(origin.file);
        let timed = !batch.times.values.is_empty();
        self.options.check_split(timed).map_err(located)?;
        let natural =
            if self.options.splits() { Semantics::Complete } else { origin.shape.semantics };
        let (names, _) = naming::filtered(batch, self.options);
        self.sink.start(&Source {
            file: origin.file,
            semantics: collect::semantics(self.options, natural).map_err(located)?,
            timed,
            dated: origin.dated,
            propositions: origin.shape.boolean.then_some(&names),
        })
    }

    fn steps(&mut self, batch: &Batch, origin: &Origin) -> Vec<Known<S>> {
        let options = self.options;
        if origin.shape.boolean {
            let (propositions, valuations) = naming::filtered(batch, options);
            let mut names = Vec::new();
            let known = |step| {
                names.clear();
                names.extend(valuations.true_places(step).map(|place| propositions[place]));
                let starts = names.iter().any(|name| options.starts_trace(name));
                Some((self.sink.step(Step::True(&names)), starts))
            };
            return (0..valuations.len() as u32).map(known).collect();
        }
        let counts = || {
            let mut counts = vec![0; batch.events.len()];
            batch.rows.iter().for_each(|row| counts[row.step as usize] += 1);
            counts
        };
        let names = self.naming.name_all(batch.events.iter(), counts, origin.shape.messages);
        let mut known =
            |name: &str| (self.sink.step(Step::Event(name)), options.starts_trace(name));
        names.iter().map(|name| name.as_deref().map(&mut known)).collect()
    }

    fn pass_on(&mut self, batch: &Batch, origin: &Origin) -> Result<(), S::Error> {
        if self.file.replace(origin.number) != Some(origin.number) {
            self.start(batch, origin)?;
        }
        let (steps, file, splits) = (self.steps(batch, origin), origin.file, self.options.splits());
        let label = |(label, head): (_, &crate::batch::Head)| match head.identity {
            Identity::Negative => None,
            Identity::File => Some(Cow::Owned(format!("{file}{label}"))),
            Identity::Case | Identity::Position => Some(Cow::Borrowed(label)),
        };
        let labels: Vec<Option<Cow<str>>> =
            batch.cases.iter().zip(&batch.heads).map(label).collect();
        let cases: Vec<Option<&str>> = labels.iter().map(Option::as_deref).collect();
        let mut next = 0;
        for end in batch.ends.iter().map(Some).chain([None]) {
            let stop = end.map_or(batch.rows.len(), |end| end.rows);
            for (index, row) in (next..stop).zip(&batch.rows[next..stop]) {
                let (Some(case), Some((step, starts))) =
                    (cases[row.case as usize], &steps[row.step as usize])
                else {
                    continue;
                };
                let time = batch.times.values.get(index).copied();
                let row = Row { case, step, time, file, line: row.line };
                if splits { self.split_row(row, *starts)? } else { self.sink.row(row)? }
            }
            next = stop;
            let Some((end, Some(case))) = end.map(|end| (end, cases[end.case as usize])) else {
                continue;
            };
            let line = batch.heads[end.case as usize].line;
            let end =
                TraceEnd { case, file, line, loop_start: end.loop_start.map(|step| step as usize) };
            match self.pieces.remove(case) {
                Some(piece) => self.sink.end_trace(TraceEnd { case: &piece.label, ..end })?,
                None if splits => {}
                None => self.sink.end_trace(end)?,
            }
        }
        Ok(())
    }

    fn split_row(&mut self, row: Row<'_, S::Step>, starts: bool) -> Result<(), S::Error> {
        let Row { case, time, file, line, .. } = row;
        let piece = |number| Piece { label: format!("{case}#{number}"), number, time, line };
        let Some(current) = self.pieces.get_mut(case) else {
            let first = self.pieces.entry(case.to_owned()).or_insert(piece(1));
            return self.sink.row(Row { case: &first.label, ..row });
        };
        if starts
            || current.time.zip(time).is_some_and(|(from, to)| self.options.is_silence(from, to))
        {
            let ended = std::mem::replace(current, piece(current.number + 1));
            self.sink.end_trace(TraceEnd {
                case: &ended.label,
                file,
                line: ended.line,
                loop_start: None,
            })?;
        }
        (current.time, current.line) = (current.time.max(time), line);
        self.sink.row(Row { case: &current.label, ..row })
    }
}

impl<S: Sink> Consumer for Rows<'_, S> {
    const PATIENCE: usize = 1000;

    fn batch(&mut self, batch: &Batch, origin: &Origin) -> Result<(), ReadError> {
        let result = self.pass_on(batch, origin);
        self.relay(result)
    }

    fn idle(&mut self, silence: Duration) -> Result<(), ReadError> {
        let result = self.sink.idle(silence);
        self.relay(result)
    }
}
