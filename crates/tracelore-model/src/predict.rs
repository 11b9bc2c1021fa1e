//! What a model expects to come next in each trace of a log.

use serde::Serialize;
use tracelore_log::{Letter, Log, Trace, interrupt::checkpoint};
use tracelore_timing::{Forecaster, Next};

use crate::Model;

/// Which predictions are made, and how much each says.
#[derive(Clone, Copy, Debug, Default)]
pub struct PredictOptions {
    /// After every event, not only after the last of each trace.
    pub each: bool,
    /// Also give each event's probability of coming next within this time, in seconds or the log's
    /// own unit.
    pub within: Option<f64>,
    /// The most events in a prediction; by default all.
    pub top: Option<usize>,
}

/// [`PredictOptions::within`] has no times to go by.
#[derive(Debug, thiserror::Error)]
#[error("the model's log had no times")]
pub struct NoTimes;

/// What may come after one step.
#[derive(Clone, Debug, Serialize)]
pub struct Prediction<'a> {
    /// The step's file, as the user named it.
    pub file: &'a str,
    /// The step's line, from 1.
    #[serde(skip)]
    pub line: u64,
    /// The trace's case id.
    pub case: &'a str,
    /// The step's place in its trace, from 1.
    pub position: usize,
    /// The step, in the log's alphabet.
    #[serde(skip)]
    pub letter: Letter,
    /// Likeliest first.
    pub next: Vec<Outcome<'a>>,
}

/// One thing that may come next.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Outcome<'a> {
    /// The event, its probability and its delay.
    #[serde(flatten)]
    pub next: Next<'a>,
    /// If [`PredictOptions::within`] is set, what [`Next::probability_within`] gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Option<f64>>,
}

/// The predictions for a log, made as they are taken.
pub struct Predictions<'a> {
    forecaster: Forecaster<'a>,
    log: &'a Log,
    options: PredictOptions,
    lacks_times: bool,
}

impl Model {
    /// Says what comes next in each trace, and when.
    pub fn predict<'a>(
        &'a self,
        log: &'a Log,
        options: PredictOptions,
    ) -> Result<Predictions<'a>, NoTimes> {
        if options.within.is_some() && self.clock.is_none() {
            return Err(NoTimes);
        }
        let forecaster = self.timing.predictor.for_schema(log.schema());
        let lacks_times = self.clock.is_some() && forecaster.clock().is_none();
        Ok(Predictions { forecaster, log, options, lacks_times })
    }
}

impl<'a> Predictions<'a> {
    /// In the order of the log.
    pub fn iter(&self) -> impl Iterator<Item = Prediction<'a>> {
        self.log.traces().flat_map(|trace| self.of_trace(trace))
    }

    /// What the user should know about them.
    pub fn notes(&self) -> Vec<String> {
        let note =
            "the log lacks times of the model's kind, so only the order of its events is used";
        Vec::from_iter(self.lacks_times.then(|| note.to_owned()))
    }

    fn of_trace(&self, trace: Trace<'a>) -> impl Iterator<Item = Prediction<'a>> {
        let PredictOptions { each, within, top } = self.options;
        let first = if each { 0 } else { trace.len().saturating_sub(1) };
        let outcome = move |next: Next<'a>| Outcome {
            next,
            within: within.map(|limit| next.probability_within(limit)),
        };
        (first..).zip(self.forecaster.starting_at(trace, first)).map(move |(step, forecast)| {
            checkpoint();
            let place = trace.place(step);
            Prediction {
                file: place.file,
                line: place.line,
                case: trace.case(),
                position: step + 1,
                letter: trace.letters()[step],
                next: forecast.iter().take(top.unwrap_or(usize::MAX)).map(outcome).collect(),
            }
        })
    }
}
