//! `tracelore export`.

use std::{io::Write, path::PathBuf};

use tracelore_model::{Export, Model, write_atomically};

use super::output::{Outcome, Output, note, spare_inputs};

/// Write a model's rules or automata for other tools
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore export model.json --to decl -o model.decl")]
pub struct Args {
    /// A model that `learn` saved
    model: PathBuf,
    /// ltl, decl, sva or hoa for the rules; for Graphviz, dot (the timed automaton), trie-dot or rules-dot
    #[arg(long, value_name = "FORMAT")]
    to: Export,
    /// Write here instead of to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    spare_inputs(&args.output, std::slice::from_ref(&args.model))?;
    let exported = Model::load(&args.model)?.export(args.to);
    exported.left_out.iter().for_each(note);
    match args.output {
        Some(path) => write_atomically(&path, exported.text.as_bytes())?,
        None if out.wants_json => {
            out.json(&serde_json::json!({"text": exported.text, "left_out": exported.left_out}))?
        }
        None => out.write_all(exported.text.as_bytes())?,
    }
    Ok(Outcome::Fine)
}
