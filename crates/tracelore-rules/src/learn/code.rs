//! The corpus as the rules chosen so far describe it.
//!
//! At each step the rules allow some symbols, and the actual one costs −log2 of its share of
//! their frequency. A rule saves bits by forbidding symbols that were still allowed. No product
//! of the rules is built, and a rule that forbids nothing new saves nothing.

use tracelore_automata::State;

use super::candidate::{Candidate, Reach, Stretch};
use super::corpus::{Corpus, Symbol};
use super::points::{Point, points};
use super::shape::OTHER;

pub struct Code<'a> {
    pub corpus: &'a Corpus,
    /// The bytes of a row, which has one bit for each symbol.
    width: usize,
    /// Each symbol's frequency; for the end of a trace, its frequency where it is allowed.
    weights: Vec<u32>,
    /// For each byte of a row, the frequency of each set of its eight symbols.
    byte_mass: Vec<[u32; 256]>,
    /// For each step, the symbols that no rule forbids.
    allowed: Vec<u8>,
    /// For each step, the symbols that at most one rule forbids.
    nearly_allowed: Vec<u8>,
    /// For each step, the frequency of the allowed symbols.
    mass: Vec<u32>,
    /// A sample of all steps.
    everywhere: Vec<Point>,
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
        let (width, steps) = (corpus.frequency.len().div_ceil(8), corpus.text.len());

        let mut code = Self {
            corpus,
            width,
            weights: corpus.frequency.clone(),
            byte_mass: corpus.frequency.chunks(8).map(masses_of_sets).collect(),
            allowed: vec![0; width * steps],
            nearly_allowed: vec![0; width * steps],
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
        self.allowed.fill(u8::MAX);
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
            self.allowed[step * self.width + end / 8] &= !(1 << (end % 8));
            self.mass[step] -= corpus.frequency[end];
        }
        self.nearly_allowed.copy_from_slice(&self.allowed);
        self.refit_end();
    }

    /// How often the code expects a symbol.
    fn expected(&self, symbol: Symbol) -> f64 {
        self.everywhere
            .iter()
            .map(|point| point.weight * self.share(point.step as usize, symbol))
            .sum::<f32>()
            .into()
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
        let (actual, weight) = (f64::from(self.corpus.frequency[end]), self.weights[end]);
        let factor = (actual / self.expected(end)).min(MAX_END_FACTOR * actual / f64::from(weight));
        if actual == 0.0 || factor < 1.2 {
            return 0.0;
        }
        let added = (f64::from(weight) * (factor - 1.0)) as u32;
        self.set_end_weight(weight + added);
        let mut change = 0.0;
        for trace in &self.corpus.traces {
            let mut sum = LogSum::default();
            for step in trace
                .steps
                .clone()
                .filter(|step| self.allowed[step * self.width + end / 8] >> (end % 8) & 1 == 1)
            {
                sum.add(1.0, self.mass[step] + added, self.mass[step]);
                self.mass[step] += added;
            }
            change += f64::from(trace.weight) * sum.total();
        }
        actual * (f64::from(weight + added) / f64::from(weight)).log2() - change
    }

    /// The bits that one step costs.
    pub fn paid(&self, step: usize) -> f32 {
        (self.mass[step] as f32 / self.weights[self.corpus.text[step] as usize] as f32).log2()
    }

    /// The probability that the code gives a symbol at a step.
    #[inline]
    pub fn share(&self, step: usize, symbol: Symbol) -> f32 {
        let is_allowed = self.allowed[step * self.width + symbol / 8] >> (symbol % 8) & 1;
        (self.weights[symbol] * u32::from(is_allowed)) as f32 / self.mass[step] as f32
    }

    #[inline]
    fn listed_mass(&self, rows: &[u8], step: usize, ban: &Ban) -> u32 {
        let row = &rows[step * self.width..][..self.width];
        ban.bytes
            .iter()
            .map(|&(byte, bits)| self.byte_mass[byte][usize::from(row[byte] & bits)])
            .sum()
    }

    /// The frequency of what a step would still allow under a ban.
    #[inline]
    fn mass_under(&self, step: usize, ban: &Ban) -> u32 {
        let listed = self.listed_mass(&self.allowed, step, ban);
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
            bytes: (0..self.width).map(|byte| (byte, u8::MAX)).collect(),
            is_inverted: false,
        };
        let mut sum = LogSum::default();
        for point in points {
            let (step, ban) = (point.step as usize, &bans.0[point.state.index()]);
            let listed = self.listed_mass(&self.nearly_allowed, step, ban);
            let only_its = if ban.is_inverted {
                self.listed_mass(&self.nearly_allowed, step, &whole) - listed
            } else {
                listed
            };
            sum.add(point.weight, self.mass[step] + only_its, self.mass[step]);
        }
        sum.total()
    }

    /// Adds a rule, and gives the bits that this saves beyond its [`Self::gain`].
    pub fn apply(&mut self, bans: &Bans, reach: &Reach) -> f64 {
        let spread = |ban: &Ban| {
            let mut row = vec![u8::MAX; self.width];
            ban.bytes.iter().for_each(|&(byte, bits)| row[byte] = !bits);
            row
        };
        let inverted_rows: Vec<_> = bans.0.iter().map(spread).collect();
        for stretch in &reach.stretches {
            let ban = &bans.0[stretch.state.index()];
            for step in stretch.steps() {
                self.mass[step] = self.mass_under(step, ban);
                let allowed = &mut self.allowed[step * self.width..][..self.width];
                let nearly = &mut self.nearly_allowed[step * self.width..][..self.width];
                let forbid = |allowed: &mut u8, nearly: &mut u8, bits: u8| {
                    *nearly &= *allowed | !bits;
                    *allowed &= !bits;
                };
                if ban.is_inverted {
                    let row = &inverted_rows[stretch.state.index()];
                    itertools::izip!(allowed, nearly, row)
                        .for_each(|(allowed, nearly, &bits)| forbid(allowed, nearly, bits));
                } else {
                    ban.bytes.iter().for_each(|&(byte, bits)| {
                        forbid(&mut allowed[byte], &mut nearly[byte], bits)
                    });
                }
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
