//! Small linear relations between counts, such as `#start = #done + #failed`.
//!
//! Each trace gets a random weight, and each event the weighted sum of its counts. A relation that
//! holds in every trace holds between these fingerprints, and any other almost surely does not, so
//! finding relations takes look-ups and no pass over the log.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{
    calibrate::{FOLDS, add},
    counts::Counts,
    tally::Tally,
    witness::Witness,
};

/// Relations are sought among this many of the commonest events.
const MAX_EVENTS: usize = 64;
const MAX_FACTOR: i8 = 8;
const TOTALS: [i8; 9] = [0, 1, -1, 2, -2, 3, -3, 4, -4];

/// The weighted counts of some events add up to `total`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sum {
    pub terms: Vec<(i8, usize)>,
    pub total: i8,
}

impl Sum {
    pub fn holds(&self, tally: &Tally) -> bool {
        let weighted =
            |&(weight, event): &(i8, usize)| i64::from(weight) * i64::from(tally.counts[event]);
        self.terms.iter().map(weighted).sum::<i64>() == i64::from(self.total)
    }

    /// The traces with its rarest event.
    pub fn evidence(&self, counts: &Counts) -> u64 {
        self.terms.iter().map(|&(_, event)| counts.support(event)).min().unwrap_or(0)
    }
}

/// By fold, so that the relations of any nine folds can be tried on the tenth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fingerprints {
    events: Vec<[u64; FOLDS]>,
    /// That of an event which happens once in every trace.
    unit: [u64; FOLDS],
}

impl Fingerprints {
    pub fn new(events: usize) -> Self {
        Self { events: vec![[0; FOLDS]; events], unit: [0; FOLDS] }
    }

    pub fn add(&mut self, tally: &Tally, witness: Witness) {
        let fold = witness.fold();
        self.unit[fold] = self.unit[fold].wrapping_add(witness.0);
        for &event in &tally.present {
            let print = &mut self.events[event][fold];
            *print = print.wrapping_add(witness.0.wrapping_mul(tally.counts[event].into()));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add(&mut self.unit, &other.unit);
        self.events.iter_mut().zip(&other.events).for_each(|(prints, more)| add(prints, more));
    }

    /// Independent relations that hold outside one fold, simplest first. Equal and constant counts
    /// are left to the pair rules and the bounds.
    pub fn sums(&self, counts: &Counts, left_out: Option<usize>) -> Vec<Sum> {
        let print = |prints: &[u64; FOLDS]| {
            let kept = (0..FOLDS).filter(|&fold| Some(fold) != left_out);
            kept.fold(0u64, |sum, fold| sum.wrapping_add(prints[fold]))
        };
        let times = |factor: i8, print: u64| print.wrapping_mul(factor as u64);
        let unit = print(&self.unit);
        let varies = |&(event, print): &(usize, u64)| {
            print != 0
                && counts.histogram(event).all(|(count, _)| print != unit.wrapping_mul(count))
        };
        let mut events: Vec<_> = self.events.iter().map(print).enumerate().filter(varies).collect();
        events.sort_by_key(|&(event, _)| Reverse(counts.support(event)));
        let mut distinct = FxHashSet::default();
        events.retain(|&(_, print)| distinct.insert(print));
        events.truncate(MAX_EVENTS);

        // What the rest of a relation must add up to, for each first term and total.
        let mut wanted = FxHashMap::default();
        for total in TOTALS {
            for &(event, print) in &events {
                wanted.entry(print.wrapping_sub(times(total, unit))).or_insert((event, total));
            }
        }
        let mut basis = Basis::default();
        for factor in (1..=MAX_FACTOR).chain([-1]) {
            for &(b, print) in &events {
                if let Some(&(a, total)) = wanted.get(&times(factor, print)) {
                    basis.offer(vec![(1, a), (-factor, b)], total);
                }
            }
        }
        let pairs = || {
            events
                .iter()
                .enumerate()
                .flat_map(|(place, &b)| events[..place].iter().map(move |&a| (a, b)))
        };
        let joint = |((a, first), (b, second)): ((usize, u64), (usize, u64))| {
            (a, b, first.wrapping_add(second))
        };
        for (b, c, print) in pairs().map(joint) {
            if let Some(&(a, total)) = wanted.get(&print) {
                basis.offer(vec![(1, a), (-1, b), (-1, c)], total);
            }
            for &(d, more) in events.iter().take_while(|&&(d, _)| d != b) {
                if let Some(&(a, total)) = wanted.get(&print.wrapping_add(more)) {
                    basis
                        .postponed
                        .push(Sum { terms: vec![(1, a), (-1, d), (-1, b), (-1, c)], total });
                }
            }
        }
        let mut joints = FxHashMap::default();
        for (c, d, print) in pairs().map(joint) {
            if let Some((a, b)) = joints.insert(print, (c, d)) {
                basis.offer(vec![(1, a), (1, b), (-1, c), (-1, d)], 0);
            }
        }
        std::mem::take(&mut basis.postponed)
            .into_iter()
            .for_each(|sum| basis.offer(sum.terms, sum.total));
        basis.sums
    }
}

/// Relations of which none follows from the others, by Gaussian elimination.
#[derive(Default)]
struct Basis {
    sums: Vec<Sum>,
    postponed: Vec<Sum>,
    /// Each relation's weights with the earlier pivots eliminated, and its own pivot.
    echelon: Vec<(usize, FxHashMap<usize, f64>)>,
}

impl Basis {
    fn offer(&mut self, terms: Vec<(i8, usize)>, total: i8) {
        let mut row: FxHashMap<usize, f64> =
            terms.iter().map(|&(weight, event)| (event, weight.into())).collect();
        if row.len() < terms.len() {
            return;
        }
        for (pivot, earlier) in &self.echelon {
            if let Some(scale) = row.get(pivot).map(|weight| weight / earlier[pivot]) {
                earlier
                    .iter()
                    .for_each(|(&event, weight)| *row.entry(event).or_default() -= scale * weight);
            }
        }
        row.retain(|_, weight| weight.abs() > 1e-9);
        if let Some(&pivot) = row.keys().min() {
            self.echelon.push((pivot, row));
            self.sums.push(Sum { terms, total });
        }
    }
}
