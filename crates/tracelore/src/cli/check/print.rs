//! Findings as text or JSON Lines.

use std::io;

use tracelore_log::text::{counted, grouped, listed};
use tracelore_monitor::{Cause, Finding, Report, Summary};

use crate::cli::output::{Output, note};

/// The most rows of totals.
const TOTALS: usize = 10;
/// For each cause, the most findings of its first trace, and the most other places.
const STORY: usize = 5;
const PLACES: usize = 8;

pub fn finding(finding: &Finding, out: &mut Output) -> io::Result<()> {
    if out.wants_json {
        return out.json(finding);
    }
    explain(finding, out)?;
    out.line("")
}

fn explain(finding: &Finding, out: &mut Output) -> io::Result<()> {
    let Finding { file, line, case, position, text, rule, .. } = finding;
    let case = if case == file { String::new() } else { format!("case {case}, ") };
    let step = if finding.at_end { "at its end".to_owned() } else { format!("step {position}") };
    // A date is in the line, but a waveform is searched by its time.
    let time = finding.time.as_ref().filter(|time| time.ends_with('s'));
    let time = time.map(|time| format!(" ({time})")).unwrap_or_default();
    out.line(format!("{file}:{line}: {case}{step}{time}: {text} [{rule}]"))?;
    if let Some(trigger) =
        finding.trigger.as_ref().filter(|trigger| trigger.position != *position || finding.at_end)
    {
        let event =
            trigger.event.as_ref().map(|event| format!("\"{event}\" at ")).unwrap_or_default();
        out.line(format!(
            "  trigger   {event}step {}, {}:{}",
            trigger.position, trigger.file, trigger.line
        ))?;
    }
    out.line(format!("  expected  {}", finding.expected))?;
    out.line(format!("  seen      {}", finding.seen))?;
    if let Some(sequel) = &finding.sequel {
        out.line(format!("  {:<10}{sequel}", sequel.link()))?;
    }
    if let Some(evidence) = &finding.evidence {
        out.line(format!("  evidence  {evidence}"))?;
    }
    if !finding.also.is_empty() {
        out.line(format!(
            "  also      breaks {}",
            counted(finding.also.len() as u64, "other check")
        ))?;
    }
    Ok(())
}

pub fn findings(findings: &[Finding], top: usize, out: &mut Output) -> io::Result<()> {
    let (shown, rest) =
        findings.split_at(if out.wants_json { findings.len() } else { top.min(findings.len()) });
    shown.iter().try_for_each(|shown| finding(shown, out))?;
    more(rest.len(), "finding", out)
}

fn more(count: usize, noun: &str, out: &mut Output) -> io::Result<()> {
    if count > 0 {
        let more = counted(count as u64, &format!("more {noun}"));
        out.line(format!("... and {more}; see them with --top N or --json."))?;
        out.line("")?;
    }
    Ok(())
}

/// One example of each cause, where else it struck, and the totals.
pub fn causes(report: &Report, top: usize, out: &mut Output) -> io::Result<()> {
    let causes = report.causes();
    causes.iter().take(top).try_for_each(|shown| cause(shown, report.is_of_streams, out))?;
    more(causes.len().saturating_sub(top), "cause", out)?;
    let row = |cause: &Cause<'_>| (cause.leads.len() as u64, cause.title());
    let summary = &report.summary;
    let (all, unit) = match report.is_of_streams {
        true => (summary.findings, "Findings by cause"),
        false => (summary.flagged_traces, "Traces by cause"),
    };
    totals(summary, unit, causes.iter().take(TOTALS).map(row).collect(), all, out)
}

fn cause(Cause { leads, story }: &Cause<'_>, in_stream: bool, out: &mut Output) -> io::Result<()> {
    // However long the story, its lead is told.
    let is_told =
        |&(place, finding): &(usize, &&Finding)| place < STORY || std::ptr::eq(*finding, leads[0]);
    let told: Vec<_> = story.iter().enumerate().filter(is_told).collect();
    told.iter().try_for_each(|(_, finding)| explain(finding, out))?;
    if told.len() < story.len() {
        let more = counted((story.len() - told.len()) as u64, "more finding");
        out.line(format!("... and {more} in this trace; see them with --all or --json."))?;
    }
    if let [_, others @ ..] = &leads[..]
        && !others.is_empty()
    {
        let place = |Finding { case, file, line, .. }: &Finding| match in_stream || case == file {
            true => format!("{file}:{line}"),
            false => format!("{case} ({file}:{line})"),
        };
        let places = others.iter().take(PLACES).map(|other| place(other));
        let places = listed(places.chain((others.len() > PLACES).then(|| "others".into())), "and");
        let count =
            counted(others.len() as u64, if in_stream { "more place" } else { "more trace" });
        out.line(format!("Likewise in {count}: {places}."))?;
    }
    out.line("")
}

/// What was still owed when streams ended: in full, or as a note.
pub fn open(open: &[Finding], in_full: bool, top: usize, out: &mut Output) -> io::Result<()> {
    let Some(oldest) =
        open.iter().max_by(|a, b| a.age.unwrap_or(0.0).total_cmp(&b.age.unwrap_or(0.0)))
    else {
        return Ok(());
    };
    let count = counted(open.len() as u64, "obligation");
    if !in_full {
        let Finding { file, line, rule, seen, .. } = oldest;
        note(format!(
            "the input ended with {count} open; the oldest, of {rule} at {file}:{line}, was {seen}"
        ));
        return Ok(());
    }
    if !out.wants_json {
        out.line(format!("{count} still open at the end, which is no violation:"))?;
        out.line("")?;
    }
    findings(open, top, out)
}

pub fn rule_totals(summary: &Summary, out: &mut Output) -> io::Result<()> {
    let rules = summary.by_rule().into_iter().take(TOTALS);
    let rows = rules.map(|total| (total.findings, format!("{} [{}]", total.text, total.rule)));
    totals(summary, "Findings by rule", rows.collect(), summary.findings, out)
}

/// The verdict, and rows that account for some of `all`.
fn totals(
    summary: &Summary,
    heading: &str,
    mut rows: Vec<(u64, String)>,
    all: u64,
    out: &mut Output,
) -> io::Result<()> {
    if out.wants_json {
        return Ok(());
    }
    let (traces, events) = (counted(summary.traces, "trace"), counted(summary.events, "event"));
    if summary.findings == 0 {
        return out.line(format!("No findings in {traces} ({events})."));
    }
    let (findings, flagged) =
        (counted(summary.findings, "finding"), grouped(summary.flagged_traces));
    out.line(format!("{findings} in {flagged} of {traces} ({events}). {heading}:"))?;
    let rest = all - rows.iter().map(|(count, _)| count).sum::<u64>();
    rows.extend((rest > 0).then(|| (rest, "Others".to_owned())));
    let width = grouped(all).len() + 2;
    rows.iter()
        .try_for_each(|(count, text)| out.line(format!("{:>width$}  {text}", grouped(*count))))
}
