//! From chosen candidates to lines: those that differ in one slot share a line, and implied ones
//! get none.

use itertools::Itertools;
use tracelore_log::Alphabet;

use super::candidate::Candidate;
use super::corpus::Corpus;
use super::implication::{Clause, is_implied};
use crate::{Deadline, Instance};

/// What becomes one rule.
pub struct Line {
    /// One candidate, or several of a template that repeats for each event.
    pub parts: Vec<Candidate>,
    pub bits: f64,
    pub has_exceptions: bool,
    pub deadline: Option<Deadline>,
}

impl Line {
    pub fn instance(&self, alphabet: &Alphabet) -> Instance {
        let mut instance = self.parts[0].instance(alphabet);
        instance.slots[0].extend(
            self.parts[1..].iter().flat_map(|part| part.instance(alphabet).slots.remove(0)),
        );
        instance.slots[0].sort();
        instance
    }

    /// Takes in another line if one rule says exactly what both do.
    fn absorb(&mut self, other: &Line) -> bool {
        let (mine, its) = (&self.parts[0], &other.parts[0]);
        let is_plain = |line: &Line| !line.has_exceptions && line.deadline.is_none();
        if mine.shape.template != its.shape.template
            || !is_plain(self)
            || !is_plain(other)
            || (self.bits > 0.0) != (other.bits > 0.0)
        {
            return false;
        }
        let saved = mine.shape.cost;
        if mine.shape.template.repeats_for_each() {
            self.parts.extend(other.parts.iter().cloned());
        } else {
            let Some(merged) = merged(mine, its) else { return false };
            self.parts[0] = merged;
        }
        self.bits = if self.bits > 0.0 {
            self.bits + other.bits + saved
        } else {
            self.bits.max(other.bits)
        };
        true
    }
}

fn merged(a: &Candidate, b: &Candidate) -> Option<Candidate> {
    let slot =
        (0..a.slots.len()).filter(|&slot| a.slots[slot] != b.slots[slot]).exactly_one().ok()?;
    let mut both = a.clone();
    both.slots[slot] = a.slots[slot].iter().merge(&b.slots[slot]).dedup().copied().collect();
    // An event in two slots acts in a way of its own.
    let is_disjoint = both.slots.iter().flatten().all_unique();
    (is_disjoint && a.shape.template.distributes(slot)).then_some(both)
}

pub fn merge(lines: Vec<Line>) -> Vec<Line> {
    let mut merged: Vec<Line> = Vec::new();
    for line in lines {
        if !merged.iter_mut().any(|earlier| earlier.absorb(&line)) {
            merged.push(line);
        }
    }
    merged
}

/// Marks the lines to keep: none without exceptions is implied by one or two others without.
/// Of lines that imply each other, the earlier ones stay.
pub fn independent(lines: &[Line], corpus: &Corpus) -> Vec<bool> {
    let exact = lines.iter().enumerate().filter(|(_, line)| !line.has_exceptions);
    let clauses = exact
        .flat_map(|(rule, line)| {
            line.parts.iter().map(move |part| Clause::new(rule, part, corpus.end()))
        })
        .collect_vec();
    let mut kept = vec![true; lines.len()];
    for (rule, own) in &clauses.iter().rev().chunk_by(|clause| clause.rule) {
        let others =
            clauses.iter().filter(|other| other.rule != rule && kept[other.rule]).collect_vec();
        kept[rule] = !own.into_iter().all(|clause| is_implied(clause, &others));
    }
    kept
}
