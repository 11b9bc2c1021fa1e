use tracelore_log::Semantics;
use tracelore_read::Format;

use crate::*;

#[test]
fn plain_text_is_told_apart() {
    let files = [
        ("5 5 22\n22 5\n", Format::Lines),
        ("open read close\nopen close\n", Format::Lines),
        ("open,read,close\nopen,read,close\n", Format::Lines),
        ("Start Work End\nStart End\n", Format::Lines),
        ("1D0 10 291\n10 E0\n", Format::Lines),
        ("a b c", Format::Lines),
        ("open\nread\nopen\n", Format::Events),
        ("Send invoice\nReceive payment\nArchive\nSend invoice\n", Format::Events),
        ("a b\r\nc\r\n--\r\n", Format::Texada),
        ("1,0;0,1\n", Format::Trace),
        ("event\nopen\nclose\n", Format::Csv),
        ("worker 3 started\nworker 3 stopped\n", Format::Raw),
        ("2024-05-01 10:00:00,123 up\n2024-05-01 10:00:01,456 down\n", Format::Raw),
        ("[    0.120000] usb: ready\n[    1.500000] eth0: up\n", Format::Raw),
        ("close(3) = 0\n", Format::Strace),
    ];
    for (text, format) in files {
        assert_eq!(input("a.txt", text).reading.layout.format, Some(format), "{text}");
    }
}

#[test]
fn a_trace_per_line_is_called_by_its_line_and_belongs_to_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let files = [save(&folder, "a", "x y\n\nz  x \n"), save(&folder, "b", "y y")];
    assert_eq!(
        traces(&read(&files, &ReadOptions::default()).unwrap().log),
        ["1: x y", "3: z x", "1: y y"]
    );
    let long = input("a", format!("{}\nb a\n", "a é ".repeat(200_000))).log;
    assert_eq!(long.traces().map(|trace| trace.len()).collect::<Vec<_>>(), [400_000, 2]);
}

#[test]
fn texada_keeps_empty_traces_and_the_last_one() {
    assert_eq!(traces(&input("a", "a\r\nb c\r\n--\r\n--\r\nd").log), ["1: a b c", "2:", "3: d"]);
    assert_eq!(
        traces(&input("a", "a\nb\n..\n..\nc\n--\nb\n..\n--\n").log),
        ["1: {a, b} {} {c}", "2: {b}"]
    );
    let long = input("a", format!("x\n--\n{}--\ny\n", "a\n".repeat(300_000))).log;
    assert_eq!(long.traces().map(|trace| trace.len()).collect::<Vec<_>>(), [1, 300_000, 1]);
}

#[test]
fn both_dialects_of_trace_files_are_read() {
    let scarlet = input("a.trace", "1,0;1,1\n---\n0,0\n---\nG,F\n---\np,q\n");
    assert_eq!(traces(&scarlet.log), ["1: {p} {p, q}"]);
    assert_eq!(traces(scarlet.negatives.as_ref().unwrap()), ["3: {}"]);
    assert_eq!(scarlet.log.schema(), scarlet.negatives.unwrap().schema());
    assert_eq!(scarlet.log.semantics(), Semantics::Complete);

    let flie = input("a.trace", "1;0;1::2\n0;1\n---\n---\nG,F\n---\n2\n---\nG(x0)\n");
    assert_eq!(traces(&flie.log), ["1: {x0} {} {x0}", "2: {} {x0}"]);
    assert_eq!(
        flie.log.traces().map(|trace| trace.loop_start()).collect::<Vec<_>>(),
        [Some(2), Some(0)]
    );
    assert!(flie.negatives.is_none() && flie.log.semantics() == Semantics::Lasso);
}

#[test]
fn a_broken_trace_file_is_refused_at_its_line() {
    assert_refused("a.trace", "1,0\n1,0;1\n", "line 2: a step has 1 bits");
    assert_refused("a.trace", "1,0\n1,2\n", "line 2: expected 0 or 1");
    assert_refused("a.trace", "1,0;0,0::2\n", "line 1: the loop must start at a step from 0 to 1");
    assert_refused("a.trace", "1,0\n---\n---\n---\np,p\n", "line 5: expected 2 different names");
    assert!(
        refusal("a.trace", "1,0\n", &options(r#"{"semantics": "lasso"}"#))
            .contains("needs traces with loops")
    );
    assert!(
        refusal("a.trace", "1,0\n", &layout(r#"{"event": ["x"]}"#))
            .contains("--event does not apply")
    );
}
