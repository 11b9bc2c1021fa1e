//! Running checks over the steps of a trace.

pub mod automata;
pub mod case;
mod echo;
pub mod learned;
pub mod moment;
mod sequence;
pub mod timed;
pub mod violation;
