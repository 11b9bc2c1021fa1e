//! Choosing rules, each for what it adds to the others.
//!
//! Plain rules get the first turn: invariants between two signals, then clauses, then any formula.
//! Within a turn, the candidate that saves the most for each bit it costs goes first. A gain seldom
//! grows as rules are added, so an old estimate is renewed only when it is the best. At the end
//! each rule is taken out again, and comes back only if it still pays and no stronger candidate
//! pays more.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rayon::prelude::*;
use tracelore_log::Semantics;
use tracelore_log::interrupt::checkpoint;

use super::candidates::{Implications, enumerated, pair};
use crate::background::Background;
use crate::clauses;
use crate::corpus::Corpus;
use crate::population::Population;
use crate::score::Scorer;
use crate::term::{Symbol::*, Term};

/// A rule that saves `STRONG` bits may fall `CREDIT` bits short of its cost, and is then listed as
/// thin: the prior spreads its weight over all of LTL, of which the candidates are a small part.
const CREDIT: f64 = 5.0;
const STRONG: f64 = 9.0;
/// What it costs a rule to have exceptions at all: a near miss is a poor stand-in for an exact rule.
const INEXACT: f64 = 14.0;
/// The bits that it takes to claim, of "not `a` before `b`", that `b` must come too.
const PROMISE: f64 = 4.0;
/// What a better wording may take off a candidate's cost.
const REWORDING: f64 = 3.0;
/// A rule must add this share of what the rules before it save, or a long trace would list every quirk.
const LEAST_SHARE: f64 = 0.004;
/// The most rules that are chosen, and the most candidates that are counted exactly.
const MAX_RULES: usize = 100;
const MAX_COUNTS: usize = 3_000;
/// How many estimates are renewed together.
const BATCH: usize = 32;

/// A term that may become a rule.
#[derive(Clone)]
pub struct Candidate {
    pub term: Term,
    pub cost: f64,
    /// The bits that it saves given the rules, as of `round`.
    pub gain: f64,
    round: usize,
    standing: Standing,
    /// Whether it stays for as long as nothing implies it, however little it adds.
    basic: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It holds on a sample.
    Unchecked,
    /// So many traces break it, and without other rules it saves exactly so many bits.
    Checked {
        broken: usize,
        alone: f64,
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
    counts: usize,
}

/// The rules for the atoms of a corpus, in the order chosen.
pub fn select(corpus: &Corpus<'_>, scorer: &Scorer<'_>, tolerance: f64) -> Vec<Candidate> {
    let mut selection = Selection {
        corpus,
        scorer,
        population: Population::new(corpus, Background::Fitted),
        candidates: Vec::new(),
        chosen: Vec::new(),
        round: 0,
        allowed: (tolerance * corpus.log.trace_count() as f64) as usize,
        counts: 0,
    };
    let clauses = selection.offer(clauses::mine(corpus, tolerance));
    let others = selection.offer(enumerated(corpus, &selection.candidates));
    selection.add_invariants(clauses.clone());
    selection.add_while_it_pays(clauses);
    selection.add_while_it_pays(others);
    selection.reconsider();
    selection.chosen
}

impl Candidate {
    /// How many traces break it.
    pub fn broken(&self) -> usize {
        if let Standing::Checked { broken, .. } = self.standing { broken } else { 0 }
    }
}

impl Selection<'_> {
    /// Adds candidates, and gives their places.
    fn offer(&mut self, terms: Vec<Term>) -> Range<usize> {
        let start = self.candidates.len();
        self.candidates.par_extend(terms.into_par_iter().map(|term| Candidate {
            cost: (self.corpus.cost(&term) - REWORDING).max(1.0),
            gain: self.population.estimate(&term).bits,
            term,
            round: self.round,
            standing: Standing::Unchecked,
            basic: false,
        }));
        start..self.candidates.len()
    }

    fn least_gain(&self, cost: f64) -> f64 {
        let saved: f64 = self.chosen.iter().map(|rule| rule.gain).sum();
        (cost - CREDIT).max(cost.min(STRONG)).max(LEAST_SHARE * saved)
    }

    /// Its place in the queue, if it pays.
    fn priority(&self, at: usize) -> Option<(u64, Reverse<usize>)> {
        let Candidate { gain, cost, standing, .. } = self.candidates[at];
        let slack = if standing == Standing::Unchecked { 1.4 } else { 1.0 };
        let pays = standing != Standing::Out && slack * gain > self.least_gain(cost);
        pays.then(|| ((gain / cost).to_bits(), Reverse(at)))
    }

    fn gain(&self, candidate: &Candidate) -> f64 {
        let estimate = || self.population.estimate(&candidate.term).bits;
        let Standing::Checked { broken, alone } = candidate.standing else { return estimate() };
        let atoms = candidate.term.atoms();
        let apart = self.chosen.iter().all(|rule| rule.term.atoms() & atoms == 0);
        // Short traces overrate "eventually". Other rules can raise a gain, but not by much.
        let gain =
            if apart && self.corpus.is_lone(atoms) { alone } else { estimate().min(2.0 * alone) };
        gain * (1.0 - broken as f64 / self.corpus.log.trace_count() as f64)
    }

    fn renew(&mut self, places: &[usize]) {
        let gains: Vec<f64> =
            places.par_iter().map(|&at| self.gain(&self.candidates[at])).collect();
        for (&at, gain) in places.iter().zip(gains) {
            (self.candidates[at].gain, self.candidates[at].round) = (gain, self.round);
        }
    }

    /// States, or implies, every invariant between two signals that pays by itself. Those are
    /// what people look for first, so one that other rules only make unlikely is not left out.
    fn add_invariants(&mut self, places: Range<usize>) {
        let mut paying = Vec::new();
        for at in places {
            let Candidate { term, gain, cost, .. } = &self.candidates[at];
            let plain = self.corpus.is_lone(term.atoms()) && gain > cost && !self.corpus.is_spent();
            let holds = |_: &_| self.corpus.violations(term, 0).is_some();
            paying.extend(pair(term).filter(|_| plain).filter(holds).map(|pair| (pair, at)));
        }
        paying.sort_by(|a, b| self.candidates[b.1].gain.total_cmp(&self.candidates[a.1].gain));
        let mut implications = Implications::new(paying.iter().map(|&(pair, _)| pair));
        let needed: Vec<usize> = paying
            .iter()
            .rev()
            .filter(|&&(pair, _)| !implications.remove_if_implied(pair))
            .map(|&(_, at)| at)
            .collect();
        for &at in needed.iter().rev().take(MAX_RULES / 2) {
            self.check(at);
            if self.candidates[at].standing != Standing::Out {
                let rule = &mut self.candidates[at];
                rule.basic = true;
                // Its evidence is not thin, even if other rules have taken most of its bits.
                rule.gain = rule.gain.max(rule.cost + 1.0);
                self.choose(at);
            }
        }
    }

    fn add_while_it_pays(&mut self, places: Range<usize>) {
        let mut queue: BinaryHeap<_> = places.filter_map(|at| self.priority(at)).collect();
        while let Some((_, Reverse(best))) = queue.pop().filter(|_| self.chosen.len() < MAX_RULES) {
            let mut places = vec![best];
            if self.priority(best).is_none() {
                continue;
            } else if self.candidates[best].round < self.round {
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

    /// Words a candidate well, and finds how many traces break it and what it saves alone.
    fn check(&mut self, at: usize) {
        checkpoint();
        let Self { corpus, scorer, allowed, .. } = *self;

        self.candidates[at].standing = Standing::Out;
        let affordable = self.counts < MAX_COUNTS && !corpus.is_spent();
        let broken = affordable.then(|| corpus.violations(&self.candidates[at].term, allowed));
        let Some(broken) = broken.flatten() else { return };
        self.counts += 1;
        let mut term = corpus.readable(&self.candidates[at].term);
        // A run cut short cannot show that something must come.
        if let [.., until @ Until, Implies, Always] | [.., until @ Until, Next, Implies, Always] =
            &mut term.0[..]
            && corpus.log.semantics() == Semantics::Existential
        {
            *until = WeakUntil;
        }
        let cost = corpus.cost(&term) + exceptions_cost(broken, scorer.log.trace_count());
        if let Ok(alone) = scorer.saved(&term.formula(&corpus.names), Background::Fitted) {
            let standing = Standing::Checked { broken, alone };
            self.candidates[at] = Candidate { term, cost, standing, ..self.candidates[at] };
            self.renew(&[at]);
        }
    }

    /// Takes a checked candidate off the list; gives it if automata agree on its violations.
    fn confirm(&mut self, at: usize) -> Option<Candidate> {
        let rule = self.candidates[at].clone();
        self.candidates[at].standing = Standing::Out;
        let violations = self.scorer.violations(&rule.term.formula(&self.corpus.names));
        (violations == Ok(rule.broken()) && rule.gain.is_finite()).then_some(rule)
    }

    fn choose(&mut self, at: usize) {
        if let Some(rule) = self.confirm(at) {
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
            if let Some(better) =
                self.without_promise(&rule, gain).or_else(|| self.stronger(&rule, gain))
            {
                self.population.impose(&better.term);
                self.chosen
                    .insert(place, Candidate { gain: rule.gain + better.gain - gain, ..better });
            } else if rule.basic || gain > self.least_gain(rule.cost) {
                self.population = with_rule;
                self.chosen.insert(place, rule);
            } else {
                bequeath(&rule, rule.gain - gain, &mut self.chosen[place..]);
            }
        }
    }

    /// `!a W b` for the `!a U b` of a rule that has been lifted, if that loses little of its `gain`.
    fn without_promise(&mut self, rule: &Candidate, gain: f64) -> Option<Candidate> {
        let mut term = rule.term.clone();
        let until = promise(&term)?;
        term.0[until] = WeakUntil;
        let at = self.offer(vec![term]).start;
        self.check(at);
        let Candidate { standing, gain: kept, cost, .. } = self.candidates[at];
        let enough =
            standing != Standing::Out && kept > (gain - PROMISE).max(self.least_gain(cost));
        enough.then(|| self.confirm(at))?
    }

    /// A candidate that implies a rule which has been lifted, and clearly pays more than its `gain`.
    fn stronger(&mut self, rule: &Candidate, gain: f64) -> Option<Candidate> {
        let to_beat = (1.04 * gain - rule.cost + 0.5).max(0.0);
        let is_rival = |&at: &usize| {
            let Candidate { term, standing, .. } = &self.candidates[at];
            let (own, other) = (rule.term.atoms(), term.atoms());
            *standing != Standing::Out
                && (other & !own == 0
                    || other & own == own && term.0.len() <= rule.term.0.len() + 2 && !rule.basic)
                && self.population.suggests_implication(term, &rule.term)
        };
        let rivals: Vec<usize> =
            (0..self.candidates.len()).into_par_iter().filter(is_rival).collect();
        self.renew(&rivals);
        loop {
            let net = |&at: &usize| {
                let Candidate { term, gain, cost, .. } = &self.candidates[at];
                gain - cost - promise(term).map_or(0.0, |_| PROMISE)
            };
            let open = rivals
                .iter()
                .copied()
                .filter(|at| self.candidates[*at].standing != Standing::Out && net(at) > to_beat);
            let best = open.max_by(|a, b| net(a).total_cmp(&net(b)))?;
            if self.candidates[best].standing == Standing::Unchecked {
                self.check(best);
            } else if let Some(rival) = self.confirm(best) {
                let [premise, conclusion] =
                    [&rival, rule].map(|rule| rule.term.formula(&self.corpus.names));
                let implies = || self.scorer.traces().implies(&premise, &conclusion) == Ok(true);
                if !rule.basic || rival.broken() == 0 && implies() {
                    return Some(Candidate { basic: rule.basic, ..rival });
                }
            }
        }
    }
}

/// The place of the `U` in `!a U b`.
fn promise(term: &Term) -> Option<usize> {
    term.0.windows(3).position(|three| matches!(three, [Not, Atom(_), Until])).map(|at| at + 2)
}

/// Credits the bits of a rule that is dropped to the later one that most likely took them over.
pub fn bequeath(rule: &Candidate, bits: f64, later: &mut [Candidate]) {
    let shared = |other: &Candidate| (other.term.atoms() & rule.term.atoms()).count_ones();
    if let Some(heir) = later
        .iter_mut()
        .filter(|other| shared(other) > 0)
        .min_by_key(|other| Reverse(shared(other)))
    {
        heir.gain += bits.max(0.0);
    }
}

/// The bits that say how many traces break a rule, and which.
fn exceptions_cost(broken: usize, traces: usize) -> f64 {
    let which: f64 =
        (0..broken).map(|taken| ((traces - taken) as f64 / (taken + 1) as f64).log2()).sum();
    if broken == 0 { 0.0 } else { INEXACT + which + 2.0 * (broken as f64).log2() }
}
