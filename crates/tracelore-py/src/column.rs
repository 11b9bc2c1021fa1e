//! The columns of a data frame, as Arrow arrays.

use std::{fmt::Write, ops::Range, sync::Arc};

use arrow_array::{
    Array, ArrayRef, RecordBatchReader,
    builder::LargeStringBuilder,
    cast::AsArray,
    downcast_integer_array,
    ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader},
    types::*,
};
use arrow_schema::{DataType, TimeUnit};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyCapsule, PyFloat},
};
use tracelore::{
    log::{Clock, Names, Time},
    read::TimeKind,
};

use crate::error::refused;

/// One column, in chunks.
#[derive(Clone, Default)]
pub struct Column {
    chunks: Vec<ArrayRef>,
    /// The rows up to the end of each chunk.
    ends: Vec<usize>,
}

impl Column {
    /// The named columns of an object that has the Arrow PyCapsule interface.
    pub fn all_of(table: &Bound<'_, PyAny>) -> PyResult<Vec<(String, Column)>> {
        let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by the interface, a capsule of this name holds a valid stream, which its
        // consumer moves out and replaces with a released one.
        #[allow(unsafe_code)]
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        let reader = RecordBatchStreamReader::try_new(stream).map_err(|error| {
            PyTypeError::new_err(format!("cannot take this as a table: {error}"))
        })?;
        let schema = reader.schema();
        let mut columns = vec![Column::default(); schema.fields().len()];
        for batch in table.py().detach(|| reader.collect::<Result<Vec<_>, _>>()).map_err(refused)? {
            columns.iter_mut().zip(batch.columns()).for_each(|(own, new)| own.push(new.clone()));
        }
        Ok(schema.fields().iter().map(|field| field.name().clone()).zip(columns).collect())
    }

    /// Python's values, as `str` shows them. `None` and NaN are missing.
    pub fn of_values(values: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut texts = LargeStringBuilder::new();
        for value in values.try_iter()? {
            let value = value?;
            values.py().check_signals()?;
            match value.cast::<PyFloat>() {
                Ok(number) => texts.append_value(float(number.value(), &mut ryu::Buffer::new())),
                Err(_) if value.is_none() => texts.append_null(),
                Err(_) => texts.append_value(value.str()?.to_str()?),
            }
        }
        let mut column = Self::default();
        column.push(Arc::new(texts.finish()));
        Ok(column)
    }

    fn push(&mut self, chunk: ArrayRef) {
        self.ends.push(self.len() + chunk.len());
        self.chunks.push(chunk);
    }

    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn slices(&self, rows: Range<usize>) -> impl Iterator<Item = ArrayRef> {
        let first = self.ends.partition_point(|&end| end <= rows.start);
        self.chunks[first..].iter().zip(&self.ends[first..]).map_while(move |(chunk, &end)| {
            let start = end - chunk.len();
            let from = rows.start.max(start);
            (from < rows.end).then(|| chunk.slice(from - start, rows.end.min(end) - from))
        })
    }

    /// Some values as text, or the type that has none.
    pub fn texts(&self, rows: Range<usize>) -> Result<Names, DataType> {
        let mut texts = Names::default();
        for array in self.slices(rows) {
            push_texts(&array, 0..array.len(), &mut texts)?;
        }
        Ok(texts)
    }

    /// Some values as times, if their type says what they are.
    pub fn times(&self, rows: Range<usize>) -> Option<(TimeKind, Vec<Option<Time>>)> {
        let (kind, decimals) = match self.chunks.first()?.data_type() {
            DataType::Timestamp(unit, _) => (TimeKind::Instant, decimals(unit)),
            DataType::Duration(unit) => (TimeKind::Duration, decimals(unit)),
            DataType::Int64 => (TimeKind::Number, 0),
            _ => return None,
        };
        let mut times = Vec::with_capacity(rows.len());
        for array in self.slices(rows) {
            let ticks = as_ticks(&array);
            times.extend(ticks.iter().map(|ticks| Some(Time { ticks: ticks?, decimals })));
        }
        Some((kind, times))
    }
}

fn decimals(unit: &TimeUnit) -> u8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// The integers behind an array of a type that has them: dates, times, durations.
fn as_ticks(array: &dyn Array) -> arrow_array::Int64Array {
    let data = array.to_data().into_builder();
    let retyped = |integer| data.data_type(integer).build().expect("the width is the same");
    match array.data_type().primitive_width() {
        Some(4) => arrow_array::Int32Array::from(retyped(DataType::Int32)).unary(i64::from),
        _ => retyped(DataType::Int64).into(),
    }
}

/// The shortest text that gives the number back; a whole one has no point, so that ids stay
/// themselves in a column that missing values turned into floats.
fn float(number: impl ryu::Float, buffer: &mut ryu::Buffer) -> &str {
    match buffer.format(number) {
        "NaN" => "",
        text => text.strip_suffix(".0").unwrap_or(text),
    }
}

/// Adds the values at some rows; a row past the end is missing.
fn push_texts(
    array: &dyn Array,
    rows: impl Iterator<Item = usize>,
    texts: &mut Names,
) -> Result<(), DataType> {
    let nulls = array.nulls();
    let is_there = |row| row < array.len() && nulls.is_none_or(|nulls| nulls.is_valid(row));
    macro_rules! each {
        ($values:expr, |$value:ident| $text:expr) => {{
            let values = $values;
            for row in rows {
                if is_there(row) {
                    let $value = values.value(row);
                    texts.push($text);
                } else {
                    texts.push("");
                }
            }
        }};
    }
    let (mut digits, mut floats) = (itoa::Buffer::new(), ryu::Buffer::new());
    let time = |dated, decimals, ticks| Clock { dated, decimals }.format_time(ticks);
    let decimal = Decimal128Type::format_decimal;
    let time_of_day = |unit, ticks| {
        time(true, decimals(unit), ticks).split(['T', 'Z']).nth(1).unwrap_or_default().to_owned()
    };
    let day = |ticks: i64| {
        let instant = time(true, 0, ticks.saturating_mul(86_400));
        instant.split('T').next().unwrap_or_default().to_owned()
    };
    downcast_integer_array!(
        array => each!(array, |value| digits.format(value)),
        DataType::Utf8 => each!(array.as_string::<i32>(), |value| value),
        DataType::LargeUtf8 => each!(array.as_string::<i64>(), |value| value),
        DataType::Utf8View => each!(array.as_string_view(), |value| value),
        DataType::Binary => each!(array.as_binary::<i32>(), |value| &bytes(value)),
        DataType::LargeBinary => each!(array.as_binary::<i64>(), |value| &bytes(value)),
        DataType::BinaryView => each!(array.as_binary_view(), |value| &bytes(value)),
        DataType::FixedSizeBinary(_) => each!(array.as_fixed_size_binary(), |value| &bytes(value)),
        DataType::Boolean => each!(array.as_boolean(), |value| if value { "true" } else { "false" }),
        DataType::Float32 => each!(array.as_primitive::<Float32Type>(), |value| float(value, &mut floats)),
        DataType::Float64 => each!(array.as_primitive::<Float64Type>(), |value| float(value, &mut floats)),
        DataType::Decimal128(precision, scale) => each!(array.as_primitive::<Decimal128Type>(), |value| &decimal(value, *precision, *scale)),
        DataType::Timestamp(unit, _) => each!(as_ticks(array), |value| &time(true, decimals(unit), value)),
        DataType::Duration(unit) => each!(as_ticks(array), |value| &time(false, decimals(unit), value)),
        DataType::Date32 => each!(as_ticks(array), |value| &day(value)),
        DataType::Date64 => each!(as_ticks(array), |value| &day(value.div_euclid(86_400_000))),
        DataType::Time32(unit) | DataType::Time64(unit) => each!(as_ticks(array), |value| &time_of_day(unit, value)),
        DataType::Null => rows.for_each(|_| _ = texts.push("")),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = dictionary.values();
            let keys = if values.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
            let key = |row| keys.get(row).copied().filter(|_| is_there(row)).unwrap_or(usize::MAX);
            push_texts(values, rows.map(key).collect::<Vec<_>>().into_iter(), texts)?
        },
        other => return Err(other.clone())
    );
    Ok(())
}

/// As in a Parquet file, bytes are text, or else an id to show in hex.
fn bytes(value: &[u8]) -> String {
    let hex = |mut text: String, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    };
    str::from_utf8(value).map_or_else(|_| value.iter().fold(String::new(), hex), str::to_owned)
}
