//! Reading a new log with the options of an earlier one, and joining logs that were read apart.

use tracelore_log::SchemaError;

use crate::*;

#[test]
fn options_from_one_format_read_a_log_in_another() {
    let files = [
        ("a.xes", xes(&[("1", &[("é", "complete"), ("b", "complete")])])),
        ("a.csv", "concept:name,case:concept:name\né,1\nb,1\n".into()),
        ("a.jsonl", r#"{"case": 1, "activity": "é"} {"case": 1, "activity": "b"}"#.into()),
        ("a.txt", "é b\n".into()),
        ("texada", "é\nb\n--\n".into()),
    ];
    let custom =
        layout(r#"{"format": "csv", "encoding": "latin1", "case": "who", "event": ["what"]}"#);
    let custom = try_read("a.dat", b"who,what\n1,\xe9\n1,b\n", &custom).unwrap().options;
    assert_eq!(traces_of("b.dat", "what,who\né,2\n", &custom), ["2: é"]);
    assert!(refusal("b.dat", b"what,who\n\xe9,2\n", &custom).contains("--encoding"));
    for stored in files.iter().map(|(name, text)| input(name, text).options).chain([custom]) {
        let stored = options(&serde_json::to_string(&stored).unwrap());
        for (name, text) in &files {
            assert_eq!(traces_of(name, text, &stored), ["1: é b"], "{name} after {stored:?}");
        }
    }
}

#[test]
fn what_the_first_log_settled_holds_for_a_short_new_one() {
    let both = input("a.xes", xes(&[("1", &[("a", "start"), ("a", "complete")])])).options;
    let one = input("a.xes", xes(&[("1", &[("a", "complete")])])).options;
    assert_eq!(traces_of("a.xes", xes(&[("2", &[("a", "start")])]), &both), ["2: a+start"]);
    assert_eq!(
        traces_of("a.xes", xes(&[("2", &[("a", "start"), ("a", "complete")])]), &one),
        ["2: a+start a"]
    );

    let month_first = input("a.csv", "event,time\na,01/13/2024\n").options;
    assert_eq!(
        times(&try_read("a.csv", "event,time\na,02/01/2024\n", &month_first).unwrap().log),
        ["2024-02-01T00:00:00Z"]
    );
    assert_eq!(traces_of("a", "x\ny\n", &input("a", "x y\n").options), ["1: x", "2: y"]);
}

#[test]
fn parts_read_apart_come_to_one_schema() {
    let pairs = [
        ["case,event,time\n1,b,1\n1,c,2\n", "case,event,time\n2,a,0.25\n2,c,3\n"],
        ["case,q,p,time\n1,1,0,1\n1,0,0,2\n", "case,p,r,time\n2,1,1,0.25\n2,0,0,3\n"],
    ];
    for pair in pairs {
        let [mut first, mut second] = pair.map(|text| input("a.csv", text).log);
        let schema = first.schema().merge(second.schema()).unwrap();
        assert_eq!(schema, second.schema().merge(first.schema()).unwrap());
        assert_eq!(schema.alphabet.len(), 3);
        assert_eq!(second.clone().align(first.schema()), Err(SchemaError::NotCovered));
        for log in [&mut first, &mut second] {
            let before = (traces(log), times(log));
            log.align(&schema).unwrap();
            assert_eq!((traces(log), times(log)), before);
        }
        assert_eq!(first.times().unwrap(), [100, 200]);
    }
    let untimed = input("a.csv", "case,event\n1,a\n").log;
    assert_eq!(
        untimed.schema().merge(input("a.csv", pairs[0][0]).log.schema()),
        Err(SchemaError::Clocks)
    );
}
