//! `tracelore check`, as a user runs it.

mod common;

use std::{
    collections::BTreeSet,
    fs::{self, OpenOptions},
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use common::{Folder, shared};
use serde_json::{Value, json};

const SERVICE: &str = "case,event,time
1,req,2024-01-01T00:00:00.000Z
2,req,2024-01-01T00:00:00.100Z
1,ack,2024-01-01T00:00:00.200Z
2,ack,2024-01-01T00:00:00.301Z
3,ack,2024-01-01T00:00:00.400Z
";
const IN_TIME: &str = "G(req -> F[0,200ms] ack)";

fn field(findings: &[Value], key: &str) -> Value {
    findings.iter().map(|finding| finding[key].clone()).collect()
}

#[test]
fn rules_are_checked_with_their_place_whatever_the_order_of_the_rows() {
    let rules = format!("# ours\n{IN_TIME}  # fast\n\n!ack W req\n");
    let (header, rows) = SERVICE.split_once('\n').unwrap();
    let reversed: Vec<_> = [header].into_iter().chain(rows.lines().rev()).collect();
    let folder = Folder::new()
        .with("log.csv", SERVICE)
        .with("reversed.csv", reversed.join("\n"))
        .with("ours.ltl", rules);

    let found = folder.run(&["check", "log.csv", "--rules", "ours.ltl", "--json"]).json_lines();
    assert_eq!(field(&found, "rule"), json!([IN_TIME, "!ack W req"]));
    assert_eq!((field(&found, "case"), field(&found, "line")), (json!(["2", "3"]), json!([3, 6])));
    let found =
        folder.run(&["check", "reversed.csv", "--rules", "ours.ltl", "--json"]).json_lines();
    assert_eq!((field(&found, "case"), field(&found, "line")), (json!(["3", "2"]), json!([2, 5])));

    let run = folder.run(&["check", "log.csv", "--rule", IN_TIME]);
    assert_eq!(run.code, 1);
    assert!(
        run.stdout.starts_with("log.csv:3: case 2, step 1: ")
            && run.stdout.contains("expected  \"ack\" within 200 ms"),
        "{}",
        run.stdout
    );
    let run = folder.run(&["check", "log.csv", "--rule", "G(reqq -> F ack)", "--rule", "F ack"]);
    assert!(
        run.code == 0 && run.stderr.contains("never has `reqq`; did you mean `req`?"),
        "{}",
        run.stderr
    );
}

#[test]
fn mistakes_are_refused_with_their_place() {
    let folder = Folder::new()
        .with("log.csv", SERVICE)
        .with("plain.txt", "a b\n")
        .with("m.decl", "activity req\nResponse[req, ack] |A.x > 1 | |\n");
    folder.run(&["check", "log.csv"]).fails_with("--model");
    folder
        .run(&["check", "log.csv", "--rules", "m.decl"])
        .fails_with("m.decl: line 2: `Response[req, ack]` has the data condition");
    folder.run(&["check", "log.csv", "--rules", "none.ltl"]).fails_with("cannot read none.ltl");
    folder.run(&["check", "plain.txt", "--rule", IN_TIME]).fails_with("needs times");
    folder
        .run(&["check", "log.csv", "log.csv", "--follow", "--rule", "F ack"])
        .fails_with("one file");
}

#[test]
fn streams_report_what_is_still_open_and_lassos_what_never_comes() {
    let folder = Folder::new()
        .with("s.csv", "event,time\nreq,1\nack,2\nreq,3\nidle,10\n")
        .with("w.trace", "1,0;0,1;0,0::1\n0,1;1,0;0,0::2\n");
    let run = folder.run(&["check", "s.csv", "--rule", "G(req -> F ack)", "--json"]);
    let open = run.json_lines();
    assert_eq!(
        (run.code, field(&open, "kind"), field(&open, "age"), field(&open, "line")),
        (0, json!(["open"]), json!([7.0]), json!([4]))
    );

    let found = folder.run(&["check", "w.trace", "--rule", "G(x0 -> F x1)", "--json"]).json_lines();
    assert_eq!((field(&found, "line"), &found[0]["trigger"]["position"]), (json!([2]), &json!(2)));
}

#[test]
fn a_model_runs_its_calibrated_checks_or_exactly_its_list() {
    let normal = "open read close\nopen write read close\nopen close\n".repeat(300)
        + &"open read\n".repeat(20);
    let folder = Folder::new()
        .with("normal.txt", normal)
        .with("new.txt", "open read close\nread open close\n");
    assert_eq!(folder.run(&["learn", "normal.txt", "-o", "m.json"]).code, 0);
    assert_eq!(folder.run(&["check", "normal.txt", "--model", "m.json"]).code, 0);
    let listed = folder
        .run(&["check", "normal.txt", "--model", "m.json", "--listed", "--json"])
        .json_lines();
    assert_eq!(
        BTreeSet::from_iter(listed.iter().map(|finding| finding["line"].as_u64().unwrap())),
        (901..=920).collect()
    );

    let found = folder.run(&["check", "new.txt", "--model", "m.json", "--json"]).json_lines();
    assert_eq!(field(&found, "case"), json!(["2"]));
    assert!(
        folder
            .run(&["check", "new.txt", "--model", "m.json", "--all", "--json"])
            .json_lines()
            .len()
            > 1
    );
    let piped = folder.pipe(
        &["check", "-", "--follow", "--model", "m.json", "--json"],
        "open read close\nread open close\n",
    );
    assert_eq!(field(&piped.json_lines(), "message"), field(&found, "message"));
}

#[cfg(unix)]
#[test]
fn following_survives_rotation_lets_deadlines_pass_and_stops_on_ctrl_c() {
    let folder = Folder::new().with("live.csv", "case,event,time\n1,ack,2024-01-01T00:00:00Z\n");
    let path = folder.0.path().join("live.csv");
    let mut command = folder.command(&[
        "check",
        "live.csv",
        "--follow",
        "--grace",
        "0",
        "--json",
        "--rule",
        "!ack W req",
        "--rule",
        IN_TIME,
    ]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next()["case"], "1");

    OpenOptions::new()
        .append(true)
        .open(&path)
        .unwrap()
        .write_all(b"2,req,2024-01-01T00:00:01Z\n")
        .unwrap();
    assert_eq!(next()["kind"], "deadline");
    fs::rename(&path, path.with_extension("old")).unwrap();
    fs::write(&path, "case,event,time\n2,ack,2024-01-01T00:00:02Z\n3,ack,2024-01-01T00:00:03Z\n")
        .unwrap();
    assert_eq!(next()["case"], "3");

    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted with 3 traces open"));
}

/// Learns from a data set's training file, and gives the lines that are flagged in some others.
fn flagged<const N: usize>(train: &str, options: &[&str], logs: [&str; N]) -> [f64; N] {
    let (folder, path) = (Folder::new(), |name: &str| shared(&format!("data/{name}")));
    assert_eq!(folder.run(&[&["learn", &path(train), "-o", "m.json"], options].concat()).code, 0);
    logs.map(|log| {
        let found = folder.run(&["check", &path(log), "--model", "m.json", "--json"]).json_lines();
        BTreeSet::from_iter(found.iter().map(|finding| finding["line"].as_u64())).len() as f64
    })
}

#[test]
fn real_data_faults_are_caught_and_normal_traces_pass() {
    let [caught, alarms] =
        flagged("hdfs/train.txt", &[], ["hdfs/abnormal.txt.gz", "hdfs/normal-sample.txt.gz"]);
    let f1 = 2.0 * caught / (caught + 16_838.0 + alarms / 22_059.0 * 553_366.0);
    assert!(f1 >= 0.985, "{f1}");

    let [injected, alarms] = flagged(
        "can/train.csv.gz",
        &["--event", "can_id"],
        ["can/replay-single.csv.gz", "can/normal.csv.gz"],
    );
    assert!(injected >= 104.0 && alarms <= 0.0002 * 122_572.0, "{injected} {alarms}");

    let [caught, alarms] = flagged(
        "lpr/train.txt.gz",
        &["--false-alarms", "0.02"],
        ["lpr/abnormal.txt.gz", "lpr/normal.txt.gz"],
    );
    assert!(caught >= 0.99 * 1_001.0 && alarms <= 0.03 * 284.0, "{caught} {alarms}");
}

#[test]
fn real_data_passes_the_rules_exported_from_it() {
    for (log, options) in
        [("process/sepsis.csv", &[][..]), ("can/train.csv.gz", &["--event", "can_id"])]
    {
        let (folder, log) = (Folder::new(), shared(&format!("data/{log}")));
        assert_eq!(folder.run(&[&["learn", &log, "-o", "m.json"], options].concat()).code, 0);
        let rules = folder.run(&["export", "m.json", "--to", "ltl"]).stdout;
        assert!(
            rules.lines().any(|line| !line.is_empty() && !line.starts_with(['#', '/'])),
            "{rules}"
        );
        let run = folder
            .with("m.ltl", rules)
            .run(&[&["check", &log, "--rules", "m.ltl"], options].concat());
        assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    }
}
