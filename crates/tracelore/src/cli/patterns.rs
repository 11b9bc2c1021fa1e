//! `tracelore patterns`.

use std::io::{self, Write};

use itertools::Itertools;
use tracelore_log::text::{counted, grouped};
use tracelore_log::{Log, Semantics};
use tracelore_timing::{Automaton, Behaviour, BoundRule, Pattern, Trie};

use super::input::InputArgs;
use super::output::{Outcome, Output, note, share};
use crate::{PatternOptions, Patterns, patterns};

/// List the sequences of events that dominate a log, with bounds on their delays
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tracelore patterns runs.csv --depth 5 --threshold 0.45 --bounds modes"
)]
pub struct Args {
    /// The most events in a pattern
    #[arg(long, value_name = "D", default_value_t = PatternOptions::default().depth)]
    depth: usize,
    /// The least probability of each step after the first
    #[arg(long, value_name = "P", value_parser = share, default_value_t = PatternOptions::default().threshold)]
    threshold: f64,
    /// How delays give bounds: sigma:K, quantiles:LOW,HIGH, min-max, or modes for skewed delays and
    /// those with two modes
    #[arg(long, value_name = "RULE", default_value_t)]
    bounds: BoundRule,
    /// List every dominant pattern and every match of a template, instead of a short selection
    #[arg(long)]
    all: bool,
    /// The least number of windows in a pattern [default: 10, or none with --all]
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// The least share of all windows of its length that have a pattern's events
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 0.0)]
    min_support: f64,
    /// How often, at least, a pattern's last event follows the others
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 0.0)]
    min_confidence: f64,
    /// response, alternating, multi-effect, multi-cause, effect-first, cause-first, one-cause,
    /// one-effect, a regular expression such as '(P; [-P,S]*; S)+', or a formula; may be repeated
    /// [default: those eight]
    #[arg(long)]
    template: Vec<String>,
    /// How many rows of each list to show as text [default: 15, or all with --all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Write a timed automaton instead, for Graphviz or with --json as data
    #[arg(long, value_name = "KIND", conflicts_with_all = ["template", "min_support", "min_confidence", "top"])]
    automaton: Option<Kind>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// The dominant paths
    Trie,
    /// All steps, with compatible states merged
    Compact,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let log = args.input.read(None)?.log;
    let options = PatternOptions {
        depth: args.depth,
        threshold: args.threshold,
        bounds: args.bounds.clone(),
        all: args.all,
        min_count: args.min_count,
        min_support: args.min_support,
        min_confidence: args.min_confidence,
        templates: args.template.clone(),
    };
    if let Some(kind) = args.automaton {
        let automaton = match kind {
            Kind::Trie => Trie::build(&log, &options.trie())?.automaton(),
            Kind::Compact => Automaton::compact(&log, &options.bounds),
        };
        if out.wants_json {
            out.json(&automaton)?
        } else {
            out.write_all(automaton.to_dot(log.clock()).as_bytes())?
        }
        return Ok(Outcome::Fine);
    }

    let found = patterns(&log, &options)?;
    if out.wants_json {
        out.json(&found)?;
    } else if found.patterns.is_empty() {
        note("no pattern reaches the limits; try --all, or a lower --threshold");
    } else {
        print(&found, &args, &log, out)?;
    }
    Ok(Outcome::Fine)
}

fn print(found: &Patterns, args: &Args, log: &Log, out: &mut Output) -> io::Result<()> {
    let top = args.top.unwrap_or(if args.all { usize::MAX } else { 15 });
    let figures = |pattern: &Pattern| {
        let Pattern { probability, support, confidence, .. } = pattern;
        format!(
            "{:>10}  {probability:>11.3}  {support:>7.3}  {confidence:>10.3}",
            grouped(pattern.count)
        )
    };
    const HEADER: &str = "     count  probability  support  confidence";

    if args.template.is_empty() {
        out.line(format!("{HEADER}  pattern"))?;
        for pattern in found.patterns.iter().take(top) {
            out.line(format!("{}  {}", figures(pattern), pattern.notation(log.clock())))?;
        }
        out.more(found.patterns.len(), top, "pattern")?;
        out.line("")?;
    }
    let rows = match args.all || !args.template.is_empty() {
        true => found.behaviours.iter().collect(),
        false => Behaviour::best_of_each_binding(&found.behaviours),
    };
    if rows.is_empty() {
        return out.line("No template matches a dominant path.");
    }
    out.line(format!("{HEADER}  behaviour"))?;
    for row in rows.iter().take(top) {
        out.line(format!("{}  {}", figures(&row.pattern), describe(row, log)))?;
        if args.all || row.pattern.events.len() > 2 {
            out.line(format!(
                "{:width$}    on {}",
                "",
                row.pattern.notation(log.clock()),
                width = HEADER.len()
            ))?;
        }
    }
    out.more(rows.len(), top, "behaviour")
}

fn describe(row: &Behaviour, log: &Log) -> String {
    let binding =
        row.binding.iter().map(|(variable, event)| format!("{variable} = {event}")).join(", ");
    let delay =
        row.delay.zip(log.clock()).map(|(delay, clock)| format!(" after {}", delay.text(clock)));
    let holds = row.holds.map(|holds| match (log.semantics(), holds.traces, holds.satisfied) {
        (Semantics::Existential, 1, 0) => "; the stream breaks it".to_owned(),
        (Semantics::Existential, 1, _) => "; the stream does not break it".to_owned(),
        (_, traces, satisfied) => {
            format!("; holds in {} of {}", grouped(satisfied), counted(traces, "trace"))
        }
    });
    format!("{}: {binding}{}{}", row.template, delay.unwrap_or_default(), holds.unwrap_or_default())
}
