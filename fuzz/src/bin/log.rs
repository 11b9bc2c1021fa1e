#![no_main]

use tracelore::read::{ReadOptions, write_csv, write_json_lines};
use tracelore_fuzz::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ReadOptions { skip_bad_rows: bytes.len() % 2 == 1, ..ReadOptions::default() };
    let Ok(input) = read(bytes, &options) else { return };
    assert!(input.log.traces().filter_map(|trace| trace.times()).all(<[i64]>::is_sorted));
    assert_eq!(input.summary().events, input.log.event_count());
    write_csv(&input, &mut std::io::sink()).unwrap();
    write_json_lines(&input, &mut std::io::sink()).unwrap();
    let again = read(bytes, &options.or(&input.options)).unwrap().log;
    assert_eq!(
        (again.schema(), again.letters(), again.times()),
        (input.log.schema(), input.log.letters(), input.log.times())
    );
});
