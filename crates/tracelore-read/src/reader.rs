//! Files, one after another, to settled batches.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tracelore_log::Semantics;

use crate::batch::{Batch, Skipped};
use crate::formats::{binary, json};
use crate::pipeline::{Feed, Pipeline, Receiver};
use crate::time::Calendar;
use crate::{CaseHint, Layout, Problem, ReadError, ReadOptions, detect, source};

/// How the input was understood.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Reading {
    /// The number of files.
    pub files: usize,
    /// The format and columns of the first.
    pub layout: Layout,
    /// The kind of its times, in words.
    pub times: Option<String>,
    /// Whether times count from a moment that the log does not give.
    pub relative_times: bool,
    /// The clock of a waveform, if it was found by its name.
    pub clock: Option<String>,
    /// How many bad rows were skipped.
    pub skipped_rows: u64,
    /// For a raw log, what may pick out its cases.
    #[serde(skip)]
    pub case_hints: Vec<CaseHint>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// What is the same for all batches of one input.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub semantics: Semantics,
    pub boolean: bool,
    pub messages: bool,
}

/// The file that a batch is from.
pub(crate) struct Origin<'a> {
    pub file: &'a str,
    /// Differs for each file that is opened, even under one name.
    pub number: usize,
    pub shape: Shape,
    pub dated: bool,
}

/// What takes settled batches: the builder of a log, or a stream.
pub(crate) trait Consumer {
    /// How many batches may wait for a later date to tell the order of day, month and year.
    const PATIENCE: usize;

    fn batch(&mut self, batch: &Batch, origin: &Origin) -> Result<(), ReadError>;

    fn idle(&mut self, _silence: Duration) -> Result<(), ReadError> {
        Ok(())
    }
}

pub(crate) struct Reader<'a, C> {
    options: &'a ReadOptions,
    consumer: &'a mut C,
    calendar: Calendar,
    /// Batches with dates in doubt and all after them, each with the number of its file.
    waiting: Vec<(Batch, usize)>,
    files: Vec<String>,
    shape: Option<Shape>,
    skipped: Skipped,
    reading: Reading,
}

/// What is known once everything is read.
pub(crate) struct Outcome {
    pub reading: Reading,
    pub shape: Shape,
    pub dated: bool,
    pub times_wrap: bool,
}

impl<'a, C: Consumer> Reader<'a, C> {
    pub fn new(options: &'a ReadOptions, consumer: &'a mut C) -> Result<Self, ReadError> {
        Ok(Self {
            options,
            consumer,
            calendar: Calendar::new(options)?,
            waiting: Vec::new(),
            files: Vec::new(),
            shape: None,
            skipped: Skipped::default(),
            reading: Reading::default(),
        })
    }

    pub fn read_all(mut self, paths: &[PathBuf]) -> Result<Outcome, ReadError> {
        for path in source::files(paths)? {
            self.read(&path, false)?;
        }
        self.finish()?.ok_or_else(|| match paths {
            [only] => ReadError::from(Problem::Empty).in_file(&only.to_string_lossy()),
            _ => Problem::Empty.into(),
        })
    }

    pub fn read_table(mut self, table: &impl crate::Table) -> Result<Outcome, ReadError> {
        self.files.push(table.name().to_owned());
        let layout = crate::table::read(table, self.options, &mut self);
        self.reading.layout = layout.map_err(|error| error.in_file(table.name()))?;
        self.finish()?.ok_or_else(|| ReadError::from(Problem::Empty).in_file(table.name()))
    }

    pub fn read(&mut self, path: &Path, live: bool) -> Result<(), ReadError> {
        let name = path.to_string_lossy();
        self.files.push(name.to_string());
        self.read_file(path, live).map_err(|error| error.in_file(&name))
    }

    fn read_file(&mut self, path: &Path, live: bool) -> Result<(), ReadError> {
        let options = self.options;
        let batch = Batch::new(options);
        let mut bytes = source::open(path, live)?;
        // A live input is text, and waiting here for its first bytes would hold up the ticks.
        if !live {
            let magic;
            (magic, bytes) = source::peek(bytes)?;
            if let Some(format) = binary::format_of(&magic)? {
                format.check(options)?;
                let mut rows = binary::Rows { batch, receiver: self };
                let layout = binary::read(format, path, bytes, options, &mut rows)?;
                if self.reading.layout.format.is_none() {
                    self.reading.layout = layout;
                }
                return Ok(());
            }
        }
        let encoding = options.layout.encoding.as_deref();
        let feed = Feed { blocks: source::blocks(bytes, encoding, live)?, live };
        let mut head = feed.head(self, |text| json::lacks_first_record(text, options))?;
        if head.last && head.text.trim().is_empty() {
            return Ok(());
        } else if head.text.bytes().take(16).any(|byte| byte == 0) {
            return Err(Problem::Encoding.into());
        }
        let format =
            options.layout.format.unwrap_or_else(|| detect::text_format(path, &head, options));
        format.check(options)?;
        let opened = format.open(&mut head, options)?;
        if self.reading.layout.format.is_none() {
            self.reading.layout = Layout { format: Some(format), ..opened.layout };
            self.reading.case_hints = opened.case_hints;
            self.reading.notes = opened.notes;
        }
        Pipeline::new(opened.parser, batch, self).run(head, &feed)
    }

    fn check_shape(&mut self, batch: &Batch) -> Result<Shape, Problem> {
        let semantics = batch.traits.semantics.unwrap_or(Semantics::Complete);
        let boolean = batch.propositions.is_some();
        let shape = Shape { semantics, boolean, messages: batch.traits.messages };
        let first = *self.shape.get_or_insert(shape);
        let describe = |shape: Shape| match shape {
            Shape { messages: true, .. } if first.messages != batch.traits.messages => "free text",
            Shape { semantics: Semantics::Lasso, .. } => "lassos",
            Shape { boolean: true, semantics: Semantics::Complete, .. } => "Boolean traces",
            Shape { boolean: true, .. } => "a Boolean stream",
            Shape { semantics: Semantics::Complete, .. } => "cases of events",
            Shape { .. } => "a stream of events without cases",
        };
        if shape == first {
            return Ok(shape);
        }
        let (here, before) = (describe(shape), describe(first));
        Err(Problem::Malformed(format!(
            "this file holds {here}, but an earlier one holds {before}"
        )))
    }

    fn pass_on(&mut self, batch: &mut Batch, number: usize, shape: Shape) -> Result<(), ReadError> {
        let file = &self.files[number];
        let settled = self.calendar.settle(&mut batch.times);
        let origin = Origin { file, number, shape, dated: self.calendar.is_dated() };
        let passed = settled.and_then(|()| self.consumer.batch(batch, &origin));
        passed.map_err(|error| error.in_file(file))
    }

    fn refuse_doubt(&self) -> Result<(), ReadError> {
        match self.waiting.first().zip(self.calendar.doubt()) {
            Some(((_, number), doubt)) => Err(doubt.in_file(&self.files[*number])),
            None => Ok(()),
        }
    }

    /// Nothing if there were no traces.
    pub fn finish(self) -> Result<Option<Outcome>, ReadError> {
        self.refuse_doubt()?;
        let Some(shape) = self.shape else {
            let no_case = (self.skipped.without_case.count > 0)
                .then(|| Problem::Options("no line matches --case".into()).into());
            return self.skipped.first.or(no_case).map_or(Ok(None), Err);
        };
        let mut reading = self.reading;
        reading.files = self.files.len();
        reading.layout.time_format = self.calendar.findings().map(str::to_owned);
        reading.times = self.calendar.describe();
        reading.relative_times = self.calendar.is_relative();
        reading.skipped_rows = self.skipped.count;
        reading.notes.extend(self.skipped.notes());
        let (dated, times_wrap) = (self.calendar.is_dated(), self.calendar.times_wrap());
        Ok(Some(Outcome { reading, shape, dated, times_wrap }))
    }
}

impl<C: Consumer> Receiver for Reader<'_, C> {
    fn batch(&mut self, batch: &mut Batch) -> Result<(), ReadError> {
        let number = self.files.len() - 1;
        self.skipped.merge(std::mem::take(&mut batch.skipped), &self.files[number]);
        if number == 0 {
            self.reading.notes.append(&mut batch.notes);
            self.reading.clock = self.reading.clock.take().or(batch.clock.take());
        }
        if !batch.heads.is_empty() {
            let shape = self.check_shape(batch)?;
            self.calendar.observe(&batch.times)?;
            if self.calendar.doubt().is_some() {
                self.waiting.push((batch.take(), number));
                return if self.waiting.len() > C::PATIENCE { self.refuse_doubt() } else { Ok(()) };
            }
            for (mut earlier, number) in std::mem::take(&mut self.waiting) {
                self.pass_on(&mut earlier, number, shape)?;
            }
            self.pass_on(batch, number, shape)?;
        }
        batch.clear();
        Ok(())
    }

    fn idle(&mut self, silence: Duration) -> Result<(), ReadError> {
        if silence >= source::TICK {
            self.refuse_doubt()?;
        }
        self.consumer.idle(silence)
    }
}
