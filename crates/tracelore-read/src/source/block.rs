//! A stretch of a file's text.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

/// Small enough to stay in a core's cache, large enough that handing it over costs nothing.
pub(super) const BLOCK_BYTES: usize = 256 << 10;

/// Some text of a file. It ends with a line, unless a line is longer than a block.
#[derive(Clone, Default)]
pub(crate) struct Block {
    pub text: String,
    /// The line on which it starts.
    pub line: u64,
    /// Whether the file ends with it.
    pub last: bool,
}

impl Block {
    /// Drops the first bytes.
    pub fn advance(&mut self, bytes: usize) {
        if bytes < self.text.len() {
            self.line += count_lines(&self.text.as_bytes()[..bytes]);
        }
        self.text.drain(..bytes);
    }

    /// Adds the block that follows.
    pub fn append(&mut self, next: Block) {
        if self.text.is_empty() {
            *self = next;
        } else {
            self.text.push_str(&next.text);
            self.last = next.last;
        }
    }

    /// The block as several of the usual size.
    pub fn pieces(&self) -> impl Iterator<Item = Block> {
        let (mut rest, mut line) = (Some(&self.text[..]), self.line);
        std::iter::from_fn(move || {
            let text = rest.take()?;
            let mut end = text.floor_char_boundary(2 * BLOCK_BYTES);
            if end < text.len() {
                end = line_end(&text.as_bytes()[..end]).unwrap_or(end);
                rest = Some(&text[end..]);
            }
            let piece = Block { text: text[..end].into(), line, last: self.last && rest.is_none() };
            line += count_lines(piece.text.as_bytes());
            Some(piece)
        })
    }

    /// The block without the codes that colour a terminal.
    pub fn without_colours(&self) -> Cow<'_, Block> {
        static COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[mK]").expect("it is valid"));
        match memchr::memchr(0x1b, self.text.as_bytes()) {
            None => Cow::Borrowed(self),
            Some(_) => {
                Cow::Owned(Block { text: COLOUR.replace_all(&self.text, "").into(), ..*self })
            }
        }
    }

    /// The text up to the end of its last whole line.
    pub fn whole_lines(&self) -> &str {
        let end = if self.last { Some(self.text.len()) } else { line_end(self.text.as_bytes()) };
        &self.text[..end.unwrap_or(0)]
    }

    /// The whole lines that are not blank, with their numbers, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        let text = self.whole_lines();
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let lines = ends.map(move |end| text[std::mem::replace(&mut start, end)..end].trim_ascii());
        (self.line..).zip(lines).filter(|(_, line)| !line.is_empty())
    }
}

pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Where a part of a text starts in it.
#[inline]
pub(crate) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

pub(super) fn line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', bytes).map(|at| at + 1)
}
