//! The text that strace, ftrace and candump print.

use rustc_hash::FxHashSet;
use tracelore_log::Semantics;

use super::Opened;
use crate::batch::Batch;
use crate::error::excerpt;
use crate::pipeline::Parser;
use crate::source::Block;
use crate::time::{Kind, Stamp, date_prefix, parse_number};
use crate::{Format, Layout, Problem, ReadError};

/// What a line says.
enum Line<'a> {
    Event {
        thread: Option<&'a str>,
        name: &'a str,
        time: Stamp,
    },
    /// A header, a comment, or the second half of an event.
    Remark,
}

type Reader = fn(&str) -> Option<Line<'_>>;
const READERS: [(Format, Reader); 3] =
    [(Format::Strace, strace), (Format::Ftrace, ftrace), (Format::Candump, candump)];

/// The tracer that most of these lines are from.
pub(crate) fn tracer_of(lines: &[&str]) -> Option<Format> {
    let fits = |&(format, read): &(Format, Reader)| {
        let lines: Vec<_> = lines.iter().map(|line| (line, read(line))).collect();
        let strangers = lines.iter().filter(|(_, read)| read.is_none()).count();
        // Names such as `open(x)` are events in any list; a system call has a result.
        let has_result = |line: &str| format != Format::Strace || line.contains(" = ");
        let events = lines
            .iter()
            .filter(|(line, read)| matches!(read, Some(Line::Event { .. })) && has_result(line));
        events.count() > 2 * strangers
    };
    READERS.into_iter().find(fits).map(|(format, _)| format)
}

pub(super) fn open(format: Format) -> Opened {
    let (_, read) = READERS.into_iter().find(|(known, _)| *known == format).unwrap_or(READERS[0]);
    let layout = match format {
        Format::Candump => Layout::named(None, "frame id", "timestamp"),
        Format::Ftrace => Layout::named(Some("thread id"), "event name", "timestamp"),
        _ => Layout::named(Some("thread id"), "system call", "timestamp"),
    };
    Opened::new(Tracer { format, read, attached: FxHashSet::default(), is_cut: false }, layout)
}

#[derive(Clone)]
struct Tracer {
    format: Format,
    read: Reader,
    /// On standard error strace gives no id while there is one thread, and announces all others.
    attached: FxHashSet<String>,
    /// Whether such an announcement came in the middle of the line before.
    is_cut: bool,
}

impl Tracer {
    fn push(&mut self, text: &str, line: u64, batch: &mut Batch) -> Result<(), Problem> {
        let read = (self.read)(text);
        let was_cut = std::mem::take(&mut self.is_cut);
        if let Some((before, id)) =
            text.strip_suffix(" attached").and_then(|text| text.rsplit_once("strace: Process "))
        {
            self.attached.insert(id.to_owned());
            self.is_cut = was_cut || !before.is_empty();
        }
        match read {
            Some(Line::Event { thread, name, time }) => {
                let is_first = |id: &&str| {
                    text.starts_with("[pid")
                        && !self.attached.is_empty()
                        && !self.attached.contains(*id)
                };
                batch.push(thread.filter(|id| !is_first(id)), name, time, line)
            }
            None if !was_cut => Err(Problem::Malformed(format!(
                "this is not a line of {}: `{}`",
                self.format,
                excerpt(text)
            ))),
            _ => Ok(()),
        }
    }
}

impl Parser for Tracer {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        if self.format == Format::Strace {
            batch.traits.semantics = Some(Semantics::Complete);
        }
        for (line, text) in block.without_colours().lines() {
            let row = self.push(text, line, batch);
            batch.tolerate(row, line)?;
        }
        Ok(block.whole_lines().len())
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        (self.format != Format::Strace).then(|| Box::new(self.clone()) as _)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_ascii_start())
}

/// A text's leading characters of one kind, and the rest.
fn leading(text: &str, kind: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !kind(c)).unwrap_or(text.len()))
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn seconds(text: &str) -> Option<Stamp> {
    Some(Stamp::new(Kind::Seconds, parse_number(text)?))
}

/// `[pid 12] 10:00:00.123456 openat(…`, where the id and the time may be missing. A call happens
/// when it starts.
fn strace(line: &str) -> Option<Line<'_>> {
    let (id, after_id) =
        leading(line.strip_prefix("[pid").unwrap_or(line).trim_ascii_start(), |c| {
            c.is_ascii_digit()
        });
    let (thread, mut rest) = match after_id.chars().next() {
        Some(' ' | ']') if !id.is_empty() => (Some(id), first_word(after_id).1),
        // With -Y the command follows the id.
        Some('<') if !id.is_empty() => (Some(id), first_word(after_id.split_once('>')?.1).1),
        _ => (None, line),
    };
    let mut time = Stamp::ABSENT;
    if rest.starts_with(|c: char| c.is_ascii_digit()) {
        let (word, after) = first_word(rest);
        (time, rest) = (seconds(word).or_else(|| Some(date_prefix(word)?.0))?, after);
    }
    // The number of the call with -n, and its address with -i.
    while rest.starts_with('[') && !rest.starts_with("[ Process") {
        rest = rest.split_once(']')?.1.trim_ascii_start();
    }
    let (call, arguments) = leading(rest, is_name);
    let name = match first_word(rest) {
        _ if !call.is_empty() && arguments.starts_with('(') => call,
        ("---", signal) if signal.starts_with("SIG") => leading(signal, is_name).0,
        ("+++", end) if end.starts_with("killed") => "killed",
        ("---" | "+++" | "<..." | "strace:" | ">" | "|" | "*" | "[" | "???(", _) => {
            return Some(Line::Remark);
        }
        _ => return None,
    };
    Some(Line::Event { thread, name, time })
}

/// `bash-12 (12) [003] d..1 1583.765274: sched_switch: …`, where the group and flags may be missing.
fn ftrace(line: &str) -> Option<Line<'_>> {
    let after_cpu = |(at, _): (usize, &str)| {
        let (cpu, rest) = leading(&line[at + 2..], |c| c.is_ascii_digit());
        Some((line[..at].trim_ascii_end(), rest.strip_prefix("] ").filter(|_| !cpu.is_empty())?))
    };
    let found = line.match_indices(" [").find_map(after_cpu).filter(|_| !line.starts_with('#'));
    let Some((task, rest)) = found else {
        let remarks = ["#", "version =", "cpus=", "CPU", "=> ", "TRACE:", "capturing trace"];
        return remarks.iter().any(|start| line.starts_with(start)).then_some(Line::Remark);
    };
    let task = if task.ends_with(')') { task.rsplit_once('(')?.0.trim_ascii_end() } else { task };
    let thread = Some(task.rsplit_once('-')?.1).filter(|id| id.parse::<u32>().is_ok())?;
    let (flags_and_time, event) = rest.split_once(": ")?;
    let time = seconds(flags_and_time.rsplit(' ').next()?)?;
    Some(match leading(event.trim_ascii_start(), |c| !matches!(c, ':' | '(' | ' ')).0 {
        "" | "<stack" | "<user" => Line::Remark,
        name => Line::Event { thread: Some(thread), name, time },
    })
}

/// `(0.000177) can0 300#0003` or `(0.000177) can0 300 [2] 00 03`, where the time may be missing.
fn candump(line: &str) -> Option<Line<'_>> {
    let (time, rest) = match line.strip_prefix('(').and_then(|line| line.split_once(')')) {
        Some((time, rest)) => {
            (seconds(time).or_else(|| Some(date_prefix(time)?.0))?, rest.trim_ascii_start())
        }
        None if line.starts_with('#') || line.starts_with("DROPCOUNT") => {
            return Some(Line::Remark);
        }
        None => (Stamp::ABSENT, line),
    };
    let mut frame = first_word(rest).1;
    if frame.starts_with("RX ") || frame.starts_with("TX ") {
        frame = (0..3).fold(frame, |frame, _| first_word(frame).1);
    }
    let (name, data) = leading(frame, |c| c.is_ascii_hexdigit());
    let length = data.trim_ascii_start().strip_prefix('[').and_then(|data| data.split_once(']'));
    let has_data =
        data.starts_with('#') || length.is_some_and(|(length, _)| length.parse::<u16>().is_ok());
    (matches!(name.len(), 3 | 8) && has_data).then_some(Line::Event { thread: None, name, time })
}
