//! OpenTelemetry's OTLP JSON. Each span is an event of its trace, at its start.

use serde::Deserialize;
use serde_json::value::RawValue;
use tracelore_log::Time;

use super::fields::text;
use super::{Dialect, Fault, first_value};
use crate::Problem;
use crate::batch::Batch;
use crate::error::excerpt;
use crate::source::{count_lines, offset};
use crate::time::{Kind, Stamp, parse_number};

pub(super) fn is_root(key: &str) -> bool {
    matches!(key, "resourceSpans" | "resource_spans" | "batches")
}

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(
        borrow,
        default,
        rename = "resourceSpans",
        alias = "resource_spans",
        alias = "batches"
    )]
    resources: Vec<Resource<'a>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(
        borrow,
        default,
        rename = "scopeSpans",
        alias = "scope_spans",
        alias = "instrumentationLibrarySpans"
    )]
    scopes: Vec<Scope<'a>>,
}

#[derive(Deserialize)]
struct Scope<'a> {
    #[serde(borrow, default)]
    spans: Vec<&'a RawValue>,
}

/// Protobuf leaves out a field that is empty or zero.
#[derive(Deserialize)]
struct Span<'a> {
    #[serde(borrow, rename = "traceId", alias = "trace_id")]
    trace: Option<&'a RawValue>,
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    #[serde(borrow, rename = "startTimeUnixNano", alias = "start_time_unix_nano")]
    start: Option<&'a RawValue>,
}

#[derive(Clone)]
pub(super) struct Otlp;

fn push(span: &RawValue, line: u64, batch: &mut Batch) -> Result<(), Problem> {
    let span: Span = serde_json::from_str(span.get()).map_err(|error| super::syntax(&error))?;
    let [trace, name, start] =
        [(span.trace, "traceId"), (span.name, "name"), (span.start, "startTimeUnixNano")].map(
            |(value, key)| {
                let value = value.map(text).filter(|value| !value.is_empty());
                value.ok_or_else(|| Problem::Malformed(format!("this span has no `{key}`")))
            },
        );
    let (trace, name, start) = (trace?, name?, start?);
    let nanoseconds = parse_number(&start).filter(|number| number.decimals == 0);
    let ticks = nanoseconds.ok_or_else(|| Problem::Time(excerpt(&start)))?.ticks;
    batch.push(Some(&trace), &name, Stamp::new(Kind::Date, Time { ticks, decimals: 9 }), line)
}

impl Dialect for Otlp {
    fn record(&mut self, json: &str, mut line: u64, batch: &mut Batch) -> Result<usize, Fault> {
        let (export, length) = first_value::<Export>(json)?;
        let spans = export
            .resources
            .iter()
            .flat_map(|resource| &resource.scopes)
            .flat_map(|scope| &scope.spans);
        let mut counted = 0;
        for span in spans {
            let at = offset(json, span.get());
            line += count_lines(&json.as_bytes()[std::mem::replace(&mut counted, at)..at]);
            let row = push(span, line, batch);
            batch.tolerate(row, line).map_err(Fault::Row)?;
        }
        Ok(length)
    }
}
