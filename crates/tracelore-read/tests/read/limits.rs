use tracelore_read::limits::{COLUMNS, EVENT_TYPES, NESTING, RECORD_BYTES};

use crate::*;

#[test]
fn deep_nesting_is_refused() {
    let deep =
        |open: &str, close: &str| open.repeat(NESTING + 1) + "1" + &close.repeat(NESTING + 1);
    assert_refused(
        "a.xes",
        format!("<log>{}</log>", deep("<list>", "</list>")),
        "more than 100 levels",
    );
    for value in [deep("[", "]"), deep("{\"x\":", "}")] {
        assert_refused(
            "a.json",
            format!("{{\"event\": \"a\", \"x\": {value}}}"),
            "more than 100 levels",
        );
    }
    assert_eq!(
        input("a.json", format!("{{\"event\": \"\\\"{}\"}}", deep("[", "]"))).log.event_count(),
        1
    );
}

#[test]
fn too_many_event_types_or_columns_are_refused() {
    let names = |count, separator| {
        itertools::join((0..count).map(|number| format!("e{number}")), separator)
    };
    assert_eq!(input("a.txt", names(EVENT_TYPES, "\n")).log.alphabet().len(), EVENT_TYPES);
    assert_refused("a.txt", names(EVENT_TYPES + 1, "\n"), "more than 100,000 event types");
    assert_refused("a.txt", names(EVENT_TYPES + 1, " "), "more than 100,000 event types");
    assert_refused("a.csv", names(COLUMNS + 1, ",") + "\n", "more than 16,384 columns");
}

#[test]
fn too_many_fields_are_refused() {
    let record = format!("{{{}\"event\": \"a\"}}", "\"x\": 1, ".repeat(COLUMNS));
    assert_refused("a.json", record, "more than 16,384 fields");
}

#[test]
fn a_long_first_record_is_read() {
    let record = serde_json::json!({"data": vec![1; 100_000], "event": "a"});
    let text = serde_json::to_string_pretty(&[&record, &record]).unwrap();
    assert_eq!(traces(&input("a.json", text).log), ["a.json: a a"]);
}

#[test]
fn an_endless_line_is_refused() {
    let megabyte = zstd::encode_all(&[b'x'; 1 << 20][..], 1).unwrap();
    let start = zstd::encode_all(&b"case,event\n1,a\n1,"[..], 1).unwrap();
    let bomb = [start, megabyte.repeat(100 * (RECORD_BYTES >> 20))].concat();
    assert_refused("a.csv.zst", bomb, "line 3: more than 134,217,728 bytes in one line");
}
