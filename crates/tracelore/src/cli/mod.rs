//! The command line. Each command is a module with its `Args` and a `run` that calls the library
//! and prints.

mod check;
mod convert;
mod export;
mod input;
mod inspect;
mod learn;
mod ltl;
mod manual;
mod mine;
mod output;
mod patterns;
mod predict;
mod rank;
mod report;

use std::{ffi::OsString, io, num::NonZeroUsize};

use clap::{Parser, Subcommand};
use output::{Outcome, Output};
use tracelore_log::text::printable;

/// Learns the rules that a system's traces follow, checks new traces, and predicts what comes next.
#[derive(Parser)]
#[command(
    name = "tracelore",
    version,
    max_term_width = 100,
    after_help = "Example:\n  tracelore learn good.csv -o model.json\n  tracelore check new.csv --model model.json"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the whole result as JSON
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    Learn(learn::Args),
    Check(check::Args),
    Predict(predict::Args),
    Rank(rank::Args),
    Patterns(patterns::Args),
    Mine(mine::Args),
    Inspect(inspect::Args),
    Convert(convert::Args),
    Report(report::Args),
    Export(export::Args),
    Ltl(ltl::Args),
    Manual(manual::Args),
}

/// Runs a command line and gives its exit code: 0 fine, 1 `check` found something, 2 error.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    match execute(cli) {
        Ok(Outcome::Fine) => 0,
        Ok(Outcome::Found) => 1,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            let message = format!("{error:#}");
            let lines: Vec<_> = message.lines().map(printable).collect();
            output::to_stderr(&format!("error: {}", lines.join("\n")));
            2
        }
    }
}

fn execute(cli: Cli) -> anyhow::Result<Outcome> {
    let threads = cli.threads.map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build()?;
    pool.install(|| {
        let out = &mut Output::new(cli.json);
        let outcome = match cli.command {
            Command::Learn(args) => learn::run(args, out),
            Command::Check(args) => check::run(args, out),
            Command::Predict(args) => predict::run(args, out),
            Command::Rank(args) => rank::run(args, out),
            Command::Patterns(args) => patterns::run(args, out),
            Command::Mine(args) => mine::run(args, out),
            Command::Inspect(args) => inspect::run(args, out),
            Command::Convert(args) => convert::run(args, out),
            Command::Report(args) => report::run(args, out),
            Command::Export(args) => export::run(args, out),
            Command::Ltl(args) => ltl::run(args, out),
            Command::Manual(args) => manual::run(args, out),
        }?;
        io::Write::flush(out)?;
        Ok(outcome)
    })
}

/// `tracelore ... | head` is not an error.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    io_errors.any(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
