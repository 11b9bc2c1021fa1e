//! Findings as text or JSON Lines.

use std::io;

use tracelore_log::text::{counted, grouped};
use tracelore_monitor::{Finding, Summary};

use crate::cli::output::{Output, note};

/// How many rules the summary names.
const TOP_RULES: usize = 10;

pub fn finding(finding: &Finding, out: &mut Output) -> io::Result<()> {
    if out.wants_json {
        return out.json(finding);
    }
    let Finding { file, line, case, position, text, rule, .. } = finding;
    let case = if case == file { String::new() } else { format!("case {case}, ") };
    let step = if finding.at_end { "at its end".to_owned() } else { format!("step {position}") };
    out.line(format!("{file}:{line}: {case}{step}: {text} [{rule}]"))?;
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
    if let Some(evidence) = &finding.evidence {
        out.line(format!("  evidence  {evidence}"))?;
    }
    if !finding.also.is_empty() {
        out.line(format!(
            "  also      breaks {}",
            counted(finding.also.len() as u64, "other check")
        ))?;
    }
    out.line("")
}

pub fn findings(findings: &[Finding], top: usize, out: &mut Output) -> io::Result<()> {
    let (shown, rest) =
        findings.split_at(if out.wants_json { findings.len() } else { top.min(findings.len()) });
    shown.iter().try_for_each(|shown| finding(shown, out))?;
    if !rest.is_empty() {
        out.line(format!(
            "… and {} more; see them with --top N or --json.",
            grouped(rest.len() as u64)
        ))?;
        out.line("")?;
    }
    Ok(())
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

pub fn summary(summary: &Summary, out: &mut Output) -> io::Result<()> {
    if out.wants_json {
        return Ok(());
    }
    let (traces, events) = (counted(summary.traces, "trace"), counted(summary.events, "event"));
    let totals = summary.by_rule();
    let Some(most) = totals.first() else {
        return out.line(format!("No findings in {traces} ({events})."));
    };
    out.line(format!(
        "{} in {} of {traces} ({events}):",
        counted(summary.findings(), "finding"),
        grouped(summary.flagged_traces)
    ))?;
    let width = grouped(most.findings).len() + 2;
    for total in totals.iter().take(TOP_RULES) {
        out.line(format!("{:>width$}  {} [{}]", grouped(total.findings), total.text, total.rule))?;
    }
    if let Some(rest) = totals.get(TOP_RULES..).filter(|rest| !rest.is_empty()) {
        let findings = grouped(rest.iter().map(|total| total.findings).sum());
        out.line(format!("{findings:>width$}  of {}", counted(rest.len() as u64, "other rule")))?;
    }
    Ok(())
}
