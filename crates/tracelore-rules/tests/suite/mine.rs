use std::collections::BTreeMap;

use itertools::Itertools;
use rand::prelude::*;
use rand_pcg::Pcg64Mcg;
use tracelore_automata::{Machine, State, Steps, Verdict, Watch};
use tracelore_log::{Log, LogBuilder, Semantics};
use tracelore_logic::{Binary, Formula, Unary};
use tracelore_rules::{MineError, MineOptions, Mined, Query, library, mine};

use crate::plain::violations;

const EVERYTHING: MineOptions = MineOptions { min_confidence: 0.0, keep_vacuous: true };

fn mined(log: &Log, template: &str, options: MineOptions) -> Vec<Mined> {
    mine(log, &Query::parse(template, &[], log.schema()).unwrap(), options).unwrap()
}

fn log_of(traces: &[&str], semantics: Semantics) -> Log {
    let mut log = Log::from_names(traces.iter().map(|trace| trace.split(' ')));
    log.set_semantics(semantics);
    log
}

fn random_template(size: usize, random: &mut Pcg64Mcg) -> Formula {
    use {Binary::*, Unary::*};
    match size {
        1 => Formula::atom(*["x", "y", "z", "x", "y", "A constant"].choose(random).unwrap()),
        _ if size == 2 || random.random_bool(0.5) => random_template(size - 1, random)
            .unary(*[Not, Next, Eventually, Always].choose(random).unwrap()),
        _ => {
            let left = random.random_range(1..size - 1);
            let operator = *[And, Or, Implies, Iff, Until, WeakUntil, Release, StrongRelease]
                .choose(random)
                .unwrap();
            random_template(left, random)
                .binary(operator, &random_template(size - 1 - left, random))
        }
    }
}

fn random_log(is_boolean: bool, traces: u64, longest: usize, random: &mut Pcg64Mcg) -> Log {
    let names = ["A constant", "b", "c", "d", "e"];
    let mut builder = if is_boolean { LogBuilder::boolean(names) } else { LogBuilder::default() };
    for line in 1..=traces {
        let trace = builder.new_trace(&line.to_string(), line);
        for _ in 0..random.random_range(0..=longest) {
            let letter = match is_boolean {
                true => {
                    builder.valuation(&[random.random_range(0..32) & random.random_range(0..32)])
                }
                false => builder.event(names.choose(random).unwrap()),
            };
            builder.push(trace, letter, None, line).unwrap();
        }
    }
    builder.finish(Semantics::Complete, false)
}

#[test]
fn every_binding_agrees_with_the_plain_evaluator() {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let random_templates = (0..300)
        .map(|round| random_template(1 + round % 10, &mut random).to_string())
        .collect_vec();
    let named = library()
        .iter()
        .flat_map(|template| [template.name().to_owned(), template.name().to_owned()]);
    for (round, template) in random_templates.into_iter().chain(named).enumerate() {
        let log = random_log(round % 3 == 0, 12, 6, &mut random);
        let all = mined(&log, &template, EVERYTHING);
        let query = Query::parse(&template, &[], log.schema()).unwrap();
        let free = log
            .alphabet()
            .names()
            .iter()
            .filter(|name| !query.constants().contains(name.as_str()))
            .count();
        assert_eq!(
            all.iter().map(|found| found.binding.values().collect_vec()).unique().count(),
            (0..free).permutations(query.variables().count()).count()
        );
        for found in &all {
            assert_eq!(
                found.violations,
                violations(&found.formula, &log),
                "{template} as {}",
                found.formula
            );
            let first = log.traces().find(|&trace| !found.formula.holds_on(log.alphabet(), trace));
            assert_eq!(
                found.counterexample.as_ref().map(|at| &*at.case),
                first.map(|trace| trace.case())
            );
        }
        for min_confidence in [0.6, 1.0] {
            let expected = all.iter().filter(|found| {
                found.confidence >= min_confidence && found.support + found.violations > 0
            });
            assert_eq!(
                mined(&log, &template, MineOptions { min_confidence, keep_vacuous: false }),
                expected.cloned().collect_vec(),
                "{template}"
            );
        }
    }
}

/// Support, violations and open obligations, from a run over every step.
fn watched(formula: &Formula, log: &Log) -> (u64, u64, u64) {
    let alphabet = log.alphabet();
    let machine = Machine::new(formula, Semantics::Existential, Steps::of(alphabet)).unwrap();
    let (mut support, mut violations, mut open) = (0, 0, 0);
    for trace in log.traces() {
        let (mut watch, mut pending, mut longest, before) =
            (Watch::default(), Vec::new(), None, violations);
        for (position, &letter) in trace.letters().iter().enumerate() {
            let holds = |atom: usize| alphabet.true_names(letter).contains(&*formula.atoms()[atom]);
            let step = watch.step(&machine, machine.class(holds));
            pending.extend(step.triggered.then_some(position));
            let judged = pending.drain(..pending.len() - watch.pending as usize).collect_vec();
            longest = longest
                .max(judged.iter().rev().take(step.met as usize).map(|at| position - at).max());
            (support, violations) =
                (support + u64::from(step.met), violations + u64::from(step.broken));
        }
        let by_start = machine.is_triggered_by_start();
        if watch.is_open(&machine) {
            pending.extend((by_start && !trace.is_empty()).then_some(0));
            violations +=
                pending.iter().filter(|&at| Some(trace.len() - 1 - at) > longest).count() as u64;
            open += pending.len() as u64;
        } else {
            let can_fail = machine.dfa().verdict(State::START) != Verdict::Settled;
            support +=
                pending.len() as u64 + u64::from(by_start && can_fail && violations == before);
        }
    }
    (support, violations, open)
}

#[test]
fn streams_agree_with_a_run_over_every_step() {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    let responses = [
        "G(x -> F y)",
        "G(x -> XF(y & XF z))",
        "G((x | y) -> F z)",
        "G(!x -> F y)",
        "G(x -> F(y & X y))",
        "!y W x",
    ];
    let others =
        (0..120).map(|round| random_template(3 + round % 8, &mut random).to_string()).collect_vec();
    let templates = responses.into_iter().chain(others.iter().map(String::as_str));
    for (template, is_boolean) in templates.cartesian_product([false, true]) {
        let mut log = random_log(
            is_boolean,
            3,
            if responses.contains(&template) { 2_000 } else { 60 },
            &mut random,
        );
        log.set_semantics(Semantics::Existential);
        let all = mined(&log, template, EVERYTHING);
        for found in all.iter().take(20) {
            let open = found.open.map_or(0, |open| open.count);
            assert_eq!(
                (found.support, found.violations, open),
                watched(&found.formula, &log),
                "{}",
                found.formula
            );
        }
        let row = |found: Mined| (found.formula.to_string(), found.support, found.violations);
        let likely = all.into_iter().filter(|found| found.confidence >= 0.7).map(row).collect_vec();
        let pruned = mined(&log, template, MineOptions { min_confidence: 0.7, ..EVERYTHING });
        assert_eq!(pruned.into_iter().map(row).collect_vec(), likely);
    }
}

#[test]
fn support_counts_the_traces_that_trigger() {
    let log = log_of(&["a b", "a c b", "b", "c", "a"], Semantics::Complete);
    let evidence = |template| {
        mined(&log, template, EVERYTHING)
            .iter()
            .map(|found| (found.support, found.violations))
            .exactly_one()
            .ok()
            .unwrap()
    };
    assert_eq!(evidence(r#"G("a" -> F "b")"#), (2, 1));
    assert_eq!(evidence(r#"!"b" W "a""#), (2, 1));
    assert_eq!(evidence(r#"F "c""#), (2, 3));
    assert_eq!(evidence(r#"G(("a" & X "c") -> F "b")"#), (1, 0));
    assert_eq!(evidence(r#"G(("b" & X "a") -> F "c")"#), (0, 0));
    assert_eq!(evidence(r#"G!("a" & "b")"#), (0, 0));
}

#[test]
fn on_a_stream_only_an_overdue_obligation_counts_against_a_response() {
    let log = log_of(&["boot req x ack req req ack x req x"], Semantics::Existential);
    let found = mined(&log, "G(req -> F y)", EVERYTHING);
    let evidence = |reply: &str| {
        let found = found.iter().find(|found| found.binding["y"] == reply).unwrap();
        (found.support, found.violations, found.open.map(|open| (open.count, open.age)))
    };
    assert_eq!(evidence("ack"), (3, 0, Some((1, 1.0))));
    assert_eq!(evidence("boot"), (0, 4, Some((4, 8.0))));
}

#[test]
fn names_are_variables_unless_quoted_or_in_the_log() {
    let log = log_of(&["a b x Fail"], Semantics::Complete);
    let variables =
        |template| Query::parse(template, &[], log.schema()).unwrap().variables().join("");
    assert_eq!(
        ["G(a -> F y)", "G(a -> F b)", "G(Fail -> F x)", r#"G("x" -> F p)"#].map(variables),
        ["y", "ab", "x", "p"]
    );
    assert!(
        Query::parse("respnse", &[], log.schema()).unwrap_err().to_string().contains("`Response`")
    );
}

#[test]
fn too_wide_a_search_is_refused() {
    let log = Log::from_names([(0..1_000).map(|event| event.to_string())]);
    let query = Query::parse("G(x -> F(y & F z))", &[], log.schema()).unwrap();
    assert!(matches!(
        mine(&log, &query, MineOptions::default()),
        Err(MineError::TooManyBindings { .. })
    ));
}

#[test]
fn real_data_texada_suite() {
    let root =
        std::env::var("TRACELORE_SHARED").expect("TRACELORE_SHARED names the reference folder");
    let cases = std::fs::read_to_string(format!("{root}/expected/texada/expected.tsv")).unwrap();
    let (mut expected, mut found) = (BTreeMap::new(), BTreeMap::new());
    for (file, template, bindings) in
        cases.lines().skip(1).map(|line| line.split('\t').collect_tuple().unwrap())
    {
        let log = crate::learn::real(&format!("expected/texada/{file}"));
        let instances =
            mined(&log, template, MineOptions { keep_vacuous: true, ..MineOptions::default() });
        let shown = |instance: &Mined| {
            instance.binding.iter().map(|(variable, name)| format!("{variable}={name}")).join(",")
        };
        found.insert(file, instances.iter().map(shown).sorted().join(" "));
        expected.insert(file, bindings.split(' ').sorted().join(" "));
    }
    assert_eq!((found.len(), found), (12, expected));
}
