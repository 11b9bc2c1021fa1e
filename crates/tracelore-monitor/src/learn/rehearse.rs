//! The second round: each trace against the checks that the other traces would give.

use serde::{Deserialize, Serialize};
use tracelore_log::{Part, Round, Semantics, Trace};

use super::{
    calibrate::{FOLDS, Scores, add},
    delays::{ANSWER, Delay, NEIGHBOUR, REPEAT},
    family::{Family, Levels, evidence_level},
    observe::Facts,
    relations::{NearMisses, Scanner},
    sequences::{Novelty, Surprises},
    sums::Sum,
    tally::Tally,
    walk::{Observer, Walk},
    witness::Witness,
};
use crate::window::Packing;

/// The round that scores every trace in cross-validation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rehearse {
    walk: Walk,
    pub(super) facts: Facts,
    /// How often each watched rule was triggered, unless it will not be run.
    triggers: Vec<Option<u64>>,
    nearly_required: Vec<usize>,
    near_misses: Option<NearMisses>,
    /// For each fold, the relations between counts that hold only without it.
    near_sums: Vec<Vec<Sum>>,
    surprises: Surprises,
}

impl Rehearse {
    pub(super) fn new(walk: Walk, facts: Facts, triggers: Vec<Option<u64>>, sums: &[Sum]) -> Self {
        let near_sums = |fold| {
            let mut near = facts.fingerprints.sums(&facts.counts, Some(fold));
            near.retain(|sum| !sums.contains(sum));
            near
        };
        Self {
            walk,
            triggers,
            nearly_required: facts.counts.nearly_required(),
            near_misses: facts.breaks.as_ref().map(|breaks| breaks.near_misses(&facts.counts)),
            near_sums: (0..FOLDS).map(near_sums).collect(),
            surprises: facts.sequences.surprises(Packing::new(facts.events.len())),
            facts,
        }
    }
}

impl Round for Rehearse {
    const NAME: &'static str = "rehearse";
    /// A list, because not every format can key a map by levels.
    type Summary = Vec<(Levels, [u64; FOLDS])>;

    fn summarise(&self, part: &Part<'_>) -> Self::Summary {
        let events = self.facts.events.len();
        let mut judge = Judge {
            round: self,
            is_stream: part.log.semantics() != Semantics::Complete,
            packing: Packing::new(events),
            scanner: Scanner::new(if self.near_misses.is_some() { events } else { 0 }),
            novelty: Novelty::default(),
            unit: Levels::default(),
            scores: Scores::default(),
        };
        self.walk.over(part, &mut judge);
        judge.scores.into_iter().collect()
    }

    fn merge(&self, a: Self::Summary, b: Self::Summary) -> Self::Summary {
        let mut scores: Scores = a.into_iter().collect();
        b.iter().for_each(|(row, counts)| add(scores.entry(*row).or_default(), counts));
        scores.into_iter().collect()
    }
}

struct Judge<'a> {
    round: &'a Rehearse,
    is_stream: bool,
    packing: Packing,
    scanner: Scanner,
    novelty: Novelty,
    /// The scores of the current case, or of the current step of a stream.
    unit: Levels,
    scores: Scores,
}

impl Observer for Judge<'_> {
    fn suspect(&mut self, _: Trace<'_>) {}

    fn trace(&mut self, trace: Trace<'_>, tally: &Tally, witness: Witness) {
        self.novelty = Novelty::default();
        if self.is_stream {
            return;
        }
        let (round, counts) = (self.round, &self.round.facts.counts);
        tally.present.iter().for_each(|&event| self.event(event, witness));
        counts.score(tally, &round.nearly_required, &mut self.unit);
        if let Some(near_misses) = &round.near_misses {
            near_misses.score(trace.letters(), tally, counts, &mut self.scanner, &mut self.unit);
        }
        for sum in round.near_sums[witness.fold()].iter().filter(|sum| !sum.holds(tally)) {
            self.unit.raise(Family::Sums, evidence_level(sum.evidence(counts)));
        }
    }

    #[inline]
    fn unit_ends(&mut self, witness: Witness) {
        if !self.is_stream {
            self.novelty.finish(&mut self.unit);
        }
        if self.unit != Levels::default() {
            self.scores.entry(std::mem::take(&mut self.unit)).or_default()[witness.fold()] += 1;
        }
    }

    #[inline]
    fn event(&mut self, event: usize, _: Witness) {
        if self.round.facts.events[event].has_one_witness() {
            self.unit.raise(Family::Events, 1);
        }
    }

    #[inline]
    fn window(&mut self, window: u64, is_whole: bool, _: Witness) {
        if is_whole {
            self.round.surprises.score(self.packing, window, &mut self.novelty, &mut self.unit);
        }
    }

    #[inline]
    fn neighbours(&mut self, pair: u64, delay: i64, _: Witness) {
        if let Some(range) = self.round.facts.neighbours.get(pair) {
            range.score(Delay::Exactly(delay), NEIGHBOUR, &mut self.unit);
        }
    }

    #[inline]
    fn repeat(&mut self, event: usize, delay: Delay, _: Witness) {
        self.round.facts.repeats[event].score(delay, REPEAT, &mut self.unit);
    }

    #[inline]
    fn two_repeats(&mut self, event: usize, delay: i64, _: Witness) {
        self.round.facts.two_repeats[event].score_early(delay, Family::Crowding, &mut self.unit);
    }

    #[inline]
    fn answer(&mut self, rule: usize, delay: Delay, _: Witness) {
        let violations = self.round.facts.violations[rule];
        if violations.times == 0 && self.round.triggers[rule].is_some() {
            self.round.facts.answers[rule].score(delay, ANSWER, &mut self.unit);
        }
    }

    fn broken(&mut self, rule: usize, _: Witness) {
        if self.round.facts.violations[rule].has_one_witness() {
            self.unit.raise(Family::Rules, self.round.triggers[rule].map_or(0, evidence_level));
        }
    }
}
