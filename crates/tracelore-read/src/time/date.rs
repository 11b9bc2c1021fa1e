//! Dates and times of day in their common spellings.

use jiff::civil::Date;
use tracelore_log::Time;

use super::{Kind, Numerals, Stamp, number::fit};

pub(super) const DAY: i64 = 86_400;
/// A leap year, so that every date without a year exists.
pub(super) const SOME_YEAR: i64 = 1972;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Abbreviations with one meaning, and their hours east.
const ZONES: [(&str, i64); 17] = [
    ("Z", 0),
    ("z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EDT", -4),
    ("EST", -5),
    ("MDT", -6),
    ("MST", -7),
    ("PDT", -7),
    ("PST", -8),
];

/// Days since 1970, if there is such a date. Years are counted from March, so leap days come last.
#[inline(always)]
pub(super) fn days(year: i64, month: i64, day: i64) -> Option<i64> {
    let exists = match (year, month, day) {
        (1..=9999, 1..=12, 1..=28) => true,
        (1..=9999, 1..=12, 29..=31) => Date::new(year as i16, month as i8, day as i8).is_ok(),
        _ => false,
    };
    let (year, month) = if month > 2 {
        (year as u32, month as u32 - 3)
    } else {
        ((year - 1) as u32, (month + 9) as u32)
    };
    exists.then(|| {
        i64::from(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5) + day
            - 719_469
    })
}

/// Two digits are a year from 1969 to 2068, as in POSIX.
#[inline]
pub(super) fn full_year(year: i64) -> i64 {
    match year {
        0..69 => 2000 + year,
        69..100 => 1900 + year,
        _ => year,
    }
}

/// The instant of a text that is all of the form `2024-01-31T12:00:00.5+01:00`.
#[inline(always)]
pub(super) fn iso(text: &str) -> Option<Time> {
    let mut scanner = Scanner { bytes: text.as_bytes(), at: 0 };
    scanner.iso().filter(|_| scanner.at == text.len()).map(|stamp| stamp.time)
}

/// The date or time at the start of a text, and the bytes that it takes.
#[inline]
pub(crate) fn date_prefix(text: &str) -> Option<(Stamp, usize)> {
    let mut scanner = Scanner { bytes: text.as_bytes(), at: 0 };
    let stamp = scanner.attempt(Scanner::iso).or_else(|| scanner.any_spelling())?;
    Some((stamp, scanner.at))
}

pub(super) fn with_layout(layout: &str, text: &str) -> Option<Stamp> {
    let parts = jiff::fmt::strtime::parse(layout, text).ok()?;
    let nanos = |ticks: i128, kind| Some(Stamp::new(kind, fit(ticks, 9)?));
    if let Some(instant) = parts.timestamp() {
        return nanos(instant.as_nanosecond(), Kind::Date);
    }
    let (kind, day) = match (parts.to_date(), parts.month(), parts.day()) {
        (Ok(on), ..) => (Kind::Date, days(on.year().into(), on.month().into(), on.day().into())?),
        _ if parts.year().is_some() => return None,
        (_, Some(month), Some(day)) => (Kind::Yearless, days(SOME_YEAR, month.into(), day.into())?),
        _ => (Kind::TimeOfDay, 0),
    };
    let clock = parts.to_time().ok()?.duration_since(jiff::civil::Time::midnight());
    let east = parts.offset().map_or(0, |offset| offset.seconds());
    nanos(i128::from(day * DAY - i64::from(east)) * 1_000_000_000 + clock.as_nanos(), kind)
}

/// Eight digits, the first in the lowest byte, as four numbers of two.
#[inline]
fn pairs(text: u64) -> Option<[i64; 4]> {
    let digits = super::number::digits(text)?;
    let pairs = (digits * 10 + (digits >> 8)) as i64;
    Some([pairs & 0xff, pairs >> 16 & 0xff, pairs >> 32 & 0xff, pairs >> 48 & 0xff])
}

/// A time of day.
#[derive(Clone, Copy, Default)]
struct Clock {
    seconds: i64,
    fraction: i64,
    decimals: usize,
}

impl Clock {
    #[inline]
    fn new(hour: i64, minute: i64, second: i64) -> Option<Self> {
        let seconds = hour * 3600 + minute * 60 + second;
        (minute < 60 && second <= 60 && seconds <= DAY)
            .then_some(Self { seconds, ..Self::default() })
    }

    #[inline(always)]
    fn on(self, day: i64, kind: Kind) -> Option<Stamp> {
        let whole = Time { ticks: day * DAY + self.seconds, decimals: 0 };
        let ticks = whole.ticks_at(self.decimals as u8) + i128::from(self.fraction);
        Some(Stamp::new(kind, fit(ticks, self.decimals as i64)?))
    }
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    /// Moves on only if `scan` finds something.
    #[inline(always)]
    fn attempt<T>(&mut self, scan: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let found = scan(self);
        if found.is_none() {
            self.at = start;
        }
        found
    }

    #[inline(always)]
    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let byte = *self.bytes.get(self.at).filter(|byte| bytes.iter().any(|one| one == *byte))?;
        self.at += 1;
        Some(byte)
    }

    fn skip(&mut self, bytes: &[u8]) {
        while self.one_of(bytes).is_some() {}
    }

    /// All the digits that come next, if there are so many.
    #[inline(always)]
    fn number(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let (mut value, mut end) = (0i64, self.at);
        while let Some(digit @ b'0'..=b'9') = self.bytes.get(end) {
            (value, end) = (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), end + 1);
        }
        (fewest..=most).contains(&(end - self.at)).then(|| {
            self.at = end;
            value
        })
    }

    fn word(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        self.at += length;
        &rest[..length]
    }

    /// The number, from 1, of a name or its abbreviation.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        self.attempt(|scanner| {
            let word = Some(scanner.word()).filter(|word| word.len() >= 3)?;
            let starts = |name: &&str| {
                name.as_bytes()
                    .get(..word.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(word))
            };
            Some(names.iter().position(starts)? as i64 + 1)
        })
    }

    /// `2024-01-31T12:00:00`, by far the commonest, without searching for its parts.
    #[inline(always)]
    fn iso(&mut self) -> Option<Stamp> {
        let text: &[u8; 19] = self.bytes.first_chunk()?;
        let shaped =
            [text[4], text[7], text[13], text[16]] == *b"--::" && matches!(text[10], b'T' | b' ');
        let word = |at: usize| u64::from_le_bytes(*text[at..].first_chunk().unwrap_or(&[0; 8]));
        // `YYYYMMDD` and `HHMMSS00`
        let date = word(0) & 0xffff_ffff | word(1) & 0xffff << 32 | word(2) & 0xffff << 48;
        let clock =
            word(11) & 0xffff | word(11) >> 8 & 0xffff << 16 | word(11) >> 48 << 32 | 0x3030 << 48;
        let ([century, year, month, day], [hour, minute, second, _]) =
            (pairs(date).filter(|_| shaped)?, pairs(clock)?);
        self.at = text.len();
        let clock = self.after_seconds(Clock::new(hour, minute, second)?)?;
        clock.on(days(century * 100 + year, month, day)?, Kind::Date)
    }

    #[inline(never)]
    fn any_spelling(&mut self) -> Option<Stamp> {
        if self.bytes.first()?.is_ascii_alphabetic() {
            self.name(&WEEKDAYS);
            self.skip(b", ");
            if let Some(month) = self.name(&MONTHS) {
                return self.after_month_name(month);
            }
        }
        match self.bytes[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
            1 | 2 => (self.attempt(Self::day_and_month_name))
                .or_else(|| self.attempt(Self::numerals))
                .or_else(|| self.attempt(Self::month_and_day))
                .or_else(|| self.clock(b":")?.on(0, Kind::TimeOfDay)),
            4 => self.year_first(),
            _ => self.compact(),
        }
    }

    /// `2024/1/31 12:00`, `2005-06-03-15.42.50.675872`
    fn year_first(&mut self) -> Option<Stamp> {
        let (year, mark) = (self.number(4, 4)?, self.one_of(b"-/.")?);
        let month = self.number(1, 2).or_else(|| self.name(&MONTHS))?;
        self.one_of(&[mark])?;
        let day = days(year, month, self.number(1, 2)?)?;
        self.clock_after_date().unwrap_or_default().on(day, Kind::Date)
    }

    /// `Jan 31, 2024 1:00 PM`, `Jan 31 12:00:00 2024`, `Jan 31 12:00:00`
    fn after_month_name(&mut self, month: i64) -> Option<Stamp> {
        self.skip(b". ");
        let day = self.day_of_month()?;
        let year = |scanner: &mut Self| {
            scanner.skip(b", ");
            scanner.number(4, 4).filter(|year| (1900..2200).contains(year))
        };
        let (early, clock) = (self.attempt(year), self.clock_after_date());
        match early.or_else(|| self.attempt(year)) {
            Some(year) => clock.unwrap_or_default().on(days(year, month, day)?, Kind::Date),
            None => clock?.on(days(SOME_YEAR, month, day)?, Kind::Yearless),
        }
    }

    /// `31 January 2024`, `31/Jan/2024:12:00:00 +0100`, `31-Jan-24`
    fn day_and_month_name(&mut self) -> Option<Stamp> {
        let day = self.day_of_month()?;
        self.skip(b"-/. ");
        let month = self.name(&MONTHS)?;
        self.skip(b"-/., ");
        let year = self.number(4, 4).or_else(|| self.number(2, 2).map(full_year))?;
        self.clock_after_date().unwrap_or_default().on(days(year, month, day)?, Kind::Date)
    }

    fn day_of_month(&mut self) -> Option<i64> {
        let day = self.number(1, 2)?;
        self.attempt(|scanner| {
            matches!(scanner.word(), b"st" | b"nd" | b"rd" | b"th").then_some(())
        });
        Some(day)
    }

    /// `31/01/2024 12:00`, `1/31/24`, `24-01-31`, `30-12-2010:11.02`
    fn numerals(&mut self) -> Option<Stamp> {
        let start = self.at;
        let first = self.number(1, 2)? as u8;
        let (is_wide, mark) = (self.at - start == 2, self.one_of(b"-/.")?);
        let (second, _) = (self.number(1, 2)? as u8, self.one_of(&[mark])?);
        let third =
            self.number(2, 2).or_else(|| self.number(4, 4).filter(|&year| year > 99))? as u16;
        let date = Numerals { first, second, third, may_start_with_year: is_wide && third < 100 };
        let clock = self.clock_after_date().unwrap_or_default();
        Some(Stamp { numerals: Some(date), ..clock.on(date.provisional_days()?, Kind::Date)? })
    }

    /// `20240131T120000Z`, `240131 120000`, `20240131-12:00:00`
    fn compact(&mut self) -> Option<Stamp> {
        let digits = self.number(8, 8).or_else(|| Some(self.number(6, 6)? + 20_000_000))?;
        let unbroken = |scanner: &mut Self| {
            scanner.one_of(b"T _-")?;
            let digits = scanner.number(6, 6)?;
            scanner.after_seconds(Clock::new(digits / 10_000, digits / 100 % 100, digits % 100)?)
        };
        let clock = self.attempt(unbroken).or_else(|| self.clock_after_date())?;
        clock.on(days(digits / 10_000, digits / 100 % 100, digits % 100)?, Kind::Date)
    }

    /// Android's `01-31 12:00:00.123`
    fn month_and_day(&mut self) -> Option<Stamp> {
        let (month, _, day) = (self.number(2, 2)?, self.one_of(b"-")?, self.number(2, 2)?);
        self.clock_after_date()?.on(days(SOME_YEAR, month, day)?, Kind::Yearless)
    }

    fn clock_after_date(&mut self) -> Option<Clock> {
        self.attempt(|scanner| {
            scanner.one_of(b"Tt :_-,")?;
            scanner.skip(b" ");
            scanner.clock(b":.")
        })
    }

    fn clock(&mut self, marks: &[u8]) -> Option<Clock> {
        let (hour, mark, minute) = (self.number(1, 2)?, self.one_of(marks)?, self.number(1, 2)?);
        let second = self.attempt(|scanner| scanner.one_of(&[mark]).and(scanner.number(1, 2)));
        match second {
            Some(second) => self.after_seconds(Clock::new(hour, minute, second)?),
            None => self.half_day_and_zone(Clock::new(hour, minute, 0)?),
        }
    }

    #[inline(always)]
    fn after_seconds(&mut self, mut clock: Clock) -> Option<Clock> {
        let start = self.at + 1;
        let fraction =
            |scanner: &mut Self| scanner.one_of(b".,:").and_then(|_| scanner.number(1, 12));
        if let Some(fraction) = self.attempt(fraction) {
            (clock.fraction, clock.decimals) = (fraction, self.at - start);
        }
        match self.bytes[self.at..] {
            [] => Some(clock),
            [b' ', b'0'..=b'9', ..] => Some(clock),
            [b'Z'] => self.one_of(b"Z").and(Some(clock)),
            [b'+' | b'-', ..] => {
                clock.seconds -= self.attempt(Self::offset).unwrap_or(0);
                Some(clock)
            }
            _ => {
                // A copy, so that the scanner of the common case can stay in registers.
                let mut rest = Scanner { ..*self };
                let clock = rest.half_day_and_zone(clock);
                self.at = rest.at;
                clock
            }
        }
    }

    fn half_day_and_zone(&mut self, mut clock: Clock) -> Option<Clock> {
        const HALF: i64 = DAY / 2;
        let afternoon = self.attempt(|scanner| {
            // Newer locale data puts a narrow no-break space here.
            scanner.skip(" \u{202f}\u{a0}".as_bytes());
            let word = scanner.word();
            [b"am", b"pm"].iter().position(|half| word.eq_ignore_ascii_case(*half))
        });
        if let Some(afternoon) = afternoon {
            let on_dial = Some(clock.seconds).filter(|&seconds| seconds < HALF + 3600)?;
            clock.seconds = on_dial % HALF + afternoon as i64 * HALF;
        }
        let zone = |scanner: &mut Self| {
            scanner.one_of(b" ");
            let word = scanner.word();
            ZONES.iter().find(|(name, _)| name.as_bytes() == word).map(|(_, hours)| hours * 3600)
        };
        let offset = |scanner: &mut Self| {
            scanner.one_of(b" ");
            scanner.offset()
        };
        let (named, east) = (self.attempt(zone), self.attempt(offset));
        // Go writes `+0100 CET`.
        self.attempt(|scanner| east.and(zone(scanner)));
        clock.seconds -= east.or(named).unwrap_or(0);
        Some(clock)
    }

    /// `+01:00`, `-0130`, `+01`, in seconds east.
    #[inline(always)]
    fn offset(&mut self) -> Option<i64> {
        let sign = if self.one_of(b"+-")? == b'-' { -1 } else { 1 };
        let (hours, minutes) = match self.number(2, 2) {
            Some(hours) if self.one_of(b":").is_some() => (hours, self.number(2, 2)?),
            Some(hours) => (hours, 0),
            None => self.number(4, 4).map(|digits| (digits / 100, digits % 100))?,
        };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
    }
}
