//! `tracelore learn`.

use std::path::PathBuf;

use itertools::Itertools;
use tracelore_log::text::counted;
use tracelore_model::{LearnOptions, Model, write_atomically};

use super::input::InputArgs;
use super::output::{Outcome, Output, share, spare_inputs};

const PATTERNS: usize = 3;

/// Learn a short, ranked set of rules, and a model for `check` and `predict`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore learn good-runs.csv -o model.json")]
pub struct Args {
    /// Save the model here
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Also write the model as an HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The share of the traces that trigger a rule that may break it
    #[arg(long, value_name = "SHARE", default_value_t = LearnOptions::default().tolerance, value_parser = share)]
    tolerance: f64,
    /// The most normal traces that `check` may flag [default: 0.001, or 0.0001 of a stream's events]
    #[arg(long, value_name = "RATE", value_parser = share)]
    false_alarms: Option<f64>,
    /// Good and failed runs are mixed: set aside the most unusual traces, up to this share, so that
    /// `check` flags them
    #[arg(long, value_name = "SHARE", value_parser = share)]
    faulty: Option<f64>,
    /// How many rules to print as text
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    spare_inputs(args.output.iter().chain(&args.report), &args.input.paths()?)?;
    let input = args.input.read(None)?;
    let options = LearnOptions {
        tolerance: args.tolerance,
        false_alarms: args.false_alarms,
        faulty: args.faulty,
    };
    let model = Model::learn_from(&input, options)?;
    if let Some(path) = &args.output {
        model.save(path)?;
    }
    if let Some(path) = &args.report {
        write_atomically(path, tracelore_report::page(&model, None)?.as_bytes())?;
    }
    if out.wants_json {
        out.json(&model.summary())?;
    } else {
        print(&model, args.top, out)?;
    }
    Ok(Outcome::Fine)
}

fn print(model: &Model, top: usize, out: &mut Output) -> std::io::Result<()> {
    out.line(model.headline())?;
    for rule in model.rules.iter().take(top) {
        let facts = [model.delay(rule), Some(model.evidence(rule)), Some(Model::worth(rule))];
        out.line("")?;
        out.line(format!("{:<4} {}", rule.id, rule.text))?;
        out.line(format!("     {}", facts.iter().flatten().join("; ")))?;
        if let Some(formula) = &rule.formula {
            out.line(format!("     {formula}"))?;
        }
    }
    out.more(model.rules.len(), top, "rule")?;
    // Sequences of whole valuations tell a reader nothing.
    if top > 0 && !model.boolean && !model.timing.patterns.is_empty() {
        out.line("")?;
        let sampled = model
            .timing
            .sampled_events
            .map(|events| format!(", in a sample of {}", counted(events, "event")));
        out.line(format!("Strongest patterns{}:", sampled.unwrap_or_default()))?;
        for pattern in model.timing.patterns.iter().take(top.min(PATTERNS)) {
            out.line(format!("     {}", pattern.text(model.clock)))?;
        }
    }
    out.line("")?;
    out.line(model.checks.calibration().to_string())
}
