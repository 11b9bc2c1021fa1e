//! The learned checks, as a model file stores them: by name, each with its id and its evidence.

use serde::{Deserialize, Serialize};
use tracelore_log::{Clock, Semantics};
use tracelore_logic::Formula;
use tracelore_rules::Deadline;

use crate::Calibration;

/// What a monitor checks, learned from normal traces and calibrated on them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    pub(crate) calibration: Calibration,
    pub(crate) semantics: Semantics,
    pub(crate) clock: Option<Clock>,
    pub(crate) boolean: bool,
    /// The event types of the normal traces.
    pub(crate) events: Vec<String>,
    pub(crate) flag_unseen_events: bool,
    /// The longest delay between two neighbours in a trace.
    pub(crate) longest_pause: Option<f64>,
    pub(crate) rules: Vec<RuleCheck>,
    pub(crate) relations: Vec<RelationCheck>,
    pub(crate) counts: Vec<CountCheck>,
    pub(crate) sums: Vec<SumCheck>,
    pub(crate) delays: Vec<DelayCheck>,
    pub(crate) periods: Vec<DelayCheck>,
    pub(crate) novelty: Vec<NoveltyCheck>,
    pub(crate) contexts: Vec<Context>,
}

impl Checks {
    /// How often the checks should flag normal data, and how that was measured.
    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// The share of normal traces, or of a stream's events, that the checks should flag.
    pub fn false_alarm_rate(&self) -> f64 {
        self.calibration.rate
    }

    /// How long a listed rule may stay unmet, if that is checked. No training trace took longer.
    pub fn deadline(&self, rule_id: &str) -> Option<Deadline> {
        let limit = self.rules.iter().find(|rule| rule.id == rule_id)?.delay?.high?;
        Some(if self.clock.is_some() {
            Deadline::Time(limit)
        } else {
            Deadline::Steps(limit as u64)
        })
    }
}

/// A listed rule that no normal trace broke.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RuleCheck {
    pub id: String,
    pub formula: Formula,
    pub text: String,
    pub triggers: u64,
    /// From a trigger until the rule is met; in steps without a clock.
    pub delay: Option<Limits>,
}

/// What an event says about another one in its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    /// The other happens too.
    Requires,
    /// The other does not happen.
    Excludes,
    /// The other happens at least as often.
    AtMostAsOften,
    /// The other came before.
    Follows,
    /// The other comes later.
    LeadsTo,
    /// The other does not come later.
    RulesOut,
    /// The other comes between any two of the event.
    RepeatsAfter,
}

impl Relation {
    pub const ALL: [Self; 7] = [
        Self::Requires,
        Self::Excludes,
        Self::AtMostAsOften,
        Self::Follows,
        Self::LeadsTo,
        Self::RulesOut,
        Self::RepeatsAfter,
    ];
}

/// One relation of an event to each of some others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RelationCheck {
    pub id: String,
    pub event: String,
    pub relation: Relation,
    pub others: Vec<String>,
    /// The training traces that triggered it.
    pub traces: u64,
    /// What it saves, if that earns it a place in the list of rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<f64>,
}

/// How often an event happens in a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CountCheck {
    pub id: String,
    pub event: String,
    /// Whether a trace must have it. The bounds are for the traces that do.
    pub required: bool,
    pub min: u64,
    pub max: Option<u64>,
    pub traces: u64,
    /// What it saves, if that earns it a place in the list of rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<f64>,
}

/// A weighted sum of counts that is the same in every trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SumCheck {
    pub id: String,
    pub terms: Vec<(i8, String)>,
    pub total: i8,
    pub traces: u64,
    /// What it saves, if that earns it a place in the list of rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<f64>,
}

/// The delay from one event to its neighbour, or to the next of its own type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DelayCheck {
    pub id: String,
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub limits: Limits,
    /// The least time for two repeats. An extra event shows in it even where jitter is wide, because a
    /// late event and the early one after it cancel out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low_for_two: Option<f64>,
    /// What it saves, if that earns it a place in the list of rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<f64>,
}

/// Where a delay raises an alarm, and what training showed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub seen: [f64; 2],
    pub times: u64,
}

/// A limit on the sequences of one length that training never showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NoveltyCheck {
    pub id: String,
    pub length: usize,
    pub alarm: NoveltyAlarm,
}

/// How much novelty raises an alarm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NoveltyAlarm {
    /// So many different ones in a [`Frame`](crate::window::Frame).
    Burst(u32),
    /// So many percent of a whole trace's steps.
    Percent(u32),
}

/// A node of the trie of sequences. `None` is the start or the end of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Context {
    /// Present if any other next event is a finding by itself, and not only counted as novelty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub after: Vec<Option<String>>,
    pub next: Vec<Option<String>>,
    pub times: u64,
}
