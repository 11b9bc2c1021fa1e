//! The `.trace` files of flie, Scarlet and Bolt: sections of positive traces, negative traces,
//! operators, and then either the propositions' names or a depth and a formula.

use itertools::Itertools;
use tracelore_log::Semantics;

use crate::batch::{Batch, Identity};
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

#[derive(Default)]
pub(super) struct TraceFile {
    section: usize,
    width: Option<usize>,
    names: Option<Vec<String>>,
    is_read: bool,
}

impl TraceFile {
    fn read_trace(&mut self, text: &str, line: u64, batch: &mut Batch) -> Result<(), Problem> {
        let (steps, loop_start) = text.split_once("::").map_or((text, None), |(a, b)| (a, Some(b)));
        let steps = steps.trim_end().trim_end_matches(';');
        let (mut bits, mut width) = (String::new(), self.width);
        for step in steps.split(';') {
            let start = bits.len();
            for bit in step.split(',').map(str::trim_ascii) {
                if !matches!(bit, "0" | "1") {
                    return Err(Problem::malformed(format!(
                        "expected 0 or 1, found `{}`",
                        excerpt(bit)
                    )));
                }
                bits.push_str(bit);
            }
            let found = bits.len() - start;
            Problem::check_limit(found, limits::COLUMNS, "propositions")?;
            let width = *width.get_or_insert(found);
            if found != width {
                return Err(Problem::malformed(format!(
                    "a step has {found} bits, but the first has {width}"
                )));
            }
        }
        let size = width.unwrap_or(1);
        let length = bits.len() / size;
        let parse = |start: &str| {
            start.trim().parse().ok().filter(|&start: &u32| (start as usize) < length).ok_or_else(
                || {
                    let (start, last) = (excerpt(start), length - 1);
                    Problem::malformed(format!(
                        "the loop must start at a step from 0 to {last}, not `{start}`"
                    ))
                },
            )
        };
        let loop_start = loop_start.map(parse).transpose()?;
        self.width = width;
        let identity = if self.section == 0 { Identity::Position } else { Identity::Negative };
        let trace = batch.trace(&line.to_string(), identity, line);
        for start in (0..bits.len()).step_by(size) {
            batch.push_to(trace, &bits[start..start + size], Stamp::ABSENT, line)?;
        }
        batch.end(trace, loop_start);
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
        self.names = Some(names);
        Ok(())
    }

    fn finish(&mut self, batch: &mut Batch) {
        let numbered = || (0..self.width.unwrap_or(0)).map(|bit| format!("x{bit}")).collect();
        batch.propositions = Some(self.names.take().unwrap_or_else(numbered));
        if batch.ends.iter().any(|end| end.loop_start.is_some()) {
            batch.traits.semantics = Some(Semantics::Lasso);
            batch.ends.iter_mut().for_each(|end| _ = end.loop_start.get_or_insert(0));
        }
        self.is_read = true;
    }
}

impl Parser for TraceFile {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        for (line, text) in block.lines() {
            match self.section {
                _ if text == END_OF_SECTION => self.section += 1,
                0 | 1 => {
                    let trace = self.read_trace(text, line, batch);
                    batch.tolerate(trace, line)?;
                }
                3 => self.read_names(text).map_err(|problem| problem.at(line))?,
                _ => {}
            }
        }
        if block.last {
            self.finish(batch);
        }
        Ok(block.whole_lines().len())
    }

    /// The names come last.
    fn holds_batch(&self) -> bool {
        !self.is_read
    }
}
