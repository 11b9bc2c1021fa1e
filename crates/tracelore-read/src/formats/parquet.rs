//! Parquet tables. Only the columns that are used are read. The line of a row is its number.

use std::fmt::Write;
use std::fs::File;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use tracelore_log::{Clock, Names, Time};

use super::binary::{Rows, damaged};
use crate::columns::{Columns, SAMPLE_ROWS};
use crate::table::{CHUNK_ROWS, Chunk, TimeKind, choose_by};
use crate::{Layout, Problem, ReadError, ReadOptions, limits};

pub(super) fn read(
    file: File,
    options: &ReadOptions,
    rows: &mut Rows,
) -> Result<Layout, ReadError> {
    let file = SerializedFileReader::new(file).map_err(damaged)?;
    let schema = file.metadata().file_metadata().schema_descr();
    Problem::check_limit(schema.num_columns(), limits::COLUMNS, "columns")?;
    // Lists are no fields of a row, and neither is the index that pandas adds.
    let is_field = |column: &ColumnDescriptor| {
        column.max_rep_level() == 0 && !column.name().starts_with("__index_level_")
    };
    let leaves: Vec<usize> =
        (0..schema.num_columns()).filter(|&leaf| is_field(&schema.column(leaf))).collect();
    let header: Vec<String> =
        leaves.iter().map(|&leaf| schema.column(leaf).path().string()).collect();
    let (mut chosen, mut start) = (None::<Columns>, 0);
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group).map_err(damaged)?;
        let end = start + group.metadata().num_rows().max(0) as usize;
        let open = |column: usize| Column::new(&*group, leaves[column]);
        let columns = match &mut chosen {
            _ if start == end => continue,
            Some(columns) => columns,
            None => {
                let count = SAMPLE_ROWS.min(end);
                let columns = choose_by(&header, count, |at| open(at)?.texts(count), options)?;
                rows.batch.notes = columns.notes.clone();
                chosen.insert(columns)
            }
        };
        let mut instants = columns.whole_time().map(open).transpose()?.and_then(Column::instants);
        let used = columns.used_as_text(instants.is_some());
        let mut readers: Vec<_> =
            used.map(|column| Ok((column, open(column)?))).collect::<Result<_, Problem>>()?;
        while start < end {
            let count = CHUNK_ROWS.min(end - start);
            let mut texts = vec![Names::default(); header.len()];
            for (column, reader) in &mut readers {
                texts[*column] = reader.texts(count)?;
            }
            let times = instants.as_mut().map(|next| next(count)).transpose()?;
            let times = times.map(|times| (TimeKind::Instant, times));
            Chunk { rows: start..start + count, texts, times }.push(columns, &mut rows.batch)?;
            rows.pass_on()?;
            start += count;
        }
    }
    Ok(chosen.map(|columns| columns.layout()).unwrap_or_default())
}

/// Gives the values of a column as text, so that they are understood as those of any table are.
struct Column {
    reader: ColumnReader,
    /// The definition level of a value that is not null.
    level: i16,
    integers: Integers,
}

#[derive(Clone, Copy)]
enum Integers {
    Plain,
    Unsigned,
    /// Instants or decimals.
    Ticks(Clock),
    Days,
    /// With so many decimals of a second.
    TimeOfDay(u8),
}

impl Integers {
    fn of(column: &ColumnDescriptor) -> Self {
        let instants = |decimals| Self::Ticks(Clock { dated: true, decimals });
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => {
                instants(9)
            }
            (_, ConvertedType::TIMESTAMP_MICROS) => instants(6),
            (_, ConvertedType::TIMESTAMP_MILLIS) => instants(3),
            (Some(LogicalType::Time(time)), _) => Self::TimeOfDay(match time.unit {
                TimeUnit::MILLIS => 3,
                TimeUnit::MICROS => 6,
                TimeUnit::NANOS => 9,
            }),
            (_, ConvertedType::DATE) => Self::Days,
            (_, ConvertedType::UINT_64) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => Self::Ticks(Clock {
                dated: false,
                decimals: column.type_scale().clamp(0, 18) as u8,
            }),
            _ => Self::Plain,
        }
    }

    fn write(self, value: i64, text: &mut String) -> std::fmt::Result {
        match self {
            Self::Plain => text.write_str(itoa::Buffer::new().format(value)),
            Self::Unsigned => write!(text, "{}", value as u64),
            Self::Ticks(clock) => text.write_str(&clock.format_time(value)),
            Self::TimeOfDay(decimals) => {
                let instant = Clock { dated: true, decimals }.format_time(value);
                text.write_str(instant.split(['T', 'Z']).nth(1).unwrap_or_default())
            }
            Self::Days => Self::Ticks(Clock { dated: true, decimals: 0 })
                .write(value.saturating_mul(86_400), text),
        }
    }

    /// Wide decimals are big-endian bytes; other bytes are text, or else an id to show in hex.
    fn write_bytes(self, bytes: &[u8], text: &mut String) -> std::fmt::Result {
        match (self, std::str::from_utf8(bytes)) {
            (Self::Ticks(_), _) => {
                let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 128));
                let value = bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte));
                self.write(value.try_into().or(Err(std::fmt::Error))?, text)
            }
            (_, Ok(string)) => text.write_str(string),
            _ => bytes.iter().try_for_each(|byte| write!(text, "{byte:02x}")),
        }
    }
}

impl Column {
    fn new(group: &dyn RowGroupReader, leaf: usize) -> Result<Self, Problem> {
        let column = group.metadata().column(leaf).column_descr();
        let reader = group.get_column_reader(leaf).map_err(damaged)?;
        Ok(Self { reader, level: column.max_def_level(), integers: Integers::of(column) })
    }

    /// What gives the next values of a column of instants, without the way through text.
    fn instants(self) -> Option<impl FnMut(usize) -> Result<Vec<Option<Time>>, Problem>> {
        let (
            ColumnReader::Int64ColumnReader(mut reader),
            Integers::Ticks(clock @ Clock { dated: true, .. }),
        ) = (self.reader, self.integers)
        else {
            return None;
        };
        Some(move |count| {
            let values = values(&mut reader, (count, self.level))?;
            Ok(values.map(|ticks| ticks.map(|ticks| clock.time(ticks))).collect())
        })
    }

    fn texts(&mut self, count: usize) -> Result<Names, Problem> {
        let (rows, integers) = ((count, self.level), self.integers);
        let nanoseconds = Integers::Ticks(Clock { dated: true, decimals: 9 });
        let float = |value: f64, text: &mut String| {
            if value.is_nan() { Ok(()) } else { write!(text, "{value}") }
        };
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => {
                texts(reader, rows, |value, text| write!(text, "{value}"))
            }
            ColumnReader::Int32ColumnReader(reader) => {
                texts(reader, rows, |&value, text| integers.write(value.into(), text))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                texts(reader, rows, |&value, text| integers.write(value, text))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                texts(reader, rows, |value, text| nanoseconds.write(value.to_nanos(), text))
            }
            ColumnReader::FloatColumnReader(reader) => {
                texts(reader, rows, |value, text| write!(text, "{value}"))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                texts(reader, rows, |&value, text| float(value, text))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                texts(reader, rows, |value, text| integers.write_bytes(value.data(), text))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                texts(reader, rows, |value, text| integers.write_bytes(value.data(), text))
            }
        }
    }
}

/// The next rows of a column.
fn values<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    (count, level): (usize, i16),
) -> Result<impl Iterator<Item = Option<T::T>> + use<T>, Problem> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (read, ..) =
        reader.read_records(count, Some(&mut levels), None, &mut values).map_err(damaged)?;
    if read < count {
        return Err(damaged("a column has too few values"));
    }
    let mut values = values.into_iter();
    Ok((0..count)
        .map(move |row| levels.get(row).is_none_or(|&own| own == level).then(|| values.next())?))
}

/// The same as text; a null is empty.
fn texts<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: (usize, i16),
    write: impl Fn(&T::T, &mut String) -> std::fmt::Result,
) -> Result<Names, Problem> {
    let (mut texts, mut text) = (Names::default(), String::new());
    for value in values(reader, rows)? {
        text.clear();
        (value.map_or(Ok(()), |value| write(&value, &mut text)))
            .map_err(|_| Problem::malformed("a decimal has more than 18 digits"))?;
        texts.push(&text);
    }
    Ok(texts)
}
