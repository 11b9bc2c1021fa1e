//! Value change dumps (IEEE 1364), read as they come.

use tracelore_log::{Names, Time};

use super::{Sampler, Variable};
use crate::batch::Batch;
use crate::error::excerpt;
use crate::pipeline::Parser;
use crate::source::Block;
use crate::{Problem, ReadError, ReadOptions, limits};

pub(crate) fn starts_dump(text: &str) -> bool {
    ["$date", "$version", "$timescale", "$scope", "$comment", "$var"]
        .iter()
        .any(|word| text.starts_with(word))
}

#[derive(Default)]
pub(crate) struct Vcd {
    options: ReadOptions,
    /// The words of the declaration or comment that is waiting for its `$end`.
    command: Vec<String>,
    scopes: Vec<String>,
    variables: Vec<Variable>,
    codes: Names,
    timescale: Option<Time>,
    /// Once the declarations are over; with the slot of each code.
    sampler: Option<(Sampler, Vec<Option<usize>>)>,
    /// The digits of a vector whose code is the next word.
    digits: Vec<u8>,
}

impl Vcd {
    pub fn new(options: &ReadOptions) -> Self {
        Self { options: options.clone(), ..Self::default() }
    }

    fn word(&mut self, word: &str, line: u64, batch: &mut Batch) -> Result<(), Problem> {
        let (Some((sampler, slots)), true) = (&mut self.sampler, self.command.is_empty()) else {
            return self.declaration_word(word, batch);
        };
        let (digits, code) = match word.as_bytes() {
            _ if !self.digits.is_empty() => (&self.digits[..], word),
            [b'#', ..] => {
                return sampler
                    .advance_to(word[1..].parse().or(Err(Problem::Time(excerpt(word))))?);
            }
            b"$comment" => return self.declaration_word(word, batch),
            [b'$', ..] => return Ok(()),
            [b'b' | b'B' | b'r' | b'R' | b's' | b'S', digits @ ..] => {
                self.digits.extend(if digits.is_empty() { b"x" } else { digits });
                return Ok(());
            }
            [digit, _, ..] if b"01xXzZuUwWlLhH-".contains(digit) => {
                (&word.as_bytes()[..1], &word[1..])
            }
            _ => {
                return Err(Problem::malformed(format!(
                    "`{}` is not a change of value",
                    excerpt(word)
                )));
            }
        };
        let undeclared =
            || Problem::malformed(format!("no signal has the code `{}`", excerpt(code)));
        if let Some(slot) = slots[self.codes.find(code).ok_or_else(undeclared)? as usize] {
            sampler.change(slot, digits, line, batch)?;
        }
        self.digits.clear();
        Ok(())
    }

    fn declaration_word(&mut self, word: &str, batch: &mut Batch) -> Result<(), Problem> {
        if word != "$end" {
            if self.command.is_empty() && !word.starts_with('$') {
                return Err(Problem::malformed(format!(
                    "expected a declaration, found `{}`",
                    excerpt(word)
                )));
            } else if self.command.len() < 16 {
                self.command.push(word.to_owned());
            }
            return Ok(());
        }
        let command = std::mem::take(&mut self.command);
        match command.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["$scope", .., name] => self.scopes.push(name.to_owned()),
            ["$upscope"] => _ = self.scopes.pop(),
            ["$timescale", ref words @ ..] => self.timescale = Some(timescale(&words.concat())?),
            ["$var", kind, width, code, ref name @ ..] => {
                let width =
                    width.parse().map_err(|_| Problem::malformed("a width must be a number"))?;
                let code = self.codes.intern(code) as usize;
                if width > 0
                    && !["real", "realtime", "shortreal", "string", "event", "parameter"]
                        .contains(&kind)
                {
                    self.variables.push(Variable::new(&self.scopes, &name.concat(), width, code));
                }
            }
            ["$enddefinitions"] => {
                let mut sampler = Sampler::new(&self.variables, self.timescale, &self.options)?;
                let slots = (0..self.codes.len())
                    .map(|code| sampler.choice.codes.get(&code).copied())
                    .collect();
                batch.notes.append(&mut sampler.choice.notes);
                self.sampler = Some((sampler, slots));
            }
            _ => {}
        }
        Problem::check_limit(self.scopes.len(), limits::NESTING, "levels of nesting")
    }
}

fn timescale(text: &str) -> Result<Time, Problem> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(0));
    let thousandths = ["s", "ms", "us", "ns", "ps", "fs"]
        .iter()
        .position(|known| known.eq_ignore_ascii_case(unit));
    match (number.parse::<u32>(), thousandths) {
        (Ok(ticks @ 1..), Some(thousandths)) => {
            Ok(Time { ticks: ticks.into(), decimals: 3 * thousandths as u8 })
        }
        _ => Err(Problem::malformed(format!("`{}` is not a timescale", excerpt(text)))),
    }
}

impl Parser for Vcd {
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError> {
        let read = block.lines().try_for_each(|(line, text)| {
            let mut words = text.split_ascii_whitespace();
            words.try_for_each(|word| self.word(word, line, batch)).map_err(|problem| match problem
            {
                Problem::Options(_) => problem.into(),
                _ => problem.at(line),
            })
        });
        self.sampler.iter().for_each(|(sampler, _)| sampler.describe(batch));
        read?;
        if block.last {
            let cut_off = || Problem::malformed("the file ends before $enddefinitions");
            self.sampler.as_ref().ok_or_else(cut_off)?.0.finish()?;
        }
        Ok(block.whole_lines().len())
    }
}
