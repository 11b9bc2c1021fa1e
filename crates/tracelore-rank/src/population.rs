//! Thousands of background traces that obey the rules so far.
//!
//! The share of them that a formula rejects says what it adds to those rules, in microseconds and
//! with no product automaton; an implied formula rejects none. They stay a fair sample by
//! Metropolis moves, made in all lanes at once: draw a few values afresh, and keep them in the
//! lanes where every rule still holds.

use itertools::Itertools;
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::background::{Background, Dice};
use crate::block::Block;
use crate::corpus::{Corpus, FEW_TRACES};
use crate::local::Local;
use crate::row::{LANES, Row, vectorised};
use crate::term::{Term, members};
use crate::word::{End, Word};

/// Longer traces are stood in for by ones of this length.
const MAX_HEIGHT: usize = 20;
/// How many random steps are drawn ahead for moves to pick from.
const POOL: usize = 48;
/// A count of lanes below this says little about a probability.
const FEW: u32 = 6;

/// What a formula saves, by the population.
#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub bits: f64,
    /// Whether so few traces satisfy it that it may save far more.
    pub saturated: bool,
}

#[derive(Clone)]
pub struct Population {
    cohorts: Vec<Cohort>,
    dice: Dice,
    pool: Vec<Vec<Row>>,
    rules: Vec<Imposed>,
    /// About the share of lanes that are copies and have not moved apart since.
    staleness: f64,
    rng: Pcg64Mcg,
}

#[derive(Clone)]
struct Imposed {
    term: Term,
    /// Its atoms, with the rest of their groups.
    atoms: u64,
    local: Option<Local>,
}

/// Traces of one shape, which stand for some of the user's.
#[derive(Clone)]
struct Cohort {
    block: Block,
    /// The atoms of the user's traces, from which a lane restarts when a new rule leaves too few.
    seeds: Vec<Row>,
    /// The verdict lanes that obey all rules.
    alive: Row,
    traces: f64,
    /// The mean length of the traces that it stands for.
    length: f64,
    /// The rows from which a suffix is just a shorter trace: all but a loop.
    stem: usize,
    rng: Pcg64Mcg,
}

impl Population {
    /// The corpus must have a word.
    pub fn new(corpus: &Corpus<'_>, background: Background) -> Self {
        let cycle =
            |word: &Word| if let End::Loop(start) = word.end { word.len() - start } else { 0 };
        let words =
            corpus.words.iter().sorted_by_key(|word| (cycle(word), word.len())).collect_vec();
        let shapes = words.iter().map(|word| word.shape_within(MAX_HEIGHT)).dedup().count();
        let count = if shapes > 4 { 16 } else { 8 };
        let dice = corpus.dice(background).clone();
        let cohort = |place| Cohort::new(&words, place, count, &dice, corpus.names.len());
        let cohorts = (0..count).into_par_iter().map(cohort).collect();
        let mut population = Self {
            cohorts,
            dice,
            pool: Vec::new(),
            rules: Vec::new(),
            staleness: 0.0,
            rng: Pcg64Mcg::seed_from_u64(2),
        };
        population.fill_pool();
        population
    }

    /// The bits that a term saves on the user's traces, given the rules.
    pub fn estimate(&self, term: &Term) -> Estimate {
        let lasting = term.is_lasting();
        self.cohorts.iter().fold(Estimate::default(), |sum, cohort| {
            let each = cohort.block.with_values(term, |rows| surprise(cohort, rows, lasting));
            Estimate {
                bits: sum.bits + cohort.traces * each.bits,
                saturated: sum.saturated || each.saturated,
            }
        })
    }

    /// Whether no trace of the population satisfies the one term and breaks the other.
    pub fn suggests_implication(&self, premise: &Term, conclusion: &Term) -> bool {
        let obeys = |cohort: &Cohort| {
            cohort.block.verdicts(conclusion).covers(cohort.block.verdicts(premise) & cohort.alive)
        };
        self.cohorts.iter().all(obeys)
    }

    /// Adds a rule.
    pub fn impose(&mut self, term: &Term) {
        let atoms = self.dice.closure(term.atoms());
        self.rules.push(Imposed { term: term.clone(), atoms, local: Local::of(term) });
        let near = self.neighbours(atoms);
        let mut linked = near;
        while self.neighbours(linked) != linked {
            linked = self.neighbours(linked);
        }
        let replaced = self.cohorts.iter_mut().map(|cohort| cohort.replace_breakers(term, linked));
        self.staleness += replaced.sum::<f64>() / self.cohorts.len() as f64;
        if self.staleness > 0.5 {
            let sweeps = (1.5 * std::mem::take(&mut self.staleness)).ceil() as usize;
            self.mix(linked, sweeps);
        }
        self.mix(atoms, 3);
    }

    /// Takes a rule back.
    pub fn lift(&mut self, term: &Term) {
        self.rules.retain(|rule| rule.term != *term);
        self.mix(self.dice.closure(term.atoms()), 5);
    }

    /// Shifts the background so that the atoms near a term are again as frequent as in `wanted`.
    /// Without this, `a <-> b` over two rare signals would make both far rarer, and every later
    /// rule about them worthless.
    pub fn refit(&mut self, term: &Term, wanted: &Dice) {
        let atoms = self.neighbours(self.dice.closure(term.atoms()));
        for _ in 0..2 {
            let seen = Dice::new(&self.dice.groups, &self.rates());
            self.dice.correct(atoms, &seen, wanted);
            self.fill_pool();
            self.mix(atoms, 1);
        }
    }

    fn rates(&self) -> Vec<f64> {
        let (mut counts, mut steps) = (vec![0.5; self.pool[0].len()], 1.0);
        for Cohort { block, alive, .. } in &self.cohorts {
            steps += f64::from(alive.count()) * block.height as f64;
            for (atom, count) in counts.iter_mut().enumerate() {
                *count += f64::from(count_within(block.atom(atom), *alive));
            }
        }
        counts.iter().map(|count| count / steps).collect()
    }

    fn fill_pool(&mut self) {
        let three_valued = self.cohorts[0].block.three_valued;
        self.pool = (0..POOL).map(|_| step_rows(&self.dice, three_valued, &mut self.rng)).collect();
    }

    /// The atoms, and those that share a rule with one of them.
    fn neighbours(&self, atoms: u64) -> u64 {
        self.rules
            .iter()
            .map(|rule| rule.atoms)
            .filter(|of| of & atoms != 0)
            .fold(atoms, |all, of| all | of)
    }

    /// Offers each value of the atoms about so many fresh draws.
    fn mix(&mut self, atoms: u64, sweeps: usize) {
        let alone =
            self.dice.groups.iter().copied().filter(|group| group & atoms != 0).collect_vec();
        // Some rules tie their atoms so tightly that none can change alone.
        let together =
            self.rules.iter().map(|rule| rule.atoms).filter(|of| of & atoms != 0).collect_vec();
        let Self { cohorts, pool, rules, .. } = self;
        cohorts.par_iter_mut().for_each(|cohort| {
            let mut before = Vec::new();
            for turn in 0..sweeps * alone.len() * cohort.block.height {
                let sets = if turn % 3 == 0 && !together.is_empty() { &together } else { &alone };
                let atoms = *sets.choose(&mut cohort.rng).unwrap_or(&0);
                try_move(cohort, atoms, pool, rules, &mut before);
            }
            let block = &cohort.block;
            cohort.alive =
                rules.iter().fold(block.judged, |alive, rule| alive & block.verdicts(&rule.term));
        });
    }
}

impl Cohort {
    /// The cohort for one of `count` equal slices of the words, which are sorted by shape.
    fn new(words: &[&Word], place: usize, count: usize, dice: &Dice, atoms: usize) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(place as u64 + 3);
        let start = place * words.len() / count;
        let slice = &words[start..((place + 1) * words.len() / count).max(start + 1)];
        let (height, end) = slice[slice.len() / 2].shape_within(MAX_HEIGHT);
        let alike = words
            .iter()
            .filter(|word| word.shape_within(MAX_HEIGHT) == (height, end))
            .collect_vec();
        let mut seed = |lane: usize| {
            let word = alike[(lane + start) % alike.len()];

            let latest = if words.len() < FEW_TRACES { word.len() - height } else { 0 };
            word.excerpt(rng.random_range(0..=latest), height)
        };
        let seeds = (0..Block::capacity(end.is_unknown())).map(&mut seed).collect_vec();
        let mut block = Block::pack(&seeds, atoms, height);
        let seeds = block.atoms.clone();
        for row in 0..height {
            for (atom, values) in
                step_rows(dice, block.three_valued, &mut rng).into_iter().enumerate()
            {
                block.atoms[atom * height + row] = values;
            }
        }
        let mean = slice.iter().map(|word| word.len()).sum::<usize>() as f64 / slice.len() as f64;
        Self {
            seeds,
            alive: block.judged,
            traces: words.len() as f64 / count as f64,
            length: if height == MAX_HEIGHT { mean.max(height as f64) } else { height as f64 },
            stem: if let End::Loop(start) = end { start + 1 } else { height },
            block,
            rng,
        }
    }

    /// Overwrites the linked atoms of the lanes that break a rule with those of lanes that do not,
    /// or else with seeds. Gives the share overwritten, seeds counted twice.
    fn replace_breakers(&mut self, rule: &Term, linked: u64) -> f64 {
        let block = &mut self.block;
        let mut good = block.with_partners(block.verdicts(rule) & self.alive);
        let breakers = (!good).count();
        let cells = members(linked)
            .flat_map(|atom| atom * block.height..(atom + 1) * block.height)
            .collect_vec();
        for _ in 0..4 {
            let by = self.rng.random_range(1..64);
            for &cell in &cells {
                block.atoms[cell] =
                    block.atoms[cell].where_else(good, block.atoms[cell].rotated(by));
            }
            good = good | good.rotated(by);
        }
        for &cell in &cells {
            block.atoms[cell] = block.atoms[cell].where_else(good, self.seeds[cell]);
        }
        f64::from(breakers + (!good).count()) / LANES as f64
    }
}

fn step_rows(dice: &Dice, three_valued: bool, rng: &mut impl Rng) -> Vec<Row> {
    let mut rows = dice.draw_rows(rng);
    if three_valued {
        rows.iter_mut().for_each(|Row(words)| words.copy_within(..4, 4));
    }
    rows
}

vectorised! {
    fn count_within(rows: &[Row], lanes: Row) -> u32 {
        let mut count = 0;
        for &row in rows {
            count += (row & lanes).count();
        }
        count
    }
}

vectorised! {
    fn try_move(cohort: &mut Cohort, atoms: u64, pool: &[Vec<Row>], rules: &[Imposed], before: &mut Vec<(usize, Row)>) {
        let Cohort { block, rng, stem, .. } = cohort;
        let start = rng.random_range(0..block.height);
        let length = [1, 1, 1, 1, 2, 2, 3, block.height][rng.random_range(0..8)];
        before.clear();
        let rows = start..block.height.min(start + length);
        for row in rows.clone() {
            let (step, by) = (&pool[rng.random_range(0..POOL)], rng.random_range(0..64));
            for atom in members(atoms) {
                let cell = atom * block.height + row;
                before.push((cell, std::mem::replace(&mut block.atoms[cell], step[atom].rotated(by))));
            }
        }
        let mut obeying = block.judged;
        for rule in rules.iter().filter(|rule| rule.atoms & atoms != 0) {
            let near = match &rule.local {
                Some(local) if *stem == block.height && rows.len() <= 3 => local.holds_near(block, &rows),
                _ => None,
            };
            obeying = obeying & near.unwrap_or_else(|| block.verdicts(&rule.term));
        }
        let obeying = block.with_partners(obeying);
        for &(cell, old) in before.iter() {
            block.atoms[cell] = block.atoms[cell].where_else(obeying, old);
        }
    }
}

vectorised! {
    /// The bits that a formula with these values saves on one trace. A lasting formula is
    /// extrapolated from two suffixes that enough lanes satisfy.
    fn surprise(cohort: &Cohort, rows: &[Row], lasting: bool) -> Estimate {
        let passing = |row: usize| (rows[row] & cohort.alive).count();
        let alive = f64::from(cohort.alive.count());
        let bits = |row: usize| ((alive + 0.5) / (f64::from(passing(row)) + 0.5)).log2();
        let (height, saturated) = (rows.len() as f64, passing(0) < FEW);
        if !lasting || !saturated && cohort.length == height {
            return Estimate { bits: bits(0), saturated };
        }
        let Some(long) = (0..cohort.stem.saturating_sub(2)).find(|&row| passing(row) >= FEW) else {
            return Estimate { bits: bits(0) * cohort.length / height, saturated };
        };
        let short = (long + 2 * cohort.stem) / 3;
        let each_step = (bits(long) - bits(short)).max(0.0) / (short - long) as f64;
        Estimate { bits: bits(long) + each_step * (cohort.length - height + long as f64), saturated: false }
    }
}
