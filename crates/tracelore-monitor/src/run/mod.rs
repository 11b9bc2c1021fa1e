//! Running checks over the steps of a trace.

pub mod automata;
pub mod case;
mod echo;
pub mod learned;
pub mod moment;
mod sequence;
pub mod timed;
pub mod violation;

/// How often a long trace looks for an interrupt.
pub const CHECKPOINT_STEPS: usize = 1 << 12;
