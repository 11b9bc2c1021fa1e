//! Rules of event logs: templates, mining, and selection by description length.

mod learn;
mod library;
mod mine;
mod rule;
mod stake;
mod template;

pub use learn::{Evidence, Learned, Measure, learn};
pub use library::{UnknownTemplate, library};
pub use mine::{Counterexample, MineError, MineOptions, Mined, Open, Query, mine};
pub use rule::{Deadline, Example, Rule};
pub use template::{Instance, Span, Template};
