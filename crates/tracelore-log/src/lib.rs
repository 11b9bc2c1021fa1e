//! Event logs, Boolean traces and lassos in memory, as columns.
//!
//! Every step is a [`Letter`] of an [`Alphabet`]. In an event log a letter is an event type; in a
//! Boolean trace it is a set of true propositions. One representation lets every later stage
//! treat both alike.
//!
//! ```
//! use tracelore_log::Log;
//!
//! let log = Log::from_names([["open", "read", "close"], ["open", "close", "exit"]]);
//! assert_eq!((log.trace_count(), log.trace(1).place(0).line), (2, 2));
//! assert_eq!(log.alphabet().label(log.trace(1).letters()[2]), "exit");
//! ```

mod align;
mod alphabet;
mod arrange;
mod builder;
mod edit;
pub mod interrupt;
mod log;
mod names;
mod rounds;
mod sample;
mod semantics;
pub mod text;
mod ticks;
mod time;
mod valuations;
mod variants;

pub use align::SchemaError;
pub use alphabet::{Alphabet, Letter};
pub use builder::{BuildError, CaseId, LogBuilder};
pub use log::{Log, Place, Schema, Trace};
pub use names::Names;
pub use rounds::{Part, Parts, PartsError, Round};
pub use sample::Sample;
pub use semantics::Semantics;
pub use time::{Clock, Time};
pub use valuations::Valuations;
pub use variants::Variant;
