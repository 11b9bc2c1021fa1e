//! Logs that follow known rules and are otherwise random.

use itertools::Itertools;
use rand::{prelude::*, seq::index};
use rand_pcg::Pcg64Mcg;
use tracelore_automata::{Machine, State, Verdict, Watch};
use tracelore_log::{Log, LogBuilder, Semantics, Time};
use tracelore_logic::Formula;
use tracelore_rules::{Deadline, Instance, Template, learn};

use crate::plain::{COMPLETE, follows};

const DECLARE: [&str; 14] = [
    "Response",
    "Precedence",
    "Succession",
    "Chain Response",
    "Chain Precedence",
    "Alternate Response",
    "Alternate Precedence",
    "Responded Existence",
    "Co-Existence",
    "Not Co-Existence",
    "Not Succession",
    "Existence",
    "Absence2",
    "Exactly1",
];

const BEYOND_DECLARE: [&str; 10] = [
    "G((x & F z) -> (!y U z))",
    "G(x -> (!y W z))",
    "G(x -> F(y | z))",
    "G(x -> (!z U y))",
    "G(x -> F(y & F z))",
    "F z -> (!z U (x & (!z U y)))",
    "G(z -> G(x -> F y))",
    "(!z W x) & G(y -> (!z W x))",
    "G(x -> X(y | z))",
    "(F x & F y) -> F z",
];

fn texts(rules: &[tracelore_rules::Rule]) -> String {
    rules.iter().map(|rule| format!("{} ({} bits)", rule.text, rule.bits)).join("\n")
}

fn name(event: usize) -> String {
    format!("e{event}")
}

/// Walks at random among the events that break no rule, and stops when nothing is owed.
pub fn generate(
    rules: &[Formula],
    types: usize,
    traces: usize,
    random: &mut Pcg64Mcg,
) -> Vec<Vec<String>> {
    let machines = rules.iter().map(|rule| Machine::for_events(rule).unwrap()).collect_vec();
    let classes = |machine: &Machine| {
        (0..types)
            .map(|event| machine.class(|atom| machine.atoms()[atom] == name(event)))
            .collect_vec()
    };
    let machines = machines.iter().map(|machine| (machine.dfa(), classes(machine))).collect_vec();
    let mut attempt = || {
        let (mut states, mut trace) = (vec![State::START; machines.len()], Vec::new());
        let length = random.random_range(10..=30);
        while trace.len() < length
            || !machines.iter().zip(&states).all(|((dfa, _), &state)| dfa.accepts(state))
        {
            let after = |event: usize| {
                machines.iter().zip(&states).map(move |((dfa, classes), &state)| {
                    (dfa, state, dfa.next(state, classes[event]))
                })
            };
            let allowed = (0..types)
                .filter(|&event| {
                    after(event).all(|(dfa, _, next)| dfa.verdict(next) != Verdict::Broken)
                })
                .collect_vec();
            // Past its length, a trace hurries to pay what it owes.
            let pays = |event: usize| {
                trace.len() >= length
                    && after(event).any(|(dfa, state, next)| !dfa.accepts(state) && next != state)
            };
            let event = *allowed
                .choose_weighted(random, |&event| if pays(event) { 8 } else { 1 })
                .ok()
                .filter(|_| trace.len() < 100)?;
            states = after(event).map(|(.., next)| next).collect();
            trace.push(name(event));
        }
        Some(trace)
    };
    std::iter::repeat_with(&mut attempt).flatten().take(traces).collect()
}

fn plant(random: &mut Pcg64Mcg) -> Vec<Formula> {
    let mut events = index::sample(random, 30, 20).into_iter().map(name);
    let mut rule = || {
        let template = Template::named(DECLARE.choose(random).unwrap()).unwrap();
        let arity = template.variables().len();
        Instance::new(template, events.by_ref().take(arity)).formula()
    };
    std::iter::repeat_with(&mut rule).take(10).collect()
}

fn corrupt(traces: &mut [Vec<String>], share: f64, random: &mut Pcg64Mcg) {
    for trace in traces.iter_mut().take((share * 200.0) as usize) {
        for _ in 0..3 {
            let (a, b) = (random.random_range(0..trace.len()), random.random_range(0..trace.len()));
            match random.random_range(0..3) {
                0 => trace.swap(a, b),
                1 => drop(trace.remove(a)),
                _ => trace.insert(a, name(random.random_range(0..30))),
            }
        }
    }
}

fn learned(traces: &[Vec<String>]) -> Vec<Formula> {
    learn(&Log::from_names(traces), 0.1)
        .unwrap()
        .rules
        .into_iter()
        .map(|rule| rule.formula.unwrap())
        .collect()
}

fn is_recovered(rule: &Formula, found: &[Formula]) -> bool {
    let related = found
        .iter()
        .flat_map(Formula::conjuncts)
        .filter(|part| part.atoms().iter().any(|atom| rule.atoms().contains(atom)));
    COMPLETE.implies(&Formula::all(related.take(8)), rule).unwrap()
}

fn mean_recovered(corrupted: f64) -> f64 {
    let recovered = |seed| {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let rules = plant(&mut random);
        let mut traces = generate(&rules, 30, 200, &mut random);
        corrupt(&mut traces, corrupted, &mut random);
        let found = learned(&traces);
        let missed = rules.iter().filter(|rule| !is_recovered(rule, &found)).collect_vec();
        println!("seed {seed}: {} rules, missed {}", found.len(), missed.iter().join("; "));
        10 - missed.len()
    };
    let mean = (0..10).map(recovered).sum::<usize>() as f64 / 10.0;
    println!("recovered {mean} of 10 with {corrupted} of the traces corrupted");
    mean
}

#[test]
fn planted_rules_come_back() {
    assert!(mean_recovered(0.0) >= 9.0);
}

#[test]
fn planted_rules_come_back_from_corrupted_logs() {
    assert!(mean_recovered(0.02) >= 8.0);
}

#[test]
fn planted_rules_about_three_events_come_back() {
    // Among many more types, 200 random traces hardly ever exercise some of these rules.
    for (types, least) in [(6, 9), (8, 9), (12, 8), (20, 6)] {
        let is_found = |&(seed, template): &(u64, &str)| {
            let mut random = Pcg64Mcg::seed_from_u64(seed);
            let events = index::sample(&mut random, types, 3);
            let rule = template
                .parse::<Formula>()
                .unwrap()
                .substitute(|atom| Formula::atom(name(events.index(atom))));
            let found = learned(&generate(std::slice::from_ref(&rule), types, 200, &mut random));
            let is_found = follows(&rule, &found.iter().collect_vec(), 1);
            println!("{is_found} {rule}: {}", found.iter().join("; "));
            is_found
        };
        let found = (0..).zip(BEYOND_DECLARE).filter(is_found).count();
        println!("recovered {found} of 10 among {types} event types");
        assert!(found >= least);
    }
}

#[test]
fn shuffled_logs_have_no_ordering_rule() {
    for seed in 0..8 {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut traces = generate(&plant(&mut random), 30, 200, &mut random);
        traces.iter_mut().for_each(|trace| trace.shuffle(&mut random));
        assert_no_ordering_rule(&traces);
    }
}

pub fn assert_no_ordering_rule(traces: &[Vec<String>]) {
    for formula in learned(traces).iter().flat_map(Formula::conjuncts) {
        let machine = Machine::for_events(&formula).unwrap();
        let (dfa, letters) = (machine.dfa(), 0..machine.dfa().letter_count());
        let commutes = |state| {
            letters
                .clone()
                .tuple_combinations()
                .all(|(a, b)| dfa.next(dfa.next(state, a), b) == dfa.next(dfa.next(state, b), a))
        };
        assert!(dfa.states().all(commutes), "{formula}");
    }
}

#[test]
fn five_traces_give_rules_and_say_which_are_thin() {
    let traces = [
        "open read close",
        "open read read close",
        "open write close",
        "open close",
        "open read write close",
    ];
    let rules = learn(&Log::from_names(traces.map(|trace| trace.split(' '))), 0.1).unwrap().rules;
    assert!(rules.iter().any(|rule| rule.is_thin()) && rules.len() <= 10);
    assert!(
        is_recovered(
            &"open".parse().unwrap(),
            &rules.iter().filter_map(|rule| rule.formula.clone()).collect_vec()
        ),
        "{}",
        texts(&rules)
    );
    assert!(rules.iter().all(|rule| rule.violations == 0));
}

/// Requests overlap, and each is answered 3 to 9 ticks later, among noise.
fn requests(timed: bool) -> Log {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    let mut events = (0..20_000).map(|time| (time, name(random.random_range(0..12)))).collect_vec();
    for _ in 0..300 {
        let time = random.random_range(0..19_900);
        events.extend([
            (time, "request".into()),
            (time + random.random_range(3..=9), "reply".into()),
        ]);
    }
    events.push((20_001, "request".into()));
    events.sort_by_key(|event| event.0);
    let mut builder = LogBuilder::default();
    let stream = builder.new_trace("stream", 1);
    for (ticks, event) in events {
        let letter = builder.event(&event);
        builder.push(stream, letter, timed.then_some(Time { ticks, decimals: 0 }), 1).unwrap();
    }
    builder.finish(Semantics::Existential, false)
}

#[test]
fn a_response_on_a_stream_gets_its_deadline() {
    let response: Formula = "G(request -> F reply)".parse().unwrap();
    for timed in [true, false] {
        let log = requests(timed);
        let rules = learn(&log, 0.1).unwrap().rules;
        let rule = rules
            .iter()
            .find(|rule| rule.formula.as_ref() == Some(&response))
            .unwrap_or_else(|| panic!("{}", texts(&rules)));
        assert_eq!((rule.triggers, rule.violations), (301, 0));
        assert!(matches!(
            (timed, rule.deadline.unwrap()),
            (true, Deadline::Time(9.0)) | (false, Deadline::Steps(9..=14))
        ));
        assert!(rules.len() <= 3, "{}", texts(&rules));

        for rule in rules.iter().filter(|rule| rule.deadline.is_none()) {
            let machine = Machine::for_events(rule.formula.as_ref().unwrap()).unwrap();
            let (classes, mut watch) = (machine.classes(log.alphabet()), Watch::default());
            let broken = log
                .letters()
                .iter()
                .map(|letter| u64::from(watch.step(&machine, classes[letter.index()]).broken));
            assert_eq!(rule.violations, broken.sum::<u64>(), "{}", rule.text);
        }
    }
}
