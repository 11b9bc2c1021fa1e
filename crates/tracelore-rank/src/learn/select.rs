//! Choosing rules, each for what it adds to the others.
//!
//! The candidate that saves the most for each bit it costs goes first, so that plain rules are
//! tried before intricate ones. A gain seldom grows as rules are added, so an old estimate is
//! renewed only when it is the best. At the end each rule is taken out again, and comes back only
//! if it still pays and no stronger candidate pays more.

use std::collections::BinaryHeap;

use itertools::Itertools;
use rayon::prelude::*;
use tracelore_logic::Formula;

use super::Finding;
use super::candidates::candidates;
use crate::background::Background;
use crate::corpus::Corpus;
use crate::population::Population;
use crate::score::Scorer;
use crate::term::Term;

/// A rule may fall this many bits short of its cost; it is then listed as thin. The prior spreads
/// its weight over all of LTL, of which the candidates are a small part.
const CREDIT: f64 = 4.0;
/// What a better wording may take off a candidate's cost.
const REWORDING: f64 = 4.0;
/// A rule must add this share of what the rules before it save, or a long trace would list every quirk.
const LEAST_SHARE: f64 = 0.002;
/// The most rules that are chosen, and the most rows of the whole log spent on checking candidates.
const MAX_RULES: usize = 100;
const ROWS: usize = 20_000_000;
/// How many estimates are renewed together.
const BATCH: usize = 32;

#[derive(Clone)]
struct Candidate {
    term: Term,
    cost: f64,
    /// The bits that it saves given the rules, as of `round`.
    gain: f64,
    round: usize,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It holds on a sample.
    Unchecked,
    /// So many traces break it, and it saves at most so many bits.
    Checked {
        broken: usize,
        most: f64,
    },
    Out,
}

struct Selection<'a> {
    corpus: &'a Corpus<'a>,
    scorer: &'a Scorer<'a>,
    population: Population,
    candidates: Vec<Candidate>,
    chosen: Vec<Candidate>,
    /// Counts the changes to the population.
    round: usize,
    /// How many traces may break a rule.
    allowed: usize,
    checks: usize,
}

/// The rules for the atoms of a corpus.
pub fn select(corpus: &Corpus<'_>, scorer: &Scorer<'_>, tolerance: f64) -> Vec<Finding> {
    let population = Population::new(corpus, Background::Fitted);
    let candidate = |(term, gain): (Term, f64)| {
        let cost = (corpus.cost(&term) - REWORDING).max(1.0);
        Candidate { term, cost, gain, round: 0, standing: Standing::Unchecked }
    };
    let mut selection = Selection {
        corpus,
        scorer,
        candidates: candidates(corpus, &population, tolerance).into_iter().map(candidate).collect(),
        population,
        chosen: Vec::new(),
        round: 0,
        allowed: (tolerance * corpus.log.trace_count() as f64) as usize,
        checks: 0,
    };
    selection.add_while_it_pays();
    selection.reconsider();
    let finding = |rule: &Candidate| Finding {
        formula: rule.term.formula(&corpus.names),
        bits: rule.gain - rule.cost,
    };
    without_implied(selection.chosen.iter().map(finding).collect(), &selection)
}

impl Selection<'_> {
    fn least_gain(&self, cost: f64) -> f64 {
        let saved: f64 = self.chosen.iter().map(|rule| rule.gain).sum();
        (cost - CREDIT).max(cost / 2.0).max(LEAST_SHARE * saved)
    }

    /// Its place in the queue, if it pays.
    fn priority(&self, at: usize) -> Option<(u64, std::cmp::Reverse<usize>)> {
        let Candidate { gain, cost, standing, .. } = self.candidates[at];
        let pays = standing != Standing::Out && gain > self.least_gain(cost);
        pays.then(|| ((gain / cost).to_bits(), std::cmp::Reverse(at)))
    }

    fn gain(&self, candidate: &Candidate) -> f64 {
        let gain = self.population.estimate(&candidate.term).bits;
        match candidate.standing {
            Standing::Checked { broken, most } => {
                gain.min(most) * (1.0 - broken as f64 / self.corpus.log.trace_count() as f64)
            }
            _ => gain,
        }
    }

    fn renew(&mut self, places: &[usize]) {
        let gains: Vec<f64> =
            places.par_iter().map(|&at| self.gain(&self.candidates[at])).collect();
        for (&at, gain) in places.iter().zip(gains) {
            (self.candidates[at].gain, self.candidates[at].round) = (gain, self.round);
        }
    }

    fn add_while_it_pays(&mut self) {
        let mut queue: BinaryHeap<_> =
            (0..self.candidates.len()).filter_map(|at| self.priority(at)).collect();
        while let Some((_, std::cmp::Reverse(best))) =
            queue.pop().filter(|_| self.chosen.len() < MAX_RULES)
        {
            let mut places = vec![best];
            if self.candidates[best].round < self.round {
                places
                    .extend(std::iter::from_fn(|| queue.pop()).take(BATCH - 1).map(|(_, at)| at.0));
                self.renew(&places);
            } else if self.candidates[best].standing == Standing::Unchecked {
                self.check(best);
            } else {
                self.choose(best);
            }
            queue.extend(places.into_iter().filter_map(|at| self.priority(at)));
        }
    }

    /// Words a candidate well, and finds how many traces break it.
    fn check(&mut self, at: usize) {
        let Self { corpus, scorer, allowed, .. } = *self;
        self.checks += 1;
        self.candidates[at].standing = Standing::Out;
        if self.checks * corpus.rows() > ROWS {
            return;
        }
        let Some(broken) = corpus.violations(&self.candidates[at].term, allowed) else { return };
        let term = corpus.readable(&self.candidates[at].term);
        let cost = corpus.cost(&term) + exceptions_cost(broken, scorer.log.trace_count());
        let standing = Standing::Checked { broken, most: f64::INFINITY };
        self.candidates[at] = Candidate { term, cost, standing, ..self.candidates[at] };
        self.renew(&[at]);
    }

    /// Whether automata agree that it holds, and that it is worth as much as short traces suggest.
    fn confirm(&mut self, at: usize) -> bool {
        let Standing::Checked { broken, most } = self.candidates[at].standing else { return false };
        if most.is_finite() {
            return true;
        }
        let formula = self.candidates[at].term.formula(&self.corpus.names);
        self.checks += 20;
        self.candidates[at].standing = match self.scorer.saved(&formula, Background::Fitted) {
            // Other rules can make a rule worth more than it is alone, but not by much.
            Ok(alone) if alone.is_finite() && self.scorer.violations(&formula) == Ok(broken) => {
                Standing::Checked { broken, most: 2.0 * alone }
            }
            _ => Standing::Out,
        };
        self.renew(&[at]);
        false
    }

    fn choose(&mut self, at: usize) {
        if self.confirm(at) {
            let rule = self.candidates[at].clone();
            self.candidates[at].standing = Standing::Out;
            self.population.impose(&rule.term);
            self.population.refit(&rule.term, self.corpus.dice(Background::Fitted));
            self.chosen.push(rule);
            self.round += 1;
        }
    }

    fn reconsider(&mut self) {
        for place in (0..self.chosen.len()).rev() {
            let rule = self.chosen.remove(place);
            let with_rule = self.population.clone();
            self.population.lift(&rule.term);
            self.round += 1;
            let gain = self.gain(&rule);
            if let Some(stronger) = self.stronger(&rule, gain) {
                self.population.impose(&stronger.term);
                self.chosen.insert(
                    place,
                    Candidate { gain: rule.gain + stronger.gain - gain, ..stronger },
                );
            } else if gain > self.least_gain(rule.cost) {
                self.population = with_rule;
                self.chosen.insert(place, rule);
            }
        }
    }

    /// A candidate that implies a rule which has been lifted, and clearly pays more than its `gain`.
    fn stronger(&mut self, rule: &Candidate, gain: f64) -> Option<Candidate> {
        let (atoms, to_beat) = (rule.term.atoms(), (1.05 * gain - rule.cost + 1.0).max(0.0));
        let is_rival = |&at: &usize| {
            let Candidate { term, standing, .. } = &self.candidates[at];
            *standing != Standing::Out
                && (term.atoms() & !atoms == 0
                    || term.atoms() & atoms == atoms && term.0.len() <= rule.term.0.len() + 2)
                && self.population.suggests_implication(term, &rule.term)
        };
        let rivals: Vec<usize> =
            (0..self.candidates.len()).into_par_iter().filter(is_rival).collect();
        self.renew(&rivals);
        loop {
            let net = |at: &usize| self.candidates[*at].gain - self.candidates[*at].cost;
            let open = rivals
                .iter()
                .copied()
                .filter(|at| self.candidates[*at].standing != Standing::Out && net(at) > to_beat);
            let best = open.max_by(|a, b| net(a).total_cmp(&net(b)))?;
            if self.candidates[best].standing == Standing::Unchecked {
                self.check(best);
            } else if self.confirm(best) {
                let stronger = self.candidates[best].clone();
                self.candidates[best].standing = Standing::Out;
                return Some(stronger);
            }
        }
    }
}

/// The bits that say how many traces break a rule, and which.
fn exceptions_cost(broken: usize, traces: usize) -> f64 {
    let which: f64 =
        (0..broken).map(|taken| ((traces - taken) as f64 / (taken + 1) as f64).log2()).sum();
    which + 2.0 * (broken as f64 + 1.0).log2()
}

/// Drops each rule that automata show to follow from its closest neighbours.
fn without_implied(mut findings: Vec<Finding>, selection: &Selection<'_>) -> Vec<Finding> {
    /// The most rules in one premise.
    const NEIGHBOURS: usize = 4;
    for place in (0..findings.len()).rev() {
        let rule = &findings[place].formula;
        let foreign = |other: &Formula| {
            other.atoms().iter().filter(|atom| !rule.atoms().contains(atom)).count()
        };
        let others = findings
            .iter()
            .map(|other| &other.formula)
            .filter(|&other| other != rule && foreign(other) < other.atoms().len());
        let premise =
            Formula::all(others.sorted_by_key(|other| foreign(other)).take(NEIGHBOURS).cloned());
        if selection.scorer.traces().implies(&premise, rule) == Ok(true) {
            findings.remove(place);
        }
    }
    findings
}
