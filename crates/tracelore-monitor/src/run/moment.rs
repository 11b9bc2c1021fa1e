//! Steps, times and bounds on delays, as the checks see them.

use tracelore_log::Time;

/// A time or a delay in units of 10^-18, so that logs of any resolution compare exactly; or a
/// number of steps.
pub type Ticks = i128;

/// Later than any time, with room left to add one.
pub const NEVER: Ticks = Ticks::MAX / 4;

const PER_UNIT: f64 = 1e18;

#[inline]
pub fn ticks_of(time: Time) -> Ticks {
    time.ticks_at(Time::MAX_DECIMALS)
}

/// The ticks of the decimal that a number prints as: 0.3 is three tenths, not the float nearest.
pub fn ticks_in(units: f64) -> Ticks {
    let exact = || {
        let text = units.to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        format!("{whole}{fraction:0<18.18}").parse::<Ticks>().ok()
    };
    exact().map_or(NEVER, |ticks| ticks.clamp(0, NEVER))
}

/// What a delay is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Time,
    Steps,
}

impl Scale {
    /// In seconds or the log's own unit, or in steps.
    pub fn units(self, ticks: Ticks) -> f64 {
        ticks as f64 / if self == Self::Time { PER_UNIT } else { 1.0 }
    }
}

/// The delays that pass, ends included.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub low: Ticks,
    pub high: Ticks,
    pub scale: Scale,
}

impl Span {
    pub fn new(low: Option<f64>, high: Option<f64>, scale: Scale) -> Self {
        let ticks = |units: f64| {
            if scale == Scale::Time { ticks_in(units) } else { (units as Ticks).clamp(0, NEVER) }
        };
        Self { low: low.map_or(0, ticks), high: high.map_or(NEVER, ticks), scale }
    }

    #[inline]
    pub fn contains(&self, delay: Ticks) -> bool {
        (self.low..=self.high).contains(&delay)
    }
}

/// One step of a trace.
#[derive(Clone, Copy, Debug, Default)]
// Open cases hold many, and the time's alignment would make each a fifth larger.
#[repr(Rust, packed(8))]
pub struct Spot {
    /// Zero without times.
    pub time: Ticks,
    /// From 1.
    pub position: u64,
    pub line: u64,
    /// The file's place among the caller's.
    pub file: u32,
    /// The event's place among the checker's names.
    pub event: u32,
}

impl Spot {
    #[inline]
    pub fn on(&self, scale: Scale) -> Ticks {
        match scale {
            Scale::Time => self.time,
            Scale::Steps => self.position.into(),
        }
    }

    #[inline]
    pub fn since(&self, earlier: &Spot, scale: Scale) -> Ticks {
        self.on(scale) - earlier.on(scale)
    }
}

/// A kind of step, looked up once so that checking it takes no hashing.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The event's place among the checker's names, or one past them.
    pub(crate) event: u32,
    pub(crate) label: Box<str>,
    /// For a Boolean step, the value of each of the checker's names.
    pub(crate) values: Option<Box<[bool]>>,
}

impl Symbol {
    #[inline]
    pub(crate) fn holds(&self, name: u32) -> bool {
        self.values.as_ref().map_or(self.event == name, |values| values[name as usize])
    }
}
