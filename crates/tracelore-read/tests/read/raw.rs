use crate::*;

fn events(input: &Input) -> Vec<&str> {
    input.log.alphabet().names().iter().map(String::as_str).collect()
}

const SERVER: &str = "\
May  1 10:00:00 web1 sshd[100]: Accepted key for user ann from 10.0.0.1
May  1 10:00:01 web2 sshd[200]: Accepted key for user bob from gate.example.com
May  1 10:00:02 web1 sshd[100]: session opened at /dev/pts/0
    at some.Stack(trace)
May  1 10:00:03 web2 sshd[300]: \x1b[31msession closed\x1b[0m at /dev/pts/1
";

#[test]
fn values_are_masked_and_outcomes_stay_apart() {
    let input = input("auth.log", SERVER);
    assert_eq!(
        events(&input),
        ["Accepted key for user <*> from <*>", "session closed at <*>", "session opened at <*>"]
    );
    assert_eq!(input.summary().duration, Some(3.0));
    let [cases, left_out] = &input.reading.notes[..] else { panic!("{:?}", input.reading.notes) };
    assert!(cases.contains(r"one stream; --case '\[(\d[\w-]*)\]' would cut it"), "{cases}");
    assert!(left_out.starts_with("left out 1 line without a time") && left_out.ends_with("line 4"));
}

#[test]
fn a_fixed_set_of_frequent_words_is_not_a_value_but_an_open_one_is() {
    let log = |words: &[&str], copies| {
        let lines =
            words.iter().map(|word| format!("2024-05-01T10:00:00Z INFO state is {word} now\n"));
        events(&input("a.log", lines.collect::<String>().repeat(copies))).len()
    };
    assert_eq!(log(&["idle", "busy", "hot", "cold", "safe"], 20), 5);
    assert_eq!(log(&["oslo", "rome", "bern", "kyiv", "riga"], 1), 1);
    assert_eq!(log(&["paused", "resumed", "started", "stopped", "crashed"], 1), 5);
}

#[test]
fn templates_do_not_depend_on_the_order_of_lines() {
    let reversed = itertools::join(SERVER.lines().rev(), "\n");
    assert_eq!(
        input("a.log", reversed).options.templates,
        input("a.log", SERVER).options.templates
    );
}

#[test]
fn cases_come_from_a_regular_expression_that_inspect_suggests() {
    let hint = &input("auth.log", SERVER).reading.case_hints[0];
    let mut options = ReadOptions::default();
    options.layout.case = Some(hint.pattern.clone());
    let log = try_read("auth.log", SERVER, &options).unwrap().log;
    assert_eq!(
        log.traces().map(|trace| (trace.case(), trace.len())).collect::<Vec<_>>(),
        [("100", 2), ("200", 1), ("300", 1)]
    );
    assert!(
        refusal("auth.log", SERVER, &layout(r#"{"case": "job-\\d+"}"#))
            .contains("no line matches --case")
    );
    let by_name = traces_of(
        "a.log",
        "10:00:00 ann: up\n10:00:01 bob: up\n",
        &layout(r#"{"case": "(\\w+): "}"#),
    );
    assert_eq!(by_name, ["ann: up", "bob: up"]);
}

#[test]
fn a_pattern_overrides_everything() {
    let pattern = layout(r#"{"pattern": "^(?<case>\\w+)/(?<event>\\w+) t=(?<time>\\S+)"}"#);
    assert_eq!(traces_of("a.csv", "x/E22 t=2\nx/E5 t=1\n", &pattern), ["x: E5 E22"]);
    assert!(
        refusal("a.log", "x/E22 t=2\noops\n", &pattern)
            .contains("line 2: --pattern does not match `oops`")
    );
    assert!(
        refusal("a.log", "x", &layout(r#"{"pattern": "(?<evnt>x)"}"#)).contains("needs a group")
    );
}

#[test]
fn the_time_is_found_where_logs_put_it() {
    let lines = [
        r#"10.0.0.1 - - [01/May/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200"#,
        "INFO [2024-05-01 10:00:00,000] ready",
        r#"level=info time="2024-05-01T10:00:00Z" msg=ready"#,
        "[Wed May 01 10:00:00 2024] [notice] ready",
        "240501 100000 148 INFO ready",
        "1714557600.000 ready",
    ];
    for line in lines {
        assert_eq!(times(&input("a.log", line).log), ["2024-05-01T10:00:00Z"], "{line}");
    }
}

#[test]
fn a_message_column_is_mined_too() {
    let text = "{\"ts\": 1, \"msg\": \"took 12 ms\"}\n{\"ts\": 2, \"msg\": \"took 7 ms\"}\n";
    assert_eq!(events(&input("a.jsonl", text)), ["took <*> ms"]);
}

#[test]
fn stored_templates_label_a_new_log_and_leave_new_messages_new() {
    let stored = input("auth.log", SERVER).options;
    let new = "Jun  2 09:00:00 db sshd[7]: Accepted key for user eve from 10.9.9.9\nJun  2 09:00:01 db sshd[7]: Accepted key for user eve from 10.9.9.9 twice\n";
    let input = try_read("new", new, &stored).unwrap();
    assert_eq!(
        events(&input),
        ["Accepted key for user <*> from <*>", "Accepted key for user eve from <*> twice"]
    );
    assert_eq!(input.options.templates, stored.templates);
}

#[test]
fn the_field_of_the_case_is_no_part_of_a_template() {
    let text = "10:00:00 INFO cart loaded request_id=4f2a\n10:00:01 INFO request_id=beef cart loaded\n\
                10:00:02 INFO cart saved request_id=4f2a size=12\n";
    let input = try_read("a.log", text, &layout(r#"{"case": "request_id=(\\w+)"}"#)).unwrap();
    assert_eq!(traces(&input.log), ["4f2a: cart loaded cart saved size=<*>", "beef: cart loaded"]);
}

#[test]
fn a_hex_id_is_masked_even_without_digits() {
    for (form, ids) in [
        ("request_id=ID", &["4f2a", "beef", "ab", "abcdefab"][..]),
        ("[req-ID]", &["4f2a90", "fedcba", "abcde1", "abcdefab"]),
        ("ID", &["4f2a90", "fedcba", "ABCDEFAB"]),
        ("token:ID,", &["4f2a90", "fedcba"]),
    ] {
        for id in ids {
            let line = format!("10:00:00 INFO cart loaded {}\n", form.replace("ID", id));
            assert!(!events(&input("a.log", line))[0].contains(id), "{form} {id}");
        }
    }
    let words = "10:00:00 INFO facade added paid=bad event_id=login\n";
    assert_eq!(events(&input("a.log", words)), ["facade added paid=bad event_id=login"]);
}

#[test]
fn a_sentence_with_an_abbreviation_loses_its_header_too() {
    let line = "10:00:00 INFO [worker-12] shop.pay.Gateway - Charging 12.50 EUR\n";
    assert_eq!(events(&input("a.log", line)), ["Charging <*> EUR"]);
}
