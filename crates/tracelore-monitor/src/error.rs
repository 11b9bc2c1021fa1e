//! Why a check cannot run.

use tracelore_automata::TooLarge;
use tracelore_log::Semantics;

/// Checks or rules that cannot run, or not on this input.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// A rule's automaton would be too large.
    #[error("cannot check `{rule}`")]
    TooLarge {
        /// Its id or its text.
        rule: String,
        /// The limit that it passes.
        source: TooLarge,
    },
    /// A rule cannot be read.
    #[error(transparent)]
    Rule(#[from] crate::RuleError),
    /// A model's checks contradict themselves.
    #[error("the model's checks are damaged: {0}")]
    Damaged(String),
    /// Event logs and Boolean traces do not share models.
    #[error("the model was learned from {}", if *.boolean { "Boolean traces, but the input is an event log" } else { "an event log, but the input holds Boolean traces" })]
    OtherKind {
        /// Whether the model is of Boolean traces.
        boolean: bool,
    },
    /// A time condition has no times to go by.
    #[error(
        "`{0}` needs times, and the input has none; name their column with --time, or count steps, as in `F[0,10 steps]`"
    )]
    NoTimes(String),
    /// A time condition means nothing under these semantics.
    #[error("`{0}` has a time condition, which cannot be checked under the {1} semantics")]
    TimedSemantics(String, Semantics),
    /// A lasso has no verdict until all of it is known.
    #[error("lassos cannot be checked one step at a time; leave out --follow")]
    LiveLassos,
}
