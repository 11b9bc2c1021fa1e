//! The verdict and the main figures.

use itertools::Itertools;
use maud::{Markup, html};
use tracelore_log::text::{counted, grouped, listed, rounded};
use tracelore_model::Model;
use tracelore_monitor::Summary;

use super::trace_noun;
use crate::Checked;

const MAX_FILES: usize = 3;

pub fn summary(model: &Model, checked: Option<&Checked>) -> Markup {
    let (training, calibration) = (&model.training, model.checks.calibration());
    let (noun, rules) = (trace_noun(model), model.rules.len() as u64);
    let (step, kind) =
        if model.boolean { ("step", "proposition") } else { ("event", "event type") };
    let unbroken = model.rules.iter().filter(|rule| rule.violations == 0).count() as u64;

    let found = checked.map(|checked| &checked.report.summary);
    html! {
        @match found {
            None => h1 { (counted(rules, "rule")) " learned from " (counted(training.traces, noun)) },
            Some(found) => h1.bad[found.findings > 0].good[found.findings == 0] {
                (verdict(found, model))
            },
        }
        p.lead {
            @if let Some(checked) = checked {
                "tracelore learned how this system behaves when all is well, then checked "
                strong { (files(checked)) } " against that."
            } @else {
                "tracelore read records of a system that was behaving well, and wrote down the "
                "rules that it follows."
            }
            @if !model.counts_triggers() {
                " A " em { "trace" } " is one run of the system: one case, job or session."
            }
        }
        dl.tiles {
            @if let Some(found) = found {
                (tile("Findings", grouped(found.findings), format!("in {} checked", counted(found.events, step))))
            }
            (tile("Rules", grouped(rules), format!("{} never broken in training", grouped(unbroken))))
            (tile(
                "Learned from",
                counted(training.events, step),
                format!("{}, {}", counted(training.traces, noun), counted(training.event_types.len() as u64, kind)),
            ))
            (tile(
                "False alarms to expect",
                format!("{}%", rounded(100.0 * calibration.rate)),
                format!("of normal {}s", if calibration.per_event { step } else { noun }),
            ))
        }
        p.note {
            @for (index, part) in calibration.to_string().split("`check`").enumerate() {
                @if index > 0 { "a check" }
                (part)
            }
            @if model.clock.is_some_and(|clock| !clock.dated) { " Times are in the log’s own unit." }
        }
        @if let Some(Checked { report, .. }) = checked {
            @for note in &report.notes { p.note { "Note: " (note) "." } }
        }
    }
}

fn verdict(found: &Summary, model: &Model) -> String {
    let traces = counted(found.traces, trace_noun(model));
    match found.findings {
        0 => format!("Nothing unusual in {traces}"),
        findings if model.counts_triggers() => {
            let steps = counted(found.events, if model.boolean { "step" } else { "event" });
            format!("{} in {steps}", counted(findings, "finding"))
        }
        _ => format!("{} of {traces} flagged", grouped(found.flagged_traces)),
    }
}

fn files(checked: &Checked) -> String {
    let files = checked.log.traces().map(|trace| trace.place(0).file).dedup().unique();
    match &files.filter(|file| !file.is_empty()).collect_vec()[..] {
        [] => "a new log".to_owned(),
        files if files.len() > MAX_FILES => counted(files.len() as u64, "file"),
        files => listed(files, "and"),
    }
}

fn tile(title: &str, figure: String, detail: String) -> Markup {
    html! { div.card { dt { (title) } dd.figure { (figure) } dd { (detail) } } }
}
