//! Reducing the pair rules that held to a basis that flags the same traces.

use super::{
    bits,
    counts::{Bounds, Counts},
    family::Levels,
    matrix::Matrix,
    relations::{Breaks, evidence},
    sums::Sum,
};
use crate::checks::{Relation, RelationCheck};

/// The rules that the levels admit, without those that the others and the count bounds imply.
/// Equal counts come back as sums.
pub fn basis(
    breaks: &Breaks,
    counts: &Counts,
    bounds: &[Bounds],
    levels: &Levels,
    names: &[String],
) -> (Vec<RelationCheck>, Vec<Sum>) {
    let [requires, excludes, at_most, follows, leads_to, rules_out, repeats] =
        Relation::ALL.map(|relation| breaks.held(relation, counts, levels));

    let by_bounds = |a: usize, b: usize| {
        bounds[a].max.is_some_and(|max| max <= bounds[b].min)
            && (bounds[b].required || requires.has(a, b))
    };
    let by_turns = |a, b| repeats.has(a, b) && (follows.has(a, b) || leads_to.has(a, b));
    let at_most = reduce(&at_most).filter(|a, b| !by_bounds(a, b) && !by_turns(a, b));

    let (earlier, later, company) = (reduce(&follows), reduce(&leads_to), reduce(&requires));
    let rules_out = rules_out
        .minus(&excludes)
        .minus(&earlier.then(&rules_out))
        .minus(&later.then(&rules_out.transpose()).transpose());

    // Events that always come together lean on the first of them, and not on each other.
    let inherited = company.filter(|a, b| b < a || !requires.has(b, a)).then(&excludes);
    let excludes = excludes.minus(&inherited).minus(&inherited.transpose()).filter(|a, b| a < b);

    let requires =
        company.minus(&follows).minus(&leads_to).minus(&at_most).filter(|_, b| !bounds[b].required);

    let equal = at_most.zip(&at_most.transpose(), |a, b| a & b);
    let at_most = at_most.minus(&equal);
    let equalities = equal
        .pairs()
        .filter(|(a, b)| a < b)
        .map(|(a, b)| Sum { terms: vec![(1, b), (-1, a)], total: 0 });

    let mut checks = Vec::new();
    for (relation, pairs) in Relation::ALL
        .into_iter()
        .zip([requires, excludes, at_most, earlier, later, rules_out, repeats])
    {
        for (event, name) in names.iter().enumerate() {
            let traces =
                pairs.related(event).map(|other| evidence(relation, event, other, counts)).min();
            checks.extend(traces.map(|traces| {
                RelationCheck {
                    id: String::new(),
                    event: name.clone(),
                    relation,
                    others: pairs.related(event).map(|other| names[other].clone()).collect(),
                    traces,
                    bits: (relation == Relation::AtMostAsOften)
                        .then(|| bits::at_most(counts, event, pairs.related(event)))
                        .flatten(),
                }
            }));
        }
    }
    (checks, equalities.collect())
}

/// The transitive reduction of a transitive relation. Events that are related both ways are tied
/// to the first of them, which stands for them all.
fn reduce(pairs: &Matrix) -> Matrix {
    let mutual = pairs.zip(&pairs.transpose(), |a, b| a & b);
    let leads: Vec<bool> =
        (0..pairs.size()).map(|a| mutual.related(a).next().is_none_or(|b| a < b)).collect();
    let strict = pairs.minus(&mutual).filter(|a, b| leads[a] && leads[b]);
    let ties = mutual.filter(|a, b| leads[a] || leads[b]);
    strict.minus(&strict.then(&strict)).zip(&ties, |a, b| a | b)
}
