//! `tracelore ltl translate`.

use std::{io::Write, path::PathBuf};

use anyhow::Context;
use rayon::prelude::*;
use tracelore_automata::{Finite, Notation, Parity, Steps, TooLarge};
use tracelore_log::Semantics;
use tracelore_logic::Formula;

use crate::cli::output::Output;

/// Print a formula's deterministic parity automaton
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore ltl translate 'G(request -> F grant)'")]
pub struct Args {
    /// An LTL formula
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    formula: Option<String>,
    /// Translate each line of a file; `-` is standard input
    #[arg(long)]
    file: Option<PathBuf>,
    /// The notation
    #[arg(long, default_value = "hoa")]
    to: To,
    /// With complete, existential or universal: print the minimal automaton on finite traces
    #[arg(long, default_value = "lasso")]
    semantics: Semantics,
    /// Keep the state that rejects everything, so that every letter has a transition
    #[arg(long)]
    complete: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    Hoa,
    Dot,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    /// Formulas that are translated side by side before any is printed.
    const BATCH: usize = 256;
    let formulas = match &args.file {
        Some(path) => super::read_formulas(path, |_| false)?,
        None => vec![(1, args.formula.as_deref().unwrap_or_default().parse()?)],
    };
    for batch in formulas.chunks(BATCH) {
        let texts: Vec<_> = batch.par_iter().map(|(_, formula)| args.translate(formula)).collect();
        for ((line, formula), text) in batch.iter().zip(texts) {
            let text = match &args.file {
                Some(path) => text.with_context(|| format!("{}:{line}", path.display()))?,
                None => text?,
            };
            if out.wants_json {
                out.json(&serde_json::json!({ "formula": formula, "automaton": text }))?;
            } else {
                out.write_all(text.as_bytes())?;
            }
        }
    }
    Ok(())
}

impl Args {
    fn translate(&self, formula: &Formula) -> Result<String, TooLarge> {
        let notation = match self.to {
            To::Hoa => Notation::Hoa,
            To::Dot => Notation::Dot,
        };
        let title = formula.to_string();
        match self.semantics {
            Semantics::Lasso => {
                Parity::new(formula, Steps::Signals)?.write(notation, &title, self.complete)
            }
            semantics => Finite::new(formula, semantics, Steps::Signals)?.write_with(
                notation,
                &title,
                self.complete,
            ),
        }
    }
}
