//! Rules of event logs: templates, mining, and selection by description length.

mod learn;
mod library;
mod rule;
mod template;

pub use learn::{Evidence, Learned, Measure, learn};
pub use library::{UnknownTemplate, library};
pub use rule::{Deadline, Example, Rule};
pub use template::{Instance, Span, Template};
