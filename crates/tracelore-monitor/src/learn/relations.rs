//! Every rule about two events that held, however rare, found a row of bits at a time.

use std::{array::from_fn, cmp::Reverse};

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
        let unbroken = self.unbroken(relation, &self.once);
        with_evidence(unbroken, relation, counts, |traces| levels.admits(relation.into(), traces))
    }

    /// The pairs that exactly one trace broke, and that others triggered.
    pub fn near_misses(&self, counts: &Counts) -> NearMisses {
        let near = |relation: Relation| {
            let near =
                self.unbroken(relation, &self.twice).minus(&self.unbroken(relation, &self.once));
            with_evidence(near, relation, counts, |traces| traces > 1)
        };
        let pairs = Relation::ALL.map(near).to_vec();
        let involved = |event| from_fn(|relation| pairs[relation].related(event).next().is_some());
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

/// The pairs of two events whose evidence is enough. A pair's is that of its first event, or the
/// lesser of both, so whole rows and columns go.
fn with_evidence(
    mut pairs: Matrix,
    relation: Relation,
    counts: &Counts,
    is_enough: impl Fn(u64) -> bool,
) -> Matrix {
    let events = 0..pairs.size();
    let has_enough = |&event: &usize| is_enough(evidence(relation, event, event, counts));
    let is_mutual = matches!(relation, Relation::Excludes | Relation::RulesOut);
    let mut others = vec![0; pairs.size().div_ceil(64)];
    events
        .clone()
        .filter(|other| !is_mutual || has_enough(other))
        .for_each(|other| insert(&mut others, other));
    for event in events {
        let (row, kept) = (pairs.row_mut(event), if has_enough(&event) { u64::MAX } else { 0 });
        row.iter_mut().zip(&others).for_each(|(word, others)| *word &= others & kept);
        row[event / 64] &= !(1 << (event % 64));
    }
    pairs
}

/// The rules that would have held without one trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NearMisses {
    pairs: Vec<Matrix>,
    /// For each event and relation, whether it has any.
    involved: Vec<[bool; Relation::ALL.len()]>,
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
        if !tally.present.iter().any(|&event| self.involved[event].contains(&true)) {
            return;
        }
        scanner.scan_repeats(letters, tally, &self.decided_repeats);
        scanner.scan(tally, |relation, event, set, flip| {
            if !self.involved[event][relation as usize] {
                return;
            }
            let near = self.pairs[relation as usize].row(event);
            // Few traces break any, and this test has no branches.
            if near.iter().zip(set).fold(0, |any, (near, word)| any | near & (word ^ flip)) == 0 {
                return;
            }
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
