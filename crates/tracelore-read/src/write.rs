//! An input as it was understood, as JSON Lines or CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;
use tracelore_log::Clock;

use crate::Input;
use crate::formats::records::looks_like_formula;

impl Input {
    /// The log's clock, as a plain one if its times are no instants.
    pub(crate) fn written_clock(&self) -> Option<Clock> {
        let clock = self.log.clock()?;
        Some(Clock { dated: clock.dated && !self.reading.relative_times, ..clock })
    }
}

/// Writes one JSON object per step: `case`, `event` or `true`, `time`, `file`, `line`, and `loop`
/// inside a loop.
pub fn write_json_lines(input: &Input, out: &mut impl Write) -> io::Result<()> {
    let (alphabet, clock) = (input.log.alphabet(), input.written_clock());
    let step = |letter| match alphabet.is_boolean() {
        true => format!(r#""true":{}"#, json!(alphabet.true_names(letter).collect_vec())),
        false => format!(r#""event":{}"#, json!(alphabet.label(letter))),
    };
    let steps: Vec<String> = alphabet.letters().map(step).collect();
    for trace in input.log.traces() {
        let case = json!(trace.case()).to_string();
        for (index, letter) in trace.letters().iter().enumerate() {
            write!(out, r#"{{"case":{case},{},"time":"#, steps[letter.index()])?;
            match clock.zip(trace.times()) {
                Some((clock, times)) if clock.dated => {
                    write!(out, "\"{}\"", clock.format_time(times[index]))?
                }
                Some((clock, times)) => write!(out, "{}", clock.format_time(times[index]))?,
                None => write!(out, "null")?,
            }
            let place = trace.place(index);
            write!(out, r#","file":"#)?;
            serde_json::to_writer(&mut *out, place.file)?;
            let looping = trace.loop_start().is_some_and(|start| index >= start);
            writeln!(
                out,
                r#","line":{}{}}}"#,
                place.line,
                if looping { r#","loop":true"# } else { "" }
            )?;
        }
    }
    Ok(())
}

/// Writes one row per step: `case`, then `event` or a column per proposition, then `time` if there
/// is one, and `loop` for lassos.
pub fn write_csv(input: &Input, out: &mut impl Write) -> io::Result<()> {
    let (log, alphabet, clock) = (&input.log, input.log.alphabet(), input.written_clock());
    let mut header = vec!["case".into()];
    let steps: Vec<String> = if alphabet.is_boolean() {
        header.extend(alphabet.names().iter().map(|name| quoted(name)));
        let names = 0..alphabet.names().len();
        let bits =
            |letter| names.clone().map(|name| u8::from(alphabet.holds(letter, name))).join(",");
        alphabet.letters().map(bits).collect()
    } else {
        header.push("event".into());
        alphabet.names().iter().map(|name| quoted(name).into()).collect()
    };
    header.extend(clock.map(|_| "time".into()));
    header.extend(log.traces().find_map(|trace| trace.loop_start()).map(|_| "loop".into()));
    writeln!(out, "{}", header.join(","))?;
    // Traces known by their place may share a label, and would be read back as one.
    let labels_repeat =
        input.reading.files > 1 && !log.traces().map(|trace| trace.case()).all_unique();
    for trace in log.traces() {
        let case = match labels_repeat {
            true => {
                quoted(&format!("{}:{}", trace.place(0).file, trace.case())).into_owned().into()
            }
            false => quoted(trace.case()),
        };
        for (index, letter) in trace.letters().iter().enumerate() {
            write!(out, "{case},{}", steps[letter.index()])?;
            if let Some((clock, times)) = clock.zip(trace.times()) {
                write!(out, ",{}", clock.format_time(times[index]))?;
            }
            if let Some(start) = trace.loop_start() {
                write!(out, ",{}", u8::from(index >= start))?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn quoted(field: &str) -> Cow<'_, str> {
    let guard = if looks_like_formula(field) { "'" } else { "" };
    let has_marks = field.contains([',', ';', '\t', '|', '"', '\n', '\r']);
    if has_marks || !guard.is_empty() || field.trim_ascii() != field {
        format!("\"{guard}{}\"", field.replace('"', "\"\"")).into()
    } else {
        field.into()
    }
}
