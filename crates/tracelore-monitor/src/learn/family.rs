//! The families of checks. Calibration gives each one a level: at level 1 all of its checks run
//! at their tightest, and each higher level asks for more evidence or allows a wider margin.

use std::ops::{Index, IndexMut, RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::checks::Relation;

/// Checks that are calibrated together. The earlier ones explain a fault better, so they have the
/// first claim on the false alarms allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Events,
    Rules,
    EarlyRepeat,
    Crowding,
    LateRepeat,
    LateAnswer,
    Requires,
    Excludes,
    AtMostAsOften,
    Fewest,
    Most,
    Sums,
    Follows,
    LeadsTo,
    RulesOut,
    RepeatsAfter,
    Endings,
    NextEvent,
    NewPairs,
    NewTriples,
    NewRuns,
    NewShare,
    Excess,
    LateNeighbour,
    EarlyNeighbour,
    EarlyAnswer,
}

pub const FAMILIES: usize = Family::EarlyAnswer as usize + 1;

/// The families that limit how many sequences are new.
pub const NOVELTY: RangeInclusive<usize> = Family::NewPairs as usize..=Family::NewShare as usize;

impl From<Relation> for Family {
    fn from(relation: Relation) -> Self {
        match relation {
            Relation::Requires => Self::Requires,
            Relation::Excludes => Self::Excludes,
            Relation::AtMostAsOften => Self::AtMostAsOften,
            Relation::Follows => Self::Follows,
            Relation::LeadsTo => Self::LeadsTo,
            Relation::RulesOut => Self::RulesOut,
            Relation::RepeatsAfter => Self::RepeatsAfter,
        }
    }
}

/// A level for each family: the one it runs at, or the highest at which it flags a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Levels(pub [u8; FAMILIES]);

/// The level of a family that does not run.
pub const OFF: u8 = u8::MAX;

impl Levels {
    /// Notes that a family flags the trace up to this level.
    #[inline]
    pub fn raise(&mut self, family: Family, level: u8) {
        self[family] = self[family].max(level);
    }

    /// Whether the family runs a check that has this much evidence.
    pub fn admits(&self, family: Family, evidence: u64) -> bool {
        evidence_level(evidence) >= self[family]
    }

    /// The family's rung on a ladder of margins, unless it is past the top.
    pub fn rung<T: Copy>(&self, family: Family, ladder: &[T]) -> Option<T> {
        ladder.get(usize::from(self[family]) - 1).copied()
    }

    /// Whether checks at these levels flag a trace with those scores.
    pub fn flags(&self, scores: &Levels) -> bool {
        self.0.iter().zip(scores.0).fold(false, |any, (&level, score)| any | (score >= level))
    }
}

impl Index<Family> for Levels {
    type Output = u8;

    fn index(&self, family: Family) -> &u8 {
        &self.0[family as usize]
    }
}

impl IndexMut<Family> for Levels {
    fn index_mut(&mut self, family: Family) -> &mut u8 {
        &mut self.0[family as usize]
    }
}

/// Each level asks for twice the evidence.
pub fn evidence_level(evidence: u64) -> u8 {
    (u64::BITS - evidence.leading_zeros()) as u8
}

/// How many rungs of a ladder, from the bottom, are passed.
#[inline]
pub fn rungs_passed<T: Copy>(ladder: &[T], passes: impl Fn(T) -> bool) -> u8 {
    ladder.iter().take_while(|&&rung| passes(rung)).count() as u8
}
