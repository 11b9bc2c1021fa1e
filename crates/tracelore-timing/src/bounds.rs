//! Where the delays of a step lie.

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
}

/// [`Bounds`] in whole ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TickBounds {
    pub low: u64,
    pub high: u64,
    pub gap: Option<[u64; 2]>,
}

impl TickBounds {
    pub fn in_units(self, clock: Clock) -> Bounds {
        let units = |ticks| ticks as f64 / clock.ticks_per_unit() as f64;
        Bounds {
            low: units(self.low),
            high: units(self.high),
            gap: self.gap.map(|gap| gap.map(units)),
        }
    }
}
