//! A row of any table to a step.

use std::borrow::Cow;
use std::ops::Range;

use tracelore_log::Names;

use super::{Columns, Steps};
use crate::batch::{Batch, Bits, Step, TRANSITION};
use crate::error::excerpt;
use crate::templates::mask;
use crate::time::Stamp;
use crate::{Problem, limits};

/// Room for the step of one row after another.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    name: String,
    bits: Bits,
}

impl Columns {
    /// Tells an empty batch what its steps will be.
    pub fn prepare(&self, batch: &mut Batch) {
        batch.traits.messages = matches!(self.steps, Steps::Messages(_));
        batch.traits.semantics = self.semantics;
        batch.propositions = match &self.steps {
            Steps::Propositions(columns) => {
                Some(columns.iter().map(|&column| &self.names[column]).collect())
            }
            Steps::Listed(_, known) => {
                let mut names = Names::default();
                known.iter().for_each(|name| _ = names.intern(name));
                Some(names)
            }
            _ => None,
        };
    }

    /// The case, event and time, if a row needs nothing else for [`Batch::push_plain`].
    pub fn plain(&self) -> Option<(Option<usize>, usize, Option<usize>)> {
        let Steps::Events(parts, None) = &self.steps else { return None };
        (parts.len() == 1 && self.date.or(self.looping).is_none())
            .then(|| (self.case, parts[0], self.time))
    }

    /// The columns of the propositions, if they stand side by side.
    pub fn truth_columns(&self) -> Option<Range<usize>> {
        let Steps::Propositions(columns) = &self.steps else { return None };
        Some(*columns.first()?..columns.last()? + 1).filter(|span| span.len() == columns.len())
    }

    /// Adds a row, given the text of each of its fields, and its time if that needs no parsing.
    #[inline]
    pub fn push<'a>(
        &self,
        field: impl Fn(usize) -> &'a str,
        time: Option<Stamp>,
        line: u64,
        Scratch { name, bits }: &mut Scratch,
        batch: &mut Batch,
    ) -> Result<(), Problem> {
        name.clear();
        bits.clear();
        match &self.steps {
            Steps::Events(parts, lifecycle) => {
                name.push_str(self.filled(parts[0], &field)?);
                parts[1..].iter().for_each(|&part| name.extend(["+", field(part)]));
                if let Some(transition) = lifecycle.map(&field).filter(|value| !value.is_empty()) {
                    name.push(TRANSITION);
                    name.push_str(transition);
                }
                return self.push_step(name, field, time, line, batch);
            }
            Steps::Messages(column) => {
                mask(&[self.filled(*column, &field)?], self.case.map(&field), name);
                return self.push_step(name, field, time, line, batch);
            }
            Steps::Propositions(columns) => {
                for (place, &column) in columns.iter().enumerate() {
                    bits.set(place, self.truth(column, field(column))?);
                }
            }
            Steps::Listed(column, _) => {
                let names = batch.propositions.get_or_insert_default();
                self.list(*column, field(*column), names, bits)?
            }
        }
        self.push_step(bits, field, time, line, batch)
    }

    /// As [`Self::push`], for a row whose step is known.
    #[inline]
    pub fn push_step<'a>(
        &self,
        step: &impl Step,
        field: impl Fn(usize) -> &'a str,
        time: Option<Stamp>,
        line: u64,
        batch: &mut Batch,
    ) -> Result<(), Problem> {
        let case = self.case.map(|case| self.filled(case, &field)).transpose()?;
        let time = match (self.date, self.time) {
            _ if let Some(time) = time => time,
            (_, None) => Stamp::ABSENT,
            (None, Some(time)) => batch.stamp(field(time))?,
            (Some(date), Some(time)) => {
                let (date, time) = (self.filled(date, &field)?, self.filled(time, &field)?);
                batch.stamp(&format!("{} {time}", without_clock(date)))?
            }
        };
        if self.is_timed && time.is_absent() {
            return Err(Problem::NoTime);
        }
        let is_looping = |column| match field(column) {
            "" => Ok(false),
            value => self.truth(column, value),
        };
        let is_looping = self.looping.map(is_looping).transpose()?;
        batch.push(case, step, time, line)?;
        batch.looping.extend(is_looping);
        Ok(())
    }

    fn list(
        &self,
        column: usize,
        value: &str,
        names: &mut Names,
        bits: &mut Bits,
    ) -> Result<(), Problem> {
        #[derive(serde::Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        let listed: Vec<Name> = serde_json::from_str(value)
            .map_err(|_| self.unfit(column, "a list of names", value))?;
        listed.iter().try_for_each(|name| {
            bits.set(names.intern(&name.0) as usize, true);
            Problem::check_limit(names.len(), limits::COLUMNS, "propositions")
        })
    }

    #[inline]
    fn filled<'a>(
        &self,
        column: usize,
        field: impl Fn(usize) -> &'a str,
    ) -> Result<&'a str, Problem> {
        match field(column) {
            "" => Err(Problem::Malformed(format!("`{}` has no value", self.names[column]))),
            value => Ok(value),
        }
    }

    #[inline]
    fn truth(&self, column: usize, value: &str) -> Result<bool, Problem> {
        truth(value).ok_or_else(|| self.unfit(column, "0, 1, true or false", value))
    }

    #[cold]
    fn unfit(&self, column: usize, wanted: &str, value: &str) -> Problem {
        let (name, value) = (&self.names[column], excerpt(value));
        Problem::malformed(format!("`{name}` must be {wanted}, not `{value}`"))
    }
}

/// Data frames and spreadsheets write a date alone with the time of its midnight.
fn without_clock(date: &str) -> &str {
    let end = date.find(':').and_then(|colon| date[..colon].rfind([' ', 'T']));
    &date[..end.unwrap_or(date.len())]
}

#[inline]
pub(super) fn truth(value: &str) -> Option<bool> {
    match value {
        "1" | "1.0" | "1,0" => Some(true),
        "0" | "0.0" | "0,0" => Some(false),
        _ if value.eq_ignore_ascii_case("true") => Some(true),
        _ if value.eq_ignore_ascii_case("false") => Some(false),
        _ => None,
    }
}
