use std::{collections::BTreeSet, path::Path};

use rand::{Rng, seq::IndexedRandom};
use rand_pcg::Pcg64;
use tracelore_log::{Log, LogBuilder, Semantics};
use tracelore_monitor::{Checker, Finding, UserRule};

use crate::{Timed, log_of, rng};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn check(rule: &UserRule, log: &Log) -> Vec<Finding> {
    Checker::of_rules(std::slice::from_ref(rule), log.schema()).unwrap().check(log).findings
}

fn flagged(rule: &UserRule, log: &Log) -> BTreeSet<usize> {
    check(rule, log).iter().map(|finding| finding.case.parse().unwrap()).collect()
}

fn formula(depth: usize, rng: &mut Pcg64) -> String {
    match rng.random_range(0..if depth == 0 { 1 } else { 5 }) {
        0 => NAMES.choose(rng).unwrap().to_string(),
        1 | 2 => {
            format!("{}({})", ["!", "X", "F", "G"].choose(rng).unwrap(), formula(depth - 1, rng))
        }
        _ => format!(
            "({}) {} ({})",
            formula(depth - 1, rng),
            ["&", "|", "->", "U", "W"].choose(rng).unwrap(),
            formula(depth - 1, rng)
        ),
    }
}

#[test]
fn a_rule_about_the_next_step_blames_its_latest_trigger() {
    let log = tracelore_log::Log::from_names([["a", "a", "a", "c"]]);
    let trigger = |rule| {
        let findings = tracelore_monitor::check(&log, &[rule]).unwrap().findings;
        findings[0].trigger.as_ref().map(|trigger| trigger.position)
    };
    assert_eq!([trigger("G(a -> X(a | b))"), trigger("G(a -> F b)")], [Some(3), Some(1)]);
}

#[test]
fn verdicts_are_those_of_plain_evaluation_under_all_semantics() {
    use Semantics::*;
    let rng = &mut rng(1);
    for (semantics, boolean) in [Complete, Existential, Universal, Lasso]
        .into_iter()
        .flat_map(|semantics| [(semantics, false), (semantics, true)])
    {
        let mut builder = if boolean { LogBuilder::boolean(NAMES) } else { LogBuilder::default() };
        for index in 0..40 {
            let (case, length) = (
                builder.new_trace(&index.to_string(), 1),
                rng.random_range(u32::from(semantics == Lasso)..7),
            );
            for _ in 0..length {
                let letter = if boolean {
                    builder.valuation(&[rng.random_range(0..8)])
                } else {
                    builder.event(["a", "b", "c", "d"].choose(rng).unwrap())
                };
                builder.push(case, letter, None, 1).unwrap();
            }
            if semantics == Lasso {
                builder.set_loop_start(case, rng.random_range(0..length));
            }
        }
        let log = builder.finish(semantics, false);
        for _ in 0..150 {
            let text = formula(3, rng);
            let satisfied = tracelore_automata::satisfied(&text.parse().unwrap(), &log).unwrap();
            let rule = UserRule::parse(&text, |_| false).unwrap();
            assert_eq!(
                flagged(&rule, &log),
                (0..40).filter(|&index| !satisfied[index]).collect(),
                "{text} {semantics} {boolean}"
            );
            for finding in check(&rule, &log) {
                assert!(
                    finding.position <= log.trace(finding.trace.unwrap()).len() as u64
                        && !finding.expected.is_empty(),
                    "{finding:?}"
                );
            }
        }
    }
}

#[test]
fn a_finding_says_what_was_expected_and_marks_its_trigger() {
    let cases = [
        ("G(a -> F b)", "c a c", (3, Some(2), true), r#""b""#, "the end of the trace"),
        ("G(a -> X(b | c))", "a d", (2, Some(1), false), r#""b" or "c""#, r#""d""#),
        ("!b W a", "c b", (2, None, false), r#""a" first"#, r#""b""#),
        ("G(a -> !XF a)", "a c a", (3, Some(1), false), r#"no "a" here"#, r#""a""#),
        ("G(a -> !X 1)", "a c", (2, Some(1), false), "the end of the trace", r#""c""#),
        ("a", "b c c", (1, None, false), r#""a""#, r#""b""#),
        (
            "G(a -> F[0,2] b)",
            "a c c b",
            (1, Some(1), false),
            r#""b" within 2 steps"#,
            "none in that time",
        ),
    ];
    for (rule, trace, spots, expected, seen) in cases {
        let found =
            check(&UserRule::parse(rule, |_| false).unwrap(), &Log::from_names([trace.split(' ')]));
        let [finding] = &found[..] else { panic!("{rule}: {found:#?}") };
        assert_eq!(
            (
                finding.position,
                finding.trigger.as_ref().map(|trigger| trigger.position),
                finding.at_end
            ),
            spots,
            "{rule}"
        );
        assert_eq!((&*finding.expected, &*finding.seen), (expected, seen), "{rule}");
    }
}

/// Each definition is written out over pairs of steps, with an interval of 1 to 3 seconds.
#[test]
fn time_conditions_mean_what_their_definitions_say() {
    type Definition<'a> = Box<dyn Fn(&Timed) -> bool + 'a>;
    type Between = fn(&[(&str, i64)], &str) -> bool;
    let (free, alternate, chain): (Between, Between, Between) = (
        |_, _| true,
        |between, trigger| between.iter().all(|step| step.0 != trigger),
        |between, _| between.is_empty(),
    );
    let is_within = |from: i64, to: i64| (1_000..=3_000).contains(&(to - from).abs());
    let has_partner =
        move |trace: &Timed, at: usize, partner: &str, later: bool, allows: Between| {
            (0..trace.len())
                .filter(|&other| other != at && (other > at) == later && trace[other].0 == partner)
                .any(|other| {
                    is_within(trace[at].1, trace[other].1)
                        && allows(&trace[at.min(other) + 1..at.max(other)], trace[at].0)
                })
        };
    let each = |trace: &Timed, name: &str, test: &dyn Fn(usize) -> bool| {
        (0..trace.len()).all(|at| trace[at].0 != name || test(at))
    };
    let response =
        |trace: &Timed, allows| each(trace, "a", &|at| has_partner(trace, at, "b", true, allows));
    let precedence =
        |trace: &Timed, allows| each(trace, "b", &|at| has_partner(trace, at, "a", false, allows));
    let never =
        |trace: &Timed, allows| each(trace, "a", &|at| !has_partner(trace, at, "b", true, allows));
    let near = |trace: &Timed, at, name| {
        has_partner(trace, at, name, true, free) || has_partner(trace, at, name, false, free)
    };
    let count = |trace: &Timed, name: &str| {
        trace.iter().filter(|step| step.0 == name && is_within(trace[0].1, step.1)).count()
    };

    let mut definitions: Vec<(String, Definition)> = Vec::new();
    for (prefix, allows) in [("", free), ("Alternate ", alternate), ("Chain ", chain)] {
        definitions.push((
            format!("{prefix}Response[a, b] | | |1,3,s"),
            Box::new(move |trace| response(trace, allows)),
        ));
        definitions.push((
            format!("{prefix}Precedence[a, b] | | |1,3,s"),
            Box::new(move |trace| precedence(trace, allows)),
        ));
        definitions.push((
            format!("{prefix}Succession[a, b] | | |1,3,s"),
            Box::new(move |trace| response(trace, allows) && precedence(trace, allows)),
        ));
    }
    let others: [(&str, Definition); 13] = [
        ("Not Precedence[a, b] | | |1,3,s", Box::new(|trace| never(trace, free))),
        ("Not Chain Response[a, b] | | |1,3,s", Box::new(|trace| never(trace, chain))),
        (
            "Responded Existence[a, b] | | |1,3,s",
            Box::new(|trace| each(trace, "a", &|at| near(trace, at, "b"))),
        ),
        (
            "Not Co-Existence[a, b] | | |1,3,s",
            Box::new(|trace| each(trace, "a", &|at| !near(trace, at, "b"))),
        ),
        ("Existence2[a] | |1,3,s", Box::new(|trace| count(trace, "a") >= 2)),
        ("Exactly1[a] | |1,3,s", Box::new(|trace| count(trace, "a") == 1)),
        ("Choice[a, b] | | |1,3,s", Box::new(|trace| count(trace, "a") + count(trace, "b") > 0)),
        ("G(a -> F[1s,3000ms] b)", Box::new(|trace| response(trace, free))),
        ("[](a -> <>[1,3s] b)", Box::new(|trace| response(trace, free))),
        ("G(a -> X[1,3] b)", Box::new(|trace| response(trace, chain))),
        ("G(a -> G[1,3] !b)", Box::new(|trace| never(trace, free))),
        ("G(a -> !F[1,3] b)", Box::new(|trace| never(trace, free))),
        ("F[1,3] a", Box::new(|trace| count(trace, "a") > 0)),
    ];
    definitions.extend(others.map(|(text, definition)| (text.to_owned(), definition)));

    let rng = &mut rng(2);
    let mut trace = || {
        let mut time = 0;
        let length = rng.random_range(1..7);
        let step = |_| {
            time += 1_000 * rng.random_range(0..3);
            (*NAMES.choose(rng).unwrap(), time)
        };
        (0..length).map(step).collect::<Timed>()
    };
    let traces: Vec<_> = (0..3_000).map(|_| trace()).collect();
    let log = log_of(&traces, Semantics::Complete);
    for (text, holds) in definitions {
        let rules = UserRule::parse_file(Path::new("rules"), &text, |_| false).unwrap();
        assert_eq!(
            flagged(&rules[0], &log),
            (0..traces.len()).filter(|&index| !holds(&traces[index])).collect(),
            "{text}"
        );
    }
}

#[test]
fn what_cannot_be_checked_is_refused_by_name() {
    let cases = [
        ("a.decl", "activity a\nResponse[a, b] |A.cost > 3 | |", 2, "data condition `A.cost > 3`"),
        ("a.decl", "bind a: cost", 1, "`bind a: cost`"),
        ("a.decl", "cost: integer between 0 and 9", 1, "`cost: integer between 0 and 9`"),
        ("a.decl", "Respons[a, b] | | |", 1, "did you mean `Response`"),
        ("a.decl", "Response[a] | | |", 1, "two activities"),
        ("a.decl", "Response[a, b] | | |5,1,s", 1, "`5,1,s` is not a time condition"),
        ("a.ltl", "# fine\nF a # fine\nG(a ->", 3, "column 7"),
        ("a.ltl", "G[0,5](a -> F b)", 1, "an interval goes on"),
        ("a.ltl", "G(a -> X F[0,5] b)", 1, "an interval goes on"),
        ("a.ltl", "G(a -> F[0,5 fortnights] b)", 1, "needs ends such as"),
        ("a.ltl", "G(a -> F[2s,5 steps] b)", 1, "mixes"),
    ];
    for (name, content, line, words) in cases {
        let error = UserRule::parse_file(Path::new(name), content, |_| false).unwrap_err();
        assert!(
            error.line == line && error.source.to_string().contains(words),
            "{content}: {}",
            error.source
        );
    }
}

#[test]
fn a_rules_file_may_have_comments_and_name_its_semantics() {
    let content = "/* semantics: universal; steps: events */ F \"#/*\" # why\n/* F[0,1] \" */\n";
    assert_eq!(UserRule::semantics_of_file(content).unwrap(), Some(Semantics::Universal));
    let rules = UserRule::parse_file(Path::new("a.ltl"), content, |_| false).unwrap();
    assert_eq!(rules.iter().map(UserRule::names).collect::<Vec<_>>(), [["#/*"]]);
    assert_eq!(UserRule::semantics_of_file("# semantics: lasso").unwrap(), Some(Semantics::Lasso));
}
