//! What must be true of every learned list.

use itertools::Itertools;
use rand::prelude::*;
use rand_pcg::Pcg64Mcg;
use tracelore_log::Log;
use tracelore_logic::Formula;
use tracelore_rules::{Rule, learn};

use crate::plain::{follows, holds_on, violations};
use crate::planted::assert_no_ordering_rule;

fn checked_rules(log: &Log) -> Vec<Rule> {
    let rules = learn(log, 0.1).unwrap().rules;
    for rule in &rules {
        assert_eq!(
            rule.violations,
            violations(rule.formula.as_ref().unwrap(), log),
            "{}",
            rule.text
        );
        assert!(rule.triggers > 0 && 10 * rule.violations <= rule.triggers, "{rule:?}");
    }
    assert!(rules.is_sorted_by(|a, b| a.bits >= b.bits));
    rules
}

fn assert_independent(rules: &[Rule]) {
    let laws = rules
        .iter()
        .filter(|rule| rule.violations == 0)
        .filter_map(|rule| rule.formula.as_ref())
        .collect_vec();
    for law in &laws {
        let others = laws.iter().copied().filter(|other| other != law).collect_vec();
        assert!(!follows(law, &others, 2), "{law}");
    }
}

/// Runs of a small random machine, some of them empty and a few with a wrong event.
fn random_log(seed: u64) -> Vec<Vec<String>> {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let (states, types) = (random.random_range(3..10), random.random_range(1..9));
    let edges = |from: usize| {
        (0..2)
            .map(|_| {
                (
                    random.random_range(0..types),
                    random.random_range(from.saturating_sub(1)..=states.min(from + 3)),
                )
            })
            .collect_vec()
    };
    let machine = (0..states).map(edges).collect_vec();
    let count = *[1, 5, 40, 200].choose(&mut random).unwrap();
    let trace = |_| {
        let (mut state, mut trace) =
            (if random.random_bool(0.01) { states } else { 0 }, Vec::new());
        while state < states && trace.len() < 25 {
            let (event, next) = *machine[state].choose(&mut random).unwrap();
            trace.push(format!(
                "e{}",
                if random.random_bool(0.004) { random.random_range(0..types) } else { event }
            ));
            state = next;
        }
        trace
    };
    (0..count).map(trace).collect()
}

#[test]
fn counts_are_exact_and_no_law_is_implied() {
    let mut total = 0;
    for seed in 0..60 {
        let rules = checked_rules(&Log::from_names(random_log(seed)));
        assert_independent(&rules);
        total += rules.len();
    }
    assert!(total > 200, "{total}");
}

#[test]
fn threads_do_not_change_the_rules() {
    for log in (0..8).map(|seed| Log::from_names(random_log(seed))) {
        let with = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| learn(&log, 0.1).unwrap())
        };
        assert_eq!(with(1), with(3));
    }
}

#[test]
fn no_tolerance_means_no_exceptions() {
    let rules = (0..10)
        .flat_map(|seed| learn(&Log::from_names(random_log(seed)), 0.0).unwrap().rules)
        .collect_vec();
    assert!(!rules.is_empty() && rules.iter().all(|rule| rule.violations == 0));
}

#[test]
fn a_short_example_follows_its_rule() {
    let rules =
        (0..10).flat_map(|seed| learn(&Log::from_names(random_log(seed)), 0.1).unwrap().rules);
    let examples = rules
        .filter_map(|rule| rule.formula.zip(rule.example))
        .filter(|(_, example)| example.events.len() < 14)
        .collect_vec();
    assert!(examples.len() > 10);
    // A line about several events shows the first of them.
    assert!(
        examples
            .iter()
            .all(|(formula, example)| holds_on(&formula.conjuncts()[0], &example.events))
    );
}

pub fn real(path: &str) -> Log {
    let root =
        std::env::var("TRACELORE_SHARED").expect("TRACELORE_SHARED names the reference folder");
    tracelore_read::read(&[format!("{root}/{path}").into()], &Default::default()).unwrap().log
}

#[test]
fn real_data_sepsis() {
    let log = real("data/process/sepsis.csv");
    let rules = checked_rules(&log);
    assert_eq!(rules, learn(&real("data/process/sepsis.xes.gz"), 0.1).unwrap().rules);
    assert!(rules.len() <= 40);
    assert_independent(&rules);
    let laws = rules
        .iter()
        .filter(|rule| rule.violations == 0)
        .filter_map(|rule| rule.formula.as_ref())
        .collect_vec();
    for known in [
        r#"F "ER Registration" & G("ER Registration" -> !XF "ER Registration")"#,
        r#"!"IV Antibiotics" W "ER Sepsis Triage""#,
    ] {
        assert!(follows(&known.parse::<Formula>().unwrap(), &laws, 2), "{known}");
    }
}

#[test]
fn real_data_other_logs() {
    for path in [
        "process/bpi2012.xes.gz",
        "process/helpdesk.xes.gz",
        "hdfs/train.txt",
        "lpr/train.txt.gz",
        "adfa/train.txt.gz",
    ] {
        let rules = checked_rules(&real(&format!("data/{path}")));
        assert!((5..=60).contains(&rules.len()), "{path}: {}", rules.len());
        assert_independent(&rules);
    }
}

#[test]
fn real_data_shuffled() {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    for path in [
        "process/sepsis.csv",
        "process/helpdesk.xes.gz",
        "process/bpi2012.xes.gz",
        "hdfs/train.txt",
    ] {
        let log = real(&format!("data/{path}"));
        let names = |trace: tracelore_log::Trace<'_>| {
            trace
                .letters()
                .iter()
                .map(|&letter| log.alphabet().label(letter).into_owned())
                .collect_vec()
        };
        let mut traces = log.traces().map(names).collect_vec();
        traces.iter_mut().for_each(|trace| trace.shuffle(&mut random));
        assert_no_ordering_rule(&traces);
    }
}

#[test]
fn a_rare_outcome_widens_a_rule_instead_of_breaking_it() {
    let run = |number: usize| match number % 30 {
        0 => vec!["receive", "refuse", "reply"],
        reads => [vec!["receive", "admit"], vec!["read"; 1 + reads % 4], vec!["commit", "reply"]]
            .concat(),
    };
    let rules = checked_rules(&Log::from_names((0..1_500).map(run)));
    let texts = rules.iter().map(|rule| &rule.text).join("\n");
    assert!(
        texts.contains(r#"Every "receive" is directly followed by "admit" or "refuse"."#),
        "{texts}"
    );
    assert!(rules.iter().all(|rule| rule.violations == 0), "{texts}");
}
