use itertools::Itertools;
use tracelore_automata::{Method, Sampler, Word};

use super::*;

fn parse(text: &str) -> Formula {
    text.parse().unwrap()
}

fn sample(formula: &str, names: &str, semantics: Semantics, length: usize) -> Log {
    let names = names.split(',').map(String::from).collect_vec();
    let sampler =
        Sampler::new(&parse(formula), &names, semantics, length, Method::Uniform).unwrap();
    let mut rng = Pcg64::seed_from_u64(1);
    Word::log(&Vec::from_iter((0..20).map(|_| sampler.draw(&mut rng))), semantics).unwrap()
}

/// Formula, score, simplicity and specificity, as the thesis prints them.
fn table(log: &Log, candidates: &[&str], simplicity: &str, specificity: &str) -> Vec<String> {
    let candidates = candidates.iter().copied().map(parse).collect_vec();
    let ranking =
        rank(log, None, &candidates, simplicity.parse().ok(), specificity.parse().ok(), usize::MAX);
    let line = |row: &Row| {
        format!("{} {:.2} {:.2} {:.2}", row.formula, row.score, row.simplicity, row.specificity)
    };
    ranking.unwrap().rows.iter().map(line).collect()
}

#[test]
fn every_published_specificity_matches() {
    let rows = include_str!("scores.tsv").lines().skip(1).collect_vec();
    assert_eq!(rows.len(), 31);
    for row in rows {
        let [formula, names, semantics, specificity, bits, _] =
            row.split('\t').collect_array().unwrap();
        let log = sample(formula, names, semantics.parse().unwrap(), 10);
        let found = table(&log, &[formula], "regular", specificity);
        assert!(found[0].ends_with(&format!(" {bits}")), "{row}: {found:?}");
    }
}

#[test]
fn simplicities_are_as_defined() {
    // The last is of size 15, as the largest in the thesis's tables.
    let candidates = ["X G a", "G a", "!F!a", "G b", "!!!!!!!!!!!!!!a"];
    let lassos = sample("G a", "a,b", Semantics::Lasso, 10);
    let linear = ["G a 0.25 0.21 0.05", "XG a 0.41 0.32 0.08", "!!!!!!!!!!!!!!a inf inf 1.00"];
    assert_eq!(table(&lassos, &candidates, "linear", "bounded-density:5"), linear);
    assert_eq!(table(&lassos, &candidates, "regular", "bounded-count:5")[0], "G a 8.32 1.00 7.32");
    assert_eq!(
        table(&lassos, &candidates, "exponential", "asymptotic-density")[0],
        "G a 2.00 2.00 0.00"
    );

    // Of 4^2 prefixes 4, 8 and 16 are models, so sizes 1 to 4 map onto 1/4 to 1/16.
    let prefixes = sample("G a", "a,b", Semantics::Existential, 2);
    let mapped = ["G a 4.42 2.42 2.00", "a 5.00 2.00 3.00", "XXF a 8.00 4.00 4.00"];
    assert_eq!(table(&prefixes, &["a", "G a", "XXF a"], "mapped", "count"), mapped);
}

#[test]
fn equal_counts_are_ordered_by_size() {
    let log = sample("G(a & b)", "a,b", Semantics::Existential, 2_000);
    let expected = ["G b 4000.00 2000.00 2000.00", "!F!a 4000.00 2000.00 2000.00"];
    assert_eq!(table(&log, &["!F!a", "G b", "b W 0"], "mapped", "count"), expected);
}

#[test]
fn no_two_rows_are_equivalent_and_none_is_lost() {
    for semantics in
        [Semantics::Lasso, Semantics::Existential, Semantics::Universal, Semantics::Complete]
    {
        let log = sample("a U b", "a,b", semantics, 6);
        let candidates = random_candidates(log.alphabet().names(), 150, 8, 3);
        let rows = rank(&log, None, &candidates, None, None, usize::MAX).unwrap().rows;
        let traces = Traces { semantics, steps: Steps::Signals };
        for candidate in &candidates {
            let holds = Judge::new(&log).verdicts(candidate).unwrap().all(|holds| holds);
            let equivalent =
                rows.iter().filter(|row| traces.equivalent(&row.formula, candidate).unwrap());
            assert_eq!(equivalent.count(), usize::from(holds), "{candidate}, {semantics}");
        }
    }
}

#[test]
fn negative_traces_rule_candidates_out() {
    let [log, negatives] =
        ["G(a & b)", "G(a & !b)"].map(|formula| sample(formula, "a,b", Semantics::Lasso, 3));
    let ranking =
        rank(&log, Some(&negatives), &[parse("G a"), parse("F b")], None, None, 5).unwrap();
    assert_eq!(ranking.rows.into_iter().map(|row| row.formula).collect_vec(), [parse("F b")]);
}

#[test]
fn unsuited_functions_are_refused() {
    let log = sample("G a", "a", Semantics::Lasso, 3);
    let error = rank(&log, None, &[], None, Some(Specificity::Count), 5).unwrap_err();
    assert!(error.to_string().contains("use bounded-density:N"));
    assert!(
        ["bounded-density", "bounded-density:0", "count:3"]
            .iter()
            .all(|text| text.parse::<Specificity>().is_err())
    );
}

#[test]
fn rows_without_an_answer_in_the_thesis_get_one() {
    let failed = experiments()
        .filter(|row| matches!(row.thesis, Published::Overflow | Published::Timeout))
        .collect_vec();
    assert_eq!(failed.len(), 6);
    assert!(failed.iter().all(|experiment| experiment.run(200, 0).unwrap().best.is_some()));
}
