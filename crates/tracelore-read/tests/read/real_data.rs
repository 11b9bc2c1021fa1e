use itertools::Itertools;

use crate::*;

fn shared(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("TRACELORE_SHARED").expect("TRACELORE_SHARED names the reference folder"),
    )
    .join("data")
    .join(path)
}

fn shared_input(path: &str) -> Input {
    read(&[shared(path)], &ReadOptions::default()).unwrap()
}

#[test]
fn every_file_is_read_without_options() {
    let files = [
        ("process/bpi2012.xes.gz", 13_087, 262_200),
        ("process/helpdesk.xes.gz", 4_580, 21_348),
        ("hdfs/train.txt", 4_855, 95_125),
        ("lpr/train.txt.gz", 283, 89_983),
        ("can/train.csv.gz", 1, 122_572),
        ("formats/candump.log", 1, 2_000),
        ("formats/chrome-worker.json", 22, 2_543),
        ("formats/ftrace.txt", 1, 804),
        ("formats/flie-lassos.trace", 25, 125),
        ("formats/scarlet-finite.trace", 50, 600),
        ("formats/picorv32.vcd", 1, 999),
        ("formats/spi-write.vcd", 1, 4_999),
    ];
    for (path, traces, events) in files {
        let log = shared_input(path).log;
        assert_eq!((log.trace_count(), log.event_count()), (traces, events), "{path}");
    }
    assert_eq!(shared_input("adfa/normal.txt.gz").log.trace_count(), 4_372);
    assert_eq!(shared_input("can/normal.csv.gz").log.clock().unwrap().decimals, 6);
}

#[test]
fn sepsis_is_the_same_in_xes_and_csv() {
    let [xes, csv] =
        ["process/sepsis.xes.gz", "process/sepsis.csv"].map(|path| shared_input(path).log);
    let by_case = |log: &Log| {
        let traces = log.traces().map(|trace| {
            (trace.case().to_owned(), trace.letters().to_vec(), trace.times().unwrap().to_vec())
        });
        traces.sorted().collect_vec()
    };
    assert_eq!(xes.schema(), csv.schema());
    assert_eq!((xes.trace_count(), xes.event_count(), xes.alphabet().len()), (1_050, 15_214, 16));
    assert!(by_case(&xes) == by_case(&csv));
}

#[test]
fn templates_group_the_lines_of_raw_logs_as_loghub_does() {
    let accuracy = |name: &str| {
        let input = shared_input(&format!("raw/{name}_2k.log"));
        let again = read(&[shared(&format!("raw/{name}_2k.log"))], &input.options).unwrap();
        assert!(again.log.letters() == input.log.letters() && input.log.event_count() == 2000);
        let truth = std::fs::read_to_string(shared(&format!("raw/{name}_2k.groups"))).unwrap();
        let truth = truth.lines().zip(1..).into_group_map().into_values().collect_vec();
        let found = input.log.letters().iter().zip(lines(&input.log)).sorted().into_group_map();
        found.values().filter(|group| truth.contains(group)).map(Vec::len).sum::<usize>() as f64
            / 2000.0
    };
    let scores = ["BGL", "HDFS", "Linux", "OpenSSH", "OpenStack", "Zookeeper"].map(accuracy);
    assert!(scores.iter().sum::<f64>() / 6.0 >= 0.9, "{scores:?}");
}
