//! A whole model: learning it, using it on new logs, its file, and exports.

mod census;
mod check;
mod export;
mod file;
mod learn;
mod predict;
mod wording;

use serde::{Deserialize, Serialize};
use tracelore_log::{Clock, Semantics};
use tracelore_monitor::Checks;
use tracelore_read::ReadOptions;
use tracelore_rules::Rule;
use tracelore_timing::Timing;

pub use census::{Census, Training};
pub use check::CheckOptions;
pub use export::{Export, Exported};
pub use file::{FileError, write_atomically};
pub use learn::{LearnError, LearnOptions};
pub use predict::{NoTimes, Outcome, PredictOptions, Prediction, Predictions};

/// All that was learned from a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// What a trace stands for.
    pub semantics: Semantics,
    /// Whether a step is a set of propositions instead of exactly one event.
    pub boolean: bool,
    /// What times mean, if the log had them.
    pub clock: Option<Clock>,
    /// The log that it was learned from.
    pub training: Training,
    /// The bits that the log takes with no rules; 0 where that is not measured.
    pub baseline_bits: f64,
    /// The list that people read, best first.
    pub rules: Vec<Rule>,
    /// What comes when: timed patterns, automata, and the predictor.
    pub timing: Timing,
    /// What `check` runs.
    pub checks: Checks,
    /// How to read a new log the same way.
    pub reading: ReadOptions,
}
