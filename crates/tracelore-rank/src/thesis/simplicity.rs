//! How simple a formula is (section 3.3.1).

use std::{fmt, str::FromStr};

use itertools::Itertools;

use super::{Measured, Row, Specificity};

/// A function of a formula's size `s`, the number of its operators and leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simplicity {
    /// `1 / s`.
    Regular,
    /// `1 - s / s_max`, where `s_max` is the largest size among the candidates that hold.
    Linear,
    /// `1 / 2^s`.
    Exponential,
    /// The sizes of the candidates that hold, mapped linearly onto the range of their specificities.
    Mapped,
}

impl Simplicity {
    const ALL: [Self; 4] = [Self::Regular, Self::Linear, Self::Exponential, Self::Mapped];

    pub(super) fn best_for(specificity: Specificity) -> Self {
        match specificity {
            Specificity::Count | Specificity::BoundedCount(_) => Self::Mapped,
            _ => Self::Linear,
        }
    }

    /// Scores the candidates, best first.
    pub(super) fn sort(self, measured: &[Measured<'_>]) -> impl Iterator<Item = Row> {
        let sizes = measured.iter().map(|(formula, _)| formula.size() as f64);
        let (smallest, largest) = sizes.minmax().into_option().unwrap_or_default();
        let (best, worst) =
            measured.iter().map(|&(_, bits)| bits).minmax().into_option().unwrap_or_default();
        let bits = move |size: f64| match self {
            Self::Regular => size.log2(),
            Self::Linear => (largest / (largest - size)).log2(),
            Self::Exponential => size,
            Self::Mapped if size == smallest || best == worst => best,
            Self::Mapped if size == largest => worst,
            // In logarithms, because one over a count can be too small for a float.
            Self::Mapped => {
                let share = (largest - size) / (largest - smallest);
                best - (share + (1.0 - share) * (best - worst).exp2()).log2()
            }
        };
        // Rounding errors must not decide a tie.
        let level = |bits: f64| (bits * 1e9).round() as i64;
        let key = |&&(formula, specificity): &&Measured<'_>| {
            (level(bits(formula.size() as f64) + specificity), formula.size(), level(specificity))
        };
        measured.iter().sorted_by_cached_key(key).map(move |&(formula, specificity)| {
            let simplicity = bits(formula.size() as f64);
            Row {
                formula: formula.clone(),
                score: simplicity + specificity,
                simplicity,
                specificity,
            }
        })
    }
}

impl fmt::Display for Simplicity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["regular", "linear", "exponential", "mapped"][*self as usize])
    }
}

impl FromStr for Simplicity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|known| known.to_string() == text);
        known.ok_or("the simplicities are regular, linear, exponential and mapped")
    }
}
