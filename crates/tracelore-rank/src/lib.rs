//! Searching and ranking LTL formulas.
//!
//! A formula is worth stating if it makes the traces cheaper to describe than it costs to write
//! down. [`rank`] finds the best single formulas by that score, and [`learn`] a set of them, each
//! chosen for what it adds. [`thesis`] has the ranking functions of Göbl 2023.
//!
//! ```
//! use tracelore_log::Log;
//! use tracelore_rank::{Options, rank};
//!
//! let runs = ["abcb", "bcab", "cabb", "abab", "bcbc", "cabc"];
//! let log = Log::from_names(runs.repeat(5).iter().map(|run| run.matches(char::is_alphabetic)));
//! let ranking = rank(&log, None, &Options { max_size: Some(5), ..Options::default() })?;
//! assert_eq!(ranking.formulas[0].formula.to_string(), "G(a -> X b)");
//! # Ok::<(), tracelore_rank::Error>(())
//! ```

mod background;
mod block;
mod clauses;
mod contest;
mod corpus;
mod enumerate;
mod learn;
mod local;
mod population;
mod prior;
mod probes;
mod rank;
mod ranking;
mod readable;
mod row;
mod score;
mod term;
#[cfg(test)]
mod tests;
pub mod thesis;
mod word;

use rank::MAX_RANDOM;
use tracelore_log::text::grouped;

pub use background::Background;
pub use enumerate::{Coverage, MAX_SIZE};
pub use learn::learn;
pub use rank::{rank, rank_with_progress};
pub use ranking::{Candidates, CloseCall, Options, Ranked, Ranking, ThesisScore};

/// Why traces have no ranking or no rules.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is nothing to describe.
    #[error("the traces have no steps")]
    NoSteps,
    /// Sets of rules for event logs come from `tracelore_rules`.
    #[error("these are event logs, not Boolean traces")]
    NotBoolean,
    /// The search could not finish that size.
    #[error("the largest size that can be searched is {MAX_SIZE}")]
    SizeLimit,
    /// There would be too many random candidates, or too large ones.
    #[error("the limits for random candidates are {} of size {}", grouped(MAX_RANDOM.0 as u64), MAX_RANDOM.1)]
    RandomLimit,
    /// No formula can reject it and accept all the others.
    #[error("{file}, line {line}: this negative trace cannot be told from a positive one")]
    Inseparable {
        /// Where the negative trace was read.
        file: String,
        /// Counts from 1.
        line: u64,
    },
    /// The thesis's function does not apply.
    #[error(transparent)]
    Unsuited(#[from] thesis::Unsuited),
    /// A formula is too complex to check.
    #[error(transparent)]
    TooLarge(#[from] tracelore_automata::TooLarge),
}
