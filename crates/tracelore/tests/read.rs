//! `inspect`, `convert` and the options that say how to read.

mod common;

use common::Folder;
use serde_json::json;

const LOG: &str = "case,event,time\n7,\"say \"\"hi\"\", then\u{1b}[2J\",2024-05-01T12:00:00.5+02:00\n7,pay,2024-05-01T09:00:00Z\n";

#[test]
fn inspect_counts_and_keeps_the_terminal_safe() {
    let folder = Folder::new().with("a.csv", LOG);
    let summary = folder.run(&["inspect", "a.csv", "--json"]).json();
    assert_eq!([&summary["traces"], &summary["events"], &summary["event_types"]["pay"]], [1, 2, 1]);
    let text = folder.pipe(&["inspect", "-"], LOG).stdout;
    assert!(
        text.contains("2024-05-01T09:00:00Z to 2024-05-01T10:00:00.5Z") && !text.contains('\u{1b}'),
        "{text}"
    );
}

#[test]
fn convert_sorts_and_its_output_reads_back_the_same() {
    let folder = Folder::new().with("a.csv", LOG);
    let rows = folder.run(&["convert", "a.csv", "--to", "jsonl"]);
    let first = json!({"case": "7", "event": "pay", "time": "2024-05-01T09:00:00Z", "file": "a.csv", "line": 3});
    assert_eq!(rows.json_lines()[0], first);
    let table = folder.run(&["convert", "a.csv"]).stdout;
    for written in [&rows.stdout, &table] {
        assert_eq!(folder.pipe(&["convert", "-"], written).stdout, table);
    }
}

#[test]
fn convert_marks_loops_and_keeps_the_traces_of_two_files_apart() {
    let folder =
        Folder::new().with("a.trace", "1,0;0,1::1\n").with("b", "x y\n").with("c", "y x\n");
    let step = json!({"case": "1", "true": ["x1"], "time": null, "file": "a.trace", "line": 1, "loop": true});
    assert_eq!(folder.run(&["convert", "a.trace", "--json"]).json_lines()[1], step);
    assert_eq!(
        folder.run(&["convert", "b", "c"]).stdout,
        "case,event\nb:1,x\nb:1,y\nc:1,y\nc:1,x\n"
    );
}

#[test]
fn bad_input_is_one_error_that_names_the_place() {
    let folder = Folder::new().with("a.csv", "case,event,time\n1,a,1\n1,b,later\n");
    folder.run(&["inspect", "nowhere.csv"]).fails_with("nowhere.csv: there is no such file");
    folder.run(&["inspect", "a.csv"]).fails_with("a.csv, line 3: cannot read the time `later`");
    folder.run(&["inspect", "a.csv", "--clock", "clk"]).fails_with("--clock does not apply");
    let skipping = folder.run(&["inspect", "a.csv", "--skip-bad-rows", "--json"]);
    assert_eq!(skipping.json()["events"], 1);
    assert!(skipping.stderr.contains("skipped 1 bad row"));
}
