//! Delimited text to fields. Delimiters, line ends and quotes are found 64 bytes at a time; only a
//! record with a quote in it is walked field by field.

use std::ops::Range;

use wide::u8x16;

use crate::batch::Bits;
use crate::source::{Block, count_lines};

/// Whether a spreadsheet would run a field. It is then written in quotes after a `'`, which keeps
/// it text there and is taken off again here.
pub(crate) fn looks_like_formula(field: &str) -> bool {
    let bare = field.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && crate::time::parse_number(bare).is_none()
}

/// What is wrong with a record.
type Fault = &'static str;

/// Visits the delimiters, line ends and quotes of a text.
#[derive(Clone, Copy)]
struct Marks<'a> {
    text: &'a [u8],
    delimiter: u8,
    /// Those not yet visited among the 64 bytes from `window`.
    ahead: u64,
    window: usize,
}

impl Marks<'_> {
    #[inline(always)]
    fn look_from(&mut self, window: usize) {
        let rest = self.text.get(window..).unwrap_or_default();
        let bytes = rest.first_chunk::<64>().copied().unwrap_or_else(|| padded(rest));
        (self.window, self.ahead) = (window, 0);
        for (index, lane) in bytes.as_chunks::<16>().0.iter().enumerate() {
            let is = |byte| u8x16::from(*lane).simd_eq(u8x16::splat(byte));
            let marks = is(self.delimiter) | is(b'\n') | is(b'"');
            self.ahead |= u64::from(marks.to_bitmask()) << (16 * index);
        }
    }

    /// The next mark, or else the end of the text.
    #[inline(always)]
    fn next(&mut self) -> (usize, u8) {
        while self.ahead == 0 {
            if self.window + 64 >= self.text.len() {
                return (self.text.len(), b'\n');
            }
            self.look_from(self.window + 64);
        }
        let at = self.window + self.ahead.trailing_zeros() as usize;
        self.ahead &= self.ahead - 1;
        (at, self.text[at])
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 64] {
    let mut bytes = [0; 64];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

pub(super) struct Records<'a> {
    text: &'a str,
    last: bool,
    /// Where the next record starts, and on which line.
    pub at: usize,
    pub line: u64,
    marks: Marks<'a>,
    /// Of the text, or of `unquoted` if the record had quotes.
    fields: Vec<Range<usize>>,
    had_quotes: bool,
    unquoted: String,
}

impl<'a> Records<'a> {
    pub fn new(block: &'a Block, delimiter: u8) -> Self {
        let (text, last, line) = (block.whole_lines(), block.last, block.line);
        let mut marks = Marks { text: text.as_bytes(), delimiter, ahead: 0, window: 0 };
        marks.look_from(0);
        let (fields, unquoted) = Default::default();
        Self { text, last, at: 0, line, marks, fields, had_quotes: false, unquoted }
    }

    /// Moves to the next record, unless the block holds no further whole one.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<Result<(), Fault>> {
        if self.at >= self.text.len() {
            return None;
        }
        self.fields.clear();
        self.had_quotes = false;
        let mut start = self.at;
        loop {
            let (end, mark) = self.marks.next();
            if mark == b'"' {
                return self.advance_over_quotes();
            }
            self.push_field(start..end);
            start = end + 1;
            if mark == b'\n' {
                (self.at, self.line) = (start.min(self.text.len()), self.line + 1);
                return Some(Ok(()));
            }
        }
    }

    /// Moves to the next record only if each of some columns holds a bare `0` or `1`. Those go to
    /// `bits`, and their fields are empty.
    #[inline(never)]
    pub fn advance_over_digits(&mut self, columns: &Range<usize>, bits: &mut Bits) -> bool {
        let end = self.fields_around_digits(columns, bits);
        if let Some(end) = end {
            (self.at, self.line) = (end.min(self.text.len()), self.line + 1);
        }
        self.marks.look_from(self.at);
        end.is_some()
    }

    /// Gives the end of the record.
    #[inline]
    fn fields_around_digits(&mut self, columns: &Range<usize>, bits: &mut Bits) -> Option<usize> {
        self.fields.clear();
        self.had_quotes = false;
        let mut start = self.at;
        while self.fields.len() < columns.start {
            let (end, mark) = self.marks.next();
            (mark == self.marks.delimiter).then(|| self.fields.push(start..end))?;
            start = end + 1;
        }
        let digits = self.text.as_bytes().get(start..start + 2 * columns.len() - 1)?;
        pack_digits(digits, self.marks.delimiter, bits)?;
        self.fields.resize(columns.end, 0..0);
        start += digits.len();
        match self.text.as_bytes()[start..] {
            [b'\n', ..] | [] => return Some(start + 1),
            [b'\r', b'\n', ..] => return Some(start + 2),
            [mark, ..] if mark == self.marks.delimiter => self.marks.look_from(start + 1),
            _ => return None,
        }
        loop {
            let (end, mark) = self.marks.next();
            (mark != b'"').then(|| self.push_field(start + 1..end))?;
            if mark == b'\n' {
                return Some(end + 1);
            }
            start = end;
        }
    }

    #[inline]
    fn push_field(&mut self, field: Range<usize>) {
        // One more than the limit is enough to refuse the record.
        if self.fields.len() <= crate::limits::COLUMNS {
            self.fields.push(field);
        }
    }

    #[inline(never)]
    fn advance_over_quotes(&mut self) -> Option<Result<(), Fault>> {
        self.fields.clear();
        self.marks.look_from(self.at);
        let (mut unquoted, mut start) = (std::mem::take(&mut self.unquoted), self.at);
        let (mut result, mut lines) = (Ok(()), 1);
        unquoted.clear();
        loop {
            let field_start = unquoted.len();
            let (mut end, mut mark) = self.marks.next();
            let quoted = mark == b'"' && self.text[start..end].trim_ascii().is_empty();
            if quoted {
                let Some(close) = self.copy_quoted(end + 1, &mut unquoted) else {
                    return self.last.then(|| self.skip_unclosed_quote());
                };
                lines += count_lines(&self.text.as_bytes()[end..close]);
                if unquoted[field_start..].strip_prefix('\'').is_some_and(looks_like_formula) {
                    unquoted.remove(field_start);
                }
                start = close + 1;
                (end, mark) = self.marks.next();
            }
            // A quote inside a field that does not start with one is just a character.
            while mark == b'"' {
                (end, mark) = self.marks.next();
            }
            let bare = self.text[start..end].trim_ascii();
            if quoted && !bare.is_empty() {
                result = Err("there is text after a closing quote");
            }
            unquoted.push_str(bare);
            self.push_field(field_start..unquoted.len());
            start = end + 1;
            if mark == b'\n' {
                (self.at, self.line) = (start.min(self.text.len()), self.line + lines);
                (self.had_quotes, self.unquoted) = (true, unquoted);
                return Some(result);
            }
        }
    }

    /// Copies the inside of a quoted field and gives the place of its closing quote.
    fn copy_quoted(&mut self, mut start: usize, unquoted: &mut String) -> Option<usize> {
        loop {
            let (at, mark) = self.marks.next();
            if at == self.text.len() {
                return None;
            } else if mark == b'"' {
                unquoted.push_str(&self.text[start..at]);
                if self.text.as_bytes().get(at + 1) != Some(&b'"') {
                    return Some(at);
                }
                (start, _) = self.marks.next();
            }
        }
    }

    fn skip_unclosed_quote(&mut self) -> Result<(), Fault> {
        let rest = &self.text[self.at..];
        self.at += rest.find('\n').map_or(rest.len(), |end| end + 1);
        self.line += 1;
        self.fields.clear();
        self.marks.look_from(self.at);
        Err("a quote opens in this row and is never closed")
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// A field of the current record. Spaces around it count only inside quotes.
    #[inline(always)]
    pub fn field(&self, index: usize) -> &str {
        let span = self.fields[index].clone();
        match self.had_quotes {
            false => self.text[span].trim_ascii(),
            true => &self.unquoted[span],
        }
    }

    /// Whether the fields from this one on are all empty.
    #[inline]
    pub fn is_blank_from(&self, index: usize) -> bool {
        (index..self.width()).all(|index| self.field(index).is_empty())
    }
}

/// Reads a text such as `0,1,1,0,1`, four digits at a time.
#[inline]
fn pack_digits(text: &[u8], delimiter: u8, bits: &mut Bits) -> Option<()> {
    const DIGITS: u64 = 0x0001_0001_0001_0001;
    let zeros = DIGITS * u64::from(u16::from_le_bytes([b'0', delimiter]));
    let mut strangers = 0;
    let mut four = |text: [u8; 8]| {
        let ones = u64::from_le_bytes(text) ^ zeros;
        strangers |= ones & !DIGITS;
        ones.wrapping_mul(1 << 48 | 1 << 33 | 1 << 18 | 1 << 3) >> 48
    };
    bits.clear();
    for text in text.chunks(128) {
        let (whole, rest) = text.as_chunks::<8>();
        let last = rest
            .iter()
            .rfold(zeros >> (8 * (rest.len() % 2)), |last, &byte| last << 8 | u64::from(byte));
        let word =
            whole.iter().rfold(four(last.to_le_bytes()), |word, &text| word << 4 | four(text));
        bits.0.push(word);
    }
    (strangers == 0).then_some(())
}
