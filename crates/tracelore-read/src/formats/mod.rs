//! One module for each family of formats.

pub(crate) mod csv;
pub(crate) mod lists;
mod records;
pub(crate) mod trace;
mod xes;

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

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
}

impl Opened {
    fn new(parser: impl Parser + 'static, layout: Layout) -> Self {
        Self { parser: Box::new(parser), layout, notes: Vec::new() }
    }
}

impl Format {
    /// Sets up the parser of a text format, which may take a header off the first block.
    pub(crate) fn open(self, head: &mut Block, options: &ReadOptions) -> Result<Opened, ReadError> {
        Ok(match self {
            Format::Csv => csv::open(head, options)?,
            Format::Xes => xes::open(options),
            Format::Lines => Opened::new(lists::TracePerLine::new(head), Layout::default()),
            Format::Events => Opened::new(lists::EventPerLine, Layout::default()),
            Format::Texada => Opened::new(lists::Texada::new(head), Layout::default()),
            Format::Trace => Opened::new(trace::TraceFile::default(), Layout::default()),
            _ => return Err(Problem::malformed(format!("this is not a {self} file")).into()),
        })
    }
}
