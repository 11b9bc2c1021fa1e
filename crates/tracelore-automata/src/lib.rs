//! Formulas to automata; counting, sampling and equivalence on them.

mod dfa;
mod ltlf;
mod machine;
mod watch;

pub use dfa::{Dfa, MAX_STATES, State, TooLarge, Verdict};
pub use machine::{Class, Machine};
pub use watch::{Step, Watch};
