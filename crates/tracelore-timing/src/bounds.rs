//! Where the delays of a step lie, and the rules that decide it.

use std::{fmt, str::FromStr, sync::Arc};

use num_bigint::BigUint;
use num_traits::{CheckedSub, ToPrimitive};
use serde::{Deserialize, Serialize};
use tracelore_log::Clock;

/// A range of delays, ends included, in seconds or the log's own unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The shortest delay.
    pub low: f64,
    /// The longest delay.
    pub high: f64,
    /// With two modes: where the first ends and where the second starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<[f64; 2]>,
}

impl Bounds {
    /// Both ends.
    pub fn range(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// The range of each mode.
    pub fn modes(&self) -> Vec<[f64; 2]> {
        match self.gap {
            None => vec![self.range()],
            Some([end, start]) => vec![[self.low, end], [start, self.high]],
        }
    }

    /// `2 min to 3 h`, `5 s`, or `1 ms to 2 ms or 80 ms to 120 ms`.
    pub fn text(&self, clock: Clock) -> String {
        let mode = |mode: [f64; 2]| {
            let [low, high] = mode.map(|delay| clock.format_delay(delay));
            if low == high { low } else { format!("{low} to {high}") }
        };
        self.modes().into_iter().map(mode).collect::<Vec<_>>().join(" or ")
    }

    /// `[2 min, 3 h]`, or `[1 ms, 2 ms]|[80 ms, 120 ms]`.
    pub fn notation(&self, clock: Clock) -> String {
        let mode = |mode: [f64; 2]| {
            format!("[{}]", mode.map(|delay| clock.format_delay(delay)).join(", "))
        };
        self.modes().into_iter().map(mode).collect::<Vec<_>>().join("|")
    }
}

/// [`Bounds`] in whole ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TickBounds {
    pub low: u64,
    pub high: u64,
    pub gap: Option<[u64; 2]>,
}

impl TickBounds {
    #[inline]
    pub fn contains(self, delay: u64) -> bool {
        let [end, start] = self.gap.unwrap_or_default();
        (self.low <= delay) & (delay <= self.high) & !((end < delay) & (delay < start))
    }

    pub fn in_units(self, clock: Clock) -> Bounds {
        let units = |ticks| units(clock, ticks);
        Bounds {
            low: units(self.low),
            high: units(self.high),
            gap: self.gap.map(|gap| gap.map(units)),
        }
    }
}

/// A delay in seconds or the log's own unit. It may be too long for [`Clock::units`].
#[inline]
pub(crate) fn units(clock: Clock, ticks: u64) -> f64 {
    ticks as f64 / clock.ticks_per_unit() as f64
}

/// The place, from 0, of the least of `count` sorted values that this share do not exceed.
pub(crate) fn rank(share: f64, count: u64) -> u64 {
    // 0.07 × 100 is a little over 7 in binary.
    ((share * count as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as u64).clamp(1, count) - 1
}

/// The least and the greatest delay; an empty range if there is none.
pub(crate) fn extremes<'a>(delays: impl IntoIterator<Item = &'a u64>) -> (u64, u64) {
    delays.into_iter().fold((u64::MAX, 0), |(min, max), &delay| (min.min(delay), max.max(delay)))
}

type BoundFunction = dyn Fn(&[f64]) -> [f64; 2] + Send + Sync;

/// How the delays of a step give its bounds.
///
/// ```
/// use tracelore_timing::BoundRule;
///
/// let three_sigma: BoundRule = "sigma:3".parse()?;
/// let up_to_first = BoundRule::custom(|delays| [0.0, delays[0]]);
/// # Ok::<(), &str>(())
/// ```
#[derive(Clone)]
pub enum BoundRule {
    /// This many population standard deviations, to six decimals, either side of the mean.
    Sigma(f64),
    /// From one quantile to another, each a share from 0 to 1.
    Quantiles(f64, f64),
    /// From the shortest delay to the longest.
    MinMax,
    /// The middle 95%, or that of each of two modes: see [`crate::DelaySketch::describe`].
    Modes,
    /// See [`Self::custom`].
    Custom(Arc<BoundFunction>),
}

impl Default for BoundRule {
    fn default() -> Self {
        Self::Sigma(2.0)
    }
}

impl BoundRule {
    /// A function from one or more delays, in seconds or the log's own unit, to their bounds.
    pub fn custom(function: impl Fn(&[f64]) -> [f64; 2] + Send + Sync + 'static) -> Self {
        Self::Custom(Arc::new(function))
    }

    /// The bounds of one or more delays, and exactly which whole ticks are inside them.
    pub(crate) fn fit(&self, delays: &[u64], clock: Clock) -> (Bounds, TickBounds) {
        let whole = |ticks: TickBounds| (ticks.in_units(clock), ticks);
        let between = |low, high| whole(TickBounds { low, high, gap: None });
        let (min, max) = extremes(delays);
        match self {
            Self::Custom(function) => {
                let values: Vec<f64> = delays.iter().map(|&delay| units(clock, delay)).collect();
                let [low, high] = function(&values);
                let inside =
                    delays.iter().filter(|&&delay| (low..=high).contains(&units(clock, delay)));
                let (min, max) = extremes(inside);
                (Bounds { low, high, gap: None }, TickBounds { low: min, high: max, gap: None })
            }
            _ if min == max => between(min, max),
            Self::MinMax => between(min, max),
            Self::Modes => whole(crate::sketch::describe(delays)),
            Self::Sigma(width) => around_mean(delays, *width, clock),
            Self::Quantiles(low, high) => {
                let mut delays = delays.to_vec();
                let count = delays.len() as u64;
                let mut at = |share| *delays.select_nth_unstable(rank(share, count) as usize).1;
                between(at(*low), at(*high))
            }
        }
    }
}

/// Uses whole numbers, because a delay can lie exactly on a bound: with `n` delays of sum `s` and
/// sum of squares `q`, `x` is inside if `|nx − s| ≤ width × √(nq − s²)`.
fn around_mean(delays: &[u64], width: f64, clock: Clock) -> (Bounds, TickBounds) {
    const MILLION: u64 = 1_000_000;
    let (mut sum, mut squares, mut carries) = (0u128, 0u128, 0u64);
    for &delay in delays {
        let (total, carry) = squares.overflowing_add(u128::from(delay).pow(2));
        (sum, squares, carries) = (sum + u128::from(delay), total, carries + u64::from(carry));
    }
    let (count, sum) = (delays.len() as u64, BigUint::from(sum));
    let spread = ((BigUint::from(carries) << 128u32) + squares) * count - sum.pow(2);
    // The radius is kept to a millionth of a millionth, for the bounds that are shown.
    let fine = MILLION * MILLION;
    let width = u128::from((width * MILLION as f64).round() as u64) * u128::from(MILLION);
    let radius = (spread * width * width).sqrt();
    let (centre, scale) = (sum * fine, BigUint::from(count) * fine);
    let (low, high) = (centre.checked_sub(&radius).unwrap_or_default(), centre + radius);
    let ticks = |number: BigUint| (number / &scale).to_u64().unwrap_or(u64::MAX);
    let shown = |number: &BigUint| {
        let [whole, part, scale] = [&(number / &scale), &(number % &scale), &scale]
            .map(|n| n.to_f64().unwrap_or(f64::MAX));
        (whole + part / scale) / clock.ticks_per_unit() as f64
    };
    let bounds = Bounds { low: shown(&low), high: shown(&high), gap: None };
    (bounds, TickBounds { low: ticks(low + &scale - 1u32), high: ticks(high), gap: None })
}

impl fmt::Display for BoundRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sigma(width) => write!(f, "sigma:{width}"),
            Self::Quantiles(low, high) => write!(f, "quantiles:{low},{high}"),
            Self::MinMax => f.write_str("min-max"),
            Self::Modes => f.write_str("modes"),
            Self::Custom(_) => f.write_str("custom"),
        }
    }
}

impl FromStr for BoundRule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str, max| {
            text.trim().parse().ok().filter(|number| (0.0..=max).contains(number))
        };
        let quantiles = |shares: &str| {
            let (low, high) = shares.split_once(',')?;
            let high = number(high, 1.0)?;
            Some(Self::Quantiles(number(low, high)?, high))
        };
        match text.split_once(':') {
            None if text == "sigma" => Ok(Self::default()),
            None if text == "quantiles" => Ok(Self::Quantiles(0.025, 0.975)),
            None if text == "min-max" => Ok(Self::MinMax),
            None if text == "modes" => Ok(Self::Modes),
            Some(("sigma", width)) => number(width, 1e6)
                .map(Self::Sigma)
                .ok_or("give a width from 0 to a million, as in sigma:3"),
            Some(("quantiles", shares)) => quantiles(shares)
                .ok_or("give two ascending shares from 0 to 1, as in quantiles:0.05,0.95"),
            _ => Err("the rules are sigma:K, quantiles:LOW,HIGH, min-max and modes"),
        }
    }
}
