//! Waveforms, sampled at the edges of a clock.
//!
//! A step holds the values from just before an edge, which are those that the flip-flops take. A
//! bit that is x or z is false, and a vector with such a bit equals no number. A wide vector can be the
//! proposition `$changed(name)`, which compares x and z as values, as SystemVerilog does.

mod blocks;
pub(crate) mod fst;
mod signals;
pub(crate) mod vcd;

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tracelore_log::{Log, Semantics, Time};

use crate::batch::{Batch, Bits, Identity};
use crate::options::matches_any;
use crate::time::{Kind, Stamp};
use crate::{Problem, ReadOptions, limits};
pub(crate) use signals::with_polarity;
use signals::{Choice, Level, Variable};

/// The most values that one vector may be compared with.
const VALUES: usize = 256;

fn changed(vector: &str) -> String {
    format!("$changed({vector})")
}

fn watched(name: &str) -> Option<&str> {
    name.strip_prefix("$changed(")?.strip_suffix(')')
}

/// The low 64 bits of a signal, and a hash of all its digits.
#[derive(Clone, Copy, PartialEq)]
struct Value {
    ones: u64,
    unknown: u64,
    digest: u64,
}

impl Value {
    /// The most significant digit comes first. VHDL's weak levels count as strong ones.
    fn parse(digits: &[u8]) -> Self {
        let is_known = |digit: &u8| b"01LHlh".contains(digit);
        // A dump may leave out leading digits: they repeat an unknown first one, or are zeros.
        let filler = digits.first().copied().filter(|digit| !is_known(digit)).unwrap_or(b'0');
        let filled = digits.iter().take_while(|&&digit| digit == filler).count();
        let digest = FxBuildHasher.hash_one((filler.to_ascii_lowercase(), &digits[filled..]));
        let mut value = Value { ones: 0, unknown: if filler == b'0' { 0 } else { !0 }, digest };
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
    /// The digests of the watched vectors at the step before.
    sampled: Vec<u64>,
    /// The bits, the changes, and then the comparisons in the order in which their values first appear.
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
        let bits = choice.bits.iter().map(|bit| bit.name.clone());
        let changes = choice.watched.iter().map(|vector| changed(&vector.name));
        Ok(Self {
            values: vec![Value::parse(b"x"); choice.codes.len()],
            changes: Vec::new(),
            clock: None,
            timescale,
            now: 0,
            sampled: vec![0; choice.watched.len()],
            propositions: bits.chain(changes).collect(),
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
        let watched = self.choice.watched.iter().zip(&mut self.sampled);
        for (place, (vector, before)) in (self.choice.bits.len()..).zip(watched) {
            let now = self.values[vector.slot].digest;
            step.set(place, std::mem::replace(before, now) != now && self.is_running);
        }
        for (vector, known) in self.choice.vectors.iter().zip(&mut self.comparisons) {
            let (value, mask) = (self.values[vector.slot], !0 >> (64 - vector.size));
            let (number, name) = (value.ones & mask, &vector.name);
            if value.unknown & mask != 0 || known.len() > VALUES && !known.contains_key(&number) {
                continue;
            }
            let count = known.len();
            let place = *known.entry(number).or_insert_with(|| {
                self.propositions.push(format!("{name} == {number}"));
                self.propositions.len() - 1
            });
            if count == VALUES && known.len() > VALUES {
                batch.notes.push(format!(
                    "`{name}` takes more than {VALUES} values, so only {} is followed",
                    changed(name)
                ));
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
        batch.clock.clone_from(&self.choice.found_clock);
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

/// Globs for the propositions that only a whole waveform shows to be of no use.
pub(crate) fn superfluous(log: &Log) -> Vec<String> {
    let alphabet = log.alphabet();
    let places: FxHashMap<&str, usize> =
        alphabet.names().iter().map(|name| &name[..]).zip(0..).collect();
    let compared =
        alphabet.names().iter().filter_map(|name| Some(name.split_once(" == ")?.0)).counts();

    // A wide vector that was named is compared if it has few values, and else watched.
    let unwanted = |name: &String| {
        let (vector, &count) = compared.get_key_value(watched(name)?)?;
        Some(if count > VALUES { format!("{vector} == *") } else { name.clone() })
    };
    // Simulators mark most aliases of a signal higher up in the design as such, but not all.
    let alias = |(own, name): (usize, &String)| {
        let leaf = watched(name).unwrap_or(name).rsplit_once('.')?.1;
        let other = *places.get(&watched(name).map_or(leaf.to_owned(), |_| changed(leaf))[..])?;
        let agree = |letter| alphabet.holds(letter, own) == alphabet.holds(letter, other);
        alphabet.letters().all(agree).then(|| name.clone())
    };
    let mut globs = alphabet.names().iter().filter_map(unwanted).collect_vec();
    let left = alphabet.names().iter().enumerate().filter(|(_, name)| !matches_any(&globs, name));
    let aliases = left.filter_map(alias).collect_vec();
    globs.extend(aliases);
    globs
}
