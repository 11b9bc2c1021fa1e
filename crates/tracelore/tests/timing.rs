//! `patterns` and `predict`.

mod common;

use std::fmt::Write;

use common::{Folder, shared};
use itertools::Itertools;
use serde_json::{Value, json};

/// Forty cases. In three of four, `ask` is answered in 2 s and then `done`; in the others, after
/// 30 s and then `retry`.
fn calls() -> Folder {
    let mut csv = String::from("case,event,time\n");
    for case in 0..40 {
        let (reply, last) = if case % 4 == 3 { (30, "retry") } else { (2, "done") };
        for (event, second) in [("ask", 0), ("reply", reply), (last, reply + 1)] {
            writeln!(csv, "{case},{event},2026-01-05T10:{case:02}:{second:02}Z").unwrap();
        }
    }
    Folder::new().with("calls.csv", csv)
}

#[test]
fn patterns_are_listed_short_or_in_full() {
    let folder = calls();
    let run = |more: &[&str]| {
        folder.run(&[&["patterns", "calls.csv", "--bounds", "modes"], more].concat())
    };
    assert!(run(&[]).stdout.contains("ask [2 s, 2 s]|[30 s, 30 s] reply [1 s, 1 s] done"));
    assert!(
        run(&[]).stdout.contains(
            "alternating: P = ask, S = reply after 2 s or 30 s; holds in 40 of 40 traces"
        )
    );
    let expected = json!([{
        "events": ["ask", "reply", "done"], "bounds": [[2.0, 30.0], [1.0, 1.0]], "between_modes": [[2.0, 30.0], null],
        "count": 30, "probability": 0.75, "support": 0.75, "confidence": 0.75,
    }]);
    assert_eq!(run(&["--json"]).json()["patterns"], expected);

    let count = |more: &[&str]| {
        run(&[&["--json", "--all"], more].concat()).json()["patterns"].as_array().unwrap().len()
    };
    assert_eq!(count(&[]), 3);
    assert_eq!(count(&["--threshold", "0.25"]), 5);
    assert_eq!(count(&["--depth", "2"]), 2);
    assert_eq!(count(&["--min-confidence", "0.8"]), 1);
    assert_eq!(count(&["--min-support", "0.5"]), 2);
    assert_eq!(count(&["--min-count", "31"]), 1);

    let rows = run(&["--json", "--template", "P; .; S"]).json()["behaviours"].take();
    assert_eq!(rows[0]["binding"], json!({"P": "ask", "S": "done"}));
    assert_eq!(
        (&rows[0]["holds"], &rows[1]),
        (&json!({"traces": 40, "satisfied": 30}), &Value::Null)
    );
    run(&["--template", "alternatng"]).fails_with("did you mean `alternating`");
    run(&["--depth", "0"]).fails_with("from 1 to");
}

#[test]
fn predictions_use_the_delay_and_give_probabilities_within_a_time() {
    let open = "case,event,time\nx,ask,2026-02-01T00:00:00Z\nx,reply,2026-02-01T00:00:29.5Z\n";
    let folder = calls().with("open.csv", open).with("untimed.csv", "case,event\n1,ask\n1,reply\n");
    assert_eq!(folder.run(&["learn", "calls.csv", "-o", "model.json"]).code, 0);
    let run = |more: &[&str]| folder.run(&[&["predict", "--model", "model.json"], more].concat());

    let [last] = &run(&["open.csv", "--json"]).json_lines()[..] else {
        panic!("one trace gives one line")
    };
    assert_eq!(
        [&last["file"], &last["case"], &last["position"]],
        [&json!("open.csv"), &json!("x"), &json!(2)]
    );
    assert_eq!(
        [&last["next"][0]["event"], &last["next"][0]["delay"]],
        [&json!("retry"), &json!([1.0, 1.0])]
    );

    let each = run(&["open.csv", "--json", "--each", "--within", "2s"]).json_lines();
    assert_eq!(each.len(), 2);
    assert!((0.65..0.8).contains(&each[0]["next"][0]["within"].as_f64().unwrap()));
    assert!(run(&["open.csv", "--within", "1min"]).stdout.contains("retry in 1 s;"));
    assert_eq!(run(&["calls.csv", "--json"]).json_lines()[0]["next"][0]["event"], Value::Null);
    assert_eq!(run(&["calls.csv", "--json", "--score"]).json()["accuracy"], 1.0);

    assert_eq!(folder.run(&["learn", "untimed.csv", "-o", "model.json"]).code, 0);
    run(&["untimed.csv", "--within", "2s"]).fails_with("had no times");
}

#[test]
fn oracle_graphviz_draws_names_as_text() {
    let folder =
        Folder::new().with("odd.csv", "case,event,time\n1,\"a\"\"];\\N\",1\n1,&lt;b\\,3\n");
    for kind in ["trie", "compact"] {
        let dot = folder.run(&["patterns", "odd.csv", "--all", "--automaton", kind]).stdout;
        let path = folder.0.path().join("graph.dot");
        std::fs::write(&path, dot).unwrap();
        let svg = std::process::Command::new("dot").arg("-Tsvg").arg(path).output().unwrap().stdout;
        let svg = String::from_utf8(svg).unwrap();
        assert!(
            [">a&quot;];\\N<", ">&amp;lt;b\\<", ">[2, 2]<"].iter().all(|text| svg.contains(text)),
            "{svg}"
        );
    }
}

#[test]
fn real_data_next_events_and_delays_are_predicted() {
    let lifecycle = ["--event", "concept:name", "--event", "lifecycle:transition"];
    for (log, options, accuracy) in
        [("bpi2012", &lifecycle[..], 0.855), ("sepsis", &[], 0.65), ("helpdesk", &[], 0.75)]
    {
        let path = shared(&format!("data/process/{log}.xes.gz"));
        let rows = Folder::new()
            .run(&[&["convert", &path, "--to", "jsonl"], options].concat())
            .json_lines();
        let text = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
        let cases = rows.chunk_by(|a, b| a["case"] == b["case"]);
        let cases = cases
            .sorted_by_cached_key(|case| text(&case[0], "time").replace('Z', ""))
            .collect_vec();
        let csv = |cases: &[&[Value]]| {
            let row = |row| ["case", "event", "time"].map(|key| text(row, key)).join(",");
            format!("case,event,time\n{}", cases.iter().copied().flatten().map(row).join("\n"))
        };
        let (train, test) = cases.split_at(cases.len() * 4 / 5);
        let folder = Folder::new().with("train.csv", csv(train)).with("test.csv", csv(test));
        assert_eq!(folder.run(&["learn", "train.csv", "-o", "model.json"]).code, 0);
        let score = folder
            .run(&["predict", "test.csv", "--model", "model.json", "--score", "--json"])
            .json();
        assert!(score["accuracy"].as_f64().unwrap() >= accuracy, "{log}: {score}");
        assert!(
            (0.85..0.95).contains(&score["delay_coverage"].as_f64().unwrap()),
            "{log}: {score}"
        );
    }
}
