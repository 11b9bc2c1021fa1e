//! Telling the format of a text from its name and its start.

use std::path::Path;

use crate::formats::lists::{END_OF_STEP, END_OF_TRACE, TracePerLine};
use crate::formats::{csv, trace};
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
    let lines: Vec<&str> = head.lines().take(200).map(|(_, line)| line).collect();
    let start = head.text.trim_start();
    let extension = extension(path);
    if options.layout.pattern.is_some() {
        return Format::Raw;
    } else if start.starts_with("<?xml") || start.starts_with("<log") || extension == "xes" {
        return Format::Xes;
    } else if matches!(&extension[..], "csv" | "tsv") {
        return Format::Csv;
    } else if lines.first().is_some_and(|line| trace::is_trace_line(line)) {
        return Format::Trace;
    }
    let table = csv::Sample::best(head, options);
    let fits = table.is_regular && table.has_distinct_header() && table.columns(options).is_ok();
    let earlier = options.earlier.format;
    if table.named > 1 || fits && (!table.is_bare() || earlier == Some(Format::Csv)) {
        return Format::Csv;
    } else if head.lines().any(|(_, line)| line == END_OF_TRACE || line == END_OF_STEP) {
        return Format::Texada;
    }
    // What is left has no mark of its own, so an earlier log is the best guide.
    let splitter = TracePerLine::new(head);
    match earlier {
        Some(format @ (Format::Lines | Format::Events | Format::Texada | Format::Raw)) => format,
        _ if extension == "trace" && lines.iter().all(|line| line.starts_with(['0', '1', '-'])) => {
            Format::Trace
        }
        _ if lines.iter().all(|line| splitter.events(line).nth(1).is_none()) => Format::Events,
        _ => Format::Lines,
    }
}
