use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::time::Duration;

use tracelore_read::{Row, Sink, Source, Step, TraceEnd, follow, stream};

use crate::*;

/// Keeps what it is given, and calls `on_idle` with the rows so far; that returns whether to stop.
struct Recorder<F> {
    traces: BTreeMap<String, String>,
    lines: Vec<u64>,
    ends: usize,
    on_idle: F,
}

fn recorder<F: FnMut(usize) -> bool>(on_idle: F) -> Recorder<F> {
    Recorder { traces: BTreeMap::new(), lines: Vec::new(), ends: 0, on_idle }
}

impl<F> Recorder<F> {
    fn trace(&mut self, case: &str) -> &mut String {
        let case = std::path::Path::new(case).file_name().unwrap().to_string_lossy();
        self.traces.entry(case.to_string()).or_insert_with(|| format!("{case}:"))
    }
}

impl<F: FnMut(usize) -> bool> Sink for Recorder<F> {
    type Step = String;
    type Error = Box<dyn std::error::Error>;

    fn start(&mut self, _: &Source) -> Result<(), Self::Error> {
        Ok(())
    }

    fn step(&mut self, step: Step) -> String {
        match step {
            Step::Event(name) => format!(" {name}"),
            Step::True(names) => format!(" {{{}}}", names.join(", ")),
        }
    }

    fn row(&mut self, row: Row<String>) -> Result<(), Self::Error> {
        self.trace(row.case).push_str(row.step);
        self.lines.push(row.line);
        Ok(())
    }

    fn end_trace(&mut self, end: TraceEnd) -> Result<(), Self::Error> {
        self.trace(end.case);
        self.ends += 1;
        Ok(())
    }

    fn idle(&mut self, silence: Duration) -> Result<(), Self::Error> {
        assert!(silence < Duration::from_secs(60), "the rows never came");
        if (self.on_idle)(self.lines.len()) { Err("enough".into()) } else { Ok(()) }
    }
}

#[test]
fn a_stream_gives_the_traces_of_the_whole_log() {
    let long: String =
        (0..50_000).map(|row| format!("{},e{},{row}\n", row % 7, row % 11)).collect();
    let files = [
        ("a.csv", format!("case,event,time\n{long}"), "{}", 0),
        ("a.csv", format!("case,event,time\n{long}"), r#"{"drop": ["e3"], "split_gap": 10}"#, 4544),
        ("a.csv", "event\nb\na\nb\n".into(), r#"{"split_at": ["b"]}"#, 1),
        ("a.xes", xes(&[("1", &[("a", "start"), ("a", "complete")]), ("2", &[])]), "{}", 2),
        ("a.txt", "a\nb\n..\nc\n--\n--\n".into(), r#"{"drop": ["b"]}"#, 2),
        ("a.trace", "1,0;0,1\n---\n1,1\n".into(), "{}", 1),
        ("a.log", "10:00:00 took 5 ms\n10:00:01 took 6 ms\n".into(), "{}", 0),
    ];
    for (name, text, json, ends) in files {
        let folder = tempfile::tempdir().unwrap();
        let (paths, mut sink) = ([save(&folder, name, text)], recorder(|_| false));
        stream(&paths, &options(json), &mut sink).unwrap();
        let mut whole = traces(&read(&paths, &options(json)).unwrap().log);
        let mut streamed: Vec<String> = sink.traces.into_values().collect();
        whole.sort();
        streamed.sort();
        assert!(streamed == whole, "{name} with {json}");
        assert_eq!(sink.ends, ends, "{name} with {json}");
    }
}

#[test]
fn a_followed_file_is_read_through_growth_rotation_and_truncation() {
    let folder = tempfile::tempdir().unwrap();
    let path = save(&folder, "live.csv", "case,event\n1,a\n1,half");
    let mut done = 0;
    let mut sink = recorder(|rows| {
        if std::mem::replace(&mut done, rows) == rows {
            return false;
        }
        match rows {
            1 => OpenOptions::new()
                .append(true)
                .open(&path)
                .unwrap()
                .write_all(b"-written\n")
                .unwrap(),
            2 => {
                fs::rename(&path, folder.path().join("old")).unwrap();
                fs::write(&path, "event,case\nafter the rotation,1\n").unwrap();
            }
            3 => fs::write(&path, "case,event\n1,z\n").unwrap(),
            _ => return true,
        }
        false
    });
    assert_eq!(
        follow(&path, &ReadOptions::default(), &mut sink).unwrap_err().to_string(),
        "enough"
    );
    assert_eq!(sink.traces["1"], "1: a half-written after the rotation z");
    assert_eq!(sink.lines, [2, 3, 2, 2]);
}

/// Batches cost several times what a log does for each step, so none may grow with a line.
#[test]
fn a_long_line_is_read_in_pieces() {
    const STEPS: usize = 1_200_000;
    for (name, pair) in [("a.txt", "ab c "), ("a.txt", "a b,c,"), ("a.trace", "1,0;0,1;")] {
        let folder = tempfile::tempdir().unwrap();
        let line = pair.repeat(STEPS / 2);
        let path = [save(&folder, name, format!("{line}\n{pair}\n{line}"))];
        let options = layout(if name == "a.txt" { r#"{"format": "lines"}"# } else { "{}" });
        let log = read(&path, &options).unwrap().log;
        assert!(log.traces().map(|trace| trace.len()).eq([STEPS, 2, STEPS]), "{pair}");
        assert_eq!(log.letter_counts(), [STEPS as u64 + 1; 2]);

        let mut sink = LargestBatch::default();
        stream(&path, &options, &mut sink).unwrap();
        assert!(sink.most < STEPS / 3 && sink.ends == 3, "{pair}: {}", sink.most);
    }
}

/// Steps are looked up at the start of each batch.
#[derive(Default)]
struct LargestBatch {
    rows: usize,
    most: usize,
    ends: usize,
}

impl Sink for LargestBatch {
    type Step = ();
    type Error = ReadError;

    fn start(&mut self, _: &Source<'_>) -> Result<(), ReadError> {
        Ok(())
    }

    fn step(&mut self, _: Step<'_>) {
        self.rows = 0;
    }

    fn row(&mut self, _: Row<'_, ()>) -> Result<(), ReadError> {
        self.rows += 1;
        self.most = self.most.max(self.rows);
        Ok(())
    }

    fn end_trace(&mut self, _: TraceEnd<'_>) -> Result<(), ReadError> {
        self.ends += 1;
        Ok(())
    }
}
