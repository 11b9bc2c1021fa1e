//! Rules of event logs: templates, mining, and selection by description length.

mod library;
mod rule;
mod template;

pub use library::{UnknownTemplate, library};
pub use rule::{Deadline, Example, Rule};
pub use template::{Instance, Span, Template};
