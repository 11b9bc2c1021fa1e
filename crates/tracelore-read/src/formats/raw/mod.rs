//! Lines of free text: the time is found, and the rest is masked for the template miner.

mod hints;
mod time;

use regex::{CaptureLocations, Regex};

use super::Opened;
use crate::batch::Batch;
use crate::error::excerpt;
use crate::options::NONE;
use crate::pipeline::Parser;
use crate::source::{Block, offset};
use crate::templates::{is_level, mask};
use crate::time::{Kind, Stamp};
use crate::{Format, Layout, Problem, ReadError, ReadOptions};
pub use hints::CaseHint;
use time::TimePlace;
pub(crate) use time::is_timed;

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
    let case_hints = if layout.case.is_none() { hints::likely_cases(head) } else { Vec::new() };
    let is_new = options.earlier.format.is_none() && !options.splits();
    let note = |hint: &CaseHint| {
        format!("the log is read as one stream; --case '{}' would cut it into cases", hint.pattern)
    };
    let notes = case_hints.first().filter(|_| is_new).map(note).into_iter().collect();
    Ok(Opened { case_hints, notes, ..Opened::new(Raw { place, case }, found) })
}

fn compile(pattern: &str, option: &str) -> Result<Regex, Problem> {
    Regex::new(pattern)
        .map_err(|error| Problem::Options(format!("{option} is not a regular expression: {error}")))
}

/// The text after syslog's host, which is the word before `program[pid]:`, or after a date without
/// a year before `program:` too.
#[inline]
fn after_host(text: &str, time: Kind) -> Option<&str> {
    let mut words = text.split_ascii_whitespace();
    let (host, tag) = (words.next().filter(|_| time != Kind::Absent)?, words.next()?);
    let (rest, tag) = (&text[offset(text, tag)..], tag.strip_suffix(':')?);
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
                batch.skipped.without_time.add(line);
                continue;
            };
            let Some(case) = cases.find(text) else {
                batch.skipped.without_case.add(line);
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
                let problem = format!("--pattern does not match `{}`", excerpt(text));
                batch.tolerate(Err(Problem::Malformed(problem)), line)?;
                continue;
            }
            let group = |group| found.get(group).map_or("", |(start, end)| text[start..end].trim());
            let [event, message, case, time] = self.groups.map(|number| number.map(group));
            let Some(case) = case
                .map_or_else(|| cases.find(text), |case| (!case.is_empty()).then_some(Some(case)))
            else {
                batch.skipped.without_case.add(line);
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
