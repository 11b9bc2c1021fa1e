//! Plain lists of event names: one trace per line, one event per line, and Texada's logs.

use tracelore_log::Names;

use crate::batch::{Batch, Bits, Identity};
use crate::pipeline::Parser;
use crate::source::{Block, offset};
use crate::time::Stamp;
use crate::{Problem, ReadError, limits};

#[derive(Clone)]
pub(crate) struct TracePerLine {
    /// Between events, if not white space. Names may then hold spaces.
    separator: Option<char>,
}

impl TracePerLine {
    pub fn new(head: &Block) -> Self {
        let lines: Vec<&str> = head.lines().take(200).map(|(_, line)| line).collect();
        let in_most = |&separator: &char| {
            2 * lines.iter().filter(|line| line.contains(separator)).count() >= lines.len()
        };
        Self { separator: ['\t', ',', ';'].into_iter().find(in_most) }
    }

    pub fn events<'a>(&self, line: &'a str) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        let separator = self.separator;
        let names =
            line.split(move |c: char| separator.map_or(c.is_ascii_whitespace(), |one| c == one));
        names.map(str::trim_ascii).filter(|name| !name.is_empty())
    }

    fn push(&self, text: &str, line: u64, batch: &mut Batch) -> Result<u32, Problem> {
        let trace = batch.trace(&line.to_string(), Identity::Position, line);
        self.events(text).try_for_each(|event| batch.push_to(trace, event, Stamp::ABSENT, line))?;
        Ok(trace)
    }
}

impl Parser for TracePerLine {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        // Of a line that goes on, the last name may be cut, and the one before it is kept back so
        // that the rest of the line is not blank and ends the trace.
        if block.whole_lines().is_empty()
            && let Some(kept) = self.events(&block.text).nth_back(1)
        {
            let end = offset(&block.text, kept);
            self.push(&block.text[..end], block.line, batch)?;
            return Ok(end);
        }
        for (line, text) in block.lines() {
            let trace = self.push(text, line, batch)?;
            batch.end(trace, None);
        }
        Ok(block.whole_lines().len())
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        Some(Box::new(self.clone()))
    }
}

pub(super) struct EventPerLine;

impl Parser for EventPerLine {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        block.lines().try_for_each(|(line, event)| batch.push(None, event, Stamp::ABSENT, line))?;
        Ok(block.whole_lines().len())
    }

    fn fork(&self) -> Option<Box<dyn Parser>> {
        Some(Box::new(Self))
    }
}

pub(crate) const END_OF_TRACE: &str = "--";
pub(crate) const END_OF_STEP: &str = "..";

/// Traces are numbered from 1.
pub(super) struct Texada {
    finished: u64,
    is_open: bool,
    /// In a log with several propositions per step.
    propositions: Option<Names>,
    /// The step being read, with its first line.
    step: Option<(Bits, u64)>,
}

impl Texada {
    pub fn new(head: &Block) -> Self {
        let propositions = head.lines().any(|(_, line)| line == END_OF_STEP).then(Names::default);
        Self { finished: 0, is_open: false, propositions, step: None }
    }

    fn trace(&mut self, line: u64, batch: &mut Batch) -> u32 {
        if !std::mem::replace(&mut self.is_open, true) || batch.heads.is_empty() {
            batch.trace(&(self.finished + 1).to_string(), Identity::Position, line);
        }
        batch.heads.len() as u32 - 1
    }

    fn end_trace(&mut self, trace: u32, batch: &mut Batch) -> Result<(), Problem> {
        if let Some((step, line)) = self.step.take() {
            batch.push_to(trace, &step, Stamp::ABSENT, line)?;
        }
        batch.end(trace, None);
        (self.finished, self.is_open) = (self.finished + 1, false);
        Ok(())
    }

    fn read_line(&mut self, text: &str, line: u64, batch: &mut Batch) -> Result<(), Problem> {
        let trace = self.trace(line, batch);
        match (text, &mut self.propositions) {
            (END_OF_TRACE, _) => self.end_trace(trace, batch),
            (END_OF_STEP, None) => {
                Err(Problem::malformed("`..` ends a step, but earlier steps lack it"))
            }
            (END_OF_STEP, Some(_)) => {
                let (step, line) = self.step.take().unwrap_or((Bits::default(), line));
                batch.push_to(trace, &step, Stamp::ABSENT, line)
            }
            (event, None) => batch.push_to(trace, event, Stamp::ABSENT, line),
            (name, Some(propositions)) => {
                let bit = propositions.intern(name) as usize;
                self.step.get_or_insert((Bits::default(), line)).0.set(bit, true);
                Problem::check_limit(propositions.len(), limits::COLUMNS, "propositions")
            }
        }
    }
}

impl Parser for Texada {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        let read = block.lines().try_for_each(|(line, text)| {
            self.read_line(text, line, batch).map_err(|problem| problem.at(line))
        });
        batch.propositions = self.propositions.clone();
        read?;
        if block.last && self.is_open {
            let trace = self.trace(block.line, batch);
            self.end_trace(trace, batch)?;
        }
        Ok(block.whole_lines().len())
    }
}
