//! The traces on which enumerated formulas are told apart.

use itertools::Itertools;
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;

use crate::background::{Background, Dice};
use crate::block::Block;
use crate::corpus::Corpus;
use crate::row::Row;
use crate::term::members;
use crate::word::{End, Word};

/// The fewest and the most rows of the block.
const HEIGHT: (usize, usize) = (6, 24);
/// The lanes for the user's traces, and for their negatives.
const POSITIVE_LANES: usize = 64;
const NEGATIVE_LANES: usize = 32;

/// Some of the user's traces, then random ones: from each background, which show how much a
/// formula excludes; short and skewed, without which every `G` formula would look like `false`;
/// and the user's own with a few steps changed, which separate the formulas that hold.
pub struct Probes {
    pub block: Block,
    pub positives: Row,
    pub negatives: Row,
    pub backgrounds: [Row; 2],
    /// How many probes each background has.
    draws: f64,
    /// How many probes the whole log amounts to.
    weight: f64,
}

impl Probes {
    /// The corpus must have a word.
    pub fn new(corpus: &Corpus<'_>, negatives: &[Word]) -> Self {
        let rng = &mut Pcg64Mcg::seed_from_u64(1);
        // Time and memory go with the height, and the longest traces are checked later anyway.
        let lengths = corpus.words.iter().map(Word::len).sorted_unstable().collect_vec();
        let shortest_negative = negatives.iter().map(Word::len).min().unwrap_or(0);
        let height =
            lengths[lengths.len() * 3 / 5].max(shortest_negative).clamp(HEIGHT.0, HEIGHT.1);
        let mut words = positives(&corpus.words, height);
        let taken: usize = words.iter().map(|word| word.len().div_ceil(height)).sum();
        let mut ends = vec![words.len()];
        let negatives = negatives.iter().filter(|word| word.len() <= height).take(NEGATIVE_LANES);
        words.extend(negatives.cloned());
        ends.push(words.len());
        let unknown =
            words.iter().any(|word| word.end.is_unknown()) || corpus.words[0].end.is_unknown();
        let free = Block::capacity(unknown) - taken - (ends[1] - ends[0]);
        let draws = free / 5;
        let excerpt = |rng: &mut Pcg64Mcg| {
            let word = &corpus.words[rng.random_range(0..corpus.words.len())];
            word.excerpt(rng.random_range(0..=word.len().saturating_sub(height)), height)
        };
        for background in [Background::Uniform, Background::Fitted] {
            for _ in 0..draws {
                let like = excerpt(rng);
                words.push(drawn(corpus.dice(background), like.len(), like.end, rng));
            }
            ends.push(words.len());
        }
        let dice = corpus.dice(Background::Uniform);
        for probe in 0..free - 2 * draws {
            let like = excerpt(rng);
            words.push(if probe % 2 == 0 {
                mutated(like, dice, rng)
            } else {
                let length = rng.random_range(1..=height.min(10));
                let looped = matches!(like.end, End::Loop(_));
                let end = if looped { End::Loop(rng.random_range(0..length)) } else { like.end };
                drawn(&dice.skewed(rng), length, end, rng)
            });
        }
        let block = Block::pack(&words, corpus.names.len(), height);
        Self {
            positives: block.lanes_of(0..ends[0]),
            negatives: block.lanes_of(ends[0]..ends[1]),
            backgrounds: [1, 2].map(|part| block.lanes_of(ends[part]..ends[part + 1])),
            draws: draws as f64,
            weight: corpus
                .words
                .iter()
                .map(|word| (word.len() as f64 / height as f64).max(1.0))
                .sum(),
            block,
        }
    }

    /// A generous guess of the bits saved by a formula that so many probes of a background satisfy.
    pub fn most_saved(&self, passes: u16) -> f64 {
        let passes = f64::from(passes);
        let fewest = passes - 1.0 - 2.0 * (passes * (1.0 - passes / self.draws)).sqrt();
        // Doubled, because the mean over all shapes hides the shapes that rarely pass.
        2.0 * self.weight * (self.draws / fewest.max(1e-9)).log2()
    }
}

/// The user's traces that fit, whole if any does.
fn positives(words: &[Word], height: usize) -> Vec<Word> {
    let (mut taken, mut free) = (Vec::new(), POSITIVE_LANES);
    let enough_are_short =
        2 * words.iter().filter(|word| word.len() <= height).count() >= words.len();
    for word in words {
        let one_lane = enough_are_short || matches!(word.end, End::Loop(_));
        let most = if one_lane { height } else { free * height };
        if word.len() <= most && free > 0 {
            free -= word.len().div_ceil(height);
            taken.push(word.clone());
        }
    }
    if taken.is_empty() {
        let steps = (POSITIVE_LANES / words.len()).max(1) * height;
        let start = |word: &Word| Word { end: End::Open, ..word.window(0, steps) };
        return words.iter().take(POSITIVE_LANES).map(start).collect();
    }
    taken
}

fn drawn(dice: &Dice, length: usize, end: End, rng: &mut impl Rng) -> Word {
    Word { steps: (0..length).map(|_| dice.draw_step(rng)).collect(), end }
}

fn mutated(mut word: Word, dice: &Dice, rng: &mut impl Rng) -> Word {
    for _ in 0..rng.random_range(1..=1 + dice.groups.len()) {
        let (step, group) =
            (rng.random_range(0..word.len()), *dice.groups.choose(rng).unwrap_or(&0));
        let atom = members(group).collect_vec().choose(rng).map_or(0, |atom| 1 << atom);
        word.steps[step] = (word.steps[step] & !(group & !atom)) ^ atom;
    }
    word
}
