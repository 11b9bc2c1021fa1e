//! Templates against plain descriptions of them.

use itertools::Itertools;
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;
use tracelore_log::{Log, Semantics};
use tracelore_logic::Formula;
use tracelore_timing::{Behaviour, BehaviourTemplate, Filter, Holding, Trie, TrieOptions};

use crate::timed;

fn all(log: &Log, templates: &[BehaviourTemplate]) -> Vec<Behaviour> {
    let options = TrieOptions { depth: 5, threshold: 0.0, ..TrieOptions::default() };
    Trie::build(log, &options).unwrap().all_behaviours(templates, Filter::default())
}

/// Yang and Evans build the eight from a response and three further demands.
fn is_true<'a>(
    template: &str,
    events: impl IntoIterator<Item = &'a String>,
    p: &str,
    s: &str,
) -> bool {
    let word: String = events
        .into_iter()
        .filter(|&event| event == p || event == s)
        .map(|event| if event == p { 'P' } else { 'S' })
        .collect();
    let cause_first = !word.starts_with('S');
    let one_cause = !word.contains("PP");
    let one_effect = !word.trim_start_matches('S').contains("SS");
    !word.ends_with('P')
        && match template {
            "response" => true,
            "cause-first" => cause_first,
            "one-cause" => one_cause,
            "one-effect" => one_effect,
            "effect-first" => one_cause && one_effect,
            "multi-effect" => cause_first && one_cause,
            "multi-cause" => cause_first && one_effect,
            _ => cause_first && one_cause && one_effect,
        }
}

fn random_traces(rng: &mut Pcg64) -> Vec<Vec<String>> {
    let trace = |_| {
        (0..rng.random_range(0..9))
            .map(|_| ["aa", "bb", "aabb", "d"].choose(rng).unwrap().to_string())
            .collect()
    };
    (0..30).map(trace).collect()
}

#[test]
fn the_library_matches_paths_and_counts_traces() {
    let (rng, library) = (&mut Pcg64::seed_from_u64(1), BehaviourTemplate::library());
    for traces in (0..10).map(|_| random_traces(rng)) {
        let log = Log::from_names(&traces);
        let found = all(&log, &library);
        let paths = traces
            .iter()
            .flat_map(|trace| (2..=5).flat_map(|length| trace.windows(length)))
            .unique();
        let mut expected = Vec::new();
        for (path, template) in paths.cartesian_product(library.iter().map(BehaviourTemplate::name))
        {
            let (p, s) = (&path[0], &path[path.len() - 1]);
            if p != s && is_true(template, path, p, s) {
                let involved = traces.iter().filter(|trace| trace.contains(p) || trace.contains(s));
                let (true_of, broken): (Vec<_>, Vec<_>) =
                    involved.partition(|&trace| is_true(template, trace, p, s));
                let satisfied =
                    true_of.iter().filter(|trace| trace.contains(p) && trace.contains(s)).count()
                        as u64;
                expected.push((template, path, p, s, satisfied + broken.len() as u64, satisfied));
            }
        }
        let found = found.iter().map(|row| {
            let Holding { traces, satisfied } = row.holds.unwrap();
            (
                &*row.template,
                &row.pattern.events[..],
                &row.binding["P"],
                &row.binding["S"],
                traces,
                satisfied,
            )
        });
        assert!(expected.len() > 100);
        assert_eq!(found.sorted().collect_vec(), expected.into_iter().sorted().collect_vec());
    }
}

#[test]
fn expressions_and_formulas_agree() {
    let log = Log::from_names(random_traces(&mut Pcg64::seed_from_u64(2)));
    let pairs = [
        ("Response", "G(P -> F S)"),
        ("([-P] | P+; S)*", "G(P -> X(P | S))"),
        (".*; P; .; S; .*", "F(P & XX S)"),
        ("([-P] | P \"d\"? bb)*", "G(P -> X((\"d\" & X bb) | bb))"),
        ("[x,y]+", "G(x | y)"),
    ];
    for (expression, formula) in pairs {
        let [of_expression, of_formula] = [expression, formula].map(|text| {
            let rows = all(&log, &[BehaviourTemplate::parse(text, log.alphabet()).unwrap()]);
            rows.into_iter().map(|row| (row.binding, row.pattern, row.holds)).collect_vec()
        });
        assert!(!of_formula.is_empty(), "{formula}");
        assert_eq!(of_expression, of_formula, "{formula}");
    }
}

#[test]
fn templates_that_count_other_events_hold_as_their_formulas_do() {
    let mut log = Log::from_names(random_traces(&mut Pcg64::seed_from_u64(3)));
    let texts = [
        "G(P -> X S)",
        "G(P -> !XX!S)",
        "F(P & XX S)",
        "X P | S",
        "G(P -> X(x U S))",
        "!P U (P & X(bb | S))",
    ];
    let templates = texts.map(|text| BehaviourTemplate::parse(text, log.alphabet()).unwrap());
    let rows = all(&log, &templates);
    assert_eq!(rows.iter().map(|row| &row.template).unique().count(), texts.len());
    for row in rows {
        let template: Formula = row.template.replace('P', "p").replace('S', "s").parse().unwrap();
        let formula = template.substitute(|atom| {
            let name = &template.atoms()[atom];
            let bound =
                row.binding.iter().find(|(variable, _)| variable.eq_ignore_ascii_case(name));
            Formula::atom(bound.map_or(name, |(_, event)| event))
        });
        let (mut satisfied, mut broken) = (0, 0);
        for trace in log.traces() {
            let has = |name: &String| {
                trace.letters().iter().any(|&letter| log.alphabet().label(letter) == **name)
            };
            match formula.holds_on(log.alphabet(), trace) {
                true => satisfied += u64::from(row.binding.values().all(has)),
                false => broken += u64::from(formula.atoms().iter().any(has)),
            }
        }
        assert_eq!(row.holds, Some(Holding { traces: satisfied + broken, satisfied }), "{formula}");
    }

    log.set_semantics(Semantics::Existential);
    let responses = all(&log, &BehaviourTemplate::library()[..1]);
    assert!(
        responses
            .iter()
            .flat_map(|row| row.holds)
            .all(|holds| holds.satisfied == holds.traces && holds.traces > 0)
    );
}

#[test]
fn the_delay_runs_from_the_cause_to_its_effect() {
    // The two delays cancel, so the sum of their bounds would be far too wide.
    let trace = |i| vec![("p", 0), ("x", i), ("s", 100 - i), ("s", 7)];
    let log = timed((0..100).map(trace), Semantics::Existential);
    let rows = all(&log, &[BehaviourTemplate::parse("multi-effect", log.alphabet()).unwrap()]);
    let rows = rows.iter().filter(|row| row.binding.values().eq(["p", "s"]));
    assert_eq!(rows.map(|row| row.delay.unwrap().range()).collect_vec(), [[100.0; 2]; 2]);
}

#[test]
fn bad_templates_say_what_is_wrong() {
    let log = Log::from_names([["open", "close"]]);
    let cases = [
        ("respons".to_owned(), "did you mean `response`"),
        ("P; clsoe".to_owned(), "did you mean `close`"),
        ("(P; S".to_owned(), "expected `)` at column 6"),
        ("[-P; S".to_owned(), "expected `,` or `]`"),
        ("P; S)".to_owned(), "closes nothing"),
        ("a; b; c; d; e".to_owned(), "5 variables"),
        ("P;".repeat(200), "one too many"),
        ("(".repeat(9999) + "*", "parentheses"),
        (format!(".*; P{}", "; .".repeat(30)), "limit"),
    ];
    for (text, words) in cases {
        let message = BehaviourTemplate::parse(&text, log.alphabet()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
