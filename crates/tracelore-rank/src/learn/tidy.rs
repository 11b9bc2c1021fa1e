//! From chosen rules to a list for people: nothing implied, and one line for a family.

use itertools::Itertools;
use tracelore_logic::Formula;

use super::Finding;
use super::plain::Plain;
use super::select::{Candidate, bequeath};
use crate::corpus::Corpus;
use crate::score::Scorer;
use crate::term::{Symbol::*, Term};

/// The most rules in the premise of one implication check.
const NEIGHBOURS: usize = 4;
/// In a longer list, invariants with the same condition share a line, at most `FAMILY` of them.
const SHORT_LIST: usize = 12;
const FAMILY: usize = 6;

pub fn tidy(
    mut rules: Vec<Candidate>,
    corpus: &Corpus<'_>,
    scorer: &Scorer<'_>,
    plain: &Plain,
) -> Vec<Finding> {
    let formula = |rule: &Candidate| rule.term.formula(&corpus.names);
    for place in (0..rules.len()).rev() {
        let rule = rules.remove(place);
        let atoms = rule.term.atoms();
        // A rule with exceptions cannot stand in for one with fewer.
        let near =
            rules.iter().filter(|other| other.term.atoms() & atoms != 0 && other.broken() == 0);
        let nearest =
            near.sorted_by_key(|other| (other.term.atoms() & !atoms).count_ones()).take(NEIGHBOURS);
        let (others, conclusion) = (Formula::all(nearest.map(formula)), formula(&rule));
        let names = [others.atoms(), conclusion.atoms()].concat();
        let premise = Formula::all(plain.exclusions(&names).chain([others]));
        if scorer.traces().implies(&premise, &conclusion) == Ok(true) {
            bequeath(&rule, rule.gain, &mut rules[place..]);
        } else {
            rules.insert(place, rule);
        }
    }
    let long = rules.len() > SHORT_LIST;
    let mut families: Vec<Vec<Candidate>> = Vec::new();
    for rule in rules {
        let condition = |rule: &Candidate| {
            invariant(&rule.term)
                .filter(|_| long && rule.broken() == 0)
                .map(|(condition, _)| condition)
        };
        let has_room = |family: &&mut Vec<Candidate>| {
            family.len() < FAMILY
                && condition(&rule).is_some()
                && condition(&family[0]) == condition(&rule)
        };
        match families.iter_mut().find(has_room) {
            Some(family) => family.push(rule),
            None => families.push(vec![rule]),
        }
    }
    let finding = |family: Vec<Candidate>| {
        let parts = family.iter().filter_map(|rule| invariant(&rule.term));
        let joined = parts.reduce(|(condition, all), (_, next)| (condition, all.join(And, &next)));
        let term = joined.map_or_else(
            || family[0].term.clone(),
            |(condition, all)| condition.join(Implies, &all).under(Always),
        );
        let gain: f64 = family.iter().map(|rule| rule.gain).sum();
        let cost = if family.len() > 1 { corpus.cost(&term) } else { family[0].cost };
        Finding { formula: term.formula(&corpus.names), bits: gain - cost }
    };
    families.into_iter().map(finding).collect()
}

/// The two sides of `G(condition -> literal)`.
fn invariant(term: &Term) -> Option<(Term, Term)> {
    let shaped =
        matches!(term.0[..], [.., Atom(_), Implies, Always] | [.., Atom(_), Not, Implies, Always]);
    shaped.then(|| term.operands().0.operands())
}
