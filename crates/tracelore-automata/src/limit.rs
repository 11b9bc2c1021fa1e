//! The limits that turn a blow-up into a quick refusal.

use tracelore_log::text::grouped;

/// The most states that a construction may reach.
pub(crate) const MAX_STATES: usize = 100_000;

/// A construction would pass a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the automaton would pass the limit of {} {what}", grouped(*limit as u64))]
pub struct TooLarge {
    /// What there would be too many of.
    pub what: &'static str,
    /// How many are allowed.
    pub limit: usize,
}

/// Refuses a count above its limit.
pub(crate) fn within(count: usize, limit: usize, what: &'static str) -> Result<(), TooLarge> {
    if count > limit { Err(TooLarge { what, limit }) } else { Ok(()) }
}
