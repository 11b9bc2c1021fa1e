//! `learn`, its model file, `mine` and `export`, as a user runs them.

mod common;

use std::io::Write;

use common::Folder;
use serde_json::Value;

const RUNS: &str = include_str!("../../../examples/runs.csv");
const FAULTY: &str = include_str!("../../../examples/faulty.csv");

fn learned() -> Folder {
    let folder = Folder::new().with("runs.csv", RUNS).with("faulty.csv", FAULTY);
    assert_eq!(folder.run(&["learn", "runs.csv", "-o", "model.json"]).code, 0);
    folder
}

fn flagged(folder: &Folder, args: &[&str]) -> Vec<String> {
    let findings = folder.run(&[&["check", "--json"], args].concat()).json_lines();
    let mut cases: Vec<_> =
        findings.iter().map(|finding| finding["case"].as_str().unwrap().to_owned()).collect();
    cases.sort();
    cases.dedup();
    cases
}

#[test]
fn the_example_faults_are_found() {
    let folder = learned();
    let found = flagged(&folder, &["faulty.csv", "--model", "model.json"]);
    assert!(
        found.len() <= 4 && found.ends_with(&["run-308", "run-309", "run-310"].map(String::from)),
        "{found:?}"
    );
    assert_eq!(folder.run(&["check", "runs.csv", "--model", "model.json"]).code, 0);
}

#[test]
fn the_smallest_logs_are_learned() {
    for log in [
        "a\n",
        "a\na\na\n",
        "case,event\n1,a\n",
        "case,event\n1,a\n1,a\n2,a\n",
        "case,event,time\n1,a,5\n2,b,5\n",
        "a b\nb a\n",
    ] {
        let folder = Folder::new().with("log.txt", log);
        assert!(
            folder.run(&["learn", "log.txt", "--json", "-o", "model.json"]).json()["rules"]
                .is_array()
        );
        assert_eq!(folder.run(&["check", "log.txt", "--model", "model.json"]).code, 0, "{log}");
    }
}

#[test]
fn the_json_has_the_promised_keys() {
    let found = Folder::new().pipe(&["learn", "-", "--json"], RUNS).json();
    assert_eq!(found["semantics"], "complete");
    assert!(found["false_alarm_rate"].is_number());
    let rules = found["rules"].as_array().unwrap();
    for key in ["id", "formula", "text", "bits", "triggers", "violations", "delay"] {
        assert!(rules.iter().all(|rule| rule.get(key).is_some()), "{key}");
    }
    assert!(rules.iter().any(|rule| {
        rule["delay"][0]
            .as_f64()
            .zip(rule["delay"][1].as_f64())
            .is_some_and(|(low, high)| low < high)
    }));
}

#[test]
fn the_model_does_not_depend_on_threads() {
    let folder = Folder::new().with("runs.csv", RUNS);
    let model = |threads| {
        assert_eq!(
            folder.run(&["learn", "runs.csv", "-o", "model.json", "--threads", threads]).code,
            0
        );
        std::fs::read_to_string(folder.0.path().join("model.json")).unwrap()
    };
    assert!(model("1") == model("5"));
}

#[test]
fn bad_input_gets_one_clear_error_and_keeps_the_old_model() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(RUNS.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let folder = Folder::new()
        .with("empty.csv", "")
        .with("cut.csv.gz", &gzip[..gzip.len() / 2])
        .with("row.csv", "case,event,time\n1,a,1\n1,b\n")
        .with("time.csv", "case,event,time\n1,a,1\n1,b,soon\n")
        .with("model.json", "old");
    let learn = |args: &[&str]| folder.run(&[&["learn", "-o", "model.json"], args].concat());
    learn(&["missing.csv"]).fails_with("missing.csv");
    learn(&["empty.csv"]).fails_with("empty.csv");
    learn(&["cut.csv.gz"]).fails_with("cut.csv.gz");
    learn(&["row.csv"]).fails_with("row.csv, line 3");
    learn(&["time.csv"]).fails_with("time.csv, line 3");
    learn(&["time.csv", "--event", "step"]).fails_with("step");
    learn(&["time.csv", "--tolerance", "10"]).fails_with("from 0 to 1");
    assert_eq!(std::fs::read_to_string(folder.0.path().join("model.json")).unwrap(), "old");
}

#[test]
fn the_output_never_replaces_an_input() {
    let folder = learned();
    folder.run(&["learn", "runs.csv", "-o", "./runs.csv"]).fails_with("is also an input");
    folder
        .run(&["export", "model.json", "--to", "ltl", "-o", "model.json"])
        .fails_with("is also an input");
    assert_eq!(std::fs::read_to_string(folder.0.path().join("runs.csv")).unwrap(), RUNS);
}

#[test]
fn a_damaged_model_is_refused_with_its_place() {
    let folder = learned();
    let model = std::fs::read_to_string(folder.0.path().join("model.json")).unwrap();
    let folder = folder
        .with("cut.json", &model[..model.len() / 2])
        .with("newer.json", model.replacen("\"version\": 1", "\"version\": 99", 1))
        .with("typed.json", model.replacen("\"triggers\": ", "\"triggers\": -", 1))
        .with("other.json", "{}");
    let check = |model| folder.run(&["check", "faulty.csv", "--model", model]);
    check("cut.json").fails_with("line ");
    check("typed.json").fails_with("line ");
    check("newer.json").fails_with("version 99");
    check("other.json").fails_with("not a model file");
}

/// Every released format must open, whole, in every later version.
#[test]
fn saved_models_still_open() {
    let models = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models")).unwrap();
    let mut opened = 0;
    for path in models.map(|entry| entry.unwrap().path()) {
        let saved: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let model = tracelore::model::Model::load(&path).unwrap();
        assert!(
            saved == serde_json::from_str::<Value>(&model.to_json()).unwrap(),
            "{path:?} lost something"
        );
        assert!(tracelore::report::page(&model, None).unwrap().contains("R1"));
        opened += 1;
    }
    assert_eq!(opened, 5);
}

#[test]
fn exported_rules_flag_what_the_listed_rules_do() {
    let folder = learned();
    for format in ["ltl", "decl"] {
        assert_eq!(
            folder
                .run(&["export", "model.json", "--to", format, "-o", &format!("rules.{format}")])
                .code,
            0
        );
    }
    let listed = flagged(&folder, &["faulty.csv", "--model", "model.json", "--listed"]);
    for file in ["rules.ltl", "rules.decl"] {
        let found = flagged(&folder, &["faulty.csv", "--rules", file]);
        assert!(
            !found.is_empty() && found.iter().all(|case| listed.contains(case)),
            "{file}: {found:?}"
        );
    }
}

#[test]
fn a_rules_file_is_never_silently_empty() {
    let folder = Folder::new()
        .with("log.csv", "case,event\n1,a\n")
        .with("empty.ltl", "# none\n")
        .with("old-mac.ltl", "# two\rF a\rF b\r");
    folder.run(&["check", "log.csv", "--rules", "empty.ltl"]).fails_with("holds no rules");
    assert_eq!(flagged(&folder, &["log.csv", "--rules", "old-mac.ltl"]), ["1"]);
}

#[test]
fn mine_lists_templates_and_shows_the_first_counterexample() {
    let folder = Folder::new().with("log.csv", "case,event\n1,a\n1,b\n2,a\n2,b\n3,b\n3,a\n");
    assert!(folder.run(&["mine"]).stdout.contains("Alternate Precedence"));
    let found = folder
        .run(&["mine", "log.csv", "--template", "precedence", "--min-confidence", "0.6", "--json"])
        .json();
    let [instance] = &found["instances"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!((&instance["binding"]["x"], &instance["support"]), (&"a".into(), &2.into()));
    assert_eq!(instance["counterexample"]["line"], 6);
    folder.run(&["mine", "log.csv", "--template", "G(x ->"]).fails_with("column 7");
}

#[test]
fn every_command_has_an_example_and_the_manual_knows_them() {
    let folder = Folder::new();
    let completions = folder.run(&["manual", "--completions", "bash"]).stdout;
    let commands = [
        "learn", "check", "predict", "rank", "patterns", "mine", "inspect", "convert", "report",
        "export", "manual",
    ];
    for command in
        commands.into_iter().chain(["ltl translate", "ltl count", "ltl sample", "ltl random"])
    {
        let words: Vec<_> = command.split(' ').collect();
        assert!(
            folder
                .run(&[&words[..], &["--help"]].concat())
                .stdout
                .contains(&format!("tracelore {command} ")),
            "{command}"
        );
        assert!(completions.contains(words[words.len() - 1]));
    }
    assert!(folder.run(&["manual"]).stdout.contains(".TH tracelore"));
}
