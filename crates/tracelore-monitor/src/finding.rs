//! What a check reports.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;
use tracelore_logic::Formula;

/// An endless stream may bring new events for ever, and each is a rule of its own.
const MAX_TOTALS: usize = 10_000;

/// What kind of check raised a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// An event type that training never showed.
    UnseenEvent,
    /// A rule in LTL: listed, rare, or the user's.
    Rule,
    /// How often events happen.
    Count,
    /// What a rule asked for did not come in time.
    Deadline,
    /// An event came again too soon, too late or not at all.
    Period,
    /// An order of events that training never showed.
    Sequence,
    /// An event came too soon or too late after another.
    Delay,
    /// No violation: something that was still owed when a stream ended.
    Open,
}

/// A step of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Trigger {
    /// Within the trace, from 1.
    pub position: u64,
    /// As the user named it.
    pub file: String,
    /// Within the file, from 1.
    pub line: u64,
    /// Its event, if the checks know it by name.
    pub event: Option<String>,
}

/// Something wrong with a trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The trace's case id.
    pub case: String,
    /// The step that broke the rule, from 1: the last one if the end of the trace did, the trigger
    /// if a deadline passed, and 0 in an empty trace.
    pub position: u64,
    /// The step's file, as the user named it.
    pub file: String,
    /// The step's line, from 1.
    pub line: u64,
    /// When the step happened: RFC 3339 in UTC, the time since a simulation or a machine started,
    /// or the log's own number.
    pub time: Option<String>,
    /// What kind of check raised it.
    pub kind: Kind,
    /// An id in the model, or the user's rule as written.
    pub rule: String,
    /// The rule, what was expected and what was seen, as one text.
    pub message: String,
    /// The rule in English.
    pub text: String,
    /// The rule in LTL, untimed, if LTL can state it.
    pub formula: Option<Formula>,
    /// What would have passed.
    pub expected: String,
    /// What happened instead.
    pub seen: String,
    /// What training showed.
    pub evidence: Option<String>,
    /// Whether the end of the trace broke the rule, and not the step at `position`.
    pub at_end: bool,
    /// The step that brought the rule into force.
    pub trigger: Option<Trigger>,
    /// The ids of other checks that the same step broke.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// How long an open obligation has waited: in seconds, the log's own unit, or steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<f64>,
    /// The trace's index, when a whole log was checked.
    #[serde(skip)]
    pub trace: Option<usize>,
    /// What the rest of the log adds, when a whole one was checked.
    #[serde(skip)]
    pub sequel: Option<Sequel>,
    /// For a deadline, the steps of the trace that had come when it passed.
    #[serde(skip)]
    pub(crate) noticed: Option<usize>,
    /// How telling it is: higher for a plainer kind of check, and for more evidence.
    #[serde(skip)]
    pub weight: f64,
}

/// What was not yet known when a finding became certain. It prints as a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sequel {
    /// The trace went on after the deadline: its next step and the delay to that, in words.
    WentOn(String),
    /// No step came after the deadline: the last step before it, in words.
    Stopped(String),
    /// The trace lacks its start or its end, and lies so near the log's that it may be cut off.
    MayBeCut,
}

impl Sequel {
    /// The word that leads from a finding to it.
    pub fn link(&self) -> &'static str {
        if *self == Self::MayBeCut { "but" } else { "then" }
    }
}

impl fmt::Display for Sequel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WentOn(step) => f.write_str(step),
            Self::Stopped(step) => write!(f, "the trace stops; its last step is {step}"),
            Self::MayBeCut => {
                f.write_str("the trace is at an edge of the log, which may have cut it off")
            }
        }
    }
}

/// The findings of one rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleTotal {
    /// An id in the model, or the user's rule as written.
    pub rule: String,
    /// The rule in English. A check on several events has a sentence for each.
    pub text: String,
    /// How many findings it had.
    pub findings: u64,
}

/// What a check has seen so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The traces started.
    pub traces: u64,
    /// Those with a finding.
    pub flagged_traces: u64,
    /// The steps checked.
    pub events: u64,
    /// The findings.
    pub findings: u64,
    /// By their text.
    by_rule: IndexMap<String, RuleTotal>,
}

impl Summary {
    pub(crate) fn count(&mut self, Finding { rule, text, .. }: &Finding) {
        self.findings += 1;
        if let Some(total) = self.by_rule.get_mut(text) {
            total.findings += 1;
        } else if self.by_rule.len() < MAX_TOTALS {
            let total = RuleTotal { rule: rule.clone(), text: text.clone(), findings: 1 };
            self.by_rule.insert(text.clone(), total);
        }
    }

    /// The first 10,000 rules to have findings, those with the most first.
    pub fn by_rule(&self) -> Vec<&RuleTotal> {
        let mut totals: Vec<_> = self.by_rule.values().collect();
        totals.sort_by_key(|total| std::cmp::Reverse(total.findings));
        totals
    }
}
