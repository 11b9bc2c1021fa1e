use std::collections::BTreeSet;

use rand::{Rng, seq::IndexedRandom};
use tracelore_log::{Log, Part, Parts, PartsError, Round, Schema, Semantics};
use tracelore_monitor::{Checker, Checks, Kind};

use crate::{Timed, bus, findings, job, jobs, learn, log_of, paced, rng};

#[test]
fn a_stream_need_not_repeat_what_happened_before_it_was_cut() {
    let rng = &mut rng(5);
    let mut stream = |start: &[&'static str]| {
        let steps = paced(&[start, &["ask", "reply"].repeat(500)].concat(), rng);
        log_of(&[steps], Semantics::Existential)
    };
    let (formula, triggers) = ("!ask W boot".parse().ok(), 500);
    let rule = tracelore_rules::Rule { id: "R1".into(), formula, triggers, ..Default::default() };
    let checks = Checks::learn(&stream(&["boot"]), &[rule], Default::default()).unwrap();
    assert_eq!(findings(&checks, &stream(&[])), []);
}

#[test]
fn a_long_burst_misses_no_deadline_that_is_about_the_next_step() {
    let rng = &mut rng(4);
    let mut burst =
        |writes| paced(&[vec!["open"], vec!["write"; writes], vec!["sync"]].concat(), rng);
    let normal: Vec<_> = (0..300).map(|case| burst(1 + case % 3)).collect();
    let formula = "G(write -> X(write | sync))".parse().ok();
    let rule =
        tracelore_rules::Rule { id: "R1".into(), formula, triggers: 300, ..Default::default() };
    let log = log_of(&normal, Semantics::Complete);
    let checks = Checks::learn(&log, &[rule], Default::default()).unwrap();
    let checker = Checker::calibrated(&checks, log.schema()).unwrap().with_every_violation();
    let (long, mut stalled) = (burst(30), burst(3));
    stalled[3..].iter_mut().for_each(|(_, time)| *time += 100);
    let report = checker.check(&log_of(&[long, stalled], Semantics::Complete));
    let late = report.findings.iter().filter(|finding| finding.rule == "R1");
    assert_eq!(Vec::from_iter(late.map(|finding| (&*finding.case, finding.position))), [("1", 3)]);
}

#[test]
fn one_fault_is_one_finding_that_names_it() {
    let rng = &mut rng(1);
    let checks = learn(&log_of(&jobs(300, rng), Semantics::Complete));
    assert_eq!(findings(&checks, &log_of(&jobs(300, rng), Semantics::Complete)), []);

    let cases = [
        ("open task done exit", "close"),
        ("open task done", "close or exit"),
        ("open task done task close exit", "task"),
        ("open task done dance close exit", "dance"),
        ("open task done close exit task", "exit"),
        ("open task done close close exit", "close"),
    ];
    for (trace, culprit) in cases {
        let names: Vec<_> = trace.split(' ').collect();
        let found = findings(&checks, &log_of(&[paced(&names, rng)], Semantics::Complete));
        assert_eq!(found.len(), 1, "{trace}: {found:#?}");
        assert!(
            culprit.split(" or ").any(|name| found[0].message.contains(name)),
            "{trace}: {found:#?}"
        );
        assert!(found[0].evidence.is_some());
    }

    let mut slow = paced(&["open", "task", "done", "close", "exit"], rng);
    slow[2..].iter_mut().for_each(|(_, time)| *time += 400);
    let found = findings(&checks, &log_of(&[slow], Semantics::Complete));
    assert_eq!(found.len(), 1, "{found:#?}");
    assert!(matches!(found[0].kind, Kind::Delay | Kind::Deadline));
}

#[test]
fn a_stream_has_periods_and_deadlines() {
    let rng = &mut rng(2);
    let stream = |frames: Timed| log_of(&[frames], Semantics::Existential);
    let checks = learn(&stream(bus(rng)));
    assert!(checks.notable().iter().any(|rule| rule.text.starts_with("\"slow\" repeats every")));
    let normal = bus(rng);
    let expected = checks.false_alarm_rate() * normal.len() as f64;
    assert!(findings(&checks, &stream(normal.clone())).len() as f64 <= 2.0 * expected);

    let about = |frames: Timed, name: &str| {
        let found = findings(&checks, &stream(frames));
        found
            .into_iter()
            .filter(|finding| finding.message.contains(name))
            .map(|finding| finding.kind)
            .collect::<Vec<_>>()
    };
    let without = |name: &str, from: i64, to: i64| {
        normal
            .iter()
            .copied()
            .filter(|&(other, time)| other != name || !(from..to).contains(&time))
            .collect::<Timed>()
    };
    assert_eq!(about([&normal[..], &[("slow", 10_100)]].concat(), "slow"), [Kind::Period]);
    assert_eq!(about(without("slow", 30_000, i64::MAX), "slow"), [Kind::Period]);
    assert_eq!(about(without("slow", 0, i64::MAX), "slow"), [Kind::Period]);
    assert!(about(without("reply", 3_900, 4_290), "reply").contains(&Kind::Deadline));
}

#[test]
fn counts_are_related() {
    let rng = &mut rng(3);
    let mut batch = || {
        let (done, failed, pairs) =
            (rng.random_range(0..9), rng.random_range(0..9), rng.random_range(1..9));
        let counts = [
            ("start", done + failed),
            ("done", done),
            ("failed", failed),
            ("pair", pairs),
            ("shoe", 2 * pairs + 1),
        ];
        counts.into_iter().flat_map(|(name, count)| vec![name; count]).collect::<Vec<_>>()
    };
    let traces: Vec<_> = (0..400).map(|_| batch()).collect();
    let checks = Checks::learn(&Log::from_names(&traces), &[], Default::default()).unwrap();
    let texts: Vec<_> = checks.notable().into_iter().map(|rule| rule.text).collect();
    assert!(
        texts.contains(&r#"The counts in a trace satisfy "shoe" = 2 × "pair" + 1."#.to_owned()),
        "{texts:?}"
    );
    assert!(
        texts.iter().any(|text| text.starts_with(r#""start" happens exactly as often as"#)),
        "{texts:?}"
    );

    let lost = ["start", "start", "start", "done", "failed", "pair", "shoe", "shoe", "shoe"];
    let log = Log::from_names([lost]);
    let raw =
        Checker::calibrated(&checks, log.schema()).unwrap().with_every_violation().check(&log);
    assert!(
        raw.findings
            .iter()
            .any(|finding| finding.kind == Kind::Count
                && finding.seen.starts_with(r#""start" 3 times"#)),
        "{raw:#?}"
    );
}

/// With every trace there twice, cross-validation raises no alarm, so all rules that held are run.
#[test]
fn the_basis_flags_whatever_breaks_a_pair_rule_that_held() {
    const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];
    type Holds = fn(&[&str], &str, &str) -> bool;
    fn count(trace: &[&str], name: &str) -> usize {
        trace.iter().filter(|&&other| other == name).count()
    }
    fn each(trace: &[&str], name: &str, test: impl Fn(&[&str], &[&str]) -> bool) -> bool {
        (0..trace.len()).all(|at| trace[at] != name || test(&trace[..at], &trace[at + 1..]))
    }
    let rules: [Holds; 6] = [
        |trace, a, b| count(trace, a) == 0 || count(trace, b) > 0,
        |trace, a, b| count(trace, a) == 0 || count(trace, b) == 0,
        |trace, a, b| count(trace, a) <= count(trace, b),
        |trace, a, b| each(trace, a, |before, _| count(before, b) > 0),
        |trace, a, b| each(trace, a, |_, after| count(after, b) > 0),
        |trace, a, b| each(trace, a, |_, after| count(after, b) == 0),
    ];
    let rng = &mut rng(4);
    for _ in 0..150 {
        let mut traces = |count| -> Vec<Vec<&str>> {
            (0..count)
                .map(|_| (0..rng.random_range(1..7)).map(|_| *NAMES.choose(rng).unwrap()).collect())
                .collect()
        };
        let (normal, probes) = (traces(3), traces(200));
        let training = Log::from_names(normal.iter().chain(&normal));
        let checks = Checks::learn(&training, &[], Default::default()).unwrap();
        assert_eq!(findings(&checks, &training), []);

        // Sequences flag nearly every probe, and would hide a gap in the basis.
        let mut json = serde_json::to_value(&checks).unwrap();
        (json["contexts"], json["novelty"]) = (serde_json::json!([]), serde_json::json!([]));
        let found = findings(&serde_json::from_value(json).unwrap(), &Log::from_names(&probes));
        let flagged: BTreeSet<_> = found.iter().filter_map(|finding| finding.trace).collect();
        for (rule, a, b) in
            rules.iter().flat_map(|rule| NAMES.map(|a| NAMES.map(|b| (rule, a, b))).concat())
        {
            if a != b && normal.iter().all(|trace| rule(trace, a, b)) {
                for (index, probe) in probes.iter().enumerate() {
                    assert!(
                        rule(probe, a, b) || flagged.contains(&index),
                        "{normal:?} {probe:?} {a} {b}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_few_faulty_traces_do_not_blind_it_and_rare_paths_stay_normal() {
    let rng = &mut rng(5);
    let mut traces: Vec<_> = (0..2_000).map(|_| job(rng)).collect();
    let rare = vec!["open", "task", "retry", "done", "close", "exit"];
    traces.extend([rare.clone(), rare.clone()]);
    let checks = learn(&Log::from_names(&traces));
    assert_eq!(findings(&checks, &Log::from_names([rare])), []);

    let faulty = vec!["open", "task", "done", "exit"];
    traces.extend(vec![faulty.clone(); 3]);
    let checks = learn(&Log::from_names(&traces));
    assert_eq!(findings(&checks, &Log::from_names([faulty])).len(), 1);
    assert!(checks.calibration().to_string().contains("set aside as faulty"));
}

#[test]
fn one_slow_trace_in_training_does_not_switch_delays_off() {
    let rng = &mut rng(8);
    let mut stalled_at = |step: usize| {
        let mut trace = paced(&["open", "task", "done", "close", "exit"], rng);
        trace[step..].iter_mut().for_each(|(_, time)| *time += 60_000);
        trace
    };
    let (in_training, later) = (stalled_at(4), stalled_at(1));
    let checks = learn(&log_of(&[jobs(200, rng), vec![in_training]].concat(), Semantics::Complete));
    assert_eq!(findings(&checks, &log_of(&[later], Semantics::Complete)).len(), 1);
}

#[test]
fn the_rate_is_kept_on_noisy_traces_or_said_to_be_unsupported() {
    const NAMES: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
    let rng = &mut rng(6);
    let mut noisy = |count: usize| {
        let mut trace = || {
            let mut state = 0;
            let step = |_| {
                state =
                    (state + 1 + rng.random::<u32>().trailing_zeros() as usize / 3) % NAMES.len();
                NAMES[state]
            };
            (0..20).map(step).collect::<Vec<_>>()
        };
        Log::from_names((0..count).map(|_| trace()).collect::<Vec<_>>())
    };
    let checks = Checks::learn(
        &noisy(2_000),
        &[],
        tracelore_monitor::Allowance { false_alarms: Some(0.05), faulty: None },
    )
    .unwrap();
    let held_out = noisy(10_000);
    let share = Checker::calibrated(&checks, held_out.schema())
        .unwrap()
        .check(&held_out)
        .summary
        .flagged_traces as f64
        / 10_000.0;
    assert!(checks.calibration().is_supported() && (0.02..0.065).contains(&share), "{share}");

    let thin = Checks::learn(&noisy(30), &[], Default::default()).unwrap();
    assert!(
        thin.calibration()
            .to_string()
            .ends_with("cannot support the ceiling of 0.1%: that takes at least 999 traces.")
    );
}

/// Sends every round and summary through JSON, in parts of seven traces merged backwards.
struct Scattered(Log);

impl Parts for Scattered {
    fn schema(&self) -> &Schema {
        self.0.schema()
    }

    fn run<R: Round>(&self, round: &R) -> Result<R::Summary, PartsError> {
        fn sent<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
            serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
        }
        let (round, count) = (sent(round), self.0.trace_count());
        let parts = (0..count)
            .step_by(7)
            .map(|start| Part { log: &self.0, range: start..count.min(start + 7) });
        Ok(parts
            .rev()
            .map(|part| sent(&round.summarise(&part)))
            .reduce(|a, b| round.merge(a, b))
            .unwrap())
    }
}

#[test]
fn the_checks_do_not_depend_on_the_cut_and_survive_their_file() {
    let log = log_of(&jobs(500, &mut rng(7)), Semantics::Complete);
    let rules = tracelore_rules::learn(&log, 0.1).unwrap().rules;
    let checks = Checks::learn(&log, &rules, Default::default()).unwrap();
    assert_eq!(checks, Checks::learn(&Scattered(log), &rules, Default::default()).unwrap());

    let json = serde_json::to_string(&checks).unwrap();
    assert_eq!(checks, serde_json::from_str(&json).unwrap());
    let damaged: Checks =
        serde_json::from_str(&json.replacen(r#""events":["close","#, r#""events":["#, 1)).unwrap();
    assert!(damaged.validate().unwrap_err().to_string().contains("`close` is not among"));
}
