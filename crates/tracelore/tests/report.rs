//! `report` and `export`: the page, what other tools make of our files, and names that look like code.

mod common;

use std::{collections::BTreeSet, fs, process::Command};

use common::{Folder, shared};
use serde_json::{Value, json};

const HOSTILE: [&str; 8] = [
    "</script><img src=x onerror=alert(1)>",
    "a\"b",
    "=1+1",
    "@SUM(A1)",
    "\\N &amp; <b>",
    "*/ # [x]",
    "<!--",
    "back\\",
];

/// Timed traces as JSON Lines, each these events with some left out.
fn log(events: &[&str], traces: usize) -> String {
    let row = |case: usize, step: usize| {
        let time = 100 * case + 10 * step + case * step % 7;
        format!("{}\n", json!({"case": case.to_string(), "event": events[step], "time": time}))
    };
    // In every third trace, the second and third events are missing together.
    let is_kept = |case: usize, step: usize| !case.is_multiple_of(3) || !(1..=2).contains(&step);
    let steps = |case| (0..events.len()).filter(move |&step| is_kept(case, step));
    (0..traces).flat_map(|case| steps(case).map(move |step| row(case, step))).collect()
}

/// A folder with `good.jsonl` and its `model.json`.
fn learned(events: &[&str], options: &[&str]) -> Folder {
    let folder = Folder::new().with("good.jsonl", log(events, 90));
    folder.run(&[&["learn", "good.jsonl", "-o", "model.json", "--json"], options].concat()).json();
    folder
}

#[track_caller]
fn output(folder: &Folder, args: &[&str]) -> String {
    let run = folder.run(args);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

/// What another program prints for an export, which it must take without complaint.
#[track_caller]
fn read_by(program: &str, args: &[&str], folder: &Folder, format: &str) -> String {
    output(folder, &["export", "model.json", "--to", format, "-o", "exported"]);
    read_exported(program, args, folder)
}

#[track_caller]
fn read_exported(program: &str, args: &[&str], folder: &Folder) -> String {
    let mut command = Command::new(program);
    let done = command.args(args).arg("exported").current_dir(folder.0.path()).output();
    let done = done.unwrap_or_else(|error| panic!("{program} must be on PATH: {error}"));
    assert_eq!((done.status.code(), &*String::from_utf8_lossy(&done.stderr)), (Some(0), ""));
    String::from_utf8(done.stdout).unwrap()
}

/// Spot has no line comments, so it gets the other lines.
#[track_caller]
fn assert_spot_reads_formulas(folder: &Folder) {
    let text = output(folder, &["export", "model.json", "--to", "ltl"]);
    let formulas: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    fs::write(folder.0.path().join("exported"), formulas.join("\n")).unwrap();
    let count = read_exported("ltlfilt", &["--count", "-F"], folder);
    assert_eq!(count.trim(), formulas.len().to_string());
}

fn formula_count(folder: &Folder) -> usize {
    let model = fs::read_to_string(folder.0.path().join("model.json")).unwrap();
    let model: Value = serde_json::from_str(&model).unwrap();
    let rules = model["rules"].as_array().unwrap();
    let count = rules.iter().filter(|rule| rule["formula"].is_string()).count();
    assert!(count > 0);
    count
}

/// Models of cases and of a stream with hostile names, and of Boolean traces.
fn models() -> [Folder; 3] {
    let traces = (1..40).map(|turns| "1,0;0,0;0,1;".repeat(turns % 5 + 1) + "0,0\n");
    let boolean = Folder::new().with("good.trace", traces.collect::<String>());
    output(&boolean, &["learn", "good.trace", "-o", "model.json"]);
    [learned(&HOSTILE, &[]), learned(&HOSTILE, &["--case", "none"]), boolean]
}

#[test]
fn the_page_holds_every_part_of_the_model() {
    let folder = learned(&["open", "lock", "unlock", "close"], &[]);
    assert_eq!(output(&folder, &["report", "model.json", "-o", "page.html"]), "");
    let page = fs::read_to_string(folder.0.path().join("page.html")).unwrap();
    for picture in [
        "The automaton that checks the rule",
        "Histogram of delays",
        "The timed automaton",
        "The chance of each next event over time",
        "The description length as rules are added",
    ] {
        assert!(page.contains(&format!(r#"aria-label="{picture}""#)), "{picture}");
    }
    assert!(page.contains("learned from 90 traces") && !page.contains(r#"id="findings""#));
    assert!(!page.contains("NaN"));
    assert_eq!(output(&folder, &["report", "model.json", "--threads", "1"]), page);
}

#[test]
fn the_page_gives_the_verdict_on_a_log() {
    let folder = learned(&["open", "lock", "unlock", "close"], &[])
        .with("bad.jsonl", log(&["open", "lock", "lock", "close"], 6));
    let page = |log| output(&folder, &["report", "model.json", log]);
    assert!(page("good.jsonl").contains("Nothing unusual in 90 traces"));
    assert!(page("bad.jsonl").contains("4 of 6 traces flagged"));
}

#[test]
fn a_failure_leaves_the_old_page() {
    let folder =
        learned(&["a", "b", "c"], &[]).with("page.html", "old").with("wave.trace", "1,0;0,1\n");
    let report = |inputs: &[&str]| folder.run(&[&["report", "-o", "page.html"], inputs].concat());
    report(&["model.json", "missing.csv"]).fails_with("missing.csv");
    report(&["good.jsonl"]).fails_with("good.jsonl");
    report(&["model.json", "wave.trace", "--format", "trace"]).fails_with("Boolean");
    folder.run(&["report", "model.json", "-o", "model.json"]).fails_with("model.json");
    folder
        .run(&["report", "model.json", "good.jsonl", "-o", "good.jsonl"])
        .fails_with("good.jsonl");
    assert_eq!(fs::read_to_string(folder.0.path().join("page.html")).unwrap(), "old");
}

#[test]
fn names_stay_text_in_the_page() {
    let folder = learned(&HOSTILE, &[]).with("bad.jsonl", log(&[HOSTILE[0], "\u{202e}\0<u>"], 3));
    let page = output(&folder, &["report", "model.json", "bad.jsonl"]);
    assert!(page.contains("&lt;/script&gt;&lt;img src=x"));
    assert_eq!(page.matches("</script>").count(), 2);
    for markup in ["<img", "<!--", "<u>", "&amp; <b>", "\u{202e}", "\0"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn names_stay_text_in_csv() {
    let folder = Folder::new().with("good.jsonl", log(&HOSTILE, 2));
    let csv = output(&folder, &["convert", "good.jsonl", "--to", "csv"]);
    for cell in csv.split([',', '\n']) {
        assert!(!cell.trim_start_matches('"').starts_with(['=', '+', '@']), "{cell}");
    }
    let folder = folder.with("good.csv", csv);
    let types = |file| folder.run(&["inspect", file, "--json"]).json()["event_types"].take();
    assert_eq!(types("good.csv"), types("good.jsonl"));
}

#[test]
fn oracle_spot_reads_the_formulas() {
    models().iter().for_each(assert_spot_reads_formulas);
}

#[test]
fn oracle_spot_reads_the_automata() {
    for folder in models() {
        let args = ["--trust-hoa=false", "--is-deterministic", "--stats=%M"];
        let titles = read_by("autfilt", &args, &folder, "hoa");
        let rules: BTreeSet<_> = titles.lines().collect();
        assert_eq!(rules.len(), formula_count(&folder));
    }
}

#[test]
fn oracle_graphviz_draws_names_as_they_are() {
    let folder = learned(&HOSTILE, &[]);
    for format in ["dot", "trie-dot", "rules-dot"] {
        let svg = read_by("dot", &["-Tsvg"], &folder, format);
        assert!(!svg.contains("<img") && !svg.contains("<b>"));
        let entities =
            [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#45;", "-"), ("&amp;", "&")];
        let text = entities.iter().fold(svg, |text, (entity, plain)| text.replace(entity, plain));
        for name in HOSTILE {
            // A rule's guards are formulas, in which a name is quoted.
            let is_drawn = text.contains(name) || text.contains(&json!(name).to_string());
            assert!(is_drawn, "{name} in {format}");
        }
    }
}

#[test]
fn real_data_oracle_other_tools_read_our_exports() {
    for log in ["process/sepsis.csv", "hdfs/train.txt"] {
        let folder = Folder::new();
        output(&folder, &["learn", &shared(&format!("data/{log}")), "-o", "model.json"]);
        assert_spot_reads_formulas(&folder);
        let automata = read_by("autfilt", &["--count"], &folder, "hoa");
        assert!(automata.trim().parse::<usize>().unwrap() >= formula_count(&folder));
        for format in ["dot", "trie-dot", "rules-dot"] {
            assert!(read_by("dot", &["-Tsvg"], &folder, format).contains("</svg>"));
        }
    }
}

#[test]
fn a_model_without_rules_still_has_a_page() {
    let folder = learned(&["open", "read", "write", "close"], &[]);
    let path = folder.0.path().join("model.json");
    let mut model = tracelore::Model::load(&path).unwrap();
    model.rules.clear();
    model.save(&path).unwrap();
    let page = output(&folder, &["report", "model.json"]);
    assert!(page.contains("0 rules learned from 90 traces") && page.contains("No rule stands out"));
    assert!(page.contains("id=\"flow\"") && !page.contains("id=\"worth\""));
    assert!(tracelore::report::fragment(&model).contains("No rule saves"));
}
