//! `tracelore ltl compare`.

use tracelore_automata::{Steps, Traces};
use tracelore_log::Semantics;
use tracelore_logic::Formula;

use crate::cli::output::Output;

/// Tell whether one formula implies the other, with a short trace where it does not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore ltl compare 'a U b' 'a W b'")]
pub struct Args {
    /// An LTL formula
    first: String,
    /// Another; give 0 to ask whether the first is satisfiable, and 1 whether it is valid
    second: String,
    /// What a trace stands for: complete, existential, universal or lasso
    #[arg(long, default_value = "lasso")]
    semantics: Semantics,
    /// Each step holds exactly one event, as in an event log
    #[arg(long)]
    events: bool,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    let (first, second): (Formula, Formula) = (args.first.parse()?, args.second.parse()?);
    let steps = if args.events { Steps::Events } else { Steps::Signals };
    let traces = Traces { semantics: args.semantics, steps };
    let only_first = traces.counterexample(&first, &second)?;
    let only_second = traces.counterexample(&second, &first)?;
    if out.wants_json {
        let equivalent = only_first.is_none() && only_second.is_none();
        let answer = serde_json::json!({ "equivalent": equivalent, "only_first": only_first, "only_second": only_second });
        return Ok(out.json(&answer)?);
    }
    out.line(match (&only_first, &only_second) {
        (None, None) => "They are equivalent.",
        (None, Some(_)) => "The first implies the second.",
        (Some(_), None) => "The second implies the first.",
        (Some(_), Some(_)) => "Neither implies the other.",
    })?;
    for (which, word) in [("first", only_first), ("second", only_second)] {
        word.map_or(Ok(()), |word| out.line(format!("Only the {which} holds on: {word}")))?;
    }
    Ok(())
}
