//! Who showed what. A fact with one witness would be news to a model learned without that witness,
//! so one pass gives every model of a leave-one-out cross-validation.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use tracelore_log::Trace;

use super::calibrate::FOLDS;

/// What cross-validation leaves out at a time: a case, or a block of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness(pub u64);

impl Witness {
    /// Stands for two or more.
    pub const SEVERAL: Self = Self(u64::MAX);

    pub fn fold(self) -> usize {
        (self.0 % FOLDS as u64) as usize
    }

    #[inline]
    pub fn join(&mut self, other: Self) {
        if *self != other {
            *self = Self::SEVERAL;
        }
    }
}

/// The witnesses of a trace's steps.
#[derive(Clone, Copy)]
pub struct Witnesses {
    first: u64,
    /// Blocks per step, in units of 2^-32.
    pace: u64,
}

impl Witnesses {
    pub fn of(trace: Trace<'_>, is_stream: bool) -> Self {
        // Traces known by their line share ids across files, so the content counts too.
        let content = FxBuildHasher.hash_one(
            trace
                .letters()
                .iter()
                .fold(0u64, |hash, letter| hash.wrapping_mul(31).wrapping_add(letter.0.into())),
        );
        let pace = if is_stream { ((FOLDS as u64) << 32) / (trace.len() as u64 + 1) } else { 0 };
        Self { first: (trace.case_hash() ^ content) >> 1, pace }
    }

    #[inline]
    pub fn at(self, step: usize) -> Witness {
        Witness(self.first + ((step as u64 * self.pace) >> 32))
    }
}

/// How often something was seen, and by whom.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sightings {
    pub times: u64,
    pub witness: Witness,
}

impl Sightings {
    pub const NONE: Self = Self { times: 0, witness: Witness::SEVERAL };

    pub fn one(witness: Witness) -> Self {
        Self { times: 1, witness }
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        if self.times == 0 {
            self.witness = other.witness;
        } else if other.times > 0 {
            self.witness.join(other.witness);
        }
        self.times += other.times;
    }

    pub fn has_one_witness(self) -> bool {
        self.witness != Witness::SEVERAL
    }
}

/// The largest value, and the largest without its witness.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Record {
    pub best: i64,
    pub runner_up: i64,
    holder: Witness,
}

impl Record {
    pub const NONE: Self = Self { best: i64::MIN, runner_up: i64::MIN, holder: Witness::SEVERAL };

    #[inline]
    pub fn add(&mut self, value: i64, witness: Witness) {
        if value > self.runner_up {
            self.merge(Self { best: value, runner_up: i64::MIN, holder: witness });
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        if other.best > self.best {
            std::mem::swap(self, &mut other);
        }
        let rival = if other.holder == self.holder { other.runner_up } else { other.best };
        self.runner_up = self.runner_up.max(rival);
    }

    /// Whether a value was the record holder's, and beats all that other witnesses showed.
    #[inline]
    pub fn stands_out(&self, value: i64) -> bool {
        value > self.runner_up && self.runner_up != i64::MIN
    }
}
