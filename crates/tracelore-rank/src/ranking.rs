//! What is asked of a ranking, and what it answers.

use std::time::Duration;

use serde::Serialize;
use tracelore_logic::Formula;

use crate::thesis::{Simplicity, Specificity};
use crate::{Background, Coverage};

/// What to rank, and how long to search.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many formulas to list.
    pub top: usize,
    /// Where they come from.
    pub candidates: Candidates,
    /// Search every formula up to this size, and no larger one.
    pub max_size: Option<usize>,
    /// Search ever larger formulas until this time has passed.
    pub time_limit: Option<Duration>,
    /// The background; by default the one that describes the traces in fewer bits.
    pub background: Option<Background>,
    /// With this or `specificity`, the order is that of the thesis's score.
    pub simplicity: Option<Simplicity>,
    /// With this or `simplicity`, the order is that of the thesis's score.
    pub specificity: Option<Specificity>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            top: 10,
            candidates: Candidates::Search,
            max_size: None,
            time_limit: None,
            background: None,
            simplicity: None,
            specificity: None,
        }
    }
}

/// The formulas that are ranked.
#[derive(Clone, Debug)]
pub enum Candidates {
    /// All of them, smallest first.
    Search,
    /// Random formulas and their subformulas, as in the thesis.
    Random {
        /// How many are drawn.
        count: usize,
        /// The same seed gives the same formulas.
        seed: u64,
    },
    /// These, as they are written.
    Given(Vec<Formula>),
}

/// Formulas that hold, best first. No two are equivalent.
#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The formulas.
    pub formulas: Vec<Ranked>,
    /// What their savings are counted against.
    pub background: Background,
    /// How far the search went, if there was one.
    pub search: Option<Coverage>,
    /// Present when the evidence hardly separates the first two.
    pub close_call: Option<CloseCall>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

/// A formula that every trace satisfies.
#[derive(Clone, Debug, Serialize)]
pub struct Ranked {
    /// What it says.
    pub formula: Formula,
    /// What it says, in English.
    pub text: String,
    /// The bits that it saves, less its own. At 0 or below the evidence is too thin.
    pub bits: f64,
    /// Present when one of the thesis's functions is chosen.
    #[serde(flatten)]
    pub thesis: Option<ThesisScore>,
}

/// The thesis's −log2 values: lower is better, and JSON has null for an infinite one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ThesisScore {
    /// The sum of the other two.
    pub score: f64,
    /// Of the formula's size.
    pub simplicity: f64,
    /// Of its number of models.
    pub specificity: f64,
}

/// A trace that would decide between the first two formulas.
#[derive(Clone, Debug, Serialize)]
pub struct CloseCall {
    /// Its steps, such as `{a} {} ({b}) for ever`.
    pub trace: String,
    /// Which of the two it satisfies: 1 or 2.
    pub satisfies: usize,
}
