//! Files as people and tools write them, read through the public interface.

mod binary;
mod limits;
mod lists;
mod models;
mod raw;
mod real_data;
mod streams;
mod tables;
mod times;
mod tracers;
mod waves;
mod written;

use std::io::Write;
use std::path::PathBuf;

use tracelore_log::Log;
use tracelore_read::{Input, ReadError, ReadOptions, read};

/// Options from their JSON form.
fn options(json: &str) -> ReadOptions {
    serde_json::from_str(json).unwrap()
}

fn layout(json: &str) -> ReadOptions {
    options(&format!(r#"{{"layout": {json}}}"#))
}

fn save(folder: &tempfile::TempDir, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    path
}

fn try_read(
    name: &str,
    content: impl AsRef<[u8]>,
    options: &ReadOptions,
) -> Result<Input, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    read(&[save(&folder, name, content)], options)
}

#[track_caller]
fn input(name: &str, content: impl AsRef<[u8]>) -> Input {
    try_read(name, content, &ReadOptions::default()).unwrap()
}

/// The message with which a file is refused.
#[track_caller]
fn refusal(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    let message = try_read(name, content, options).unwrap_err().to_string();
    message.rsplit_once(name).map_or(message.clone(), |(_, rest)| format!("{name}{rest}"))
}

#[track_caller]
fn assert_refused(name: &str, content: impl AsRef<[u8]>, words: &str) {
    let message = refusal(name, content, &ReadOptions::default());
    assert!(message.contains(words), "{message}");
}

/// Each trace as `case: a b c`, with a stream's folder left out.
fn traces(log: &Log) -> Vec<String> {
    let show = |trace: tracelore_log::Trace| {
        let steps =
            trace.letters().iter().map(|&letter| format!(" {}", log.alphabet().label(letter)));
        let case = std::path::Path::new(trace.case()).file_name().unwrap().to_string_lossy();
        format!("{case}:{}", steps.collect::<String>())
    };
    log.traces().map(show).collect()
}

#[track_caller]
fn traces_of(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<String> {
    traces(&try_read(name, content, options).unwrap().log)
}

fn times(log: &Log) -> Vec<String> {
    log.times().unwrap().iter().map(|&ticks| log.clock().unwrap().format_time(ticks)).collect()
}

fn lines(log: &Log) -> Vec<u64> {
    log.traces()
        .flat_map(|trace| (0..trace.len()).map(move |step| trace.place(step).line))
        .collect()
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A XES file of traces given as `(case, [(name, transition)])`.
fn xes(traces: &[(&str, &[(&str, &str)])]) -> String {
    let attribute = |key, value| format!("<string key=\"{key}\" value=\"{value}\"/>\n");
    let mut text = "<log>\n".to_owned();
    for (case, events) in traces {
        text += &format!("<trace>\n{}", attribute("concept:name", case));
        for (name, transition) in *events {
            let (name, transition) =
                (attribute("concept:name", name), attribute("lifecycle:transition", transition));
            text += &format!("<event>\n{name}{transition}</event>\n");
        }
        text += "</trace>\n";
    }
    text + "</log>\n"
}
