//! `tracelore mine`.

use std::io;

use tracelore_log::text::{counted, grouped, listed, rounded};
use tracelore_log::{Log, Semantics};
use tracelore_rules::{MineOptions, Mined, Query, library, mine};

use super::input::InputArgs;
use super::output::{Outcome, Output, note, share};

/// Find every instance of a template
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tracelore mine runs.csv --template response\n  \
    tracelore mine runs.csv --template 'G(\"open\" -> X(!y U z))' --min-confidence 0.9")]
pub struct Args {
    /// A library name, or a formula whose names are variables unless quoted or in the log [default: list the library]
    #[arg(long, value_name = "TEMPLATE")]
    template: Option<String>,
    /// A name in the template that stands for itself; repeat for more
    #[arg(long, value_name = "NAME")]
    constant: Vec<String>,
    /// The least share of the traces that trigger an instance that must satisfy it
    #[arg(long, value_name = "SHARE", default_value_t = MineOptions::default().min_confidence, value_parser = share)]
    min_confidence: f64,
    /// Also report instances that nothing triggers
    #[arg(long)]
    keep_vacuous: bool,
    /// How many instances to print as text
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let Some(template) = &args.template else {
        list_library(out)?;
        return Ok(Outcome::Fine);
    };
    let log = args.input.read(None)?.log;
    let query = Query::parse(template, &args.constant, log.schema())?;
    query.notes(log.schema()).iter().for_each(note);
    let instances = mine(
        &log,
        &query,
        MineOptions { min_confidence: args.min_confidence, keep_vacuous: args.keep_vacuous },
    )?;
    if out.wants_json {
        #[derive(serde::Serialize)]
        struct Found {
            instances: Vec<Mined>,
        }
        out.json(&Found { instances })?;
        return Ok(Outcome::Fine);
    }
    let variables = Some(listed(query.variables(), "and")).filter(|names| !names.is_empty());
    let over = variables.map(|names| format!(", over {names}")).unwrap_or_default();
    out.line(format!(
        "{} of {}{over}.",
        counted(instances.len() as u64, "instance"),
        query.formula()
    ))?;
    for instance in instances.iter().take(args.top) {
        out.line("")?;
        out.line(&instance.text)?;
        out.line(format!("  {}", evidence(instance, &log)))?;
        out.line(format!("  {}", instance.formula))?;
    }
    out.more(instances.len(), args.top, "instance")?;
    Ok(Outcome::Fine)
}

fn evidence(instance: &Mined, log: &Log) -> String {
    let unit = if log.semantics() == Semantics::Existential { "trigger" } else { "trace" };
    let mut text = match instance.support + instance.violations {
        0 => "vacuous: nothing triggers it".to_owned(),
        triggers => {
            format!("holds for {} of {}", grouped(instance.support), counted(triggers, unit))
        }
    };
    if let Some(first) = &instance.counterexample {
        // Cut, not rounded, so that one exception in a million does not read as 100%.
        let percent = rounded((1000.0 * instance.confidence).floor() / 10.0);
        text += &format!(
            " ({percent}%); first broken at {}:{} (case {}, position {})",
            first.file, first.line, first.case, first.position
        );
    }
    if let Some(open) = instance.open {
        let age = log
            .clock()
            .map_or_else(|| counted(open.age as u64, "step"), |clock| clock.format_delay(open.age));
        text += &format!("; {} still open at the end, the oldest for {age}", grouped(open.count));
    }
    text
}

fn list_library(out: &mut Output) -> io::Result<()> {
    if out.wants_json {
        let row = |template: &std::sync::Arc<tracelore_rules::Template>| serde_json::json!({"name": template.name(), "formula": template.formula(), "text": template.sentence()});
        return out.json(
            &serde_json::json!({"templates": library().iter().map(row).collect::<Vec<_>>()}),
        );
    }
    for template in library() {
        out.line(format!("{:<24} {}", template.name(), template.sentence()))?;
        out.line(format!("{:<24} {}", "", template.formula()))?;
    }
    out.line("")?;
    out.line("Existence, Absence and Exactly take any number. Names work in any case, with spaces or hyphens.")
}
