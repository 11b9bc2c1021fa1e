//! A trace that the library made: an example, a counterexample or a sample.

use std::{fmt, sync::Arc};

use itertools::Itertools;
use serde::{Serialize, Serializer, ser::SerializeStruct};
use tracelore_log::{BuildError, Log, LogBuilder, Semantics};

use crate::letters::{Letters, Steps};

/// A finite trace or a lasso over named propositions or events.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    names: Arc<[String]>,
    /// One value per name for each step.
    values: Vec<bool>,
    length: usize,
    loop_start: Option<usize>,
}

impl Word {
    /// From the true variables of each step, in order.
    pub(crate) fn new(
        letters: &Letters,
        steps: impl ExactSizeIterator<Item = impl IntoIterator<Item = u32>>,
        loop_start: Option<usize>,
    ) -> Self {
        let (length, width) = (steps.len(), letters.len());
        let most = if letters.steps == Steps::Events { 1 } else { width };
        let mut values = vec![false; length * width];
        for (step, variables) in steps.enumerate() {
            for variable in variables.into_iter().take(most) {
                values[step * width + variable as usize] = true;
            }
        }
        Self { names: letters.names.clone(), values, length, loop_start }
    }

    /// The same lasso in as few steps as it can have.
    pub(crate) fn rolled_up(mut self) -> Self {
        let Some(mut start) = self.loop_start else { return self };
        let repeats = |period: &usize| {
            (self.length - start).is_multiple_of(*period)
                && (start + period..self.length)
                    .all(|step| self.step(step) == self.step(step - period))
        };
        let period = (1..self.length - start).find(repeats).unwrap_or(self.length - start);
        while start > 0 && self.step(start - 1) == self.step(start - 1 + period) {
            start -= 1;
        }
        (self.length, self.loop_start) = (start + period, Some(start));
        self.values.truncate(self.length * self.names.len());
        self
    }

    /// The propositions or events. A step of events in which none is true is any other event.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of steps, those of the loop counted once.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has no steps.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The value of each of [`Self::names`] at a step, from 0.
    pub fn step(&self, step: usize) -> &[bool] {
        &self.values[step * self.names.len()..][..self.names.len()]
    }

    fn true_names(&self, step: usize) -> impl Iterator<Item = &String> {
        self.step(step).iter().positions(|&value| value).map(|name| &self.names[name])
    }

    /// The step at which a lasso's loop starts.
    pub fn loop_start(&self) -> Option<usize> {
        self.loop_start
    }

    /// Its line in a `.trace` file, such as `1,0;0,0::1`.
    pub fn trace_line(&self) -> String {
        let mut line = String::with_capacity(2 * self.values.len());
        for (place, &value) in self.values.iter().enumerate() {
            line.extend((place > 0).then_some(if place % self.names.len() == 0 {
                ';'
            } else {
                ','
            }));
            line.push(if value { '1' } else { '0' });
        }
        line + &self.loop_start.map_or_else(String::new, |start| format!("::{start}"))
    }

    /// Words over the same propositions as a log of Boolean traces, numbered from 1.
    pub fn log(words: &[Word], semantics: Semantics) -> Result<Log, BuildError> {
        let names = words.first().map_or(&[][..], Word::names);
        let (mut builder, mut bits) =
            (LogBuilder::boolean(names), vec![0; names.len().div_ceil(64)]);
        for (line, word) in (1..).zip(words) {
            let case = builder.new_trace(&line.to_string(), line);
            for step in 0..word.len() {
                bits.fill(0);
                word.step(step)
                    .iter()
                    .positions(|&value| value)
                    .for_each(|name| bits[name / 64] |= 1 << (name % 64));
                let letter = builder.valuation(&bits);
                builder.push(case, letter, None, line)?;
            }
            word.loop_start
                .into_iter()
                .for_each(|start| builder.set_loop_start(case, start as u32));
        }
        Ok(builder.finish(semantics, false))
    }
}

/// `{"steps": [["a"], []], "loop_start": 1}`, with the true names of each step.
impl Serialize for Word {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let steps: Vec<Vec<&String>> =
            (0..self.length).map(|step| self.true_names(step).collect()).collect();
        let mut fields = serializer.serialize_struct("Word", 2)?;
        fields.serialize_field("steps", &steps)?;
        fields.serialize_field("loop_start", &self.loop_start)?;
        fields.end()
    }
}

/// The true names of each step: `{a} {} ({a, b} {b}) for ever`.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in 0..self.length {
            let space = if step > 0 { " " } else { "" };
            let open = if self.loop_start == Some(step) { "(" } else { "" };
            write!(f, "{space}{open}{{{}}}", self.true_names(step).format(", "))?;
        }
        f.write_str(if self.loop_start.is_some() { ") for ever" } else { "" })
    }
}
