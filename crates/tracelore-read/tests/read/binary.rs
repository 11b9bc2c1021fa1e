use rand::{Rng, SeedableRng};

use crate::*;

const FILES: [(&[u8], [u64; 3]); 4] = [
    (include_bytes!("../data/snappy.parquet"), [3, 1, 2]),
    (include_bytes!("../data/int96.parquet"), [3, 1, 2]),
    (include_bytes!("../data/orders.xlsx"), [6, 4, 5]),
    (include_bytes!("../data/apart.parquet"), [3, 1, 2]),
];

#[test]
fn parquet_and_xlsx_give_the_log_that_was_saved() {
    for (bytes, rows) in FILES {
        let log = input("log", bytes).log;
        assert_eq!(traces(&log), ["7: pay ship", "8: prüfen"]);
        assert_eq!(
            times(&log),
            ["2024-05-01T12:00:00Z", "2024-05-02T09:30:00.25Z", "2024-05-01T00:00:00Z"]
        );
        assert_eq!(lines(&log), rows);
    }
}

#[test]
fn nested_columns_have_dotted_names_and_sheets_can_be_chosen() {
    let by_name = layout(r#"{"case": "who.name"}"#);
    assert!(refusal("log", FILES[0].0, &by_name).contains("line 2: `who.name` has no value"));
    assert!(
        refusal("log", FILES[2].0, &layout(r#"{"sheet": "May"}"#)).contains("only Sheet and Log")
    );
}

#[test]
fn damaged_files_do_not_panic() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
    for (bytes, _) in FILES {
        assert!(try_read("log", &bytes[..bytes.len() / 2], &ReadOptions::default()).is_err());
        let is_refused = |_: &usize| {
            let mut bytes = bytes.to_vec();
            let place = rng.random_range(4..bytes.len());
            bytes[place] = rng.random();
            try_read("log", bytes, &ReadOptions::default()).is_err()
        };
        assert!((0..300).filter(is_refused).count() > 0);
    }
}

#[test]
fn damage_that_a_checksum_shows_is_refused() {
    let mut parquet = FILES[3].0.to_vec();
    let name = memchr::memmem::find(&parquet, b"pay").unwrap();
    parquet[name] = b'd';
    assert_refused("log", parquet, "damaged");

    // A workbook's directory has the checksum 30 bytes before each name.
    let mut workbook = FILES[2].0.to_vec();
    let name = memchr::memmem::rfind(&workbook, b"xl/worksheets/sheet2.xml").unwrap();
    workbook[name - 30] ^= 1;
    assert_refused("log", workbook, "damaged");
}

#[test]
fn no_size_in_a_waveform_is_trusted() {
    let whole = include_bytes!("../data/arbiter.fst");
    let wrapped = [&[254][..], &[0; 16], &gzip(whole)].concat();
    assert_eq!(input("a.fst", &wrapped).log.letters(), input("a.fst", whole).log.letters());
    assert_refused("a.fst", &wrapped[..wrapped.len() - 9], "cut off");
    let is_refused = |&place: &usize| {
        let mut bytes = whole.to_vec();
        bytes[place..place + 8].copy_from_slice(&0x0fff_ffff_ffff_ffff_u64.to_be_bytes());
        try_read("a.fst", bytes, &ReadOptions::default()).is_err()
    };
    // The sizes are at the starts and ends of blocks.
    let places = (330..420).chain(whole.len() - 400..whole.len() - 8);
    assert!(places.filter(is_refused).count() > 100);
}

#[test]
fn an_old_workbook_is_told_from_text() {
    assert_refused("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as plain xlsx");
}
