use crate::*;

#[test]
fn strace_counts_a_call_once_at_its_start() {
    let text = "\
10 1700000000.000100 read(3,  <unfinished ...>
11 1700000000.000200 write(1, \"x = y\", 5) = 5 <0.000010>
10 1700000000.000300 <... read resumed>\"a\", 1) = 1
11 1700000000.000400 +++ killed by SIGKILL +++
10 1700000000.000500 --- SIGCHLD {si_signo=SIGCHLD} ---
10 1700000000.000600 +++ exited with 0 +++
";
    let log = input("out", text).log;
    assert_eq!(traces(&log), ["10: read SIGCHLD", "11: write killed"]);
    assert_eq!(times(&log)[0], "2023-11-14T22:13:20.0001Z");
    assert_refused("out", text.repeat(3) + "hello\n", "line 19: this is not a line of strace");
}

#[test]
fn strace_on_standard_error_keeps_the_first_thread_whole() {
    let text = "\
23:59:59.900000 brk(NULL) = 0
23:59:59.950000 clone(child_stack=NULLstrace: Process 21 attached
, child_tidptr=0x7f) = 21
[pid    20] 00:00:00.100000 wait4(-1,  <unfinished ...>
[pid    21] 00:00:00.200000 exit_group(0) = ?
00:00:00.300000 <... wait4 resumed>NULL) = 21
00:00:00.400000 close(1) = 0
";
    let input = input("out", text);
    assert_eq!(traces(&input.log), ["out: brk clone wait4 close", "21: exit_group"]);
    assert_eq!(input.summary().duration, Some(0.5));
}

#[test]
fn oracle_strace_output_has_the_calls_that_strace_counts() {
    let folder = tempfile::tempdir().unwrap();
    let record = |flags: &[&str]| {
        let path = folder.path().join("out");
        let mut strace = std::process::Command::new("strace");
        assert!(
            strace
                .args(flags)
                .arg("-o")
                .arg(&path)
                .args(["-f", "sh", "-c", "/bin/true; /bin/true"])
                .status()
                .unwrap()
                .success()
        );
        path
    };
    let table = std::fs::read_to_string(record(&["-c"])).unwrap();
    let row = table.lines().find(|row| row.ends_with(" close")).unwrap();
    let closes: u64 = row.split_whitespace().nth(3).unwrap().parse().unwrap();
    for flags in [&[][..], &["-tt"], &["-ttt", "-T"]] {
        let summary = read(&[record(flags)], &ReadOptions::default()).unwrap().summary();
        assert_eq!((summary.event_types["close"], summary.event_types["execve"]), (closes, 3));
    }
}

#[test]
fn ftrace_finds_the_thread_whatever_the_task_is_called() {
    let text = "\
# tracer: nop
#  TASK-PID   CPU#  TIMESTAMP  FUNCTION
 Web Content-7 [x]-42  (   40) [001] d..2 10.000001: sched_switch: prev_comm=a-1 [120]
       bash-9     [000] ....   10.000002: sys_read(fd: 3)
       bash-9     [000]   10.000003: mutex_lock <-tty_read
";
    assert_eq!(traces(&input("trace", text).log), ["42: sched_switch", "9: sys_read mutex_lock"]);
}

#[test]
fn both_layouts_of_candump_agree() {
    let compact = input(
        "can.log",
        "(1700000000.000100) can0 1D0#0102\n(1700000000.000300) can0 18FEF100#R\n",
    )
    .log;
    let wide = " (1700000000.000100)  can0       1D0   [2]  01 02\n (1700000000.000300)  can0  RX - -  18FEF100   [0]  remote request\n";
    let wide = input("can.log", wide).log;
    assert_eq!(traces(&compact), ["can.log: 1D0 18FEF100"]);
    assert_eq!((traces(&compact), times(&compact)), (traces(&wide), times(&wide)));
    assert!(input("can.log", "  vcan0  123   [1]  FF\n").log.clock().is_none());
}

#[test]
fn chrome_traces_pair_ends_and_drop_metadata() {
    let records = r#"
        {"ph": "M", "pid": 1, "tid": 2, "name": "thread_name"},
        {"ph": "B", "pid": 1, "tid": 2, "ts": 10, "name": "paint"},
        {"ph": "X", "pid": 1, "tid": 3, "ts": 10.5, "dur": 4, "name": "load"},
        {"ph": "E", "pid": 1, "tid": 2, "ts": 30}"#;
    for text in [
        format!("[{records},"),
        format!(r#"{{"meta": [{{"a": 1}}], "traceEvents": [{records}], "unit": "ns"}}"#),
    ] {
        let input = input("t.json", text);
        assert_eq!(traces(&input.log), ["1:2: paint paint+end", "1:3: load"]);
        assert_eq!(lines(&input.log), [3, 5, 4]);
        assert_eq!(input.summary().duration, Some(20e-6));
    }
}

#[test]
fn otlp_spans_are_the_events_of_their_trace() {
    let export = |name, start| {
        format!(
            r#"{{"resourceSpans": [{{"resource": {{}}, "scopeSpans": [{{"spans": [{{"traceId": "ab", "name": "{name}", "startTimeUnixNano": {start}}}]}}]}}]}}"#
        )
    };
    let log = input(
        "t.json",
        export("child", r#""1700000000000000002""#) + "\n" + &export("root", "1700000000000000001"),
    )
    .log;
    assert_eq!((traces(&log), lines(&log)), (vec!["ab: root child".to_owned()], vec![2, 1]));
    assert_eq!(times(&log)[0], "2023-11-14T22:13:20.000000001Z");
}

#[test]
fn a_bad_span_is_named_by_its_own_line_and_skipped_alone() {
    let span = |name| serde_json::json!({"traceId": "ab", "name": name, "startTimeUnixNano": "5"});
    let export = serde_json::json!({"resourceSpans": [{"scopeSpans": [{"spans": (["a", "", "c"].map(span))}]}]});
    let text = serde_json::to_string_pretty(&export).unwrap();
    assert_refused("t.json", &text, "line 12: this span has no `name`");
    assert_eq!(traces_of("t.json", &text, &options(r#"{"skip_bad_rows": true}"#)), ["ab: a c"]);
    assert_refused("t.json", text.replace("\"\"", "NaN"), "line 13: this is not a JSON record");
    assert_refused("t.json", format!("// spans\n{text}"), "line 1: this is not a JSON record");
}
