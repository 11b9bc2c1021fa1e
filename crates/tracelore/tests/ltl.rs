//! `tracelore ltl`, as a user runs it.

mod common;

use common::{Folder, Run};
use serde_json::json;

/// The formula, then options without spaces in them.
fn ltl(command: &str, formula: &str, options: &str) -> Run {
    let args = ["ltl", command, formula].into_iter().chain(options.split(' '));
    Folder::new().run(&args.filter(|arg| !arg.is_empty()).collect::<Vec<_>>())
}

#[test]
fn counts_are_exact_text() {
    assert_eq!(
        ltl("count", "FG a", "--props a,b --length 5 --json").json(),
        json!({"count": "992", "density": "31/160"})
    );
    assert_eq!(ltl("count", "a U b", "--asymptotic --json").json(), json!({"density": "2/3"}));
    assert_eq!(
        ltl("count", "G!(a & b)", "--semantics existential --length 5").stdout,
        "count    243\ndensity  243/1024\n"
    );
}

#[test]
fn bad_requests_get_clear_errors() {
    ltl("count", "a U c", "--props a,b --length 5").fails_with("`c`, which --props does not list");
    ltl("count", "a", "--props a,a --length 5").fails_with("twice");
    ltl("count", "a", "--length 0").fails_with("at least one step");
    ltl("count", "a", "--asymptotic --semantics universal").fails_with("about lassos");
    ltl("count", "a", "--length 999999999999").fails_with("limit of 100,000");
    ltl("sample", "a & !a", "").fails_with("unsatisfiable");
    ltl("sample", "G a", "--semantics universal").fails_with("no good prefix");
    ltl("sample", "G \"a,b\"", "").fails_with("cannot name a proposition `a,b`");
    ltl("sample", "1", "").fails_with("--props");
    ltl("sample", "a", "--length 999999999999").fails_with("limit");
    ltl("random", "", "--min-size 9 --max-size 3").fails_with("--min-size");
    ltl("thesis", "", "--table 9").fails_with("5.3, 5.4");
    let folder = Folder::new().with("some.ltl", "# comment\nG a\n\nG(a ->\n");
    folder.run(&["ltl", "translate", "--file", "some.ltl"]).fails_with("some.ltl:4");
}

#[test]
fn a_file_is_translated_in_order_whatever_the_threads() {
    let formulas = ltl("random", "", "--props a,b,c --count 600 --seed 4").stdout;
    let [one, many] = ["1", "3"].map(|threads| {
        Folder::new()
            .pipe(&["ltl", "translate", "--file", "-", "--threads", threads], &formulas)
            .stdout
    });
    assert_eq!(one, many);
    let titles = one
        .lines()
        .filter_map(|line| line.strip_prefix("name: "))
        .map(|title| title.trim_matches('"'));
    assert!(titles.eq(formulas.lines()));
    assert!(
        ltl("translate", "a U b", "--to dot").stdout.contains("0 -> 0 [label=\"a &amp; !b {1}\"]")
    );
}

#[test]
fn samples_are_seeded_and_read_back() {
    let sample = |seed| {
        ltl(
            "sample",
            "G(request -> F grant)",
            &format!("--props request,grant --traces 7 --seed {seed}"),
        )
        .stdout
    };
    assert_eq!(sample(1), sample(1));
    assert_ne!(sample(1), sample(2));
    let folder = Folder::new().with("some.trace", sample(1));
    let summary = folder.run(&["inspect", "some.trace", "--json"]).json();
    assert_eq!(summary["traces"], 7);
    assert!(summary.to_string().contains("grant") && summary.to_string().contains("lasso"));
}

#[test]
fn a_comparison_shows_a_trace() {
    let run = Folder::new().run(&["ltl", "compare", "a U b", "a W b"]);
    assert_eq!(
        run.stdout,
        "The first implies the second.\nOnly the second holds on: ({a}) for ever\n"
    );
}

#[test]
fn the_evaluation_finds_a_target_only_among_its_candidates() {
    let result = ltl("thesis", "", "--table 5.4 --formulas 20 --json").json();
    let rows = result["experiments"].as_array().unwrap();
    let ranks = |row: usize| {
        json!([rows[row]["thesis"], rows[row]["with_target"], rows[row]["without_target"]])
    };
    assert_eq!(ranks(2), json!(["1", 1, null]));
    // No prefix breaks `GF a`, so to rank `1` first is not to find it.
    assert_eq!(ranks(8), json!(["-", null, null]));
}
