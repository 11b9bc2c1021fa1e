//! The `.trace` files of flie, Scarlet and Bolt: sections of positive traces, negative traces,
//! operators, and then either the propositions' names or a depth and a formula.

use std::collections::VecDeque;
use std::ops::Range;

use itertools::Itertools;
use tracelore_log::{Names, Semantics};

use crate::batch::{Batch, Bits, Identity};
use crate::error::excerpt;
use crate::pipeline::Parser;
use crate::source::Block;
use crate::time::Stamp;
use crate::{Problem, ReadError, limits};

const END_OF_SECTION: &str = "---";

/// Whether a line can only be part of such a file.
pub(crate) fn is_trace_line(line: &str) -> bool {
    let (steps, _) = line.split_once("::").unwrap_or((line, ""));
    line == END_OF_SECTION
        || steps.contains([',', ';'])
            && steps
                .trim_end_matches(';')
                .split([',', ';'])
                .all(|bit| matches!(bit.trim(), "0" | "1"))
}

/// The names come last, so all traces are held back, at one bit a value.
#[derive(Default)]
pub(super) struct TraceFile {
    section: usize,
    width: Option<usize>,
    names: Option<Names>,
    has_loops: bool,
    bits: Bits,
    traces: VecDeque<Held>,
}

struct Held {
    /// Its values that are not passed on yet.
    bits: Range<usize>,
    line: u64,
    identity: Identity,
    loop_start: Option<u32>,
}

impl TraceFile {
    fn read_trace(&mut self, text: &str, line: u64) -> Result<(), Problem> {
        let (steps, loop_start) = text.split_once("::").map_or((text, None), |(a, b)| (a, Some(b)));
        // Each trace starts a word, past whatever a bad one before it has set.
        let start = 64 * self.bits.0.len();
        let (mut end, mut width, mut length) = (start, self.width, 0u32);
        for step in steps.trim_end().trim_end_matches(';').split(';') {
            let before = end;
            for bit in step.split(',').map(str::trim_ascii) {
                if !matches!(bit, "0" | "1") {
                    let found = excerpt(bit);
                    return Err(Problem::malformed(format!("expected 0 or 1, found `{found}`")));
                }
                self.bits.set(end, bit == "1");
                end += 1;
            }
            let found = end - before;
            Problem::check_limit(found, limits::COLUMNS, "propositions")?;
            let width = *width.get_or_insert(found);
            if found != width {
                return Err(Problem::malformed(format!(
                    "a step has {found} bits, but the first has {width}"
                )));
            }
            length += 1;
        }
        let parse = |start: &str| match start.trim().parse() {
            Ok(start) if start < length => Ok(start),
            _ => Err(Problem::malformed(format!(
                "the loop must start at a step from 0 to {}, not `{}`",
                length - 1,
                excerpt(start)
            ))),
        };
        let loop_start = loop_start.map(parse).transpose()?;
        let identity = if self.section == 0 { Identity::Position } else { Identity::Negative };
        self.traces.push_back(Held { bits: start..end, line, identity, loop_start });
        (self.width, self.has_loops) = (width, self.has_loops || loop_start.is_some());
        Ok(())
    }

    fn read_names(&mut self, text: &str) -> Result<(), Problem> {
        if text.parse::<u64>().is_ok() {
            return Ok(());
        }
        let names = text.split(',').map(|name| name.trim().to_owned());
        let names: Vec<String> = names.take(limits::COLUMNS + 1).collect();
        let width = self.width.unwrap_or(names.len());
        if names.len() != width || !names.iter().all_unique() || names.iter().any(String::is_empty)
        {
            return Err(Problem::malformed(format!(
                "expected {width} different names of propositions"
            )));
        }
        self.names = Some(names.iter().collect());
        Ok(())
    }
}

impl Parser for TraceFile {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        for (line, text) in block.lines() {
            match self.section {
                _ if text == END_OF_SECTION => self.section += 1,
                0 | 1 => batch.tolerate(self.read_trace(text, line), line)?,
                3 => self.read_names(text).map_err(|problem| problem.at(line))?,
                _ => {}
            }
        }
        Ok(block.whole_lines().len())
    }

    fn release(&mut self, batch: &mut Batch) -> Result<bool, Problem> {
        let (width, mut step) = (self.width.unwrap_or(0), Bits::default());
        let numbered = || (0..width).map(|bit| format!("x{bit}")).collect();
        batch.propositions = Some(self.names.clone().unwrap_or_else(numbered));
        batch.traits.semantics = self.has_loops.then_some(Semantics::Lasso);
        while !batch.is_full()
            && let Some(held) = self.traces.front_mut()
        {
            let trace = batch.trace(&held.line.to_string(), held.identity, held.line);
            while !held.bits.is_empty() && !batch.is_full() {
                step.clear();
                (0..width).zip(&mut held.bits).for_each(|(to, at)| step.set(to, self.bits.get(at)));
                batch.push_to(trace, &step, Stamp::ABSENT, held.line)?;
            }
            if held.bits.is_empty() {
                batch.end(trace, held.loop_start.or(self.has_loops.then_some(0)));
                self.traces.pop_front();
            }
        }
        Ok(!batch.rows.is_empty())
    }
}
