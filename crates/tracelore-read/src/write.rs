//! An input as it was understood, as JSON Lines or CSV. Both read back as the same traces.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;
use tracelore_log::{Clock, Semantics, Trace};

use crate::Input;
use crate::columns::converted::{CSV_LOOP, FULL_CASE, LOOP, PROPOSITIONS, SEMANTICS, TRUE};
use crate::formats::records::looks_like_formula;

impl Input {
    /// The log's clock, as a plain one if its times are no instants.
    pub(crate) fn written_clock(&self) -> Option<Clock> {
        let clock = self.log.clock()?;
        Some(Clock { dated: clock.dated && !self.reading.relative_times, ..clock })
    }

    /// Traces known by their place may share a label, and would be read back as one.
    fn labels_repeat(&self) -> bool {
        self.reading.files > 1 && !self.log.traces().map(|trace| trace.case()).all_unique()
    }
}

fn full_label(trace: Trace<'_>) -> String {
    format!("{}:{}", trace.place(0).file, trace.case())
}

/// Collects rows, and writes many at a time.
struct Rows<'a, W> {
    text: Vec<u8>,
    out: &'a mut W,
}

impl<W: Write> Rows<'_, W> {
    #[inline]
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend_from_slice(text.as_ref());
    }

    #[inline]
    fn end_row(&mut self) -> io::Result<()> {
        self.text.push(b'\n');
        if self.text.len() >= 1 << 17 {
            self.out.write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        self.out.write_all(&self.text)
    }
}

/// Writes one JSON object per step: `case`, `event` or `true`, `time`, `file`, `line`, and `loop`
/// inside a loop. The first also has `propositions`, and `semantics` unless traces are complete.
pub fn write_json_lines(input: &Input, out: &mut impl Write) -> io::Result<()> {
    let (log, alphabet, clock) = (&input.log, input.log.alphabet(), input.written_clock());
    let names = alphabet.names().iter().map(|name| json!(name).to_string()).collect_vec();
    let (mut preface, mut step_key) = (String::new(), r#","event":"#.to_owned());
    if alphabet.is_boolean() {
        preface += &format!(r#","{PROPOSITIONS}":[{}]"#, names.join(","));
        step_key = format!(r#","{TRUE}":["#);
    }
    if log.semantics() != Semantics::Complete {
        preface += &format!(r#","{SEMANTICS}":"{}""#, log.semantics());
    }
    let time_key = if alphabet.is_boolean() { r#"],"time":"# } else { r#","time":"# };
    let (labels_repeat, loop_mark) = (input.labels_repeat(), format!(r#","{LOOP}":true"#));
    let (mut rows, mut digits) = (Rows { text: Vec::new(), out }, itoa::Buffer::new());
    let (mut file, mut file_text, mut start) = (None, String::new(), Vec::new());
    for trace in log.traces() {
        start.clear();
        start.extend(br#"{"case":"#);
        serde_json::to_writer(&mut start, trace.case())?;
        if labels_repeat {
            write!(start, r#","{FULL_CASE}":{}"#, json!(full_label(trace)))?;
        }
        start.extend(step_key.as_bytes());
        for (index, &letter) in trace.letters().iter().enumerate() {
            rows.put(&start);
            for (count, name) in alphabet.true_places(letter).enumerate() {
                rows.text.extend((count > 0).then_some(b','));
                rows.put(&names[name]);
            }
            rows.put(time_key);
            match clock.zip(trace.times()) {
                Some((clock, times)) => {
                    rows.text.extend(clock.dated.then_some(b'"'));
                    clock.write_time(times[index], &mut rows.text);
                    rows.text.extend(clock.dated.then_some(b'"'));
                }
                None => rows.put("null"),
            }
            let place = trace.place(index);
            if file.replace(place.file) != Some(place.file) {
                file_text = format!(r#","file":{},"line":"#, json!(place.file));
            }
            rows.put(&file_text);
            rows.put(digits.format(place.line));
            if trace.loop_start().is_some_and(|start| index >= start) {
                rows.put(&loop_mark);
            }
            if !preface.is_empty() {
                rows.put(std::mem::take(&mut preface));
            }
            rows.put("}");
            rows.end_row()?;
        }
    }
    rows.finish()
}

/// Writes one row per step: `case`, then `event` or a column per proposition, then `time` if there
/// is one, and `lasso:loop` for lassos.
pub fn write_csv(input: &Input, out: &mut impl Write) -> io::Result<()> {
    let (log, alphabet, clock) = (&input.log, input.log.alphabet(), input.written_clock());
    let names = alphabet.names().iter().map(|name| format!(",{}", quoted(name))).collect_vec();
    let mut rows = Rows { text: b"case".to_vec(), out };
    rows.put(if alphabet.is_boolean() { names.concat() } else { ",event".into() });
    if clock.is_some() {
        rows.put(",time");
    }
    if log.traces().any(|trace| trace.loop_start().is_some()) {
        rows.put(format!(",{CSV_LOOP}"));
    }
    rows.end_row()?;
    let labels_repeat = input.labels_repeat();
    for trace in log.traces() {
        let label = labels_repeat.then(|| full_label(trace));
        let case = quoted(label.as_deref().unwrap_or(trace.case()));
        for (index, &letter) in trace.letters().iter().enumerate() {
            rows.put(&*case);
            match alphabet.is_boolean() {
                true => put_bits(alphabet.bits(letter), names.len(), &mut rows.text),
                false => rows.put(&names[letter.index()]),
            }
            if let Some((clock, times)) = clock.zip(trace.times()) {
                rows.put(",");
                clock.write_time(times[index], &mut rows.text);
            }
            if let Some(start) = trace.loop_start() {
                rows.put(if index >= start { ",1" } else { ",0" });
            }
            rows.end_row()?;
        }
    }
    rows.finish()
}

/// Adds `,0` or `,1` for each of the first bits, four at a time.
#[inline]
fn put_bits(bits: &[u64], count: usize, text: &mut Vec<u8>) {
    let end = text.len() + 2 * count;
    for place in (0..count).step_by(4) {
        let four = bits[place / 64] >> (place % 64) & 0xf;
        let spread = (four * (1 << 8 | 1 << 23 | 1 << 38 | 1 << 53)) & 0x0100_0100_0100_0100;
        text.extend((u64::from_le_bytes(*b",0,0,0,0") | spread).to_le_bytes());
    }
    text.truncate(end);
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
