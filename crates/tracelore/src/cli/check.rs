//! `tracelore check`.

mod live;
mod print;

use std::{fs, io, num::NonZeroUsize, path::PathBuf};

use anyhow::Context;
use tracelore_log::{Schema, Semantics};
use tracelore_model::{CheckOptions, Model};
use tracelore_monitor::{Checker, Finding, Summary, UserRule};
use tracelore_read::{ReadOptions, parse_duration};

use super::{
    input::InputArgs,
    output::{Outcome, Output, note},
};

/// Find and explain violations, in files or in a live stream
///
/// Exits with 0 if nothing was found, and 1 if something was.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("against").required(true).multiple(true),
    after_help = "Examples:
  tracelore check new.csv --model model.json
  tracelore check new.csv --rule 'G(request -> F[0,200ms] reply)'
  tracelore check service.log --model model.json --follow"
)]
pub struct Args {
    /// Run the checks of a model written by `learn`
    #[arg(long, short, group = "against", conflicts_with_all = ["rule", "rules"])]
    model: Option<PathBuf>,
    /// Check a formula, which may have a deadline; may be repeated
    #[arg(long, value_name = "FORMULA", group = "against")]
    rule: Vec<String>,
    /// Check a file of formulas, one a line, or a Declare model (.decl); may be repeated
    #[arg(long, value_name = "FILE", group = "against")]
    rules: Vec<PathBuf>,
    /// Check exactly the model's listed rules, exceptions and all, not its calibrated checks
    #[arg(long, conflicts_with_all = ["rule", "rules"])]
    listed: bool,
    /// List every violation, also where several have one cause
    #[arg(long)]
    all: bool,
    /// How many causes, or findings of your own rules, to print as text [default: 20, or all with --all]
    #[arg(long, value_name = "N", conflicts_with = "follow")]
    top: Option<usize>,
    /// Report each finding as soon as it is certain, from a growing file or a pipe
    #[arg(long, short, help_heading = "Live")]
    follow: bool,
    /// End a case after this long without an event [default: ten times the model's longest pause]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, requires = "follow", help_heading = "Live")]
    idle: Option<f64>,
    /// The most open cases; past it the quietest are dropped [default: 100000, or what fits 512 MB]
    #[arg(long, value_name = "N", requires = "follow", help_heading = "Live")]
    max_cases: Option<NonZeroUsize>,
    /// How far the writer may lag, before its silence lets a deadline pass
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "1s", requires = "follow", help_heading = "Live")]
    grace: f64,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let against = Against::load(&args)?;
    let summary = if args.follow { live::follow(&against, out)? } else { whole(&against, out)? };
    Ok(if summary.findings > 0 { Outcome::Found } else { Outcome::Fine })
}

fn whole(against: &Against<'_>, out: &mut Output) -> anyhow::Result<Summary> {
    let args = against.args;
    let log = args.input.read(Some(&against.reading()?))?.log;
    let rules = against.user_rules(|name| log.alphabet().find(name).is_some())?;
    let report = against.checker(&rules, log.schema())?.check(&log);
    report.notes.iter().for_each(note);
    let top = args.top.unwrap_or(if args.all { usize::MAX } else { 20 });
    match against.model.as_ref().filter(|_| !(args.all || args.listed || out.wants_json)) {
        Some(model) => {
            if report.findings.is_empty() && model.took_as_normal(&log) {
                note(
                    "the model takes all of its training log as normal; to find failed runs in that log, learn with --faulty SHARE",
                );
            }
            print::causes(&report, top, out)?;
        }
        None => {
            print::findings(&report.findings, top, out)?;
            against.print_open(&report.open, top, out)?;
            print::rule_totals(&report.summary, out)?;
        }
    }
    Ok(report.summary)
}

/// What the input is checked against.
struct Against<'a> {
    args: &'a Args,
    model: Option<Model>,
    /// The content of each rules file.
    files: Vec<String>,
}

impl<'a> Against<'a> {
    fn load(args: &'a Args) -> anyhow::Result<Self> {
        let read = |path: &PathBuf| {
            let text = fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            Ok(text.trim_start_matches('\u{feff}').to_owned())
        };
        let files = args.rules.iter().map(read).collect::<anyhow::Result<_>>()?;
        Ok(Self { args, model: args.model.as_ref().map(Model::load).transpose()?, files })
    }

    /// How the model or the rules files say that the input is read.
    fn reading(&self) -> anyhow::Result<ReadOptions> {
        let mut options =
            self.model.as_ref().map(|model| model.reading.clone()).unwrap_or_default();
        for (path, content) in self.args.rules.iter().zip(&self.files) {
            let semantics =
                UserRule::semantics_of_file(content).with_context(|| path.display().to_string())?;
            if let Some((first, second)) = options.semantics.zip(semantics) {
                let agree = first == second || self.args.input.given.semantics.is_some();
                anyhow::ensure!(
                    agree,
                    "the rules files ask for both {first} and {second} semantics; choose with --semantics"
                );
            }
            options.semantics = options.semantics.or(semantics);
        }
        Ok(options)
    }

    fn user_rules(&self, is_name: impl Fn(&str) -> bool) -> anyhow::Result<Vec<UserRule>> {
        let mut rules = self
            .args
            .rule
            .iter()
            .map(|text| UserRule::parse(text, &is_name))
            .collect::<Result<Vec<_>, _>>()?;
        for (path, content) in self.args.rules.iter().zip(&self.files) {
            let in_file = UserRule::parse_file(path, content, &is_name)
                .with_context(|| path.display().to_string())?;
            // Otherwise a failed export would make a check that cannot fail.
            anyhow::ensure!(!in_file.is_empty(), "{} holds no rules", path.display());
            rules.extend(in_file);
        }
        Ok(rules)
    }

    fn checker(&self, rules: &[UserRule], schema: &Schema) -> anyhow::Result<Checker> {
        let options = CheckOptions { listed: self.args.listed, all: self.args.all };
        Ok(match &self.model {
            None => Checker::of_rules(rules, schema)?,
            Some(model) => model.checker(schema, options)?,
        })
    }

    /// Open obligations are the only verdict on a user's response in a stream. A model has
    /// deadlines, and whoever names the existential semantics asks for its verdict alone.
    fn print_open(&self, open: &[Finding], top: usize, out: &mut Output) -> io::Result<()> {
        let in_full = self.args.input.given.semantics != Some(Semantics::Existential);
        if self.model.is_none() { print::open(open, in_full, top, out) } else { Ok(()) }
    }
}
