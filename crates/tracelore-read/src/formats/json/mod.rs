//! JSON as a sequence of records: one after another, in an array, or in an array inside an object.

mod chrome;
mod fields;
mod otlp;
mod table;

use serde::de::IgnoredAny;
use serde_json::de::StrRead;

use super::Opened;
use crate::batch::Batch;
use crate::columns::Columns;
use crate::pipeline::Parser;
use crate::source::{Block, count_lines};
use crate::{Format, Layout, Problem, ReadError, ReadOptions, limits};

type Json<'a> = serde_json::Deserializer<StrRead<'a>>;

/// What a record means.
trait Dialect: Clone + Send + 'static {
    /// Whether a record depends on those before it, or an array may lack its end.
    const IS_LOG_OF_CALLS: bool = false;

    /// Reads the record at the start of a text, and gives its length.
    fn record(&mut self, text: &str, line: u64, batch: &mut Batch) -> Result<usize, Fault>;
}

/// Why a record was not read.
enum Fault {
    Syntax(serde_json::Error),
    /// It is JSON, and a bad row that is not to be skipped.
    Row(ReadError),
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Syntax(error)
    }
}

/// The value at the start of a text, and its length.
fn first_value<'a, T: serde::Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = Json::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((value, values.byte_offset()))
}

pub(crate) fn starts_json(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']') | None)
    )
}

/// The members of the object at the start of a text, as far as the text goes, each with the text
/// from its value on.
fn members(text: &str) -> impl Iterator<Item = (String, &str)> {
    let mut rest = text.trim_start().strip_prefix('{');
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (key, length) = first_value::<String>(text).ok()?;
        let value = text[length..].trim_start().strip_prefix(':')?.trim_start();
        let after = first_value::<IgnoredAny>(value).ok().map(|(_, length)| &value[length..]);
        rest = after.and_then(|after| after.trim_start().strip_prefix(','));
        Some((key, value))
    })
    .take(limits::COLUMNS)
}

/// The text from the first record on, and whether the records are in an array.
fn records<'a>(text: &'a str, options: &ReadOptions) -> (&'a str, bool) {
    let text = text.trim_start();
    if let Some(inside) = text.strip_prefix('[') {
        return (inside, true);
    }
    let keys: Vec<String> = members(text).map(|(key, _)| key).collect();
    let is_alone =
        first_value::<IgnoredAny>(text).map_or(true, |(_, end)| text[end..].trim().is_empty());
    let may_wrap = is_alone
        && Columns::recognised(&keys, options) < 2
        && !keys.iter().any(|key| otlp::is_root(key));
    let is_list = |(key, value): &(String, &str)| {
        value.starts_with('[') && starts_json(value) && (key == "traceEvents" || may_wrap)
    };
    let longest = |(key, value): &(String, &str)| {
        (
            key == "traceEvents",
            first_value::<IgnoredAny>(value).map_or(usize::MAX, |(_, length)| length),
        )
    };
    members(text)
        .filter(is_list)
        .max_by_key(longest)
        .map_or((text, false), |(_, list)| (&list[1..], true))
}

/// Whether the start of a file is JSON whose first record is still to be finished.
pub(crate) fn lacks_first_record(text: &str, options: &ReadOptions) -> bool {
    let is_cut =
        || first_value::<IgnoredAny>(records(text, options).0).is_err_and(|error| error.is_eof());
    (starts_json(text) || text.trim() == "{") && is_cut() && dialect(text, options) != Format::Otlp
}

pub(crate) fn dialect(text: &str, options: &ReadOptions) -> Format {
    let keys: Vec<String> = members(records(text, options).0).map(|(key, _)| key).collect();
    if keys.iter().any(|key| otlp::is_root(key)) {
        Format::Otlp
    } else if keys.iter().any(|key| key == "ph") && keys.iter().any(|key| key == "pid") {
        Format::Chrome
    } else {
        Format::Json
    }
}

pub(super) fn open(
    format: Format,
    head: &mut Block,
    options: &ReadOptions,
) -> Result<Opened, ReadError> {
    fn sequence(dialect: impl Dialect, in_array: bool, layout: Layout) -> Opened {
        Opened::new(Sequence { dialect, in_array, is_over: false }, layout)
    }
    let (rest, in_array) = records(&head.text, options);
    head.advance(head.text.len() - rest.len());
    Ok(match format {
        Format::Chrome => sequence(
            chrome::Chrome::default(),
            in_array,
            Layout::named(Some("pid:tid"), "name", "ts"),
        ),
        Format::Otlp => sequence(
            otlp::Otlp,
            in_array,
            Layout::named(Some("traceId"), "name", "startTimeUnixNano"),
        ),
        _ => {
            let table = table::Table::new(head, options)?;
            let (layout, notes) = (table.columns.layout(), table.columns.notes.clone());
            Opened { notes, ..sequence(table, in_array, layout) }
        }
    })
}

fn is_between_records(c: char) -> bool {
    c.is_ascii_whitespace() || matches!(c, ',' | '\u{1e}')
}

fn check_nesting(record: &str) -> Result<(), Problem> {
    if record.len() <= 2 * limits::NESTING
        || memchr::memchr2_iter(b'[', b'{', record.as_bytes()).nth(limits::NESTING).is_none()
    {
        return Ok(());
    }
    let (mut depth, mut in_string, mut bytes) = (0usize, false, record.bytes());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        Problem::check_limit(depth, limits::NESTING, "levels of nesting")?;
    }
    Ok(())
}

/// The error without its place within the record.
fn syntax(error: &serde_json::Error) -> Problem {
    let text = error.to_string();
    let what = text.rsplit_once(" at line ").map_or(&text[..], |(what, _)| what);
    Problem::Malformed(format!("this is not a JSON record: {what}"))
}

#[derive(Clone)]
struct Sequence<D> {
    dialect: D,
    in_array: bool,
    is_over: bool,
}

impl<D: Dialect> Parser for Sequence<D> {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        let (mut rest, mut line, mut counted) = (&block.text[..], block.line, 0);
        while !self.is_over {
            rest = rest.trim_start_matches(is_between_records);
            let at = block.text.len() - rest.len();
            line += count_lines(&block.text.as_bytes()[std::mem::replace(&mut counted, at)..at]);
            if rest.is_empty() && block.last && self.in_array && !D::IS_LOG_OF_CALLS {
                return Err(Problem::malformed("the file ends before its closing ]").at(line));
            } else if rest.is_empty() {
                break;
            } else if self.in_array && rest.starts_with(']') {
                // Arrays may follow one another; anything else is the rest of an object around this one.
                let next = rest[1..].trim_start().strip_prefix('[');
                (self.is_over, rest) = (next.is_none(), next.unwrap_or_default());
                continue;
            }
            let length = match self.dialect.record(rest, line, batch) {
                Ok(length) => length,
                Err(Fault::Row(error)) => return Err(error),
                Err(Fault::Syntax(error)) if error.is_eof() && !block.last => return Ok(at),
                Err(Fault::Syntax(error)) => {
                    // Only a record that has a line to itself can be passed over.
                    let (own, next) = rest.split_once('\n').unwrap_or((rest, ""));
                    if self.in_array || own.trim() == "{" || next.starts_with([' ', '\t']) {
                        return Err(syntax(&error).at(line + error.line().max(1) as u64 - 1));
                    }
                    batch.tolerate(Err(syntax(&error)), line)?;
                    own.len()
                }
            };
            check_nesting(&rest[..length]).map_err(|problem| problem.at(line))?;
            rest = &rest[length..];
        }
        Ok(block.text.len())
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        (!self.in_array && !D::IS_LOG_OF_CALLS).then(|| Box::new(self.clone()) as _)
    }
}
