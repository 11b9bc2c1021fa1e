//! `tracelore ltl random`.

use clap::builder::RangedU64ValueParser;
use rand::SeedableRng;
use rand_pcg::Pcg64;
use tracelore_automata::RandomFormulas;
use tracelore_log::text::counted;
use tracelore_logic::MAX_NESTING;

use crate::cli::output::{Output, note};

/// Print distinct random formulas, one a line
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore ltl random --props a,b,c --count 100 --max-size 15")]
pub struct Args {
    /// The propositions
    #[arg(long, value_name = "a,b", value_delimiter = ',', default_value = "a,b", value_parser = super::proposition)]
    props: Vec<String>,
    /// How many formulas, up to 10,000,000
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(..=10_000_000))]
    count: usize,
    /// The fewest operators and leaves
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = size())]
    min_size: usize,
    /// The most operators and leaves
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = size())]
    max_size: usize,
    /// The same seed gives the same formulas
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Any formula of such a size can be read back.
fn size() -> RangedU64ValueParser<usize> {
    (1..=MAX_NESTING as u64).into()
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    super::check_distinct(&args.props)?;
    anyhow::ensure!(args.min_size <= args.max_size, "--min-size is more than --max-size");
    let sizes = args.min_size..=args.max_size;
    let source =
        RandomFormulas { propositions: &args.props, sizes, binary: RandomFormulas::ALL_BINARY };
    let formulas = source.distinct(args.count, &mut Pcg64::seed_from_u64(args.seed));
    if formulas.len() < args.count {
        note(format!(
            "found only {} of that size",
            counted(formulas.len() as u64, "distinct formula")
        ));
    }
    if out.wants_json {
        return Ok(out.json(&serde_json::json!({ "formulas": formulas }))?);
    }
    Ok(formulas.iter().try_for_each(|formula| out.line(formula.to_string()))?)
}
