//! `check --follow`: rows to a monitor, and its findings to the output as they come.

use std::{
    collections::BTreeSet,
    io::Write,
    mem::ManuallyDrop,
    num::NonZeroUsize,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::Context;
use tracelore_log::{Alphabet, Clock, Schema, text::counted};
use tracelore_monitor::{Bounds, Event, Finding, Losses, Monitor, Summary, Symbol, UserRule};
use tracelore_read::{Row, Sink, Source, Step, TraceEnd};

use super::{Against, print};
use crate::cli::output::{Output, note};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The most names that are kept to suggest one for a misspelt name in a rule.
const MAX_NAMES: usize = 10_000;

pub fn follow(against: &Against<'_>, out: &mut Output) -> anyhow::Result<Summary> {
    let input = &against.args.input;
    let [path] = &input.paths()?[..] else {
        anyhow::bail!("--follow takes one file, or `-` for standard input")
    };
    let rules = against.user_rules(UserRule::looks_like_name)?;
    // A host program may have a handler already; Ctrl-C then ends the check its way.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));

    let mut live = Live {
        against,
        rules,
        out,
        monitor: None,
        names: BTreeSet::new(),
        told: Losses::default(),
    };
    let reading =
        tracelore_read::follow(path, &input.options(Some(&against.reading()?)), &mut live);
    let is_interrupted = INTERRUPTED.swap(false, Ordering::Relaxed);
    if !is_interrupted {
        reading?.notes.iter().for_each(note);
        live.monitor.iter_mut().for_each(Monitor::finish);
    }
    live.pass_on()?;
    let Some(monitor) = live.monitor else {
        print::rule_totals(&Summary::default(), out)?;
        return Ok(Summary::default());
    };
    monitor.checker().unknown_names(&Vec::from_iter(live.names)).iter().for_each(note);
    if is_interrupted {
        note(format!(
            "interrupted with {} open, whose end is not judged",
            counted(monitor.open_cases() as u64, "trace")
        ));
    }
    monitor.losses().notes(monitor.max_cases()).iter().for_each(note);
    print::rule_totals(&monitor.summary(), out)?;
    // Freeing every case takes a tenth of the time, and the command is over.
    Ok(ManuallyDrop::new(monitor).summary())
}

struct Live<'a> {
    against: &'a Against<'a>,
    rules: Vec<UserRule>,
    out: &'a mut Output,
    /// Built once the kind of input is known.
    monitor: Option<Monitor>,
    names: BTreeSet<String>,
    /// The losses when the user was last told of a new kind.
    told: Losses,
}

impl Live<'_> {
    fn monitor(&mut self) -> &mut Monitor {
        self.monitor.as_mut().expect("a file starts before its rows")
    }

    fn pass_on(&mut self) -> anyhow::Result<()> {
        let Some(monitor) = &mut self.monitor else { return Ok(()) };
        let open: Vec<Finding> = monitor.open_obligations();
        monitor.findings().iter().try_for_each(|finding| print::finding(finding, self.out))?;
        Ok(self.against.print_open(&open, usize::MAX, self.out)?)
    }

    /// Comes round for every few thousand rows, and while there are none.
    fn attend(&mut self) -> anyhow::Result<()> {
        self.pass_on()?;
        self.out.flush()?;
        if let Some(monitor) = &self.monitor {
            let losses = monitor.losses();
            if self.told.evicted == 0 && losses.evicted > 0 {
                note(format!(
                    "the cap of {} is reached; dropping the quietest",
                    counted(monitor.max_cases() as u64, "open case")
                ));
            }
            if self.told.late_events == 0 && losses.late_events > 0 {
                note(
                    "rows are out of time order, and are checked as they come; without --follow they are sorted first",
                );
            }
            self.told = losses;
        }
        anyhow::ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }

    fn remember(&mut self, name: &str) {
        let is_wanted = || {
            self.names.len() < MAX_NAMES
                || self.rules.iter().any(|rule| rule.names().iter().any(|known| known == name))
        };
        if !self.rules.is_empty() && !self.names.contains(name) && is_wanted() {
            self.names.insert(name.to_owned());
        }
    }
}

impl Sink for Live<'_> {
    type Step = Symbol;
    type Error = anyhow::Error;

    fn start(&mut self, source: &Source<'_>) -> anyhow::Result<()> {
        source.propositions.into_iter().flatten().for_each(|name| self.remember(name));
        if self.monitor.is_none() {
            let alphabet = source.propositions.map_or_else(Alphabet::default, |_| {
                Alphabet::of_valuations(Vec::new(), Vec::new())
            });
            let clock = source.timed.then_some(Clock { dated: source.dated, decimals: 0 });
            let checker = self
                .against
                .checker(&self.rules, &Schema { alphabet, clock, semantics: source.semantics })?;
            checker.notes().iter().for_each(note);
            let bounds = Bounds {
                max_cases: self.against.args.max_cases.map(NonZeroUsize::get),
                idle: self.against.args.idle,
            };
            anyhow::ensure!(
                source.timed || bounds.idle.is_none(),
                "--idle needs times, and {} has none",
                source.file
            );
            self.monitor =
                Some(Monitor::new(checker, bounds).with_context(|| source.file.to_owned())?);
        }
        self.monitor().start_file(source.file);
        Ok(())
    }

    fn step(&mut self, step: Step<'_>) -> Symbol {
        let names = match &step {
            Step::Event(name) => std::slice::from_ref(name),
            Step::True(names) => names,
        };
        names.iter().for_each(|name| self.remember(name));
        self.monitor().checker().signals(names)
    }

    #[inline]
    fn row(&mut self, row: Row<'_, Symbol>) -> anyhow::Result<()> {
        let monitor = self.monitor();
        monitor.push(Event { case: row.case, symbol: row.step, time: row.time, line: row.line });
        if monitor.events().is_multiple_of(1 << 12) {
            self.attend()?;
        }
        Ok(())
    }

    fn end_trace(&mut self, end: TraceEnd<'_>) -> anyhow::Result<()> {
        self.monitor().end_case(end.case, end.line);
        Ok(())
    }

    fn idle(&mut self, silence: Duration) -> anyhow::Result<()> {
        let lapsed = silence.as_secs_f64() - self.against.args.grace;
        if let Some(monitor) = self.monitor.as_mut().filter(|_| lapsed > 0.0) {
            monitor.wait(lapsed);
        }
        self.attend()
    }
}
