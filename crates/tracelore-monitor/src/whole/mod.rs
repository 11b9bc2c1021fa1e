//! Checking a log that is all there.

mod hindsight;
mod symbols;

use rayon::prelude::*;
use tracelore_log::{Log, Semantics, Trace, interrupt::checkpoint};

use self::{hindsight::Hindsight, symbols::Symbols};
use crate::{
    CheckError, Checker, Finding, Report, UserRule,
    run::{
        CHECKPOINT_STEPS,
        case::{Case, Desk, When},
        moment::{Spot, ticks_of},
        violation::Breach,
    },
};

/// Checks a log against formulas, which may have a deadline: `G(request -> F[0,200ms] reply)`.
pub fn check(log: &Log, rules: &[impl AsRef<str>]) -> Result<Report, CheckError> {
    let is_name = |name: &str| log.alphabet().find(name).is_some();
    let rules = rules.iter().map(|text| UserRule::parse(text.as_ref(), is_name));
    Ok(Checker::of_rules(&rules.collect::<Result<Vec<_>, _>>()?, log.schema())?.check(log))
}

impl Checker {
    /// Checks every trace of a log, on all threads.
    pub fn check(&self, log: &Log) -> Report {
        let (symbols, hindsight) = (Symbols::new(self, log), Hindsight::new(self, log));
        let share = log.trace_count().div_ceil(8 * rayon::current_num_threads()).max(1);
        let check_from = |start: usize| {
            let mut worker = Worker {
                checker: self,
                log,
                symbols: symbols.clone(),
                hindsight: &hindsight,
                case: Case::new(self),
                desk: Desk::default(),
            };
            (start..log.trace_count().min(start + share)).for_each(|index| worker.check(index));
            (worker.desk.findings, worker.desk.open)
        };
        let parts: Vec<_> =
            (0..log.trace_count()).into_par_iter().step_by(share).map(check_from).collect();

        let mut report = Report {
            notes: [self.unknown_names(log.alphabet().names()), self.notes().to_vec()].concat(),
            is_of_streams: match &self.learned {
                Some(learned) => learned.is_stream() || self.semantics != Semantics::Complete,
                None => log.trace_count() == 1,
            },
            ..Report::default()
        };
        for (findings, open) in parts {
            report.findings.extend(findings);
            report.open.extend(open);
        }
        let summary = &mut report.summary;
        (summary.traces, summary.events) = (log.trace_count() as u64, log.event_count() as u64);
        summary.flagged_traces = report.findings.chunk_by(|a, b| a.trace == b.trace).count() as u64;
        if self.merges {
            report.findings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        }
        report.findings.iter().for_each(|finding| summary.count(finding));
        report
    }
}

struct Worker<'a> {
    checker: &'a Checker,
    log: &'a Log,
    symbols: Symbols,
    hindsight: &'a Hindsight<'a>,
    case: Case,
    desk: Desk,
}

impl Worker<'_> {
    fn check(&mut self, index: usize) {
        let trace = self.log.trace(index);
        let (findings, open) = (self.desk.findings.len(), self.desk.open.len());
        self.case.restart(self.checker, trace.case());
        if self.checker.semantics == Semantics::Lasso {
            self.lasso(trace)
        } else {
            self.finite(trace)
        }

        // Few steps have a finding, so files and lines are looked up only now.
        let locate = |position: &mut u64, file: &mut String, line: &mut u64| {
            *position = first_turn(trace, *position);
            let place = trace.place((*position as usize).saturating_sub(1));
            (*file, *line) = (place.file.to_owned(), place.line);
        };
        for finding in self.desk.findings[findings..].iter_mut().chain(&mut self.desk.open[open..])
        {
            finding.trace = Some(index);
            locate(&mut finding.position, &mut finding.file, &mut finding.line);
            finding.trigger.iter_mut().for_each(|trigger| {
                locate(&mut trigger.position, &mut trigger.file, &mut trigger.line)
            });
        }
        for finding in &mut self.desk.findings[findings..] {
            finding.sequel = self.hindsight.sequel(trace, finding);
        }
    }

    fn finite(&mut self, trace: Trace<'_>) {
        let Self { checker, case, desk, symbols, log, .. } = self;
        let times = trace.times().zip(log.clock());
        for (step, letter) in trace.letters().iter().enumerate() {
            if step % CHECKPOINT_STEPS == 0 {
                checkpoint();
                symbols.fetch(log, trace.letters()[step..].iter().take(CHECKPOINT_STEPS));
            }
            let symbol = symbols.of(log, *letter);
            case.step(
                checker,
                desk,
                symbol,
                times.map_or(0, |(times, clock)| ticks_of(clock.time(times[step]))),
                0,
                0,
            );
            if let Some(ending) = checker.ending(symbol) {
                case.finish(checker, desk);
                if let Some(next) =
                    trace.letters().get(step + 1).filter(|_| !(case.is_flagged && checker.merges))
                {
                    let last = case.last;
                    case.restart(checker, trace.case());
                    case.overrun(checker, desk, ending, last, symbols.of(log, *next), (0, 0));
                }
                return;
            }
        }
        case.finish(checker, desk);
    }

    /// Evaluation gives the verdicts. The automata go twice round the loop to tell where a rule
    /// that fails went wrong.
    fn lasso(&mut self, trace: Trace<'_>) {
        let Self { checker, case, desk, symbols, log, .. } = self;
        let (letters, start) = (trace.letters(), trace.loop_start().unwrap_or(0));
        let fails = |&rule: &usize| {
            checker.rules[rule].formula.as_ref().is_some_and(|formula| {
                let names: Vec<_> =
                    formula.atoms().iter().map(|atom| log.alphabet().find(atom)).collect();
                !formula.holds(letters.len(), Some(start), |step, atom| {
                    names[atom].is_some_and(|name| log.alphabet().holds(letters[step], name))
                })
            })
        };
        let failed: Vec<usize> = (0..checker.rules.len()).filter(fails).collect();
        if failed.is_empty() {
            return;
        }
        let earlier = desk.findings.len();
        for letter in letters.iter().chain(letters.iter().skip(start)) {
            case.step(checker, desk, symbols.of(log, *letter), 0, 0, 0);
        }
        case.finish(checker, desk);
        case.last.position = letters.len() as u64;
        let (broken, open) = (desk.findings.split_off(earlier), std::mem::take(&mut desk.open));
        for rule in failed {
            let is_of_rule = |finding: &&Finding| finding.rule == checker.rules[rule].id;
            if let Some(finding) = broken.iter().find(is_of_rule) {
                desk.findings.push(finding.clone());
            } else if let Some(owed) = open.iter().find(is_of_rule) {
                let trigger = Spot { position: owed.position, event: u32::MAX, ..Spot::default() };
                case.report(checker, desk, Breach::Loop { rule }.triggered_by(trigger), When::End);
            } else {
                case.report(checker, desk, Breach::Loop { rule }.triggered_by(None), When::End);
            }
        }
    }
}

/// Takes a position on a lasso's second turn back to the first.
fn first_turn(trace: Trace<'_>, position: u64) -> u64 {
    match position.checked_sub(trace.len() as u64) {
        None | Some(0) => position,
        Some(past) => past + trace.loop_start().unwrap_or(0) as u64,
    }
}
