//! A column of times at one resolution.

use crate::{Time, time::POWERS};

/// Times at the finest resolution that any of them needs and all of them fit.
#[derive(Debug, Default)]
pub(crate) struct Ticks {
    pub values: Vec<i64>,
    pub decimals: u8,
    /// Whether digits were lost; the resolution then never gets finer again.
    pub rounded: bool,
}

impl Ticks {
    pub fn extend(&mut self, times: &[Time]) {
        if times.iter().all(|time| time.decimals == self.decimals) {
            self.values.extend(times.iter().map(|time| time.ticks));
        } else {
            times.iter().for_each(|&time| self.push(time));
        }
    }

    #[inline]
    fn push(&mut self, time: Time) {
        let factor = self.decimals.checked_sub(time.decimals).map(|by| POWERS[usize::from(by)]);
        match factor.and_then(|factor| time.ticks.checked_mul(factor)) {
            Some(ticks) => self.values.push(ticks),
            None => self.push_at_new_resolution(time),
        }
    }

    #[cold]
    fn push_at_new_resolution(&mut self, time: Time) {
        let mut decimals = self.decimals;
        let mut largest = Time { ticks: 0, decimals };
        if !self.rounded && time.decimals > decimals {
            decimals = time.decimals;
            largest.ticks =
                self.values.iter().map(|ticks| ticks.saturating_abs()).max().unwrap_or(0);
        }
        let finest = decimals;
        while rescale(time, decimals).and(rescale(largest, decimals)).is_none() {
            decimals -= 1;
        }
        self.rounded |= decimals < finest;
        self.set_decimals(decimals);
        self.values.extend(rescale(time, decimals));
    }

    fn set_decimals(&mut self, decimals: u8) {
        if decimals != self.decimals {
            for ticks in &mut self.values {
                let time = Time { ticks: *ticks, decimals: self.decimals };
                *ticks = rescale(time, decimals).expect("the resolution was chosen to fit");
            }
            self.decimals = decimals;
        }
    }

    /// Drops the decimals that are zero throughout, so that `1.500` and `1.5` give the same log.
    pub fn trim(&mut self) {
        self.trim_by::<3>();
        self.trim_by::<1>();
    }

    /// Dividing by a constant is several times faster.
    fn trim_by<const ZEROS: usize>(&mut self) {
        while usize::from(self.decimals) >= ZEROS
            && self.values.iter().all(|ticks| ticks % POWERS[ZEROS] == 0)
        {
            self.values.iter_mut().for_each(|ticks| *ticks /= POWERS[ZEROS]);
            self.decimals -= ZEROS as u8;
        }
    }
}

/// The nearest ticks at another resolution, if they fit.
#[inline]
fn rescale(time: Time, decimals: u8) -> Option<i64> {
    let factor = POWERS[usize::from(decimals.abs_diff(time.decimals))];
    if decimals >= time.decimals {
        return time.ticks.checked_mul(factor);
    }
    Some(time.ticks.div_euclid(factor) + i64::from(time.ticks.rem_euclid(factor) >= factor / 2))
}
