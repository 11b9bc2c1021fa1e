//! How to read a log.

use serde::{Deserialize, Serialize};
use tracelore_log::Semantics;

use crate::Format;

/// The value of `case` or `time` that says to do without.
pub(crate) const NONE: &str = "none";

/// Where things are in a file. What is left out is found from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(about = None, long_about = None))]
pub struct Layout {
    /// csv, xes, json, parquet, xlsx, lines, events, texada, trace, raw, strace, ftrace, candump,
    /// chrome, otlp, vcd or fst; by default found from the file.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FORMAT", help_heading = "Input"))]
    pub format: Option<Format>,
    /// The text encoding, such as windows-1252; by default UTF-8, or what a byte-order mark says.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = "Input"))]
    pub encoding: Option<String>,
    /// The column of case ids, a regular expression in a raw log, or `none` for one stream.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = "Input"))]
    pub case: Option<String>,
    /// The column of event names; several are joined with `+`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = "Input"))]
    pub event: Vec<String>,
    /// The column of times, or `none`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = "Input"))]
    pub time: Option<String>,
    /// dmy, mdy, ymd, the unit of numbers (s, ms, us, ns, number), or a layout such as
    /// '%d/%m/%Y %H:%M'.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FORMAT", help_heading = "Input"))]
    pub time_format: Option<String>,
    /// Read lines by a regular expression with the groups `event` or `message`, `case` and `time`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "REGEX", help_heading = "Input"))]
    pub pattern: Option<String>,
    /// The sheet of a workbook; by default the one that looks most like a log.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = "Input"))]
    pub sheet: Option<String>,
}

/// Whether lifecycle transitions are part of event names, as in `Review+start`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transitions {
    /// All are.
    Named,
    /// All but this one are.
    NamedExcept(String),
    /// None is.
    Ignored,
}

/// How to read a log. The default finds everything from the files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "clap", command(about = None, long_about = None))]
pub struct ReadOptions {
    /// What the user said about these files. A file that does not fit is an error.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub layout: Layout,
    /// How an earlier log was laid out. It is followed as far as it fits.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub earlier: Layout,
    /// Keep only the events or propositions that match; may be repeated.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Filters"))]
    pub keep: Vec<String>,
    /// Drop the events or propositions that match; may be repeated.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Filters"))]
    pub drop: Vec<String>,
    /// Keep only these lifecycle transitions, such as `complete`, and events that have none.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Filters")
    )]
    pub lifecycle: Vec<String>,
    /// By default transitions are named if there is more than one.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub transitions: Option<Transitions>,
    /// Start a new trace after a longer silence, such as 30s. A number is seconds, or the log's
    /// own unit.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "DURATION", help_heading = "Filters"))]
    #[cfg_attr(feature = "clap", arg(value_parser = crate::parse_duration))]
    pub split_gap: Option<f64>,
    /// Start a new trace at each event that matches; may be repeated.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Filters"))]
    pub split_at: Vec<String>,
    /// Count the rows that cannot be read, instead of stopping at the first.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Input"))]
    pub skip_bad_rows: bool,
    /// Sample at the rising edges of this signal; '!clk' for falling edges.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIGNAL", help_heading = "Waveforms"))]
    pub clock: Option<String>,
    /// The signals to sample; by default all.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "GLOBS", value_delimiter = ',', help_heading = "Waveforms")
    )]
    pub signals: Vec<String>,
    /// Skip the edges at which this signal is high; '!resetn' for low.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIGNAL", help_heading = "Waveforms"))]
    pub reset: Option<String>,
    /// What a trace stands for: complete, existential, universal or lasso.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Input"))]
    pub semantics: Option<Semantics>,
    /// The message templates of a raw log. They are mined if there are none.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub templates: Vec<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn or<T: Default + PartialEq + Clone>(given: T, stored: &T) -> T {
    if is_default(&given) { stored.clone() } else { given }
}

impl Layout {
    /// For a format whose parts are fixed.
    pub(crate) fn named(case: Option<&str>, event: &str, time: &str) -> Layout {
        let (case, time) = (case.map(str::to_owned), Some(time.to_owned()));
        Layout { case, event: vec![event.to_owned()], time, ..Layout::default() }
    }

    /// This layout, with its gaps filled from another.
    pub(crate) fn or(self, other: &Layout) -> Layout {
        Layout {
            format: or(self.format, &other.format),
            encoding: or(self.encoding, &other.encoding),
            case: or(self.case, &other.case),
            event: or(self.event, &other.event),
            time: or(self.time, &other.time),
            time_format: or(self.time_format, &other.time_format),
            pattern: or(self.pattern, &other.pattern),
            sheet: or(self.sheet, &other.sheet),
        }
    }
}

impl ReadOptions {
    /// These options, with their gaps filled from those that a model stored.
    pub fn or(self, stored: &ReadOptions) -> ReadOptions {
        ReadOptions {
            layout: self.layout.or(&stored.layout),
            earlier: self.earlier.or(&stored.earlier),
            keep: or(self.keep, &stored.keep),
            drop: or(self.drop, &stored.drop),
            lifecycle: or(self.lifecycle, &stored.lifecycle),
            transitions: or(self.transitions, &stored.transitions),
            split_gap: or(self.split_gap, &stored.split_gap),
            split_at: or(self.split_at, &stored.split_at),
            skip_bad_rows: self.skip_bad_rows || stored.skip_bad_rows,
            clock: or(self.clock, &stored.clock),
            signals: or(self.signals, &stored.signals),
            reset: or(self.reset, &stored.reset),
            semantics: or(self.semantics, &stored.semantics),
            templates: or(self.templates, &stored.templates),
        }
    }

    /// Whether the user, now or for the earlier log, said to do without a column.
    pub(crate) fn omits(&self, column: impl Fn(&Layout) -> &Option<String>) -> bool {
        column(&self.layout)
            .as_ref()
            .or(column(&self.earlier).as_ref())
            .is_some_and(|name| name == NONE)
    }

    /// Whether `keep` and `drop` let an event or proposition through, under any of its names.
    pub fn admits(&self, names: &[&str]) -> bool {
        let listed = |globs| names.iter().any(|name| matches_any(globs, name));
        (self.keep.is_empty() || listed(&self.keep)) && !listed(&self.drop)
    }
}

pub(crate) fn matches_any(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| match glob.contains(['*', '?']) {
        true => wildmatch::WildMatch::new(glob).matches(name),
        false => glob == name,
    })
}
