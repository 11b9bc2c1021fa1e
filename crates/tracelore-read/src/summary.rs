//! An input in figures.

use std::collections::BTreeMap;

use serde::Serialize;
use tracelore_log::{Log, Semantics};

use crate::{CaseHint, Format, Input};

/// How an input was understood.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The number of files.
    pub files: usize,
    /// The format of the first.
    pub format: Option<Format>,
    /// Where case ids were found.
    pub case: Option<String>,
    /// Where event names were found.
    pub event: Vec<String>,
    /// Where times were found.
    pub time: Option<String>,
    /// The kind of the times, in words.
    pub times: Option<String>,
    /// What a trace stands for.
    pub semantics: Semantics,
    /// Whether a step is a set of propositions.
    pub boolean: bool,
    /// The number of traces, without negative ones.
    pub traces: usize,
    /// The number of negative traces.
    pub negative_traces: usize,
    /// The number of steps.
    pub events: usize,
    /// The steps of the shortest, the median and the longest trace.
    pub lengths: Option<[usize; 3]>,
    /// The earliest and the latest time, as `convert` writes them.
    pub span: Option<[String; 2]>,
    /// From the one to the other, in seconds or the log's own unit.
    pub duration: Option<f64>,
    /// The steps that have the time of the one before them in their trace.
    pub ties: usize,
    /// How many bad rows were skipped.
    pub skipped_rows: u64,
    /// For a raw log, what may pick out its cases.
    pub case_hints: Vec<CaseHint>,
    /// How often each event happens, or each proposition is true.
    pub event_types: BTreeMap<String, u64>,
}

impl Input {
    /// The input in figures.
    pub fn summary(&self) -> Summary {
        let (log, layout) = (&self.log, self.reading.layout.clone());
        let mut lengths: Vec<u32> = log.traces().map(|trace| trace.len() as u32).collect();
        let ranks = [0, lengths.len() / 2, lengths.len().saturating_sub(1)];
        let lengths = (!lengths.is_empty())
            .then(|| ranks.map(|rank| *lengths.select_nth_unstable(rank).1 as usize));
        let times = || log.traces().filter_map(|trace| trace.times());
        let ends = times().filter_map(|times| Some((*times.first()?, *times.last()?)));
        let span = self.written_clock().zip(ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))));
        let ties = |times: &[i64]| times.windows(2).filter(|pair| pair[0] == pair[1]).count();
        Summary {
            files: self.reading.files,
            format: layout.format,
            case: layout.case,
            event: layout.event,
            time: layout.time.filter(|_| log.clock().is_some()),
            times: self.reading.times.clone(),
            semantics: log.semantics(),
            boolean: log.alphabet().is_boolean(),
            traces: log.trace_count(),
            negative_traces: self.negatives.as_ref().map_or(0, Log::trace_count),
            events: log.event_count(),
            lengths,
            span: span
                .map(|(clock, (first, last))| [first, last].map(|ticks| clock.format_time(ticks))),
            duration: span.map(|(clock, (first, last))| clock.time(last).since(clock.time(first))),
            ties: times().map(ties).sum(),
            skipped_rows: self.reading.skipped_rows,
            case_hints: self.reading.case_hints.clone(),
            event_types: log.alphabet().names().iter().cloned().zip(log.name_counts()).collect(),
        }
    }
}
