//! Tables of delimited text.

use std::sync::Arc;

use itertools::Itertools;
use tracelore_log::text::counted;

use super::{Opened, records::Records};
use crate::batch::{Batch, Bits};
use crate::columns::{Columns, SAMPLE_ROWS, Scratch};
use crate::pipeline::Parser;
use crate::source::Block;
use crate::{Problem, ReadError, ReadOptions};

/// How many rows of titles may stand above the header.
const TITLE_ROWS: usize = 30;

/// The row that names the most columns, or else the first that is as wide as most; with the
/// number that it names.
pub(crate) fn find_header(rows: &[Vec<String>], options: &ReadOptions) -> (usize, usize) {
    let filled = |row: &Vec<String>| row.iter().filter(|field| !field.is_empty()).count();
    let widths = rows.iter().map(filled).counts();
    let usual = widths.into_iter().map(|(width, count)| (count, width)).max().unwrap_or_default().1;
    let merit = |index: usize| {
        let row = &rows[index];
        // A title such as `Date: | 1 May` names one column by chance.
        let wide = filled(row) >= usual;
        let named = Some(Columns::recognised(row, options)).filter(|&named| wide || named > 1);
        (named.unwrap_or(0), wide, std::cmp::Reverse(index))
    };
    let first_wide = rows.iter().position(|row| filled(row) >= usual).unwrap_or(0);
    match (0..rows.len().min(TITLE_ROWS)).map(merit).max() {
        // So does a row of data that holds an event called `run`.
        Some((named, _, index)) if named > 1 || index.0 <= first_wide => (index.0, named),
        _ => (first_wide, 0),
    }
}

/// The start of a file, read with one delimiter.
pub(crate) struct Sample {
    delimiter: u8,
    /// The header, then data.
    rows: Vec<Vec<String>>,
    header_line: u64,
    header_end: usize,
    /// How many of the case, the event and the time the header names.
    pub named: usize,
    /// Whether most rows are as wide as the header.
    pub is_regular: bool,
}

impl Sample {
    /// With the delimiter that makes the best table.
    pub fn best(head: &Block, options: &ReadOptions) -> Self {
        let samples = b"|\t;,".map(|delimiter| Self::new(head, delimiter, options));
        let merit = |sample: &Sample| {
            (sample.named, sample.is_regular && sample.width() > 1, sample.width())
        };
        samples.into_iter().max_by_key(merit).expect("there are delimiters")
    }

    fn new(head: &Block, delimiter: u8, options: &ReadOptions) -> Self {
        let mut records = Records::new(head, delimiter);
        let (mut rows, mut places, mut line) = (Vec::new(), Vec::new(), records.line);
        while rows.len() < SAMPLE_ROWS
            && let Some(record) = records.advance()
        {
            if record.is_ok() && !records.is_blank_from(0) {
                rows.push(
                    (0..records.width())
                        .map(|at| records.field(at))
                        .map(|field| field[..field.floor_char_boundary(1000)].to_owned())
                        .collect(),
                );
                places.push((line, records.at));
            }
            line = records.line;
        }
        let (header, named) = find_header(&rows, options);
        let (header_line, header_end) = places.get(header).copied().unwrap_or((head.line, 0));
        rows.drain(..header);
        let as_wide = rows.iter().filter(|row| row.len() == rows[0].len()).count();
        let is_regular = as_wide * 10 >= rows.len() * 9;
        Self { delimiter, rows, header_line, header_end, named, is_regular }
    }

    pub fn width(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    /// Whether the header is there and nothing else yet.
    pub fn is_bare(&self) -> bool {
        self.rows.len() == 1
    }

    /// Whether the header's names are all different, as a first trace's would hardly be, and do
    /// not come again below.
    pub fn has_distinct_header(&self) -> bool {
        let Some((header, rows)) = self.rows.split_first() else { return false };
        let is_name = |name: &String| name.parse::<f64>().is_err();
        header.iter().all_unique()
            && header.iter().all(is_name)
            && !rows.iter().flatten().any(|field| !field.is_empty() && header.contains(field))
    }

    pub fn columns(&self, options: &ReadOptions) -> Result<Columns, ReadError> {
        let (header, rows) = self.rows.split_first().ok_or(Problem::Empty)?;
        Columns::choose(header, rows, options).map_err(|problem| problem.at(self.header_line))
    }
}

pub(super) fn open(head: &mut Block, options: &ReadOptions) -> Result<Opened, ReadError> {
    let sample = Sample::best(head, options);
    let columns = Arc::new(sample.columns(options)?);
    let named = sample.rows[0].iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let (layout, notes, width) = (columns.layout(), columns.notes.clone(), sample.width());
    head.advance(sample.header_end);
    let times = || sample.rows[1..].iter().filter_map(|row| row.get(columns.time?));
    let has_decimal_commas = sample.delimiter != b','
        || options.layout.time_format.is_some()
        || times().any(|time| time.contains(',') && !has_thousands(time));
    let parser =
        Csv { delimiter: sample.delimiter, has_decimal_commas, columns, widths: named..=width };
    Ok(Opened { notes, ..Opened::new(parser, layout) })
}

/// Whether a number may be written as `12,345`.
#[inline]
fn has_thousands(number: &str) -> bool {
    let [first @ .., b',', _, _, _] = number.as_bytes() else { return false };
    matches!(first, [b'1'..=b'9'] | [b'1'..=b'9', _] | [b'1'..=b'9', _, _])
}

#[derive(Clone)]
struct Csv {
    delimiter: u8,
    /// Whether a comma in a time is known not to stand between thousands.
    has_decimal_commas: bool,
    columns: Arc<Columns>,
    /// A header may end with columns that have no name.
    widths: std::ops::RangeInclusive<usize>,
}

impl Csv {
    /// The common row needs no further thought. Says whether this one was such.
    #[inline(always)]
    fn push_plain(
        &self,
        records: &Records,
        (case, event, time): (Option<usize>, usize, Option<usize>),
        line: u64,
        batch: &mut Batch,
    ) -> bool {
        if records.width() != *self.widths.end() {
            return false;
        }
        let (case, event) = (case.map(|case| records.field(case)), records.field(event));
        let time = time.map_or("", |time| records.field(time));
        case.is_none_or(|case| !case.is_empty())
            && !event.is_empty()
            && (self.has_decimal_commas || !has_thousands(time))
            && batch.push_plain(case, event, time, line)
    }

    #[inline]
    fn check(&self, records: &Records) -> Result<(), Problem> {
        let most = *self.widths.end();
        if records.width() < *self.widths.start() || !records.is_blank_from(most) {
            let found = counted(records.width() as u64, "field");
            return Err(Problem::Malformed(format!(
                "this row has {found}, but the header has {most}"
            )));
        }
        match self.columns.time.map(|time| records.field(time)) {
            Some(time) if !self.has_decimal_commas && has_thousands(time) => {
                Err(Problem::Malformed(format!(
                    "the comma in the time `{time}` may mark decimals or thousands; \
                     --time-format number takes it for decimals"
                )))
            }
            _ => Ok(()),
        }
    }
}

impl Parser for Csv {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        let columns = &*self.columns;
        columns.prepare(batch);
        batch.reserve(block.text.len().min(1 << 20) / 16);
        let mut records = Records::new(block, self.delimiter);
        let (mut scratch, mut bits) = (Scratch::default(), Bits::default());
        let (plain, truths) = (columns.plain(), columns.truth_columns());
        loop {
            let line = records.line;
            if truths.as_ref().is_some_and(|truths| records.advance_over_digits(truths, &mut bits))
            {
                let field = |column| records.field(column);
                let row = (self.check(&records))
                    .and_then(|()| columns.push_step(&bits, field, None, line, batch));
                batch.tolerate(row, line)?;
                continue;
            }
            let Some(record) = records.advance() else { return Ok(records.at) };
            if record.is_ok()
                && plain.is_some_and(|plain| self.push_plain(&records, plain, line, batch))
            {
                continue;
            }
            let field = |column| records.field(column);
            let row = (record.map_err(Problem::malformed))
                .and_then(|()| self.check(&records))
                .and_then(|()| columns.push(field, None, line, &mut scratch, batch));
            if row.is_err() && !(records.width() > 0 && records.is_blank_from(0)) {
                batch.tolerate(row, line)?;
            }
        }
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        Some(Box::new(self.clone()))
    }
}
