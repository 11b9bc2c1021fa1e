//! The options that say how to read input files.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use tracelore_log::Semantics;
use tracelore_read::{Format, Input, Layout, ReadOptions, parse_duration};

use super::output::note;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct InputArgs {
    /// Files or directories, plain or compressed with gzip or zstd; `-` is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// csv, xes, json, parquet, xlsx, lines, events, texada, trace, raw, strace, ftrace, candump,
    /// chrome, otlp, vcd or fst [default: found from the file]
    #[arg(long, help_heading = "Input")]
    format: Option<Format>,
    /// The column of case ids, a regular expression in a raw log, or `none` for one stream
    #[arg(long, value_name = "COL", help_heading = "Input")]
    case: Option<String>,
    /// The column of event names; repeat it to join columns
    #[arg(long, value_name = "COL", help_heading = "Input")]
    event: Vec<String>,
    /// The column of times, or `none`
    #[arg(long, value_name = "COL", help_heading = "Input")]
    time: Option<String>,
    /// dmy, mdy, the unit of numbers (s, ms, us, ns, number), or a layout such as '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT", help_heading = "Input")]
    time_format: Option<String>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    encoding: Option<String>,
    /// The sheet of a workbook [default: the first with an event column]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    sheet: Option<String>,
    /// Read lines by a regular expression with the groups `event` or `message`, `case` and `time`
    #[arg(long, value_name = "REGEX", help_heading = "Input")]
    pattern: Option<String>,
    /// Count the rows that cannot be read, instead of stopping at the first
    #[arg(long, help_heading = "Input")]
    skip_bad_rows: bool,
    /// What a trace stands for: complete, existential, universal or lasso
    #[arg(long, help_heading = "Input")]
    pub semantics: Option<Semantics>,
    /// Keep only the events that match; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    keep: Vec<String>,
    /// Drop the events that match; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    drop: Vec<String>,
    /// Keep only these lifecycle transitions, such as `complete`
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Filters")]
    lifecycle: Vec<String>,
    /// Start a new trace after a longer silence, such as 30s
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help_heading = "Filters")]
    split_gap: Option<f64>,
    /// Start a new trace at each event that matches; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    split_at: Vec<String>,
    /// Sample at the rising edges of this signal; '!clk' for falling edges
    #[arg(long, value_name = "SIGNAL", help_heading = "Waveforms")]
    clock: Option<String>,
    /// The signals to sample [default: all that change]
    #[arg(long, value_name = "GLOBS", value_delimiter = ',', help_heading = "Waveforms")]
    signals: Vec<String>,
    /// Skip the edges at which this signal is high; '!resetn' for low
    #[arg(long, value_name = "SIGNAL", help_heading = "Waveforms")]
    reset: Option<String>,
}

impl InputArgs {
    /// The files; standard input if none is named and it is not a terminal.
    pub fn paths(&self) -> anyhow::Result<Vec<PathBuf>> {
        if !self.files.is_empty() {
            return Ok(self.files.clone());
        }
        anyhow::ensure!(!stdin().is_terminal(), "name an input file, or `-` for standard input");
        Ok(vec!["-".into()])
    }

    /// The options given, with their gaps filled from those that a model stored.
    pub fn options(&self, stored: Option<&ReadOptions>) -> ReadOptions {
        let layout = Layout {
            format: self.format,
            encoding: self.encoding.clone(),
            case: self.case.clone(),
            event: self.event.clone(),
            time: self.time.clone(),
            time_format: self.time_format.clone(),
            pattern: self.pattern.clone(),
            sheet: self.sheet.clone(),
        };
        let given = ReadOptions {
            layout,
            keep: self.keep.clone(),
            drop: self.drop.clone(),
            lifecycle: self.lifecycle.clone(),
            split_gap: self.split_gap,
            split_at: self.split_at.clone(),
            skip_bad_rows: self.skip_bad_rows,
            clock: self.clock.clone(),
            signals: self.signals.clone(),
            reset: self.reset.clone(),
            semantics: self.semantics,
            ..ReadOptions::default()
        };
        given.or(stored.unwrap_or(&ReadOptions::default()))
    }

    /// Reads the files, and passes the reader's notes on to the user.
    pub fn read(&self, stored: Option<&ReadOptions>) -> anyhow::Result<Input> {
        let input = tracelore_read::read(&self.paths()?, &self.options(stored))?;
        input.reading.notes.iter().for_each(note);
        Ok(input)
    }
}
