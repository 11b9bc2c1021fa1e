//! The numbers that count or weigh traces.

use num_bigint::BigUint;
use num_traits::{One, Zero};

/// A non-negative number.
pub(crate) trait Weight: Clone {
    fn of(truth: bool) -> Self;
    fn is_nothing(&self) -> bool;
    fn add_product(&mut self, a: &Self, b: &Self);

    fn dot(a: &[Self], b: &[Self]) -> Self {
        let mut sum = Self::of(false);
        a.iter().zip(b).for_each(|(a, b)| sum.add_product(a, b));
        sum
    }
}

impl Weight for BigUint {
    fn of(truth: bool) -> Self {
        truth.into()
    }

    fn is_nothing(&self) -> bool {
        self.is_zero()
    }

    fn add_product(&mut self, a: &Self, b: &Self) {
        if a.is_one() {
            *self += b;
        } else if !a.is_zero() && !b.is_zero() {
            *self += a * b;
        }
    }
}

impl Weight for f64 {
    #[inline]
    fn of(truth: bool) -> Self {
        truth.into()
    }

    fn is_nothing(&self) -> bool {
        *self == 0.0
    }

    #[inline]
    fn add_product(&mut self, a: &Self, b: &Self) {
        *self += a * b;
    }
}

/// A float that neither underflows nor overflows: `digits * UNIT^scale`, where `digits` is zero or
/// within the square root of `UNIT` of 1 (Fukushima 2012).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scaled {
    digits: f64,
    scale: i64,
}

const UNIT_BITS: u64 = 512;
const UNIT: f64 = f64::from_bits((1023 + UNIT_BITS) << 52);
const ROOT: f64 = f64::from_bits((1023 + UNIT_BITS / 2) << 52);

impl Scaled {
    #[inline]
    fn new(digits: f64, scale: i64) -> Self {
        match digits {
            ROOT.. => Self { digits: digits / UNIT, scale: scale + 1 },
            _ if digits < 1.0 / ROOT => Self { digits: digits * UNIT, scale: scale - 1 },
            _ => Self { digits, scale },
        }
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        Self::new(self.digits * other.digits, self.scale + other.scale)
    }

    pub fn log2(self) -> f64 {
        self.digits.log2() + self.scale as f64 * UNIT_BITS as f64
    }

    /// Its share of a total that is not less than it.
    pub fn share_of(self, total: Self) -> f64 {
        match total.scale - self.scale {
            0 => self.digits / total.digits,
            1 => self.digits / total.digits / UNIT,
            _ => 0.0,
        }
    }
}

impl From<f64> for Scaled {
    fn from(number: f64) -> Self {
        Self::new(number, 0)
    }
}

impl Weight for Scaled {
    #[inline]
    fn of(truth: bool) -> Self {
        Self { digits: truth.into(), scale: 0 }
    }

    #[inline]
    fn is_nothing(&self) -> bool {
        self.digits == 0.0
    }

    #[inline]
    fn add_product(&mut self, a: &Self, b: &Self) {
        let product = a.times(*b);
        *self = match self.scale - product.scale {
            _ if product.is_nothing() => *self,
            _ if self.is_nothing() => product,
            0 => Self::new(self.digits + product.digits, self.scale),
            1 => Self::new(self.digits + product.digits / UNIT, self.scale),
            -1 => Self::new(self.digits / UNIT + product.digits, product.scale),
            2.. => *self,
            _ => product,
        };
    }
}
