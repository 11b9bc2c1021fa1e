//! What a formula costs to write down: a prefix code that prices each symbol by its place.

mod fitted;

use std::sync::LazyLock;

use crate::term::{Symbol, Term};

/// Where a symbol stands: at the root, or as an operand of another.
#[derive(Clone, Copy)]
pub struct Place(usize);

impl Place {
    pub const ROOT: Self = Self(0);

    /// The only or the left operand.
    pub fn first(parent: Symbol) -> Self {
        let column = column(parent);
        Self(if parent.arity() == 1 { column } else { 2 * column - 5 })
    }

    /// The right operand.
    pub fn second(parent: Symbol) -> Self {
        Self(Self::first(parent).0 + 1)
    }

    /// The order of `&`, `|` and `<->` says nothing, nor does the grouping of a chain, so all
    /// those ways to write a formula pool their chances: 2 for `a | b`, 12 for `a | b | c`.
    #[inline]
    pub fn bits(self, symbol: Symbol) -> f32 {
        let chained = || self.0 == Self::first(symbol).0 || self.0 == Self::second(symbol).0;
        let pooled = match symbol {
            Symbol::And | Symbol::Or if chained() => 6f32.log2(),
            Symbol::And | Symbol::Or | Symbol::Iff => 1.0,
            _ => 0.0,
        };
        fitted::BITS[self.0][column(symbol)] - pooled
    }
}

#[inline]
fn column(symbol: Symbol) -> usize {
    match symbol {
        Symbol::Atom(_) => 0,
        Symbol::Not => 1,
        Symbol::Next => 2,
        Symbol::Eventually => 3,
        Symbol::Always => 4,
        Symbol::And => 5,
        Symbol::Or => 6,
        Symbol::Implies => 7,
        Symbol::Iff => 8,
        Symbol::Until => 9,
        Symbol::WeakUntil => 10,
    }
}

/// The bits of a symbol whose place is not known yet.
pub fn typical_bits(symbol: Symbol) -> f32 {
    static TYPICAL: LazyLock<[f32; 11]> = LazyLock::new(|| {
        std::array::from_fn(|column| {
            let total: f32 = fitted::BITS.iter().map(|place| (-place[column]).exp2()).sum();
            (fitted::BITS.len() as f32 / total).log2()
        })
    });
    TYPICAL[column(symbol)]
}

/// The bits that say which of so many names an atom is.
pub fn name_bits(names: usize) -> f32 {
    (names.max(1) as f32).log2()
}

/// The bits of a term in a place.
pub fn cost_at(place: Place, term: &Term, name_bits: f32) -> f32 {
    let (mut places, mut bits) = (vec![place], 0.0);
    for &symbol in term.0.iter().rev() {
        bits += places.pop().map_or(0.0, |place| place.bits(symbol));
        match symbol.arity() {
            0 => bits += name_bits,
            1 => places.push(Place::first(symbol)),
            _ => places.extend([Place::first(symbol), Place::second(symbol)]),
        }
    }
    bits
}

/// The bits of a whole formula.
pub fn cost(term: &Term, name_bits: f32) -> f64 {
    cost_at(Place::ROOT, term, name_bits).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_place_is_a_distribution() {
        for place in super::fitted::BITS {
            let total: f32 = place.iter().map(|bits| (-bits).exp2()).sum();
            assert!((total - 1.0).abs() < 0.005, "{total}");
        }
    }
}
