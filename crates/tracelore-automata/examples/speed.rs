//! Times the library's constructions on seeded random formulas. Run it with `--release`.

use std::{hint::black_box, time::Instant};

use itertools::Itertools;
use rand::SeedableRng;
use tracelore_automata::{Machine, Models, Parity, RandomFormulas, Shape, Steps, Traces};
use tracelore_log::Semantics::{Complete, Existential, Lasso};
use tracelore_logic::Formula;

/// Prints the mean time of the best of many rounds, which other load disturbs least.
fn time<T>(what: &str, formulas: &[Formula], work: impl Fn(&Formula) -> T) {
    let batch = |batch: &[Formula]| {
        let round = |_| {
            let start = Instant::now();
            batch.iter().for_each(|formula| drop(black_box(work(formula))));
            start.elapsed().as_secs_f64()
        };
        (0..5).map(round).fold(f64::INFINITY, f64::min)
    };
    let seconds: f64 = formulas.chunks(10).map(batch).sum();
    println!("| {what} | {:.1} µs |", seconds * 1e6 / formulas.len() as f64);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let propositions = &["a", "b", "c"].map(String::from);
    let source =
        RandomFormulas { propositions, sizes: 10..=10, binary: RandomFormulas::ALL_BINARY };
    let formulas = source.distinct(1_000, &mut rand_pcg::Pcg64::seed_from_u64(1));
    let templates = ["G(a -> F b)", "!b W a", "G(a -> X(!a U b))", "G(a -> X b)", "F a <-> F b"];
    let templates: Vec<Formula> =
        templates.iter().cycle().take(100).map(|text| text.parse()).try_collect()?;
    let lassos =
        (0..10).cartesian_product(1..=10).map(|(stem, cycle)| Shape { stem, cycle }).collect_vec();
    let weigh = |formula: &Formula, semantics, shapes: &[Shape]| {
        Models::new(formula, semantics, Steps::Signals)
            .map(|models| models.log2_probabilities(&[0.3; 3], shapes))
    };
    let finite = |stem| [Shape { stem, cycle: 0 }];

    println!("| One formula of size 10 over 3 propositions | Time |\n|---|---|");
    time("parity automaton", &formulas, |formula| Parity::new(formula, Steps::Signals));
    time("probability, 100 shapes of lassos", &formulas, |formula| weigh(formula, Lasso, &lassos));
    time("probability, complete, 10 steps", &formulas, |formula| {
        weigh(formula, Complete, &finite(10))
    });
    time("probability, existential, 10 steps", &formulas, |formula| {
        weigh(formula, Existential, &finite(10))
    });
    time("probability, existential, 1,000,000 steps", &formulas, |formula| {
        weigh(formula, Existential, &finite(1_000_000))
    });
    let traces = Traces { semantics: Lasso, steps: Steps::Signals };
    time("equivalence to a pattern, lassos", &formulas, |formula| {
        traces.equivalent(formula, &templates[0])
    });
    time("a Declare template's machine", &templates, Machine::for_events);
    Ok(())
}
