//! Many rules' automata over one trace. An event moves only those that mention it, and the few
//! that are in a state which any event leaves.

use tracelore_automata::{Class, Machine, State, TooLarge, Verdict, Watch};
use tracelore_logic::{Formula, Node, Unary};

/// One conjunct of a rule.
#[derive(Clone, Debug)]
pub struct Runner {
    /// The rule's place among its caller's.
    pub rule: usize,
    pub machine: Machine,
    /// The place of each of its atoms among the caller's names.
    pub atoms: Vec<u32>,

    /// Its place among the runners.
    pub place: usize,
    /// Whether it can be broken again. A rule about the start of a trace cannot.
    recovers: bool,
}

impl Runner {
    pub fn new(
        rule: usize,
        formula: &Formula,
        machine: Machine,
        place: impl FnMut(&str) -> u32,
    ) -> Self {
        let is_invariant = matches!(formula[formula.root()], Node::Unary(Unary::Always, _));
        let can_hold = machine.dfa().verdict(State::START) != Verdict::Broken;
        Self {
            rule,
            atoms: machine.atoms().iter().map(String::as_str).map(place).collect(),

            place: 0,
            recovers: can_hold && (is_invariant || !machine.is_triggered_by_start()),
            machine,
        }
    }

    pub fn for_events(
        rule: usize,
        formula: &Formula,
        place: impl FnMut(&str) -> u32,
    ) -> Result<Self, TooLarge> {
        Ok(Self::new(rule, formula, Machine::for_events(formula)?, place))
    }

    /// The class of a step in which these of the caller's names are true.
    #[inline]
    pub fn class(&self, holds: impl Fn(u32) -> bool) -> Class {
        self.machine.class(|atom| holds(self.atoms[atom]))
    }

    /// Whether a trigger can leave something owed.
    pub fn can_owe(&self) -> bool {
        let dfa = self.machine.dfa();
        let is_owed = |state| !dfa.accepts(state) && dfa.verdict(state) != Verdict::Broken;
        !self.machine.is_triggered_by_start() && dfa.states().any(is_owed)
    }

    /// Whether an event that it does not mention does anything in this state.
    #[inline]
    fn is_restless(&self, state: State) -> bool {
        let dfa = self.machine.dfa();
        dfa.next(state, 0) != state
            || self.machine.is_trigger(0)
            || dfa.verdict(state) == Verdict::Broken
    }
}

/// What a step did to a rule. `T` says where or when a step was.
pub enum Outcome<T> {
    Broken {
        state: State,
        class: Class,
        trigger: Option<T>,
    },
    /// Something is owed from this step on.
    Opened,
    /// Nothing is owed any more.
    Met {
        since: T,
    },
}

/// Where one automaton is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run<T> {
    pub watch: Watch,
    /// The oldest trigger that is owed something, or else the latest.
    trigger: T,
    /// The last step that moved it; `DEAD` once it is broken for good.
    moved: u64,
    /// Whether what is owed has already been reported as late.
    pub is_overdue: bool,
}

const DEAD: u64 = u64::MAX;

impl<T: Copy> Run<T> {
    pub fn trigger(&self) -> Option<T> {
        (self.watch.pending > 0).then_some(self.trigger)
    }
}

/// Where all automata are in one trace.
#[derive(Clone, Debug, Default)]
pub struct Runs<T> {
    pub runs: Vec<Run<T>>,
    restless: Vec<u32>,
    was_restless: Vec<u32>,
    steps: u64,
}

#[derive(Clone, Debug)]
pub struct Automata {
    pub runners: Vec<Runner>,
    /// For each event, the runners that tell it from others, with its class.
    listeners: Vec<Vec<(u32, u32)>>,
    restless_at_start: Vec<u32>,
}

impl Automata {
    /// `events` is the number of event types, or `None` for Boolean traces.
    pub fn new(mut runners: Vec<Runner>, events: Option<usize>) -> Self {
        runners.iter_mut().enumerate().for_each(|(place, runner)| runner.place = place);
        let mut listeners = vec![Vec::new(); events.unwrap_or(0)];
        for (index, runner) in (0..).zip(&runners) {
            for (atom, &event) in runner.atoms.iter().enumerate() {
                let class = runner.machine.class(|other| other == atom) as u32;
                if let Some(listeners) = listeners.get_mut(event as usize).filter(|_| class != 0) {
                    listeners.push((index, class));
                }
            }
        }
        let restless = (0..).zip(&runners).filter(|(_, runner)| runner.is_restless(State::START));
        Self { restless_at_start: restless.map(|(index, _)| index).collect(), listeners, runners }
    }

    pub fn start<T: Copy + Default>(&self) -> Runs<T> {
        Runs {
            runs: vec![Run::default(); self.runners.len()],
            restless: self.restless_at_start.clone(),
            ..Runs::default()
        }
    }

    pub fn restart<T>(&self, runs: &mut Runs<T>) {
        runs.runs.iter_mut().for_each(|run| (run.watch, run.moved) = (Watch::default(), 0));
        runs.restless.clone_from(&self.restless_at_start);
        runs.steps = 0;
    }

    /// Takes an event. A runner that is `deaf` to it takes it for one that it does not mention.
    #[inline]
    pub fn step_event<T: Copy>(
        &self,
        runs: &mut Runs<T>,
        event: u32,
        now: &T,
        is_deaf: impl Fn(&Runner) -> bool,
        mut report: impl FnMut(&Runner, Outcome<T>),
    ) {
        let Runs { runs, restless, was_restless, steps } = runs;
        *steps += 1;
        std::mem::swap(restless, was_restless);
        restless.clear();
        let mut visit = |index: u32, class: u32| {
            let (runner, run) = (&self.runners[index as usize], &mut runs[index as usize]);
            if run.moved < *steps {
                run.moved = *steps;
                advance(
                    runner,
                    run,
                    if is_deaf(runner) { 0 } else { class as Class },
                    now,
                    &mut report,
                );
                if runner.is_restless(run.watch.state) {
                    restless.push(index);
                }
            }
        };
        for &(index, class) in self.listeners.get(event as usize).map_or(&[][..], Vec::as_slice) {
            visit(index, class);
        }
        for &index in was_restless.iter() {
            visit(index, 0);
        }
    }

    /// Takes a Boolean step, given by the value of each name.
    pub fn step_signals<T: Copy>(
        &self,
        runs: &mut Runs<T>,
        values: &[bool],
        now: &T,
        is_deaf: impl Fn(&Runner) -> bool,
        mut report: impl FnMut(&Runner, Outcome<T>),
    ) {
        for (runner, run) in
            self.runners.iter().zip(&mut runs.runs).filter(|(_, run)| run.moved != DEAD)
        {
            advance(
                runner,
                run,
                runner.class(|name| values[name as usize] && !is_deaf(runner)),
                now,
                &mut report,
            );
        }
    }

    /// The runs that are owed something: a complete trace that ended here would break them.
    #[inline]
    pub fn open<'a, T>(
        &'a self,
        runs: &'a Runs<T>,
    ) -> impl Iterator<Item = (&'a Runner, &'a Run<T>)> {
        self.runners.iter().zip(&runs.runs).filter(|(runner, run)| run.is_open(runner))
    }
}

impl<T> Run<T> {
    #[inline]
    pub fn is_open(&self, runner: &Runner) -> bool {
        self.moved != DEAD && self.watch.is_open(&runner.machine)
    }
}

#[inline(always)]
fn advance<T: Copy>(
    runner: &Runner,
    run: &mut Run<T>,
    class: Class,
    now: &T,
    report: &mut impl FnMut(&Runner, Outcome<T>),
) {
    let before = run.watch;
    let step = run.watch.step(&runner.machine, class);
    let mut was_owed = before.pending > 0 && before.is_open(&runner.machine);
    if step.broken > 0 {
        let trigger = (before.pending > 0).then_some(run.trigger);
        report(runner, Outcome::Broken { state: before.state, class, trigger });
        was_owed = false;
        if !runner.recovers {
            run.moved = DEAD;
            return;
        }
    }
    let is_open = run.watch.is_open(&runner.machine);
    if was_owed {
        if !is_open {
            report(runner, Outcome::Met { since: run.trigger });
        }
    } else if run.watch.pending > 0 && (step.triggered || is_open) {
        run.trigger = *now;
        run.is_overdue = false;
        if is_open {
            report(runner, Outcome::Opened);
        }
    }
}
