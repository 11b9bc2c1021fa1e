//! `rank`, and `learn` on Boolean traces and waveforms.

mod common;

use std::{collections::BTreeSet, process::Command};

use common::{Folder, shared};
use serde_json::Value;
use tracelore::automata::{Steps, Traces};
use tracelore::log::Semantics;
use tracelore::logic::Formula;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// A folder with `in.trace`, sampled from a formula.
fn sampled(formula: &str, props: &str, semantics: &str, traces: &str) -> Folder {
    let folder = Folder::new();
    let options =
        ["--props", props, "--semantics", semantics, "--traces", traces, "--length", "10"];
    let sample = folder.run(&[&["ltl", "sample", formula], &options[..]].concat());
    folder.with("in.trace", sample.stdout)
}

fn formulas(rows: &Value) -> Vec<Formula> {
    rows.as_array()
        .unwrap()
        .iter()
        .filter_map(|row| row["formula"].as_str())
        .map(|text| text.parse().unwrap())
        .collect()
}

fn traces(semantics: Semantics) -> Traces {
    Traces { semantics, steps: Steps::Signals }
}

/// Whether a claim follows from the invariants and the rules over its own signals.
fn follows(rules: &[Formula], claim: &str) -> bool {
    let claim: Formula = claim.parse().unwrap();
    let is_invariant =
        |rule: &Formula| rule.nodes().iter().filter(|node| node.is_temporal()).count() == 1;
    let relevant = |rule: &&Formula| {
        is_invariant(rule) || rule.atoms().iter().all(|atom| claim.atoms().contains(atom))
    };
    let premise = Formula::all(rules.iter().filter(relevant).cloned());
    traces(Semantics::Existential).implies(&premise, &claim).unwrap()
}

#[test]
fn the_target_comes_first_under_each_semantics() {
    let cases = [
        ("G(a -> G!b)", "lasso"),
        ("G(a -> F b)", "complete"),
        ("G(a -> X b)", "existential"),
        ("a U b", "universal"),
    ];
    for (target, semantics) in cases {
        let args = ["rank", "in.trace", "--json", "--semantics", semantics, "--max-size", "7"];
        let ranking = sampled(target, "a,b", semantics, "100").run(&args).json();
        let found = formulas(&ranking["formulas"]);
        assert_eq!(found[0].to_string(), target);
        assert_eq!(ranking["search"]["complete_to_size"], 7);
        for (place, formula) in found.iter().enumerate() {
            let equivalent =
                |other| traces(semantics.parse().unwrap()).equivalent(formula, other).unwrap();
            assert!(formula.size() <= 7 && !found[..place].iter().any(equivalent), "{formula}");
        }
    }
}

#[test]
fn threads_do_not_change_the_answer() {
    let folder = sampled("G(a -> X b) & G(b -> !c)", "a,b,c", "lasso", "40");
    for command in [&["rank", "--max-size", "7"][..], &["learn"]] {
        let output = |threads| {
            folder.run(&[command, &["in.trace", "--json", "--threads", threads]].concat()).json()
        };
        assert_eq!(output("1"), output("3"));
    }
}

#[test]
fn thin_evidence_and_close_calls_are_named() {
    let output =
        sampled("1", "a,b", "lasso", "20").run(&["rank", "in.trace", "--max-size", "6"]).stdout;
    assert!(output.lines().nth(1).unwrap().ends_with("the evidence is too thin)"), "{output}");
    let folder = Folder::new()
        .with("in.trace", "1,1;1,1::0\n".repeat(9))
        .with("few.ltl", "G x0\nG x1\nG!x0\n!F!x0\n");
    let ranking = folder
        .run(&["rank", "in.trace", "--candidates", "few.ltl", "--background", "uniform", "--json"])
        .json();
    assert_eq!(ranking["formulas"].as_array().unwrap().len(), 2);
    assert!(ranking["close_call"]["trace"].as_str().unwrap().contains("for ever"));
}

#[test]
fn event_logs_are_ranked_in_their_own_words() {
    let lines = [
        "idle idle open idle close",
        "open close idle idle",
        "idle open idle idle idle close idle",
    ];
    let folder = Folder::new().with("in.txt", (lines.join("\n") + "\n").repeat(30));
    let ranking =
        folder.run(&["rank", "in.txt", "--format", "lines", "--max-size", "5", "--json"]).json();
    assert!(ranking["formulas"][0]["text"].as_str().unwrap().contains("happen"));
    assert!(ranking["formulas"][0]["bits"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_thesis_functions_add_their_scores() {
    let folder = sampled("G a", "a,b", "existential", "20").with("few.ltl", "G(a | b)\nG a\n");
    let common = ["rank", "in.trace", "--semantics", "existential", "--json", "--candidates"];
    let ranking = folder
        .run(
            &[&common[..], &["few.ltl", "--simplicity", "regular", "--specificity", "count"]]
                .concat(),
        )
        .json();
    assert_eq!(
        (&ranking["formulas"][0]["formula"], ranking["formulas"][0]["score"].as_f64()),
        (&"G a".into(), Some(11.0))
    );
    assert!(
        folder.run(&[&common[..], &["random:100"]].concat()).json()["formulas"][0]
            .get("score")
            .is_none()
    );
    folder.run(&[&common[..], &["random:many"]].concat()).fails_with("random:N takes a number");
    folder.run(&[&common[..], &["random:1000001"]].concat()).fails_with("limits for random");
    folder.run(&["rank", "in.trace", "--max-size", "17"]).fails_with("largest size");
}

#[test]
fn negatives_are_rejected() {
    let folder = Folder::new();
    let noise = folder.run(&[
        "ltl",
        "sample",
        "1",
        "--props",
        "a,b",
        "--semantics",
        "complete",
        "--traces",
        "24",
        "--length",
        "8",
    ]);
    let lines: Vec<&str> = noise.stdout.lines().take(24).collect();
    let negatives = lines[16..].join("\n") + "\n";
    let folder = folder.with("in.trace", format!("{}\n---\n{negatives}", lines[..16].join("\n")));
    let rules = Formula::all(formulas(
        &folder.run(&["learn", "in.trace", "--json", "--tolerance", "0"]).json()["rules"],
    ));
    for (place, line) in lines.iter().enumerate() {
        let steps: Vec<Vec<&str>> = line.split(';').map(|step| step.split(',').collect()).collect();
        let holds = rules.holds(steps.len(), None, |step, atom| {
            steps[step][usize::from(rules.atoms()[atom] == "x1")] == "1"
        });
        assert_eq!(holds, place < 16, "{rules} on {line}");
    }
    let folder = folder
        .with("small.trace", "1;1\n1;0\n---\n0;1\n")
        .with("same.trace", "1;0\n0;0\n---\n1;0\n");
    assert_eq!(
        folder.run(&["rank", "small.trace", "--max-size", "3", "--json"]).json()["formulas"][0]["formula"],
        "x0"
    );
    folder.run(&["learn", "same.trace"]).fails_with("line 4: this negative trace");
}

#[test]
fn a_conjunction_comes_back_as_its_conjuncts() {
    let target = "G(a -> G!b) & G(c -> F d) & G((e & a) -> X f) & (!g W h)";
    let learned = sampled(target, "a,b,c,d,e,f,g,h", "complete", "200")
        .run(&["learn", "in.trace", "--json"])
        .json();
    let rules = formulas(&learned["rules"]);
    assert_eq!(rules.len(), 4, "{learned}");
    assert!(
        traces(Semantics::Complete)
            .equivalent(&Formula::all(rules), &target.parse().unwrap())
            .unwrap(),
        "{learned}"
    );
}

fn assert_arbiter(folder: &Folder, waveform: &str) {
    let rules = formulas(
        &folder.run(&["learn", waveform, "--clock", "clk", "--reset", "rst", "--json"]).json()["rules"],
    );
    for (one, other) in [(0, 1), (1, 2), (2, 0)] {
        assert!(follows(&rules, &format!("G!(gnt{one} & gnt{other}) & G(gnt{one} -> req{one})")));
    }
}

#[test]
fn an_arbiter_grants_one_request_at_a_time() {
    assert_arbiter(&Folder::new(), &format!("{EXAMPLES}/arbiter.vcd"));
}

#[test]
fn a_vector_and_its_copies_give_no_needless_rules() {
    // `busy` is `state != 0`, and `done` is `state == 2`, so `done` implies `busy`.
    let mut state = 0;
    let row = |step: u32| {
        state = (state + u32::from(step.wrapping_mul(2_654_435_761) >> 30 > 0)) % 4;
        let values = [state != 0, state == 2, state == 0, state == 1, state == 2, state == 3];
        values.map(|value| if value { "1" } else { "0" }).join(",") + "\n"
    };
    let rows: String = (0..2_000).map(row).collect();
    let header = "busy,done,state == 0,state == 1,state == 2,state == 3\n";
    let folder = Folder::new().with("in.csv", header.to_owned() + &rows);
    let rules =
        formulas(&folder.run(&["learn", "in.csv", "-o", "model.json", "--json"]).json()["rules"]);
    let one_step =
        rules.iter().map(Formula::to_string).filter(|rule| !rule.contains(['X', 'W', 'U']));
    let expected = [r#"G(busy <-> !"state == 0")"#, r#"G(done <-> "state == 2")"#];
    assert_eq!(
        one_step.filter(|rule| rule.contains("->")).collect::<BTreeSet<_>>(),
        expected.map(String::from).into()
    );

    let assertions = folder.run(&["export", "model.json", "--to", "sva"]).stdout;
    assert!(
        assertions.contains("assert property (@(posedge clk) busy == (state != 0));"),
        "{assertions}"
    );
}

#[test]
fn oracle_simulated_designs_give_their_protocols() {
    let folder = Folder::new();
    for design in ["fifo", "arbiter"] {
        let source = format!("{EXAMPLES}/{design}.v");
        for (program, args) in
            [("iverilog", ["-o", design, &source].as_slice()), ("vvp", &[design])]
        {
            assert!(
                Command::new(program)
                    .args(args)
                    .current_dir(folder.0.path())
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
        }
    }
    assert_arbiter(&folder, "arbiter.vcd");
    let rules = formulas(
        &folder.run(&["learn", "fifo.vcd", "--clock", "clk", "--reset", "rst", "--json"]).json()["rules"],
    );
    for side in ["in", "out"] {
        assert!(follows(&rules, &format!("G(({side}_valid & !{side}_ready) -> X {side}_valid)")));
    }
}

#[test]
fn real_data_picorv32_never_reads_and_writes_at_once() {
    let args = [
        "learn",
        &shared("data/formats/picorv32.vcd"),
        "--clock",
        "clk",
        "--signals",
        "mem_*",
        "--json",
    ];
    let learned = Folder::new().run(&args).json();
    let rules = learned["rules"].as_array().unwrap();
    assert!(rules.len() <= 40 && rules.iter().all(|rule| rule["violations"] == 0), "{learned}");
    assert!(follows(&formulas(&learned["rules"]), "G!(mem_axi_arvalid & mem_axi_awvalid)"));
}
