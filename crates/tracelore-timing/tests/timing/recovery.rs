//! Learning from a generated system gives that system back.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use tracelore_log::{Log, LogBuilder, Semantics};
use tracelore_timing::{Automaton, BoundRule, Filter, Timing, Trie, TrieOptions};

use crate::{Steps, normal, timed};

/// From, event, to, probability, mean delay. Each delay's σ is a tenth of its mean.
type System = [(usize, &'static str, usize, f64, f64)];

/// `reply` leads to two states, and states 3 and 4 differ only in their delay.
const SERVER: &System = &[
    (0, "request", 1, 0.8, 1000.0),
    (0, "ping", 5, 0.2, 3000.0),
    (1, "hit", 3, 0.7, 100.0),
    (1, "miss", 2, 0.3, 200.0),
    (2, "retry", 2, 0.25, 5000.0),
    (2, "load", 4, 0.75, 800.0),
    (3, "reply", 0, 1.0, 100.0),
    (4, "reply", 0, 1.0, 400.0),
    (5, "reply", 6, 1.0, 100.0),
    (6, "pong", 0, 1.0, 100.0),
];

/// No fixed number of recent events tells which state it is in: `tick` keeps it.
const LAMP: &System = &[
    (0, "tick", 0, 0.6, 100.0),
    (0, "on", 1, 0.4, 300.0),
    (1, "tick", 1, 0.8, 100.0),
    (1, "off", 0, 0.2, 900.0),
];

fn walk(system: &System, rng: &mut Pcg64, mut goes_on: impl FnMut(usize, usize) -> bool) -> Steps {
    let (mut state, mut steps) = (0, Vec::new());
    while goes_on(state, steps.len()) {
        let mut draw: f64 = rng.random();
        let mut leaving = system.iter().filter(|edge| edge.0 == state);
        let &(_, event, to, _, mean) = leaving
            .find(|edge| {
                draw -= edge.3;
                draw < 0.0
            })
            .unwrap();
        steps.push((event, normal(rng, mean, mean / 10.0)));
        state = to;
    }
    steps
}

fn stream(system: &System, seed: u64) -> Log {
    timed(
        [walk(system, &mut Pcg64::seed_from_u64(seed), |_, steps| steps < 30_000)],
        Semantics::Existential,
    )
}

fn is_two_sigma_around([low, high]: [f64; 2], mean: f64) -> bool {
    (low / mean - 0.8).abs() < 0.04 && (high / mean - 1.2).abs() < 0.04
}

/// Whether it is the system, with its start at this state.
fn is_system(automaton: &Automaton, system: &System, start: usize) -> bool {
    let mut states = vec![None; system.iter().map(|edge| edge.0).unique().count()];
    states[0] = Some(start);
    let is_found = |&(from, event, to, probability, mean): &(usize, &str, usize, f64, f64)| {
        automaton
            .edges()
            .iter()
            .find(|edge| Some(edge.from) == states[from] && edge.event == event)
            .is_some_and(|edge| {
                *states[to].get_or_insert(edge.to) == edge.to
                    && (edge.probability / (1.0 - automaton.ends()[edge.from]) - probability).abs()
                        < 0.04
                    && edge.bounds.is_some_and(|bounds| is_two_sigma_around(bounds.range(), mean))
            })
    };
    system.iter().all(is_found)
        && automaton.ends().len() == states.len()
        && automaton.edges().len() == system.len()
}

#[test]
fn the_compact_automaton_of_a_stream_is_the_system() {
    for (system, seed) in [SERVER, LAMP].into_iter().cartesian_product(0..10) {
        let log = stream(system, seed);
        let compact = Timing::learn(&log).unwrap().compact;
        let found = (0..compact.ends().len()).any(|start| is_system(&compact, system, start));
        assert!(found, "seed {seed}: {}", compact.to_dot(log.clock()));
    }
}

#[test]
fn the_compact_automaton_of_cases_is_the_system() {
    for (system, seed) in [SERVER, LAMP].into_iter().cartesian_product(0..10) {
        let (rng, ending) = (&mut Pcg64::seed_from_u64(seed), &mut Pcg64::seed_from_u64(99));
        let case = |_| walk(system, rng, |state, _| state != 0 || ending.random_bool(0.75));
        let log = timed((0..3000).map(case), Semantics::Complete);
        let compact = Automaton::compact(&log, &BoundRule::default());
        assert!(is_system(&compact, system, 0), "seed {seed}: {}", compact.to_dot(log.clock()));
        assert!((compact.ends()[0] - 0.25).abs() < 0.02);
    }
}

#[test]
fn the_trie_has_the_probabilities_and_delays() {
    let log = stream(SERVER, 1);
    let trie =
        Trie::build(&log, &TrieOptions { threshold: 0.0, depth: 3, ..TrieOptions::default() })
            .unwrap();
    let patterns = trie.all_patterns(Filter::default());
    for (first, second) in SERVER
        .iter()
        .cartesian_product(SERVER)
        .filter(|(first, second)| first.2 == second.0 && first.1 != "reply")
    {
        let pattern =
            patterns.iter().find(|pattern| pattern.events == [first.1, second.1]).unwrap();
        assert!(
            (pattern.probability - second.3).abs() < 0.04
                && is_two_sigma_around(pattern.bounds[0], second.4),
            "{pattern:?}"
        );
    }
    let automaton = trie.automaton();
    assert!(automaton.edges().iter().map(|edge| (edge.from, &edge.event)).all_unique());
    let first_steps = automaton.edges().iter().filter(|edge| edge.from == 0);
    assert!((first_steps.map(|edge| edge.share).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn a_few_equal_traces_give_a_chain_and_a_plain_cycle_a_cycle() {
    let chain = Automaton::compact(&Log::from_names([["a", "b", "c"]; 2]), &BoundRule::default());
    assert_eq!(chain.ends(), [0.0, 0.0, 0.0, 1.0]);
    let cycle =
        timed([[("a", 1), ("b", 2), ("a", 1), ("c", 3)].repeat(50)], Semantics::Existential);
    let cycle = Automaton::compact(&cycle, &BoundRule::default());
    assert_eq!((cycle.ends().len(), cycle.edges().len()), (4, 4));
}

#[test]
fn every_shape_of_log_gives_a_model_that_loads_and_predicts() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut signals = LogBuilder::boolean((0..40).map(|bit| format!("p{bit}")));
    let case = signals.new_trace("1", 1);
    for _ in 0..6000 {
        let letter = signals.valuation(&[rng.random::<u64>() >> 24]);
        signals.push(case, letter, None, 1).unwrap();
    }
    let logs = [
        Log::from_names([[""; 0]; 0]),
        Log::from_names([[""; 0]; 3]),
        Log::from_names([["a"]]),
        Log::from_names(
            (0..50).map(|_| (0..200).map(|_| rng.random_range(0..2000).to_string()).collect_vec()),
        ),
        timed([vec![("a", 0)]], Semantics::Existential),
        timed([vec![("a", 0); 5000]], Semantics::Existential),
        timed([vec![("a", i64::MIN), ("b", i64::MAX), ("a", i64::MAX)]], Semantics::Complete),
        signals.finish(Semantics::Existential, false),
    ];
    for log in logs {
        let json = serde_json::to_string(&Timing::learn(&log).unwrap()).unwrap();
        assert!(json.len() < 1 << 20, "{}", json.len());
        let timing: Timing = serde_json::from_str(&json).unwrap();
        let forecaster = timing.predictor.for_schema(log.schema());
        for forecast in log.traces().flat_map(|trace| forecaster.after_each(trace).take(5)) {
            assert!(
                forecast.iter().next().is_none()
                    || (forecast.iter().map(|next| next.probability).sum::<f64>() - 1.0).abs()
                        < 1e-9
            );
        }
    }
}

#[test]
fn threads_do_not_change_the_model() {
    let log = stream(SERVER, 1);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        serde_json::to_string(&pool.install(|| Timing::learn(&log)).unwrap()).unwrap()
    });
    assert!(one == three);
}
