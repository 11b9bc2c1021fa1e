//! The best few of many formulas that hold, with few of them counted exactly.
//!
//! Every contender has an optimistic score, and the highest is always the next to be refined: from
//! the probes' guess, to an estimate on background traces, to an exact count. Once there is a
//! leader ψ, `saved(φ) ≤ saved(ψ) + saved(φ given ψ)` bounds the many variants of ψ tightly. A
//! formula is ranked when its exact score tops every other bound.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use tracelore_logic::Formula;

use crate::background::Background;
use crate::corpus::Corpus;
use crate::enumerate::Enumeration;
use crate::population::Population;
use crate::probes::Probes;
use crate::score::Scorer;
use crate::term::Term;

/// An estimate is raised by this factor and these bits to cover its noise, and what a better
/// wording may take off the cost.
const MARGIN: (f64, f64) = (1.15, 4.0);
/// The bound of a formula that too few background traces satisfy to tell.
const UNKNOWN: f64 = 1e12;
/// How many contenders are refined together.
const BATCH: usize = 24;
/// The most estimates, exact counts, and changes of leader.
const ESTIMATES: usize = 150_000;
const COUNTS: usize = 1_000;

const LEADERS: usize = 4;
/// A log of up to so many rows is cheaper to check than a formula is to estimate.
const FEW_ROWS: usize = 200;

/// The contenders: what the enumeration found, then mined clauses.
pub struct Field<'a> {
    pub corpus: &'a Corpus<'a>,
    pub scorer: &'a Scorer<'a>,
    pub probes: &'a Probes,
    pub enumeration: &'a Enumeration,
    pub clauses: &'a [Term],
    pub max_size: usize,
}

/// A formula and its exact score.
#[derive(Clone)]
pub struct Scored {
    pub formula: Formula,
    pub saved: f64,
    pub bits: f64,
}

impl Scored {
    /// Whether the two are equivalent, which takes automata only if they save the same.
    pub fn repeats(&self, other: &Scored, scorer: &Scorer<'_>) -> bool {
        (other.saved - self.saved).abs() <= 1e-6 * self.saved.max(1.0)
            && scorer.traces().equivalent(&other.formula, &self.formula).unwrap_or(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Guessed,
    /// Bounded by the leader of this number, or by none for 0.
    Estimated(usize),
    /// Its place in [`Contest::counted`].
    Counted(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Contender {
    /// In thousandths of a bit.
    bound: i64,
    /// Among equals the cheaper goes first.
    place: Reverse<usize>,
    stage: Stage,
}

enum Refined {
    Out,
    Bounded(f64, Stage),
    Counted(Term, Scored),
}

pub struct Contest<'a> {
    field: &'a Field<'a>,
    background: Background,
    heap: BinaryHeap<Contender>,
    population: Population,
    /// The background given the leader, and the leader's score.
    leader: Option<(Population, Scored)>,
    leaders: usize,
    counted: Vec<(Term, Scored)>,
    estimates: usize,
    pub ranked: Vec<Scored>,
}

impl Field<'_> {
    fn term(&self, place: usize) -> Term {
        let holders = &self.enumeration.holders;
        holders.get(place).map_or_else(
            || self.clauses[place - holders.len()].clone(),
            |holder| self.enumeration.term(holder),
        )
    }
}

fn contender(bits: f64, place: usize, stage: Stage) -> Contender {
    Contender { bound: (bits * 1000.0).round() as i64, place: Reverse(place), stage }
}

impl<'a> Contest<'a> {
    pub fn new(field: &'a Field<'a>, background: Background) -> Self {
        let guesses = field.enumeration.holders.iter().map(|holder| {
            field.probes.most_saved(holder.passes[background as usize]) - f64::from(holder.cost)
        });
        let bounds = guesses.chain(field.clauses.iter().map(|_| 2.0 * UNKNOWN));
        Self {
            field,
            background,
            heap: bounds
                .enumerate()
                .map(|(place, bits)| contender(bits, place, Stage::Guessed))
                .collect(),
            population: Population::new(field.corpus, background),
            leader: None,
            leaders: 0,
            counted: Vec::new(),
            estimates: 0,
            ranked: Vec::new(),
        }
    }

    /// Goes on until so many formulas are ranked, none is left, or none can beat `floor`.
    pub fn rank(&mut self, top: usize, floor: f64) {
        let corpus = self.field.corpus;
        corpus.renew();
        let counts = COUNTS.saturating_add(top.saturating_mul(10));
        while let Some(&next) = self.heap.peek().filter(|_| self.ranked.len() < top) {
            if (next.bound as f64) < floor * 1000.0 {
                return;
            }
            if let Stage::Counted(at) = next.stage {
                self.heap.pop();
                self.confirm(at);
                continue;
            }
            let mut batch = Vec::new();
            while let Some(&next) = self.heap.peek().filter(|_| batch.len() < BATCH) {
                let affordable = match next.stage {
                    Stage::Counted(_) => break,
                    Stage::Guessed => self.estimates < ESTIMATES,
                    Stage::Estimated(_) => {
                        self.counted.len() < counts
                            && (corpus.rows() <= FEW_ROWS || !corpus.is_spent())
                    }
                };
                self.heap.pop();
                batch.extend(affordable.then_some(next));
            }
            self.refine_all(&batch);
        }
    }

    fn refine_all(&mut self, batch: &[Contender]) {
        let refined: Vec<Refined> = batch.par_iter().map(|&next| self.refine(next)).collect();
        let before = self.counted.len();
        for (next, refined) in batch.iter().zip(refined) {
            self.estimates += usize::from(next.stage == Stage::Guessed);

            match refined {
                Refined::Out => {}
                Refined::Bounded(bits, stage) => {
                    self.heap.push(contender(bits, next.place.0, stage))
                }
                Refined::Counted(term, scored) => {
                    self.heap.push(contender(
                        scored.bits,
                        next.place.0,
                        Stage::Counted(self.counted.len()),
                    ));
                    self.counted.push((term, scored));
                }
            }
        }
        let best = self.counted[before..].iter().max_by(|a, b| a.1.bits.total_cmp(&b.1.bits));
        let to_beat = self.leader.as_ref().map_or(0.0, |(_, leader)| leader.bits + 1.0);
        if let Some((term, scored)) =
            best.filter(|(_, best)| best.bits > to_beat && self.leaders < LEADERS)
        {
            let mut given = self.population.clone();
            given.impose(term);
            self.leader = Some((given, scored.clone()));
            self.leaders += 1;
        }
    }

    fn refine(&self, next: Contender) -> Refined {
        let Field { corpus, scorer, .. } = self.field;
        let term = self.field.term(next.place.0);
        let net = |saved: f64| saved + MARGIN.1 - corpus.cost(&term);
        let optimistic = |population: &Population| {
            let estimate = population.estimate(&term);
            estimate.bits * MARGIN.0 + if estimate.saturated { UNKNOWN } else { 0.0 }
        };
        let checked_early = corpus.rows() <= FEW_ROWS;
        match (next.stage, &self.leader) {
            (Stage::Guessed, _) if checked_early && corpus.violations(&term, 0).is_none() => {
                Refined::Out
            }
            (Stage::Guessed, _) => {
                Refined::Bounded(net(optimistic(&self.population)), Stage::Estimated(0))
            }
            (Stage::Estimated(by), Some((given, leader))) if by < self.leaders => {
                let bound = net(leader.saved + optimistic(given)).min(next.bound as f64 / 1000.0);
                Refined::Bounded(bound, Stage::Estimated(self.leaders))
            }
            _ if !checked_early && corpus.violations(&term, 0).is_none() => Refined::Out,
            _ => {
                let fits = |term: &Term| term.0.len() <= self.field.max_size;
                let Some(term) = [corpus.readable(&term), term].into_iter().find(fits) else {
                    return Refined::Out;
                };
                let formula = term.formula(&corpus.names);
                match scorer.saved(&formula, self.background) {
                    // Infinite savings mean that no trace of some shape satisfies it after all.
                    Ok(saved) if saved.is_finite() && saved > 0.0 => {
                        let bits = saved - corpus.cost(&term);
                        Refined::Counted(term, Scored { formula, saved, bits })
                    }
                    _ => Refined::Out,
                }
            }
        }
    }

    /// Ranks a counted formula, if automata agree that it fits and is new.
    fn confirm(&mut self, at: usize) {
        let (scorer, scored) = (self.field.scorer, &self.counted[at].1);
        let repeats = |other: &Scored| other.repeats(scored, scorer);
        if !self.ranked.iter().any(repeats) && scorer.fits(&scored.formula) == Ok(true) {
            // A bound is an estimate, so now and then a later formula is the better one.
            let place = self.ranked.partition_point(|other| other.bits >= scored.bits);
            self.ranked.insert(place, scored.clone());
        }
    }
}
