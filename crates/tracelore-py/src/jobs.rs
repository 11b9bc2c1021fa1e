//! The jobs that need no model. Each gives the JSON of its command.

use std::{fmt::Display, str::FromStr, time::Duration};

use itertools::Itertools;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use tracelore::{
    Finding, PatternOptions, Report,
    logic::Formula,
    rank::{self as ranking, Candidates},
    rules::{self, MineOptions, Query},
};

use crate::{
    error::{bad_argument, refused},
    source::Log,
    work::json,
};

fn parsed<T: FromStr<Err: Display>>(name: &str, text: Option<String>) -> PyResult<Option<T>> {
    text.map(|text| text.parse()).transpose().map_err(|why| bad_argument(name, why))
}

#[derive(Serialize)]
struct Checked {
    /// By which the findings of partitions are put in one order.
    weights: Vec<f64>,
    findings: Vec<Finding>,
    open: Vec<Finding>,
    traces: u64,
    flagged_traces: u64,
    events: u64,
    notes: Vec<String>,
}

pub fn findings(report: Report) -> PyResult<String> {
    json(&Checked {
        weights: report.findings.iter().map(|finding| finding.weight).collect(),
        findings: report.findings,
        open: report.open,
        traces: report.summary.traces,
        flagged_traces: report.summary.flagged_traces,
        events: report.summary.events,
        notes: report.notes,
    })
}

#[pyfunction]
pub fn check(py: Python<'_>, log: &Log, rules: Vec<String>) -> PyResult<String> {
    log.run(py, move |input| findings(tracelore::check(&input.log, &rules).map_err(refused)?))
}

/// The instances, and the notes.
#[pyfunction]
pub fn mine(
    py: Python<'_>,
    log: &Log,
    template: String,
    constants: Vec<String>,
    min_confidence: f64,
    keep_vacuous: bool,
) -> PyResult<(String, Vec<String>)> {
    log.run(py, move |input| {
        let log = &input.log;
        let query = Query::parse(&template, &constants, log.schema()).map_err(refused)?;
        let instances = rules::mine(log, &query, MineOptions { min_confidence, keep_vacuous });
        Ok((json(&instances.map_err(refused)?)?, query.notes(log.schema())))
    })
}

#[derive(Deserialize)]
struct GivenPatterns {
    depth: Option<usize>,
    threshold: Option<f64>,
    bounds: Option<String>,
    all: bool,
    min_count: Option<u64>,
    min_support: f64,
    min_confidence: f64,
    templates: Vec<String>,
}

/// The patterns and the behaviours.
#[pyfunction]
pub fn patterns(py: Python<'_>, log: &Log, options: &str) -> PyResult<String> {
    let given: GivenPatterns = serde_json::from_str(options).map_err(refused)?;
    let default = PatternOptions::default();
    let options = PatternOptions {
        depth: given.depth.unwrap_or(default.depth),
        threshold: given.threshold.unwrap_or(default.threshold),
        bounds: parsed("bounds", given.bounds)?.unwrap_or(default.bounds),
        all: given.all,
        min_count: given.min_count,
        min_support: given.min_support,
        min_confidence: given.min_confidence,
        templates: given.templates,
    };
    log.run(py, move |input| json(&tracelore::patterns(&input.log, &options).map_err(refused)?))
}

#[derive(Deserialize)]
struct RankOptions {
    top: usize,
    max_size: Option<usize>,
    time_limit: Option<f64>,
    formulas: Option<Vec<String>>,
    random: Option<usize>,
    seed: u64,
    background: Option<String>,
    simplicity: Option<String>,
    specificity: Option<String>,
}

#[pyfunction]
pub fn rank(py: Python<'_>, log: &Log, options: &str) -> PyResult<String> {
    let given: RankOptions = serde_json::from_str(options).map_err(refused)?;
    log.run(py, move |input| {
        let is_name = |name: &str| input.log.alphabet().find(name).is_some();
        let parse = |text: &String| Formula::parse_with_names(text, is_name);
        let time_limit = given.time_limit.map(Duration::try_from_secs_f64).transpose();
        let options = ranking::Options {
            top: given.top,
            candidates: match (given.formulas, given.random) {
                (Some(texts), _) => {
                    Candidates::Given(texts.iter().map(parse).try_collect().map_err(refused)?)
                }
                (None, Some(count)) => Candidates::Random { count, seed: given.seed },
                (None, None) => Candidates::Search,
            },
            max_size: given.max_size,
            time_limit: time_limit.map_err(|why| bad_argument("time_limit", why))?,
            background: parsed("background", given.background)?,
            simplicity: parsed("simplicity", given.simplicity)?,
            specificity: parsed("specificity", given.specificity)?,
        };
        json(&ranking::rank(&input.log, input.negatives.as_ref(), &options).map_err(refused)?)
    })
}
