//! What traces would look like without any rule: independent steps.

use std::{fmt, str::FromStr};

use rand::Rng;
use serde::Serialize;
use tracelore_automata::Columns;
use tracelore_log::Log;

use crate::row::Row;
use crate::term::members;

/// The random traces against which a formula's savings are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Background {
    /// All steps are equally likely.
    Uniform,
    /// Each proposition or event has its own rate.
    Fitted,
}

impl FromStr for Background {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known =
            [Self::Uniform, Self::Fitted].into_iter().find(|known| known.to_string() == text);
        known.ok_or("the backgrounds are uniform and fitted")
    }
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Uniform { "uniform" } else { "fitted" })
    }
}

/// In how many steps each name of a log is true.
pub(crate) struct Frequencies {
    pub counts: Vec<u64>,
    pub steps: u64,
    boolean: bool,
}

impl Frequencies {
    pub fn of(log: &Log, columns: &Columns<'_>) -> Self {
        let alphabet = log.alphabet();
        let ones = |name| columns.of(name).iter().map(|word| u64::from(word.count_ones())).sum();
        let counts = match alphabet.is_boolean() {
            true => (0..alphabet.names().len()).map(ones).collect(),
            false => log.letter_counts(),
        };
        Self { counts, steps: log.event_count() as u64, boolean: alphabet.is_boolean() }
    }

    /// The chance that a step has a name. `None` is a name that the log lacks.
    pub fn rate(&self, background: Background, name: Option<usize>) -> f64 {
        let outcomes = if self.boolean { 2.0 } else { self.counts.len() as f64 };
        match (background, name) {
            (Background::Uniform, None) if self.boolean => 0.5,
            (_, None) => 0.0,
            (Background::Uniform, _) => 1.0 / outcomes,
            (Background::Fitted, Some(name)) => {
                (self.counts[name] as f64 + 0.5) / (self.steps as f64 + outcomes / 2.0)
            }
        }
    }

    /// The bits of the log under a background, its parameters included.
    pub fn code_length(&self, background: Background) -> f64 {
        let steps = self.steps as f64;
        let of_name = |(name, &count): (usize, &u64)| {
            let (rate, count) = (self.rate(background, Some(name)), count as f64);
            -count * rate.log2()
                - if self.boolean { (steps - count) * (1.0 - rate).log2() } else { 0.0 }
        };
        let parameters = match background {
            Background::Uniform => 0,
            Background::Fitted => self.counts.len().saturating_sub(usize::from(!self.boolean)),
        };
        // The regret of the Krichevsky-Trofimov code, for each free rate.
        let each = (steps.max(1.0) * std::f64::consts::FRAC_PI_2).log2() / 2.0;
        self.counts.iter().enumerate().map(of_name).sum::<f64>() + parameters as f64 * each
    }
}

/// A background over numbered atoms, to draw steps from.
#[derive(Clone)]
pub(crate) struct Dice {
    /// Sets of atoms of which a step has at most one: all events, the values of one vector, or a
    /// lone signal. Each atom is in one.
    pub groups: Vec<u64>,
    /// The odds of each atom against none of its group.
    odds: Vec<f64>,
}

impl Dice {
    /// Keeps "none of the group" possible, and odds finite.
    const LEAST: f64 = 1e-5;

    pub fn new(groups: &[u64], rates: &[f64]) -> Self {
        let mut odds = rates.to_vec();
        for &group in groups {
            let none = (1.0 - members(group).map(|atom| rates[atom]).sum::<f64>()).max(Self::LEAST);
            members(group).for_each(|atom| odds[atom] = rates[atom].max(Self::LEAST) / none);
        }
        Self { groups: groups.to_vec(), odds }
    }

    /// The same groups, with some atoms much rarer and some much more common.
    pub fn skewed(&self, rng: &mut impl Rng) -> Self {
        let odds = self.odds.iter().map(|_| [0.03, 0.2, 1.0, 5.0, 30.0][rng.random_range(0..5)]);
        Self { groups: self.groups.clone(), odds: odds.collect() }
    }

    /// Moves the odds of some atoms so that steps which came out as `seen` would come out nearer
    /// to `wanted`.
    pub fn correct(&mut self, atoms: u64, seen: &Dice, wanted: &Dice) {
        for atom in members(atoms) {
            let step = (wanted.odds[atom] / seen.odds[atom]).clamp(0.125, 8.0).powf(0.6);
            let bounds = (wanted.odds[atom] / 1000.0, wanted.odds[atom] * 1000.0);
            self.odds[atom] = (self.odds[atom] * step).clamp(bounds.0, bounds.1);
        }
    }

    /// The atoms, with the rest of their groups.
    pub fn closure(&self, atoms: u64) -> u64 {
        self.groups.iter().filter(|&group| group & atoms != 0).fold(0, |all, group| all | group)
    }

    /// Each atom of a group, with its chance if no earlier one was drawn.
    fn chances(&self, group: u64) -> impl Iterator<Item = (usize, f64)> {
        let mut left = 1.0 + members(group).map(|atom| self.odds[atom]).sum::<f64>();
        members(group).map(move |atom| {
            let chance = self.odds[atom] / left;
            left -= self.odds[atom];
            (atom, chance)
        })
    }

    pub fn draw_step(&self, rng: &mut impl Rng) -> u64 {
        let mut draw =
            |&group| self.chances(group).find(|&(_, chance)| rng.random::<f64>() < chance);
        self.groups.iter().filter_map(&mut draw).fold(0, |step, (atom, _)| step | 1 << atom)
    }

    /// One step in every lane, as a row for each atom.
    pub fn draw_rows(&self, rng: &mut impl Rng) -> Vec<Row> {
        let mut rows = vec![Row::NONE; self.odds.len()];
        for &group in &self.groups {
            let mut free = Row::ALL;
            for (atom, chance) in self.chances(group) {
                rows[atom] = Row(std::array::from_fn(|_| coins(chance, rng))) & free;
                free = free & !rows[atom];
            }
        }
        rows
    }
}

/// 64 biased coins: each compares a random fraction with the chance, digit by digit.
fn coins(chance: f64, rng: &mut impl Rng) -> u64 {
    let mut digits = (chance * 2f64.powi(64)) as u64;
    let (mut below, mut tied) = (0, !0u64);
    while tied != 0 && digits != 0 {
        let random = rng.next_u64();
        below |= tied & !random & 0u64.wrapping_sub(digits >> 63);
        tied &= if digits >> 63 == 1 { random } else { !random };
        digits <<= 1;
    }
    below
}
