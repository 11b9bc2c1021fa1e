//! Learns the rules that a system's traces follow, checks new traces, and predicts what comes next.
//!
//! [`read::read`] turns files into a [`log::Log`], and [`model::Model`] holds all that is learned
//! from one.
//!
//! ```
//! use tracelore::{log::Log, model::Model, monitor::Checker};
//!
//! let run = |reads: usize| [vec!["open"], vec!["read"; 1 + reads % 4], vec!["close"]].concat();
//! let model = Model::learn(&Log::from_names((0..200).map(run)), Default::default())?;
//! assert!(model.rules.iter().any(|rule| rule.text == r#"Every trace starts with "open"."#));
//!
//! let new = Log::from_names([vec!["open", "read", "close"], vec!["open", "read"]]);
//! let findings = Checker::calibrated(&model.checks, new.schema())?.check(&new).findings;
//! assert!(!findings.is_empty() && findings.iter().all(|finding| finding.case == "2"));
//!
//! let forecaster = model.timing.predictor.for_schema(new.schema());
//! assert_eq!(forecaster.after_each(new.trace(0)).next().unwrap()[0].event, Some("read"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
pub mod cli;

pub use {
    tracelore_automata as automata, tracelore_log as log, tracelore_logic as logic,
    tracelore_model as model, tracelore_monitor as monitor, tracelore_rank as rank,
    tracelore_read as read, tracelore_report as report, tracelore_rules as rules,
    tracelore_timing as timing,
};
