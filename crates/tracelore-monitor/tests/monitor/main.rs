//! The monitor against independent answers: plain evaluation, brute force, and planted faults.

mod learning;
mod live;
mod rules;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use tracelore_log::{Log, LogBuilder, Semantics, Time};
use tracelore_monitor::{Checker, Checks, Finding};

/// Events with their times in milliseconds.
type Timed = Vec<(&'static str, i64)>;

fn rng(seed: u64) -> Pcg64 {
    Pcg64::seed_from_u64(seed)
}

/// Every event in time order, as its trace, its name and its time. Its line is its place, from 1.
fn rows(traces: &[Timed]) -> Vec<(usize, &'static str, i64)> {
    let events = traces
        .iter()
        .enumerate()
        .flat_map(|(case, trace)| trace.iter().map(move |&(name, time)| (case, name, time)));
    let mut rows: Vec<_> = events.collect();
    rows.sort_by_key(|&(.., time)| time);
    rows
}

fn log_of(traces: &[Timed], semantics: Semantics) -> Log {
    let mut builder = LogBuilder::default();
    builder.start_file("log.csv");
    for (line, (case, name, ticks)) in (1..).zip(rows(traces)) {
        let (case, letter) = (builder.case(&case.to_string(), line), builder.event(name));
        builder.push(case, letter, Some(Time { ticks, decimals: 3 }), line).unwrap();
    }
    builder.finish(semantics, true)
}

/// Gives events times, each 80 to 120 ms after the last.
fn paced(names: &[&'static str], rng: &mut Pcg64) -> Timed {
    let mut time = rng.random_range(0..20_000);
    let mut next = || {
        time += rng.random_range(80..=120);
        time
    };
    names.iter().map(|&name| (name, next())).collect()
}

/// A job opens, runs some tasks that each succeed or fail, and closes.
fn job(rng: &mut Pcg64) -> Vec<&'static str> {
    let mut names = vec!["open"];
    for _ in 0..rng.random_range(1..6) {
        names.extend(["task", if rng.random_bool(0.7) { "done" } else { "failed" }]);
    }
    names.extend(["close", "exit"]);
    names
}

fn jobs(count: usize, rng: &mut Pcg64) -> Vec<Timed> {
    (0..count).map(|_| paced(&job(rng), rng)).collect()
}

/// A bus with three periodic frames and a request that is answered within 4 ms.
fn bus(rng: &mut Pcg64) -> Timed {
    let mut frames = Timed::new();
    for (name, period) in [("fast", 20), ("medium", 50), ("slow", 200)] {
        frames.extend(
            (1..40_000 / period).map(|turn| (name, turn * period + rng.random_range(0..3))),
        );
    }
    for turn in 0..100 {
        let asked = turn * 390 + rng.random_range(0..300);
        frames.extend([("request", asked), ("reply", asked + rng.random_range(1..5))]);
    }
    frames.sort_by_key(|&(_, time)| time);
    frames
}

/// Checks with the listed rules, as `learn` makes them.
fn learn(log: &Log) -> Checks {
    Checks::learn(log, &tracelore_rules::learn(log, 0.1).unwrap().rules, Default::default())
        .unwrap()
}

fn findings(checks: &Checks, log: &Log) -> Vec<Finding> {
    Checker::calibrated(checks, log.schema()).unwrap().check(log).findings
}
