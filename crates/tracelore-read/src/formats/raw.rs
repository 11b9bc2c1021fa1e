//! Lines of free text: the time is found, and the rest is masked for the template miner.

use std::ops::Range;

use itertools::Itertools;
use regex::{CaptureLocations, Regex};

use super::Opened;
use crate::batch::Batch;
use crate::error::excerpt;
use crate::options::NONE;
use crate::pipeline::Parser;
use crate::source::Block;
use crate::templates::{is_level, mask};
use crate::time::{Kind, Stamp, date_prefix, parse_number};
use crate::{Format, Layout, Problem, ReadError, ReadOptions};

/// The time is looked for among this many words.
const HEADER_WORDS: usize = 8;

pub(super) fn open(head: &Block, options: &ReadOptions) -> Result<Opened, ReadError> {
    let head = &*head.without_colours();
    let mut layout = options.layout.clone();
    if options.earlier.format == Some(Format::Raw) {
        layout = layout.or(&options.earlier);
    }
    let given = |option: &Option<String>| option.clone().filter(|value| value != NONE);
    let case = given(&layout.case).map(|case| compile(&case, "--case")).transpose()?;
    let found =
        Layout { case: layout.case.clone(), pattern: layout.pattern.clone(), ..Layout::default() };
    if let Some(pattern) = &layout.pattern {
        return Ok(Opened::new(Patterned::new(compile(pattern, "--pattern")?, case)?, found));
    }
    let lines: Vec<&str> = head.lines().take(200).map(|(_, line)| line).collect();
    let batch = Batch::new(options);
    let layout_words = layout.time_format.as_ref().filter(|format| format.contains('%'));
    let layout_words = layout_words.map(|format| format.split_whitespace().count());
    let place = TimePlace::find(&lines, layout_words, &batch);
    if place.is_none() && layout_words.is_some() && options.layout.time_format.is_some() {
        return Err(Problem::Options("no line has a time that fits --time-format".into()).into());
    }
    let case_hints = if layout.case.is_none() { likely_cases(head) } else { Vec::new() };
    Ok(Opened { case_hints, ..Opened::new(Raw { place, case }, found) })
}

fn compile(pattern: &str, option: &str) -> Result<Regex, Problem> {
    Regex::new(pattern)
        .map_err(|error| Problem::Options(format!("{option} is not a regular expression: {error}")))
}

/// Whether most of these lines have a time.
pub(crate) fn is_timed(lines: &[&str]) -> bool {
    TimePlace::find(lines, None, &Batch::default()).is_some()
}

/// Where the lines of a file have their time.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct TimePlace {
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
    fn find(lines: &[&str], layout_words: Option<usize>, batch: &Batch) -> Option<Self> {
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
    fn read(self, line: &str, batch: &Batch) -> Option<(Stamp, Range<usize>)> {
        // What stands before the time need not always have as many words.
        let others =
            if self.word > 0 && self.spelling != Spelling::Number { 0..HEADER_WORDS } else { 0..0 };
        std::iter::once(self.word).chain(others).find_map(|word| self.read_at(line, word, batch))
    }

    #[inline]
    fn read_at(self, line: &str, word: usize, batch: &Batch) -> Option<(Stamp, Range<usize>)> {
        let word = line.split_ascii_whitespace().nth(word)?;
        let start = word.as_ptr().addr() - line.as_ptr().addr();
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
                let end = last.as_ptr().addr() - text.as_ptr().addr() + last.len();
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

/// The text after syslog's host, which is the word before `program[pid]:`, or after a date without
/// a year before `program:` too.
#[inline]
fn after_host(text: &str, time: Kind) -> Option<&str> {
    let (host, rest) = text.trim_ascii_start().split_once(' ').filter(|_| time != Kind::Absent)?;
    let tag = rest.split(' ').next()?.strip_suffix(':')?;
    let is_host = host.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'))
        && !is_level(host);
    (is_host && (time == Kind::Yearless || tag.ends_with(']'))).then_some(rest)
}

/// Finds the first group of a regular expression, or else all of its match.
struct CaseFinder<'a>(Option<(&'a Regex, CaptureLocations)>);

impl<'a> CaseFinder<'a> {
    fn new(regex: Option<&'a Regex>) -> Self {
        Self(regex.map(|regex| (regex, regex.capture_locations())))
    }

    /// `None` for a line that has no case, and `Some(None)` if lines need none.
    fn find<'t>(&mut self, line: &'t str) -> Option<Option<&'t str>> {
        let Some((regex, groups)) = &mut self.0 else { return Some(None) };
        if groups.len() == 1 {
            return Some(Some(regex.find(line)?.as_str()));
        }
        regex.captures_read(groups, line)?;
        (1..groups.len())
            .find_map(|group| groups.get(group))
            .map(|(start, end)| Some(&line[start..end]))
    }
}

#[derive(Clone)]
struct Raw {
    place: Option<TimePlace>,

    case: Option<Regex>,
}

impl Parser for Raw {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        batch.traits.messages = true;
        let (mut masked, mut cases) = (String::new(), CaseFinder::new(self.case.as_ref()));
        for (line, text) in block.without_colours().lines() {
            let time =
                self.place.map_or(Some((Stamp::ABSENT, 0..0)), |place| place.read(text, batch));
            let Some((time, span)) = time else {
                batch.skipped.without_time += 1;
                continue;
            };
            let Some(case) = cases.find(text) else {
                batch.skipped.without_case += 1;
                continue;
            };
            let after = after_host(&text[span.end..], time.kind).unwrap_or(&text[span.end..]);
            mask(&[&text[..span.start], after], case, &mut masked);
            let row = batch.push(case, &masked, time, line);
            batch.tolerate(row, line)?;
        }
        Ok(block.whole_lines().len())
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        Some(Box::new(self.clone()))
    }
}

#[derive(Clone)]
struct Patterned {
    pattern: Regex,
    case: Option<Regex>,
    /// The numbers of [`GROUPS`].
    groups: [Option<usize>; 4],
}

const GROUPS: [&str; 4] = ["event", "message", "case", "time"];

impl Patterned {
    fn new(pattern: Regex, case: Option<Regex>) -> Result<Self, Problem> {
        let groups =
            GROUPS.map(|name| pattern.capture_names().position(|known| known == Some(name)));
        if groups[0].or(groups[1]).is_none() {
            return Err(Problem::Options(
                "--pattern needs a group (?<event>…) or (?<message>…)".into(),
            ));
        }
        Ok(Self { pattern, case, groups })
    }
}

impl Parser for Patterned {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        batch.traits.messages = self.groups[0].is_none();
        let (mut found, mut masked) = (self.pattern.capture_locations(), String::new());
        let mut cases = CaseFinder::new(self.case.as_ref());
        for (line, text) in block.without_colours().lines() {
            if self.pattern.captures_read(&mut found, text).is_none() {
                let problem = format!(
                    "--pattern does not match `{}`; --skip-bad-rows passes over such lines",
                    excerpt(text)
                );
                batch.tolerate(Err(Problem::Malformed(problem)), line)?;
                continue;
            }
            let group = |group| found.get(group).map_or("", |(start, end)| text[start..end].trim());
            let [event, message, case, time] = self.groups.map(|number| number.map(group));
            let Some(case) = case
                .map_or_else(|| cases.find(text), |case| (!case.is_empty()).then_some(Some(case)))
            else {
                batch.skipped.without_case += 1;
                continue;
            };
            mask(&[message.unwrap_or_default()], case, &mut masked);
            let row = match event {
                Some("") => Err(Problem::malformed("the group `event` is empty")),
                _ => (batch.stamp(time.unwrap_or_default()))
                    .and_then(|time| batch.push(case, event.unwrap_or(&masked), time, line)),
            };
            batch.tolerate(row, line)?;
        }
        Ok(block.whole_lines().len())
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        Some(Box::new(self.clone()))
    }
}

/// A regular expression that may pick out the cases of a raw log.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct CaseHint {
    /// What to give to `--case`.
    pub pattern: String,
    /// The share of the first lines that it matches.
    pub share: f64,
    /// The distinct ids among them.
    pub cases: usize,
}

/// Ids with a name before them that are in many lines and take many values, some more than once.
fn likely_cases(head: &Block) -> Vec<CaseHint> {
    let lines: Vec<&str> = head.lines().take(500).map(|(_, line)| line).collect();
    let ids = lines.iter().flat_map(|line| {
        crate::templates::named_ids(line).unique_by(|(pattern, _)| pattern.clone())
    });
    let hint = |(pattern, ids): (String, Vec<&str>)| {
        let (share, cases) = (ids.len() as f64 / lines.len() as f64, ids.iter().unique().count());
        (share >= 0.2 && cases >= 3 && cases < ids.len()).then_some(CaseHint {
            pattern,
            share,
            cases,
        })
    };
    let hints = ids.into_group_map().into_iter().filter_map(hint);
    hints
        .sorted_by(|a, b| b.share.total_cmp(&a.share).then(a.pattern.cmp(&b.pattern)))
        .take(3)
        .collect()
}
