//! XES, read tag by tag. Only attributes that stand directly in a trace or an event count.

use std::borrow::Cow;

use quick_xml::errors::Error as XmlError;
use quick_xml::events::{BytesStart, Event as Xml};

use super::Opened;
use crate::batch::{Batch, Identity, TRANSITION};
use crate::options::NONE;
use crate::pipeline::Parser;
use crate::source::{Block, count_lines};
use crate::{Format, Layout, Problem, ReadError, ReadOptions, limits};

const NAME: &str = "concept:name";
/// Places among the wanted keys; the parts of the event's name follow.
const CASE: usize = 0;
const TIME: usize = 1;
const LIFECYCLE: usize = 2;
const EVENT: usize = 3;

pub(super) fn open(options: &ReadOptions) -> Opened {
    let mut layout = options.layout.clone();
    if options.earlier.format == Some(Format::Xes) {
        layout = layout.or(&options.earlier);
    }
    let needs_time = options.layout.time.as_ref().is_some_and(|key| key != NONE);
    let case = layout.case.unwrap_or_else(|| NAME.into());
    let time = layout.time.unwrap_or_else(|| "time:timestamp".into());
    let event = if layout.event.is_empty() { vec![NAME.into()] } else { layout.event };
    let mut keys =
        vec![case.trim_start_matches("case:").into(), time.clone(), "lifecycle:transition".into()];
    keys.extend(event.clone());
    let values = vec![String::new(); keys.len()];
    let parser = Xes { keys, values, needs_time, ..Xes::default() };
    Opened::new(parser, Layout { case: Some(case), event, time: Some(time), ..Layout::default() })
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Log,
    Trace,
    Event,
    Other,
}

#[derive(Default)]
struct Xes {
    keys: Vec<String>,
    /// Those of the current trace and event.
    values: Vec<String>,
    needs_time: bool,
    open: Vec<Element>,
    log_seen: bool,
    traces: u64,
    trace_line: u64,
    event_line: u64,
    step: String,
}

impl Xes {
    fn start(&mut self, tag: &BytesStart, line: impl FnOnce() -> u64) -> Result<Element, Problem> {
        Ok(match (self.open.last(), tag.local_name().as_ref()) {
            (Some(Element::Trace), "event") => {
                self.event_line = line();
                self.values[TIME..].iter_mut().for_each(String::clear);
                Element::Event
            }
            (Some(Element::Event), _) => self.attribute(tag, TIME..self.keys.len())?,
            (Some(Element::Trace), _) => self.attribute(tag, CASE..TIME)?,
            (Some(Element::Log), "trace") => {
                (self.traces, self.trace_line) = (self.traces + 1, line());
                self.values[CASE].clear();
                Element::Trace
            }
            (Some(Element::Log), "event") => {
                return Err(Problem::malformed("this event stands outside any trace"));
            }
            (Some(_), _) => Element::Other,
            (None, "log") => {
                self.log_seen = true;
                Element::Log
            }
            (None, _) => return Err(Problem::malformed("an XES file starts with <log>")),
        })
    }

    /// Keeps the value of an attribute whose key is among these.
    #[inline]
    fn attribute(
        &mut self,
        tag: &BytesStart,
        wanted: std::ops::Range<usize>,
    ) -> Result<Element, Problem> {
        let (key, value) = key_and_value(tag)?;
        for place in wanted.filter(|&place| self.keys[place] == key) {
            self.values[place].clear();
            if value.contains('&') {
                self.values[place] +=
                    &quick_xml::escape::unescape(&value).map_err(Problem::malformed)?;
            } else {
                self.values[place] += &value;
            }
        }
        Ok(Element::Other)
    }

    fn end(&mut self, element: Element, batch: &mut Batch) -> Result<(), ReadError> {
        match element {
            Element::Event => {
                let row = self.push_event(batch);
                return batch.tolerate(row, self.event_line);
            }
            Element::Trace => {
                let trace = match &self.values[CASE][..] {
                    "" if ![NAME, NONE].contains(&&self.keys[CASE][..]) => {
                        return Err(self.missing("trace", CASE, "case").at(self.trace_line));
                    }
                    "" => {
                        batch.trace(&self.traces.to_string(), Identity::Position, self.trace_line)
                    }
                    id => batch.trace(id, Identity::Case, self.trace_line),
                };
                batch.end(trace, None);
            }
            Element::Log | Element::Other => {}
        }
        Ok(())
    }

    fn push_event(&mut self, batch: &mut Batch) -> Result<(), Problem> {
        if self.values[EVENT].is_empty() {
            return Err(self.missing("event", EVENT, "event"));
        } else if self.needs_time && self.values[TIME].is_empty() {
            return Err(self.missing("event", TIME, "time"));
        }
        self.step.clone_from(&self.values[EVENT]);
        self.values[EVENT + 1..].iter().for_each(|part| self.step.extend(["+", part]));
        if !self.values[LIFECYCLE].is_empty() {
            self.step.push(TRANSITION);
            self.step.push_str(&self.values[LIFECYCLE]);
        }
        // The trace is declared at its end, because its name may follow its events.
        let time = batch.stamp(self.values[TIME].trim_ascii())?;
        batch.push_to(batch.heads.len() as u32, &self.step, time, self.event_line)
    }

    fn missing(&self, element: &str, place: usize, option: &str) -> Problem {
        let key = &self.keys[place];
        Problem::Malformed(format!(
            "this {element} has no `{key}`; name another attribute with --{option}"
        ))
    }
}

#[inline]
fn key_and_value<'a>(tag: &'a BytesStart) -> Result<(Cow<'a, str>, Cow<'a, str>), Problem> {
    // Nearly every writer spells an attribute this way.
    if let Some(rest) = tag.attributes_raw().strip_prefix(" key=\"")
        && let Some(end) = memchr::memchr(b'"', rest.as_bytes())
        && let Some(value) = rest[end..].strip_prefix("\" value=\"")
        && let Some(length) = memchr::memchr(b'"', value.as_bytes())
    {
        return Ok((rest[..end].into(), value[..length].into()));
    }
    let (mut key, mut value) = Default::default();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(Problem::malformed)?;
        match attribute.key.as_ref() {
            "key" => key = attribute.value,
            "value" => value = attribute.value,
            _ => {}
        }
    }
    Ok((key, value))
}

impl Parser for Xes {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        let mut xml = quick_xml::Reader::from_str(&block.text);
        let config = xml.config_mut();
        (config.check_end_names, config.allow_unmatched_ends) = (false, true);
        config.allow_dangling_amp = true;
        config.trim_text_start = true;
        let (mut counted, mut line) = (0, block.line);
        let mut line_at = |at: u64| {
            line += count_lines(&block.text.as_bytes()[counted..at as usize]);
            counted = at as usize;
            line
        };
        loop {
            let start = xml.buffer_position();
            let event = xml.read_event();
            let at = xml.buffer_position();
            let ended = match event {
                Ok(Xml::Empty(tag)) => self.start(&tag, || line_at(at)),
                Ok(Xml::Start(tag)) => self.start(&tag, || line_at(at)).and_then(|element| {
                    self.open.push(element);
                    Problem::check_limit(self.open.len(), limits::NESTING, "levels of nesting")?;
                    Ok(Element::Other)
                }),
                Ok(Xml::End(tag)) => {
                    let element = match tag.local_name().as_ref() {
                        "event" => Element::Event,
                        "trace" => Element::Trace,
                        "log" => Element::Log,
                        _ => Element::Other,
                    };
                    let open = self.open.pop().filter(|&open| open == element);
                    open.ok_or_else(|| {
                        Problem::malformed("this tag closes an element that is not open")
                    })
                }
                Ok(Xml::Eof) if block.last && (!self.open.is_empty() || !self.log_seen) => {
                    Err(Problem::malformed("the file ends before </log>"))
                }
                Ok(Xml::Eof) => return Ok(block.text.len()),
                Ok(_) => continue,
                Err(XmlError::Syntax(_)) if !block.last => return Ok(start as usize),
                Err(error) => Err(Problem::malformed(error)),
            };
            self.end(ended.map_err(|problem| problem.at(line_at(at)))?, batch)?;
        }
    }

    fn holds_batch(&self) -> bool {
        self.open.len() > 1
    }
}
