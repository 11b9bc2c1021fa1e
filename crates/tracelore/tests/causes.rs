//! Why runs of a service failed: raw logs with planted faults, through `learn`, `check` and `report`.

mod common;

use std::collections::BTreeSet;

use common::Folder;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

const CASE: &str = r"req-\d+";

/// The fault of a request, if it has one.
fn fault(request: u32) -> Option<&'static str> {
    [(7, "crash"), (19, "hang"), (31, "slow")]
        .into_iter()
        .find_map(|(rest, fault)| (request % 100 == rest).then_some(fault))
}

/// Interleaved requests, of which some fail if there are faults.
fn service(requests: u32, has_faults: bool) -> Vec<String> {
    let rng = &mut Pcg64::seed_from_u64(requests.into());
    let mut rows = Vec::new();
    for request in 0..requests {
        let fault = fault(request).filter(|_| has_faults);
        let mut steps = vec![(0, "Received order")];
        steps.extend(vec![(20, "Reserved stock"); rng.random_range(1..4)]);
        steps.push((20, "Charging card"));
        steps.extend(match fault {
            Some("hang") => vec![],
            Some("crash") => vec![
                (20, "Unhandled exception\n\tat shop.Pay.charge(Pay.java:17)"),
                (20, "Rolling back"),
                (20, "Sent response"),
            ],
            _ => vec![
                (if fault.is_some() { 4_000 } else { 100 }, "Payment accepted"),
                (20, "Sent response"),
            ],
        });
        let mut time = 60 * request;
        for (delay, message) in steps {
            time += delay + rng.random_range(0..10);
            let stamp = format!("{:02}:{:02}.{:03}", time / 60_000, time / 1000 % 60, time % 1000);
            rows.push(format!("2025-03-01 09:{stamp} INFO [req-{request}] {message}\n"));
        }
    }
    rows.sort();
    rows
}

fn with_model(training: Vec<String>, options: &[&str]) -> Folder {
    let folder = Folder::new().with("train.log", training.concat());
    let learn = ["learn", "train.log", "--case", CASE, "-o", "m.json", "--json"];
    folder.run(&[&learn, options].concat()).json();
    folder
}

/// The rows under the last line that ends in a colon.
fn totals(stdout: &str) -> Vec<&str> {
    stdout.rsplit_once(":\n").unwrap().1.lines().map(str::trim).collect()
}

#[test]
fn each_kind_of_failure_is_one_cause_told_once() {
    let folder = with_model(service(600, false), &[]).with("new.log", service(400, true).concat());
    let text = folder.run(&["check", "new.log", "-m", "m.json"]).stdout;
    let totals = totals(&text);
    assert_eq!(totals.len(), 3, "{text}");
    for start in ["4  \"Unhandled exception\" is an event", "4  Too slow: ", "4  Stopped short: "] {
        assert!(totals.iter().any(|row| row.starts_with(start)), "{start}\n{text}");
    }
    let at = |words| text.find(words).unwrap_or_else(|| panic!("{words}\n{text}"));
    assert!(at("seen      \"Unhandled exception\"") < at("seen      \"Rolling back\""));
    assert!(
        at("then      \"Payment accepted\" after 4") < at("Likewise in 3 more traces: req-131 (")
    );
    assert_eq!(text.matches("seen      \"Rolling back\"").count(), 1);
    assert!(folder.run(&["report", "m.json", "new.log"]).stdout.contains("Stopped short: "));
}

#[test]
fn runs_at_the_edges_of_a_log_are_told_apart() {
    let rows = service(400, true);
    let folder = with_model(service(600, false), &[]).with("cut.log", rows[601..1_702].concat());
    let text = folder.run(&["check", "cut.log", "-m", "m.json"]).stdout;
    let totals = totals(&text);
    assert_eq!(totals.len(), 4, "{text}");
    assert!(totals[3].contains("Perhaps only cut off"), "{text}");
}

#[test]
fn failed_runs_are_found_among_the_good_ones_of_one_file() {
    let folder = with_model(service(600, true), &[]);
    let run = folder.run(&["check", "train.log", "-m", "m.json"]);
    assert!(run.code == 0 && run.stderr.contains("learn with --faulty"), "{}", run.stderr);

    for share in ["0.03", "0.2"] {
        let folder = with_model(service(600, true), &["--faulty", share]);
        let found = folder.run(&["check", "train.log", "-m", "m.json", "--json"]).json_lines();
        let flagged = found.iter().map(|finding| finding["case"].as_str().unwrap().to_owned());
        let failed = (0..600).filter(|&request| fault(request).is_some());
        assert_eq!(BTreeSet::from_iter(flagged), failed.map(|n| format!("req-{n}")).collect());
    }
    folder.run(&["learn", "train.log", "--case", "none", "--faulty", "0.1"]).fails_with("--case");
}
