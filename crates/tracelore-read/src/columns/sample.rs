//! What the first rows of a table say about a column.

use itertools::Itertools;

use super::row::truth;
use crate::time::{Kind, date_prefix};

pub(super) struct Sample<'a>(pub &'a [Vec<String>]);

impl<'a> Sample<'a> {
    pub fn values(&self, column: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.iter().filter_map(move |row| row.get(column)).map(String::as_str)
    }

    pub fn filled(&self, column: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.values(column).filter(|value| !value.is_empty())
    }

    pub fn holds_truths(&self, column: usize) -> bool {
        self.values(column).all(|value| truth(value).is_some())
    }

    pub fn holds_dates(&self, column: usize) -> bool {
        // A version such as `1.2.10` is shorter than a date with points.
        let is_version = |value: &str| value.len() < 8 && value.contains('.');
        self.holds(column, Kind::Date) && !self.values(column).any(is_version)
    }

    pub fn holds_times_of_day(&self, column: usize) -> bool {
        self.holds(column, Kind::TimeOfDay)
    }

    /// Whether nearly all rows have a time of this kind. The odd one, such as a total, need not.
    fn holds(&self, column: usize, kind: Kind) -> bool {
        let fits = |value: &&str| {
            date_prefix(value).is_some_and(|(stamp, end)| stamp.kind == kind && end == value.len())
        };
        10 * self.values(column).filter(fits).count() > 8 * self.0.len()
    }

    /// Whether several values each fill a stretch of rows and never come back, as case ids do in
    /// an export.
    pub fn comes_in_runs(&self, column: usize) -> bool {
        let runs = self.filled(column).dedup().collect_vec();
        (3..=self.filled(column).count() / 2).contains(&runs.len())
            && runs.iter().all_unique()
            && !self.holds_dates(column)
    }
}
