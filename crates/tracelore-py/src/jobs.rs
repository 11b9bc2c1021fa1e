//! The jobs that need no model. Each gives the JSON of its command.

use std::{fmt::Display, str::FromStr, time::Duration};

use itertools::Itertools;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use tracelore::{
    log,
    logic::Formula,
    monitor::{Checker, Finding, UserRule},
    rank::{self as ranking, Background, Candidates},
    rules::{self, MineOptions, Query},
    timing::{BehaviourTemplate, Filter, Trie, TrieOptions},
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

pub fn findings(
    checker: Checker,
    log: &log::Log,
    all: bool,
    mut notes: Vec<String>,
) -> PyResult<String> {
    notes.extend_from_slice(checker.notes());
    let report = if all { checker.with_every_violation() } else { checker }.check(log);
    json(&Checked {
        weights: report.findings.iter().map(|finding| finding.weight).collect(),
        findings: report.findings,
        open: report.open,
        traces: report.summary.traces,
        flagged_traces: report.summary.flagged_traces,
        events: report.summary.events,
        notes,
    })
}

#[pyfunction]
pub fn check(py: Python<'_>, log: &Log, rules: Vec<String>, all: bool) -> PyResult<String> {
    log.run(py, move |input, _| {
        let alphabet = input.log.alphabet();
        let parse = |text: &String| UserRule::parse(text, |name| alphabet.find(name).is_some());
        let rules: Vec<_> = rules.iter().map(parse).try_collect().map_err(refused)?;
        let checker = Checker::of_rules(&rules, input.log.schema()).map_err(refused)?;
        findings(checker, &input.log, all, UserRule::unknown_names(&rules, alphabet.names()))
    })
}

/// The instances, and the template's constants that the log lacks.
#[pyfunction]
pub fn mine(
    py: Python<'_>,
    log: &Log,
    template: String,
    constants: Vec<String>,
    min_confidence: f64,
    keep_vacuous: bool,
) -> PyResult<(String, Vec<String>)> {
    log.run(py, move |input, _| {
        let log = &input.log;
        let query = Query::parse(&template, &constants, log.schema()).map_err(refused)?;
        let instances = rules::mine(log, &query, MineOptions { min_confidence, keep_vacuous });
        let unknown = query.constants().filter(|name| log.alphabet().find(name).is_none());
        Ok((json(&instances.map_err(refused)?)?, unknown.map(str::to_owned).collect()))
    })
}

#[derive(Deserialize)]
struct PatternOptions {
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
    let given: PatternOptions = serde_json::from_str(options).map_err(refused)?;
    let PatternOptions { all, min_support, min_confidence, .. } = given;
    let depth = given.depth.unwrap_or(TrieOptions::default().depth);
    let threshold = given.threshold.unwrap_or(TrieOptions::default().threshold);
    let min_count = given.min_count.unwrap_or(if all { 0 } else { TrieOptions::ENOUGH_WINDOWS });
    let bounds = parsed("bounds", given.bounds)?.unwrap_or_default();
    log.run(py, move |input, interrupt| {
        let parse = |text: &String| BehaviourTemplate::parse(text, input.log.alphabet());
        let templates = match given.templates.is_empty() {
            true => BehaviourTemplate::library(),
            false => given.templates.iter().map(parse).try_collect().map_err(refused)?,
        };
        let options = TrieOptions { depth, threshold, min_count, bounds };
        let trie = Trie::build(&input.log, &options).map_err(refused)?;
        interrupt.obey();
        let filter = Filter { min_support, min_confidence };
        json(&match all {
            true => (trie.all_patterns(filter), trie.all_behaviours(&templates, filter)),
            false => (trie.main_patterns(filter), trie.main_behaviours(&templates, filter)),
        })
    })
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
    log.run(py, move |input, interrupt| {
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
            background: match given.background.as_deref() {
                None => None,
                Some("uniform") => Some(Background::Uniform),
                Some("fitted") => Some(Background::Fitted),
                Some(_) => return Err(bad_argument("background", "give uniform or fitted")),
            },
            simplicity: parsed("simplicity", given.simplicity)?,
            specificity: parsed("specificity", given.specificity)?,
        };
        let (log, negatives) = (&input.log, input.negatives.as_ref());
        let ranked = ranking::rank_with_progress(log, negatives, &options, &|_| interrupt.obey());
        json(&ranked.map_err(refused)?)
    })
}
