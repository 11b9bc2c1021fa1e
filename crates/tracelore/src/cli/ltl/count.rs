//! `tracelore ltl count`.

use serde_json::json;
use tracelore_automata::{Models, asymptotic_density};
use tracelore_log::Semantics;

use super::Subject;
use crate::cli::output::Output;

/// Count a formula's models exactly
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore ltl count 'FG a' --props a,b --length 5")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The number of steps; of a lasso, those of stem and loop together
    #[arg(long, value_name = "N", required_unless_present = "asymptotic")]
    length: Option<usize>,
    /// Give the limit of the density of lassos as they grow
    #[arg(long, conflicts_with = "length")]
    asymptotic: bool,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    let ((formula, names), semantics) = (args.subject.parse()?, args.subject.semantics);
    let (count, density) = match (args.length, semantics) {
        (Some(0), Semantics::Lasso) => anyhow::bail!("a lasso has at least one step"),
        (Some(length), _) => {
            let count = Models::count(&formula, &names, semantics, length)?;
            (Some(count.models.to_string()), count.density.to_string())
        }
        (None, Semantics::Lasso) => (None, asymptotic_density(&formula)?.to_string()),
        (None, _) => anyhow::bail!("--asymptotic is about lassos, not the {semantics} semantics"),
    };
    match (count, out.wants_json) {
        (Some(count), true) => out.json(&json!({ "count": count, "density": density })),
        (None, true) => out.json(&json!({ "density": density })),
        (Some(count), false) => out
            .line(format!("count    {count}"))
            .and_then(|()| out.line(format!("density  {density}"))),
        (None, false) => out.line(format!("density  {density}")),
    }?;
    Ok(())
}
