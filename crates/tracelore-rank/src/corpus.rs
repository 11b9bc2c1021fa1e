//! A log, cut down to the names that one search looks at and packed for evaluation.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::Itertools;
use tracelore_log::{Log, Semantics};
use tracelore_logic::Signal;

use crate::background::{Background, Dice, Frequencies};
use crate::block::Block;
use crate::prior;
use crate::readable::readable;
use crate::term::Term;
use crate::word::{End, Word};

/// The most names in one search.
pub const MAX_ATOMS: usize = 64;
/// Fewer traces than this can support only rules that are tested again at every step.
pub const FEW_TRACES: usize = 8;
/// A lasso fills one lane, so of a longer one only the start is packed.
const MAX_LASSO: usize = 4096;
/// Traces up to this long get one lane each.
const SHORT: usize = 32;

/// The steps of the preview.
const PREVIEW: usize = 1 << 15;
/// The most rows that a search spends on checking terms: about a second.
const MAX_ROWS_CHECKED: usize = 10_000_000;

pub struct Corpus<'a> {
    pub log: &'a Log,
    /// The name of each atom.
    pub names: Vec<String>,
    /// The traces that have steps.
    pub words: Vec<Word>,
    /// The bits that tell one of the log's names from the others.
    pub name_bits: f32,
    /// The uniform and the fitted background.
    dice: [Dice; 2],
    blocks: Vec<Block>,
    /// The start of a large log, on which most false terms already fail.
    preview: Vec<Block>,
    rows_checked: AtomicUsize,
}

impl<'a> Corpus<'a> {
    /// `chosen` are places among the log's names: at most [`MAX_ATOMS`].
    pub fn new(log: &'a Log, frequencies: &Frequencies, chosen: &[usize]) -> Self {
        let all = log.alphabet().names();
        let names: Vec<String> = chosen.iter().map(|&name| all[name].clone()).collect();
        let groups = groups(&names, log.alphabet().is_boolean());
        let dice = [Background::Uniform, Background::Fitted].map(|background| {
            let rates = chosen.iter().map(|&name| frequencies.rate(background, Some(name)));
            Dice::new(&groups, &rates.collect_vec())
        });
        let words = words(log, &names, log.semantics());
        let blocks = pack(&words, names.len());
        let starts = words.iter().take(64).filter(|word| word.len() > PREVIEW / 8);
        let starts = starts.map(|word| word.window(0, PREVIEW / words.len().min(64))).collect_vec();
        let preview =
            if log.event_count() > 4 * PREVIEW { pack(&starts, names.len()) } else { Vec::new() };
        let name_bits = prior::name_bits(all.len());
        Self {
            log,
            names,
            words,
            name_bits,
            dice,
            blocks,
            preview,
            rows_checked: AtomicUsize::new(0),
        }
    }

    /// Other traces over the same atoms.
    pub fn words_of(&self, log: &Log) -> Vec<Word> {
        words(log, &self.names, self.log.semantics())
    }

    pub fn atoms(&self) -> u64 {
        u64::MAX >> (MAX_ATOMS - self.names.len())
    }

    pub fn dice(&self, background: Background) -> &Dice {
        &self.dice[background as usize]
    }

    /// Whether each of the atoms is free of the others: no event, and no value of a vector.
    pub fn is_lone(&self, atoms: u64) -> bool {
        self.dice[0].groups.iter().all(|group| group & atoms == 0 || group.is_power_of_two())
    }

    pub fn longest(&self) -> usize {
        self.words.iter().map(Word::len).max().unwrap_or(0)
    }

    /// The rows that [`Self::violations`] may go through.
    pub fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.height).sum()
    }

    /// How many traces surely break a term; `None` if more than `most`.
    pub fn violations(&self, term: &Term, most: usize) -> Option<usize> {
        let count = |blocks: &[Block]| {
            blocks.iter().try_fold(0, |broken, block| {
                self.rows_checked.fetch_add(block.height, Relaxed);
                let broken = broken + block.lanes.len() - block.verdicts(term).count() as usize;
                (broken <= most).then_some(broken)
            })
        };
        count(&self.preview).and_then(|_| count(&self.blocks))
    }

    /// Whether [`Self::violations`] has done all the work that one search should.
    pub fn is_spent(&self) -> bool {
        self.rows_checked.load(Relaxed) > MAX_ROWS_CHECKED.max(300 * self.rows())
    }

    /// Allows as much work again.
    pub fn renew(&self) {
        self.rows_checked.store(0, Relaxed);
    }

    pub fn readable(&self, term: &Term) -> Term {
        readable(term, self.log.semantics() == Semantics::Complete)
    }

    pub fn cost(&self, term: &Term) -> f64 {
        prior::cost(term, self.name_bits)
    }
}

/// Events exclude each other, and so do the comparisons of one vector, such as `state == 2`.
fn groups(names: &[String], boolean: bool) -> Vec<u64> {
    let family = |atom: usize| match Signal::of(&names[atom]).compared() {
        _ if !boolean => Ok(""),
        Some(vector) => Ok(vector),
        None => Err(atom),
    };
    let group = |atom| {
        (0..names.len())
            .filter(|&other| family(other) == family(atom))
            .map(|other| 1 << other)
            .sum()
    };
    (0..names.len()).map(group).unique().collect()
}

fn words(log: &Log, names: &[String], semantics: Semantics) -> Vec<Word> {
    let alphabet = log.alphabet();
    let places = (0..).zip(names).filter_map(|(atom, name)| Some((atom, alphabet.find(name)?, 1)));
    // Atoms that are neighbours in the alphabet too are copied with one shift.
    let join = |first @ (atom, name, count): (usize, usize, usize), next| {
        let adjoins = next == (atom + count, name + count, 1) && (name + count) % 64 > 0;
        if adjoins { Ok((atom, name, count + 1)) } else { Err((first, next)) }
    };
    let runs = places.coalesce(join).collect_vec();
    let step = |letter| {
        runs.iter().fold(0, |step, &(atom, name, count)| {
            let bits = alphabet.word(letter, name / 64) >> (name % 64);
            step | (bits & u64::MAX >> (64 - count)) << atom
        })
    };
    let steps: Vec<u64> = alphabet.letters().map(step).collect();
    let traces = log.traces().filter(|trace| !trace.is_empty());
    traces
        .map(|trace| Word {
            steps: trace.letters().iter().map(|letter| steps[letter.index()]).collect(),
            end: End::of(semantics, trace.loop_start()),
        })
        .collect()
}

/// Blocks that hold each word once. Words of like length share a block, and short ones come first.
pub fn pack(words: &[Word], atoms: usize) -> Vec<Block> {
    let is_lasso = |word: &Word| matches!(word.end, End::Loop(_));
    let too_long = |word: &&Word| is_lasso(word) && word.len() > MAX_LASSO;
    let cut = words
        .iter()
        .filter(too_long)
        .map(|word| Word { end: End::Open, ..word.clone() })
        .collect_vec();
    let mut sorted = words.iter().filter(|word| !too_long(word)).chain(&cut).collect_vec();
    sorted.sort_by_key(|word| (!is_lasso(word), Reverse(word.len())));
    let capacity = Block::capacity(sorted.iter().any(|word| word.end.is_unknown()));
    let (mut rest, mut blocks) = (&sorted[..], Vec::new());
    while let Some(longest) = rest.first() {
        let least = if is_lasso(longest) { MAX_LASSO } else { SHORT };
        let height = longest.len().min(least.max(longest.len().div_ceil(capacity)));
        let mut lanes = 0;
        let fits = |word: &&&Word| {
            lanes += word.len().div_ceil(height);
            lanes <= capacity
        };
        let taken = rest.split_off(..rest.iter().take_while(fits).count()).unwrap_or_default();
        blocks.push(Block::pack(taken.iter().copied(), atoms, height));
    }
    blocks.reverse();
    blocks
}
