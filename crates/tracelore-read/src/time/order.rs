//! Dates of three numbers, in which only the whole column can tell the day, the month and the year.

use tracelore_log::text::listed;

use super::date::{days, full_year};
use crate::{Problem, ReadError};

/// The order of day, month and year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Dmy,
    Mdy,
    Ymd,
}

const ORDERS: [Order; 3] = [Order::Dmy, Order::Mdy, Order::Ymd];

impl Order {
    pub fn named(name: &str) -> Option<Self> {
        ORDERS.into_iter().find(|order| order.name() == name)
    }

    /// As a time format.
    pub fn name(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }

    /// What comes first.
    pub fn first(self) -> &'static str {
        ["day", "month", "year"][self as usize]
    }
}

/// A date as written: `31/01/2024`, `1/31/24` or `24-01-31`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Numerals {
    pub first: u8,
    pub second: u8,
    /// It has four digits if it is over 99.
    pub third: u16,
    /// Whether the first has two digits, and the third no more.
    pub may_start_with_year: bool,
}

impl Numerals {
    /// Days since 1970, if it is a date in this order.
    #[inline]
    pub(super) fn days(self, order: Order) -> Option<i64> {
        let (first, second, third) = (self.first.into(), self.second.into(), self.third.into());
        match order {
            Order::Dmy => days(full_year(third), second, first),
            Order::Mdy => days(full_year(third), first, second),
            Order::Ymd => {
                days(full_year(first), second, third).filter(|_| self.may_start_with_year)
            }
        }
    }

    /// The day in the first order that fits, which a stamp has until the order is known.
    #[inline]
    pub(super) fn provisional_days(self) -> Option<i64> {
        ORDERS.into_iter().find_map(|order| self.days(order))
    }
}

/// What some dates say about their order. Each array has an entry for each [`Order`].
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    /// The first date that is none in the order, after its line.
    misfits: [Option<(u64, Numerals)>; 3],
    /// The earliest and the latest day.
    spans: [Option<(i64, i64)>; 3],
    /// The first date, after its line, on which the two other orders differ.
    disputes: [Option<(u64, Numerals)>; 3],
}

impl Evidence {
    /// Takes note of a date, and says whether it may differ from its provisional day.
    #[inline]
    pub fn add(&mut self, date: Numerals, line: u64) -> bool {
        let readings = ORDERS.map(|order| date.days(order));
        let mut is_disputed = false;
        for (order, day) in readings.into_iter().enumerate() {
            match day {
                Some(day) => widen(&mut self.spans[order], (day, day)),
                None => _ = self.misfits[order].get_or_insert((line, date)),
            }
            if readings[(order + 1) % 3].zip(readings[(order + 2) % 3]).is_some_and(|(a, b)| a != b)
            {
                self.disputes[order].get_or_insert((line, date));
                is_disputed = true;
            }
        }
        is_disputed
    }

    /// Adds the evidence of later dates.
    pub fn merge(&mut self, later: &Self) {
        for order in 0..3 {
            self.misfits[order] = self.misfits[order].or(later.misfits[order]);
            self.disputes[order] = self.disputes[order].or(later.disputes[order]);
            later.spans[order].into_iter().for_each(|span| widen(&mut self.spans[order], span));
        }
    }

    /// Refuses the first of these dates with which none of some orders is left.
    pub fn check(&self, orders: &[Order]) -> Result<(), ReadError> {
        let misfits = orders.iter().map(|&order| Some((self.misfits[order as usize]?, order)));
        let misfits = misfits.collect::<Option<Vec<_>>>().unwrap_or_default();
        let last = misfits.into_iter().rev().max_by_key(|&((line, _), _)| line);
        let Some(((line, date), column)) = last else { return Ok(()) };
        let here = ORDERS.into_iter().find(|&order| date.days(order).is_some()).unwrap_or(column);
        let (here, column) = (here.first(), column.first());
        let clash =
            format!("this date has the {here} first, but the column has the {column} first");
        Err(Problem::Malformed(clash).at(line))
    }

    /// The orders in which all dates exist.
    pub fn fitting(&self) -> Vec<Order> {
        ORDERS.into_iter().filter(|&order| self.misfits[order as usize].is_none()).collect()
    }

    /// Those of them that are believable. Taking days for years scatters a log over decades.
    pub fn plausible(&self) -> Vec<Order> {
        const YEAR: i64 = 365;
        let mut orders = self.fitting();
        let span = |order: &Order| self.spans[*order as usize].map(|(first, last)| last - first);
        let shortest = |year_first: bool| {
            orders
                .iter()
                .filter(|&&order| (order == Order::Ymd) == year_first)
                .filter_map(span)
                .min()
        };
        // A few years of monthly dates are also one year with a few days in each month, so a small
        // lead counts only if the days cover half a month, which the rival takes for 15 years.
        let beats = |own: i64, rival: i64| rival > 12 * own || rival >= (2 * own).max(15 * YEAR);
        match shortest(false).zip(shortest(true)) {
            Some((last, first)) if beats(last, first) => {
                orders.retain(|&order| order != Order::Ymd)
            }
            Some((last, first)) if beats(first, last) => orders = vec![Order::Ymd],
            _ => {}
        }
        orders
    }

    /// The refusal, if some of these orders differ on a date.
    pub fn doubt(&self, orders: &[Order]) -> Option<ReadError> {
        let others_are_open = |left_out: &Order| {
            ORDERS.iter().all(|order| order == left_out || orders.contains(order))
        };
        let disputes = ORDERS.into_iter().filter(others_are_open);
        let disputes = disputes.filter_map(|order| self.disputes[order as usize]);
        let (line, Numerals { first, second, third, .. }) =
            disputes.min_by_key(|&(line, _)| line)?;
        let firsts = listed(orders.iter().map(|order| order.first()), "or");
        let options =
            listed(orders.iter().map(|order| format!("--time-format {}", order.name())), "or");
        let doubt = format!(
            "the date `{first:02}/{second:02}/{third:02}` and all others may have the {firsts} \
             first; say which with {options}"
        );
        Some(Problem::Options(doubt).at(line))
    }
}

#[inline]
fn widen(span: &mut Option<(i64, i64)>, (first, last): (i64, i64)) {
    *span = Some(span.map_or((first, last), |(low, high)| (low.min(first), high.max(last))));
}
