//! `tracelore rank`.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use anyhow::Context;
use indicatif::ProgressBar;
use tracelore_log::Log;
use tracelore_log::text::{counted, grouped};
use tracelore_rank::thesis::{Simplicity, Specificity};
use tracelore_rank::{Background, Candidates, Coverage, Options, Ranking, rank_with_progress};
use tracelore_read::parse_duration;

use super::input::InputArgs;
use super::ltl::read_formulas;
use super::output::{Outcome, Output, note};

/// Find the single LTL formulas that describe the traces best
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tracelore ltl sample 'G(a -> G!b)' --traces 50 > runs.trace\n  tracelore rank runs.trace --top 3"
)]
pub struct Args {
    /// How many formulas to list
    #[arg(long, value_name = "N", default_value = "10")]
    top: NonZeroUsize,
    /// Search every formula of up to N operators and names [default: as far as a fixed amount of
    /// work goes]
    #[arg(long, value_name = "N")]
    max_size: Option<NonZeroUsize>,
    /// Search ever larger formulas for this long, such as 30s
    #[arg(long, value_name = "DURATION", value_parser = time_limit, conflicts_with = "candidates")]
    time_limit: Option<Duration>,
    /// Rank the formulas of a file, one a line, or `random:N` with their subformulas, instead of
    /// searching
    #[arg(long, value_name = "FILE|random:N")]
    candidates: Option<PathBuf>,
    /// The seed of `random:N`
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Count savings against uniform or fitted random traces [default: whichever describes the
    /// traces in fewer bits]
    #[arg(long, value_name = "KIND")]
    background: Option<Background>,
    /// Order by the thesis's score, with this simplicity: regular, linear, exponential or mapped
    #[arg(long, value_name = "NAME")]
    simplicity: Option<Simplicity>,
    /// Order by the thesis's score, with this specificity: count, density, bounded-density:N,
    /// bounded-count:N or asymptotic-density
    #[arg(long, value_name = "NAME")]
    specificity: Option<Specificity>,
    #[command(flatten)]
    input: InputArgs,
}

fn time_limit(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(parse_duration(text)?)?)
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let input = args.input.read(None)?;
    let options = Options {
        top: args.top.get(),
        candidates: candidates(&args, &input.log)?,
        max_size: args.max_size.map(NonZeroUsize::get),
        time_limit: args.time_limit,
        background: args.background,
        simplicity: args.simplicity,
        specificity: args.specificity,
    };
    let spinner = ProgressBar::new_spinner();
    let progress = |Coverage { largest_size, candidates, .. }| {
        spinner
            .set_message(format!("size {largest_size}: {} formulas so far", grouped(candidates)));
    };
    let ranking = rank_with_progress(&input.log, input.negatives.as_ref(), &options, &progress);
    spinner.finish_and_clear();
    let ranking = ranking?;
    ranking.notes.iter().for_each(note);
    if out.wants_json {
        out.json(&ranking)?;
    } else {
        print(&ranking, &input.log, out)?;
    }
    Ok(Outcome::Fine)
}

fn candidates(args: &Args, log: &Log) -> anyhow::Result<Candidates> {
    let Some(path) = &args.candidates else { return Ok(Candidates::Search) };
    if let Some(count) = path.to_str().and_then(|text| text.strip_prefix("random:")) {
        let count: NonZeroUsize =
            count.parse().ok().context("random:N takes a number from 1 up")?;
        return Ok(Candidates::Random { count: count.get(), seed: args.seed });
    }
    let formulas = read_formulas(path, |word| log.alphabet().find(word).is_some())?;
    Ok(Candidates::Given(formulas.into_iter().map(|(_, formula)| formula).collect()))
}

fn print(ranking: &Ranking, log: &Log, out: &mut Output) -> anyhow::Result<()> {
    let by_thesis = ranking.formulas.iter().any(|row| row.thesis.is_some());
    let columns = if by_thesis { "    score  simplicity  specificity" } else { "" };
    if ranking.formulas.is_empty() {
        out.line("No candidate holds on every trace, and on no negative one.")?;
    } else {
        out.line(format!("  #{columns}       bits  formula"))?;
    }
    for (place, row) in (1..).zip(&ranking.formulas) {
        let thesis = row
            .thesis
            .map(|row| format!("{:9.2}{:12.2}{:13.2}", row.score, row.simplicity, row.specificity));
        let numbers = format!("{place:3}{}{:11.1}", thesis.unwrap_or_default(), row.bits);
        let thin = if row.bits <= 0.0 && !by_thesis {
            "   (holds, but the evidence is too thin)"
        } else {
            ""
        };
        out.line(format!("{numbers}  {}{thin}", row.formula))?;
        out.line(format!("{:1$}  {2}.", "", numbers.len(), row.text))?;
    }
    out.line("")?;
    if let Some(close) = &ranking.close_call {
        let (holds, fails) =
            if close.satisfies == 1 { ("first", "second") } else { ("second", "first") };
        out.line(format!("The best two are too close to call. This trace satisfies the {holds} and not the {fails}:"))?;
        out.line(format!("  {}", close.trace))?;
    }
    let background = ranking.background;
    let traces = counted(log.trace_count() as u64, "trace");
    out.line(format!(
        "Bits are saved on {traces} ({} semantics), against a {background} background.",
        log.semantics()
    ))?;
    if let Some(Coverage { complete_to_size, largest_size, candidates, timed_out }) = ranking.search
    {
        let part = if largest_size > complete_to_size {
            format!(", and the likeliest up to size {largest_size}")
        } else {
            String::new()
        };
        let stopped = if timed_out { " until the time limit" } else { "" };
        out.line(format!(
            "Searched {} formulas{stopped}: complete to size {complete_to_size}{part}.",
            grouped(candidates)
        ))?;
    }
    Ok(())
}
