//! `tracelore ltl`.

mod compare;
mod count;
mod random;
mod sample;
mod thesis;
mod translate;

use std::{fs, io, path::Path};

use anyhow::Context;
use itertools::Itertools;
use tracelore_log::Semantics;
use tracelore_logic::Formula;

use super::output::{Outcome, Output};

/// Work with LTL formulas: automata, exact counts, samples
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore ltl count 'G(a -> F b)' --length 10")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Translate(translate::Args),
    Count(count::Args),
    Sample(sample::Args),
    Random(random::Args),
    Compare(compare::Args),
    Thesis(thesis::Args),
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    match args.command {
        Command::Translate(args) => translate::run(args, out),
        Command::Count(args) => count::run(args, out),
        Command::Sample(args) => sample::run(args, out),
        Command::Random(args) => random::run(args, out),
        Command::Compare(args) => compare::run(args, out),
        Command::Thesis(args) => thesis::run(args, out),
    }?;
    Ok(Outcome::Fine)
}

/// A formula, and the traces that it speaks of.
#[derive(clap::Args)]
struct Subject {
    /// An LTL formula
    formula: String,
    /// All propositions of the traces [default: those of the formula]
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = proposition)]
    props: Vec<String>,
    /// What a trace stands for: complete, existential, universal or lasso
    #[arg(long, default_value = "lasso")]
    semantics: Semantics,
}

impl Subject {
    /// The formula and all propositions.
    fn parse(&self) -> anyhow::Result<(Formula, Vec<String>)> {
        let formula = Formula::parse_with_names(&self.formula, |word| {
            self.props.iter().any(|name| name == word)
        })?;
        if self.props.is_empty() {
            let names = formula.atoms().iter().cloned().sorted().collect();
            return Ok((formula, names));
        }
        check_distinct(&self.props)?;
        if let Some(atom) = formula.atoms().iter().find(|atom| !self.props.contains(atom)) {
            anyhow::bail!("the formula mentions `{atom}`, which --props does not list");
        }
        Ok((formula, self.props.clone()))
    }
}

fn proposition(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or("a proposition needs a name")
}

fn check_distinct(names: &[String]) -> anyhow::Result<()> {
    names
        .iter()
        .duplicates()
        .next()
        .map_or(Ok(()), |name| anyhow::bail!("--props lists `{name}` twice"))
}

/// The formulas of a file, one a line, each with its line number. `-` is standard input. Blank
/// lines and those that start with `#` are skipped. For `is_name`, see [`Formula::parse_with_names`].
pub fn read_formulas(
    path: &Path,
    is_name: impl Fn(&str) -> bool,
) -> anyhow::Result<Vec<(usize, Formula)>> {
    let text = if path == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    let lines =
        (1..).zip(tracelore_log::text::lines(text.trim_start_matches('\u{feff}')).map(str::trim));
    let parse = |(number, line)| {
        let formula = Formula::parse_with_names(line, &is_name);
        Ok((number, formula.with_context(|| format!("{}:{number}", path.display()))?))
    };
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
}
