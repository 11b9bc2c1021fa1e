//! One step of 512 traces, as one vector register.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// The machine words in a row.
pub const WORDS: usize = 8;
/// The bits in a row.
pub const LANES: usize = 64 * WORDS;

/// One bit for each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub struct Row(pub [u64; WORDS]);

/// Compiles a function once for each vector width, and picks one when the program runs.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt"
        ))]
        $function
    };
}
pub(crate) use vectorised;

impl Row {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([!0; WORDS]);

    #[inline(always)]
    pub fn zip(mut self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..WORDS {
            self.0[word] = combine(self.0[word], other.0[word]);
        }
        self
    }

    pub fn set(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn covers(self, lanes: Self) -> bool {
        (lanes & !self).is_empty()
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The lower and the upper half, exchanged.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        let [a, b, c, d, e, f, g, h] = self.0;
        Self([e, f, g, h, a, b, c, d])
    }

    /// Each word rotated.
    #[inline(always)]
    pub fn rotated(self, by: u32) -> Self {
        self.zip(self, |word, _| word.rotate_left(by))
    }

    /// This row in the given lanes, the other one elsewhere.
    #[inline(always)]
    pub fn where_else(self, lanes: Self, other: Self) -> Self {
        self & lanes | other & !lanes
    }

    /// The carry into each lane when two rows are added as 512-bit numbers.
    #[inline(always)]
    pub fn carries(mut self, other: Self) -> Self {
        let mut carry = false;
        for (word, other) in self.0.iter_mut().zip(other.0) {
            let sum;
            (sum, carry) = word.carrying_add(other, carry);
            *word ^= sum ^ other;
        }
        self
    }
}

/// A hash that stands for the rows.
#[inline(always)]
pub fn fingerprint(rows: &[Row]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut mixed = Row::NONE;
    for &row in rows {
        mixed = mixed.zip(row, |mixed, word| (mixed.rotate_left(29) ^ word).wrapping_mul(ODD));
    }
    mixed.0.iter().fold(ODD, |hash, word| {
        let product = u128::from(hash ^ word) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    })
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Row {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u64::$method)
            }
        }
    )*};
}
lane_by_lane!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Row {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::ALL
    }
}
