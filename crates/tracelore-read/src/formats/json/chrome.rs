//! Chrome's trace events. Each record but metadata is an event of its thread; one that ends a span
//! is called `name+end`.

use rustc_hash::FxHashMap;
use tracelore_log::Time;

use super::fields::{Object, text};
use super::{Dialect, Fault, first_value};
use crate::Problem;
use crate::batch::Batch;
use crate::error::excerpt;
use crate::time::{Kind, Stamp, parse_number};

#[derive(Clone, Default)]
pub(super) struct Chrome {
    /// The open spans of each thread, because an end need not repeat the name.
    open: FxHashMap<String, Vec<String>>,
}

impl Chrome {
    fn push(&mut self, record: &Object, line: u64, batch: &mut Batch) -> Result<(), Problem> {
        let [phase, name, pid, tid, time] = ["ph", "name", "pid", "tid", "ts"]
            .map(|key| record.get(key).map(text).unwrap_or_default());
        let thread = format!("{pid}:{tid}");
        let event = match &*phase {
            _ if phase == "M" || record.0.is_empty() => return Ok(()),
            "B" => {
                self.open.entry(thread.clone()).or_default().push(name.to_string());
                name
            }
            "E" => match self.open.get_mut(&thread).and_then(Vec::pop) {
                Some(begun) => format!("{begun}+end").into(),
                None => format!("{name}+end").into(),
            },
            "e" | "F" | "f" | "D" => format!("{name}+end").into(),
            "n" | "T" | "p" | "t" => format!("{name}+step").into(),
            _ => name,
        };
        if event.is_empty() {
            return Err(Problem::malformed("this record has no `name`"));
        }
        let micros = parse_number(&time).filter(|micros| micros.decimals + 6 <= Time::MAX_DECIMALS);
        let micros = micros.ok_or_else(|| Problem::Time(excerpt(&time)))?;
        let seconds = Time { decimals: micros.decimals + 6, ..micros };
        batch.push(Some(&thread), &event, Stamp::new(Kind::Seconds, seconds), line)
    }
}

impl Dialect for Chrome {
    const IS_LOG_OF_CALLS: bool = true;

    fn record(&mut self, json: &str, line: u64, batch: &mut Batch) -> Result<usize, Fault> {
        let (record, length) = first_value(json)?;
        let row = self.push(&record, line, batch);
        batch.tolerate(row, line).map_err(Fault::Row).and(Ok(length))
    }
}
