//! Finding the time in a line of free text.

use std::ops::Range;

use itertools::Itertools;

use crate::batch::Batch;
use crate::source::offset;
use crate::time::{Kind, Stamp, date_prefix, parse_number};

/// The time is looked for among this many words.
const HEADER_WORDS: usize = 8;

/// Whether most of these lines have a time.
pub(crate) fn is_timed(lines: &[&str]) -> bool {
    TimePlace::find(lines, None, &Batch::default()).is_some()
}

/// Where the lines of a file have their time.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TimePlace {
    spelling: Spelling,
    word: usize,
}

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Spelling {
    /// As the user said, in so many words.
    Given(usize),
    Date,
    Yearless,
    TimeOfDay,
    /// Since 1970, or with a fraction since the start.
    Number,
}

impl TimePlace {
    /// The place that the most lines agree on. The others may be the tails of long messages.
    pub fn find(lines: &[&str], layout_words: Option<usize>, batch: &Batch) -> Option<Self> {
        let usual = [Spelling::Date, Spelling::Yearless, Spelling::TimeOfDay, Spelling::Number];
        let spellings = layout_words.map_or(usual.to_vec(), |words| vec![Spelling::Given(words)]);
        let places = spellings.into_iter().cartesian_product(0..HEADER_WORDS);
        let votes = places.map(|(spelling, word)| {
            let place = Self { spelling, word };
            (place, lines.iter().filter(|line| place.read_at(line, word, batch).is_some()).count())
        });
        let votes: Vec<_> = votes.collect();
        let most = votes.iter().map(|&(_, count)| count).max().filter(|&most| most > 0)?;
        let (place, count) = votes.into_iter().find(|&(_, count)| count * 10 >= most * 9)?;
        let opens_lines = place.word <= 1 && place.spelling != Spelling::Number;
        (2 * count > lines.len() || opens_lines && 20 * count > lines.len()).then_some(place)
    }

    /// The time, and the text that it takes with its brackets or key.
    #[inline]
    pub fn read(self, line: &str, batch: &Batch) -> Option<(Stamp, Range<usize>)> {
        // What stands before the time need not always have as many words.
        let others =
            if self.word > 0 && self.spelling != Spelling::Number { 0..HEADER_WORDS } else { 0..0 };
        std::iter::once(self.word).chain(others).find_map(|word| self.read_at(line, word, batch))
    }

    #[inline]
    fn read_at(self, line: &str, word: usize, batch: &Batch) -> Option<(Stamp, Range<usize>)> {
        let word = line.split_ascii_whitespace().nth(word)?;
        let start = offset(line, word);
        let key = word.bytes().take_while(u8::is_ascii_alphabetic).count();
        let mut text = &line[start..];
        if word[key..].starts_with(['=', '[']) {
            text = &text[key + 1..];
        } else if let Some((_, after)) =
            word.strip_prefix('<').and_then(|word| word.split_once('>'))
        {
            // Syslog's priority.
            text = &text[word.len() - after.len()..];
        }
        text = text.trim_start_matches(['[', '(', '"', ' ']);
        let (stamp, length) = self.spelling.read(text, batch)?;
        let rest = text[length..].trim_start_matches([']', ')', '"', ':', ',', ';']);
        (!text[length..].starts_with(char::is_alphanumeric))
            .then_some((stamp, start..line.len() - rest.len()))
    }
}

impl Spelling {
    #[inline]
    fn read(self, text: &str, batch: &Batch) -> Option<(Stamp, usize)> {
        let kind = match self {
            Spelling::Given(words) => {
                let last = text.split_ascii_whitespace().nth(words.max(1) - 1)?;
                let end = offset(text, last) + last.len();
                let time = text[..end].trim_end_matches([']', ')', '"', ':', ',', ';']);
                return Some((batch.stamp(time).ok().filter(|_| !time.is_empty())?, time.len()));
            }
            Spelling::Number => {
                let length =
                    text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
                let time = parse_number(&text[..length])?;
                let is_epoch = text.starts_with('1') && matches!(length, 10 | 13 | 16 | 19);
                let kind = if time.decimals > 0 && text[length..].starts_with(']') {
                    Kind::Seconds
                } else {
                    Kind::Number
                };
                return (time.decimals > 0 || is_epoch).then_some((Stamp::new(kind, time), length));
            }
            Spelling::Date => Kind::Date,
            Spelling::Yearless => Kind::Yearless,
            Spelling::TimeOfDay => Kind::TimeOfDay,
        };
        // Anything shorter is a date alone, or hours and minutes.
        let shortest =
            if kind == Kind::TimeOfDay { "0:00:00".len() } else { "yymmdd hhmmss".len() };
        date_prefix(text).filter(|(stamp, length)| stamp.kind == kind && *length >= shortest)
    }
}
