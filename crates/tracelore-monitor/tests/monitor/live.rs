use rand::{Rng, seq::IndexedRandom};
use rand_pcg::Pcg64;
use tracelore_log::{Semantics, Time};
use tracelore_monitor::{Bounds, Checker, Event, Finding, Kind, Monitor, UserRule};

use crate::{Timed, bus, jobs, learn, log_of, rng, rows};

fn push(monitor: &mut Monitor, case: &str, name: &str, ticks: i64, line: u64) {
    let symbol = &monitor.checker().event(name);
    monitor.push(Event { case, symbol, time: Some(Time { ticks, decimals: 3 }), line });
}

fn monitor_of(rule: &str, bounds: Bounds) -> Monitor {
    let like = log_of(&[vec![("a", 0)]], Semantics::Complete);
    let checker = Checker::of_rules(&[UserRule::parse(rule, |_| false).unwrap()], like.schema());
    Monitor::new(checker.unwrap(), bounds).unwrap()
}

/// Drops, adds, renames or delays an event.
fn damage(trace: &mut Timed, rng: &mut Pcg64) {
    let at = rng.random_range(0..trace.len());
    let name =
        *["open", "task", "done", "close", "exit", "slow", "reply", "dance"].choose(rng).unwrap();
    match rng.random_range(0..4) {
        0 => drop(trace.remove(at)),
        1 => trace.insert(at, (name, trace[at].1)),
        2 => trace[at].0 = name,
        _ => trace[at..].iter_mut().for_each(|(_, time)| *time += 300),
    }
}

#[test]
fn streamed_and_whole_logs_give_the_same_findings() {
    let rules = [
        "G(task -> F[0,110ms] done)",
        "G(open -> G[0,3 steps] !close)",
        "G(request -> F reply)",
        "!done W task",
    ];
    let rules = rules.map(|rule| UserRule::parse(rule, |_| false).unwrap());
    let sorted = |findings: Vec<Finding>| {
        let mut lines: Vec<_> =
            findings.iter().map(|finding| serde_json::to_string(finding).unwrap()).collect();
        lines.sort();
        lines
    };
    for seed in 0..12 {
        let rng = &mut rng(seed);
        let semantics = if seed % 4 == 0 { Semantics::Existential } else { Semantics::Complete };
        let mut generate =
            || if semantics == Semantics::Complete { jobs(150, rng) } else { vec![bus(rng)] };
        let (checks, mut traces) = (learn(&log_of(&generate(), semantics)), generate());
        for _ in 0..100 {
            let count = traces.len();
            let trace = &mut traces[rng.random_range(0..count)];
            if trace.len() > 1 {
                damage(trace, rng);
            }
        }
        let log = log_of(&traces, semantics);
        let calibrated = Checker::calibrated(&checks, log.schema()).unwrap();
        for checker in [
            calibrated.clone(),
            calibrated.with_every_violation(),
            Checker::of_rules(&rules, log.schema()).unwrap(),
        ] {
            let whole = checker.check(&log);
            let mut monitor =
                Monitor::new(checker, Bounds { idle: Some(1e9), max_cases: None }).unwrap();
            monitor.start_file("log.csv");
            for (line, (case, name, ticks)) in (1..).zip(rows(&traces)) {
                push(&mut monitor, &case.to_string(), name, ticks, line);
            }
            monitor.finish();
            assert!(!whole.findings.is_empty());
            assert_eq!(sorted(monitor.findings()), sorted(whole.findings), "seed {seed}");
            assert_eq!(sorted(monitor.open_obligations()), sorted(whole.open), "seed {seed}");
            assert_eq!(monitor.summary().flagged_traces, whole.summary.flagged_traces);
        }
    }
}

#[test]
fn a_deadline_passes_by_any_case_s_time_or_by_silence() {
    let mut monitor = monitor_of("G(req -> F[0,300ms] ack)", Bounds::default());
    push(&mut monitor, "1", "req", 100, 1);
    push(&mut monitor, "2", "req", 400, 2);
    assert_eq!(monitor.findings(), []);
    push(&mut monitor, "3", "other", 401, 3);
    let seen = |monitor: &mut Monitor| {
        monitor
            .findings()
            .into_iter()
            .map(|finding| (finding.kind, finding.line))
            .collect::<Vec<_>>()
    };
    assert_eq!(seen(&mut monitor), [(Kind::Deadline, 1)]);
    monitor.wait(0.299);
    assert_eq!(seen(&mut monitor), []);
    monitor.wait(0.3);
    assert_eq!(seen(&mut monitor), [(Kind::Deadline, 2)]);
}

#[test]
fn open_cases_are_bounded_and_the_losses_counted() {
    let mut monitor = monitor_of("!b W a", Bounds { max_cases: Some(10), idle: None });
    (0..100).for_each(|case| push(&mut monitor, &case.to_string(), "a", case, 1));
    // A case that was dropped must not start again, and be blamed for what it lost.
    push(&mut monitor, "0", "b", 100, 1);
    push(&mut monitor, "99", "b", 5, 1);
    let losses = monitor.losses();
    assert_eq!(
        (monitor.open_cases(), losses.evicted, losses.skipped_events, losses.late_events),
        (10, 90, 1, 1)
    );
    assert_eq!(monitor.findings(), []);

    let mut monitor = monitor_of("F b", Bounds { max_cases: None, idle: Some(1.0) });
    push(&mut monitor, "1", "a", 0, 1);
    push(&mut monitor, "2", "a", 1_001, 2);
    assert_eq!(
        (monitor.findings().len(), monitor.open_cases(), monitor.losses().timed_out),
        (1, 1, 1)
    );
}

#[test]
fn cases_close_on_a_learned_end() {
    let traces = jobs(200, &mut rng(9));
    let log = log_of(&traces, Semantics::Complete);
    let mut monitor =
        Monitor::new(Checker::calibrated(&learn(&log), log.schema()).unwrap(), Bounds::default())
            .unwrap();
    rows(&traces)
        .into_iter()
        .for_each(|(case, name, ticks)| push(&mut monitor, &case.to_string(), name, ticks, 1));
    assert_eq!(
        (monitor.open_cases(), monitor.losses().timed_out, monitor.findings()),
        (0, 0, vec![])
    );
}
