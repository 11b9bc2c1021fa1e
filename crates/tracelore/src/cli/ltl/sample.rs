//! `tracelore ltl sample`.

use std::num::NonZeroUsize;

use rand::SeedableRng;
use rand_pcg::Pcg64;
use tracelore_automata::{Method, Sampler};
use tracelore_log::text::printable;

use super::Subject;
use crate::cli::output::Output;

/// Draw traces that satisfy a formula, as a .trace file
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tracelore ltl sample 'G(a -> F b)' --traces 50 --length 10 > response.trace"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// How many traces
    #[arg(long, value_name = "N", default_value_t = 50)]
    traces: usize,
    /// The number of steps; a lasso gets a stem of 0 to N-1 and a loop of 1 to N
    #[arg(long, value_name = "N", default_value = "10")]
    length: NonZeroUsize,
    /// How to draw
    #[arg(long, default_value = "uniform")]
    sampler: Kind,
    /// The same seed gives the same traces
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// All models of a shape are equally likely
    Uniform,
    /// Over the automaton's paths, as in Göbl 2023; lassos can be longer than asked
    Walk,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    let (formula, names) = args.subject.parse()?;
    let method = match args.sampler {
        Kind::Uniform => Method::Uniform,
        Kind::Walk => Method::Walk,
    };
    let sampler =
        Sampler::new(&formula, &names, args.subject.semantics, args.length.get(), method)?;
    anyhow::ensure!(!names.is_empty(), "a trace needs a proposition; name one with --props");
    // In the place of the names, a lone number is the other dialect's depth.
    let is_unwritable = |name: &&String| {
        name.is_empty()
            || name.contains(',')
            || name.trim() != *name
            || printable(name) != **name
            || names.len() == 1 && (name.parse::<u64>().is_ok() || *name == "---")
    };
    if let Some(name) = names.iter().find(is_unwritable).filter(|_| !out.wants_json) {
        anyhow::bail!("a .trace file cannot name a proposition `{name}`; rename it, or use --json");
    }

    let mut rng = Pcg64::seed_from_u64(args.seed);
    let mut words = (0..args.traces).map(|_| sampler.draw(&mut rng));
    if out.wants_json {
        return Ok(words.try_for_each(|word| out.json(&word))?);
    }
    words.try_for_each(|word| out.line(word.trace_line()))?;
    // No negative traces, the operators that a learner may use, and the names.
    ["---", "---", "F,G,X,U,!,&,|", "---", &names.join(",")]
        .iter()
        .try_for_each(|line| out.line(line))?;
    Ok(())
}
