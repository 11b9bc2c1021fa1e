//! `tracelore predict`.

use std::{io, num::NonZeroUsize, path::PathBuf};

use anyhow::Context;
use tracelore_log::text::{counted, grouped};
use tracelore_log::{Clock, Log};
use tracelore_model::{self as model, Model, PredictOptions, Prediction};
use tracelore_read::parse_duration;
use tracelore_timing::{Bounds, Score};

use super::input::InputArgs;
use super::output::{Outcome, Output, note};

/// By default, text shows at most so many events, and after the first only those this likely.
const TOP: usize = 5;
const LEAST: f64 = 0.005;

/// Say what comes next in each trace, and when
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tracelore predict open-orders.csv --model model.json --within 2h"
)]
pub struct Args {
    /// A model that `learn` wrote
    #[arg(long, short)]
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

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let model = Model::load(&args.model)?;
    let log = args.input.read(Some(&model.reading))?.log;
    let top = args.top.map(NonZeroUsize::get).or((!out.wants_json).then_some(TOP));
    let options = PredictOptions { each: args.each, within: args.within, top };
    let predictions = model.predict(&log, options).context("cannot use --within")?;
    predictions.notes().iter().for_each(note);
    match (args.score, out.wants_json) {
        (true, true) => out.json(&model.timing.predictor.score(&log))?,
        (true, false) => print_score(&model.timing.predictor.score(&log), out)?,
        (false, true) => predictions.iter().try_for_each(|prediction| out.json(&prediction))?,
        (false, false) => {
            for prediction in predictions.iter() {
                out.line(heading(&prediction, &log))?;
                for (place, row) in prediction.next.iter().enumerate() {
                    if place == 0 || args.top.is_some() || row.next.probability >= LEAST {
                        out.line(line(row, model.clock, args.within))?;
                    }
                }
            }
        }
    }
    Ok(Outcome::Fine)
}

fn heading(prediction: &Prediction<'_>, log: &Log) -> String {
    let Prediction { file, line, case, position, letter, .. } = *prediction;
    let (event, position) = (log.alphabet().label(letter), grouped(position as u64));
    format!("{file}:{line}: case {case}, after {event} (event {position})")
}

fn line(row: &model::Outcome<'_>, clock: Option<Clock>, limit: Option<f64>) -> String {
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
