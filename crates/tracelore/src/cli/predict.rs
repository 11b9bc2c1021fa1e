//! `tracelore predict`.

use std::{io, num::NonZeroUsize, path::PathBuf};

use anyhow::ensure;
use serde::Serialize;
use tracelore_log::text::{counted, grouped};
use tracelore_log::{Clock, Log, Trace};
use tracelore_model::Model;
use tracelore_read::parse_duration;
use tracelore_timing::{Bounds, Next, Score};

use super::input::InputArgs;
use super::output::{Outcome, Output, note};

/// Say what comes next in each trace, and when
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tracelore predict open-orders.csv --model model.json --within 2h"
)]
pub struct Args {
    /// A model that `learn` wrote
    #[arg(long)]
    model: PathBuf,
    /// Predict after every event, not only after the last of each trace
    #[arg(long)]
    each: bool,
    /// Also give each event's probability of coming next within this time, such as 90s
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    within: Option<f64>,
    /// How many events to give each time [default: 5 of those above 0.5%, or all with --json]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Predict after every event, and report how often the predictions were right
    #[arg(long, conflicts_with_all = ["each", "within", "top"])]
    score: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Prediction<'a> {
    file: &'a str,
    case: &'a str,
    position: usize,
    next: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    next: &'a Next<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    within: Option<Option<f64>>,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let model = Model::load(&args.model)?;
    let predictor = &model.timing.predictor;
    ensure!(
        args.within.is_none() || model.clock.is_some(),
        "--within needs a model of a log with times"
    );
    let log = args.input.read(Some(&model.reading))?.log;
    let forecaster = predictor.for_schema(log.schema());
    if model.clock.is_some() && forecaster.clock().is_none() {
        note("the log lacks times of the model's kind, so only the order of its events is used");
    }
    if args.score {
        let score = predictor.score(&log);
        if out.wants_json {
            out.json(&score)?
        } else {
            print_score(&score, out)?
        }
        return Ok(Outcome::Fine);
    }
    for trace in log.traces() {
        let skipped = if args.each { 0 } else { trace.len().saturating_sub(1) };
        for (step, forecast) in (skipped..).zip(forecaster.starting_at(trace, skipped)) {
            let shown = match args.top {
                Some(top) => top.get(),
                None if out.wants_json => forecast.len(),
                None => {
                    forecast.iter().take(5).filter(|next| next.probability >= 0.005).count().max(1)
                }
            };
            let row = |next| Row {
                next,
                within: args.within.map(|limit| Next::probability_within(next, limit)),
            };
            let next = forecast.iter().take(shown).map(row).collect();
            let prediction = Prediction {
                file: trace.place(step).file,
                case: trace.case(),
                position: step + 1,
                next,
            };
            if out.wants_json {
                out.json(&prediction)?;
            } else {
                out.line(heading(&log, trace, step))?;
                prediction
                    .next
                    .iter()
                    .try_for_each(|row| out.line(line(row, model.clock, args.within)))?;
            }
        }
    }
    Ok(Outcome::Fine)
}

fn heading(log: &Log, trace: Trace<'_>, step: usize) -> String {
    let (place, event) = (trace.place(step), log.alphabet().label(trace.letters()[step]));
    format!(
        "{}:{}: case {}, after {event} (event {})",
        place.file,
        place.line,
        trace.case(),
        grouped(step as u64 + 1)
    )
}

fn line(row: &Row<'_>, clock: Option<Clock>, limit: Option<f64>) -> String {
    let mut line =
        format!("{:>8}  {}", percent(row.next.probability), row.next.event.unwrap_or("(the end)"));
    if let (Some([low, high]), Some(clock)) = (row.next.delay, clock) {
        line += &format!(" in {}", Bounds { low, high, gap: None }.text(clock));
        if let (Some(Some(probability)), Some(limit)) = (row.within, limit) {
            line += &format!("; {} within {}", percent(probability), clock.format_delay(limit));
        }
    }
    line
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn print_score(score: &Score, out: &mut Output) -> io::Result<()> {
    let coverage = |share| {
        format!("{} of {} lie in their 90% range", percent(share), counted(score.delays, "delay"))
    };
    let facts = [
        ("Predictions", Some(grouped(score.predictions))),
        ("Accuracy", score.accuracy.map(percent)),
        ("In the top 3", score.top_3_accuracy.map(percent)),
        ("Surprise", score.bits.map(|bits| format!("{bits:.3} bits each"))),
        (
            "Unknown",
            (score.unknown > 0).then(|| counted(score.unknown, "event") + " that the model lacks"),
        ),
        ("Delays", score.delay_coverage.map(coverage)),
    ];
    facts
        .into_iter()
        .filter_map(|(name, fact)| Some(format!("{name:<13} {}", fact?)))
        .try_for_each(|fact| out.line(fact))
}
