//! Many rules' automata over one trace. An event moves only those that mention it, and the few
//! that are in a state which any event leaves.

use std::{array::from_fn, hint::select_unpredictable};

use tracelore_automata::{Class, Machine, State, TooLarge, Verdict, Watch};
use tracelore_logic::{Formula, Node, Unary};

/// With at most so many atoms, the class of a Boolean step is read from a table.
const TABLE_ATOMS: usize = 4;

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
    /// Whether its caller hears when something is owed, and when no longer.
    pub is_timed: bool,
    classes: usize,
    /// By state, then class.
    moves: Vec<Move>,
    /// If steps are Boolean and its atoms are few: their places, padded, and the class of each
    /// valuation of those.
    table: Option<([u32; TABLE_ATOMS], [u8; 1 << TABLE_ATOMS])>,
    /// Whether each step is judged alone, so that one which passes leaves nothing to note.
    is_stateless: bool,
}

/// What [`Watch::step`] does in one state for one class. Which rules a step moves is hard to
/// predict, so a table lets it go without branches.
#[derive(Clone, Copy, Debug)]
struct Move {
    next: State,
    triggers: bool,
    meets: bool,
    /// Whether earlier triggers are owed nothing more than this one is, and so count as met.
    renews: bool,
    breaks: bool,
    was_open: bool,
    is_open: bool,
    /// Whether an event that the rule does not mention does anything in the next state.
    is_restless: bool,
}

impl Move {
    fn new(machine: &Machine, state: State, class: Class, is_bounded: bool) -> Self {
        let before = Watch { state, pending: 1 };
        let mut after = before;
        let step = after.step(machine, class);
        Self {
            next: after.state,
            triggers: step.triggered,
            meets: step.met > 0,
            renews: is_bounded
                && step.triggered
                && step.broken == 0
                && after.state == machine.dfa().next(State::START, class),
            breaks: step.broken > 0,
            was_open: before.is_open(machine),
            is_open: after.is_open(machine),
            is_restless: is_restless(machine, after.state),
        }
    }
}

/// Whether it has no temporal operator but `X`, inside at most one `G`.
fn looks_a_few_steps_ahead(formula: &Formula) -> bool {
    let body = match formula[formula.root()] {
        Node::Unary(Unary::Always, body) => body,
        _ => formula.root(),
    };
    let is_bounded =
        |node: &Node| !node.is_temporal() || matches!(node, Node::Unary(Unary::Next, _));
    formula.subformula(body).nodes().iter().all(is_bounded)
}

fn is_restless(machine: &Machine, state: State) -> bool {
    let dfa = machine.dfa();
    dfa.next(state, 0) != state || machine.is_trigger(0) || dfa.verdict(state) == Verdict::Broken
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
        let is_bounded = formula.conjuncts().iter().all(looks_a_few_steps_ahead);
        let classes = machine.dfa().letter_count();
        let pairs =
            machine.dfa().states().flat_map(|state| (0..classes).map(move |class| (state, class)));
        Self {
            rule,
            atoms: machine.atoms().iter().map(String::as_str).map(place).collect(),
            is_timed: true,
            classes,
            moves: pairs
                .map(|(state, class)| Move::new(&machine, state, class, is_bounded))
                .collect(),
            table: None,
            is_stateless: false,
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

    #[inline]
    fn class_of_signals(&self, values: &[bool]) -> Class {
        let Some((places, classes)) = &self.table else {
            return self.class(|name| values[name as usize]);
        };
        let bit = |bits: usize, &name: &u32| bits << 1 | usize::from(values[name as usize]);
        classes[places.iter().rev().fold(0, bit)].into()
    }

    fn prepare_for_signals(&mut self) {
        let stays = |step: &Move| step.breaks || (step.next == State::START && step.meets);
        self.is_stateless = self.moves[..self.classes].iter().all(stays);
        self.table = (1..=TABLE_ATOMS).contains(&self.atoms.len()).then(|| {
            let places = from_fn(|atom| self.atoms[atom % self.atoms.len()]);
            (places, from_fn(|bits| self.machine.class(|atom| bits >> atom & 1 == 1) as u8))
        });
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
    /// Whether it is broken for good.
    is_dead: bool,
    /// The value of [`Runs::turn`] when an event last moved it.
    turn: bool,
    /// Whether what is owed has already been reported as late.
    pub is_overdue: bool,
}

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
    /// Flips with each event. A restless run moved at the one before, so this tells if it has since.
    turn: bool,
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
        if events.is_none() {
            runners.iter_mut().for_each(Runner::prepare_for_signals);
        }
        let restless =
            (0..).zip(&runners).filter(|(_, runner)| is_restless(&runner.machine, State::START));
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
        for run in &mut runs.runs {
            (run.watch, run.is_dead, run.turn) = (Watch::default(), false, runs.turn);
        }
        runs.restless.clone_from(&self.restless_at_start);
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
        let Runs { runs, restless, was_restless, turn } = runs;
        *turn = !*turn;
        std::mem::swap(restless, was_restless);
        restless.clear();
        for &(index, class) in self.listeners.get(event as usize).map_or(&[][..], Vec::as_slice) {
            let (runner, run) = (&self.runners[index as usize], &mut runs[index as usize]);
            run.turn = *turn;
            let class = if is_deaf(runner) { 0 } else { class as Class };
            if !run.is_dead && advance(runner, run, class, now, &mut report) {
                restless.push(index);
            }
        }
        for &index in was_restless.iter() {
            let (runner, run) = (&self.runners[index as usize], &mut runs[index as usize]);
            if std::mem::replace(&mut run.turn, *turn) != *turn
                && advance(runner, run, 0, now, &mut report)
            {
                restless.push(index);
            }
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
        for (runner, run) in self.runners.iter().zip(&mut runs.runs).filter(|(_, run)| !run.is_dead)
        {
            let class = if is_deaf(runner) {
                runner.class(|_| false)
            } else {
                runner.class_of_signals(values)
            };
            if !runner.is_stateless || runner.moves[class].breaks {
                advance(runner, run, class, now, &mut report);
            }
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
        !self.is_dead && self.watch.is_open(&runner.machine)
    }
}

/// Moves one run, and tells whether it is then restless.
#[inline(always)]
fn advance<T: Copy>(
    runner: &Runner,
    run: &mut Run<T>,
    class: Class,
    now: &T,
    report: &mut impl FnMut(&Runner, Outcome<T>),
) -> bool {
    let Watch { state, pending } = run.watch;
    let step = runner.moves[state.index() * runner.classes + class];
    if step.breaks {
        std::hint::cold_path();
        report(runner, Outcome::Broken { state, class, trigger: run.trigger() });
        run.watch.step(&runner.machine, class);
        run.is_dead = !runner.recovers;
        if run.is_dead {
            return false;
        }
    } else {
        let kept = select_unpredictable(step.renews, 0, pending);
        let pending =
            select_unpredictable(step.meets, 0, kept.saturating_add(step.triggers.into()));
        run.watch = Watch { state: step.next, pending };
    }
    let was_owed = (pending > 0) & step.was_open & !step.breaks;
    if runner.is_timed && was_owed & (step.renews | !step.is_open) {
        report(runner, Outcome::Met { since: run.trigger });
    }
    let starts =
        (step.renews | !was_owed) & (run.watch.pending > 0) & (step.triggers | step.is_open);
    run.trigger = *select_unpredictable(starts, now, &run.trigger);
    run.is_overdue &= !starts;
    if runner.is_timed && starts & step.is_open {
        report(runner, Outcome::Opened);
    }
    step.is_restless
}
