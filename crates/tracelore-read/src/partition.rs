//! Reading one log in partitions, with the result of reading it in one go.
//!
//! Each partition is read as a [`Draft`]. Their [`Survey`]s, merged, settle what only the whole
//! log can tell. [`Draft::scatter`] cuts a draft by the hashes of its cases, and
//! [`Survey::gather`] makes a log of the shards that belong together.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tracelore_log::{
    Alphabet, Letter, Log, LogBuilder, Schema, SchemaError, Semantics, Time, Trace,
};

use crate::{Draft, Input, Problem, ReadError, ReadOptions, Reading, templates};

/// What some partitions hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    /// Their steps.
    pub events: u64,
    /// Whether a trace may go on in another partition.
    pub has_case_ids: bool,
    schema: Schema,
    /// In a raw log, how often each masked message is there.
    messages: Option<BTreeMap<String, u64>>,
    times_wrap: bool,
    reading: Reading,
}

impl From<SchemaError> for Problem {
    fn from(error: SchemaError) -> Self {
        Self::malformed(error)
    }
}

impl Draft {
    /// What it holds.
    pub fn survey(&self) -> Result<Survey, Problem> {
        if !self.negatives.is_empty() {
            return Err(Problem::malformed("negative traces cannot be read in partitions"));
        }
        let names = self.log.alphabet().names().iter().cloned();
        Ok(Survey {
            events: self.log.event_count() as u64,
            has_case_ids: self.without_id.len() < self.log.trace_count(),
            schema: self.log.schema().clone(),
            messages: self.messages.then(|| names.zip(self.log.letter_counts()).collect()),
            times_wrap: self.times_wrap,
            reading: self.reading.clone(),
        })
    }

    /// Its traces, as far as they are read.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Says that it is a stretch of a longer table, whose stream goes on in other partitions.
    pub fn in_longer_table(self) -> Self {
        Self { without_id: Vec::new(), ..self }
    }

    /// Cuts it into `count` shards, by what `shard` makes of each case's hash.
    pub fn scatter(&self, count: usize, shard: impl Fn(u64) -> usize) -> Vec<Draft> {
        let mut members = vec![Vec::new(); count];
        for (index, trace) in self.log.traces().enumerate() {
            members[shard(trace.case_hash())].push(index);
        }
        let draft = |members: Vec<usize>| Draft {
            without_id: members.iter().positions(|&index| !self.has_id(index)).collect(),
            ..self.log.with_traces(members.iter().map(|&at| self.log.trace(at)), usize::MAX).into()
        };
        members.into_iter().map(draft).collect()
    }

    fn has_id(&self, trace: usize) -> bool {
        self.without_id.binary_search(&trace).is_err()
    }
}

impl Survey {
    /// What they show of the times that later partitions cannot be trusted to show for themselves.
    pub fn time_format(&self) -> Option<&str> {
        self.reading.layout.time_format.as_deref()
    }

    /// Adds the partitions that come after these.
    pub fn merge(mut self, later: Survey) -> Result<Survey, Problem> {
        self.has_case_ids |= later.has_case_ids;
        if self.has_case_ids && (self.times_wrap || later.times_wrap) {
            return Err(Problem::malformed(
                "times without a year or a date cannot be put in order across partitions",
            ));
        }
        if self.has_case_ids && self.schema.semantics == Semantics::Lasso {
            return Err(Problem::malformed("a table of lassos cannot be read in partitions"));
        }
        let (ours, theirs) =
            (&mut self.reading.layout.time_format, later.reading.layout.time_format);
        if let Some((ours, theirs)) = ours.as_ref().zip(theirs.as_ref())
            && ours != theirs
        {
            return Err(Problem::Options(format!(
                "the times of one partition fit `{ours}` and those of another `{theirs}`"
            )));
        }
        *ours = ours.take().or(theirs);
        match (&mut self.messages, later.messages) {
            (None, None) => {}
            (Some(ours), Some(theirs)) => theirs
                .into_iter()
                .for_each(|(message, count)| *ours.entry(message).or_default() += count),
            _ => {
                return Err(Problem::malformed("one partition holds free text and another events"));
            }
        }
        self.schema = self.schema.merge(&later.schema)?;
        self.events += later.events;
        self.reading.notes =
            self.reading.notes.into_iter().chain(later.reading.notes).unique().collect();
        Ok(self)
    }

    /// The options with the templates of a raw log, which are mined from all partitions.
    pub fn settle(&self, mut options: ReadOptions) -> ReadOptions {
        if let Some(messages) = self.messages.as_ref().filter(|_| options.templates.is_empty()) {
            let counts = messages.iter().map(|(message, &count)| (message.as_str(), count));
            options.templates = templates::mine(counts);
        }
        options
    }

    /// One log of some shards, given in the order of their partitions, with the schema of the
    /// whole. `options` are those that [`Self::settle`] gave. With each shard comes the number
    /// of rows before it in its table, or `None` to forget lines, of which a log can count only
    /// 2^32 in all its files.
    pub fn gather<'a>(
        &self,
        shards: impl IntoIterator<Item = (&'a Draft, Option<u64>)>,
        options: &ReadOptions,
    ) -> Result<Input, ReadError> {
        let mut builder = match self.schema.alphabet.is_boolean() {
            true => LogBuilder::boolean(self.schema.alphabet.names()),
            false => LogBuilder::default(),
        };
        let (mut file, mut times) = (None, Vec::new());
        for (shard, rows_before) in shards {
            let letters = letters(&mut builder, shard.log.alphabet());
            for (index, trace) in shard.log.traces().enumerate() {
                let start = trace.place(0);
                if file.replace(start.file) != Some(start.file) {
                    builder.start_file(start.file);
                }
                let line = |step| rows_before.map_or(1, |before| before + trace.place(step).line);
                let case = match shard.has_id(index) {
                    true => builder.case(trace.case(), line(0)),
                    false => builder.new_trace(trace.case(), line(0)),
                };
                let steps = trace.letters().iter().enumerate();
                let steps = steps.map(|(step, letter)| (case, letters[letter.index()], line(step)));
                builder.extend(steps, times_of(&shard.log, trace, &mut times))?;
                if let Some(step) = trace.loop_start() {
                    builder.set_loop_start(case, step as u32);
                }
            }
        }
        let dated = self.schema.clock.is_some_and(|clock| clock.dated);
        let mut log = builder.finish(self.schema.semantics, dated);
        log.align(&self.schema)?;
        let (messages, reading) = (self.messages.is_some(), self.reading.clone());
        Draft { messages, reading, ..log.into() }.finish(options)
    }
}

fn times_of<'a>(log: &Log, trace: Trace<'_>, buffer: &'a mut Vec<Time>) -> &'a [Time] {
    buffer.clear();
    if let Some((clock, ticks)) = log.clock().zip(trace.times()) {
        buffer.extend(ticks.iter().map(|&ticks| clock.time(ticks)));
    }
    buffer
}

/// The builder's letter for each of an alphabet's.
fn letters(builder: &mut LogBuilder, alphabet: &Alphabet) -> Vec<Letter> {
    if !alphabet.is_boolean() {
        return alphabet.names().iter().map(|name| builder.event(name)).collect();
    }
    alphabet.letters().map(|letter| builder.true_names(alphabet.true_names(letter))).collect()
}
