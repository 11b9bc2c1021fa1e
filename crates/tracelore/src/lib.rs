//! Learns the rules that a system's traces follow, checks new traces, and predicts what comes next.

#[cfg(feature = "cli")]
pub mod cli;

pub use {
    tracelore_automata as automata, tracelore_log as log, tracelore_logic as logic,
    tracelore_model as model, tracelore_monitor as monitor, tracelore_rank as rank,
    tracelore_read as read, tracelore_report as report, tracelore_rules as rules,
    tracelore_timing as timing,
};
