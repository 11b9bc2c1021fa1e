//! Where a term stands in the safety-progress hierarchy, as far as its syntax shows.

use std::ops::BitOr;

use super::{Atom, Terms};
use crate::diagram::{Id, TRUE};

/// What a term contains. An until that occurs positively is *strong*, and negatively *weak*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind(u8);

impl Kind {
    const NOTHING: Self = Self(0);
    pub const STRONG: Self = Self(1);
    pub const WEAK: Self = Self(2);
    pub const STRONG_IN_WEAK: Self = Self(4);
    pub const WEAK_IN_STRONG: Self = Self(8);
    /// It may differ from `F` of itself.
    pub const NOT_EVENTUAL: Self = Self(16);
    /// It may differ from `G` of itself.
    pub const NOT_UNIVERSAL: Self = Self(32);
    pub const LIMIT: Self = Self(64);
    /// It tests the letter of a fixed step, outside all untils.
    pub const LETTER: Self = Self(128);
    pub const ALTERNATION: Self = Self(Self::STRONG_IN_WEAK.0 | Self::WEAK_IN_STRONG.0);

    /// Whether it has any of these.
    pub fn has(self, kinds: Self) -> bool {
        self.0 & kinds.0 != 0
    }

    fn only(self, kinds: Self) -> Self {
        Self(self.0 & kinds.0)
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NOTHING }
    }

    /// The kind of the term, or of its negation, in which the first three pairs swap.
    pub fn signed(self, positive: bool) -> Self {
        let swapped = (self.0 & 0b01_0101) << 1 | (self.0 & 0b10_1010) >> 1 | self.0 & 0b1100_0000;
        if positive { self } else { Self(swapped) }
    }
}

impl BitOr for Kind {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Terms {
    pub fn kind(&mut self, term: Id) -> Kind {
        let node = self.diagrams[term];
        if node.is_leaf() {
            return Kind::NOTHING;
        }
        self.kinds.get(term).unwrap_or_else(|| {
            let own = self.kind_of(node.variable);
            let mut kind = self.kind(node.low) | self.kind(node.high);
            for positive in [true, false] {
                if !own.has(Kind::STRONG) || self.occurs(term, positive) {
                    kind = kind | own.signed(positive);
                }
            }
            self.kinds.put(term, kind)
        })
    }

    /// Whether the first variable of a term occurs with this sign at its root.
    pub(super) fn occurs(&mut self, term: Id, positive: bool) -> bool {
        let (low, high) = self.diagrams[term].pair();
        !if positive { self.diagrams.implies(high, low) } else { self.diagrams.implies(low, high) }
    }

    pub fn kind_of(&mut self, variable: u32) -> Kind {
        match self.atom(variable) {
            Atom::Letter | Atom::Alive => Kind::LETTER | Kind::NOT_EVENTUAL | Kind::NOT_UNIVERSAL,
            Atom::Next(variable) => self.kind_of(variable),
            Atom::Until(left, right) => {
                let goal = self.kind(right);
                let inside = self.kind(left) | goal;
                Kind::STRONG
                    | inside.only(Kind::WEAK | Kind::ALTERNATION)
                    | Kind::WEAK_IN_STRONG.when(inside.has(Kind::WEAK))
                    | Kind::NOT_EVENTUAL.when(left != TRUE)
                    | goal.only(Kind::NOT_UNIVERSAL)
            }
            Atom::Recurs(_) => Kind::STRONG | Kind::WEAK | Kind::STRONG_IN_WEAK | Kind::LIMIT,
            Atom::Opaque(_) => Kind::NOTHING,
        }
    }
}
