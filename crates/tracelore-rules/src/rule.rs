//! A rule of the list that people read, with its evidence.

use serde::{Deserialize, Serialize};
use tracelore_logic::Formula;

/// A listed rule.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// `R1`, `R2`, … by rank in its model.
    pub id: String,
    /// What it says, untimed; `None` where LTL cannot say it. It may be a long conjunction.
    pub formula: Option<Formula>,
    /// What it says, in English.
    pub text: String,
    /// The bits that it saves given the rules before it, less its own cost. At 0 or below the
    /// rule holds, but the evidence is too thin.
    pub bits: f64,
    /// The training traces that trigger it; on a stream, the triggers.
    pub triggers: u64,
    /// How many of those break it.
    pub violations: u64,
    /// The usual range of its delay, in seconds or the log's own unit.
    pub delay: Option<[f64; 2]>,
    /// The range of each mode of the delay, where it has more than one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub delay_modes: Vec<[f64; 2]>,
    /// On a stream, how soon a response is due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Deadline>,
    /// The name of its library template, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The events in each slot of its template.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub binding: Vec<Vec<String>>,
    /// The delays seen, as `(from, to, count)`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub histogram: Vec<(f64, f64, u64)>,
    /// A stretch of a training trace that triggers and satisfies it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

impl Rule {
    /// Whether it holds, but saves no more than it costs to write down.
    pub fn is_thin(&self) -> bool {
        self.bits <= 0.0
    }
}

/// How soon after its trigger a response must come, ends included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deadline {
    /// In seconds, or the log's own unit.
    Time(f64),
    /// In steps.
    Steps(u64),
}

/// A stretch of a trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    /// The trace's case id.
    pub case: String,
    /// The position of the first step shown, from 1.
    pub position: u64,
    /// The steps.
    pub events: Vec<String>,
}
