//! The corpus as the rules chosen so far describe it.
//!
//! At each step the rules allow some symbols, and the actual one costs −log2 of its share of
//! their frequency. A rule saves bits by forbidding symbols that were still allowed. No product
//! of the rules is built, and a rule that forbids nothing new saves nothing.

use std::sync::OnceLock;

use tracelore_automata::State;

use super::candidate::{Candidate, Reach, Stretch};
use super::corpus::{Corpus, Symbol};
use super::points::{Point, points};
use super::shape::OTHER;

pub struct Code<'a> {
    pub corpus: &'a Corpus,
    /// Each symbol's frequency; for the end of a trace, its frequency where it is allowed.
    weights: Vec<u32>,
    /// A step's row has a bit for each symbol. For each byte of a row, the frequency of each set of its eight symbols.
    byte_mass: Vec<[u32; 256]>,
    /// The first 64 symbols of every step's row, then the next 64, and so on: most rules name few
    /// symbols at many steps.
    cells: Vec<Cell>,
    /// For each step, the frequency of the allowed symbols.
    mass: Vec<u32>,
    /// A sample of all steps.
    everywhere: Vec<Point>,
    /// How often it expects each symbol, once that has been asked.
    expected: Vec<OnceLock<f32>>,
}

/// One bit for each of 64 symbols at one step.
#[derive(Clone, Copy)]
struct Cell {
    /// No rule forbids them.
    allowed: u64,
    /// At most one rule does.
    nearly_allowed: u64,
}

impl Cell {
    const FREE: Self = Self { allowed: u64::MAX, nearly_allowed: u64::MAX };

    fn forbid(&mut self, symbols: u64) {
        self.nearly_allowed &= self.allowed | !symbols;
        self.allowed &= !symbols;
    }
}

const EXACT_STEPS: usize = 40_000;
/// The most occurrences of a rare event.
const RARE: f64 = 100.0;
/// How far the weight of the end of a trace may rise above its frequency.
const MAX_END_FACTOR: f64 = 16.0;

fn masses_of_sets(eight: &[u32]) -> [u32; 256] {
    std::array::from_fn(|set| {
        eight.iter().enumerate().map(|(bit, weight)| weight * (set as u32 >> bit & 1)).sum()
    })
}

/// The symbols that one state forbids, as the bytes of a row that are not zero.
#[derive(Clone, Debug, Default)]
struct Ban {
    bytes: Vec<(usize, u8)>,
    /// Whether it forbids all symbols but those.
    is_inverted: bool,
}

/// What a candidate forbids in each of its states.
#[derive(Clone, Debug, Default)]
pub struct Bans(Vec<Ban>);

impl Bans {
    pub fn of(candidate: &Candidate, corpus: &Corpus) -> Self {
        let (shape, letters) = (&candidate.shape, candidate.letters(corpus.end()));
        let ban = |state: State| {
            let is_inverted = shape.forbids(state, OTHER);
            let events = candidate.slots.iter().flatten().copied();
            let listed =
                events.filter(|&event| shape.forbids(state, letters[event].into()) != is_inverted);
            let end = (shape.dfa.accepts(state) == is_inverted).then_some(corpus.end());
            let mut bytes: Vec<(usize, u8)> = Vec::new();
            for symbol in listed.chain(end) {
                match bytes.iter_mut().find(|(byte, _)| *byte == symbol / 8) {
                    Some((_, bits)) => *bits |= 1 << (symbol % 8),
                    None => bytes.push((symbol / 8, 1 << (symbol % 8))),
                }
            }
            Ban { bytes, is_inverted }
        };
        Self(shape.dfa.states().map(ban).collect())
    }
}

impl<'a> Code<'a> {
    /// The code with no rules.
    pub fn new(corpus: &'a Corpus) -> Self {
        let (words, steps) = (corpus.frequency.len().div_ceil(64), corpus.text.len());
        let mut code = Self {
            corpus,
            weights: corpus.frequency.clone(),
            byte_mass: corpus.frequency.chunks(8).map(masses_of_sets).collect(),
            cells: vec![Cell::FREE; words * steps],
            expected: Vec::new(),
            mass: vec![0; steps],
            everywhere: points(
                &corpus.traces.iter().map(Stretch::of).collect::<Vec<_>>(),
                1_500,
                1.0,
            ),
        };
        code.reset();
        code
    }

    /// Forgets all rules.
    pub fn reset(&mut self) {
        self.cells.fill(Cell::FREE);
        self.mass.fill(self.corpus.total());
        let (corpus, end) = (self.corpus, self.corpus.end());
        self.set_end_weight(corpus.frequency[end]);
        // That no trace is very short is not a rule, and no rule should be paid for it. Half of
        // every trace stays open, or traces of one length would show nothing about their ends.
        let lengths = corpus.traces.iter().map(|trace| trace.steps.len().saturating_sub(1));
        let shortest = lengths
            .clone()
            .min()
            .unwrap_or(0)
            .min(lengths.sum::<usize>() / corpus.traces.len() / 2);
        for step in corpus
            .traces
            .iter()
            .flat_map(|trace| trace.steps.start + 1..trace.steps.start + shortest)
        {
            let others = !(1 << (end % 64));
            self.cells[end / 64 * self.mass.len() + step] =
                Cell { allowed: others, nearly_allowed: others };
            self.mass[step] -= corpus.frequency[end];
        }

        self.refit_end();
    }

    /// How often the code expects a symbol.
    fn expected(&self, symbol: Symbol) -> f64 {
        let share = |point: &Point| point.weight * self.share(point.step as usize, symbol);
        (*self.expected[symbol].get_or_init(|| self.everywhere.iter().map(share).sum())).into()
    }

    /// What a rule that confines an event saves beyond its gain, because the event is then likelier
    /// where it is still allowed. It decides only for rare events, so it is counted only for them,
    /// and only up to the rule's cost.
    pub fn confinement(&self, candidate: &Candidate, gain: f64) -> f64 {
        let cost = candidate.cost(self.corpus);
        let Some(&[event]) = candidate.shape.confined.map(|slot| &candidate.slots[slot][..]) else {
            return 0.0;
        };
        let frequency = f64::from(self.corpus.frequency[event]);
        if gain < 1.0 || frequency > RARE {
            return 0.0;
        }
        let removed = (gain * std::f64::consts::LN_2 / self.expected(event).max(1.0)).min(0.95);
        (-frequency * (1.0 - removed).log2() - gain).clamp(0.0, cost)
    }

    fn set_end_weight(&mut self, weight: u32) {
        let end = self.corpus.end();
        self.weights[end] = weight;
        self.byte_mass[end / 8] = masses_of_sets(&self.weights[end / 8 * 8..]);
    }

    /// Many rules forbid the end of a trace, which makes it likelier where it is still allowed.
    /// Unless its weight follows, the last of those rules seem to save nothing. Gives the bits saved.
    fn refit_end(&mut self) -> f64 {
        let end = self.corpus.end();
        self.expected = vec![OnceLock::new(); end + 1];
        let (actual, weight) = (f64::from(self.corpus.frequency[end]), self.weights[end]);
        let factor = (actual / self.expected(end)).min(MAX_END_FACTOR * actual / f64::from(weight));
        if actual == 0.0 || factor < 1.2 {
            return 0.0;
        }
        let added = (f64::from(weight) * (factor - 1.0)) as u32;
        self.set_end_weight(weight + added);
        self.expected[end].take();
        let cells = &self.cells[end / 64 * self.mass.len()..];
        let mut change = 0.0;
        for trace in &self.corpus.traces {
            let mut sum = LogSum::default();
            for step in
                trace.steps.clone().filter(|step| cells[*step].allowed >> (end % 64) & 1 == 1)
            {
                sum.add(1.0, self.mass[step] + added, self.mass[step]);
                self.mass[step] += added;
            }
            change += f64::from(trace.weight) * sum.total();
        }
        actual * (f64::from(weight + added) / f64::from(weight)).log2() - change
    }

    /// Takes a step as known.
    pub fn settle(&mut self, step: usize) {
        let (symbol, steps) = (self.corpus.text[step] as usize, self.mass.len());
        for (word, cell) in self.cells[step..].iter_mut().step_by(steps).enumerate() {
            cell.forbid(!(u64::from(word == symbol / 64) << (symbol % 64)));
        }
        self.mass[step] = self.weights[symbol];
    }

    /// The bits that one step costs.
    pub fn paid(&self, step: usize) -> f32 {
        (self.mass[step] as f32 / self.weights[self.corpus.text[step] as usize] as f32).log2()
    }

    /// The probability that the code gives a symbol at a step.
    #[inline]
    pub fn share(&self, step: usize, symbol: Symbol) -> f32 {
        let is_allowed = self.cell(step, symbol / 64).allowed >> (symbol % 64) & 1;
        (self.weights[symbol] * is_allowed as u32) as f32 / self.mass[step] as f32
    }

    #[inline]
    fn cell(&self, step: usize, word: usize) -> Cell {
        self.cells[word * self.mass.len() + step]
    }

    /// The frequency of the symbols that a ban lists, among some of a step's.
    #[inline(always)]
    fn listed_mass(&self, among: impl Fn(Cell) -> u64, step: usize, ban: &Ban) -> u32 {
        let mass = |&(byte, bits): &(usize, u8)| {
            let set = among(self.cell(step, byte / 8)).to_le_bytes()[byte % 8] & bits;
            self.byte_mass[byte][usize::from(set)]
        };
        ban.bytes.iter().map(mass).sum()
    }

    /// The frequency of what a step would still allow under a ban.
    #[inline(always)]
    fn mass_under(&self, step: usize, ban: &Ban) -> u32 {
        let listed = self.listed_mass(|cell| cell.allowed, step, ban);
        if ban.is_inverted { listed } else { self.mass[step] - listed }
    }

    /// The bits that a candidate would save; over very many steps, to about a percent.
    pub fn gain(&self, bans: &Bans, reach: &Reach) -> f64 {
        if reach.stretches.iter().map(|stretch| stretch.steps().len()).sum::<usize>() > EXACT_STEPS
        {
            return self.gain_at(bans, &points(&reach.stretches, EXACT_STEPS / 8, 1.0));
        }
        let mut sum = LogSum::default();
        for stretch in &reach.stretches {
            let ban = &bans.0[stretch.state.index()];
            stretch.steps().for_each(|step| {
                sum.add(stretch.weight as f32, self.mass[step], self.mass_under(step, ban))
            });
        }
        sum.total()
    }

    /// The bits that a candidate would save at some points.
    pub fn gain_at(&self, bans: &Bans, points: &[Point]) -> f64 {
        let mut sum = LogSum::default();
        for point in points {
            let step = point.step as usize;
            sum.add(
                point.weight,
                self.mass[step],
                self.mass_under(step, &bans.0[point.state.index()]),
            );
        }
        sum.total()
    }

    /// The bits that would be lost without a rule that was applied.
    pub fn loss(&self, bans: &Bans, points: &[Point]) -> f64 {
        let whole = Ban {
            bytes: (0..self.byte_mass.len()).map(|byte| (byte, u8::MAX)).collect(),
            is_inverted: false,
        };
        let mut sum = LogSum::default();
        for point in points {
            let (step, ban) = (point.step as usize, &bans.0[point.state.index()]);
            let listed = self.listed_mass(|cell| cell.nearly_allowed, step, ban);
            let only_its = if ban.is_inverted {
                self.listed_mass(|cell| cell.nearly_allowed, step, &whole) - listed
            } else {
                listed
            };
            sum.add(point.weight, self.mass[step] + only_its, self.mass[step]);
        }
        sum.total()
    }

    /// Adds a rule, and gives the bits that this saves beyond its [`Self::gain`].
    pub fn apply(&mut self, bans: &Bans, reach: &Reach) -> f64 {
        let forbidden_words = |ban: &Ban| {
            let mut row = vec![0u64; self.byte_mass.len().div_ceil(8)];
            ban.bytes
                .iter()
                .for_each(|&(byte, bits)| row[byte / 8] |= u64::from(bits) << (byte % 8 * 8));
            let row = row.into_iter().map(|listed| if ban.is_inverted { !listed } else { listed });
            row.enumerate().filter(|&(_, symbols)| symbols != 0).collect::<Vec<_>>()
        };
        let forbidden: Vec<_> = bans.0.iter().map(forbidden_words).collect();
        for stretch in &reach.stretches {
            let (ban, steps) = (&bans.0[stretch.state.index()], self.mass.len());
            let masses = &mut self.mass[stretch.steps()];
            if ban.is_inverted {
                masses.fill(0);
            }
            for &(byte, bits) in &ban.bytes {
                let (cells, of_set) =
                    (&self.cells[byte / 8 * steps..][stretch.steps()], &self.byte_mass[byte]);
                for (mass, cell) in masses.iter_mut().zip(cells) {
                    let listed = of_set[usize::from(cell.allowed.to_le_bytes()[byte % 8] & bits)];
                    *mass = if ban.is_inverted { *mass + listed } else { *mass - listed };
                }
            }
            for &(word, symbols) in &forbidden[stretch.state.index()] {
                let cells = &mut self.cells[word * steps..][stretch.steps()];
                cells.iter_mut().for_each(|cell| cell.forbid(symbols));
            }
        }
        self.refit_end()
    }
}

/// A weighted sum of `log2(larger / smaller)`. Logarithms are slow, so ratios of equal weight are
/// multiplied for as long as their terms fit a float.
struct LogSum {
    sum: f64,
    weight: f32,
    larger: f64,
    smaller: f64,
}

impl Default for LogSum {
    fn default() -> Self {
        Self { sum: 0.0, weight: 1.0, larger: 1.0, smaller: 1.0 }
    }
}

impl LogSum {
    #[inline]
    fn add(&mut self, weight: f32, larger: u32, smaller: u32) {
        if weight != self.weight || self.larger > 1e290 {
            *self = Self { sum: self.total(), weight, ..Self::default() };
        }
        self.larger *= f64::from(larger);
        self.smaller *= f64::from(smaller);
    }

    #[inline]
    fn total(&self) -> f64 {
        if self.larger == self.smaller {
            self.sum
        } else {
            self.sum + f64::from(self.weight) * (self.larger / self.smaller).log2()
        }
    }
}
