//! The bit-parallel parts against plain evaluation, brute force and automata.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use tracelore_automata::{Method, Sampler, Steps, Traces};
use tracelore_log::Log;
use tracelore_log::Semantics::{self, *};

use crate::background::Background;
use crate::block::Block;
use crate::corpus::Corpus;
use crate::population::Population;
use crate::readable::readable;
use crate::score::Scorer;
use crate::term::{BINARY, Symbol::*, Term, UNARY};
use crate::word::{End, Word};
use crate::{Candidates, Options, rank};

fn names() -> Vec<String> {
    ["a", "b", "c"].map(String::from).to_vec()
}

fn random_term(size: usize, rng: &mut Pcg64Mcg) -> Term {
    if size == 1 {
        return Term::literal(rng.random_range(0..3), true);
    }
    if size == 2 || rng.random_bool(0.4) {
        return random_term(size - 1, rng).under(UNARY[rng.random_range(0..4)]);
    }
    let left = rng.random_range(1..size - 1);
    random_term(left, rng).join(BINARY[rng.random_range(0..6)], &random_term(size - 1 - left, rng))
}

/// Every term of a size over two atoms.
fn all_terms(size: usize) -> Vec<Term> {
    if size == 1 {
        return vec![Term::literal(0, true), Term::literal(1, true)];
    }
    let unary =
        all_terms(size - 1).into_iter().cartesian_product(UNARY).map(|(term, op)| term.under(op));
    let pairs = (1..size - 1)
        .flat_map(|left| all_terms(left).into_iter().cartesian_product(all_terms(size - 1 - left)));
    unary
        .chain(pairs.cartesian_product(BINARY).map(|((left, right), op)| left.join(op, &right)))
        .collect()
}

fn sampled(formula: &str, atoms: usize, semantics: Semantics, traces: usize, length: usize) -> Log {
    let sampler = Sampler::new(
        &formula.parse().unwrap(),
        &names()[..atoms],
        semantics,
        length,
        Method::Uniform,
    )
    .unwrap();
    let rng = &mut Pcg64Mcg::seed_from_u64(1);
    let words = (0..traces).map(|_| sampler.draw(rng)).collect_vec();
    tracelore_automata::Word::log(&words, semantics).unwrap()
}

fn holds(term: &Term, steps: &[u64], loop_start: Option<usize>) -> bool {
    let formula = term.formula(&names());
    let atoms = formula.atoms().iter().map(|name| name.as_bytes()[0] - b'a').collect_vec();
    formula.holds(steps.len(), loop_start, |step, atom| steps[step] >> atoms[atom] & 1 == 1)
}

#[test]
fn blocks_agree_with_plain_evaluation() {
    let rng = &mut Pcg64Mcg::seed_from_u64(1);
    for round in 0..60 {
        let word = |_| {
            let kind = rng.random_range(0..if round % 2 == 0 { 2 } else { 4 });
            let length = rng.random_range(1..=if kind == 0 || round % 3 == 0 { 7 } else { 28 });
            // Sticky steps, so that values must cross from lane to lane.
            let change = |step: &u64| {
                Some(step ^ (u64::from(rng.random_bool(0.2)) << rng.random_range(0..3)))
            };
            let steps = std::iter::successors(Some(round % 8), change).take(length).collect();
            Word {
                steps,
                end: [End::Loop(rng.random_range(0..length)), End::Stop, End::Open, End::Proof]
                    [kind],
            }
        };
        let words = (0..60).map(word).collect_vec();
        let block = Block::pack(&words, 3, 7);
        for size in 1..10 {
            let term = random_term(size, rng);
            let verdicts = block.verdicts(&term);
            for operator in [Next, Eventually, Always] {
                let quick = block.with_values(&term, |rows| {
                    block.first_under(operator, rows, &mut rows.to_vec())
                });
                assert_eq!(quick & block.judged, block.verdicts(&term.clone().under(operator)));
            }
            for (at, word) in words.iter().enumerate() {
                let verdict = verdicts.covers(block.lanes_of(at..at + 1));
                let extension =
                    [&word.steps[..], &[rng.random_range(0..8), rng.random_range(0..8)]].concat();
                let extended = holds(&term, &extension, Some(word.len()));
                let right = match word.end {
                    End::Stop => verdict == holds(&term, &word.steps, None),
                    End::Loop(start) => verdict == holds(&term, &word.steps, Some(start)),
                    End::Open => verdict || !extended,
                    End::Proof => extended || !verdict,
                };
                assert!(right, "{} on {word:?}", term.formula(&names()));
            }
        }
    }
}

#[test]
fn readable_forms_mean_the_same() {
    let rng = &mut Pcg64Mcg::seed_from_u64(2);
    for (round, semantics) in (0..300).cartesian_product([Complete, Lasso]) {
        let term = random_term(2 + round % 9, rng);
        let [before, after] =
            [&term, &readable(&term, semantics == Complete)].map(|term| term.formula(&names()));
        let traces = Traces { semantics, steps: Steps::Signals };
        assert!(traces.equivalent(&before, &after).unwrap(), "{before} became {after}");
    }
    let (a, b) = (Term::literal(0, true), Term::literal(1, true));
    let clumsy = a.join(And, &b.under(Eventually)).under(Not).under(Always);
    assert_eq!(readable(&clumsy, false).formula(&names()).to_string(), "G(a -> G!b)");
}

#[test]
fn the_search_finds_what_scoring_every_formula_finds() {
    let everything = (1..=5).flat_map(all_terms).map(|term| term.formula(&names())).collect_vec();
    let cases = [
        ("G(a -> F b)", Complete),
        ("G(a -> X b)", Existential),
        ("a U (b & X a)", Universal),
        ("FG a & GF!b", Lasso),
        ("G(a <-> X b)", Lasso),
    ];
    for (target, semantics) in cases {
        let log = sampled(target, 2, semantics, 30, 6);
        let best = |candidates| {
            let options = Options { candidates, max_size: Some(5), ..Options::default() };
            rank(&log, None, &options).unwrap().formulas.remove(0)
        };
        let (searched, scored) =
            (best(Candidates::Search), best(Candidates::Given(everything.clone())));
        assert!((searched.bits - scored.bits).abs() < 1e-3, "{searched:?} {scored:?}");
    }
}

#[test]
fn the_population_estimates_what_a_rule_adds() {
    let literal = Term::literal;
    let given = literal(0, true).join(Implies, &literal(1, true)).under(Always);
    let added = literal(1, true).join(Implies, &literal(2, true).under(Next)).under(Always);
    let implied = literal(0, true).join(Implies, &literal(2, true).under(Next)).under(Always);
    for (semantics, length) in [(Lasso, 6), (Complete, 8), (Existential, 500)] {
        let log = sampled("G(a -> b) & G(b -> X c)", 3, semantics, 100, length);
        let scorer = Scorer::new(&log, None);
        let corpus = Corpus::new(&log, &scorer.frequencies, &[0, 1, 2]);
        let saved =
            |term: &Term| scorer.saved(&term.formula(&names()), Background::Uniform).unwrap();
        let mut population = Population::new(&corpus, Background::Uniform);
        population.impose(&given);
        let exact = saved(&given.clone().join(And, &added)) - saved(&given);
        let estimate = population.estimate(&added).bits;
        assert!((estimate / exact - 1.0).abs() < 0.15, "{semantics}: {estimate} for {exact}");
        population.impose(&added);
        assert_eq!(population.estimate(&implied).bits, 0.0);
    }
}
