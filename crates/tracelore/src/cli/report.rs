//! `tracelore report`.

use std::{io::Write, path::PathBuf};

use tracelore_model::{Model, write_atomically};

use super::input::InputArgs;
use super::output::{Outcome, Output, spare_inputs};

/// Write a model, and what it finds in a log, as one offline HTML page
#[derive(clap::Args)]
#[command(
    mut_arg("files", |files| files.value_name("LOG").help("Logs to check; `-` is standard input")),
    after_help = "Example:\n  tracelore report model.json new.csv -o report.html"
)]
pub struct Args {
    /// A model that `learn` saved
    model: PathBuf,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    spare_inputs(&args.output, &[std::slice::from_ref(&args.model), &args.input.files].concat())?;
    let model = Model::load(&args.model)?;
    let has_log = !args.input.files.is_empty();
    let input = has_log.then(|| args.input.read(Some(&model.reading))).transpose()?;
    let page = tracelore_report::page(&model, input.as_ref().map(|input| &input.log))?;
    match args.output {
        Some(path) => write_atomically(&path, page.as_bytes())?,
        None if out.wants_json => out.json(&serde_json::json!({ "html": page }))?,
        None => out.write_all(page.as_bytes())?,
    }
    Ok(Outcome::Fine)
}
