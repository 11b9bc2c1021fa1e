//! One module for each family of formats.

pub(crate) mod binary;
pub(crate) mod csv;
pub(crate) mod json;
pub(crate) mod lists;
mod parquet;
pub(crate) mod raw;
pub(crate) mod records;
mod tags;
pub(crate) mod trace;
pub(crate) mod tracers;
pub(crate) mod waves;
mod xes;
mod xlsx;

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::options::NONE;
use crate::pipeline::Parser;
use crate::source::Block;
use crate::{Layout, Problem, ReadError, ReadOptions};

/// A kind of input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A table with commas, semicolons, tabs or bars between its fields.
    Csv,
    /// The XML of IEEE 1849.
    Xes,
    /// One trace per line.
    Lines,
    /// One event per line.
    Events,
    /// One event per line, with `--` after each trace.
    Texada,
    /// The Boolean traces and lassos of flie, Scarlet and Bolt.
    Trace,
    /// JSON Lines, or an array of objects.
    Json,
    /// An Apache Parquet table.
    Parquet,
    /// An Excel workbook.
    Xlsx,
    /// Lines of free text.
    Raw,
    /// The output of `strace`.
    Strace,
    /// The text output of ftrace and `trace-cmd report`.
    Ftrace,
    /// The output of `candump`.
    Candump,
    /// Chrome's trace events.
    Chrome,
    /// OpenTelemetry spans as OTLP JSON.
    Otlp,
    /// A value change dump.
    Vcd,
    /// GTKWave's compressed waveforms.
    Fst,
}

const NAMES: [(&str, Format); 21] = [
    ("csv", Format::Csv),
    ("xes", Format::Xes),
    ("lines", Format::Lines),
    ("events", Format::Events),
    ("texada", Format::Texada),
    ("trace", Format::Trace),
    ("json", Format::Json),
    ("parquet", Format::Parquet),
    ("xlsx", Format::Xlsx),
    ("raw", Format::Raw),
    ("strace", Format::Strace),
    ("ftrace", Format::Ftrace),
    ("candump", Format::Candump),
    ("chrome", Format::Chrome),
    ("otlp", Format::Otlp),
    ("vcd", Format::Vcd),
    ("fst", Format::Fst),
    ("tsv", Format::Csv),
    ("jsonl", Format::Json),
    ("ndjson", Format::Json),
    ("log", Format::Raw),
];

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES.iter().find(|(_, format)| format == self).map_or("", |(name, _)| name))
    }
}

impl FromStr for Format {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let found = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|&(_, format)| format).ok_or_else(|| {
            let names = itertools::join(NAMES.map(|(name, _)| name), ", ");
            Problem::Options(format!("the formats are {names}"))
        })
    }
}

/// A parser that has seen the start of its file, and what it found there.
pub(crate) struct Opened {
    pub parser: Box<dyn Parser>,
    pub layout: Layout,
    pub notes: Vec<String>,
    pub case_hints: Vec<raw::CaseHint>,
}

impl Opened {
    fn new(parser: impl Parser + 'static, layout: Layout) -> Self {
        Self { parser: Box::new(parser), layout, notes: Vec::new(), case_hints: Vec::new() }
    }
}

impl Format {
    pub(crate) fn is_waveform(self) -> bool {
        matches!(self, Format::Vcd | Format::Fst)
    }

    /// Refuses an option that this format would have to ignore.
    pub fn check(self, options: &ReadOptions) -> Result<(), Problem> {
        let layout = &options.layout;
        let has_columns = matches!(
            self,
            Format::Csv | Format::Xes | Format::Json | Format::Parquet | Format::Xlsx
        );
        let has_ids = !matches!(self, Format::Xes | Format::Lines | Format::Texada | Format::Trace);
        let names = |column: &Option<String>| column.as_ref().is_some_and(|name| name != NONE);
        let samples = options.earlier.format.is_some() || self.is_waveform();
        let unsuited = [
            ("--case", names(&layout.case) && !has_columns && self != Format::Raw),
            ("--case none", layout.case.as_deref() == Some(NONE) && !has_ids),
            ("--event", !layout.event.is_empty() && !has_columns),
            ("--time", names(&layout.time) && !has_columns),
            ("--pattern", layout.pattern.is_some() && self != Format::Raw),
            ("--sheet", layout.sheet.is_some() && self != Format::Xlsx),
            ("--clock", options.clock.is_some() && !samples),
            ("--signals", !options.signals.is_empty() && !samples),
            ("--reset", options.reset.is_some() && !samples),
        ];
        unsuited.into_iter().find(|&(_, given)| given).map_or(Ok(()), |(option, _)| {
            Err(Problem::Options(format!(
                "{option} does not apply to the format `{self}`; --format names another"
            )))
        })
    }

    /// Sets up the parser of a text format, which may take a header off the first block.
    pub(crate) fn open(self, head: &mut Block, options: &ReadOptions) -> Result<Opened, ReadError> {
        Ok(match self {
            Format::Csv => csv::open(head, options)?,
            Format::Xes => xes::open(options),
            Format::Lines => Opened::new(lists::TracePerLine::new(head), Layout::default()),
            Format::Events => Opened::new(lists::EventPerLine, Layout::default()),
            Format::Texada => Opened::new(lists::Texada::new(head), Layout::default()),
            Format::Trace => Opened::new(trace::TraceFile::default(), Layout::default()),
            Format::Json | Format::Chrome | Format::Otlp => json::open(self, head, options)?,
            Format::Raw => raw::open(head, options)?,
            Format::Strace | Format::Ftrace | Format::Candump => tracers::open(self),
            Format::Vcd => Opened::new(waves::vcd::Vcd::new(options), Layout::default()),
            Format::Parquet | Format::Xlsx | Format::Fst => {
                return Err(Problem::malformed(format!("this is not a {self} file")).into());
            }
        })
    }
}
