//! Telling the format of a text from its name and its start.

use std::path::Path;

use itertools::Itertools;

use crate::formats::lists::{END_OF_STEP, END_OF_TRACE, TracePerLine};
use crate::formats::{csv, json, raw, trace, tracers, waves::vcd};
use crate::options::NONE;
use crate::source::Block;
use crate::{Format, ReadOptions};

/// The extension before that of the compression.
fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name =
        [".gz", ".zst", ".zstd"].iter().fold(&name[..], |name, end| name.trim_end_matches(end));
    name.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

pub(crate) fn text_format(path: &Path, head: &Block, options: &ReadOptions) -> Format {
    let head = &*head.without_colours();
    // The marks of a format are at the start of a line, however long it is.
    let lines: Vec<&str> =
        head.lines().take(200).map(|(_, line)| &line[..line.floor_char_boundary(2000)]).collect();
    let (start, extension, earlier) =
        (head.text.trim_start(), extension(path), options.earlier.format);
    if options.layout.pattern.is_some() {
        return Format::Raw;
    } else if ["<?xml", "<log", "<!--"].iter().any(|mark| start.starts_with(mark))
        || extension == "xes"
    {
        return Format::Xes;
    } else if json::starts_json(start) || matches!(&extension[..], "json" | "jsonl" | "ndjson") {
        return json::dialect(start, options);
    } else if vcd::starts_dump(start) || extension == "vcd" {
        return Format::Vcd;
    } else if matches!(&extension[..], "csv" | "tsv") {
        return Format::Csv;
    } else if let Some(tracer) = tracers::tracer_of(&lines) {
        return tracer;
    } else if lines.first().is_some_and(|line| trace::is_trace_line(line)) {
        return Format::Trace;
    }
    let table = csv::Sample::best(head, options);
    let is_table = table.is_regular && table.has_distinct_header();
    let has_columns = table.columns(options).is_ok()
        && (!table.is_bare() || earlier == Some(Format::Csv) && table.named > 0);
    let is_timed = raw::is_timed(&lines);
    let names_columns = !options.layout.event.is_empty() || is_timed && !raw::is_timed(&lines[..1]);
    if table.named > 1 || is_table && (has_columns || table.width() > 1 && names_columns) {
        return Format::Csv;
    } else if !is_timed && head.lines().any(|(_, line)| line == END_OF_TRACE || line == END_OF_STEP)
    {
        return Format::Texada;
    }
    let splitter = TracePerLine::new(head);
    let has_single_words = lines.iter().all(|line| splitter.events(line).nth(1).is_none());
    let picks_cases = options.layout.case.as_ref().is_some_and(|case| case != NONE);
    match earlier {
        _ if is_timed => Format::Raw,
        // What is left has no mark of its own, so an earlier log is the best guide.
        Some(format @ (Format::Lines | Format::Raw)) => format,
        Some(format @ (Format::Events | Format::Texada))
            if has_single_words || names_have_spaces(&lines) =>
        {
            format
        }
        _ if extension == "trace" && lines.iter().all(|line| line.starts_with(['0', '1', '-'])) => {
            Format::Trace
        }
        _ if has_single_words => Format::Events,
        _ if picks_cases || is_prose(&lines, &splitter) => Format::Raw,
        _ if names_have_spaces(&lines) => Format::Events,
        _ => Format::Lines,
    }
}

/// Whether many lines have punctuation, or words and numbers mixed, which lists of names do not.
fn is_prose(lines: &[&str], splitter: &TracePerLine) -> bool {
    let is_prose = |line: &&&str| {
        let is_word = |word: &str| {
            word.len() > 2
                && word.chars().all(char::is_alphabetic)
                && !word.chars().all(|c| c.is_ascii_hexdigit())
        };
        let is_number =
            |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || b".:".contains(&byte));
        splitter.events(line).any(|word| {
            word.ends_with([':', '.']) || word.contains(['=', '[', '"']) || word.starts_with('/')
        }) || splitter.events(line).any(is_number) && splitter.events(line).any(is_word)
    };
    3 * lines.iter().filter(is_prose).count() > lines.len()
}

/// Whether lines are names of a few words, such as `Send invoice`, instead of traces. Traces tend to
/// start alike and to share events; such names start with different capitalised words.
fn names_have_spaces(lines: &[&str]) -> bool {
    let is_phrase = |line: &&str| {
        let words: Vec<&str> = line.split(' ').collect();
        let is_name = words[0].len() > 1
            && line.starts_with(char::is_uppercase)
            && !line.contains([',', ';', '\t']);
        is_name && words.len() <= 6 && words.iter().all_unique()
    };
    let kinds: Vec<&str> = lines.iter().copied().unique().collect();
    let openings = kinds.iter().map(|line| line.split(' ').next()).unique().count();
    let words = || kinds.iter().flat_map(|line| line.split(' '));
    kinds.iter().all(is_phrase)
        && openings > 1
        && 2 * openings > kinds.len()
        && 2 * words().unique().count() > words().count()
}
