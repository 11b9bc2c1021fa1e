//! Batches to a log in memory.

use std::path::PathBuf;

use tracelore_log::{CaseId, Letter, Log, LogBuilder, Semantics, text};

use crate::batch::{Batch, Identity};
use crate::formats::waves;
use crate::naming::{self, Naming};
use crate::options::matches_any;
use crate::reader::{Consumer, Origin, Outcome, Reader};
use crate::{Format, Layout, Problem, ReadError, ReadOptions, Reading, Table, limits};

/// Files as a log.
#[derive(Clone, Debug)]
pub struct Input {
    /// The traces.
    pub log: Log,
    /// The negative traces of a `.trace` file, with the same schema.
    pub negatives: Option<Log>,
    /// What a model stores to read a new log the same way, in this format or another.
    pub options: ReadOptions,
    /// How the files were understood.
    pub reading: Reading,
}

/// Reads files, the files in directories, and standard input for `-`, as one log.
pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Input, ReadError> {
    Draft::read(paths, options)?.finish(options)
}

/// A log whose steps are still as they were written: not named, filtered or split.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Draft {
    pub(crate) log: Log,
    pub(crate) negatives: Vec<usize>,
    /// The traces that are known by their place, in order.
    pub(crate) without_id: Vec<usize>,
    pub(crate) messages: bool,
    pub(crate) times_wrap: bool,
    pub(crate) reading: Reading,
}

impl From<Log> for Draft {
    fn from(log: Log) -> Self {
        let (without_id, reading) = ((0..log.trace_count()).collect(), Reading::default());
        Self { log, negatives: Vec::new(), without_id, messages: false, times_wrap: false, reading }
    }
}

impl Draft {
    /// The first half of [`read`].
    pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Self, ReadError> {
        let mut collector = Collector::new(options);
        let outcome = Reader::new(options, &mut collector)?.read_all(paths)?;
        Ok(collector.into_draft(outcome))
    }

    /// The same for a table in memory.
    pub fn of_table(table: &impl Table, options: &ReadOptions) -> Result<Self, ReadError> {
        let mut collector = Collector::new(options);
        let outcome = Reader::new(options, &mut collector)?.read_table(table)?;
        Ok(collector.into_draft(outcome))
    }

    /// The second half of [`read`].
    pub fn finish(self, options: &ReadOptions) -> Result<Input, ReadError> {
        let Self { mut log, negatives, messages, reading, .. } = self;
        let mut naming = Naming::new(options);
        let mut drop = options.drop.clone();
        if !log.alphabet().is_boolean() {
            let steps = log.alphabet().names().to_vec();
            let names =
                naming.name_all(steps.iter().map(String::as_str), || log.letter_counts(), messages);
            if !names.iter().zip(&steps).all(|(name, step)| name.as_deref() == Some(step)) {
                let mut names = names.into_iter();
                log.rename_events(|_| names.next().flatten().map(String::from));
            }
            Problem::check_limit(log.alphabet().len(), limits::EVENT_TYPES, "event types")?;
        } else if reading.layout.format.is_some_and(Format::is_waveform)
            && options.earlier.format.is_none()
        {
            let globs = waves::superfluous(&log);
            log.retain_propositions(|name| !matches_any(&globs, name));
            drop.extend(globs);
        }
        let filtered =
            !(options.keep.is_empty() && options.drop.is_empty() && options.lifecycle.is_empty());
        if filtered && log.alphabet().names().is_empty() {
            return Err(
                Problem::Options("--keep, --drop and --lifecycle leave no events".into()).into()
            );
        }
        let mut negatives = take_negatives(&mut log, &negatives);
        for log in std::iter::once(&mut log).chain(&mut negatives) {
            options.split(log)?;
            log.set_semantics(semantics(options, log.semantics())?);
        }
        let options = ReadOptions {
            layout: Default::default(),
            // Any bytes are text in a legacy encoding, so a new log could not show that it has another.
            earlier: Layout { encoding: None, ..options.layout.clone().or(&reading.layout) },
            transitions: naming.transitions,
            templates: naming.templates,
            drop,
            clock: options.clock.clone().or(reading.clock.clone()),
            reset: options.reset.as_deref().map(waves::with_polarity),
            skip_bad_rows: false,
            ..options.clone()
        };
        Ok(Input { log, negatives, options, reading })
    }
}

/// The semantics that the user chose, or else those that suit the input.
pub(crate) fn semantics(options: &ReadOptions, natural: Semantics) -> Result<Semantics, Problem> {
    match options.semantics {
        Some(Semantics::Lasso) if natural != Semantics::Lasso => Err(Problem::Options(
            "the lasso semantics needs traces with loops, such as `1,0;0,1::1` in a .trace file"
                .into(),
        )),
        chosen => Ok(chosen.unwrap_or(natural)),
    }
}

fn take_negatives(log: &mut Log, negatives: &[usize]) -> Option<Log> {
    negatives.first()?;
    let part = |negative: bool| {
        let indices = (0..log.trace_count())
            .filter(|index| negatives.binary_search(index).is_ok() == negative);
        log.with_traces(indices.map(|index| log.trace(index)), usize::MAX)
    };
    let (positives, negatives) = (part(false), part(true));
    *log = positives;
    Some(negatives)
}

/// Steps go in as they were written, and are named when all are known.
struct Collector<'a> {
    options: &'a ReadOptions,
    builder: LogBuilder,
    file: Option<usize>,
    /// The trace without an id that the next batch of this file may go on with.
    unfinished: Option<CaseId>,
    negatives: Vec<usize>,
    without_id: Vec<usize>,
    /// For each lasso of a table, its rows outside the loop and whether it has any inside.
    stems: Vec<(u32, bool)>,
}

impl<'a> Collector<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        let builder = LogBuilder::default();
        let (negatives, without_id, stems) = Default::default();
        Self { options, builder, file: None, unfinished: None, negatives, without_id, stems }
    }

    fn into_draft(self, outcome: Outcome) -> Draft {
        let Outcome { mut reading, shape, dated, times_wrap } = outcome;
        let Self { builder, negatives, without_id, .. } = self;
        if let Some(decimals) = builder.rounded_to() {
            let decimals = text::counted(decimals.into(), "decimal");
            reading.notes.push(format!("times are rounded to {decimals}, to fit in 18 digits"));
        }
        let log = builder.finish(shape.semantics, dated);
        Draft { log, negatives, without_id, messages: shape.messages, times_wrap, reading }
    }

    fn letters(&mut self, batch: &Batch, origin: &Origin) -> Result<Vec<Letter>, Problem> {
        if !origin.shape.boolean {
            let letters = batch.events.iter().map(|step| self.builder.event(step)).collect();
            let (limit, what) = match origin.shape.messages {
                true => (limits::MESSAGES, "distinct messages after masking"),
                false => (limits::EVENT_TYPES, "event types"),
            };
            Problem::check_limit(self.builder.names().len(), limit, what)?;
            return Ok(letters);
        }
        let (names, valuations) = naming::filtered(batch, self.options);
        let places: Vec<_> = self.builder.propositions(names).into_iter().map(Some).collect();
        Problem::check_limit(self.builder.names().len(), limits::COLUMNS, "propositions")?;
        Ok(valuations.moved(&places).iter().map(|bits| self.builder.valuation(bits)).collect())
    }

    /// The loop of a lasso in a table starts after its unmarked rows. Without a mark it loops whole.
    fn mark_loops(&mut self, batch: &Batch, cases: &[CaseId]) {
        for (row, &is_looping) in batch.rows.iter().zip(&batch.looping) {
            let case = cases[row.case as usize];
            self.stems.resize(self.stems.len().max(case.index() + 1), (0, false));
            let (stem, loops) = &mut self.stems[case.index()];
            (*stem, *loops) = (*stem + u32::from(!is_looping), *loops || is_looping);
            self.builder.set_loop_start(case, if *loops { *stem } else { 0 });
        }
    }

    fn cases(&mut self, batch: &Batch, file: &str) -> Vec<CaseId> {
        let mut cases = Vec::with_capacity(batch.heads.len());
        let mut ends = batch.ends.iter().map(|end| end.case as usize).peekable();
        for (label, head) in batch.cases.iter().zip(&batch.heads) {
            let (builder, line) = (&mut self.builder, head.line);
            let case = match head.identity {
                Identity::Case => builder.case(label, line),
                Identity::File => *self
                    .unfinished
                    .get_or_insert_with(|| builder.new_trace(&format!("{file}{label}"), line)),
                _ => *self.unfinished.get_or_insert_with(|| builder.new_trace(label, line)),
            };
            if head.identity != Identity::Case && self.without_id.last() != Some(&case.index()) {
                self.without_id.push(case.index());
            }
            if head.identity == Identity::Negative && self.negatives.last() != Some(&case.index()) {
                self.negatives.push(case.index());
            }
            if ends.next_if_eq(&cases.len()).is_some() {
                self.unfinished = None;
            }
            cases.push(case);
        }
        cases
    }
}

impl Consumer for Collector<'_> {
    const PATIENCE: usize = usize::MAX;

    fn batch(&mut self, batch: &Batch, origin: &Origin) -> Result<(), ReadError> {
        if self.file.replace(origin.number) != Some(origin.number) {
            self.builder.start_file(origin.file);
            self.unfinished = None;
        }
        let (letters, cases) = (self.letters(batch, origin)?, self.cases(batch, origin.file));
        let step = |row: &crate::batch::Row| {
            (cases[row.case as usize], letters[row.step as usize], row.line)
        };
        self.builder.extend(batch.rows.iter().map(step), &batch.times.values)?;
        self.mark_loops(batch, &cases);
        for end in &batch.ends {
            if let Some(step) = end.loop_start {
                self.builder.set_loop_start(cases[end.case as usize], step);
            }
        }
        Ok(())
    }
}
