//! Tables that are in memory already, such as data frames. The line of a row is its number.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use tracelore_log::{Names, Time};

use crate::batch::Batch;
use crate::columns::{Columns, SAMPLE_ROWS, Scratch};
use crate::pipeline::Receiver;
use crate::time::{Kind, Stamp};
use crate::{Format, Layout, Problem, ReadError, ReadOptions};

pub(crate) const CHUNK_ROWS: usize = 1 << 13;

/// Columns whose values are understood as those of a CSV file are.
pub trait Table: Sync {
    /// What stands for it where a file's name would.
    fn name(&self) -> &str;

    /// The names of its columns.
    fn header(&self) -> &[String];

    /// How many rows it has.
    fn row_count(&self) -> usize;

    /// Some values of a column as text; a missing one is empty.
    fn texts(&self, column: usize, rows: Range<usize>) -> Result<Names, Problem>;

    /// The same values as times, if the column's type says what they are.
    fn times(&self, column: usize, rows: Range<usize>) -> Option<(TimeKind, Vec<Option<Time>>)>;

    /// The columns that reading it would use, which its first rows decide.
    fn used_columns(&self, options: &ReadOptions) -> Result<Vec<usize>, Problem> {
        Ok(choose(self, options)?.used().collect())
    }
}

fn choose(table: &(impl Table + ?Sized), options: &ReadOptions) -> Result<Columns, Problem> {
    let rows = SAMPLE_ROWS.min(table.row_count());
    choose_by(table.header(), rows, |column| table.texts(column, 0..rows), options)
}

/// Chooses by the first values of each column. One that cannot be read matters only if it is chosen.
pub(crate) fn choose_by(
    header: &[String],
    rows: usize,
    first_values: impl Fn(usize) -> Result<Names, Problem>,
    options: &ReadOptions,
) -> Result<Columns, Problem> {
    let mut sample = vec![vec![String::new(); header.len()]; rows];
    for column in 0..header.len() {
        let texts = first_values(column).unwrap_or_default();
        sample.iter_mut().zip(texts.iter()).for_each(|(row, text)| row[column] = text.into());
    }
    Columns::choose(header, &sample, options)
}

/// What the values of a typed column of times are.
#[derive(Clone, Copy, Debug)]
pub enum TimeKind {
    /// Seconds since 1970, in UTC.
    Instant,
    /// Seconds since any moment.
    Duration,
    /// Numbers without a unit.
    Number,
}

pub(crate) fn read(
    table: &impl Table,
    options: &ReadOptions,
    receiver: &mut dyn Receiver,
) -> Result<Layout, ReadError> {
    let format = Format::Csv;
    format.check(options)?;
    if table.row_count() == 0 {
        return Ok(Layout::default());
    }
    let columns = choose(table, options)?;
    let mut notes = columns.notes.clone();
    let starts = (0..table.row_count()).step_by(CHUNK_ROWS).collect_vec();
    for wave in starts.chunks(4 * rayon::current_num_threads()) {
        let chunk = |&start: &usize| {
            batch(table, &columns, start..table.row_count().min(start + CHUNK_ROWS), options)
        };
        for batch in wave.par_iter().map(chunk).collect::<Vec<_>>() {
            let mut batch = batch?;
            batch.notes.append(&mut notes);
            receiver.batch(&mut batch)?;
        }
    }
    Ok(Layout { format: Some(format), ..columns.layout() })
}

fn batch(
    table: &impl Table,
    columns: &Columns,
    rows: Range<usize>,
    options: &ReadOptions,
) -> Result<Batch, ReadError> {
    let times = columns.whole_time().and_then(|column| table.times(column, rows.clone()));
    let mut texts = vec![Names::default(); table.header().len()];
    for column in columns.used_as_text(times.is_some()) {
        texts[column] = table.texts(column, rows.clone())?;
    }
    let mut batch = Batch::new(options);
    Chunk { rows, texts, times }.push(columns, &mut batch)?;
    Ok(batch)
}

/// Some rows of a table that is stored by columns.
pub(crate) struct Chunk {
    /// Their places in the table, from 0.
    pub rows: Range<usize>,
    /// By column; empty for those that are not used as text.
    pub texts: Vec<Names>,
    pub times: Option<(TimeKind, Vec<Option<Time>>)>,
}

impl Chunk {
    /// Fills an empty batch.
    pub fn push(&self, columns: &Columns, batch: &mut Batch) -> Result<(), ReadError> {
        let mut scratch = Scratch::default();
        columns.prepare(batch);
        batch.reserve(self.rows.len());
        for (row, line) in (0..self.rows.len()).zip(self.rows.start as u64 + 1..) {
            let stamp = self.times.as_ref().map(|(kind, times)| kind.stamp(times[row]));
            let field = |column: usize| self.texts[column].get(row as u32);
            let pushed = columns.push(field, stamp, line, &mut scratch, batch);
            // An empty row of a spreadsheet is passed over, as it is in a file.
            let is_blank = || {
                columns.used().count() > 1
                    && stamp.is_none_or(Stamp::is_absent)
                    && columns.used_as_text(stamp.is_some()).all(|column| field(column).is_empty())
            };
            if pushed.is_err() && !is_blank() {
                batch.tolerate(pushed, line)?;
            }
        }
        Ok(())
    }
}

impl TimeKind {
    fn stamp(self, time: Option<Time>) -> Stamp {
        let kind = match self {
            Self::Instant => Kind::Date,
            Self::Duration => Kind::Seconds,
            Self::Number => Kind::Number,
        };
        time.map_or(Stamp::ABSENT, |time| Stamp::new(kind, time))
    }
}
