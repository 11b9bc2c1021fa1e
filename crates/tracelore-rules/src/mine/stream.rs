//! The evidence that one stream gives for one binding: each trigger is met, broken or still open.

use itertools::Itertools;
use tracelore_automata::{State, Step, Verdict, Watch};
use tracelore_log::Trace;

use super::index::Hits;
use super::judge::{Judge, Tally};

pub struct Stream<'a, const ATOMS: usize> {
    judge: &'a Judge<'a>,
    hits: Hits<'a, ATOMS>,
    trace: Trace<'a>,
}

/// Where a run has got to.
#[derive(Clone, Copy, Default)]
struct Run {
    watch: Watch,
    /// The position of the first pending trigger, if there is one.
    since: u32,
    met: u64,
    broken: u64,
}

impl<'a, const ATOMS: usize> Stream<'a, ATOMS> {
    pub fn new(judge: &'a Judge<'a>, hits: Hits<'a, ATOMS>, trace: Trace<'a>) -> Self {
        Self { judge, hits, trace }
    }

    /// Adds to a tally, and may stop once it has more violations than allowed. An obligation open
    /// at the end counts against the rule only if it is older than any that was met.
    pub fn judge(&self, allowed: u64, tally: &mut Tally) {
        let (machine, spare) = (&self.judge.machine, allowed - tally.violations);
        let run = self.run_from_the_end().unwrap_or_else(|| self.run_from_the_start(spare));
        (tally.support, tally.violations) =
            (tally.support + run.met, tally.violations + run.broken);
        if run.broken > spare {
            return;
        }
        if !run.watch.is_open(machine) {
            let can_fail = machine.dfa().verdict(State::START) != Verdict::Settled;
            let start_is_met = machine.is_triggered_by_start() && can_fail && run.broken == 0;
            tally.support += u64::from(run.watch.pending) + u64::from(start_is_met);
            return;
        }
        let mut open = Vec::new();
        if run.watch.pending > 0 {
            // Whether a step is a trigger does not depend on the state.
            self.run(run.since, Watch::default(), |_, position, step| {
                open.extend(step.triggered.then_some(position));
                true
            });
        }
        open.extend((machine.is_triggered_by_start() && !self.trace.is_empty()).then_some(0));
        let Some(&oldest) = open.first() else { return };
        let age = |position| self.time_between(position, self.trace.len() as u32 - 1);
        let longest = self.longest_wait(age(oldest));
        tally.violations += open.partition_point(|&at| Some(age(at)) > longest) as u64;
        (tally.open, tally.age) = (tally.open + open.len() as u64, tally.age.max(age(oldest)));
    }

    /// The longest that a trigger waited to be met, or the first wait that is long enough.
    fn longest_wait(&self, enough: i64) -> Option<i64> {
        let mut longest = None;
        self.run(0, Watch::default(), |run, position, step| {
            if step.met > 0 {
                longest = longest.max(Some(self.time_between(run.since, position)));
            }
            longest < Some(enough)
        });
        longest
    }

    /// In ticks, or in steps without a clock.
    fn time_between(&self, first: u32, last: u32) -> i64 {
        let time = |at: u32| self.trace.times().map_or(at.into(), |times| times[at as usize]);
        time(last).saturating_sub(time(first))
    }

    /// Stops once more triggers are broken than can be spared.
    fn run_from_the_start(&self, spare: u64) -> Run {
        let (dfa, mut settled_at) = (self.judge.machine.dfa(), None);
        let run = self.run(0, Watch::default(), |run, position, _| {
            settled_at = (dfa.verdict(run.watch.state) == Verdict::Settled).then_some(position);
            run.broken <= spare && settled_at.is_none()
        });
        Run {
            met: run.met + settled_at.map_or(0, |position| self.triggers_from(position + 1)),
            ..run
        }
    }

    fn triggers_from(&self, position: u32) -> u64 {
        let Judge { machine, classes, telling_atoms, .. } = self.judge;
        let (hits, is_trigger) =
            (self.hits.from(position), |mask: usize| machine.is_trigger(classes[mask]));
        let unlike_others = match telling_atoms {
            Some(atoms) => atoms.iter().map(|&atom| hits.count_of(atom)).sum(),
            None => hits.filter(|&(_, mask)| is_trigger(mask) != is_trigger(0)).count(),
        };
        (if is_trigger(0) {
            self.trace.len() - position as usize - unlike_others
        } else {
            unlike_others
        }) as u64
    }

    /// If no step can break the rule, all triggers are met but those pending at the end. The last
    /// few steps tell which those are, if they lead from every state to the same one.
    fn run_from_the_end(&self) -> Option<Run> {
        let (dfa, length) = (self.judge.machine.dfa(), self.trace.len());
        if dfa.states().any(|state| dfa.verdict(state) == Verdict::Broken) {
            return None;
        }
        let starts = dfa.states().cartesian_product([0, 1]);
        let agreed = |window: usize| {
            let from = (length - window) as u32;
            let mut runs = starts
                .clone()
                .map(|(state, pending)| self.run(from, Watch { state, pending }, |_, _, _| true));
            runs.next().filter(|first| runs.all(|run| run.watch == first.watch))
        };
        let windows = std::iter::successors(Some(16), |window| Some(window * 4));
        let run = windows
            .take_while(|window| window * 4 * dfa.states().len() < length)
            .find_map(agreed)?;
        Some(Run { met: self.triggers_from(0) - u64::from(run.watch.pending), ..run })
    }

    /// Runs from a position for as long as `goes_on` says so. Steps that do nothing are skipped.
    #[inline]
    fn run(
        &self,
        from: u32,
        watch: Watch,
        mut goes_on: impl FnMut(&Run, u32, Step) -> bool,
    ) -> Run {
        let Judge { machine, classes, .. } = self.judge;
        let (mut run, mut position) = (Run { watch, ..Run::default() }, from);
        let mut hits = self.hits.from(from);
        let mut hit = hits.next();
        let dfa = machine.dfa();
        let others_can_pass =
            !machine.is_trigger(classes[0]) && dfa.verdict(State::START) != Verdict::Broken;
        loop {
            let (next, mask) = hit.unwrap_or((self.trace.len() as u32, 0));
            if others_can_pass && dfa.next(run.watch.state, classes[0]) == run.watch.state {
                position = next;
            }
            if position as usize == self.trace.len() {
                return run;
            }
            let class = classes[if position == next { mask } else { 0 }];
            let was_pending = run.watch.pending > 0;
            let step = run.watch.step(machine, class);
            run.since = if was_pending && step.broken == 0 { run.since } else { position };
            (run.met, run.broken) =
                (run.met + u64::from(step.met), run.broken + u64::from(step.broken));
            if !goes_on(&run, position, step) {
                return run;
            }
            if position == next {
                hit = hits.next();
            }
            position += 1;
        }
    }
}
