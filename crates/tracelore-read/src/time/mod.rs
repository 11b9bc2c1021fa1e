//! Times. Each value is parsed on its own, on any thread; what only the whole column can tell, such
//! as the order of day and month, is settled afterwards by the [`Calendar`].

mod calendar;
mod date;
mod number;
mod order;

use std::sync::Arc;

pub(crate) use calendar::Calendar;
pub(crate) use date::date_prefix;
pub(crate) use number::parse_number;
use order::{Evidence, Numerals};
use tracelore_log::Time;

use crate::{Problem, ReadOptions, error::excerpt};

/// A time as written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    pub kind: Kind,
    pub time: Time,
    /// The date, if the order of its numbers is for the column to tell.
    numerals: Option<Numerals>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Absent,
    /// In a unit that the file does not give.
    Number,
    /// Seconds since some moment, such as the start of the machine.
    Seconds,
    Date,
    /// Seconds into a leap year.
    Yearless,
    TimeOfDay,
}

impl Stamp {
    pub const ABSENT: Stamp = Stamp::new(Kind::Absent, Time { ticks: 0, decimals: 0 });

    pub const fn new(kind: Kind, time: Time) -> Self {
        Self { kind, time, numerals: None }
    }

    #[inline]
    pub fn is_absent(self) -> bool {
        self.kind == Kind::Absent
    }
}

impl Kind {
    fn describe(self) -> &'static str {
        match self {
            Kind::Absent => "no time",
            Kind::Number => "a plain number for a time",
            Kind::Seconds => "a time in seconds",
            Kind::Date => "a full date",
            Kind::Yearless => "a date without a year",
            Kind::TimeOfDay => "a time of day",
        }
    }

    fn clash(self, earlier: Kind) -> Problem {
        Problem::MixedTimes(self.describe(), earlier.describe())
    }
}

/// The times of a batch, all of one kind.
#[derive(Default)]
pub(crate) struct Stamps {
    /// With the line of the first.
    kind: Option<(Kind, u64)>,
    pub values: Vec<Time>,
    evidence: Evidence,
    /// The rows whose day depends on the order.
    disputed: Vec<(u32, Numerals)>,
}

impl Stamps {
    /// Adds a time that is plainly spelt and of the kind of those before it, or says it is not.
    #[inline(always)]
    pub fn push_plain(&mut self, text: &str) -> bool {
        let time = match self.kind {
            Some((Kind::Number, _)) => parse_number(text),
            Some((Kind::Date, _)) => date::iso(text),
            Some((Kind::Absent, _)) => return text.is_empty(),
            _ => None,
        };
        time.map(|time| self.values.push(time)).is_some()
    }

    #[inline]
    pub fn push(&mut self, stamp: Stamp, line: u64) -> Result<(), Problem> {
        let (kind, _) = *self.kind.get_or_insert((stamp.kind, line));
        if kind != stamp.kind {
            return Err(stamp.kind.clash(kind));
        }
        if let Some(date) = stamp.numerals
            && self.evidence.add(date, line)
        {
            self.disputed.push((self.values.len() as u32, date));
        }
        if kind != Kind::Absent {
            self.values.push(stamp.time);
        }
        Ok(())
    }
}

/// How single values are parsed.
#[derive(Clone, Default)]
pub(crate) enum TimeFormat {
    #[default]
    Usual,
    /// A `strftime` layout.
    Given(Arc<str>),
    /// The layout of an earlier log, tried before the usual spellings.
    Earlier(Arc<str>),
}

impl TimeFormat {
    pub fn new(options: &ReadOptions) -> Self {
        match (&options.layout.time_format, &options.earlier.time_format) {
            (Some(layout), _) if layout.contains('%') => Self::Given(layout[..].into()),
            (None, Some(layout)) if layout.contains('%') => Self::Earlier(layout[..].into()),
            _ => Self::Usual,
        }
    }

    #[inline]
    pub fn parse(&self, text: &str) -> Result<Stamp, Problem> {
        let stamp = match self {
            _ if text.is_empty() => Some(Stamp::ABSENT),
            Self::Usual => usual(text),
            Self::Given(layout) => date::with_layout(layout, text),
            Self::Earlier(layout) => date::with_layout(layout, text).or_else(|| usual(text)),
        };
        stamp.ok_or_else(|| Problem::Time(excerpt(text)))
    }
}

#[inline]
fn usual(text: &str) -> Option<Stamp> {
    let number = || Some(Stamp::new(Kind::Number, parse_number(text)?));
    let date = || date_prefix(text).filter(|&(_, end)| end == text.len()).map(|(stamp, _)| stamp);
    if text.as_bytes().get(4) == Some(&b'-') {
        date().or_else(number)
    } else {
        number().or_else(date)
    }
}

/// Seconds from `90s`, `200ms` or `1h 30m`; a bare number stays as it is.
pub fn parse_duration(text: &str) -> Result<f64, Problem> {
    let with_unit = || {
        let span: jiff::Span = text.parse().ok()?;
        let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
        Some(span.to_duration(days_are_24_hours).ok()?.as_secs_f64())
    };
    let duration = text.parse().ok().or_else(with_unit);
    duration.filter(|duration: &f64| duration.is_finite() && *duration >= 0.0).ok_or_else(|| {
        Problem::Options(format!("`{text}` is not a duration such as 200ms, 90s, 5min or 2h"))
    })
}
