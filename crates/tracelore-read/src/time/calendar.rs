//! What only a whole column of times can tell.

use itertools::Itertools;
use tracelore_log::Time;

use super::date::{DAY, SOME_YEAR, days};
use super::order::{Evidence, Order};
use super::{Kind, Stamps, number::fit};
use crate::{Problem, ReadError, ReadOptions};

/// What plain numbers count.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    /// The log's own.
    Own,
    /// `10^-n` seconds.
    Seconds(u8),
    /// They are dates written as `20240131` or `20240131120000`.
    Digits,
}

const UNITS: [(&str, Unit); 5] = [
    ("number", Unit::Own),
    ("s", Unit::Seconds(0)),
    ("ms", Unit::Seconds(3)),
    ("us", Unit::Seconds(6)),
    ("ns", Unit::Seconds(9)),
];
/// Numbers are taken for epoch times if they fall between 1990 and 2100.
const EPOCH_SECONDS: std::ops::Range<i64> = 631_152_000..4_102_444_800;

/// Settles the times of one batch after another.
#[derive(Default)]
pub(crate) struct Calendar {
    kind: Option<Kind>,
    unit: Option<Unit>,
    earlier_unit: Option<Unit>,
    order: Option<Order>,
    earlier_order: Option<Order>,
    /// Of the dates that came while the order was open.
    evidence: Evidence,
    /// Whether the first time lies long after 1970, and so is an instant.
    far_from_zero: bool,
    /// For times that wrap around: the last one as written, and the days before its year or day.
    previous: Option<i64>,
    days_before: i64,
    leap_day_seen: bool,
}

impl Calendar {
    pub fn new(options: &ReadOptions) -> Result<Self, Problem> {
        let meaning = |word: &Option<String>| {
            let word = word.as_deref().unwrap_or_default();
            let word =
                word.strip_prefix("epoch-").unwrap_or(if word == "epoch" { "s" } else { word });
            let unit = UNITS.iter().find(|(name, _)| *name == word).map(|&(_, unit)| unit);
            (unit, Order::named(word))
        };
        let (unit, order) = meaning(&options.layout.time_format);
        let (earlier_unit, earlier_order) = meaning(&options.earlier.time_format);
        match &options.layout.time_format {
            Some(word) if unit.is_none() && order.is_none() && !word.contains('%') => {
                Err(Problem::Options(format!(
                    "`{word}` is not a time format; give dmy, mdy, ymd, number, s, ms, us, ns, or a \
                     layout such as '%d/%m/%Y %H:%M'"
                )))
            }
            _ => Ok(Self { unit, order, earlier_unit, earlier_order, ..Self::default() }),
        }
    }

    /// Whether times are seconds.
    pub fn is_dated(&self) -> bool {
        match self.kind {
            None | Some(Kind::Absent) => false,
            Some(Kind::Number) => self.unit != Some(Unit::Own),
            Some(_) => true,
        }
    }

    /// Whether times count from a moment that the log does not give.
    pub fn is_relative(&self) -> bool {
        matches!(self.kind, Some(Kind::Number | Kind::Seconds)) && !self.far_from_zero
    }

    /// Whether times get their year or day from those before them.
    pub fn times_wrap(&self) -> bool {
        matches!(self.kind, Some(Kind::Yearless | Kind::TimeOfDay))
    }

    /// What a later log cannot be trusted to show for itself, as a time format.
    pub fn findings(&self) -> Option<&'static str> {
        self.order.map(Order::name).or((self.unit == Some(Unit::Own)).then_some("number"))
    }

    /// How times were understood.
    pub fn describe(&self) -> Option<String> {
        Some(match (self.kind?, self.unit, self.order) {
            (Kind::Absent, ..) => return None,
            (Kind::Number, Some(Unit::Own), _) => "plain numbers".into(),
            (Kind::Number, Some(Unit::Seconds(decimals)), _) => {
                let prefix = ["", "milli", "micro", "nano"][usize::from(decimals / 3)];
                format!("{prefix}seconds{}", if self.far_from_zero { " since 1970" } else { "" })
            }
            (Kind::Seconds, ..) => "seconds".into(),
            (Kind::Yearless, ..) => "dates without a year".into(),
            (Kind::TimeOfDay, ..) => "times of day".into(),
            (_, _, Some(order)) => format!("dates, {} first", order.first()),
            _ => "dates".into(),
        })
    }

    /// Takes note of a batch.
    pub fn observe(&mut self, stamps: &Stamps) -> Result<(), ReadError> {
        let Some((kind, line)) = stamps.kind else { return Ok(()) };
        let earlier = *self.kind.get_or_insert(kind);
        let instants = |kind| kind == Kind::Date || self.is_dated() && self.far_from_zero;
        if kind != earlier && !(kind != Kind::Absent && instants(kind) && instants(earlier)) {
            return Err(kind.clash(earlier).at(line));
        }
        if let Some(order) = self.order {
            return stamps.evidence.check(&[order]);
        }
        stamps.evidence.check(&self.evidence.fitting())?;
        self.evidence.merge(&stamps.evidence);
        let fitting = self.evidence.fitting();
        let is_needed = |order: &Order| fitting.contains(order) && !stamps.disputed.is_empty();
        let shown = self.evidence.plausible().into_iter().exactly_one().ok();
        self.order = self.earlier_order.filter(is_needed).or(shown);
        Ok(())
    }

    /// The refusal, as long as the dates so far may be in several orders.
    pub fn doubt(&self) -> Option<ReadError> {
        self.order.is_none().then(|| self.evidence.doubt(&self.evidence.plausible()))?
    }

    /// Turns the times of an observed batch into seconds, or leaves them in the log's own unit.
    pub fn settle(&mut self, stamps: &mut Stamps) -> Result<(), ReadError> {
        let Some((kind, line)) = stamps.kind else { return Ok(()) };
        let values = &mut stamps.values;
        match kind {
            Kind::Number => self.apply_unit(values).map_err(|problem| problem.at(line))?,
            Kind::Date => {
                // Without a known order, all plausible ones agree.
                let order = self.order.or_else(|| self.evidence.plausible().pop());
                for &(row, date) in &stamps.disputed {
                    let days =
                        order.and_then(|order| date.days(order)).zip(date.provisional_days());
                    add_days(&mut values[row as usize], days.map_or(0, |(right, had)| right - had));
                }
            }
            Kind::Yearless => values.iter_mut().for_each(|time| self.count_years(time)),
            Kind::TimeOfDay => values.iter_mut().for_each(|time| self.count_days(time)),
            _ => {}
        }
        if let Some(&first) = values.first() {
            self.far_from_zero |= self.is_dated() && whole(first) >= EPOCH_SECONDS.start;
        }
        Ok(())
    }

    fn apply_unit(&mut self, values: &mut [Time]) -> Result<(), Problem> {
        let guess = || {
            let epoch = |&decimals: &u8| {
                let unit = 10i64.pow(decimals.into());
                values.iter().all(|&time| EPOCH_SECONDS.contains(&(whole(time) / unit)))
            };
            match [0, 3, 6, 9].into_iter().find(epoch) {
                Some(decimals) => Unit::Seconds(decimals),
                None if values.iter().all(|&time| from_digits(time).is_some()) => Unit::Digits,
                None => Unit::Own,
            }
        };
        let unit = self.unit.or(self.earlier_unit).unwrap_or_else(guess);
        self.unit = Some(unit);
        for time in values.iter_mut().filter(|_| !matches!(unit, Unit::Own | Unit::Seconds(0))) {
            let seconds = match unit {
                Unit::Seconds(decimals) => {
                    fit(time.ticks.into(), (time.decimals + decimals).into())
                }
                _ => from_digits(*time),
            };
            *time = seconds.ok_or_else(|| Problem::Time(time.ticks.to_string()))?;
        }
        Ok(())
    }

    /// Dates without a year start in 1970, and a year has a 29 February only if the log shows one.
    fn count_years(&mut self, time: &mut Time) {
        const LEAP_DAY: i64 = 59;
        let new_year = days(SOME_YEAR, 1, 1).unwrap_or_default();
        let day = whole(*time) / DAY - new_year;
        let years = self.wraps(day, 366);
        if years != 0 {
            self.days_before += years * 365 + i64::from(std::mem::take(&mut self.leap_day_seen));
        }
        self.leap_day_seen |= day == LEAP_DAY;
        let skipped = i64::from(day > LEAP_DAY && !self.leap_day_seen);
        add_days(time, self.days_before - new_year - skipped);
    }

    fn count_days(&mut self, time: &mut Time) {
        self.days_before += self.wraps(whole(*time), DAY);
        add_days(time, self.days_before);
    }

    /// 1 if a value has passed the end of its period, -1 if it is a straggler from before that.
    fn wraps(&mut self, value: i64, period: i64) -> i64 {
        match self.previous.replace(value).map(|previous| value - previous) {
            Some(step) if step < -period / 2 => 1,
            Some(step) if step > period - period / 50 && self.days_before > 0 => -1,
            _ => 0,
        }
    }
}

fn whole(time: Time) -> i64 {
    time.ticks.div_euclid(10i64.pow(time.decimals.into()))
}

fn add_days(time: &mut Time, days: i64) {
    let shift = Time { ticks: days * DAY, decimals: 0 }.ticks_at(time.decimals);
    *time = fit(i128::from(time.ticks) + shift, time.decimals.into()).unwrap_or(*time);
}

fn from_digits(time: Time) -> Option<Time> {
    let digits =
        if time.ticks < 100_000_000 { time.ticks.checked_mul(1_000_000)? } else { time.ticks };
    let pair = |place: u32| digits / 100i64.pow(place) % 100;
    let year = digits / 100i64.pow(5);
    let valid = time.decimals == 0 && (1970..2100).contains(&year);
    let day = days(year, pair(4), pair(3))
        .filter(|_| valid && pair(2) < 24 && pair(1).max(pair(0)) < 60)?;
    Some(Time { ticks: day * DAY + pair(2) * 3600 + pair(1) * 60 + pair(0), decimals: 0 })
}
