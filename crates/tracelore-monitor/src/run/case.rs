//! All checks over one trace, a step at a time. Whole files and live input both go through here.

use tracelore_automata::{State, Verdict};
use tracelore_log::Semantics;

use super::{
    automata::{Outcome, Runner, Runs},
    echo::Echoes,
    learned::History,
    moment::{NEVER, Scale, Spot, Symbol, Ticks},
    sequence::Cache,
    timed::Pending,
    violation::{Breach, Violation},
};
use crate::{Checker, Finding, explain::Scene, spec::Demand};

/// What the cases of one thread share.
#[derive(Debug, Default)]
pub struct Desk {
    pub findings: Vec<Finding>,
    /// What was still owed when streams ended.
    pub open: Vec<Finding>,
    /// The names that [`Spot::file`] stands for.
    pub files: Vec<String>,
    violations: Vec<Violation>,
    cache: Cache,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub id: String,
    pub first: Spot,
    pub last: Spot,
    pub runs: Runs<Spot>,
    pub history: History,
    pub is_flagged: bool,
    /// By scale, a moment before which nothing expires.
    due: [Ticks; 2],
    pending: Vec<Pending>,
    echoes: Echoes,
}

/// When violations were found.
#[derive(Clone, Copy)]
pub enum When<'a> {
    Step(&'a Symbol),
    /// A deadline passed.
    Silence,
    End,
}

impl Case {
    pub fn new(checker: &Checker) -> Self {
        Self {
            id: String::new(),
            first: Spot::default(),
            last: Spot::default(),
            runs: checker.automata.start(),
            history: History::default(),
            is_flagged: false,
            due: [NEVER; 2],
            pending: vec![Pending::default(); checker.timed.len()],
            echoes: Echoes::default(),
        }
    }

    /// Starts a trace, keeping the buffers of the last one.
    pub fn restart(&mut self, checker: &Checker, id: &str) {
        id.clone_into(&mut self.id);
        (self.first, self.last, self.is_flagged, self.due) =
            (Spot::default(), Spot::default(), false, [NEVER; 2]);
        checker.automata.restart(&mut self.runs);
        checker.learned.iter().for_each(|learned| learned.restart(&mut self.history));
        self.pending.iter_mut().for_each(Pending::clear);
        self.echoes.clear();
    }

    /// A time before which nothing expires.
    #[inline]
    pub fn due(&self) -> Ticks {
        self.due[Scale::Time as usize]
    }

    /// Takes the next step. One that is earlier than the last counts as simultaneous with it, and
    /// the delays that lead to it are not judged.
    #[inline]
    pub fn step(
        &mut self,
        checker: &Checker,
        desk: &mut Desk,
        symbol: &Symbol,
        time: Ticks,
        file: u32,
        line: u64,
    ) {
        let position = self.last.position + 1;
        let is_late = position > 1 && time < self.last.time;
        let now = Spot {
            time: if is_late { self.last.time } else { time },
            position,
            line,
            file,
            event: symbol.event,
        };
        if position == 1 {
            self.first = now;
            if checker.learned.as_ref().is_some_and(|learned| learned.is_stream()) {
                self.expire(checker, desk, Scale::Time, now.time);
            }
        } else if now.time > self.due() {
            self.expire(checker, desk, Scale::Time, now.time);
        }

        let (found, due, first) = (&mut desk.violations, &mut self.due, &self.first);
        let mut expect =
            |scale: Scale, by: Ticks| due[scale as usize] = due[scale as usize].min(by);
        let report = |runner: &Runner, outcome| match (outcome, &checker.rules[runner.rule].delay) {
            (Outcome::Broken { state: State::START, .. }, _)
                if position <= checker.rules[runner.rule].warm_up => {}
            (Outcome::Broken { state, class, trigger }, _) => {
                found.push(
                    Breach::Automaton { runner: runner.place, state, class: Some(class) }
                        .triggered_by(trigger),
                );
            }
            (Outcome::Opened, Some(span)) => expect(span.scale, now.on(span.scale) + span.high),
            (Outcome::Met { since }, Some(span))
                if now.since(&since, span.scale) < span.low && !is_late =>
            {
                let delay = now.since(&since, span.scale);
                found.push(Breach::Hasty { runner: runner.place, delay }.triggered_by(since));
            }
            _ => {}
        };
        let is_deaf = |runner: &Runner| {
            checker.has_windows
                && checker.rules[runner.rule]
                    .window
                    .is_some_and(|span| !span.contains(now.time - first.time))
        };
        match &symbol.values {
            None => {
                checker.automata.step_event(&mut self.runs, symbol.event, &now, is_deaf, report)
            }
            Some(values) => {
                checker.automata.step_signals(&mut self.runs, values, &now, is_deaf, report)
            }
        }
        for (index, (timed, pending)) in checker.timed.iter().zip(&mut self.pending).enumerate() {
            expect(timed.span.scale, timed.step(index, pending, symbol, &now, found));
        }
        if let Some(learned) = &checker.learned {
            let before = (position > 1 && !is_late).then_some(&self.last);
            expect(
                Scale::Time,
                learned.step(&mut self.history, &now, before, &mut desk.cache, found),
            );
        }
        self.last = now;
        if !desk.violations.is_empty() {
            self.settle(checker, desk, When::Step(symbol));
        }
        if Ticks::from(position) >= self.due[Scale::Steps as usize] {
            self.expire(checker, desk, Scale::Steps, Ticks::from(position) + 1);
        }
    }

    /// Reports all that was due before `now`, in the order in which it fell due.
    pub fn expire(&mut self, checker: &Checker, desk: &mut Desk, scale: Scale, now: Ticks) {
        let (mut overdue, mut next) = (Vec::new(), NEVER);
        for &(index, limit) in &checker.deadlines[scale as usize] {
            let run = &mut self.runs.runs[index];
            let Some(trigger) = run
                .trigger()
                .filter(|_| !run.is_overdue && run.is_open(&checker.automata.runners[index]))
            else {
                continue;
            };
            let due = trigger.on(scale) + limit;
            run.is_overdue = due < now;
            if run.is_overdue {
                overdue.push((
                    due,
                    Breach::Overdue { runner: index, state: run.watch.state }.triggered_by(trigger),
                ));
            } else {
                next = next.min(due);
            }
        }
        for (index, (timed, pending)) in checker.timed.iter().zip(&mut self.pending).enumerate() {
            if timed.span.scale == scale {
                next = next.min(timed.expire(index, pending, now, &mut overdue));
            }
        }
        if let Some(learned) = checker.learned.as_ref().filter(|_| scale == Scale::Time) {
            next = next.min(learned.expire(&mut self.history, &self.first, now, &mut overdue));
        }
        self.due[scale as usize] = next;
        overdue.sort_by_key(|&(due, _)| due);
        for (_, violation) in overdue {
            desk.violations.push(violation);
            self.settle(checker, desk, When::Silence);
        }
    }

    /// Judges the end of the trace, or notes what is still owed if the trace was only cut short.
    pub fn finish(&mut self, checker: &Checker, desk: &mut Desk) {
        if matches!(checker.semantics, Semantics::Existential | Semantics::Lasso) {
            // Only in an empty trace can a rule that nothing satisfies be still unbroken.
            let is_hopeless = |runner: &&Runner| {
                self.last.position == 0
                    && runner.machine.dfa().verdict(State::START) == Verdict::Broken
            };
            for runner in checker.automata.runners.iter().filter(is_hopeless) {
                desk.violations.push(
                    Breach::Automaton { runner: runner.place, state: State::START, class: None }
                        .triggered_by(None),
                );
            }
            self.settle(checker, desk, When::End);
            return self.note_open(checker, desk);
        }
        for scale in [Scale::Time, Scale::Steps] {
            if self.due[scale as usize] < NEVER {
                self.expire(checker, desk, scale, Ticks::MAX);
            }
        }
        for (runner, run) in checker.automata.open(&self.runs) {
            let breach =
                Breach::Automaton { runner: runner.place, state: run.watch.state, class: None };
            desk.violations.push(breach.triggered_by(run.trigger()));
        }
        for (timed, _) in checker.timed.iter().enumerate().filter(|(_, timed)| {
            timed.trigger.is_none() && timed.demand != Demand::Never && self.last.position == 0
        }) {
            desk.violations.push(Breach::Timed { timed, is_overdue: true }.triggered_by(None));
        }
        if let Some(learned) = &checker.learned {
            learned.finish(&mut self.history, &mut desk.cache, &mut desk.violations);
        }
        if !desk.violations.is_empty() {
            self.settle(checker, desk, When::End);
        }
    }

    fn note_open(&self, checker: &Checker, desk: &mut Desk) {
        let scene = Scene { checker, case: self, files: &desk.files, when: When::End };
        for (runner, run) in checker.automata.open(&self.runs).filter(|(_, run)| !run.is_overdue) {
            let breach =
                Breach::Automaton { runner: runner.place, state: run.watch.state, class: None };
            desk.open.extend(
                run.trigger().map(|trigger| scene.open(breach, trigger, run.watch.pending.into())),
            );
        }
        for (timed, pending) in self
            .pending
            .iter()
            .enumerate()
            .filter(|&(timed, _)| checker.timed[timed].demand != Demand::Never)
        {
            desk.open.extend(
                pending.triggers.iter().map(|&trigger| {
                    scene.open(Breach::Timed { timed, is_overdue: true }, trigger, 1)
                }),
            );
        }
    }

    /// Reports a step that came after `last`, the event which `ending` says ends a trace. The case
    /// was closed there, so this one stands in for it.
    pub fn overrun(
        &mut self,
        checker: &Checker,
        desk: &mut Desk,
        ending: usize,
        last: Spot,
        symbol: &Symbol,
        (file, line): (u32, u64),
    ) {
        self.last = Spot { position: last.position + 1, file, line, ..last };
        self.report(
            checker,
            desk,
            Breach::Context { context: ending }.triggered_by(last),
            When::Step(symbol),
        );
    }

    /// Reports one violation that the caller found.
    pub fn report(
        &mut self,
        checker: &Checker,
        desk: &mut Desk,
        violation: Violation,
        when: When<'_>,
    ) {
        desk.violations.push(violation);
        self.settle(checker, desk, when);
    }

    /// Whether a rule only forbids this first event. Any other check explains more.
    fn is_only_a_bad_start(&self, checker: &Checker, breach: &Breach) -> bool {
        let &Breach::Automaton { runner, class: Some(_), .. } = breach else { return false };
        let dfa = checker.automata.runners[runner].machine.dfa();
        let asks_no_more = dfa.verdict(dfa.next(State::START, 0)) == Verdict::Settled;
        checker.merges && !checker.boolean && self.last.position == 1 && asks_no_more
    }

    /// Turns the violations of one moment into findings.
    #[cold]
    fn settle(&mut self, checker: &Checker, desk: &mut Desk, when: When<'_>) {
        let Desk { violations, findings, files, .. } = desk;
        // The order in which automata are visited depends on their states; findings do not.
        violations.sort_by_key(|Violation { breach, .. }| {
            (
                self.is_only_a_bad_start(checker, breach),
                breach.precedence(),
                checker.rule_of(breach),
            )
        });
        let (symbol, beat) = match when {
            When::Step(symbol) => (Some(symbol), 2 * self.last.position),
            When::Silence | When::End => (None, 2 * self.last.position + 1),
        };
        let earlier = findings.len();
        for violation in violations.drain(..) {
            let learned = checker.learned.as_ref().filter(|_| checker.merges);
            let is_echo = learned.is_some_and(|learned| {
                self.echoes.hear(checker, learned, &violation.breach, symbol, beat)
            });
            let id = checker.id_of(&violation.breach);
            match findings[earlier..].last_mut() {
                Some(lead)
                    if is_echo && lead.rule != id && lead.also.iter().all(|other| other != id) =>
                {
                    lead.also.push(id.to_owned())
                }
                _ if is_echo => {}
                _ => findings.push(Scene { checker, case: self, files, when }.finding(&violation)),
            }
        }
        self.is_flagged |= findings.len() > earlier;
    }
}
