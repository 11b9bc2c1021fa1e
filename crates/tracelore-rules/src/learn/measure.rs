//! The exact evidence for the chosen rules, counted on the whole log in one round.

use serde::{Deserialize, Serialize};
use tracelore_automata::{Class, Machine, State, Watch};
use tracelore_log::{Alphabet, Part, Round, Semantics, Trace};
use tracelore_logic::Formula;
use tracelore_timing::DelaySketch;

use crate::stake::at_stake;
use crate::{Deadline, Instance, Span};

/// Counts each rule's triggers and violations, and collects its delays.
#[derive(Serialize, Deserialize)]
pub struct Measure {
    pub(super) rules: Vec<Measured>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    /// It holds where all of these do.
    formulas: Vec<Formula>,
    delay: Option<Delay>,
}

#[derive(Serialize, Deserialize)]
struct Delay {
    from: Vec<String>,
    to: Vec<String>,
    /// Whether every `from` waits for a `to`, instead of every `to` looking back.
    is_awaited: bool,
    deadline: Option<Deadline>,
}

/// What [`Measure`] found.
#[derive(Serialize, Deserialize)]
pub struct Evidence {
    pub(super) traces: u64,
    pub(super) events: u64,
    pub(super) tallies: Vec<Tally>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub triggers: u64,
    pub violations: u64,
    /// In ticks, or in steps without a clock.
    pub delays: DelaySketch,
}

impl Measured {
    pub fn new(instance: &Instance, deadline: Option<Deadline>) -> Self {
        let formulas = if instance.template.repeats_for_each() {
            instance.slots[0]
                .iter()
                .map(|event| Instance::new(instance.template.clone(), [event]).formula())
                .collect()
        } else {
            vec![instance.formula()]
        };
        let delay = instance.template.span.map(|span| {
            let (Span::ToNext(from, to) | Span::FromLatest(from, to)) = span;
            let (from, to) = (instance.slots[from].clone(), instance.slots[to].clone());
            Delay { from, to, is_awaited: matches!(span, Span::ToNext(..)), deadline }
        });
        Self { formulas, delay }
    }
}

impl Round for Measure {
    const NAME: &'static str = "rule evidence";
    type Summary = Evidence;

    fn summarise(&self, part: &Part<'_>) -> Evidence {
        let mut counter = Counter::new(self, part);
        part.traces().for_each(|trace| counter.read(trace));
        let events = part.traces().map(|trace| trace.len() as u64).sum();
        Evidence {
            traces: part.range.len() as u64,
            events,
            tallies: counter.rules.into_iter().map(|rule| rule.tally).collect(),
        }
    }

    fn merge(&self, mut a: Evidence, b: Evidence) -> Evidence {
        (a.traces, a.events) = (a.traces + b.traces, a.events + b.events);
        for (a, b) in a.tallies.iter_mut().zip(b.tallies) {
            (a.triggers, a.violations) = (a.triggers + b.triggers, a.violations + b.violations);
            a.delays.merge(&b.delays);
        }
        a
    }
}

/// Runs all rules over traces. A step reaches only the automata that name its event; each then
/// catches up on the other events that it missed.
struct Counter {
    is_stream: bool,
    runners: Vec<Runner>,
    rules: Vec<RuleRun>,
    /// For each letter, the runners that name it, with its class there.
    listeners: Vec<Vec<(u32, u32)>>,
    /// For each letter, the rules whose delay it can end, and can start.
    timers: Vec<Vec<(u32, bool, bool)>>,
    /// The runners that the current trace has reached. The first `always` are reached by all.
    awake: Vec<u32>,
    always: usize,
    awake_rules: Vec<u32>,
}

struct Runner {
    rule: usize,
    machine: Machine,
    other: Class,
    at_stake: Vec<bool>,
    watch: Watch,
    /// The steps of the current trace that it has read; `None` while it sleeps.
    read: Option<usize>,
}

#[derive(Default)]
struct RuleRun {
    tally: Tally,
    is_awaited: bool,
    deadline: Option<i64>,
    /// Of the current trace.
    is_awake: bool,
    was_at_stake: bool,
    triggers: u64,
    violations: u64,
    starts: Vec<i64>,
    delays: Vec<i64>,
}

impl Runner {
    #[inline]
    fn step(&mut self, class: Class, rule: &mut RuleRun) {
        let step = self.watch.step(&self.machine, class);
        rule.triggers += u64::from(step.triggered);
        rule.violations += u64::from(step.broken);
        rule.was_at_stake |= self.at_stake[self.watch.state.index()];
    }

    #[inline]
    fn catch_up(&mut self, step: usize, rule: &mut RuleRun) {
        for _ in self.read.unwrap_or(0)..step {
            if self.machine.dfa().next(self.watch.state, self.other) == self.watch.state {
                break;
            }
            self.step(self.other, rule);
        }
    }
}

impl Counter {
    fn new(measure: &Measure, part: &Part<'_>) -> Self {
        let (alphabet, clock): (&Alphabet, _) = (part.log.alphabet(), part.log.clock());
        let (mut listeners, mut timers) =
            (vec![Vec::new(); alphabet.len()], vec![Vec::new(); alphabet.len()]);
        let (mut runners, mut rules) = (Vec::new(), Vec::new());
        for (rule, measured) in measure.rules.iter().enumerate() {
            for formula in &measured.formulas {
                let machine = Machine::for_events(formula).expect("instances of shapes are small");
                for (atom, name) in formula.atoms().iter().enumerate() {
                    let listener =
                        (runners.len() as u32, machine.class(|other| other == atom) as u32);
                    alphabet
                        .find(name)
                        .into_iter()
                        .for_each(|letter| listeners[letter].push(listener));
                }
                runners.push(Runner {
                    rule,
                    other: machine.class(|_| false),
                    at_stake: at_stake(machine.dfa(), machine.dfa().letter_count()),
                    machine,
                    watch: Watch::default(),
                    read: None,
                });
            }
            let mut run = RuleRun::default();
            if let Some(delay) = &measured.delay {
                for name in itertools::Itertools::unique(delay.from.iter().chain(&delay.to)) {
                    let timer = (rule as u32, delay.to.contains(name), delay.from.contains(name));
                    alphabet.find(name).into_iter().for_each(|letter| timers[letter].push(timer));
                }
                run.is_awaited = delay.is_awaited;
                run.deadline = delay.deadline.map(|deadline| match deadline {
                    Deadline::Steps(steps) => steps as i64,
                    Deadline::Time(time) => (time
                        * clock.map_or(1, |clock| clock.ticks_per_unit()) as f64)
                        .round() as i64,
                });
            }
            rules.push(run);
        }
        let awake: Vec<u32> = (0..)
            .zip(&runners)
            .filter(|(_, runner)| runner.machine.is_triggered_by_start())
            .map(|(index, _)| index)
            .collect();
        let is_stream = part.log.semantics() != Semantics::Complete;
        Self {
            is_stream,
            runners,
            rules,
            listeners,
            timers,
            always: awake.len(),
            awake,
            awake_rules: Vec::new(),
        }
    }

    fn read(&mut self, trace: Trace<'_>) {
        self.awake.iter().for_each(|&runner| self.runners[runner as usize].read = Some(0));
        let times = trace.times();
        for (step, letter) in trace.letters().iter().enumerate() {
            for &(index, class) in &self.listeners[letter.index()] {
                let runner = &mut self.runners[index as usize];
                self.awake.extend(runner.read.is_none().then_some(index));
                let rule = &mut self.rules[runner.rule];
                runner.catch_up(step, rule);
                runner.step(class as Class, rule);
                runner.read = Some(step + 1);
            }
            let now = times.map_or(step as i64, |times| times[step]);
            for &(rule, ends, starts) in
                self.timers[letter.index()].iter().filter(|_| times.is_some() || self.is_stream)
            {
                self.rules[rule as usize].time(now, ends, starts, self.is_stream);
            }
        }
        self.finish(trace.len());
    }

    fn finish(&mut self, length: usize) {
        for &index in &self.awake {
            let runner = &mut self.runners[index as usize];
            let rule = &mut self.rules[runner.rule];
            runner.catch_up(length, rule);
            rule.triggers += u64::from(runner.machine.is_triggered_by_start());
            rule.was_at_stake |=
                runner.at_stake[State::START.index()] || runner.machine.is_triggered_by_start();
            rule.violations += u64::from(!self.is_stream && runner.watch.is_open(&runner.machine));
            (runner.watch, runner.read) = (Watch { state: State::START, pending: 0 }, None);
            self.awake_rules.extend(
                (!std::mem::replace(&mut rule.is_awake, true)).then_some(runner.rule as u32),
            );
        }
        self.awake.truncate(self.always);
        for index in self.awake_rules.drain(..) {
            let rule = &mut self.rules[index as usize];
            let most = if self.is_stream { u64::MAX } else { 1 };
            rule.tally.triggers +=
                if rule.was_at_stake || rule.violations > 0 { rule.triggers.min(most) } else { 0 };
            rule.tally.violations += rule.violations.min(most);
            // Only traces that follow a rule tell its delay.
            rule.delays
                .drain(..)
                .filter(|_| rule.violations == 0)
                .for_each(|delay| rule.tally.delays.add(delay));
            rule.starts.clear();
            (rule.is_awake, rule.was_at_stake, rule.triggers, rule.violations) =
                (false, false, 0, 0);
        }
    }
}

impl RuleRun {
    #[inline]
    fn time(&mut self, now: i64, ends: bool, starts: bool, is_stream: bool) {
        for delay in self.starts.iter().filter(|_| ends).map(|&start| now.saturating_sub(start)) {
            match self.deadline {
                Some(deadline) if delay > deadline => self.violations += 1,
                _ if is_stream => self.tally.delays.add(delay),
                _ => self.delays.push(delay),
            }
        }
        if if self.is_awaited { ends } else { starts } {
            self.starts.clear();
        }
        self.starts.extend(starts.then_some(now));
    }
}
