//! Checking a new log against a model.

use tracelore_log::{Log, Schema};
use tracelore_monitor::{CheckError, Checker, Report};

use crate::Model;

/// Which of a model's checks run, and which violations are findings.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckOptions {
    /// Exactly the listed rules, exceptions and all, instead of the calibrated checks.
    pub listed: bool,
    /// Every violation, also where several have one cause.
    pub all: bool,
}

impl Model {
    /// What the calibrated checks find in a log.
    pub fn check(&self, log: &Log) -> Result<Report, CheckError> {
        Ok(self.checker(log.schema(), CheckOptions::default())?.check(log))
    }

    /// Whether a log of cases is, by its size, the training log, and nobody said that it has faults.
    pub fn took_as_normal(&self, log: &Log) -> bool {
        let size = (log.trace_count() as u64, log.event_count() as u64);
        size == (self.training.traces, self.training.events)
            && !(self.boolean || self.counts_triggers())
            && self.checks.calibration().faulty.is_none()
    }

    /// The checks, ready for any number of logs of one kind, or for a live
    /// [`Monitor`](tracelore_monitor::Monitor).
    pub fn checker(&self, schema: &Schema, options: CheckOptions) -> Result<Checker, CheckError> {
        let checker = match options.listed {
            true => Checker::listed(&self.rules, &self.checks, schema)?,
            false => Checker::calibrated(&self.checks, schema)?,
        };
        Ok(if options.all { checker.with_every_violation() } else { checker })
    }
}
