use rand::{Rng, SeedableRng};

use crate::*;

fn column(values: &[&str]) -> String {
    values.iter().fold("case;event;time\n".to_owned(), |text, value| text + "1;a;" + value + "\n")
}

#[track_caller]
fn read_as(values: &[&str]) -> Vec<String> {
    times(&input("a.csv", column(values)).log)
}

#[test]
fn common_spellings_give_the_same_instant() {
    let spellings = [
        "2010-12-30T13:02:00Z",
        "2010-12-30 13:02:00",
        "2010-12-30T14:32:00.000+01:30",
        "2010-12-30T05:02:00-0800",
        "2010-12-30 14:02:00 +0100 CET",
        "2010-12-30 13:02:00,000 UTC",
        "2010-12-30T13:02Z",
        "2010/12/30 13:02:00.000",
        "30-12-2010:13.02",
        "30.12.2010 13:02",
        "12/30/2010 1:02 PM",
        "12/30/10, 1:02:00\u{202f}pm",
        "30/Dec/2010:14:02:00 +0100",
        "Thu, 30 Dec 2010 13:02:00 GMT",
        "Thu Dec 30 08:02:00 EST 2010",
        "December 30th, 2010 13:02",
        "30-DEC-10 01.02.00.000000 PM",
        "20101230T130200Z",
        "20101230130200",
        "1293714120",
        "1293714120000",
        "1293714120000000",
        "1293714120000000000",
        "1.29371412e9",
    ];
    for spelling in spellings {
        assert_eq!(read_as(&[spelling, spelling]), ["2010-12-30T13:02:00Z"; 2], "{spelling}");
    }
    let custom = try_read(
        "a.csv",
        column(&["13h02 on 364/2010"]),
        &layout(r#"{"time_format": "%Hh%M on %j/%Y"}"#),
    );
    assert_eq!(times(&custom.unwrap().log), ["2010-12-30T13:02:00Z"]);
}

#[test]
fn random_instants_agree_with_jiff() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(2);
    let mut instants: Vec<_> =
        (0..5000).map(|_| rng.random_range(-60_000_000_000_000..250_000_000_000_000i64)).collect();
    instants.sort_unstable();
    let write = |&millis: &i64| {
        let offset = jiff::tz::Offset::from_seconds(rng.random_range(-48..48) * 900).unwrap();
        jiff::Timestamp::from_millisecond(millis).unwrap().display_with_offset(offset).to_string()
    };
    let written: Vec<String> = instants.iter().map(write).collect();
    let log = input("a.csv", column(&written.iter().map(String::as_str).collect::<Vec<_>>())).log;
    assert_eq!(log.times().unwrap(), instants);
}

#[test]
fn no_digit_is_lost() {
    assert_eq!(read_as(&["1700000000123456789"]), ["2023-11-14T22:13:20.123456789Z"]);
    assert_eq!(read_as(&["1700000000.000000001"]), ["2023-11-14T22:13:20.000000001Z"]);
    assert_eq!(read_as(&["9999-12-31T23:59:59.999Z"]), ["9999-12-31T23:59:59.999Z"]);
    assert_eq!(
        read_as(&["-2", "9e-06", ".5", "12345678.25", "1E+9"]),
        ["-2", "0.000009", "0.5", "12345678.25", "1000000000"]
    );
    assert_eq!(read_as(&["0.1234567890123456"]), ["0.1234567890123456"]);
}

#[test]
fn float_noise_goes_and_digits_that_cannot_fit_are_rounded_with_a_note() {
    assert_eq!(read_as(&["0.0008960000000000002", "76.60232099999998"]), ["0.000896", "76.602321"]);
    for values in [["0.1234567890123456", "7654321.5"], ["7654321.5", "0.1234567890123456"]] {
        let input = input("a.csv", column(&values));
        assert_eq!(times(&input.log), ["0.123456789012", "7654321.5"]);
        assert!(input.reading.notes[0].contains("rounded to 12 decimals"));
    }
}

#[test]
fn day_and_month_have_one_order_for_the_whole_column() {
    let mut late = vec!["02/01/2024"; 40_000];
    late.push("02/13/2024");
    assert_eq!(read_as(&late)[0], "2024-02-01T00:00:00Z");
    assert_eq!(
        read_as(&["12/01/2024", "13/01/2024"]),
        ["2024-01-12T00:00:00Z", "2024-01-13T00:00:00Z"]
    );
    assert_refused("a.csv", column(&["01/01/2024", "12/01/2024"]), "line 3: the date `12/01/2024`");
    assert_refused(
        "a.csv",
        column(&["13/01/2024", "01/13/2024"]),
        "line 3: this date has the month first",
    );
    let chosen = try_read("a.csv", column(&["12/01/2024"]), &layout(r#"{"time_format": "mdy"}"#));
    assert_eq!(times(&chosen.unwrap().log), ["2024-12-01T00:00:00Z"]);
}

/// Logs of a few days to 14 years, in each order: read rightly or refused, and refused only if short.
#[test]
fn a_two_digit_year_is_found_wherever_it_stands() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(4);
    for round in 0..600 {
        let start =
            jiff::civil::date(2000, 1, 1) + jiff::Span::new().days(rng.random_range(0..9000));
        let days = [1, 3, 10, 45, 400, 5000][round % 6];
        let dates = (0..60).map(|_| start + jiff::Span::new().days(rng.random_range(0..days)));
        let mut dates: Vec<_> = dates.collect();
        let (layout, order) =
            [("%d.%m.%y", "dmy"), ("%-m/%-d/%y", "mdy"), ("%y/%m/%d", "ymd"), ("%y-%m-%d", "ymd")]
                [round / 6 % 4];
        let written: Vec<_> = dates.iter().map(|date| date.strftime(layout).to_string()).collect();
        let text = column(&written.iter().map(String::as_str).collect::<Vec<_>>());
        let input = try_read("a.csv", &text, &ReadOptions::default()).unwrap_or_else(|refusal| {
            let option = format!("--time-format {order}");
            assert!(days < 45 && refusal.to_string().contains(&option), "{refusal} {written:?}");
            let mut options = ReadOptions::default();
            options.layout.time_format = Some(order.into());
            try_read("a.csv", &text, &options).unwrap()
        });
        dates.sort();
        let expected: Vec<_> = dates.iter().map(|date| format!("{date}T00:00:00Z")).collect();
        assert_eq!(times(&input.log), expected, "{written:?}");
    }
}

#[test]
fn dates_that_cannot_tell_the_year_from_the_day_are_refused() {
    let spark = "17/06/09 20:10:40 INFO got task\n";
    assert_refused("a.log", spark, "`17/06/09` and all others may have the day or year first");
    let input = input("a.log", format!("{spark}17/06/10 01:00:00 INFO got task\n"));
    assert_eq!(times(&input.log)[0], "2017-06-09T20:10:40Z");
    assert_eq!(
        times(&try_read("a.log", spark, &input.options).unwrap().log),
        ["2017-06-09T20:10:40Z"]
    );
    let monthly: Vec<_> =
        (0..48).map(|n| format!("15/{:02}/{}", n % 12 + 1, 20 + n / 12)).collect();
    let monthly: Vec<_> = monthly.iter().map(String::as_str).collect();
    assert_refused("a.csv", column(&monthly), "--time-format dmy or --time-format ymd");
}

#[test]
fn impossible_and_mixed_times_are_refused() {
    for value in [
        "2023-02-29 10:00:00",
        "2024-13-01 10:00:00",
        "2024-01-01 25:00:00",
        "2024-01-01 10:00:00 XYZ",
        "NaN",
        "1e99",
    ] {
        assert_refused(
            "a.csv",
            column(&["2024-01-01 10:00:00", value]),
            "line 3: cannot read the time",
        );
    }
    assert_refused("a.csv", column(&["2024-01-01", "5"]), "line 3: this event has a plain number");
}

#[test]
fn times_without_a_year_or_a_day_wrap_around() {
    let delay = |values: &[&str]| input("a.csv", column(values)).summary().duration.unwrap();
    assert_eq!(delay(&["Dec 31 23:59:59", "Jan  1 00:00:01"]), 2.0);
    assert_eq!(delay(&["Dec 31 23:59:59", "Jan  1 00:00:01", "Dec 31 23:59:58"]), 3.0);
    assert_eq!(delay(&["Feb 28 00:00:00", "Mar  1 00:00:00"]), 86_400.0);
    assert_eq!(delay(&["Feb 28 00:00:00", "Feb 29 00:00:00", "Mar  1 00:00:00"]), 172_800.0);
    assert_eq!(delay(&["23:59:59.5", "00:00:01"]), 1.5);
}

#[test]
fn a_date_column_joins_a_time_of_day_and_numbers_take_a_unit() {
    assert_eq!(
        times(&input("a.csv", "date,time,event\n2024-05-01,09:30,a\n").log),
        ["2024-05-01T09:30:00Z"]
    );
    let input =
        try_read("a.csv", column(&["0", "1500"]), &layout(r#"{"time_format": "ms"}"#)).unwrap();
    assert_eq!(input.summary().span.unwrap(), ["0", "1.5"]);
    assert_eq!(
        ["200ms", "1h 30m", "2d", "7"].map(|text| tracelore_read::parse_duration(text).unwrap()),
        [0.2, 5400.0, 172_800.0, 7.0]
    );
}
