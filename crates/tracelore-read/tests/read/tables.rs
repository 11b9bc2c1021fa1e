use rand::{Rng, SeedableRng, seq::IndexedRandom};
use tracelore_log::Semantics;

use crate::*;

const CLEAN: &str = "case,event,time\n007,Prüfen,1.5\nNA,b,2\n7,b,0.25\n007,a,1\n";
const EXPECTED: [&str; 3] = ["007: a Prüfen", "NA: b", "7: b"];

#[test]
fn one_log_saved_in_many_ways_is_the_same_log() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(to_bytes).collect()
    };
    let header = |names: &str| CLEAN.replace("case,event,time", names).into_bytes();
    let records = [("007", "Prüfen", 1.5), ("NA", "b", 2.0), ("7", "b", 0.25), ("007", "a", 1.0)]
        .map(|(case, event, time)| serde_json::json!({"case": {"id": case}, "event.name": event, "time": time}));
    let variants: Vec<Vec<u8>> = vec![
        CLEAN.into(),
        CLEAN.replace(',', ";").replace('.', ",").into(),
        CLEAN.replace(',', "\t").into(),
        CLEAN.replace(',', "|").into(),
        CLEAN.replace(',', " , ").into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', "\n,,\n\n").into(),
        CLEAN.replace('\n', ",\n").into(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}").into(),
        format!("Export of orders,,\nDate:,1 May,\n\n{CLEAN}").into(),
        format!("sep=,\n{CLEAN}").into(),
        format!("\"{}\"", CLEAN.trim_end().replace(',', "\",\"").replace('\n', "\"\n\"")).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        header("case:concept:name,concept:name,time:timestamp"),
        header(" Case ID ,ACTIVITY,Complete Timestamp"),
        header("_CASE_KEY,ACTIVITY_EN,EVENTTIME"),
        header("trace_id,name,start_time"),
        gzip(CLEAN),
        [gzip(&CLEAN[..20]), gzip(&CLEAN[20..])].concat(),
        zstd::encode_all(CLEAN.as_bytes(), 1).unwrap(),
        itertools::join(&records, "\n").into(),
        serde_json::to_vec_pretty(&records).unwrap(),
        serde_json::json!({"count": 4, "items": records, "more": false}).to_string().into(),
    ];
    for variant in variants {
        let (log, text) = (input("log", &variant).log, String::from_utf8_lossy(&variant));
        assert_eq!(traces(&log), EXPECTED, "{text}");
        assert_eq!(times(&log), ["1", "1.5", "2", "0.25"], "{text}");
    }
}

#[test]
fn a_legacy_encoding_is_read_when_named() {
    let (bytes, ..) = encoding_rs::WINDOWS_1252.encode(CLEAN);
    assert_refused("a.csv", &bytes, "a.csv, line 2: this is not UTF-8 text; name its encoding");
    assert_eq!(traces_of("a.csv", &bytes, &layout(r#"{"encoding": "latin-1"}"#)), EXPECTED);
    assert_refused(
        "a.csv",
        "case,event".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        "--encoding",
    );
}

#[test]
fn rows_are_grouped_and_sorted_stably_and_ties_are_counted() {
    let input = input(
        "a.csv",
        "case,event,time\r\n1,z,5\r\n\r\n2,\"two\r\nlines\",1\r\n1,y,5\r\n1,x,4\r\n",
    );
    assert_eq!(traces(&input.log), ["1: x z y", "2: two\r\nlines"]);
    assert_eq!(lines(&input.log), [7, 2, 6, 4]);
    assert_eq!(input.summary().ties, 1);
}

/// The file spans several blocks, and its fields hold all that could confuse a cut between them.
#[test]
fn random_tables_come_back_as_written_on_any_number_of_threads() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
    let names =
        ["a", "5\" disk", "x,y", "one\n2,fake,3\nthree", " padded ", "\"\"", "é", "'a", "\n"];
    let (mut text, mut rows, mut line) = ("case,event,time\n".to_owned(), Vec::new(), 2);
    for _ in 0..60_000 {
        let (case, name, time) = (
            rng.random_range(0..300),
            *names.choose(&mut rng).unwrap(),
            rng.random_range(-50..50i64),
        );
        let is_bare = names[..2].contains(&name) && rng.random();
        let field =
            if is_bare { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) };
        text += &format!("{case},{field},{time}\n");
        rows.push((case.to_string(), time, line, name.to_owned()));
        line += 1 + name.matches('\n').count() as u64;
    }
    rows.sort();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let log = &pool.install(|| input("a.csv", &text)).log;
        let mut found: Vec<_> = log.traces().collect();
        found.sort_by_key(|trace| trace.case());
        let found = found.iter().flat_map(|trace| {
            let name = |step: usize| log.alphabet().label(trace.letters()[step]).into_owned();
            (0..trace.len()).map(move |step| {
                (
                    trace.case().to_owned(),
                    trace.times().unwrap()[step],
                    trace.place(step).line,
                    name(step),
                )
            })
        });
        assert!(found.eq(rows.iter().cloned()));
    }
}

#[test]
fn a_written_table_holds_no_formula_and_reads_back_the_same() {
    let (original, mut table) = (input("a.txt", "=1+1\n'=1\n'a\n-1\n@x\n"), Vec::new());
    tracelore_read::write_csv(&original, &mut table).unwrap();
    let cells = str::from_utf8(&table).unwrap().lines().map(|row| row.rsplit(',').next().unwrap());
    assert!(cells.eq(["event", "\"'=1+1\"", "\"''=1\"", "'a", "-1", "\"'@x\""]));
    assert_eq!(traces(&input("a.csv", &table).log), traces(&original.log));
}

#[test]
fn a_missing_or_ambiguous_column_is_explained() {
    assert_refused("a.csv", "who,what\nann,ran\n", "choose with --event among: who, what");
    assert_refused(
        "a.csv",
        "case,event,activity\n1,a,b\n",
        "both `event` and `activity` could be the event",
    );
    let chosen = layout(r#"{"case": "WHO", "event": ["what", "how"]}"#);
    assert_eq!(traces_of("a.csv", "who,what,how\nann,ran,fast\n", &chosen), ["ann: ran+fast"]);
    assert!(
        refusal("a.csv", CLEAN, &chosen).contains("there is no column `WHO`; choose with --case")
    );
    assert!(input("a.csv", "order_id,event\n1,a\n").reading.notes[0].contains("--case 'order_id'"));
}

#[test]
fn times_are_found_by_their_values_and_in_other_languages() {
    let (late, early) = ("31.01.2024", "30.01.2024");
    for text in [
        format!("Fall-ID;Aktivität;Zeitstempel\n7;b;{late} 9:00\n7;a;{early} 9:00\n"),
        format!("Ticket #,Activity,Changed On\n7,b,{late} 9:00\n7,a,{early} 9:00\n"),
        format!("case,event,End,Start\n7,b,{late},{late} 9:00\n7,a,{late},{early} 9:00\n"),
        format!("Caso;Actividad;Fecha;Hora\n7;b;{late};9:00\n7;a;{early};9:00\n"),
        format!(
            "case,event,Day,Start time,End time\n7,b,{late} 0:00,9:00,9:10\n7,a,{early} 0:00,9:00,9:10\n"
        ),
    ] {
        let log = input("a.csv", &text).log;
        assert_eq!(traces(&log), ["7: a b"], "{text}");
        assert_eq!(times(&log), ["2024-01-30T09:00:00Z", "2024-01-31T09:00:00Z"], "{text}");
    }
    let two = format!("case,event,Due,Done\n7,a,{late},{early}\n");
    assert_refused("a.csv", &two, "both `Due` and `Done` could be the time");
    assert_eq!(traces_of("a.csv", &two, &layout(r#"{"time": "none"}"#)), ["7: a"]);
    assert!(input("a.csv", "case,event,version,took\n7,a,1.2.10,0:05\n").log.clock().is_none());
}

#[test]
fn a_column_that_may_hold_cases_is_suggested() {
    let text = "Ward,Patient,Activity\nA,X,a\nB,X,b\nA,Y,a\nA,Y,b\nB,Z,a\nA,Z,b\n";
    assert!(input("a.csv", text).reading.notes[0].contains("--case 'Patient'"));
}

#[test]
fn a_first_row_without_a_time_is_the_one_that_is_skipped() {
    let text = "case,event,time\n1,x,\n1,y,2\n1,z,3\n";
    assert_refused("a.csv", text, "line 2: this event has no time");
    assert_eq!(traces_of("a.csv", text, &options(r#"{"skip_bad_rows": true}"#)), ["1: y z"]);
}

#[test]
fn random_boolean_tables_come_back_as_written() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(5);
    for width in (1..10).chain([63, 64, 65, 128, 131]) {
        for (before, after, end) in
            [(false, false, "\n"), (true, false, "\r\n"), (true, true, "\n")]
        {
            let line = |case: &str, middle: Vec<String>, time: &str| {
                let (case, time) = (before.then_some(case), after.then_some(time));
                let fields = case.into_iter().chain(middle.iter().map(String::as_str)).chain(time);
                itertools::join(fields, ";") + end
            };
            let mut text = line("case", (0..width).map(|bit| format!("p{bit}")).collect(), "time");
            let rows: Vec<Vec<bool>> =
                (0..50).map(|_| (0..width).map(|_| rng.random()).collect()).collect();
            for (time, row) in rows.iter().enumerate() {
                let odd = rng.random_range(0..3 * width);
                let spell = |(place, &bit): (usize, &bool)| match place == odd {
                    true => [
                        format!("{bit}"),
                        format!("\"{}\"", u8::from(bit)),
                        format!("{}.0", u8::from(bit)),
                    ][time % 3]
                        .clone(),
                    false => u8::from(bit).to_string(),
                };
                text += &line("c", row.iter().enumerate().map(spell).collect(), &time.to_string());
            }
            let log = input("a.csv", text.trim_end()).log;
            let row = |&letter| (0..width).map(|bit| log.alphabet().holds(letter, bit)).collect();
            assert_eq!(log.letters().iter().map(row).collect::<Vec<Vec<bool>>>(), rows);
            let counts = (0..width).map(|bit| rows.iter().filter(|row| row[bit]).count() as u64);
            assert!(counts.eq(log.name_counts()));
        }
    }
    let late = |row: &str| format!("p,q\n{}{row}\n", "0,1\n".repeat(300));
    assert_refused("a.csv", late("0,2"), "line 302: `q` must be 0, 1");
    assert_refused("a.csv", late("0,1,1"), "line 302: this row has 3 fields");
}

#[test]
fn a_bad_row_stops_the_run_or_is_counted() {
    let bad_rows = [
        ("1,a", "has 2 fields"),
        ("1,a,2,3", "has 4 fields"),
        ("1,,2", "`event` has no value"),
        (",a,2", "`case` has no value"),
        ("1,a,soon", "cannot read the time `soon`"),
        ("1,a,", "this event has no time"),
        ("1,\"a\"b,2", "after a closing quote"),
        ("1,\"a,2", "never closed"),
        ("1,a,\"1,234\"", "decimals or thousands"),
    ];
    for (row, words) in bad_rows {
        let text = format!("case,event,time\n1,x,1\n{row}\n1,y,3\n");
        assert_refused("a.csv", &text, "a.csv, line 3: ");
        assert_refused("a.csv", &text, words);
        let input = try_read("a.csv", &text, &options(r#"{"skip_bad_rows": true}"#)).unwrap();
        assert_eq!(
            (traces(&input.log), input.reading.skipped_rows),
            (vec!["1: x y".to_owned()], 1)
        );
    }
}

#[test]
fn empty_and_cut_off_files_are_refused() {
    assert_refused("a.csv", "", "a.csv: there are no events");
    assert_refused("a.csv", "case,event\n", "a.csv: there are no events");
    let packed = gzip(CLEAN);
    assert_refused("a.csv.gz", &packed[..packed.len() - 12], "a.csv.gz: the file is cut off");
    assert_refused("a.json", r#"[{"event": "a"},"#, "ends before its closing ]");
    assert_refused(
        "a.jsonl",
        "{\"event\": \"a\"}\n{\"event\": \n{\"event\": \"a\"}",
        "line 2: this is not a JSON",
    );
}

#[test]
fn cases_span_files_and_streams_do_not() {
    let folder = tempfile::tempdir().unwrap();
    save(&folder, "a.csv", "case,event,time\n1,late,9\n");
    save(&folder, "b.jsonl", r#"{"case": 1, "event": "early", "time": 2}"#);
    save(&folder, ".hidden", "\0");
    let log = read(&[folder.path().into()], &ReadOptions::default()).unwrap().log;
    assert_eq!(traces(&log), ["1: early late"]);
    assert!(log.trace(0).place(0).file.ends_with("b.jsonl"));
    let log = read(&[folder.path().into()], &layout(r#"{"case": "none"}"#)).unwrap().log;
    assert_eq!(traces(&log), ["a.csv: late", "b.jsonl: early"]);
    assert_eq!(log.semantics(), Semantics::Existential);
    save(&folder, "c.csv", "event,time\nx,1\n");
    let mixed = read(&[folder.path().into()], &ReadOptions::default()).unwrap_err();
    assert!(mixed.to_string().contains("c.csv: this file holds a stream"), "{mixed}");
}

#[test]
fn a_table_of_truth_values_is_boolean() {
    let none = ReadOptions::default();
    assert_eq!(
        traces_of("a.csv", "trace,step,req,ack\nt,1,1,0\nt,2,true,TRUE\n", &none),
        ["t: {req} {req, ack}"]
    );
    assert_eq!(traces_of("a", "action,b\n1,0\n0,0\n", &none), ["a: {action} {}"]);
    assert_eq!(traces_of("a.csv", "event\n1\n0\n", &none), ["a.csv: 1 0"]);
    assert_refused("a.csv", "p,note\n1,hi\n", "`note` holds more than truth values");
    assert_eq!(
        traces_of("a.csv", "p,note\n1,hi\n", &options(r#"{"drop": ["note"]}"#)),
        ["a.csv: {p}"]
    );
    let names = itertools::join((0..70).map(|bit| format!("p{bit}")), ",");
    assert_eq!(
        traces_of("a.csv", format!("{names}\n{}1\n", "0,".repeat(69)), &none),
        ["a.csv: {p69}"]
    );
}

#[test]
fn filters_keep_drop_and_split() {
    let text = "event,time\nboot,0\nnoise 1,1\nwork,2\nboot,3\nwork,60\n";
    let read = |json| traces_of("s.csv", text, &options(json));
    assert_eq!(read(r#"{"drop": ["noise*"]}"#), ["s.csv: boot work boot work"]);
    assert_eq!(read(r#"{"keep": ["work"], "split_gap": 58}"#), ["s.csv#1: work work"]);
    assert_eq!(read(r#"{"keep": ["work"], "split_gap": 57}"#), ["s.csv#1: work", "s.csv#2: work"]);
    assert_eq!(
        read(r#"{"split_at": ["boot"]}"#),
        ["s.csv#1: boot noise 1 work", "s.csv#2: boot work"]
    );
    assert!(refusal("s.csv", text, &options(r#"{"keep": ["wrok"]}"#)).contains("leave no events"));
}

#[test]
fn xes_keeps_empty_traces_and_ignores_nested_attributes() {
    let text = r#"<?xml version="1.0"?><!-- <trace> -->
        <log xmlns="http://www.xes-standard.org/">
          <global scope="event"><string key="concept:name" value="default"/></global>
          <trace/>
          <trace>
            <event>
              <string value='R&amp;D &#62; "x"' key='concept:name'>
                <string key="concept:name" value="nested"/>
              </string>
              <list key="l"><values><string key="concept:name" value="listed"/></values></list>
            </event>
            <string key="concept:name" value="late name"/>
          </trace>
        </log>"#;
    let log = input("log", text).log;
    assert_eq!(traces(&log), ["1:", "late name: R&D > \"x\""]);
    assert_eq!(lines(&log), [6]);
    assert_refused("a.xes", text.replace("</log>", ""), "ends before </log>");
    assert_refused(
        "a.xes",
        text.replace("key='concept:name'", ""),
        "line 6: this event has no `concept:name`",
    );
}

#[test]
fn xes_is_read_across_blocks_with_or_without_line_breaks() {
    let events = [("é", "complete"); 9];
    let cases: Vec<String> = (0..1500).map(|case| case.to_string()).collect();
    let text = xes(&cases.iter().map(|case| (&case[..], &events[..])).collect::<Vec<_>>());
    let log = input("a.xes", &text).log;
    let event_lines =
        (1..).zip(text.lines()).filter(|(_, line)| *line == "<event>").map(|(number, _)| number);
    assert_eq!(lines(&log), event_lines.collect::<Vec<u64>>());
    assert_eq!(traces(&input("a.xes", text.replace('\n', "")).log), traces(&log));
}

#[test]
fn transitions_are_named_when_there_is_more_than_one() {
    let both = xes(&[("1", &[("a", "start"), ("a", "COMPLETE")])]);
    assert_eq!(traces(&input("a.xes", &both).log), ["1: a+start a+COMPLETE"]);
    assert_eq!(traces_of("a.xes", &both, &options(r#"{"lifecycle": ["complete"]}"#)), ["1: a"]);
    assert_eq!(traces(&input("a.xes", xes(&[("1", &[("a", "complete")])])).log), ["1: a"]);
    let table = "case,activity,lifecycle:transition\n1,a,start\n1,a,COMPLETE\n";
    assert_eq!(traces(&input("a.csv", table).log), ["1: a+start a+COMPLETE"]);
}
