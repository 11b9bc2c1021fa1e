//! Running checks over events, calibrating them, and explaining findings.
//!
//! [`Checks::learn`] draws checks from normal traces. A [`Checker`] makes them, or a user's own
//! rules, ready to run: on a whole log, or in a [`Monitor`] that takes one event at a time.
//!
//! ```
//! use tracelore_log::Log;
//! use tracelore_monitor::{Bounds, Checker, Checks, Event, Monitor};
//!
//! let normal = Log::from_names(vec![["open", "read", "close"]; 50]);
//! let checks = Checks::learn(&normal, &[], Default::default())?;
//! let checker = Checker::calibrated(&checks, normal.schema())?;
//!
//! let report = checker.check(&Log::from_names([["open", "read"]]));
//! assert_eq!(report.findings[0].expected, r#""close" exactly once"#);
//!
//! let mut monitor = Monitor::new(checker, Bounds::default())?;
//! let symbol = &monitor.checker().event("read");
//! monitor.push(Event { case: "job 7", symbol, time: None, line: 1 });
//! assert_eq!(monitor.findings()[0].text, r#""read" comes only after "open"."#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod checks;
mod error;
mod explain;
mod finding;
mod learn;
mod monitor;
mod report;
mod run;
mod spec;
mod whole;
mod window;
mod wording;

pub use checker::Checker;
pub use checks::Checks;
pub use error::CheckError;
pub use finding::{Finding, Kind, RuleTotal, Sequel, Summary, Trigger};
pub use learn::{Allowance, Calibration, Observe, Rehearse};
pub use monitor::{Bounds, Event, Losses, Monitor};
pub use report::{Cause, Report};
pub use run::moment::Symbol;
pub use spec::{LineError, RuleError, UserRule};
pub use whole::check;
