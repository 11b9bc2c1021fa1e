//! Samplers draw models, and the uniform one draws each equally often.

use itertools::Itertools;
use rand::SeedableRng;
use rand_pcg::Pcg64;
use tracelore_automata::{Method, Models, SampleError, Sampler, Shape, Steps, Word, satisfied};
use tracelore_log::Semantics::{self, Complete, Existential, Lasso, Universal};

use crate::{names, parse, random_formulas};

fn draw(
    formula: &str,
    semantics: Semantics,
    length: usize,
    method: Method,
    count: usize,
) -> Vec<Word> {
    let sampler = Sampler::new(&parse(formula), &names("a,b"), semantics, length, method).unwrap();
    let mut rng = Pcg64::seed_from_u64(7);
    (0..count).map(|_| sampler.draw(&mut rng)).collect()
}

/// Pearson's statistic against all shapes, and all models of a shape, being equally likely, in
/// standard deviations from its mean.
fn surprise(formula: &str, semantics: Semantics, length: usize, method: Method) -> f64 {
    const DRAWS: usize = 40_000;
    let shapes: Vec<Shape> = match semantics {
        Lasso => (0..length)
            .cartesian_product(1..=length)
            .map(|(stem, cycle)| Shape { stem, cycle })
            .collect(),
        _ => vec![Shape { stem: length, cycle: 0 }],
    };
    let shares = Models::new(&parse(formula), semantics, Steps::Signals)
        .unwrap()
        .log2_probabilities(&[0.5; 2], &shapes);
    let models = shapes
        .iter()
        .zip(shares)
        .map(|(shape, share)| (share + 2.0 * (shape.stem + shape.cycle) as f64).exp2());
    let models = models.collect_vec();
    let possible = models.iter().filter(|&&models| models > 0.0).count() as f64;
    let seen = draw(formula, semantics, length, method, DRAWS).into_iter().counts();
    let term = |(word, &count): (&Word, &usize)| {
        let stem = word.loop_start().unwrap_or(word.len());
        let shape = shapes
            .iter()
            .position(|&shape| shape == Shape { stem, cycle: word.len() - stem })
            .unwrap();
        (count * count) as f64 / (DRAWS as f64 / possible / models[shape])
    };
    let (statistic, freedom) =
        (seen.iter().map(term).sum::<f64>() - DRAWS as f64, models.iter().sum::<f64>() - 1.0);
    (statistic - freedom) / (2.0 * freedom).sqrt()
}

#[test]
fn the_uniform_sampler_passes_a_chi_square_test() {
    let cases = [
        ("G(a -> F b)", Complete, 4),
        ("G(a -> X b)", Existential, 5),
        ("a U b", Universal, 4),
        ("G(a -> F b)", Lasso, 3),
        ("GF a & GF(!a & X b)", Lasso, 3),
        ("a U G(b <-> X a)", Lasso, 3),
    ];
    for (formula, semantics, length) in cases {
        let surprise = surprise(formula, semantics, length, Method::Uniform);
        assert!(surprise.abs() < 3.5, "{formula}: {surprise}");
    }
    assert!(surprise("a U b", Universal, 4, Method::Walk) > 100.0);
}

#[test]
fn every_sample_is_a_model() {
    let (mut rng, mut sampled) = (Pcg64::seed_from_u64(1), 0);
    for formula in random_formulas("a,b,c", 14, 200, 4) {
        for (semantics, method) in [Complete, Existential, Universal, Lasso]
            .into_iter()
            .cartesian_product([Method::Uniform, Method::Walk])
        {
            let Ok(sampler) = Sampler::new(&formula, &names("c,d"), semantics, 6, method) else {
                continue;
            };
            let log =
                Word::log(&Vec::from_iter((0..10).map(|_| sampler.draw(&mut rng))), semantics)
                    .unwrap();
            assert_eq!(
                satisfied(&formula, &log).unwrap(),
                [true; 10],
                "{formula}, {semantics} {method:?}"
            );
            sampled += 1;
        }
    }
    assert!(sampled > 1_200);
}

#[test]
fn rare_models_of_long_traces_are_found() {
    let word = &draw("G(a & !b) | X G(b & !a)", Complete, 20_000, Method::Uniform, 1)[0];
    assert!((2..word.len()).all(|step| word.step(step) == word.step(1)));
}

#[test]
fn a_lack_of_models_is_explained() {
    for method in [Method::Uniform, Method::Walk] {
        let error =
            |formula, semantics| Sampler::new(&parse(formula), &[], semantics, 2, method).err();
        for semantics in [Complete, Existential, Universal, Lasso] {
            assert_eq!(error("F a & G!a", semantics), Some(SampleError::Unsatisfiable));
        }
        assert_eq!(error("G a", Universal), Some(SampleError::NoGoodPrefix));
        assert_eq!(error("XX a", Universal), Some(SampleError::NoneOfLength(2)));
    }
}
