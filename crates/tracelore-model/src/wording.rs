//! A model in words, the same in the terminal, the report and a notebook.

use tracelore_log::text::{counted, grouped};
use tracelore_log::{Clock, Semantics};
use tracelore_rules::{Deadline, Rule};
use tracelore_timing::Bounds;

use crate::Model;

impl Model {
    /// What it was learned from, and how much its rules explain.
    pub fn headline(&self) -> String {
        let (training, types) = (&self.training, self.training.event_types.len() as u64);
        let size = match self.boolean {
            true => format!(
                "{} over {}",
                counted(training.events, "step"),
                counted(types, "proposition")
            ),
            false => format!("{} of {}", counted(training.events, "event"), counted(types, "type")),
        };
        let traces =
            counted(training.traces, if self.counts_triggers() { "stream" } else { "trace" });
        let solid = self.rules.iter().filter(|rule| !rule.is_thin());
        let count = solid.clone().count() as u64;
        // Counts and periods are scored in codes of their own, so their bits do not add up with these.
        let bits: f64 = solid.filter(|rule| rule.formula.is_some()).map(|rule| rule.bits).sum();
        let found = match count {
            0 => "No rule saves more bits than it costs to write down".to_owned(),
            _ if bits == 0.0 => format!("{} about counts or periods", counted(count, "rule")),
            _ if self.baseline_bits > 0.0 => {
                let share = (100.0 * bits / self.baseline_bits).min(100.0);
                format!("With {}, their description is {share:.0}% shorter", counted(count, "rule"))
            }
            _ => format!(
                "With {}, their description is {} shorter",
                counted(count, "rule"),
                counted(bits as u64, "bit")
            ),
        };
        format!("{traces}, {size}. {found}.")
    }

    /// Whether evidence is counted by trigger, as on a stream, instead of by trace.
    pub fn counts_triggers(&self) -> bool {
        self.semantics == Semantics::Existential && (!self.boolean || self.training.traces == 1)
    }

    /// How often a rule was triggered and broken.
    pub fn evidence(&self, rule: &Rule) -> String {
        let (triggered, broken) = match self.counts_triggers() {
            true => (
                format!("triggered {}", counted(rule.triggers, "time")),
                counted(rule.violations, "time"),
            ),
            false => (
                format!("triggered in {}", counted(rule.triggers, "trace")),
                format!("in {}", grouped(rule.violations)),
            ),
        };
        if rule.violations == 0 {
            format!("{triggered}, never broken")
        } else {
            format!("{triggered}, broken {broken}")
        }
    }

    /// How soon a rule is met, where it is about a delay: `within 2 min to 3 h`.
    pub fn delay(&self, rule: &Rule) -> Option<String> {
        let clock = self.clock.unwrap_or(Clock { dated: false, decimals: 0 });
        let gap = if let [[_, end], [start, _]] = rule.delay_modes[..] {
            Some([end, start])
        } else {
            None
        };
        let usual = rule
            .delay
            .map(|[low, high]| format!("within {}", Bounds { low, high, gap }.text(clock)));
        let deadline = rule.deadline.map(|deadline| match deadline {
            Deadline::Time(time) => clock.format_delay(time),
            Deadline::Steps(steps) => counted(steps, "step"),
        });
        match (usual, deadline) {
            (Some(usual), Some(deadline)) => Some(format!("{usual}, at the latest {deadline}")),
            (None, Some(deadline)) => Some(format!("within {deadline}")),
            (usual, None) => usual,
        }
    }

    /// The rules and the rest of what `learn` reports, as JSON.
    pub fn summary(&self) -> serde_json::Value {
        serde_json::json!({
            "rules": self.rules,
            "semantics": self.semantics,
            "false_alarm_rate": self.checks.false_alarm_rate(),
            "calibration": self.checks.calibration(),
            "patterns": self.timing.patterns,
            "traces": self.training.traces,
            "events": self.training.events,
            "baseline_bits": self.baseline_bits,
        })
    }

    /// What a rule is worth.
    pub fn worth(rule: &Rule) -> String {
        match rule.is_thin() {
            true => "holds, but the evidence is too thin".to_owned(),
            false => format!("saves {}", counted(rule.bits.ceil() as u64, "bit")),
        }
    }
}
