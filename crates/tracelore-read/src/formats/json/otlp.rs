//! OpenTelemetry's OTLP JSON. Each span is an event of its trace, at its start.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use tracelore_log::Time;

use super::fields::text;
use super::{Dialect, first_value};
use crate::Problem;
use crate::batch::Batch;
use crate::error::excerpt;
use crate::source::{count_lines, offset};
use crate::time::{Kind, Stamp};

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

#[derive(Deserialize)]
struct Span<'a> {
    #[serde(borrow, rename = "traceId", alias = "trace_id")]
    trace: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow, rename = "startTimeUnixNano", alias = "start_time_unix_nano")]
    start: &'a RawValue,
}

#[derive(Clone)]
pub(super) struct Otlp;

fn push(span: &RawValue, line: u64, batch: &mut Batch) -> Result<(), Problem> {
    let span: Span = serde_json::from_str(span.get()).map_err(|error| super::syntax(&error))?;
    let ticks = text(span.start).parse().map_err(|_| Problem::Time(excerpt(span.start.get())))?;
    batch.push(
        Some(&span.trace),
        &span.name,
        Stamp::new(Kind::Date, Time { ticks, decimals: 9 }),
        line,
    )
}

impl Dialect for Otlp {
    fn record(
        &mut self,
        json: &str,
        mut line: u64,
        batch: &mut Batch,
    ) -> serde_json::Result<(usize, Result<(), Problem>)> {
        let (export, length) = first_value::<Export>(json)?;
        let mut spans = export
            .resources
            .iter()
            .flat_map(|resource| &resource.scopes)
            .flat_map(|scope| &scope.spans);
        let mut counted = 0;
        let pushed = spans.try_for_each(|span| {
            let at = offset(json, span.get());
            line += count_lines(&json.as_bytes()[std::mem::replace(&mut counted, at)..at]);
            push(span, line, batch)
        });
        Ok((length, pushed))
    }
}
