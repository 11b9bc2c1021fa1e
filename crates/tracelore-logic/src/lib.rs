//! LTL formulas: parsing, printing, evaluation, English and SystemVerilog.
//!
//! ```
//! use tracelore_log::Log;
//! use tracelore_logic::Formula;
//!
//! let response: Formula = "[](request -> <>reply)".parse()?;
//! assert_eq!(response.to_string(), "G(request -> F reply)");
//!
//! let log = Log::from_names([["request", "reply"], ["reply", "request"]]);
//! assert!(response.holds_on(log.alphabet(), log.trace(0)));
//! assert!(!response.holds_on(log.alphabet(), log.trace(1)));
//! # Ok::<(), tracelore_logic::ParseError>(())
//! ```

mod claim;
mod english;
mod evaluate;
mod formula;
mod parse;
mod print;
mod signal;
mod sva;

pub use formula::{Binary, Formula, Node, NodeId, Unary};
pub use parse::{MAX_NESTING, MAX_SIZE, ParseError};
pub use signal::Signal;
pub use sva::{NotAName, Sva};
