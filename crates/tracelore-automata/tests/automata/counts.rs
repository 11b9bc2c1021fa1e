//! Counts that were computed on Spot's automata, and probabilities with closed forms.

use tracelore_automata::{Models, Shape, Steps, asymptotic_density};
use tracelore_log::Semantics::{self, Existential, Lasso, Universal};

use crate::{names, parse};

#[test]
fn every_published_count_matches() {
    let rows: Vec<&str> = include_str!("../data/ltl-counts.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 308);
    for row in rows {
        let cells: Vec<&str> = row.split('\t').collect();
        let (formula, propositions) = (parse(cells[0]), names(cells[1]));
        let columns = [
            (Existential, 10),
            (Universal, 10),
            (Existential, 64),
            (Lasso, 5),
            (Lasso, 10),
            (Lasso, 40),
        ];
        for ((semantics, length), expected) in columns.into_iter().zip(&cells[2..]) {
            let count = Models::count(&formula, &propositions, semantics, length).unwrap();
            assert_eq!(count.models.to_string(), *expected, "{formula}, {semantics} {length}");
        }
        assert_eq!(asymptotic_density(&formula).unwrap().to_string(), cells[8], "{formula}");
    }
}

#[test]
fn long_traces_do_not_underflow() {
    let log2 = |formula, semantics, steps, rates: &[f64], stem, cycle| {
        let models = Models::new(&parse(formula), semantics, steps).unwrap();
        models.log2_probabilities(rates, &[Shape { stem: 3, cycle }, Shape { stem, cycle }])[1]
    };
    let close = |found: f64, expected: f64| {
        assert!((found / expected - 1.0).abs() < 1e-9, "{found} {expected}")
    };
    close(
        log2("G(a -> b)", Existential, Steps::Signals, &[0.1, 0.7], 1_000_000, 0),
        1e6 * 0.97f64.log2(),
    );
    close(
        log2("G(a | b)", Semantics::Complete, Steps::Events, &[0.1, 0.7], 999_999, 0),
        999_999.0 * 0.8f64.log2(),
    );
    close(log2("FG a", Lasso, Steps::Signals, &[0.25], 50_000, 3_000), -6_000.0);
    assert_eq!(log2("G a", Universal, Steps::Signals, &[0.5], 1_000_000, 0), f64::NEG_INFINITY);

    let broken = Models::violating(&parse("F a"), Universal, Steps::Signals).unwrap();
    close(broken.log2_probabilities(&[0.5], &[Shape { stem: 5_000, cycle: 0 }])[0], -5_000.0);
}
