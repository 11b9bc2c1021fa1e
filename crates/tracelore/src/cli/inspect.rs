//! `tracelore inspect`.

use std::cmp::Reverse;

use itertools::Itertools;
use tracelore_log::Clock;
use tracelore_log::text::{counted, grouped};
use tracelore_read::Summary;

use super::input::InputArgs;
use super::output::{Outcome, Output};

/// Show how the input was understood: format, columns, counts, time span and ties
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore inspect orders.csv --case order_id")]
pub struct Args {
    /// How many event types to list
    #[arg(long, value_name = "N", default_value_t = 30)]
    top: usize,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let input = args.input.read(None)?;
    let summary = input.summary();
    if out.wants_json {
        out.json(&summary)?;
        return Ok(Outcome::Fine);
    }
    for (name, value) in facts(&summary, input.log.clock()) {
        out.line(format!("{name:<10} {value}"))?;
    }
    out.line("")?;
    let by_count = summary.event_types.iter().sorted_by_key(|&(_, count)| Reverse(count));
    for (name, &count) in by_count.take(args.top) {
        out.line(format!("{:>10} {name}", grouped(count)))?;
    }
    let noun = if summary.boolean { "proposition" } else { "type" };
    out.more(summary.event_types.len(), args.top, noun)?;
    Ok(Outcome::Fine)
}

fn facts(summary: &Summary, clock: Option<Clock>) -> Vec<(&'static str, String)> {
    let count = |count: usize| grouped(count as u64);
    let mut facts = Vec::new();
    let mut fact = |name, value: Option<String>| facts.extend(value.map(|value| (name, value)));
    fact("Files", (summary.files > 1).then(|| count(summary.files)));
    fact("Format", summary.format.map(|format| format.to_string()));
    fact("Case", summary.case.clone());
    fact("Event", (!summary.event.is_empty()).then(|| summary.event.join(" + ")));
    fact(
        "Time",
        Some(match (&summary.time, &summary.times) {
            (Some(column), Some(kind)) => format!("{column} ({kind})"),
            (_, kind) => kind.clone().unwrap_or_else(|| "none".into()),
        }),
    );
    fact("Semantics", Some(summary.semantics.to_string()));
    fact(
        "Traces",
        Some(match summary.lengths {
            Some([shortest, median, longest]) if shortest < longest => {
                let [traces, shortest, median, longest] =
                    [summary.traces, shortest, median, longest].map(count);
                format!("{traces}, of {shortest} to {longest} steps (median {median})")
            }
            _ => count(summary.traces),
        }),
    );
    fact("Negative", (summary.negative_traces > 0).then(|| count(summary.negative_traces)));
    let (steps, kind) = if summary.boolean { ("Steps", "proposition") } else { ("Events", "type") };
    let kinds = counted(summary.event_types.len() as u64, kind);
    fact(steps, Some(format!("{}, of {kinds}", count(summary.events))));
    if let (Some([first, last]), Some(duration), Some(clock)) =
        (&summary.span, summary.duration, clock)
    {
        fact("Span", Some(format!("{first} to {last} ({})", clock.format_delay(duration))));
        let order = if summary.ties > 0 { ", kept in the order of the file" } else { "" };
        fact("Ties", Some(format!("{}{order}", count(summary.ties))));
    }
    fact("Skipped", (summary.skipped_rows > 0).then(|| counted(summary.skipped_rows, "bad row")));
    for hint in &summary.case_hints {
        let (percent, cases) = (100.0 * hint.share, counted(hint.cases as u64, "case"));
        fact(
            "Try",
            Some(format!(
                "--case '{}' (matches {percent:.0}% of the first lines, with {cases})",
                hint.pattern
            )),
        );
    }
    facts
}
