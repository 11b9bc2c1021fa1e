//! `tracelore convert`.

use super::input::InputArgs;
use super::output::{Outcome, Output, note};

/// Print the input as it was understood: grouped by case and sorted by time
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore convert log.xes.gz --to csv > log.csv")]
pub struct Args {
    /// The format to write [default: csv, or jsonl with --json]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    Csv,
    Jsonl,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let input = args.input.read(None)?;
    if input.negatives.is_some() {
        note("negative traces are left out");
    }
    if input.log.traces().any(|trace| trace.is_empty()) {
        note("empty traces have no rows");
    }
    match args.to.unwrap_or(if out.wants_json { Target::Jsonl } else { Target::Csv }) {
        Target::Csv => tracelore_read::write_csv(&input, out)?,
        Target::Jsonl => tracelore_read::write_json_lines(&input, out)?,
    }
    Ok(Outcome::Fine)
}
