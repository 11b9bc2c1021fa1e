//! A candidate in the contest for the list, and what it would save.

use super::candidate::{Candidate, Reach, exception_cost};
use super::code::{Bans, Code};
use super::corpus::{Corpus, Run};
use super::family::Family;
use super::implication::subsumes;
use super::points::{Point, points};

/// A figure from a few traces is raised by this much, so that its error hides no winner.
const OPTIMISM: f64 = 1.2;
/// With fewer steps, all of the corpus is read as soon as a glance.
const SMALL_CORPUS: usize = 8_000;
const GLANCED_TRACES: usize = 12;
const GLANCED_STEPS: usize = 600;
const GLANCE_POINTS: usize = 64;
const PROVEN_POINTS: usize = 400;

/// A candidate that was run on the whole corpus.
pub struct Proven {
    pub candidate: Candidate,
    pub bans: Bans,
    pub reach: Reach,
    pub triggers: u32,
    /// The bits for itself and its exceptions.
    pub cost: f64,
    /// The bits that it saves, net.
    pub bits: f64,
    /// Whether a stronger rule was chosen in its place.
    pub is_replaced: bool,
}

impl Proven {
    /// `None` if it is broken too often.
    pub fn new(candidate: Candidate, corpus: &Corpus, tolerance: f64) -> Option<Self> {
        let triggers = candidate.triggers(corpus);
        let reach = candidate.reach(corpus, (tolerance * f64::from(triggers)) as u32)?;
        let triggers =
            if candidate.shape.at_stake.is_some() { reach.tests.min(triggers) } else { triggers };
        if f64::from(reach.violations) > tolerance * f64::from(triggers) {
            return None;
        }
        let cost =
            candidate.cost(corpus) + exception_cost(reach.violations.into(), triggers.into());
        Some(Self {
            bans: Bans::of(&candidate, corpus),
            candidate,
            reach,
            triggers,
            cost,
            bits: 0.0,
            is_replaced: false,
        })
    }

    pub fn has_exceptions(&self) -> bool {
        self.reach.violations > 0
    }

    /// Sets its bits by a code that it is not part of, and gives its merit.
    pub fn assess(&mut self, code: &Code<'_>) -> f64 {
        let gain = code.gain(&self.bans, &self.reach);
        self.bits = gain + code.confinement(&self.candidate, gain) - self.cost;
        merit(self.bits, &self.candidate)
    }
}

/// Rules compete by the bits that they save for the reading that they take. By bits alone, long
/// lists of what never happens would come before the plain rules that explain them.
pub fn merit(bits: f64, candidate: &Candidate) -> f64 {
    bits / candidate.effort()
}

/// How a contender's gain is estimated.
enum Estimator {
    /// At points of a few traces with its rarest event, and of a few without.
    Glance(Bans, Vec<Point>),
    /// At points of its whole reach.
    Points(Bans, Vec<Point>),
    /// By fitting a set anew.
    Family(Box<Family>),
}

pub struct Contender {
    /// For a family, its latest fit.
    pub candidate: Candidate,
    /// Whether it is known to have exceptions.
    pub is_inexact: bool,
    /// The chosen rules that it implies, among the first `compared`. It would take their place.
    pub subsumed: Vec<usize>,
    compared: usize,
    estimator: Estimator,
    cost: f64,
    /// The latest estimate of its gain, and the factor that corrects estimates.
    estimate: f64,
    correction: f64,
}

impl Contender {
    /// `None` if it is found at once to be broken too often.
    pub fn fixed(candidate: Candidate, corpus: &Corpus, tolerance: f64) -> Option<Self> {
        let is_small = corpus.text.len() < SMALL_CORPUS;
        let points = if is_small { Vec::new() } else { glance(&candidate, corpus) };
        let mut contender =
            Self::new(Estimator::Glance(Bans::of(&candidate, corpus), points), candidate, corpus);
        (!is_small || contender.prove(corpus, tolerance).is_some()).then_some(contender)
    }

    pub fn family(family: Family, seed: Candidate, corpus: &Corpus) -> Self {
        Self::new(Estimator::Family(Box::new(family)), seed, corpus)
    }

    fn new(estimator: Estimator, candidate: Candidate, corpus: &Corpus) -> Self {
        Self {
            cost: candidate.cost(corpus),
            candidate,
            is_inexact: false,
            subsumed: Vec::new(),
            compared: 0,
            estimator,
            estimate: 0.0,
            correction: OPTIMISM,
        }
    }

    pub fn is_family(&self) -> bool {
        matches!(self.estimator, Estimator::Family(_))
    }

    /// The bits that it gets back for the chosen rules that it would replace.
    pub fn refund(&mut self, chosen: &[Proven]) -> f64 {
        // A family's set changes from fit to fit.
        if !self.is_family() {
            let news = (self.compared..chosen.len())
                .filter(|&rule| subsumes(&self.candidate, &chosen[rule].candidate));
            self.subsumed.extend(news);
            self.compared = chosen.len();
        }
        self.subsumed.retain(|&rule| !chosen[rule].is_replaced);
        self.subsumed.iter().map(|&rule| chosen[rule].cost).sum()
    }

    /// Starts over on a new list of chosen rules.
    pub fn forget_chosen(&mut self) {
        (self.subsumed, self.compared) = (Vec::new(), 0);
    }

    /// About what merit it has now.
    pub fn estimate(&mut self, code: &Code<'_>, chosen: &[Proven], tolerance: f64) -> f64 {
        let gain = match &self.estimator {
            Estimator::Glance(bans, points) | Estimator::Points(bans, points) => {
                let gain = code.gain_at(bans, points);
                gain + code.confinement(&self.candidate, gain)
            }
            Estimator::Family(family) => {
                let Some((candidate, bits)) = family.fit(code, tolerance) else { return f64::MIN };
                (self.cost, self.candidate) = (candidate.cost(code.corpus), candidate);
                bits + self.cost
            }
        };
        self.estimate = gain.max(0.0) + 1.0;
        let refund = if gain > 1.0 { self.refund(chosen) } else { 0.0 };
        merit(self.estimate * self.correction - self.cost + refund, &self.candidate)
    }

    /// Runs it on the whole corpus; `None` if it is broken too often. Its estimates then rest on that.
    pub fn prove(&mut self, corpus: &Corpus, tolerance: f64) -> Option<Proven> {
        let proven = Proven::new(self.candidate.clone(), corpus, tolerance)?;
        self.is_inexact = proven.has_exceptions();
        if let Estimator::Glance(..) = self.estimator {
            self.estimator = Estimator::Points(
                proven.bans.clone(),
                points(
                    &proven.reach.stretches,
                    PROVEN_POINTS.min(corpus.text.len() / 8).max(GLANCE_POINTS),
                    1.0,
                ),
            );
            (self.cost, self.correction) = (proven.cost, 1.0);
        }
        Some(proven)
    }

    /// Learns from the exact bits that go with its latest estimate.
    pub fn correct(&mut self, bits: f64) {
        self.correction = (bits + self.cost) / self.estimate;
    }
}

fn glance(candidate: &Candidate, corpus: &Corpus) -> Vec<Point> {
    let single = candidate.slots.iter().filter(|slot| slot.len() == 1).flatten();
    let events = single.chain(&candidate.slots[0][..1]).map(|&event| &corpus.events[event]);
    let rarest = events.min_by_key(|event| event.units).expect("a slot has an event");

    let (mut with, mut steps) = (Vec::new(), 0);
    for probe in rarest.probes.iter().take(GLANCED_TRACES) {
        // Of a long trace, take the start, up to some occurrences of the event.
        let mut end = probe.steps.end;
        if probe.steps.len() > GLANCED_STEPS {
            let later = &rarest.positions
                [rarest.positions.partition_point(|&at| (at as usize) < probe.steps.start)..];
            let enough = later.get(2 * GLANCED_TRACES).map_or(usize::MAX, |&at| at as usize);
            end = end.min(enough.max(probe.steps.start + GLANCED_STEPS));
        }
        with.push(Run { steps: probe.steps.start..end, weight: probe.weight });
        steps += end - probe.steps.start;
        if steps >= 4 * GLANCED_STEPS {
            break;
        }
    }
    let lacks = |&(trace, run): &(usize, &Run)| {
        run.steps.len() < GLANCED_STEPS
            && !rarest.traces.iter().take(3 * GLANCED_TRACES).any(|&with| with as usize == trace)
    };
    let others = corpus
        .traces
        .iter()
        .enumerate()
        .take(3 * GLANCED_TRACES)
        .filter(lacks)
        .take(GLANCED_TRACES / 2);
    let without: Vec<Run> = others.map(|(_, run)| Run { weight: 1, ..run.clone() }).collect();

    let stratum = |runs: &[Run], steps: u32, count: usize| {
        let glanced: usize = runs.iter().map(|run| run.steps.len() * run.weight as usize).sum();
        points(
            &candidate.reach_in(corpus, runs).stretches,
            count,
            f64::from(steps) / glanced.max(1) as f64,
        )
    };
    [
        stratum(&with, rarest.steps, GLANCE_POINTS),
        stratum(&without, corpus.total() - rarest.steps, GLANCE_POINTS / 4),
    ]
    .concat()
}
