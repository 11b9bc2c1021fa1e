//! Everything against the definitions, on all short traces over `a` and `b`.

use itertools::Itertools;
use num_rational::BigRational;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use tracelore_automata::{
    Dfa, Judge, Machine, Method, Models, Parity, Sampler, Shape, Steps, Traces, Verdict, Word,
    satisfied,
};
use tracelore_log::{Log, LogBuilder, Semantics, Trace};
use tracelore_logic::Formula;

use crate::{holds, names, parse, random_formulas};

const SEMANTICS: [Semantics; 4] =
    [Semantics::Complete, Semantics::Existential, Semantics::Universal, Semantics::Lasso];

/// Bit 0 of a letter is `a`, and bit 1 is `b`.
fn words(steps: Steps, length: usize) -> impl Iterator<Item = Vec<usize>> + Clone {
    std::iter::repeat_n(0..if steps == Steps::Events { 3 } else { 4 }, length)
        .multi_cartesian_product()
}

fn has(formula: &Formula, letter: usize, atom: usize) -> bool {
    letter >> usize::from(formula.atoms()[atom] == "b") & 1 == 1
}

fn evaluate(formula: &Formula, word: &[usize], loop_start: Option<usize>) -> bool {
    formula.holds(word.len(), loop_start, |step, atom| has(formula, word[step], atom))
}

/// Prefixes are tried with all lassos of 4 steps, which is enough for the small formulas here.
fn satisfies(
    formula: &Formula,
    semantics: Semantics,
    steps: Steps,
    word: &[usize],
    stem: usize,
) -> bool {
    let mut continued = words(steps, 4)
        .cartesian_product(0..4)
        .map(|(rest, start)| evaluate(formula, &[word, &rest].concat(), Some(word.len() + start)));
    match semantics {
        Semantics::Complete => evaluate(formula, word, None),
        Semantics::Lasso => evaluate(formula, word, Some(stem)),
        Semantics::Existential => continued.any(|holds| holds),
        Semantics::Universal => continued.all(|holds| holds),
    }
}

fn formulas_for(semantics: Semantics) -> Vec<Formula> {
    match semantics {
        Semantics::Complete | Semantics::Lasso => random_formulas("a,b", 16, 400, 1),
        _ => random_formulas("a,b", 6, 40, 2),
    }
}

#[test]
fn counts_are_those_of_brute_force() {
    for semantics in SEMANTICS {
        let longest =
            if matches!(semantics, Semantics::Complete | Semantics::Lasso) { 4 } else { 2 };
        for (formula, length) in formulas_for(semantics).iter().cartesian_product(1..=longest) {
            let stems = 0..if semantics == Semantics::Lasso { length } else { 1 };
            let all = words(Steps::Signals, length).cartesian_product(stems).collect_vec();
            let models = all
                .iter()
                .filter(|(word, stem)| satisfies(formula, semantics, Steps::Signals, word, *stem))
                .count();
            let count = Models::count(formula, &names("a,b"), semantics, length).unwrap();
            assert_eq!(count.models, models.into(), "{formula}, {semantics} {length}");
            assert_eq!(
                count.density.to_string(),
                BigRational::new(models.into(), all.len().into()).to_string()
            );
        }
    }
}

#[test]
fn probabilities_are_those_of_brute_force() {
    for (semantics, steps) in
        SEMANTICS.into_iter().cartesian_product([Steps::Signals, Steps::Events])
    {
        let chances =
            if steps == Steps::Events { [0.1, 0.2, 0.7, 0.0] } else { [0.24, 0.06, 0.56, 0.14] };
        let shapes = if semantics == Semantics::Lasso {
            [(1, 3), (0, 2), (2, 1)]
        } else {
            [(2, 0), (0, 0), (1, 0)]
        };
        let shapes = shapes.map(|(stem, cycle)| Shape { stem, cycle });
        for formula in formulas_for(semantics) {
            let rates = formula
                .atoms()
                .iter()
                .map(|atom| if atom == "a" { 0.2 } else { 0.7 })
                .collect_vec();
            let found = Models::new(&formula, semantics, steps)
                .unwrap()
                .log2_probabilities(&rates, &shapes);
            for (shape, found) in shapes.iter().zip(found) {
                let models = words(steps, shape.stem + shape.cycle)
                    .filter(|word| satisfies(&formula, semantics, steps, word, shape.stem));
                let expected: f64 = models
                    .map(|word| word.iter().map(|&letter| chances[letter]).product::<f64>())
                    .sum();
                assert!(
                    (found.exp2() - expected).abs() < 1e-12,
                    "{formula}, {semantics} {steps:?} {shape:?}"
                );
            }
        }
    }
}

#[test]
fn machines_give_the_verdicts_of_the_definitions() {
    for (semantics, steps) in
        SEMANTICS[..3].iter().copied().cartesian_product([Steps::Signals, Steps::Events])
    {
        for formula in formulas_for(semantics) {
            let machine = Machine::new(&formula, semantics, steps).unwrap();
            for word in (0..=if semantics == Semantics::Complete { 4 } else { 2 })
                .flat_map(|length| words(steps, length))
            {
                let classes = word
                    .iter()
                    .map(|&letter| machine.class(|atom| has(&formula, letter, atom)))
                    .collect_vec();
                let end = machine.dfa().run(classes.iter().copied());
                let accepted = match semantics {
                    Semantics::Existential => machine.dfa().verdict(end) != Verdict::Broken,
                    _ => machine.dfa().accepts(end),
                };
                assert_eq!(
                    accepted,
                    satisfies(&formula, semantics, steps, &word, 0),
                    "{formula}, {semantics} {word:?}"
                );
                let triggered = machine.is_triggered_by_start()
                    || classes.iter().any(|&class| machine.is_trigger(class));
                assert!(accepted || triggered, "{formula} fails untriggered on {word:?}");
            }
        }
    }
}

#[test]
fn tables_over_explicit_letters_are_minimal() {
    for formula in formulas_for(Semantics::Complete) {
        let dfa = Dfa::of_formula(&formula, 4, |letter, atom| has(&formula, letter, atom)).unwrap();
        let again = Dfa::explore(
            4,
            dfa.run([]),
            |&state, letter| dfa.next(state, letter),
            |&state| dfa.accepts(state),
        );
        assert_eq!(dfa, again.unwrap(), "{formula}");
        for word in words(Steps::Signals, 3) {
            assert_eq!(
                dfa.accepts(dfa.run(word.iter().copied())),
                evaluate(&formula, &word, None),
                "{formula}"
            );
        }
    }
}

#[test]
fn differences_tell_formulas_apart() {
    let formulas = random_formulas("a,b", 7, 600, 3);
    for (semantics, steps) in [Semantics::Complete, Semantics::Lasso]
        .into_iter()
        .cartesian_product([Steps::Signals, Steps::Events])
    {
        let (traces, mut equivalent) = (Traces { semantics, steps }, 0);
        for (first, second) in formulas.iter().tuple_windows() {
            let difference = traces.difference(first, second).unwrap();
            assert_eq!(
                traces.equivalent(first, second).unwrap(),
                difference.is_none(),
                "{first}, {second}"
            );
            if let Some(word) = difference {
                assert_ne!(holds(first, &word), holds(second, &word), "{first}, {second}: {word}");
            } else {
                equivalent += 1;
                let verdict = |formula, (word, stem): &(Vec<usize>, usize)| {
                    satisfies(formula, semantics, steps, word, *stem)
                };
                assert!(words(steps, 4).cartesian_product(0..4).all(|trace| verdict(
                    first, &trace
                ) == verdict(
                    second, &trace
                )));
            }
            let counterexample = traces.counterexample(first, second).unwrap();
            assert_eq!(
                traces.implies(first, second).unwrap(),
                counterexample.is_none(),
                "{first}, {second}"
            );
            assert!(counterexample.is_none_or(|word| holds(first, &word) && !holds(second, &word)));
        }
        assert!(equivalent > 0);
    }
}

#[test]
fn a_stream_owes_a_response_without_breaking_it() {
    let machine =
        Machine::new(&parse("G(a -> F b) & !c W a"), Semantics::Existential, Steps::Events)
            .unwrap();
    let class = |event: char| machine.class(|atom| machine.atoms()[atom].starts_with(event));
    let verdicts = ["ab", "aba", "c"]
        .map(|word| machine.dfa().verdict(machine.dfa().run(word.chars().map(class))));
    assert_eq!(verdicts, [Verdict::Holds, Verdict::Open, Verdict::Broken]);
}

#[test]
fn prefixes_do_not_compose() {
    let streams = Traces { semantics: Semantics::Existential, steps: Steps::Signals };
    assert!(streams.equivalent(&parse("F a"), &parse("1")).unwrap());
    assert!(!streams.satisfiable(&parse("F a & G!a")).unwrap());
    assert!(Parity::new(&parse("GF(a & b)"), Steps::Events).unwrap().example().is_none());

    // After `a`, a step would have to be both `b` and `c`.
    let mut log = Log::from_names([vec!["b", "a"], vec!["c"]]);
    log.set_semantics(Semantics::Existential);
    assert_eq!(satisfied(&parse("G(a -> X b) & G(a -> X c)"), &log).unwrap(), [false, true]);
}

#[test]
fn long_lassos_are_judged_as_the_definition_says() {
    // Few changes, so that values are carried across whole machine words.
    let sampler = Sampler::new(
        &parse("(a U G!a) & G(b -> G b) | G(a | b)"),
        &[],
        Semantics::Lasso,
        150,
        Method::Walk,
    )
    .unwrap();
    let mut rng = Pcg64::seed_from_u64(5);
    let words = (0..20).map(|_| sampler.draw(&mut rng)).collect_vec();
    let log = Word::log(&words, Semantics::Lasso).unwrap();
    for formula in random_formulas("a,b,c", 14, 300, 6) {
        let expected = words.iter().map(|word| holds(&formula, word)).collect_vec();
        assert_eq!(satisfied(&formula, &log).unwrap(), expected, "{formula}");
    }
}

#[test]
fn wide_traces_are_judged_as_the_definition_says() {
    // Nearly every step is another letter, and the formulas' names lie in two machine words.
    let names = (0..70).map(|name| format!("p{name}")).collect_vec();
    let (mut builder, mut rng) = (LogBuilder::boolean(&names), Pcg64::seed_from_u64(7));
    for (line, length) in (1..).zip([0, 1, 63, 64, 65, 128, 200].repeat(3)) {
        let trace = builder.new_trace(&line.to_string(), line);
        for _ in 0..length {
            let letter = builder.valuation(&[rng.random(), rng.random_range(0..64)]);
            builder.push(trace, letter, None, line).unwrap();
        }
    }
    let log = builder.finish(Semantics::Complete, false);
    let judge = Judge::new(&log);
    for formula in random_formulas("p0,p9,p63,p64,p69,absent", 12, 200, 8) {
        let expected = log.traces().map(|trace| formula.holds_on(log.alphabet(), trace));
        assert!(judge.verdicts(&formula).unwrap().eq(expected), "{formula}");
    }
    let response =
        Machine::new(&parse("G(p66 -> F p1)"), Semantics::Complete, Steps::Signals).unwrap();
    let steps = |trace: Trace<'_>| {
        trace.letters().iter().filter(|&&letter| log.alphabet().holds(letter, 66)).count()
    };
    assert!(judge.triggers(&response).eq(log.traces().map(steps)));
}
