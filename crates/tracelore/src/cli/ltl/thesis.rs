//! `tracelore ltl thesis`.

use std::io::Write;

use clap::builder::RangedU64ValueParser;
use itertools::Itertools;
use tracelore_log::text::{grouped, listed};
use tracelore_rank::thesis::{Experiment, Outcome, Published, experiments};

use crate::cli::output::Output;

/// Rerun the evaluation of Göbl 2023, and print its ranks beside ours
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracelore ltl thesis --table 5.6")]
pub struct Args {
    /// Only this table; may be repeated
    #[arg(long)]
    table: Vec<String>,
    /// How many random formulas, beside their subformulas
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = RangedU64ValueParser::<usize>::new().range(..=1_000_000))]
    formulas: usize,
    /// The same seed gives the same traces and candidates
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(serde::Serialize)]
struct Row {
    #[serde(flatten)]
    experiment: Experiment,
    #[serde(flatten)]
    outcome: Outcome,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    let tables: Vec<&str> = experiments().map(|experiment| experiment.table).dedup().collect();
    if let Some(unknown) = args.table.iter().find(|table| !tables.contains(&table.as_str())) {
        anyhow::bail!("there is no table {unknown}; the tables are {}", listed(tables, "and"));
    }
    let is_wanted = |row: &Experiment| {
        args.table.is_empty() || args.table.iter().any(|table| table == row.table)
    };
    let mut rows: Vec<Row> = Vec::new();
    for experiment in experiments().filter(is_wanted) {
        let outcome =
            experiment.run(args.formulas, args.seed).map_err(anyhow::Error::from_boxed)?;
        let row = Row { experiment, outcome };
        if !out.wants_json {
            print(
                &row,
                rows.last().is_none_or(|last| last.experiment.table != row.experiment.table),
                out,
            )?;
        }
        rows.push(row);
    }
    if out.wants_json {
        return Ok(out.json(&serde_json::json!({ "experiments": rows }))?);
    }
    let published = |row: &Row| {
        if let Published::Rank(rank) = row.experiment.thesis { Some(rank as usize) } else { None }
    };
    let ranks = |row: &Row| [published(row), row.outcome.with_target, row.outcome.without_target];
    out.line("")?;
    for (what, worst) in [("first", 1), ("in the top five", 5)] {
        let count = |column: usize| {
            rows.iter().filter(|row| ranks(row)[column].is_some_and(|rank| rank <= worst)).count()
        };
        let what = format!("Of {}, {what}", rows.len());
        out.line(format!("{what:<34}{:>8}{:>8}{:>9}", count(0), count(1), count(2)))?;
    }
    out.line("")?;
    out.line(
        "thesis: as published, with the target added to the candidates; - is beyond the top five",
    )?;
    out.line(
        "added: ours, with the target added; without: ours, from the random candidates alone",
    )?;
    Ok(out.line("In our ranks, equivalent formulas take one place.")?)
}

fn print(row: &Row, starts_table: bool, out: &mut Output) -> std::io::Result<()> {
    let Experiment { table, semantics, simplicity, specificity, traces, target, thesis } =
        &row.experiment;
    if starts_table {
        let traces = grouped(*traces as u64);
        out.line("")?;
        out.line(format!(
            "Table {table}: {traces} traces, {semantics}, {simplicity} size, {specificity}"
        ))?;
        out.line(format!(
            "  {:<32}{:>8}{:>8}{:>9}  best without",
            "target", "thesis", "added", "without"
        ))?;
    }
    let [with, without] = [row.outcome.with_target, row.outcome.without_target]
        .map(|rank| rank.map_or("-".into(), |rank| rank.to_string()));
    let best = row.outcome.best.iter().join("");
    out.line(format!("  {:<32}{thesis:>8}{with:>8}{without:>9}  {best}", target.to_string()))?;
    out.flush()
}
