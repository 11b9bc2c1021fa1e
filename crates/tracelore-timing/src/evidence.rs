//! How likely counts are under a Dirichlet prior.

/// `ln(weight × (weight + 1) × …)`, with `count` factors. A sequence's likelihood is the product of
/// this over its symbols, each with its prior weight and count, divided by this for the totals.
pub(crate) fn ln_rising(weight: f64, count: u32) -> f64 {
    match count {
        0 => 0.0,
        1..=8 => libm::log((0..count).map(|step| weight + f64::from(step)).product()),
        _ => libm::lgamma(weight + f64::from(count)) - libm::lgamma(weight),
    }
}
