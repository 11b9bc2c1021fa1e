//! What a check reports.

use indexmap::IndexMap;
use serde::Serialize;
use tracelore_logic::Formula;

/// What kind of check raised a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    /// How telling it is: higher for a plainer kind of check, and for more evidence.
    #[serde(skip)]
    pub weight: f64,
}

/// The findings of one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RuleTotal {
    /// An id in the model, or the user's rule as written.
    pub rule: String,
    /// The rule in English, as in its first finding.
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
    by_rule: IndexMap<String, RuleTotal>,
}

impl Summary {
    pub(crate) fn count(&mut self, finding: &Finding) {
        if let Some(total) = self.by_rule.get_mut(&finding.rule) {
            total.findings += 1;
        } else {
            let total =
                RuleTotal { rule: finding.rule.clone(), text: finding.text.clone(), findings: 1 };
            self.by_rule.insert(finding.rule.clone(), total);
        }
    }

    /// The number of findings.
    pub fn findings(&self) -> u64 {
        self.by_rule.values().map(|total| total.findings).sum()
    }

    /// The rules with findings, most first.
    pub fn by_rule(&self) -> Vec<&RuleTotal> {
        let mut totals: Vec<_> = self.by_rule.values().collect();
        totals.sort_by_key(|total| std::cmp::Reverse(total.findings));
        totals
    }
}
