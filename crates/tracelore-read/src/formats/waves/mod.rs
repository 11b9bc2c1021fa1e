//! Waveforms, sampled at the edges of a clock.
//!
//! A step holds the values from just before an edge, which are those that the flip-flops take. A
//! bit that is x or z is false, and a vector with such a bit equals no number.

mod blocks;
pub(crate) mod fst;
mod signals;
pub(crate) mod vcd;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracelore_log::{Log, Semantics, Time};

use crate::batch::{Batch, Bits, Identity};
use crate::time::{Kind, Stamp};
use crate::{Problem, ReadOptions, limits};
use signals::{Choice, Level, Variable};

/// The most values that one vector may be compared with.
const VALUES: usize = 256;

/// The low 64 bits of a signal.
#[derive(Clone, Copy, PartialEq)]
struct Value {
    ones: u64,
    unknown: u64,
}

impl Value {
    const UNKNOWN: Value = Value { ones: 0, unknown: !0 };

    /// The most significant digit comes first. VHDL's weak levels count as strong ones.
    fn parse(digits: &[u8]) -> Self {
        let is_known = |digit: &u8| b"01LHlh".contains(digit);
        let mut value =
            Value { ones: 0, unknown: if digits.first().is_some_and(is_known) { 0 } else { !0 } };
        for digit in digits {
            value.ones = value.ones << 1 | u64::from(b"1Hh".contains(digit));
            value.unknown = value.unknown << 1 | u64::from(!is_known(digit));
        }
        value
    }

    fn bit(self, bit: u32) -> Option<bool> {
        (self.unknown >> bit & 1 == 0).then_some(self.ones >> bit & 1 == 1)
    }
}

/// Turns changes of value into steps.
struct Sampler {
    choice: Choice,
    /// By slot, as they were when the current moment began, and the changes within it.
    values: Vec<Value>,
    changes: Vec<(usize, Value)>,
    clock: Option<bool>,
    /// The length of a tick of the file, if it gives one.
    timescale: Option<Time>,
    now: u64,
    /// The bits, and then the comparisons in the order in which their values first appear.
    propositions: Vec<String>,
    comparisons: Vec<FxHashMap<u64, usize>>,
    /// The runs between resets that are over, and whether the current one has steps.
    runs: u32,
    is_running: bool,
    edges: u64,
}

impl Sampler {
    fn new(
        variables: &[Variable],
        timescale: Option<Time>,
        options: &ReadOptions,
    ) -> Result<Self, Problem> {
        let choice = Choice::new(variables, options)?;
        Ok(Self {
            values: vec![Value::UNKNOWN; choice.codes.len()],
            changes: Vec::new(),
            clock: None,
            timescale,
            now: 0,
            propositions: choice.bits.iter().map(|bit| bit.name.clone()).collect(),
            comparisons: vec![FxHashMap::default(); choice.vectors.len()],
            runs: 0,
            is_running: false,
            edges: 0,
            choice,
        })
    }

    fn advance_to(&mut self, time: u64) -> Result<(), Problem> {
        if time < self.now {
            return Err(Problem::malformed(format!("time goes back from {} to {time}", self.now)));
        } else if time > self.now {
            self.now = time;
            self.changes.drain(..).for_each(|(slot, value)| self.values[slot] = value);
        }
        Ok(())
    }

    fn change(
        &mut self,
        slot: usize,
        digits: &[u8],
        line: u64,
        batch: &mut Batch,
    ) -> Result<(), Problem> {
        let value = Value::parse(digits);
        self.changes.push((slot, value));
        let Level { slot: clock, high } = self.choice.clock;
        if slot != clock
            || (std::mem::replace(&mut self.clock, value.bit(0)), self.clock)
                != (Some(!high), Some(high))
        {
            return Ok(());
        }
        let in_reset = |reset: Level| self.values[reset.slot].bit(0) != Some(!reset.high);
        if !self.choice.reset.is_some_and(in_reset) {
            return self.sample(line, batch);
        } else if self.is_running {
            let run = self.run(line, batch);
            batch.end(run, None);
            (self.runs, self.is_running) = (self.runs + 1, false);
        }
        Ok(())
    }

    /// The current run as a trace of the batch.
    fn run(&mut self, line: u64, batch: &mut Batch) -> u32 {
        if !std::mem::replace(&mut self.is_running, true) || batch.heads.is_empty() {
            let suffix = if self.runs == 0 { String::new() } else { format!("#{}", self.runs + 1) };
            batch.trace(&suffix, Identity::File, line);
        }
        batch.heads.len() as u32 - 1
    }

    fn sample(&mut self, line: u64, batch: &mut Batch) -> Result<(), Problem> {
        let mut step = Bits::default();
        for (place, bit) in self.choice.bits.iter().enumerate() {
            step.set(place, self.values[bit.slot].bit(bit.size) == Some(true));
        }
        for (vector, known) in self.choice.vectors.iter().zip(&mut self.comparisons) {
            let (value, mask) = (self.values[vector.slot], !0 >> (64 - vector.size));
            if value.unknown & mask != 0 {
                continue;
            }
            let place = *known.entry(value.ones & mask).or_insert_with_key(|number| {
                self.propositions.push(format!("{} == {number}", vector.name));
                self.propositions.len() - 1
            });
            if known.len() > VALUES {
                let name = &vector.name;
                return Err(Problem::Options(format!(
                    "`{name}` takes more than {VALUES} values, which is the limit; choose bits of it, as in '{name}[0]'"
                )));
            }
            step.set(place, true);
        }
        Problem::check_limit(self.propositions.len(), limits::COLUMNS, "propositions")?;
        let tick = self.timescale.unwrap_or(Time { ticks: 1, decimals: 0 });
        let ticks = i64::try_from(self.now).ok().and_then(|now| now.checked_mul(tick.ticks));
        let time =
            Time { ticks: ticks.ok_or_else(|| Problem::Time(self.now.to_string()))?, ..tick };
        let kind = if self.timescale.is_some() { Kind::Seconds } else { Kind::Number };
        let run = self.run(line, batch);
        self.edges += 1;
        batch.push_to(run, &step, Stamp::new(kind, time), line)
    }

    /// Tells a batch what its steps are.
    fn describe(&self, batch: &mut Batch) {
        batch.traits.semantics = Some(Semantics::Existential);
        batch.propositions = Some(self.propositions.iter().collect());
    }

    fn finish(&self) -> Result<(), Problem> {
        let outside = if self.choice.reset.is_some() { " outside reset" } else { "" };
        match self.edges {
            0 => Err(Problem::Options(format!("the clock has no edge{outside}"))),
            _ => Ok(()),
        }
    }
}

/// The propositions that only repeat a signal of the same name higher up in the design. Simulators
/// mark most aliases as such, but not all.
pub(crate) fn unmarked_aliases(log: &Log) -> Vec<String> {
    let alphabet = log.alphabet();
    let repeats = |name: &String| {
        let (own, other) = (alphabet.find(name)?, alphabet.find(name.rsplit_once('.')?.1)?);
        Some(
            alphabet
                .letters()
                .all(|letter| alphabet.holds(letter, own) == alphabet.holds(letter, other)),
        )
    };
    alphabet.names().iter().filter(|name| repeats(name) == Some(true)).cloned().collect_vec()
}
