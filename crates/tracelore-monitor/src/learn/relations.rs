//! Every rule about two events that held, however rare, found a row of bits at a time.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use tracelore_log::Letter;

use super::{
    counts::Counts,
    family::{Levels, evidence_level},
    matrix::{Matrix, insert, members},
    tally::Tally,
};
use crate::checks::Relation;

/// Past this many event types the matrices would be too large, and pairs are not checked.
pub const MAX_EVENTS: usize = 4096;

/// For each relation, the pairs that one trace has broken, and those that two have.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breaks {
    once: Vec<Matrix>,
    twice: Vec<Matrix>,
}

impl Breaks {
    pub fn new(events: usize) -> Self {
        let none = vec![Matrix::new(events); Relation::ALL.len()];
        Self { once: none.clone(), twice: none }
    }

    pub fn add(&mut self, letters: &[Letter], tally: &Tally, scanner: &mut Scanner) {
        scanner.scan_repeats(letters, tally, &self.twice[Relation::RepeatsAfter as usize]);
        scanner.scan(tally, |relation, event, set, flip| {
            let once = self.once[relation as usize].row_mut(event);
            let twice = self.twice[relation as usize].row_mut(event);
            for ((once, twice), word) in once.iter_mut().zip(twice).zip(set) {
                *twice |= *once & (word ^ flip);
                *once |= word ^ flip;
            }
        });
    }

    pub fn merge(&mut self, other: &Self) {
        for relation in 0..Relation::ALL.len() {
            let in_both = self.once[relation].zip(&other.once[relation], |a, b| a & b);
            let twice = self.twice[relation].zip(&other.twice[relation], |a, b| a | b);
            self.twice[relation] = twice.zip(&in_both, |a, b| a | b);
            self.once[relation] = self.once[relation].zip(&other.once[relation], |a, b| a | b);
        }
    }

    /// The pairs that no trace broke, among those with the evidence that the levels ask for.
    pub fn held(&self, relation: Relation, counts: &Counts, levels: &Levels) -> Matrix {
        let admitted = |a, b| levels.admits(relation.into(), evidence(relation, a, b, counts));
        self.unbroken(relation, &self.once).filter(|a, b| a != b && admitted(a, b))
    }

    /// The pairs that exactly one trace broke, and that others triggered.
    pub fn near_misses(&self, counts: &Counts) -> NearMisses {
        let near = |relation: Relation| {
            let near =
                self.unbroken(relation, &self.twice).minus(&self.unbroken(relation, &self.once));
            near.filter(|a, b| a != b && evidence(relation, a, b, counts) > 1)
        };
        let pairs = Relation::ALL.map(near).to_vec();
        let involved = |event| pairs.iter().any(|pairs| pairs.related(event).next().is_some());
        NearMisses {
            involved: (0..counts.events()).map(involved).collect(),
            decided_repeats: pairs[Relation::RepeatsAfter as usize].complement(),
            pairs,
        }
    }

    fn unbroken(&self, relation: Relation, broken: &[Matrix]) -> Matrix {
        let of = |relation: Relation| &broken[relation as usize];
        let unbroken = of(relation).complement();
        match relation {
            // Alone it mostly says that the other event is frequent; with either order it is
            // Declare's alternate precedence or alternate response.
            Relation::RepeatsAfter => {
                unbroken.minus(&of(Relation::Follows).zip(of(Relation::LeadsTo), |a, b| a & b))
            }
            _ => unbroken,
        }
    }
}

/// The traces that speak for a pair.
pub fn evidence(relation: Relation, event: usize, other: usize, counts: &Counts) -> u64 {
    match relation {
        Relation::Excludes | Relation::RulesOut => counts.support(event).min(counts.support(other)),
        Relation::RepeatsAfter => counts.repeating(event),
        _ => counts.support(event),
    }
}

/// The rules that would have held without one trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NearMisses {
    pairs: Vec<Matrix>,
    involved: Vec<bool>,
    decided_repeats: Matrix,
}

impl NearMisses {
    pub fn score(
        &self,
        letters: &[Letter],
        tally: &Tally,
        counts: &Counts,
        scanner: &mut Scanner,
        scores: &mut Levels,
    ) {
        if !tally.present.iter().any(|&event| self.involved[event]) {
            return;
        }
        scanner.scan_repeats(letters, tally, &self.decided_repeats);
        scanner.scan(tally, |relation, event, set, flip| {
            let near = self.pairs[relation as usize].row(event);
            for other in members(near.iter().zip(set).map(|(near, word)| near & (word ^ flip))) {
                scores.raise(
                    relation.into(),
                    evidence_level(evidence(relation, event, other, counts) - 1),
                );
            }
        });
    }
}

/// Finds the pairs that one trace breaks. Its buffers are reused from trace to trace.
pub struct Scanner {
    set: Vec<u64>,
    order: Vec<usize>,
    /// For each event, the others that were missing between two of it.
    gaps: Matrix,
    /// The step, from 1, at which each event last happened.
    latest: Vec<u32>,
}

/// Applied to a set, gives the events outside it.
const OUTSIDE: u64 = u64::MAX;
const INSIDE: u64 = 0;

impl Scanner {
    pub fn new(events: usize) -> Self {
        Self {
            set: vec![0; events.div_ceil(64)],
            order: Vec::new(),
            gaps: Matrix::new(events),
            latest: vec![0; events],
        }
    }

    /// Fills `gaps`, looking only at the pairs not yet decided, which soon are few.
    fn scan_repeats(&mut self, letters: &[Letter], tally: &Tally, decided: &Matrix) {
        if tally.present.len() == letters.len() {
            return;
        }
        for &event in tally.present.iter().filter(|&&event| tally.counts[event] > 1) {
            self.gaps.row_mut(event).copy_from_slice(decided.row(event));
        }
        for (step, letter) in (1..).zip(letters) {
            let previous = std::mem::replace(&mut self.latest[letter.index()], step);
            if previous == 0 {
                continue;
            }
            for (index, word) in self
                .gaps
                .row_mut(letter.index())
                .iter_mut()
                .enumerate()
                .filter(|(_, word)| **word != u64::MAX)
            {
                for bit in members([!*word].into_iter()) {
                    let is_missing =
                        self.latest.get(index * 64 + bit).is_none_or(|&latest| latest < previous);
                    *word |= u64::from(is_missing) << bit;
                }
            }
        }
        tally.present.iter().for_each(|&event| self.latest[event] = 0);
    }

    /// Calls `broken(relation, event, set, flip)` with the others for which the trace breaks it.
    #[inline]
    fn scan(&mut self, tally: &Tally, mut broken: impl FnMut(Relation, usize, &[u64], u64)) {
        let Self { set, order, gaps, .. } = self;
        set.fill(0);
        for &event in &tally.present {
            broken(Relation::Follows, event, set, OUTSIDE);
            insert(set, event);
        }
        for &event in &tally.present {
            broken(Relation::Requires, event, set, OUTSIDE);
            broken(Relation::Excludes, event, set, INSIDE);
            if tally.counts[event] > 1 {
                broken(Relation::RepeatsAfter, event, gaps.row(event), INSIDE);
            }
        }

        order.clone_from(&tally.present);
        order.sort_unstable_by_key(|&event| Reverse(tally.last[event]));
        set.fill(0);
        let mut by_first = tally.present.iter().rev().peekable();
        for &event in order.iter() {
            while let Some(&earlier) =
                by_first.next_if(|&&other| tally.first[other] >= tally.last[event])
            {
                broken(Relation::RulesOut, earlier, set, INSIDE);
            }
            broken(Relation::LeadsTo, event, set, OUTSIDE);
            insert(set, event);
        }
        by_first.for_each(|&event| broken(Relation::RulesOut, event, set, INSIDE));

        order.sort_unstable_by_key(|&event| Reverse(tally.counts[event]));
        set.fill(0);
        for equals in order.chunk_by(|&a, &b| tally.counts[a] == tally.counts[b]) {
            equals.iter().for_each(|&event| insert(set, event));
            equals.iter().for_each(|&event| broken(Relation::AtMostAsOften, event, set, OUTSIDE));
        }
    }
}
