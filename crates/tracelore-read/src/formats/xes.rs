//! XES, read tag by tag. Only attributes that stand directly in a trace or an event count.

use quick_xml::errors::Error as XmlError;

use super::Opened;
use super::tags::{self, Pair, Tag};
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
    let (mut layout, earlier) = (options.layout.clone(), &options.earlier);
    if earlier.format == Some(Format::Xes) {
        layout = layout.or(earlier);
    } else if layout.event.is_empty() && earlier.event.iter().all(|column| column.contains(':')) {
        // A table that was exported from XES keeps its keys.
        layout.event.clone_from(&earlier.event);
    }
    let needs_time = options.layout.time.as_ref().is_some_and(|key| key != NONE);
    let case = layout.case.filter(|key| key != NONE).unwrap_or_else(|| NAME.into());
    let case = case.trim_start_matches("case:");
    let time = layout.time.unwrap_or_else(|| "time:timestamp".into());
    let event = if layout.event.is_empty() { vec![NAME.into()] } else { layout.event };
    let mut keys = vec![case.into(), time.clone(), "lifecycle:transition".into()];
    keys.extend(event.clone());
    let values = vec![String::new(); keys.len()];
    let parser = Xes { keys, values, needs_time, ..Xes::default() };
    Opened::new(
        parser,
        Layout { case: Some(format!("case:{case}")), event, time: Some(time), ..Layout::default() },
    )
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
    #[inline]
    fn start(
        &mut self,
        name: &str,
        pair: &Pair,
        line: impl FnOnce() -> u64,
    ) -> Result<Element, Problem> {
        Ok(match (self.open.last(), name) {
            (Some(Element::Trace), "event") => {
                self.event_line = line();
                self.values[TIME..].iter_mut().for_each(String::clear);
                Element::Event
            }
            (Some(Element::Event), _) => self.attribute(pair, TIME..self.keys.len())?,
            (Some(Element::Trace), _) => self.attribute(pair, CASE..TIME)?,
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

    fn enter(&mut self, element: Element) -> Result<Element, Problem> {
        self.open.push(element);
        Problem::check_limit(self.open.len(), limits::NESTING, "levels of nesting")?;
        Ok(Element::Other)
    }

    fn leave(&mut self, name: &str) -> Result<Element, Problem> {
        let element = match name {
            "event" => Element::Event,
            "trace" => Element::Trace,
            "log" => Element::Log,
            _ => Element::Other,
        };
        let open = self.open.pop().filter(|&open| open == element);
        open.ok_or_else(|| Problem::malformed("this tag closes an element that is not open"))
    }

    /// Keeps the value of an attribute whose key is among these.
    #[inline]
    fn attribute(
        &mut self,
        Pair { key, value }: &Pair,
        wanted: std::ops::Range<usize>,
    ) -> Result<Element, Problem> {
        for place in wanted.filter(|&place| self.keys[place] == *key) {
            self.values[place].clear();
            if value.bytes().fold(false, |found, byte| found | (byte == b'&')) {
                self.values[place] +=
                    &quick_xml::escape::unescape(value).map_err(Problem::malformed)?;
            } else {
                self.values[place] += value;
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
                    "" if self.keys[CASE] != NAME => {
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
        Problem::check_limit(batch.events.len(), limits::EVENT_TYPES, "event types")?;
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

impl Parser for Xes {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        let text = &block.text[..];
        let (mut counted, mut line) = (0, block.line);
        let mut line_at = |at: usize| {
            line += count_lines(&text.as_bytes()[std::mem::replace(&mut counted, at)..at]);
            line
        };
        // Stopping after the last whole trace lets the batch go on its way.
        let pause = memchr::memmem::rfind(text.as_bytes(), b"</trace>").filter(|_| !block.last);
        let mut at = 0;
        loop {
            let (tag, rest) = match tags::next(&text[at..]) {
                Ok(next) => next,
                Err(XmlError::Syntax(_)) if !block.last => return Ok(at),
                Err(error) => {
                    return Err(Problem::malformed(error)
                        .at(line_at(text.len() - text[at..].trim_start().len())));
                }
            };
            at = text.len() - rest.len();
            let ended = match tag {
                Tag::Empty(name, pair) => self.start(&name, &pair, || line_at(at)),
                Tag::Open(name, pair) => {
                    self.start(&name, &pair, || line_at(at)).and_then(|element| self.enter(element))
                }
                Tag::Close(name) => self.leave(&name),
                Tag::End if block.last && (!self.open.is_empty() || !self.log_seen) => {
                    Err(Problem::malformed("the file ends before </log>"))
                }
                Tag::End => return Ok(text.len()),
                Tag::Other => continue,
            };
            let ended = ended.map_err(|problem| problem.at(line_at(at)))?;
            if ended != Element::Other {
                self.end(ended, batch)?;
            }
            if ended == Element::Trace && pause.is_some_and(|pause| at > pause) {
                return Ok(at);
            }
        }
    }

    fn holds_batch(&self) -> bool {
        self.open.len() > 1
    }
}
