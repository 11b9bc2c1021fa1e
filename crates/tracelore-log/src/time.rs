//! Times as exact decimals, so that no resolution is lost and sums do not depend on their order.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// `ticks / 10^decimals`: seconds since 1970 in UTC, or the log's own number.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// The digits, without the decimal point.
    pub ticks: i64,
    /// How many of them follow the point; at most [`Time::MAX_DECIMALS`].
    pub decimals: u8,
}

pub(crate) const POWERS: [i64; 19] = {
    let mut powers = [1; 19];
    let mut exponent = 1;
    while exponent < 19 {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

impl Time {
    /// The finest resolution.
    pub const MAX_DECIMALS: u8 = 18;

    /// The ticks at a resolution that is at least as fine.
    #[inline]
    pub fn ticks_at(self, decimals: u8) -> i128 {
        i128::from(self.ticks) * i128::from(POWERS[usize::from(decimals - self.decimals)])
    }

    /// The delay from an earlier time, in seconds or the log's own unit.
    #[inline]
    pub fn since(self, earlier: Time) -> f64 {
        let decimals = self.decimals.max(earlier.decimals);
        let ticks = self.ticks_at(decimals) - earlier.ticks_at(decimals);
        // Converting 64 bits is one instruction; 128 bits take a library call.
        let ticks = i64::try_from(ticks).map_or_else(|_| ticks as f64, |ticks| ticks as f64);
        ticks / POWERS[usize::from(decimals)] as f64
    }
}

impl Ord for Time {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let decimals = self.decimals.max(other.decimals);
        self.ticks_at(decimals).cmp(&other.ticks_at(decimals))
    }
}

impl PartialOrd for Time {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Time {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Time {}

/// What the ticks of a log's time column mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    /// Whether times are instants, in seconds since 1970, instead of numbers in the log's own unit.
    pub dated: bool,
    /// A tick is `10^-decimals` of the unit.
    pub decimals: u8,
}

impl Clock {
    /// The time that these ticks stand for.
    #[inline]
    pub fn time(self, ticks: i64) -> Time {
        Time { ticks, decimals: self.decimals }
    }

    /// The ticks in one second, or in one of the log's own units.
    #[inline]
    pub fn ticks_per_unit(self) -> i64 {
        POWERS[usize::from(self.decimals)]
    }

    /// A number of ticks in seconds, or in the log's own unit.
    #[inline]
    pub fn units(self, ticks: i64) -> f64 {
        ticks as f64 / self.ticks_per_unit() as f64
    }

    /// A time in full: RFC 3339 in UTC, or the log's own number.
    pub fn format_time(self, ticks: i64) -> String {
        let mut text = Vec::new();
        self.write_time(ticks, &mut text);
        String::from_utf8(text).expect("a time is ASCII")
    }

    /// Adds what [`Self::format_time`] gives to a text.
    #[inline]
    pub fn write_time(self, ticks: i64, text: &mut Vec<u8>) {
        let (unit, mut digits) = (self.ticks_per_unit(), itoa::Buffer::new());
        let is_instant = self.dated && YEARS_0_TO_9999.contains(&ticks.div_euclid(unit));
        let fraction = if is_instant {
            text.extend(civil(ticks.div_euclid(unit)));
            ticks.rem_euclid(unit)
        } else {
            text.extend((ticks < 0).then_some(b'-'));
            text.extend(digits.format((ticks / unit).unsigned_abs()).as_bytes());
            (ticks % unit).abs()
        };
        if fraction != 0 {
            // The unit's leading 1 holds the place of the point, and keeps the zeros after it.
            let point = text.len();
            text.extend(digits.format(unit + fraction).trim_end_matches('0').as_bytes());
            text[point] = b'.';
        }
        text.extend(is_instant.then_some(b'Z'));
    }

    /// The units of a dated delay, with their seconds, largest first.
    pub const UNITS: [(f64, &str); 7] = [
        (86_400.0, "d"),
        (3_600.0, "h"),
        (60.0, "min"),
        (1.0, "s"),
        (1e-3, "ms"),
        (1e-6, "µs"),
        (1e-9, "ns"),
    ];

    /// A delay for people to read: `2.5 min`, or a bare number in the log's own unit.
    pub fn format_delay(self, delay: f64) -> String {
        if !self.dated {
            return crate::text::rounded(delay);
        }
        let (size, unit) = Self::UNITS
            .into_iter()
            .find(|&(size, _)| delay.abs() >= size)
            .unwrap_or(Self::UNITS[3]);
        format!("{} {unit}", crate::text::rounded(delay / size))
    }
}

const YEARS_0_TO_9999: std::ops::Range<i64> = -62_167_219_200..253_402_300_800;

/// Seconds since 1970 as `2024-01-31T12:00:00`.
#[inline]
fn civil(seconds: i64) -> [u8; 19] {
    // Days count from 1 March of the year -400, so they are positive and leap days end their years.
    let (days, clock) = (seconds.div_euclid(86_400) + 865_565, seconds.rem_euclid(86_400) as u32);
    let quarters = 4 * days as u32 + 3;
    let (century, quarters) = (quarters / 146_097, (quarters % 146_097) | 3);
    let (year, day) = (100 * century + quarters / 1461, quarters % 1461 / 4);
    let month = (5 * day + 2) / 153;
    let (year, day) = (year + month / 10 - 400, day - (153 * month + 2) / 5 + 1);
    let (month, hour, minute) = ((month + 2) % 12 + 1, clock / 3600, clock / 60 % 60);
    let pairs = [year / 100, year % 100, month, day, hour, minute, clock % 60];
    let mut text = *b"0000-00-00T00:00:00";
    for (at, pair) in [0, 2, 5, 8, 11, 14, 17].into_iter().zip(pairs) {
        (text[at], text[at + 1]) = (b'0' + (pair / 10) as u8, b'0' + (pair % 10) as u8);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_compare_and_subtract_across_resolutions() {
        let (coarse, fine) = (Time { ticks: 15, decimals: 1 }, Time { ticks: 1_750, decimals: 3 });
        assert!(coarse < fine);
        assert_eq!(coarse, Time { ticks: 1_500, decimals: 3 });
        assert_eq!(fine.since(coarse), 0.25);
    }

    #[test]
    fn times_print_in_full() {
        let dated = Clock { dated: true, decimals: 3 };
        assert_eq!(dated.format_time(1_500), "1970-01-01T00:00:01.5Z");
        assert_eq!(dated.format_time(253_402_300_799_000), "9999-12-31T23:59:59Z");
        assert_eq!(Clock { dated: false, decimals: 6 }.format_time(-9), "-0.000009");
        assert_eq!(Clock { dated: false, decimals: 0 }.format_time(100), "100");
    }

    #[test]
    fn instants_print_as_jiff_prints_them() {
        let dated = Clock { dated: true, decimals: 3 };
        for millis in (-62_167_219_200_000..253_402_000_000_000).step_by(2_591_999_993) {
            let expected = jiff::Timestamp::from_millisecond(millis).unwrap();
            assert_eq!(dated.format_time(millis), expected.to_string());
        }
    }

    #[test]
    fn delays_take_a_human_unit() {
        let dated = Clock { dated: true, decimals: 3 };
        let shown = [0.0, 0.00125, 150.0, 10_800.0].map(|delay| dated.format_delay(delay));
        assert_eq!(shown, ["0 s", "1.25 ms", "2.5 min", "3 h"]);
    }
}
