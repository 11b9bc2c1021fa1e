use tracelore_read::{write_csv, write_json_lines};

use crate::*;

fn assert_reads_back(original: &Input) {
    let (mut csv, mut json) = (Vec::new(), Vec::new());
    write_csv(original, &mut csv).unwrap();
    write_json_lines(original, &mut json).unwrap();
    let content = |log: &Log| {
        let loops = log.traces().map(|trace| (trace.len(), trace.loop_start())).collect::<Vec<_>>();
        let times = log.times().map(<[i64]>::to_vec);
        (log.alphabet().clone(), log.clock(), log.letters().to_vec(), times, loops)
    };
    for (name, text) in [("a.csv", csv), ("a.jsonl", json)] {
        let again = input(name, text).log;
        assert_eq!(content(&again), content(&original.log), "{name}");
        let is_stream = original.log.semantics() == tracelore_log::Semantics::Existential;
        assert!(again.semantics() == original.log.semantics() || is_stream && name == "a.csv");
    }
}

#[test]
fn what_is_written_reads_back_as_the_same_traces() {
    let long_stem = format!("{}1,1::40000\n0,1\n", "1,0;".repeat(40_000));
    for (name, text) in [
        ("a.trace", "1,0,0;0,1,0::1\n0,0,0;0,1,0\n---\n---\n---\nz,loop,never\n"),
        ("a.trace", &long_stem),
        ("a.trace", "0,0;0,1\n1,1\n"),
        ("a.csv", "time,\"a \"\"b\"\"\",true\n0.5,0,0\n2,1,1\n"),
        ("a.txt", "a\nb\n..\n..\nc\n--\nb\n--\n"),
        ("a.csv", "event,time\nx,2024-05-01T10:00:00.25Z\ny,2024-05-01T10:00:01Z\n"),
    ] {
        assert_reads_back(&input(name, text));
    }
}

#[test]
fn traces_of_two_files_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.trace", "b.trace"].map(|name| save(&folder, name, "1,0;0,1::1\n"));
    assert_reads_back(&read(&paths, &ReadOptions::default()).unwrap());
}
